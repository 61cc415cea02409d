"""An SVC that predicts by matrix products.

A search predicts far more rows than it fits, and LIBSVM's loop over support vectors would take
most of its time.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.svm import SVC
from sklearn.utils.validation import validate_data

from sureness._core.confidences import pair_votes
from sureness._core.containers import take
from sureness._core.distances import squared_distances
from sureness._core.estimators import fresh_copy, last_step
from sureness._core.rows import Array, FloatArray

KERNEL_CELLS = 500_000
# Rounding could decide a lead that is nearer to 0 than this.
TOO_CLOSE = 1e-6


def with_matrix_svc(estimator: Any) -> Any:
    """Return an estimator that gives the same answers: a `MatrixSVC` for an SVC at its end."""
    svc = last_step(estimator)
    if type(svc) is not SVC or svc.kernel not in ("rbf", "linear"):
        return estimator
    if get_config()["enable_metadata_routing"]:  # its requests are no parameters, and would be lost
        return estimator
    if svc is estimator:
        return MatrixSVC(**svc.get_params())
    copy = fresh_copy(estimator)
    name, step = copy.steps[-1]
    copy.steps = [*copy.steps[:-1], (name, with_matrix_svc(step))]
    return copy


class MatrixSVC(SVC):
    """For a linear or an RBF kernel. Sparse rows are left to LIBSVM."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        self.gamma_ = 1 / self.n_features_in_ if isinstance(self.gamma, str) else self.gamma
        if self.gamma == "scale" and not sparse.issparse(self.support_vectors_):
            variance = np.asarray(X, dtype=np.float64).var()
            self.gamma_ = self.gamma_ / variance if variance else 1.0
        return self

    def predict(self, X: Any) -> Array:
        if self.break_ties or (leads := self._leads(X)) is None:
            return super().predict(X)
        predictions = self.classes_[pair_votes(leads, len(self.classes_)).round().argmax(axis=1)]
        if len(close := np.flatnonzero(~(np.abs(leads) > TOO_CLOSE).all(axis=1))):
            predictions[close] = super().predict(take(X, close))
        return predictions

    def decision_function(self, X: Any) -> FloatArray:
        if (leads := self._leads(X)) is None:
            return super().decision_function(X)
        if len(self.classes_) == 2:
            return -leads[:, 0]
        by_class = self.decision_function_shape == "ovr"
        return pair_votes(leads, len(self.classes_)) if by_class else leads

    def _leads(self, X: Any) -> FloatArray | None:
        """Return, for each row and each pair of classes, the lead of the first."""
        if sparse.issparse(X) or sparse.issparse(self.support_vectors_):
            return None
        X, vectors = validate_data(self, X, dtype=np.float64, reset=False), self.support_vectors_
        first, second = np.triu_indices(len(self.classes_), 1)
        ends, centre = np.cumsum(self.n_support_), vectors.mean(axis=0)
        members = [slice(end - size, end) for end, size in zip(ends, self.n_support_, strict=True)]
        leads, step = np.empty((len(first), len(X))), max(256, KERNEL_CELLS // len(vectors))
        for start in range(0, len(X), step):
            block = X[start : start + step]
            if self.kernel == "rbf":  # centred, since squares of large values would cancel
                kernel = squared_distances(vectors - centre, block - centre)
                kernel *= -self.gamma_
                np.exp(kernel.clip(-60, 0, out=kernel), out=kernel)
            else:
                kernel = vectors @ block.T
            sums = np.array([self.dual_coef_[:, own] @ kernel[own] for own in members])
            leads[:, start : start + step] = sums[first, second - 1] + sums[second, first]
        # scikit-learn flips the signs for two classes.
        return (leads.T + self.intercept_) * (-1 if len(first) == 1 else 1)
