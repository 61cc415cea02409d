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
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._core.times import Times

MOST_COLUMNS = 2_000
MOST_DATES = 3
# A column whose equal values stand together is a sort key up to this many values.
MOST_LEVELS = 100
# A sort key may be out of order in this share of its steps, as after rows were appended.
STRAY_STEPS = 0.05
# Conventions: the span of a sorted class with one label in four wrong, and its fewest rows.
SORTED_SPAN, FEWEST_OF_A_CLASS = 0.8, 4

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
    """Return whether the label, a feature or a category, and so not time, put the rows in order."""
    label = rows.truth.reshape(len(rows), -1)[:, 0]
    if rows.classes is None:
        if _is_monotonic(label):
            return True
    elif np.count_nonzero(np.diff(label)) < 3 * len(rows.classes):
        return True
    columns = named_columns(rows.X, MOST_COLUMNS)
    if isinstance(rows.X, list | pd.Series):
        columns = [("text", pd.Series(rows.X, dtype=object))]
    return any(_is_sort_key(str(name), pd.Series(values)) for name, values in columns)


def is_sorted_by_true_class(rows: Rows, fitted: FloatArray) -> bool:
    """Allow for wrong labels, given the features' `fitted` scores of each class.

    A rule that moves sorts the labels alone.
    """
    if rows.classes is None or not _stand_together(rows.truth):
        return False
    changes = np.diff(rows.truth) != 0
    due = changes.sum() / 4
    if changes[-(len(changes) // 4) :].sum() < due - 3 * np.sqrt(due):
        return False  # wrong labels would reach the last rows too, unless those were appended
    said = fitted.argmax(axis=1)
    by_chance = ((np.bincount(said) / len(said)) ** 2).sum()
    lead = np.mean(np.diff(said) == 0) - by_chance  # of neighbours whose features say the same
    return bool(lead > 2 * np.sqrt(by_chance * (1 - by_chance) / len(said)))


def _stand_together(classes: Array) -> bool:
    """Tell whether most rows of each class are in one stretch, whatever some stray ones do.

    The middle half of a class spans half of its count where it is sorted, and about all where not.
    """
    places = pd.Series(np.arange(len(classes))).groupby(classes)
    spans = (places.quantile(0.75) - places.quantile(0.25)) / places.size()
    spans = spans[places.size() >= FEWEST_OF_A_CLASS]
    return len(spans) > 1 and spans.quantile(0.5, "higher") < SORTED_SPAN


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
