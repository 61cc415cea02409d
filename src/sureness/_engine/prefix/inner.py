"""Functions that only kernels call."""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from sureness._core.jit import Function


def inner(fastmath: Any = False) -> Callable[[Function], Function]:
    """Compile a function into the kernels that call it. Called from Python, it stays Python.

    Having no entry point of its own saves a third of the first run's compile time.
    """
    return register_jitable(fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True)
