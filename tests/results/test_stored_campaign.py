"""A campaign that a release left half answered goes on, with every answer and audit row."""

import json
import shutil
from pathlib import Path

import pandas as pd

STORED = Path(__file__).parent / "stored/4f85a27"
COMMAND = "suggest new-seeds.csv --size 20 --model lda --price 0.4 --target 0.9 --json --out out"


def labels_in(path):
    """Return each row's label by its number, and "" where it has none."""
    return pd.read_csv(path, index_col="row", keep_default_na=False)["label"].to_dict()


def audit_rows(folder):
    questions = json.loads((folder / "campaign.json").read_bytes())["questions"]
    return {question["row"]: question["audit"] for question in questions}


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
