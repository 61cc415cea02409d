"""`Campaign(goal="score")`, and the command's folder."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sureness
from sureness import Campaign, InputError
from tests.verify.machines import accuracy, checking, played, tagged

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

FRAME = tagged(8000)


def test_a_confidence_saves_labels_whichever_way_it_runs_and_a_useless_one_costs_none():
    fixed = sureness.verify(expect=accuracy(FRAME), width=0.025).more_labels
    useless = np.random.default_rng(0).random(8000)
    for confidence, most in ((FRAME["gpt_p"], 0.8), (1 - FRAME["gpt_p"], 0.8), (useless, 1.15)):
        result = played(checking(FRAME, confidence=confidence, width=0.025), FRAME)
        assert result.verdict == "met" and result.labelled < most * fixed
        assert result.score == pytest.approx(accuracy(FRAME), abs=0.04)
        assert np.ptp(result.interval) <= 0.05


def test_the_weighted_score_is_unbiased_though_the_hard_rows_are_drawn_more():
    frame, scores, plain = FRAME[:2000], [], []
    for seed in range(20):
        campaign = checking(frame, random_state=seed)
        scores.append(played(campaign, frame, 150, rounds=2).score)
        plain.append(accuracy(frame[campaign.labels()["source"] == "person"]))
    assert np.mean(scores) == pytest.approx(accuracy(frame), abs=0.013)
    assert np.mean(plain) < accuracy(frame) - 0.04


def test_a_rare_class_s_misses_are_not_taken_as_absent_where_few_rows_were_checked():
    rng = np.random.default_rng(0)
    label = (rng.random(10_000) < 0.02) * 1
    frame = pd.DataFrame({"label": label, "gpt": label * (rng.random(10_000) < 0.7)})
    for seed in range(4):
        result = played(
            checking(frame, target="recall(1)>=0.8", random_state=seed), frame, rounds=2
        )
        assert result.verdict != "met"
    precise = played(checking(frame, target="precision(1)>=0.9"), frame)
    assert precise.verdict == "met" and precise.labelled <= 100  # at random, 60 flags take 4,300
    spent = played(checking(frame, target="precision(1)>=0.99"), frame)
    assert (spent.verdict, spent.labelled) == ("continue", frame["gpt"].sum())


def test_old_labels_of_easy_rows_and_blank_hard_ones_flatter_nothing():
    frame = FRAME[:2000]
    is_right = frame["label"] == frame["gpt"]
    campaign = checking(frame, frame["label"].where(is_right), target=0.87)
    rows = campaign.ask(60)
    assert not is_right[rows].any() and campaign.result().score is None
    assert played(campaign, frame).verdict == "missed"
    campaign = checking(frame, target=0.87)
    rows = campaign.ask(300)
    campaign.tell(rows, frame["label"].where(is_right)[rows])
    assert campaign.result().verdict == "continue"
    assert campaign.result().summary().headline.startswith("First answer or skip")
    assert list(campaign.ask(300)) == list(rows[~is_right[rows]])
    campaign.skip(campaign.ask(300))
    assert "of the kind that was not skipped" in campaign.result().summary().headline


def test_a_class_is_named_as_the_labels_will_spell_it():
    frame = FRAME[:2000].assign(gpt=FRAME["gpt"][:2000].str.title() + ".")
    assert played(checking(frame, target="recall(bug)>=0.5"), frame).verdict == "met"
    yes_no = frame.assign(gpt=FRAME["gpt"] == "bug", label=frame["label"] == "bug")
    for name in ("True", "1"):
        assert played(checking(yes_no, target=f"recall({name})>=0.5"), yes_no).verdict == "met"


def test_a_decay_by_date_is_seldom_passed_on_the_first_hundred_labels():
    frame = pd.concat([tagged(3200, ease=4), tagged(800, ease=1)], ignore_index=True)
    frame = frame.assign(day=pd.date_range("2024", periods=4000, freq="h")).sample(
        frac=1, random_state=0
    )
    assert accuracy(frame) > 0.87 and accuracy(frame.nlargest(800, "day")) < 0.68
    campaigns = (checking(frame, X=frame[["day"]], target=0.78, random_state=n) for n in range(30))
    # About 1 in 9 pass, so more than 8 have a chance under 1%.
    assert sum(played(each, frame, rounds=1).verdict == "met" for each in campaigns) <= 8


def test_two_models_are_told_apart_on_the_few_rows_where_they_differ():
    better = FRAME["gpt"].mask(np.arange(8000) % 16 == 0, FRAME["label"])
    result = played(checking(FRAME, predictions={"a": FRAME["gpt"], "b": better}), FRAME)
    assert (result.verdict, result.comparison.best) == ("met", "b") and result.labelled < 600


def test_a_reload_changes_nothing_and_a_verdict_outlasts_later_labels(tmp_path):
    frame = FRAME[:1500]
    again = {"predictions": frame["gpt"], "confidence": frame["gpt_p"]}
    plain, saved = (checking(frame, target=0.68, random_state=3) for _ in range(2))
    while len(rows := plain.ask(80)):
        saved = Campaign.load(saved.save(tmp_path), **again)
        assert list(saved.ask(80)) == list(rows)
        for each in (plain, saved):
            each.tell(rows, frame["label"][rows], "Anna")
    result = saved.result()
    assert result.to_dict() == plain.result().to_dict() and result.verdict == "met"
    labels = saved.labels()
    rest = labels.index[labels["source"] == "machine"]
    assert len(rest) == 1500 - result.labelled and labels["label"][rest].equals(frame["gpt"][rest])
    saved.tell(rest, ["other"] * len(rest))
    assert saved.result().interval == result.interval
    with pytest.raises(InputError, match="predictions are not those"):
        Campaign.load(tmp_path, predictions=frame["label"], confidence=frame["gpt_p"])


def test_a_campaign_is_not_loaded_without_its_groups(tmp_path):
    checking(FRAME[:200], groups=np.arange(200) // 5).save(tmp_path)
    with pytest.raises(InputError, match="confidence and groups"):
        Campaign.load(tmp_path, predictions=FRAME["gpt"][:200], confidence=FRAME["gpt_p"][:200])


def test_each_goal_names_what_it_can_t_take():
    for call, cause in (
        (lambda: Campaign(goal="score"), "takes predictions"),
        (lambda: Campaign(FRAME, width=0.02), 'is for the goal "score"'),
        (lambda: checking(FRAME).model(), "proves no model"),
        (lambda: checking(FRAME, X=FRAME[:5]), "X has 5 rows"),
    ):
        with pytest.raises(InputError, match=cause):
            call()


COMMAND = "verify data.csv --prediction gpt --confidence gpt_p --json"
BATCH = Path("checking/to-label.csv")


@pytest.fixture
def data(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)
    frame = tagged(900).assign(gpt_reason="as I see it", length=np.arange(900) * 7 % 900 / 9)
    frame.insert(0, "ticket", [f"T{n}" for n in range(900)])
    frame.drop(columns="label").to_csv("data.csv", index=False)
    return frame.set_index("ticket")


def fill_in(data):
    batch = pd.read_csv(BATCH)
    batch.assign(label=data["label"][batch["ticket"]].to_numpy()).to_csv(BATCH, index=False)


def test_the_batch_hides_the_machine_and_rounds_remember_their_flags(data, cli):
    assert cli(COMMAND, "--target", 0.66, "--price", 0.5, "--out", "checking", "--check").code == 1
    assert list(pd.read_csv(BATCH)) == ["row", "ticket", "length", "label"]
    while len(pd.read_csv(BATCH)):
        fill_in(data)
        result = cli("verify data.csv --out checking --json").json
    assert (result["verdict"], result["spent"]) == ("met", result["checked"] / 2)
    assert result["interval"][0] < accuracy(data) < result["interval"][1]
    assert "gpt" not in Path("checking/labels.csv").read_text()
    assert cli("verify data.csv --out checking --check").code == 0
    assert "folder of 'sureness verify'" in cli("suggest data.csv --out checking").err


def test_another_model_s_column_with_gaps_is_no_truth_and_is_hidden(data, cli):
    other = data["gpt"].mask(np.arange(len(data)) < 0.4 * len(data))
    data.drop(columns="label").assign(llama=other).to_csv("data.csv")
    assert cli(COMMAND, "--target", 0.66, "--out", "checking", "--json").json["labelled"] == 0
    assert list(pd.read_csv(BATCH)) == ["row", "ticket", "length", "label"]


def test_columns_that_give_the_prediction_away_are_hidden_and_a_drop_costs_no_label(data, cli):
    more = {"raw": "It looks like a " + data["gpt"].str.upper(), "p_bug": 0.5, "note": "x"}
    more |= {"route": data["gpt"].map({"bug": "dev"}).fillna("desk"), "sure": 100 * data["gpt_p"]}
    more["why"] = [f"I am about {sure:.0%} sure" for sure in data["gpt_p"]]
    more["band"] = pd.qcut(data["gpt_p"], 3, labels=["red", "amber", "green"])
    data.drop(columns="label").assign(**more).to_csv("data.csv")
    assert "'raw'" in cli(COMMAND, "--width", 0.01, "--out", "checking").err
    assert list(pd.read_csv(BATCH)) == ["row", "ticket", "length", "note", "label"]
    fill_in(data)
    assert cli("verify data.csv --out checking --drop note --json").json["checked"] == 100
    cli("verify data.csv --out checking")
    assert "note" not in pd.read_csv(BATCH)
    for flag in ("--keep", "--drop"):
        assert cli("verify data.csv --out checking --json", flag, "raw").json["groups"] is None
        assert ("raw" in pd.read_csv(BATCH)) == (flag == "--keep")


def test_moved_rows_keep_the_sample_and_new_predictions_are_refused(data, cli):
    cli(COMMAND, "--width", 0.01, "--out", "checking")
    fill_in(data)
    before = cli("verify data.csv --out checking --json").json
    data.drop(columns="label")[::-1].to_csv("data.csv")
    after = cli("verify data.csv --out checking --json").json
    assert (after["checked"], after["score"]) == (100, pytest.approx(before["score"]))
    data.assign(gpt=data["label"]).drop(columns="label").to_csv("data.csv")
    assert "predictions have changed" in cli("verify data.csv --out checking").err


@pytest.mark.parametrize("added", [20, 300])
def test_added_rows_reopen_a_verdict_for_no_more_than_their_share_of_labels(data, cli, added):
    old = data.drop(columns="label")[:600]
    old.to_csv("data.csv")
    cli(COMMAND, "--target", 0.6, "--size", 200, "--out", "checking")
    fill_in(data)
    assert cli("verify data.csv --out checking --json").json["verdict"] == "met"
    data.drop(columns="label")[: 600 + added].to_csv("data.csv")
    said = cli("verify data.csv --out checking --check")
    assert said.code == 1 and f"New in the data: {added} rows" in said.out
    batch = BATCH.read_bytes()
    assert 0 < len(pd.read_csv(BATCH)) <= 15 + 200 * added / 600
    assert cli("verify data.csv --out checking").code == 0 and BATCH.read_bytes() == batch
    fill_in(data)
    result = cli("verify data.csv --out checking --json").json
    assert result["verdict"] == "met" and result["checked"] > 200


def test_a_file_s_labels_are_a_sample_only_on_the_user_s_word(data, cli):
    data.assign(label=data["label"].where(np.arange(900) % 3 == 0)).to_csv("data.csv")
    unsaid = cli(COMMAND, "--target", 0.6).json
    assert (unsaid["verdict"], unsaid["score"], unsaid["labelled"]) == ("continue", None, 300)
    for folder in ((), ("--out", "checking")):
        said = cli(COMMAND, "--target", 0.6, "--given-at-random", *folder).json
        assert (said["verdict"], said["checked"]) == ("met", 300)
    data.assign(label=data["label"].where(data["gpt_p"] < 0.7)).to_csv("data.csv")
    assert "low confidence" in cli(COMMAND, "--given-at-random").json["not_random"]
    data.to_csv("data.csv")
    assert cli(COMMAND).json["score"] == pytest.approx(accuracy(data))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("data.csv", "--prediction"),
        ("data.csv --prediction gtp", "'gpt'"),
        ("data.csv --prediction gpt --confidence length", "from 0 to 1"),
        ("data.csv --prediction gpt --label truth", "no label in a column 'truth'"),
        ("data.csv --prediction gpt --label gpt", "can't be the machine's too"),
        ("data.csv --prediction gpt --size 50", "give DATA and --out"),
        ("data.csv --prediction gpt --test data.csv", "fits nothing"),
        ("--target 0.9", "--expect"),
    ],
)
def test_bad_flags_are_named(flags, cause, data, cli):
    outcome = cli(f"verify {flags}")
    assert outcome.code == 2 and cause in " ".join(outcome.err.split())


def test_a_file_that_is_sorted_by_an_unnamed_confidence_has_not_decayed(data, cli):
    data.sort_values("gpt_p", ascending=False).to_csv("s.csv", index=False)
    result = cli("verify s.csv --prediction gpt --target 0.66 --json").json
    assert (result["verdict"], result["drift"]) == ("met", None)
    assert result["score"] == pytest.approx(accuracy(data))


def test_a_text_after_the_prediction_is_hidden_where_another_was_judged(data, cli):
    def text(seed):
        words = np.random.default_rng(seed).integers(5000, size=(len(data), 8))
        return [" ".join(f"w{word}" for word in each) for each in words]

    data = data.drop(columns="label").assign(analysis=text(0))
    data.to_csv("data.csv")
    cli(COMMAND, "--width", 0.01, "--out", "alone")
    assert "analysis" in pd.read_csv("alone/to-label.csv")
    data.insert(0, "message", text(1))
    data.to_csv("data.csv")
    cli(COMMAND, "--width", 0.01, "--out", "checking")
    assert {"message", "analysis"} & set(pd.read_csv(BATCH)) == {"message"}


@pytest.mark.parametrize("spelling", ["99999", "99999.0", "99999.00"])
def test_a_code_for_a_missing_label_holds_in_any_spelling(spelling, tmp_path, cli, rng):
    truth = rng.normal(50, 10, 200).round(1)
    frame = pd.DataFrame({"said": truth + rng.normal(size=200), "y": truth.astype(str)})
    frame.loc[::20, "y"] = spelling
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    flags = "--label y --prediction said --missing 99999 --given-at-random"
    assert "190 random rows" in " ".join(cli(f"verify {flags}", path).out.split())


def test_a_mistyped_answer_is_named_with_the_file_to_mend_it_in(data, cli, rng):
    truth = rng.normal(50, 10, 500).round(1)
    pd.DataFrame({"said": truth + rng.normal(size=500)}).to_csv("numbers.csv", index=False)
    command = "verify numbers.csv --label y --prediction said --target 0.9 --out check"
    cli(command)
    batch = pd.read_csv("check/to-label.csv")
    batch["y"] = truth[batch["row"] - 2] * np.where(batch.index, 1, 10)
    batch.to_csv("check/to-label.csv", index=False)
    outcome = cli(command)
    assert f"extreme in answered row {batch['row'][0]}," in outcome.err
    assert "labels.csv" in outcome.out and "--missing" not in outcome.err
