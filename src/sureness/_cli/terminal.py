"""The terminal: results go to stdout, and all else to stderr."""

import io
import logging
import os
import shlex
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TextIO

from sureness._core.errors import SurenessWarning, message_of
from sureness._core.recipe import ModelRecipe
from sureness._core.text import printable, wrapped


@dataclass
class _Invocation:
    command: str
    stdout: TextIO
    columns: int = field(default_factory=lambda: shutil.get_terminal_size((100, 24)).columns)
    model: ModelRecipe | None = None
    # An answer that was printed early. None where stdout is not for people.
    answered: str | None = None
    warned: set[str] = field(default_factory=set)


invocation: ContextVar[_Invocation] = ContextVar("invocation")


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "answer") and _current().answered is not None:
            _current().answered = record.getMessage()
            write(wrapped(record.getMessage(), width()) + "\n")
        else:
            say(record.getMessage())


@contextmanager
def terminal(arguments: Sequence[str]) -> Iterator[None]:
    """Send the library's warnings and log to stderr, as plain sentences."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    token = invocation.set(_Invocation(shlex.join(["sureness", *arguments]), sys.stdout))
    logger, handler = logging.getLogger("sureness"), _LogHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(action="always", category=SurenessWarning):
            warnings.showwarning = lambda text, *_, **__: show_warning(message_of(text, "terminal"))
            yield
    finally:
        logger.removeHandler(handler)
        invocation.reset(token)


@contextmanager
def stdout_to_ourselves() -> Iterator[None]:
    """Leave stdout to `write`. What a model prints, from C or from a worker, goes to stderr."""
    own = sys.stdout
    with ExitStack() as stack:
        with suppress(OSError, AttributeError):  # a stream in memory needs no more than redirecting
            number, other = own.fileno(), sys.stderr.fileno()
            own.flush()
            copy = os.fdopen(os.dup(number), "w", encoding=own.encoding, errors=own.errors)
            invocation.get().stdout = stack.enter_context(copy)
            stack.callback(os.dup2, copy.fileno(), number)
            stack.callback(own.flush)
            os.dup2(other, number)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def _current() -> _Invocation:
    """An estimator's own thread may warn, and has no share in the context."""
    return invocation.get(None) or _Invocation("", sys.stdout)


def width() -> int:
    return max(40, min(_current().columns, 110))


def write(text: str) -> None:
    """Print to stdout. A file or a pipe gets users' text as it is, and a terminal as text."""
    stdout = invocation.get().stdout
    if stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    print(text, file=stdout, flush=True)


def say(message: str, prefix: str = "") -> None:
    """Print to stderr, folded for a person and on one line for a log."""
    text = wrapped(message, width(), prefix) if sys.stderr.isatty() else prefix + printable(message)
    print(text, file=sys.stderr)


def show_warning(message: str) -> None:
    warned = _current().warned
    if message not in warned:
        warned.add(message)
        say(message, "Warning: ")
