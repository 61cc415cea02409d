"""Earlier answers worth a second look: those that a model of the other labels clearly rejects."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted, Fitter
from sureness._suggest.doubt import confidences

FOLDS, MOST, FEWEST_LABELS = 4, 5, 30
# Another class must lead the answer by this much probability. A number must lie this many usual
# errors off.
CLEAR_LEAD, FAR_ERRORS = 0.7, 5


class Objections(NamedTuple):
    """For some training rows: what is predicted instead, and how strongly."""

    places: IntArray
    predicted: list[object]
    strength: FloatArray


def fold_objections(shared: tuple[Fitter, Rows, IntArray], fold: int) -> Objections | None:
    fitter, train, folds = shared
    places = np.flatnonzero(folds == fold)
    fitted, rows = fitter.fit(train.take(np.flatnonzero(folds != fold))), train.take(places)
    try:
        predicted = np.ravel(fitted.model.predict(fitted.prepared(rows).X))
        return Objections(places, predicted.tolist(), _strength(fitted, rows, predicted))
    except Exception:  # a fit of fewer labels may fail, and then objects to nothing
        return None


def _strength(fitted: Fitted, rows: Rows, predicted: FloatArray) -> FloatArray:
    if rows.classes is None:
        return np.abs(predicted - rows.truth)
    values = confidences(fitted, rows)
    if values is None:
        return (predicted != rows.y) * 1.0
    values = values if hasattr(fitted.model, "predict_proba") else softmax(2 * values, axis=1)
    own = rows.y[:, None] == np.asarray(fitted.model.classes_)
    # A class that the other labels lack can't be predicted, which is no objection.
    objects = own.any(axis=1) & (predicted != rows.y)
    return np.where(objects, values.max(axis=1) - (values * own).sum(axis=1), 0)


def strongest(found: list[Objections], is_number: bool) -> list[tuple[int, object]]:
    """Return a few places among the training rows, each with what is predicted there."""
    if not found:
        return []
    places, predicted, strength = (
        np.concatenate([np.asarray(each[n], dtype=object) for each in found]) for n in range(3)
    )
    strength = strength.astype(float)
    least = FAR_ERRORS * 1.48 * np.median(strength) + 1e-12 if is_number else CLEAR_LEAD
    order = np.lexsort((places.astype(int), -strength))[:MOST]
    return [(int(places[n]), predicted[n]) for n in order if strength[n] > least]
