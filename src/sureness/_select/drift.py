"""How far a subset has moved from the pool that it stands for."""

import math

import numpy as np

from sureness._core.rows import Array, IntArray
from sureness._select.pool_view import PoolView
from sureness._select.result import Drift

MOST_ROWS = 20_000


def measure_drift(view: PoolView, subset: IntArray) -> Drift:
    """Compare class shares exactly, and centroids on up to 20,000 random rows of each side."""
    counts = np.bincount(view.strata)
    present = np.flatnonzero(counts)
    pool_shares = counts[present] / len(view.pool)
    subset_shares = np.bincount(view.strata[subset], minlength=len(counts))[present] / len(subset)
    overall, shifts = math.nan, np.full(len(present), np.nan)
    if view.geometry is not None:
        order = view.order.rows
        sides = order[:MOST_ROWS], order[np.isin(order, subset)][:MOST_ROWS]
        (ours, our_strata), (theirs, their_strata) = (
            (view.points(rows), view.strata[rows]) for rows in sides
        )
        overall = _shift(ours, theirs)
        shifts[:] = [_shift(ours[our_strata == s], theirs[their_strata == s]) for s in present]
    return Drift(
        classes=tuple(_name(view, stratum) for stratum in present.tolist()),
        pool_shares=pool_shares,
        subset_shares=subset_shares,
        share_distance=float(np.abs(pool_shares - subset_shares).sum() / 2),
        centroid_shift=None if math.isnan(overall) else overall,
        centroid_shifts=shifts,
    )


def _shift(pool: Array, subset: Array) -> float:
    if not len(pool) or not len(subset):
        return math.nan
    gap = pool.mean(axis=0, dtype=np.float64) - subset.mean(axis=0, dtype=np.float64)
    spread = math.sqrt(pool.var(axis=0, dtype=np.float64).sum())
    return float(np.linalg.norm(gap)) / spread if spread else 0.0


def _name(view: PoolView, stratum: int) -> str:
    pool = view.pool
    if pool.classes is not None:
        return str(pool.classes[stratum])
    values = pool.truth.reshape(len(pool), -1)[view.members[stratum], 0]
    return f"{values.min():.4g} to {values.max():.4g}"
