"""A table, or a block of its rows, that was pasted in again: it shows whatever the natural repeats.

`patterns` number the rows by their features, and `cases` by features and label together.
"""

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import MANY_VALUES, Cells
from sureness._core.leaks.copies import block_hashes, case_numbers, first_rows
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray

# That this many different rows all stand a multiple of k times has a chance under 1 in 4,000.
FEWEST_TILED = 12
# Conventions: the chance that a file shows a pasted block by luck, and the rows before it that
# show how often a case is new there.
BLOCK_RISK, NEARBY_ROWS = 1e-4, 200
# Stretches are matched by windows of so many rows, a power of 2.
WINDOW = 8
# Conventions: a later export corrects about this share of the rows, and at most this share.
CORRECTED_SHARE, MOST_CORRECTED = 0.02, 0.15
# A convention: a smaller share of the rows hardly moves a score, and may be a family's or a firm's.
LEAST_PASTED = 0.02
# Conventions: in the first so many rows, a cycle passes so many values so many times, and this
# share of its windows are unbroken.
CYCLE_ROWS, FEWEST_TURNS, REGULAR_SHARE = 5_000, 4, 0.4


def unpasted(cells: Cells, patterns: IntArray, cases: IntArray, truth: Array | None) -> BoolArray:
    """Mark the rows that are left without what was pasted."""
    counts = np.bincount(cases)
    times = np.gcd.reduce(counts) if len(counts) >= FEWEST_TILED else 1
    if times > 1:
        kept = pd.Series(cases).groupby(cases).cumcount().to_numpy() < counts[cases] // times
    elif not _has_a_cycle(cells):
        kept = ~(_in_runs_of_repeats(cases) | _in_repeated_stretches(cases, _of_order(cases)))
    else:
        kept = ~_in_repeated_stretches(cases, _of_labels(patterns, cases, truth))
    if not kept.all() and len(counts) == patterns.max() + 1 and _is_factorial(cells, len(counts)):
        kept[:] = True  # a truth table, from which new rows can only come too
    return kept


def _is_factorial(cells: Cells, patterns: int) -> bool:
    levels = [len(pd.unique(key)) for key in block_hashes(cells)]
    return len(levels) > 1 and np.prod(levels, dtype=float) == patterns


def _has_a_cycle(cells: Cells) -> bool:
    """Tell a calendar or a design, whose rows come again in their order without being copies."""
    for column in block_hashes(cells.take(np.arange(min(len(cells), CYCLE_ROWS)))):
        codes = pd.factorize(column)[0]
        steps = codes[np.diff(codes, prepend=-1) != 0]
        if len(steps) >= max(FEWEST_TURNS * np.bincount(steps).max(), WINDOW):
            firsts = _first_windows(steps)
            if np.mean(np.bincount(firsts)[firsts] >= FEWEST_TURNS) >= REGULAR_SHARE:
                return True
    return False


def _in_runs_of_repeats(cases: IntArray) -> BoolArray:
    """Mark the runs of repeats that are too long for the chance that a row is a new case.

    That chance is the share of earlier rows that are still unique (Good, 1953). A sorted file has
    it in stretches, so it is taken from the nearest rows as well as from all.
    """
    repeats, pasted = pd.Index(cases).duplicated(), np.zeros(len(cases), dtype=bool)
    runs = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2)
    repeated_at = np.full(cases.max() + 1, len(cases))
    np.minimum.at(repeated_at, cases[repeats], np.flatnonzero(repeats))

    def is_luck(first: int, start: int, length: int) -> bool:
        # Any run begins after a new case, so that one is no evidence.
        unique = np.count_nonzero(repeated_at[cases[first:start]] >= start) - 1
        return bool((1 + length / (start - first)) ** -unique > BLOCK_RISK / len(runs))

    for start, end in runs[runs[:, 1] - runs[:, 0] >= MANY_VALUES].tolist():
        length = len(pd.unique(cases[start:end]))  # since sorting puts equal rows together
        if length >= MANY_VALUES and not is_luck(max(start - NEARBY_ROWS, 0), start, length):
            pasted[start:end] = not is_luck(0, start, length)
    return pasted


def _in_repeated_stretches(cases: IntArray, surprise: FloatArray) -> BoolArray:
    """Mark the stretches that repeat an earlier one row for row, beyond luck.

    An equal window is a seed, which is extended past corrected rows to the peak of its evidence.
    A row's `surprise` is minus the log of its chance.
    """
    rows, firsts = np.arange(len(cases)), _first_windows(cases)
    seeds = rows - np.append(firsts, rows[len(firsts) :])
    lags = seeds[np.maximum.accumulate(np.where(seeds, rows, 0))]
    pasted, equal = np.zeros(len(cases), dtype=bool), cases == cases[rows - lags]
    if not len(starts := np.flatnonzero(np.diff(lags, prepend=0))):
        return pasted
    evidence = np.where(equal, surprise, np.log(CORRECTED_SHARE)).cumsum()
    # Any two rows might have begun such a pair of stretches.
    least = evidence[starts - 1] + np.log(len(cases) ** 2 / BLOCK_RISK)
    spans = np.transpose([starts, np.append(starts[1:], len(cases))])
    for start, end in spans[np.maximum.reduceat(evidence, starts) > least].tolist():
        own = slice(start, end - evidence[start:end][::-1].argmax())
        if equal[own].mean() >= 1 - MOST_CORRECTED:
            pasted[own] = equal[own]
    return pasted & (pasted.mean() >= LEAST_PASTED)


def _of_order(cases: IntArray) -> FloatArray:
    """Return each case's surprise after the one before it, by all rows but itself and one copy."""
    before = np.roll(cases, 1)
    pairs = pd.factorize(before * len(cases) + cases)[0]
    seen, same = ((np.bincount(each)[each] - 2).clip(0) for each in (before, pairs))
    return np.asarray(np.log((seen + 1) / (same + np.bincount(cases)[cases] / len(cases))))


def _of_labels(patterns: IntArray, cases: IntArray, truth: Array | None) -> FloatArray:
    """Return each label's surprise for its features, which is all that a design leaves to chance.

    One that goes on as in the row before has none, since a subject or a season may hold it so.
    """
    labels = case_numbers(np.zeros_like(cases), truth)
    alike, agreeing = (np.bincount(each)[each] for each in (patterns, cases))
    return np.asarray(np.log(alike / agreeing) * (np.diff(labels, prepend=labels[0]) != 0))


def _first_windows(codes: IntArray) -> IntArray:
    """Return where the window that starts at each row first stood."""
    windows = pd.util.hash_array(codes)
    for half in 2 ** np.arange(WINDOW.bit_length() - 1):
        windows = pd.util.hash_array(windows[:-half]) + windows[half:]
    return first_rows(windows)
