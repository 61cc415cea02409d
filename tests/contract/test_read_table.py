"""A notebook that reads a file with `read_table` gets the command's answer."""

import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import sureness
from tests.contract.tables import plants_with_soil, write_csv
from tests.contract.verbs import answer, each_verb


@pytest.fixture(scope="module")
def untidy_csv(tmp_path_factory):
    """Text, gaps and a column on another scale, so that each step of preprocessing matters."""
    X, y = plants_with_soil()
    X["depth"] *= 1000
    X.loc[[3, 17], "width"] = None
    return write_csv(tmp_path_factory.mktemp("data") / "untidy.csv", X, y)


@each_verb()
def test_the_library_gives_the_answer_of_the_command(verb, cli, untidy_csv):
    printed = cli("", *verb.arguments(untidy_csv, "--json", model="knn")).json
    table = sureness.read_table(untidy_csv)
    options = {"preprocess": table.preprocess} if "preprocess" in verb.takes else {}
    result = verb(table.X, table.y, KNeighborsClassifier(3), RidgeClassifier(), **options)
    # The command has its own names for models, knows the file, and words warnings its own way.
    ignored = ("model", "source", "notes", "warnings")
    if "X" not in verb.takes:
        ignored += ("numeric", "categorical")
    assert answer(result, *ignored) == answer(printed, *ignored)


def test_a_table_holds_what_the_file_holds(untidy_csv):
    X, y = plants_with_soil()
    table = sureness.read_table(untidy_csv)
    assert (table.y.name, table.y.tolist()) == ("thrives", y.tolist())
    assert table.X["height"].tolist() == X["height"].tolist()
    assert table.X["soil"].tolist() == X["soil"].tolist()
    prepared = table.preprocess.fit_transform(table.X)
    assert prepared.shape == (len(X), 3 + X["soil"].nunique())
    assert (prepared.min(), prepared.max()) == pytest.approx((0, 1))
