"""Seeded problems on which a fast path is most likely to part from its estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

from sureness._core.rows import Rows

TEST_ROWS = 2_000
# Logistic regression, the default model and the only one that iterates, takes four turns in ten.
TURNS = ("logistic", "k-NN", "logistic", "LDA", "naive Bayes")
TURNS += ("logistic", "least squares", "SVM", "logistic", "ridge")
# The most rows times columns times classes, and the most columns and classes that a path takes.
MOST_CELLS = 40_000_000
WIDEST = {"LDA": 256, "least squares": 256, "ridge": 256}
MOST_CLASSES = {"SVM": 30}


@dataclass(frozen=True)
class Problem:
    family: str
    estimator: Any
    pool: Rows
    test: Rows
    description: str


def _estimator(family, rng, regression):
    strength = float(rng.choice([1e-3, 0.1, 1, 1, 1, 30, 1e4]))
    if family == "logistic":
        balance = "balanced" if rng.random() < 0.15 else None
        most_steps = int(rng.choice([100, 1_000, 1_000]))
        return LogisticRegression(C=strength, class_weight=balance, max_iter=most_steps)
    if family == "k-NN":
        kind = KNeighborsRegressor if regression else KNeighborsClassifier
        return kind(int(rng.choice([1, 3, 15])), weights=str(rng.choice(["uniform", "distance"])))
    if family == "SVM":
        return SVC(C=strength, kernel=str(rng.choice(["rbf", "linear"])))
    if family == "ridge":
        return Ridge(1 / strength)
    plain = {"LDA": LinearDiscriminantAnalysis, "naive Bayes": GaussianNB}
    return plain.get(family, LinearRegression)()


def _features(rng, centres, noise):
    """Return rows around their centres, with correlated columns of unit scale."""
    width = centres.shape[1]
    spreads = (1.0 + np.arange(width)) ** -rng.choice([0, 0.5, 1, 2])
    X = (centres + noise * rng.normal(size=centres.shape)) * spreads
    if rng.random() < 0.7:
        X = X @ np.linalg.qr(rng.normal(size=(width, width)))[0]
    return X / np.sqrt(np.mean(X**2)) + rng.choice([0, 0, 1, 5])


def make_problem(seed, most_cells=MOST_CELLS, family=None):
    rng, family = np.random.default_rng(seed), family or TURNS[seed % len(TURNS)]
    regression = family in ("least squares", "ridge") or (family == "k-NN" and rng.random() < 0.3)
    estimator = _estimator(family, rng, regression)
    while True:
        classes = 1 if regression else int(rng.choice([2, 2, 2, 3, 10, 30, 77, 150]))
        width = min(int(rng.choice([3, 10, 40, 128, 384, 768])), WIDEST.get(family, 768))
        rows = int(rng.choice([300, 1_000, 3_000, 8_000]))
        classes = min(classes, MOST_CLASSES.get(family, 150))
        if rows * width * max(classes, 10) <= most_cells and rows >= 6 * classes:
            break
    count, noise = rows + TEST_ROWS, float(rng.choice([0.1, 0.7, 1.5, 4]))
    if regression:
        X = _features(rng, np.zeros((count, width)), 1)
        signal = (X - X.mean(axis=0)) @ rng.normal(size=width)
        y, names = signal / signal.std() + noise / 2 * rng.normal(size=count), None
    else:
        shares = (1.0 + np.arange(classes)) ** -rng.choice([0, 0, 1])
        y, names = rng.choice(classes, count, p=shares / shares.sum()), np.arange(classes)
        X = _features(rng, rng.normal(size=(classes, width))[y], noise)
    scale = float(rng.choice([1e-4, 1e-2, 0.1, 0.3, 0.3, 1, 1, 1, 5, 1e3, 1e6]))
    if family == "SVM" and estimator.kernel == "linear":
        # Past this LIBSVM itself runs for minutes or hours, so there is nothing to compare with.
        scale = min(scale, float(np.sqrt(30 / estimator.C / width)))
    X *= scale * (10 ** rng.uniform(-3, 0, width) if rng.random() < 0.2 else 1)
    X = X.astype(np.float32 if rng.random() < 0.6 else np.float64)
    everything = Rows(X, y, y, names, None)
    told = f"{rows} x {width} {X.dtype}, {classes} classes, scale {scale:.0e}, noise {noise}"
    pool, test = everything.take(np.arange(rows)), everything.take(np.arange(rows, count))
    return Problem(family, estimator, pool, test, f"{' '.join(repr(estimator).split())}: {told}")
