"""Which row stands for its copies."""

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import Cells
from sureness._core.leaks.copies import accidental_patterns, case_numbers, first_of_each, first_rows
from sureness._core.leaks.doubled import undoubled
from sureness._core.leaks.pasted import unpasted
from sureness._core.rows import Array, BoolArray, IntArray

# A convention: equal rows are no mere copies if this share of them differ in their labels.
DISPUTED_SHARE = 0.25
# Conventions: a number is fine if it has more values than a price list, and chance explains at most
# this share of the repeats.
FEWEST_VALUES, NATURAL_SHARE = 50, 0.1


def without_copies(
    cells: Cells, patterns: IntArray, truth: Array | None, classes: int, tested: BoolArray
) -> tuple[IntArray, IntArray]:
    """Return the row that stands for each, and numbers that accidentally equal rows share."""
    own = np.arange(len(patterns))
    if patterns.max() + 1 == len(patterns):
        return own, own
    cases = case_numbers(patterns, truth)
    once = np.flatnonzero(unpasted(cells, patterns, cases, truth))
    originals = first_rows(cases)
    originals[once] = once
    if truth is not None and not classes:
        copied = _copied(cells, patterns, cases, truth, once)
        originals = np.where(copied, first_rows(cases), originals)
        once = np.flatnonzero(originals == own)
    if truth is not None:
        thinned = undoubled(
            cells.take(once), patterns[once], cases[once], truth[once], tested[once]
        )
        originals[once], once = once[thinned], once[np.unique(thinned)]
    accidental = accidental_patterns(cells.take(once), patterns[once])[patterns]
    # Equal rows with different labels are several opinions, or measurements, of one subject.
    agreed = np.bincount(patterns[first_of_each(cases)])[patterns] == 1
    # Where that is common, so are those that agree. Thinning them would leave the hard rows.
    disputed = np.unique(patterns[accidental & ~agreed])
    if len(disputed) < DISPUTED_SHARE * len(np.unique(patterns[accidental])):
        originals = np.where(accidental & agreed, first_rows(patterns), originals)
    return originals, np.where(accidental, first_rows(patterns), originals)


def _copied(
    cells: Cells, patterns: IntArray, cases: IntArray, truth: Array, rows: IntArray
) -> BoolArray:
    """Mark the cases that repeat among `rows`, where features meet by chance and numbers don't.

    That takes a number which the features don't settle, and which is so fine that it leaves few
    repeats to chance. Else the rare cases alone would be thinned, which changes the mix.
    """
    none = np.zeros(len(cases), dtype=bool)
    # A few blanks or slips must not hide that equal features give an equal number.
    is_settled = cases.max() - patterns.max() < DISPUTED_SHARE * (len(rows) - cases.max())
    if is_settled or len(np.unique(truth)) < FEWEST_VALUES:
        return none
    copied = accidental_patterns(cells.with_numbers(truth).take(rows), cases[rows])
    repeats = np.bincount(cases[rows]) - 1
    return copied[cases] if repeats[~copied].sum() <= NATURAL_SHARE * repeats.sum() else none


def at_random_places(originals: IntArray, cases: IntArray, tested: BoolArray | None) -> IntArray:
    """Let any of a row's scattered copies stand for it, and not always the first.

    Else a class that was copied more would gather at the top of the file, and look like drift.
    """
    rows = np.arange(len(originals))
    copies = np.flatnonzero((originals != rows) & (True if tested is None else ~tested))
    if not len(copies) or np.median(np.abs(copies - originals[copies])) < len(rows) / 20:
        return originals
    if len(copies) > 0.9 * (copies[-1] + 1 - copies[0]):  # appended, so the first is in its place
        return originals
    candidates = np.union1d(originals, copies[cases[copies] == cases[originals[copies]]])
    chosen, mixed = rows.copy(), np.random.default_rng(0).permutation(candidates)
    chosen[originals[mixed]] = mixed
    return chosen[originals]


def commonest_of_each(subjects: IntArray, truth: Array | None, tested: BoolArray) -> IntArray:
    """Return, for each row, one of its subject's rows that has their commonest label."""
    cases = case_numbers(subjects, truth)
    # In a file sorted by label, the first row would always settle a tie the same way.
    luck = pd.util.hash_array(first_rows(cases))
    order = np.lexsort((luck, -np.bincount(cases)[cases], tested, subjects))
    chosen = np.empty(len(subjects), dtype=np.intp)
    chosen[order] = order[first_rows(subjects[order])]
    return chosen
