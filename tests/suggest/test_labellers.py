"""Several labellers: their consensus, what is said of them, and batches that are dealt out."""

import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness import Campaign
from sureness._suggest.dealing import person_in
from sureness._suggest.log import Log
from tests.suggest.test_answers import LABELS, read, save

pytestmark = pytest.mark.filterwarnings("ignore:Another answer stands")

TEAM = ("anna", "ben", "cy")
COMMAND = "suggest data.csv --size 30 --model tree --json"
NONE = pd.Series(dtype=object)


def erring(truth, accuracy, rng):
    other = (truth + rng.integers(1, classes := truth.max() + 1, len(truth))) % classes
    return np.where(rng.random(len(truth)) < accuracy, truth, other)


def log_of(answers, task=None):
    log = Log([], task)
    for name, labels in answers.items():
        for row, label in enumerate(np.asarray(labels).tolist()):
            log.tell(row, name, label)
    return log


@pytest.mark.parametrize("classes", [2, 40])
def test_the_consensus_nears_that_of_known_accuracies(classes):
    rng, accuracies = np.random.default_rng(0), np.array([0.6, 0.65, 0.7, 0.8, 0.95])
    truth = rng.integers(classes, size=1500)
    answers = {str(n): erring(truth, each, rng) for n, each in enumerate(accuracies)}
    votes = sum(
        np.eye(classes)[said] * np.log(each * (classes - 1) / (1 - each))
        for said, each in zip(answers.values(), accuracies, strict=True)
    )
    log = log_of(answers, "classification")
    assert np.mean(log.state(NONE).labels == truth) > np.mean(votes.argmax(axis=1) == truth) - 0.01
    np.testing.assert_allclose(log.team(exact=True).weighed.skill, accuracies, atol=0.04)


def test_a_tie_keeps_the_first_and_spellings_of_a_class_vote_together():
    log = log_of({"anna": ["late", "ok"], "ben": ["Refund", "late"]})
    assert list(log.state(NONE).labels) == ["late", "ok"]
    look = log.state(NONE).look
    log.tell(0, "cy", "REFUND")
    assert (log.state(NONE).labels[0], log.state(NONE).look) == ("Refund", look + 1)
    assert Log(list(log.entries)).state(NONE).labels[0] == "Refund"


def test_the_owner_s_word_stands_even_where_it_only_confirms():
    log = log_of({"anna": ["a", "a", "a"]})
    log.tell(0, None, "a"), log.tell(1, None, "c")
    for name, row in itertools.product(("ben", "cy", "di"), range(3)):
        log.tell(row, name, "b")
    assert list(log.state(NONE).labels) == ["a", "c", "b"]


def test_numbers_follow_the_precise_and_not_a_slipped_digit():
    rng, errors = np.random.default_rng(0), {"anna": 3, "ben": 2, "cy": 0.5}
    truth = rng.normal(50, 10, 600)
    answers = {name: rng.normal(truth, error) for name, error in errors.items()}
    answers["anna"][0] *= 100
    log = log_of(answers)
    assert np.std(log.state(NONE).labels - truth) < 0.7
    np.testing.assert_allclose(log.team(exact=False).weighed.skill, [3, 2, 0.5], atol=0.35)
    doubts, gaps = log.team(exact=False).doubts(), np.abs(answers["anna"] - answers["cy"])
    assert doubts.keys() >= set(np.flatnonzero(gaps > 3))
    assert doubts[0] > np.median(list(doubts.values()))


def test_numbers_that_nearly_match_are_no_dispute():
    X, truth = np.random.default_rng(0).normal(size=(40, 2)), np.linspace(10.1, 90.7, 40)
    campaign, rows = Campaign(X, task="regression"), np.arange(40)
    campaign.tell(rows, truth, "anna")
    with pytest.warns(sureness.SurenessWarning, match="stands for 1 row,"):
        campaign.tell(rows, truth + np.where(rows == 7, 30, 0.17), "ben")


