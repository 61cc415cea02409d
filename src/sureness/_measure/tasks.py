"""The work of a study, in pieces that any worker can do in any order."""

import math
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine import scan
from sureness._engine.budget import Budget
from sureness._engine.caught import caught_warnings
from sureness._engine.experiment import Experiment
from sureness._engine.runs import Run, SplitRecord, Status
from sureness._engine.scoring import TargetCheck, error_text, known, majority_score, scores_of
from sureness._measure.run_fits import RunFits
from sureness._measure.settings import SearchSettings
from sureness.criteria.base import Criterion

MOST_AUDIT_ROWS = 2_000
LEAST_AUDIT_ROWS = 10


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
        prepared, metric = experiment.prepared(task.split), experiment.problem.metric
        self.sizes(len(prepared.fold.pool))  # refuses a bad min_rows before any fit
        with caught_warnings():  # the runs collect the same warnings
            fold, started = prepared.fold, time.perf_counter()
            fits = experiment.whole_pool(task.split)
            score = known(scores_of(fits, fold.test, metric)[0])
            seconds = time.perf_counter() - started
            majority = majority_score(fold.pool, fold.test, metric)
        in_pool = np.zeros(experiment.problem.given_rows, dtype=bool)
        in_pool[fold.positions] = True
        return SplitRecord(
            number=task.split,
            pool_bits=np.packbits(in_pool).tobytes(),
            pool_rows=len(fold.pool),
            test_rows=len(fold.test),
            train_size=experiment.splits.train_size(task.split),
            path=prepared.scorer.name,
            full_score=score,
            majority_score=majority,
            seconds=seconds,
            error=error_text(fits.error),
        )

    def run(self, task: RunTask) -> Run:
        """Draw one order, scan it, and audit what it found."""
        experiment = self.experiments[task.model]
        rng, seed = experiment.run_stream(task.split, task.number)
        identity: dict[str, Any] = {"split": task.split, "number": task.number, "seed": seed}
        if time.time() > task.deadline:
            return Run(**identity, status="out-of-budget", subset=np.empty(0, dtype=np.intp))
        with caught_warnings() as warned:
            if task.number == 0:
                warned |= experiment.prepared(task.split).warned
            fits, size = self._scan(task, rng, seed)
            score = fits.last_score() if size is None else fits.scores[size]
            # With time, the unused rows are older than those that the model saw.
            audit = (
                {}
                if size is None or experiment.problem.times is not None
                else _audit(fits, size, rng)
            )
        return Run(
            **identity,
            **audit,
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


def _audit(fits: RunFits, size: int, rng: np.random.Generator) -> dict[str, Any]:
    # Bisection trains on rows past its answer. They guided the search, so they audit nothing.
    unused = fits.order[size if fits.removing else max(fits.scores) :]
    if len(unused) < LEAST_AUDIT_ROWS:
        return {}
    if len(unused) > MOST_AUDIT_ROWS:
        unused = rng.choice(unused, MOST_AUDIT_ROWS, replace=False)
    rows = fits.fold.pool.take(unused)
    scores, passes = fits.check.verdicts(fits.prefixes.on_pool(size, unused), rows)
    if math.isnan(scores[0]):
        return {}
    holds = bool(passes[0]) if fits.check.criterion.decidable(rows) else None
    return {"audit_score": float(scores[0]), "audit_holds": holds, "audit_rows": len(rows)}


def _status(fits: RunFits, size: int | None) -> Status:
    if fits.exhausted or (size is None and fits.met_large_model):
        return "out-of-budget"
    if size is not None:
        return "reached"
    return "failed" if len(fits.failed_sizes) == len(fits.scores) else "unreached"
