"""What the migrations work out for older folders, against what those folders' own files say."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import sureness
from sureness._core.migrations import FORMAT, flags_of_command, migrated_result
from sureness._core.recipe import ModelRecipe

STORED = Path(__file__).parent / "stored"


def read(path):
    return json.loads(path.read_bytes())


def migrated(name, **changes):
    return migrated_result(read(STORED / "format-1" / name / "result.json") | changes, name, 1)


def test_a_command_line_becomes_recipes():
    result = sureness.load(STORED / "8edecee/select")
    assert result.model_recipe == ModelRecipe("knn", ("n_neighbors=1",))
    assert result.recipe.named("categories") == ["soil"]
    command = (
        "sureness select --no-prune 'my --file.csv' --param=C=9 --missing -999 --missing --json "
        "--scale standard --check --param gamma=1 --groups 'the site' --embed auto --decimal comma"
    )
    stored = migrated("select", command=command)
    assert stored["model_recipe"]["params"] == ["C=9", "gamma=1"]
    assert stored["model_recipe"]["scale"] == "standard"
    expected = {"groups": "the site", "embed": "auto", "missing": ["-999", "--json"]}
    assert expected.items() <= stored["recipe"].items()
    assert stored["recipe"]["features"]["height"]["decimal"] == ","
    assert flags_of_command("sureness suggest --no-row-values -- --size") == {"row_values": False}
    assert flags_of_command("sureness select 'open") == {}


def test_the_span_of_the_blocks_stands_in_for_the_training_ranges():
    result = sureness.load(STORED / "format-1/blocks")
    trained = sureness.read_table(STORED / "plants.csv").X.iloc[result.subset][["height", "width"]]
    assert result.ranges == pytest.approx((trained.max() - trained.min()).to_dict())


@pytest.mark.parametrize("least", [-0.05, 0.01, 0.02, 0.1])
def test_the_chance_of_a_gain_is_read_off_its_interval(least):
    truth = norm(0.02, 0.04)
    gain = dict(zip(("low", "score", "high"), truth.ppf([0.05, 0.5, 0.95]), strict=True))
    stored = migrated("forecast", gain=gain, negligible_gain=least)
    assert stored["gain_chance"] == pytest.approx(truth.sf(least))


def test_results_inside_results_are_migrated_too():
    growth = sureness.load(STORED / "format-1/blocks").growth
    assert [str(notice) for notice in growth.warning_notices] == list(growth.warnings) != []
    assert "were not recorded" in sureness.load(STORED / "format-1/comparison").summary().methods


def test_loading_changes_no_file_and_saving_writes_the_current_format(tmp_path):
    old = shutil.copytree(STORED / "format-1/select", tmp_path / "old")
    before = {path: path.read_bytes() for path in old.iterdir()}
    result = sureness.load(old)
    assert {path: path.read_bytes() for path in old.iterdir()} == before
    # A current folder is not migrated, so its command line decides nothing.
    new = replace(result, command="sureness select --param C=2").save(tmp_path / "new")
    assert read(new / "manifest.json")["format"] == FORMAT
    assert sureness.load(new).model_recipe == result.model_recipe
    assert np.array_equal(sureness.load(new).subset, result.subset)


def test_an_old_folder_that_is_finished_later_keeps_its_format(tmp_path):
    old = shutil.copytree(STORED / "4f85a27/estimate", tmp_path / "old")
    manifest = old / "manifest.json"
    manifest.write_text(json.dumps(read(manifest) | {"complete": False}))
    sureness.report.write(old)
    assert (read(manifest)["format"], read(manifest)["complete"]) == (1, True)


@pytest.mark.parametrize("changes", [{"data": None}, {"blocks": [3]}, {"command": 7}, {"seed": []}])
def test_a_damaged_old_folder_is_explained(changes, tmp_path):
    old = shutil.copytree(STORED / "format-1/blocks", tmp_path / "old")
    content = json.dumps(read(old / "result.json") | changes).encode()
    (old / "result.json").write_bytes(content)
    manifest = read(old / "manifest.json") | {"sha256": hashlib.sha256(content).hexdigest()}
    (old / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(sureness.InputError, match=r"damaged \(result.json"):
        sureness.load(old)
