"""The mean and the spread of a learning curve, from one fit at each of a few sizes.

It is Gaussian process regression on the logarithm of the size. The slope fades as a power of the
size and wanders as a Brownian motion, which makes it a smoothing spline (Wahba, 1978) around a
power law. The power, the wandering and the noise are integrated out on a grid.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sureness._core.rows import FloatArray, IntArray

# Tuned with `python -m benchmarks.few_fits --tuning`. The slope fades by one of these powers, and
# the noise by no less than the last. Over a factor of e, the slope wanders by these shares.
POWERS, LEAST_NOISE_POWER, WANDERINGS = (0.1, 0.3, 0.6, 1.0), 0.4, (0.15, 0.4, 1.0)
# The spread of models of one size, as a share of the slope.
NOISES = np.geomspace(0.04, 2.5, 10)
# Tuned likewise: how alike two models err on the same rows. Their own rows overlap so far at most.
LIKENESSES, MOST_OVERLAP = (0.8, 0.98), 0.8


class Observed(NamedTuple):
    """Fits of independent samples of some `rows`, in any order.

    Each was scored on the `shares` of the scoring rows that it didn't train on, among the first
    `offered` share of them. On all of them, its value would have the standard error in `errors`.
    """

    sizes: IntArray
    values: FloatArray
    errors: FloatArray
    shares: FloatArray
    offered: FloatArray
    rows: int


class Smoothed(NamedTuple):
    """At each size: the `mean` on new data, and the `spread` of models of new rows around it.

    The mean has the standard `error`, and its distance from the last size's the `rise_error`.
    """

    mean: FloatArray
    spread: FloatArray
    error: FloatArray
    rise_error: FloatArray


def smoothed(seen: Observed, sizes: IntArray, ceiling: float) -> Smoothed:
    """The rising `sizes` span the fits'. Under a finite `ceiling`, it smooths the log loss."""
    if np.isinf(ceiling):
        return _posterior(seen, sizes)
    losses = ceiling - seen.values
    logs = _posterior(seen._replace(values=-np.log(losses), errors=seen.errors / losses), sizes)
    loss = np.exp(-logs.mean)
    return Smoothed(ceiling - loss, *(each * loss for each in logs[1:]))


def _posterior(seen: Observed, sizes: IntArray) -> Smoothed:
    # Equal values with no error, or an unknown error, would make the covariance singular.
    unit = max(np.ptp(seen.values), seen.errors.min(), 1e-6)
    seen = seen._replace(errors=seen.errors.clip(1e-4 * unit, 10 * unit))
    centre = np.median(np.log(seen.sizes))
    grid, at = np.log(sizes) - centre, np.log(seen.sizes) - centre
    reading = np.array([np.interp(at, grid, unit) for unit in np.eye(len(grid))]).T
    overlaps = np.sqrt((seen.sizes / seen.rows).clip(max=MOST_OVERLAP))
    of_training = _with_diagonal(np.outer(overlaps, overlaps), 1)
    of_scoring = np.outer(seen.errors, seen.errors) / np.maximum.outer(seen.offered, seen.offered)
    own = seen.errors**2 / seen.shares
    level, models = np.median(seen.values), []
    for power in POWERS:
        fading = max(power, LEAST_NOISE_POWER)
        rises, wander = _power_law(grid, power)
        line = np.polyfit(reading @ rises, seen.values, 1, w=np.exp(fading * at))
        # Without a trend, the scoring rows' error gives the scale.
        slope = np.hypot(max(line[0], 0), np.median(seen.errors))
        prior = level + slope * rises
        for wandering, noise, likeness in product(WANDERINGS, NOISES, LIKENESSES):
            kernel = slope**2 * (np.outer(rises, rises) + wandering**2 * wander)
            spreads = slope * noise * np.exp(-fading * at)
            errors = np.outer(spreads, spreads) * of_training
            errors += _with_diagonal(likeness * of_scoring, own)
            models.append((prior, kernel, errors, slope * noise * np.exp(-fading * grid)))
    priors, kernels, noises, spread = map(np.array, zip(*models, strict=True))
    kernels += (10 * unit) ** 2  # any level
    across = kernels @ reading.T
    total, misses = reading @ across + noises, seen.values - priors @ reading.T
    gains = np.linalg.solve(total, across.swapaxes(1, 2)).swapaxes(1, 2)
    surprise = (misses * np.linalg.solve(total, misses[..., np.newaxis])[..., 0]).sum(axis=1)
    weights = softmax(-(surprise + np.linalg.slogdet(total)[1]) / 2)
    means = priors + (gains @ misses[..., np.newaxis])[..., 0]
    apart = means - (mean := weights @ means)
    covariance = np.tensordot(weights, kernels - gains @ across.swapaxes(1, 2), 1)
    covariance += apart.T * weights @ apart
    variances = covariance.diagonal()
    of_rise = variances + variances[-1] - 2 * covariance[-1]
    errors_of = (np.sqrt(each.clip(min=0)) for each in (weights @ spread**2, variances, of_rise))
    return Smoothed(mean, *errors_of)


def _power_law(grid: FloatArray, power: float) -> tuple[FloatArray, FloatArray]:
    """Return the rise from 0 under a slope of 1 there, and the covariance of its wandering."""
    middles, ends = (grid[1:] + grid[:-1]) / 2, grid[:, np.newaxis]
    spans = ends.clip(grid[:-1], grid[1:]) - np.clip(0, grid[:-1], grid[1:])
    integral = spans * np.exp(-power * middles)
    brownian = np.minimum.outer(abs(middles), abs(middles)) * (np.outer(middles, middles) > 0)
    return integral.sum(axis=1), integral @ brownian @ integral.T


def _with_diagonal(matrix: FloatArray, diagonal: FloatArray | float) -> FloatArray:
    return np.where(np.eye(len(matrix), dtype=bool), diagonal, matrix)
