import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness import InputError
from sureness.criteria import Score
from sureness.hyperblocks import (
    HyperblockClassifier,
    MaxBlocks,
    MinPurity,
    find_blocks,
    record_growth,
)

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

# In this order, row 4 lands inside a's block and row 6 inside b's.
X = np.array([[0.0], [4], [10], [14], [2], [20], [12], [1]])
Y = np.array(list("aabbbbaa"))


def grow(model, target):
    test = ([[0], [14]], ["a", "b"])
    return sureness.measure(
        model,
        X,
        Y,
        test=test,
        target=target,
        sampling="file",
        step=2,
        min_rows=4,
        runs=1,
        patience=3,
        observe=record_growth,
    ).runs[0]


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline(StandardScaler(), m)])
def test_each_step_records_counts_purities_and_the_rows_that_broke_a_block(wrap):
    first, second, third = grow(wrap(HyperblockClassifier()), 1.0).observations
    assert first == {
        "rows": 4,
        "score": 1,
        "blocks": 2,
        "purity": [1, 1],
        "tested_purity": [],
        "broken": [],
    }
    assert second["broken"] == [{"block": 0, "rows": [4]}]
    assert second["tested_purity"] == pytest.approx([2 / 3, 1])
    assert (second["blocks"], third["blocks"]) == (4, 6)
    assert third["broken"] == [{"block": 0, "rows": [6]}]


def test_a_block_that_stays_pure_enough_is_not_broken():
    second = grow(HyperblockClassifier(purity=0.6), 0.5).observations[1]
    assert (second["broken"], min(second["tested_purity"])) == ([], pytest.approx(2 / 3))


def test_the_threshold_that_breaks_a_block_is_the_one_that_built_it():
    second = grow(HyperblockClassifier(purity=0.6, impurity=0), 0.5).observations[1]
    assert second["broken"] == [{"block": 0, "rows": [4]}]


def test_a_long_run_prints_its_turning_points_with_rows_by_name():
    X = pd.DataFrame({"x": [0, 40, *range(1, 19), 9.5, 41, 42]}, index=range(100, 123))
    y, test = ["a", "b", *"a" * 18, *"bbb"], (pd.DataFrame({"x": [0, 9.5]}), ["a", "b"])
    options = {"target": 1.0, "sampling": "file", "step": 1, "runs": 1, "observe": record_growth}
    growth = sureness.measure(HyperblockClassifier(), X, y, test=test, **options)
    result = find_blocks(X, y, test=test, growth=growth)
    assert result.summary().table[1:] == (
        ("1", "0.500", "1", "1.000", ""),
        ("2", "0.500", "2", "1.000", "101"),
        ("21", "1.000", "4", "1.000", "120"),
        ("...", "", "", "", "3 of 21 steps; save() saves them all"),
    )
    assert result.steps()["breaking_rows"].tolist() == ["", "101", *[""] * 18, "120"]
    assert "test rows that stopped the run" in repr(result)


def test_block_count_and_purity_are_criteria():
    assert grow(HyperblockClassifier(), Score(1) & MaxBlocks(6)).status == "reached"
    assert grow(HyperblockClassifier(), Score(1) & MaxBlocks(5)).status == "unreached"
    loose = HyperblockClassifier(purity=0.6)
    lowest = min(purity for step in grow(loose, 0.5).observations for purity in step["purity"])
    assert grow(loose, MinPurity(lowest)).status == "reached"
    assert grow(loose, MinPurity(lowest + 0.01)).status == "unreached"


def test_bad_criteria_and_other_models_are_refused():
    with pytest.raises(InputError, match="at least 1; got 0"):
        MaxBlocks(0)
    with pytest.raises(InputError, match="from 0 to 1; got 95"):
        MinPurity(95)
    with pytest.raises(InputError, match="got DecisionTreeClassifier"):
        grow(DecisionTreeClassifier(), MaxBlocks(3))


def test_found_blocks_are_scored_on_rows_that_they_never_saw(messy):
    X, y = messy(0, rows=120)
    weight, groups = np.random.default_rng(0).integers(1, 4, 120), np.arange(120) // 3
    result = find_blocks(X, y, sample_weight=weight, groups=groups, keep_rows=True, random_state=0)
    train, test = result.subset, result.held_out.positions
    assert sorted([*train, *test]) == list(range(120))
    assert not set(groups[train]) & set(groups[test])
    model = HyperblockClassifier(prune=True).fit(X.iloc[train], y[train], weight[train])
    assert [str(block) for block in result.blocks] == model.rules()
    assert result.test_score == pytest.approx(model.score(X.iloc[test], y[test], weight[test]))
    inside = model.contains(X.iloc[test]).any(axis=1)
    assert result.inside_share == pytest.approx(np.average(inside, weights=weight[test]))
    for ours, theirs in zip(result.blocks, model.blocks_, strict=True):
        assert list(ours.boundary_rows) == train[list(theirs.boundary_rows)].tolist()


def test_grown_blocks_are_the_typical_runs(iris, tmp_path):
    options = {"target": 0.9, "step": 6, "splits": 3, "runs": 1, "random_state": 0}
    options["assurance"] = None
    growth = sureness.measure(HyperblockClassifier(), *iris, observe=record_growth, **options)
    result, run = find_blocks(*iris, growth=growth), growth.typical_run
    assert result.subset.tolist() == sorted(run.subset)
    assert (result.test_score, len(result.blocks)) == (run.score, run.observations[-1]["blocks"])
    assert result.mean_blocks == np.mean([run.observations[-1]["blocks"] for run in growth.runs])
    loaded = sureness.load(result.save(tmp_path / "grown"))
    assert (loaded.to_dict(), repr(loaded)) == (result.to_dict(), repr(result))
    assert loaded.blocks == result.blocks

    with pytest.raises(InputError, match="the same X"):
        find_blocks(iris[0][1:], iris[1][1:], growth=growth)
    with pytest.raises(InputError, match="observe=record_growth"):
        find_blocks(*iris, growth=sureness.measure(HyperblockClassifier(), *iris, **options))
    options["splits"] = [(np.arange(0, 150, 3), np.arange(1, 150, 3))]
    partial = sureness.measure(HyperblockClassifier(), *iris, observe=record_growth, **options)
    with pytest.raises(InputError, match="every row outside their pool"):
        find_blocks(*iris, growth=partial)
    with pytest.raises(InputError, match="a result of measure; got bool"):
        find_blocks(*iris, growth=True)
    with pytest.raises(InputError, match="same estimator"):
        find_blocks(*iris, estimator=HyperblockClassifier(purity=0.9), growth=growth)
