"""Every verb answers for data with leaks as it does for the same data without them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.contract.tables import ROWS, plants, write_csv
from tests.contract.verbs import BY_NAME, answer, each_verb

# Each of the first 20 rows is followed by its copy, so later rows move.
COPIED = np.sort(np.r_[np.arange(ROWS), np.arange(20)])
FIRSTS = np.searchsorted(COPIED, np.arange(ROWS))
POSITIONS = (
    "subset",
    "subset_names",
    "boundary_rows",
    "center_row",
    "case_rows",
    "boundary_row_names",
)


def with_copies():
    X, y = plants()
    return X.iloc[COPIED].reset_index(drop=True), y.iloc[COPIED].reset_index(drop=True)


@each_verb("X")
def test_copies_change_no_figure(verb, usual):
    result = verb(*with_copies())
    assert (result.data.rows, result.data.copies) == (ROWS, 20)
    assert "Left out 20 copies (25%)" in result.warnings[0]
    ignored = ("warnings", "copies", *POSITIONS)
    assert answer(result, *ignored) == answer(usual(verb), *ignored)
    if result.sample is not None:
        assert result.sample.positions.tolist() == FIRSTS.tolist()
    assert verb(*with_copies(), keep_rows=True).data.rows == ROWS + 20


def test_positions_count_the_user_s_rows(usual):
    X, y = with_copies()
    measured, clean = BY_NAME["measure"](X.to_numpy(), y), usual(BY_NAME["measure"])
    assert measured.runs[0].subset.tolist() == FIRSTS[clean.runs[0].subset].tolist()
    assert measured.unnecessary_rows(0).tolist() == FIRSTS[clean.unnecessary_rows(0)].tolist()
    assert len(measured.row_frequency()) == len(X) and measured.sample.name_of(FIRSTS[30]) == "50"
    selected = BY_NAME["select"](X.to_numpy(), 1 * (y == "yes"), suspects=True)
    clean = BY_NAME["select"](plants()[0].to_numpy(), 1 * (plants()[1] == "yes"), suspects=True)
    assert selected.subset.tolist() == FIRSTS[clean.subset].tolist()
    assert selected.subset_names == tuple(map(str, selected.subset))
    assert selected.suspects.positions.tolist() == FIRSTS[clean.suspects.positions].tolist()
    roles = selected.to_frame()["role"]
    assert roles.iloc[FIRSTS].tolist() == clean.to_frame()["role"].tolist()
    assert (roles.drop(FIRSTS) == "left-out").all()
    blocks, clean = BY_NAME["find_blocks"](X, y), usual(BY_NAME["find_blocks"])
    assert blocks.held_out.positions.tolist() == FIRSTS[clean.held_out.positions].tolist()
    assert list(blocks.blocks[0].boundary_rows) == [*FIRSTS[list(clean.blocks[0].boundary_rows)]]
    sampler = sureness.SubsetSampler(DecisionTreeClassifier(), size=8, random_state=0)
    assert [*sampler.fit(X, y).sample_indices_] == [*FIRSTS[sampler.fit(*plants()).sample_indices_]]


@each_verb("X")
def test_the_command_names_the_columns_that_it_leaves_out(verb, cli, tmp_path):
    X, y = plants()
    X = X.assign(ID=np.arange(ROWS), verdict=np.where(y == "yes", "ok", "dead"))
    words = verb.arguments(write_csv(tmp_path / "plants.csv", X, y), "--json")
    data = (outcome := cli("", *words)).json["data"]
    assert data["left_out"] == ["ID", "verdict"] and not data["categorical"]
    assert "Left out the column 'verdict'" in outcome.err and "--keep" in outcome.err
    assert cli("", *words, "--keep", "Verdict,4").json["data"]["left_out"] == []


def test_a_pipeline_that_names_a_leaking_column_still_runs_and_learns_nothing_from_it():
    X, y = plants()
    model = make_pipeline(
        make_column_transformer((StandardScaler(), ["depth", "again"])), DecisionTreeClassifier()
    )
    assert BY_NAME["measure"](X.assign(again=y == "yes"), y, model, splits=10).full_score < 0.7


def test_a_splitter_must_keep_subjects_whole():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 5)
    X = pd.DataFrame({"pulse": rng.normal(size=150), "patient_id": patient})
    y, measure = rng.integers(2, size=30)[patient], BY_NAME["measure"]
    with pytest.raises(sureness.InputError, match="puts most such subjects on both sides"):
        measure(X, y, splits=KFold(5, shuffle=True))
    for split in measure(X, y, splits=GroupKFold(3)).splits:
        assert set(np.bincount(patient[split.pool])) <= {0, 5}


def test_a_list_of_splits_counts_the_user_s_rows():
    result = BY_NAME["measure"](*with_copies(), splits=[(np.arange(50), np.arange(50, 80))])
    assert result.splits[0].pool.tolist() == FIRSTS[:30].tolist()
    assert result.splits[0].test_rows == 30


def test_a_study_that_kept_its_copies_resumes_when_told_to_keep_them(tmp_path):
    measure, options = BY_NAME["measure"], {"journal": tmp_path / "journal", "resume": True}
    first = measure(*with_copies(), keep_rows=True, **options)
    with pytest.raises(sureness.InputError, match=r"other data.*keep_rows=True"):
        measure(*with_copies(), **options)
    assert answer(measure(*with_copies(), keep_rows=True, **options)) == answer(first)


def test_the_estimate_counts_copies_once(cli, tmp_path):
    file = write_csv(tmp_path / "plants.csv", *with_copies())
    assert cli("estimate --json", file).json["data"]["rows"] == ROWS
