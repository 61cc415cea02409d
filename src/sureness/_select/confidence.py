"""How surely a fitted model gets each row right, whatever kind of scores it has."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sureness._core.estimators import is_from, through_pipelines
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.class_scores import class_scores
from sureness._engine.fitter import Fitted

CHUNK_ROWS = 20_000

# Where `predict` is the class of the highest score, so that asking for it too would be waste.
_PREDICT_THEIR_BEST = "linear_model ensemble tree svm neighbors naive_bayes discriminant_analysis"


@dataclass(frozen=True, eq=False)
class Confidence:
    """A model's predictions, in the form of `Rows.truth`, and its signed margins.

    A margin is the lead of the row's own class over the best other one: positive where the model
    is right. Without class scores it is 1 or -1. For regression it is minus the absolute error.
    """

    predictions: Array
    margins: FloatArray

    def at(self, positions: IntArray) -> "Confidence":
        return Confidence(self.predictions[positions], self.margins[positions])


def confidence(fitted: Fitted, rows: Rows) -> Confidence | None:
    """Return the model's confidence on the rows, or None if it can't predict them."""
    if fitted.error is not None:
        return None
    starts = range(0, len(rows), CHUNK_ROWS)
    chunks = (
        rows.take(np.arange(start, min(start + CHUNK_ROWS, len(rows)))) if len(starts) > 1 else rows
        for start in starts
    )
    try:
        parts = [_of_chunk(fitted, fitted.prepared(chunk)) for chunk in chunks]
    except Exception:  # such as fewer rows than neighbours; the validator reports these errors
        return None
    predictions, margins = map(np.concatenate, zip(*parts, strict=True))
    return Confidence(predictions, margins) if np.isfinite(margins).all() else None


def _of_chunk(fitted: Fitted, rows: Rows) -> tuple[Array, FloatArray]:
    model, X = through_pipelines(fitted.model, rows.X)
    if rows.classes is None:
        predictions = rows.encode(model.predict(X))
        return predictions, -np.abs(predictions - rows.truth).reshape(len(rows), -1).mean(axis=1)
    votes = None if sparse.issparse(X) else fitted.predictor
    scores = class_scores(model, X) if votes is None else votes.worst_leads(X)
    if scores is None:
        predictions = rows.encode(model.predict(X))
        return predictions, np.where(predictions == rows.truth, 1.0, -1.0)
    known = np.searchsorted(rows.classes, model.classes_)
    # An SVM's probabilities are fitted apart from its votes, and may favour another class.
    calibrated = votes is None and is_from(model, "svm") and hasattr(model, "predict_proba")
    if is_from(model, _PREDICT_THEIR_BEST) and not calibrated:
        predictions = known[scores.argmax(axis=1)]
    else:
        predictions = rows.encode(model.predict(X))
    table = np.full((len(rows.classes), len(rows)), min(scores.min(), 0.0), dtype=np.float64)
    table[known] = scores.T
    cells = rows.truth, np.arange(len(rows))
    own = table[cells]
    table[cells] = -np.inf
    return predictions, own - table.max(axis=0)
