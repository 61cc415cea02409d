import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer

import sureness

QUICK = "--splits 2 --runs 1 --min-rows 20% --no-fast"
IRIS = f"forecast iris --model naive-bayes --scale none {QUICK}"


def test_json_has_the_promised_keys_and_the_library_s_answer(cli, iris):
    flags = "--target 90% --at 2x --at 1000 --at 1.5X --reliability 50% --assurance 80%"
    answer = cli(f"{IRIS} {flags} --json").json
    options = {"splits": 2, "runs": 1, "min_rows": 0.2, "fast": False, "random_state": 0}
    options["preprocess"] = FunctionTransformer()  # the command always has some
    expected = sureness.forecast(
        GaussianNB(),
        *iris,
        target=0.9,
        at=[2.0, 1000, 1.5],
        reliability=0.5,
        assurance=0.8,
        **options,
    ).to_dict()
    for key in ("kind", "predictions", "rows_needed", "reliable_rows", "outlook", "gain", "curve"):
        assert answer[key] == expected[key]
    assert answer["plan"] == expected["plan"]
    assert [p["rows"] for p in answer["predictions"]] == [300, 1000, 225]
    assert answer["predictions"][0].keys() == {"rows", "score", "low", "high"}
    assert answer["rows_needed"].keys() == {"estimate", "low", "high"}


def test_out_saves_what_was_printed_with_a_report(cli, tmp_path):
    done = cli(f"{IRIS} --recall setosa=0.9 --out", tmp_path / "out")
    result = sureness.load(tmp_path / "out")
    assert result.summary().headline in " ".join(done.out.split())
    assert "recall(setosa)>=0.9" in result.target
    assert (tmp_path / "out/report.html").exists()


def test_a_sum_is_spent_on_several_models(cli, tmp_path):
    flags = "--model lda --price 0.50 --spend €2,000 --target 0.99 --json --out"
    answer = cli(f"{IRIS} {flags}", tmp_path / "out").json
    assert [model["model"] for model in answer["models"]] == ["naive-bayes", "lda"]
    assert answer["spend_rows"] == answer["compared_rows"] == answer["data"]["rows"] + 4_000
    assert answer["best_chance"] == answer["chances"][answer["best"]] >= 0.5
    loaded = sureness.load(tmp_path / "out")
    assert loaded.to_dict() == answer
    assert loaded.summary().headline.startswith("€2,000 buys 4,000 more rows")
    assert "up to 4,150 rows (€2,000)" in (tmp_path / "out/report.html").read_text("utf-8")
    models = pd.read_csv(tmp_path / "out/models.csv", index_col="model")
    assert models["score"]["lda"] == pytest.approx(loaded["lda"].spend_score.score)


def test_the_weights_of_a_test_file_count(cli, diabetes, tmp_path):
    (X, y), weight = diabetes, np.random.default_rng(0).random(442)
    frame = pd.DataFrame(X).add_prefix("x").assign(w=weight, target=y)
    frame[:300].to_csv(tmp_path / "train.csv", index=False)
    frame[300:].to_csv(tmp_path / "test.csv", index=False)
    files = tmp_path / "train.csv", "--test", tmp_path / "test.csv"
    answer = cli(f"forecast --scale none --sample-weight w --json {QUICK}", *files).json
    model = Ridge().fit(X[:300], y[:300], weight[:300])
    assert answer["full_score"] == pytest.approx(model.score(X[300:], y[300:], weight[300:]))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--at soon", "such as 5000, or a multiple of the data such as 2x"),
        ("--at 1,500", "without commas"),
        ("--at 500x", "at must hold"),
        ("--reliability 90", "reliability must be a share"),
        ("--target 95", "0.95"),
        ("--spend 100", "--spend needs --price"),
        ("--spend -5 --price 1", "a sum of 0 or more"),
        ("--budget 2000 --price 1", "sureness forecast --spend 2000"),
        ("--budget €2,000", "sureness forecast --spend 2000"),
    ],
)
def test_bad_input_is_one_message(cli, flags, message):
    done = cli(f"{IRIS} {flags}")
    assert done.code == 2
    assert message in " ".join(done.err.split())
