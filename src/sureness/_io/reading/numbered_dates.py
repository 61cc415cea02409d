"""Dates that a file has as numbers, and that so are read as a measurement."""

import numpy as np

from sureness._core.rows import Array, spread
from sureness._io.reading.remarks import Remarks, quoted

_SAMPLE = 300
_FEWEST_ROWS, _FEWEST_VALUES = 20, 10
# Recent decades as spreadsheets count days, and as Unix counts seconds and milliseconds.
_DATE_RANGES = ((32874, 51136), (1e9, 2.2e9), (1e12, 2.2e12))


def warn_of_numbered_dates(source: str, numbers: dict[str, Array], remarks: Remarks) -> None:
    for name, column in numbers.items():
        if len(column) >= _FEWEST_ROWS and column[0] >= _DATE_RANGES[0][0] and _are_dates(column):
            says = "Column {column} of {file} may be dates, written as numbers."
            advice = "[ Name it in `--time`, or leave it out with `--drop`.]"
            remarks.warn("suspect-columns", says + advice, column=quoted(name), file=source)


def _are_dates(column: Array) -> bool:
    sample = column[spread(len(column), _SAMPLE)]
    if (sample != np.round(sample)).any() or len(np.unique(sample)) < _FEWEST_VALUES:
        return False
    low, high = sample.min(), sample.max()
    compact = low >= 19000101 and high <= 21001231 and (sample % 10_000 <= 1231).all()
    return bool(compact) or any(first <= low and high <= last for first, last in _DATE_RANGES)
