"""`sureness suggest`: no answer is ever lost."""

import errno
import io
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sureness
from tests.media.samples import messages, photos

COMMAND = "suggest data.csv --size 20 --model lda --json"
BATCH, LABELS = Path("labelling/to-label.csv"), Path("labelling/labels.csv")


def shop(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"width": rng.normal(size=rows), "depth": rng.normal(size=rows)}).round(4)
    return frame.assign(town=rng.choice(["Köln", "=Lyon", "Århus"], rows))


def truth(frame):
    return np.where(frame["width"] > 0.4, "café", np.where(frame["depth"] > 0, "NA", "kiosk"))


def read(path):
    return pd.read_csv(path, keep_default_na=False)


def filled():
    return (batch := read(BATCH)).assign(label=truth(batch))


def kept():
    return dict(read(LABELS)[["row", "label"]].to_numpy())


def labels_of(frame):
    return dict(frame[["row", "label"]].to_numpy())


@pytest.fixture
def begun(here, cli):
    """The first batch, with its answers, which are not saved yet."""
    shop(300).to_csv("data.csv", index=False)
    assert cli(COMMAND).json["labelled"] == 0
    return filled()


@pytest.fixture
def answered(begun, cli):
    begun.to_csv(BATCH, index=False)
    assert cli(COMMAND).json["labelled"] == 20
    return begun


def test_a_whole_campaign(here, cli):
    here.undo()
    shop(600).to_csv("data.csv", index=False)
    before, command = Path("data.csv").read_bytes(), f"{COMMAND} --size 80 --target 0.6 --price 0.5"
    assert cli(command, "--check").code == 1
    assert list(read(BATCH)) == ["row", "width", "depth", "town", "label"]
    assert set(read(BATCH)["label"]) == {""} and read(BATCH)["row"].is_monotonic_increasing
    while len(read(BATCH)):
        filled().to_csv(BATCH, index=False)
        result = cli(command).json
    labels = result["trained"] + result["audited"] + result["checked"]
    assert (result["verdict"], result["stage"], result["spent"]) == ("met", "proof", labels / 2)
    assert cli(command).json["interval"] == result["interval"]
    assert Path("data.csv").read_bytes() == before
    assert "The classes found so far" in Path("labelling/report.html").read_text(encoding="utf-8")
    predicted = read(io.StringIO(cli("predict labelling data.csv").out))
    right = (predicted["prediction"] == truth(predicted)).groupby(predicted["predicted_by"])
    assert right.size()["label"] == labels and right.mean()["label"] == 1
    assert right.mean()["model"] > 0.9


def test_python_opens_the_command_s_folder_with_the_same_result(here, cli):
    data = shop(300)
    given = np.where((data.index % 10 == 0) & (truth(data) != "NA"), truth(data), "")
    data.assign(label=given).to_csv("data.csv", index=False)
    cli("suggest data.csv --size 50 --target 0.9 --assurance 0.8 --seed 4")
    filled().to_csv(BATCH, index=False)
    expected = cli("suggest data.csv --json").json
    result = sureness.Campaign.load("labelling", read("data.csv")).result().to_dict()
    assert [(each["name"], each["rows"]) for each in expected["labellers"]] == [
        ("to-label.csv", 50)
    ]
    for key in ("model", "target", "score", "training_rows", "audit_rows", "rows", "labellers"):
        assert result[key] == expected[key]


def test_a_copy_of_the_command_s_folder_takes_the_same_frame(here, cli):
    data = shop(100).assign(rooms=np.arange(100) % 7, note="x", label="")
    data.to_csv("data.csv", index=False)
    cli(COMMAND, "--drop", "note")
    filled().to_csv(BATCH, index=False)
    cli(COMMAND)
    first = copy = sureness.Campaign.load("labelling", data)
    for _ in range(2):
        copy = sureness.Campaign.load(copy.save("again"), data)
    assert copy.labels().equals(first.labels()) and copy.result().labelled == 20
    with pytest.raises(sureness.InputError, match="X is not that of the campaign"):
        sureness.Campaign.load("again", data.assign(rooms=0))


def test_python_reads_the_categories_of_the_command_s_file_as_it_did(here, cli):
    data = shop(100)
    data.loc[:3, "town"] = "KÖLN", "Köln ", "", "?"
    data.to_csv("data.csv", index=False)
    cli(COMMAND)
    filled().to_csv(BATCH, index=False)
    expected = cli("suggest data.csv --model logistic --json").json
    result = sureness.Campaign.load("labelling", pd.read_csv("data.csv")).result()
    assert result.training_rows.tolist() == expected["training_rows"]


