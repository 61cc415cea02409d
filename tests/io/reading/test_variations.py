"""A text file as people save it gives the same table as the clean one."""

import csv
import unicodedata

import numpy as np
import pandas as pd
import pytest

from sureness import InputError


def saved(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_income(frame, spell, **options):
    return saved(frame.assign(income=frame.income.map(spell)), **options)


def grouped(thousands, decimal):
    return lambda value: f"{value:,.2f}".translate({ord(","): thousands, ord("."): decimal})


def with_line(frame, number, line):
    lines = saved(frame).splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


SAME = {
    "clean": saved,
    "semicolons": lambda f: saved(f, sep=";"),
    "tabs": lambda f: saved(f, sep="\t"),
    "bars": lambda f: saved(f, sep="|"),
    "spaces": lambda f: saved(f, sep=" "),
    "all quoted": lambda f: saved(f, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda f: saved(f, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces around cells": lambda f: saved(f).replace(",", " , "),
    "decimal commas": lambda f: saved(f, sep=";", decimal=","),
    "decimal commas and tabs": lambda f: saved(f, sep="\t", decimal=","),
    "decimal commas and spaces": lambda f: saved(f, sep=" ", decimal=","),
    "quoted decimal commas": lambda f: saved(f, decimal=","),
    "1,234.5": lambda f: with_income(f, grouped(",", ".")),
    "1'234.5": lambda f: with_income(f, grouped("'", "."), sep=";"),
    "1.234,5": lambda f: with_income(f, grouped(".", ","), sep=";", decimal=","),
    "1 234,5": lambda f: with_income(f, grouped("\xa0", ","), sep=";", decimal=","),
    "currency": lambda f: with_income(f, lambda v: f"${v}" if v > 0 else f"(${-v})"),
    "minus last": lambda f: with_income(f, lambda v: v if v > 0 else f"{-v}-"),
    "minus sign": lambda f: saved(f).replace("-", "\u2212"),
    "exponents": lambda f: with_income(f, "{:.8E}".format),
    "percentages": lambda f: with_income(f, lambda v: f"{v * 100:.0f}%"),
    "a unit in each cell": lambda f: with_income(f, "{} kr".format),
    "byte-order mark": lambda f: saved(f).encode("utf-8-sig"),
    "UTF-16": lambda f: saved(f, sep="\t").encode("utf-16"),
    "big-endian UTF-16": lambda f: ("\ufeff" + saved(f)).encode("utf-16-be"),
    "Windows encoding": lambda f: saved(f).encode("cp1252"),
    "separate accents": lambda f: unicodedata.normalize("NFD", saved(f)),
    "CRLF": lambda f: saved(f).replace("\n", "\r\n"),
    "CR": lambda f: saved(f).replace("\n", "\r"),
    "mixed line ends": lambda f: saved(f).replace("\n", "\r\n", 9).rstrip(),
    "a title": lambda f: "Members, by town; 2024\n\n" + saved(f),
    "a padded title": lambda f: "Members,,,,\n,,,,\n" + saved(f),
    "export lines": lambda f: "Exported;2024-01-31\nUser;Ann\nRows;40\n" + saved(f, sep=";"),
    "comments": lambda f: "# made by x, y and z\n# version 2\n" + saved(f),
    "sep=": lambda f: "sep=;\n" + saved(f, sep=";"),
    "group names": lambda f: "Person,,,Place,\n" + saved(f),
    "empty rows": lambda f: "\n" + with_line(f, 9, "\n  \n,,,,") + "\n,,,,\n\n",
    "trailing separators": lambda f: saved(f).replace("\n", ",,\n"),
    "trailing separators below the header": lambda f: (
        saved(f).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "an empty first column": lambda f: "," + saved(f).replace("\n", "\n,"),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_table_without_a_warning(name, people, read, assert_holds):
    assert_holds(read(SAME[name](people)), people)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}])
def test_no_row_is_lost_to_a_header(options, people, read, assert_holds):
    table = read(saved(people, header=False, **options))
    assert_holds(table, people, names=False)
    assert table.y.name == "column5"
    assert "no header (header=)" in table.notes[2]


@pytest.mark.parametrize("header", [True, False])
def test_columns_aligned_by_spaces(header, people, read, assert_holds):
    frame = people.drop(columns="home town")
    assert_holds(read(frame.to_string(index=False, header=header)), frame, names=header)


@pytest.mark.parametrize("row", ['"{}" "{}"', "{},{} ", " {},{}"])
def test_two_columns_are_not_one_name_or_number(row, read):
    table = read("\n".join(row.format(i * 7, i % 2) for i in range(9)))
    assert (table.X.iloc[3, 0], table.y.iloc[3]) == (21, 1)


def test_spaces_between_numbers_and_a_tab_before_a_name(read):
    table = read("".join(f'{i}.5   {i % 4}   30.0\t"car {i % 2}"\n' for i in range(9)))
    assert table.X.iloc[5].tolist() == [5.5, 1, 30]
    assert set(table.y) == {"car 0", "car 1"}


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_words_alone(header, read, assert_holds):
    words = {"colour": ["red", "dark blue"], "size": ["small", "large"], "edible": ["yes", "no"]}
    frame = pd.DataFrame(words).apply(np.random.default_rng(0).choice, size=30)
    assert_holds(read(saved(frame, header=header)), frame, names=header)


@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["2019", "2020", "2021", "outcome"]])
def test_numbers_as_names(names, people, read, assert_holds):
    frame = people.drop(columns="home town").assign(outcome=[0, 1] * 20).set_axis(names, axis=1)
    assert_holds(read(frame), frame)


