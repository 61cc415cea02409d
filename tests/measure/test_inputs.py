"""`measure` on every kind of label, weight, group and container."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.metrics import accuracy_score, get_scorer
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sureness
from tests.measure.helpers import blobs, held_out, measure

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.mark.parametrize("scoring", ["neg_log_loss", "f1_macro", get_scorer("roc_auc_ovr")])
def test_any_scorer(iris, scoring):
    X, y = iris
    result = measure(GaussianNB(), X, y, scoring=scoring, target="full-0.2", step=15, fast=True)
    run = result.runs[0]
    model, test = GaussianNB().fit(X[run.subset], y[run.subset]), held_out(result, run)
    assert run.score == pytest.approx(get_scorer(scoring)(model, X[test], y[test]))


@pytest.mark.parametrize("outputs", [1, 2])
def test_regression(diabetes, outputs):
    X, y = diabetes
    y = y if outputs == 1 else np.c_[y, np.sqrt(y)]
    result = measure(Lasso(0.01), X, y, target="full-0.05", step=30)
    run = result.runs[0]
    model, test = Lasso(0.01).fit(X[run.subset], y[run.subset]), held_out(result, run)
    assert run.score == pytest.approx(model.score(X[test], y[test]))
    assert result.data.task == "regression"


@pytest.mark.parametrize("piped", [False, True])
def test_weights_reach_the_fit_and_the_score(piped):
    X, y = blobs(200, gap=0.8)
    weight = np.where(y == 1, 20.0, 1.0)
    estimator = make_pipeline(FunctionTransformer(), GaussianNB()) if piped else GaussianNB()
    result = measure(estimator, X, y, sample_weight=weight, target=0.5, step=40)
    run = result.runs[0]
    rows, test = run.subset, held_out(result, run)
    guess = GaussianNB().fit(X[rows], y[rows], weight[rows]).predict(X[test])
    assert run.score == pytest.approx(accuracy_score(y[test], guess, sample_weight=weight[test]))
    assert (guess != GaussianNB().fit(X[rows], y[rows]).predict(X[test])).any()


@pytest.mark.parametrize("direction", ["add", "remove"])
@pytest.mark.parametrize("splits", [2, GroupKFold(3)])
def test_groups_stay_whole(direction, splits):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(20), np.arange(1, 21)))
    X, y = blobs(len(groups))
    options = {"target": 0.8, "step": 5, "direction": direction, "splits": splits}
    result = measure(GaussianNB(), X, y, groups=groups, **options)
    for run in result.runs:
        assert not set(groups[result.splits[run.split].pool]) & set(groups[held_out(result, run)])
        assert run.rows == len(run.subset) == np.isin(groups, groups[run.subset]).sum()


class SparseOnly(MultinomialNB):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X, y)


def test_a_huge_sparse_matrix_stays_sparse():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=50_000)
    columns = np.c_[y, rng.integers(2, 100_000, size=(50_000, 3))].ravel()
    X = sparse.coo_array((np.ones(200_000), (np.arange(200_000) // 4, columns)), (50_000, 100_000))
    result = measure(SparseOnly(), X, y, target=0.99, splits=1, runs=1, step=100, keep=[0, 1])
    assert result.rows_needed.mean == 100
    assert result.sureness_per_attribute == result.sureness / 100_000


def test_a_frame_reaches_its_pipeline_untouched():
    X, y = blobs(120)
    frame = pd.DataFrame(
        {
            "size": np.where(X[:, 0] > 2.5, np.nan, X[:, 0]),
            "day": pd.date_range("2020-01-01", periods=120),
            "text": np.where(y == 1, "good thing", "bad thing"),
        },
        index=np.arange(120)[::-1] * 7,
    )
    columns = make_column_transformer(
        (SimpleImputer(), ["size"]),
        (FunctionTransformer(lambda days: days["day"].dt.month.to_frame()), ["day"]),
        (CountVectorizer(), "text"),
    )
    model = make_pipeline(columns, DecisionTreeClassifier())
    result = measure(model, frame, y, step=20, runs=1, keep="text")
    assert result.convergence_rate == 1
    assert (result.data.numeric, result.data.categorical) == (("size",), ("text",))
    assert result.data.dates == ("day",)


def test_a_list_of_documents():
    documents, y = ["good fine", "bad poor"] * 20, ["up", "down"] * 20
    result = measure(make_pipeline(CountVectorizer(), MultinomialNB()), documents, y)
    assert result.rows_needed.max == 2


def test_preprocess_is_fitted_on_the_pool_without_labels(iris):
    X, y = iris
    result = measure(NearestCentroid(), X, y, preprocess=StandardScaler(), target=0.75, step=9)
    run = result.runs[0]
    scaled = StandardScaler().fit(X[result.splits[0].pool]).transform(X)
    model, test = NearestCentroid().fit(scaled[run.subset], y[run.subset]), held_out(result, run)
    assert run.score == model.score(scaled[test], y[test])
    with pytest.raises(sureness.InputError, match="without labels"):
        measure(NearestCentroid(), X, y, preprocess=SelectKBest(k=2))


def test_sorted_rows_give_the_statistics_of_shuffled_ones(iris):
    X, y = iris
    mix = np.random.default_rng(0).permutation(150)
    options = {"target": 0.9, "splits": 150, "fast": True}
    first, second = (
        measure(KNeighborsClassifier(3), X[rows], y[rows], **options).rows_needed
        for rows in (slice(None), mix)
    )
    assert first.low < second.high
    assert second.low < first.high
    assert "sorted by class" in measure(GaussianNB(), X, y, sampling="file", step=50).warnings[0]
