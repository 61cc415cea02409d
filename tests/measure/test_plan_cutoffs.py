"""Plans for a score at a cut-off, and for a target that only another cut-off meets."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._curves.fitting import CurveWork, DrawTask
from tests.contract.models import Centroids
from tests.measure.helpers import planned

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

LDA, SHIFT = LinearDiscriminantAnalysis(), np.full(4, 1.2)
BOTH = "recall(ill)>=0.7 & recall(well)>=0.9"


def screening(rows, seed=0):
    """One in twenty is ill, and lies 2.4 deviations from the well."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.05
    return rng.normal(size=(rows, 4)) + np.outer(ill, SHIFT), np.where(ill, "ill", "well")


@pytest.fixture(scope="module")
def new_rows():
    X, y = screening(20_000, seed=1)
    return X, y == "ill"


@pytest.mark.parametrize("fast", [True, False])
def test_the_score_and_its_cut_off_are_true_of_new_rows(new_rows, fast, tmp_path):
    (X, y), (new, ill) = screening(3_000), new_rows
    result = planned(LDA, X, y, scoring="recall@specificity=0.95", target=0.6, fast=fast)
    assert result.plan.full_score == pytest.approx(norm.sf(norm.ppf(0.95) - 2.4), abs=0.06)
    flagged = LDA.fit(X, y).predict_proba(new)[:, 0] >= result.cutoff
    assert 1 - flagged[~ill].mean() == pytest.approx(0.95, abs=0.01)
    assert "60% recall of 'ill' at 95% specificity" in result.summary().headline
    assert f"probability of {result.cutoff:g}" in result.summary().text()
    assert sureness.load(result.save(tmp_path)).to_dict()["cutoff"] == result.cutoff


@pytest.mark.parametrize("classes", [("ill", "well"), (1, 2), (1, 0)])
def test_the_commoner_class_can_be_named_as_the_positive_one(new_rows, classes):
    (X, y), (new, ill) = screening(3_000), new_rows
    y, scoring = np.where(y == "ill", *classes), f"recall({classes[1]})@specificity=0.9"
    result = planned(LDA, X, y, scoring=scoring, target=0.6, budget="30fits")
    assert result.plan.full_score == pytest.approx(norm.sf(norm.ppf(0.9) - 2.4), abs=0.06)
    chances = LDA.fit(X, y).predict_proba(new)[:, sorted(classes).index(classes[1])]
    assert np.mean(chances[ill] < result.cutoff) == pytest.approx(0.9, abs=0.05)
    assert f"recall of '{classes[1]}' at 90% specificity" in result.summary().headline


def test_a_model_without_probabilities_is_cut_on_its_decision_value(new_rows):
    (X, y), (new, ill) = screening(3_000), new_rows
    options = {"scoring": "precision@recall=0.8", "target": 0.2, "budget": "30fits"}
    result = planned(RidgeClassifier(), X, y, **options)
    flagged = -RidgeClassifier().fit(X, y).decision_function(new) >= result.cutoff
    assert flagged[ill].mean() == pytest.approx(0.8, abs=0.07)
    assert "decision value" in result.summary().text()
    with pytest.raises(sureness.FitError, match="probabilities or decision values"):
        planned(Centroids(), X, y, **options)


@pytest.mark.parametrize("options", [{"target": BOTH}, {"target": 0.8, "by": "class"}])
def test_a_target_that_fails_only_at_the_default_gets_the_cut_off_that_meets_it(new_rows, options):
    (X, y), (new, ill) = screening(3_000), new_rows
    result = planned(LDA, X, y, **options)
    plan, least = result.plan, (0.8, 0.8) if "by" in options else (0.7, 0.9)
    assert (plan.verdict, plan.at_cutoff.verdict) == ("unlikely", "enough")
    assert result.summary().headline.startswith("Move the cut-off")
    assert (plan.next_rows, plan.parts_to_buy) == (None, {})
    assert ("mix of classes" in result.summary().headline) == ("by" in options)
    assert plan.fits <= 200

    def meets(flagged):
        return flagged[ill].mean() >= least[0] and 1 - flagged[~ill].mean() >= least[1]

    assert meets(LDA.fit(X, y).predict_proba(new)[:, 0] >= result.cutoff)
    held = []
    for each in (plan, planned(LDA, *screening(3_000, seed=3), **options).plan):
        fresh = (screening(each.at_cutoff.rows, (2, draw)) for draw in range(25))
        scores = (LDA.fit(X, y).predict_proba(new)[:, 0] for X, y in fresh if "ill" in y)
        held += [meets(said >= np.quantile(said, 1 - each.flagged_share)) for said in scores]
    assert sum(held) >= 0.8 * 50  # the chance is one over pilots too


