"""A machine's labels as weak evidence for a model."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from sureness import Campaign, InputError

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

CENTRES = np.random.default_rng(0).normal(size=(6, 40)) * 0.45


def rows_of(count, seed):
    y = (rng := np.random.default_rng(seed)).integers(6, size=count)
    return CENTRES[y] + rng.normal(size=(count, 40)), y


def erring(y, share):
    rng = np.random.default_rng(5)
    return np.where(rng.random(len(y)) < share, (y + rng.integers(1, 6, len(y))) % 6, y)


def after(labels, X, y, said, estimator=None, **options):
    model = estimator or LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2)
    campaign = Campaign(X, estimator=model, predictions=said, **options)
    for _ in range(2):
        campaign.tell(rows := campaign.ask(labels // 2), y[rows])
    return campaign


def test_a_good_machine_saves_labels_and_one_that_is_always_wrong_costs_none():
    (X, y), new = rows_of(1_500, 1), rows_of(4_000, 2)
    alone, good, wrong = (
        after(80, X, y, said).model().score(*new) for said in (None, erring(y, 0.25), (y + 1) % 6)
    )
    assert good > alone + 0.06
    assert wrong > alone - 0.03


def test_a_steady_confusion_of_two_classes_is_not_learnt():
    (X, y), (new, truth) = rows_of(1_500, 1), rows_of(4_000, 2)
    said = np.where((y == 0) & (np.random.default_rng(0).random(1_500) < 0.7), 1, y)
    as_they_are = LinearDiscriminantAnalysis().fit(X, said).predict(new)
    corrected = after(40, X, y, said).model().predict(new)
    assert np.mean(as_they_are[truth == 0] == 0) < 0.3
    assert np.mean(corrected[truth == 0] == 0) > 0.65


def test_with_many_labels_a_class_people_get_the_rows_at_the_model_s_border():
    """The machine is wrong in one region. Its doubtful labels lie along that region's edge."""
    X = (rng := np.random.default_rng(0)).normal(size=(3_000, 6))
    y = (X[:, 0] + rng.normal(0, 0.7, 3_000) > 0).astype(int)
    said = np.where(X[:, 1] > 0.5, 1 - y, y)
    campaign = after(80, X, y, said)
    margins = np.abs(campaign.model().decision_function(X))
    assert np.median(margins[campaign.ask(40)]) < np.quantile(margins, 0.06)


@pytest.mark.parametrize("kind", ["constant", "guessing", "mostly blank"])
def test_a_machine_with_little_to_say_costs_little(kind):
    (X, y), new = rows_of(500, 1), rows_of(2_000, 2)
    said = {
        "constant": np.zeros(500, int),
        "guessing": np.random.default_rng(0).integers(6, size=500),
        "mostly blank": pd.Series(y, dtype="Int64").where(np.arange(500) % 100 == 0),
    }[kind]
    alone, helped = (after(120, X, y, each).model().score(*new) for each in (None, said))
    assert helped > alone - 0.03


def test_the_rows_that_score_a_model_never_train_it_by_the_machine_s_labels():
    """A machine that is always right, on coin tosses: a neighbour would find the row itself."""
    X, y = rows_of(1_000, 1)[0], np.random.default_rng(3).integers(2, size=1_000)
    campaign = after(300, X, y, y, KNeighborsClassifier(1), target=0.8)
    result, is_known = campaign.result(), campaign.model().kneighbors(X, 1)[0][:, 0] < 1e-4
    assert result.score < 0.7
    assert 0.6 < is_known.mean() < 0.75
    assert not is_known[result.audit_rows].any()
    assert (campaign.labels()["source"] == "person").sum() == 300


def test_a_class_that_no_person_uses_is_never_learnt(tmp_path):
    X, y = rows_of(600, 1)
    said = np.where(y == 0, "I can't say", np.char.add("Topic ", y.astype(str)))
    campaign = after(80, X, np.char.add("topic ", y.astype(str)), said)
    assert campaign.model().classes_.tolist() == [f"topic {n}" for n in range(6)]
    with pytest.raises(InputError, match="'predictions'"):
        Campaign.load(campaign.save(tmp_path), X, LinearDiscriminantAnalysis())


def test_predict_fits_the_very_model_that_was_scored(cli, tmp_path):
    X, y = rows_of(600, 1)
    truth = np.char.add("topic ", y.astype(str))
    frame = pd.DataFrame(X).add_prefix("x")
    frame.to_csv(plain := tmp_path / "new.csv", index=False)
    frame = frame.assign(gpt=np.char.add("topic ", erring(y, 0.2).astype(str)))
    frame.to_csv(path := tmp_path / "tagged.csv", index=False)
    command = f"suggest {path} --out {(out := tmp_path / 'out')} --prediction gpt --json"
    cli(f"{command} --model lda --size 150")
    batch = pd.read_csv(out / "to-label.csv")
    assert "gpt" not in batch
    batch.assign(label=truth[batch["row"] - 2]).to_csv(out / "to-label.csv", index=False)
    answer = json.loads(cli(command).out)
    assert len(pd.read_csv(out / "training.csv")) > 300 > answer["labelled"]
    cli(f"predict {out} {plain} --out {tmp_path / 'labelled.csv'}")
    labelled = pd.read_csv(tmp_path / "labelled.csv")
    assert (labelled["predicted_by"] == "label").sum() == answer["labelled"]
    assert np.mean(labelled["prediction"] == truth) > 0.85


