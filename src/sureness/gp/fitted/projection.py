"""Weighted least squares on the outputs of terms, one term at a time.

A sum is stored as its terms, one program after another. Their coefficients are never stored: the
outputs are made orthonormal, and what they explain is taken out of the target.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray
from sureness.gp.interpreter import Stack, run_program
from sureness.gp.lanes import WIDTH, entry, fma, load, move_items, spread, step, store, total

MOST_TERMS = 12
# A term with less than this share of its squares outside the others' span adds only rounding.
NEW_SHARE = 1e-13
# Rows of `Projection.lines`.
RESIDUAL, LEVERAGE, VALUES = range(3)


class Sample(NamedTuple):
    """Padded rows. `weights` multiply every output, and are 0 on the padding."""

    columns: FloatArray
    weights: FloatArray
    stack: Stack


class Projection(NamedTuple):
    """The first `fixed` rows of `basis` are in every sum.

    `start` has the residual and the leverage that they leave, and `lines` those of the sum at hand.
    """

    basis: FloatArray
    fixed: int
    start: FloatArray
    lines: FloatArray


@step
def dot(left: Any, right: Any) -> float:
    summed = spread(0.0)
    for at in range(0, len(left), WIDTH):
        summed = fma(load(left, at), load(right, at), summed)
    return total(summed)


@step
def combine(target: Any, left: Any, factor: float, right: Any) -> None:
    """Set `target` to `left + factor * right`."""
    for at in range(0, len(target), WIDTH):
        store(target, at, fma(load(right, at), factor, load(left, at)))


@entry
def weighted_outputs(term: Array, sample: Sample, values: FloatArray) -> float:
    """Write the term's weighted outputs to `values`, and return the sum of their squares."""
    run_program(term, sample.columns, sample.stack, values)
    summed = spread(0.0)
    for at in range(0, len(values), WIDTH):
        value = load(values, at) * load(sample.weights, at)
        store(values, at, value)
        summed = fma(value, value, summed)
    return total(summed)


@entry
def remove_span(values: FloatArray, squares: float, basis: FloatArray, count: int) -> float:
    """Take the first `count` rows of `basis` out of `values`. Return what is left, or NaN."""
    for row in range(count):
        combine(values, values, -dot(values, basis[row]), basis[row])
    left = dot(values, values)
    return left if left > NEW_SHARE * squares else math.nan


@entry
def project(terms: Array, sample: Sample, projection: Projection) -> int:
    """Fit a sum, and return the rows of the basis in use, or -1 if a term adds nothing."""
    basis, count, start, lines = projection
    move_items(start, lines)
    residual, leverage, end = lines[RESIDUAL], lines[LEVERAGE], len(terms)
    while end > 0:
        first, values = end - terms[end - 1].length, basis[count]
        squares = weighted_outputs(terms[first:end], sample, values)
        left = remove_span(values, squares, basis, count)
        if left < 1e-6 * squares:  # so much has cancelled that rounding has turned the rest
            left = remove_span(values, squares, basis, count)
        if not math.isfinite(left):
            return -1
        scale = 1.0 / math.sqrt(left)
        for at in range(0, len(values), WIDTH):
            value = load(values, at) * scale
            store(values, at, value)
            store(leverage, at, fma(value, value, load(leverage, at)))
        combine(residual, residual, -dot(residual, values), values)
        count, end = count + 1, first
    return count


@step
def squares_with(values: Any, squares: float, projection: Projection, count: int) -> float:
    """Return about how much of the residual's squares one more term would explain."""
    left = squares
    for row in range(count):
        along = dot(values, projection.basis[row])
        left -= along * along
    along = dot(values, projection.lines[RESIDUAL])
    return along * along / left if left > NEW_SHARE * squares else math.nan


@entry
def left_out_squares(values: FloatArray, left: float, lines: FloatArray) -> float:
    """Return the squared misses, each row left out in turn, with one more orthogonal term.

    A term that serves only a row or two then gains nothing.
    """
    residual, leverage = lines[RESIDUAL], lines[LEVERAGE]
    slope, inverse, summed = -dot(values, residual) / left, 1.0 / left, spread(0.0)
    for at in range(0, len(values), WIDTH):
        value = load(values, at)
        kept = spread(1.0 + 1e-12) - fma(value * inverse, value, load(leverage, at))
        miss = fma(value, slope, load(residual, at)) / kept
        summed = fma(miss, miss, summed)
    return total(summed)


def new_projection(fixed: FloatArray, target: FloatArray) -> Projection:
    """Start from the weighted target and the weighted outputs that every sum includes."""
    sizes = np.linalg.norm(fixed, axis=1, keepdims=True)
    spanned, strengths, _ = np.linalg.svd(
        (fixed / np.where(sizes, sizes, 1)).T, full_matrices=False
    )
    spanned = spanned[:, strengths > 1e-10].T
    basis = np.empty((len(spanned) + MOST_TERMS, len(target)))
    basis[: len(spanned)] = spanned
    start = np.array([target - spanned @ target @ spanned, (spanned**2).sum(axis=0)])
    return Projection(basis, len(spanned), start, np.empty((VALUES + 1, len(target))))
