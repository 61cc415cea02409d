"""Stopping a user's training when the time budget ends."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NoReturn

_DEADLINE = ContextVar("deadline", default=math.inf)


class OutOfTime(BaseException):
    """Like Ctrl-C it is no failed fit, and a training loop's `except Exception` lets it pass."""


@contextmanager
def stopped_at(deadline: float) -> Iterator[None]:
    """End the block if a function or a command is still running at that moment."""
    token = _DEADLINE.set(deadline)
    try:
        with suppress(OutOfTime):
            yield
    finally:
        _DEADLINE.reset(token)


def seconds_left() -> float:
    return _DEADLINE.get() - time.time()


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `OutOfTime` in Python code at the deadline, unless someone else has set the alarm."""
    has_signals = (
        hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
    )
    if (
        math.isinf(left := seconds_left())
        or not has_signals
        or signal.getitimer(signal.ITIMER_REAL)[0]
    ):
        yield
        return

    def stop(*_: object) -> NoReturn:
        raise OutOfTime

    before = signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, max(left, 1e-6))
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
