"""Data in the shapes and sizes that people bring."""

import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from threadpoolctl import threadpool_info, threadpool_limits

import sureness
from sureness import InputError, SurenessWarning
from sureness._select import pool_view, suspects
from sureness._select.strategies import prototypes

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def select(estimator, X, y, **options):
    return sureness.select(estimator, X, y, **{"suspects": False, "random_state": 0} | options)


def test_weights_reach_the_fit_and_the_score(model, blobs):
    X, y = blobs
    weight = np.random.default_rng(0).exponential(size=300)
    result = select(model, X, y, size=12, strategy="margin", sample_weight=weight)
    fresh = clone(model).fit(X[result.subset], y[result.subset], weight[result.subset])
    for rows, score in (
        (result.test, result.test_score),
        (result.validation, result.validation_score),
    ):
        assert score == pytest.approx(fresh.score(X[rows], y[rows], weight[rows]))


def test_preprocess_is_refitted_on_the_subset_alone(model, blobs):
    X, y = blobs
    result = select(model, X, y, size=4, strategy="random", preprocess=MinMaxScaler())
    fresh = make_pipeline(MinMaxScaler(), model).fit(X[result.subset], y[result.subset])
    assert result.test_score == fresh.score(X[result.test], y[result.test])
    pooled = MinMaxScaler().fit(X[result.pool]).transform(X)
    leaky = clone(model).fit(pooled[result.subset], y[result.subset])
    assert result.test_score != leaky.score(pooled[result.test], y[result.test])


def test_a_frame_with_gaps_dates_and_text_reaches_the_pipeline_untouched(model, blobs):
    frame = pd.DataFrame(blobs[0][:, :3], columns=list("abc"), index=np.arange(300)[::-1])
    frame = frame.assign(day=pd.date_range("2020", periods=300), note="text")
    frame.loc[::9, "a"] = np.nan

    def numbers(X):
        assert X.equals(frame.loc[X.index])
        return np.nan_to_num(X[list("abc")].to_numpy())

    pipeline = make_pipeline(FunctionTransformer(numbers), model)
    result = select(pipeline, frame, blobs[1], size=4, target=0.8, strategy="margin")
    assert (result.reached, result.strategy) == (True, "margin")
    assert not np.isnan(result.trace.scores).any()


def test_documents_work_and_distances_need_numbers(model):
    texts = [f"{('good fine', 'bad poor')[i % 2]} word{i}" for i in range(40)]
    y = np.arange(40) % 2
    result = select(make_pipeline(CountVectorizer(), MultinomialNB()), texts, y, strategy="medoids")
    assert (result.rows, result.test_score) == (2, 1)

    class Reader(type(model)):
        def fit(self, X, y):
            return super().fit([[text.count("good")] for text in X], y)

        def predict_proba(self, X):
            return super().predict_proba([[text.count("good")] for text in X])

    result = select(Reader(), texts, y, suspects=True)
    assert (result.rows, result.drift.centroid_shift) == (2, None)
    with pytest.raises(InputError, match="needs distances"):
        select(Reader(), texts, y, strategy="medoids")


def peak_bytes(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_sparse_matrix_stays_sparse():
    class Strict(MultinomialNB):
        def fit(self, X, y):
            assert sparse.issparse(X)
            return super().fit(X, y)

    y = np.arange(2_000) % 2
    noise = sparse.random_array((2_000, 100_000), density=1e-4, rng=0)
    X = sparse.hstack([noise, sparse.csr_array(np.eye(2)[y] * 5)]).tocsr()
    options = {"target": 0.95, "strategy": "medoids", "keep": [100_000, 100_001]}
    result, peak = peak_bytes(lambda: select(Strict(), X, y, **options))
    assert (result.rows, result.test_score) == (2, 1)
    assert peak < X.shape[0] * X.shape[1] * 8 / 20


def test_a_large_pool_is_worked_through_samples_and_chunks(monkeypatch, few_arrivals):
    monkeypatch.setattr(prototypes, "MOST_ROWS", 1_000)
    monkeypatch.setattr(pool_view, "SCORING_ROWS", 500)
    monkeypatch.setattr(suspects, "MOST_LISTED", 10)
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    y = X[:, 0] > 0
    options = {"target": 0.99, "validation_size": 500, "test_size": 500, "suspects": True}
    select(KNeighborsClassifier(1), X[:50], y[:50], size=2, strategy="swap")  # compiles
    result, peak = peak_bytes(lambda: select(KNeighborsClassifier(1), X, y, **options))
    assert result.rows < 10
    assert result.test_score > 0.97
    assert len(result.suspects.positions) == 10 < result.suspects.found
    assert peak < 1_000 * len(X)


def test_a_rare_class_reaches_every_part_and_the_majority_is_warned_of(model):
    y = np.arange(1000) < 6
    X = np.random.default_rng(0).normal(size=(1000, 2)) + 9 * y[:, np.newaxis]
    with pytest.warns(SurenessWarning, match="A constant guess"):
        select(model, X, y, target=0.95, strategy="random")
    result = select(model, X, y, target=0.95, scoring="balanced_accuracy")
    assert all(y[rows].any() for rows in (result.subset, result.validation, result.test))
    assert result.rows == 2


def test_copies_are_left_out_and_named(model, blobs):
    with pytest.warns(SurenessWarning, match=r"Left out \d+ copies \(50%\)"):
        select(model, np.tile(blobs[0], (2, 1)), np.tile(blobs[1], 2), strategy="random")


def test_one_job_is_one_thread(model, blobs):
    class Watched(type(model)):
        def fit(self, X, y):
            if len(y) > 100:
                threads.update(library["num_threads"] for library in threadpool_info())
            return super().fit(X, y)

    threads = set()
    with threadpool_limits(2):
        select(Watched(), *blobs, target=0.8, strategy="margin", n_jobs=1)
    assert threads == {1}


def test_workers_do_not_change_the_result(model, blobs):
    options = {"target": 0.85, "strategy": "margin", "suspects": True}
    with joblib.parallel_config("threading"):
        alone, shared = (select(model, *blobs, n_jobs=jobs, **options) for jobs in (1, 2))
    assert alone.to_dict() == shared.to_dict()
