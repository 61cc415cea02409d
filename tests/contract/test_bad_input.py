"""Bad input is refused with its cause, and good input is left as it was."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.contract.tables import ROWS, plants
from tests.contract.verbs import VERBS, each_verb

X, Y = plants()

# What a verb must take for the case to apply, the arguments, and what the message must name.
CASES = {
    "fewer labels than rows": ("X", {"y": Y[:-1]}, "59 rows.*60"),
    "no table": ("X", {"X": None}, "X must be"),
    "no columns": ("X", {"X": X[[]]}, "no columns"),
    "a lazy frame": ("X", {"X": pl.from_pandas(X).lazy()}, "(?i)lazy"),
    "one class": ("X", {"y": ["yes"] * ROWS}, "single class"),
    "no rows": (None, {"X": X[:0], "y": Y[:0]}, "rows|label"),
    "a gap in pandas labels": (None, {"y": Y.mask(Y.index == 7)}, "missing.*7"),
    "a gap in polars labels": (None, {"y": pl.Series([*Y[:7], None, *Y[8:]])}, "missing.*7"),
    "a NaN in a list of labels": (None, {"y": [*Y[:7], np.nan, *Y[8:]]}, "missing.*7"),
    "labels of text and numbers": (None, {"y": [*Y[:-2], 1, 1]}, "text and numbers"),
    "too few groups": ("groups", {"groups": range(ROWS - 1)}, "groups has 59"),
    "one group": ("groups", {"groups": [1] * ROWS}, "single group"),
    "a gap in the groups": ("groups", {"groups": pl.Series([None, *range(1, ROWS)])}, "missing"),
    "negative weights": ("sample_weight", {"sample_weight": [-1] * ROWS}, "sample_weight"),
    "too few weights": ("sample_weight", {"sample_weight": [1, 2]}, "sample_weight has 2"),
    "a test set without labels": ("test", {"test": X}, "test must be"),
    "a test set without a column": ("test", {"test": (X[["height", "depth"]], Y)}, "width"),
    "a polars test set without a column": (
        "test",
        {"X": pl.from_pandas(X), "test": (pl.from_pandas(X).drop("width"), Y)},
        "width",
    ),
    "test labels in two columns": ("test", {"test": (X, np.c_[Y, Y])}, "y_test has the shape"),
    "a test class that is new": ("test", {"test": (X, Y.replace("no", "never"))}, "never"),
    "an unknown score": ("scoring", {"scoring": "acuracy"}, "acuracy"),
    "an unknown task": ("task", {"task": "ranking"}, "task.*ranking"),
    "a seed of text": ("random_state", {"random_state": "zero"}, "random_state.*zero"),
    "no jobs": ("n_jobs", {"n_jobs": 0}, "n_jobs"),
    "no estimator": ("estimator", {"model": "tree"}, "estimator"),
    "a budget in no unit": ("estimator", {"budget": "3 cups"}, "budget.*3 cups"),
    "nothing to resume": ("journal", {"resume": True}, "journal"),
}


@pytest.mark.parametrize(
    ("verb", "arguments", "cause"),
    [
        pytest.param(verb, arguments, cause, id=f"{verb.name}-{name}")
        for name, (needed, arguments, cause) in CASES.items()
        for verb in VERBS
        if needed is None or needed in verb.takes
    ],
)
def test_the_error_names_the_cause(verb, arguments, cause):
    with pytest.raises(sureness.InputError, match=cause) as refusal:
        verb(**{"X": X, "y": Y} | arguments)
    assert "--" not in str(refusal.value)


@each_verb()
def test_an_unknown_keyword_is_refused_by_name(verb):
    # Python's own TypeError, unless the verb hands its keywords on to an estimator.
    with pytest.raises((TypeError, sureness.InputError), match="random_sate"):
        verb(X, Y, random_sate=0)


@each_verb()
def test_the_command_exits_2_and_leaves_its_folder_free(verb, cli, plants_csv, tmp_path):
    outcome = cli("", *verb.arguments(plants_csv, "--label", "colour", "--out", tmp_path / "out"))
    assert (outcome.code, outcome.out) == (2, "")
    assert "colour" in outcome.err
    assert not list((tmp_path / "out").glob("*"))


@each_verb()
@pytest.mark.parametrize("container", [lambda data: data.copy(), np.array], ids=["pandas", "numpy"])
def test_the_arguments_are_left_as_they_were(verb, container):
    X_test, y_test = plants(30, seed=1)
    optional = {
        "test": (container(X_test), container(y_test)),
        "groups": np.arange(ROWS)[::-1] // 2,
        "sample_weight": np.linspace(1, 2, ROWS),
        "preprocess": StandardScaler(copy=False),  # it writes into the rows that it is given
    }
    given = {name: value for name, value in optional.items() if name in verb.takes}
    given |= {"X": container(X), "y": container(Y), "model": DecisionTreeClassifier()}
    before = {name: pickle.dumps(value) for name, value in given.items()}
    verb(**given)
    assert [name for name, value in given.items() if pickle.dumps(value) != before[name]] == []


def test_a_wrong_call_names_the_verb_as_python_does():
    with pytest.raises(TypeError, match=r"select\(\) .*'sise'"):
        sureness.select(DecisionTreeClassifier(), X, Y, sise=3)
