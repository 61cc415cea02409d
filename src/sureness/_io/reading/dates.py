"""Columns of dates, and the one that says when each row came."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sureness._core.dates import UnclearDates, evident_order, parsed_dates
from sureness._core.notices import FromRows
from sureness._core.rows import Array
from sureness._core.times import FILE_ORDER
from sureness._io.reading.names import find_name, folded
from sureness._io.reading.remarks import quoted, some
from sureness._io.reading.values import Values

UNCLEAR = "{column} has {dates}, so the day can't be told from the month"
SETTLE = 'Say which comes first, with `--dates day-first` or `month-first|"month-first"`.'


def find_time(wanted: str | None, names: Sequence[str]) -> int | None:
    """Return the time's place, or None where there is none or it is the file's order."""
    if wanted is None or (wanted in FILE_ORDER and wanted not in map(folded, names)):
        return None
    return find_name(wanted, names, "time")


def date_order(column: Values, given: str | None) -> str | None:
    """Return which comes first, if any cell shows it. It may raise `UnclearDates`."""
    return given or evident_order(column.distinct.values.to_pandas())


def read_dates(column: Values, order: str | None) -> Array:
    """Return each row's date, or NaT."""
    dates = _dates(column, order)
    if (strays := np.isnat(dates) & column.is_known[column.distinct.codes]).any():
        column.warn(
            "stray-words", "{column} holds dates, but not in {rows}: read as missing.", strays
        )
    return dates


def _dates(column: Values, order: str | None) -> Array:
    try:
        return parsed_dates(column.distinct.values.to_pandas(), order)[column.distinct.codes]
    except UnclearDates as unclear:
        raise column.refusal(f"{UNCLEAR}. {SETTLE}", dates=FromRows(some(unclear.args))) from None


def read_time(column: Values, order: str | None) -> pd.Series:
    """Return a date or a number for every row."""
    numbers, words = column.tally()
    values = column.numbers() if numbers > words else _dates(column, order)
    if (missing := pd.isna(values)).any():
        cell = quoted(column.distinct.values[column.distinct.codes[np.argmax(missing)]].as_py())
        rule = (
            "`--time|time`: {column} has no date or number in {rows}, but {cell}. Mend or remove "
            "those."
        )
        raise column.refusal(rule, missing, cell=FromRows(cell))
    return pd.Series(values, name=column.column.name)
