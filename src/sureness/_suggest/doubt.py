"""How unsure a model is of each row, whether or not it gives probabilities."""

import numpy as np
from scipy.stats import rankdata

from sureness._core.confidences import class_scores
from sureness._core.rows import FloatArray, Rows
from sureness._engine.fitter import Fitted, Fitter

# Margins with fewer values than this, such as a tree's, leave too many rows tied, and a committee
# of bootstrap models ranks them instead. Both are conventions.
FEWEST_VALUES, COMMITTEE = 12, 7


def doubts(
    fitter: Fitter, fitted: Fitted, train: Rows, rows: Rows, rng: np.random.Generator
) -> FloatArray:
    """Return a number for each row that is higher where the model is less sure."""
    margins = _margins(fitted, rows)
    if margins is not None and len(np.unique(margins)) >= min(FEWEST_VALUES, len(rows) / 2):
        return -margins
    # Models of resampled labels disagree where the labels leave the answer open.
    members = [
        fitter.fit(train.take(rng.integers(len(train), size=len(train)))) for _ in range(COMMITTEE)
    ]
    answers = [_answers(member, rows) for member in (fitted, *members) if member.error is None]
    if train.classes is None:
        return np.std(answers, axis=0)
    dissent = np.mean(np.array(answers) != answers[0], axis=0)
    return dissent if margins is None else dissent + rankdata(-margins) / len(rows) / 2


def _margins(fitted: Fitted, rows: Rows) -> FloatArray | None:
    """Return the lead of each row's best class over its second."""
    values = class_scores(fitted.model, fitted.prepared(rows).X)
    if values is None or values.shape[1] < 2:
        return None
    best = np.partition(np.nan_to_num(values.astype(float)), -2, axis=1)
    return best[:, -1] - best[:, -2]


def _answers(fitted: Fitted, rows: Rows) -> FloatArray:
    return np.ravel(fitted.model.predict(fitted.prepared(rows).X))
