"""What a release saved opens, whole, in every later one. Never regenerate the stored folders."""

import json
from pathlib import Path

import pandas as pd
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


@pytest.mark.parametrize("release", ["format-1", "4f85a27"])
def test_every_kind_is_stored(release):
    manifests = (STORED / release).glob("*/manifest.json")
    added_since = {"forecasts", "labels", "verify"}
    assert {read(path)["kind"] for path in manifests} == set(KINDS) - added_since


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_folder_opens_whole(folder, tmp_path):
    result = sureness.load(folder)
    assert_holds(result.to_dict(), read(folder / "printed.json"))
    assert_holds(read(result.save(tmp_path) / "result.json"), read(folder / "result.json"))
    assert result.summary().headline
    assert result.plot().data


@pytest.mark.parametrize("path", sorted(STORED.glob("*/evolve/formula.json")))
def test_a_stored_formula_opens(path, tmp_path):
    Formula.load(path).save(tmp_path / "again.json")
    assert_holds(read(tmp_path / "again.json"), read(path))


def test_a_stored_formula_computes_what_its_nodes_say():
    X = pd.read_csv(STORED / "4f85a27/yields.csv")[["a", "b"]]
    expected = 0.46 * X.a - 2 / X.a + 1.196 * X.b + 0.23 * X.b**2 + 1
    formula = Formula.load(STORED / "4f85a27/evolve/formula.json")
    assert formula.predict(X) == pytest.approx(expected.to_numpy())
