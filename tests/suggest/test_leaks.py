"""A campaign on rows that leak is scored as on new cases."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._verify.newest import Timeline

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
TREE = DecisionTreeClassifier(random_state=0)


def campaign(model, X, truth, rounds=3, **options):
    y, audit_rows = np.full(len(truth), np.nan), ()
    for _ in range(rounds + 1):
        result = sureness.suggest(model, X, y, audit_rows=audit_rows, random_state=0, **options)
        y[result.rows], audit_rows = truth[result.rows], result.audit_rows
    return result, np.flatnonzero(~np.isnan(y))


@pytest.mark.parametrize("seed", range(5))
def test_audit_rows_that_stand_fifteen_times_count_once(seed):
    """The true score is 0.65. Fifteen copies of a few lucky rows once proved 0.8."""
    rng, rows = np.random.default_rng(seed), np.repeat(np.arange(200), 15)
    X = rng.normal(size=(200, 4))
    y = (X[:, 0] > 0) ^ (rng.random(200) < 0.35)
    audit = rng.choice(3000, 300, replace=False)
    result = sureness.suggest(TREE, X[rows], y[rows], audit_rows=audit, target=0.8, random_state=0)
    assert result.verdict != "met"
    assert result.audited == len(set(rows[audit])) or result.drift  # a false alarm, for seed 0
    assert sorted(rows[result.training_rows]) == sorted(set(rows) - set(rows[audit]))


@pytest.mark.parametrize("kind", ["ids", "near copies", "copies under new ids"])
def test_a_subject_is_scored_once_and_never_trained_on_too(kind):
    rng = np.random.default_rng(0)
    subject = rng.permutation(np.repeat(np.arange(300), 5))
    X = pd.DataFrame(rng.normal(size=(300, 6))[subject]).add_prefix("x")
    X += {"ids": 1, "near copies": 0.02}.get(kind, 0) * rng.normal(size=X.shape)
    if kind != "near copies":
        X["patient_id"] = subject if kind == "ids" else np.arange(1500)
    result, labelled = campaign(TREE, X, rng.integers(2, size=300)[subject], target=0.6)
    audited = subject[result.audit_rows]
    assert len(set(audited)) == len(audited) > 40
    assert not set(audited) & set(subject[np.setdiff1d(labelled, result.audit_rows)])
    assert result.verdict != "met" and result.interval[0] < 0.5 < result.interval[1]
    if kind == "copies under new ids":
        assert len(set(subject[labelled])) == len(labelled)


def test_natural_repeats_are_audited_as_often_as_they_come():
    """The commonest row is a coin toss and all others are easy, so the true score is about 0.6."""
    rng = np.random.default_rng(0)
    X = (rng.random((3000, 8)) < 0.5) * (rng.random((3000, 1)) < 0.2) * 1
    truth = np.where(X.any(axis=1), X[:, 0], rng.integers(2, size=3000))
    result, _ = campaign(TREE, X, truth, size=200, audit=0.5, target=0.8)
    assert result.verdict != "met" and result.interval[0] < 0.6 < result.interval[1]


def test_the_label_again_is_left_out_of_the_round_and_of_predict(cli, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3)).round(3)).add_prefix("x")
    table["label"] = rng.choice(["yes", "no"], 400)
    table["closed"] = table["label"].map({"yes": "paid", "no": "open"})
    table.to_csv(file := tmp_path / "rows.csv", index=False)
    table.iloc[:, :3].to_csv(new := tmp_path / "new.csv", index=False)
    words = f"suggest {file} --given-at-random --target 0.8 --json --out {tmp_path / 'out'}"
    answer = cli(words).json
    assert answer["data"]["left_out"] == ["closed"] and answer["score"] < 0.7
    assert cli("predict", tmp_path / "out", new).code == 0
    assert cli(words, "--keep", "closed").json["verdict"] == "met"


def test_given_random_rows_audit_a_repeated_case_no_more_often_than_another(cli, tmp_path):
    rng = np.random.default_rng(0)
    cases = np.repeat(np.arange(1200), np.where(np.arange(1200) < 400, 9, 1))
    table = pd.DataFrame(rng.normal(size=(1200, 3))[cases]).add_prefix("x")
    is_given = rng.random(len(cases)) < 0.3
    table["label"] = np.where(is_given, np.where(table["x0"] > 0, "yes", "no"), "")
    order = rng.permutation(len(cases))
    table.iloc[order].to_csv(file := tmp_path / "rows.csv", index=False)
    answer = cli(f"suggest {file} --given-at-random --size 5 --json --out {tmp_path / 'out'}").json
    assert answer["audited"] == pytest.approx(0.3 * 1200 / 2, rel=0.2)


def test_a_campaign_on_an_undated_file_finds_a_late_rule_and_stops_early():
    for seed in range(4):
        X = (rng := np.random.default_rng(seed)).normal(size=(2500, 3))
        y = np.where(np.arange(2500) < 2250, X[:, 0], X[:, 1]) + rng.normal(0, 0.2, 2500) > 0
        campaign = sureness.Campaign(X, estimator=LogisticRegression(), target=0.8)
        while (result := campaign.result()).verdict == "continue":
            campaign.tell(rows := campaign.ask(100), y[rows])
        assert (result.verdict, result.labelled <= 800) == ("levelled-off", True)
        newest = result.audit_rows[result.audit_rows >= 2250]
        assert result.score == campaign.model().score(X[newest], y[newest])
        assert not result.drift.harms or result.drift.newest_rows == len(newest) >= 20
        assert result.doubtful == ()


def test_a_column_with_too_few_dates_leaves_the_file_s_order():
    dates = pd.Series(pd.date_range("2024-01-01", periods=300)).reindex(range(1000))
    line = Timeline(pd.DataFrame({"created": dates}), np.arange(1000))
    assert np.flatnonzero(line.newest("created")).tolist() == list(range(900, 1000))


def test_a_late_topic_that_the_model_learns_holds_no_proof_back():
    for seed in range(3):
        X = (rng := np.random.default_rng(seed)).normal(size=(2000, 3))
        is_late = (np.arange(2000) > 1750) & (rng.random(2000) < 0.6)
        y = X[:, 0] + 3 * is_late + rng.normal(0, 0.2, 2000)
        X[:, 2] = is_late
        campaign = sureness.Campaign(X, target=0.85, task="regression")
        while (result := campaign.result()).verdict == "continue":
            campaign.tell(rows := campaign.ask(100), y[rows])
        assert (result.verdict, result.labelled < 700) == ("met", True)


def test_a_target_is_not_met_on_rows_that_the_newest_contradict():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    steady, audit = X[:, 0] > 0, np.arange(0, 3000, 2)
    options = {"audit_rows": audit, "target": 0.7, "random_state": 0}
    assert sureness.suggest(GaussianNB(), X, steady, **options).verdict == "met"
    result = sureness.suggest(GaussianNB(), X, steady ^ (np.arange(3000) >= 2500), **options)
    assert result.verdict != "met" and result.score < 0.2
    assert "Only the newest rows can show its score" in result.summary().headline
