"""The kept and the suspect rows come with enough of themselves to be judged."""

import csv

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._select.cells import RowCells
from tests.contract.pages import sentences
from tests.media.samples import messages

QUICK = "--model logistic --strategy random --size 10 --budget 20fits"
WRONG = "=1+1 <b>card</b> lost stolen wallet " + "please " * 90 + "ending"


@pytest.fixture
def texts(tmp_path):
    table = messages(60).rename(columns={"message": "doubt"})  # a name that suspects.csv uses
    table.loc[7] = WRONG, "transfer"
    table.to_csv(tmp_path / "texts.csv", index=False)
    return table


def test_texts_stay_text_on_the_page_and_are_whole_in_the_file(cli, texts, tmp_path, no_page):
    cli(f"select {tmp_path}/texts.csv {QUICK} --text doubt --out", out := tmp_path / "out")
    rows = list(csv.DictReader((out / "suspects.csv").read_text().splitlines()))
    assert {row["row"]: row["doubt_2"] for row in rows}["9"] == f"'{WRONG}"
    result = sureness.load(out)
    page = sureness.report.render(result)
    said = sentences(page)
    assert "<b>card" not in page
    assert f"{WRONG[:499]}…" in said
    assert "suspects.csv has the rows whole" in said
    assert all(text[:499] in said for text in texts["doubt"][result.subset])
    assert "wallet" not in sentences(sureness.report.render(result, row_values=False))


def test_without_row_values_only_the_split_file_holds_any(cli, texts, tmp_path, no_page):
    flags = f"{QUICK} --text doubt --no-row-values --out"
    cli(f"select {tmp_path}/texts.csv {flags}", out := tmp_path / "out")
    holding = {path.name for path in out.iterdir() if "wallet" in path.read_text()}
    assert holding == {"kept.csv", "dropped.csv"}


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_a_saved_suspect_has_its_own_features_after_copies_are_left_out(tmp_path):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(6 * y[:, None], size=(80, 3)).round(3)
    X[1], y[1], y[40] = X[0], y[0], 1
    result = sureness.select(GaussianNB(), X, y, size=10, strategy="random", budget="20 fits")
    suspects = pd.read_csv(result.save(tmp_path) / "suspects.csv")
    assert 40 in suspects["position"].tolist()
    assert np.array_equal(suspects[["x0", "x1", "x2"]], X[suspects["position"]])


def test_a_wide_table_keeps_its_text():
    table = pd.DataFrame(np.eye(5, 50)).assign(note=[f"a note on row {n}" for n in range(5)])
    cells = RowCells.of(table, np.arange(5))
    assert (len(cells.columns), cells.left_off) == (30, 21)
    assert cells.at(np.array([3]))["note"].tolist() == ["a note on row 3"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["a.png", "b.png"], {"X": ("a.png", "b.png")}),
        (pd.Series([1234567.0, None], name="price"), {"price": ("1234567", "")}),
        (sparse.csr_matrix([[0.5], [0]]), {"x0": ("0.5", "0")}),
        (np.zeros((2, 8, 8)), {}),
    ],
)
def test_any_container_gives_what_a_person_can_read(rows, expected):
    assert RowCells.of(rows, np.arange(2)).columns == expected
