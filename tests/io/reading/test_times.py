"""The dates that `time` names, however they are written."""

import numpy as np
import pandas as pd
import pytest

from sureness import InputError

MONTHS = pd.date_range("2021-11", periods=30, freq="MS")
DAYS = pd.date_range("2022-12-20", periods=30, freq="3D")


def with_times(cells):
    return pd.DataFrame({"when": cells, "x": np.arange(len(cells)) % 7 / 2, "y": ["a", "b"] * 15})


@pytest.mark.parametrize(
    ("dates", "form"),
    [
        *((MONTHS, form) for form in ("%m.%Y", "%m%Y", "%m/%Y", "%Y-%m", "%b %Y")),
        *((DAYS, form) for form in ("%d%m%Y", "%m%d%Y", "%Y%m%d", "%d-%b-%y", "%d.%m.%y")),
        (DAYS - pd.DateOffset(years=52), "%y-%m-%d"),
        (DAYS - pd.DateOffset(years=52), "%y%m%d"),
        (DAYS, "%d%m%y"),
        *(
            (pd.date_range("1995", "2022", 30).floor("D"), form)
            for form in ("%y/%m/%d", "%y-%b-%d")
        ),
        (MONTHS, "%Y%m"),
        *((pd.date_range("2024-03", periods=30), form) for form in ("%d/%m/%Y", "%d/%m/%y")),
        (pd.date_range("1990", periods=30, freq="YE"), "%Y/%m/%d"),
        (pd.date_range("1941", "2004", periods=30).floor("D"), "%d-%b-%y"),
        (pd.date_range("2001", periods=30, freq="YS"), "%d-%b-%Y"),
        (DAYS.insert(0, pd.Timestamp(0))[:30], "%d/%m/%y"),
        (pd.date_range("2024-03-13", periods=30, freq="8h"), "%d/%m/%y %H:%M"),
        (pd.date_range("2001", periods=30, freq="8ME"), "%d-%m-%y"),
        (DAYS - pd.DateOffset(years=52), "%d-%b-%y"),
        (DAYS - pd.DateOffset(years=52), "%d/%m/%y"),
    ],
)
def test_dates_keep_their_order_in_time(dates, form, read):
    assert read(with_times(dates.strftime(form)), time="when").time.tolist() == dates.tolist()


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        MONTHS,
        MONTHS + pd.offsets.MonthEnd(),
        pd.date_range("2001", "2029", periods=30).floor("D"),
        pd.date_range("2000", "2020", periods=30).floor("D"),
        pd.date_range("2001", periods=15, freq="YE").repeat(2),
        pd.date_range("2029", periods=30, freq="5D"),
    ],
)
@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"])
def test_a_short_year_that_may_be_first_is_asked_about(dates, form, read):
    frame = with_times(dates.strftime(form))
    with pytest.raises(InputError, match=r"'when'.*told from the year.*year-first"):
        read(frame, time="when")
    table = read(frame, time="when", dates="year-first")
    assert table.time.tolist() == dates.tolist()
    assert "'when' is read year first" in " ".join(table.notes)


@pytest.mark.parametrize("form", ["%y-%b-%d", "%y%m%d"])
def test_so_is_one_beside_a_month_s_name_or_in_bare_digits(form, read):
    with pytest.raises(InputError, match="told from the year"):
        read(frame := with_times(DAYS.strftime(form)), time="when")
    assert read(frame, time="when", dates="year-first").time.tolist() == DAYS.tolist()


def test_year_first_is_not_forced_on_dates_that_end_with_a_year(read):
    frame = with_times(DAYS.strftime("%m/%d/%Y"))
    assert read(frame, time="when", dates="year-first").time.tolist() == DAYS.tolist()
    with pytest.raises(InputError, match="told from the month"):
        read(with_times(MONTHS.strftime("%m/%d/%Y")), time="when", dates="year-first")


def test_a_quarter_starts_with_its_first_month(read):
    quarters = pd.period_range("2015Q3", periods=30, freq="Q")
    for form in ("%YQ%q", "%Y-Q%q", "%Y q%q"):
        found = read(with_times(quarters.strftime(form)), time="when").time
        assert found.tolist() == quarters.to_timestamp().tolist()


def test_digits_that_hide_the_day_are_an_error(read):
    frame = with_times(MONTHS.strftime("%d%m%Y"))
    with pytest.raises(InputError, match=r"'when'.*the day can't be told"):
        read(frame, time="when")
    assert read(frame, time="when", dates="day-first").time.tolist() == MONTHS.tolist()


def test_other_numbers_stay_numbers(read):
    for numbers in (np.arange(30) * 0.25, np.arange(1995, 2025), np.arange(30) * 1000 + 12_000):
        assert read(with_times(numbers), time="when").time.tolist() == numbers.tolist()
