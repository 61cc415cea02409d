"""The arithmetic behind the strategies, beside plain NumPy and scikit-learn."""

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline as sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sureness._core.problem import Problem
from sureness._select.strategies.medoids import medoids
from sureness._select.strategies.prototype_kernels import FAR, SHARPNESS
from sureness._select.strategies.prototypes import Neighbourhoods
from sureness._select.voting_fitter import VotingFitter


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


def voting(estimator, X, y):
    fitted = VotingFitter(estimator).fit(Problem.of(X, y, estimators=[estimator]).rows)
    return fitted.model, fitted.predictor


@pytest.mark.parametrize("options", [{}, {"gamma": "auto"}, {"gamma": 0.02}, {"kernel": "linear"}])
@pytest.mark.parametrize("classes", [2, 4])
def test_votes_agree_with_scikit_learn(options, classes):
    X, y = make_blobs(700, 3, centers=classes, cluster_std=5, random_state=0)
    model, votes = voting(SVC(decision_function_shape="ovo", **options), X[:80], y[:80].astype(str))
    assert np.array_equal(votes.predict(X), model.predict(X))
    leads = model.decision_function(X).reshape(len(X), -1) * (-1 if classes == 2 else 1)
    table = np.full((len(X), classes, classes), np.inf)
    first, second = np.triu_indices(classes, 1)
    table[:, first, second], table[:, second, first] = leads, -leads
    assert votes.worst_leads(X) == pytest.approx(table.min(axis=2), abs=1e-3)


def test_the_svm_itself_settles_ties_and_refuses_missing_values():
    model, votes = voting(SVC(kernel="linear"), [[-1.0, 0], [1, 0]], [0, 1])
    on_the_boundary = np.array([[0, 0.0], [0, 5], [1e-17, 1]])
    assert np.array_equal(votes.predict(on_the_boundary), model.predict(on_the_boundary))
    with pytest.raises(ValueError, match="NaN"):
        votes.predict(np.array([[np.nan, 0]]))


def test_medoids_are_distinct_and_central():
    rng, line = np.random.default_rng(0), np.array([[0.0], [1], [2], [50], [51], [52]])
    assert sorted(medoids(line, 2, rng)) == [1, 4]
    assert sorted(medoids(np.zeros((4, 2)), 4, rng)) == [0, 1, 2, 3]


def test_votes_step_aside_where_a_pipeline_hides_the_rows_that_set_gamma():
    X, y = make_blobs([150, 30], 3, cluster_std=5, random_state=0)
    model, votes = voting(make_pipeline(StandardScaler(), SVC()), X, y)
    assert np.array_equal(votes.predict(X), model.predict(X))
    assert voting(sampling_pipeline(RandomUnderSampler(), SVC()), X, y)[1] is None


def test_neighbor_votes_agree_with_scikit_learn_also_at_ties():
    X, y = make_blobs(4_000, 16, centers=4, cluster_std=9, random_state=0)
    X = np.round(X / 8)
    model, votes = voting(KNeighborsClassifier(3), X[:600], y[:600])
    assert np.array_equal(votes.worst_leads(X), model.predict_proba(X))
