import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs

from sureness._select import suspects


class Centroids(ClassifierMixin, BaseEstimator):
    """Nearest class mean, without scikit-learn's checks, which would take most of a test's time."""

    def fit(self, X, y, sample_weight=None):
        X, y = np.asarray(X), np.asarray(y)
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        self.classes_ = np.unique(y)
        members = (y == self.classes_[:, np.newaxis]) * weight
        self.means_ = members @ X / members.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X):
        nearness = 1 / (1e-9 + ((np.asarray(X)[:, np.newaxis] - self.means_) ** 2).sum(axis=2))
        return nearness / nearness.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.fixture
def model():
    return Centroids()


@pytest.fixture
def blobs():
    """Three overlapping classes, which a few rows taken at random don't separate well."""
    centres = 3 * np.eye(3, 6)
    return make_blobs(300, centers=centres, cluster_std=1.2, random_state=0)


@pytest.fixture
def few_arrivals(monkeypatch):
    monkeypatch.setattr(suspects, "TRIED_QUICK", 2)
