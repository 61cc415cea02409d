"""Where tasks run: in this process, in joblib's workers, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn import config_context, get_config

from sureness._core.checks import is_count
from sureness._core.errors import FitError, InputError
from sureness._core.threads import limit_threads
from sureness._engine.caught import caught_warnings

# Starting workers costs a few seconds, so "auto" waits until more work than this is in sight.
AUTO_SECONDS = 8.0
AUTO_TRIAL_SECONDS = 0.5
MOST_JOBS = 1_024
TASKS_PER_WORKER_AND_BATCH = 4
# As on Dask: tasks that outlive no worker so many times in a row are taken to be the cause.
MOST_DEATHS = 3

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Workers:
    """Calls `function(shared, task)` for many tasks, until it is closed.

    `n_jobs` is as in joblib, or "auto" for all cores once the work proves long enough. With
    `threads`, tasks stay in this process whatever joblib's backend.
    """

    def __init__(self, n_jobs: int | str | None, threads: bool = False) -> None:
        self._auto = isinstance(n_jobs, str) and n_jobs == "auto"
        counted = is_count(n_jobs) and 0 < abs(int(n_jobs or 0)) <= MOST_JOBS
        if not (n_jobs is None or self._auto or counted):
            raise InputError(
                f"n_jobs must be a number of workers up to {MOST_JOBS:,}, -1 for all cores, or "
                f"'auto'; got {n_jobs!r}."
            )
        self._backend = "threading" if threads else None
        self._stack = ExitStack()
        self._parallel: joblib.Parallel | None = None
        self._threads: ThreadPoolExecutor | None = None
        self._cluster = None
        with joblib.parallel_config() as config:
            client = getattr(config["backend"], "client", None)
        if client is not None and n_jobs != 1 and not threads:
            from sureness._engine.cluster import Cluster

            self._cluster = Cluster(client)
            self._stack.callback(self._cluster.close)
            self.count = self._cluster.threads
        else:
            self.count = 1 if self._auto else joblib.effective_n_jobs(n_jobs)

    def prefer_threads(self) -> None:
        """Share memory from here on, for work that releases the GIL, unless the user chose how."""
        with joblib.parallel_config() as config:
            chosen = isinstance(config["backend"], joblib.ParallelBackendBase)
        if not chosen and self._parallel is None:
            self._backend = "threading"

    def only_as_asked(self) -> None:
        """Let "auto" mean one: two of a user's trainings may not fit one GPU, or one folder."""
        self._auto = False

    def close(self) -> None:
        with caught_warnings():  # joblib warns of the tasks that it cancels
            self._stack.close()
        self._threads = None

    def map(
        self,
        function: Callable[[Any, Task], Outcome],
        shared: Any,
        tasks: Sequence[Task],
        later: int = 0,
    ) -> Iterator[tuple[int, Outcome]]:
        """Yield each task's index and outcome, as they finish. `later` more may follow them."""
        call = partial(_as_at_home, function, get_config())
        if self._cluster is not None:
            yield from self._cluster.map(call, shared, tasks)
            return
        done, second_began = 0, 0.0
        while done < len(tasks) and (self.count == 1 or len(tasks) == 1):
            yield done, function(shared, tasks[done])
            done += 1
            if done == 1:  # the first task pays for imports and compiling, so it predicts nothing
                second_began = time.perf_counter()
            elif self._auto:
                elapsed = time.perf_counter() - second_began
                ahead = elapsed / (done - 1) * (len(tasks) - done + later)
                if elapsed > AUTO_TRIAL_SECONDS and ahead > AUTO_SECONDS:
                    self.count = joblib.cpu_count()
        yield from self._in_workers(
            partial(call, shared), dict(islice(enumerate(tasks), done, None))
        )

    def ahead(
        self, function: Callable[[Task], Outcome], tasks: Iterable[Task]
    ) -> Iterator[Outcome]:
        """Yield the outcomes in order, while threads of this process work on the next ones.

        It is for short tasks that release the GIL. They must not depend on what is done meanwhile.
        """
        count = joblib.cpu_count() if self._auto else min(self.count, joblib.cpu_count())
        if count == 1:
            yield from map(function, tasks)
            return
        if self._threads is None:
            self._threads = self._stack.enter_context(ThreadPoolExecutor(count))
        waiting: list[Future[tuple[int, Outcome]]] = []
        call = partial(_as_at_home, lambda _, task: function(task), get_config(), None, 0)
        for task in tasks:
            waiting.append(self._threads.submit(call, task))
            if len(waiting) == count:
                yield waiting.pop(0).result()[1]
        yield from (future.result()[1] for future in waiting)

    def _in_workers(
        self, call: Callable[..., tuple[int, Outcome]], waiting: dict[int, Task]
    ) -> Iterator[tuple[int, Outcome]]:
        """If a worker is killed, new ones do what was not finished."""
        deaths = 0
        while waiting:
            parallel = self._parallel = self._parallel or self._start()
            most = None if self._streams else TASKS_PER_WORKER_AND_BATCH * self.count
            batch = list(islice(waiting.items(), most))
            try:
                outcomes = parallel(joblib.delayed(call)(*numbered) for numbered in batch)
                if self._streams:
                    self._stack.callback(outcomes.close)
                for index, outcome in outcomes:
                    del waiting[index]
                    deaths = 0
                    yield index, outcome
            except TerminatedWorkerError as error:
                if (deaths := deaths + 1) == MOST_DEATHS:
                    raise FitError(
                        f"Workers died {deaths} times on the same fits. The model may crash, or "
                        "run out of memory: try fewer workers."
                    ) from error
                # joblib's own restart would leave out the initializer.
                self.close()
                self._parallel = None

    def _start(self) -> joblib.Parallel:
        """Return one Parallel for all the work, so that large arrays are memory-mapped once."""
        make = partial(
            joblib.Parallel,
            self.count,
            self._backend,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
        try:
            parallel, self._streams = make(return_as="generator_unordered"), True
        except ValueError:  # the multiprocessing backend only returns whole lists
            parallel, self._streams = make(), False
        return self._stack.enter_context(parallel)


def _as_at_home(
    function: Callable[[Any, Task], Outcome],
    config: dict[str, Any],
    shared: Any,
    index: int,
    task: Task,
) -> tuple[int, Outcome]:
    """Run a task under the caller's scikit-learn settings, and on one thread.

    That keeps workers from fighting over cores, and keeps rounding, which can depend on BLAS's
    thread count, the same for any number of workers.
    """
    with config_context(**config), limit_threads():
        return index, function(shared, task)


def _end_with(owner: int) -> None:
    """Make a worker end when its owner does, which can't tell it so if it is killed."""

    def watch(parent: int) -> None:
        with suppress(ProcessLookupError):
            while os.getppid() == parent:
                os.kill(owner, 0)  # only asks whether it lives
                time.sleep(0.5)
        os._exit(1)

    if os.name == "posix" and os.getpid() != owner:
        threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
