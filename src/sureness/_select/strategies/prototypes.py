"""Swap search for nearest-neighbour classifiers, which needs distances and no fits.

A chosen row is exchanged for a candidate whenever that lowers a smooth count of the pool's errors.
One pass over a candidate's distances prices its exchange against every chosen row at once.

A row's *friends* are the prototypes of its class, and its *enemies* all others. k neighbours get
it right if its r-th nearest friend is nearer than its r-th nearest enemy, for r = k // 2 + 1. Its
loss is a smooth step in those two distances. Each row lists r + 1 prototypes on both sides, which
is enough to know its loss after any one prototype leaves and any one arrives.

`near` and `slots` have the shape (rows, 2, r + 1): squared distances and prototype numbers, friends
first. `losses` has the shape (rows, 3): now, without a friend, and without an enemy. `reach`
has the shape (2, rows): the last distance of each list.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from sureness._core.jit import kernel
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._select.pool_view import PoolView
from sureness._select.strategies.medoids import Medoids

# These bound the time and the memory of a round. A small pool offers all its rows in one.
MOST_ROWS, MOST_PROTOTYPES, BLOCK = 50_000, 5_000, 256
CANDIDATES_PER_PROTOTYPE, FEWEST_DISTANCES = 12, 3_000_000
# Tuned on MNIST's training set: a softer step fits the pool worse, and a harder one overfits it.
SHARPNESS = 16.0
LEAST_GAIN = 0.02  # a convention, in rows
FAR = 1e30


def suits_prototypes(view: PoolView) -> bool:
    return (
        isinstance(view.model, KNeighborsClassifier)
        and view.model.metric != "precomputed"
        and view.groups is None
        and view.geometry is not None
    )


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


class Neighbourhoods:
    """Some rows, a set of prototypes in numbered slots, and each row's nearest among them.

    A slot holds the number of the row that it was filled with, or -1 for another point.
    """

    def __init__(self, points: Array, labels: IntArray, weights: FloatArray, rank: int) -> None:
        count = len(points)
        self.labels, self.weights = labels.astype(np.int32), weights
        # With these extra columns, one product of a left and a right form is a squared distance.
        self.right = np.column_stack([points, np.ones(count), _squares(points)]).astype(np.float32)
        self.near = np.empty((count, 2, rank + 1), dtype=np.float32)
        self.slots = np.empty((count, 2, rank + 1), dtype=np.int32)
        self.reach = np.empty((2, count), dtype=np.float32)
        self.losses = np.empty((count, 3))
        self._touched = np.empty(count + 1, dtype=np.intp)
        self._flags = np.zeros(-(-count // 8) * 8, dtype=np.uint8)
        self._lists = self.near, self.slots, self.losses

    def reset(self, points: Array, labels: IntArray, rows: IntArray, room: int = 0) -> None:
        """Take these prototypes, and leave `room` empty slots."""
        self.left = np.pad(_left_form(points), ((0, room), (0, 0)))
        self.slot_labels = np.pad(labels, (0, room), constant_values=-1)
        self.slot_rows = np.pad(rows, (0, room), constant_values=-1)
        self.costs = np.where(self.slot_labels < 0, np.inf, 0.0)
        self._relist(np.arange(len(self.labels)))

    def distances(self, rows: IntArray) -> Array:
        return _left_form(self.right[rows, :-2]) @ self.right.T

    def weigh(self, row: int, distances: Array) -> tuple[float, FloatArray, IntArray]:
        """Return the change in loss if a row arrives, each removal's after that, and who cares."""
        costs = self.costs.copy()
        count = find_listers(distances, row, self.labels, self.reach, self._flags, self._touched)
        touched = self._touched[:count]
        change = weigh_arrival(
            distances, row, self.labels, self.weights, *self._lists, costs, touched
        )
        return change, costs, touched

    def put(self, slot: int, row: int, touched: IntArray) -> None:
        """Fill a slot with a row that `weigh` found to touch those rows, or empty it with -1."""
        stale = np.union1d(
            touched, np.flatnonzero(self.slots.ravel() == slot) // self.slots[0].size
        )
        add_removal_costs(stale, -1.0, self.weights, self.slots, self.losses, self.costs)
        self.left[slot] = _left_form(self.right[[row], :-2])
        self.slot_rows[slot] = row
        self.slot_labels[slot], self.costs[slot] = (
            (-1, np.inf) if row < 0 else (self.labels[row], 0)
        )
        self._relist(stale)

    def _relist(self, rows: IntArray) -> None:
        for start in range(0, len(rows), 4 * BLOCK):
            block = rows[start : start + 4 * BLOCK]
            distances = self.right[block] @ self.left.T
            list_nearest(
                distances,
                block,
                self.labels,
                self.slot_labels,
                self.slot_rows,
                self.reach,
                *self._lists,
            )
        add_removal_costs(rows, 1.0, self.weights, self.slots, self.losses, self.costs)