@pytest.mark.parametrize(
    "command",
    [
        "verify data.csv --prediction said --width 0.002 --out labelling",
        "suggest data.csv --model lda --target 0.8",
        "suggest data.csv --goal labels --prediction said --target 0.9",
    ],
)
def test_shuffling_equal_rows_without_an_id_costs_no_label(here, cli, command):
    cells = np.random.default_rng(0).integers(5, size=(2000, 3))
    data = pd.DataFrame(cells, columns=["a", "b", "c"]).eval("said = 1 * (a + b > 4)")
    data.to_csv("data.csv", index=False)

    def answer():
        batch = read(BATCH)
        a, b, c = (batch[name].astype(int) for name in "abc")
        batch.assign(label=1 * (a + b + (a * b * c == 8) > 4)).to_csv(BATCH, index=False)

    earlier = set()
    cli(f"{command} --size 60")
    for seed in range(1, 4):
        answer()
        cli(command)
        before = read(BATCH).drop(columns="row")
        data.sample(frac=1, random_state=seed).to_csv("data.csv", index=False)
        assert cli(f"{command} --json").json.get("held_back", 0) == 0
        after = read(BATCH).drop(columns="row")
        assert sorted(map(tuple, after.to_numpy())) == sorted(map(tuple, before.to_numpy()))
        numbered = pd.read_csv("data.csv").set_axis(range(2, 2002))
        turns = numbered.assign(turn=numbered.groupby(["a", "b", "c"]).cumcount())
        labelled = set(map(tuple, turns.loc[read(LABELS)["row"]].to_numpy()))
        assert earlier <= labelled  # a row's turn gives its random number
        earlier = labelled


def test_rows_that_are_sorted_during_a_proof_show_no_drift(here, cli):
    def answer():
        batch = read(BATCH)
        hard = (batch["width"].abs() < 0.3) & (batch["depth"] * 1e4 % 2 < 1)
        batch.assign(label=(batch["width"] > 0) ^ hard).to_csv(BATCH, index=False)
        return cli("suggest data.csv --json").json

    (data := shop(2_500)).to_csv("data.csv", index=False)
    cli("suggest data.csv --size 150 --model lda --target 0.72")
    while answer()["stage"] != "proof":
        pass
    shutil.copytree("labelling", "before")
    expected = answer()
    shutil.rmtree("labelling")
    shutil.move("before", "labelling")
    data.sort_values("width", key=abs, ascending=False).to_csv("data.csv", index=False)
    result = answer()
    assert (result["drift"], result["verdict"]) == (None, "met")
    assert result["interval"] == pytest.approx(expected["interval"])


def test_a_guessed_task_is_not_changed_unasked(here, cli):
    shop(200).to_csv("data.csv", index=False)
    cli("suggest data.csv --size 30")
    for is_last in (False, True):
        read(BATCH).assign(label=np.arange(30) % 15).to_csv(BATCH, index=False)
        error = " ".join(cli("suggest data.csv").err.split())
        assert ("repeat the command with --task regression" in error) == is_last
    result = cli("suggest data.csv --task regression --json").json
    assert (result["model"], result["labelled"]) == ("ridge", 60)
    assert sureness.Campaign.load("labelling", read("data.csv")).result().model == "ridge"


def test_a_second_look_names_the_file_s_row(here, cli):
    data = shop(200)
    data = data.assign(label=np.where(data["width"] > 0, "wide", "slim"))
    data.loc[wrong := data["width"].argmax(), "label"] = "slim"
    data.to_csv("data.csv", index=False)
    look = cli(COMMAND).json["second_look"][0]
    assert (look["position"], look["name"]) == (wrong, str(wrong + 2))


SAVED = {
    "sorted": lambda f: f.sort_values("label").to_csv(BATCH, index=False),
    "more columns": lambda f: f.assign(note="ok").iloc[:, ::-1].to_csv(BATCH, index=False),
    "two columns": lambda f: f[["row", "label"]].to_csv(BATCH, index=False),
    "German Excel": lambda f: f.to_csv(BATCH, index=False, sep=";", decimal=",", encoding="cp1252"),
    "UTF-16": lambda f: f.to_csv(BATCH, index=False, sep="\t", encoding="utf-16"),
    "rounded": lambda f: f.round(2).to_csv(BATCH, index=False),
    "spaces": lambda f: f.assign(label=f["label"] + " ").to_csv(BATCH, index=False),
    "workbook": lambda f: f.to_excel(BATCH.with_suffix(".xlsx"), index=False),
    "a copy": lambda f: f.to_csv(BATCH.with_name("to-label (1).csv"), index=False),
}


