"""The logistic path, against scikit-learn run to a tight tolerance."""

import warnings

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from sureness._engine.prefix.dense import dense_split
from sureness._engine.prefix.logistic import Logistic
from sureness._engine.prefix.logistic_loss import relative_gap
from sureness._engine.prefix.paths import fast_path
from tests.versions import SCIKIT_LEARN

SIZES = [1, 2, 3, 4, 6, 10, 25, 26, 60]


def optimum(trial, size):
    """Return the probabilities of every class on the test rows, or None if there is no fit."""
    subset = trial.pool.take(trial.order[:size])
    if len(set(subset.truth)) < 2:
        return None
    tight = clone(trial.estimator).set_params(solver="newton-cg", tol=1e-10, max_iter=10_000)
    with warnings.catch_warnings(action="ignore"):
        tight.fit(subset.X.astype(float), subset.y, sample_weight=subset.weight)
    chances = np.zeros((len(trial.pool.classes), len(trial.test)))
    chances[np.unique(subset.truth)] = tight.predict_proba(trial.test.X.astype(float)).T
    return chances


def assert_optimal(trial, sizes=SIZES, tolerance=1e-3):
    path = fast_path(trial.estimator, trial.pool, trial.test, confident=True)
    assert path.name == "logistic"
    expected = {size: optimum(trial, size) for size in sizes}
    for way in (sizes, sizes[::-1]):
        prefixes, left = path.follow(trial.order, 0), np.array(way)
        while len(left):
            fits = prefixes.on_test(left)
            for index, size in enumerate(left[: len(fits.fitted)]):
                assert fits.fitted[index] == (expected[size] is not None), size
                if fits.fitted[index]:
                    found = fits.confidences.probabilities[index]
                    np.testing.assert_allclose(found, expected[size], atol=tolerance)
                    chosen = expected[size][fits.predictions[index], np.arange(len(trial.test))]
                    assert (chosen >= expected[size].max(axis=0) - 2 * tolerance).all()
            left = left[len(fits.fitted) :]
    return path


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "parameters",
    [{}, {"C": 0.01}, {"C": 10}, {"fit_intercept": False}, {"class_weight": "balanced"}],
    ids=str,
)
@pytest.mark.parametrize("weighted", [False, True])
def test_it_finds_the_optimum(trial, blobs, classes, parameters, weighted):
    X, y = blobs(classes=classes)
    weight = np.random.default_rng(0).uniform(0.1, 2, len(y)) if weighted else None
    tried = trial(LogisticRegression(**parameters), X, y, weight=weight)
    if weighted and "class_weight" in parameters and SCIKIT_LEARN < (1, 7):
        # It balances the rows' count, not their weight, so the path steps aside.
        assert fast_path(tried.estimator, tried.pool, tried.test, confident=True) is None
    else:
        assert_optimal(tried)


@pytest.mark.parametrize("weights", [{"fig": 4.0}, {"fig": 0.5, "pear": 3}])
def test_class_weights_go_by_name(trial, blobs, weights):
    X, y = blobs(classes=2)
    assert_optimal(trial(LogisticRegression(class_weight=weights), X, np.array(["pear", "fig"])[y]))


@pytest.mark.parametrize("classes", [2, 3])
def test_awkward_tables(trial, blobs, awkward, classes):
    X, y = blobs(classes=classes)
    one = trial(LogisticRegression(), awkward(X), y)
    if one.pool.X.std() < 1e-6:  # scikit-learn never leaves its start
        assert one.scorer is None
    else:
        assert_optimal(one, [4, 9, 60], tolerance=5e-3)


def test_one_hot_columns_are_packed_to_the_same_end(trial):
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(30)[rng.integers(30, size=6_000)] for _ in range(4)])
    y = X @ rng.normal(size=120) + rng.logistic(size=len(X)) > 0
    assert assert_optimal(trial(LogisticRegression(), X, y), [30, 500, 4_000]).pool is not None


