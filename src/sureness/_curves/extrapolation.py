"""A measured curve continued by Monte Carlo: a true score at its end, and the prior's gain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from sureness._core.bounds import student_quantiles
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.prior import LEVELS, MIDDLE, REACHES, Prior, loss_ratios, shipped_prior
from sureness._curves.shape import ROW_WEIGHT, ScoresBySize, shape_of

CURVES = 4_000
QUANTILES = (0.05, 0.5, 0.95)
TINY, LEAST_LEFT = 1e-150, 0.02
# A convention: the least gain that matters, in points and as a share of a score in other units.
NEGLIGIBLE_POINTS, NEGLIGIBLE_SHARE = 0.01, 0.02


def negligible_gain(score: float, ceiling: float) -> float:
    return NEGLIGIBLE_POINTS if ceiling == 1 else NEGLIGIBLE_SHARE * abs(score)


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A figure for `rows` training rows, with its 90% interval."""

    rows: int
    score: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class PlausibleCurves:
    """Plausible curves, as arrays of shape (sizes, curves).

    `scores` are expected scores on new rows. `gains` are rises from the last measured size, which
    are surer: a lucky test set lifts both ends alike. `learning` says whether the model clearly
    beats a guess that ignores the features.
    """

    scores: FloatArray
    gains: FloatArray
    learning: bool


def plausible_curves(
    curves: ScoresBySize,
    sizes: IntArray,
    count: int = CURVES,
    prior: Prior | None = None,
    *,
    drifts: bool = False,
    signal: bool = False,
) -> PlausibleCurves:
    """Return `count` plausible curves at the rising `sizes`, inside the data and beyond it.

    Where the data `drifts`, or the model has shown no skill, the middle curve promises nothing.
    Where another model has shown that there is a `signal`, any lead over a guess counts as skill.
    """
    prior = prior or shipped_prior()
    deviates = _deviates(count, prior.error_correlation, curves.tested_groups)
    return _continued(curves, sizes, prior, *deviates, drifts, signal)


def has_signal(models: Sequence[ScoresBySize]) -> bool:
    """Return whether any of these models of the same data clearly beats a guess."""
    return any(plausible_curves(curves, curves.sizes[-1:]).learning for curves in models)


def paired_scores(
    models: Sequence[ScoresBySize],
    rows: int,
    error_correlation: FloatArray,
    gain_correlation: float,
    count: int,
    prior: Prior,
) -> FloatArray:
    """Return plausible scores at the last size and with `rows`, as (2, models, count).

    Each model's are those of `plausible_curves`. A Gaussian copula joins them: the errors of their
    last scores correlate by the matrix, and any two models' gains alike.
    """
    rng, zeros = np.random.default_rng(0), np.zeros(len(models))  # it only integrates
    errors = rng.multivariate_normal(zeros, error_correlation, count, method="eigh").T
    common, own = rng.standard_normal(count), rng.standard_normal(errors.shape)
    fresh = math.sqrt(gain_correlation) * common + math.sqrt(1 - gain_correlation) * own
    gains = prior.error_correlation * errors + math.sqrt(1 - prior.error_correlation**2) * fresh
    levels, signal, scores = (np.arange(count) + 0.5) / count, has_signal(models), []
    for curves, gain, error in zip(models, gains, errors, strict=True):
        steps = student_quantiles(levels, curves.tested_groups)[error.argsort().argsort()]
        sizes = np.array([curves.sizes[-1], rows])
        scores.append(_continued(curves, sizes, prior, gain, steps, gain, False, signal).scores)
    return np.stack(scores, axis=1)


