"""The paper's search, in pieces that any worker can do in any order: a whole pool, or a run."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sureness._core.codec import strict_json
from sureness._core.errors import InputError
from sureness._core.rows import IntArray
from sureness._engine import scan
from sureness._engine.budget import Budget
from sureness._engine.caught import caught_warnings
from sureness._engine.experiment import Experiment
from sureness._engine.prefix.protocol import Prefixes
from sureness._engine.runs import Run, RunCurve, SplitRecord, Status
from sureness._engine.scoring import Fits, TargetCheck, error_text, known, scores_of
from sureness._engine.splits import Fold
from sureness._measure.settings import Observer, SearchSettings
from sureness.criteria.base import Criterion, Step

TRAINING_CURVE_ROWS = 1_000
MOST_AUDIT_ROWS = 2_000
LEAST_AUDIT_ROWS = 10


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


class SplitTask(NamedTuple):
    model: int
    split: int
    deadline: float


class RunTask(NamedTuple):
    model: int
    split: int
    number: int
    criterion: Criterion
    full_score: float | None
    deadline: float
    most_fits: float = math.inf


@dataclass(frozen=True, eq=False)
class StudyWork:
    """All that a worker needs: an experiment for each model, and how to search it."""

    experiments: tuple[Experiment, ...]
    settings: SearchSettings
    budget: Budget
    _sizes: dict[int, IntArray] = field(default_factory=dict)

    def full_pool(self, task: SplitTask) -> SplitRecord | None:
        """Score a split's whole pool, unless the time for that is over."""
        if time.time() > task.deadline:
            return None
        experiment = self.experiments[task.model]
        prepared, started = experiment.prepared(task.split), time.perf_counter()
        self.sizes(len(prepared.fold.pool))  # refuses a bad min_rows before any fit
        fold, whole = prepared.fold, experiment.whole_pool(task.split)
        in_pool = np.zeros(experiment.problem.given_rows, dtype=bool)
        in_pool[fold.positions] = True
        return SplitRecord(
            number=task.split,
            pool_bits=np.packbits(in_pool).tobytes(),
            pool_rows=len(fold.pool),
            test_rows=len(fold.test),
            train_size=experiment.splits.train_size(task.split),
            path=prepared.scorer.name,
            full_score=whole.score,
            majority_score=whole.majority_score,
            seconds=time.perf_counter() - started,
            error=whole.error,
        )

    def run(self, task: RunTask) -> Run:
        """Draw one order, scan it, and audit what it found."""
        experiment = self.experiments[task.model]
        rng, seed = experiment.run_stream(task.split, task.number)
        if time.time() > task.deadline:
            none = np.empty(0, dtype=np.intp)
            return Run(
                split=task.split, number=task.number, seed=seed, status="out-of-budget", subset=none
            )
        with caught_warnings() as warned:
            if task.number == 0:
                warned |= experiment.prepared(task.split).warned
            fits, size = self._scan(task, rng, seed)
            score = fits.last_score() if size is None else fits.scores[size]
            # With time, the unused rows are older than those that the model saw.
            audits = size is not None and experiment.problem.times is None
            audit = _audit(fits, size or 0, rng) if audits else _Audit()
        return Run(
            split=task.split,
            number=task.number,
            seed=seed,
            audit_score=audit.score,
            audit_holds=audit.holds,
            audit_rows=audit.rows,
            status=_status(fits, size),
            subset=fits.fold.positions[fits.order[: size or 0]],
            rows=size,
            score=score,
            fits=len(fits.scores),
            seconds=fits.seconds,
            failed_sizes=tuple(fits.failed_sizes),
            error=fits.error if fits.failed_sizes else None,
            smallest_fitted=min(fits.scores.keys() - fits.failed_sizes, default=None),
            notices=tuple(warned.values()),
            curve=fits.curve(),
            observations=tuple(fits.observations),
        )

    def sizes(self, pool_rows: int) -> IntArray:
        settings, classes = self.settings, self.experiments[0].problem.rows.classes
        smallest, removing = 2 if classes is None else len(classes), settings.direction == "remove"
        if pool_rows not in self._sizes:
            sizes = scan.schedule(pool_rows, settings.step, settings.min_rows, smallest, removing)
            self._sizes[pool_rows] = sizes
        return self._sizes[pool_rows]

    def _scan(
        self, task: RunTask, rng: np.random.Generator, seed: int
    ) -> tuple[RunFits, int | None]:
        settings, experiment = self.settings, self.experiments[task.model]
        prepared, removing = experiment.prepared(task.split), settings.direction == "remove"
        order = prepared.orders.draw(rng)
        fits = RunFits(
            prepared.scorer.follow(order.rows, seed),
            order.rows,
            prepared.fold,
            TargetCheck(experiment.problem.metric, task.criterion, task.full_score),
            self.budget,
            min(task.most_fits, self.budget.iterations or math.inf),
            task.deadline,
            removing,
            settings.curves,
            settings.observe,
            scores_training=experiment.problem.times is None,
        )
        sizes = order.whole_groups(self.sizes(len(order.rows)))
        if settings.schedule == "bisect":
            return fits, scan.bisect(fits.verdicts, sizes, settings.patience, removing)
        search = scan.remove if removing else scan.add
        return fits, search(fits.verdicts, sizes, settings.patience)


class _Audit(NamedTuple):
    score: float | None = None
    holds: bool | None = None
    rows: int = 0


def _audit(fits: RunFits, size: int, rng: np.random.Generator) -> _Audit:
    # Bisection trains on rows past its answer. They guided the search, so they audit nothing.
    unused = fits.order[size if fits.removing else max(fits.scores) :]
    if len(unused) < LEAST_AUDIT_ROWS:
        return _Audit()
    if len(unused) > MOST_AUDIT_ROWS:
        unused = rng.choice(unused, MOST_AUDIT_ROWS, replace=False)
    rows = fits.fold.pool.take(unused)
    scores, passes = fits.check.verdicts(fits.prefixes.on_pool(size, unused), rows)
    if math.isnan(scores[0]):
        return _Audit()
    holds = bool(passes[0]) if fits.check.criterion.decidable(rows) else None
    return _Audit(float(scores[0]), holds, len(rows))


def _status(fits: RunFits, size: int | None) -> Status:
    if fits.exhausted or (size is None and fits.met_large_model):
        return "out-of-budget"
    if size is not None:
        return "reached"
    return "failed" if len(fits.failed_sizes) == len(fits.scores) else "unreached"
