from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone

import sureness

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def small_problem(seed):
    rng, y = np.random.default_rng(seed), np.arange(39) % 2
    return rng.normal(size=(39, 4)) + y[:, np.newaxis], y


def brute_force(model, X, y, result, units):
    """Return the fewest rows of any union of `units` that passes."""
    unions = (
        np.sort(np.concatenate(choice))
        for count in range(1, len(units) + 1)
        for choice in combinations(units, count)
    )
    held_out = result.validation
    for rows in sorted(unions, key=len):
        hits = model.fit(X[rows], y[rows]).predict(X[held_out]) == y[held_out]
        if hits.mean() >= result.threshold - 1e-12:
            return len(rows)
    return None


@pytest.mark.parametrize("grouped", [False, True])
def test_the_exhaustive_minimum_is_that_of_brute_force(grouped, model):
    groups = np.repeat(np.arange(21), np.tile([1, 2, 3], 7))[:39] if grouped else None
    options = {"validation_size": 26, "test_size": 4, "suspects": False, "groups": groups}
    minima, improved = set(), 0
    for seed in range(6):
        X, y = small_problem(seed)
        result = sureness.select(
            model, X, y, target="full", strategy="random", exhaustive=600, random_state=0, **options
        )
        unit = result.pool if groups is None else groups[result.pool]
        units = [result.pool[unit == value] for value in np.unique(unit)]
        fewest, bounds = brute_force(clone(model), X, y, result, units), result.sureness_bounds
        assert result.rows == bounds.fewest_rows == fewest
        assert bounds.exact
        assert bounds.tight
        assert bounds.lower == bounds.upper == 1 - fewest / result.pool_rows
        minima.add(fewest)
        improved += result.strategy == "exhaustive"
    assert improved
    assert len(minima) > 1


def test_exhaustion_stops_at_the_last_size_that_fits_its_allowance(model):
    options = {"validation_size": 26, "test_size": 4, "suspects": False, "random_state": 0}
    X, y = small_problem(0)
    # Of 9 rows there are 36 pairs, 84 triples and 126 sets of four.
    result = sureness.select(model, X, y, target=1.0, strategy="random", exhaustive=245, **options)
    bounds = result.sureness_bounds
    assert (bounds.fewest_rows, bounds.lower, bounds.exact, bounds.tight) == (4, None, False, False)
    assert bounds.upper == pytest.approx(1 - 4 / 9)


@pytest.mark.parametrize(
    ("target", "scoring", "classes"),
    [
        (0.6, "accuracy", 1),
        (0.61, "accuracy", 2),
        (0.95, "accuracy", 3),
        (0.6, "balanced_accuracy", 2),
        (0.95, "f1_macro", 1),
        ("0.61 & recall(2)>=0.5", "accuracy", 2),
        ("recall(1)>=0.5 & recall(2)>=0.5", "accuracy", 2),
        ("recall(1)>=0.5 | recall(2)>=0.5", "accuracy", 1),
    ],
)
def test_the_upper_bound_counts_the_classes_that_a_target_needs(target, scoring, classes, model):
    y = np.repeat([0, 1, 2], [60, 30, 10])
    X = y[:, np.newaxis] + np.linspace(0, 0.1, 100)[:, np.newaxis]
    options = {"strategy": "random", "suspects": False, "epsilon": 0.02, "random_state": 0}
    result = sureness.select(model, X, y, target=target, scoring=scoring, **options)
    bounds = result.sureness_bounds
    assert (bounds.fewest_rows, result.rows) == (classes, 3)
    assert (bounds.lower, bounds.upper) == (1 - 3 / 60, 1 - classes / 60)
    assert (bounds.tight, bounds.exact) == (classes >= 2, classes == 3)
