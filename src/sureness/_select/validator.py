"""The only part of a search that sees the validation rows."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import IntArray, Rows
from sureness._engine.scoring import TargetCheck
from sureness._select.result import Trace
from sureness._select.subset_fitter import SubsetFitter


@dataclass(frozen=True, eq=False)
class ScoredSubset:
    """A subset of the pool, how it fared on the validation rows, and what proposed it."""

    subset: IntArray
    score: float
    passed: bool
    strategy: str
    pruned: bool = False

    @property
    def rows(self) -> int:
        return len(self.subset)


class Validator:
    """Judges subsets, and keeps the best: the smallest that passes, else the highest score.

    With `size`, only subsets entered as `final` compete, and passing ones by their score too.
    """

    def __init__(
        self,
        fitter: SubsetFitter,
        validation: Rows,
        check: TargetCheck,
        size: int | None,
        report: Callable[[str], None],
    ) -> None:
        self.fitter, self.validation, self.check, self.size = fitter, validation, check, size
        self.best: ScoredSubset | None = None
        self.error: Exception | None = None
        self._report = report
        self._steps: list[tuple[str, int, float, bool]] = []

    def assess(
        self,
        subset: IntArray,
        strategy: str,
        *,
        pruned: bool = False,
        final: bool = False,
        charged: bool = True,
        traced: bool = True,
    ) -> ScoredSubset:
        """Fit and judge a subset. One that isn't `traced` is only recorded if it passes."""
        fitted = self.fitter.fit(subset, charged=charged)
        fits = fitted.on(self.validation, self.check.metric)
        scores, passes = self.check.verdicts(fits, self.validation)
        self.error = fits.error or self.error
        passed = bool(passes[0]) and not self.fitter.budget.too_large(fitted.model)
        scored = ScoredSubset(subset, float(scores[0]), passed, strategy, pruned)
        if traced or passed:
            self.enter(scored, final=final)
        return scored

    def enter(self, scored: ScoredSubset, *, final: bool = False) -> None:
        competes = (final or self.size is None) and not math.isnan(scored.score)
        if competes and (self.best is None or self._rank(scored) > self._rank(self.best)):
            self.best = scored
        stage = "prune" if scored.pruned else scored.strategy
        self.record(stage, scored.rows, scored.score, scored.passed)

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Let a block's own best stand, even where an earlier one is better, if it will do."""
        earlier, self.best = self.best, None
        try:
            yield
        finally:
            own = self.best
            if earlier is not None and not (own is not None and (own.passed or self.size)):
                self.best = max(earlier, own or earlier, key=self._rank)

    def record(self, stage: str, rows: int, score: float, passed: bool) -> None:
        self._steps.append((stage, rows, score, passed))
        best = f", best so far {self.best.rows:,}" if self.best and self.best.passed else ""
        self._report(f"{stage}: {rows:,} rows{best}")

    def rows_to_beat(self) -> int:
        """Return the size below which a passing subset would be news."""
        return self.best.rows if self.best and self.best.passed else len(self.fitter.pool)

    def trace(self) -> Trace:
        stages, rows, scores, passed = zip(*self._steps, strict=True)
        return Trace(
            stages=stages,
            rows=np.array(rows, dtype=np.intp),
            scores=np.array(scores),
            passed=np.array(passed),
        )

    def _rank(self, scored: ScoredSubset) -> tuple[float, ...]:
        if scored.passed and self.size is None:
            return True, -scored.rows, scored.score
        return scored.passed, scored.score, -scored.rows
