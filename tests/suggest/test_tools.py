"""Batches for labelling tools, and their exports as answers.

The folder `label_studio` has what Label Studio 1.23 exported in `make label-studio-check`, whose
labellers are simulated. The other tools' exports are built here, as their sources lay them out.
"""

import base64
import errno
import io
import itertools
import json
import os
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from sureness import InputError
from sureness._io.reading.exported_answers import read_answer_file
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.source import Content
from tests.media.samples import photos

REAL = Path(__file__).parent / "label_studio"
TOPICS = ["bill", "café", "$5 <off>"]
COMMAND = "suggest data.csv --size 8 --json"


def truth(row):
    return TOPICS[(row - 2) % 3]


def kept():
    labels = pd.read_csv("labelling/labels.csv", index_col="row", keep_default_na=False)
    return labels["label"].to_dict()


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def read(export, columns=("id", "message")):
    content = Content("export", export.encode(), "text")
    found = read_answer_file(content, "topic", list(columns), "skip", Remarks())
    said = {each.labeller: {} for each in found}
    for each in found:
        said[each.labeller] |= each.labels.to_dict()
    return said


def task(row):
    cells = {"id": f"T{row}", "message": f"Text {row}"}
    return {"row": row, "text": "shown", "sureness_cells": json.dumps(cells)}


def annotated(data, *annotations):
    return {"data": data, "annotations": list(annotations)}


def choice(*labels, by=1, name="label", at="2027", **more):
    result = [{"from_name": name, "value": {"choices": list(labels)}}] * bool(labels)
    return {"completed_by": by, "result": result, "updated_at": at} | more


@pytest.fixture
def data(here):
    shutil.copy(REAL / "data.csv", ".")


@pytest.mark.parametrize("file", ["export.json", "export-min.json", "export.csv"])
def test_each_export_of_a_real_label_studio_gives_its_answers(file, data, cli):
    rows = [each["data"]["row"] for each in json.loads((REAL / "export.json").read_text())]
    cli(COMMAND, "--answers", REAL / file)
    expected = {row: truth(row) for row in rows[:5]} | {rows[5]: "refund"}
    assert kept() == expected | ({rows[6]: "skip"} if file == "export.json" else {})
    log = json.loads(Path("labelling/campaign.json").read_text())["log"]
    names = [entry["labeller"] for entry in log if entry["label"] not in (None, "refund")]
    assert sorted(names) == ["Label Studio 1"] * 5 + ["Label Studio 2"]


@pytest.mark.parametrize("file", ["export.json", "export-min.json", "export.csv"])
def test_a_half_written_export_is_refused_or_gives_only_whole_answers(file):
    whole, columns = (REAL / file).read_text(), ("id", "text", "annotator")
    truths, refused = read(whole, columns), 0
    for end in range(150, len(whole), len(whole) // 30):
        try:
            found = read(whole[:end], columns)
        except InputError:
            refused += 1
        else:
            assert all(found[who].items() <= truths[who].items() for who in found)
    assert refused > 20


def test_a_batch_goes_through_doccano_whose_zip_has_a_file_for_each_member(data, cli):
    cli(COMMAND, "--tool", "doccano")
    batch = list(map(json.loads, Path("labelling/to-doccano.jsonl").read_text().splitlines()))
    assert [each["row"] for each in batch] == list(pd.read_csv("labelling/to-label.csv")["row"])

    def export(name, **members):
        with zipfile.ZipFile(name, "w") as archive:
            for member, labels in members.items():
                done = ({"id": 9, **t, "label": labels.get(t["row"], [])} for t in batch)
                archive.writestr(f"{member}.jsonl", lines(d | {"Comments": []} for d in done))
        return cli(COMMAND, "--answers", name)

    first, second, *_ = (each["row"] for each in batch)
    export("a.zip", ann={first: ["bill"]}, ben={second: ["café"]}, admin={})
    assert kept() == {first: "bill", second: "café"}
    assert "Corrected 1 answer" in export("b.zip", ann={first: ["café"]}).err
    assert kept() == {first: "café", second: "café"}
    later = Path("labelling/to-doccano.jsonl").read_text().splitlines()  # the flag is remembered
    assert len(later) == 8 and first not in [json.loads(each)["row"] for each in later]
    cli(COMMAND, "--tool", "")
    assert not Path("labelling/to-doccano.jsonl").exists()


def test_label_studio_gets_no_prediction_and_its_configuration_keeps_names_as_text(data, cli):
    frame = pd.read_csv("data.csv").assign(gpt="spam")
    frame.to_csv("data.csv", index=False)
    command = "verify data.csv --prediction gpt --width 0.1 --out checking --tool label-studio"
    assert "import checking/to-label-studio.json" in cli(command, "--classes", "a&b,$5 <off>").out
    assert "spam" not in Path("checking/to-label-studio.json").read_text()
    choices = ElementTree.parse("checking/to-label-studio.xml").iter("Choice")
    assert [c.get("alias", c.get("value")) for c in choices] == ["a&b", "$5 <off>", "skip"]
    assert "'label-studio'" in cli(command, "--tool", "labelstudio").err


def test_an_image_travels_in_its_task(here, cli):
    photos(Path("photos"), each=3)
    paths = sorted(map(str, Path("photos").glob("*/*")))
    pd.DataFrame({"photo": paths}).to_csv("data.csv", index=False)
    cli(COMMAND, "--tool", "label-studio")
    key = ElementTree.parse("labelling/to-label-studio.xml").find("Image").get("value")[1:]
    first = json.loads(Path("labelling/to-label-studio.json").read_text())[0]["data"]
    shown = Image.open(io.BytesIO(base64.b64decode(first[key].partition(",")[2])))
    assert shown.size == Image.open(paths[first["row"] - 2]).size


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"text": "Lovely film"}, "from another project"),
        ({"row": 3, "review": "Lovely film"}, "from another project"),
        ({"row": 3, "id": "T001", "text": "Lovely film"}, "are not those that"),
        ({"row": 999, "text": "Lovely film"}, "answers row 999, which"),
    ],
)
def test_another_project_s_export_is_refused_and_changes_nothing(cells, cause, data, cli):
    cli(COMMAND)
    before = Path("labelling/campaign.json").read_bytes()
    Path("other.json").write_text(json.dumps([annotated(cells, choice("good"))]))
    assert cause in " ".join(cli(COMMAND, "--answers", "other.json").err.split())
    assert Path("labelling/campaign.json").read_bytes() == before


