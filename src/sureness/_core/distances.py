"""Euclidean distances between rows."""

import numpy as np

from sureness._core.rows import Array


def squared_distances(left: Array, right: Array) -> Array:
    distances = (-2 * left) @ right.T
    distances += np.einsum("ij,ij->i", left, left)[:, np.newaxis]
    distances += np.einsum("ij,ij->i", right, right)
    return distances
