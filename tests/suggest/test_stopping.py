"""The parts of `suggest` that have a closed form or a brute-force answer."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import sureness
from sureness._engine.target_parts import lower_bounds
from sureness._suggest import coverage
from sureness._suggest.audit import errors_to_allow


@pytest.mark.parametrize("risk", [0.1, 0.02])
def test_a_mean_crosses_its_bound_at_some_look_no_more_often_than_the_risk(risk):
    looks = np.arange(20, 4001, 20)
    sums = np.random.default_rng(0).normal(0, 20**0.5, (8000, len(looks))).cumsum(axis=1)
    crossed = (sums / looks**0.5 > [errors_to_allow(rows, risk) for rows in looks]).any(axis=1)
    assert risk / 3 < crossed.mean() <= risk


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "recall_macro", "f1_macro"])
def test_a_class_that_no_audit_row_has_is_not_taken_as_learned(scoring):
    X, rows = np.random.default_rng(0).choice([-1.0, 1], (600, 1)), np.arange(600)

    def audit(y):
        y = np.where(rows < 500, np.where(rows < 3, 2, y), np.nan)  # no model can find class 2
        options = {"scoring": scoring, "target": 0.7, "random_state": 0}
        return sureness.suggest(
            model, X + rows[:, None] / 1e4, y, audit_rows=rows[200:500], **options
        )

    model = LogisticRegression()
    of_three, of_two = audit(X[:, 0] > 0), audit(np.zeros(600))
    assert (of_three.score, of_two.score) == (pytest.approx(1), None)
    assert 0.6 < of_three.interval[0] < 2 / 3
    assert "met" not in (of_three.verdict, of_two.verdict)


def test_a_nearly_perfect_share_has_nearly_the_bound_of_a_perfect_one():
    shares = np.array([1, 1 - 1e-15, 0.9999])
    bounds = lower_bounds(shares, np.zeros(3), np.full(3, 1 / 300), 0.05, np.zeros(3, dtype=bool))
    assert bounds == pytest.approx(0.05 ** (1 / 300), abs=0.001)  # Clopper and Pearson's


def test_the_lazy_cover_is_the_plain_greedy_one():
    rng = np.random.default_rng(0)
    points, weights, known = rng.normal(size=(30, 3)), rng.random(30), rng.normal(size=(2, 3))
    distances = cdist(points, points, "sqeuclidean")
    width = coverage.WIDTH * np.median(distances.max(axis=1))
    likeness = np.exp(-distances / width)
    covered, expected = np.exp(-cdist(known, points, "sqeuclidean") / width).max(axis=0), []
    for _ in range(8):
        expected.append((np.maximum(likeness, covered) @ weights).argmax())
        covered = np.maximum(covered, likeness[expected[-1]])
    assert list(coverage.covering_rows(points, weights, known, 8)) == expected
