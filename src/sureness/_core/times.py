"""When each row came: a date, a number, or its place in the file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.dates import UnclearDates, numbers_as_dates, parsed_dates
from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array, IntArray
from sureness._core.text import counted, listed, suggestion

FILE_ORDER = ("file", "order", "row")


@dataclass(frozen=True, eq=False)
class Times:
    """`values` are dates or numbers. `name` is None where they are the rows' own order."""

    name: str | None
    values: Array

    @classmethod
    def of(cls, time: Any, rows: int) -> "Times":
        """Check a time for each row, or a word for the rows' own order."""
        if isinstance(time, str):
            return cls(None, np.arange(rows))
        time = containers.as_pandas(time)
        if np.shape(time) != (rows,):
            raise InputError(
                f"time must be a column's name, 'file' for the rows' own order, or one date or "
                f"number for each of the {rows:,} rows; got the shape {np.shape(time)}."
            )
        column = pd.Series(time)
        name = "time" if column.name is None else str(column.name)
        values = _values(column)
        if (missing := np.flatnonzero(pd.isna(values) | np.isinf(values))).size:
            raise InputError(
                f"time has no date or number in {counted(len(missing), 'row')}; the first is "
                f"{str(column.iloc[missing[0]])!r:.60} at position {missing[0]}. Mend or drop "
                "those."
            )
        return cls(name, values)

    @cached_property
    def ranks(self) -> IntArray:
        """Equal times have equal ranks."""
        return np.unique(self.values, return_inverse=True)[1]

    @property
    def are_dates(self) -> bool:
        return self.values.dtype.kind in "mM"

    def spans(self, sizes: IntArray) -> Array | None:
        """Return the days, or the column's own units, that the newest rows of each size cover."""
        if self.name is None:
            return None
        newest_first = np.sort(self.values)[::-1]
        # The newest time lasts a step too: a week of daily rows spans six days, and covers seven.
        spans = newest_first[0] - newest_first[sizes - 1] + np.diff(np.unique(self.values)).min()
        return spans / np.timedelta64(1, "D") if self.are_dates else spans.astype(float)


def split_off_times(X: Any, time: Any) -> tuple[Any, Times | None]:
    """Return the features and the times. A column that `time` names is no feature."""
    if time is None:
        return X, None
    names = containers.column_names(X) or []
    if isinstance(time, str | int) and time in names:
        time, X = containers.popped(X, time)
    elif isinstance(time, str) and time not in FILE_ORDER:
        known = f"Its columns are {listed(names)}." if names else "It has no column names."
        raise InputError(
            f"time names {time!r}, which X lacks.{suggestion(time, names)} {known} For the rows' "
            "own order, give 'file'."
        )
    return containers.checked_features(X, "X"), Times.of(time, containers.length(X))


def _values(column: pd.Series) -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    column = column.infer_objects()
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
    if column.dtype.kind == "m":
        return column.to_numpy()
    numbers = pd.to_numeric(column, errors="coerce")
    try:
        if numbers.notna().mean() > 0.5:
            if numbers.hasnans:
                return numbers.to_numpy(float, na_value=np.nan)
            dates = numbers_as_dates(numbers.to_numpy())
            return numbers.to_numpy() * 1 if dates is None else dates
        return parsed_dates(column.astype(str))
    except UnclearDates as unclear:
        raise refusal(
            "time has {dates}, so the day can't be told from the {other}. Convert it first, with "
            "pandas.to_datetime and its format.",
            dates=listed(unclear.examples),
            other=unclear.other,
        ) from None
