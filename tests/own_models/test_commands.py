"""`--run`, with programs that start in milliseconds."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from sureness._engine.own_models import process
from sureness._engine.own_models.command import CommandModel
from sureness._engine.own_models.outputs import BrokenModel

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The programs are shell scripts.")

# The nearest mean of the first column. It counts its runs, and keeps its last files.
NEAREST_MEAN = """
echo run >> runs; cp "$1" last-train.csv; cp "$2" last-test.csv
if [ -e crash ] && [ $(wc -l < runs) -gt 3 ]; then echo loading; echo out of memory >&2; exit 3; fi
awk -F, 'FNR == 1 { next }
    NR == FNR { sum[$NF] += $1; count[$NF]++; next }
    { least = 1e99
      for (c in sum) if ((d = ($1 - sum[c] / count[c]) ^ 2) < least) { least = d; best = c }
      print best }' "$1" "$2" > "$3"
"""
NEAREST_CENTROID = """
from sklearn.neighbors import NearestCentroid

def train(X, y):
    model = NearestCentroid().fit(X[["length"]], y)
    return lambda X: model.predict(X[["length"]])
"""
RUN = "--run 'sh train.sh {train} {test} {out}'"
MEASURE = "measure f.csv --target 0.7 --budget 6fits --json"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, no_page):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=300)
    columns = {"length": rng.normal(2 * kind), "legs": rng.integers(2, 9, 300)}
    columns |= {"colour": rng.choice(["red", "blue"], 300), "kind": np.array(["ant", "bee"])[kind]}
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(columns).to_csv("f.csv", index=False)
    Path("train.sh").write_text(NEAREST_MEAN)


def runs():
    return len(Path("runs").read_text().split())


def plan(outcome):
    return {key: outcome.json["plan"][key] for key in ("verdict", "rows", "full_score", "fits")}


def fitted(script, y=("ant", "bee"), **options):
    Path("train.sh").write_text(script)
    model = CommandModel("sh train.sh {train} {test} {out} {seed}", "kind", **options)
    return model.fit(np.eye(len(y), 2), np.array(y))


def ends(pid_file):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            if psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_it_plans_as_the_same_model_in_python_does_with_one_run_a_fit(cli, monkeypatch):
    found = plan(cli(f"{MEASURE} {RUN}"))
    assert runs() == found["fits"] <= 6
    own, train, test = (
        Path(f).read_text().split() for f in ("f.csv", "last-train.csv", "last-test.csv")
    )
    assert (train[0], test[0]) == ("length,legs,colour,kind", "length,legs,colour")
    assert set(train) <= set(own) and set(test) <= {row.rpartition(",")[0] for row in own}
    assert not set(test[1:]) & {row.rpartition(",")[0] for row in train}
    Path("centroid.py").write_text(NEAREST_CENTROID)
    monkeypatch.setattr(sys, "path", sys.path[:])
    assert plan(cli(f"{MEASURE} --model centroid:train")) == found
    assert plan(cli(f"{MEASURE} {RUN} --jobs 2")) == found


def test_a_forecast_is_stored_and_its_folder_runs_nothing(cli):
    assert cli(f"forecast f.csv {RUN} --out out --json").json["full_score"] > 0.75
    made = runs()
    assert made <= 12
    assert cli("report out").code == 0 and cli("predict out f.csv").code == 2
    assert runs() == made


def test_a_crash_ends_the_verb_and_keeps_the_finished_trainings(cli):
    whole = plan(cli(f"{MEASURE} {RUN}"))
    Path("runs").unlink()
    Path("crash").touch()
    crashed = cli(f"{MEASURE} {RUN} --out out")
    assert (crashed.code, runs()) == (2, 4)
    assert "exited with 3. Its log ends: loading | out of memory" in crashed.err
    Path("crash").unlink()
    Path("train.sh").write_text(f"{NEAREST_MEAN}\ntrue")
    assert "other models" in cli(f"{MEASURE} {RUN} --out out --resume").err
    Path("train.sh").write_text(NEAREST_MEAN)
    assert plan(cli(f"{MEASURE} {RUN} --out out --resume --param timeout=60")) == whole
    assert runs() == whole["fits"] + 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"select f.csv {RUN}", "several sets of rows"),
        (f"measure f.csv {RUN} --step 10", "The paper's search"),
        (f"suggest f.csv {RUN}", "is for measure and forecast"),
        (f"predict out f.csv {RUN}", "is for measure and forecast"),
        (f"measure f.csv {RUN} --scale standard", "own columns"),
        (f"measure f.csv {RUN} --sample-weight legs", "a command can't"),
        (f"measure f.csv {RUN} --param timeout=0", "seconds above 0"),
        ("measure f.csv --run 'sh train.sh {train} {test}'", "lacks '{out}'"),
        ("measure f.csv --run 'sh train.sh {train} {test} > {out}'", "without a shell"),
        ("measure f.csv --run './absent {train} {test} {out}'", "No such file"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(arguments, message, cli):
    assert message in cli(arguments).err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("written", "y", "predictions", "probabilities"),
    [
        (r"bee\nant", ("ant", "bee"), ["bee", "ant"], None),
        (r'"x"\r\n"bee"\r\n"ant"\r\n', ("ant", "bee"), ["bee", "ant"], None),
        (r"TRUE\nFALSE", (False, True), [True, False], None),
        (r"2.0\n1.0", (1, 2), [2, 1], None),
        (r"bee,ant\n0.75,0.25\n0,1", ("ant", "bee"), ["bee", "ant"], [0.75, 0]),
        (r"1,0\n0.75,0.25\n0,1", (0, 1), [1, 0], [0.75, 0]),
        (r"p\n1\n0.25", (0, 1), [1, 0], [1, 0.25]),
        (r"0\n1\n0", (0, 1), [1, 0], None),  # the header that pandas gives
        (r"0\n1", (0, 1), [0, 1], None),
        (r"price\n2.5\n$4", (0.5, 1.5, 2.25), [2.5, 7], None),  # which is {seed}
    ],
)
def test_it_writes_classes_probabilities_or_numbers(written, y, predictions, probabilities):
    script = f'echo run >> runs; printf "%b" "{written.replace(chr(34), chr(92) + chr(34))}" > $3'
    model, X = fitted(script, y, random_state=7), np.eye(2)
    assert model.predict(X).tolist() == predictions
    assert model.predict(X[::-1]).tolist() == predictions[::-1]
    assert hasattr(model, "predict_proba") == (probabilities is not None)
    assert probabilities is None or model.predict_proba(X)[:, 1].tolist() == probabilities
    with pytest.raises(BrokenModel, match="several sets of rows"):
        model.predict(X + 1)
    assert runs() == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo ant > $3; echo done", "1 prediction for 2 rows. Its log ends: done"),
        (r"printf 'ant\nant\nant' > $3", "3 predictions for 2 rows"),
        (r"printf 'ant\ncow' > $3", "'cow', but the classes are"),
        (r"printf '0.5,0.5\n0.5,0.5' > $3", "first line must name the class"),
        (": > $3", "0 predictions"),
        ("true", "wrote no file"),
        ("kill -9 $$", "Signal 9"),
    ],
)
def test_faults_are_named(script, message):
    with pytest.raises(BrokenModel, match=message):
        fitted(script).predict(np.eye(2))


@pytest.mark.parametrize("files", ["{train} {test}", "--data {train} {test}", "--data={train}"])
def test_it_is_named_for_its_program(files):
    assert repr(CommandModel(f"python -m mine {files} {{out}}", "kind")) == "python -m mine"


def test_a_timeout_ends_its_children_too():
    model = fitted("sleep 60 & echo $! > child; echo epoch 1; wait", timeout=0.5)
    with pytest.raises(BrokenModel, match=r"timeout of 0\.5 s. Its log ends: epoch 1"):
        model.predict(np.eye(2))
    assert ends("child")


def test_it_ends_when_sureness_is_killed():
    words = ["sh", "-c", "sleep 60 & echo $! > child; kill -9 $PPID; wait"]
    code = (
        f"runpy.run_path({process.__file__!r})['run_program']({words}, pathlib.Path('log'), None)"
    )
    ended = subprocess.run(
        [sys.executable, "-S", "-c", f"import pathlib, runpy; {code}"], check=False
    )
    assert ended.returncode == -signal.SIGKILL and ends("child")


def test_a_command_is_stopped_when_the_time_is_up_and_that_is_no_crash(cli):
    Path("train.sh").write_text(f"if [ -e slow ]; then sleep 600; fi{NEAREST_MEAN}")
    Path("slow").touch()
    outcome = cli(f"measure f.csv --target 0.7 --budget 0.5s --json --out study {RUN}")
    assert (outcome.code, outcome.json["plan"]["reason"]) == (0, "out-of-budget")
    assert "Allow more time" in cli(f"forecast f.csv --budget 0.3s {RUN}").err
    assert cli(f"measure f.csv --budget 0.3s {RUN}").code == 0
    Path("slow").unlink()
    assert plan(cli(f"{MEASURE} --out study --resume {RUN}"))["fits"] == 6
