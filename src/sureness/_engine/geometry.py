"""Rows as points: the features that the model's last step sees, dense and of bounded width."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from sureness._core.containers import as_pandas, commonest_columns
from sureness._core.estimators import last_step, through_pipelines
from sureness._core.rows import Array, Rows
from sureness._core.tensors import is_opaque
from sureness._engine.fitter import Fitted
from sureness._io.encoding import TableEncoder

WIDEST = 1_024
PROJECTED_WIDTH = 128
MOST_SPARSE_COLUMNS = 10_000
CHUNK_CELLS = 5_000_000


class Geometry:
    """Turns rows into centred float32 points, after the steps that the whole pool fitted."""

    def __init__(self, full: Fitted, sample: Rows, seed: int) -> None:
        self._full, self._encoder, self._projection = full, None, None
        self._columns: slice | Array = slice(None)
        self._cosine = getattr(last_step(full.model), "metric", None) == "cosine"
        if is_opaque(X := self._features(sample)):
            raise TypeError("The rows have no columns.")
        if isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes)):
            self._encoder = TableEncoder().set_output(transform="default").fit(X)
        X = self._numbers(X)
        if X.shape[1] > WIDEST:
            if sparse.issparse(X):  # the projection is dense, so it gets the commonest columns only
                self._columns = commonest_columns(X, MOST_SPARSE_COLUMNS)
            projection = TruncatedSVD(min(PROJECTED_WIDTH, X.shape[0]), n_iter=2, random_state=seed)
            self._projection = projection.set_output(transform="default").fit(X[:, self._columns])
        self._stride = CHUNK_CELLS // min(X.shape[1], 4 * WIDEST)
        points = pd.DataFrame(self._dense(X))
        self._centre = points.mean().fillna(0).to_numpy()
        # One scale for all columns keeps distances in proportion, and their squares in range.
        self._scale = float(np.sqrt(points.var(ddof=0).sum())) or 1.0

    def points(self, rows: Rows) -> Array:
        points = np.empty((len(rows), len(self._centre)), dtype=np.float32)
        for start in range(0, len(rows), self._stride):
            chunk = np.arange(start, min(start + self._stride, len(rows)))
            X = self._numbers(self._features(rows.take(chunk)))
            scaled = (self._dense(X) - self._centre) / self._scale
            points[chunk] = np.nan_to_num(scaled).clip(-1e9, 1e9)
        return points

    def _features(self, rows: Rows) -> Any:
        return as_pandas(through_pipelines(self._full.model, self._full.prepared(rows).X)[1])

    def _numbers(self, X: Any) -> Any:
        if self._encoder is not None:
            X = self._encoder.transform(X)
        if sparse.issparse(X):
            X = X.tocsr()
        else:
            X = np.asarray(X, dtype=np.float64)
            X = X.reshape(len(X), -1)
            if X.shape[1] > WIDEST:
                X = np.nan_to_num(X)
        return normalize(X) if self._cosine else X

    def _dense(self, X: Any) -> Array:
        if self._projection is not None:
            return self._projection.transform(X[:, self._columns])
        return X.toarray() if sparse.issparse(X) else X


def geometry_of(full: Fitted, sample: Rows, seed: int) -> Geometry | None:
    """Return the geometry, or None where the model's features are no numbers, such as raw text."""
    try:
        return Geometry(full, sample, seed)
    except (TypeError, ValueError):
        return None
