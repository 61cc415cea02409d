"""A `repr` for the parts of a result, which a person may print: it names arrays by their size."""

from dataclasses import fields, is_dataclass
from typing import Any

MOST_ITEMS = 6  # a convention


def short_repr(self: Any) -> str:
    shown = (
        f"{each.name}={_short(getattr(self, each.name))}" for each in fields(self) if each.repr
    )
    return f"{type(self).__name__}({', '.join(shown)})"


def _short(value: Any) -> str:
    if getattr(value, "shape", ()):  # an array, without importing numpy for the help
        return f"<{' x '.join(f'{size:,}' for size in value.shape)} values>"
    if is_dataclass(value):
        return f"<{type(value).__name__}>"
    if isinstance(value, tuple | list | dict):
        items = value.values() if isinstance(value, dict) else value
        if len(value) > MOST_ITEMS or any(_short(each).startswith("<") for each in items):
            return f"<{len(value):,} items>"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
