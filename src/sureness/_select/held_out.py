"""What models that never saw a row think of its label."""

import time
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sureness._core.estimators import depends_on_row_order
from sureness._core.metrics import Metric
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.orders import Order, dealt_into_folds
from sureness._select.confidence import Confidence, confidence
from sureness._select.subset_fitter import SubsetFitter

FOLDS = 5
MOST_TRAINING_ROWS = 10_000
OUTLYING_ERROR = 3.0
MEDIAN_ERROR_PER_SD = 0.6745


@dataclass(frozen=True, eq=False)
class HeldOutMargins:
    """Held-out predictions and margins for some rows. A margin of NaN is unknown."""

    rows: Rows
    predictions: Array
    margins: FloatArray

    @classmethod
    def unknown(cls, rows: Rows) -> "HeldOutMargins":
        return cls(rows, rows.truth.copy(), np.full(len(rows), np.nan))

    def learn(self, positions: IntArray, seen: Confidence | None) -> None:
        if seen is not None:
            self.predictions[positions], self.margins[positions] = seen.predictions, seen.margins

    def doubt(self) -> FloatArray:
        """Return another class's lead over the label, or the error in robust deviations."""
        known = self.margins[~np.isnan(self.margins)]
        if self.rows.classes is not None or not len(known):
            return -self.margins
        # The floor keeps rounding from passing for error where a model is exact.
        typical = max(-np.median(known), -known.mean() / 10, 1e-9 * self.rows.truth.std())
        return -self.margins * MEDIAN_ERROR_PER_SD / typical

    def contradicted(self) -> BoolArray:
        if self.rows.classes is None:
            return self.doubt() > OUTLYING_ERROR
        return self.predictions != self.rows.truth


class _FoldTask(NamedTuple):
    training: IntArray
    held_out: IntArray
    deadline: float


def cross_examine(
    held_out: HeldOutMargins,
    fitter: SubsetFitter,
    strata: Array,
    order: Order,
    engine: Engine,
    metric: Metric | None,
) -> float | None:
    """Fill in the pool's margins by cross-validation along a stratified order.

    With a `metric`, return the mean score of the folds that have one.
    """
    fitter.require(FOLDS)
    fold = dealt_into_folds(order, strata, FOLDS)
    tasks = []
    for number in np.unique(fold):
        # Each fold starts elsewhere in the order, so a capped model's rows differ from the last's.
        others = order.rows[fold[order.rows] != number]
        start = number * max(len(others) - MOST_TRAINING_ROWS, 0) // FOLDS
        training = np.union1d(others[start : start + MOST_TRAINING_ROWS], others[:100])
        if depends_on_row_order(fitter.base.estimator):
            training = others[np.isin(others, training)]
        tasks.append(_FoldTask(training, np.flatnonzero(fold == number), fitter.deadline))
    shared, scores = (fitter.base, fitter.pool, metric), []
    for task, (fits, seen, score) in engine.map("Checking the labels", _examine, shared, tasks):
        held_out.learn(task.held_out, seen)
        fitter.fits += fits
        scores += [] if score is None else [score]
    fitter.require(0)
    return fmean(scores) if scores else None


def _examine(
    shared: tuple[Fitter, Rows, Metric | None], fold: _FoldTask
) -> tuple[int, Confidence | None, float | None]:
    """Return how many fits were made, and what the fold's model makes of its held-out rows."""
    fitter, pool, metric = shared
    if time.time() > fold.deadline:
        return 0, None, None
    with caught_warnings():  # the search's own fits give the same warnings
        fitted, rows = fitter.fit(pool.take(fold.training)), pool.take(fold.held_out)
        return 1, confidence(fitted, rows), None if metric is None else fitted.score(rows, metric)
