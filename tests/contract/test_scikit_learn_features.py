"""What works in `cross_val_score` works here, and scores the same."""

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sureness
from tests.contract.models import Centroids
from tests.contract.tables import ROWS, plants
from tests.contract.truth import assert_scores_as_scikit_learn, whole_pool
from tests.contract.verbs import answer, each_verb

PAIRWISE = {
    "kernel": (SVC(kernel="precomputed"), lambda A, B: A @ B.T),
    "distance": (KNeighborsClassifier(1, metric="precomputed"), pairwise_distances),
}


class Tunable(Centroids):
    def __init__(self, unused=0):
        self.unused = unused


@each_verb("estimator")
@pytest.mark.parametrize("kind", PAIRWISE)
def test_a_precomputed_matrix_is_cut_on_both_axes(verb, kind, iris):
    (X, y), (model, pairs) = iris, PAIRWISE[kind]
    assert_scores_as_scikit_learn(verb, model, pairs(X, X), y)


@each_verb("estimator", "test")
def test_a_precomputed_test_set_holds_its_rows_against_the_training_rows(verb):
    (X, y), (X_test, y_test) = plants(), plants(30, seed=1)
    model, pairs = PAIRWISE["distance"]
    pool, score = whole_pool(verb(pairs(X, X), y, model, test=(pairs(X_test, X), y_test)))
    plain = KNeighborsClassifier(1).fit(X.iloc[pool], y.iloc[pool])
    assert score == pytest.approx(plain.score(X_test, y_test))


@each_verb("estimator")
def test_a_precomputed_matrix_must_be_square(verb):
    with pytest.raises(sureness.InputError, match="square"):
        verb(*plants(), SVC(kernel="precomputed"))


@each_verb("estimator", "groups")
def test_groups_are_routed_to_an_inner_search(verb):
    X, y = plants()
    groups, seen = np.arange(ROWS) // 4, []

    class WatchedFolds(GroupKFold):
        def split(self, X, y=None, groups=None):
            seen.append((X.index.to_numpy(), np.asarray(groups)))
            return super().split(X, y, groups)

    search = GridSearchCV(Tunable(), {"unused": [0]}, cv=WatchedFolds(2))
    with sklearn.config_context(enable_metadata_routing=True):
        plain = {"params": {"groups": groups}}
        assert_scores_as_scikit_learn(
            verb, search, X, y, cv=GroupKFold(2), plain=plain, groups=groups
        )
    assert seen
    for rows, given in seen:
        np.testing.assert_array_equal(given, groups[rows])


@each_verb("estimator", "sample_weight")
def test_weights_are_routed_to_the_steps_that_ask_for_them(verb):
    X, y = plants()
    weights = np.random.default_rng(0).uniform(0.1, 5, ROWS)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            LogisticRegression(C=0.1, tol=1e-10).set_fit_request(sample_weight=True),
        )
        scorer = sklearn.metrics.get_scorer("neg_log_loss").set_score_request(sample_weight=True)
        plain = {"scoring": scorer, "params": {"sample_weight": weights}}
        options = {"scoring": "neg_log_loss", "target": -0.6, "sample_weight": weights}
        assert_scores_as_scikit_learn(verb, model, X, y, plain=plain, **options)


@each_verb("estimator")
@pytest.mark.parametrize("splitter", [KFold, ShuffleSplit])
def test_the_seed_reaches_a_splitter_inside_the_estimator(verb, splitter):
    folds = []

    class Watching(Tunable):
        def before_fit(self, X):
            folds.append(X.index.tolist())

    cv = KFold(2, shuffle=True) if splitter is KFold else ShuffleSplit(1, test_size=0.5)
    search = GridSearchCV(Watching(), {"unused": [0]}, cv=cv)
    first, first_folds = verb(*plants(), search), folds.copy()
    folds.clear()
    assert answer(verb(*plants(), search)) == answer(first)
    assert folds == first_folds != []
    assert cv.random_state is None


@each_verb("splits")
def test_the_seed_reaches_a_splitter_given_as_splits(verb):
    def run():
        return answer(verb(*plants(), GaussianNB(), splits=KFold(2, shuffle=True)))

    assert run() == run()
