"""The kernel that takes an SVM through a block of sizes."""

import numpy as np

from sureness._core.jit import inner, kernel
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import dot
from sureness._engine.prefix.blocks import ABANDONED, DOUBTFUL, FITTED, UNFITTABLE
from sureness._engine.prefix.svm_solver import CERTAIN, Problem, Solution, solve_pair
from sureness._engine.prefix.svm_votes import UNDECIDED, Queries, vote

LINEAR, SCALE = 0.0, -1.0  # in place of a gamma
TABLE_LINES = 256
# Past this gamma times squared norm, the rounding of LIBSVM's distances decides its route.
FARTHEST_RETRACED = 1e4


@kernel(fastmath={"reassoc"})
def gamma_of(features: FloatArray, setting: float) -> float:
    """Return the gamma of a fit to these rows."""
    if setting != SCALE:
        return setting
    total = squares = 0.0
    for row in range(len(features)):
        for column in range(features.shape[1]):
            shifted = features[row, column] - features[0, 0]
            total, squares = total + shifted, squares + shifted * shifted
    spread = (squares - total * total / features.size) / len(features)
    return 1.0 / spread if spread > 1e-300 else 1.0


@inner()
def rounding_error(total_multiplier: float, reach: float, gamma: float) -> float:
    """Bound a decision value's rounding error, given the largest squared norm of any row."""
    return 1e-10 + total_multiplier * (1e-10 + 1e-14 * reach * (gamma if gamma > 0.0 else 1.0))


@inner(allocates=True)
def _tabulate(problem: Problem, start: int, stop: int, linear: bool) -> None:
    """Extend the norms and the table from `start` rows to `stop`."""
    features, _, _, norms, table = problem
    for row in range(start, stop):
        norms[row] = dot(features, row, features, row)
    while start < stop:
        end = start + TABLE_LINES if start + TABLE_LINES < stop else stop
        products = np.dot(features[start:end], features[:end].T)
        for other in range(end):
            for row in range(start, end):
                value = products[row - start, other]
                value = value if linear else abs(norms[row] + norms[other] - 2.0 * value)
                table[row, other] = table[other, row] = value
        start = end


@inner(allocates=True)
def _supports(
    problem: Problem, multipliers: FloatArray, size: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Gather the support vectors, their norms, and their multipliers by pair."""
    features, labels, _, norms, _ = problem
    classes, found = len(multipliers), 0
    chosen = np.empty(size, dtype=np.intp)
    for row in range(size):
        supports_any = False
        for label in range(classes):
            supports_any |= multipliers[label, row] != 0.0
        chosen[found] = row
        found += supports_any
    vectors, their_norms = np.empty((found, features.shape[1])), np.empty(found)
    by_pair = np.empty((classes * (classes - 1) // 2, found))
    for support in range(found):
        row, pair = chosen[support], 0
        their_norms[support] = norms[row]
        for column in range(features.shape[1]):
            vectors[support, column] = features[row, column]
        for first in range(classes):
            for second in range(first + 1, classes):
                by_pair[pair, support] = 0.0
                if labels[row] == first or labels[row] == second:
                    by_pair[pair, support] = multipliers[first + second - labels[row], row]
                pair += 1
    return vectors, their_norms, by_pair


@kernel()
def scan(
    problem: Problem,
    solution: Solution,
    tabulated: int,
    settings: tuple[float, float, float],
    sizes: IntArray,
    queries: Queries,
    allowed: int,
    predictions: IntArray,
    verdicts: IntArray,
) -> int:
    """Answer sizes up to the first that stays doubtful or may end the search; return how many.

    The settings are gamma, `tol`, and the queries' largest squared norm.
    """
    features, labels, _, norms, _ = problem
    setting, tolerance, query_reach = settings
    classes = len(solution[0])
    pairs = classes * (classes - 1) // 2
    biases, doubts, doubted = np.empty(pairs), np.empty(pairs), np.empty(pairs, dtype=np.intp)
    ends_search = ABANDONED if sizes[len(sizes) - 1] < sizes[0] else FITTED
    laborious = False  # a solver gave up: return soon, for Ctrl-C and time budgets
    for index in range(len(sizes)):
        size = sizes[index]
        if size > tabulated:
            _tabulate(problem, tabulated, size, setting == LINEAR)
            tabulated = size
        gamma, reach, several_classes = gamma_of(features[:size], setting), query_reach, False
        for row in range(size):
            reach = norms[row] if norms[row] > reach else reach
            several_classes |= labels[row] != labels[0]
        for query in range(predictions.shape[1]):
            predictions[index, query] = UNDECIDED
        verdicts[index] = UNFITTABLE
        if not several_classes:
            continue
        for attempt in range(2 if gamma * reach < FARTHEST_RETRACED else 1):
            retrace, pair = attempt > 0, 0
            for first in range(classes):
                for second in range(first + 1, classes):
                    if not retrace or doubted[pair]:
                        biases[pair], doubts[pair] = solve_pair(
                            problem, solution, first, second, size, gamma, tolerance, retrace
                        )
                    doubted[pair] = 0
                    laborious |= doubts[pair] >= CERTAIN
                    pair += 1
            vectors, their_norms, by_pair = _supports(problem, solution[0], size)
            for pair in range(pairs):
                total = 0.0
                for support in range(len(vectors)):
                    total += abs(by_pair[pair, support])
                doubts[pair] += rounding_error(total, reach, gamma)
            machine = vectors, their_norms, by_pair, biases, doubts, classes, gamma
            verdicts[index] = vote(machine, queries, allowed, predictions[index], doubted)
            if verdicts[index] != DOUBTFUL:
                break
        may_end = allowed >= 0 and verdicts[index] == ends_search
        if verdicts[index] == DOUBTFUL or may_end or laborious:
            return index + 1
    return len(sizes)
