"""Plans hold as often as they promise, going by new rows from the whole population."""

from itertools import count

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from sureness.criteria import Custom, Recall, Score
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of
from tests.measure.populations import (
    LeastSquares,
    fresh_accuracies,
    fresh_recalls,
    fresh_squared_errors,
    plane,
    true_recalls,
    two_clouds,
)

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def assert_holds_without_padding(plan, passes):
    """One pilot has its own luck, so these bounds are wide. The simulations have narrow ones."""
    assert plan.verdict == "enough"
    assert np.mean(passes(plan.rows)) > 0.7
    assert np.mean(passes(plan.rows // 3)) < 0.8


@pytest.mark.parametrize(
    ("model", "population", "target", "fresh_scores"),
    [
        (Centroids(), two_clouds, 0.84, fresh_accuracies),
        (LeastSquares(), plane, 0.7, lambda rows: 1 - fresh_squared_errors(rows) / 5),
    ],
    ids=["classes", "numbers"],
)
def test_over_many_pilots_the_chances_are_true(model, population, target, fresh_scores):
    def truth(rows):
        return np.mean(fresh_scores(rows) >= target)

    pilots = (population(800, seed) for seed in range(12))
    plans = [plan_of(model, *pilot, target=target) for pilot in pilots]
    plans = [plan for plan in plans if plan.reason != "drift"]  # a false alarm, once in about 30
    assert len(plans) >= 11 and {plan.verdict for plan in plans} == {"enough"}
    assert 0.83 <= np.mean([truth(plan.rows) for plan in plans]) <= 0.98
    assert 0.35 <= np.mean([truth(plan.even_odds_rows) for plan in plans]) <= 0.65
    ideal = next(rows for rows in count(20, 2) if truth(rows) >= 0.9)
    assert np.median([plan.rows for plan in plans]) <= 1.5 * ideal


def test_a_plan_past_the_rows_at_hand_holds():
    plan = plan_of(LeastSquares(), *plane(200, columns=60), target=0.72)
    assert plan.verdict == "collect"
    assert plan.measured_rows < plan.rows_at_hand == 200 < plan.rows
    assert np.mean(1 - fresh_squared_errors(plan.rows, 60, draws=40) / 5 >= 0.72) > 0.7


def test_a_negated_error():
    plan = plan_of(LeastSquares(), *plane(1000), scoring="neg_mean_squared_error", target=-1.5)
    assert_holds_without_padding(plan, lambda rows: fresh_squared_errors(rows) <= 1.5)


@pytest.mark.parametrize(
    ("scoring", "target", "score"),
    [("roc_auc", 0.9, roc_auc_score), ("neg_log_loss", -0.45, lambda *pair: -log_loss(*pair))],
    ids=["roc_auc", "neg_log_loss"],
)
def test_a_score_of_probabilities(scoring, target, score):
    X, y = two_clouds(4000, seed=2)

    def passes(rows):
        models = (GaussianNB().fit(*two_clouds(rows, seed=(1, draw))) for draw in range(40))
        return [score(y, model.predict_proba(X)[:, 1]) >= target for model in models]

    plan = plan_of(GaussianNB(), *two_clouds(800), scoring=scoring, target=target)
    assert_holds_without_padding(plan, passes)


def test_a_callable_scorer_with_a_scale_of_its_own():
    def percent_right(model, X, y):
        return 100 * np.mean(model.predict(X) == y)

    plan = plan_of(Centroids(), *two_clouds(1000), scoring=percent_right, target=84)
    assert_holds_without_padding(plan, lambda rows: fresh_accuracies(rows) >= 0.84)
    assert plan.full_score == pytest.approx(90, abs=3)
    assert plan.guess_score == pytest.approx(50, abs=4)


def test_a_relative_target_is_measured_from_all_the_rows():
    X, y = two_clouds(1000)
    plan, level = plan_of(Centroids(), X, y, target="full-0.04"), true_recalls(X, y).mean() - 0.04
    assert plan.relative
    assert_holds_without_padding(plan, lambda rows: fresh_accuracies(rows) >= level)


@pytest.mark.parametrize(
    ("target", "holds"),
    [
        (Recall(0, 0.8) & Recall(1, 0.8), lambda recalls: recalls.min(axis=1) >= 0.8),
        (Score(0.7) & Recall(1, 0.82), lambda r: (r.mean(axis=1) >= 0.7) & (r[:, 1] >= 0.82)),
        (Score(0.99) | Score(0.84), lambda recalls: recalls.mean(axis=1) >= 0.84),
        (
            Custom(lambda model, truth, predicted: np.mean(truth == predicted) >= 0.84),
            lambda recalls: recalls.mean(axis=1) >= 0.84,
        ),
    ],
    ids=["recalls", "and", "or", "custom"],
)
def test_other_targets(target, holds):
    plan = plan_of(Centroids(), *two_clouds(1500), target=target)
    assert_holds_without_padding(plan, lambda rows: holds(fresh_recalls(rows)))


@pytest.mark.parametrize(
    "options",
    [
        {"test": two_clouds(2000, seed=2)},
        {"splits": KFold(4)},
        {"splits": ShuffleSplit(2, test_size=0.5, random_state=0)},
        {"groups": np.arange(1000) // 2},
    ],
    ids=["test-set", "folds", "halves", "pairs"],
)
def test_other_ways_to_hold_rows_out(options):
    plan = plan_of(Centroids(), *two_clouds(1000), target=0.84, **options)
    assert_holds_without_padding(plan, lambda rows: fresh_accuracies(rows) >= 0.84)


@pytest.mark.parametrize("target", [0.7, "r2>=0.7"])
def test_a_fold_of_a_few_groups_doesn_t_understate_r2(target):
    def patients(count, seed):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(count), 10)
        X = rng.standard_normal((count, 2))[groups] + 0.3 * rng.standard_normal((10 * count, 2))
        return X, X.sum(axis=1) + 0.7 * rng.standard_normal(10 * count), groups

    said, pooled = [], []
    for X, y, groups in map(patients, [20] * 6, range(6)):
        plan = plan_of(LeastSquares(), X, y, groups=groups, target=target, budget="20fits")
        said.append(plan.full_score)
        predicted = cross_val_predict(LeastSquares(), X, y, groups=groups, cv=GroupKFold(5))
        pooled.append(r2_score(y, predicted))
        assert plan.guess_score > -0.25
    assert np.mean(said) == pytest.approx(np.mean(pooled), abs=0.015)


@pytest.mark.parametrize("has_test", [False, True])
def test_a_pilot_that_lacks_the_rare_large_errors_seldom_gets_a_false_plan(has_test):
    def pilot(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(400, 3))
        return X, X.sum(axis=1) + rng.standard_t(3, 400)

    # The noise has a variance of 3, so no model reaches this.
    question = {"target": -2.8, "scoring": "neg_mean_squared_error", "budget": "20fits"}
    plans = [
        plan_of(
            LeastSquares(), *pilot(seed), **question, test=pilot(seed + 1) if has_test else None
        )
        for seed in range(0, 60, 2)
    ]
    assert sum(plan.rows is not None for plan in plans) <= binom.ppf(0.9, len(plans), 0.1)
