"""Which strategies run, at which sizes, and when pruning gives up."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from sureness._core.rows import IntArray
from sureness._select.baseline import smallest_size
from sureness._select.pool_view import PoolView
from sureness._select.strategies import STRATEGIES, Refiner, Strategy, swap_search
from sureness._select.strategies.prototypes import suits_prototypes
from sureness._select.validator import ScoredSubset, Validator

GROWTH = 0.12
PRUNING_STEPS = (0.1, 0.03)
REPAIRS = 3
OVERSHOOT = 1.25


class StrategyRunner:
    """Runs strategies for the validator, which keeps the best of what they propose."""

    def __init__(self, view: PoolView, validator: Validator) -> None:
        self._view, self._validator = view, validator

    @cached_property
    def _refiner(self) -> Refiner:
        return swap_search(self._view)

    def smallest(self, strategy: str, prune: bool) -> None:
        """Look for the smallest subset that passes."""
        validator = self._validator
        with self._contest(strategy):
            for name in self._lineup(strategy):
                if name != "random":  # the baseline was that
                    self._grow(name)
        if prune and validator.best is not None and validator.best.passed:
            self._prune(validator.best)

    def best_of_size(self, strategy: str, prune: bool, size: int) -> None:
        """Look for the subset of `size` rows that scores highest."""
        with self._contest(strategy):
            for name in self._lineup(strategy):
                grower = self._strategy(name)
                self._validator.assess(grower.grow(size), name, final=True)
                if prune:
                    subset = self._overshot_and_pruned(grower, size)
                    self._validator.assess(subset, name, pruned=True, final=True)

    def _contest(self, strategy: str) -> AbstractContextManager[None]:
        """A strategy asked for by name answers for itself; "auto" has to beat the random order."""
        return nullcontext() if strategy in ("auto", "random") else self._validator.afresh()

    def _lineup(self, strategy: str) -> Iterator[str]:
        """Yield the strategies to run. Each choice of "auto" sees what the earlier ones found."""
        view = self._view
        if strategy != "auto":
            yield strategy
        elif suits_prototypes(view):
            yield "swap"
            if not self._leads("swap"):
                yield "margin"
        else:
            yield "margin"
            if view.geometry is not None and self._medoids_may_win():
                yield "medoids"

    def _leads(self, name: str) -> bool:
        best = self._validator.best
        return best is not None and best.strategy == name

    def _medoids_may_win(self) -> bool:
        """Where margins did well, one try just below their size says whether a scan may pay."""
        validator = self._validator
        if (
            validator.size
            or not self._leads("margin")
            or not (validator.best and validator.best.passed)
        ):
            return True
        subset = self._strategy("medoids").grow(_less(validator.best.rows, GROWTH))
        return validator.assess(subset, "medoids").passed

    def _overshot_and_pruned(self, grower: Strategy, size: int) -> IntArray:
        subset = grower.grow(min(int(size * OVERSHOOT) + 1, len(self._view.pool)))
        while len(subset) > size:
            subset = self._refiner.shrink(subset, max(size, _less(len(subset), PRUNING_STEPS[0])))
        for _ in range(REPAIRS):
            subset = self._refiner.improve(subset)
        return self._view.filled(subset, size)

    def _strategy(self, name: str) -> Strategy:
        return self._refiner if name == "swap" else STRATEGIES[name](self._view)

    def _grow(self, name: str) -> None:
        strategy, judged = self._strategy(name), 0
        for size in rising_sizes(self._view):
            if size >= self._validator.rows_to_beat():
                return
            subset = strategy.grow(size)
            if len(subset) != judged:  # no further group may have had room
                self._validator.assess(subset, name)
            judged = len(subset)

    def _prune(self, best: ScoredSubset) -> None:
        """Drop rows while the target holds, in coarse steps and then in fine ones."""
        for step in PRUNING_STEPS:
            while best.rows > 1:
                smaller = self._pruned(best, _less(best.rows, step))
                if smaller is None:
                    break
                best = smaller

    def _pruned(self, scored: ScoredSubset, size: int) -> ScoredSubset | None:
        """Cut a subset down and, while it misses the target, repair it a few times by swaps."""
        subset = self._refiner.shrink(scored.subset, size)
        for repairs in range(REPAIRS + 1):
            if not len(subset):
                break
            if repairs:
                subset = self._refiner.improve(subset)
            attempt = self._validator.assess(subset, scored.strategy, pruned=True)
            if attempt.passed:
                return attempt
        return None


def rising_sizes(view: PoolView) -> Iterator[int]:
    size = smallest_size(view)
    while True:
        yield size
        size += max(1, int(size * GROWTH))


def _less(size: int, share: float) -> int:
    return size - max(1, int(size * share))
