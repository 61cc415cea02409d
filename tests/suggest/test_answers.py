"""A campaign never moves, respells, drops or undoes an answer."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._io.reading.likeness import Likeness, likeness

pytestmark = pytest.mark.usefixtures("here")

COMMAND = "suggest data.csv --size 12 --model tree --json"
BATCH, LABELS = Path("labelling/to-label.csv"), Path("labelling/labels.csv")
TRAINING = Path("labelling/training.csv")


def read(path):
    return pd.read_csv(path, keep_default_na=False, dtype=str)


def save(frame, path="data.csv"):
    frame.to_csv(path, index=False)
    return frame


def parcels(rows=30):
    """Its one telling column has neighbours that look alike."""
    return pd.DataFrame({"x": 1000.25 + np.arange(rows) ** 1.01, "a": 1, "b": 2, "c": 3}).round(2)


def own_labels(batch):
    return batch.assign(label=np.where(batch["x"].astype(float) % 2 < 1, "even", "odd"))


def assert_each_on_its_row(count, data):
    found = read(LABELS)
    assert len(found) == count
    assert found["label"].equals(own_labels(found)["label"])
    assert list(data["x"].iloc[found["row"].astype(int) - 2]) == list(found["x"].astype(float))


def predicted(cli, data="data.csv"):
    done = cli(f"predict labelling {data}")
    assert done.code == 0, done.err
    return read(io.StringIO(done.out))


def with_row_on_top(data):
    return save(pd.concat([data[:1].assign(x=7.5), data]))


def test_an_old_batch_finds_its_rows_after_one_was_inserted(cli):
    data = save(parcels())
    cli(COMMAND)
    save(own_labels(read(BATCH)), "old.csv")
    data = with_row_on_top(data)
    cli(COMMAND)
    assert cli(f"{COMMAND} --answers old.csv").code == 0
    assert_each_on_its_row(12, data)


def test_answers_that_mix_percentages_with_bare_ones_are_refused_until_mended(cli):
    save(parcels())
    cli(COMMAND)
    batch = read(BATCH)
    save(batch.assign(label=[f"{40 + n}%" for n in range(11)] + ["48"]), BATCH)
    before = BATCH.read_bytes()
    done = cli(COMMAND)
    assert done.code == 2
    assert f"Write it one way: see row {batch['row'].iloc[-1]}." in done.err
    assert BATCH.read_bytes() == before
    save(read(BATCH).replace({"label": {"48": "48%"}}), BATCH)
    assert cli(COMMAND).code == 0
    assert len(read(LABELS)) == 12


def test_true_and_1_are_one_class_and_n_a_is_named(cli):
    save(parcels())
    cli(COMMAND)
    save(read(BATCH).assign(label=["TRUE", "FALSE"] * 6), BATCH)
    cli(COMMAND)
    save(read(BATCH).assign(label=["1", "0"] * 5 + ["n/a"] * 2), BATCH)
    assert "'n/a' in rows" in cli(COMMAND).err
    assert set(predicted(cli)["prediction"]) == {"TRUE", "FALSE", "n/a"}


def test_numbers_alone_go_by_the_numbering_that_they_all_fit_or_are_refused(cli):
    data = save(parcels(12))
    cli(COMMAND)
    old = own_labels(read(BATCH))[["row", "label"]]
    data = with_row_on_top(data)
    cli(COMMAND)
    save(old[3:6], "some.csv"), save(old, "all.csv")
    assert "have moved" in cli(f"{COMMAND} --answers some.csv").err
    assert cli(f"{COMMAND} --answers all.csv").code == 0
    assert_each_on_its_row(12, data)


def test_unasked_answers_under_old_numbers_and_two_swapped_numbers_are_refused(cli):
    data = save(parcels())
    cli(COMMAND)
    swapped = own_labels(read(BATCH))
    swapped.loc[[0, 1], "row"] = swapped["row"][[1, 0]].to_numpy()
    save(swapped, "swapped.csv")
    save(own_labels(data).assign(row=data.index + 2), "all.csv")
    assert "are not those" in cli(f"{COMMAND} --answers swapped.csv").err
    with_row_on_top(data)
    assert "are not those" in cli(f"{COMMAND} --answers all.csv").err
    assert read(LABELS).empty


def test_equal_rows_keep_their_own_answers_when_they_move(cli):
    data = parcels(20).assign(id=[f"p{n}" for n in range(20)])
    data.loc[5, "x"] = data["x"][4]
    save(data), cli(COMMAND)
    save(pd.DataFrame({"row": [6, 7], "label": ["cat", "dog"]}), "twins.csv")
    cli(f"{COMMAND} --answers twins.csv")
    save(data[::-1]), cli(COMMAND)
    assert dict(read(LABELS)[["id", "label"]].to_numpy()) == {"p4": "cat", "p5": "dog"}


@pytest.mark.parametrize(
    ("returned", "written", "expected"),
    [
        ("1,50", "1.5", Likeness.SAME),
        ("0.13", "0.1289", Likeness.ROUNDED),
        ("1.23457E+18", "1234567890123456789", Likeness.ROUNDED),
        ("1001", "1002", Likeness.OTHER),
        ("-1.5", "1.5", Likeness.OTHER),
        ("3/4/24", "2024-04-03", Likeness.SIMILAR),
        ("my crad is lost", "My card is lost", Likeness.SIMILAR),
        ("K?ln", "Köln", Likeness.SIMILAR),
        ("order 101", "order 102", Likeness.UNLIKE),
        ("今天下雨", "我的卡丢了", Likeness.UNLIKE),
    ],
)
def test_a_cell_after_a_spreadsheet(returned, written, expected):
    assert likeness(returned, written) == expected


def test_a_class_named_skip_is_a_class(cli):
    save(parcels().assign(label=["skip", "play"] * 5 + [""] * 20))
    assert cli(COMMAND).json["labelled"] == 10
    save(read(BATCH).assign(label=["skip"] * 11 + ["(skip)"]), BATCH)
    assert cli(COMMAND).json["labelled"] == 21
    assert (predicted(cli).query("predicted_by == 'label'")["prediction"] == "skip").sum() == 16


def test_another_skip_word_makes_a_class_of_earlier_answers(cli):
    save(parcels()), cli(COMMAND)
    save(read(BATCH).assign(label=["skip", "play"] * 6), BATCH)
    assert "Skipped: 6 rows" in cli("suggest data.csv").out
    assert cli(f"{COMMAND} --skip-word unsure").json["labelled"] == 12


def test_a_correction_stands_against_old_files_and_new_answers(cli):
    save(parcels()), cli(COMMAND)
    batch, again = save(own_labels(read(BATCH)), "anna.csv"), f"{COMMAND} --answers anna.csv"
    cli(again)
    save(read(LABELS).assign(label=["mended", *batch["label"][1:]]), LABELS)
    batch.to_csv("resaved.csv", sep=";", index=False)
    for command in (again, f"{again} --answers resaved.csv"):
        assert cli(command).code == 0 and read(LABELS)["label"][0] == "mended"
    save(batch.assign(label=["newer", *batch["label"][1:]]), "anna.csv")
    assert cli(again).code == 0
    assert list(read(LABELS).loc[0, ["label", "other answers"]]) == ["mended", "newer (anna.csv)"]


@pytest.mark.parametrize(
    ("answers", "classes"),
    [
        (["1.10", "007", "2.50", "#N/A"], ["1.10", "007", "2.50"]),
        (["Paris", "Paris", "PARIS", "Rome"], ["Paris", "Paris", "Paris", "Rome"]),
        (["1.10", "007", "Paris", "Paris", "PARIS", "3"], ["1.10", "007", *["Paris"] * 3, "3"]),
        (["1", "2"] * 5 + ["1.0", "other"], ["1", "2"] * 5 + ["1", "other"]),
    ],
)
def test_answers_stay_as_written(answers, classes, cli):
    save(parcels()), cli(COMMAND)
    answers, classes = (each * (12 // len(answers)) for each in (answers, classes))
    save(read(BATCH).assign(label=answers), BATCH)
    assert cli(COMMAND).json["labelled"] == len(classes)
    assert list(read(LABELS)["label"]) == [answer for answer in answers if answer != "#N/A"]
    assert sureness.load("labelling").class_counts.keys() == set(classes)
    assert list(predicted(cli).query("predicted_by == 'label'")["prediction"]) == classes


def test_answers_never_respell_the_data_s_own_class(cli):
    save(parcels().assign(label=["Paris", "Rome"] * 2 + [""] * 26)), cli(COMMAND)
    save(read(BATCH).assign(label="PARIS"), BATCH), cli(COMMAND)
    assert sureness.load("labelling").class_counts == {"Paris": 14, "Rome": 2}
    assert set(predicted(cli)["prediction"]) == {"Paris", "Rome"}


def test_a_spreadsheet_that_drops_zeros_from_the_list_corrects_nothing(cli):
    save(parcels()), cli(COMMAND)
    save(read(BATCH).assign(label=["007", "1.10"] * 6), BATCH), cli(COMMAND)
    save(read(LABELS).assign(label=["7", "1.1"] * 5 + ["7", "8"]), LABELS), cli(COMMAND)
    assert list(read(LABELS)["label"]) == ["007", "1.10"] * 5 + ["007", "8"]


def test_later_flags_are_applied_and_earlier_ones_remembered(cli):
    data = save(parcels().assign(a=np.arange(30) % 3, b=np.arange(30) % 4))
    cli(f"{COMMAND} --target 0.9 --price 0.5 --seed 3")
    save(own_labels(read(BATCH)), BATCH)
    assert cli("suggest data.csv --drop a --categorical b").code == 0
    assert cli("suggest data.csv --target nonsense").code == 2
    save(own_labels(read(BATCH)), BATCH)
    result = cli("suggest data.csv --drop c --json").json
    found = [result[key] for key in ("target", "spent", "model", "seed")]
    assert found == [0.9, 12, "tree", 3]
    columns = sureness.load("labelling").data
    assert (columns.numeric, columns.categorical) == (("x",), ("b",))
    assert_each_on_its_row(24, data)
    save(data[["x", "b"]], "new.csv")
    assert list(predicted(cli, "new.csv")["predicted_by"]).count("label") == 24
    assert cli("suggest data.csv --json --target ''").json["target"] is None


def test_equal_rows_keep_their_different_given_labels(cli):
    data = own_labels(parcels()).assign(x=lambda frame: frame["x"].mask(frame.index < 3, 5.5))
    data["label"] = ["even", "odd", "", *data["label"][3:]]
    save(data), cli(COMMAND)
    for order in (1, -1):
        found = predicted(cli, (save(data[::order], "new.csv"), "new.csv")[1])
        given = found["label"] != ""
        assert found["prediction"][given].equals(found["label"][given])
        assert list(found["predicted_by"][~given]) == ["model"]


def test_an_edit_of_the_training_file_is_refused_and_left(cli):
    save(own_labels(parcels())), cli(COMMAND)
    edited = save(read(TRAINING).assign(label="odd"), TRAINING)
    for command in (COMMAND, "predict labelling data.csv"):
        assert "was edited" in cli(command).err and read(TRAINING).equals(edited)
    TRAINING.rename("aside.csv")
    assert cli(COMMAND).code == 0


def test_only_audit_rows_with_an_own_pipeline_which_must_be_named_again(cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("own_pipeline.py").write_text(
        "from sklearn import dummy, pipeline\n"
        "model = pipeline.make_pipeline(dummy.DummyClassifier())  # it fits even on no rows\n"
    )
    command = "suggest data.csv --size 12 --audit 1 --json --model own_pipeline:model"
    save(parcels()), cli(command)
    save(own_labels(read(BATCH)), BATCH)
    assert "repeat --model" in cli("suggest data.csv").err
    result = cli(command).json
    assert (result["labelled"], result["audited"], result["trained"]) == (12, 12, 0)


def test_predict_fits_the_very_model_that_met_the_target(cli):
    X = np.random.default_rng(0).normal(size=(700, 2)).round(3)
    y = (X[:, 0] + 0.3 * np.random.default_rng(1).normal(size=700) > 0) * 1
    data = pd.DataFrame(X, columns=["u", "v"]).assign(label=y)
    save(data[:400]), save(data[400:], "new.csv")
    result = cli(f"{COMMAND} --given-at-random --target 0.6 --scale none").json
    rows = result["training_rows"]
    tree = DecisionTreeClassifier(random_state=0).fit(X[rows], y[rows])
    assert result["verdict"] == "met" and len(rows) < 250
    assert list(predicted(cli, "new.csv")["prediction"].astype(int)) == list(tree.predict(X[400:]))


def test_escape_codes_reach_no_terminal(cli, monkeypatch):
    save(own_labels(parcels()).assign(a=["\x1b[2Jgone", "\x9b0m"] * 15)), cli(COMMAND)
    assert "\x1b[2Jgone" in set(predicted(cli)["a"])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("predict labelling data.csv").out
    assert "\\x1b[2Jgone" in shown and not {"\x1b", "\x9b"} & set(shown)


def test_a_campaign_of_format_1_keeps_its_flags_skips_corrections_and_edits(cli):
    stored = Path(__file__).parents[1] / "results/stored/4f85a27"
    shutil.copytree(stored / "suggest", "labelling")
    data, labels = read(stored / "new-seeds.csv"), read(LABELS)
    old = min(Path("labelling/answers").iterdir())
    row = read(old).query("label != 'skip'")["row"].iloc[0]
    record = json.loads(Path("labelling/campaign.json").read_bytes())
    next(q for q in record["questions"] if q["row"] == int(row))["label"] = "mended"
    Path("labelling/campaign.json").write_text(json.dumps(record))
    edited = save(read(TRAINING)[1:], TRAINING)
    unasked = ~(data.index + 2).isin([question["row"] for question in record["questions"]])
    save(data.assign(label=np.where(unasked & (unasked.cumsum() <= 3), "skip", "")))
    result = cli(f"suggest data.csv --json --drop coat --answers {old}").json
    assert (result["labelled"], result["target"], result["model"]) == (49 + 3, 0.9, "lda")
    now = read(LABELS).set_index("row")["label"]
    assert now[row] == "mended"
    assert list(now[labels.query("label == 'skip'")["row"]]) == ["(skip)"]
    assert read(next(Path("labelling/answers").glob("*training.csv"))).equals(
        edited.reset_index(drop=True)
    )
