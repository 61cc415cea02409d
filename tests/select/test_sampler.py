import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import StandardScaler

import sureness
from sureness import SubsetSampler, SurenessWarning


def test_it_is_a_step_of_an_imbalanced_learn_pipeline(model, blobs):
    X, y = blobs
    pipeline = make_pipeline(StandardScaler(), SubsetSampler(model, random_state=0), model)
    pipeline.set_params(subsetsampler__target=0.85)
    folds = cross_validate(pipeline, X, y, cv=2, return_estimator=True, return_indices=True)
    assert folds["test_score"].mean() > 0.75
    for fitted, training in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        kept = training[fitted[1].sample_indices_]
        assert len(kept) < 15
        alone = clone(model).fit(fitted[0].transform(X[kept]), y[kept])
        assert fitted[-1].means_ == pytest.approx(alone.means_)


def test_frames_and_sparse_matrices_come_back_as_they_came(model, blobs):
    X = pd.DataFrame(blobs[0], index=[f"r{i}" for i in range(300)])
    y = pd.Series(blobs[1], index=X.index, dtype="category", name="kind")
    sampler = SubsetSampler(model, size=6, strategy="medoids", random_state=0)
    X_kept, y_kept = sampler.fit_resample(X, y)
    pd.testing.assert_frame_equal(X_kept, X.iloc[sampler.sample_indices_])
    pd.testing.assert_series_equal(y_kept, y.iloc[sampler.sample_indices_])
    sampler.set_params(estimator=BernoulliNB(), target=0.4)
    X_kept, y_kept = sampler.fit_resample(sparse.coo_array(blobs[0]), blobs[1].tolist())
    assert X_kept.format == "coo"
    assert np.array_equal(X_kept.toarray(), blobs[0][sampler.sample_indices_])
    assert y_kept == blobs[1][sampler.sample_indices_].tolist()


def test_a_missed_target_is_a_warning(model, blobs):
    sampler = SubsetSampler(model, target=1.0, strategy="random", random_state=0)
    with pytest.warns(SurenessWarning) as caught:
        sampler.fit(*blobs)
    assert "Keeping the closest" in str(caught[-1].message)
    assert not sampler.reached_


def test_the_model_may_itself_hold_a_sampler(model, blobs):
    pipeline = make_pipeline(RandomUnderSampler(), model)
    options = {"target": 0.5, "suspects": False, "random_state": 0}
    result = sureness.select(pipeline, *blobs, size=3, strategy="medoids", **options)
    assert result.strategy == "medoids"
    assert result.test_score > 0.8
