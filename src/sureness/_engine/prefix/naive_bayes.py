"""Gaussian naive Bayes from each class's running mean and variance."""

from typing import Any

import numpy as np

from sureness._core.jit import inner, kernel, pasted
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.algebra import needs_a_look, pick_classes
from sureness._engine.prefix.blocks import DOUBTFUL
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.running import RunningScorer

TIE, TIE_IN_FLOAT32 = 1e-13, 1e-6

# Masses, means and summed squares have a row per class, then an unweighted one for all rows, from
# which the smoothing comes. Then `var_smoothing`, and how near two scores are when they tie.
State = tuple[FloatArray, FloatArray, FloatArray, float, float]


class NaiveBayes(RunningScorer):
    """The prefix scorer of `GaussianNB`."""

    name = "naive Bayes"

    def __init__(self, split: DenseSplit) -> None:
        self.split, self.scan = split, _scan
        self.row_cost = 30 + 2 * split.width
        self.size_cost = split.classes * (
            20 * split.width + len(split.test) * (3 + split.width / 4)
        )

    def room(self) -> tuple[FloatArray, FloatArray]:
        return np.empty((self.split.classes, self.split.width)), np.empty(self.split.classes)

    def empty_state(self) -> tuple[Any, ...]:
        groups = self.split.classes + 1
        means, squares = np.zeros((2, groups, self.split.width))
        tie = TIE_IN_FLOAT32 if self.split.values.dtype == np.float32 else TIE
        return np.zeros(groups), means, squares, float(self.split.estimator.var_smoothing), tie


@inner()
def _add_row(state: State, group: int, features: FloatArray, row: int, weight: float) -> None:
    masses, means, squares, _, _ = state
    share = weight / (masses[group] + weight)
    factor = share * masses[group]
    for column in range(features.shape[1]):
        gap = features[row, column] - means[group, column]
        means[group, column] += share * gap
        squares[group, column] += factor * gap * gap
    masses[group] += weight


@pasted
def _fit(state: State, slopes: FloatArray, constants: FloatArray) -> bool:
    """Fill in each class's log likelihood, and tell whether it can be trusted."""
    masses, means, squares, smoothing, _ = state
    everyone, width = len(constants), means.shape[1]
    widest = 0.0
    for column in range(width):
        widest = max(widest, squares[everyone, column] / masses[everyone])
    floor = smoothing * widest
    present, total = 0, 0.0
    for label in range(everyone):
        total += masses[label]
    for label in range(everyone):
        if masses[label] == 0.0:
            continue
        present += 1
        constants[label] = np.log(masses[label] / total)
        for column in range(width):
            variance = squares[label, column] / masses[label] + floor
            slopes[label, column] = -0.5 / variance if floor > 0.0 else 0.0
            constants[label] -= 0.5 * np.log(2 * np.pi * variance) if floor > 0.0 else 0.0
    # Identical rows leave no variance at all; a single class wins even then.
    return floor > 1e-250 or present == 1


@kernel(_nrt=False)
def _scan(
    state: State,
    room: tuple[FloatArray, FloatArray],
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
    masses, means, _, _, tie = state
    features, labels, weights = rows
    classes = len(masses) - 1
    slopes, constants = room
    taken = 0
    for index in range(len(sizes)):
        while taken < sizes[index]:
            if taken == len(labels):
                return taken, index
            _add_row(state, labels[taken], features, taken, weights[taken])
            _add_row(state, classes, features, taken, 1.0)
            taken += 1
        verdicts[index] = DOUBTFUL
        if _fit(state, slopes, constants):
            scores = means, slopes, constants, masses, True, tie
            verdicts[index] = pick_classes(
                scores, queries, truth, allowed, predictions[index], kept, index
            )
        if may_return and needs_a_look(verdicts[index], allowed):
            return taken, index + 1
    return taken, len(sizes)
