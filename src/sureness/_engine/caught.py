"""Catching the warnings of estimators, in any number of threads.

`warnings.catch_warnings` swaps state that the whole process shares, so threads that each use it
leave the user's filters in disorder. Here the first catcher swaps it, and the last one restores it.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sureness._core.notices import Notice

# Small subsets draw this from scikit-learn, and it says nothing about the user's data.
_ABOUT_FEW_ROWS = "The number of unique classes is greater than 50%"


class Caught(dict[str, str]):
    """One example of each kind of warning, as "Kind: message" by kind, and our own `notices`."""

    def __init__(self) -> None:
        self.notices: dict[str, Notice] = {}


_lock = threading.RLock()
_swap = ExitStack()
_catchers: list[tuple[int, Caught]] = []  # each with its thread, the innermost last


@contextmanager
def caught_warnings() -> Iterator[Caught]:
    """Yield what a block's warnings are gathered in."""
    examples = Caught()
    with _lock:
        if not _catchers:
            _catch()
        _catchers.append((threading.get_ident(), examples))
    try:
        yield examples
    finally:
        with _lock:
            _catchers[:] = [catcher for catcher in _catchers if catcher[1] is not examples]
            if not _catchers:
                _swap.close()


@contextmanager
def past_the_catcher() -> Iterator[None]:
    """Let a block's warnings past the innermost catcher: to the one around it, or to the user."""
    with _lock:
        own = [n for n, (thread, _) in enumerate(_catchers) if thread == threading.get_ident()]
        catcher = _catchers.pop(own[-1])
        if len(own) == 1:
            _swap.close()
        try:
            yield
        finally:
            _catchers.insert(own[-1], catcher)
            if len(own) == 1:
                _catch()


def _catch() -> None:
    # The user's filters are set aside: one that turns warnings into errors would fail fits.
    _swap.enter_context(warnings.catch_warnings(action="always"))
    warnings.filterwarnings("ignore", _ABOUT_FEW_ROWS)
    # joblib 1.5 warns of its own Dask backend.
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="joblib")
    warnings.showwarning = _keep


def _keep(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
    catchers = _catchers[:]
    own = [catcher for catcher in catchers if catcher[0] == threading.get_ident()]
    # A thread without a catcher was started by the estimator.
    for _, examples in (own or catchers)[-1:]:
        examples[category.__name__] = f"{category.__name__}: {' '.join(str(message).split())[:200]}"
        if isinstance(notice := next(iter(getattr(message, "args", ())), None), Notice):
            examples.notices[str(notice)] = notice
