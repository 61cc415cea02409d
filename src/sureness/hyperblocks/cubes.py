"""Hypercubes: blocks that reach equally far, as a share of each column's range, around a row."""

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import FloatArray
from sureness.hyperblocks.columns import Columns
from sureness.hyperblocks.space import Ranks, Space


def cube_blocks(
    space: Space, columns: Columns, ranges: FloatArray, purity: float, radius: float | None
) -> list[tuple[int, Ranks, FloatArray, int]]:
    """Return (class, box, bounds, centre) for cubes around the points that no earlier cube holds.

    A cube keeps the categories and the missing cells of its centre. Without a `radius`, each is
    as large as its purity allows. With one, a cube that falls short of the purity is left out.
    """
    points = space.bounds(space.ranks)
    reach = np.where(columns.is_indicator, 0, ranges)
    # A category, or a missing cell against a number, is a whole range away.
    with np.errstate(invalid="ignore"):
        scaled = (points - space.values[:, -1]) / np.where(ranges > 0, ranges, 1)
    scaled = np.ascontiguousarray(np.where(np.isfinite(scaled), scaled, 0).T[columns.attributes])
    cubes = []
    for label in space.labels:
        surplus = space.surplus(label, purity)
        left = surplus >= 0
        for center in space.clearest_first(label, left).tolist():
            if not left[center]:
                continue
            size = radius or _largest_radius(largest_differences(scaled, center), surplus)
            bounds = np.maximum(points[center], _tidy(points[center] + size * reach, reach))
            box = space.box_of(bounds)
            held = space.inside(box)
            if surplus[held].sum() >= 0:
                cubes.append((label, box, bounds, center))
                left[held] = False
    return cubes


@kernel()
def largest_differences(sides: FloatArray, center: int) -> FloatArray:
    """Return each point's largest difference from the centre on any side."""
    distances = np.zeros(sides.shape[1])
    for side in range(len(sides)):
        values, middle = sides[side], sides[side, center]
        for point in range(len(distances)):
            distances[point] = max(distances[point], abs(values[point] - middle))
    return distances


def _largest_radius(distances: FloatArray, surplus: FloatArray) -> float:
    """Return a radius halfway between the last point that fits in and the next one out."""
    if surplus.max() <= 0:  # nothing makes up for a foreign point, so look only up to the first
        near = distances < distances[surplus < 0].min(initial=1) + 1e-7
        distances, surplus = distances[near], surplus[near]
    shells, shell = np.unique(distances.round(8), return_inverse=True)
    fits = np.flatnonzero((np.bincount(shell, surplus).cumsum() >= 0) & (shells < 1))
    if not len(fits):
        return 0.0
    return float(shells[fits[-1]] + np.append(shells, 1.0)[fits[-1] + 1]) / 2


def _tidy(bounds: FloatArray, ranges: FloatArray) -> FloatArray:
    """Round away arithmetic's noise, so that 5.1 + 0.2 holds a row at 5.3."""
    digits = 10 - np.floor(np.log10(np.where(ranges > 0, ranges, 1))).astype(int)
    rounded = [round(*pair) for pair in zip(bounds.tolist(), digits.tolist(), strict=True)]
    return np.where(ranges > 0, rounded, bounds)
