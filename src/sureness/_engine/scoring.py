"""Scores and verdicts for fitted models."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.confidences import Confidences
from sureness._core.metrics import Metric
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness.criteria.base import TOLERANCE, Criterion, Evidence


@dataclass(slots=True)
class Fits:
    """The models of one or more consecutive sizes, seen through their predictions.

    Attributes
    ----------
    predictions
        Shape (sizes, rows), in the form of `Rows.truth`. None where nothing reads them.
    fitted
        False where scikit-learn would have raised: that size's predictions mean nothing.
    abandoned
        True where scoring stopped because the size had more than `allowed_misses` wrong rows.
        Its predictions are incomplete.
    model, score, error
        From refitting, which answers one size at a time: the fitted estimator, its score where
        the scorer needs more than predictions, and what it raised.
    columns
        What `model` reads of a precomputed kernel or distance matrix.
    prepared
        The rows as `model` takes them.
    confidences
        Where a score needs more than predictions: from a fast path, or for the score's formula.
    """

    predictions: Array | None
    fitted: BoolArray
    abandoned: BoolArray | None = None
    model: Any = None
    score: float | None = None
    error: Exception | None = None
    columns: IntArray | None = None
    prepared: Rows | None = None
    confidences: Confidences | None = None

    def of_sizes(self, chosen: Any) -> "Fits":
        """Return some of a fast path's sizes, none of which was abandoned."""
        assert self.predictions is not None
        said = None if self.confidences is None else self.confidences.of_models(chosen)
        return Fits(self.predictions[chosen], self.fitted[chosen], confidences=said)

    @classmethod
    def failed(cls, error: Exception) -> "Fits":
        return cls(None, np.array([False]), error=error)


def known(score: float) -> float | None:
    return None if math.isnan(score) else float(score)


def scores_of(fits: Fits, rows: Rows, metric: Metric) -> FloatArray:
    """Return each size's score, or NaN where it failed or was abandoned.

    A size whose scoring fails, or gives no finite number, is marked in `fits` as not fitted.
    """
    usable = fits.fitted if fits.abandoned is None else fits.fitted & ~fits.abandoned
    count = np.count_nonzero(usable)
    scores = np.full(len(usable), np.nan)
    if not count:
        return scores
    try:
        if fits.score is not None:
            scores[0] = fits.score
        elif count == len(usable):
            scores = _all_scores(fits, rows, metric)
        else:
            scores[usable] = _all_scores(fits.of_sizes(usable), rows, metric)
    except (ValueError, AttributeError) as error:  # the latter for a lack of probabilities
        if count > 1:
            return _one_by_one(fits, rows, metric, usable)
        fits.error = error
    finite = np.isfinite(scores)
    if np.count_nonzero(finite) < count:
        fits.error = fits.error or ValueError(f"The {metric.name} is not a finite number.")
        fits.fitted = fits.fitted & (finite | ~usable)
        scores[~finite] = np.nan
    return scores


def _all_scores(fits: Fits, rows: Rows, metric: Metric) -> FloatArray:
    if metric.needs_model and fits.confidences is not None:
        return metric.of_confidences(fits.confidences, rows)
    assert fits.predictions is not None
    return metric.of_predictions(fits.predictions, rows)


def _one_by_one(fits: Fits, rows: Rows, metric: Metric, usable: BoolArray) -> FloatArray:
    """Find which of several sizes a scorer refuses, such as a negative value under a logarithm."""
    scores, fits.fitted = np.full(len(usable), np.nan), fits.fitted.copy()
    for index in np.flatnonzero(usable):
        single = fits.of_sizes([index])
        scores[index] = scores_of(single, rows, metric)[0]
        fits.fitted[index], fits.error = single.fitted[0], single.error or fits.error
    return scores


def error_text(error: BaseException | None) -> str | None:
    return None if error is None else f"{type(error).__name__}: {' '.join(str(error).split())}"


def majority_score(pool: Rows, rows: Rows, metric: Metric) -> float | None:
    """Return the score of always guessing the pool's commonest class, where there is one."""
    if pool.classes is None or metric.needs_model:
        return None
    guess = np.full((1, len(rows)), np.bincount(pool.truth, pool.weight).argmax())
    return float(metric.of_predictions(guess, rows)[0])


@dataclass(frozen=True)
class TargetCheck:
    """A criterion, with what it needs to know about one split."""

    metric: Metric
    criterion: Criterion
    full_score: float | None

    def verdicts(self, fits: Fits, rows: Rows) -> tuple[FloatArray, BoolArray]:
        """Return each size's score, and whether it passes. A size without a score never does."""
        scores = scores_of(fits, rows, self.metric)
        scored = scores == scores
        if not np.count_nonzero(scored):
            return scores, scored
        evidence = Evidence(
            rows,
            scores,
            fits.predictions,
            fits.model,
            self.full_score,
            fits.prepared,
            fits.confidences,
        )
        return scores, self.criterion.holds(evidence) & scored

    def allowed_misses(self, rows: Rows) -> int | None:
        """Return how many wrong rows a passing model can have, where accuracy settles that."""
        lowest = self.criterion.lowest_score(self.full_score)
        if self.metric.name != "accuracy" or rows.weight is not None or not 0 < lowest <= 1:
            return None
        return math.floor((1 - lowest + 2 * TOLERANCE) * len(rows))
