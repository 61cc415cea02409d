"""A conditional logit (McFadden) with normal priors: which of a row's options is chosen."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import splu
from scipy.special import softmax

from sureness._core.rows import BoolArray, FloatArray, IntArray


class Logit(NamedTuple):
    """The `design` has a line for each option of each row, whether or not that `is_open`."""

    design: sparse.csr_array
    is_open: BoolArray
    means: FloatArray
    precisions: FloatArray

    def take(self, rows: IntArray) -> "Logit":
        options = self.is_open.shape[1]
        lines = (rows[:, np.newaxis] * options + np.arange(options)).ravel()
        return self._replace(design=self.design[lines], is_open=self.is_open[rows])

    def chances(self, weights: FloatArray) -> FloatArray:
        scores = (self.design @ weights).reshape(self.is_open.shape)
        return softmax(np.where(self.is_open, scores, -np.inf), axis=1)

    def mode(self, chosen: BoolArray) -> FloatArray:
        """Return the likeliest weights. One that no row has stays at its prior."""
        weights, (used, own) = self.means.copy(), self._used()
        if len(used):
            weights[used] = minimize(own._loss, own.means, chosen, "L-BFGS-B", jac=True).x
        return weights

    def log_evidence(self, chosen: BoolArray, mode: FloatArray) -> float:
        """Return the log marginal likelihood of the choices, by Laplace's method."""
        used, own = self._used()
        weighed = sparse.diags_array(own.chances(mode[used]).ravel()) @ own.design
        rows, options = own.is_open.shape
        expected = sparse.kron(sparse.eye_array(rows), np.ones((1, options))) @ weighed
        hessian = (
            own.design.T @ weighed - expected.T @ expected + sparse.diags_array(own.precisions)
        )
        pivots = splu(sparse.csc_array(hessian)).U.diagonal()
        narrowing = np.log(np.abs(pivots)).sum() - np.log(own.precisions).sum()
        return float(-own._loss(mode[used], chosen)[0] - narrowing / 2)

    def _used(self) -> tuple[IntArray, "Logit"]:
        used = np.unique(self.design.indices)
        return used, Logit(
            self.design[:, used], self.is_open, self.means[used], self.precisions[used]
        )

    def _loss(self, weights: FloatArray, chosen: BoolArray) -> tuple[float, FloatArray]:
        chances, pull = self.chances(weights), self.precisions * (weights - self.means)
        surprise = -np.log(chances[chosen] + 1e-300).sum() + pull @ (weights - self.means) / 2
        return surprise, self.design.T @ (chances - chosen).ravel() + pull
