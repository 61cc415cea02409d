"""Normalised entropy of a target, and the number of rows that it suggests."""

import math
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray, IntArray

DEFAULT_BINS = 30
# Absorbs rounding, so that a value on a bin's edge, or an exact count of rows, stays there.
_SLACK = 1e-9


def nats(counts: IntArray) -> float:
    """Return the Shannon entropy of values that occur `counts` times each."""
    shares = counts[counts > 0] / counts.sum()
    return abs(float(np.sum(shares * np.log(shares))))


def normalised_entropy(counts: IntArray) -> float:
    """Return the entropy over ln N: 0 for a constant target, 1 where all N values differ."""
    rows = int(counts.sum())
    return min(1.0, nats(counts) / math.log(rows)) if rows > 1 else 0.0


def rows_for(counts: IntArray) -> int:
    """Return ceil(H N), and at least one row."""
    return max(1, math.ceil(normalised_entropy(counts) * int(counts.sum()) * (1 - 1e-12)))


def bins_of_width(width: float) -> int:
    """Return how many bins of this share of the range cover it; the last may overhang."""
    return max(1, math.ceil(1 / width - _SLACK))


def bin_counts(y: FloatArray, width: float) -> IntArray:
    """Count `y` in bins that start at its minimum and are `width` of its range wide."""
    # Halved, so that the range of two huge values doesn't overflow.
    low, high = y.min() / 2, y.max() / 2
    if low == high:
        return np.array([len(y)])
    bins = bins_of_width(width)
    places = ((y / 2 - low) / (high - low) / width + _SLACK).astype(np.intp)
    return np.bincount(np.minimum(places, bins - 1), minlength=bins)


def suggested_rows(y: Any, *, discrete: bool) -> int:
    """Return the number of rows that the target's entropy suggests, without building a result.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The target, with no missing values.
    discrete : bool
        Whether each value is a class. If not, values are counted in 30 bins.

    Examples
    --------
    >>> suggested_rows([True] * 80 + [False] * 48, discrete=True)
    18
    """
    if discrete:
        return rows_for(np.bincount(pd.factorize(np.ravel(y), use_na_sentinel=False)[0]))
    return rows_for(bin_counts(np.asarray(y, dtype=np.float64).ravel(), 1 / DEFAULT_BINS))
