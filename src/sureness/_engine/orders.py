"""Orders of rows: the sequence in which a run adds them.

A stratified order gives the j-th row of a class with n rows the time (j + 1/2) / n, and sorts by
time. That is Webster's apportionment, so every prefix holds each class within about a row of its
share. Each class's first row goes to the very front, so that a rare class is never absent once
there is room for it. With groups, the same is done to whole groups, by their commonest class.
"""

from dataclasses import dataclass

import numpy as np

from sureness._core.checks import check_choice
from sureness._core.errors import refusal
from sureness._core.problem import Problem
from sureness._core.rows import Array, IntArray

SAMPLINGS = ("stratified", "random", "file")
NEWEST_FIRST = "newest-first"


@dataclass(frozen=True, slots=True)
class Order:
    """Row positions in sequence. With groups, `ends` lists the sizes that cut no group."""

    rows: IntArray
    ends: IntArray | None = None

    def whole_groups(self, sizes: IntArray) -> IntArray:
        """Raise rising `sizes` to the next group's end, dropping repeats."""
        if self.ends is None:
            return sizes
        return np.unique(self.ends[np.searchsorted(self.ends, sizes)])

    def deferring(self, deferred: Array) -> "Order":
        """Sort the rows by how far they are `deferred`, by position. A group follows its first."""
        if self.ends is None:
            return Order(self.rows[deferred[self.rows].argsort(kind="stable")])
        sizes = np.diff(self.ends, prepend=0)
        late = deferred[self.rows[self.ends - sizes]]
        rows = self.rows[np.repeat(late, sizes).argsort(kind="stable")]
        return Order(rows, sizes[late.argsort(kind="stable")].cumsum())


def checked_sampling(sampling: str, problem: Problem) -> str:
    check_choice("sampling", sampling, SAMPLINGS)
    if problem.times is not None and sampling != SAMPLINGS[0]:
        raise refusal(
            "`--time|time` takes the newest rows first, so `--sampling|sampling` doesn't apply."
        )
    return sampling if problem.times is None else NEWEST_FIRST


class Orders:
    """Draws orders of one set of rows. `ties` settles which of two equal classes goes first.

    With the ranks of their `times`, rows go newest first, and at random within one time.
    """

    def __init__(
        self,
        strata: Array,
        groups: IntArray | None,
        sampling: str,
        ties: np.random.Generator,
        times: IntArray | None = None,
    ) -> None:
        self._sampling, self._times = sampling, times
        self._groups = None if groups is None else _numbered_by_first_row(groups)
        self._strata = strata if self._groups is None else _commonest(strata, self._groups)
        if sampling == "stratified":
            counts = np.bincount(self._strata)
            self._slots = _interleaving(counts, ties)
            # NumPy sorts narrow integers by radix, in linear time.
            self._strata = self._strata.astype(np.min_scalar_type(len(counts)))

    def draw(self, rng: np.random.Generator) -> Order:
        units = self._draw_units(rng)
        if self._groups is None:
            return Order(units)
        turn = np.argsort(units)
        ends = np.cumsum(np.bincount(self._groups)[units])
        return Order(np.argsort(turn[self._groups], kind="stable"), ends)

    def _draw_units(self, rng: np.random.Generator) -> IntArray:
        if self._sampling == "file":
            return np.arange(len(self._strata))
        shuffled = rng.permutation(len(self._strata))
        if self._times is not None:
            return shuffled[(-self._times[shuffled]).argsort(kind="stable")]
        if self._sampling == "random":
            return shuffled
        return shuffled[self._strata[shuffled].argsort(kind="stable")][self._slots]


def dealt_into_folds(order: Order, strata: Array, count: int) -> IntArray:
    """Return each row's fold, dealing out a stratified order class by class, or group by group."""
    fold = np.empty(len(order.rows), dtype=np.intp)
    if order.ends is None:
        fold[order.rows[strata[order.rows].argsort(kind="stable")]] = np.arange(len(fold)) % count
    else:
        fold[order.rows] = np.searchsorted(order.ends, np.arange(len(fold)), side="right") % count
    return fold


def _interleaving(counts: IntArray, ties: np.random.Generator) -> IntArray:
    """Return the permutation that turns rows sorted by class into a stratified order."""
    class_size = np.repeat(counts, counts)
    rank = np.arange(len(class_size)) - np.repeat(np.cumsum(counts) - counts, counts)
    # First rows get negative times, the largest class leading.
    time = np.where(rank == 0, -class_size, (rank + 0.5) / class_size)
    shuffled = ties.permutation(len(time))
    # Each class's times already rise, so this is a merge. Only the ties need a real sort.
    order = time.argsort(kind="stable")
    equal = np.diff(time[order]) == 0
    tied = np.append(equal, False) | np.append(False, equal)
    is_tied = np.zeros(len(time), dtype=bool)
    is_tied[order[tied]] = True
    shuffled = shuffled[is_tied[shuffled]]
    order[tied] = shuffled[time[shuffled].argsort(kind="stable")]
    return order


def _numbered_by_first_row(groups: IntArray) -> IntArray:
    _, first_row, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_row))[codes]


def _commonest(strata: Array, groups: IntArray) -> Array:
    """Return each group's commonest stratum, but give every stratum a group where one is free."""
    width = int(strata.max()) + 1
    pairs, counts = np.unique(groups * width + strata, return_counts=True)
    group, stratum = np.divmod(pairs[np.argsort(counts, kind="stable")], width)
    commonest = np.empty(groups.max() + 1, dtype=strata.dtype)
    commonest[group] = stratum  # the last assignment, of the highest count, stays
    for hidden in np.setdiff1d(stratum, commonest):
        holders = group[stratum == hidden]
        commonest[holders[np.bincount(commonest)[commonest[holders]] > 1]] = hidden
    return commonest
