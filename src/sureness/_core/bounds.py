"""Standard errors and confidence bounds, as functions of arrays."""

import math
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from sureness._core.rows import Array, BoolArray, FloatArray


def kish_count(weights: Array) -> float:
    """Return the effective sample size: the equal units that would tell as much (Kish, 1965)."""
    return float(weights.sum() ** 2 / np.square(weights, dtype=float).sum())


def sign_test_size(risk: float) -> int:
    """Return the fewest units, and at least 3, with which a one-sided sign test can reject."""
    return max(math.ceil(-math.log2(risk) - 1e-9), 3)


def student_quantiles(levels: FloatArray | float, units: float) -> Any:
    """Return quantiles in standard errors, where the error was estimated from so many units."""
    return ndtri(levels) if units > 1_000 else stdtrit(max(units - 1, 1), levels)


def student_prediction_chance(mean: Any, deviation: Any, units: int) -> FloatArray:
    """Return the chance that one more normal value is above 0, by Student's prediction interval."""
    return stdtr(units - 1, mean / (deviation * math.sqrt(1 + 1 / units) + 1e-24))


def jeffreys_interval(successes: Any, trials: int, level: float) -> tuple[Any, Any]:
    """Return Jeffreys's interval for a share (Brown, Cai and DasGupta, 2001)."""
    low, high = (
        betaincinv(successes + 0.5, trials - successes + 0.5, (1 + side * level) / 2)
        for side in (-1, 1)
    )
    return np.where(successes, low, 0), np.where(successes < trials, high, 1)


def half_samples(units: Array, count: int, rng: np.random.Generator) -> BoolArray:
    """Return random halves of the rows, as (halves, rows). The rows of a unit stay together.

    A half's value strays from that of all rows as far as theirs does from the truth: the delete-d
    jackknife with d = n / 2 (Shao and Wu, 1989). One unit has no halves.
    """
    distinct, codes = np.unique(units, return_inverse=True)
    first = np.arange(len(distinct)) < len(distinct) // 2
    return rng.permuted(np.tile(first, (count * (len(distinct) > 1), 1)), axis=1)[:, codes]


def root_mean_square(deviations: FloatArray) -> FloatArray:
    """Return it over all axes but the last, leaving out NaN. Where all are NaN, it is infinite."""
    flat = deviations.reshape(-1, deviations.shape[-1])
    known = np.isfinite(flat).sum(axis=0)
    return np.where(known, np.sqrt(np.nansum(flat**2, axis=0) / np.maximum(known, 1)), np.inf)


def lower_bounds(
    values: FloatArray, errors: FloatArray, row_worth: FloatArray, risk: float, paired: BoolArray
) -> FloatArray:
    """Return the bounds that the true values fall under with that risk.

    A share gets Clopper and Pearson's, for as many independent rows as its error shows, so that a
    few perfect rows promise little. A paired share allows for differences that these rows lack.
    """
    bounds = values - np.maximum(-ndtri(risk) * errors + row_worth, -np.log(risk) * row_worth)
    for place in np.flatnonzero((row_worth > 0) & ~paired & (values > 0) & np.isfinite(errors)):
        share, error = min(values[place], 1), errors[place]
        error = np.hypot(error, row_worth[place])
        # A share that is all but perfect rests on as many rows as a perfect one.
        rows = max(share * (1 - share), row_worth[place]) / error**2
        bounds[place] = betaincinv(share * rows, (1 - share) * rows + 1, risk)
    return bounds
