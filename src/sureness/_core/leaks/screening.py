"""One pass over a verb's data that decides what to leave out, and which rows belong together."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import refusal
from sureness._core.leaks.cells import MOST_ROWS_A_TEXT, Cells
from sureness._core.leaks.copies import accidental_patterns, first_of_each, row_patterns, untiled
from sureness._core.leaks.identifiers import (
    MOST_VISITS,
    UNIQUE,
    identifier_columns,
    subject_columns,
)
from sureness._core.leaks.label_columns import restating_columns
from sureness._core.leaks.near_copies import ImageVectors, components, near_copies
from sureness._core.leaks.series import block_rows
from sureness._core.leaks.totals import total_rows
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.text import listed

# Where fewer rows than this share have a near copy, one row stands for each subject. Groups would
# keep the others for training, which isn't worth a plan in whole groups.
GROUPED_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class Screening:
    """What the caller has settled. `keep` are the places of columns that stay in any case.

    With `keep_rows` each row is an independent case. Under `in_time`, a subject who comes again is
    what the model will meet, and so no leak. `curves` is as for `restating_columns`. `groups` and
    `tested`, which marks the rows of a fixed test set, have a value for each row.
    """

    keep: frozenset[int] = frozenset()
    keep_rows: bool = False
    groups: IntArray | None = None
    tested: BoolArray | None = None
    in_time: bool = False
    curves: bool = True
    images: ImageVectors = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Leaks:
    """What was found. Columns go by their places, and each array has a value for every row.

    Attributes
    ----------
    originals
        The row that stands for each: itself, unless it is a copy.
    subjects
        Numbers the rows that are not independent alike: copies, near copies, and rows with one
        value in a `subject_column`, or in one of a series' blocks of `block_rows`. They are
        `grouped` if several rows of a subject are kept.
    """

    restating: tuple[int, ...]
    identifiers: tuple[int, ...]
    subject_column: int | None
    block_rows: int | None
    totals: BoolArray
    originals: IntArray
    subjects: IntArray
    grouped: bool

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(sorted(self.restating + self.identifiers))

    @cached_property
    def copies(self) -> BoolArray:
        return self.originals != np.arange(len(self.originals))

    @cached_property
    def left_out(self) -> BoolArray:
        return self.copies | self.totals


def find_leaks(cells: Cells, truth: Array | None, classes: int, asked: Screening) -> Leaks:
    """`truth` has class numbers, or values where there are no `classes`. None is no labels."""
    totals = np.zeros(len(cells), dtype=bool)
    if not asked.keep_rows:
        totals = total_rows(cells, None if classes else truth)
    rows = np.flatnonzero(~totals)
    asked = replace(asked, groups=_at(asked.groups, rows), tested=_at(asked.tested, rows))
    cells, truth = cells.take(rows), _at(truth, rows)
    if classes and truth is not None:  # totals may have been a class
        truth = np.unique(truth, return_inverse=True)[1]
        classes = int(truth.max()) + 1

    patterns = row_patterns(cells)
    distinct = first_of_each(patterns)
    restating, ids = _leaking_columns(cells, distinct, truth, classes, asked)
    features = cells.without(ids + restating)
    if ids or restating:
        patterns = row_patterns(features)
    shared = [p for p in ids if cells.column(p).iloc[distinct].dropna().duplicated().any()]

    originals = subjects = np.arange(len(rows))
    subject_column, block, grouped = None, None, False
    if not asked.keep_rows:
        originals, subjects = _copies(features, patterns, truth)
    if not (asked.keep_rows or asked.in_time):
        subjects = _with_near_copies(features, patterns, subjects, truth, classes, asked)
        kept = np.flatnonzero(originals == np.arange(len(rows)))
        if asked.groups is None:
            blanked = cells.without(restating).take(kept)
            subject_column = _subject_column(blanked, shared, _at(truth, kept), classes, asked)
        if subject_column is not None:
            codes = pd.factorize(cells.column(subject_column))[0]
            usual = np.bincount(codes + 1)[codes + 1] > max(5 * MOST_VISITS, len(codes) / 10)
            subjects = _joined(subjects, np.where(usual & (subject_column not in ids), -1, codes))
        elif truth is not None and asked.groups is None and not np.any(asked.tested):
            block = block_rows(features.take(kept), truth[kept], classes)
            if block is not None:
                subjects = _firsts(kept.searchsorted(originals) // block)
        originals, grouped = _kept_apart(originals, subjects, truth, subject_column, asked)
    if truth is not None and asked.groups is None and not asked.in_time:
        originals = _at_random_places(originals, _cases(patterns, truth), asked.tested)
    # An id that many rows share, and that no split keeps whole, is a category like any other.
    whole = subjects if asked.groups is None else asked.groups
    categories = [
        place
        for place in shared
        if cells.column(place).nunique() < UNIQUE * len(distinct)
        and (asked.in_time or not _nests(cells.column(place), whole))
    ]

    def of_all_rows(positions: IntArray) -> IntArray:
        every = np.arange(len(totals))
        every[rows] = rows[positions]
        return every

    return Leaks(
        restating=tuple(restating),
        identifiers=tuple(place for place in ids if place not in categories),
        subject_column=subject_column,
        block_rows=block,
        totals=totals,
        originals=of_all_rows(originals),
        subjects=of_all_rows(_firsts(subjects)),
        grouped=grouped,
    )


def _leaking_columns(
    cells: Cells, distinct: IntArray, truth: Array | None, classes: int, asked: Screening
) -> tuple[list[int], list[int]]:
    """Return the columns that restate the label, and the identifiers."""
    ids = identifier_columns(cells.take(distinct), _at(truth, distinct), classes)
    found = [] if truth is None else restating_columns(cells, truth, classes, curves=asked.curves)
    restating = [place for place in found if place not in asked.keep and place not in ids]
    ids = [place for place in ids if place not in asked.keep]
    if len(ids) + len(restating) < len(cells.places):
        return restating, ids
    return [], ids if restating else []  # with nothing else to learn from, they are meant


def _kept_apart(
    originals: IntArray,
    subjects: IntArray,
    truth: Array | None,
    subject_column: int | None,
    asked: Screening,
) -> tuple[IntArray, bool]:
    """Leave no subject on two sides of a split. Return the originals, and whether groups must."""
    firsts, kept = _firsts(subjects), originals == np.arange(len(originals))
    tested = np.zeros(len(kept), dtype=bool) if asked.tested is None else asked.tested
    related = pd.Index(subjects[kept & ~tested]).duplicated(keep=False).mean()
    grouped = bool(related >= GROUPED_SHARE or (related and subject_column is not None))
    if asked.groups is None and not grouped and subject_column is None:
        return _commonest(subjects, truth, tested), False
    elsewhere = tested != tested[firsts]
    if asked.groups is not None:
        elsewhere |= asked.groups != asked.groups[firsts]
    return np.where(elsewhere, firsts, originals), grouped and asked.groups is None


def _at_random_places(originals: IntArray, cases: IntArray, tested: BoolArray | None) -> IntArray:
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


def _copies(cells: Cells, patterns: IntArray, truth: Array | None) -> tuple[IntArray, IntArray]:
    """Return the row that stands for each, and numbers that accidentally equal rows share."""
    own = np.arange(len(patterns))
    if patterns.max() + 1 == len(patterns):
        return own, own
    cases = _cases(patterns, truth)
    once = np.flatnonzero(untiled(cells, patterns, cases))
    originals = _firsts(cases)
    originals[once] = once
    accidental = accidental_patterns(cells.take(once), patterns[once])[patterns]
    # Equal rows with different labels are several opinions, or measurements, of one subject.
    agreed = np.bincount(patterns[first_of_each(cases)])[patterns] == 1
    originals = np.where(accidental & agreed, _firsts(patterns), originals)
    return originals, np.where(accidental, _firsts(patterns), originals)


def _with_near_copies(
    cells: Cells,
    patterns: IntArray,
    subjects: IntArray,
    truth: Array | None,
    classes: int,
    asked: Screening,
) -> IntArray:
    distinct = first_of_each(patterns)
    pairs = near_copies(cells.take(distinct), _at(truth, distinct), classes, asked.images)
    if pairs.size:
        near = components(len(distinct), pairs)
        alone = np.bincount(near)[near] == 1
        subjects = _joined(subjects, np.where(alone, -1, near)[patterns])
    for place in cells.texts + cells.images if len(cells.places) > 1 else ():
        subjects = _joined(subjects, _shared_contents(cells, place))
    return subjects


def _shared_contents(cells: Cells, place: int) -> IntArray:
    """Number the rows that have one long text or image, whatever else they have; others get -1."""
    codes = pd.factorize(cells.contents(place))[0]
    if codes.max() < len(codes) / MOST_ROWS_A_TEXT:
        return np.full(len(codes), -1)
    return np.where(cells.is_long_or_image(place), codes, -1)


def _subject_column(
    cells: Cells, ids: list[int], truth: Array | None, classes: int, asked: Screening
) -> int | None:
    """Return the id that different rows share: of nested ones, the widest."""
    found = [place for place in ids if cells.column(place).dropna().duplicated().any()]
    if not found and truth is not None and len(cells.places) > 1:
        unnamed = subject_columns(cells, truth, classes)
        return next((place for place in unnamed if place not in asked.keep), None)
    found.sort(key=lambda place: cells.column(place).nunique())
    if not found:
        return None
    widest = pd.factorize(cells.column(found[0]))[0]
    if not all(_nests(cells.column(place), widest) for place in found[1:]):
        raise refusal(
            "Rows share their ids in {columns}, and a model may score well by knowing them. Will "
            "new rows have new ids? Name the column for which they will in `--groups|groups`. If "
            "there is none, name all in `--keep|keep`.",
            columns=listed(map(cells.name, found)),
        )
    return found[0]


def _nests(column: pd.Series, groups: IntArray) -> bool:
    """Tell whether nearly every value lies within one group."""
    spans = pd.Series(groups).groupby(pd.factorize(column)[0]).nunique().drop(-1, errors="ignore")
    return bool((spans == 1).mean() >= UNIQUE)


def _joined(subjects: IntArray, shared: IntArray) -> IntArray:
    """Join the subjects whose rows have the same number in `shared`, where -1 is none."""
    rows = np.flatnonzero(shared >= 0)
    pairs = np.array([subjects[rows], subjects[rows[_firsts(shared[rows])]]])
    return components(len(subjects), pairs)[subjects]


def _commonest(subjects: IntArray, truth: Array | None, tested: BoolArray) -> IntArray:
    """Return, for each row, one of its subject's rows that has their commonest label."""
    cases = _cases(subjects, truth)
    # In a file sorted by label, the first row would always settle a tie the same way.
    luck = pd.util.hash_array(_firsts(cases))
    order = np.lexsort((luck, -np.bincount(cases)[cases], tested, subjects))
    chosen = np.empty(len(subjects), dtype=np.intp)
    chosen[order] = order[_firsts(subjects[order])]
    return chosen


def _cases(patterns: IntArray, truth: Array | None) -> IntArray:
    """Number the rows by their pattern and label together."""
    if truth is None:
        return pd.factorize(patterns)[0]
    labels = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(truth), index=False))[0]
    return pd.factorize(patterns * (labels.max() + 1) + labels)[0]


def _firsts(codes: IntArray) -> IntArray:
    """Return the position of the first row that has each row's code."""
    return first_of_each(codes)[pd.factorize(codes)[0]]


def _at(values: Array | None, rows: IntArray) -> Any:
    return None if values is None else values[rows]
