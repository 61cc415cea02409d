"""Telling the user's own code from that of Python and of installed libraries."""

import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

_NOT_OWN = (Path(sysconfig.get_path("stdlib")), Path(__file__).parent.parent)


def is_own_file(name: str) -> bool:
    """A notebook's cell, which has no real file, is the user's too."""
    path = Path(name)
    installed = {"site-packages", "dist-packages"} & set(path.parts) or name.startswith("<frozen")
    return not (installed or any(map(path.is_relative_to, _NOT_OWN)))


def is_own_module(value: Any) -> bool:
    if not isinstance(value, ModuleType):
        return False
    place = vars(value).get("__file__") or next(iter(vars(value).get("__path__", ())), None)
    return place is not None and is_own_file(place)
