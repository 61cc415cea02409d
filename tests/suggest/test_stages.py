"""A campaign trains, freezes its model, and proves it."""

import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from sureness import Campaign
from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from sureness._engine.fit_notices import guess_meets
from sureness._engine.target_parts import TargetParts
from sureness._suggest.record import Attempts
from sureness._suggest.stages import Prospect
from sureness.criteria import Score

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def people(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, (X[:, :2].sum(axis=1) + 0.6 * rng.normal(size=rows) > 0).astype(int)


X, TRUTH = people(4000)


def rounds(campaign, truth=TRUTH, size=100):
    while len(rows := campaign.ask(size)):
        campaign.tell(rows, truth[rows])
        yield campaign.result()


def frozen(**options):
    campaign = Campaign(X, estimator=LogisticRegression(), **{"target": 0.78} | options)
    next(result for result in rounds(campaign) if result.stage == "proof")
    campaign.ask(40)
    return campaign


def attempts(campaign, folder):
    return json.loads((campaign.save(folder) / "campaign.json").read_bytes())["attempts"]


def test_the_model_that_is_proven_is_the_one_that_was_frozen_before_its_rows_were_drawn():
    campaign = Campaign(X, estimator=LogisticRegression(), target=0.8, random_state=1)
    results = list(rounds(campaign))
    stages, last = [result.stage for result in results], results[-1]
    assert stages == sorted(stages, reverse=True) and last.verdict == "met"
    first = results[stages.index("proof")]
    assert first.summary().headline.startswith("Proving:") and not len(first.proof_rows)
    assert list(first.training_rows) == list(last.training_rows)
    assert not {*last.proof_rows} & {*last.training_rows, *last.audit_rows}
    assert last.labelled == last.trained + last.audited + last.checked
    refit = LogisticRegression().fit(X[last.training_rows], TRUTH[last.training_rows])
    np.testing.assert_allclose(campaign.model().coef_, refit.coef_)
    assert 0.8 <= last.interval[0] < refit.score(*people(50_000, seed=1)) < last.interval[1]


def test_weighed_audit_rows_steer_nearer_the_true_score_than_plain_ones():
    new, plain, weighed = people(50_000, seed=1), [], []
    for seed in range(10):
        campaign = Campaign(X, estimator=LogisticRegression(), target=0.99, random_state=seed)
        campaign.tell(rows := campaign.ask(500), TRUTH[rows])
        candidate, truth = campaign._goal.standing().candidate, campaign.model().score(*new)
        plain.append(candidate.guide.bounds.score - truth)
        weighed.append(candidate.steering.score - truth)
    assert np.mean(np.square(weighed)) < np.mean(np.square(plain))
    assert np.mean(weighed) == pytest.approx(0, abs=0.02)


def test_luck_that_the_audit_rows_have_lost_is_not_taken_off_again():
    candidate = frozen()._goal.standing().candidate
    labels, score = len(candidate.found.state.labels), candidate.steering.score
    lucky = Attempts(luck=0.1 * candidate.guide.units, lucky_score=score, next_at=labels)
    plain, *effects = (
        candidate.prospect(each).effect
        for each in (Attempts(), lucky, replace(lucky, lucky_score=score + 0.2))
    )
    assert effects == pytest.approx([plain - 0.1, plain])


def test_a_number_is_proven_too():
    values = X[:, 0] + 0.5 * np.random.default_rng(0).normal(size=4000)
    last = list(rounds(Campaign(X, estimator=Ridge(), target=0.6), values))[-1]
    assert (last.verdict, last.stage) == ("met", "proof") and last.labelled < 600
    assert last.interval[0] < 0.8 < last.interval[1]


def test_a_failed_proof_spends_risk_and_its_rows_train_and_never_score_again(tmp_path):
    campaign = frozen()
    rows = campaign.ask(40)
    campaign.tell(rows, np.where(np.arange(40) % 2, TRUTH[rows], 1 - TRUTH[rows]))
    result = campaign.result()
    assert (result.stage, result.failed_proofs, result.checked) == ("training", 1, 0)
    assert {*rows} <= {*result.training_rows} and "fell short" in result.summary().headline
    assert 0 < attempts(campaign, tmp_path)["share"] < 0.5
    last = list(rounds(campaign))[-1]
    assert last.verdict == "met" and not {*rows} & {*last.proof_rows, *last.audit_rows}


def test_other_labels_leave_a_frozen_model_alone_and_a_correction_is_another_try(tmp_path):
    campaign = frozen()
    before = campaign.result()
    unasked = np.setdiff1d(
        np.arange(200), [*before.training_rows, *before.audit_rows, *before.rows]
    )
    campaign.tell(unasked, TRUTH[unasked])
    campaign.tell(before.rows[:5], TRUTH[before.rows[:5]])
    assert (
        campaign.result().trained == before.trained and attempts(campaign, tmp_path)["share"] == 1
    )
    campaign.tell(rows := before.training_rows[:8], 1 - TRUTH[rows])
    assert campaign.result().stage == "proof" and attempts(campaign, tmp_path)["share"] == 0.5


def test_trying_a_higher_target_or_another_model_loses_no_proof(tmp_path):
    met = list(rounds(campaign := frozen()))[-1]
    folder, model = campaign.save(tmp_path), LogisticRegression()
    for estimator, target in ((model, 0.99), (DummyClassifier(), 0.78)):
        tried = Campaign.load(folder, X, estimator, target=target)
        assert len(tried.ask(50)) and tried.result().stage == "training"
        again = Campaign.load(tried.save(folder), X, model, target=0.78)
        assert (again.result().verdict, again.result().interval) == ("met", met.interval)
        again.save(folder)


def test_a_blank_row_is_named_as_what_holds_a_proof_back():
    campaign = frozen()
    rows = campaign.ask(40)
    campaign.tell(rows[1:], TRUTH[rows[1:]])
    assert campaign.ask(40)[0] == rows[0]
    result = campaign.result()
    assert (result.stage, result.held_back) == ("proof", 39)
    assert "before 39 answers, which can't count" in result.summary().headline
    campaign.skip(rows[:3])
    assert "leaves out 3 skipped rows" in campaign.result().summary().headline


def test_answering_a_copy_of_a_proof_s_row_holds_nothing_back():
    twice, truth = np.tile(X[:1500], (2, 1)), np.tile(TRUTH[:1500], 2)
    campaign = Campaign(twice, estimator=LogisticRegression(), target=0.7)
    next(result for result in rounds(campaign, truth) if result.stage == "proof")
    rows = campaign.ask(40)
    campaign.tell([(rows[0] + 1500) % 3000, *rows[1:]], truth[rows])
    assert (campaign.result().checked, campaign.result().held_back) == (len(rows) - 1, 0)


def test_a_target_on_one_class_s_recall_is_the_score_that_is_shown():
    last = list(rounds(Campaign(X, estimator=LogisticRegression(), target="recall(1)>=0.7")))[-1]
    assert (last.verdict, last.scoring, last.threshold) == ("met", "recall of '1'", 0.7)


def test_a_reload_in_either_stage_changes_nothing(tmp_path):
    plain, saved = (Campaign(X[:2000], target=0.76) for _ in range(2))
    while len(rows := plain.ask(100)):
        saved = Campaign.load(saved.save(tmp_path), X[:2000])
        assert list(saved.ask(100)) == list(rows)
        plain.tell(rows, TRUTH[rows]), saved.tell(rows, TRUTH[rows])
    assert saved.result().interval == plain.result().interval and plain.result().checked


class Memory(ClassifierMixin, BaseEstimator):
    """Is right where its first column is far from 0, and guesses elsewhere."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def test_a_proof_is_not_on_the_easy_rows_that_training_left_over():
    rows = X[:1200]
    truth = np.where(np.abs(rows[:, 0]) < 0.5, rows[:, 1] > 0, rows[:, 0] > 0).astype(int)
    campaign = Campaign(rows, estimator=Memory(), target=0.87)  # it scores 0.81
    results = list(rounds(campaign, truth, size=150))
    assert results[-1].labelled == 1200 and "met" not in {result.verdict for result in results}


def test_a_campaign_that_has_more_labels_than_it_may_choose_still_answers():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1_300, 3)), rng.integers(3, size=1_300)
    given = np.where(np.arange(1_300) < 960, y, np.nan)
    campaign = Campaign(X, given, task="classification", target=0.74)
    for _ in range(2):
        campaign.tell(rows := campaign.ask(120), y[rows])
    assert campaign.result().verdict != "met"


def test_a_few_heavy_rows_show_too_little_of_what_a_guess_scores():
    truth = np.arange(60) % 4 == 0
    rows = Rows(np.zeros((60, 1)), truth * 1, truth * 1, np.arange(2))
    parts = TargetParts(Score(0.7), make_metric("accuracy", rows))
    assert guess_meets(parts, rows)
    assert not guess_meets(parts, replace(rows, weight=np.where(np.arange(60) < 5, 10.0, 1)))


def test_a_proof_never_quotes_more_labels_than_it_can_draw():
    X, truth = people(2000, seed=5)
    campaign, quotes = Campaign(X, estimator=LogisticRegression(), target=0.84), 0
    while len(rows := campaign.ask(100)) and not (result := campaign.result()).failed_proofs:
        if result.stage == "proof" and result.more_labels:
            assert result.more_labels <= result.reserve - result.checked
            quotes += 1
        campaign.tell(rows, truth[rows])
    assert quotes


@pytest.mark.parametrize(("target", "is_met"), [(0.75, True), (0.88, False)])
def test_labels_are_not_promised_to_prove_what_is_out_of_reach(target, is_met):
    """The best accuracy on these rows is 0.872."""
    campaign, results = Campaign(X[:2000], estimator=LogisticRegression(), target=target), []
    for result in rounds(campaign, size=200):
        if result.verdict != "continue":
            break
        results.append(result)
    assert (result.verdict == "met") == is_met and results
    for each in results:
        assert each.proof_in_doubt != is_met
        assert ("should" in str(each), "in vain" in str(each)) == (is_met, not is_met)


def test_a_quote_allows_for_the_luck_that_had_the_model_frozen():
    few, many = (Prospect(0.5, rows, 5000, 0.1, 1, 0) for rows in (40, 4000))
    assert few.labels() == many.labels() == pytest.approx(many.likely_left().labels, rel=0.1)
    assert few.likely_left().labels > 3 * few.labels()


def test_a_campaign_stops_when_all_that_it_can_still_learn_is_too_little():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(3000, 60))
    truth = (wide[:, :2].sum(axis=1) + 1.2 * rng.normal(size=3000) > 0).astype(int)  # 78% at best
    campaign = Campaign(wide, estimator=LogisticRegression(), target=0.92)
    first, *later = islice(rounds(campaign, truth, 200), 3)
    assert first.more_labels is None and "is below the target" in first.summary().headline
    assert later[-1].verdict == "levelled-off"
    assert "improve it enough" in later[-1].summary().headline