@pytest.mark.parametrize("how", SAVED)
def test_answers_as_spreadsheets_save_them(how, begun, cli):
    SAVED[how](begun)
    assert cli(COMMAND).json["labelled"] == 20
    assert kept() == labels_of(begun)
    assert not set(read(BATCH)["row"]) & set(begun["row"])


def test_answers_from_elsewhere(begun, cli):
    begun[:8].to_csv("anna.csv", index=False)
    begun[8:].to_excel("ben.xlsx", index=False)
    assert cli(f"{COMMAND} --answers anna.csv --answers ben.xlsx").json["labelled"] == 20


def test_repeating_without_answers_asks_the_same(begun, cli):
    before = BATCH.read_bytes()
    cli(COMMAND)
    assert BATCH.read_bytes() == before
    read(BATCH).to_csv(BATCH, index=False, sep=";")
    assert cli(COMMAND).code == 0 and BATCH.read_bytes() == before


def test_unanswered_rows_come_again_and_skip_retires_one(begun, cli):
    begun.assign(label=[*begun["label"][:15], "Skip", "", "", "", ""]).to_csv(BATCH, index=False)
    assert cli(COMMAND).json["labelled"] == 15
    assert set(read(BATCH)["row"]) & set(begun["row"]) == set(begun["row"][16:])


def test_a_correction_wins_and_is_reported_once(answered, cli):
    labels, row = read(LABELS), answered["row"][0]
    labels.loc[labels["row"] == row, "label"] = "bakery"
    labels.to_csv(LABELS, index=False)
    assert f"row {row} from" in cli(COMMAND).err and kept()[row] == "bakery"
    assert "Corrected" not in cli(COMMAND).err and kept()[row] == "bakery"


def test_deleting_rows_of_the_list_loses_no_answer(answered, cli):
    read(LABELS)[:3].to_csv(LABELS, index=False)
    assert cli(COMMAND).json["labelled"] == 20
    LABELS.unlink()
    assert cli(COMMAND).code == 0 and kept() == labels_of(answered)


def test_a_near_spelling_gets_a_warning(answered, cli):
    batch = filled()
    batch.loc[0, "label"] = "kiosks"
    batch.to_csv(BATCH, index=False)
    assert "'kiosks'" in cli(COMMAND).err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.assign(row=f["row"][::-1].to_numpy()), "sorted alone"),
        (lambda f: f.drop(columns="row"), "must keep its columns"),
        (lambda f: f.assign(row=f["row"] + 5000), "doesn't have"),
        (lambda f: f.assign(row=["", *f["row"][1:]]), "belongs to no row"),
        (lambda f: pd.concat([f, f[:1].assign(label="bakery")]), "two labels"),
    ],
)
def test_answers_that_fit_no_row_are_refused_and_left_as_they_are(spoil, cause, begun, cli):
    spoil(begun).to_csv(BATCH, index=False)
    before, outcome = BATCH.read_bytes(), cli(COMMAND)
    assert outcome.code == 2 and cause in " ".join(outcome.err.split())
    assert BATCH.read_bytes() == before


def test_rows_that_moved_or_were_added_are_found_by_content(answered, cli):
    filled().to_csv(BATCH, index=False)
    data = pd.concat([shop(300), shop(50, seed=1)]).sample(frac=1, random_state=0)
    data.iloc[:, ::-1].to_csv("data.csv", index=False, sep=";", decimal=",")
    assert cli(COMMAND).json["labelled"] == 40
    assert cli(COMMAND).json["labelled"] == 40
    rows, labels = zip(*kept().items(), strict=True)
    assert list(labels) == list(truth(data.iloc[np.array(rows) - 2]))


def test_a_labelled_row_that_changed_is_refused(answered, cli):
    data = shop(300)
    data.loc[answered["row"][0] - 2, "width"] += 1
    data.to_csv("data.csv", index=False)
    outcome = cli(COMMAND)
    assert outcome.code == 2 and f"row {answered['row'][0]}" in " ".join(outcome.err.split())
    assert kept() == labels_of(answered)


