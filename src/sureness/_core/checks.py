"""Checks of option values, with errors that name the parameter, the rule and what came."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from sureness._core.errors import InputError
from sureness._core.text import listed, suggestion


def is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` for a class whose module need not be installed, or imported."""
    # A folder of the user's may have the module's name.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """Return `value` as a whole number within its limits."""
    if not is_count(value) or value < least or (most is not None and value > most):
        allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {allowed}; got {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"{name} must be one of {listed(choices, most=20)}; got {value!r}."
            + suggestion(str(value), choices)
        )
    return value


def check_size(name: str, value: Any) -> int | float:
    """Return a count of rows (an int) or a share of them (a float)."""
    if is_count(value) and value >= 1:
        return int(value)
    if is_number(value) and 0 < value <= 1:
        return float(value)
    raise InputError(
        f"{name} must be a count of rows (1 or more) or a share (above 0, up to 1.0); "
        f"got {value!r}."
    )


def rows_of(size: int | float, total: int) -> int:
    """Turn a count or a share of `total` into a count of at least one."""
    return size if isinstance(size, int) else max(1, round(size * total))


def check_assurance(value: Any) -> float | None:
    if value is not None and not (is_number(value) and 0.01 <= value <= 0.99):
        raise InputError(
            f"assurance must be a chance from 0.01 to 0.99, such as 0.9, or none; got {value!r}."
        )
    return None if value is None else float(value)
