"""Cutting points and axes down to what a page can show."""

from typing import Any

import numpy as np

from sureness._core.rows import IntArray

MOST_RUNS = 500
LISTED_RULES = 200
LISTED_ROWS = 10_000
MOST_POINTS = 30_000
STRAY_SHARE = 0.02


def evenly(count: int, most: int) -> IntArray:
    """Return at most `most` of `range(count)`, evenly spaced and with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def thinned(count: int, most: int) -> IntArray:
    """Like `evenly`, but denser at the start, so that a logarithmic axis looks right too."""
    if count <= most:
        return np.arange(count)
    early = np.geomspace(1, count, most // 2).round().astype(np.intp) - 1
    return np.union1d(early, evenly(count, most // 2))


def wild_below(top: float, middle: float) -> float:
    """Return the score under which a fit counts as wild, for a metric that can be negative."""
    return min(top - 3 * (top - middle), top, 0.0)


def score_limits(scores: Any, levels: Any = ()) -> tuple[float, float] | None:
    """Return an axis range that shows `levels` and leaves out stray bad scores, if there are any.

    One fit on five rows can flatten all the rest, above all for R², which has no floor.
    """
    scores = np.asarray(scores, dtype=float)
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        return None
    levels = [level for level in levels if level is not None and np.isfinite(level)]
    top, middle = max([scores.max(), *levels]), min([np.median(scores), *levels])
    bottom = min(np.quantile(scores, STRAY_SHARE, method="lower"), middle - 0.2 * (top - middle))
    if scores.min() < 0:
        bottom = max(bottom, wild_below(top, middle))
    if top == bottom or bottom - scores.min() < 0.25 * (top - bottom):
        return None
    room = 0.05 * (top - bottom)
    return float(bottom - room), float(top + room)
