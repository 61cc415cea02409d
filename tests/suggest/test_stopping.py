"""The parts of `suggest` that have a closed form or a brute-force answer."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._suggest import coverage
from sureness._suggest.assessment import risk_of_look


def audit_of(model, X, y, training, **options):
    rows = np.arange(training, len(y))
    return sureness.suggest(model, X, y, audit_rows=rows, random_state=0, **options)


def with_hits(hits, rows, training=100, **options):
    """Audit a model that is right on just so many rows."""
    X = np.resize([-1.0, 1], training + rows) + np.linspace(0, 0.1, training + rows)
    y = (X > 0) ^ (np.arange(len(X)) >= training + hits)
    # Misses that stood together at the end would be drift.
    order = np.random.default_rng(0).permutation(len(y))
    options |= {"audit_rows": np.flatnonzero(order >= training), "random_state": 0}
    return sureness.suggest(LogisticRegression(), X[order, None], y[order], **options)


@pytest.mark.parametrize(("hits", "rows"), [(20, 20), (70, 100), (290, 300)])
@pytest.mark.parametrize("training", [100, 3000])
def test_so_many_hits_are_as_rare_under_the_bound_as_one_look_may_risk(hits, rows, training):
    low, high = with_hits(hits, rows, training).interval
    allowed = risk_of_look(training + rows, 0.1)
    assert binom.sf(hits - 1, rows, low) == pytest.approx(allowed)
    assert high == 1 or binom.cdf(hits, rows, high) < 1.001 * allowed


def test_a_lucky_tree_on_coin_tosses_is_not_met():
    # One campaign in six has, among a hundred unrelated models, one as lucky as this.
    assert 1 - binom.cdf(64, 100, 0.5) ** 100 > 0.15
    assert with_hits(65, 100, target=0.52).verdict != "met"
    assert with_hits(75, 100, target=0.52).verdict == "met"


def test_a_target_that_gives_only_a_verdict_must_hold_throughout():
    class MostlyRight(sureness.criteria.Criterion):
        def holds(self, evidence):
            return evidence.scores >= 0.6

        def __str__(self):
            return "mostly right"

    assert with_hits(256, 400, target=MostlyRight()).verdict != "met"
    assert with_hits(360, 400, target=MostlyRight()).verdict == "met"


@pytest.mark.parametrize("scoring", ["matthews_corrcoef", make_scorer(accuracy_score)])
def test_a_perfect_sample_proves_no_perfect_score_and_no_interval_passes_it(scoring):
    perfect = with_hits(60, 60, scoring=scoring, target=0.99)
    assert perfect.verdict != "met" and 0.8 < perfect.interval[0] < 0.95
    assert with_hits(196, 200, scoring=scoring).interval[1] <= 1


def test_few_rows_are_too_early_for_an_interval_of_r2():
    X, y = make_friedman1(600, random_state=0)
    early, later = (audit_of(Ridge(), X[:n], y[:n], 80, target=0.2) for n in (100, 600))
    assert early.interval is None and early.verdict != "met"
    assert "too early" in early.summary().headline
    assert 0.2 < later.interval[0] < later.score < later.interval[1] < 1


def test_the_model_that_was_scored_can_be_fitted_again():
    X, y = make_friedman1(300, random_state=0)
    y, tree = y > 14, DecisionTreeClassifier(random_state=1)
    result = audit_of(tree, X, y, 200)
    rows = result.training_rows
    assert tree.fit(X[rows], y[rows]).score(X[200:], y[200:]) == pytest.approx(result.score)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "recall_macro", "f1_macro"])
def test_a_class_that_no_audit_row_has_is_not_taken_as_learned(scoring):
    X, rows = np.random.default_rng(0).choice([-1.0, 1], (600, 1)), np.arange(600)

    def audit(y):
        y = np.where(rows < 500, np.where(rows < 3, 2, y), np.nan)  # no model can find class 2
        options = {"scoring": scoring, "target": 0.7, "random_state": 0}
        return sureness.suggest(
            model, X + rows[:, None] / 1e4, y, audit_rows=rows[200:500], **options
        )

    model = LogisticRegression()
    of_three, of_two = audit(X[:, 0] > 0), audit(np.zeros(600))
    assert (of_three.score, of_two.score) == (pytest.approx(1), None)
    assert 0.6 < of_three.interval[0] < 2 / 3
    assert "met" not in (of_three.verdict, of_two.verdict)


def test_the_lazy_cover_is_the_plain_greedy_one():
    rng = np.random.default_rng(0)
    points, weights, known = rng.normal(size=(30, 3)), rng.random(30), rng.normal(size=(2, 3))
    distances = cdist(points, points, "sqeuclidean")
    width = coverage.WIDTH * np.median(distances.max(axis=1))
    likeness = np.exp(-distances / width)
    covered, expected = np.exp(-cdist(known, points, "sqeuclidean") / width).max(axis=0), []
    for _ in range(8):
        expected.append((np.maximum(likeness, covered) @ weights).argmax())
        covered = np.maximum(covered, likeness[expected[-1]])
    assert list(coverage.covering_rows(points, weights, known, 8)) == expected


def test_many_given_labels_are_scored_before_a_target_is_given_up():
    X = np.random.default_rng(0).normal(size=(4_000, 2))
    y = (X[:, 0] > 0).astype(int)
    campaign = sureness.Campaign(X, np.where(np.arange(4_000) % 2, y, np.nan), target=0.85)
    while (result := campaign.result()).verdict == "continue":
        campaign.tell(rows := campaign.ask(100), y[rows])
    assert result.verdict == "met"
