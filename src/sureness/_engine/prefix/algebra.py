"""Kernels shared by the paths that work from means and covariances."""

import numpy as np

from sureness._core.jit import inner, pasted
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.blocks import ABANDONED, DOUBTFUL, FITTED

# A column with less of its variance left than this is a combination of the others.
DEPENDENT = 1e-13


@inner(fastmath={"reassoc"})
def dot(left: FloatArray, row: int, right: FloatArray, other: int) -> float:
    """Return `left[row] @ right[other]`, over the width of `left`."""
    total = 0.0
    for column in range(left.shape[1]):
        total += left[row, column] * right[other, column]
    return total


@inner(fastmath=True)
def decay(exponent: float) -> float:
    """Return exp(-exponent) to within 1e-11, by arithmetic that vectorises, as libm's doesn't."""
    x = (exponent if exponent < 40.0 else 40.0) * (-1 / 64)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(6):
        value *= value
    return value


@inner()
def _subtract_row(matrix: FloatArray, row: int, other: int, factor: float) -> None:
    for column in range(matrix.shape[1]):
        matrix[row, column] -= factor * matrix[other, column]


@pasted
def add_to_scatter(
    scatter: FloatArray, mean: FloatArray, row: FloatArray, weight: float, mass: float
) -> None:
    """Take a row into a mean and a scatter matrix, given the mass of the rows before it.

    Welford's update works on deviations, so a large offset costs no precision and a constant
    column's scatter stays exactly zero. `row` is overwritten.
    """
    share = weight / (mass + weight)
    for column in range(len(row)):
        row[column] -= mean[column]
        mean[column] += share * row[column]
    for first in range(len(row)):
        factor = share * mass * row[first]
        for second in range(len(row)):
            scatter[first, second] += factor * row[second]


def room_to_invert(width: int) -> tuple[FloatArray, FloatArray]:
    """Return the `root` and `work` of `inverse_root`."""
    return np.empty((width, width)), np.empty((width + 2, width))


@inner()
def inverse_root(
    matrix: FloatArray, standardise: bool, root: FloatArray, work: FloatArray
) -> tuple[int, float]:
    """Fill the first `rank` rows of `root` with W, such that W'W is the pseudo-inverse of `matrix`.

    With `standardise` it is the pseudo-inverse of the correlations, scaled back; the two differ
    only for a singular matrix. Returns the rank, and a bound on the inverse of the least non-zero
    eigenvalue of the matrix that was inverted, which tells how far to trust W.
    """
    width = len(matrix)
    triangle, scale, left = work, work[width], work[width + 1]
    varying, trace = 0, 0.0
    for column in range(width):
        varies = matrix[column, column] > 0.0
        scale[column] = 1.0 / np.sqrt(matrix[column, column]) if varies else 0.0
        left[column] = 1.0 if varies else 0.0
        varying, trace = varying + varies, trace + matrix[column, column]

    # Pivoted Cholesky of the correlations, as F'F.
    rank = 0
    while rank < varying:
        pivot = 0
        for column in range(width):
            if left[column] > left[pivot]:
                pivot = column
        if left[pivot] < DEPENDENT:
            break
        for column in range(width):
            root[rank, column] = matrix[pivot, column] * scale[pivot] * scale[column]
        for earlier in range(rank):
            _subtract_row(root, rank, earlier, root[earlier, pivot])
        factor = 1.0 / np.sqrt(left[pivot])
        for column in range(width):
            root[rank, column] *= factor
            left[column] -= root[rank, column] ** 2
        left[pivot] = 0.0
        rank += 1

    if rank < varying and not standardise:
        # Undo the scaling, but for one factor that gives the matrix a trace of 1.
        for column in range(width):
            for row in range(rank):
                root[row, column] *= np.sqrt(matrix[column, column] / trace)
            scale[column] = 1.0 / np.sqrt(trace)

    # Gram-Schmidt gives F = TQ, and then W = inverse(T')Q.
    for row in range(rank):
        for earlier in range(row):
            triangle[row, earlier] = dot(root, row, root, earlier)
            _subtract_row(root, row, earlier, triangle[row, earlier])
        triangle[row, row] = 1.0 / np.sqrt(dot(root, row, root, row))
        for column in range(width):
            root[row, column] *= triangle[row, row]
    bound = 0.0
    for row in range(rank - 1, -1, -1):
        for later in range(row + 1, rank):
            _subtract_row(root, row, later, triangle[later, row])
        for column in range(width):
            root[row, column] *= triangle[row, row]
        bound += dot(root, row, root, row)
    for row in range(rank):
        for column in range(width):
            root[row, column] *= scale[column]
    return rank, bound


@inner(fastmath={"reassoc"})
def pick_classes(
    scores: tuple[FloatArray, FloatArray, FloatArray, FloatArray, bool, float],
    queries: FloatArray,
    truth: IntArray,
    allowed_misses: int,
    predictions: IntArray,
    kept: FloatArray | None,
    place: int,
) -> int:
    """Give each query the best-scoring class among those with rows, and return the verdict.

    A class scores `constants + slopes @ (query - centres)`, the differences `squared` or not. Two
    scores within `tolerance` of each other, relatively, make the size doubtful. They are
    `kept` at that `place`, if that is given.
    """
    centres, slopes, constants, counts, squared, tolerance = scores
    verdict, misses = FITTED, 0
    for query in range(len(queries)):
        best = second = -1e300
        winner = 0
        for label in range(len(constants)):
            if counts[label] == 0.0:
                continue
            score = constants[label]
            for column in range(queries.shape[1]):
                gap = queries[query, column] - centres[label, column]
                score += slopes[label, column] * (gap * gap if squared else gap)
            if kept is not None:
                kept[place, label, query] = score
            if score > best:
                best, second, winner = score, best, label
            elif score > second:
                second = score
        predictions[query] = winner
        if not best - second > tolerance * (1.0 + abs(best) + abs(constants[winner])):
            verdict = DOUBTFUL
        elif winner != truth[query]:
            misses += 1
            if 0 <= allowed_misses < misses:
                return ABANDONED
    return verdict


@pasted
def needs_a_look(verdict: int, allowed_misses: int) -> bool:
    """Tell whether a scan that adds rows should return here: the search may be about to stop."""
    return verdict == DOUBTFUL or (verdict == FITTED and allowed_misses >= 0)
