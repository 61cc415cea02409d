"""`verify` and `suggest` on a file that they don't load, against the truth of all its rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sureness
from sureness._io import reading
from sureness._io.reading import limits, pieces, read_partly_labelled, sampling
from sureness._io.reading.hints import Hints
from sureness._io.reading.remarks import Remarks
from sureness._suggest.folder_labels import given_labels

ROWS, SAMPLE = 6000, 400
VERIFY = "verify rows.csv --prediction said"
SUGGEST = "suggest rows.csv --model lda --drop said --out run"


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch, no_page):
    """Sorted by its label. Nine in ten predictions are right, and more of the first class."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 50_000)
    monkeypatch.setattr(sampling, "DEFAULT_ROWS", SAMPLE)
    monkeypatch.setattr(limits.ROWS, "most", 3000)
    rng, is_b = np.random.default_rng(0), np.arange(ROWS) >= ROWS // 2
    frame = pd.DataFrame((rng.normal(size=(ROWS, 3)) + 2 * is_b[:, None]).round(4)).add_prefix("x")
    frame["said"] = np.where(is_b ^ (rng.random(ROWS) < np.where(is_b, 0.18, 0.02)), "b", "a")
    frame["label"] = np.where(is_b, "b", "a")
    return frame.set_axis(frame.index + 2)  # as a CSV file numbers them


def write(frame, labelled=()):
    frame.assign(label=frame["label"].where(frame.index.isin(labelled))).to_csv(
        "rows.csv", index=False
    )


def answer(truth):
    batch = pd.read_csv("run/to-label.csv", index_col="row")
    assert batch["x0"].tolist() == truth["x0"][batch.index].tolist()
    batch.assign(label=truth["label"]).to_csv("run/to-label.csv")
    return batch.index


def words(done):
    assert done.code == 0, done.err
    return " ".join(done.out.split())


def holds(result, truth):
    return result["interval"][0] < (truth["said"] == truth["label"]).mean() < result["interval"][1]


def test_a_file_with_every_label_is_scored_on_a_sample_and_says_so(cli, truth):
    write(truth, truth.index)
    result = cli(f"{VERIFY} --json").json
    assert holds(result, truth) and result["data"]["file_sample"]["file_rows"] == ROWS
    assert (result["origin"], result["checked"], result["labelled"]) == ("sample", SAMPLE, ROWS)
    said = words(cli(f"{VERIFY} --width 0.01"))
    assert "On 400 random rows of the file's 6,000" in said and "bring new rows" not in said
    assert "the sample has none left. Ask again with a sample of" in said


def test_hand_picked_labels_are_all_counted_but_give_no_score(cli, truth):
    wrong = truth.index[truth["said"] != truth["label"]]
    write(truth, wrong)
    assert f"The {len(wrong)} labels that you have give no verdict" in words(cli(VERIFY))
    # They are refused as a random sample, so the rows that were kept for them must not be drawn.
    command = f"{VERIFY} --width 0.01 --size 250 --out run --json"
    assert cli(f"{command} --given-at-random").json["not_random"]
    answer(truth)
    result = cli(command).json
    assert holds(result, truth) and 250 <= result["checked"] <= SAMPLE


def test_a_few_random_labels_all_count_on_the_user_s_word(cli, truth):
    write(truth, (some := truth.sample(300, random_state=0)).index)
    result = cli(f"{VERIFY} --given-at-random --json").json
    assert result["checked"] == 300
    assert result["score"] == pytest.approx((some["said"] == some["label"]).mean())


@pytest.mark.parametrize("form", ["spellings", "missing", "class numbers", "unnamed", "feature"])
def test_a_row_is_labelled_as_the_reader_takes_it(form, truth):
    few, hints = truth.index[:50], Hints()
    blanks = {"spellings": ["", " NA ", "?", "#NV"], "missing": ["", "todo"]}.get(form, [""])
    frame = truth.assign(label=truth["label"].where(truth.index.isin(few), np.resize(blanks, ROWS)))
    if form == "missing":
        hints = Hints(missing=["todo"])
    if form == "feature":  # with a few gaps, and so no label
        frame, few = truth.assign(label=truth["x0"].mask(truth.index % 10 == 0)), few[:0]
    frame = frame.rename(columns={"label": "last"} if form in ("unnamed", "feature") else {})
    frame.to_csv(path := "rows.csv", index=False)
    if form == "class numbers":
        notes = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["a", "b"]}}}}
        table = pa.table({"x": truth["x0"], "label": truth.index.isin(few) - 1})
        table = table.replace_schema_metadata({"huggingface": json.dumps(notes)})
        pq.write_table(table, path := "rows.parquet")
        few -= 2
    table = read_partly_labelled(path, hints, "auto")
    assert table.y.index[given_labels(table.y, None, Remarks()).index].tolist() == few.tolist()
    assert len(table.y) - table.extra.sum() == SAMPLE and table.y[table.extra].notna().all()
    assert table.file_sample.unread_labels == 0


