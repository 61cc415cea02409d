"""A slice of `benchmarks/fast_paths.py`, and the check that a study makes on its own rows."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import sureness
from benchmarks.fast_path_problems import make_problem
from benchmarks.fast_paths import TARGET, compare
from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from sureness._engine.budget import Budget
from sureness._engine.prefix import naive_bayes
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.model import path_model

pytestmark = pytest.mark.filterwarnings("ignore")


def holds(estimator, X, y, preprocess=None, budget=None):
    rows = Rows(X, y, y, np.unique(y))
    return path_holds(estimator, preprocess, rows, make_metric(None, rows), Budget.of(budget))


def test_hard_problems_score_as_the_estimator():
    outcomes = [compare(make_problem(seed, most_cells=150_000)) for seed in range(30_000, 30_015)]
    assert sum(outcome.own > 0 for outcome in outcomes) >= 10
    assert max(outcome.from_converged for outcome in outcomes) <= TARGET


def test_wide_least_squares_in_float32_is_scikit_learns():
    assert compare(make_problem(20_126, most_cells=4e6)).from_given <= 1e-4


def test_a_model_that_stops_short_of_its_optimum_is_refitted(blobs):
    X, y = blobs(rows=600, width=10, classes=30)
    assert holds(LogisticRegression(), X, y)
    # Columns far from zero take lbfgs more than its 100 steps.
    assert not holds(LogisticRegression(), X + 6, y)
    assert holds(LogisticRegression(), X + 6, y, MinMaxScaler())


def test_a_model_that_stops_short_without_a_warning_is_refitted(blobs):
    X, y = blobs(rows=500, width=20, classes=10, spread=1.2)
    assert not holds(LogisticRegression(C=1e4, max_iter=1_000), X / 40, y)


def test_a_fault_that_shows_only_in_large_float32_data_is_caught(blobs, monkeypatch):
    empty_state = naive_bayes.NaiveBayes.empty_state

    def faulty(scorer):
        *sums, smoothing, tie = empty_state(scorer)
        broken = scorer.split.values.dtype == np.float32 and len(scorer.split.truth) > 1_000
        return *sums, 100.0 if broken else smoothing, tie

    monkeypatch.setattr(naive_bayes.NaiveBayes, "empty_state", faulty)
    X, y = blobs(rows=2_000)
    assert holds(GaussianNB(), X, y) and holds(GaussianNB(), X[:500].astype(np.float32), y[:500])
    assert not holds(GaussianNB(), X.astype(np.float32), y)


def test_the_check_makes_no_fit_past_a_budget(blobs):
    assert holds(GaussianNB(), *blobs(), budget="60s")
    assert not holds(GaussianNB(), *blobs(), budget="12fits")


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_svm_ranks_as_scikit_learn_where_its_route_decides(trial, blobs, kernel):
    X, y = blobs(rows=300, classes=5)
    one = trial(SVC(C=1e-3, kernel=kernel), X, (y == 0).astype(int))
    ours = path_model(one.estimator, one.pool, True).decision_function(one.test.X)
    theirs = one.estimator.fit(one.pool.X, one.pool.y).decision_function(one.test.X)
    np.testing.assert_array_equal(ours.argsort(), theirs.argsort())


@pytest.mark.parametrize("scale, offset", [(1e-4, 0), (1, 6)])
def test_every_verb_answers_as_a_refit_where_the_estimator_stops_short(blobs, scale, offset):
    X, y = blobs(rows=400, width=10, classes=10)
    X, model = X * scale + offset, LogisticRegression(max_iter=100)
    options = {"splits": 1, "runs": 1, "step": 0.5, "assurance": None, "random_state": 0}
    assert sureness.measure(model, X, y, **options).path == "refit"
    fast, plain = (
        sureness.forecast(model, X, y, splits=2, runs=1, min_rows=80, fast=fast, random_state=0)
        for fast in (True, False)
    )
    np.testing.assert_array_equal(fast.curve.scores, plain.curve.scores)
    found = sureness.suggest(
        model, X, y.astype(float), audit_rows=np.arange(300, 400), scoring="neg_log_loss"
    )
    assert found.score == pytest.approx(
        get_scorer("neg_log_loss")(model.fit(X[:300], y[:300]), X[300:], y[300:])
    )