def test_a_labeller_s_last_answer_stands_and_a_skip_draft_or_prediction_replaces_none():
    tasks = [
        annotated(task(2), choice("b", at="2028"), choice("a"), choice("c", by={"email": "x@y"})),
        annotated(task(3), choice("a"), choice(was_cancelled=True, at="2028")),
        annotated(task(4), choice("a", was_cancelled=True)),
        annotated(task(5)) | {"predictions": [choice("a")], "drafts": [choice("a")]},
    ]
    first = {2: "b", 3: "a", 4: "skip"}
    assert read(json.dumps(tasks)) == {"Label Studio 1": first, "Label Studio x@y": {2: "c"}}
    assert read("[]") == {}


def test_a_project_of_one_s_own_is_read_if_one_question_is_the_label():
    data = {"row": 2, "id": "T2", "message": "Text 2", "topic": ""}
    flat = data | {"id": 1, "annotator": 1, "annotation_id": 1}
    assert read(json.dumps([flat | {"mood": [{"number": 3.5}]}])) == {"Label Studio 1": {2: "3.5"}}
    with pytest.raises(InputError, match="answers several questions"):
        read(json.dumps([flat | {"mood": "sad", "urgent": "yes"}]))
    assert read(json.dumps([flat | {"mood": "sad", "topic": "a"}])) == {"Label Studio 1": {2: "a"}}
    with pytest.raises(InputError, match=r"row 2 has several labels .* multi-label"):
        read(json.dumps([annotated(data, choice("a", "b"))]))
    doccano = {"id": 1, "text": "Text 2", "row": 2, "label": ["a"], "Comments": []}
    assert read(lines([doccano]), ["message"]) == {"doccano export": {2: "a"}}


def test_prodigy_s_choices_are_read_and_a_rejected_label_is_refused():
    base = {"_input_hash": 1, "_annotator_id": "tickets-ann", "answer": "accept"}
    chosen = base | {"options": [{"id": "a", "text": "A"}, {"id": 1, "text": "b"}]}
    tasks = [
        task(2) | chosen | {"accept": ["a"]},
        {"meta": task(3)} | chosen | {"accept": [1]},
        task(4) | chosen | {"accept": ["a"], "answer": "ignore"},
        task(5) | chosen | {"accept": []},
        task(6) | base | {"label": "a"},
    ]
    assert read(lines(tasks)) == {"Prodigy tickets-ann": {2: "a", 3: "b", 4: "skip", 6: "a"}}
    with pytest.raises(InputError, match="rejected names no class"):
        read(lines([tasks[-1] | {"answer": "reject"}]))


def test_argilla_s_submitted_responses_are_read_in_both_of_its_forms():
    def record(row, status):
        responses = {"topic": [{"value": "a", "user_id": "u1"}, {"value": "b", "user_id": "u2"}]}
        about = {"responses": responses, "suggestions": {"topic": {"value": "c"}}, "status": status}
        return {"id": "x", "fields": {"text": "shown"}, "metadata": task(row)} | about

    found = read(json.dumps([record(2, "completed"), record(3, "pending")]))
    assert found == {"Argilla u1": {2: "a"}, "Argilla u2": {2: "b"}}
    flat = task(2) | {"topic.responses": list("abc"), "topic.responses.users": ["u1", "u2", "u3"]}
    flat["topic.responses.status"] = ["submitted", "discarded", "draft"]
    assert read(json.dumps([flat])) == {"Argilla u1": {2: "a"}, "Argilla u2": {2: "skip"}}


