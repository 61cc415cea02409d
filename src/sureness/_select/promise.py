"""A subset that meets its target on new rows with a stated chance.

Subsets of rising size are built on the pool alone. The validation rows then test them from the
largest down, and the first whose lower confidence bound misses ends the sequence. A wrong promise
needs the first subset that truly misses to pass its test, so the number of tries needs no
correction (fixed-sequence testing; Angelopoulos and others, *Learn then Test*). That holds only
if the target, the subsets and their order are fixed before the validation rows are seen.
"""

import operator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from sureness._core.bounds import half_samples, lower_bounds, root_mean_square, student_quantiles
from sureness._core.rows import IntArray
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts
from sureness._select.few_groups import FEWEST_GROUPS
from sureness._select.pool_view import PoolView
from sureness._select.strategies import STRATEGIES
from sureness._select.strategies.prototypes import suits_prototypes
from sureness._select.strategy_runner import rising_sizes
from sureness._select.validator import ScoredSubset, Validator

HALVES, SLOW_HALVES = 200, 50
# Growing ends at this many times the size that first looks sufficient on the pool.
HEADROOM = 8
# Small steps add tests that may fail by luck, and each failure ends the sequence.
TESTED_RATIO = 1.2
# Unlucky validation rows get no promise, so the wrong ones are a larger share of those made.
RISK_SHARE = 0.5


class Promise:
    """`best` is the smallest subset promised so far; or else the whole pool, as not passed."""

    def __init__(
        self,
        view: PoolView,
        validator: Validator,
        whole: ScoredSubset,
        units: IntArray,
        groups: int | None,
        assurance: float,
        rng: np.random.Generator,
    ) -> None:
        self._view, self._validator, self._assurance = view, validator, assurance
        rows, check = validator.validation, validator.check
        self._target = target = TargetParts(check.criterion, check.metric)
        self._halves = half_samples(units, HALVES if check.metric.is_quick else SLOW_HALVES, rng)
        self._least_error = target.resolution(rows, units)
        full = HeldOut.of(view.full, rows, check.metric)
        self._full_errors = target.resampled(full, self._halves)[:, -1:] - whole.score
        # Either of two parts is two tries at passing.
        tries = check.criterion._fold(lambda _: 1, max, operator.add)
        self._risk = RISK_SHARE * (1 - assurance) / tries
        enough_groups = groups is None or groups >= FEWEST_GROUPS
        if groups is not None and enough_groups:
            self._risk = float(ndtr(student_quantiles(self._risk, groups)))
        self._subsets: list[IntArray] = []
        sure = whole.passed and enough_groups and self._is_sure(full, is_full=True)
        self.best = replace(whole, passed=sure)

    def grow(self, strategy: str, pool_score: float | None) -> None:
        """Build the subsets to test, going by the pool alone and its cross-validated score."""
        view = self._view
        if not self.best.passed:  # the whole pool is the sequence's first test
            return
        if strategy == "auto":
            strategy = "swap" if suits_prototypes(view) else "margin"
        self._strategy, grower = strategy, STRATEGIES[strategy](view)
        enough = self._validator.check.criterion.lowest_score(pool_score)
        largest = len(view.pool) / 2
        for size in rising_sizes(view):
            if size > largest:
                return
            subset = grower.grow(size)
            if len(subset) >= (TESTED_RATIO * len(self._subsets[-1]) if self._subsets else 1):
                view.fitter.require()
                view.fitter.reserved += 1  # for its test
                self._subsets.append(subset)
                if view.best([subset]).merit >= enough:
                    largest = min(largest, max(HEADROOM * size, 100))

    def test(self) -> None:
        validator, metric = self._validator, self._validator.check.metric
        validator.fitter.reserved -= len(self._subsets)
        for subset in reversed(self._subsets):
            found = validator.assess(subset, self._strategy, charged=False)
            fitted = validator.fitter.fit(subset, charged=False)
            if not (
                found.passed and self._is_sure(HeldOut.of(fitted, validator.validation, metric))
            ):
                return
            self.best = found

    def _is_sure(self, answers: HeldOut, is_full: bool = False) -> bool:
        target, full_score = self._target, self._validator.check.full_score
        assert full_score is not None
        values = target.values(answers, full_score)
        halves = target.resampled(answers, self._halves, full_score)
        if not len(halves):
            return False
        errors = halves - values - np.where(target.relative, self._full_errors, 0)
        lowest = lower_bounds(
            values, root_mean_square(errors), self._least_error, self._risk, target.relative
        )
        # The whole pool is what a relative target is measured from, so it can't fall behind.
        lowest = np.where(target.relative & is_full, values, lowest)
        steady = np.nan_to_num(halves).mean(axis=0) >= self._assurance
        return bool(
            target.holds(target.leads(np.where(target.numeric, lowest, steady), full_score))
        )
