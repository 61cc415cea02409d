"""The arithmetic behind the strategies, beside plain NumPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline as sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from sureness._select.matrix_svc import MatrixSVC, with_matrix_svc
from sureness._select.strategies.medoids import medoids
from sureness._select.strategies.prototypes import FAR, SHARPNESS, Neighbourhoods


def total_loss(points, labels, weights, chosen, rank):
    distances = ((points[:, np.newaxis].astype(float) - points[chosen]) ** 2).sum(axis=2)
    distances[chosen, np.arange(len(chosen))] = FAR
    friends = labels[:, np.newaxis] == labels[chosen]
    friend, enemy = (
        np.sort(np.where(side, distances, FAR))[:, rank - 1] for side in (friends, ~friends)
    )
    lead = SHARPNESS * (friend - enemy) / (friend + enemy)
    return weights @ (0.5 + 0.5 * lead / np.sqrt(1 + lead**2))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_swap_is_priced_as_a_recount_would(rank):
    rng = np.random.default_rng(rank)
    points, labels = rng.normal(size=(50, 3)).astype(np.float32), rng.integers(3, size=50)
    weights, chosen = rng.random(50), np.arange(12)
    hoods = Neighbourhoods(points, labels, weights, rank)
    hoods.reset(points[chosen], labels[chosen], chosen)
    for candidate in range(12, 22):
        before = total_loss(points, labels, weights, chosen, rank)
        change, costs, touched = hoods.weigh(candidate, hoods.distances(np.array([candidate]))[0])
        swaps = [np.where(np.arange(12) == slot, candidate, chosen) for slot in range(12)]
        after = [total_loss(points, labels, weights, swap, rank) for swap in swaps]
        assert before + change + costs == pytest.approx(after, abs=1e-3)
        slot = int(rng.integers(12))
        hoods.put(slot, candidate, touched)
        chosen = swaps[slot]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"gamma": "auto"},
        {"gamma": 0.02, "decision_function_shape": "ovo"},
        {"kernel": "linear"},
    ],
)
@pytest.mark.parametrize("classes", [2, 4])
def test_matrix_products_answer_as_scikit_learn(options, classes):
    X, y = make_blobs(700, 3, centers=classes, cluster_std=5, random_state=0)
    ours, theirs = (kind(**options).fit(X[:80], y[:80].astype(str)) for kind in (MatrixSVC, SVC))
    assert np.array_equal(ours.predict(X), theirs.predict(X))
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X))


def test_the_svm_itself_settles_ties_and_refuses_missing_values():
    ours, theirs = (k(kernel="linear").fit([[-1.0, 0], [1, 0]], [0, 1]) for k in (MatrixSVC, SVC))
    on_the_boundary = np.array([[0, 0.0], [0, 5], [1e-17, 1]])
    assert np.array_equal(ours.predict(on_the_boundary), theirs.predict(on_the_boundary))
    with pytest.raises(ValueError, match="NaN"):
        ours.predict(np.array([[np.nan, 0]]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_a_pipeline_answers_alike_and_the_users_own_is_unchanged(form):
    X, y = make_blobs([150, 30], 3, cluster_std=5, random_state=0)
    theirs = sampling_pipeline(RandomUnderSampler(random_state=0), SVC())
    ours, X = with_matrix_svc(theirs), form(X)
    assert (type(ours[-1]), type(theirs[-1])) == (MatrixSVC, SVC)
    assert np.array_equal(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X))


def test_medoids_are_distinct_and_central():
    rng, line = np.random.default_rng(0), np.array([[0.0], [1], [2], [50], [51], [52]])
    assert sorted(medoids(line, 2, rng)) == [1, 4]
    assert sorted(medoids(np.zeros((4, 2)), 4, rng)) == [0, 1, 2, 3]
