"""A bounded, weighted power law, fitted many times over to give a cloud of plausible curves.

With `r` the ratio of a size to the last measured one, the law is

    score(r) = level + slope * (1 - r ** -exponent) / exponent

which is the usual `limit - c * rows ** -exponent`, written by its level and slope at the last size.
Each curve of the cloud has its own level, slope and exponent, drawn from what the test rows, the
draws and the doubt about the law itself leave open.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sureness._core.rows import FloatArray, IntArray
from sureness._curves.grid import Curves

CLOUD = 4_000
# Only sizes within this factor of the last are fitted: the start of a curve follows other laws.
WINDOW = 16
# Negative exponents fit a curve that is still getting steeper. Zero is left out.
EXPONENTS = np.arange(-0.475, 2.5, 0.05)
LEAST_EXPONENT = 0.01
TINY = 1e-150


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The constants that `python -m benchmarks.forecast_calibration` finds.

    The headroom is the distance from the last score to the best possible one. The room is the part
    of it that more rows usually win: the gap to the score on the training rows, and a little more.
    """

    focus: float = 6.4  # a size's weight is its rows to this power
    evidence: float = 3.1  # how many independent residuals a curve is worth
    exponent: float = 0.12  # the usual exponent,
    exponent_spread: float = 0.4  # and how far curves stray from it
    extra_room: float = 0.1  # as a share of the headroom
    rise: float = 0.15  # the usual slope as a share of the room,
    rise_spread: float = 0.3  # how far slopes stray from it,
    fall: float = 0.064  # and how much rarer falling curves are than that says
    level_doubt: float = 1.2  # the level's error, in test errors
    wander: float = 1.5  # how far a sample's curve strays, in test errors per e-fold of rows,
    draw_wander: float = 1.0  # and one draw's, beyond what the spread of the draws shows
    slope_doubt: float = 0.5  # the law's own error: a factor on the slope,
    flat_doubt: float = 0.015  # a share of the headroom added to the slope,
    exponent_doubt: float = 0.4  # and a change of the exponent


CALIBRATION = Calibration()


@dataclass(frozen=True, eq=False)
class Cloud:
    """Plausible curves, as arrays of shape (sizes, curves).

    `scores` are expected scores on new rows. `gains` are rises from the last measured size, which
    are surer: a lucky test set lifts both ends alike.
    """

    scores: FloatArray
    gains: FloatArray


def continue_curves(
    curves: Curves, sizes: IntArray, calibration: Calibration = CALIBRATION, count: int = CLOUD
) -> Cloud:
    """Return `count` plausible curves at the rising `sizes`, inside the data and beyond it."""
    rng = np.random.default_rng(0)  # only integrates: the same curves give the same answer
    steps = rng.permutation(ndtri((np.arange(count) + 0.5) / count))
    levels = _levels(curves, calibration.level_doubt * curves.test_error, steps)
    headroom = curves.ceiling - levels
    luck = rng.standard_normal((3, count))
    replicas = _replicas(curves, calibration, rng, count)

    measured, reach = (np.log(rows / curves.sizes[-1]) for rows in (curves.sizes, sizes))
    slopes, exponents = _fit(measured, curves.scores.mean(axis=0), replicas, calibration)
    scale = float(np.mean(headroom if math.isfinite(curves.ceiling) else np.abs(levels))) + TINY
    room = _gap(curves, scale) + calibration.extra_room * scale
    slopes *= np.exp(calibration.slope_doubt * luck[0])
    kept = _resample(_plausibility(slopes / room, calibration), count)
    slopes = slopes[kept] + calibration.flat_doubt * scale * luck[1]
    exponents = exponents[kept] + calibration.exponent_doubt * luck[2]
    # The whole remaining rise is slope / exponent, and it must fit under the ceiling.
    exponents = np.maximum(exponents, slopes / (headroom + TINY)).clip(min=LEAST_EXPONENT)

    inside = _interpolation(reach[reach <= 0], measured) @ (replicas - replicas[-1])
    beyond = slopes * _rise(reach[reach > 0, None], exponents)
    scores = np.clip(levels + np.vstack([inside, beyond]), curves.floor, curves.ceiling)
    return Cloud(scores, scores - levels)


