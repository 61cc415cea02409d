"""Holding today's output to a recording: additions pass, and all else must be as it was."""

import math
from fnmatch import fnmatchcase

from tests.released.changes import DELIBERATE

# A recorded {AT_LEAST: [...]} allows more items today, and {AT_MOST: [...]} fewer.
AT_LEAST = "at least"
AT_MOST = "at most"


def assert_holds(now, then, where):
    found = [
        f"{key}: {how}"
        for key, how in differences(now, then, where)
        if not any(fnmatchcase(key, pattern) for pattern in DELIBERATE)
    ]
    assert not found, "\n".join([f"{len(found)} differences from the release:", *found[:40]])


def differences(now, then, where):
    """Yield each key that differs, as a path with slashes, and how it does."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, item in then.items():
            if key not in now:
                yield f"{where}/{key}", "is gone"
            elif key == AT_LEAST:
                yield from ((f"{where}/{one}", "is gone") for one in item if one not in now[key])
            elif key == AT_MOST:
                yield from ((f"{where}/{one}", "is new") for one in now[key] if one not in item)
            else:
                yield from differences(now[key], item, f"{where}/{key}")
    elif isinstance(then, list) and isinstance(now, list):
        if len(now) == len(then):
            for index, pair in enumerate(zip(now, then, strict=True)):
                yield from differences(*pair, f"{where}/{index}")
        else:
            lost = [item for item in then if item not in now]
            gained = [item for item in now if item not in then]
            yield where, f"had {len(then)} items, has {len(now)}; lost {lost}, gained {gained}"
    elif not _same(now, then):
        yield where, f"was {then!r}, is {now!r}"


def _same(now, then):
    if type(now) is not type(then):
        return False
    if isinstance(then, float):
        return math.isclose(now, then, rel_tol=1e-6, abs_tol=1e-9)
    return now == then
