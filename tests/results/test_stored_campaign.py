"""A campaign that a release left half answered goes on, with every answer and audit row."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sureness

STORED = Path(__file__).parent / "stored/4f85a27"
COMMAND = "suggest new-seeds.csv --size 20 --model lda --price 0.4 --target 0.9 --json --out out"


def labels_in(path):
    """Return each row's label by its number, and "" where it has none."""
    return pd.read_csv(path, index_col="row", keep_default_na=False)["label"].to_dict()


def audit_rows(folder):
    """Return whether each row is an audit row, by its number."""
    record = json.loads((folder / "campaign.json").read_bytes())
    if record["format"] == 1:
        return {question["row"]: question["audit"] for question in record["questions"]}
    drawn = {entry["row"] for entry in record["log"] if entry["event"] == "audit"}
    return {each["number"]: each["id"] in drawn for each in record["files"]["questions"]}


def test_a_half_answered_campaign_goes_on(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    then, now = STORED / "suggest", Path("out")
    shutil.copytree(then, now)
    shutil.copy(STORED / "new-seeds.csv", tmp_path)
    batch, audit = labels_in(then / "to-label.csv"), audit_rows(then)
    answers = labels_in(then / "labels.csv") | {row: text for row, text in batch.items() if text}
    labelled = [row for row, text in answers.items() if text != "skip"]
    assert (len(answers), len(labelled), len(batch)) == (50, 49, 20)

    result = cli(COMMAND).json

    assert labels_in(now / "labels.csv") == answers
    assert audit.items() <= audit_rows(now).items()
    assert result["labelled"] == len(labelled)
    assert result["audited"] == sum(audit[row] for row in labelled) > 0
    assert result["trained"] == len(labelled) - result["audited"]
    asked = labels_in(now / "to-label.csv").keys()
    assert batch.keys() - answers.keys() <= asked
    assert not asked & answers.keys()
    copies = {path.read_bytes() for path in (now / "answers").iterdir()}
    assert {
        path.read_bytes() for path in [then / "to-label.csv", *then.glob("answers/*")]
    } <= copies


def test_python_goes_on_with_a_copy_of_it(tmp_path):
    folder, data = shutil.copytree(STORED / "suggest", tmp_path / "old"), STORED / "new-seeds.csv"
    frame, audit = pd.read_csv(data), audit_rows(folder)
    answers = {
        n - 2: text for n, text in labels_in(folder / "labels.csv").items() if text != "skip"
    }
    with pytest.warns(sureness.SurenessWarning, match="Answers in to-label.csv count only once"):
        campaign = sureness.Campaign.load(folder, frame)
    assert campaign.labels().query("source == 'person'")["label"].to_dict() == answers
    assert set(campaign.result().audit_rows + 2) == {row for row in audit if audit[row]}
    assert set(campaign.ask(20) + 2) == labels_in(folder / "to-label.csv").keys()
    with pytest.raises(sureness.InputError, match="Nothing is written over"):
        campaign.save(folder)
    for other in (frame[::-1], frame[1:], frame.drop(columns="coat"), frame.to_numpy()):
        with pytest.raises(sureness.InputError, match="X must be a frame"):
            sureness.Campaign.load(folder, other)
    copy = sureness.Campaign.load(campaign.save(tmp_path / "new"), frame)
    assert copy.labels().equals(campaign.labels())
