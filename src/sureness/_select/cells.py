"""Enough of the kept and the suspect rows to judge them without the data's file."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas, named_columns
from sureness._core.reprs import short_repr
from sureness._core.rows import IntArray
from sureness._core.sample import SAMPLE_COLUMNS
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks

# These bound the size of a result and of its page. Many rows get fewer columns.
MOST_COLUMNS, FEWEST_COLUMNS, MOST_CELLS, LONGEST_CELL = 30, 4, 60_000, 500
_COMPARED_ROWS = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class RowCells:
    """Some columns of the rows at `positions`, as text. `left_off` counts the other columns."""

    positions: IntArray
    columns: dict[str, tuple[str, ...]]
    left_off: int

    __repr__ = short_repr

    @classmethod
    def of(cls, rows: Any, positions: IntArray) -> Self:
        """Of too many columns, keep those with most to read: texts and paths, and what varies."""
        columns, width = _columns(as_pandas(rows))
        most = np.clip(MOST_CELLS // len(positions), FEWEST_COLUMNS, MOST_COLUMNS)
        to_read = [sum(map(len, set(_texts(cells[:_COMPARED_ROWS])))) for _, cells in columns]
        kept = np.sort(np.argsort(np.negative(to_read), kind="stable")[:most])
        shown = {str(columns[place][0]): _texts(columns[place][1]) for place in kept}
        return cls(positions=positions, columns=shown, left_off=width - len(shown))

    def at(self, positions: IntArray) -> pd.DataFrame:
        """Return these rows, with blanks for any that are not held."""
        return pd.DataFrame(self.columns, self.positions).reindex(positions, fill_value="")


def beside(table: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Put the user's columns after ours. One that has a name of ours becomes `name_2`."""
    both = pd.concat([table, cells.set_axis(table.index)], axis=1)
    return both.set_axis(unique_names(list(map(str, both)), "", Remarks()), axis=1)


def _columns(rows: Any) -> tuple[list[tuple[Any, Any]], int]:
    """Return the columns that a person could read, and the number of all."""
    if isinstance(rows, list) and isinstance(rows[0], str | dict | os.PathLike):
        rows = pd.Series(rows)
    if isinstance(rows, pd.Series):
        rows = rows.to_frame("X" if rows.name is None else rows.name)
    if isinstance(rows, pd.DataFrame):
        return [(name, cells.array) for name, cells in rows.items()], rows.shape[1]
    if len(shape := getattr(rows, "shape", ())) not in (1, 2):  # pixels, or objects
        return [], 0
    return named_columns(rows, SAMPLE_COLUMNS), int(np.prod(shape[1:]))


def _texts(cells: Any) -> tuple[str, ...]:
    return tuple("" if blank else _text(c) for c, blank in zip(cells, pd.isna(cells), strict=True))


def _text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return f"{cell:.0f}" if 1e5 <= abs(float(cell)) < 1e16 else f"{cell:.6g}"
    text = str(cell)
    text = text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"
    return text.encode(errors="replace").decode()  # JSON holds no lone surrogate
