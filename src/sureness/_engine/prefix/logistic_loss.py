"""The objective of logistic regression: its slope, and a bound on how far it can still fall.

It is the weighted log loss, plus half the squared coefficients times a penalty. Two classes have
one line, and more have one each.
"""

import numpy as np

from sureness._core.jit import inner
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.algebra import decay
from sureness._engine.prefix.logistic_rows import add, backward, forward, inner_product

CHUNK_ROWS = 2_048  # are widened to float64 at a time


@inner(fastmath=True)
def pull(
    scores: Array,
    truth: IntArray,
    weight: FloatArray,
    counts: FloatArray,
    pulls: Array,
    work: FloatArray,
) -> None:
    """Fill in the loss's slope in each score."""
    outputs, size = scores.shape
    tops, sums = work[0], work[1]
    if outputs == 1:
        for row in range(size):
            odds = decay(abs(scores[0, row]))
            rarer = odds / (1.0 + odds)
            pulls[0, row] = weight[row] * (
                (rarer if scores[0, row] < 0 else 1 - rarer) - truth[row]
            )
        return
    for row in range(size):
        tops[row], sums[row] = -1e30, 0.0
    for label in range(outputs):
        for row in range(size if counts[label] > 0 else 0):
            tops[row] = scores[label, row] if scores[label, row] > tops[row] else tops[row]
    for label in range(outputs):
        there = 1.0 if counts[label] > 0 else 0.0
        for row in range(size):
            odds = there * decay(abs(tops[row] - scores[label, row]))
            pulls[label, row] = odds
            sums[row] += odds
    for row in range(size):
        sums[row] = weight[row] / sums[row]
    for label in range(outputs):
        for row in range(size):
            pulls[label, row] *= sums[row]
    for row in range(size):
        pulls[truth[row], row] -= weight[row]


@inner(fastmath=True, allocates=True)
def relative_gap(
    lines: Array,
    values: Array,
    columns: Array | None,
    truth: IntArray,
    weight: FloatArray,
    counts: FloatArray,
    penalty: float,
    reach: float,
) -> tuple[float, float]:
    """Bound the objective's height over its minimum, from a fresh gradient in float64.

    The penalty makes it strongly convex in the coefficients, so the bound needs no curvature but
    the intercepts' own. Moving one shifts the coefficients' gradient by a mean of rows, whose
    squared length is at most `reach`.

    Returns that height, and the objective's fall from the best constant guess. The height is a
    share of that fall, or of the objective if that is less, and so as strict for a signal of any
    faintness as for separable classes.
    """
    (outputs, width), exact = lines.shape, np.asarray(lines, np.float64)
    gradient, bends, masses = np.zeros((outputs, width)), np.zeros(outputs), np.zeros(len(counts))
    loss = total = 0.0
    for start in range(0, len(values), CHUNK_ROWS):
        end = start + CHUNK_ROWS
        rows = np.asarray(values[start:end], np.float64)
        labels, weights = truth[start:end], weight[start:end]
        places = None if columns is None else columns[start:end]
        scores = forward(exact, rows, places)
        pulls = np.empty_like(scores)
        pull(scores, labels, weights, counts, pulls, np.empty((2, len(rows))))
        add(gradient.reshape(-1), 1.0, backward(pulls, rows, places, width).reshape(-1))
        for label in range(outputs):
            bend = 0.0
            for row in range(len(rows)):
                bend += abs(pulls[label, row]) * abs(1 - abs(pulls[label, row]) / weights[row])
            bends[label] += bend
        for row in range(len(rows)):
            missed = abs(pulls[labels[row] if outputs > 1 else 0, row]) / weights[row]
            loss -= weights[row] * np.log(max(1 - missed, 1e-16))
            masses[labels[row]] += weights[row]
            total += weights[row]
    gap = squares = guess = 0.0
    for label in range(outputs):
        slopes, shift = gradient[label, : width - 1], gradient[label, width - 1]
        add(slopes, penalty, exact[label])
        squares += penalty / 2 * inner_product(exact[label, : width - 1], exact[label])
        gap += inner_product(slopes, slopes) / penalty
        gap += shift * shift * (reach / penalty + 1 / (bends[label] + 1e-30))
    for mass in masses:
        guess -= mass * np.log(mass / total) if mass > 0 else 0.0
    gain = max(guess - loss - squares, squares)
    return gap / (min(loss + squares, gain) + 1e-300), gain
