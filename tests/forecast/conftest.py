import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import sureness


class Scripted(RegressorMixin, BaseEstimator):
    """A model whose mean squared error with n rows is `error(n)`, on labels held in column 0."""

    def __init__(self, error):
        self.error = error

    def fit(self, X, y):
        self.miss_ = np.sqrt(self.error(len(y)))
        return self

    def predict(self, X):
        return X[:, 0] + self.miss_


@pytest.fixture(scope="session")
def scripted():
    """Forecast for 1,000 rows whose labels are -1 and 1, so that R² is `1 - error(n)`.

    A dict of such functions is several models.
    """
    y = np.resize([-1.0, 1.0], 1000)
    X = np.column_stack([y, np.arange(1000)])

    def run(error, **options):
        options = {"splits": 2, "runs": 1, "min_rows": 25, "random_state": 0, "keep": 0} | options
        several = isinstance(error, dict)
        models = {name: Scripted(e) for name, e in error.items()} if several else Scripted(error)
        return sureness.forecast(models, X, y, **options)

    return run
