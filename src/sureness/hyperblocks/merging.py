"""MHyper: join blocks of a class while their envelope stays pure, then while it stays nearly so."""

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness.hyperblocks.space import SLACK, Bits, Ranks, Space, find_inside, pack

# An impure join is sought among this many nearest blocks. All pairs would take cubic time.
PARTNERS = 32


def merged_blocks(
    space: Space, given: list[tuple[int, Ranks]], impurity: float
) -> list[tuple[int, Ranks]]:
    """Return (class, box) pairs merged from the `given` blocks and the points that they left."""
    blocks = []
    for label in space.labels:
        boxes = [box for owner, box in given if owner == label]
        left = space.surplus(label, 1 - impurity) >= 0
        for box in boxes:
            left[space.inside(box)] = False
        seeds = np.vstack([*boxes, space.ranks[space.clearest_first(label, left)]])
        joined = _join_pure(space, seeds, pack(space.foreign(label)))
        if impurity > 0 and len(joined) > 1:
            joined = _join_impure(space, np.array(joined), label, impurity)
        blocks += [(label, box) for box in joined]
    return blocks


def _join_pure(space: Space, boxes: Ranks, foreign: Bits) -> list[Ranks]:
    """Let each box in turn take in all that it can, nearest first."""
    joined = []
    waiting = np.arange(len(boxes))
    taken = np.zeros(len(boxes), dtype=bool)
    while len(waiting):
        box, waiting = boxes[waiting[0]].copy(), waiting[1:]
        absorb(space.index, space.ranks, foreign, box, boxes, _nearest(box, boxes, waiting), taken)
        joined.append(box)
        waiting = waiting[~taken[waiting]]
    return joined


def _join_impure(space: Space, boxes: Ranks, label: int, impurity: float) -> list[Ranks]:
    """Let each box in turn join the partner that leaves it purest, while that is pure enough."""
    own = np.ascontiguousarray(space.weight[:, label])
    alive = np.ones(len(boxes), dtype=bool)
    for current, box in enumerate(boxes):
        while alive[current]:
            others = np.flatnonzero(alive)
            partners = _nearest(box, boxes, others[others != current])[:PARTNERS]
            envelopes = np.maximum(box, boxes[partners])
            purity = purities(
                space.index, space.ranks, space.everything, envelopes, own, space.total
            )
            if not len(partners) or purity.max() < 1 - impurity - SLACK:
                break
            box[:] = envelopes[purity.argmax()]
            alive[others] = enlargements(box, boxes, others) > 0
            alive[current] = True
    return list(boxes[alive])


def _nearest(box: Ranks, boxes: Ranks, among: IntArray) -> IntArray:
    # One integer key keeps ties in order, and sorts faster than a stable argsort.
    keys = enlargements(box, boxes, among) * len(boxes) + among
    keys.sort()
    return keys % len(boxes)


@kernel()
def enlargements(box: Ranks, boxes: Ranks, among: IntArray) -> IntArray:
    """Return how many ranks, over all sides, `box` must grow by to hold each of `boxes[among]`."""
    growth = np.empty(len(among), dtype=np.intp)
    for place in range(len(among)):
        other, total = boxes[among[place]], 0
        for side in range(len(box)):
            total += max(other[side] - box[side], 0)
        growth[place] = total
    return growth


@kernel()
def absorb(
    index: Bits,
    ranks: Ranks,
    foreign: Bits,
    box: Ranks,
    boxes: Ranks,
    queue: IntArray,
    taken: BoolArray,
) -> None:
    """Grow `box` over each of `boxes[queue]` that brings in no `foreign` point; mark it `taken`."""
    envelope = box.copy()
    intruder = np.empty(1, dtype=np.intp)
    barriers = np.empty(len(box), dtype=np.intp)
    head, end = 0, len(queue)
    while head < end:
        other = queue[head]
        head += 1
        for side in range(len(box)):
            envelope[side] = max(box[side], boxes[other, side])
        if find_inside(index, ranks, envelope, foreign, intruder) == 0:
            taken[other] = True
            for side in range(len(box)):
                box[side] = envelope[side]
            continue
        # A box only grows, so whatever else would let this intruder in can leave the queue now.
        point = ranks[intruder[0]]
        count = 0
        for side in range(len(box)):
            barriers[count] = side
            count += point[side] > box[side]
        kept = head
        for place in range(head, end):
            other = queue[place]
            stops_short = False
            for barrier in range(count):
                stops_short |= boxes[other, barriers[barrier]] < point[barriers[barrier]]
            queue[kept] = other
            kept += stops_short
        end = kept


@kernel()
def purities(
    index: Bits, ranks: Ranks, everything: Bits, boxes: Ranks, own: FloatArray, total: FloatArray
) -> FloatArray:
    """Return, for each box, the share of the `total` weight inside it that is `own`."""
    shares = np.empty(len(boxes))
    found = np.empty(len(ranks), dtype=np.intp)
    for place in range(len(boxes)):
        own_sum, total_sum = 0.0, 0.0
        for held in range(find_inside(index, ranks, boxes[place], everything, found)):
            own_sum += own[found[held]]
            total_sum += total[found[held]]
        shares[place] = own_sum / total_sum
    return shares
