import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from tests.media.samples import messages

SELECT = "select f.csv --model my_models:by_name --strategy random --no-suspects --out out"
MODULE = """
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

plain = LogisticRegression(C=5)
words = make_pipeline(TfidfVectorizer(), LogisticRegression())
number = 3


def by_name():
    columns = make_column_transformer((TfidfVectorizer(), "message"), ("passthrough", ["age"]))
    return make_pipeline(columns, LogisticRegression())
"""


@pytest.fixture
def here(tmp_path, monkeypatch, no_page):
    (tmp_path / "my_models.py").write_text(MODULE)
    for name, seed in (("f.csv", 0), ("t.csv", 1)):
        messages(40, seed=seed).assign(age=np.random.default_rng(seed).integers(18, 80, 40)).to_csv(
            tmp_path / name, index=False
        )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    sys.modules.pop("my_models", None)


@pytest.mark.parametrize("name", ["my_models:plain", "my_models.py:words", "my_models:by_name"])
def test_an_instance_a_pipeline_or_a_function_from_this_folder(name, here, cli):
    found = cli(
        f"measure f.csv --test t.csv --model {name} --scoring neg_log_loss --runs 1 --step 1.0 "
        "--assurance none --json"
    ).json
    if name.endswith("by_name"):
        train, test = pd.read_csv("f.csv"), pd.read_csv("t.csv")
        both = pd.concat([train, test])
        split = [(list(range(40)), list(range(40, 80)))]
        expected = cross_val_score(
            sys.modules["my_models"].by_name(),
            both,
            both["label"],
            scoring="neg_log_loss",
            cv=split,
        )
        assert found["full_score"] == pytest.approx(expected[0], abs=1e-3)
    assert found["full_score"] > -0.55


def test_what_is_no_estimator_is_named(here, cli):
    assert "it gives int" in cli("measure f.csv --model my_models:number").err


def test_a_folder_never_makes_us_import(here, cli):
    cli(f"{SELECT} --size 12")
    del sys.modules["my_models"]
    assert "repeat --model" in cli("predict out t.csv").err
    assert "my_models" not in sys.modules
    assert cli("predict out t.csv --model my_models:by_name --json").json["labelled_rows"] == 40


@pytest.mark.parametrize("model", ["mlp", "xgboost", "lightgbm"])
@pytest.mark.parametrize(("data", "least"), [("wine", 0.85), ("diabetes", 0.1)])
def test_more_models_by_name(model, data, least, cli):
    found = cli(
        f"measure {data} --model {model} --assurance none --splits 2 --runs 1 --step 1.0 --json"
    ).json
    assert found["full_score"] > least


def test_a_library_that_is_not_installed_is_named(cli, monkeypatch):
    monkeypatch.setattr("sureness._engine.named_models.find_spec", lambda name: None)
    assert "pip install xgboost" in cli("measure iris --model xgboost").err


def test_a_pipeline_that_names_a_column_that_was_left_out_still_predicts(here, cli):
    messages(40).assign(age=range(40)).to_csv("f.csv", index=False)
    done = cli(f"{SELECT} --size 10 --json")
    assert done.json["data"]["left_out"] == ["age"]
    assert cli("predict out t.csv --model my_models:by_name --json").json["score"] > 0.7
