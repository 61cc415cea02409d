"""The warning that names the rows whose errors swamp a number's score."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import named_columns, row_names
from sureness._core.notices import FromRows, Notice
from sureness._core.problem import few_extremes
from sureness._core.text import counted
from sureness._curves.curve import LearningCurve
from sureness._curves.plan import EXTREME_ERRORS

MOST_COLUMNS = 200


def extreme_errors(curve: LearningCurve) -> Iterator[Notice]:
    """Extreme labels have a notice of their own."""
    problem = curve.draws.problem
    if not len(far := curve.extremes) or len(problem.extremes):
        return
    names = problem.row_names(far) if problem.test is None else row_names(problem.test.X, far)
    column = _extreme_column((problem.test or problem.rows).X, far[0])
    yield Notice.of(
        EXTREME_ERRORS,
        "Much of a model's error lies in {kind} {row}{others}, so its score is unsure. Look for "
        "a slip there{column}. If there is none, a forest is swayed less by such rows.",
        kind="row" if problem.test is None else "test row",
        row=FromRows(names[0]),
        others=f" and {counted(len(far) - 1, 'other')}" * (len(far) > 1),
        column="" if column is None else f", as in the column {column!r}",
    )


def _extreme_column(X: Any, row: int) -> str | None:
    for name, cells in named_columns(X, MOST_COLUMNS):
        if pd.api.types.is_numeric_dtype(column := pd.Series(cells)):
            values = column.astype(float)
            if row in few_extremes(np.nan_to_num((values - values.median()).abs()), share=0.5):
                return str(name)
    return None
