"""Inputs on which the first lucky pass gave a confident and wrong answer."""

import re

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of, planned
from tests.measure.populations import plane, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

SEARCH = {"plan_only": False, "splits": 2, "runs": 1}


def select(model, X, y):
    return sureness.select(model, X, y, strategy="random", suspects=False, random_state=0)


def rare_class(rows=1000):
    """2% of the rows are positive, and they stand out only a little."""
    y = np.arange(rows) % 50 == 0
    return np.random.default_rng(0).normal(size=(rows, 3)) + 1.2 * y[:, None], y


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("columns", [3, 40])
def test_noise_has_no_signal(columns, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(300, columns)), rng.normal(size=300)
    result = planned(Ridge(), X, y, **SEARCH)
    assert (result.plan.verdict, result.plan.rows) == ("no-signal", None)
    assert not re.search("needs|Plan on|First pass", result.summary().text())
    assert select(Ridge(), X, y).verdict == "no-signal"


def test_a_slight_lead_that_may_be_all_that_is_asked_is_no_lack_of_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = 0.2 * X[:, 0] + rng.normal(size=300)  # these rows show an R² of 0.04
    assert planned(Ridge(), X, y, target=0.06).plan.reason == "too-few-rows"
    assert planned(Ridge(), X, y, target=0.3).plan.reason == "no-skill"


def test_extreme_labels_are_named_as_the_cause():
    X, y = plane(400)
    y[[17, 230]] = 9999
    result, chosen = planned(Ridge(), X, y, **SEARCH), select(Ridge(), X, y)
    assert (result.plan.verdict, result.plan.reason) == ("cannot-tell", "extreme-errors")
    assert (chosen.verdict, chosen.reason) == ("unknown", "extreme-labels")
    for own in (result, chosen):
        assert re.search("extreme labels|a few rows swamp", own.summary().headline)
        assert "is met" not in own.summary().headline
        assert re.search("rows 17 and 230, where it reaches 9999", " ".join(own.warnings))
    assert "reaches 9999" not in sureness.report.render(result, row_values=False)


def test_auto_asks_for_more_than_guessing_the_common_class():
    X, y = rare_class()
    result = planned(GaussianNB(), X, y)
    assert result.scoring == select(GaussianNB(), X, y).scoring == "roc_auc"
    assert result.plan.guess_score == pytest.approx(0.5)
    assert result.plan.verdict != "no-signal"
    assert result.plan.rows is None or result.plan.rows > 100  # two positives, on average
    assert re.search("98.0%.*roc_auc", " ".join(result.warnings))


def test_auto_needs_no_probabilities_for_that():
    assert planned(Centroids(), *rare_class()).scoring == "balanced_accuracy"


def test_a_target_that_a_guess_meets_has_no_signal():
    result = planned(GaussianNB(), *rare_class(), target=0.95)
    assert (result.scoring, result.plan.rows) == ("accuracy", None)
    assert (result.plan.verdict, result.plan.reason) == ("no-signal", "guess-meets-target")
    assert result.plan.guess_score == pytest.approx(0.98, abs=0.005)


def test_a_narrow_margin_on_few_noisy_rows_holds_or_cannot_tell():
    def weak(rows, seed):
        X, y = two_clouds(rows, seed)
        return X + 1.7 * np.random.default_rng([7, *np.ravel(seed)]).normal(size=X.shape), y

    def true_auc(rows):
        return roc_auc_score(y_new, GaussianNB().fit(*rows).predict_proba(X_new)[:, 1])

    (X_new, y_new), pilot = weak(5000, seed=9), weak(300, seed=0)
    plan = plan_of(GaussianNB(), *pilot, scoring="roc_auc", target="full-0.01")
    assert plan.verdict in ("enough", "collect", "cannot-tell")
    if plan.rows is not None:
        scores = np.array([true_auc(weak(plan.rows, (1, draw))) for draw in range(30)])
        assert np.mean(scores >= true_auc(pilot) - 0.01) > 0.7