def _rise(reach: FloatArray, exponent: FloatArray) -> FloatArray:
    return -np.expm1(-exponent * reach) / exponent


def _levels(curves: Curves, error: float, steps: FloatArray) -> FloatArray:
    """Return plausible true scores at the last size, one for each normal deviate in `steps`."""
    last = curves.scores[:, -1]
    error = math.hypot(error, last.std() / math.sqrt(max(len(last) - 1, 1)))
    if math.isinf(curves.ceiling):
        return last.mean() - error * steps
    # The headroom is log-normal, so that near the ceiling the doubt lies mostly below the score.
    headroom = max(curves.ceiling - last.mean(), TINY)
    headrooms = headroom * np.exp(steps * math.sqrt(2 * math.log(math.hypot(1, error / headroom))))
    if curves.floor == 0:
        # No miss in n rows shows no spread, yet leaves a rate of 3 / n open at the 95% quantile.
        unseen = 3 / curves.tested_rows * (steps.clip(min=0) / ndtri(0.95)) ** 2
        headrooms = np.maximum(headrooms, unseen)
    return np.maximum(curves.ceiling - headrooms, curves.floor)


def _replicas(
    curves: Curves, calibration: Calibration, rng: np.random.Generator, count: int
) -> FloatArray:
    """Return mean curves that other draws, from another sample of rows, might have given."""
    mean, draws = curves.scores.mean(axis=0), len(curves.scores)
    spread = (curves.scores - mean).T / math.sqrt(draws * max(draws - 1, 1))
    replicas = mean[:, None] + spread @ rng.standard_normal((draws, count))
    # What all draws share can't show in their spread, so it is a random walk back from the end.
    wander = math.hypot(calibration.wander, calibration.draw_wander / math.sqrt(draws))
    strides = curves.test_error * wander * np.sqrt(np.diff(np.log(curves.sizes)))[::-1, None]
    replicas[-2::-1] += np.cumsum(strides * rng.standard_normal((len(strides), count)), axis=0)
    return replicas


def _fit(
    reach: FloatArray, mean: FloatArray, replicas: FloatArray, calibration: Calibration
) -> tuple[FloatArray, FloatArray]:
    """Draw exponents by how well they fit the mean, and fit each replica's slope with its own."""
    near = reach >= -math.log(WINDOW) - 1e-9
    weights = np.exp(calibration.focus * reach[near])
    weights /= weights.sum()
    rises = _rise(reach[near], EXPONENTS[:, None])
    rises -= (rises @ weights)[:, None]
    to_slope = rises * weights / (rises**2 @ weights)[:, None]
    centred = mean[near] - mean[near] @ weights
    misfit = (centred - (to_slope @ centred)[:, None] * rises) ** 2 @ weights + TINY
    prior = np.exp(-0.5 * ((EXPONENTS - calibration.exponent) / calibration.exponent_spread) ** 2)
    belief = prior * (misfit.min() / misfit) ** (calibration.evidence / 2)
    drawn = _resample(belief, replicas.shape[1])
    return np.einsum("cs,sc->c", to_slope[drawn], replicas[near]), EXPONENTS[drawn]


def _gap(curves: Curves, headroom: float) -> float:
    """Return how much better the model scores on the rows that it has seen."""
    if curves.training_score is None:
        return headroom / 2
    return min(max(curves.training_score - curves.scores[:, -1].mean(), 0), headroom)


def _plausibility(slopes: FloatArray, calibration: Calibration) -> FloatArray:
    """Weigh slopes, given in rooms. The heavy tails let a clear curve overrule what is usual."""
    weights = np.hypot(1, (slopes - calibration.rise) / calibration.rise_spread) ** -2
    return weights * np.where(slopes < 0, calibration.fall, 1)


def _resample(weights: FloatArray, count: int) -> IntArray:
    """Return `count` positions, each as often as its weight asks."""
    total = np.cumsum(weights)
    return total.searchsorted((np.arange(count) + 0.5) / count * total[-1])


def _interpolation(wanted: FloatArray, known: FloatArray) -> FloatArray:
    """Return the matrix that interpolates values at `known` linearly to `wanted`."""
    if not len(wanted):
        return np.empty((0, len(known)))
    return np.column_stack([np.interp(wanted, known, unit) for unit in np.eye(len(known))])
