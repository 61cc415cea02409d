"""The few numbers that lie so far from all others that they may be slips."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import named_columns
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.summary import Summary
from sureness._core.text import continued, counted, in_a_row

EXTREME_CELLS, EXTREME_LABELS, EXTREME_ERRORS = "extreme-cells", "extreme-labels", "extreme-errors"
# An extreme distance is this many times that which 95% of all keep within.
EXTREME_DISTANCE = 10
# A convention: cells are named from this share of their column's squares. Skewed columns without
# a slip often reach 0.9.
CELLS_SHARE = 0.97
# These only bound the work and the words.
MOST_ROWS, MOST_COLUMNS, MOST_NAMED = 50_000, 200, 3


def few_extremes(distances: FloatArray, share: float) -> IntArray:
    """Return the few extreme ones, the largest first, if they hold this share of all squares."""
    usual, squares = np.quantile(distances, 0.95, method="lower"), distances**2
    far = np.flatnonzero(distances > EXTREME_DISTANCE * usual)
    are_few = usual > 0 and len(far) <= max(2, len(distances) / 50)
    swamp = are_few and squares[far].sum() > share * squares.sum()
    return far[np.argsort(-distances[far], kind="stable")] if swamp else far[:0]


def named_rows(names: Sequence[str]) -> FromRows:
    rest = [counted(len(names) - MOST_NAMED, "other")] * (len(names) > MOST_NAMED)
    return FromRows(f"row{'s' * (len(names) > 1)} {in_a_row([*names[:MOST_NAMED], *rest])}")


def extreme_cells(rows: Rows, row_names: Callable[[IntArray], Sequence[str]]) -> Iterator[Notice]:
    """Two such slips hide each other from the errors, since each teaches a model to ignore both."""
    if len(rows) > MOST_ROWS or math.prod(getattr(rows.X, "shape", ())[1:]) > MOST_COLUMNS:
        return
    found: list[tuple[Any, IntArray]] = []
    for name, cells in named_columns(rows.X, MOST_COLUMNS):
        if cells.dtype.kind not in "iuf":
            continue
        if np.isfinite(values := pd.Series(cells).to_numpy(float, na_value=np.nan)).any():
            distances = np.abs(values - np.median(values[np.isfinite(values)]))
            if len(far := few_extremes(np.nan_to_num(distances, posinf=0), CELLS_SHARE)):
                found.append((name, far))
    for name, far in found[:MOST_NAMED]:
        yield Notice.of(
            EXTREME_CELLS,
            "The column {column} is extreme in {rows}, which dwarfs its other values for most "
            "models but trees. Look for a slip there.",
            column=repr(str(name)),
            rows=named_rows(row_names(far)),
        )


def with_slips_first(summary: Summary, notices: Iterable[Notice]) -> Summary:
    """Any figure may rest on one mistyped number, which is cheaper to mend than to outweigh."""
    if not {notice.code for notice in notices} & {EXTREME_CELLS, EXTREME_LABELS, EXTREME_ERRORS}:
        return summary
    first = "First check the rows that the warning names, since a slip there changes what follows."
    step = f" If there is none, {continued(summary.next_step)}" * bool(summary.next_step)
    return replace(
        summary,
        headline=f"{first} {summary.headline}",
        next_step=f"Mend any slip, and ask again.{step}",
    )
