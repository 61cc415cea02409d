"""Earlier answers worth a second look: those that a model of the other labels clearly rejects."""

from typing import NamedTuple

import numpy as np

from sureness._core.rows import IntArray, Rows
from sureness._engine.fitter import Fitter
from sureness._engine.label_doubt import Margins

# Conventions, as are the least doubts: another class's lead, and a number's error in deviations.
FOLDS, MOST, FEWEST_LABELS = 4, 5, 30
CLEAR_LEAD, FAR_ERRORS = 0.7, 5


class Objections(NamedTuple):
    """Some training rows, and their margins under a model of the others."""

    places: IntArray
    margins: Margins


def fold_objections(shared: tuple[Fitter, Rows, IntArray], fold: int) -> Objections | None:
    fitter, train, folds = shared
    places = np.flatnonzero(folds == fold)
    margins = Margins.of(fitter.fit(train.take(np.flatnonzero(folds != fold))), train.take(places))
    return None if margins is None else Objections(places, margins)


def strongest(folds: list[Objections], is_number: bool) -> list[tuple[int, object]]:
    """Return a few places among the training rows, each with what is predicted there."""
    if not folds:
        return []
    places = np.concatenate([fold.places for fold in folds])
    order = places.argsort()  # the folds come in the order in which workers finish
    margins = Margins.joined([fold.margins for fold in folds]).take(order)
    rows = margins.suspects()[:MOST]
    rows = rows[margins.doubt()[rows] > (FAR_ERRORS if is_number else CLEAR_LEAD)]
    predicted = margins.predictions[rows]
    labels = predicted if margins.classes is None else margins.classes[predicted]
    return list(zip(places[order[rows]].tolist(), labels.tolist(), strict=True))
