"""The arithmetic of swapping nearest-neighbour prototypes.

A row's *friends* are the prototypes of its class, and its *enemies* all others. k neighbours get
it right if its r-th nearest friend is nearer than its r-th nearest enemy, for r = k // 2 + 1. Its
loss is a smooth step in those two distances. Each row lists r + 1 prototypes on both sides, which
is enough to know its loss after any one prototype leaves and any one arrives.

`near` and `slots` have the shape (rows, 2, r + 1): squared distances and prototype numbers, friends
first. `losses` has the shape (rows, 3): now, without a friend, and without an enemy. `reach`
has the shape (2, rows): the last distance of each list.
"""

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import Array, FloatArray, IntArray

FAR = 1e30
SHARPNESS = 16.0  # a softer step fits the pool worse, and a harder one overfits it


@kernel(inline="always")
def loss(friend: float, enemy: float) -> float:
    lead = SHARPNESS * (friend - enemy) / (friend + enemy + 1e-12)
    return 0.5 + 0.5 * lead / np.sqrt(1.0 + lead * lead)


@kernel()
def list_nearest(
    distances: Array,
    rows: IntArray,
    labels: Array,
    slot_labels: IntArray,
    slot_rows: IntArray,
    reach: Array,
    near: Array,
    slots: Array,
    losses: FloatArray,
) -> None:
    """Rebuild the lists of `rows` from their distances to all slots. No row lists itself."""
    last = near.shape[2] - 1
    for index in range(len(rows)):
        row = rows[index]
        for side in range(2):
            for place in range(last + 1):
                near[row, side, place], slots[row, side, place] = FAR, -1
        limit = np.float32(FAR)
        for slot in range(len(slot_labels)):
            distance = distances[index, slot]
            if distance >= limit or slot_labels[slot] < 0 or slot_rows[slot] == row:
                continue
            side, place = int(slot_labels[slot] != labels[row]), last
            if distance >= near[row, side, last]:
                continue
            while place > 0 and near[row, side, place - 1] > distance:
                near[row, side, place] = near[row, side, place - 1]
                slots[row, side, place] = slots[row, side, place - 1]
                place -= 1
            near[row, side, place], slots[row, side, place] = max(distance, 0.0), slot
            limit = max(near[row, 0, last], near[row, 1, last])
        reach[0, row], reach[1, row] = near[row, 0, last], near[row, 1, last]
        friend, enemy = near[row, 0, last - 1], near[row, 1, last - 1]
        losses[row, 0] = loss(friend, enemy)
        losses[row, 1] = loss(near[row, 0, last], enemy)
        losses[row, 2] = loss(friend, near[row, 1, last])


@kernel()
def add_removal_costs(
    rows: IntArray, sign: float, weights: FloatArray, slots: Array, losses: FloatArray, costs: Array
) -> None:
    """Add to each slot's cost (or take from it) what these rows would lose without it."""
    for row in rows:
        for side in range(2):
            rise = sign * weights[row] * (losses[row, 1 + side] - losses[row, 0])
            for place in range(slots.shape[2] - 1):
                if slots[row, side, place] >= 0:
                    costs[slots[row, side, place]] += rise


@kernel()
def find_listers(
    distances: Array, candidate: int, labels: Array, reach: Array, flags: Array, found: IntArray
) -> int:
    """Put the rows that would list the candidate in `found`, and return their count.

    They are few, so one vectorised pass flags them, and another skips the flags eight at a time.
    """
    label, friends, enemies = labels[candidate], reach[0], reach[1]
    for row in range(len(labels)):
        friend, enemy = friends[row], enemies[row]
        flags[row] = distances[row] < (friend if labels[row] == label else enemy)
    words, count = flags.view(np.uint64), 0
    for word in range(len(words)):
        if words[word]:
            for row in range(8 * word, 8 * word + 8):
                found[count] = row
                count += flags[row]
    return count


@kernel()
def weigh_arrival(
    distances: Array,
    candidate: int,
    labels: Array,
    weights: FloatArray,
    near: Array,
    slots: Array,
    losses: FloatArray,
    costs: FloatArray,
    touched: IntArray,
) -> float:
    """Return the change in loss if the candidate arrives among the `touched` rows' lists.

    `costs` become the slots' removal costs after the arrival.
    """
    last, label, change = near.shape[2] - 1, labels[candidate], 0.0
    for row in touched:
        if row == candidate:
            continue
        side = int(labels[row] != label)
        # The loss is antisymmetric, so an arriving enemy is a friend with the sign turned.
        weight, distance = weights[row] * (1 - 2 * side), max(distances[row], 0.0)
        inner = near[row, side, last - 2] if last > 1 else 0.0
        deciding, spare = near[row, side, last - 1], near[row, side, last]
        opposite = near[row, 1 - side, last - 1]
        arrived = min(deciding, max(distance, inner))
        now = loss(arrived, opposite)
        step = weight * now + weights[row] * (side - losses[row, 0])
        change += step
        known = weights[row] * (losses[row, 1 + side] - losses[row, 0])
        for place in range(last):
            if slots[row, side, place] >= 0:
                left = min(spare, max(distance, inner if place == last - 1 else deciding))
                rise = weight * (loss(left, opposite) - now)
                costs[slots[row, side, place]] += rise - known
        if arrived < deciding:
            rise = weight * (loss(arrived, near[row, 1 - side, last]) - now)
            known = weights[row] * (losses[row, 2 - side] - losses[row, 0])
            for place in range(last):
                if slots[row, 1 - side, place] >= 0:
                    costs[slots[row, 1 - side, place]] += rise - known
    return change