def test_a_size_is_abandoned_only_if_it_misses_too_often(trial, blobs):
    one = trial(LogisticRegression(), *blobs(rows=900, width=20, classes=8, spread=2.0))
    sizes = np.arange(150, 600, 30)
    misses = np.array([(said != one.test.truth).sum() for said in one.scan(sizes)])
    allowed = int(misses.min()) + 1
    abandoned = np.array([isinstance(said, str) for said in one.scan(sizes, allowed)])
    assert abandoned.any() and (misses[abandoned] > allowed).all()


@pytest.mark.parametrize(
    "estimator, scale",
    [
        (LogisticRegression(), 1_000),  # lbfgs stops far short of the optimum here
        (LogisticRegression(), 1e-4),  # and here it hardly starts
        (LogisticRegression(C=1e6), 1),
        (LogisticRegression(max_iter=5), 1),
        (LogisticRegression(solver="liblinear"), 1),  # it penalises the intercept
        (LogisticRegression(class_weight={0: 2}), 1),
    ],
)
def test_what_is_another_problem_is_refitted(trial, blobs, estimator, scale):
    X, y = blobs()
    assert trial(estimator, X * scale, y).scorer is None


def many_classes(dtype):
    """Classes that a first step from zero overshoots, to where the loss has no curvature left."""
    rng, spreads = np.random.default_rng(2), 1 / np.sqrt(1 + np.arange(128))
    centres, y = rng.normal(size=(60, 128)) * spreads, rng.integers(60, size=3_500)
    X = centres[y] + 0.7 * rng.normal(size=(3_500, 128)) * spreads
    return (X * 6.5 / np.sqrt((X**2).sum(axis=1).mean())).astype(dtype), y


def test_many_classes_in_float32_reach_the_optimum(trial, refits):
    one = trial(LogisticRegression(max_iter=1_000), *many_classes(np.float32))
    refits.clear()
    [ours] = one.scan([len(one.pool)])
    assert not refits and (ours == one.refit(len(one.pool))).mean() >= 0.999


@pytest.mark.parametrize("scale", [1e-4, 1, 30])
@pytest.mark.parametrize("offset", [0, 5])
def test_the_gap_is_never_less_than_the_true_one(blobs, scale, offset):
    X, y = blobs(rows=200, classes=4)
    X, rng = (X + offset) * scale, np.random.default_rng(0)
    rows, counts = np.c_[X, np.ones(len(X))], np.bincount(y).astype(float)
    tight = LogisticRegression(solver="newton-cg", tol=1e-13, max_iter=1_000)
    with warnings.catch_warnings(action="ignore"):
        best = np.c_[tight.fit(X, y).coef_, tight.intercept_]

    def objective(lines):
        loss = log_loss(y, softmax(rows @ lines.T, axis=1), normalize=False)
        return loss + (lines[:, :-1] ** 2).sum() / 2

    def gap(lines):
        reach = (rows**2).sum(axis=1).max()
        return relative_gap(lines, rows, None, y, np.ones(len(y)), counts, 1.0, reach)[0]

    gain = -counts @ np.log(counts / len(y)) - objective(best)
    assert gap(best) < 1e-5
    for moved in ([1, 1, 1, 1, 1], [0, 0, 0, 0, 1], [1, 0, 0, 0, 0]):
        for share in (0.05, 1, 20):
            lines = best + share * np.abs(best).mean(axis=0) * moved * rng.normal(size=best.shape)
            true = (objective(lines) - objective(best)) / min(objective(best), gain)
            assert gap(lines) >= min(true, 0.1)


def test_a_size_that_the_solver_cannot_finish_is_scikit_learns(trial, blobs, refits):
    X, y = blobs()
    one = trial(LogisticRegression(), (X * [1e7, 1, 1e7, 1e-3] + 1e7).astype(np.float32), y)
    one.scorer = Logistic(dense_split(one.estimator, one.pool, one.test), np.ones(3))
    with warnings.catch_warnings(action="ignore"):
        [ours] = one.scan([60])
    assert refits == [60] and (ours == one.refit(60)).all()


def test_a_faint_signal_is_left_to_scikit_learn(trial, blobs, refits):
    one = trial(LogisticRegression(C=1e-6), *blobs())
    refits.clear()
    one.assert_agrees([60])
    assert refits == [60, 60]
