"""Dates as people write them."""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from sureness._core.rows import Array

DateOrder = Literal["day-first", "month-first"]
DATE_ORDERS = ("day-first", "month-first")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    r"(?:19|20)\d\d[- ]?q[1-4]",
    rf"{_DAY}\.?[-/ ]?{_MONTH}\.?,?[-/ ]?\d{{2,4}}",
    rf"{_MONTH}\.?[- ](?:{_DAY},? )?\d{{4}}",
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
DATE = rf"(?i)^{_WEEKDAY}(?:{'|'.join(_DAYS)})(?:,?[ t]{_CLOCK})?$"

_TWO_WAYS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)$"
_UNIT = "datetime64[us]"


class UnclearDates(ValueError):
    """The day can't be told from the month. `args` are one example, or two that disagree."""


def parsed_dates(texts: Any, order: str | None = None) -> Array:
    """Return texts as times in UTC, with NaT for any that is no date.

    Examples
    --------
    >>> parsed_dates(["31.01.2024", "1.2.24", "3 Feb 2024 14:30", "soon"]).astype("M8[D]").tolist()
    [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), datetime.date(2024, 2, 3), None]
    """
    codes, distinct = pd.factorize(pd.Series(texts, dtype="str").fillna("").str.strip())
    written = pd.Series(distinct).where(distinct.str.match(DATE))
    written = written.str.replace(r"(?i)^(\d{4})[- ]q", r"\1Q", regex=True)
    parts = written.str.extract(_TWO_WAYS).dropna()
    if len(parts):
        day, month = (0, 1) if (order or evident_order(written)) != "month-first" else (1, 0)
        century = np.where(parts[2].str.len() == 4, "", np.where(parts[2] < "69", "20", "19"))
        iso = century + parts[2] + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2)
        # Else the lenient parser below would swap a month of 13 with the day.
        written[parts.index] = (iso + parts[3]).where(parts[month].astype(int) <= 12)
    found = np.full(len(written), np.datetime64("NaT"), _UNIT)
    for form in ("ISO8601", "mixed"):
        rest = np.isnat(found) & written.notna().to_numpy()
        dates = pd.to_datetime(written[rest], format=form, errors="coerce", utc=True)
        found[rest] = dates.dt.tz_localize(None).to_numpy(_UNIT)
    return found[codes]


def evident_order(written: pd.Series) -> DateOrder | None:
    """Return which comes first in texts such as 31/01/2024, or None if there are none."""
    parts = written.str.extract(_TWO_WAYS).dropna()
    first, second = parts[0].astype(int), parts[1].astype(int)
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() and month_first.any():
        raise UnclearDates(written[day_first.idxmax()], written[month_first.idxmax()])
    if not (day_first.any() or month_first.any()) and (first != second).any():
        raise UnclearDates(written[(first != second).idxmax()])
    return "month-first" if month_first.any() else "day-first" if day_first.any() else None


def numbers_as_dates(numbers: Array) -> Array | None:
    """Return numbers that can only be dates as such: 20240131, or Unix seconds or milliseconds."""
    low, high = numbers.min(), numbers.max()
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if 1e9 * scale <= low and high <= 2.2e9 * scale:
            return pd.to_datetime(numbers, unit=unit).to_numpy(_UNIT)
    if low >= 19000101 and high <= 21001231 and (numbers % 1 == 0).all():
        dates = pd.to_datetime(numbers.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        return None if dates.hasnans else dates.to_numpy(_UNIT)
    return None


def looks_like_a_date(value: Any) -> bool:
    return isinstance(value, str) and re.match(DATE, value.strip()) is not None
