"""IHyper: blocks from the widest intervals of one attribute that one class dominates."""

import heapq
from math import log

import numpy as np
from scipy.special import rel_entr

from sureness._core.jit import kernel
from sureness._core.rows import FloatArray, IntArray
from sureness.hyperblocks.space import Ranks, Space


def interval_blocks(
    space: Space, attributes: IntArray, purity: float, *, skip_chance: bool
) -> list[tuple[int, Ranks]]:
    """Return (class, box) pairs, each from the interval that holds the most remaining rows.

    An interval's purity counts all its rows, not only the remaining ones, so that a block never
    swallows an earlier block of another class.

    Parameters
    ----------
    attributes
        The sides to look for intervals in.
    skip_chance
        Leave out intervals that shuffled labels would give too. They make thin slabs through
        unrelated rows, which merging can't repair.
    """
    levels = np.ascontiguousarray(space.ranks[:, attributes].T)
    orders = levels.argsort(axis=1)
    blocks = []
    for label in space.labels:
        own = space.weight[:, label]
        surplus = space.surplus(label, purity)
        fewest = _beyond_chance(space, label, purity, len(attributes)) if skip_chance else 0
        remaining = own.copy()
        # An attribute's best gain can only fall, so only the head of the queue is looked at again.
        queue = [(-np.inf, attribute) for attribute in range(len(attributes))]
        while queue:
            _, attribute = heapq.heappop(queue)
            order = orders[attribute]
            gain, start, stop = widest_interval(levels[attribute], order, surplus, remaining)
            points = order[start:stop]
            if gain == 0 or np.count_nonzero(remaining[points]) < fewest:
                continue
            if not queue or (-gain, attribute) < queue[0]:
                box = space.ranks[points[own[points] > 0]].max(axis=0)
                blocks.append((label, box))
                remaining[space.inside(box)] = 0
            heapq.heappush(queue, (-gain, attribute))
    return blocks


def _beyond_chance(space: Space, label: int, purity: float, attributes: int) -> float:
    """Return the length of interval that shuffled labels give less than once in 100 (Chernoff)."""
    share = np.mean(space.majority == label)
    if share >= purity:
        return 0
    surprise = rel_entr(purity, share) + rel_entr(1 - purity, 1 - share)
    return log(100 * space.size * attributes) / surprise


@kernel()
def widest_interval(
    levels: Ranks, order: IntArray, surplus: FloatArray, gains: FloatArray
) -> tuple[float, int, int]:
    """Return the gain, start and stop of the best slice of `order` with no negative `surplus`.

    A slice never parts equal `levels`.
    """
    size = len(order)
    edges = np.empty(size + 1, dtype=np.intp)
    sums = np.empty((3, size + 1))
    surplus_to, gain_to, highest_from = sums[0], sums[1], sums[2]
    count, surplus_sum, gain_sum = 0, 0.0, 0.0
    for place in range(size + 1):
        if place == 0 or place == size or levels[order[place]] != levels[order[place - 1]]:
            edges[count], surplus_to[count], gain_to[count] = place, surplus_sum, gain_sum
            count += 1
        if place < size:
            surplus_sum += surplus[order[place]]
            gain_sum += gains[order[place]]
    highest = -np.inf
    for edge in range(count - 1, -1, -1):
        highest = max(highest, surplus_to[edge])
        highest_from[edge] = highest
    # A start is worth trying only if it reaches further than every earlier one.
    best, best_start, best_stop, last = 0.0, 0, 0, 0
    for first in range(count):
        while last + 1 < count and highest_from[last + 1] >= surplus_to[first]:
            last += 1
            if gain_to[last] - gain_to[first] > best and surplus_to[last] >= surplus_to[first]:
                best = gain_to[last] - gain_to[first]
                best_start, best_stop = edges[first], edges[last]
    return best, best_start, best_stop
