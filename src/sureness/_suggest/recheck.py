"""Earlier answers worth a second look: those that a model of the other labels clearly rejects."""

import numpy as np

from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.streams import RECHECK_STREAM, stream
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.label_doubt import Margins
from sureness._suggest.result import SecondLook

# Conventions, as are the least doubts: another class's lead, and a number's error in deviations.
FOLDS, MOST, FEWEST_LABELS = 4, 5, 30
CLEAR_LEAD, FAR_ERRORS = 0.7, 5


def second_looks(
    problem: Problem, rows: IntArray, fitter: Fitter, engine: Engine
) -> tuple[SecondLook, ...]:
    if len(train := problem.rows.take(rows)) < FEWEST_LABELS:
        return ()
    folds = stream(engine.seed, RECHECK_STREAM).permutation(len(train)) % FOLDS
    margins, shared = Margins.unknown(train.truth, train.classes), (fitter, train, folds)
    for fold, part in engine.map("Checking the answers", _fold_margins, shared, range(FOLDS)):
        margins.put(np.flatnonzero(folds == fold), part)
    at = margins.suspects()[:MOST]
    at = at[margins.doubt()[at] > (FAR_ERRORS if train.classes is None else CLEAR_LEAD)]
    said = margins.predictions[at]
    said = said if train.classes is None else train.classes[said]
    return tuple(
        SecondLook(position=int(row), name=name, label=_text(label), predicted=_text(other))
        for row, name, label, other in zip(
            rows[at], problem.row_names(rows[at]), train.y[at], said.tolist(), strict=True
        )
    )


def _fold_margins(shared: tuple[Fitter, Rows, IntArray], fold: int) -> Margins | None:
    fitter, train, folds = shared
    fitted = fitter.fit(train.take(np.flatnonzero(folds != fold)))
    return Margins.of(fitted, train.take(np.flatnonzero(folds == fold)))


def _text(label: object) -> str:
    return f"{label:.6g}" if isinstance(label, float) else str(label)
