"""The distinct training points, with an index that finds those inside a box.

Blocks are built on each side's ranks, which no change of units can alter. For every side and each
of 64 levels of rank, the index holds the set of points up to that level, one bit a point. ANDing
one set per side leaves few points beyond those inside a box, in 8 bytes per point and side.
"""

import numpy as np
from numpy.typing import NDArray

from sureness._core.jit import kernel
from sureness._core.rows import BoolArray, FloatArray, IntArray

Ranks = NDArray[np.int32]
Bits = NDArray[np.uint64]

LEVELS = 64
# Shares are compared with this slack, so that 9 rows of 10 meet a purity of 0.9.
SLACK = 1e-9


class Space:
    """Training rows, with identical ones joined into a point and the points in sorted order.

    Attributes
    ----------
    weight, rows
        For each point and class, the weight and the number of its rows.
    first_row
        For each point and class, the position of its first row.
    values
        Each side's values in ascending order.
    ranks
        For each point and side, the middle of the places that its value takes in `values`.
    """

    def __init__(
        self, sides: FloatArray, codes: IntArray, weight: FloatArray, n_classes: int
    ) -> None:
        used = np.flatnonzero(weight)
        order = used[np.lexsort((sides if len(used) == len(sides) else sides[used]).T)]
        sides = sides[order]
        is_new = np.append(True, (sides[1:] != sides[:-1]).any(axis=1))
        self.size = int(is_new.sum())
        cell = (np.cumsum(is_new) - 1) * n_classes + codes[order]
        shape, cells = (self.size, n_classes), self.size * n_classes
        self.weight = np.bincount(cell, weight[order], cells).astype(np.float64).reshape(shape)
        self.rows = np.bincount(cell, minlength=cells).reshape(shape)
        self.first_row = np.full(shape, order.max())
        np.minimum.at(self.first_row.ravel(), cell, order)
        self.labels: list[int] = np.flatnonzero(self.rows.any(axis=0)).tolist()
        self.total = self.weight.sum(axis=1)
        self.majority = self.weight.argmax(axis=1)
        self.uncontested = (self.rows > 0).sum(axis=1) == 1

        self.values = np.ascontiguousarray((sides if is_new.all() else sides[is_new]).T)
        del sides
        self.ranks = np.empty(self.values.shape[::-1], dtype=np.int32)
        self.everything = pack(np.ones(self.size, dtype=bool))
        self.index = np.zeros((len(self.values), LEVELS, len(self.everything)), dtype=np.uint64)
        for side, values in enumerate(self.values):
            _rank_side(values, values.argsort(), side, self.ranks, self.index[side])
        self.values.sort(axis=1)

    def inside(self, box: Ranks) -> IntArray:
        """Return the points inside a box of ranks."""
        found = np.empty(self.size, dtype=np.intp)
        return found[: find_inside(self.index, self.ranks, box, self.everything, found)].copy()

    def bounds(self, ranks: Ranks) -> FloatArray:
        """Turn ranks, of points or of boxes, back into the user's units."""
        return self.values[np.arange(len(self.values)), ranks]

    def box_of(self, bounds: FloatArray) -> Ranks:
        """Return a box of ranks that holds the same points as these bounds."""
        places = [
            v.searchsorted(bound, "right") for v, bound in zip(self.values, bounds, strict=True)
        ]
        return np.array(places, dtype=np.int32) - 1

    def clearest_first(self, label: int, chosen: BoolArray) -> IntArray:
        """Return the chosen points, those furthest to the class's side of the data first.

        Blocks seeded in this order grow large before they meet the doubtful rows.
        """
        points, own = np.flatnonzero(chosen), self.majority == label
        # Whole numbers keep the order the same on every machine.
        own_sum = self.ranks[own].sum(axis=0, dtype=np.int64)
        all_sum = self.ranks.sum(axis=0, dtype=np.int64)
        away = own_sum * 256 // max(own.sum(), 1) - all_sum * 256 // self.size
        return points[np.argsort(-np.einsum("ij,j->i", self.ranks[points], away), kind="stable")]

    def foreign(self, label: int) -> BoolArray:
        """Return which points have a row of another class."""
        return ~self.uncontested | (self.majority != label)

    def surplus(self, label: int, purity: float) -> FloatArray:
        """Return a number for each point; points have this purity if theirs sum to 0 or more."""
        if purity == 1:
            return -self.foreign(label).astype(np.float64)
        return self.weight[:, label] - (purity - SLACK) * self.total


def pack(flags: BoolArray) -> Bits:
    """Pack the last axis into words, one bit a flag."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8)), dtype=np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


@kernel()
def _rank_side(values: FloatArray, order: IntArray, side: int, ranks: Ranks, levels: Bits) -> None:
    size = len(values)
    start = 0
    for stop in range(1, size + 1):
        if stop == size or values[order[stop]] != values[order[start]]:
            rank = (start + stop - 1) // 2
            for place in range(start, stop):
                point = order[place]
                ranks[point, side] = rank
                levels[rank * LEVELS // size, point >> 6] |= np.uint64(1) << np.uint64(point & 63)
            start = stop
    for level in range(1, LEVELS):
        for word in range(levels.shape[1]):
            levels[level, word] |= levels[level - 1, word]


@kernel()
def count_bits(word: np.uint64) -> int:
    """Count a word's set bits, in a form that compiles to one instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & pairs
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.intp((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@kernel()
def find_inside(index: Bits, ranks: Ranks, box: Ranks, among: Bits, found: IntArray) -> int:
    """Write the points of `among` inside `box` to `found`, until it is full; return how many."""
    size, sides = ranks.shape
    near = among.copy()
    for side in range(sides):
        level = box[side] * LEVELS // size
        if level < LEVELS - 1:
            up_to_level = index[side, level]
            for word in range(len(near)):
                near[word] &= up_to_level[word]
    count = 0
    for word in range(len(near)):
        bits = near[word]
        while bits:
            below = bits - np.uint64(1)
            point = word * 64 + count_bits(below & ~bits)
            bits &= below
            outside = False
            for side in range(sides):
                outside |= ranks[point, side] > box[side]
            if not outside:
                found[count] = point
                count += 1
                if count == len(found):
                    return count
    return count
