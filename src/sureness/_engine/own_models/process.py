"""Running a program so that neither it nor its children outlive the call."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# It leads the program's process group, and kills that when its input closes. Unlike a `finally`,
# this also happens if we are killed.
_GUARD = "import os; os.read(0, 1); os.killpg(0, 9)"


def run_program(words: Sequence[str], log: Path, timeout: float | None) -> int:
    """Return the exit code, or raise `subprocess.TimeoutExpired`. All output goes to `log`."""
    with _process_group() as group, log.open("wb") as file:
        return subprocess.call(
            words,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
            process_group=group,
            timeout=timeout,
        )


@contextmanager
def _process_group() -> Iterator[int | None]:
    if os.name != "posix":
        yield None
        return
    words = [sys.executable, "-I", "-S", "-c", _GUARD]
    with subprocess.Popen(words, stdin=subprocess.PIPE, process_group=0) as guard:
        yield guard.pid
