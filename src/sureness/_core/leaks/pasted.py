"""A table, or a block of its rows, that was pasted in again: it shows whatever the natural repeats.

`patterns` number the rows by their features, and `cases` by features and label together.
"""

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import MANY_VALUES, Cells
from sureness._core.leaks.copies import first_rows, is_factorial
from sureness._core.rows import Array, BoolArray, IntArray

# That this many different rows all stand a multiple of k times has a chance under 1 in 4,000.
FEWEST_TILED = 12
# Conventions: the chance that a file shows a pasted block by luck, and the rows before it that
# show how often a case is new there.
BLOCK_RISK, NEARBY_ROWS = 1e-4, 200
# Stretches are matched by windows of so many rows, a power of 2.
WINDOW = 16


def unpasted(cells: Cells, patterns: IntArray, cases: IntArray, truth: Array | None) -> BoolArray:
    """Mark the rows that are left without what was pasted."""
    counts = np.bincount(cases)
    times = np.gcd.reduce(counts) if len(counts) >= FEWEST_TILED else 1
    if times > 1:
        kept = pd.Series(cases).groupby(cases).cumcount().to_numpy() < counts[cases] // times
    else:
        kept = ~_in_runs_of_repeats(patterns, cases)
        if truth is not None and len(counts) > patterns.max() + 1:
            kept &= ~_in_repeated_stretches(patterns, cases, truth)
    if not kept.all() and len(counts) == patterns.max() + 1 and is_factorial(cells, len(counts)):
        kept[:] = True  # a truth table, from which new rows can only come too
    return kept


def _in_runs_of_repeats(patterns: IntArray, cases: IntArray) -> BoolArray:
    """Mark the runs of repeats that are too long for the chance that a row is a new case.

    That chance is the share of earlier rows that are still unique (Good, 1953). A sorted file has
    it in stretches, so it is taken from the nearest rows as well as from all. It says nothing
    of a design or a calendar, whose features go on in an earlier order past the end of a run.
    """
    repeats, pasted = pd.Index(cases).duplicated(), np.zeros(len(cases), dtype=bool)
    runs = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2)
    repeated_at = np.full(cases.max() + 1, len(cases))
    np.minimum.at(repeated_at, cases[repeats], np.flatnonzero(repeats))

    def is_luck(first: int, start: int, length: int) -> bool:
        # Any run begins after a new case, so that one is no evidence.
        unique = np.count_nonzero(repeated_at[cases[first:start]] >= start) - 1
        return bool((1 + length / (start - first)) ** -unique > BLOCK_RISK / len(runs))

    if len(long := runs[runs[:, 1] - runs[:, 0] >= MANY_VALUES]):
        is_designed = np.pad(_lags(patterns) > 0, WINDOW // 2)  # by each window's middle
        long = long[~is_designed[long].any(axis=1)]
    for start, end in long.tolist():
        length = len(pd.unique(cases[start:end]))  # since sorting puts equal rows together
        if length >= MANY_VALUES and not is_luck(max(start - NEARBY_ROWS, 0), start, length):
            pasted[start:end] = not is_luck(0, start, length)
    return pasted


def _in_repeated_stretches(patterns: IntArray, cases: IntArray, truth: Array) -> BoolArray:
    """Mark the stretches that repeat an earlier one row for row, with labels beyond luck.

    A design or a calendar repeats the features' order, so only labels are evidence. Those that go
    on as in the row before are none either, since a subject or a season may hold them so.
    """
    lags, pasted = _lags(cases), np.zeros(len(cases), dtype=bool)
    edges = np.flatnonzero(np.diff(lags, prepend=0, append=0))
    starts, ends = edges[:-1], edges[1:] + WINDOW - 1
    labels = truth.reshape(len(cases), -1)
    changes = np.append(False, (labels[1:] != labels[:-1]).any(axis=1))
    chances = np.bincount(cases)[cases] / np.bincount(patterns)[patterns]
    evidence = np.append(0, np.cumsum(-np.log(chances) * changes))
    # Any two rows might have begun such a pair of stretches.
    is_sure = evidence[ends] - evidence[starts] > np.log(len(cases) ** 2 / BLOCK_RISK)
    for start, end in np.transpose([starts, ends])[is_sure & (lags[starts] > 0)].tolist():
        pasted[start:end] |= len(pd.unique(cases[start:end])) >= MANY_VALUES  # else a short cycle
    return pasted


def _lags(codes: IntArray) -> IntArray:
    """Return how far back the window that starts at each row first stood, or 0 if it is new."""
    windows = pd.util.hash_array(codes)
    for half in 2 ** np.arange(WINDOW.bit_length() - 1):
        windows = pd.util.hash_array(windows[:-half]) + windows[half:]
    return np.arange(len(windows)) - first_rows(windows)
