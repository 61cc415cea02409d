"""Stands in for the modules that released pickles name, where public classes no longer live."""

import sys
from importlib import import_module
from typing import Any

_FORMER = "errors results results.rules search search.budget selection selection.sampler"

for _name in _FORMER.split():
    sys.modules[f"sureness.{_name}"] = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    home = import_module("sureness.hyperblocks" if name in ("Block", "Condition") else "sureness")
    if name not in home.__all__ or not name[0].isupper():
        raise AttributeError(name)
    return getattr(home, name)
