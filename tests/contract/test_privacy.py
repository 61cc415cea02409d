"""A page with `row_values=False` holds no value of a single row."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import sureness
from tests.contract.models import Complaining
from tests.contract.pages import sentences
from tests.contract.tables import ROWS, plants, write_csv
from tests.contract.verbs import each_verb

STORED = Path(__file__).parents[1] / "results" / "stored" / "format-1"
NAME, CELL, CATEGORY = "Okonkwo", "4321.765", "Quillfeather"


class Quoting(Complaining):
    words = f"{CATEGORY} looks odd"  # an estimator's own words may quote anything


def leaked(page, *secrets):
    return [secret for secret in secrets if secret in page]


@each_verb("X")
def test_names_in_the_index_and_cells_stay_off_the_page(verb):
    X, y = plants()
    X.loc[5, "height"] = float(CELL)
    X.iloc[1], y.iloc[1] = X.iloc[0], y.iloc[0]  # a duplicate, which a warning names
    names = pd.Index([f"{NAME} {row}" for row in range(ROWS)])
    options = {"suspects": True} if "suspects" in verb.options else {}
    result = verb(X.set_axis(names), y.set_axis(names), Quoting(), **options)
    assert (CATEGORY in " ".join(result.warnings)) == ("estimator" in verb.takes)
    page = sureness.report.render(result, row_values=False)
    assert leaked(page, NAME, CELL, CATEGORY) == []
    assert NAME in " ".join(result.warnings)
    assert "row [hidden] repeats row [hidden]" in sentences(page)


@each_verb()
def test_cells_that_the_reader_quotes_stay_off_the_page(verb, cli, tmp_path):
    X, y = plants()
    X = X.astype({"width": object}).assign(town=["Leeds", "York"] * (ROWS // 2))
    X.loc[5, "width"], X.loc[6, "town"], X.loc[7, "height"] = f"ask {NAME}", CATEGORY, float(CELL)
    file, folder = write_csv(tmp_path / "plants.csv", X, y), tmp_path / "out"
    outcome = cli("", *verb.arguments(file, "--no-row-values", "--out", folder))
    assert outcome.code == 0
    assert NAME in outcome.err
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert leaked(page, NAME, CELL, CATEGORY) == []
    assert "[hidden]" in sentences(page)


def test_a_saved_result_still_knows_what_to_hide(tmp_path):
    X, y = plants()
    X.iloc[1], y.iloc[1] = X.iloc[0], y.iloc[0]
    X.index = [f"{NAME} {row}" for row in range(ROWS)]
    loaded = sureness.load(sureness.hyperblocks.find_blocks(X, y, random_state=0).save(tmp_path))
    assert f"row {NAME} 1 repeats row {NAME} 0" in sentences(sureness.report.render(loaded))
    page = sureness.report.render(loaded, row_values=False)
    assert leaked(page, NAME) == []
    assert "row [hidden] repeats row [hidden]" in sentences(page)


@pytest.mark.parametrize("kind", ["measure", "blocks"])
def test_warnings_stored_as_words_alone_are_left_out(kind):
    # Nothing says which of their words came from rows.
    result, words = sureness.load(STORED / kind), "The whole pool misses the target"
    assert words in sentences(sureness.report.render(result))
    shared = sureness.report.render(result, row_values=False)
    assert leaked(shared, words) == []
    assert "for fear of quoting the data: 1 message" in sentences(shared)


def test_a_part_of_a_few_rows_is_numbered():
    X, y = plants()
    site = pd.Series(["north", "south"] * ROWS)[:ROWS].mask(X.index < 2, NAME)
    models = {"bayes": GaussianNB()}
    compared = sureness.compare(models, X, y, by=site, target=0.7, budget="20fits", plan_only=True)
    for result in (compared, compared["bayes"]):
        assert NAME in sureness.report.render(result)
        page = sureness.report.render(result, row_values=False)
        assert NAME not in page and "north" in page
