"""The one way to compile a kernel, and the functions that only kernels call.

numba's cache on disk watches only a kernel's own file. After editing a function that another file's
kernel calls, delete the `.nbi` files in `__pycache__`.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS: set[Any] = set()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Return `numba.njit` with a disk cache, no GIL, and NumPy's division rules."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:
            # Neither the install folder nor the user's cache folder is writable.
            compiled = numba.njit(**options)(function)
        _KERNELS.add(compiled)
        return cast(Function, compiled)

    return decorate


def inner(fastmath: Any = False, allocates: bool = False) -> Callable[[Function], Function]:
    """Compile a function into the kernels that call it. Called from Python, it stays Python.

    Having no entry point, and no reference counts unless it `allocates`, saves compile time.
    """
    return register_jitable(
        fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates
    )


def pasted(function: Function) -> Function:
    """Paste a function into its one caller, so that it is compiled once and not twice."""
    return cast(Function, numba.njit(inline="always")(function))


class _CompileNotice(event.Listener):
    """Says once that a kernel is being compiled, which explains a slow first run."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not _CompileNotice.said and compilation.data["dispatcher"] in _KERNELS:
            _CompileNotice.said = True
            logging.getLogger("sureness").info("Compiling kernels; later runs reuse them.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
