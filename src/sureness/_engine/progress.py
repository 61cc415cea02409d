"""The progress bar, on stderr."""

import sys
from typing import Any

from sureness._core.text import printable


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

    def advance(self, title: str | None = None) -> None:
        """Count one finished piece, and perhaps say what it showed."""
        if self._bar is not None:
            self._bar.update(self._task, advance=1, description=title and printable(title))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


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
