"""An SVC's one-against-one decision values by matrix products.

That is many times faster than libsvm's loop over support vectors, which would otherwise take most
of a search's time. The values also show how near a boundary a row is, which votes hide.
"""

import copy
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from sureness._core.containers import take
from sureness._core.estimators import last_step, through_pipelines
from sureness._core.rows import Array, FloatArray, Rows

KERNEL_CELLS = 500_000
TOO_CLOSE = 1e-6


def one_vs_one(model: Any, rows: Rows) -> "OneVsOne | None":
    """Return the votes of a model just fitted on these rows, if it is an SVC that has them."""
    svc = last_step(model)
    if type(svc) is not SVC or svc.kernel not in ("rbf", "linear") or svc.break_ties:
        return None
    if sparse.issparse(svc.support_vectors_):
        return None
    if svc.kernel == "linear" or svc.gamma == "auto":
        return OneVsOne(model, 1 / svc.n_features_in_)
    if svc.gamma != "scale":
        return OneVsOne(model, svc.gamma)
    X = through_pipelines(model, rows.X)[1]
    variance = np.asarray(X, dtype=np.float64).var()
    votes = OneVsOne(model, 1 / (svc.n_features_in_ * variance) if variance else 1.0)
    # Earlier steps may have handed the SVC other rows than they now make of the same input.
    return votes if svc is model or votes.agrees_on(take(X, np.arange(1))) else None


class OneVsOne:
    """The votes of a fitted SVC, or of a pipeline that ends in one."""

    def __init__(self, model: Any, gamma: float) -> None:
        self._model, self._svc, self._gamma = model, last_step(model), gamma

    def predict(self, X: Any) -> Array:
        """Return `model.predict(X)`. The SVC decides where rounding could, and sees NaN."""
        svc, X = through_pipelines(self._model, X)
        if sparse.issparse(X):
            return svc.predict(X)
        points = np.asarray(X, dtype=np.float64)
        votes = np.zeros((len(svc.classes_), len(points)), dtype=np.int32)
        clear = np.isfinite(points.sum(axis=1))
        for rows, first, second, lead in self._leads(points, np.float64):
            votes[first, rows] += lead > 0
            votes[second, rows] += lead <= 0
            clear[rows] &= np.abs(lead) > TOO_CLOSE
        predictions = svc.classes_[votes.argmax(axis=0)]
        if not clear.all():
            predictions[~clear] = svc.predict(take(X, np.flatnonzero(~clear)))
        return predictions

    def worst_leads(self, X: Any) -> FloatArray:
        """Score the SVC's own rows by each class's worst decision value, in single precision."""
        points = np.asarray(X, dtype=np.float64)
        worst = np.full((len(self._svc.classes_), len(points)), np.inf)
        for rows, first, second, lead in self._leads(points, np.float32):
            np.minimum(worst[first, rows], lead, out=worst[first, rows])
            np.minimum(worst[second, rows], -lead, out=worst[second, rows])
        return worst.T

    def agrees_on(self, row: Any) -> bool:
        own = copy.copy(self._svc).set_params(decision_function_shape="ovo").decision_function(row)
        ours = [lead[0] for *_, lead in self._leads(np.asarray(row, dtype=np.float64), np.float64)]
        return np.allclose(np.abs(ours), np.abs(own), rtol=0, atol=TOO_CLOSE / 100)

    def _leads(self, X: FloatArray, precision: type) -> Iterator[tuple[slice, int, int, Array]]:
        """Yield a block of rows, two classes, and the first class's lead on those rows."""
        model = self._svc
        centre = model.support_vectors_.mean(axis=0) * (model.kernel == "rbf")
        vectors, count = model.support_vectors_ - centre, len(model.classes_)
        ends = np.cumsum(model.n_support_)
        own = [slice(end - size, end) for end, size in zip(ends, model.n_support_, strict=True)]
        sign = -1 if count == 2 else 1  # scikit-learn flips the signs for two classes
        stride = max(256, KERNEL_CELLS // len(vectors))
        for start in range(0, len(X), stride):
            rows = slice(start, start + stride)
            if model.kernel == "rbf":
                kernel = _rbf(vectors, X[rows] - centre, self._gamma, precision)
            else:
                kernel = vectors @ X[rows].T
            sums = [model.dual_coef_[:, part].astype(kernel.dtype) @ kernel[part] for part in own]
            for intercept, (a, b) in zip(
                model.intercept_, combinations(range(count), 2), strict=True
            ):
                yield rows, a, b, sign * (sums[a][b - 1] + sums[b][a] + intercept)


def _rbf(vectors: FloatArray, block: FloatArray, gamma: float, precision: type) -> Array:
    left, right = ((part * np.sqrt(gamma)).astype(precision) for part in (vectors, block))
    kernel = (2 * left) @ right.T
    kernel -= np.einsum("ij,ij->i", left, left)[:, np.newaxis]
    kernel -= np.einsum("ij,ij->i", right, right)
    return np.exp(np.clip(kernel, -60, 0, out=kernel), out=kernel)
