"""How often a score's bounds miss a known truth, and when a target counts as met."""

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.score_bounds import Identity, Sign
from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from sureness._engine import score_bounds
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts
from sureness.criteria import Custom, Margin, Recall, Score
from sureness.criteria.named import NamedBound

RISK, SAMPLES = 0.05, 100


def classes(rng, count, lead, scoring="accuracy", share=0.5, groups=None, weight=None):
    """A row is right with the chance Φ(lead), or Φ(lead / √2) if groups add as much variance."""
    y, leads = (np.arange(count) < share * count) * 1, lead + rng.normal(size=count)
    units = None if groups is None else np.arange(count) % groups
    leads += 0 if groups is None else rng.normal(size=groups)[units]
    rows = Rows(((2 * y - 1) * leads)[:, np.newaxis], y, y, np.arange(2), weight)
    return HeldOut.of(Fitted(Sign()), rows, make_metric(scoring, rows), units)


def numbers(rng, count, scoring):
    x = rng.normal(size=count)
    y = x + rng.normal(size=count) / 2
    rows = Rows(x[:, np.newaxis], y, y, None)
    return HeldOut.of(Fitted(Identity()), rows, make_metric(scoring, rows))


def bound(held_out, criterion, reference=None, seed=0):
    target, rng = TargetParts(criterion, held_out.metric), np.random.default_rng(seed)
    return score_bounds.bound_score(held_out, target, RISK, rng, reference)


CASES = {
    "accuracy": (lambda rng: classes(rng, 100, 1), norm.cdf(1)),
    "often perfect": (lambda rng: classes(rng, 50, 2.2), norm.cdf(2.2)),
    "groups": (lambda rng: classes(rng, 160, 2, groups=8), norm.cdf(2 / 2**0.5)),
    "weights": (lambda rng: classes(rng, 150, 1.5, weight=rng.lognormal(size=150)), norm.cdf(1.5)),
    "a rare class": (lambda rng: classes(rng, 150, 1, "balanced_accuracy", 0.05), norm.cdf(1)),
    "AUC": (lambda rng: classes(rng, 100, 0.9, "roc_auc", 0.1), norm.cdf(0.9 * 2**0.5)),
    "R²": (lambda rng: numbers(rng, 80, "r2"), 0.8),
    "a loss": (lambda rng: numbers(rng, 80, "neg_mean_absolute_error"), -((2 * np.pi) ** -0.5)),
}


@pytest.mark.parametrize("case", CASES)
def test_each_end_is_wrong_with_about_its_risk_at_most(case, monkeypatch):
    monkeypatch.setattr(score_bounds, "HALVES", 50)
    (draw, truth), rng = CASES[case], np.random.default_rng(0)
    all_bounds = [bound(draw(rng), Score(truth), seed=seed) for seed in range(SAMPLES)]
    low, high = np.transpose([each.interval for each in all_bounds])
    assert [each.met for each in all_bounds] == (low >= truth).tolist()
    assert [each.missed for each in all_bounds] == (high < truth).tolist()
    assert max(np.mean(low > truth), np.mean(high < truth)) <= 2 * RISK
    assert np.median(high - low) < 0.5


def test_either_of_two_parts_shares_the_risk():
    held_out = classes(np.random.default_rng(0), 200, 1)
    alone, both, either = (
        bound(held_out, criterion)
        for criterion in (Score(0.8), Score(0.8) & Recall(0, 0.8), Score(0.8) | Recall(0, 0.8))
    )
    assert either.lowest[0] < alone.lowest[0] == both.lowest[0]
    assert both.highest[0] > alone.highest[0] == either.highest[0]
    assert alone.interval == both.interval == either.interval


def test_a_score_that_the_target_names_is_bounded_as_that_score():
    perfect = classes(np.random.default_rng(0), 40, 10)
    assert not bound(perfect, NamedBound("auc", False, 0.99, perfect.rows)).met
    assert bound(perfect, NamedBound("auc", False, 0.8, perfect.rows)).met


def test_a_model_cannot_fall_behind_itself_but_an_equal_one_may():
    own, equal = (classes(np.random.default_rng(0), 50, 1) for _ in range(2))
    assert bound(own, Margin(0), reference=own).met
    assert not bound(own, Margin(0.01), reference=equal).met
    alone = bound(own, Margin(0.5))
    assert not alone.met and not alone.missed


@pytest.mark.parametrize(("count", "sure"), [(60, False), (400, True)])
@pytest.mark.parametrize("least", [0.5, 0.99])
def test_a_bare_verdict_is_sure_only_if_all_of_enough_blocks_agree(count, sure, least):
    criterion = Custom(lambda _, y, predicted: np.mean(y == predicted) > least)
    judged = bound(classes(np.random.default_rng(0), count, 1), criterion)
    assert (judged.met, judged.missed) == (sure and least == 0.5, sure and least == 0.99)


@pytest.mark.parametrize("in_groups", [False, True])
@pytest.mark.parametrize(("scoring", "trials"), [("recall", 20), ("f1", 20), ("precision", 8)])
def test_a_share_of_one_class_counts_only_that_class_s_rows(scoring, trials, in_groups):
    """Of 400 rows 20 are positive, and every row that the model flags is one of them."""
    y = (np.arange(400) < 20) * 1
    rows = Rows(np.where(np.arange(400) < trials, 1.0, -1.0)[:, np.newaxis], y, y, np.arange(2))
    units = np.arange(400) % (200 if in_groups else 400)
    held_out = HeldOut.of(Fitted(Sign()), rows, make_metric(scoring, rows), units)
    target = TargetParts(Score(0.9), held_out.metric)
    found = score_bounds.bound_score(held_out, target, RISK, np.random.default_rng(0))
    assert (found.score, found.met) == (1, False)
    exact = RISK ** (1 / trials)
    assert exact - (0.2 if in_groups else 0.01) < found.interval[0] < exact + 0.01
