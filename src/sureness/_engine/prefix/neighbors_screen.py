"""Lower bounds on squared distances, from one float32 matrix product."""

import numpy as np
from sklearn.metrics import euclidean_distances

from sureness._core.rows import Array, FloatArray

# Many queries are screened along their main axes alone, which makes the products narrower.
AXES_FROM_QUERIES, AXES_FROM_WIDTH, AXES_UP_TO_WIDTH = 1000, 32, 1024
SPREAD_DROPPED = 0.2  # of the usual squared distance to a nearest neighbour


class Screen:
    """Coordinates that suit one set of queries, and are valid for any."""

    def __init__(self, queries: FloatArray) -> None:
        self.centre = queries.mean(axis=0)
        self.axes = _main_axes(queries, self.centre)

    def of(self, features: FloatArray, *, are_queries: bool) -> Array:
        """Return float32 rows whose products, query by row, are at most their squared distances."""
        centred = features - self.centre
        if self.axes is not None:
            # Off the axes, two rows are at least as far apart as their lengths there differ.
            along = centred @ self.axes
            off = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", along, along)
            centred = np.column_stack([along, np.sqrt(np.abs(off))])
        return _with_norms(centred, are_queries)


def _main_axes(queries: FloatArray, centre: FloatArray) -> FloatArray | None:
    """Return orthonormal columns that hold enough of the queries' spread, if they are few."""
    count, width = queries.shape
    if count < AXES_FROM_QUERIES or not AXES_FROM_WIDTH <= width <= AXES_UP_TO_WIDTH:
        return None
    sample = queries[:: count // AXES_FROM_QUERIES] - centre
    spreads, axes = np.linalg.eigh(sample.T @ sample)
    distances = euclidean_distances(sample, squared=True)
    np.fill_diagonal(distances, np.inf)
    room = SPREAD_DROPPED * np.median(distances.min(axis=1))
    dropped = int(np.searchsorted(spreads.cumsum() / len(sample), room))
    return axes[:, dropped:].copy() if 3 * dropped > width else None


def _with_norms(features: FloatArray, are_queries: bool) -> Array:
    """Return centred rows as (x, |x|^2, 1), or queries as (-2q, 1, |q|^2).

    The product of the two is a squared distance. The norms are shrunk by the worst rounding error
    of that product in float32, which makes it a lower bound.
    """
    count, width = features.shape
    shrink = 1.0 - (width + 8) * 2.0**-22
    screen = np.ones((count, width + 2), dtype=np.float32)
    np.multiply(features, -2.0 if are_queries else 1.0, out=screen[:, :width], casting="same_kind")
    # The last term covers underflow.
    screen[:, width + are_queries] = np.einsum("ij,ij->i", features, features) * shrink - 1e-30
    return screen
