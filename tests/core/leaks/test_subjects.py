"""Near copies, repeated ids and slow series become groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import sureness
from sureness._core.problem import Problem
from tests.core.leaks.tables import (
    frame,
    is_untouched,
    same_partition,
    sentences,
    tosses,
)


@pytest.mark.parametrize(
    ("subjects", "columns", "noise"),
    [(150, 4, 0.01), (150, 12, 0.1), (150, 200, 0.3), (1500, 8, 0.02)],
)
def test_near_copies_are_groups(subjects, columns, noise):
    (X, y), rng = tosses(subjects, columns), np.random.default_rng(1)
    rows = rng.permutation(np.repeat(np.arange(subjects), rng.integers(1, 7, subjects)))
    problem = Problem.of(X[rows] + noise * rng.normal(size=(len(rows), columns)), y[rows])
    assert len(set(zip(problem.groups, rows, strict=True))) <= 1.01 * subjects
    assert problem.groups.max() >= 0.97 * subjects


def test_texts_that_differ_in_a_greeting_are_groups():
    rows, greetings = np.repeat(np.arange(100), 3), ["Hi, ", "Hello! ", "HEY "] * 100
    texts = [hello + text for hello, text in zip(greetings, sentences(100)[rows], strict=True)]
    assert same_partition(Problem.of(texts, tosses(100)[1][rows]).groups, rows)


@pytest.mark.parametrize("rows", [65, 300])
@pytest.mark.parametrize("seed", range(5))
def test_rows_that_share_their_categories_are_no_near_copies(rows, seed):
    X, y = tosses(rows, 3, seed)
    soil = np.array(["clay", "loam", "sand"])[tosses(rows, seed=seed + 9)[1] + y]
    assert is_untouched(Problem.of(frame(np.exp(2 * X + y[:, None]), soil=soil), y))


@pytest.mark.parametrize("centres", [2, 10, 100])
def test_tight_classes_are_no_near_copies(centres):
    X, y = datasets.make_blobs(1000, 8, centers=centres, cluster_std=0.2, random_state=0)
    assert is_untouched(Problem.of(X, y, task="classification"))


@pytest.mark.parametrize(
    "name_and_ids",
    [
        ("patient_id", lambda n: 1000 + n),
        ("Subject", lambda n: [f"S{one:03}" for one in n]),
        ("customerId", lambda n: pd.Categorical(n.astype(str))),
        ("email", lambda n: [f"patient.number.{one}@example.org" for one in n]),
        ("whose", lambda n: n * 37 % 101),
    ],
)
def test_a_repeated_id_becomes_the_groups(name_and_ids):
    (name, ids), patient = name_and_ids, np.repeat(np.arange(100), 10)
    X, y = frame(tosses(1000)[0], **{name: ids(patient)}), tosses(100, seed=1)[1][patient]
    assert same_partition(Problem.of(X, y).groups, patient)
    assert is_untouched(Problem.of(X, y, {"keep": name}))
    assert is_untouched(Problem.of(X, y, {"time": "file"}))


def test_ids_that_cross_are_asked_about_and_of_nested_ones_the_widest_counts():
    (X, y), rows = tosses(600), np.arange(600)
    with pytest.raises(sureness.InputError, match=r"'item_id', 'user_id'.*groups.*keep"):
        Problem.of(frame(X, user_id=rows // 10, item_id=rows % 37), y)
    problem = Problem.of(frame(X, visit_id=rows // 2, patient_id=rows // 10), y)
    assert same_partition(problem.groups, rows // 10) and len(problem.left_out.columns) == 2


def test_a_customer_s_own_figures_in_a_joined_table_mark_the_customer():
    rng = np.random.default_rng(0)
    customer = rng.integers(300, size=1000)
    fee, y = rng.gamma(9, 5, 300)[customer], rng.integers(2, size=300)[customer]
    X = pd.DataFrame({"minutes": rng.gamma(2, 9, 1000), "fee": fee})
    assert same_partition(Problem.of(X, y ^ (rng.random(1000) < 0.07)).groups, customer)


def test_stores_seats_and_sorted_measurements_are_features():
    rng = np.random.default_rng(0)
    store, row, visits = rng.integers([40, 30, 90], size=(1500, 3)).T
    X = pd.DataFrame({"store_id": store, "row": row, "visits": visits})
    y = rng.normal(size=40)[store] * 9 + row + visits + rng.normal(size=1500)
    assert is_untouched(Problem.of(X, y))
    assert is_untouched(Problem.of(X.iloc[y.argsort()], np.sort(y)))


def test_copies_of_one_class_leave_it_spread_over_the_file():
    X, y = tosses(600)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(600), 1 + 4 * y))
    kept = Problem.of(X[rows], y[rows]).rows.y
    assert len(kept) == 600 and abs(kept[:300].mean() - kept[300:].mean()) < 0.12


def test_test_rows_that_are_rounded_training_rows_are_left_out():
    X, y = tosses(900, 3)
    X = 30 * X
    X[:, 0] = X[:, 0].round()
    problem = Problem.of(X[:800], y[:800], {"test": (X[600:].round(), y[600:])})
    assert 90 <= len(problem.test) <= 105


def test_a_slow_series_is_kept_in_blocks():
    walks = np.random.default_rng(0).normal(size=(1000, 5)).cumsum(axis=0)
    X, y = walks[:, :4], np.sin(walks[:, 4] / 3) > 0
    groups = Problem.of(X, y).groups
    assert (np.diff(groups) >= 0).all() and 9 <= groups.max() <= 30
    assert is_untouched(Problem.of(X, y, {"time": "file"}))
    grid = np.linspace(0, 9, 500)
    assert is_untouched(Problem.of(np.column_stack([grid, np.cos(grid)]), np.sin(grid)))


@pytest.mark.parametrize("classes", [True, False])
def test_batches_with_one_label_each_are_groups_whatever_their_name(classes):
    rng = np.random.default_rng(0)
    centres, batch = rng.normal(size=(25, 5)), rng.integers(25, size=1000)
    y = rng.integers(2, size=25) if classes else rng.normal(size=25)
    X = frame(centres[batch] + rng.normal(size=(1000, 5)), oven=[f"K{n}" for n in batch])
    assert same_partition(Problem.of(X, y[batch]).groups, batch)
