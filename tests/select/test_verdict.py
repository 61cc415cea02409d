import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import sureness
from sureness._core.problem import Problem
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts
from sureness._select.verdict import put_to_test
from sureness.criteria.targets import resolve_target


class Column:
    """Predicts what a column says."""

    def __init__(self, column):
        self.column = column

    def predict(self, X):
        return X[:, self.column]


def outcome(target, count, wrong, full_wrong=0, groups=None, weight=None):
    y, place = np.arange(count) % 2, np.arange(count)
    X = np.column_stack([y ^ (place < wrong), y ^ (place < full_wrong)])
    problem = Problem.of(X, y, {"sample_weight": weight})
    return judged(problem, target, groups, np.random.default_rng(0))


def judged(problem, target, groups, rng):
    own, full = (
        HeldOut.of(Fitted(Column(n)), problem.rows, problem.metric, groups) for n in (0, 1)
    )
    return put_to_test(own, full, TargetParts(resolve_target(target, problem), problem.metric), rng)


@pytest.mark.parametrize(("count", "wrong"), [(30, 0), (30, 2), (1000, 80), (10, 10)])
def test_the_interval_of_an_accuracy_is_the_exact_binomial_one(count, wrong):
    expected = binomtest(count - wrong, count).proportion_ci(method="exact")
    assert outcome(0.9, count, wrong).interval == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("target", "count", "wrong", "full_wrong", "verdict"),
    [
        (0.95, 1000, 20, 0, "met"),
        (0.95, 1000, 50, 0, "probably met"),
        (0.95, 1000, 51, 0, "probably missed"),
        (0.95, 1000, 90, 0, "missed"),
        (0.95, 30, 0, 0, "probably met"),
        ("full-0.01", 1000, 100, 100, "met"),
        ("full-0.01", 30, 3, 3, "probably met"),
        ("full-0.01", 1000, 100, 50, "missed"),
        ("recall(1)>=0.9", 20, 0, 0, "probably met"),
        ("recall(1)>=0.9", 400, 0, 0, "met"),
    ],
)
def test_the_verdict_is_only_as_sure_as_the_rows_allow(target, count, wrong, full_wrong, verdict):
    assert outcome(target, count, wrong, full_wrong).verdict == verdict


def test_errors_that_come_in_groups_or_with_weight_widen_the_interval():
    plain = np.ptp(outcome(0.9, 400, 40).interval)
    assert np.ptp(outcome(0.9, 400, 40, groups=np.arange(400) // 40).interval) > 3 * plain
    heavy = np.where(np.arange(400) % 40, 1, 1000)
    assert np.ptp(outcome(0.9, 400, 40, weight=heavy).interval) > 3 * plain


def test_a_few_perfect_groups_or_heavy_rows_prove_little():
    assert outcome(0.9, 400, 0).verdict == "met"
    assert outcome(0.9, 400, 0, groups=np.arange(400) // 100).verdict == "probably met"
    heavy = np.where(np.arange(400) < 4, 1e6, 1)
    assert outcome(0.9, 400, 0, weight=heavy).verdict == "probably met"


def test_a_single_test_group_gives_no_interval_and_no_verdict():
    for groups in (np.zeros(400, dtype=int), (np.arange(400) > 390) * 1):
        alone = outcome(0.9, 400, 200, groups=groups)
        assert (alone.score, alone.interval, alone.verdict) == (0.5, None, "unknown")


@pytest.mark.parametrize("count", [2, 3, 5])
def test_few_groups_give_an_interval_that_covers_and_few_wrong_verdicts(count):
    """Each group has an accuracy of its own. Their mean is 0.8, which just misses the target."""
    groups, y, covered, met = np.arange(60 * count) // 60, np.arange(60 * count) % 2, 0, 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        right = rng.random(len(y)) < rng.beta(8, 2, count)[groups]
        problem = Problem.of(np.column_stack([y ^ ~right, rng.random(len(y)) < 0.5]), y, {})
        found = judged(problem, 0.801, groups, rng)
        assert 0 <= found.interval[0] <= found.score <= found.interval[1] <= 1
        covered += found.interval[0] <= 0.8 <= found.interval[1]
        met += found.verdict == "met"
    assert covered >= 27
    assert met <= 2


def test_a_target_on_one_class_is_judged_by_a_recall_that_is_shown():
    rng = np.random.default_rng(0)
    y = (rng.random(600) < 0.2).astype(int)
    X = 1.5 * y[:, None] + rng.normal(size=(600, 3))
    result = sureness.select(
        LinearDiscriminantAnalysis(), X, y, target="recall(1)>=0.6", random_state=0
    )
    said = (
        LinearDiscriminantAnalysis().fit(X[result.subset], y[result.subset]).predict(X[result.test])
    )
    recall = said[y[result.test] == 1].mean()
    assert result.other_test_scores == pytest.approx({"recall of '1'": recall})
    assert f"the recall of '1' is {recall:.3f} and the accuracy" in " ".join(str(result).split())


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_few_groups_that_are_mostly_of_one_class_show_no_lack_of_signal(seed):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(12), [200, 150] + [8] * 10)
    X = 1.5 * rng.normal(size=(12, 1))[groups] + rng.normal(size=(len(groups), 3))
    options = {"groups": groups, "target": 0.7, "suspects": False, "random_state": seed}
    assert (
        sureness.select(LinearDiscriminantAnalysis(), X, X[:, 0] > 0, **options).verdict
        != "no-signal"
    )
