"""Ways to propose subsets of the pool. None of them sees the validation or the test rows."""

from collections.abc import Callable
from typing import Protocol

from sureness._core.rows import IntArray
from sureness._select.pool_view import PoolView
from sureness._select.strategies.margin import Exchange, SmallestMargin
from sureness._select.strategies.medoids import Medoids
from sureness._select.strategies.prototypes import Prototypes, suits_prototypes


class Strategy(Protocol):
    """Proposes a subset for each of a rising series of sizes."""

    def grow(self, size: int) -> IntArray:
        """Return `size` ascending pool positions or, with groups, whole groups of no more rows."""


class Refiner(Strategy, Protocol):
    """A strategy that can also rework any subset, which is what pruning needs."""

    def shrink(self, subset: IntArray, size: int) -> IntArray:
        """Return at most `size` of the subset's rows."""

    def improve(self, subset: IntArray) -> IntArray:
        """Return a subset that is no larger, and does at least as well on the pool."""


class Random:
    """Prefixes of one stratified random order."""

    def __init__(self, view: PoolView) -> None:
        self._view = view

    def grow(self, size: int) -> IntArray:
        order = self._view.order
        return self._view.trimmed(order.rows, size)


def swap_search(view: PoolView) -> Refiner:
    """Return the swap search: on distances alone for nearest neighbours, else by refitting."""
    return Prototypes(view) if suits_prototypes(view) else Exchange(view)


STRATEGIES: dict[str, Callable[[PoolView], Strategy]] = {
    "random": Random,
    "medoids": Medoids,
    "margin": SmallestMargin,
    "swap": swap_search,
}
