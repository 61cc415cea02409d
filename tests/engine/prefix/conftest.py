"""Compare a fast path with scikit-learn, fitted afresh on each prefix."""

import warnings

import numpy as np
import pytest
from sklearn.base import clone, is_classifier

from sureness._core.rows import Rows
from sureness._engine.prefix import self_check
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.paths import fast_path


class Trial:
    """One split, with the last third of the rows as its test rows, and one order of its pool."""

    def __init__(self, estimator, X, y, *, weight=None, order=None, seed=0):
        classes, truth = None, y
        if is_classifier(estimator):
            classes, truth = np.unique(y, return_inverse=True)
        rows = Rows(X, y, truth, classes, weight)
        cut = 2 * len(y) // 3
        self.estimator = estimator
        self.pool, self.test = rows.take(np.arange(cut)), rows.take(np.arange(cut, len(y)))
        self.order = np.random.default_rng(seed).permutation(cut) if order is None else order
        self.scorer = fast_path(estimator, self.pool, self.test)

    def follow(self):
        return self.scorer.follow(self.order, 0)

    def refit(self, size, queries=None):
        """Return scikit-learn's predictions, or None where it raises."""
        queries = self.test if queries is None else queries
        subset = self.pool.take(self.order[:size])
        weights = {} if subset.weight is None else {"sample_weight": subset.weight}
        with warnings.catch_warnings(action="ignore"):
            try:
                model = clone(self.estimator).fit(subset.X, subset.y, **weights)
                return queries.encode(model.predict(queries.X))
            except (ValueError, IndexError):
                return None

    def scan(self, sizes, allowed_misses=None, prefixes=None):
        """Return each size's predictions; None where it is unfittable, "abandoned" where so."""
        prefixes = prefixes or self.follow()
        sizes = np.asarray(sizes)
        answers = []
        while len(answers) < len(sizes):
            fits = prefixes.on_test(sizes[len(answers) :], allowed_misses)
            assert len(fits.fitted) == len(fits.predictions) > 0
            for index, fitted in enumerate(fits.fitted):
                if fitted and fits.abandoned is not None and fits.abandoned[index]:
                    answers.append("abandoned")
                else:
                    answers.append(fits.predictions[index].copy() if fitted else None)
        return answers

    def assert_agrees(self, sizes, tolerance=1e-7):
        """Check `sizes` against scikit-learn, both rising and falling."""
        assert self.scorer is not None
        rising, falling = self.scan(sizes), self.scan(sizes[::-1])[::-1]
        for size, added, removed in zip(sizes, rising, falling, strict=True):
            expected = self.refit(size)
            assert (added is None) == (removed is None) == (expected is None), size
            if expected is not None:
                np.testing.assert_array_equal(added, removed, err_msg=f"size {size}")
                atol = tolerance * np.abs(expected).max()
                np.testing.assert_allclose(added, expected, 0, atol, err_msg=f"size {size}")


@pytest.fixture
def trial():
    return Trial


@pytest.fixture
def blobs():
    def make(rows=90, width=4, classes=3, seed=0, spread=1.0):
        """Overlapping Gaussian classes or, for `classes=0`, a noisy linear target."""
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, width)) * spread
        if not classes:
            return X, X @ rng.normal(size=width) + rng.normal(size=rows)
        y = rng.integers(classes, size=rows)
        return X + rng.normal(size=(classes, width))[y], y

    return make


@pytest.fixture
def refits(monkeypatch):
    """The sizes that a fast path left to scikit-learn, but for its one check of itself."""
    sizes, refit, agrees = [], DenseSplit.refit, self_check._agrees

    def uncounted(*arguments):
        before, verdict = len(sizes), agrees(*arguments)
        del sizes[before:]
        return verdict

    def counted(split, rows):
        sizes.append(len(rows))
        return refit(split, rows)

    monkeypatch.setattr(DenseSplit, "refit", counted)
    monkeypatch.setattr(self_check, "_agrees", uncounted)
    return sizes


def one_hot(X, rng):
    return np.c_[X[:, 0], np.eye(4)[rng.integers(4, size=len(X))]]


AWKWARD = {
    "plain": lambda X, rng: X,
    "ties on a grid": lambda X, rng: np.round(X).astype(int),
    "flags": lambda X, rng: X > 0,
    "repeated rows": lambda X, rng: X[rng.integers(8, size=len(X))],
    "constant columns": lambda X, rng: np.c_[X, np.full(len(X), 0.1), np.zeros(len(X))],
    "collinear": lambda X, rng: np.c_[X, X[:, 0] + X[:, 1], X[:, 0]],
    "nearly collinear": lambda X, rng: np.c_[X, X[:, 0] + 1e-5 * rng.normal(size=len(X))],
    "one-hot": one_hot,
    "one-hot float32": lambda X, rng: one_hot(X, rng).astype(np.float32),
    "wider than long": lambda X, rng: np.c_[X, rng.normal(size=(len(X), 40))],
    "unlike scales": lambda X, rng: X * [1e-5, 1e-2, 1, 3],
    "tiny": lambda X, rng: X * 1e-9,
    "column-major": lambda X, rng: np.asfortranarray(X),
}


@pytest.fixture(params=AWKWARD)
def awkward(request):
    """Turn four ordinary columns into a table of a kind that trips running sums and solvers."""
    return lambda X: AWKWARD[request.param](X, np.random.default_rng(1))
