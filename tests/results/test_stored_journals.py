"""A study that a release left half done is finished on the same splits and orders.

Each test takes finished work out of a stored journal. Resuming must do that work as the release
did, and none of the rest again.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness.criteria import Recall, Score

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

STORED = Path(__file__).parent / "stored"
JOURNAL = Path("out/journal.jsonl")
# For each kind of work, the field that shows which rows it was done on.
EVIDENCE = {"split": "pool_bits", "run": "subset", "plan_fit": "values"}


def work_of(line):
    """Return what names a line's piece of work, and its evidence."""
    entry = json.loads(line)[0]
    kind = next(kind for kind in EVIDENCE if entry.get(kind))
    work = entry[kind]
    name = kind, entry["model"], work.get("split"), work.get("size"), work["number"]
    evidence = work[EVIDENCE[kind]]
    return name, evidence if kind == "split" else [float(value) for value in evidence["values"]]


def assert_resumes(stored, resume):
    header, *lines, torn = stored.read_bytes().split(b"\n")
    taken_out = {work_of(line)[0][0]: line for line in lines}.values()  # the last of each kind
    kept = [line for line in lines if line not in taken_out]
    start = b"\n".join([header, *kept, torn])
    JOURNAL.parent.mkdir()
    JOURNAL.write_bytes(start)

    resume()

    assert JOURNAL.read_bytes().startswith(start)
    done = dict(map(work_of, JOURNAL.read_bytes()[len(start) :].strip().split(b"\n")))
    assert kept
    assert not done.keys() & {work_of(line)[0] for line in kept}
    for name, evidence in map(work_of, taken_out):
        assert done[name] == pytest.approx(evidence, nan_ok=True), name


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)
    for path in [*STORED.glob("*.csv"), *STORED.glob("*/*.csv")]:
        shutil.copy(path, tmp_path)


MESSY = "measure messy.csv --splits 2 --runs 2 --step 8"
COMMANDS = {
    "8edecee/journals/command.jsonl": f"{MESSY} --drop id,site",
    "8edecee/journals/command-torn.jsonl": (
        f"{MESSY} --drop id --groups site --model knn --recall moss=0.7"
    ),
    **dict.fromkeys(sorted(p.relative_to(STORED).as_posix() for p in STORED.glob("*/*/journal.*"))),
}


WHOLE_DRAWS = ["4f85a27/forecast/journal.jsonl", "4f85a27/measure-time/journal.jsonl"]


@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize("name", WHOLE_DRAWS)
def test_a_journal_of_whole_draws_is_migrated(name, lost, cli):
    """Its draws keep their scores and aren't fitted again. One that it lacks is."""
    before = sureness.load((STORED / name).parent)
    lines = (STORED / name).read_bytes().splitlines(keepends=True)
    draws = [line for line in lines if b'"test_errors"' in line]
    start = b"".join(line for line in lines if line not in draws[:lost])
    JOURNAL.parent.mkdir()
    JOURNAL.write_bytes(start)
    words = shlex.split(before.command.removeprefix("sureness").partition("--out")[0])
    assert cli("", *words, "--out", "out", "--resume").code == 0
    after, added = sureness.load("out"), JOURNAL.read_bytes()[len(start) :].splitlines()
    entries = [json.loads(line)[0] for line in added]
    fits = [e.get("plan_fit") or e["fit"] for e in entries if not e.get("of_plan")]
    assert len({fit["number"] for fit in fits}) == lost
    if before.kind == "measure":
        kept = slice(-1 if lost else None)
        assert after.history.scores[kept] == pytest.approx(before.history.scores[kept])
        assert lost or after.plan.guess_score == pytest.approx(before.plan.guess_score)
    else:
        for new, old in zip(after.draws[lost:], before.draws[lost:], strict=True):
            assert new.scores == pytest.approx(old.scores, nan_ok=True)
            assert new.passes.tolist() == old.passes.tolist()
        assert lost or after.test_error == pytest.approx(before.test_error, rel=0.05)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in WHOLE_DRAWS])
def test_a_command_s_journal_resumes(name, cli):
    recorded = COMMANDS[name] or sureness.load((STORED / name).parent).command
    words = shlex.split(recorded.removeprefix("sureness").partition("--out")[0])

    def resume():
        assert cli("", *words, "--json", "--out", "out", "--resume").json["kind"] == words[0]

    assert_resumes(STORED / name, resume)


# A journal holds a digest of its data and functions, so those below must stay as they are.


def classes(rows=90, count=3, seed=0):
    y = np.arange(rows) % count
    X = np.random.RandomState(seed).normal(size=(rows, 3))
    X[:, 0] += 2.2 * y
    X[:, 1] -= 1.5 * (y == 1)
    return X.round(4), y


def plants(rows=72, seed=3):
    X, y = classes(rows, 2, seed)
    soil = np.array(["clay", "loam", "sand"])[np.random.RandomState(seed).randint(0, 2, rows) + y]
    X = pd.DataFrame(X[:, :2], columns=["height", "leaf width"]).assign(soil=soil)
    X.loc[5::17, "leaf width"] = np.nan
    X.loc[7::23, "soil"] = None
    names = [f"plant {row}" for row in range(rows)]
    return X.set_axis(names), pd.Series(np.array(["fern", "moss"])[y], names, name="label")


def few_errors(model, y_true, y_pred):
    return (y_true != y_pred).sum() <= 5


def share_right(model, X, y):
    return float((model.predict(X) == y).mean())


TREE = DecisionTreeClassifier()
ENCODER = make_column_transformer(
    (SimpleImputer(), ["height", "leaf width"]),
    (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["soil"]),
)
CALLS = {
    "pipeline": (
        make_pipeline(StandardScaler(), TREE),
        plants,
        {"target": Score(0.8) & Recall("moss", 0.7), "preprocess": ENCODER},
    ),
    "compare": ({"knn": KNeighborsClassifier(3), "tree": TREE}, classes, {"target": "auto"}),
    "groups-weights": (
        GaussianNB(),
        classes,
        {"groups": np.arange(90) // 3, "sample_weight": 1.0 + np.arange(90) % 4},
    ),
    "function-target": (GaussianNB(), classes, {"target": few_errors}),
    "callable-scorer": (GaussianNB(), classes, {"scoring": share_right}),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_s_journal_resumes(name):
    if name in ("function-target", "callable-scorer") and sys.version_info[:2] != (3, 11):
        pytest.skip("The journal holds a digest of Python 3.11's bytecode.")
    model, data, own = CALLS[name]
    verb = sureness.compare if isinstance(model, dict) else sureness.measure
    options = {"target": 0.8, "splits": 2, "runs": 2, "step": 6, "random_state": 0} | own
    if name != "groups-weights":  # these journals hold no plan, and one shows that it can be added
        options["assurance"] = None
    assert_resumes(
        STORED / f"8edecee/journals/{name}.jsonl",
        lambda: verb(model, *data(), **options, journal=JOURNAL, resume=True),
    )
