"""Linear discriminant analysis from running class means and their pooled scatter.

scikit-learn's SVD solver inverts the within-class correlations, dropping directions whose singular
value is under 1e-4, and then drops between-class directions under 1e-4 of the largest. Where every
direction is clearly present or clearly absent, that is a pseudo-inverse; other sizes are refitted.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sureness._core.jit import kernel, pasted
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import (
    add_to_scatter,
    dot,
    inverse_root,
    needs_a_look,
    pick_classes,
    room_to_invert,
)
from sureness._engine.prefix.blocks import DOUBTFUL, UNFITTABLE
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.running import RunningScorer

CLEARLY_PRESENT = 5e7  # scikit-learn's cut is at an inverse eigenvalue of 1e8
TIE = 1e-8

State = tuple[FloatArray, FloatArray, FloatArray, FloatArray, bool, int]
Room = tuple[FloatArray, ...]


@cache
def _lost_per_class() -> int:
    """Return 1 where scikit-learn divides the scatter by rows less classes, as up to 1.9.0."""
    # The means are 2 apart and the scatter is 4, so the slope is half the divisor.
    model = LinearDiscriminantAnalysis().fit([[-2.0], [0], [0], [2]], [0, 0, 1, 1])
    return int(model.coef_[0, 0] < 1.5)


class Discriminant(RunningScorer):
    """The prefix scorer of `LinearDiscriminantAnalysis`."""

    name = "LDA"
    decides = True

    def __init__(self, split: DenseSplit) -> None:
        self.split, self.scan = split, _scan
        width = split.width
        self.row_cost = 30 + width**2 / 3
        self.size_cost = 1500 + width**3 / 2 + len(split.test) * split.classes * (3 + width / 4)

    def room(self) -> Room:
        classes, width = self.split.classes, self.split.width
        between = np.empty((1, classes)), np.empty((classes, classes)), *room_to_invert(classes)
        return *np.empty((4, classes, width)), *room_to_invert(width), *between

    def empty_state(self) -> tuple[Any, ...]:
        classes, width = self.split.classes, self.split.width
        sums, means = np.zeros((2, classes, width))
        in_float32 = self.split.values.dtype == np.float32
        return (
            np.zeros(classes),
            sums,
            means,
            np.zeros((width, width)),
            in_float32,
            _lost_per_class(),
        )


@pasted
def _rounding_is_a_feature(state: State, size: int) -> bool:
    """Tell whether a column varies within classes only by rounding, which the solver scales up."""
    counts, sums, means, scatter, in_float32, _ = state
    for column in range(len(scatter)):
        for label in range(len(counts)):
            mean = means[label, column]
            if counts[label] < 2 or scatter[column, column] >= 1e-22 * size * mean * mean:
                continue
            exact = sums[label, column] / counts[label] == mean
            if scatter[column, column] > 0.0 or in_float32 or not exact:
                return True
    return False


@pasted
def _fill_scores(state: State, size: int, divisor: int, rank: int, room: Room) -> float:
    """Fill in each class's linear score and the Gram matrix of the classes; return its trace."""
    counts, _, means, _, _, _ = state
    centres, slopes, offsets, whitened, root, _, constants, gram, _, _ = room
    classes, width = means.shape
    for column in range(width):
        centre = 0.0
        for label in range(classes):
            centre += counts[label] / size * means[label, column]
        for label in range(classes):
            centres[label, column] = centre
            offsets[label, column] = (means[label, column] - centre) * np.sqrt(divisor)
            slopes[label, column] = whitened[label, column] = 0.0
    trace = 0.0
    for label in range(classes):
        for row in range(rank):
            whitened[label, row] = dot(root, row, offsets, label)
            factor = whitened[label, row] * np.sqrt(divisor)
            for column in range(width):
                slopes[label, column] += factor * root[row, column]
        for other in range(label + 1):
            product = dot(whitened, label, whitened, other)
            gram[label, other] = np.sqrt(counts[label] * counts[other]) * product
            gram[other, label] = gram[label, other]
        constants[0, label] = np.log(counts[label] / size) - product / 2
        trace += gram[label, label]
    return trace


@kernel(_nrt=False)
def _scan(
    state: State,
    room: Room,
    rows: tuple[FloatArray, IntArray, FloatArray],
    sizes: IntArray,
    queries: FloatArray,
    truth: IntArray,
    allowed: int,
    may_return: bool,
    predictions: IntArray,
    verdicts: IntArray,
    kept: FloatArray | None,
) -> tuple[int, int]:
    counts, sums, means, scatter, _, lost_per_class = state
    features, labels, weights = rows
    centres, slopes, _, _, root, work, constants, gram, gram_root, gram_work = room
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
        verdicts[index] = UNFITTABLE if size == present else DOUBTFUL
        rank, bound = inverse_root(scatter, True, root, work)
        trusted = size > present and rank > 0 and bound < CLEARLY_PRESENT
        trusted = trusted and not _rounding_is_a_feature(state, size)
        divisor = size - lost_per_class * present
        trace = _fill_scores(state, size, divisor, rank, room) if trusted else 0.0
        if trusted and present > 2:  # no direction between the classes may be weak enough to drop
            inverse_trace = 0.0
            for row in range(inverse_root(gram, False, gram_root, gram_work)[0]):
                inverse_trace += dot(gram_root, row, gram_root, row)
            trusted = inverse_trace * trace < CLEARLY_PRESENT and trace < 1e8 * size
        if trusted:
            scores = centres, slopes, constants[0], counts, False, TIE
            verdicts[index] = pick_classes(
                scores, queries, truth, allowed, predictions[index], kept, index
            )
        if may_return and needs_a_look(verdicts[index], allowed):
            return taken, index + 1
    return taken, len(sizes)
