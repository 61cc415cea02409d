"""The parts of `suggest` that have a closed form or a brute-force answer."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sureness._suggest import coverage
from sureness._suggest.audit import errors_to_allow


@pytest.mark.parametrize("risk", [0.1, 0.02])
def test_a_mean_crosses_its_bound_at_some_look_no_more_often_than_the_risk(risk):
    looks = np.arange(20, 4001, 20)
    sums = np.random.default_rng(0).normal(0, 20**0.5, (8000, len(looks))).cumsum(axis=1)
    crossed = (sums / looks**0.5 > [errors_to_allow(rows, risk) for rows in looks]).any(axis=1)
    assert risk / 3 < crossed.mean() <= risk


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