def test_groups_are_sampled_whole(cli, truth):
    write(truth := truth.assign(person=truth.index % 600), truth.index)
    result = cli(f"{VERIFY} --groups person --json").json
    assert (result["checked"], result["groups"]) == (SAMPLE, 40)


def test_drift_is_found_in_a_sample(cli, truth):
    frame = truth.sample(frac=1, random_state=0)
    frame.iloc[-600:, 3] = "a"
    write(frame, frame.index)
    result = cli(f"{VERIFY} --target 0.8 --sample 1500 --json").json
    assert result["drift"] and result["verdict"] == "missed" and result["checked"] == 150


def test_a_folder_keeps_its_sample_as_the_file_grows(cli, truth, monkeypatch):
    def sampled(more=""):
        result = cli(f"{VERIFY} --size 5 --out run --json {more}").json
        return result["data"]["file_sample"]["rows"]

    write(truth[:2000])
    assert sampled("--sample 200") == 200
    answer(truth)
    write(truth)
    scans, open_in_pieces = [], reading.open_in_pieces
    monkeypatch.setattr(reading, "open_in_pieces", lambda *a: scans.append(a) or open_in_pieces(*a))
    assert sampled("--sample 200") == pytest.approx(600, rel=0.15) and len(scans) == 1
    assert sampled("--sample 900") == sampled() == 900
    assert len(pd.read_csv("run/labels.csv")) == 5


@pytest.mark.parametrize("rows", [ROWS, 500], ids=["sorted or cut", "outgrown"])
def test_a_file_that_changed_otherwise_is_refused_and_no_answer_is_lost(cli, truth, rows):
    write(truth[:rows])
    cli(command := f"{VERIFY} --size 5 --out run")
    answer(truth)
    for changed in [truth.sort_values("x0"), truth[:-1]] if rows == ROWS else [truth]:
        write(changed)
        done = cli(command)
        assert done.code == 2 and "Every answer is kept" in " ".join(done.err.split())
    write(truth[:rows])
    assert cli(f"{command} --json").json["checked"] == 5


def test_a_campaign_trains_on_the_file_s_labels_and_predicts_every_row(cli, truth):
    given = truth.index[::100]
    write(truth, given)
    said = words(cli(f"{SUGGEST} --size 50"))
    assert "60 rows of the file had one" in said and "a random 400 of the file's 6,000" in said
    asked = answer(truth)
    result = cli(f"{SUGGEST} --json").json
    assert result["labelled"] == 110 and result["data"]["file_sample"]["extra_rows"] > 50
    held_out = json.loads(Path("run/campaign.json").read_text())["files"]["held_out"]
    assert held_out and set(held_out) <= set(asked)
    assert cli("predict run rows.csv --out all.csv").code == 0
    predicted = pd.read_csv("all.csv").set_axis(truth.index)
    assert (predicted["prediction"] == truth["label"]).mean() > 0.93
    assert set(truth.index[predicted["predicted_by"] == "label"]) == {*given, *asked}
    whole = pd.read_csv("rows.csv")
    assert sureness.Campaign.load("run", whole).result().labelled == 110
    with pytest.raises(sureness.InputError, match="all rows of the file"):
        sureness.Campaign.load("run", whole[:SAMPLE])


def test_a_campaign_is_scored_on_random_labels_outside_its_sample(cli, truth):
    write(truth, truth.sample(200, random_state=0).index)
    result = cli(f"{SUGGEST} --given-at-random --json").json
    assert 80 < result["audited"] < 120 and result["labelled"] == 200


def test_a_campaign_that_has_used_up_its_sample_names_a_larger_one(cli, truth):
    write(truth)
    cli(f"{SUGGEST} --sample 40")
    answer(truth)
    said = words(cli(SUGGEST))
    assert (
        "The sample has no rows left to label. Ask again with a sample of 84: --sample 84" in said
    )


@pytest.mark.parametrize("more", ["", "--sample 100"])
def test_a_promise_for_every_row_takes_no_sample(cli, truth, more):
    write(truth)
    done = cli(f"suggest rows.csv --goal labels --prediction said --target 0.9 {more}")
    assert done.code == 2 and "something of every row" in " ".join(done.err.split())
