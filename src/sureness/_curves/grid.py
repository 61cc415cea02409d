"""The geometric grid of sizes, and the draws brought together on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness._curves.draws import MeasuredDraw

SIZES_PER_DOUBLING = 3
NEGLIGIBLE_POINTS = 0.01
NEGLIGIBLE_SHARE = 0.02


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
    """What a forecast rests on. Whatever is None or NaN is unknown.

    Attributes
    ----------
    scores : array of shape (draws, sizes)
        Every size has one at least. They are `paired` if each row is one draw's curve.
    training_scores : array of shape (sizes,)
        On the models' own training rows.
    test_error : float or None
        The standard error that the limited test rows give the last size's mean score.
    guess : float or None
        The score of a constant guess.
    ceiling, floor : float
        The best and the worst possible score, or infinities.
    """

    sizes: IntArray
    scores: FloatArray
    paired: bool = True
    training_scores: FloatArray
    test_error: float | None
    tested_rows: int | None
    tested_groups: float = math.inf
    guess: float | None
    ceiling: float
    floor: float
    model_family: str | None = None
    score_family: str | None = None

    @cached_property
    def mean(self) -> FloatArray:
        return np.nansum(self.scores, axis=0) / np.isfinite(self.scores).sum(axis=0)

    @cached_property
    def rise_errors(self) -> FloatArray:
        """The standard error, from the draws alone, of the rise from each size to the last."""
        if self.paired:
            return _standard_errors(self.scores - self.scores[:, -1:])
        errors = _standard_errors(self.scores)
        return np.append(np.hypot(errors[:-1], errors[-1]), 0)

    @property
    def level_error(self) -> float:
        """The standard error of the last size's mean score."""
        from_draws = np.nan_to_num(_standard_errors(self.scores[:, -1:])[0])
        return math.hypot(self.test_error or 0, from_draws)


def _standard_errors(values: FloatArray) -> FloatArray:
    counts = np.isfinite(values).sum(axis=0)
    squares = np.nansum((values - np.nansum(values, axis=0) / np.maximum(counts, 1)) ** 2, axis=0)
    return np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan))


def at_last_size(score: float | None, sizes: int) -> FloatArray:
    """Return training scores of which only the last is known."""
    return np.append(np.full(sizes - 1, np.nan), np.nan if score is None else score)


def negligible_gain(score: float, ceiling: float) -> float:
    """Return one point for scores that end at 1, and 2% of a score in the label's units."""
    return NEGLIGIBLE_POINTS if ceiling == 1 else NEGLIGIBLE_SHARE * abs(score)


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