def test_a_frozen_model_stays_as_it_is_when_rows_are_added(cli, tmp_path):
    X, y = rows_of(1_000, 1)
    frame = pd.DataFrame(X[:, :20]).add_prefix("x").assign(gpt=erring(y, 0.2))
    frame[:900].to_csv(path := tmp_path / "tagged.csv", index=False)
    command = f"suggest {path} --out {(out := tmp_path / 'out')} --json"
    cli(f"{command} --prediction gpt --model lda --target 0.3 --size 200")
    batch = pd.read_csv(out / "to-label.csv")
    batch.assign(label=y[batch["row"] - 2]).to_csv(out / "to-label.csv", index=False)
    before, trained = json.loads(cli(command).out), (out / "training.csv").read_bytes()
    assert (before["stage"], before["weak"] > 200) == ("proof", True)
    frame.to_csv(path, index=False)
    assert json.loads(cli(command).out)["weak"] == before["weak"]
    assert (out / "training.csv").read_bytes() == trained


@pytest.mark.parametrize(
    ("columns", "asked"),
    [(("gpt4_label", "x"), True), (("label", "confidence"), True), (("model", "risk"), False)],
)
def test_labels_that_look_like_a_machine_s_are_asked_about(cli, tmp_path, columns, asked):
    X, y = rows_of(60, 1)
    frame = pd.DataFrame(X[:, :3]).add_prefix("size")
    frame[columns[0]], frame[columns[1]] = y % 2, np.linspace(0.5, 1, 60).round(1)
    frame.to_csv(path := tmp_path / "tagged.csv", index=False)
    command = f"suggest {path} --label {columns[0]} --out {tmp_path / 'out'}"
    assert ("looks like a machine's" in cli(command).err) == asked
    assert "looks like" not in cli(f"{command} --by-people").err


def test_a_last_column_with_some_gaps_is_not_taken_for_the_label(cli, tmp_path):
    frame = pd.DataFrame(rows_of(100, 1)[0][:, :3]).add_prefix("x")
    frame.assign(city=["Paris", "Rome", "Oslo", None] * 25).to_csv(tmp_path / "a.csv", index=False)
    command = f"suggest {tmp_path / 'a.csv'} --out {tmp_path / 'out'}"
    assert "may hold the labels so far, or be a feature" in cli(command).err
    assert cli(f"{command} --label topic").code == 0


def test_a_late_answer_leaves_a_frozen_model_its_weak_label_and_the_row_its_own(cli, tmp_path):
    X, y = rows_of(900, 1)
    frame = pd.DataFrame(X[:, :20]).add_prefix("x").assign(gpt=y)
    frame.to_csv(path := tmp_path / "tagged.csv", index=False)
    command = f"suggest {path} --out {(out := tmp_path / 'out')} --json"
    cli(f"{command} --prediction gpt --model lda --target 0.45 --size 250")
    batch = pd.read_csv(out / "to-label.csv")
    batch.assign(label=y[batch["row"] - 2])[:240].to_csv(out / "to-label.csv", index=False)
    assert json.loads(cli(command).out)["proof_rows"]
    trained = pd.read_csv(out / "training.csv", index_col="row")["label"]
    late = batch[240:][batch[240:]["row"].isin(trained.index)]
    late.assign(label=(y[late["row"] - 2] + 1) % 6).to_csv(tmp_path / "late.csv", index=False)
    cli(f"{command} --answers {tmp_path / 'late.csv'}")
    now = pd.read_csv(out / "training.csv", index_col="row")["label"]
    assert len(late) > 2
    assert now[trained.index].equals(trained)
    cli(f"predict {out} {path} --out {tmp_path / 'labelled.csv'}")
    labelled = pd.read_csv(tmp_path / "labelled.csv")["prediction"][late["row"] - 2]
    assert labelled.tolist() == ((y[late["row"] - 2] + 1) % 6).tolist()


def test_a_model_s_folder_may_hold_a_file_named_as_a_data_set(cli, tmp_path):
    pd.DataFrame(rows_of(60, 1)[0][:, :3]).add_prefix("x").to_csv(tmp_path / "a.csv", index=False)
    command = f"suggest {tmp_path / 'a.csv'} --out {tmp_path / 'out'} --size 10"
    cli(command)
    (own := tmp_path / "out" / "dataset.csv").write_text("mine")
    assert (cli(command).code, own.read_text()) == (0, "mine")