def _squares(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


def _left_form(points: Array) -> Array:
    ones = np.ones(len(points), dtype=np.float32)
    return np.column_stack([-2 * points, _squares(points), ones])


class Prototypes:
    def __init__(self, view: PoolView) -> None:
        self._view, self._rows = view, view.sample(MOST_ROWS)
        model = view.model
        nearest_decides = model.weights == "distance" and model.n_neighbors < 3
        self._rank = 1 if nearest_decides else model.n_neighbors // 2 + 1
        self._hoods = Neighbourhoods(
            view.points(self._rows),
            view.pool.truth[self._rows].astype(np.intp),
            view.importance(self._rows),
            self._rank,
        )
        # What each row would have gained when last weighed, and the rows in order of that time.
        self._promise = np.full(len(self._rows), -np.inf)
        self._queue = view.rng.permutation(np.flatnonzero(view.trusted[self._rows]))
        self._members = self._grown = np.empty(0, dtype=np.intp)

    def grow(self, size: int) -> IntArray:
        view = self._view
        count = min(size, MOST_PROTOTYPES)
        if not len(self._grown):
            self._grown = self.improve(Medoids(view).grow(count))
        while len(self._grown) < count:
            step = min(count, len(self._grown) * 3 // 2 + 1)
            seeded = view.extended(self._grown, self._wanted_for_a_vote(self._grown), step)
            self._load(seeded, step - len(seeded))
            self._grown = view.filled(self._swap(), step)
        return view.filled(self._grown, size)

    def shrink(self, subset: IntArray, size: int) -> IntArray:
        if size > MOST_PROTOTYPES:
            return self._view.trimmed(self._view.rng.permutation(subset), size)
        self._load(subset)
        for _ in range(len(subset) - size):
            slot = int(self._hoods.costs.argmin())
            self._hoods.put(slot, -1, subset[:0])
            self._members[slot] = -1
        return self._subset()

    def improve(self, subset: IntArray) -> IntArray:
        if len(subset) > MOST_PROTOTYPES:
            return subset
        self._load(subset)
        return self._swap()

    def _wanted_for_a_vote(self, subset: IntArray) -> IntArray:
        """Return the rows that would give every class enough prototypes to win a vote.

        A class with fewer gains nothing from any single arrival, so swaps would never revive it.
        """
        view, wanted = self._view, [subset[:0]]
        counts = np.bincount(view.strata[subset], minlength=len(view.members))
        for label in np.flatnonzero(counts < self._rank):
            members = view.members[label]
            free = members[view.trusted[members] & ~np.isin(members, subset)]
            wanted.append(free[: self._rank - counts[label]])
        return np.concatenate(wanted)

    def _needed_for_a_vote(self) -> BoolArray:
        labels = self._hoods.slot_labels
        return np.bincount(labels + 1)[labels + 1] <= self._rank

    def _subset(self) -> IntArray:
        return np.sort(self._members[self._members >= 0])

    def _load(self, subset: IntArray, room: int = 0) -> None:
        view = self._view
        rows = np.searchsorted(self._rows, subset).clip(max=len(self._rows) - 1)
        rows[self._rows[rows] != subset] = -1
        self._members = np.pad(subset, (0, room), constant_values=-1)
        self._hoods.reset(view.points(subset), view.pool.truth[subset].astype(np.intp), rows, room)

    def _swap(self) -> IntArray:
        """Offer a round of candidates a slot each: an empty one if there is one left."""
        hoods = self._hoods
        empty = np.flatnonzero(self._members < 0).tolist()
        needed = self._needed_for_a_vote()
        for row, distances in self._candidates():
            change, costs, touched = hoods.weigh(row, distances)
            costs[needed & (hoods.slot_labels != hoods.labels[row])] = np.inf
            slot = int(costs.argmin())
            self._promise[row] = -change - costs[slot]
            if empty and change < 0 and (self._promise[row] > 0 or costs[slot] == np.inf):
                slot = empty.pop()
            elif self._promise[row] <= LEAST_GAIN:
                continue
            if hoods.slot_rows[slot] >= 0:
                self._promise[hoods.slot_rows[slot]] = 0.0
            hoods.put(slot, row, touched)
            self._members[slot] = self._rows[row]
            needed = self._needed_for_a_vote()
        return self._subset()

    def _candidates(self) -> Iterator[tuple[int, Array]]:
        """Yield the rows that came nearest to a slot last time, and those longest not weighed.

        Promise alone would starve the rows that were of no use while the prototypes were few.
        """
        view, hoods = self._view, self._hoods
        count = max(
            FEWEST_DISTANCES // len(self._rows), CANDIDATES_PER_PROTOTYPE * len(self._members)
        )
        free = self._queue[~np.isin(self._queue, hoods.slot_rows)]
        promising = np.argsort(-self._promise[free], kind="stable")[: count // 3]
        rows = np.concatenate([free[promising], np.delete(free, promising)])[:count]
        self._queue = np.concatenate([self._queue[~np.isin(self._queue, rows)], rows])
        blocks = [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]
        found = view.fitter.workers.ahead(hoods.distances, blocks)
        for block, distances in zip(blocks, found, strict=True):
            view.fitter.require(0)
            yield from zip(block.tolist(), distances, strict=True)
