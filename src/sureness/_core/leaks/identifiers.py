"""Columns that name or number rows or subjects, and measure nothing."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import Cells, distinct_values, some_strings
from sureness._core.rows import Array, FloatArray, spread

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|mrn|key)$|^id[\W_]"
    r"|^(index|idx|row|no\.?|nr\.?|#|unnamed: ?\d+)$"
    r"|(code|row|serial|case|record)[ _]?(number|no|nr)$"
    r"|^(patient|subject|participant|person|customer|user|speaker)[ _]?(id|number|no|nr|code)?$)"
    r"|[a-z](Id|ID)$"
)
SAMPLE, MOST_SPARSE = 400, 200
# With fewer values a column holds categories, whatever it is called.
FEWEST_VALUES = 10
FEWEST_ROWS, UNIQUE = 20, 0.9
# The reader's name for where a file without a header has its serial numbers.
HEADERLESS_FIRST = "column1"
# An unnamed column marks subjects if it has this many values, this few rows have each, and rows
# with one value agree in their label this often.
FEWEST_SUBJECTS, MOST_VISITS, AGREEMENT = 30, 50, 0.95


def identifier_columns(cells: Cells, truth: Array | None, classes: int) -> list[int]:
    """Return the places of those that say so by their name, or that count the rows."""
    places, sample = cells.sample(spread(len(cells), SAMPLE), MOST_SPARSE)
    whole = ~(np.abs(sample - np.round(sample)) > 0).any(axis=0)
    found = [
        place
        for place in [*places[whole].tolist(), *cells.words]
        if _ID_NAME.search(cells.name(place).strip())
        and place not in cells.texts + cells.images
        and cells.column(place).dtype.kind != "M"
        and cells.column(place).nunique() >= FEWEST_VALUES
    ]
    unique = distinct_values(sample) >= max(FEWEST_ROWS, UNIQUE * len(sample))
    for place in places[whole & unique & np.isfinite(sample).all(axis=0)].tolist():
        column = cells.column(place).to_numpy()
        if place not in found and _numbers_rows(cells.name(place), column, truth, classes):
            found.append(place)
    return sorted(found)


def subject_columns(cells: Cells, truth: Array, classes: int) -> Iterator[int]:
    """Yield those whose many repeated values each have their own label, in no order."""
    places, sample = cells.sample(spread(len(cells), SAMPLE), MOST_SPARSE)
    whole = ~(np.abs(sample - np.round(sample)) > 0).any(axis=0)
    many = distinct_values(sample) >= max(FEWEST_SUBJECTS, min(len(cells) / MOST_VISITS, 200))
    for place in [*places[whole & many].tolist(), *cells.words]:
        column = cells.column(place)
        if column.dtype.kind == "M" or (place in cells.words and not some_strings(column)):
            continue
        codes, values = pd.factorize(column, sort=place not in cells.words)
        if not max(FEWEST_SUBJECTS, len(codes) / MOST_VISITS) <= len(values) <= len(codes) / 2:
            continue
        order = codes.argsort(kind="stable")[np.count_nonzero(codes < 0) :]
        gaps, same = _label_gaps(truth[order], classes), np.diff(codes[order]) == 0
        usual = _label_gaps(np.random.default_rng(0).permutation(truth[order]), classes).mean()
        # Neighbouring values of a measurement have like labels too, and those of a code don't.
        unordered = place in cells.words or gaps[~same].mean() > usual / 2
        if same.any() and unordered and gaps[same].mean() < (1 - AGREEMENT) * usual:
            yield place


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


def _label_gaps(labels: Array, classes: int) -> FloatArray:
    steps = np.diff(labels.reshape(len(labels), -1)[:, 0])
    return (steps != 0) * 1.0 if classes else np.abs(steps)
