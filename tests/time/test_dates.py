import numpy as np
import pandas as pd
import pytest

import sureness
from sureness._core.dates import UnclearDates, parsed_dates

DAYS = pd.date_range("1999-12-20 13:30", periods=60)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y"),
        *("%m/%d/%y %I:%M %p", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%d%b%Y", "%d/%m/%Y, %H:%M", "%Y-%m", "%b %Y"),
    ],
)
def test_dates_are_read_as_they_were_written(form):
    written = DAYS.strftime(form)
    assert pd.DatetimeIndex(parsed_dates(written)).equals(
        pd.to_datetime(written, format=form).tz_localize(None)
    )


def test_offsets_are_taken_off():
    first, second = parsed_dates(["2024-10-27 02:30+02:00", "2024-10-27 02:10+01:00"])
    assert second - first == np.timedelta64(40, "m")


@pytest.mark.parametrize("texts", [["03/04/2024", "05/04/2024"], ["13/04/2024", "04/13/2024"]])
def test_an_open_order_is_never_guessed(texts):
    with pytest.raises(UnclearDates):
        parsed_dates(texts)


def test_an_order_that_is_given_is_kept():
    found = parsed_dates(["03/04/2024", "13/04/2024"], "month-first").astype("M8[D]").astype(str)
    assert found.tolist() == ["2024-03-04", "NaT"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_reader_gives_the_time_in_any_format(suffix, tmp_path):
    frame, file = (
        pd.DataFrame({"x": np.arange(60) % 7, "y": ["a", "b"] * 30, "at": DAYS}),
        tmp_path / f"f.{suffix}",
    )
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(file, index=False)
    table = sureness.read_table(file, time="at")
    assert (table.time == DAYS).all()
    assert (list(table.X), table.y.name) == (["x"], "y")
    assert sureness.read_table(file, time="file", label="y").time == "file"


def test_the_command_names_the_flag_that_settles_the_order(cli, tmp_path):
    firsts = pd.date_range("2015", periods=100, freq="MS").strftime("%d/%m/%Y")
    frame = pd.DataFrame({"date": firsts, "x": np.arange(100) % 5, "y": np.arange(100) % 5 > 2})
    frame.to_csv(tmp_path / "f.csv", index=False)
    words = f"measure {tmp_path / 'f.csv'} --model tree --time date --plan-only --json"
    assert "--dates day-first" in cli(words).err
    assert cli(words, "--dates", "day-first").json["history"]["best_days"] == pytest.approx(
        3_040, abs=3
    )
    frame.loc[7, "date"] = "n/a"
    frame.to_csv(tmp_path / "f.csv", index=False)
    assert "no date or number in row 9" in cli(words, "--dates", "day-first").err
