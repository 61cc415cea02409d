"""How surely a model gets each row right, and so the doubt about a label that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVC

from sureness._core.confidences import class_scores
from sureness._core.estimators import is_from, through_pipelines
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted

CHUNK_ROWS = 20_000
# Conventions: an error of three standard deviations is an outlier, and a model must get three
# unseen rows of a class right before its word against another counts.
OUTLYING_ERROR, RECOGNISED_ROWS = 3.0, 3
MEDIAN_ERROR_PER_SD = 0.6745  # of a normal distribution

# Where `predict` is the class of the highest score, so that asking for it too would be waste.
_PREDICT_THEIR_BEST = "linear_model ensemble tree neighbors naive_bayes discriminant_analysis"


@dataclass(frozen=True, eq=False)
class Margins:
    """Labels and predictions, in the form of `Rows.truth`, and signed margins. NaN is unknown.

    A margin is the lead of the row's own class over the best other one: positive where the model
    is right. Without class scores it is 1 or -1. For regression it is minus the absolute error.
    """

    truth: Array
    predictions: Array
    margins: FloatArray
    classes: Array | None

    @classmethod
    def unknown(cls, truth: Array, classes: Array | None) -> "Margins":
        return cls(truth, truth.copy(), np.full(len(truth), np.nan), classes)

    @classmethod
    def of(cls, fitted: Fitted, rows: Rows) -> "Margins | None":
        """Return the model's margins on the rows, or None if it can't predict them."""
        if fitted.error is not None:
            return None
        chunks = np.array_split(np.arange(len(rows)), len(rows) // CHUNK_ROWS + 1)
        try:
            each = [rows] if len(chunks) == 1 else map(rows.take, chunks)
            result = cls.joined([_margins(fitted.model, fitted.prepared(part)) for part in each])
        except Exception:  # such as fewer rows than neighbours; scoring reports these errors
            return None
        return result if np.isfinite(result.margins).all() else None

    @classmethod
    def joined(cls, parts: Sequence["Margins"]) -> "Margins":
        columns = zip(*((p.truth, p.predictions, p.margins) for p in parts), strict=True)
        truth, predictions, margins = map(np.concatenate, columns)
        return cls(truth, predictions, margins, parts[0].classes)

    def take(self, at: IntArray) -> "Margins":
        return Margins(self.truth[at], self.predictions[at], self.margins[at], self.classes)

    def put(self, at: IntArray, part: "Margins | None") -> None:
        if part is not None:
            self.predictions[at], self.margins[at] = part.predictions, part.margins

    def doubt(self) -> FloatArray:
        """Return another class's lead over the label, or the error in robust deviations."""
        known = self.margins[~np.isnan(self.margins)]
        if self.classes is not None or not len(known):
            return -self.margins
        # The floor keeps rounding from passing for error where a model is exact.
        typical = max(-np.median(known), -known.mean() / 10, 1e-9 * self.truth.std(), 1e-300)
        return -self.margins * MEDIAN_ERROR_PER_SD / typical

    def contradicted(self) -> BoolArray:
        if self.classes is None:
            return self.doubt() > OUTLYING_ERROR
        return self.predictions != self.truth

    def judged(self) -> BoolArray:
        """Return the rows with a margin, less those of a class that the model has not learned."""
        seen = ~np.isnan(self.margins)
        if self.classes is None:
            return seen
        recognised = np.bincount(self.truth, seen & ~self.contradicted())
        return seen & (recognised >= RECOGNISED_ROWS)[self.truth]

    def suspects(self) -> IntArray:
        """Return the rows whose labels look wrong, the most doubted first."""
        rows = np.flatnonzero(self.contradicted() & self.judged())
        return rows[np.argsort(-self.doubt()[rows], kind="stable")]


def _margins(model: Any, rows: Rows) -> Margins:
    model, X = through_pipelines(model, rows.X)
    if rows.classes is None:
        predictions = rows.encode(model.predict(X))
        errors = np.abs(predictions - rows.truth).reshape(len(rows), -1).mean(axis=1)
        return Margins(rows.truth, predictions, -errors, None)
    if (scores := class_scores(model, X)) is None:
        predictions = rows.encode(model.predict(X))
        margins = np.where(predictions == rows.truth, 1.0, -1.0)
        return Margins(rows.truth, predictions, margins, rows.classes)
    known = np.searchsorted(rows.classes, model.classes_)
    # An SVC's probabilities are fitted apart from its votes, and may favour another class.
    by_votes = isinstance(model, SVC) and not hasattr(model, "predict_proba")
    if by_votes or is_from(model, _PREDICT_THEIR_BEST):
        predictions = known[scores.argmax(axis=1)]
    else:
        predictions = rows.encode(model.predict(X))
    table = np.full((len(rows.classes), len(rows)), min(scores.min(), 0.0), dtype=np.float64)
    table[known] = scores.T
    cells = rows.truth, np.arange(len(rows))
    own = table[cells]
    table[cells] = -np.inf
    return Margins(rows.truth, predictions, own - table.max(axis=0), rows.classes)
