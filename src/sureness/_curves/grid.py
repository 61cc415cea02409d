"""The geometric grid of sizes, and the draws brought together on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness._curves.draws import MeasuredDraw

SIZES_PER_DOUBLING = 3


def geometric_sizes(
    smallest: int, largest: int, per_doubling: int = SIZES_PER_DOUBLING
) -> IntArray:
    """Return rising sizes at a constant ratio, counted down from `largest`.

    Examples
    --------
    >>> geometric_sizes(20, 80).tolist()
    [20, 25, 32, 40, 50, 63, 80]
    """
    steps = np.arange(math.floor(per_doubling * math.log2(largest / smallest) + 1e-9) + 1)
    return np.unique(np.rint(largest / 2 ** (steps / per_doubling)).astype(np.intp))


@dataclass(frozen=True, kw_only=True, eq=False)
class Curves:
    """What a forecast rests on: `scores` of shape (draws, sizes), none of them missing.

    Attributes
    ----------
    test_error : float
        The standard error that the limited test rows give the last size's mean score.
    tested_rows : int
    training_score : float or None
        The last size's score on its own training rows.
    ceiling : float
        The best possible score, or infinity.
    floor : float
        The worst possible score, or minus infinity.
    """

    sizes: IntArray
    scores: FloatArray
    test_error: float
    tested_rows: int
    training_score: float | None
    ceiling: float
    floor: float


def on_grid(draws: Sequence[MeasuredDraw], grid: IntArray) -> FloatArray:
    """Return each draw's scores at the grid's sizes, and NaN below its first score.

    Whole groups, or a failed fit, can leave a draw without a score at a size of the grid. Its
    neighbours on both sides then stand in; nothing is made up past a draw's ends.
    """
    scores = np.full((len(draws), len(grid)), np.nan)
    for row, draw in zip(scores, draws, strict=True):
        scored = np.isfinite(draw.scores)
        if scored.any():
            known = np.log(draw.sizes[scored]), draw.scores[scored]
            row[:] = np.interp(np.log(grid), *known, left=np.nan, right=np.nan)
    return scores


def passing_shares(draws: Sequence[MeasuredDraw], criterion: int, grid: IntArray) -> FloatArray:
    """Return the share of draws that pass at their largest measured size within each size."""
    passing = np.zeros(len(grid))
    for draw in draws:
        fitting = np.searchsorted(draw.sizes, grid, side="right") - 1
        passing += draw.passes[criterion, fitting] & (fitting >= 0)
    return passing / len(draws)


def error_from_test_rows(
    draws: Sequence[MeasuredDraw], last: FloatArray, tested_rows: int
) -> float:
    """Return the standard error of the mean of the `last` scores that no more draws would remove.

    Splits share their rows, so their mean is only as sure as one test on all rows ever tested.
    """
    errors = np.concatenate([draw.test_errors for draw in draws])
    # Test sets of one row or group can't be halved, but they differ from each other.
    variance = np.mean(errors**2) if len(errors) else np.var(last)
    return math.sqrt(variance * np.mean([draw.test_rows for draw in draws]) / tested_rows)
