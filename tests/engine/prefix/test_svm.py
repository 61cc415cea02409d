import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from sureness._engine.prefix import svm
from sureness._engine.prefix.svm_scan import SCALE, gamma_of
from sureness._engine.prefix.svm_solver import decay

SIZES = [1, 2, 3, 4, 6, 11, 30, 60]
both_kernels = pytest.mark.parametrize("kernel", ["linear", "rbf"])


@both_kernels
def test_agrees_with_refitting(trial, blobs, kernel, awkward):
    X, y = blobs()
    trial(SVC(kernel=kernel), awkward(X), y).assert_agrees(SIZES)


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(C=0.01),
        SVC(C=100, gamma="auto"),
        SVC(gamma=5.0),
        SVC(tol=1e-6),
        SVC(kernel="linear", C=0.001),
        SVC(kernel="linear", C=30),
    ],
    ids=str,
)
@pytest.mark.parametrize("classes", [2, 5])
def test_parameters(trial, blobs, estimator, classes):
    trial(estimator, *blobs(classes=classes)).assert_agrees([2, 5, 12, 60])


@both_kernels
def test_weights(trial, blobs, kernel):
    weight = np.random.default_rng(0).lognormal(size=90)
    trial(SVC(kernel=kernel), *blobs(), weight=weight).assert_agrees(SIZES)


# LIBSVM itself may never finish on a linear kernel much farther out.
@pytest.mark.parametrize(
    "kernel, offset", [("linear", 30), ("rbf", 1e3), ("rbf", 1e6), ("rbf", 1e9)]
)
def test_large_offsets(trial, blobs, kernel, offset):
    X, y = blobs()
    trial(SVC(kernel=kernel), X + offset, y).assert_agrees(SIZES)


@both_kernels
@pytest.mark.parametrize("most_rows", [svm.MOST_ROWS, 1])
def test_classes_that_arrive_late(trial, blobs, monkeypatch, kernel, most_rows):
    monkeypatch.setattr(svm, "MOST_ROWS", most_rows)
    X, y = blobs(classes=4)
    order = np.argsort(-y[:60], kind="stable")
    firsts = np.flatnonzero(np.diff(y[order])) + 1
    sizes = [1, *np.sort(np.r_[firsts, firsts + 1]), 60]
    trial(SVC(kernel=kernel), X, y, order=order).assert_agrees(sizes)


@both_kernels
def test_sizes_on_both_sides_of_the_table(trial, monkeypatch, kernel):
    monkeypatch.setattr(svm, "MOST_ROWS", 300)
    X, y = load_digits(return_X_y=True)
    trial(SVC(kernel=kernel), X[:600] / 16, y[:600]).assert_agrees([20, 128, 129, 300, 301])


@both_kernels
def test_rows_on_the_boundary_go_where_libsvm_sends_them(trial, refits, kernel):
    # The queries cross the boundary in steps finer than LIBSVM's distance from the optimum.
    X, y = load_iris(return_X_y=True)
    X, y = minmax_scale(X)[50:], y[50:]
    order, shares = np.random.default_rng(0).permutation(100), np.linspace(0, 1, 5000)[:, None]
    line = shares * X[y == 1].mean(axis=0) + (1 - shares) * X[y == 2].mean(axis=0)
    case = trial(
        SVC(kernel=kernel, C=3), np.r_[np.tile(X, (100, 1)), line], np.tile(y, 150), order=order
    )
    sizes = list(range(10, 101, 15))
    case.assert_agrees(sizes)
    assert refits == []
    answers = case.scan(sizes)
    case.estimator = SVC(kernel=kernel, C=3, tol=1e-9)
    assert not np.array_equal(answers, [case.refit(size) for size in sizes])


def test_a_solver_that_gives_up_leaves_the_size_to_scikit_learn(trial, blobs, refits):
    X, y = blobs(classes=2, spread=5)
    case = trial(SVC(kernel="linear", C=300), X, y)
    np.testing.assert_array_equal(case.scan([30]), [case.refit(30)])
    assert refits == [30]


def test_decay_is_the_exponential():
    exponents = np.r_[np.linspace(0, 50, 501), 1e300]
    np.testing.assert_allclose([decay(x) for x in exponents], np.exp(-exponents), 0, 1e-11)


def test_gamma_follows_the_rows_variance():
    X = np.random.default_rng(0).normal(size=(7, 3)) + 1e6
    assert gamma_of(X, SCALE) == pytest.approx(1 / (3 * X.var()), rel=1e-9)
    assert gamma_of(np.ones((2, 2)), SCALE) == 1
