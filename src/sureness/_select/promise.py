"""A subset that meets its target on new rows with a stated chance.

Subsets of rising size are built on the pool alone. The validation rows then test them from the
largest down, and the first whose lower confidence bound misses ends the sequence. A wrong promise
needs the first subset that truly misses to pass its test, so the number of tries needs no
correction (fixed-sequence testing; Angelopoulos and others, *Learn then Test*). That holds only
if the target, the subsets and their order are fixed before the validation rows are seen.

The plan vouches for random rows with all the data, and so may get by with fewer. It has no say in
the sequence, since it has seen the validation rows. The smaller of the two answers stands, so
either may be the wrong one, and they share the risk.
"""

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.orders import Orders
from sureness._engine.score_bounds import ScoreBounds, bound_score
from sureness._engine.target_parts import TargetParts
from sureness._select.pool_view import PoolView
from sureness._select.series import rising_subsets
from sureness._select.validator import ScoredSubset, Validator

# The series ends at this many times the size that first passes on the pool, which flatters it.
# Tuned on warped digits and the six blobs of `benchmarks.plan_populations`: 4 loses promises, and
# 8 only takes longer. It bears on the subset's size, and not on the promise's truth.
HEADROOM, LEAST_END = 6, 100
# The sequence's share of the risk. The plan's own risk is the whole, but much of that is the luck
# of one draw, which the best of several removes. `benchmarks.selection_promise` measures the sum.
RISK_SHARE, RANDOM_DRAWS = 0.5, 5


class Promise:
    """`best` is the smallest subset that is `made` a promise for, or else the whole pool.

    `full` is the whole pool's model on the validation rows. With `by_plan`, `best` is random rows.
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
        self._risk, self._subsets = RISK_SHARE * (1 - assurance), list[IntArray]()
        self._rng, self._pool_rng = rng.spawn(2)
        self.best, self.by_plan = whole, False
        bounds = bound_score(full, target, self._risk, self._rng, reference=full)
        self.made = whole.passed and bounds is not None and bounds.met

    def grow(self, strategy: str) -> None:
        """Build the subsets to test."""
        view, end = self._view, None
        if not self.made:  # the whole pool is the sequence's first test
            return
        self._strategy = strategy
        units = None if view.groups is None else view.groups[view.scoring]
        on_pool = HeldOut.of(view.full, view.pool.take(view.scoring), view.metric, units)
        for subset in rising_subsets(view, strategy, bool(self._target.relative.any())):
            if end is None:
                bounds = self._bounds(view.fitter.fit(subset), on_pool, self._pool_rng)
                end = max(HEADROOM * len(subset), LEAST_END) if bounds and bounds.met else None
            view.fitter.require()
            view.fitter.reserved += 1  # for its test
            self._subsets.append(subset)
            if end is not None and len(subset) >= end:
                return

    def test(self) -> None:
        self._view.fitter.reserved -= len(self._subsets)
        for subset in reversed(self._subsets):
            scored, bounds = self._validated(subset, self._strategy)
            if not (scored.passed and bounds and bounds.met):
                return
            self.best = scored

    def cap(self, planned_rows: int) -> None:
        """Take the plan's random rows if they are fewer, unless the validation rows refute them."""
        view = self._view
        if planned_rows > self.best.rows or (planned_rows == self.best.rows and self.made):
            return
        orders = Orders(view.strata, view.groups, "stratified", self._rng)
        draws = (
            view.trimmed(orders.draw(self._rng).rows, planned_rows) for _ in range(RANDOM_DRAWS)
        )
        usable = []
        for subset in draws:
            scored, bounds = self._validated(subset, "random")
            too_large = view.fitter.budget.too_large(view.fitter.fit(subset, charged=False).model)
            if bounds and not (bounds.missed or too_large):
                usable.append(scored)
        if usable:
            self.best = max(usable, key=lambda scored: (scored.passed, scored.score))
            self.made = self.by_plan = True

    def _validated(
        self, subset: IntArray, strategy: str
    ) -> tuple[ScoredSubset, ScoreBounds | None]:
        scored = self._validator.assess(subset, strategy, charged=False)
        fitted = self._view.fitter.fit(subset, charged=False)
        return scored, self._bounds(fitted, self._full, self._rng)

    def _bounds(
        self, fitted: Fitted, full: HeldOut, rng: np.random.Generator
    ) -> ScoreBounds | None:
        """Bound a model's score on the rows that `full` was scored on."""
        own = HeldOut.of(fitted, full.rows, full.metric, full.units)
        return bound_score(own, self._target, self._risk, rng, reference=full)