def test_a_frozen_model_stays_while_its_labellers_are_outvoted(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 2))
    truth = np.where(X[:, 0] > 0, "yes", "no")
    campaign = Campaign(X, estimator=GaussianNB(), target=0.7)
    while not len(campaign.result().proof_rows):
        if len(rows := campaign.ask(150)) and not len(campaign.result().proof_rows):
            campaign.tell(rows, truth[rows], "anna")
    means, trained = campaign.model().theta_, campaign.result().training_rows[:20]
    campaign.tell(rows[:10], np.where(truth[rows[:10]] == "yes", "no", "yes"), "anna")
    for name in ("ben", "cy"):
        campaign.tell(trained, np.where(truth[trained] == "yes", "no", "yes"), name)
        campaign.tell(rows[:10], truth[rows[:10]], name)
    for each in (campaign, Campaign.load(campaign.save(tmp_path), X, GaussianNB())):
        np.testing.assert_array_equal(each.model().theta_, means)
        assert list(each.labels()["label"][rows[:10]]) == list(truth[rows[:10]])


def test_a_score_is_taken_against_the_consensus_and_says_so(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    said = erring(truth, 0.9, rng)
    campaign = Campaign(goal="score", predictions=said, width=0.01, task="classification")
    rows = campaign.ask(400)
    sloppy = np.where((truth == 1) & (rng.random(400) < 0.6), 2, truth)
    campaign.tell(rows, sloppy[rows], "anna")
    assert "against your labels" in campaign.result().summary().headline
    campaign.tell(rows, truth[rows], "ben"), campaign.tell(rows, truth[rows], "cy")
    result = sureness.load(campaign.result().save(tmp_path))
    assert result.score == pytest.approx(np.mean(said == truth))
    assert "agrees with your labellers" in result.summary().headline
    anna, wrong = result.to_dict()["labellers"][0], int(np.sum(sloppy != truth))
    assert anna["confused"] == [{"classes": ["1", "2"], "rows": wrong}]
    assert anna["accuracy"] == pytest.approx(1 - wrong / 400, abs=0.02)
    assert result.agreement == pytest.approx(1 - 2 / 3 * wrong / 400)
    assert "anna" in result.summary().text() and "anna" not in result._shareable()[1].text()


@pytest.mark.parametrize(
    ("path", "person"),
    [
        ("to-label-anna (1).xlsx", "anna"),
        ("ben/Anna_round2.csv", "anna"),
        ("3/anna/batch.csv", "anna"),
        ("/home/anna/Downloads/batch.csv", None),
        ("anna2.csv", "anna"),
        ("to-label-anna-b.csv", "anna-b"),
        ("joanna.csv", None),
        ("anna and ben.csv", None),
        ("to-label.csv", None),
        ("r12.csv", None),
    ],
)
def test_a_file_is_the_person_s_whose_name_it_has(path, person):
    assert person_in(path, ["anna", "anna-b", "ben", "label", "r1"]) == person


def sheet(name):
    return Path(f"labelling/to-label-{name}.csv")


def sheets(names=TEAM):
    return {name: list(read(sheet(name))["row"]) for name in names}


def fill(name, wrong=()):
    frame = read(sheet(name))
    is_high = (frame["a"].astype(float) > 0) != frame["row"].isin(wrong)
    save(frame.assign(label=np.where(is_high, "high", "low")), sheet(name))


@pytest.fixture
def dealt(here, cli):
    values = np.random.default_rng(0).normal(size=(200, 2)).round(3)
    save(pd.DataFrame(values, columns=["a", "b"]))
    assert cli(COMMAND, "--labellers", ",".join(TEAM)).code == 0
    return sheets()


def test_a_dispute_goes_to_the_third_whose_answer_settles_it(dealt, cli):
    assert [len(rows) for rows in dealt.values()] == [11] * 3
    assert all(len({*a} & {*b}) == 1 for a, b in itertools.combinations(dealt.values(), 2))
    assert not Path("labelling/to-label.csv").exists()
    (row,) = {*dealt["anna"]} & {*dealt["ben"]}
    fill("anna", wrong=[row]), cli(COMMAND)
    assert {*dealt["ben"]} <= {*sheets()["ben"]} and not {*dealt["anna"]} & {*sheets()["anna"]}
    fill("ben"), fill("cy"), cli(COMMAND)
    before, stale = sheets(), read(LABELS)
    assert row in before["cy"] and list(read("labelling/doubtful.csv")["row"])[:1] == [row]
    assert cli(COMMAND).code == 0 and sheets() == before
    fill("cy"), shutil.move(sheet("cy"), "Cy round 3.csv")
    result = cli(COMMAND, "--answers", "Cy round 3.csv", "--price", 1).json
    assert [each["name"] for each in result["labellers"]] == list(TEAM)
    assert result["spent"] == sum(each["rows"] for each in result["labellers"])
    save(stale, LABELS), cli(COMMAND)  # a spreadsheet that stayed open undoes no consensus
    found = read(LABELS)
    assert list(found["label"] == "high") == list(found["a"].astype(float) > 0)
    copy = Campaign.load("labelling", read("data.csv"), GaussianNB()).result().to_dict()
    assert copy["labellers"] == result["labellers"]


def test_the_rows_of_one_who_leaves_are_dealt_anew(dealt, cli):
    assert cli(COMMAND, "--labellers", "Anna,ben").code == 0 and not sheet("cy").exists()
    now = sheets(TEAM[:2])
    assert {*now["anna"], *now["ben"]} == {row for rows in dealt.values() for row in rows}
    for flags in ("--labellers a,A", "--labellers ../a", "--overlap 2", "--tool doccano"):
        assert cli(f"{COMMAND} {flags}").code == 2 and sheets(TEAM[:2]) == now


def test_a_kill_at_any_write_keeps_each_person_s_answers(dealt, cli, monkeypatch):
    for name in TEAM:
        fill(name, wrong=dealt["ben"] if name == "anna" else ())
    shutil.copytree("labelling", "before")
    for fatal in itertools.count(0, 3):
        with monkeypatch.context() as patch:
            writes = itertools.count()
            patch.setattr(os, "fsync", lambda _, w=writes, f=fatal: next(w) < f or sys.exit(137))
            if cli(COMMAND).code == 0:
                break
        assert cli(COMMAND).code == 0
        log = json.loads(Path("labelling/campaign.json").read_bytes())["log"]
        names = [e["labeller"] for e in log if e["event"] in ("label", "opinion")]
        assert sorted(names) == sorted(TEAM * 11), fatal
        shutil.rmtree("labelling"), shutil.copytree("before", "labelling")
    assert fatal > 10


def test_verify_deals_out_rows_and_hides_the_prediction_from_all(here, cli):
    a = np.random.default_rng(0).normal(size=200).round(3)
    save(pd.DataFrame({"a": a, "gpt": np.where(a > 0.3, "high", "low")}))
    command = "verify data.csv --prediction gpt --width 0.02 --size 40 --out labelling"
    assert "40 rows ($160)" in cli(f"{command} --labellers anna,ben --overlap 1 --price 2").out
    rows = sheets(TEAM[:2])["ben"]
    fill("anna"), fill("ben", wrong=rows[:4])
    assert "agree in 90% of 80 answers" in cli(command).out
    doubtful = read("labelling/doubtful.csv")
    assert {*doubtful["row"]} == {*rows[:4]} and "gpt" not in {*doubtful, *read(sheet("ben"))}


def test_every_rejected_label_is_in_the_ranked_file(here, cli):
    a = np.random.default_rng(0).permutation(np.linspace(-1, 1, 300)).round(3)
    wrong = np.flatnonzero(abs(a) > 0.5)[:12]
    is_high = (a > 0) != np.isin(np.arange(300), wrong)
    save(pd.DataFrame({"a": a, "label": np.where(is_high, "high", "low")}))
    assert len(cli("suggest data.csv --json").json["second_look"]) <= 5
    doubtful = pd.read_csv("labelling/doubtful.csv")
    assert {*doubtful["row"][:12]} == {*wrong + 2} and doubtful["doubt"].is_monotonic_decreasing


@pytest.mark.parametrize("classes", [2, 10])
def test_the_true_interval_allows_for_labellers_who_err(classes):
    plain = corrected = 0
    for rng in map(np.random.default_rng, range(8)):
        truth = rng.integers(classes, size=5_000)
        campaign = Campaign(goal="score", predictions=erring(truth, 0.89, rng), width=0.001)
        rows = campaign.ask(600)
        for name, own in (("anna", rows[:400]), ("ben", rows[250:])):
            campaign.tell(own, erring(truth, 0.9, rng)[own], labeller=name)
        result = campaign.result()
        plain += result.interval[0] < 0.89 < result.interval[1]
        corrected += result.true_interval[0] < 0.89 < result.true_interval[1]
        assert np.ptp(result.true_interval) < 0.18
    assert plain <= 1 and corrected >= 7
    assert f"true accuracy is from {result.true_interval[0]:.3f}" in result.summary().headline


def test_a_name_in_other_letters_is_the_same_person():
    campaign = Campaign(goal="score", predictions=np.arange(50) % 2, target=0.9)
    campaign.tell([0], [0], labeller="Anna")
    campaign.tell([0], [1], labeller="anna")
    assert (campaign.labels()["label"][0], len(campaign.result().labellers)) == (1, 1)


@pytest.mark.parametrize("signal", [0, 3])
def test_a_model_settles_disputes_on_training_rows_if_it_knows_something(signal):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=500)
    X = signal * np.eye(3)[truth] + rng.standard_normal((500, 3))
    answers = {name: erring(truth, each, rng) for name, each in zip(TEAM, (0.9, 0.7), strict=False)}
    campaign = Campaign(X, estimator=GaussianNB())
    rows = campaign.ask(500)
    for name, said in answers.items():
        campaign.tell(rows, said[rows], labeller=name)
    alone, audit = log_of(answers).state(NONE).labels, campaign.result().audit_rows
    labels, trained = campaign.labels()["label"], campaign.result().training_rows
    gain = np.mean(labels[trained] == truth[trained]) - np.mean(alone[trained] == truth[trained])
    assert gain > 0.04 if signal else abs(gain) < 0.015
    assert len(audit) > 50 and labels[audit].equals(alone[audit].rename("label"))
    assert ((labels == answers["anna"]) | (labels == answers["ben"])).all()
    campaign.tell(rows[:1], truth[rows[:1]], labeller="cy")
    assert np.mean(campaign.labels()["label"] == labels) > 0.98


