"""What sureness raises and warns."""

import sys
import warnings
from typing import Any

from sureness._core.notices import Audience, Notice


class SurenessError(Exception):
    """Base of every error that sureness raises."""


class InputError(SurenessError, ValueError):
    """The data, a file or an option can't be used. The message says why."""


class FitError(SurenessError, ValueError):
    """No fit succeeded. The estimator's own error is quoted, and is the cause."""


class SurenessWarning(UserWarning):
    """Something that may change how a result should be read."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a verb. `result` holds what was known by then."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,)


def refusal(template: str, /, **values: object) -> InputError:
    """Return an error whose message names options, and so depends on its reader."""
    return InputError(Notice.of("bad-input", template, **values))


def message_of(problem: BaseException | str, audience: Audience) -> str:
    """Return the message of an error or a warning, for one kind of reader."""
    first = next(iter(getattr(problem, "args", ())), None)
    return first.words(audience) if isinstance(first, Notice) else str(problem)


def warn(notice: Notice) -> None:
    """Issue a `SurenessWarning` that points at the user's call rather than at our code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("sureness."):
        frame, level = frame.f_back, level + 1
    warnings.warn(SurenessWarning(notice), stacklevel=level)
