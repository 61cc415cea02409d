"""One-against-one predictions by matrix products, likely misses first."""

import numpy as np

from sureness._core.jit import inner, kernel
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import decay, dot
from sureness._engine.prefix.blocks import ABANDONED, DOUBTFUL, FITTED

UNDECIDED = -1
MOST_KERNEL_VALUES = 500_000

# Support vectors, their squared norms, multipliers by (pair, support), each pair's bias, how near
# zero its decision value must be for the sign to be in doubt, the number of classes, and gamma.
# Pairs are in the order (0, 1), (0, 2), ..., (1, 2), ...; a positive value is for the first class.
Machine = tuple[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray, int, float]
# Features, truth, the order in which to try them, and each one's last margin for its true class.
Queries = tuple[FloatArray, IntArray, IntArray, FloatArray]


@inner(fastmath={"reassoc", "contract"}, allocates=True)
def _normals(supports: FloatArray, multipliers: FloatArray) -> FloatArray:
    """Collapse each pair's supports into one vector, as the linear kernel allows."""
    normals = np.empty((len(multipliers), supports.shape[1]))
    for pair in range(len(multipliers)):
        for column in range(supports.shape[1]):
            normals[pair, column] = 0.0
        for support in range(len(supports)):
            factor = multipliers[pair, support]
            if factor != 0.0:
                for column in range(supports.shape[1]):
                    normals[pair, column] += factor * supports[support, column]
    return normals


@inner(fastmath=True)
def _to_kernel(products: FloatArray, tile: FloatArray, norms: FloatArray, gamma: float) -> None:
    for line in range(len(tile)):
        norm = dot(tile, line, tile, line)
        for support in range(len(norms)):
            distance = abs(norm + norms[support] - 2.0 * products[line, support])
            products[line, support] = decay(gamma * distance)


@kernel()
def vote(
    machine: Machine, queries: Queries, allowed: int, predictions: IntArray, doubted: IntArray
) -> int:
    """Predict the queries still UNDECIDED, until over `allowed` are wrong; return the verdict.

    The first class with most votes wins. A query stays undecided if doubtful votes could alter
    that, and their pairs are then marked in `doubted`.
    """
    supports, norms, multipliers, biases, doubts, classes, gamma = machine
    features, truth, priority, margins = queries
    if gamma == 0.0:
        supports = _normals(supports, multipliers)
    lines = 256 if allowed < 0 or allowed > 120 else 2 * allowed + 16
    if lines * len(supports) > MOST_KERNEL_VALUES:
        lines = MOST_KERNEL_VALUES // len(supports) + 32
    tile, chosen = np.empty((lines, features.shape[1])), np.empty(lines, dtype=np.intp)
    sure, unsure = np.empty(classes, dtype=np.intp), np.empty(classes, dtype=np.intp)
    verdict, misses, tried = FITTED, 0, 0
    while tried < len(priority):
        count = 0
        while tried < len(priority) and count < lines:
            query = priority[tried]
            tried += 1
            if predictions[query] != UNDECIDED:
                misses += predictions[query] != truth[query]
                continue
            for column in range(features.shape[1]):
                tile[count, column] = features[query, column]
            chosen[count] = query
            count += 1
        decisions = np.dot(tile[:count], supports.T)
        if gamma > 0.0:
            _to_kernel(decisions, tile[:count], norms, gamma)
            decisions = np.dot(decisions, multipliers.T)

        for line in range(count):
            query, pair, margin = chosen[line], 0, np.inf
            for label in range(classes):
                sure[label] = unsure[label] = 0
            for first in range(classes):
                for second in range(first + 1, classes):
                    value = decisions[line, pair] + biases[pair]
                    if abs(value) > doubts[pair]:
                        sure[first if value > 0.0 else second] += 1
                    else:
                        unsure[first] += 1
                        unsure[second] += 1
                    if truth[query] == first or truth[query] == second:
                        value = value if truth[query] == first else -value
                        margin = value if value < margin else margin
                    pair += 1
            winner, decided = 0, True
            for label in range(classes):
                winner = label if sure[label] > sure[winner] else winner
            for label in range(classes):
                at_best = sure[label] + unsure[label] + (label < winner)
                decided &= label == winner or at_best <= sure[winner]
            margins[query] = margin
            if decided:
                predictions[query] = winner
                misses += winner != truth[query]
                continue
            verdict = DOUBTFUL
            for pair in range(len(biases)):
                doubted[pair] |= not abs(decisions[line, pair] + biases[pair]) > doubts[pair]
        if 0 <= allowed < misses:
            return ABANDONED
    return verdict