@pytest.mark.parametrize("cells", [["1.5", "2.25"], ["cat", "dog"], ["New York", "San Remo"]])
def test_a_single_column(cells, read):
    text = "\n".join(["value", *cells * 9])
    table = read(text, features_required=False)
    assert (table.y.name, table.y.astype(str).tolist()) == ("value", cells * 9)
    with pytest.raises(InputError, match=r"only the column 'value'.*separator="):
        read(text)


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("cp932", ["東京センター", "大阪の工場"]),
        ("gb18030", ["北京", "上海"]),
        ("cp949", ["서울", "부산"]),
        ("utf-8", ["\x1b[31mred\x1b[0m", "plain"]),
    ],
)
def test_other_scripts(encoding, towns, people, read, assert_holds):
    people["home town"] = towns * 20
    assert_holds(read(saved(people).encode(encoding)), people)


def test_features_that_are_not_required_are_still_read(people, read, assert_holds):
    assert_holds(read(people, features_required=False, keep_originals=False), people)


def test_a_header_that_starts_like_a_bitmap(people, read, assert_holds):
    people = people.rename(columns={"age": "BMI"})
    assert_holds(read(people), people)


def test_an_accent_far_down_a_windows_file(read):
    table = read(("x,town\n" + "1.25,Leeds\n" * 30_000 + "2,Zürich\n").encode("cp1252"))
    assert table.y.iloc[-1] == "Zürich"


@pytest.mark.parametrize("cell", ["", " ", "?", "NA", "N/A", "#N/A", "NaN", "null", "-", "None"])
def test_spellings_of_missing(cell, people, read, assert_holds):
    people.loc[[0, 7], "income"] = np.nan
    table = read(saved(people, na_rep=cell))
    assert_holds(table, people)
    assert "Missing: 2 cells in 'income', first in row 2 (missing=)." in table.notes


def test_none_and_a_dash_are_categories_among_words(people, read, assert_holds):
    people["home town"] = ["None", "-", "+", "mild"] * 10
    assert_holds(read(people), people)


def test_marks_inside_text_are_not_the_separator(people, read, assert_holds):
    people["home town"] = ["a; b", "O'Neil, Leeds", 'the "x"', "two\nlines"] * 10
    assert_holds(read(people), people)


@pytest.mark.parametrize("label", ["AGE", " Age", "1", "-5"])
def test_a_label_in_any_case_or_by_number(label, people, read):
    assert read(people, label=label).y.tolist() == people.age.tolist()


def test_rows_keep_their_numbers_and_their_cells(read):
    table = read("Title\n\nid;x;y\n007;1,50;a\n\n008; 2,5;b\n009;?;a\n", drop=["id"])
    assert table.X.index.tolist() == [4, 6, 7]
    rows = table.original_rows([1, 2])
    assert rows.to_dict("index") == {
        6: {"id": "008", "x": " 2,5", "y": "b"},
        7: {"id": "009", "x": "?", "y": "a"},
    }


def test_a_test_file_in_another_order_case_and_dialect(people, read):
    test = people.iloc[:9, ::-1].rename(columns=str.upper).assign(extra=1)
    table = read(people, test=saved(test, sep=";", decimal=","))
    pd.testing.assert_frame_equal(table.test[0], table.X[:9])
    pd.testing.assert_series_equal(table.test[1], table.y[:9])
    assert not table.warnings
