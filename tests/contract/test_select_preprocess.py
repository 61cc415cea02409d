"""`select` fits `preprocess` on the rows that it trains on, random ones included."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import sureness
from tests.contract.tables import plants


@pytest.mark.parametrize("seed", [0, 1])
def test_random_rows_are_scored_as_a_pipeline_scores_them(seed):
    X, y = plants(150)
    # Scaled with these few far rows, the one telling column shrinks to nothing.
    X.loc[::30, "height"] = 1000.0
    model, options = KNeighborsClassifier(1), {"strategy": "random", "suspects": False}
    options |= {"target": 0.8, "random_state": seed}
    apart = sureness.select(model, X, y, preprocess=MinMaxScaler(), **options)
    pipeline = make_pipeline(MinMaxScaler(), model)
    joined = sureness.select(pipeline, X, y, **options)
    assert joined.random_rows is not None
    assert apart.random_rows == joined.random_rows
    assert apart.random_test_score == joined.random_test_score
    assert apart.same_size_test_score == joined.same_size_test_score
    np.testing.assert_allclose(apart.trace.scores, joined.trace.scores)
    plain = pipeline.fit(X.iloc[apart.subset], y.iloc[apart.subset])
    assert apart.test_score == pytest.approx(plain.score(X.iloc[apart.test], y.iloc[apart.test]))
