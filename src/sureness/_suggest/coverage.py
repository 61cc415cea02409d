"""Greedy coverage: the rows that stand for most of what the labelled rows don't.

Each row is covered as far as it resembles its nearest labelled row, and counts by its weight. That
is the method of Bae, Oliveira and Sutherland (Uncertainty Herding, 2024), on lists of neighbours.
"""

import heapq

import numpy as np

from sureness._core.distances import squared_distances
from sureness._core.rows import Array, FloatArray, IntArray

FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 30, 300
# The kernel's squared width, over the usual squared distance to the last of those neighbours.
WIDTH = 1.0
BLOCK_CELLS = 4_000_000


def covering_rows(points: Array, weights: FloatArray, labelled: Array, count: int) -> IntArray:
    """Return the places of `count` of the `points`, the most useful first."""
    # A new label stands for about its share of the weight, so no more neighbours than that matter.
    spread = weights.sum() ** 2 / (weights @ weights)
    share = 3 * spread / (count + len(labelled) * spread / len(points))
    neighbours, distances = _nearest(
        points, points, int(np.clip(share, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
    )
    width = WIDTH * np.median(distances.max(axis=1)) + 1e-12
    likeness, covered = np.exp(-distances / width), np.zeros(len(points))
    if len(labelled):
        covered = np.exp(-_nearest(points, labelled, 1)[1][:, 0] / width)

    def gain(row: int) -> float:
        near = neighbours[row]
        return float((likeness[row] - covered[near]).clip(min=0) @ weights[near])

    gains = ((likeness - covered[neighbours]).clip(min=0) * weights[neighbours]).sum(axis=1)
    queue = sorted(zip((-gains).tolist(), range(len(points)), strict=True))
    chosen: list[int] = []
    while queue and len(chosen) < count:
        row = heapq.heappop(queue)[1]
        # Gains only shrink, so a row that still leads with its fresh gain is the best.
        if (fresh := -gain(row)) > (queue[0][0] if queue else 0) + 1e-9:
            heapq.heappush(queue, (fresh, row))
            continue
        chosen.append(row)
        covered = np.maximum(covered, np.exp(-_distances(points, row) / width))
    return np.array(chosen, dtype=np.intp)


def _distances(points: Array, row: int) -> Array:
    return squared_distances(points[[row]], points)[0].clip(min=0)


def _nearest(points: Array, others: Array, count: int) -> tuple[IntArray, Array]:
    """Return each point's nearest others and their squared distances, a block at a time."""
    count, places, distances = min(count, len(others)), [], []
    step = max(1, min(BLOCK_CELLS // len(others), len(points) // 4))
    for start in range(0, len(points), step):
        block = squared_distances(points[start : start + step], others)
        places.append(np.argpartition(block, count - 1, axis=1)[:, :count].copy())
        distances.append(np.take_along_axis(block, places[-1], axis=1))
    return np.vstack(places), np.vstack(distances).clip(min=0)
