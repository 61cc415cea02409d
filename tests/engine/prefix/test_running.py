"""LDA, naive Bayes, ridge and least squares: the paths that work from running sums."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB

from sureness._engine.prefix import running
from sureness._engine.prefix.algebra import add_to_scatter, inverse_root, room_to_invert

SIZES = [1, 2, 3, 4, 6, 11, 60]
WEIGHTED = [GaussianNB(), Ridge(0.1), LinearRegression()]
MODELS = [LinearDiscriminantAnalysis(), *WEIGHTED]


@pytest.fixture(params=MODELS, ids=str)
def model(request):
    return request.param


@pytest.fixture
def data(model, blobs):
    return blobs(classes=3 if is_classifier(model) else 0)


def test_agrees_with_refitting(trial, model, data, awkward):
    X = awkward(data[0])
    trial(model, X, data[1]).assert_agrees(SIZES, 1e-4 if X.dtype == np.float32 else 1e-6)


def test_ordinary_data_needs_no_refit(trial, model, data, refits):
    trial(model, *data).assert_agrees([10, 11, 60])
    assert refits == []


@pytest.mark.parametrize("offset", [1e4, 1e9])
def test_large_offsets(trial, model, data, offset):
    trial(model, data[0] + offset, data[1]).assert_agrees(SIZES, 1e-5)


@pytest.mark.parametrize("model", WEIGHTED, ids=str)
def test_weights(trial, model, data):
    weight = np.random.default_rng(0).lognormal(0, 2, size=90)
    trial(model, *data, weight=weight).assert_agrees(SIZES)


@pytest.mark.parametrize("model", MODELS[:2], ids=str)
def test_classes_that_arrive_late(trial, model, data):
    order = np.argsort(-data[1][:60], kind="stable")
    firsts = np.flatnonzero(np.diff(data[1][order])) + 1
    trial(model, *data, order=order).assert_agrees([1, 2, *np.sort(np.r_[firsts, firsts + 1]), 60])


@pytest.mark.parametrize(
    "model",
    [
        Ridge(1e-9),
        Ridge(1e4, solver="svd"),
        Ridge(fit_intercept=False),
        LinearRegression(fit_intercept=False),
        GaussianNB(var_smoothing=0.5),
    ],
    ids=str,
)
def test_parameters(trial, model, data):
    trial(model, data[0] + 3, data[1]).assert_agrees(SIZES, 1e-6)


def test_class_means_almost_on_a_line(trial):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    noise = np.repeat(rng.normal(size=(30, 2)), 3, axis=0)
    X = noise + np.array([[0, 0], [2, 1e-5], [4, 0]])[y]
    trial(LinearDiscriminantAnalysis(), X, y, order=np.arange(60)).assert_agrees([9, 30, 60])


def test_chunks_change_nothing(trial, model, data, monkeypatch):
    case, sizes = trial(model, *data), list(range(8, 61, 4))
    whole = case.scan(sizes)
    monkeypatch.setattr(running, "CHUNK_CELLS", 12)
    np.testing.assert_array_equal(case.scan(sizes), whole)
    np.testing.assert_array_equal(case.scan(sizes[::-1]), whole[::-1])


def test_running_scatter_is_the_weighted_covariance():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(20, 3)) + 1e6, rng.uniform(0.1, 2, size=20)
    scatter, mean = np.zeros((3, 3)), np.zeros(3)
    for index, row in enumerate(X):
        add_to_scatter(scatter, mean, row.copy(), weights[index], weights[:index].sum())
    expected = np.cov(X.T, aweights=weights, bias=True) * weights.sum()
    np.testing.assert_allclose(scatter, expected, atol=1e-7)


@pytest.mark.parametrize("rank", [1, 3, 5])
def test_inverse_root_gives_the_pseudo_inverse(rank):
    factor = np.random.default_rng(rank).normal(size=(rank, 5)) * [1, 2, 3, 4, 5]
    matrix = factor.T @ factor
    root, work = room_to_invert(5)
    assert inverse_root(matrix, False, root, work)[0] == rank
    root = root[:rank]
    np.testing.assert_allclose(root.T @ root, np.linalg.pinv(matrix, rtol=1e-12), atol=1e-8)
