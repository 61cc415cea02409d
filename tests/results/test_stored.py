"""What a release saved opens, whole, in every later one. Never regenerate the stored folders."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import sureness
from sureness._core.kinds import KINDS
from sureness.gp import Formula

STORED = Path(__file__).parent / "stored"
FOLDERS = sorted(path.parent for path in STORED.glob("*/*/manifest.json"))


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def assert_holds(now, then, where=""):
    """`now` has all that `then` had, and perhaps more keys."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{where}.{key}"
            assert_holds(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


def test_every_kind_is_stored():
    assert {read(folder / "manifest.json")["kind"] for folder in FOLDERS} == set(KINDS)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_folder_opens_whole(folder, tmp_path):
    result = sureness.load(folder)
    assert_holds(result.to_dict(), read(folder / "printed.json"))
    assert_holds(read(result.save(tmp_path) / "result.json"), read(folder / "result.json"))
    assert result.summary().headline
    assert result.plot().data


@pytest.mark.parametrize("journal", sorted(STORED.glob("*/measure/journal.jsonl")))
def test_a_stored_journal_resumes(journal, cli, tmp_path, monkeypatch):
    then = sureness.load(journal.parent)
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "plants.csv", tmp_path)
    Path("measure").mkdir()
    *kept, _ = journal.read_bytes().splitlines(keepends=True)
    Path("measure/journal.jsonl").write_bytes(b"".join(kept))
    assert cli("", *shlex.split(then.command)[1:], "--resume").code == 0
    now = sureness.load("measure")
    assert [list(run.subset) for run in now.runs] == [list(run.subset) for run in then.runs]
    # Only a run that was read back, not done again, took exactly the same time.
    assert [run.seconds for run in now.runs[:-1]] == [run.seconds for run in then.runs[:-1]]


@pytest.mark.parametrize("path", sorted(STORED.glob("*/evolve/formula.json")))
def test_a_stored_formula_opens(path, tmp_path):
    Formula.load(path).save(tmp_path / "again.json")
    assert_holds(read(tmp_path / "again.json"), read(path))
