"""Earlier answers worth a second look: those that a model of the other labels rejects."""

from itertools import islice

import numpy as np

from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.streams import RECHECK_STREAM, stream
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.label_doubt import Margins
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._suggest.result import SecondLook

# Conventions, as is a clear doubt: another class's lead, or as much for an error in deviations.
FOLDS, MOST, FEWEST_LABELS = 4, 5, 30
CLEAR_LEAD, FAR_ERRORS = 0.7, 5
# A convention: far errors swamp a score if they hold this share of its squared error.
SWAMPING_SHARE = 0.1


def doubtful_labels(
    problem: Problem, rows: IntArray, fitter: Fitter, engine: Engine
) -> tuple[SecondLook, ...]:
    """Return every label that is rejected, the most doubted first."""
    if len(train := problem.rows.take(rows)) < FEWEST_LABELS:
        return ()
    folds = stream(engine.seed, RECHECK_STREAM).permutation(len(train)) % FOLDS
    margins, shared = Margins.unknown(train.truth, train.classes), (fitter, train, folds)
    for fold, part in engine.map("Checking the answers", _fold_margins, shared, range(FOLDS)):
        margins.put(np.flatnonzero(folds == fold), part)
    return _second_looks(problem, rows, margins, margins.suspects())


def clearest(doubtful: tuple[SecondLook, ...], confirmed: IntArray) -> tuple[SecondLook, ...]:
    clear = (each for each in doubtful if each.doubt > CLEAR_LEAD)
    return tuple(islice((each for each in clear if each.position not in confirmed), MOST))


def outliers(
    problem: Problem, fitted: Fitted, rows: IntArray, confirmed: IntArray
) -> tuple[SecondLook, ...]:
    """Return the unconfirmed outliers among scored rows, if they hold much of the squared error."""
    if problem.rows.classes is not None or len(rows) < FEWEST_ROWS:
        return ()
    with caught_warnings():
        if (margins := Margins.of(fitted, problem.rows.take(rows))) is None:
            return ()
    worst, squares = margins.suspects(), margins.margins**2
    worst = worst[(margins.doubt()[worst] > FAR_ERRORS) & ~np.isin(rows[worst], confirmed)]
    is_swamped = squares[worst].sum() > SWAMPING_SHARE * squares.sum()
    return _second_looks(problem, rows, margins, worst) if is_swamped else ()


def _second_looks(
    problem: Problem, rows: IntArray, margins: Margins, at: IntArray
) -> tuple[SecondLook, ...]:
    doubts, said, found = margins.doubt()[at], margins.predictions[at], rows[at]
    if margins.classes is None:
        doubts = doubts / (doubts + FAR_ERRORS * (1 - CLEAR_LEAD) / CLEAR_LEAD)
    else:
        said = margins.classes[said]
    own = problem.rows.take(found).y
    about = found, problem.row_names(found), own, said.tolist(), doubts.clip(0, 1)
    return tuple(
        SecondLook(
            position=int(row),
            name=name,
            label=_text(label),
            predicted=_text(other),
            doubt=float(doubt),
        )
        for row, name, label, other, doubt in zip(*about, strict=True)
    )


def _fold_margins(shared: tuple[Fitter, Rows, IntArray], fold: int) -> Margins | None:
    fitter, train, folds = shared
    fitted = fitter.fit(train.take(np.flatnonzero(folds != fold)))
    return Margins.of(fitted, train.take(np.flatnonzero(folds == fold)))


def _text(label: object) -> str:
    return f"{label:.6g}" if isinstance(label, float) else str(label)
