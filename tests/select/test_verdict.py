import numpy as np
import pytest
from scipy.stats import binomtest

from sureness._core.problem import Problem
from sureness._engine.fitter import Fitted
from sureness._engine.scoring import TargetCheck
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
    rows, metric = problem.rows, problem.metric
    judge = TargetCheck(metric, resolve_target(target, problem), full_score=0.5)
    models = Fitted(Column(0)), Fitted(Column(1))
    return put_to_test(*models, rows, groups, judge, np.random.default_rng(0))


@pytest.mark.parametrize(("count", "wrong"), [(30, 0), (30, 2), (1000, 80), (10, 10)])
def test_the_interval_of_an_accuracy_is_wilsons(count, wrong):
    expected = binomtest(count - wrong, count).proportion_ci(method="wilson")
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


def test_a_single_test_group_gives_no_interval_and_no_certainty():
    alone = outcome(0.9, 400, 200, groups=np.zeros(400, dtype=int))
    assert (alone.interval, alone.verdict) == (None, "probably missed")
