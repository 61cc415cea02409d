import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import sureness
from sureness._cli.values import parse_size, parse_sizes, with_recalls
from sureness._engine.named_models import parse_param

QUICK = "--splits 1 --runs 1 --step 0.5 --no-fast --assurance none"


def test_json_has_the_promised_keys_and_the_library_s_answer(cli, iris):
    answer = cli(
        "measure iris --model lda --scale none --target 90% --step 10 --splits 3 --no-fast --json",
        "--assurance=none",
    ).json
    options = {"target": 0.9, "step": 10, "splits": 3, "fast": False, "random_state": 0}
    expected = sureness.measure(
        LinearDiscriminantAnalysis(), *iris, assurance=None, **options
    ).to_dict()
    promised = "format kind target pool_rows full_score rows_needed sureness convergence_rate"
    for key in f"{promised} sureness_per_attribute audit_score fits runs".split():
        assert answer[key] == expected[key]
    assert answer["rows_needed"].keys() >= {"mean", "sd", "min", "max", "median"}
    assert answer["runs"][0].keys() >= {"split", "status", "rows", "score", "audit_score"}
    assert answer["data"]["classes"] == {"setosa": 50, "versicolor": 50, "virginica": 50}


@pytest.mark.parametrize(
    ("data", "models"),
    [
        ("iris", "logistic ridge svm linear-svm lda knn naive-bayes tree forest boosting"),
        ("diabetes", "ridge least-squares svm linear-svm knn tree forest boosting"),
    ],
)
def test_every_model_runs_side_by_side(cli, data, models):
    flags = [flag for model in models.split() for flag in ("--model", model)]
    answer = cli(
        f"measure {data} {QUICK} --param n_estimators=3 --param boosting.max_iter=3 --json", *flags
    ).json
    assert [model["model"] for model in answer["models"]] == models.split()
    assert all(model["full_score"] is not None for model in answer["models"])


def test_recall_and_an_imported_model(cli):
    model = "--model sklearn.neighbors:NearestCentroid --param metric=manhattan"
    answer = cli(
        f"measure breast-cancer {QUICK} {model} --target full-1% --recall Malignant=0.8 --json"
    ).json
    assert answer["target"] == "full-0.01 & recall(Malignant)>=0.8"


def test_out_saves_curves_and_the_command_and_never_overwrites(cli, tmp_path):
    done = cli(f"measure iris {QUICK} --no-row-values --out", tmp_path)
    result = sureness.load(tmp_path)
    assert result.summary().headline[:40] in done.out
    assert result.command.startswith("sureness measure iris --splits 1")
    assert result.runs[0].curve is not None
    assert result.sample is None
    again = cli(f"measure iris {QUICK} --out", tmp_path)
    assert (again.code, again.out) == (2, "")


def test_bad_input_leaves_the_folder_free(cli, tmp_path):
    assert cli(f"measure iris {QUICK} --param C=-1 --out", tmp_path).code == 2
    assert cli(f"measure iris {QUICK} --out", tmp_path).code == 0


def test_groups_weights_and_a_test_file_reach_the_search(cli, tmp_path):
    rows = [f"{i % 2 + i / 99},{i // 4},{1 + i % 3},{'ab'[i % 2]}" for i in range(40)]
    (tmp_path / "d.csv").write_text("\n".join(["x,ward,w,class", *rows]))
    flags = "--model tree --step 1 --splits 2 --groups ward --sample-weight w --json"
    flags += " --assurance none"
    assert {run["rows"] for run in cli(f"measure {flags}", tmp_path / "d.csv").json["runs"]} == {4}
    X, y = np.random.default_rng(0).random((30, 2, 2)), np.arange(30) % 2
    np.savez(tmp_path / "d.npz", X_train=X[:20], y_train=y[:20], X_test=X[20:], y_test=y[20:])
    answer = cli(f"measure {QUICK} --json", tmp_path / "d.npz").json
    assert (answer["pool_rows"], answer["data"]["test_rows"]) == (20, 10)


def test_a_test_file_s_weights_reach_the_score(cli, tmp_path):
    (tmp_path / "d.csv").write_text("x,w,class\n0,1,a\n1,1,a\n8,1,b\n9,1,b\n")
    (tmp_path / "t.csv").write_text("x,w,class\n0.5,3,a\n1.5,1,b\n")
    flags = "--model tree --sample-weight w --json --test"
    assert (
        cli(f"measure {flags}", tmp_path / "t.csv", tmp_path / "d.csv").json["full_score"] == 0.75
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("absent.csv", "absent.csv"),
        ("iris --label colour", "colour"),
        ("iris --model forrest", "Did you mean 'forest'"),
        ("iris --model os:getcwd", "no estimator with fit"),
        ("iris --model no.such:Model", "No module named"),
        ("diabetes --model lda", "doesn't do regression"),
        ("iris --param c=1", "Did you mean 'C'"),
        ("iris --param C=-1", "'C' parameter of LogisticRegression"),
        ("iris --target 95", "0.95"),
        ("iris --recall setosa", "CLASS=SHARE"),
        ("iris --step ten", "--step must be"),
        ("iris --splits many", "splits must be"),
        ("iris --resume", "--out"),
        ("iris --cluster nonsense://127.0.0.1:1", "Can't reach a Dask scheduler"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(cli, flags, message):
    done = cli(f"measure {flags}")
    assert done.code == 2
    assert len(done.err.splitlines()) == 1
    assert message in done.err


def test_sizes_and_parameters():
    assert [parse_size("--step", text) for text in ("1", "1.0", "7%", ".5")] == [1, 1.0, 0.07, 0.5]
    assert isinstance(parse_size("--step", "1"), int)
    assert parse_sizes("--at", ["0.5,60%", "200"]) == [0.5, 0.6, 200]
    with pytest.raises(sureness.InputError, match="write 1000"):
        parse_sizes("--at", ["10,000"])
    texts = ("a=1e-3", "a=None", "a=true", "a=rbf", "a=(3, 4)", "a=exit()")
    assert [parse_param(text)[1] for text in texts] == [0.001, None, True, "rbf", (3, 4), "exit()"]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(st.text("0123456789.,%=e-+ ([{}])'\\\0²a", max_size=12))
def test_option_parsers_read_or_refuse_any_text(text):
    for parse in (
        lambda: parse_sizes("--at", [text]),
        lambda: parse_param(f"a{text}"),
        lambda: with_recalls("auto", [text]),
    ):
        try:
            assert parse()
        except sureness.InputError as error:
            assert str(error).startswith(("--", "param"))


def test_help_imports_nothing_heavy():
    code = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
        "runpy.run_module('sureness', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True
    )
    assert "measure" in done.stdout
    assert not {"numpy", "pandas", "sklearn", "numba", "rich", "plotly"} & set(done.stdout.split())
