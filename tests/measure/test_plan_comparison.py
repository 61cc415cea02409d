"""Models are compared by their plans, and a lead is called real only where it is."""

import numpy as np
import pytest

import sureness
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of
from tests.measure.populations import two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


class Wasteful(Centroids):
    """Uses one row in five, so it needs five times the rows."""

    def fit(self, X, y):
        return super().fit(X[::5], y[::5])


class OnColumns(Centroids):
    def __init__(self, columns=()):
        self.columns = columns

    def fit(self, X, y):
        return super().fit(X[:, self.columns], y)

    def predict(self, X):
        return super().predict(X[:, self.columns])


def compare(models, data, **options):
    return sureness.compare(models, *data, **{"plan_only": True, "random_state": 0} | options)


def test_a_clearly_better_model_has_a_real_lead():
    data = two_clouds(1000)
    result = compare({"wasteful": Wasteful(), "thrifty": Centroids()}, data, target=0.82)
    assert (result.best, result.clear_lead) == ("thrifty", True)
    assert (result.to_dict()["best"], result.to_dict()["clear_lead"]) == ("thrifty", True)
    assert result["wasteful"].plan.rows == pytest.approx(5 * result["thrifty"].plan.rows, rel=0.5)
    assert vars(result["thrifty"].plan) == vars(plan_of(Centroids(), *data, target=0.82))
    summary = result.summary()
    assert "is real" in summary.headline
    assert [row[:2] for row in summary.table[1:]] == [
        (own.model, f"{own.plan.rows:,}") for own in result.models
    ]


def test_twins_have_no_lead():
    result = compare({"one": Centroids(), "other": Centroids()}, two_clouds(400), target=0.8)
    assert result["one"].plan.rows == result["other"].plan.rows is not None
    assert not result.clear_lead
    assert "is real" not in result.summary().headline


def test_the_luck_of_the_rows_is_seldom_a_real_lead():
    # All columns tell as much as each other, so these two models are equally good.
    models = {"left": OnColumns(np.arange(5)), "right": OnColumns(np.arange(5, 10))}
    results = [compare(models, two_clouds(400, seed), target=0.75) for seed in range(5)]
    assert all(result.best for result in results)
    assert sum(result.clear_lead for result in results) <= 1


def test_without_any_plan_no_model_is_best():
    noise = two_clouds(200)[0], two_clouds(200, seed=1)[1]
    result = compare({"wasteful": Wasteful(), "thrifty": Centroids()}, noise, target=0.8)
    assert (result.best, result.clear_lead) == (None, False)
    assert result.summary().headline.startswith("No model")
    assert list(result.to_frame()["plan_verdict"]) == ["no-signal"] * 2
