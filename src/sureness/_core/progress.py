"""The progress bar, on stderr."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import closing
from typing import Any, TypeVar

from sureness._core.text import printable

Batch = TypeVar("Batch", bound=Sized)


class Progress:
    """One line that says what is being done. With `shown=None`, only in a terminal."""

    def __init__(self, shown: bool | None) -> None:
        self._shown = sys.stderr is not None and sys.stderr.isatty() if shown is None else shown
        self._bar: Any = None
        self._task: Any = None

    def begin(self, title: str, total: int | None = None) -> None:
        """Start a stage of `total` pieces, or of an unknown number."""
        if not self._shown:
            return
        if self._bar is None:
            self._bar = _started_bar()
        else:
            self._bar.remove_task(self._task)
        self._task = self._bar.add_task(printable(title), total=total)

    def advance(self, title: str | None = None, pieces: int = 1) -> None:
        """Count finished pieces, and perhaps say what they showed."""
        if self._bar is not None:
            self._bar.update(self._task, advance=pieces, description=title and printable(title))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def counting(title: str, total: int, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Show, in a terminal, how many items these batches have brought."""
    with closing(Progress(None)) as progress:
        progress.begin(title, total)
        for batch in batches:
            yield batch
            progress.advance(pieces=len(batch))


def _started_bar() -> Any:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bar.start()
    return bar
