"""Dates as people write them."""

import re
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from sureness._core.rows import Array, spread

DateOrder = Literal["day-first", "month-first", "year-first"]
DATE_ORDERS = get_args(DateOrder)

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    r"(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d",
    r"(?:19|20)\d\d[- ]?q[1-4]",
    rf"{_DAY}\.?[-/ ]?{_MONTH}\.?,?[-/ ]?\d{{2,4}}",
    rf"{_MONTH}\.?[- ](?:{_DAY},? )?\d{{4}}",
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
DATE = rf"(?i)^{_WEEKDAY}(?:{'|'.join(_DAYS)})(?:,?[ t]{_CLOCK})?$"

_TWO_WAYS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)$"
_SHORT_YEAR = (
    rf"(?i)^({_WEEKDAY}(?:\d\d?[-/.]\d\d?[-/.]|{_DAY}\.?[-/ ]?{_MONTH}\.?,?[-/ ]?))(\d\d)(?!\d)"
)
_SHORT_FIRST = rf"(?i)^(\d\d)(?=[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?(?!\d))"
_AROUND_A_NAME = rf"(?i)^(\d\d)[-/.]{_MONTH}[-/.](\d\d)(?!\d)"
# A short year from this one on is of the last century, as POSIX has it. Years that run on below it
# move it, as far as Excel's 30. pandas would go by today's date.
PIVOT, _LOWEST_PIVOT, _YEARS_APART = 69, 30, 5
# Days that differ by this much run through a month. Few tables span as many years. A convention.
_MONTH_OF_DAYS = 25
_NUMBERED_DATES = {
    r"((?:19|20)\d\d)([01]\d)([0-3]\d)": r"\1-\2-\3",
    r"([0-3]\d)([0-3]\d)((?:19|20)\d\d)": r"\1.\2.\3",
    r"([01]\d)((?:19|20)\d\d)": r"\2-\1",
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])": r"\1-\2",
    r"(\d\d)(0[1-9]|1[0-2])(\d\d)": r"\1-\2-\3",
}
_SPREADSHEET_DAYS = 32874, 51136  # 1990 to 2040
_UNIT = "datetime64[us]"


class UnclearDates(ValueError):
    """The day can't be told from the `other` part. One example shows it, or two that disagree."""

    def __init__(self, other: Literal["month", "year"], *examples: str) -> None:
        self.other, self.examples = other, examples


def parsed_dates(texts: Any, order: str | None = None, pivot: int | None = None) -> Array:
    """Return texts as times in UTC, with NaT for any that is no date.

    Examples
    --------
    >>> parsed_dates(["31.01.2024", "1.2.24", "3 Feb 2024 14:30", "soon"]).astype("M8[D]").tolist()
    [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), datetime.date(2024, 2, 3), None]
    """
    codes, distinct = pd.factorize(pd.Series(texts, dtype="str").fillna("").str.strip())
    written = pd.Series(distinct).where(distinct.str.match(DATE))
    quarters = written[written.str.contains("[qQ]", na=False)]
    written.update(quarters.str.replace(r"(?i)[- ]?q([1-4])", _first_month, regex=True))
    short = _without_iso(written)
    order = evident_order(short, order)
    pivot = pivot or pivot_year(short, order)

    def in_full(year: str) -> str:
        return ("20" if int(year) < pivot else "19") + year

    if order == "year-first":
        short = short.str.replace(_SHORT_FIRST, lambda m: in_full(m[0]), regex=True)
    written.update(short.str.replace(_SHORT_YEAR, lambda m: m[1] + in_full(m[2]), regex=True))
    parts = _parts(written, _TWO_WAYS)
    if len(parts):
        day, month = (0, 1) if order != "month-first" else (1, 0)
        iso = parts[2] + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2)
        # Else the lenient parser below would swap a month of 13 with the day.
        written[parts.index] = (iso + parts[3]).where(parts[month].astype(int) <= 12)
    found = pd.to_datetime(written, format="mixed", errors="coerce", utc=True)
    return found.dt.tz_localize(None).to_numpy(_UNIT)[codes]


def _without_iso(written: pd.Series) -> pd.Series:
    """Python's patterns are slow, and a date that starts with its whole year needs none."""
    return written[~written.str.match(r"\d{4}", na=False)]


def _parts(written: pd.Series, pattern: str) -> pd.DataFrame:
    return _without_iso(written).str.extract(pattern).dropna()


def _first_month(quarter: re.Match[str]) -> str:
    return f"-{3 * int(quarter[1]) - 2:02}"


