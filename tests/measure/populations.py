"""Populations whose truth has a closed form, and models that fit them in microseconds."""

import numpy as np
from scipy.stats import norm
from sklearn.base import BaseEstimator, RegressorMixin

from tests.contract.models import Centroids

COLUMNS = 10
# The classes lie at minus and plus this point, so that no model beats 90% accuracy.
CENTRE = np.full(COLUMNS, norm.ppf(0.9) / np.sqrt(COLUMNS))


def two_clouds(rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, COLUMNS)) + np.outer(2 * y - 1, CENTRE), y


def true_recalls(X, y):
    """Return each class's recall, in all of `two_clouds`, for the centroids of these rows."""
    if len(set(y)) == 1:
        return np.eye(2)[y[0]]
    low, high = Centroids().fit(X, y).means_
    across, middle = (high - low) / np.linalg.norm(high - low), (low + high) / 2
    return norm.cdf([(CENTRE + middle) @ across, (CENTRE - middle) @ across])


def fresh_recalls(rows, draws=300):
    """Return the true recalls of many models, each trained on this many new rows."""
    return np.array([true_recalls(*two_clouds(rows, seed=(1, draw))) for draw in range(draws)])


def fresh_accuracies(rows):
    return fresh_recalls(rows).mean(axis=1)


class LeastSquares(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(X, y)[0]
        return self

    def predict(self, X):
        return X @ self.coef_


def plane(rows, seed=0, columns=COLUMNS):
    """A linear signal of variance 4 under noise of variance 1, so that no model beats R² 0.8."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X.sum(axis=1) * 2 / np.sqrt(columns) + rng.normal(size=rows)


def fresh_squared_errors(rows, columns=COLUMNS, draws=300):
    """Return the true mean squared errors of many fits, each to this many new rows of `plane`."""
    fits = (LeastSquares().fit(*plane(rows, (1, draw), columns)) for draw in range(draws))
    return np.array([1 + ((fit.coef_ - 2 / np.sqrt(columns)) ** 2).sum() for fit in fits])
