"""Which orders of a table's rows may be their order in time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import named_columns
from sureness._core.dates import looks_like_a_date
from sureness._core.errors import InputError
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.times import Times

MOST_COLUMNS = 2_000
MOST_DATES = 3
# A column whose equal values stand together is a sort key up to this many values.
MOST_LEVELS = 100
# A sort key may be out of order in this share of its steps, as after rows were appended.
STRAY_STEPS = 0.05
# Conventions: labels with so few runs a class are sorted as they stand. Others are searched for up
# to so many sorted batches, in which this share of the labels is expected to be wrong.
FEW_RUNS, MOST_BATCHES, STRAY_SHARE = 3, 8, 0.15
# A convention: so many classes that come in stretches, time and again, take a sort.
MANY_CLASSES = 4

_NAMES_A_DATE = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
_NAMES_A_PERIOD = re.compile(r"(?i)date|time|year|quarter|month|week|day|period")
_NAMES_A_BIRTH = re.compile(r"(?i)birth|born|(^|[\W_])dob($|[\W_])")
_NAMES_AN_ID = re.compile(r"(?i)(^|[\W_])(id|index|seq|no)($|[\W_])")
_UNNAMED = re.compile(r"(x|column)?\d+|t")


def date_ranks(X: Any) -> Iterator[tuple[Any, IntArray]]:
    """Yield each column of dates as ranks, with -1 where it has none. A birth is no row's time."""
    found = 0
    for name, values in named_columns(X, MOST_COLUMNS) if hasattr(X, "columns") else ():
        column, named = pd.Series(values), _NAMES_A_DATE.search(str(name))
        if _NAMES_A_BIRTH.search(str(name)) or (column.dtype.kind in "biuf" and not named):
            continue
        known = column.notna().to_numpy()
        first = column.iloc[known.argmax()]
        if known.mean() > 0.5 and (named or hasattr(first, "year") or looks_like_a_date(first)):
            with suppress(InputError):
                ranks = np.full(len(column), -1)
                ranks[known] = Times.of(column[known], int(known.sum())).ranks
                if ranks.max() > 0:
                    yield name, ranks
                    found += 1
        if found == MOST_DATES:
            return


def is_sorted(rows: Rows) -> bool:
    """Return whether a numeric label, a feature or a category, and so not time, set the order."""
    if rows.classes is None and _is_monotonic(rows.truth.reshape(len(rows), -1)[:, 0]):
        return True
    columns = named_columns(rows.X, MOST_COLUMNS)
    if isinstance(rows.X, list | pd.Series):
        columns = [("text", pd.Series(rows.X, dtype=object))]
    return any(_is_sort_key(str(name), pd.Series(values)) for name, values in columns)


def sorted_batches(rows: Rows, fitted: FloatArray) -> IntArray | None:
    """Return each row's batch, if the file is one or a few that are each sorted by class.

    That may be its true class, so some labels may stray. `fitted` are the features' class scores.
    """
    if rows.classes is None:
        return None
    labels, changes = rows.truth, np.count_nonzero(np.diff(rows.truth))
    is_plain = changes < FEW_RUNS * len(rows.classes)
    by_chance = len(labels) * (1 - ((np.bincount(labels) / len(labels)) ** 2).sum())
    if not is_plain and changes > by_chance - 2 * np.sqrt(by_chance):
        return None
    sorted_as = _stretches(labels)
    starts, classes = np.flatnonzero(np.diff(sorted_as, prepend=-1)), len(np.unique(sorted_as))
    batches, seen = np.zeros(len(labels), np.intp), set[int]()
    for start in starts if len(starts) >= 1.5 * classes else ():
        if sorted_as[start] in seen:
            batches[start:], seen = batches[start] + 1, set()
        seen.add(sorted_as[start])
    if batches[-1] >= MOST_BATCHES:
        return None
    is_plain |= batches[-1] > 0 and classes >= MANY_CLASSES
    return batches if is_plain or _are_wrong_labels(labels, sorted_as, fitted) else None


def _are_wrong_labels(labels: IntArray, sorted_as: IntArray, fitted: FloatArray) -> bool:
    """Tell whether the strays in a stretch have its features.

    Under a moving rule or after a top-up, they have those of their own labels.
    """
    is_stray, is_last = sorted_as != labels, np.cumsum(sorted_as[::-1] != sorted_as[-1])[::-1] == 0
    due = is_stray.mean() * is_last.sum()
    if is_stray[is_last].sum() < due - 3 * np.sqrt(due):
        return False  # wrong labels would reach the last rows too, unless those were appended
    centres = pd.DataFrame(fitted[~is_stray]).groupby(labels[~is_stray]).mean()
    to_stretch, to_label = (
        ((fitted[is_stray] - centres.reindex(each[is_stray]).to_numpy()) ** 2).sum(axis=1)
        for each in (sorted_as, labels)
    )
    return bool(not is_stray.any() or np.nansum(to_label - to_stretch) > 0)


def _stretches(labels: IntArray) -> IntArray:
    """Return the likeliest stretches of one class, by Viterbi's algorithm."""
    count = int(labels.max()) + 1
    stray, switch = np.log((1 / STRAY_SHARE - 1) * max(count - 1, 1)), np.log(len(labels))
    costs, starts = np.zeros(count), np.zeros(count, np.intp)
    best = np.empty((len(labels), 2), np.intp)  # the class and start of a stretch that ends here
    for place, label in enumerate(labels.tolist()):
        starts[costs > (anew := costs.min() + switch)] = place
        costs = np.minimum(costs, anew)
        costs[label] -= stray
        best[place] = (code := costs.argmin()), starts[code]
    found, end = np.empty_like(labels), len(labels)
    while end:
        code, start = best[end - 1]
        found[start:end], end = code, start
    return found


def _is_sort_key(name: str, column: pd.Series) -> bool:
    timed = _NAMES_A_PERIOD.search(name) or column.dtype.kind in "mM"
    birth = _NAMES_A_BIRTH.search(name)
    if not birth and (timed or looks_like_a_date(column.iloc[0])):
        return False
    try:
        codes, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
    except TypeError:  # cells that hold lists, or text beside numbers
        return False
    # A nearly constant column stands together by luck, or as a flag that came in late.
    if np.bincount(codes).max() >= 0.9 * len(codes) and len(levels) < 5:
        return False
    if len(levels) > MOST_LEVELS or len(levels) > len(codes) / 3:
        return _is_monotonic(codes) and bool(birth or not _numbers_the_rows(name, column))
    return bool(np.count_nonzero(np.diff(codes)) <= len(levels))


def _is_monotonic(values: Any) -> bool:
    steps = np.diff(values)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) < STRAY_STEPS * np.count_nonzero(steps))


def _numbers_the_rows(name: str, column: pd.Series) -> bool:
    """Tell a running id or a clock, which rise with time, from a feature that was sorted by."""
    if _NAMES_AN_ID.search(name):
        return True
    if column.dtype.kind not in "iuf":
        return bool(column.is_unique and column.astype(str).str.len().nunique() == 1)
    values = column.to_numpy(float, na_value=np.nan)
    even = np.linspace(values[0], values[-1], len(values))
    whole = column.is_unique and (values == values.round()).all()
    if not whole and not _UNNAMED.fullmatch(name):  # even steps of a dose are no clock
        return False
    return bool(np.abs(values - even).max() <= (0.05 if whole else 0.002) * np.ptp(even))
