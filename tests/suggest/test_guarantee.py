"""A data set whose labels are guaranteed."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness import Campaign, InputError
from sureness._suggest.guarantee import errors_to_pass, kept_count

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

NAMES = np.array(["bill", "login", "refund"])
CODES = {"bill": "1.1", "login": "1.10", "refund": "2.1"}


def tagged(rows, seed=0):
    """A machine whose confidence is true."""
    rng = np.random.default_rng(seed)
    truth, confidence = rng.integers(3, size=rows), rng.beta(3, 0.5, rows)
    said = np.where(rng.random(rows) < confidence, truth, (truth + rng.integers(1, 3, rows)) % 3)
    return NAMES[truth], NAMES[said], confidence


def for_labels(said, confidence=None, X=None, **options):
    options = {"target": 0.95, "predictions": said, "confidence": confidence} | options
    return Campaign(X, goal="labels", **options)


def finished(campaign, truth, size=500):
    while len(rows := campaign.ask(size)):
        campaign.tell(rows, truth[rows])
    return campaign


@pytest.mark.parametrize(("allowed", "share"), [(0, 0.95), (12, 0.4), (100, 0.1)])
def test_the_bound_breaks_as_often_as_its_risk_allows_and_no_more(allowed, share):
    """Every label is wrong, which is the worst case for any ranking."""
    may_pass, rng = int(errors_to_pass(allowed, share, 0.1)), np.random.default_rng(0)
    samples = rng.random((4_000, 400)) < share
    broken = [np.count_nonzero(~each[: kept_count(each, may_pass)]) > allowed for each in samples]
    assert 0.04 < np.mean(broken) < 0.11


def test_the_promise_holds_though_the_confidence_is_reversed_and_the_rows_are_sorted():
    truth, said, confidence = tagged(1_500)
    order = truth.argsort()
    truth, said, confidence = truth[order], said[order], 1 - confidence[order]
    runs = [finished(for_labels(said, confidence, random_state=seed), truth) for seed in range(20)]
    right = [np.mean(run.labels()["label"] == truth) for run in runs]
    assert np.count_nonzero(np.less(right, 0.95)) <= 4
    assert np.mean([run.result().score for run in runs]) == pytest.approx(np.mean(right), abs=0.006)
    # Checking rows at random would take two thirds of them.
    assert np.median([run.result().labelled for run in runs]) < 0.5 * 1_500


def test_each_row_has_its_label_source_and_confidence(tmp_path):
    truth, said, confidence = tagged(1_500)
    said = np.where(np.arange(1_500) % 50, np.char.upper(said), None)
    campaign = finished(for_labels(said, confidence), truth)
    labels, result = campaign.labels(), campaign.result()
    by_people = (labels["source"] == "person").to_numpy()
    assert by_people[::50].all() and by_people.sum() == result.labelled
    assert (labels["label"][by_people] == truth[by_people]).all()
    assert set(labels["label"]) == set(NAMES)
    others = labels[~by_people]
    right = np.mean(others["label"] == truth[~by_people])
    assert others["confidence"].mean() == pytest.approx(right, abs=0.05)
    assert result.summary().headline == (
        "At least 95% of these 1,500 labels are right, 9 times in 10; people labelled "
        f"{by_people.mean():.0%}."
    )
    assert sureness.load(result.save(tmp_path)).to_dict() == result.to_dict()


@pytest.mark.parametrize("answers", [(False, True), (0, 1), ("No", "Yes")])
@pytest.mark.parametrize("spelled", [(False, True), ("0", "1.0"), ("no", "YES")])
def test_two_classes_are_matched_however_each_side_writes_them(answers, spelled):
    codes = np.arange(400) % 2
    truth = np.array(answers)[codes]
    labels = finished(for_labels(np.array(spelled)[codes]), truth).labels()
    assert labels["label"].tolist() == truth.tolist()
    assert (labels["source"] == "machine").sum() > 200


def test_our_own_model_labels_the_rest_where_there_is_no_machine():
    X, truth = load_digits(return_X_y=True)
    campaign = finished(Campaign(X, goal="labels", target=0.95, assurance=0.99), truth, 200)
    assert np.mean(campaign.labels()["label"] == truth) >= 0.95
    assert campaign.result().sources["model"] > 0.65 * len(truth)


def test_a_sampled_row_that_is_skipped_or_left_blank_never_helps():
    truth, said, confidence = tagged(1_500)
    honest, hiding = finished(for_labels(said, confidence), truth), for_labels(said, confidence)
    while len(rows := hiding.ask(500)):
        is_hidden = (said[rows] != truth[rows]) & (hiding.result().stage == "check")
        hiding.tell(rows[~is_hidden], truth[rows[~is_hidden]])
        assert not is_hidden.any() or hiding.result().verdict == "continue"
        hiding.skip(rows[is_hidden])
    assert hiding.result().sources["machine"] <= honest.result().sources["machine"]
    assert hiding.labels()["label"].isna().sum() == hiding.result().skipped > 0


def test_it_goes_on_from_a_folder_but_not_with_other_predictions(tmp_path):
    truth, said, confidence = tagged(1_500)
    campaign, given = for_labels(said, confidence), {"confidence": confidence}
    for _ in range(2):
        campaign.tell(rows := campaign.ask(100), truth[rows])
    loaded = Campaign.load(campaign.save(tmp_path), predictions=said, **given)
    assert finished(loaded, truth).labels().equals(finished(campaign, truth).labels())
    with pytest.raises(InputError, match="predictions are not those"):
        Campaign.load(tmp_path, predictions=truth, **given)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "their share"),
        ({"target": "recall(bill)>=0.9"}, "their share"),
        ({"scoring": "f1_macro"}, "no scoring"),
        ({"said": np.linspace(0, 1, 100)}, "has scores"),
        ({"said": None}, "no rows"),
        ({"X": np.eye(7)}, "100 values for 7 rows"),
        ({"task": "regression"}, "for classes"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        for_labels(**{"said": tagged(100)[1]} | options)


def test_the_command_delivers_the_data_set_only_with_its_guarantee(cli, tmp_path):
    *labels, confidence = tagged(500)
    truth, said = (pd.Series(each).map(CODES).to_numpy() for each in labels)
    frame = pd.DataFrame({"ticket": [f"T{n}" for n in range(500)], "gpt": said, "p": confidence})
    frame.to_csv(path := tmp_path / "tagged.csv", index=False)
    out, first = tmp_path / "out", "--prediction gpt --confidence p --goal labels --target 90%"
    while (answer := json.loads(cli(f"suggest {path} --out {out} {first} --size 500 --json").out))[
        "verdict"
    ] != "met":
        batch, first = pd.read_csv(out / "to-label.csv"), ""
        assert list(batch) == ["row", "ticket", "label"]
        assert not (out / "dataset.csv").exists()
        batch.assign(label=truth[batch["row"] - 2]).to_csv(out / "to-label.csv", index=False)
    delivered = pd.read_csv(out / "dataset.csv", dtype=str)
    assert delivered["ticket"].equals(frame["ticket"])
    assert np.mean(delivered["label"] == truth) >= 0.9
    assert (delivered["label source"] == "person").sum() == answer["labelled"] < 300
    edited = (written := (out / "dataset.csv").read_bytes()).replace(b",machine", b",me", 1)
    (out / "dataset.csv").write_bytes(edited)
    assert "was edited" in cli(f"suggest {path} --out {out} --target 0.99").err
    assert (out / "dataset.csv").read_bytes() == edited
    (out / "dataset.csv").write_bytes(written)
    assert "suggest --goal labels" in cli(f"suggest {path} --out {out} --goal model").err
    assert json.loads(cli(f"suggest {path} --out {out} --target 0.99 --json").out)["rows"]
    assert not (out / "dataset.csv").exists()


@pytest.mark.parametrize("slips", [False, True])
def test_one_slip_does_not_label_hundreds_of_copies(slips):
    X = np.random.default_rng(0).normal(size=(900, 6))
    X[:300] = X[0] = [0.01, 0, 0, 0, 0, 0]
    truth, answers = np.where(X[:, 0] > 0, "yes", "no"), 0
    campaign = for_labels(None, X=X, estimator=GaussianNB())
    campaign.tell([0], ["no" if slips else "yes"])
    for _ in range(15):
        campaign.tell(rows := campaign.ask(200), truth[rows])
        answers += np.count_nonzero(rows < 300)
    assert campaign.result().verdict == "met"
    assert np.mean(campaign.labels()["label"] == truth) > 0.95
    assert answers == (7 if slips else 1)


def test_copies_stay_copies_where_the_machine_wavers_and_are_split_where_people_do():
    rng = np.random.default_rng(0)
    X, truth = np.repeat(rng.normal(size=(20, 6)), 60, axis=0), NAMES[np.arange(1200) // 60 % 3]
    said = np.where(rng.random(1200) < 0.15, "bill", truth)
    result = finished(for_labels(said, X=X, estimator=GaussianNB()), truth).result()
    assert (result.labelled, result.sources["person"]) == (40, 1200)
    truth[:60] = NAMES[np.arange(60) % 3]
    campaign = for_labels(said, X=X, estimator=GaussianNB())
    campaign.tell([0, 1, 2], truth[:3])
    labels = finished(campaign, truth).labels()
    assert (labels["label"] == truth)[labels["source"] == "person"].all()
