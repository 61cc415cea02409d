"""Linear discriminant analysis from running class means and their pooled scatter.

scikit-learn's SVD solver inverts the within-class correlations, dropping directions whose singular
value is under 1e-4, and then drops between-class directions under 1e-4 of the largest. Where every
direction is clearly present or clearly absent, that is a pseudo-inverse; other sizes are refitted.
"""

from typing import Any

import numpy as np

from sureness._core.jit import inner, kernel
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import (
    add_to_scatter,
    dot,
    inverse_root,
    needs_a_look,
    pick_classes,
)
from sureness._engine.prefix.blocks import DOUBTFUL, UNFITTABLE
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.running import RunningScorer

CLEARLY_PRESENT = 5e7  # scikit-learn's cut is at an inverse eigenvalue of 1e8
TIE = 1e-8

State = tuple[FloatArray, FloatArray, FloatArray, FloatArray, bool]


class Discriminant(RunningScorer):
    """The prefix scorer of `LinearDiscriminantAnalysis`."""

    name = "LDA"

    def __init__(self, split: DenseSplit) -> None:
        self.split, self.scan = split, _scan
        width = split.width
        self.row_cost = 30 + width**2 / 3
        self.size_cost = 1500 + width**3 / 2 + len(split.test) * split.classes * (3 + width / 4)

    def empty_state(self) -> tuple[Any, ...]:
        classes, width = self.split.classes, self.split.width
        sums, means = np.zeros((2, classes, width))
        in_float32 = self.split.values.dtype == np.float32
        return np.zeros(classes), sums, means, np.zeros((width, width)), in_float32


@inner()
def _rounding_is_a_feature(state: State, size: int) -> bool:
    """Tell whether a column varies within classes only by rounding, which the solver scales up."""
    counts, sums, means, scatter, in_float32 = state
    for column in range(len(scatter)):
        for label in range(len(counts)):
            mean = means[label, column]
            if counts[label] < 2 or scatter[column, column] >= 1e-22 * size * mean * mean:
                continue
            exact = sums[label, column] / counts[label] == mean
            if scatter[column, column] > 0.0 or in_float32 or not exact:
                return True
    return False


@inner()
def _classes_lie_nearly_flat(whitened: FloatArray, counts: FloatArray) -> bool:
    """Tell whether some direction between the classes is weak enough that it may be dropped."""
    classes = len(counts)
    gram = np.empty((classes, classes))
    trace = rows = 0.0
    for label in range(classes):
        for other in range(classes):
            mass = np.sqrt(counts[label] * counts[other])
            gram[label, other] = mass * dot(whitened, label, whitened, other)
        trace += gram[label, label]
        rows += counts[label]
    root, _ = inverse_root(gram, False)
    inverse_trace = 0.0
    for row in range(len(root)):
        inverse_trace += dot(root, row, root, row)
    return not (inverse_trace * trace < CLEARLY_PRESENT and trace < 1e8 * rows)


@inner()
def _fit(
    state: State, size: int, centres: FloatArray, slopes: FloatArray, constants: FloatArray
) -> bool:
    """Fill in each class's linear score, and tell whether it can be trusted."""
    counts, _, means, scatter, _ = state
    classes, width = means.shape
    root, bound = inverse_root(scatter, True)
    if len(root) == 0 or not bound < CLEARLY_PRESENT or _rounding_is_a_feature(state, size):
        return False
    offsets = np.empty((classes, width))
    for column in range(width):
        centre = 0.0
        for label in range(classes):
            centre += counts[label] / size * means[label, column]
        for label in range(classes):
            centres[label, column] = centre
            offsets[label, column] = (means[label, column] - centre) * np.sqrt(size)
            slopes[label, column] = 0.0
    whitened = np.empty((classes, len(root)))
    present = 0
    for label in range(classes):
        present += counts[label] > 0
        for row in range(len(root)):
            whitened[label, row] = dot(root, row, offsets, label)
            factor = whitened[label, row] * np.sqrt(size)
            for column in range(width):
                slopes[label, column] += factor * root[row, column]
        constants[label] = np.log(counts[label] / size) - dot(whitened, label, whitened, label) / 2
    return present < 3 or not _classes_lie_nearly_flat(whitened, counts)


@kernel()
def _scan(
    state: State,
    rows: tuple[FloatArray, IntArray, FloatArray],
    sizes: IntArray,
    queries: FloatArray,
    truth: IntArray,
    allowed: int,
    may_return: bool,
    predictions: IntArray,
    verdicts: IntArray,
) -> tuple[int, int]:
    counts, sums, means, scatter, _ = state
    features, labels, weights = rows
    centres, slopes, constants = np.empty(means.shape), np.empty(means.shape), np.empty(len(counts))
    taken = 0
    for index in range(len(sizes)):
        while taken < sizes[index]:
            if taken == len(labels):
                return taken, index
            label = labels[taken]
            for column in range(features.shape[1]):
                sums[label, column] += features[taken, column]
            add_to_scatter(scatter, means[label], features[taken], weights[taken], counts[label])
            counts[label] += 1.0
            taken += 1
        size = present = 0
        for count in counts:
            size += int(count)
            present += count > 0
        if size == present:
            verdicts[index] = UNFITTABLE
        elif _fit(state, size, centres, slopes, constants):
            scores = centres, slopes, constants, counts, False, TIE
            verdicts[index] = pick_classes(scores, queries, truth, allowed, predictions[index])
        else:
            verdicts[index] = DOUBTFUL
        if may_return and needs_a_look(verdicts[index], allowed):
            return taken, index + 1
    return taken, len(sizes)
