"""The expected time of a study, from the paper's cost model.

Its worst case is splits x runs x steps x the time to fit and test on the whole pool. Runs stop
early and small subsets fit faster, so the first finished runs then give a closer figure.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from sureness._core.text import counted, duration
from sureness._engine.prefix.refit import REFIT
from sureness._engine.runs import Run, SplitRecord
from sureness._engine.workers import Workers
from sureness._measure.search import RunTask, StudyWork

WORTH_SAYING_SECONDS = 5.0
ENOUGH_SECONDS_TO_JUDGE = 2.0
ENOUGH_RUNS_TO_JUDGE = 3

logger = logging.getLogger("sureness")


class TimeEstimate:
    """Logs the worst case at once, and the expected time after the first runs."""

    def __init__(
        self,
        work: StudyWork,
        tasks: Sequence[RunTask],
        splits: Sequence[Mapping[int, SplitRecord]],
        workers: Workers,
    ) -> None:
        self._workers = workers
        self._left = Counter(task.model for task in tasks)
        self._seconds: dict[int, list[float]] = {model: [] for model in self._left}
        self._spent = 0.0
        self._silent = bool(work.budget.seconds or work.budget.fits)
        # A fast path's steps cost next to nothing beside its full-pool fit: no use as a bound.
        if self._silent or any(splits[model][0].path != REFIT for model in self._left):
            return
        fits = seconds = 0.0
        for model, runs in self._left.items():
            steps = len(work.sizes(splits[model][0].pool_rows))
            steps = min(steps, work.budget.iterations or steps)
            fits += runs * steps
            seconds += runs * steps * median(split.seconds for split in splits[model].values())
        if seconds / workers.count > 10 * WORTH_SAYING_SECONDS:
            logger.info(
                "At most %s: %s on %s if no run stops early.",
                counted(fits, "fit"),
                duration(seconds / workers.count),
                counted(workers.count, "worker"),
            )

    def learn(self, model: int, run: Run) -> None:
        if self._silent:
            return
        self._left[model] -= 1
        self._seconds[model].append(run.seconds)
        self._spent += run.seconds
        enough_runs = min(map(len, self._seconds.values())) >= ENOUGH_RUNS_TO_JUDGE
        if not enough_runs or self._spent < ENOUGH_SECONDS_TO_JUDGE:
            return
        self._silent = True
        work = sum(
            self._left[model] * sum(times) / len(times) for model, times in self._seconds.items()
        )
        if work / self._workers.count > WORTH_SAYING_SECONDS:
            logger.info(
                "Going by the first runs, the rest will take about %s on %s.",
                duration(work / self._workers.count),
                counted(self._workers.count, "worker"),
            )
