"""Hands out the full pools and the runs of the paper's search, within a budget of fits."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from sureness._core.errors import InputError
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.runs import Run, SplitRecord
from sureness._measure.entries import StudyEntry
from sureness._measure.search import RunTask, SplitTask, StudyWork
from sureness._measure.settings import SearchSettings
from sureness._measure.time_estimate import TimeEstimate
from sureness.criteria.base import Criterion

# A whole pool, one step of a run, and the fit that its audit may take.
FEWEST_FITS = 3


class Searcher:
    """`splits` and `runs` are each model's so far. Whoever else fits must lower `fits_left`."""

    def __init__(
        self, experiments: tuple[Experiment, ...], settings: SearchSettings, engine: Engine
    ) -> None:
        self._engine, self._models = engine, range(len(experiments))
        self._runs_a_split, self._paid_splits = settings.runs, 0
        # A splitter may be a generator, which no worker can be sent, and the plan holds its splits.
        self._work = StudyWork(experiments, replace(settings, splits=None), engine.budget)
        self.splits: list[dict[int, SplitRecord]] = [{} for _ in self._models]
        self.runs: list[dict[tuple[int, int], Run]] = [{} for _ in self._models]
        self.fits_left = engine.budget.fits or math.inf
        if self.fits_for_each < FEWEST_FITS:
            raise InputError(
                f"A study takes at least {FEWEST_FITS} fits for each model; the budget has "
                f"{self.fits_left} in all. A limit for each run is written in iterations."
            )

    @property
    def fits_for_each(self) -> float:
        return self.fits_left / len(self._models)

    def add(self, entry: StudyEntry, lasting: bool = False) -> None:
        """The journal gets only what is `lasting`: a failure may be gone on resuming."""
        if entry.split is not None:
            self.splits[entry.model][entry.split.number] = entry.split
        if entry.run is not None:
            self.runs[entry.model][entry.run.split, entry.run.number] = entry.run
        if lasting:
            self._engine.record(entry)

    def scored(self, wave: range) -> list[int]:
        return [split for split in wave if all(split in records for records in self.splits)]

    def ordered_runs(self, model: int) -> list[Run]:
        return [self.runs[model][key] for key in sorted(self.runs[model])]

    def affordable(self, wave: range) -> range:
        """Return the splits whose whole pools fit in a quarter of the fits that are left."""
        each, paid = self.fits_for_each, max(self._paid_splits - wave.start, 0)
        return wave[: int(min(len(wave), max(paid, each / 4, each >= FEWEST_FITS)))]

    def score_full_pools(self, wave: range, share_of_time: float) -> None:
        """Score what the share of a time budget allows, and always the very first split."""
        engine, deadline = self._engine, self._engine.part_of_time(share_of_time)
        self.fits_left -= max(wave.stop - self._paid_splits, 0) * len(self._models)
        self._paid_splits = max(self._paid_splits, wave.stop)
        tasks = [
            SplitTask(model, split, deadline if split else math.inf)
            for split in wave
            for model in self._models
            if split not in self.splits[model]
        ]
        for task, record in engine.map(
            "Scoring the full pools", StudyWork.full_pool, self._work, tasks, first_alone=True
        ):
            if record is not None:
                self.add(StudyEntry(task.model, record), lasting=record.full_score is not None)

    def make_runs(self, wave: range, criterion: Criterion) -> bool:
        """Make the wave's runs, and return whether there were fits enough for all.

        Under a budget of fits they go in batches that can't overrun it, whatever the workers.
        """
        splits = self.scored(wave)
        waiting = [(split, number) for split in splits for number in range(self._runs_a_split)]
        if self._engine.budget.fits is None:
            self._run(waiting, criterion, math.inf, first=wave.start == 0)
            return True
        waiting.sort(key=lambda key: key[::-1])
        # Each run is charged one more fit, which its audit may take.
        steps = (len(self._work.sizes(self.splits[0][split].pool_rows)) for split in splits)
        longest = min(max(steps, default=0), self._engine.budget.iterations or math.inf) + 1
        while waiting and (each := self.fits_left // len(self._models)) > 1:
            batch = waiting[: max(int(each // longest), 1)]
            self._run(batch, criterion, math.inf if each >= longest else each - 1, first=False)
            self.fits_left -= sum(runs[key].fits + 1 for runs in self.runs for key in batch)
            del waiting[: len(batch)]
        return not waiting

    def fits_a_subset(self, model: int, criterion: Criterion) -> bool:
        most = self.fits_for_each / 4
        task = self._task(model, 0, 0, criterion, most if math.isinf(most) else int(most))
        self.fits_left -= (run := self._work.run(task)).fits
        return run.smallest_fitted is not None

    def _run(
        self, keys: Sequence[tuple[int, int]], criterion: Criterion, most_fits: float, first: bool
    ) -> None:
        tasks = [
            self._task(model, *key, criterion, most_fits)
            for key in keys
            for model in self._models
            if key not in self.runs[model]
        ]
        workers = self._engine.workers
        estimate = TimeEstimate(self._work, tasks, self.splits, workers) if first else None
        for task, run in self._engine.map("Searching", StudyWork.run, self._work, tasks):
            limited = time.time() > task.deadline or math.isfinite(most_fits)
            lasting = run.status != "failed" and not (run.status == "out-of-budget" and limited)
            self.add(StudyEntry(task.model, run=run), lasting)
            if estimate is not None:
                estimate.learn(task.model, run)

    def _task(
        self, model: int, split: int, number: int, criterion: Criterion, most_fits: float
    ) -> RunTask:
        full_score, deadline = self.splits[model][split].full_score, self._engine.deadline
        return RunTask(model, split, number, criterion, full_score, deadline, most_fits)
