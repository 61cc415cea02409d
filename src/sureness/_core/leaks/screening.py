"""One pass over a verb's data that decides what to leave out, and which rows belong together."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import Cells
from sureness._core.leaks.copies import case_numbers, first_of_each, first_rows, row_patterns
from sureness._core.leaks.identifiers import (
    UNIQUE,
    identifier_columns,
    restarts_in_test,
)
from sureness._core.leaks.label_columns import restating_columns
from sureness._core.leaks.near_copies import ImageVectors
from sureness._core.leaks.originals import (
    at_random_places,
    commonest_of_each,
    without_copies,
)
from sureness._core.leaks.series import block_rows
from sureness._core.leaks.subjects import (
    find_subject_column,
    nests,
    with_near_copies,
    with_shared_values,
)
from sureness._core.leaks.totals import total_rows
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.streams import permanent_numbers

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

    def random_cases(self, rows: IntArray, hashes: Array) -> IntArray:
        """Thin a random sample of `rows` to a random sample of the cases, as their originals.

        Sampling rows is size-biased towards cases with many copies. So a case is kept with the
        chance that is the sampled share of its copies, by a permanent number from its hash.
        """
        cases, sampled = np.unique(self.originals[rows], return_counts=True)
        numbers = permanent_numbers(hashes[cases], np.uint64(1))
        return cases[numbers * np.bincount(self.originals)[cases] <= sampled]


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
    shared = [place for place in shared if not restarts_in_test(cells, place, asked.tested)]

    originals = subjects = np.arange(len(rows))
    subject_column, block, grouped = None, None, False
    if not asked.keep_rows:
        tested = np.zeros(len(rows), dtype=bool) if asked.tested is None else asked.tested
        originals, subjects = without_copies(features, patterns, truth, classes, tested)
    if not (asked.keep_rows or asked.in_time):
        subjects = with_near_copies(features, patterns, subjects, truth, classes, asked.images)
        kept = np.flatnonzero(originals == np.arange(len(rows)))
        if asked.groups is None:
            subject_column = find_subject_column(
                cells.take(kept), shared, restating, _at(truth, kept), classes, asked.keep
            )
        if subject_column is not None:
            column = cells.column(subject_column)
            subjects = with_shared_values(subjects, column, subject_column in ids)
        elif truth is not None and asked.groups is None and not np.any(asked.tested):
            block = block_rows(features.take(kept), truth[kept], classes)
            if block is not None:
                subjects = first_rows(kept.searchsorted(originals) // block)
        originals, grouped = _kept_apart(originals, subjects, truth, subject_column, asked)
    if truth is not None and asked.groups is None and not asked.in_time:
        originals = at_random_places(originals, case_numbers(patterns, truth), asked.tested)
    # An id that many rows share, and that no split keeps whole, is a category like any other.
    whole = subjects if asked.groups is None else asked.groups
    categories = [
        place
        for place in shared
        if cells.column(place).nunique() < UNIQUE * len(distinct)
        and (asked.in_time or not nests(cells.column(place), whole))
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
        subjects=of_all_rows(first_rows(subjects)),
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
    firsts, kept = first_rows(subjects), originals == np.arange(len(originals))
    tested = np.zeros(len(kept), dtype=bool) if asked.tested is None else asked.tested
    related = pd.Index(subjects[kept & ~tested]).duplicated(keep=False).mean()
    grouped = bool(related >= GROUPED_SHARE or (related and subject_column is not None))
    if asked.groups is None and not grouped and subject_column is None:
        return commonest_of_each(subjects, truth, tested), False
    elsewhere = tested != tested[firsts]
    if asked.groups is not None:
        elsewhere |= asked.groups != asked.groups[firsts]
    return np.where(elsewhere, firsts, originals), grouped and asked.groups is None


def _at(values: Array | None, rows: IntArray) -> Any:
    return None if values is None else values[rows]
