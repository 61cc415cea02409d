"""Columns that restate the label, or number the rows, are left out."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sureness
from sureness._core.problem import Problem
from tests.core.leaks.tables import (
    frame,
    is_untouched,
    left_out,
    tosses,
)

RNG = np.random.default_rng(5)
OF_CLASSES = {
    "names": lambda y: np.array(["cat", "dog", "eel"])[y],
    "codes": lambda y: np.array([30, 10, 20])[y],
    "with gaps": lambda y: np.where(RNG.random(len(y)) < 0.3, np.nan, y),
    "a few mended": lambda y: np.where(np.arange(len(y)) == 7, (y + 1) % 3, y),
    "with noise": lambda y: y + 0.1 * RNG.normal(size=len(y)),
    "codes with noise": lambda y: 50 * y + 0.1 * RNG.normal(size=len(y)),
}
OF_NUMBERS = {
    "units": lambda y: (y * 1.8 + 32).round(2),
    "logarithm": np.log,
    "rank": lambda y: y.argsort().argsort(),
}


@pytest.mark.parametrize("restate", OF_CLASSES.values(), ids=OF_CLASSES)
def test_a_column_that_restates_the_classes_is_left_out(restate):
    X, y = tosses(300)[0], np.random.default_rng(1).integers(3, size=300)
    assert left_out(frame(X, again=restate(y)), y) == ("again",)
    assert left_out(frame(X, again=restate(y)), y, keep=["again"]) == ()


@pytest.mark.parametrize("restate", OF_NUMBERS.values(), ids=OF_NUMBERS)
def test_a_column_that_restates_a_number_is_left_out(restate):
    X, y = tosses()[0], np.random.default_rng(1).lognormal(size=200)
    assert left_out(frame(X, again=restate(y)), y, [Ridge()]) == ("again",)
    assert left_out(frame(X, strong=y + 0.2 * X[:, 0]), y, [Ridge()]) == ()


def test_a_formula_may_be_a_curve_of_one_column():
    X = tosses()[0]
    assert left_out(X, np.exp(X[:, 0])) == ()


def test_the_label_in_dummies_or_in_being_empty_is_left_out():
    X, y = tosses(300)[0], np.random.default_rng(1).integers(4, size=300)
    dummies = {f"is_{n}": (y == n) * 1 for n in range(4)}
    assert left_out(frame(X, **dummies), y) == tuple(dummies)
    assert left_out(frame(X, milk=dummies["is_0"]), y) == ()
    ended = np.where(y == 0, RNG.choice(["price", "moved", "other"], 300), None)
    assert left_out(frame(X, why_left=ended), y == 0) == ("why_left",)
    mostly = np.where(RNG.random(300) < 0.9, ended, None)
    assert left_out(frame(X, why_left=mostly), y == 0) == ("why_left",)
    status = np.array(["lapsed", "ported", "active", "renewed"])[y]
    assert left_out(frame(X, status=status), y < 2) == ("status",)
    assert left_out(frame(X, refund=(y == 0) * RNG.gamma(1, 30, 300)), y == 0) == ("refund",)


def test_a_number_of_the_rows_is_left_out():
    X, y = tosses(300)
    y = np.sort(y)
    some = np.sort(RNG.choice(5000, 300, replace=False))
    for numbers in (np.arange(1, 301), some):
        shuffled = RNG.permutation(300)
        assert left_out(np.column_stack([numbers, X])[shuffled], y[shuffled]) == ("x0",)
    assert left_out(frame(X, income=RNG.permutation(some)), y) == ()
    assert left_out(frame(X, dose=np.arange(300)), np.sin(np.arange(300) / 9) + X[:, 0]) == ()


def test_keep_refuses_a_column_that_is_not_there():
    with pytest.raises(sureness.InputError, match="keep names 'c9', which X lacks"):
        Problem.of(frame(tosses()[0]), tosses()[1], {"keep": ["c9"]})


@pytest.mark.parametrize(
    "column",
    [
        lambda y, rng: np.where(y * (rng.random(len(y)) < 0.93), "Cancelled", "Active"),
        lambda y, rng: np.where(y, rng.integers(900, size=len(y)), -1),
        lambda y, rng: np.where(y, rng.integers(900, size=len(y)), 2_900_000).astype("M8[D]"),
        lambda y, rng: [f"C{n}" for n in 10 * y + rng.integers(10, size=len(y))],
    ],
    ids=["a stale status", "a filler", "a far date", "twenty codes"],
)
def test_a_column_that_a_class_fills_its_own_way_is_left_out(column):
    X, y = tosses(600)
    problem = Problem.of(frame(X, later=column(y, np.random.default_rng(1))), y)
    assert list(problem.left_out.columns.values()) == ["later"] and problem.groups is None


def test_a_symptom_that_all_of_a_few_sick_have_stays():
    X, y = tosses(600)[0], np.arange(600) % 15 == 0
    fever = y | (np.random.default_rng(1).random(600) < 0.1)
    assert is_untouched(Problem.of(frame(X, fever=fever * 1), y))
