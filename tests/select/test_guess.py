"""A subset that does no better than a constant guess says so first."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.contract.models import Centroids
from tests.measure.populations import LeastSquares, plane, two_clouds


def mostly_one_class():
    X, y = two_clouds(1500)
    rows = np.flatnonzero((y == 0) | (np.arange(1500) % 3 == 0))
    return X[rows], y[rows]


@pytest.mark.parametrize(
    ("model", "guess", "data", "size", "word"),
    [
        (LeastSquares(), DummyRegressor(), plane(500), 10, "worse"),
        (GaussianNB(), DummyClassifier(), mostly_one_class(), 3, "no better"),
    ],
    ids=["numbers", "classes"],
)
def test_the_headline_starts_with_it(model, guess, data, size, word):
    X, y = data
    result = sureness.select(model, X, y, size=size, strategy="random", suspects=False)
    expected = guess.fit(X[result.pool], y[result.pool]).score(X[result.test], y[result.test])
    assert result.test_score <= result.to_dict()["guess_test_score"] == pytest.approx(expected)
    assert f"does {word} than a constant guess" in result.summary().headline.partition(":")[0]


def test_a_subset_that_beats_the_guess_does_not_mention_it():
    result = sureness.select(Centroids(), *mostly_one_class(), size=100, strategy="random")
    assert "guess" not in result.summary().headline


def test_the_sampler_warns_of_it():
    sampler = sureness.SubsetSampler(GaussianNB(), size=3, strategy="random", random_state=0)
    with pytest.warns(sureness.SurenessWarning, match="no better than a constant guess"):
        sampler.fit(*mostly_one_class())
