"""Columns that name or number rows or subjects, and measure nothing."""

import re

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import Cells, distinct_values, some_strings
from sureness._core.leaks.copies import first_rows
from sureness._core.leaks.label_columns import explained_by_classes
from sureness._core.rows import Array, BoolArray, FloatArray, spread

_NAMES_A_SUBJECT = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|mrn|key|e-?mail)$|^id[\W_]|(code|serial|case)[ _]?(number|no)$"
    r"|^(patient|subject|participant|person|customer|user|speaker|client|student|employee|donor"
    r"|mouse|specimen|session|lot|batch|wafer)[ _]?(id|number|no|nr|code)?$)"
    r"|[a-z](Id|ID)$"
)
# These are ids only where no two rows share one: a theatre has rows too.
_NAMES_A_ROW = re.compile(r"(?i)(index|idx|no\.?|nr\.?|#|unnamed: ?\d+|(row|record)([ _]?n\w*)?)$")
# Ids of what new rows will meet again, if each has many rows.
_NAMES_A_CATALOGUE = re.compile(
    r"(?i)store|shop|merchant|branch|product|item|brand|categor|type|region|country|city|depart"
)
SAMPLE, MOST_SPARSE, MOST_TRIED = 400, 200, 30
# With fewer values a column holds categories, whatever it is called.
FEWEST_VALUES = 10
FEWEST_ROWS, UNIQUE = 20, 0.9
# The reader's name for where a file without a header has its serial numbers.
HEADERLESS_FIRST = "column1"
# An unnamed column marks subjects if it has this many values, this few rows have each, and their
# labels differ under this share as much as those of rows with the next value.
FEWEST_SUBJECTS, MOST_VISITS, LABEL_GAPS = 30, 20, 0.5
# The share of the other columns' variance that a batch explains, where a code explains none.
ALIKE = 0.1


def identifier_columns(cells: Cells, truth: Array | None, classes: int) -> list[int]:
    """Return the places of those that say so by their name, or that count the rows."""
    places, sample = cells.sample(spread(len(cells), SAMPLE), MOST_SPARSE)
    whole = (np.isnan(sample) | (sample == np.round(sample))).all(axis=0)
    found = [p for p in [*places[whole].tolist(), *cells.words] if _is_named_as_an_id(cells, p)]
    unique = distinct_values(sample) >= max(FEWEST_ROWS, UNIQUE * len(sample))
    for place in places[whole & unique & np.isfinite(sample).all(axis=0)].tolist():
        column = cells.column(place).to_numpy()
        if place not in found and _numbers_rows(cells.name(place), column, truth, classes):
            found.append(place)
    return sorted(found)


def restarts_in_test(cells: Cells, place: int, tested: BoolArray | None) -> bool:
    """Tell a bare id that counts the data's rows, and the test set's again from the start."""
    if tested is None or not tested.any() or cells.name(place).strip().casefold() != "id":
        return False
    column = pd.to_numeric(cells.column(place), errors="coerce").to_numpy(float, na_value=np.nan)
    sides = np.sort(column[~tested]), np.sort(column[tested])
    return all(np.array_equal(ids - (ids[:1] == 1), np.arange(len(ids))) for ids in sides)


def subject_columns(cells: Cells, truth: Array, classes: int) -> list[int]:
    """Return those whose many repeated values each have a label of their own, the clearest first.

    That is a code, or a subject's own figure that a join has repeated. In a measurement, the
    next value has as like a label as the same one.
    """
    places, sample = cells.sample(spread(len(cells), SAMPLE), MOST_SPARSE)
    many = distinct_values(sample) >= max(FEWEST_SUBJECTS, min(len(cells) / MOST_VISITS, 200))
    mixed = np.random.default_rng(0).permutation(len(cells))  # the file may be sorted by label
    usual = label_gaps(truth[mixed], classes).mean()
    found = {}
    for place in [*places[many][:MOST_TRIED].tolist(), *cells.words]:
        column = cells.column(place)
        listed = _NAMES_A_CATALOGUE.search(cells.name(place))
        if (
            listed
            or column.dtype.kind == "M"
            or (place in cells.words and not some_strings(column))
        ):
            continue
        if (
            not max(FEWEST_SUBJECTS, len(column) / MOST_VISITS)
            <= column.nunique()
            <= UNIQUE * len(column)
        ):
            continue
        codes = pd.factorize(column, sort=place not in cells.words)[0]
        order = mixed[codes[mixed].argsort(kind="stable")][np.count_nonzero(codes < 0) :]
        # A value that many rows have, such as 0, is no subject's.
        order = order[np.bincount(codes[order])[codes[order]] <= 5 * MOST_VISITS]
        gaps, same = label_gaps(truth[order], classes), np.diff(codes[order]) == 0
        if np.count_nonzero(same) < max(FEWEST_SUBJECTS, (1 - UNIQUE) * len(codes)):
            continue
        others = usual if place in cells.words else min(gaps[~same].mean(), usual)
        error = gaps.std() * np.sqrt(1 / same.sum() + 1 / (~same).sum())
        if gaps[same].mean() < min(LABEL_GAPS * others, others - 4 * error):
            found[place] = gaps[same].mean()
    return sorted(found, key=found.__getitem__)


