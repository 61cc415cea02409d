"""A file past a limit is refused by name, before the work that it would cause."""

import bz2
import gzip
import io
import sys
import zipfile

import pytest

from benchmarks.limits import CASES, refusals
from sureness import InputError
from sureness._io.reading import limits, read_table

# These take seconds to write or unpack, so they are tried against a lowered limit instead.
COSTLY = ("gzip that unpacks to 20 GB", "zip that unpacks to 1.01 GB", "51 million rows")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_the_stated_limits_under_a_cap_on_memory_and_time(tmp_path):
    outcomes = refusals([name for name in CASES if name not in COSTLY], tmp_path)
    for name, (message, _) in outcomes.items():
        assert CASES[name][1] in message, name


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, zipped])
def test_the_size_that_counts_is_the_unpacked_one(pack, read, monkeypatch):
    content = b"1,2\n3,4\n" * 500
    monkeypatch.setattr(limits.BYTES, "most", 4000)
    assert len(read(pack(content)).y) == 1000
    with pytest.raises(InputError, match=r"data\.csv is past the limit of 4,000 bytes"):
        read(pack(content + b"\n"))


def test_standard_input_has_the_same_limit(monkeypatch):
    monkeypatch.setattr(limits.BYTES, "most", 4000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"1,2\n" * 1001)))
    with pytest.raises(InputError, match="standard input is past the limit"):
        read_table("-")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_are_counted_with_any_line_end(end, read, monkeypatch):
    monkeypatch.setattr(limits.ROWS, "most", 10)
    assert len(read(f"1,2{end}" * 10).y) == 10
    with pytest.raises(InputError, match="limit of 10 rows"):
        read(f"1,2{end}" * 11)


def test_a_very_long_row_is_named(read):
    with pytest.raises(InputError, match="a row past the limit of 1 MB"):
        read("a,y\n" + "1,p\n" * 30 + "2," + "q" * 3_000_000 + "\n")


def test_running_out_of_memory_is_no_traceback(people, read, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("pyarrow.csv.read_csv", fail)
    with pytest.raises(InputError, match="doesn't fit in the memory"):
        read(people)
