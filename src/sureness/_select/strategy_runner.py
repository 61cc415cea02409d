"""The random order to beat, which strategies run at which sizes, and when pruning gives up."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine import scan
from sureness._engine.budget import Budget
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.paths import fast_path
from sureness._select.pool_view import PoolView
from sureness._select.strategies import STRATEGIES, Refiner, Strategy, swap_search
from sureness._select.strategies.prototypes import suits_prototypes
from sureness._select.validator import ScoredSubset, Validator
from sureness.criteria.base import needs_estimator

# Conventions, which trade fits for rows: the steps as shares of a subset, the swaps that may repair
# a miss, and how far past a given size a subset grows before it is pruned.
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
        for size in _rising_sizes(self._view):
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


def _rising_sizes(view: PoolView) -> Iterator[int]:
    size = smallest_size(view)
    while True:
        yield size
        size += max(1, int(size * GROWTH))


def _less(size: int, share: float) -> int:
    return size - max(1, int(size * share))


def smallest_size(view: PoolView) -> int:
    """Return where a search starts: a row for each class, or two for regression."""
    return min(2 if view.pool.classes is None else len(view.pool.classes), len(view.pool))


def random_rows(view: PoolView, validator: Validator) -> int | None:
    """Scan the sizes that `measure` would, short of the whole pool, for the first that passes."""
    order = view.order
    sizes = order.whole_groups(
        scan.schedule(len(view.pool), None, None, smallest_size(view), False)
    )

    def verdicts(sizes: IntArray) -> Iterator[tuple[int, bool]]:
        for size in _promising(view, validator, sizes):
            yield size, validator.assess(np.sort(order.rows[:size]), "random").passed

    return scan.add(verdicts, sizes[:-1], patience=1)


def _promising(view: PoolView, validator: Validator, sizes: IntArray) -> Iterator[int]:
    """Yield the sizes that deserve a real fit: all, or those that pass on a fast path."""
    fitter, check, validation, path = view.fitter, validator.check, validator.validation, None
    # A fast path would keep one fitted `preprocess`, where each subset must have its own. And it
    # checks itself by fits, which a budget could not count.
    if (
        fitter.base.preprocess is None
        and math.isinf(fitter.most_fits)
        and not (check.metric.needs_estimator or needs_estimator(check.criterion))
    ):
        confident = check.metric.needs_model or check.criterion.needs_model
        estimator = fitter.estimator
        if path_holds(estimator, None, view.pool, check.metric, Budget(), confident=confident):
            path = fast_path(estimator, view.pool, validation, confident)
    if path is None:
        yield from sizes.tolist()
        return
    prefixes = path.follow(view.order.rows, fitter.base.seed)
    while len(sizes):
        fitter.require()
        scores, passes = check.verdicts(prefixes.on_test(sizes), validation)
        for size, score, passed in zip(sizes.tolist(), scores.tolist(), passes, strict=False):
            if passed:
                yield size
            else:
                fitter.require()
                fitter.fits += 1
                validator.record("random", size, score, False)
        sizes = sizes[len(scores) :]
