"""Products with the rows of a logistic regression, and the class that then leads.

Rows are dense `values`; or, with `columns`, each row's few values that aren't zero, as one-hot
columns leave them. The last column is the intercept's.
"""

import numpy as np

from sureness._core.jit import inner, kernel
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray

# Scores this near tie, and the first class then wins, as it does in scikit-learn.
TIE = 1e-9


@inner(fastmath=True)
def inner_product(left: Array, right: Array) -> float:
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place]
    return total


@inner(fastmath=True)
def add(total: Array, factor: float, more: Array) -> None:
    for place in range(len(total)):
        total[place] += factor * more[place]


@kernel()
def pack(features: Array, values: Array, columns: Array) -> None:
    """Move each row's values that aren't zero to the front. There must be room for them."""
    for row in range(len(features)):
        place = 0
        for column in range(features.shape[1]):
            if features[row, column] != 0:
                values[row, place], columns[row, place] = features[row, column], column
                place += 1


@inner(fastmath=True, allocates=True)
def forward(lines: Array, values: Array, columns: Array | None) -> Array:
    """Return `lines @ rows.T`."""
    if columns is None and len(lines) > 1:
        return np.dot(lines, values.T)
    scores = np.empty((len(lines), len(values)), values.dtype)
    for line in range(len(lines)):
        for row in range(len(values)):
            total = 0.0
            for place in range(values.shape[1]):
                if columns is None:
                    total += values[row, place] * lines[line, place]
                else:
                    total += values[row, place] * lines[line, columns[row, place]]
            scores[line, row] = total
    return scores


@kernel()
def packed_scores(lines: Array, values: Array, columns: Array) -> Array:
    return forward(lines, values, columns)


@inner(fastmath=True, allocates=True)
def backward(factors: Array, values: Array, columns: Array | None, width: int) -> Array:
    """Return `factors @ rows`."""
    if columns is None and len(factors) > 1:
        return np.dot(factors, values)
    sums = np.zeros((len(factors), width), values.dtype)
    for line in range(len(factors)):
        for row in range(len(values)):
            factor = factors[line, row]
            for place in range(values.shape[1]):
                if columns is None:
                    sums[line, place] += factor * values[row, place]
                else:
                    sums[line, columns[row, place]] += factor * values[row, place]
    return sums


@inner(fastmath=True, allocates=True)
def scatter(weights: FloatArray, values: Array, columns: Array | None, width: int) -> Array:
    """Return `rows.T @ diag(weights) @ rows`."""
    if columns is None:
        scaled = np.zeros(values.shape, values.dtype)
        for row in range(len(values)):
            add(scaled[row], weights[row], values[row])
        return np.dot(scaled.T, values)
    sums = np.zeros((width, width), values.dtype)
    for row in range(len(values)):
        for first in range(values.shape[1]):
            factor, line = weights[row] * values[row, first], columns[row, first]
            for second in range(values.shape[1]):
                sums[line, columns[row, second]] += factor * values[row, second]
    return sums


@kernel(fastmath=True)
def pick_leaders(
    scores: Array,
    present: BoolArray,
    truth: IntArray,
    lead: float,
    predictions: IntArray,
    misses: IntArray,
) -> None:
    """Fill in the best class that has rows, and count the misses by more than `lead`."""
    count, outputs, queries = scores.shape
    best = np.empty(queries)
    for index in range(count):
        for query in range(queries):
            best[query], predictions[index, query] = 0.0 if outputs == 1 else -1e300, 0
        for output in range(outputs):
            label = output if outputs > 1 else 1
            for query in range(queries if present[index, label] else 0):
                leads = scores[index, output, query] > best[query] + TIE
                best[query] = scores[index, output, query] if leads else best[query]
                predictions[index, query] = label if leads else predictions[index, query]
        for query in range(len(truth)):
            label = truth[query]
            behind = best[query] - scores[index, label, query]
            misses[index] += not present[index, label] or behind > lead
