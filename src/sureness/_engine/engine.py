"""One verb's work: its seed, budget, workers, journal, progress, warnings and Ctrl-C."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from sureness._core.errors import Interrupted, refusal, warn
from sureness._core.estimators import is_costly
from sureness._core.notices import Notice
from sureness._core.options import DEFAULT_SEED
from sureness._core.progress import Progress
from sureness._core.result import Result
from sureness._core.streams import root_seed
from sureness._core.threads import limit_threads
from sureness._engine.budget import Budget
from sureness._engine.caught import caught_warnings, past_the_catcher
from sureness._engine.experiment import forget_prepared_splits
from sureness._engine.fingerprint import fingerprint
from sureness._engine.journal import Entry, Journal
from sureness._engine.workers import Outcome, Task, Workers

Answer = TypeVar("Answer", bound=Result)


class Engine:
    """Made from a verb's shared options, and used in a `with` block.

    Inside the block, fits run on one thread and estimators' warnings go to `caught`, unless a task
    catches its own. `finish` gives the result its warnings.
    """

    def __init__(
        self, options: Mapping[str, Any], estimators: Iterable[Any] = (), *, threads: bool = False
    ) -> None:
        self.started = time.time()
        self.budget = Budget.of(options.get("budget"))
        self.deadline = self.started + (self.budget.seconds or math.inf)
        self.workers = Workers(options.get("n_jobs"), threads)
        if any(map(is_costly, estimators)):
            self.workers.only_as_asked()
        self.progress = Progress(options.get("progress"))
        self.interrupted = False
        self._options, self._stack = options, ExitStack()
        self._journal: Journal | None = None
        self._notices: list[Notice] = []
        if options.get("resume") and options.get("journal") is None:
            raise refusal("`--resume|resume` needs the `--out folder|journal` to continue from.")

    def __enter__(self) -> Self:
        random_state = self._options.get("random_state", DEFAULT_SEED)
        path = self._options.get("journal")
        with ExitStack() as stack:
            if path is not None:
                resume = bool(self._options.get("resume"))
                self._journal = stack.enter_context(Journal(Path(path), resume))
                if self._options.get("random_state") is None and self._journal.header is not None:
                    random_state = self._journal.header.seed
            self.seed = root_seed(random_state)
            stack.enter_context(limit_threads())
            self.caught = stack.enter_context(caught_warnings())
            for close in (forget_prepared_splits, self.workers.close, self.progress.close):
                stack.callback(close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.close()

    def map(
        self,
        title: str | None,
        function: Callable[[Any, Task], Outcome],
        shared: Any,
        tasks: Sequence[Task],
        *,
        first_alone: bool = False,
        later: int = 0,
    ) -> Iterator[tuple[Task, Outcome]]:
        """Yield each task with `function(shared, task)`, as they finish.

        With `first_alone`, kernels are compiled once rather than by every worker. Without a
        `title`, the tasks count towards the stage that is already shown, and of which `later` more
        may follow.
        """
        if title is not None:
            self.progress.begin(title, len(tasks))
        for batch in (tasks[:1], tasks[1:]) if first_alone else (tasks,):
            for index, outcome in self.workers.map(function, shared, batch, later):
                yield batch[index], outcome
                self.progress.advance()

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        """Let Ctrl-C end a block and no more, so that what it found can still become a result."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
            self.workers.close()

    @property
    def resumes_early_journal(self) -> bool:
        """Whether the journal's work was done by the first release, under its meaning of "auto"."""
        header = None if self._journal is None else self._journal.header
        return header is not None and not header.thorough

    @property
    def seconds(self) -> float:
        return time.time() - self.started

    def part_of_time(self, share: float) -> float:
        """Return the moment at which this share of the time that is left has gone."""
        now = time.time()
        return now + (self.deadline - now) * share

    def resumed(self, study: Mapping[str, Any], kind: type[Entry]) -> list[Entry]:
        """Return the journal's entries. `study` names all that decides the result."""
        if self._journal is None:
            return []
        # More time or more fits are what one resumes for, so only a run's own limits count.
        limits = {"budget": (self.budget.iterations, self.budget.model_bytes)}
        # A released journal's limit for a run was written in fits.
        released = {"budget": (self.budget.fits, self.budget.model_bytes)}
        header = self._journal.header
        if header and fingerprint(released, header.thorough).items() <= header.fingerprint.items():
            limits = limits if self.budget.iterations else released
        study = {**study, **limits}
        return self._journal.begin(self.seed, lambda thorough: fingerprint(study, thorough), kind)

    def record(self, entry: Any) -> None:
        """Keep finished work in the journal, if there is one."""
        if self._journal is not None:
            self._journal.append(entry)

    def warn(self, notices: Iterable[Notice]) -> None:
        """Issue new warnings at once, under the user's own filters. The result keeps them."""
        for notice in notices:
            if notice in self._notices:
                continue
            self._notices.append(notice)
            with past_the_catcher():
                warn(notice)

    def with_warnings(self, result: Answer) -> Answer:
        return result._warned((*result.warning_notices, *self._notices))

    def finish(self, result: Answer) -> Answer:
        """Return the result with the warnings, or raise it as `Interrupted` after Ctrl-C."""
        result = self.with_warnings(result)
        if self.interrupted:
            raise Interrupted(result)
        if self._journal is not None:
            self._journal.keep()
        return result
