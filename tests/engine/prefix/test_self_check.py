import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._engine.prefix import self_check


@pytest.fixture(autouse=True)
def unchecked():
    self_check._agrees.cache_clear()
    yield
    self_check._agrees.cache_clear()


@pytest.mark.parametrize(
    ("kind", "fitted"),
    [(LinearDiscriminantAnalysis, "intercept_"), (GaussianNB, "var_"), (Ridge, "coef_")],
)
def test_a_path_steps_aside_where_the_installed_estimator_has_changed(
    kind, fitted, iris, monkeypatch
):
    X, y = iris
    y = X[:, 0] * X[:, 1] if kind is Ridge else y
    options = {"splits": 1, "runs": 2, "step": 5, "assurance": None, "random_state": 0}
    fast, fit = sureness.measure(kind(), X, y, **options), kind.fit

    def changed(model, *rows, **keywords):
        setattr(model, fitted, getattr(fit(model, *rows, **keywords), fitted) * 1.1)
        return model

    monkeypatch.setattr(kind, "fit", changed)
    self_check._agrees.cache_clear()
    after, refitted = (sureness.measure(kind(), X, y, fast=f, **options) for f in (True, False))
    assert fast.path != after.path == refitted.path
    np.testing.assert_array_equal([r.score for r in after.runs], [r.score for r in refitted.runs])
