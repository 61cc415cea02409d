"""A subset that meets its target on new rows with a stated chance.

Subsets of rising size are built on the pool alone. The validation rows then test them from the
largest down, and the first whose lower confidence bound misses ends the sequence. A wrong promise
needs the first subset that truly misses to pass its test, so the number of tries needs no
correction (fixed-sequence testing; Angelopoulos and others, *Learn then Test*). That holds only
if the target, the subsets and their order are fixed before the validation rows are seen.
"""

from dataclasses import replace

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import bound_score
from sureness._engine.target_parts import TargetParts
from sureness._select.pool_view import PoolView
from sureness._select.strategies import STRATEGIES
from sureness._select.strategies.prototypes import suits_prototypes
from sureness._select.strategy_runner import rising_sizes
from sureness._select.validator import ScoredSubset, Validator

# The first two are conventions that bear on the subset's size, and not on the promise's truth.
# Growing ends at this many times the size that first looks sufficient on the pool.
HEADROOM = 8
# Small steps add tests that may fail by chance, and each failure ends the sequence.
TESTED_RATIO = 1.2
# Hard validation rows get no promise, so the wrong ones are a larger share of those made. A half
# makes up for that wherever half of all samples get one.
RISK_SHARE = 0.5


class Promise:
    """`best` is the smallest subset promised so far; or else the whole pool, as not passed.

    `full` is the whole pool's model on the validation rows.
    """

    def __init__(
        self,
        view: PoolView,
        validator: Validator,
        whole: ScoredSubset,
        full: HeldOut,
        target: TargetParts,
        assurance: float,
        rng: np.random.Generator,
    ) -> None:
        self._view, self._validator, self._full, self._target = view, validator, full, target
        self._risk, self._rng = RISK_SHARE * (1 - assurance), rng
        self._subsets: list[IntArray] = []
        self.best = replace(whole, passed=whole.passed and self._surely_meets(full))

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
        validator, full = self._validator, self._full
        validator.fitter.reserved -= len(self._subsets)
        for subset in reversed(self._subsets):
            scored = validator.assess(subset, self._strategy, charged=False)
            fitted = validator.fitter.fit(subset, charged=False)
            own = HeldOut.of(fitted, full.rows, full.metric, full.units)
            if not (scored.passed and self._surely_meets(own)):
                return
            self.best = scored

    def _surely_meets(self, own: HeldOut) -> bool:
        bounds = bound_score(own, self._target, self._risk, self._rng, reference=self._full)
        return bounds is not None and bounds.met
