"""How many sizes a fast path answers in one call, and what it says of each."""

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine.prefix.dense import DenseSplit

# What a kernel says of a size. A doubtful one lies so near a tie or a rank threshold that rounding
# decides it, so it is left to scikit-learn.
FITTED, UNFITTABLE, ABANDONED, DOUBTFUL = range(4)

ANY_MISSES = -1
MOST_PREDICTIONS = 2_000_000
SCORING_COST = 30  # of a row, where a score ranks them


def miss_limit(allowed_misses: int | None) -> int:
    """Return `allowed_misses` as kernels take it."""
    return ANY_MISSES if allowed_misses is None else max(0, int(allowed_misses))


class Pace:
    """Block lengths for one order: short at first, since many runs stop early, then longer.

    Costs are rough nanoseconds, of taking in one row and of answering one size. They shape the
    blocks alone, never an answer.
    """

    FIRST_BUDGET = 200_000
    LAST_BUDGET = 10_000_000

    def __init__(self, split: DenseSplit) -> None:
        self._longest = MOST_PREDICTIONS // (
            len(split.test) * (1 + split.confident * split.classes)
        )
        self._scoring_cost = SCORING_COST * len(split.test) * split.confident
        self._budget = self.FIRST_BUDGET

    def restart(self) -> None:
        """Go back to short blocks, after one was cut short."""
        self._budget = self.FIRST_BUDGET

    def length(self, size_cost: float, sunk_cost: float = 0.0) -> int:
        """Return how many sizes the next block may have."""
        count = min((self._budget + sunk_cost) / (size_cost + self._scoring_cost), self._longest)
        self._budget = min(2 * self._budget, self.LAST_BUDGET)
        return max(1, int(count))

    def rising_block(
        self, sizes: IntArray, held: int, row_cost: float, size_cost: float
    ) -> tuple[IntArray, bool]:
        """Return the next few of `sizes` in rising order, and whether they came falling."""
        if len(sizes) > 1 and sizes[1] < sizes[0]:
            # Going back means taking rows in again, so answer enough sizes to pay for that.
            count = self.length(size_cost, sizes[0] * row_cost)
            return np.array(sizes[:count][::-1], dtype=np.intp), True
        within_reach = sizes.searchsorted(held + int(self._budget / row_cost), "right")
        count = min(self.length(size_cost), max(1, int(within_reach)))
        return np.array(sizes[:count], dtype=np.intp), False
