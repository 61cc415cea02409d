"""Known populations, and the ordinary ways in which a pilot from one is spoiled.

No constant of the library was tuned on these populations. Waveform and Threenorm are Breiman's,
Loans follows Agrawal, Imielinski and Swami, and Impedance is Friedman's second problem.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

VISITS = 4


def waveform(rows, rng):
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    y, mix = rng.integers(3, size=rows), rng.random((rows, 1))
    return (mix * waves[y] + (1 - mix) * waves[(y + 1) % 3] + rng.normal(size=(rows, 21))) / 2, y


def threenorm(rows, rng):
    y, side = rng.integers(2, size=rows), rng.choice([-1, 1], (rows, 1))
    centres = np.where(y[:, None], (-1.0) ** np.arange(12), side) * 2 / np.sqrt(12)
    return centres + rng.normal(size=(rows, 12)), y


def loans(rows, rng):
    salary, loan, house = rng.uniform(20, 150, rows), *rng.uniform(0, 500, (2, rows))
    age, school, years = rng.integers([20, 0, 1], [81, 5, 31], (rows, 3)).T
    commission = np.where(salary < 75, rng.uniform(10, 75, rows), 0)
    spare = 0.67 * (salary + commission) - 0.2 * loan - 5 * school - 10 + 8 * rng.normal(size=rows)
    X = np.column_stack([salary, commission, age, school, years, house, loan])
    return X / [40, 25, 18, 1.4, 9, 140, 140], (spare > 0) * 1


def impedance(rows, rng):
    X = rng.random((rows, 6))
    ohms, hertz, henry, farad = (X[:, :4] * [100, 520 * np.pi, 1, 10] + [0, 40 * np.pi, 0, 1]).T
    y = np.hypot(ohms, hertz * henry - 1 / (hertz * farad)) + 125 * rng.normal(size=rows)
    return 3.5 * X, y


def many_classes(rows, rng):
    centres, y = np.random.default_rng(0).normal(size=(100, 16)), rng.integers(100, size=rows)
    return centres[y] + 0.9 * rng.normal(size=(rows, 16)), y


class Case(NamedTuple):
    draw: Callable[[int, Any], Any]
    model: Any
    scoring: str = "accuracy"
    rows: int = 400


CASES = {
    "Waveform, logistic": Case(waveform, LogisticRegression()),
    "Threenorm, 3-NN": Case(threenorm, KNeighborsClassifier(3, algorithm="brute")),
    "Loans, tree": Case(loans, DecisionTreeClassifier(random_state=0)),
    "Impedance, tree": Case(impedance, DecisionTreeRegressor(random_state=0), "r2"),
    "Impedance, ridge": Case(impedance, Ridge(), "r2"),
}
MANY_CLASSES = {"100 classes, LDA": Case(many_classes, LinearDiscriminantAnalysis(), rows=1_200)}


def _with_rare_class(draw):
    def rare(rows, rng):
        X, y = draw(3 * rows + 30, rng)
        usual = np.flatnonzero(y > 0)[:rows]
        chosen = np.where(rng.random(rows) < 0.04, np.resize(np.flatnonzero(y == 0), rows), usual)
        return X[chosen], (y[chosen] == 0) * 1

    return rare


RARE_CLASS = {
    name: case._replace(draw=_with_rare_class(case.draw), scoring="balanced_accuracy", rows=1_000)
    for name, case in CASES.items()
    if case.scoring == "accuracy"
}


def as_drawn(draw, rows, rng):
    return draw(rows, rng)


def near_copies(draw, rows, rng):
    X, y = draw(-(-rows // VISITS), rng)
    subject = np.arange(rows) // VISITS
    return X[subject] + 0.05 * rng.normal(size=(rows, X.shape[1])), y[subject]


def visits(draw, rows, rng):
    """Half of each subject's columns are measured anew, too loosely for near copies."""
    X, y = near_copies(draw, rows, rng)
    return X + (np.arange(X.shape[1]) % 2) * 0.5 * rng.normal(size=X.shape), y


def wrong_labels(draw, rows, rng):
    X, y = draw(rows, rng)
    return X, np.where(rng.random(rows) < 0.15, draw(rows, rng)[1], y)


def changed_rule(draw, rows, rng):
    X, y = draw(rows, rng)
    return X, (y + 1) % (y.max(initial=1) + 1) if y.dtype.kind == "i" else 900 - y


def abrupt_drift(draw, rows, rng):
    parts = draw(rows - rows // 6, rng), changed_rule(draw, rows // 6 + 50, rng)
    return tuple(np.concatenate(pair)[:rows] for pair in zip(*parts, strict=True))


def _fading(weight):
    def collect(draw, rows, rng):
        X, y = draw(rows, rng)
        return X, np.where(rng.random(rows) < weight(rows), draw(rows, rng)[1], y)

    return collect


def _converted(change):
    def collect(draw, rows, rng):
        X, y = draw(rows, rng)
        return change(X), y

    return collect


def as_collected(X, y, rng):
    return X, np.arange(len(y))


def repeated(X, y, rng):
    rows = rng.permutation(np.r_[np.arange(len(y)), rng.choice(len(y), len(y) // 2)])
    return X[rows], rows


def shuffled(X, y, rng):
    return X[rows := rng.permutation(len(y))], rows


def sorted_by_label(X, y, rng):
    return X[rows := y.argsort(kind="stable")], rows


def numbered_and_sorted(X, y, rng):
    X, rows = sorted_by_label(X, y, rng)
    return np.column_stack([np.arange(1, len(y) + 1), X]), rows


def with_subject_ids(X, y, rng):
    frame = pd.DataFrame(X).add_prefix("x").assign(patient_id=np.arange(len(y)) // VISITS)
    return frame.iloc[rows := rng.permutation(len(y))], rows


def with_the_label_again(X, y, rng):
    again = 3 * rng.permutation(y.max() + 1)[y] if y.dtype.kind == "i" else (y / 100).round(3)
    return np.column_stack([X, again]), np.arange(len(y))


class Way(NamedTuple):
    """How rows are collected, how their file is saved, and what new cases are like.

    `save` returns the features as the user has them, and the collected row behind each of them.
    """

    collect: Callable[..., Any] = as_drawn
    save: Callable[..., Any] = as_collected
    new: Callable[..., Any] = as_drawn
    cases: dict[str, Case] = CASES


def _everywhere(change):
    return Way(_converted(change), new=_converted(change))


WAYS = {
    "clean": Way(),
    "repeated rows": Way(save=repeated),
    "near copies": Way(near_copies, shuffled),
    "a repeated id": Way(visits, with_subject_ids, visits),
    "a running id, sorted": Way(save=numbered_and_sorted),
    "sorted rows": Way(save=sorted_by_label),
    "the label again": Way(save=with_the_label_again),
    "abrupt drift": Way(abrupt_drift, new=changed_rule),
    "slow drift": Way(_fading(lambda rows: np.linspace(0, 0.4, rows)), new=_fading(lambda _: 0.4)),
    "wrong labels": Way(wrong_labels),
    "a rare class": Way(cases=RARE_CLASS),
    "scale 1e-4": _everywhere(lambda X: 1e-4 * X),
    "scale 1e6": _everywhere(lambda X: 1e6 * X),
    "float32": _everywhere(lambda X: X.astype(np.float32)),
    "100 classes": Way(cases=MANY_CLASSES),
}
