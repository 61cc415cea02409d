"""One run's fits, made on demand and within its budget."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sureness._core.codec import strict_json
from sureness._core.errors import InputError
from sureness._core.rows import IntArray
from sureness._engine.budget import Budget
from sureness._engine.prefix.protocol import Prefixes
from sureness._engine.runs import RunCurve
from sureness._engine.scoring import Fits, TargetCheck, error_text, known, scores_of
from sureness._engine.splits import Fold
from sureness._measure.settings import Observer
from sureness.criteria.base import Step

TRAINING_CURVE_ROWS = 1_000


@dataclass
class RunFits:
    """Fits prefixes of one order as a scan asks for them, and remembers what came out."""

    prefixes: Prefixes
    order: IntArray
    fold: Fold
    check: TargetCheck
    budget: Budget
    most_fits: float
    deadline: float
    removing: bool
    curves: bool
    observe: Observer | None
    scores_training: bool

    scores: dict[int, float] = field(default_factory=dict)
    failed_sizes: list[int] = field(default_factory=list)
    error: str | None = None
    seconds: float = 0.0
    exhausted: bool = False
    met_large_model: bool = False
    observations: list[dict[str, Any]] = field(default_factory=list)
    _curve_steps: list[tuple[float, float]] = field(default_factory=list)
    _previous: Step | None = None

    def verdicts(self, sizes: IntArray) -> Iterator[tuple[int, bool]]:
        """Yield each size and whether it passes, until the budget is `exhausted`.

        A fast path may fit ahead of the scan. Only the sizes that were yielded count as fitted.
        """
        test, most_fits = self.fold.test, self.most_fits
        allowed_misses = None if self.curves else self.check.allowed_misses(test)
        while len(sizes):
            if len(self.scores) >= most_fits or time.time() > self.deadline:
                self.exhausted = True
                return
            started = time.perf_counter()
            fits = self.prefixes.on_test(sizes, allowed_misses)
            scores, passes = self.check.verdicts(fits, test)
            elapsed = time.perf_counter() - started
            self.seconds += elapsed
            self.error = error_text(fits.error) or self.error
            if fits.model is not None and self.budget.too_large(fits.model):
                self.met_large_model, self.exhausted = True, not self.removing
                passes = np.array([False])
            count = int(min(len(scores), most_fits - len(self.scores)))
            block = sizes[:count].tolist(), scores.tolist(), passes.tolist(), fits.fitted.tolist()
            for size, score, passed, fitted in zip(*block, strict=False):
                self.scores[size] = score
                if not fitted:
                    self.failed_sizes.append(size)
                elif self.observe is not None:
                    self._observe(self.observe, fits, size, score)
                if self.curves:
                    train = (
                        self._training_score(size) if fitted and self.scores_training else math.nan
                    )
                    self._curve_steps.append((train, elapsed / len(scores)))
                yield size, passed
            if self.exhausted:
                return
            sizes = sizes[count:]

    def last_score(self) -> float | None:
        """Return the test score of the last successful fit, finishing it if it was abandoned."""
        failed = set(self.failed_sizes)
        size = next((size for size in reversed(self.scores) if size not in failed), None)
        if size is None:
            return None
        score = self.scores[size]
        if math.isnan(score):
            fits = self.prefixes.on_test(np.array([size]))
            score = float(scores_of(fits, self.fold.test, self.check.metric)[0])
        return known(score)

    def curve(self) -> RunCurve | None:
        if not self.curves:
            return None
        train, seconds = np.reshape(self._curve_steps, (-1, 2)).T
        return RunCurve(
            sizes=np.array(list(self.scores), dtype=np.intp),
            test=np.array(list(self.scores.values())),
            train=train,
            seconds=seconds,
        )

    def _training_score(self, size: int) -> float:
        rows = self.order[: min(size, TRAINING_CURVE_ROWS)]
        fits = self.prefixes.on_pool(size, rows)
        return float(scores_of(fits, self.fold.pool.take(rows), self.check.metric)[0])

    def _observe(self, observe: Observer, fits: Fits, size: int, score: float) -> None:
        rows = self.fold.pool.take(self.order[:size]).against(fits.columns)
        step = Step(fits.model, self.fold.positions[self.order[:size]], rows.X, rows.y, score)
        figures = observe(step, self._previous)
        if not isinstance(figures, dict):
            raise InputError(f"observe must return a dict; got {type(figures).__name__}.")
        self.observations.append({"rows": size, **strict_json(figures)})
        self._previous = step