@pytest.mark.parametrize("target", ["recall(ill)>=0.95 & recall(well)>=0.95", 0.99])
def test_no_cut_off_is_offered_where_none_helps(target):
    result = planned(LDA, *screening(1_500), target=target)
    assert (result.plan.verdict, result.cutoff, result.plan.at_cutoff) == ("unlikely", None, None)


def test_tied_scores_give_no_cut_off_that_flags_every_row():
    options = {"scoring": "specificity@recall=0.9", "target": 0.3, "budget": "30fits"}
    result = planned(DecisionTreeClassifier(), *screening(1_000), **options)
    assert result.cutoff is None
    assert "the same probability" in result.summary().headline


class Wandering(LinearDiscriminantAnalysis):
    """It ranks as well as ever, but each fit's scores have an offset of their own."""

    def predict_proba(self, X):
        return np.column_stack([expit(sign * self.shifted(X)) for sign in (-1, 1)])

    def shifted(self, X):
        return self.decision_function(X) + 1_000 * self.xbar_[0] % 5


def test_no_number_is_given_for_a_cut_off_on_which_the_fits_disagree():
    options = {"scoring": "recall@specificity=0.9", "target": 0.5, "budget": "30fits"}
    result = planned(Wandering(), *screening(2_000), **options)
    assert result.cutoff is None
    assert "of rows with the highest probability" in result.summary().text()


def test_too_few_positives_to_show_skill_get_a_purchase_and_no_refusal():
    X, y = screening(120, seed=3)
    plan = planned(LDA, X, y, scoring="f1", target=0.5).plan
    assert (plan.verdict, plan.next_rows > 120) == ("cannot-tell", True)


@pytest.mark.parametrize("seed", range(3))
def test_no_cut_off_is_offered_for_a_model_that_ranks_at_random(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(400, 6)), (rng.random(400) < 0.2).astype(int)
    plan = planned(LogisticRegression(), X, y, target="recall(1)>=0.6").plan
    assert plan.at_cutoff is None and plan.verdict != "enough"


@pytest.mark.parametrize("as_function", [True, False])
def test_a_dozen_fits_find_the_cut_off_that_meets_a_target(new_rows, as_function):
    def train(X, y):
        sizes.append(X.sum())
        return LinearDiscriminantAnalysis().fit(X, y).predict_proba

    (new, ill), sizes = new_rows, []
    model = train if as_function else LDA
    plan = planned(model, *screening(6_000), target=BOTH, budget="12fits").plan
    assert (plan.verdict, plan.at_cutoff.verdict) == ("unlikely", "enough")
    assert len(set(sizes)) == len(sizes) <= plan.fits <= 12
    assert plan.at_cutoff.rows > 350  # 20 of the ill
    held = []
    for seed in range(20):
        scores = LDA.fit(*screening(plan.at_cutoff.rows, 2 + seed)).predict_proba(new)[:, 0]
        flagged = scores >= np.quantile(scores, 1 - plan.flagged_share)
        held.append(flagged[ill].mean() >= 0.7 and flagged[~ill].mean() <= 0.1)
    assert np.mean(held) >= 0.8


@pytest.mark.parametrize("model", [LDA, RidgeClassifier()])
def test_a_fit_at_another_cut_off_is_the_same_from_its_kept_scores(model, monkeypatch):
    def recut(work, fit):
        pairs.append((original(work, fit), *work.fits(DrawTask(fit.number, [fit.size]))))
        return pairs[-1][0]

    pairs, original = [], CurveWork.recut
    monkeypatch.setattr(CurveWork, "recut", recut)
    planned(model, *screening(4_000), target=f"{BOTH} & roc_auc>=0.8", budget="8fits", fast=False)
    assert len(pairs) >= 6
    for kept, trained in pairs:
        np.testing.assert_allclose(kept.values, trained.values)
        if trained.error is None:
            np.testing.assert_allclose(kept.errors, trained.errors, atol=1e-12)


def test_a_cut_off_is_given_as_a_number_with_a_fixed_test_set_too():
    options = {"target": BOTH, "test": screening(4_000, 1)}
    for budget in (None, "12fits"):
        assert 0 < planned(LDA, *screening(6_000), budget=budget, **options).cutoff < 0.5


def test_a_dozen_fits_try_another_cut_off_under_a_scorer_of_your_own():
    options = {"scoring": lambda model, X, y: model.score(X, y), "budget": "12fits"}
    assert planned(LDA, *screening(6_000), target=BOTH, **options).plan.at_cutoff.rows
