"""Fits of the user's own estimator, whose predictions take a quicker way to the same answers."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from sureness._core.estimators import fresh_copy
from sureness._core.rows import Array, FloatArray, Rows
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.prefix.paths import fast_path
from sureness._select.one_vs_one import one_vs_one

# Smaller work is quick anyway, and scikit-learn has trees for fewer columns.
FEWEST_DISTANCES, FEWEST_COLUMNS = 2_000_000, 16
SORTED_ROWS = 5_000


class VotingFitter(Fitter):
    """Its `predictor` also has `worst_leads`: a score for each row and class."""

    def fit(self, rows: Rows) -> Fitted:
        if type(self.estimator) is SVC and len(rows) > SORTED_ROWS and not self._pairwise:
            # LIBSVM takes the rows class by class anyway, and twice as fast if they lie so.
            rows = rows.take(rows.truth.argsort(kind="stable"))
        return super().fit(rows)

    def _predictor(self, model: Any, rows: Rows) -> Any:
        if type(model) is KNeighborsClassifier and model.weights == "uniform":
            return NeighborVotes(model, rows)
        return one_vs_one(model, rows)


class NeighborVotes:
    """Finds neighbours as the fast path does. The model decides where the last of them ties."""

    def __init__(self, model: Any, rows: Rows) -> None:
        self._model, self._rows = model, rows

    def predict(self, X: Any) -> Array:
        return self._model.classes_[self.worst_leads(X).argmax(axis=1)]

    def worst_leads(self, X: Any) -> FloatArray:
        model, rows, k = self._model, self._rows, self._model.n_neighbors
        path: Any = None
        if (
            isinstance(X, np.ndarray)
            and len(rows) > k
            and len(X) * len(rows) >= FEWEST_DISTANCES
            and model.n_features_in_ >= FEWEST_COLUMNS
        ):
            blank = np.zeros(len(X), dtype=np.intp)
            queries = replace(rows, source=X, y=blank, truth=blank, positions=None)
            one_more = fresh_copy(model).set_params(n_neighbors=k + 1)
            path = fast_path(one_more, rows.with_features(rows.X), queries)
        if path is None:
            return model.predict_proba(X)
        nearest = path.follow(np.arange(len(rows)), 0).nearest_of_all()
        present = np.unique(rows.truth)
        shares = (nearest.targets[:, :k, np.newaxis] == present).sum(axis=1) / k
        last, after = nearest.distances[:, k - 1 :].T
        tied = after - last <= 1e-6 * after + 1e-9 * np.square(nearest.queries).sum(axis=1)
        if tied.any():
            shares[tied] = model.predict_proba(X[tied])
        return shares