def _continued(
    curves: ScoresBySize,
    sizes: IntArray,
    prior: Prior,
    deviates: FloatArray,
    errors: FloatArray,
    inside: FloatArray,
    drifts: bool,
    signal: bool,
) -> PlausibleCurves:
    levels = _levels(curves, prior, errors)
    level = curves.mean[-1] if signal else -math.inf
    learning = curves.guess is None or bool(max(level, np.quantile(levels, 0.05)) > curves.guess)

    reach, shape = np.log2(sizes / curves.sizes[-1]), shape_of(curves)
    quantiles = prior.quantiles(shape.features, curves.test_error is not None)
    if curves.mean[-1] >= curves.mean.max():
        # A curve that is at its best may have been lucky, but the levels allow for that already.
        quantiles = quantiles - quantiles[:, [MIDDLE]].clip(min=0)
    quantiles = quantiles + _without_penalty(curves.hidden_gain / shape.loss)
    beyond = (shape.top - levels) * (1 - loss_ratios(quantiles, reach[reach > 0], deviates))
    if drifts or not learning:
        room = 0 if drifts or curves.guess is None else max(curves.guess - curves.mean[-1], 0)
        beyond = _held_down(beyond, room)
    gains = np.vstack([_inside(curves, prior, reach[reach <= 0], inside), beyond])
    scores = np.clip(levels + gains, curves.floor, curves.ceiling)
    # More training rows don't mend the rare large errors that the test rows lack.
    unseen = levels - _levels(curves, prior, np.maximum(errors, curves.tail_factor * errors))
    return PlausibleCurves(np.maximum(scores - unseen, curves.floor), scores - levels, learning)


def _without_penalty(share: float) -> FloatArray:
    """Return the change of the prior's quantiles, where a penalty hides this share of the loss.

    The prior has foreseen some of it. So the best curve gains all of it too, and the worst none.
    """
    reached = np.minimum(REACHES / math.log2(ROW_WEIGHT), 1)
    return math.log(max(1 - share, LEAST_LEFT)) * np.outer(reached, 1 - LEVELS)


@cache
def _deviates(
    count: int, correlation: float, groups: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return those of the gain, of the last score, and of the smaller sizes' scores."""
    rng = np.random.default_rng(0)  # only integrates: the same curves give the same answer
    steps = ndtri(levels := (np.arange(count) + 0.5) / count)
    gain = rng.permutation(steps)
    mixed = correlation * gain + math.sqrt(1 - correlation**2) * rng.permutation(steps)
    errors = student_quantiles(levels, groups)[mixed.argsort().argsort()]
    return gain, errors, rng.permutation(steps)


def _levels(curves: ScoresBySize, prior: Prior, steps: FloatArray) -> FloatArray:
    """Return plausible true scores at the last size: the higher the deviate, the lower."""
    last, error = curves.mean[-1], prior.level_error * curves.level_error
    if math.isinf(curves.ceiling):
        return last - error * steps
    # The headroom is log-normal, so that near the ceiling the doubt lies mostly below the score.
    headroom = max(curves.ceiling - last, TINY)
    headrooms = headroom * np.exp(steps * math.sqrt(2 * math.log(math.hypot(1, error / headroom))))
    if curves.floor == 0 and curves.tested_rows is not None:
        # No miss in n rows shows no spread, yet leaves a rate of 3 / n open at the 95% quantile.
        unseen = 3 / curves.tested_rows * (steps.clip(min=0) / ndtri(0.95)) ** 2
        headrooms = np.maximum(headrooms, unseen)
    return np.maximum(curves.ceiling - headrooms, curves.floor)


def _inside(
    curves: ScoresBySize, prior: Prior, reach: FloatArray, deviates: FloatArray
) -> FloatArray:
    """Return how far below the last size's score the smaller sizes' may truly lie."""
    measured = np.log2(curves.sizes / curves.sizes[-1])
    # What all draws share can't show in their spread, so it is a random walk back from the end.
    shared = prior.walk_step * (curves.test_error or 0) * np.sqrt(-measured)
    errors = np.hypot(np.nan_to_num(curves.rise_errors), shared)
    drop, error = (np.interp(reach, measured, v) for v in (curves.mean - curves.mean[-1], errors))
    return drop[:, None] + error[:, None] * deviates


def _held_down(gains: FloatArray, room: float) -> FloatArray:
    """Keep the middle curve's gain within the `room`."""
    middle = np.median(gains, axis=1, keepdims=True)
    excess = (middle - room).clip(min=0)
    # The better half keeps its upper end, so that a take-off is not ruled out.
    height = (gains - middle) / (np.quantile(gains, 0.95, axis=1, keepdims=True) - middle + TINY)
    return gains - excess * (1 - height.clip(0, 1))
