"""Euclidean distances between rows, and the search for neighbours."""

import numpy as np

from sureness._core.rows import Array, IntArray

# Distances are held in blocks of this many, which bounds the memory.
BLOCK_CELLS = 4_000_000


def squared_distances(left: Array, right: Array) -> Array:
    return _with_lengths(left, right, np.einsum("ij,ij->i", right, right))


def nearest(points: Array, others: Array, count: int) -> tuple[IntArray, Array]:
    """Return the places of each point's nearest others, and their ascending squared distances."""
    count, lengths = min(count, len(others)), np.einsum("ij,ij->i", others, others)
    places = np.empty((len(points), count), dtype=np.intp)
    distances = np.empty(places.shape, dtype=np.result_type(points, others))
    step = max(16, min(BLOCK_CELLS // len(others), len(points) // 4))
    for start in range(0, len(points), step):
        rows = slice(start, start + step)
        block = _with_lengths(points[rows], others, lengths)
        places[rows] = (
            block.argmin(axis=1, keepdims=True) if count == 1 else [_least(d, count) for d in block]
        )
        distances[rows] = np.take_along_axis(block, places[rows], axis=1)
    return places, distances.clip(min=0)


def _least(values: Array, count: int) -> IntArray:
    """Return the places of the least. A twentieth of all values, or so, bounds what to sort."""
    part = values[:: min(len(values) // (20 * count) + 1, 20)]
    near = np.flatnonzero(values <= np.partition(part, count - 1)[count - 1])
    return near[values[near].argsort(kind="stable")[:count]]


def _with_lengths(left: Array, right: Array, squared_lengths: Array) -> Array:
    distances = (-2 * left) @ right.T
    distances += np.einsum("ij,ij->i", left, left)[:, np.newaxis]
    distances += squared_lengths
    return distances