def pivot_year(written: pd.Series, order: str | None, earlier: int | None = None) -> int:
    """Return the first short year of the last century, so that births from 50 to 99 stay in it."""
    pattern = _SHORT_FIRST if order == "year-first" else _SHORT_YEAR
    years = np.unique(_parts(written, pattern).iloc[:, -1].astype(int))
    pivot = earlier or PIVOT
    if pivot < PIVOT or ((pivot <= years) & (years < pivot + _YEARS_APART)).any():
        for year in years[::-1].tolist():
            pivot = year if max(pivot - _YEARS_APART, _LOWEST_PIVOT) <= year < pivot else pivot
    return pivot


def mark_of(written: pd.Series) -> str | None:
    """Return what parts the day and the month in texts such as 31/01/2024, if there are any."""
    return next(iter(_parts(written, r"^\d\d?([-/.])\d\d?[-/.]")[0]), None)


def evident_order(
    written: pd.Series, given: str | None = None, usual: str | None = None
) -> str | None:
    """Return which part comes first in texts such as 31/01/24, or None if there are none.

    The user's `given` order goes before what the texts show, and that before the `usual` one.
    """
    parts = _parts(written, _TWO_WAYS)
    if not len(parts):
        named = _parts(written, _AROUND_A_NAME).astype(int)
        ends_with_days = len(named) and named[1].between(1, 31).all()
        if ends_with_days and not given and named[0].between(1, 31).mean() < 0.9:
            return "year-first"
        runs = ends_with_days and np.ptp(named[1]) >= _MONTH_OF_DAYS > np.ptp(named[0])
        if runs and not (given or usual):
            raise UnclearDates("year", written[named.index[0]])
        return given or usual
    first, second, last = (parts[place].astype(int) for place in range(3))
    may_be_years = (
        written[parts.index].str.match(_SHORT_FIRST, na=False) & second.le(12) & last.between(1, 31)
    ).all()
    given, usual = (None if o == "year-first" and not may_be_years else o for o in (given, usual))
    if given:
        return given
    if may_be_years and (usual == "year-first" or first.between(1, 31).mean() < 0.9):
        return "year-first"
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() and month_first.any():
        raise UnclearDates("month", written[day_first.idxmax()], written[month_first.idxmax()])
    if may_be_years and not usual and day_first.any() and not _start_with_days(first, second, last):
        raise UnclearDates("year", written[day_first.idxmax()])
    if not (day_first.any() or month_first.any() or usual) and (first != second).any():
        raise UnclearDates("month", written[(first != second).idxmax()])
    return "month-first" if month_first.any() else "day-first" if day_first.any() else usual


def _start_with_days(first: pd.Series, second: pd.Series, last: pd.Series) -> bool:
    """Tell 31/01/24 from 24-01-31: days run through a month, end months, or stay within one."""
    in_one_month = second.nunique() == last.nunique() == 1 and 1 < last.min() < 28  # no year's end
    are_days = np.ptp(first) >= _MONTH_OF_DAYS or first.min() >= 28 or in_one_month
    return bool(are_days and np.ptp(last) < _MONTH_OF_DAYS)


def numbers_as_dates(numbers: Array, order: str | None = None) -> Array | None:
    """Return numbers that can only be dates as such. It may raise `UnclearDates`.

    Those are Unix seconds or milliseconds, 20240131, 31012024, 310124, and months as 03.2024.
    """
    if numbers.dtype.kind not in "iuf":
        return None
    low, high = numbers.min(), numbers.max()
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if 1e9 * scale <= low and high <= 2.2e9 * scale:
            return pd.to_datetime(numbers, unit=unit).to_numpy(_UNIT)
    digits = (numbers * 10_000.0).round(6) if high < 13 else numbers
    if not (digits.min() > 100 and 11900 <= digits.max() < 1e8) or (digits % 1).any():
        return None
    values, codes = np.unique(digits.astype(np.int64), return_inverse=True)
    texts = pd.Series(values).astype(str).str.zfill(6 if values[-1] < 1e6 else 8)
    for pattern, spelling in _NUMBERED_DATES.items():
        if texts.str.fullmatch(pattern).all():
            found = parsed_dates(texts.str.replace(pattern, spelling, regex=True), order)
            if not np.isnat(found).any():
                return found[codes]
    return None


def may_be_dates(numbers: Array) -> bool:
    """Tell whether a column of numbers looks like dates, a spreadsheet's days of late included."""
    if len(numbers) < 20 or not numbers[0] >= _SPREADSHEET_DAYS[0]:
        return False
    sample = numbers[spread(len(numbers), 300)]
    if (sample != sample.round()).any() or len(np.unique(sample)) < 10:
        return False
    try:
        is_recent = _SPREADSHEET_DAYS[0] <= sample.min() and sample.max() <= _SPREADSHEET_DAYS[1]
        return bool(is_recent) or numbers_as_dates(sample) is not None
    except UnclearDates:
        return True


def looks_like_a_date(value: Any) -> bool:
    return isinstance(value, str) and re.match(DATE, value.strip()) is not None
