import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from sureness._engine.prefix import neighbors
from sureness._engine.prefix.neighbors_screen import Screen


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("kind, classes", [(KNeighborsClassifier, 3), (KNeighborsRegressor, 0)])
def test_agrees_with_refitting(trial, blobs, kind, classes, k, weights):
    case = trial(kind(k, weights=weights), *blobs(classes=classes))
    case.assert_agrees([1, 2, 3, 4, 5, 9, 33, 34, 60])


def test_agrees_across_chunks_and_tiles(trial, blobs):
    case = trial(KNeighborsClassifier(3), *blobs(rows=1800, width=20, classes=5, spread=3))
    case.assert_agrees([100, 1023, 1024, 1025, 1200])


def test_distances_that_float32_cannot_tell_apart_are_ranked_exactly(trial, blobs):
    X, y = blobs()
    X[::2] += 1e7  # two far clusters: no centre is near both
    trial(KNeighborsClassifier(3, algorithm="kd_tree"), X, y).assert_agrees([10, 30, 60])


@pytest.mark.parametrize("scale", [1e-25, 1e13])
def test_extreme_scales(trial, blobs, scale):
    X, y = blobs()
    trial(KNeighborsClassifier(3, algorithm="kd_tree"), X * scale, y).assert_agrees([10, 60])


def test_rows_at_distance_zero_take_all_the_weight(trial, blobs):
    X, y = blobs(classes=0)
    X[60:70] = X[10:20] = X[:10]
    estimator = KNeighborsRegressor(4, weights="distance", algorithm="kd_tree")
    case = trial(estimator, X, y)
    np.testing.assert_allclose(case.scan([60])[0][:10], (y[:10] + y[10:20]) / 2)


def by_the_tie_rule(case, size, k):
    rows = case.order[:size]
    distances = ((case.test.X[:, None] - case.pool.X[rows]) ** 2).sum(axis=2)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return [np.bincount(labels).argmax() for labels in case.pool.truth[rows][nearest]]


@pytest.mark.parametrize("k", [1, 2, 5])
def test_ties_go_to_the_earlier_row_and_the_first_class(trial, k):
    rng = np.random.default_rng(k)
    case = trial(KNeighborsClassifier(k), rng.integers(3, size=(150, 3)), rng.integers(3, size=150))
    sizes = list(range(k, 101))
    for order in (sizes, sizes[::-1]):
        for size, predicted in zip(order, case.scan(order), strict=True):
            np.testing.assert_array_equal(predicted, by_the_tie_rule(case, size, k))


@pytest.mark.parametrize("kind, classes", [(KNeighborsClassifier, 3), (KNeighborsRegressor, 0)])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_a_leap_by_tree_lands_where_the_walk_does(
    trial, blobs, monkeypatch, kind, classes, decimals
):
    X, y = blobs(rows=600, width=3, classes=classes)
    case = trial(kind(3, weights="distance"), X.round(decimals), y)
    sizes = [3, 4, 50, 200, 201, 400]
    walked = case.scan(sizes)
    trees, tree = [], neighbors.KDTree
    monkeypatch.setattr(neighbors, "KDTree", lambda X, **k: trees.append(X) or tree(X, **k))
    monkeypatch.setattr(neighbors, "TREE_ROW", 0)
    monkeypatch.setattr(neighbors, "TREE_QUERY", 0)
    for first in range(1, len(sizes)):
        np.testing.assert_array_equal(case.scan(sizes[first:]), walked[first:])
    np.testing.assert_array_equal(case.scan(sizes[::-1]), walked[::-1])
    assert len(trees) >= len(sizes)


def near_a_plane(rows, seed=0):
    rng = np.random.default_rng(seed)
    position = rng.normal(size=(rows, 5))
    X = position @ rng.normal(size=(5, 40)) + 0.05 * rng.normal(size=(rows, 40))
    return X, (position[:, 0] * position[:, 1] > 0).astype(int)


def test_agrees_when_screening_on_main_axes(trial):
    case = trial(KNeighborsClassifier(3), *near_a_plane(3000))
    assert case.scorer.screen.axes.shape[1] < 10
    case.assert_agrees([3, 100, 2000])


@pytest.mark.parametrize("queries", [50, 1000])
@pytest.mark.parametrize("scale, offset", [(1, 0), (1, 1e9), (1e-22, 0), (1e12, 0)])
def test_the_screen_never_overstates_a_distance(queries, scale, offset):
    X = near_a_plane(queries)[0] * scale + offset
    screen, some = Screen(X), X[:50]
    rows = np.r_[some, some * (1 + 1e-7), near_a_plane(50, seed=1)[0] * scale + offset]
    bounds = screen.of(some, are_queries=True) @ screen.of(rows, are_queries=False).T
    distances = ((some[:, None] - rows) ** 2).sum(axis=2)
    assert (bounds <= distances).all()
    assert scale < 1 or np.median(bounds[:, :50] / (distances[:, :50] + 1e-9)) > 0.95


def test_axes_that_only_tell_clusters_apart_are_not_used(blobs):
    X, _ = blobs(rows=1000, width=40, classes=2, spread=0.05)
    assert Screen(X).axes is None
