"""Scores of probabilities, where the model or the scored rows lack a class, and in float32."""

from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from sureness._engine.fitter import Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.prefix.model import PathFitter
from sureness._engine.prefix.paths import fast_path
from sureness._engine.scoring import scores_of

NAMES = np.array(["apple", "fig", "pear", "plum"])


def by_class(score, y, said, weighted=False):
    labels, counts = np.unique(y, return_counts=True)
    each = [score(y == label, said[:, label]) for label in labels]
    return np.average(each, weights=counts if weighted else None)


def by_pair(y, said, weighted=False):
    pairs = [(np.isin(y, pair), pair[0]) for pair in permutations(np.unique(y), 2)]
    each = [metrics.roc_auc_score(y[own] == label, said[own, label]) for own, label in pairs]
    return np.average(each, weights=[own.sum() for own, _ in pairs] if weighted else None)


def log_loss(y, said):
    return -metrics.log_loss(y, said, labels=range(said.shape[1]))


TRUTHS = {
    "neg_log_loss": log_loss,
    "top_k_accuracy": lambda y, said: metrics.top_k_accuracy_score(y, said, labels=range(4)),
    "roc_auc_ovr": lambda y, said: by_class(metrics.roc_auc_score, y, said),
    "roc_auc_ovr_weighted": lambda y, said: by_class(metrics.roc_auc_score, y, said, True),
    "roc_auc_ovo": by_pair,
    "roc_auc_ovo_weighted": lambda y, said: by_pair(y, said, True),
    "average_precision": lambda y, said: by_class(metrics.average_precision_score, y, said),
    metrics.get_scorer("neg_log_loss"): log_loss,
}


def every_way(estimator, scoring, pool, test):
    """Score by a refit, by its recalled answers, by a stand-in and by a prefix scorer."""
    metric = make_metric(scoring, pool)
    fitted = Fitter(estimator).fit(pool)
    stand_in = PathFitter(estimator, None, 0, fast=True, confident=True).fit(pool)
    prefixes = fast_path(estimator, pool, test, True).follow(np.arange(len(pool)), 0)
    return [
        fitted.score(test, metric),
        HeldOut.of(fitted, test, metric).scores(np.ones((2, len(test)), dtype=int))[1],
        stand_in.score(test, metric),
        scores_of(prefixes.on_test(np.array([len(pool)])), test, metric)[0],
    ]


@pytest.mark.parametrize("scoring", TRUTHS, ids=str)
@pytest.mark.parametrize(
    "trained, scored",
    [("0123", "0123"), ("0123", "013"), ("02", "0123"), ("012", "123"), ("13", "01")],
)
def test_a_class_that_the_model_lacks_has_no_chance(blobs, scoring, trained, scored):
    X, y = blobs(rows=240, classes=4, spread=2.0)
    rows, first = Rows(X, NAMES[y], y, NAMES), np.arange(len(y)) < 120
    pool = rows.take(np.flatnonzero(first & np.isin(y, [*map(int, trained)])))
    test = rows.take(np.flatnonzero(~first & np.isin(y, [*map(int, scored)])))
    said = np.zeros((len(test), 4))
    said[:, np.unique(pool.truth)] = GaussianNB().fit(pool.X, pool.y).predict_proba(test.X)
    expected = TRUTHS[scoring](test.truth, said)
    assert every_way(GaussianNB(), scoring, pool, test) == pytest.approx([expected] * 4)
    if trained == scored:
        scorer = metrics.get_scorer(scoring)
        model = GaussianNB().fit(pool.X, pool.truth)
        assert expected == pytest.approx(scorer(model, test.X, test.truth))


@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
def test_one_of_two_classes_is_enough_to_train_or_score_on(blobs, scoring):
    X, y = blobs(classes=2)
    rows, model = Rows(X, y, y, np.arange(2)), KNeighborsClassifier(3)
    ones = rows.take(np.flatnonzero(y))
    for pool, test in ((rows, ones), (ones, rows)):
        chance = clone(model).fit(pool.X, pool.y).predict_proba(test.X)[:, -1]
        expected = -np.mean((chance - test.y) ** 2)
        if scoring == "neg_log_loss":
            expected = log_loss(test.y, np.c_[1 - chance, chance])
        assert every_way(model, scoring, pool, test) == pytest.approx([expected] * 4)


def test_rows_of_one_class_have_no_ranking(blobs):
    X, y = blobs()
    rows = Rows(X, y, y, np.arange(3))
    test, metric = rows.take(np.flatnonzero(y == 1)), make_metric("roc_auc_ovr", rows)
    assert Fitter(GaussianNB()).fit(rows).score(test, metric) is None


@pytest.mark.parametrize("model", [GaussianNB(), LinearDiscriminantAnalysis()], ids=str)
def test_a_sure_miss_costs_what_it_does_in_the_estimators_dtype(trial, model):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = (rng.normal(size=(300, 3)) + 8 * y[:, np.newaxis]).astype(np.float32)
    y[-5:] ^= 1
    one = trial(model, X, y)
    expected = log_loss(one.test.y, clone(model).fit(X[:200], y[:200]).predict_proba(one.test.X))
    found = every_way(model, "neg_log_loss", one.pool, one.test)
    assert found == pytest.approx([expected] * 4, rel=1e-5)