def test_the_answers_that_label_many_copies_come_from_different_people(here, cli):
    values = np.random.default_rng(0).normal(size=(100, 4)).round(3)
    frame = pd.DataFrame(np.repeat(values, [30] * 12 + [1] * 88, axis=0), columns=list("abcd"))
    save(frame.rename_axis("id").reset_index())
    cli("suggest data.csv --goal labels --target 0.95 --labellers anna,ben --overlap 0")
    anna, ben = (read(sheet(name))[["a", "b"]].sum(axis=1) for name in TEAM[:2])
    assert len({*anna} & {*ben}) == 12 and anna.is_unique and ben.is_unique


def test_a_settled_dispute_reaches_every_file_of_the_command_and_stays(here, cli):
    X = np.random.default_rng(0).standard_normal(200).round(4)
    pd.DataFrame({"x": X}).to_csv("data.csv", index=False)
    command = "suggest data.csv --size 80 --audit 0 --labellers anna,ben --overlap 1 --json"
    cli(command)
    for name, wrong in (("anna", 0), ("ben", 5)):
        sheet = read(path := f"labelling/to-label-{name}.csv")
        rows, x = sheet["row"].astype(int), sheet["x"].astype(float)
        flipped = (rows % 10 == wrong) & (x.abs() > 0.3)
        save(sheet.assign(label=np.where((x > 0) ^ flipped, "up", "down")), path)
    first, record = cli(command).json, Path("labelling/campaign.json").read_text()
    assert '"settled"' in record and first["trained"] == 80
    for path in (LABELS, "labelling/training.csv"):
        assert ((frame := read(path))["label"] == "up").equals(frame["x"].astype(float) > 0)
    cli(command)
    assert (
        json.loads(Path("labelling/campaign.json").read_text())["log"] == json.loads(record)["log"]
    )


def test_another_spelling_is_no_dispute(here, cli):
    pd.DataFrame({"x": np.arange(40) / 7}).to_csv("data.csv", index=False)
    cli(command := "suggest data.csv --size 10 --labellers anna,ben --overlap 1")
    for name, labels in (("anna", ["bill"] * 10), ("ben", ["BILL"] * 9 + ["bug"])):
        save(read(path := f"labelling/to-label-{name}.csv").assign(label=labels), path)
    assert "Labellers dispute 1 answer" in cli(command).err
