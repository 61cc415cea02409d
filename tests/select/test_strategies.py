"""What every strategy must do, through the protocol and through `select`."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_regression
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

import sureness
from sureness._core.problem import Problem
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._select.division import divide
from sureness._select.search import SelectSettings, SubsetSearch
from sureness._select.strategies import STRATEGIES, swap_search

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
with_auto = pytest.mark.parametrize("strategy", ["auto", *STRATEGIES])
GROUPS = np.repeat(np.arange(100), np.tile([1, 2, 3, 6], 25))


def view_for(estimator, X, y, groups=None):
    problem = Problem.of(X, y, {"groups": groups}, [estimator])
    settings = SelectSettings(
        target="full", strategy="auto", size=None, prune=None, exhaustive=None
    )
    division = divide(problem, None, None, 0, tested=True)
    with Engine({"random_state": 0, "progress": False}) as engine:
        return SubsetSearch(problem, division, Fitter(estimator), settings, engine).view


@pytest.fixture(params=["classes", "neighbours", "regression", "groups"])
def view(request, model, blobs):
    if request.param == "regression":
        return view_for(Ridge(), *make_regression(60, 3, noise=5, random_state=0))
    if request.param == "neighbours":
        return view_for(KNeighborsClassifier(3), *blobs)
    return view_for(model, *blobs, GROUPS if request.param == "groups" else None)


def check_subset(view, subset, size):
    assert np.array_equal(subset, np.unique(subset))
    assert np.isin(subset, np.arange(len(view.pool))).all()
    if view.groups is None:
        assert len(subset) == size
    else:
        assert size - 6 < len(subset) <= size
        assert np.isin(view.groups, view.groups[subset]).sum() == len(subset)


@every_strategy
def test_a_strategy_grows_distinct_pool_rows_of_the_size_asked(strategy, view):
    grower = STRATEGIES[strategy](view)
    for size in (1, 2, 7, 8):
        check_subset(view, grower.grow(size), size)


@every_strategy
def test_a_strategy_can_take_the_whole_pool(strategy, model, blobs):
    view = view_for(model, blobs[0][:20], blobs[1][:20])
    assert STRATEGIES[strategy](view).grow(12).tolist() == list(range(12))


def test_pruning_only_drops_rows_and_repairs_keep_the_size(view):
    refiner, subset = swap_search(view), STRATEGIES["random"](view).grow(20)
    smaller = refiner.shrink(subset, 12)
    check_subset(view, smaller, 12)
    assert np.isin(smaller, subset).all()
    check_subset(view, refiner.improve(smaller), len(smaller))


@with_auto
def test_the_scores_are_those_of_a_fresh_fit_on_separate_rows(strategy, model, blobs):
    X, y = blobs
    result = sureness.select(model, X, y, target=0.85, strategy=strategy, random_state=0)
    parts = np.concatenate([result.pool, result.validation, result.test])
    assert sorted(parts) == list(range(len(y)))
    assert np.isin(result.subset, result.pool).all()
    fresh = clone(model).fit(X[result.subset], y[result.subset])
    assert result.validation_score == fresh.score(X[result.validation], y[result.validation])
    assert result.test_score == fresh.score(X[result.test], y[result.test])
    assert result.reached
    assert result.validation_score >= 0.85
    assert strategy in ("auto", result.strategy)
    assert result.rows <= result.random_rows or strategy != "auto"


@with_auto
def test_the_test_rows_have_no_say_and_one_seed_gives_one_subset(strategy, model, blobs):
    X, y = blobs
    options = {"target": 0.85, "strategy": strategy, "suspects": False, "random_state": 0}
    right, wrong = (
        sureness.select(model, X[:200], y[:200], test=(X[200:], labels), **options)
        for labels in (y[200:], (y[200:] + 1) % 3)
    )
    assert np.array_equal(right.subset, wrong.subset)
    assert np.array_equal(right.trace.scores, wrong.trace.scores)
    assert wrong.test_score < 0.3 < right.test_score


def test_a_subset_that_passes_validation_and_fails_the_test_rows_has_missed(model, blobs):
    # The rows had signal enough to choose by: the news is that the test rows are unlike them.
    X, y = blobs
    options = {"test": (X[200:], (y[200:] + 1) % 3), "suspects": False, "random_state": 0}
    result = sureness.select(model, X[:200], y[:200], target=0.85, **options)
    assert result.validation_score >= 0.85
    assert result.verdict == "missed"


@every_strategy
def test_the_validation_rows_stop_a_strategy_but_never_steer_it(strategy, model, blobs):
    X, y = blobs
    options = {"size": 6, "strategy": strategy, "suspects": False, "random_state": 0}
    first, moved = sureness.select(model, X, y, **options), X.copy()
    moved[first.validation] *= -1
    assert np.array_equal(sureness.select(model, moved, y, **options).subset, first.subset)


@with_auto
@pytest.mark.parametrize("size", [2, 0.05])
def test_size_is_met_exactly(strategy, size, model, blobs):
    options = {"target": 0.5, "suspects": False, "random_state": 0}
    result = sureness.select(model, *blobs, size=size, strategy=strategy, **options)
    assert result.rows == result.size == (2 if size == 2 else 9)


@every_strategy
def test_pruning_follows_any_strategy(strategy, model):
    data = make_blobs(1000, centers=3 * np.eye(3, 6), cluster_std=1.2, random_state=0)
    options = {"target": "full-0.02", "strategy": strategy, "suspects": False, "random_state": 0}
    plain, pruned = (sureness.select(model, *data, prune=p, **options) for p in (False, True))
    assert "prune" in pruned.trace.stages
    assert "prune" not in plain.trace.stages
    assert pruned.reached
    assert pruned.rows <= plain.rows
    assert pruned.pruned == (pruned.rows < plain.rows)
    assert pruned.pruned or strategy != "random"


@with_auto
def test_groups_stay_whole_and_on_one_side(strategy, model, blobs):
    options = {"target": 0.85, "suspects": False, "random_state": 0}
    result = sureness.select(model, *blobs, groups=GROUPS, strategy=strategy, **options)
    assert result.reached
    for rows in (result.subset, result.pool, result.validation, result.test):
        assert np.isin(GROUPS, GROUPS[rows]).sum() == len(rows)
