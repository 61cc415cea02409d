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
WINDOW = 16
# A convention: a later export corrects about this share of the rows.
CORRECTED_SHARE = 0.02
# Conventions: in the first so many rows, a cycle passes so many values so many times, and this
# share of its steps are the usual ones.
CYCLE_ROWS, FEWEST_TURNS, REGULAR_SHARE = 5_000, 4, 0.9


def unpasted(cells: Cells, patterns: IntArray, cases: IntArray, truth: Array | None) -> BoolArray:
    """Mark the rows that are left without what was pasted."""
    counts = np.bincount(cases)
    times = np.gcd.reduce(counts) if len(counts) >= FEWEST_TILED else 1
    if times > 1:
        kept = pd.Series(cases).groupby(cases).cumcount().to_numpy() < counts[cases] // times
    else:
        is_designed = _has_a_cycle(cells)
        kept = np.ones(len(cases), dtype=bool) if is_designed else ~_in_runs_of_repeats(cases)
        if truth is not None and len(counts) > patterns.max() + 1:
            kept &= ~_in_repeated_stretches(cases, _surprise(patterns, cases, truth, is_designed))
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
        values = int(steps.max()) + 1
        if len(steps) >= FEWEST_TURNS * max(values, np.bincount(steps).max()):
            usual = pd.DataFrame({"from": steps[:-1], "to": steps[1:]}).value_counts()
            if usual.groupby(level="from").max().sum() >= REGULAR_SHARE * len(steps):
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
    """Mark the stretches that repeat an earlier one row for row, with labels beyond luck.

    An equal window is a seed, which is extended past corrected rows to the peak of its evidence,
    as in BLAST (Altschul and others, 1990).
    """
    rows, seeds = np.arange(len(cases)), _lags(cases)
    seeds = np.append(seeds, np.zeros(len(cases) - len(seeds), dtype=np.intp))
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
        if len(pd.unique(cases[own])) >= MANY_VALUES:  # else a short cycle
            pasted[own] = equal[own]
    return pasted


def _surprise(patterns: IntArray, cases: IntArray, truth: Array, is_designed: bool) -> FloatArray:
    """Return minus the log of each label's chance, going by the rows with its features.

    A row and one copy are left out of that, except in a design, whose features may settle the label
    however seldom they recur. A label that goes on as in the row before is no surprise, since a
    subject or a season may hold it so.
    """
    labels = case_numbers(np.zeros_like(cases), truth)
    alike, agreeing, usual = (np.bincount(each)[each] for each in (patterns, cases, labels))
    if not is_designed:
        alike, agreeing = (alike - 2).clip(0) + 1, (agreeing - 2).clip(0) + usual / len(labels)
    return np.asarray(np.log(alike / agreeing) * (np.diff(labels, prepend=labels[0]) != 0))


def _lags(codes: IntArray) -> IntArray:
    """Return how far back the window that starts at each row first stood, or 0 if it is new."""
    windows = pd.util.hash_array(codes)
    for half in 2 ** np.arange(WINDOW.bit_length() - 1):
        windows = pd.util.hash_array(windows[:-half]) + windows[half:]
    return np.arange(len(windows)) - first_rows(windows)