def batch_columns(cells: Cells, truth: Array, classes: int) -> list[int]:
    """Return the columns of words whose values each have one label, and rows alike besides.

    Such a value is a lot or an animal. The rows under a code of the label differ as others do.
    """
    rows, found = np.random.default_rng(0).permutation(len(cells))[: 5 * SAMPLE], []
    label = truth.reshape(len(truth), -1)[rows, 0]
    for place, column in cells.words.items():
        codes, levels = pd.factorize(column.iloc[rows], use_na_sentinel=False)
        if (
            not max(FEWEST_VALUES, 3 * classes) <= len(levels) <= len(rows) / 5
            or column.dtype.kind == "M"
            or _NAMES_A_CATALOGUE.search(cells.name(place))
            or (label != label[first_rows(codes)]).mean() > 0.005
        ):
            continue
        numbers = pd.DataFrame(cells.sample(rows, MOST_SPARSE)[1])
        within = numbers - numbers.groupby(label).transform("mean") if classes else numbers
        if within.size and explained_by_classes(within.to_numpy(), codes).mean() > ALIKE:
            found.append(place)
    return found


def _is_named_as_an_id(cells: Cells, place: int) -> bool:
    name = cells.name(place).strip()
    of_rows = _NAMES_A_ROW.match(name)
    if not (of_rows or _NAMES_A_SUBJECT.search(name)) or place in cells.texts + cells.images:
        return False
    column = cells.column(place)
    values = column.nunique()
    if of_rows:
        return bool(values >= max(FEWEST_VALUES, UNIQUE * len(column)))
    listed = _NAMES_A_CATALOGUE.search(name) and values < len(column) / MOST_VISITS
    return values >= FEWEST_VALUES and column.dtype.kind != "M" and not listed


def _numbers_rows(name: str, column: FloatArray, truth: Array | None, classes: int) -> bool:
    """Tell a counter, or serial numbers, among whole numbers."""
    values, firsts = np.unique(column, return_index=True)
    if len(values) < UNIQUE * len(column):
        return False
    if name == HEADERLESS_FIRST and np.median(values) > 1e5 and (values % 10 == 0).mean() < 0.5:
        return True
    counts = bool((np.diff(values) == 1).mean() >= 0.8)
    if truth is None:
        return counts
    rises = np.diff(truth.reshape(len(truth), -1)[firsts, 0])
    if classes:  # the rows of a file that was sorted by class, or some of them
        return counts or int(np.count_nonzero(rises)) < classes < len(values) / 10
    # Beside a number, 1, 2, 3 may be the very input, such as a day or a dose.
    return bool(max((rises >= 0).mean(), (rises <= 0).mean()) > 0.99) and _is_rough(rises)


def _is_rough(rises: FloatArray) -> bool:
    """Sorted values rise in uneven steps, where a function of the counter rises smoothly."""
    return bool(np.median(np.abs(np.diff(rises))) >= 0.2 * np.median(np.abs(rises)))


def label_gaps(labels: Array, classes: int) -> FloatArray:
    """Return how far each label lies from the next: 0 or 1 for classes."""
    steps = np.diff(labels.reshape(len(labels), -1)[:, 0])
    return (steps != 0) * 1.0 if classes else np.abs(steps)
