"""How cells become numbers or levels: the same for models, formulas and blocks.

It is not skrub's `TableVectorizer`, since a plan fits it hundreds of times and a stored formula
must read its columns without a fitted object.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.recipe import CALENDAR
from sureness._core.rows import FloatArray, IntArray
from sureness._core.text import counted, listed

MOST_LEVELS = 100
_MONTHS = pd.CategoricalDtype(
    ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
)
_WEEKDAYS = pd.CategoricalDtype(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))
_HOURS = pd.CategoricalDtype([f"{hour:02}h" for hour in range(24)])


def numbers_of(name: str, cells: Any) -> FloatArray:
    """Return a column that was numeric in training, with NaN where it is missing."""
    try:
        if cells.dtype.kind in "mMc":  # these would pass for numbers
            raise TypeError(f"got {cells.dtype}")
        numbers = (
            cells if isinstance(cells, np.ndarray) else cells.to_numpy(np.float64, na_value=np.nan)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"Column {name!r} must hold numbers, as in training: {error}.") from None
    if np.isinf(numbers).any():
        raise InputError(f"Column {name!r} is infinite in row {np.isinf(numbers).argmax()}.")
    return numbers


def commonest_levels(counts: IntArray, most: int) -> IntArray:
    """Return the ascending places of the levels to keep: all, or else the commonest that repeat."""
    if np.count_nonzero(counts) <= most:
        return np.flatnonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[:most]
    return np.sort(commonest[counts[commonest] > 1])


def level_codes(cells: Any, known: Sequence[Any] | pd.Index) -> IntArray:
    """Return each cell's place in `known`: one past the last if it is new, and -1 if it is missing.

    Another reader may hand over the same level as a number, or with spaces around it.

    Examples
    --------
    >>> level_codes(pd.Series([2.0, " b", None, "c"]), ["2", "b"]).tolist()
    [0, 1, -1, 2]
    """
    codes, found = pd.factorize(cells)
    levels = list(known)
    texts = [str(level) for level in levels]
    by_number = dict(
        zip(pd.to_numeric(texts, errors="coerce").tolist(), range(len(texts)), strict=True)
    )
    by_value: dict[Any, int] = {text: place for place, text in enumerate(texts)}
    by_value |= {level: place for place, level in enumerate(levels)}

    def place_of(value: Any) -> int:
        other = by_value.get(str(value).strip(), by_number.get(value, len(levels)))
        return by_value.get(value, other)

    return np.array([*map(place_of, found.tolist()), -1], dtype=np.intp)[codes]


def unknown_levels(X: pd.DataFrame, known: Mapping[str, Sequence[Any]]) -> list[Notice]:
    """Count and name, in one warning, the categories of any column that the model doesn't know."""
    rows, names = np.zeros(len(X), dtype=bool), []
    for name, levels in known.items():
        if (new := level_codes(X[name], levels) == len(levels)).any():
            rows |= new
            names.append(f"{listed(X[name][new].unique(), 4)} in {name!r}")
    more = f", and others in {counted(len(names) - 5, 'more column')}" * (len(names) > 5)
    template = "The model doesn't know the categories of {rows}: {names}" + more + "."
    values = {"rows": counted(rows.sum(), "row"), "names": FromRows("; ".join(names[:5]))}
    return [Notice.of("unseen-categories", template, **values)] if names else []


def with_calendar(X: Any) -> Any:
    """Replace each column of dates, such as `sold`, by `sold.year`, `sold.month` and so on.

    The year has a fraction, so it also serves as the date itself.
    """
    if not isinstance(X, pd.DataFrame) or not any(kind.kind == "M" for kind in X.dtypes.tolist()):
        return X
    parts: list[tuple[Any, Any]] = []
    for name, column in X.items():
        if column.dtype.kind == "M":
            parts += zip(
                (f"{name}.{p}" for p in CALENDAR),
                _calendar(pd.DatetimeIndex(column).array),
                strict=True,
            )
        else:
            parts.append((name, column))
    # By place, since names may repeat.
    frame = pd.DataFrame(
        {place: cells for place, (_, cells) in enumerate(parts)}, X.index, copy=False
    )
    frame.columns = [name for name, _ in parts]
    return frame


def _calendar(date: Any) -> tuple[Any, ...]:
    year = date.year + (date.day_of_year - 1) / (365 + date.is_leap_year)
    month, weekday, hour = (
        pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), dtype=levels)
        for codes, levels in (
            (date.month - 1, _MONTHS),
            (date.day_of_week, _WEEKDAYS),
            (date.hour, _HOURS),
        )
    )
    return year.round(4), month, date.day.astype(float), weekday, hour


def needed_columns(X: Any, names: Sequence[str], trained: Sequence[str]) -> pd.DataFrame:
    """Return a frame that has the `names`. An array's columns are those `trained` on, in order."""
    X = with_calendar(as_pandas(X))
    if not isinstance(X, pd.DataFrame):
        if np.ndim(X) != 2 or np.shape(X)[1] != len(trained):
            raise InputError(
                f"X must be a frame, or an array with the {len(trained):,} columns of the training "
                f"rows; got the shape {np.shape(X)}."
            )
        X = pd.DataFrame(X, columns=list(trained), copy=False).infer_objects()
    elif list(trained) == [f"x{i}" for i in range(X.shape[1])]:
        # To scikit-learn, columns whose names are not text have none, and so were called x0, x1.
        X = X if any(isinstance(name, str) for name in X.columns) else X.set_axis(trained, axis=1)
    X = X.rename(columns=str)
    if unclear := [name for name in names if (X.columns == name).sum() != 1]:
        raise InputError(f"X must have exactly one column for each of {listed(unclear)}.")
    return X
