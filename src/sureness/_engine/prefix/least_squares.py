"""Ridge and ordinary least squares from the running scatter of the features and the target.

With fewer independent rows than columns, least squares takes the solution of least norm, as
scikit-learn does. Sizes whose normal equations are too ill-conditioned to trust are refitted.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from sureness._core.jit import inner, kernel, pasted
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import add_to_scatter, dot, inverse_root, room_to_invert
from sureness._engine.prefix.blocks import DOUBTFUL, FITTED
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.running import RunningScorer

WELL_CONDITIONED = 1e8  # keeps about eight digits
# LinearRegression drops directions whose eigenvalue is under 1e-12 of the largest.
CLEARLY_PRESENT = 5e11
# scikit-learn fits float32 data in float32, where these leave it about two digits.
WELL_CONDITIONED_IN_FLOAT32, CLEARLY_PRESENT_IN_FLOAT32 = 1e5, 1e9

# The rows' mass, mean and scatter (the target is the last column), alpha, fit_intercept, whether
# the estimator takes the solution of least norm, and the two limits above.
State = tuple[FloatArray, FloatArray, FloatArray, float, bool, bool, float, float]
Room = tuple[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray]


class LeastSquares(RunningScorer):
    """The prefix scorer of `Ridge` and `LinearRegression`."""

    def __init__(self, split: DenseSplit) -> None:
        self.split, self.scan = split, _scan
        self._alpha = float(getattr(split.estimator, "alpha", 0.0))
        self.name = "ridge" if self._alpha else "least squares"
        self.row_cost = 30 + split.width**2 / 3
        self.size_cost = 1000 + split.width**3 / 2 + len(split.test) * (5 + split.width / 4)

    def room(self) -> Room:
        width = self.split.width
        lines = np.empty((width, width)), np.empty((2, width)), np.empty(width + 1)
        return *lines, *room_to_invert(width)

    def empty_state(self) -> tuple[Any, ...]:
        width = self.split.width + 1
        sums = np.zeros(1), np.zeros(width), np.zeros((width, width))
        trust = _takes_least_norm(), WELL_CONDITIONED, CLEARLY_PRESENT
        if self.split.values.dtype == np.float32:  # whose rounding fills every empty direction
            trust = False, WELL_CONDITIONED_IN_FLOAT32, CLEARLY_PRESENT_IN_FLOAT32
        return *sums, self._alpha, self.split.estimator.fit_intercept, *trust


@cache
def _takes_least_norm() -> bool:
    """Before 1.9, scikit-learn fits the directions that only the rounding of a mean leaves."""
    rows = 1e6 + np.random.default_rng(0).random((4, 8))
    return bool(LinearRegression().fit(rows, np.arange(4)).rank_ == 3)


@pasted
def _fit(state: State, room: Room, slopes: FloatArray) -> bool:
    """Fill in the coefficients, and tell whether they can be trusted."""
    mass, mean, scatter, alpha, centred, least_norm, well_conditioned, clearly_present = state
    width = len(slopes)
    about_zero = 0.0 if centred else mass[0]
    normal, moments, _, root, work = room
    trace = 0.0
    for row in range(width):
        for column in range(width):
            normal[row, column] = scatter[row, column] + about_zero * mean[row] * mean[column]
        moments[0, row] = scatter[row, width] + about_zero * mean[row] * mean[width]
        normal[row, row] += alpha
        trace += normal[row, row]
        slopes[row] = 0.0
    rank, bound = inverse_root(normal, alpha > 0.0, root, work)
    inverse_trace = 0.0
    for row in range(rank):
        inverse_trace += dot(root, row, root, row)
        factor = dot(root, row, moments, 0)
        for column in range(width):
            slopes[column] += factor * root[row, column]
    if alpha > 0.0:
        return rank == width and bound < well_conditioned
    if rank == 0:
        return mass[0] == 1.0  # beyond one row, scikit-learn may fit a line to rounding errors
    if rank < width and not least_norm:
        return False
    return bound < well_conditioned and inverse_trace * trace < clearly_present


@inner(fastmath={"reassoc"})
def _predict(state: State, slopes: FloatArray, queries: FloatArray, out: FloatArray) -> None:
    mean, centred = state[1], state[4]
    share = 1.0 if centred else 0.0
    for query in range(len(queries)):
        total = 0.0
        for column in range(len(slopes)):
            total += slopes[column] * (queries[query, column] - share * mean[column])
        out[query] = total + share * mean[len(slopes)]


@kernel(_nrt=False)
def _scan(
    state: State,
    room: Room,
    rows: tuple[FloatArray, FloatArray, FloatArray],
    sizes: IntArray,
    queries: FloatArray,
    truth: FloatArray,
    allowed: int,
    may_return: bool,
    predictions: FloatArray,
    verdicts: IntArray,
    no_scores: None,
) -> tuple[int, int]:
    mass, mean, scatter = state[:3]
    features, targets, weights = rows
    width = features.shape[1]
    joined, slopes = room[2], room[1][1]
    taken = 0
    for index in range(len(sizes)):
        while taken < sizes[index]:
            if taken == len(targets):
                return taken, index
            for column in range(width):
                joined[column] = features[taken, column]
            joined[width] = targets[taken]
            add_to_scatter(scatter, mean, joined, weights[taken], mass[0])
            mass[0] += weights[taken]
            taken += 1
        verdicts[index] = FITTED if _fit(state, room, slopes) else DOUBTFUL
        if verdicts[index] == FITTED:
            _predict(state, slopes, queries, predictions[index])
        elif may_return:
            return taken, index + 1
    return taken, len(sizes)
