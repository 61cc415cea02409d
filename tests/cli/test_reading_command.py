"""Files shaped like well-known public ones, from the command line to the saved tables."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sureness._io.reading import read_table

MEASURE = "measure --model naive-bayes --splits 2 --runs 1 --jobs 1 --assurance none --json"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, row, labels, rows=60, header=""):
    """Write rows from a template. Its `x` tells the labels apart, and its `noise` doesn't."""
    rng = np.random.default_rng(rows)
    with open(name, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.write(header)
        for i in range(rows):
            kind = i % len(labels)
            x, noise = (round(rng.normal(mean), 3) for mean in (20 * kind, 0))
            print(row.format(i=i, x=x, noise=noise, y=labels[kind], id=i * 977), file=file)
    return name


def test_test_labels_that_end_in_a_period_still_match(cli):
    row = "{x}, Private, {noise}, {y}"
    write("train.csv", row, ["<=50K", ">50K"])
    write("test.csv", row + ".", ["<=50K", ">50K"], 20, "|1x3 Cross validator\n")
    result = cli(f"{MEASURE} train.csv --test test.csv".replace("--splits 2", "")).json
    assert result["full_score"] == 1
    assert any("'<=50K.', '>50K.'" in text for text in result["warnings"])


@pytest.mark.parametrize("row", ["1{id:06},{x},{noise},{y}", "P{i}_ECOLI   {x}  {noise}   {y}"])
def test_no_header_and_an_identifier(row, cli):
    write("cells.data", row, [2, 4])
    result = cli(f"{MEASURE} cells.data").json
    assert result["data"]["rows"] == 60
    assert any("'column1'" in text and "left out" in text.lower() for text in result["warnings"])
    assert result["data"]["numeric"] == ["column2", "column3"]
    dropped = cli(f"{MEASURE} cells.data --drop 1").json
    assert (dropped["data"]["numeric"], dropped["warnings"]) == (["column2", "column3"], [])


def test_quoted_labels_where_the_majority_meets_the_target(cli):
    write("rare.csv", "{x},{noise},'{y}'", [-1] * 49 + [1], 300)
    done = cli(f"{MEASURE} rare.csv --target 0.95")
    assert done.json["data"]["classes"] == {"-1": 294, "1": 6}
    assert "constant guess" in done.err and "recall" in done.err


def test_duplicates_and_a_lone_class_are_named_by_the_file_s_rows(cli):
    write("twice.csv", "{x},{noise},{y}", [1, 2], header="Title\n\na,b,y\n7,7,3\n")
    lines = Path("twice.csv").read_text().splitlines(keepends=True)
    Path("twice.csv").write_text("".join([*lines[:6], *lines[4:], *lines[-6:]]))
    warnings = " ".join(cli(f"{MEASURE} twice.csv").json["warnings"])
    assert "class '3' (row 4)" in warnings
    assert "row 7 repeats row 5" in warnings and "Left out 8 copies" in warnings


def test_every_flag_reaches_the_reader(cli):
    with open("odd.txt", "w", encoding="cp1250") as file:  # noqa: PTH123
        file.write("1:2:3\n" * 3 + "Łódź:code:y\n" + "1,500:1:2\n2,500:0:3\n-9:0:4\n" * 9)
    flags = "--separator : --header 4 --decimal comma --encoding cp1250 --missing -9 --label łódź"
    done = cli(f"{MEASURE} odd.txt {flags} --task classification --categorical code --numeric y")
    data = done.json["data"]
    assert (data["label"], data["classes"]) == ("Łódź", {"1,500": 9, "2,500": 9})
    assert (data["numeric"], data["categorical"]) == (["y"], ["code"])


def test_a_bad_file_gets_one_message_and_exit_2(cli):
    done = cli(MEASURE, write("long.csv", "{x},{noise},{y}", "ab", header="a,b,y\n1,2,3,a\n"))
    assert (done.code, done.out) == (2, "")
    assert done.err.startswith("Error: Row 2 of long.csv") and done.err.count("\n") == 1


def test_markup_and_escape_codes_stay_text_on_screen(cli):
    labels = ["[red]a[/red]", "\x1b[2Jb"]
    write("codes.csv", "{x},{y},{y}", labels, header="x,\x1b]0;c\x07,[bold]y\n")
    done = cli(MEASURE.replace(" --json", ""), "codes.csv", "--recall", "[red]a[/red]=0.9")
    assert done.code == 0, done.err
    assert (done.out + done.err).replace("\n", "").isprintable()
    assert "[bold]y" in done.out and "[red]a[/red]" in done.out


def test_saved_rows_are_faithful_and_stay_text_in_a_spreadsheet(cli):
    labels = ["=1+1", "@home", "+a", "-b"]
    write("risky.csv", '00{i};{x};"-1,50";{y}', labels, header="id;x;=price;-y\n")
    done = cli("select risky.csv --drop id,=price --model naive-bayes --jobs 1 --out out")
    assert done.code == 0, done.err
    original = read_table("risky.csv", drop=["id", "=price"])
    saved = []
    for name in ("out/kept.csv", "out/dropped.csv"):
        with open(name, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            header, *rows = csv.reader(file)
        assert header == ["row", "id", "x", "'=price", "'-y"]
        saved += rows
    for number, *cells in saved:
        source = original.original_rows([int(number) - 2]).iloc[0].tolist()
        assert cells[:2] == source[:2] and cells[3] == "'" + source[3]
        assert cells[2].removeprefix("'") == "-1,50"
    again = read_table("out/dropped.csv", drop=["row", "id", "=price"])
    numbers = pd.read_csv("out/dropped.csv").row
    assert (again.y.name, again.y.tolist()) == ("-y", original.y[numbers].tolist())
    assert again.X.x.tolist() == original.X.x[numbers].tolist()
