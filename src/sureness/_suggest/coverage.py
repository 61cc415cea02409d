"""Greedy coverage: the rows that stand for most of what the labelled rows don't.

Each row is covered as far as it resembles its nearest labelled row, and counts by its weight. That
is the method of Bae, Oliveira and Sutherland (Uncertainty Herding, 2024), on lists of neighbours.
"""

import heapq

import numpy as np

from sureness._core.distances import nearest, squared_distances
from sureness._core.rows import Array, FloatArray, IntArray

# These were chosen with the strategy's constants, on seven sets that the evidence doesn't report.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 30, 300
# The kernel's squared width, over the usual squared distance to the last of those neighbours.
WIDTH = 1.0


def covering_rows(points: Array, weights: FloatArray, labelled: Array, count: int) -> IntArray:
    """Return the places of `count` of the `points`, the most useful first."""
    # A new label stands for about its share of the weight, so no more neighbours than that matter.
    spread = weights.sum() ** 2 / (weights @ weights)
    share = 3 * spread / (count + len(labelled) * spread / len(points))
    neighbours, distances = nearest(
        points, points, int(np.clip(share, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
    )
    width = WIDTH * np.median(distances.max(axis=1)) + 1e-12
    likeness, covered = np.exp(-distances / width), np.zeros(len(points))
    if len(labelled):
        covered = np.exp(-nearest(points, labelled, 1)[1][:, 0] / width)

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
        apart = squared_distances(points[[row]], points)[0].clip(min=0)
        covered = np.maximum(covered, np.exp(-apart / width))
    return np.array(chosen, dtype=np.intp)
