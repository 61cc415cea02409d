"""What curves of a given shape went on to do, learned by `python -m benchmarks.prior`.

`prior.npz` holds a few small networks as plain arrays. Each gives quantiles of the logarithm of the
loss further on, over the last one. They were fitted to the Learning Curves Database 1.1 (Yan, Mohr
and Viering, CC BY 4.0), and to curves of our own for other scores and for regression.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtri

from sureness._core.rows import Array, FloatArray

# The networks answer for these doublings of the rows, and these quantiles.
REACHES = np.array([1 / 3, 1, 2, np.log2(10), 5, 7])
LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
MIDDLE = len(LEVELS) // 2


@dataclass(frozen=True, eq=False)
class Prior:
    """Each layer is (networks, inputs and a bias, outputs). The rest come from held-out data.

    Attributes
    ----------
    widening
        For each reach, the factor on the quantiles' distance from the median: first where the test
        rows' error is unknown, then where it is known.
    level_error, walk_step
        In test errors: how far a pilot's last score lies from the truth, and the step, over a
        doubling, of the random walk by which its curve strays besides.
    error_correlation
        The correlation of the errors of that score and of the gain.
    """

    first: Array
    second: Array
    last: Array
    widening: FloatArray
    level_error: float
    walk_step: float
    error_correlation: float

    def quantiles(self, features: FloatArray, tested: bool) -> FloatArray:
        """Return them as (..., reaches, levels)."""
        values = np.atleast_2d(features).astype(np.float32)
        for layer in (self.first, self.second, self.last):
            values = values @ layer[:, :-1] + layer[:, -1:]
            if layer is not self.last:
                values = np.maximum(values, 0)
        found = values.mean(axis=0, dtype=np.float64)
        found = np.sort(found.reshape(*features.shape[:-1], len(REACHES), len(LEVELS)))
        middle = found[..., [MIDDLE]]
        return middle + (found - middle) * self.widening[int(tested), :, None]


@cache
def shipped_prior() -> Prior:
    with files(__package__).joinpath("prior.npz").open("rb") as file, np.load(file) as arrays:
        stored = {name: array.astype(np.float32) for name, array in arrays.items()}
    values: dict[str, Any] = {name: a if a.ndim else float(a) for name, a in stored.items()}
    return Prior(**values)


def loss_ratios(quantiles: FloatArray, reach: FloatArray, normal: FloatArray) -> FloatArray:
    """Return the loss over the last one, for each reach in doublings and each normal deviate."""
    knots = np.vstack([np.zeros(len(LEVELS)), quantiles])
    along = PchipInterpolator(np.append(0, REACHES), knots)(np.minimum(reach, REACHES[-1]))
    # Further than any curve has shown, the last trend dies away.
    trend = (knots[-1] - knots[-2]) / (REACHES[-1] - REACHES[-2])
    along -= 2 * trend * np.expm1(-(reach[:, None] - REACHES[-1]).clip(min=0) / 2)
    along.sort(axis=1)
    deviates = ndtri(LEVELS)
    low = np.searchsorted(deviates, normal).clip(1, len(LEVELS) - 1) - 1
    share = (normal - deviates[low]) / np.diff(deviates)[low]
    return np.exp(along[:, low] * (1 - share) + along[:, low + 1] * share)
