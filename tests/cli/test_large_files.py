"""What the verbs say and write for a file that they don't load."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._io.reading import limits, pieces, sampling

BUYING = re.compile(r"(?i)\byou have \d|\byour [\d,]+|your rows|collect (?!nothing)|\$")
PLAN = "measure rows.csv --model lda --plan-only --budget 20fits --jobs 1"


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 50_000)
    monkeypatch.setattr(sampling, "DEFAULT_ROWS", 1000)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 4)).round(3)).add_prefix("x")
    frame["label"] = np.where(frame.sum(axis=1) + rng.normal(size=3000) > 0, "yes", "=no")
    frame.insert(0, "site", rng.choice(["north", "south"], 3000))
    frame.to_csv("rows.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--target 0.7", "The file has 3,000, which is enough."),
        ("--target 0.85 --by site", "Ask again with a sample of"),
        ("--target 0.87", "Collect nothing yet: "),
        ("--target 0.8 --model tree", "With the sample's rows"),
        ("--target 0.99 --by site --details", "The weakest site is"),
        ("--target full-0.05", "The target follows the sample's score"),
    ],
)
def test_a_plan_on_a_sample_says_so_and_buys_nothing(cli, options, says):
    said = " ".join(cli(f"{PLAN} --sample 300 {options}").out.split())
    assert "This rests on a random 300 of the file's 3,000 rows." in said and says in said
    assert not BUYING.search(said), said


def test_a_sample_is_still_one_after_the_leak_guards_and_a_save(frame, tmp_path):
    from sklearn.naive_bayes import GaussianNB

    leaky = frame.drop(columns="site").assign(again=1 * (frame["label"] == "yes"))
    pd.concat([leaky, leaky]).to_parquet("twice.parquet", index=False)
    table = sureness.read_table("twice.parquet", sample=600, label="label")
    with pytest.warns(sureness.SurenessWarning):
        result = sureness.measure(
            GaussianNB(), table.X, table.y, target=0.7, plan_only=True, budget="20fits"
        )
    assert result.data.copies and result.data.left_out == ("again",)
    stored = sureness.load(result.save(tmp_path / "saved"))
    assert stored.to_dict()["data"]["file_sample"]["file_rows"] == 6000
    assert stored.summary().headline.startswith("This rests on a random 600 of the file's 6,000")


def test_a_price_is_refused_on_a_sample(cli):
    done = cli("forecast rows.csv --sample 300 --price 1 --spend 100")
    assert done.code == 2 and "rows past the file's" in done.err


@pytest.fixture
def kept(cli, frame, no_page):
    frame.assign(day=pd.date_range("2020", periods=len(frame)).strftime("%d/%m/%Y")).sample(
        100, random_state=0
    ).to_csv("pilot.csv", index=False)
    select = "select pilot.csv --model lda --size 50 --strategy random --no-suspects --keep day"
    assert cli(f"{select} --budget 5fits --out kept").code == 0
    return frame.assign(day="01/02/2021")


def test_predictions_in_pieces_are_those_of_the_whole_file(cli, kept, tmp_path, monkeypatch):
    kept.to_csv("new.csv", index=False)
    kept.to_parquet("new.parquet")
    files = ("new.csv", "new.parquet")
    whole = [sureness.predict("kept", file, out=f"whole-{file}") for file in files]
    monkeypatch.setattr(limits.ROWS, "most", 2000)
    for file, truth in zip(files, whole, strict=True):
        found = cli(f"predict kept {file} --out pieces-{file} --json").json
        ours, expected = (pd.read_csv(f"{way}-{file}", dtype=str) for way in ("pieces", "whole"))
        # The last digit of a matrix product depends on the matrix's shape.
        np.testing.assert_allclose(
            *(each.pop("confidence").map(float) for each in (ours, expected))
        )
        pd.testing.assert_frame_equal(ours, expected)
        assert (found["rows"], found["labelled_rows"]) == (3000, 1000)
        assert found["score"] == pytest.approx(truth.score, abs=0.04)
    assert "With --out" in cli("predict kept new.csv").err
    assert "Nothing is written over" in cli("predict kept new.csv --out pilot.csv").err


def test_a_late_fault_leaves_no_file(cli, kept, tmp_path, monkeypatch):
    kept.loc[2990:, "day"] = "01/25/2021"  # so the earlier days were misread
    kept.to_csv("new.csv", index=False)
    monkeypatch.setattr(limits.ROWS, "most", 2000)
    done = cli("predict kept new.csv --out out/predictions.csv")
    assert done.code == 2 and "--dates" in done.err
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_the_rows_of_a_file_of_copies_are_not_overstated_by_its_sample(tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 4))
    frame = pd.DataFrame(X).add_prefix("x").assign(label=X[:, 0] > 0)
    pd.concat([frame] * 40).to_parquet(path := tmp_path / "rows.parquet")
    table = sureness.read_table(path, sample=600)
    data = sureness.measure(GaussianNB(), table.X, table.y, target=0.8, budget="6 fits").data
    assert data.rows < data.rows_at_hand == pytest.approx(300, rel=0.15)
    with pytest.raises(sureness.InputError, match="price is for rows past the file's"):
        sureness.measure(GaussianNB(), table.X, table.y, price=1)