def test_the_first_labeller_of_each_row_stands_and_may_go_back_to_an_earlier_answer(data, cli):
    frame = pd.read_csv("data.csv")
    a, b = ({"row": row, "id": frame["id"][row - 2]} for row in (2, 3))
    for number, label in enumerate(["x", "z", "x"]):
        first, second = choice(label, by=2, at=f"2027-{number}"), choice("y", by=1, at="2028")
        tasks = [annotated(a, choice("y")), annotated(b, first, second)]
        Path("export.json").write_text(json.dumps(tasks))
        said = cli(COMMAND, "--answers", "export.json").err
        assert kept() == {2: "y", 3: label}
        assert ("dispute" in said) == (number == 0) and "still has" not in said


def test_an_imported_batch_comes_back_though_the_tool_blanked_or_overwrote_cells(here, cli):
    frame = pd.DataFrame({"size": range(40, 0, -1), "town": ["NA", "Ulm"] * 20, "annotator": "x"})
    frame.assign(label="").to_csv("data.csv", index=False)
    cli(COMMAND)
    batch = pd.read_csv("labelling/to-label.csv")
    batch.assign(annotator=1, annotation_id=7, topic="a").to_csv("export.csv", index=False)
    cli(COMMAND, "--answers", "export.csv")
    assert kept() == dict.fromkeys(batch["row"], "a")


def test_doccano_s_csv_may_have_no_answer_but_may_not_end_within_a_line():
    head = "id,text,row,label,Comments\n"
    assert read(f"{head}1,Text 2,2,,\n", ["message"]) == {}
    assert read(f"{head}1,Text 2,2,1.10,\n", ["message"]) == {"doccano export": {2: "1.10"}}
    with pytest.raises(InputError, match="ends within a task"):
        read(f"{head}1,Text 2,2,1.10,\n2,Text 3,3,1.1", ["message"])


def stopped_at_each_write(command, cli, monkeypatch, folder="labelling"):
    """Yield after a kill or a full disk at every third write, and then restore the folder."""
    shutil.copytree(folder, "before")
    for fatal in itertools.count():
        writes = itertools.count()

        def failing(_, writes=writes, fatal=fatal):
            if next(writes) >= 3 * fatal:
                raise OSError(errno.ENOSPC, "No space left") if fatal % 2 else SystemExit(137)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing)
            if cli(*command).code == 0:
                assert fatal > 2
                return
        yield
        shutil.rmtree(folder)
        shutil.copytree("before", folder)


def test_a_kill_or_full_disk_loses_no_answer_of_an_export(data, cli, monkeypatch):
    cli(COMMAND, "--tool", "label-studio")
    command = COMMAND, "--answers", REAL / "export.json"
    outcomes = []
    for _ in stopped_at_each_write(command, cli, monkeypatch):
        outcomes.append((cli(*command).json["labellers"], kept()))
        assert len(json.loads(Path("labelling/to-label-studio.json").read_text())) == 8
    assert len(kept()) == 7
    assert all(each == (cli(COMMAND).json["labellers"], kept()) for each in outcomes)


def test_a_kill_or_full_disk_leaves_a_data_set_whole_or_absent(here, cli, monkeypatch):
    said = [TOPICS[n % 3] for n in range(120)]
    pd.DataFrame({"gpt": said}).to_csv("data.csv", index_label="id")
    command = ("suggest data.csv --prediction gpt --goal labels --target 0.8 --size 60 --json",)
    assert cli(command[0].removesuffix(" --json")).out.startswith("data.csv: 120 rows, 1 feature.")
    path, labelled = Path("labelling/dataset.csv"), 0
    while not cli(*command).code and not path.exists():
        batch = pd.read_csv("labelling/to-label.csv")
        batch.assign(label=batch["row"].map(truth)).to_csv("labelling/to-label.csv", index=False)
        labelled += len(batch)
        shutil.copytree("labelling", "last", dirs_exist_ok=True)
    shutil.rmtree("labelling")
    shutil.move("last", "labelling")
    for _ in stopped_at_each_write(command, cli, monkeypatch):
        assert not path.exists() or pd.read_csv(path)["label"].tolist() == said
        assert cli(*command).json["labelled"] == labelled
        assert pd.read_csv(path)["label"].tolist() == said
    Path("labelling/to-label.csv").write_bytes(b"row;id;label\r\n")  # as a kill or Excel leaves it
    assert cli(*command).json["verdict"] == "met"
