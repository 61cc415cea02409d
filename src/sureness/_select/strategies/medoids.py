"""Typical rows: for each class, those nearest to the centres of its k-means clusters."""

import numpy as np

from sureness._core.distances import nearest, squared_distances
from sureness._core.rows import Array, IntArray
from sureness._select.pool_view import PoolView

# These bound the time.
MOST_ROWS_OF_A_CLASS = 5_000
MOST_MEDOIDS_OF_A_CLASS = 1_000
ITERATIONS = 8


class Medoids:
    """Gives each class its share of the size. Past the cap on medoids, the rest are random."""

    def __init__(self, view: PoolView) -> None:
        self._view = view
        self._rows = [m[view.trusted[m]][:MOST_ROWS_OF_A_CLASS] for m in view.members]
        ends = np.cumsum([len(rows) for rows in self._rows])[:-1]
        self._points = np.split(view.points(np.concatenate(self._rows)), ends)

    def grow(self, size: int) -> IntArray:
        view = self._view
        quotas = np.bincount(view.strata[view.order.rows[:size]], minlength=len(self._rows))
        chosen = []
        for rows, points, quota in zip(self._rows, self._points, quotas, strict=True):
            view.fitter.require(0)
            count = min(quota, len(rows), MOST_MEDOIDS_OF_A_CLASS)
            chosen.append(rows[medoids(points, count, view.rng)] if count else rows[:0])
        return view.filled(view.trimmed(np.concatenate(chosen), size), size)


def medoids(points: Array, count: int, rng: np.random.Generator) -> IntArray:
    """Return the positions of `count` distinct points, each near one centre of k-means."""
    centres = points[rng.choice(len(points), count, replace=False)]
    for _ in range(ITERATIONS if count > 1 else 1):
        cluster = nearest(points, centres, 1)[0][:, 0]
        order = cluster.argsort(kind="stable")
        used, starts, sizes = np.unique(cluster[order], return_index=True, return_counts=True)
        centres[used] = np.add.reduceat(points[order], starts) / sizes[:, np.newaxis]
    distances, chosen = squared_distances(centres, points), np.empty(count, dtype=np.intp)
    for centre in range(count):
        chosen[centre] = distances[centre].argmin()
        distances[:, chosen[centre]] = np.inf
    return chosen
