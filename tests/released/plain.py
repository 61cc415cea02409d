"""Turning outputs into small JSON data that is the same on every run."""

import hashlib
import math
import re

import numpy as np
import pandas as pd

LONGEST_LIST = 10
WALL_TIMES = {"seconds", "fit_seconds"}
DURATION = re.compile(r"\b[\d.,]+ (?:[µμunm]?s|min|h|hours|days)\b")


def plain(value):
    """Return `value` without wall times, with records by column and long lists digested."""
    if isinstance(value, pd.DataFrame):
        value = {"index": list(value.index), **value.to_dict("list")}
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items() if key not in WALL_TIMES}
    if isinstance(value, list | tuple):
        return _plain_list(value)
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return None if value is pd.NA else value


def without_durations(text):
    return DURATION.sub("<time>", " ".join(text.split()))


def _plain_list(values):
    if values and all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        return plain({key: [value.get(key) for value in values] for key in keys})
    items = [plain(value) for value in values]
    if len(items) <= LONGEST_LIST:
        return items
    if all(isinstance(item, int | str | None) for item in items):
        # Sentences stay whole, so that a failure shows which one changed.
        if any(isinstance(item, str) and len(item) > 20 for item in items):
            return items
        return f"{len(items)} items, {hashlib.sha256(repr(items).encode()).hexdigest()[:10]}"
    if all(isinstance(item, float | int | None) for item in items):
        # A hash would allow no tolerance. The second sum notices a change of order.
        known = [(place, item) for place, item in enumerate(items, 1) if item is not None]
        return {
            "known": f"{len(known)} of {len(items)}",
            "sum": plain(float(sum(item for _, item in known))),
            "by place": plain(float(sum(place * abs(item) for place, item in known))),
        }
    return items
