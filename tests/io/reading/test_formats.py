"""Every format gives the same table, whatever its file is called."""

import bz2
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_wine

from sureness import InputError
from sureness._io.reading import read_table


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def text(frame):
    return frame.to_csv(index=False).encode()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def arff(frame):
    return (
        "% A comment\n@RELATION people\n@attribute age INTEGER\n@attribute\tincome real\n"
        "@attribute height numeric\n@attribute 'home town' {Zürich,'New York',Leeds}\n"
        "@attribute outcome {stayed,left}\n\n@data\n"
        + frame.to_csv(index=False, header=False).replace("New York", "'New York'")
    ).encode()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


FORMATS = {
    "gzip": lambda f: gzip.compress(text(f)),
    "bzip2": lambda f: bz2.compress(text(f)),
    "xz": lambda f: lzma.compress(text(f), preset=0),
    "zstd": lambda f: pa.compress(text(f), "zstd", asbytes=True),
    "zip": lambda f: zipped({"a/people.csv": text(f), "__MACOSX/._people.csv": b"\0"}),
    "parquet": lambda f: f.to_parquet(row_group_size=15),
    "xlsx": lambda f: written(f.to_excel, index=False, engine="openpyxl"),
    "ods": lambda f: written(f.to_excel, index=False, engine="odf"),
    "json array": lambda f: f.to_json(orient="records", indent=1).encode(),
    "arff": arff,
    "gzipped arff": lambda f: gzip.compress(arff(f)),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_and_its_damaged_files(name, people, read, assert_holds):
    content = FORMATS[name](people)
    assert_holds(read(content), people)
    with pytest.raises(InputError, match=r"data\.csv can't be read as"):
        read(content[: len(content) // 2 - 1])


@pytest.mark.parametrize("name", ["gzip", "parquet"])
def test_standard_input(name, people, assert_holds, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FORMATS[name](people))))
    assert_holds(read_table("-"), people)


def test_a_bundled_set_is_scikit_learn_s():
    table, wine = read_table("Wine"), load_wine()
    np.testing.assert_array_equal(table.X, wine.data)
    assert table.y.tolist() == wine.target_names[wine.target].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n  \r\n", "is empty"),
        (b"a,b,y\n", "a header but no rows"),
        (b"<table><tr><td>1</td></tr></table>", "is XML or HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not utf-8 text"),
        ("1,2,3\n".encode("utf-16-be") * 20, 'encoding="cp1252" or "utf-16-be"'),
        (zipped({"a.csv": "1", "b.csv": "2"}), r"several files \('a.csv', 'b.csv'\)"),
        (zipped({}), "holds no file"),
    ],
    ids=range(8),
)
def test_what_is_no_table_is_named(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_wrong_path_is_named(tmp_path):
    (tmp_path / "people.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'people\.csv'"):
        read_table(tmp_path / "peple.csv")
    with pytest.raises(InputError, match="a folder with no images"):
        read_table(tmp_path)


def test_a_workbook_as_people_lay_it_out(people, read, assert_holds):
    rows = [[None, *row] for row in rows_of(people)]
    rows[3][1:3] = map(str, rows[3][1:3])
    rows = [[], [None, "Members"], [], *rows[:9], [], *rows[9:], [], [None, "Total", 1_500_000]]
    book = workbook(Notes=[["Read me"]], Members=rows, Few=rows_of(people[:12]), Old=rows * 2)
    book["Old"].sheet_state = "hidden"
    book["Members"].merge_cells("B2:F2")
    content = written(book.save)
    table = read(content)
    assert_holds(table, people, warnings=1)
    assert "Row 47" in table.warnings[0]
    assert "'Members', the largest of 'Notes', 'Members', 'Few' (sheet=)" in table.notes[2]
    assert table.X.index[0] == 5
    assert_holds(read(content, sheet="few"), people[:12])
    assert_holds(read(content, sheet="3"), people[:12])
    with pytest.raises(InputError, match="no sheet 'Member'"):
        read(content, sheet="Member")


def test_a_cell_merged_down_a_column_holds_for_its_rows(read):
    rows = [[None, n / 4, "low" if n < 12 else "high"] for n in range(30)]
    book = workbook(Data=[[], [None, "x", "label"], *rows])
    for cells in ("C3:C14", "C15:C32"):
        book["Data"].merge_cells(cells)
    assert read(written(book.save)).y.tolist() == [row[2] for row in rows]


def test_statistics_below_a_table_are_no_rows(read):
    rows = "name,x,y\n" + "".join(f"{'ab'[n % 2]},{n},{n / 4}\n" for n in range(30))
    assert len(read(rows + "Average,15,3.6\nStd dev,9,2.2\nMin,0,0\nMax,29,7.25\n").y) == 30
    assert len(read(rows + "Max,29,7.25\n").y) == 31


def test_a_workbook_s_errors_dates_and_far_cells_are_named(people, read):
    people.insert(0, "joined", pd.date_range("2024-01-01", periods=40))
    book = workbook(Data=rows_of(people))
    book["Data"]["C9"], book["Data"]["A50000"] = "#DIV/0!", "checked"
    table = read(written(book.save))
    assert table.X.index[table.X.income.isna()].tolist() == [9]
    for part in ("Row 50000", "'income', first in row 9"):
        assert part in " ".join(table.warnings)
    assert table.X["joined"].iloc[1] == pd.Timestamp("2024-01-02")


def test_stored_numbers_keep_their_point_beside_text_with_commas(read):
    rows = [["a", "b", "y"], *([1.125 + i, f"{i},5", i % 2] for i in range(9))]
    assert read(written(workbook(Data=rows).save)).X.iloc[1].tolist() == [2.125, 1.5]


def test_parquet_types(read):
    frame = pd.DataFrame(
        {
            "count": pd.array([2**60 + 1, None, 3, 4], "Int64"),
            "price": [Decimal("1.125")] * 4,
            "code": pd.Categorical(["1", "2", "1", None]),
            "when": pd.date_range("2024-01-01", periods=4),
            "list": [[[1]]] * 4,
            "y": [True, False] * 2,
        },
        index=[9, 3, 5, 1],
    )
    table = read(frame.to_parquet())
    assert table.X.dtypes.astype(str).to_dict() == {
        "count": "float64",
        "price": "float64",
        "when": "datetime64[us]",
        "code": "category",
    }
    assert table.X.iloc[2].tolist() == [3, 1.125, "1", pd.Timestamp("2024-01-03")]
    assert table.y.tolist() == ["true", "false"] * 2
    assert table.original_rows([0])["count"][0] == 2**60 + 1
    assert [text.split("'")[1] for text in table.warnings] == ["list"]


def test_sparse_arff_with_declared_categories_and_a_gap(read):
    table = read(
        "@relation r\n@attribute a integer\n@attribute b {1,2}\n@attribute y {0,1}\n@data\n"
        "{0 1.5, 2 1}\n% note\n{0 ?, 1 2}\n"
    )
    np.testing.assert_array_equal(table.X.a, [1.5, np.nan])
    assert (table.X.b.tolist(), table.y.to_dict()) == (["1", "2"], {6: 1, 8: 0})


def test_npz_images_keep_their_type(read):
    images = np.arange(240, dtype=np.uint8).reshape(40, 2, 3)
    y = np.arange(40) % 3
    arrays = {"x_train": images, "y_train": np.eye(3)[y], "x_test": images[:5], "y_test": y[:5]}
    table = read(written(np.savez_compressed, **arrays))
    assert table.X.dtype == np.uint8
    np.testing.assert_array_equal(table.X, images.reshape(40, 6))
    assert table.y.tolist() == y.tolist()
    np.testing.assert_array_equal(table.test[0], table.X[:5])
    assert table.original_rows([1]).iloc[0].tolist() == [6, 7, 8, 9, 10, 11, 1]


def test_npz_with_gaps_groups_and_a_test_file(read):
    X, y = np.array([[1.0], [np.inf], [3], [4]]), np.array([0.5, 1.5, np.nan, 2.5])
    test = written(np.savez, X=X[:1], y=y[:1])
    table = read(written(np.savez, X=X, y=y, site=list("aabc")), test=test, groups="site")
    np.testing.assert_array_equal(table.X, [[1], [np.nan], [4]])
    assert (table.groups.tolist(), table.test[1].tolist()) == (["a", "a", "c"], [0.5])
    assert len(table.warnings) == 2


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.ones((4, 2)), "y": np.array([{}, 1, 2, 3])}, "'y' .* plain numbers or text"),
        ({"X": np.ones((3, 2)), "y": [0, 1, 0, 1]}, "has 3 rows, but 'y' has 4"),
        ({"X": np.ones((2, 2)), "y": np.ones((2, 2))}, "one value in each row"),
        ({"data": np.ones(2)}, "must hold X and y"),
    ],
)
def test_npz_that_needs_pickle_or_does_not_fit_is_refused(arrays, message, read):
    with pytest.raises(InputError, match=message):
        read(written(np.savez, **arrays))
