"""The points where a curve changes trend or concavity, as fitness cases."""

import numpy as np

from sureness._core.rows import BoolArray, FloatArray, IntArray

# A difference this small beside the numbers that it came from is rounding, not a change.
_ROUNDING = 1e-12


def critical_points(x: FloatArray, y: FloatArray) -> dict[str, IntArray]:
    """Return the rows at the curve's ends, extrema and inflections, each row under one kind.

    Rows that share an x count as one point, at their mean y, for which the first of them stands.
    """
    levels, rows, level_of = np.unique(x, return_index=True, return_inverse=True)
    heights = np.bincount(level_of, y) / np.bincount(level_of)
    gaps, rises = np.diff(levels), np.diff(heights)
    slopes = rises / gaps
    noise = _ROUNDING * (np.abs(heights[1:]) + np.abs(heights[:-1]) + np.abs(slopes * levels[1:]))
    # Between two rises of opposite sign lies one point, or a plateau whose middle is taken.
    before, after = _sign_changes(rises, np.abs(rises) > noise)
    extrema = (before + after + 1) // 2
    bends, slope_noise = np.diff(slopes), noise / gaps
    before, after = _sign_changes(bends, np.abs(bends) > slope_noise[1:] + slope_noise[:-1])
    # Bend i belongs to point i + 1. Take the point nearest to where the bend passes zero.
    share = bends[before] / (bends[before] - bends[after])
    inflections = 1 + np.rint(before + share * (after - before)).astype(np.intp)
    return {
        "end": rows[np.unique([0, len(rows) - 1])],
        "extremum": rows[extrema],
        "inflection": rows[np.setdiff1d(inflections, extrema)],
    }


def critical_cases(x: FloatArray, y: FloatArray, count: int) -> IntArray:
    """Return `count` rows: the critical points, then other rows spaced evenly in the order of x.

    Where there is no room for all, ends come first and inflections last, thinned evenly.
    """
    chosen = np.zeros(len(x), dtype=bool)
    for rows in critical_points(x, y).values():
        chosen[_evenly(rows, count - int(chosen.sum()))] = True
    by_x = np.argsort(x, kind="stable")
    chosen[_evenly(by_x[~chosen[by_x]], count - int(chosen.sum()))] = True
    return np.flatnonzero(chosen)


def _sign_changes(values: FloatArray, clear: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the places before and after each change of sign among the `clear` values."""
    places = np.flatnonzero(clear)
    changes = np.flatnonzero(np.diff(values[places] > 0))
    return places[changes], places[changes + 1]


def _evenly(rows: IntArray, count: int) -> IntArray:
    if count >= len(rows):
        return rows
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]
