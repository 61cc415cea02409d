"""Samples of files that are read in pieces, against the same files read whole."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

from sureness import InputError
from sureness._io.reading import limits, pieces, read_partly_labelled, read_table
from sureness._io.reading.hints import Hints

ROWS = 3000


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 9000)


@pytest.fixture
def frame():
    """Sorted by its label."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "size": rng.normal(size=ROWS).round(3),
            "town": rng.choice(["Zürich", "New York", "Leeds"], ROWS),
            "patient": rng.integers(300, size=ROWS),
            "label": np.repeat(["left", "stayed"], ROWS // 2),
        }
    )


@pytest.fixture
def parquet(frame, tmp_path):
    frame.to_parquet(tmp_path / "rows.parquet", row_group_size=700)
    return tmp_path / "rows.parquet"


def test_a_sample_of_a_sorted_file_is_uniform_and_keeps_its_rows_numbers(frame, parquet):
    table = read_table(parquet, sample=600)
    rows = table.X.index.to_numpy()
    assert len(rows) == 600 and (np.diff(rows) > 0).all()
    assert stats.kstest(rows / ROWS, "uniform").pvalue > 0.01
    # Evenly spaced rows would be uniform too, but miss a pattern in the file.
    assert stats.chisquare(np.bincount(rows % 5)).pvalue > 0.01
    assert np.mean(np.diff(rows) == 1) == pytest.approx(600 / ROWS, abs=0.05)
    assert table.X["size"].tolist() == frame["size"][rows].tolist()
    assert table.y.tolist() == frame["label"][rows].tolist()
    assert "a random 600 of the file's 3,000 rows" in repr(table)


def test_a_larger_sample_holds_a_smaller_one_whatever_the_format(frame, parquet, read):
    small, large = (read_table(parquet, sample=size).X.index for size in (20, 900))
    assert set(small) < set(large)
    assert (read(frame, sample=900).X.index - 2).tolist() == large.tolist()


def test_groups_are_sampled_whole(frame, parquet):
    table = read_table(parquet, sample=500, groups="patient")
    chosen = frame["patient"].isin(frame["patient"][table.X.index])
    assert table.X.index.tolist() == frame.index[chosen].tolist() and 470 < chosen.sum() <= 500
    with pytest.raises(InputError, match="whole groups"):
        read_table(parquet, sample=500, groups="town")


def with_notes(frame, note, **options):
    return frame.assign(town=frame["town"].mask(frame.index % 3 == 0, note)).to_csv(**options)


def spoiled(frame):
    head, *lines = frame.to_csv(index=False, sep=";", decimal=",").splitlines()
    lines[1000:1000] = [head, "", ";;;"]
    lines[2000] = lines[2000].rpartition(";")[0]
    return "\r\n".join(["Export of March", "", head, *lines, "Total;;449000;"]).encode("cp1252")


DIRTY = {
    "titles, a second header, a short row and totals": spoiled,
    "cells of several lines": lambda f: with_notes(f, 'a\n"b",\nc', index=False),
    "padding before quotes": lambda f: with_notes(f, "a\nb", index=False).replace(",", ", "),
    "inches": lambda f: f.to_csv(index=False).replace("Leeds", '5" disk'),
    "bare quotes between tabs": lambda f: f.to_csv(index=False, sep="\t").replace("Lee", '"Lee'),
    "no header, and carriage returns": lambda f: f.to_csv(header=False, lineterminator="\r"),
    "UTF-16 in gzip": lambda f: gzip.compress(f.to_csv(index=False).encode("utf-16")),
}


@pytest.mark.parametrize("name", DIRTY)
def test_a_dirty_file_reads_in_pieces_as_it_does_whole(name, frame, read, monkeypatch):
    if "bare" in name:  # so that a quote is soon found to open no cell
        monkeypatch.setattr("sureness._io.reading.delimited._longest_row", lambda _: 2000)
    content = DIRTY[name](frame)
    whole, in_pieces = read(content), read(content, sample=10 * ROWS)
    pd.testing.assert_frame_equal(in_pieces.X, whole.X)
    pd.testing.assert_series_equal(in_pieces.y, whole.y)
    assert len(whole.y) >= ROWS - 1 and not in_pieces.X.attrs
    assert (in_pieces.notes, set(in_pieces.warnings)) == (whole.notes, set(whole.warnings))


@pytest.mark.parametrize(
    ("line", "message"), [("1,a,2,left,9", "Row 2001 .* 5 cells"), ('1,"a,2,left', "row 2001")]
)
def test_a_broken_row_is_named_though_it_is_not_sampled(line, message, frame, read):
    lines = frame.to_csv(index=False).splitlines()
    with pytest.raises(InputError, match=message):
        read("\n".join([*lines[:2000], line, *lines[2000:]]), sample=5)


def test_a_folder_of_parquet_is_one_table_with_its_partitions_first(frame, tmp_path):
    pq.write_to_dataset(pa.table(frame), tmp_path / "rows", partition_cols=["town"])
    (tmp_path / "rows" / "_SUCCESS").touch()
    truth = frame.sort_values("town", kind="stable").reset_index(drop=True)
    for size in (None, 100):
        table = read_table(tmp_path / "rows", sample=size)
        assert list(table.X) == ["town", "size", "patient"] and len(table.X) == (size or ROWS)
        for name in table.X:
            assert table.X[name].tolist() == truth[name][table.X.index].tolist()


def test_a_folder_of_other_tables_is_refused(frame, tmp_path):
    frame.to_parquet(tmp_path / "train-0.parquet")
    frame.drop(columns="town").to_parquet(other := tmp_path / "train-1.parquet")
    with pytest.raises(InputError, match=r"different columns.*'town'"):
        read_table(tmp_path)
    other.rename(tmp_path / "test-0.parquet")
    with pytest.raises(InputError, match="already split into 'test', 'train'"):
        read_table(tmp_path)


def test_only_a_file_past_the_limits_is_sampled_unasked(parquet, monkeypatch):
    monkeypatch.setattr("sureness._io.reading.sampling.DEFAULT_ROWS", 200)
    assert len(read_table(parquet, sample="auto").X) == ROWS
    monkeypatch.setattr(limits.ROWS, "most", 1000)
    assert len(read_table(parquet, sample="auto").X) == 200
    with pytest.raises(InputError, match=r'limit of 1,000 rows.*sample="auto"'):
        read_table(parquet)
    with pytest.raises(InputError, match=r"A sample of 2,000 rows .* past the limit"):
        read_table(parquet, sample=2000)
    assert len(read_partly_labelled(str(parquet), Hints(), "auto").X) == 200


def test_what_a_sample_cannot_do_is_refused(frame, read):
    with pytest.raises(InputError, match="newest rows"):
        read(frame, sample=100, time="size")
    with pytest.raises(InputError, match="takes a CSV or Parquet file"):
        read(frame.to_json(orient="records"), sample=100)
    with pytest.raises(InputError, match="sample must be a whole number"):
        read(frame, sample=0)