def test_a_kill_or_full_disk_at_any_write_keeps_every_answer(answered, cli, monkeypatch):
    second, labels, sync = filled(), read(LABELS), os.fsync
    second.to_csv(BATCH, index=False)
    labels.loc[0, "label"] = "bakery"
    labels.to_csv(LABELS, index=False)
    shutil.copytree("labelling", "before")
    for fatal in itertools.count():
        writes = itertools.count()

        def failing(file, writes=writes, fatal=fatal):
            if next(writes) >= fatal:
                raise OSError(errno.ENOSPC, "No space left") if fatal % 2 else SystemExit(137)
            sync(file)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing)
            if cli(COMMAND).code == 0:
                break
        assert cli(COMMAND).json["labelled"] == 40, fatal
        assert kept() == labels_of(labels) | labels_of(second), fatal
        shutil.rmtree("labelling")
        shutil.copytree("before", "labelling")
    assert fatal > 5


def test_a_kill_in_the_first_round_leaves_a_folder_that_goes_on(here, cli, monkeypatch):
    shop(100).to_csv("data.csv", index=False)
    for fatal in range(4):
        writes = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", lambda _, w=writes, f=fatal: next(w) < f or sys.exit(137))
            assert cli(f"{COMMAND} --out {fatal}").code == 137
        assert len(cli(f"{COMMAND} --out {fatal}").json["rows"]) == 20


def test_labels_in_the_data_score_only_if_they_are_said_to_be_random(here, cli):
    data = shop(300)
    data.assign(label=[*(data["width"][:120] > 0), *[""] * 180]).to_csv("data.csv", index=False)
    plain, random = cli(COMMAND).json, cli(f"{COMMAND} --given-at-random --out other").json
    assert (plain["trained"], plain["score"]) == (120, None)
    assert 40 < random["audited"] == 120 - random["trained"] and random["score"] > 0.8


def test_numbers(here, cli):
    shop(300).to_csv("data.csv", index=False)
    for _ in range(3):
        result = cli("suggest data.csv --size 30 --label rent --model least-squares --json").json
        batch = read(BATCH)
        rents = 3 * batch["width"] + batch["depth"]
        batch.assign(rent=rents.round(2)).to_csv(BATCH, index=False)
    assert result["scoring"] == "r2" and result["score"] > 0.9999


def test_texts_in_a_single_column(here, cli):
    frame = messages(200)
    text, label = frame.columns[0], frame.columns[-1]
    frame[[text]].to_csv("data.csv", index=False)
    for _ in range(2):
        assert cli("suggest data.csv --size 30").code == 0
        batch = read(BATCH)
        batch.assign(label=frame[label][batch["row"] - 2].to_numpy()).to_csv(BATCH, index=False)
    assert "not read yet" in cli("predict labelling data.csv").err
    cli("suggest data.csv --size 30")
    predicted = cli("predict labelling data.csv --json").json["predictions"]
    assert np.mean(predicted == frame[label]) > 0.9


def test_loose_images(here, cli):
    photos(Path("sorted"), 30)
    Path("loose").mkdir()
    for path in Path("sorted").glob("*/*"):
        shutil.copy(path, f"loose/{path.parent.name}-{path.name}")
    assert cli("suggest loose --size 16").code == 0
    batch = read(BATCH)
    batch["label"] = [Path(path).name.partition("-")[0] for path in batch.iloc[:, 1]]
    batch.to_csv(BATCH, index=False)
    assert cli("suggest loose --size 16 --json").json["labelled"] == 16
    predicted = read(io.StringIO(cli("predict labelling loose").out))
    named = [Path(path).name.partition("-")[0] for path in predicted.iloc[:, 0]]
    assert np.mean(predicted["prediction"] == named) > 0.9


def test_other_files_and_newer_formats_are_left_alone(begun, cli):
    assert "choose a new or empty folder" in " ".join(cli(f"{COMMAND} --out .").err.split())
    record = Path("labelling/campaign.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "newer sureness" in " ".join(cli(COMMAND).err.split())
    record.write_text("{")
    assert "still in labels.csv" in " ".join(cli(COMMAND).err.split())


def test_a_stored_campaign_goes_on(here, cli):
    stored = Path(__file__).parents[1] / "results/stored"
    shutil.copytree(stored / "format-1/suggest", "labelling")
    shutil.copy(stored / "shops.csv", "data.csv")
    before = kept() | labels_of(filled())
    filled().to_csv(BATCH, index=False)
    assert cli(COMMAND).json["audited"] == len(before) / 5
    assert kept() == before
