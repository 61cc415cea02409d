"""Dropping the conditions and the blocks that no training prediction depends on."""

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import BoolArray, IntArray
from sureness.hyperblocks.columns import Columns
from sureness.hyperblocks.space import Bits, Ranks, Space, count_bits


def needed_sides(
    space: Space,
    columns: Columns,
    labels: IntArray,
    boxes: Ranks,
    predicted: IntArray,
    margin: float,
) -> BoolArray:
    """Return, for each box and side, whether the box's rule keeps that bound.

    A rule must go on shutting out every point that has, or is predicted as, another class. Only
    a side that the point oversteps by at least `margin` of its largest overstep counts for that.
    """
    needed = np.zeros(boxes.shape, dtype=bool)
    parts = np.array([(part.start, part.stop) for part in columns.parts])
    for label in np.unique(labels).tolist():
        unwanted = in_words(space.ranks[space.foreign(label) | (predicted != label)])
        for block in np.flatnonzero(labels == label).tolist():
            by_side = shut_out(unwanted, boxes[block], float(margin))
            for part in fewest_parts(by_side, parts).tolist():
                needed[block, columns.parts[part]] = True
            for where in columns.categorical:
                if needed[block, where.start]:
                    passes = space.bounds(boxes[block])[where] >= 1
                    _negate_if_shorter(needed[block], where, passes, by_side)
    return needed


def in_words(ranks: Ranks) -> Ranks:
    """Lay points out as (word, side, bit), filled up with points that overstep nothing."""
    filler = np.full((-len(ranks) % 64, ranks.shape[1]), -1, dtype=np.int32)
    return np.vstack([ranks, filler]).reshape(-1, 64, ranks.shape[1]).swapaxes(1, 2).copy()


@kernel()
def shut_out(points: Ranks, box: Ranks, margin: float) -> Bits:
    """Return, for each side, the set of `points` (see `in_words`) that overstep it by enough."""
    sets = np.empty((len(box), len(points)), dtype=np.uint64)
    enough = np.empty(64, dtype=np.int32)
    for word in range(len(points)):
        for bit in range(64):
            enough[bit] = 0
        for side in range(len(box)):
            ranks, bound = points[word, side], box[side]
            for bit in range(len(ranks)):
                enough[bit] = max(enough[bit], np.int32(ranks[bit] - bound))
        for bit in range(64):
            enough[bit] = max(np.ceil(margin * enough[bit]), 1.0)
        for side in range(len(box)):
            ranks, bound, bits = points[word, side], box[side], np.uint64(0)
            for bit in range(len(ranks)):
                bits |= np.uint64(np.int32(ranks[bit] - bound) >= enough[bit]) << np.uint64(bit)
            sets[side, word] = bits
    return sets


@kernel()
def fewest_parts(by_side: Bits, parts: IntArray) -> IntArray:
    """Return few parts (ranges of sides) that shut out all that the sides do, none of them spare.

    Each choice is the part that shuts out most of the rest, or on a tie most of all.
    """
    words = by_side.shape[1]
    sets = np.zeros((len(parts), words), dtype=np.uint64)
    done = np.zeros(words, dtype=np.uint64)
    for part in range(len(parts)):
        for side in range(parts[part, 0], parts[part, 1]):
            for word in range(words):
                sets[part, word] |= by_side[side, word]
    chosen, count = np.empty(len(parts), dtype=np.intp), 0
    sizes = np.empty(len(parts), dtype=np.intp)
    while count < len(parts):
        best, most = 0, 0
        for part in range(len(parts)):
            gain = 0
            for word in range(words):
                gain += count_bits(sets[part, word] & ~done[word])
            if count == 0:
                sizes[part] = gain
            if gain > most or (gain == most and sizes[part] > sizes[best]):
                best, most = part, gain
        if most == 0:
            break
        chosen[count] = best
        count += 1
        for word in range(words):
            done[word] |= sets[best, word]
    # Later choices may have made an earlier one spare.
    for place in range(count - 2, -1, -1):
        for word in range(words):
            alone = sets[chosen[place], word]
            for other in range(count):
                if other != place:
                    alone &= ~sets[chosen[other], word]
            if alone:
                break
        else:
            count -= 1
            chosen[place] = chosen[count]
    return chosen[:count]


def _negate_if_shorter(needed: BoolArray, where: slice, passes: BoolArray, by_side: Bits) -> None:
    """Name the categories that must fail instead of those that pass, if they are fewer."""
    elsewhere = needed.copy()
    elsewhere[where] = False
    must_fail = (by_side[where] & ~np.bitwise_or.reduce(by_side[elsewhere])).any(axis=1)
    if not must_fail[-2] and (passes[-2] or must_fail[:-2].sum() < passes[:-2].sum()):
        needed[where.start : where.stop - 1] = must_fail[:-1]


def needed_blocks(space: Space, labels: IntArray, rules: Ranks, decided_by: IntArray) -> IntArray:
    """Return the blocks without which some point's prediction would change."""
    kept = []
    # The class that each point would get from the later blocks that stay.
    fallback = np.full(space.size, -1)
    order = np.argsort(decided_by)
    starts = np.searchsorted(decided_by[order], np.arange(len(rules) + 1))
    for block in reversed(range(len(rules))):
        if (fallback[order[starts[block] : starts[block + 1]]] != labels[block]).any():
            kept.append(block)
            fallback[space.inside(rules[block])] = labels[block]
    return np.array(kept[::-1], dtype=np.intp)
