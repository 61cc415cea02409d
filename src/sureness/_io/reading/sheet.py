"""Cells in columns, as every format hands them over."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.notices import Notice
from sureness._core.rows import BoolArray, IntArray
from sureness._core.sample import FileSample, SampleBounds
from sureness._io.reading import limits

Cells = Any  # an Arrow array, chunked or not


@dataclass(frozen=True)
class SheetColumn:
    """Cells as the file has them: text, or numbers where the format stores them as such.

    `declared` is what the format says of text: that it is text and no number, spells categories,
    names images or joins several tags, or that its numbers were stored as such, with a point.
    """

    cells: Cells
    name: str = ""
    declared: Literal["text", "categories", "images", "tags", "point"] | None = None

    @property
    def is_typed(self) -> bool:
        """Whether the format says what its words are, and which are missing."""
        return self.declared in ("text", "categories")

    @cached_property
    def is_text(self) -> bool:
        return pa.types.is_string(self.cells.type)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns of one length.

    Attributes
    ----------
    rows
        Each row's number, as the user would find it.
    form
        What was guessed of the format and layout, with the options that override it.
    header
        ``"unknown"`` while titles, header and data are still one grid of text. Then ``"named"``,
        or ``"absent"`` if the reader had to make names up.
    separator, lengths
        For a text file, its separator and how many cells each row has.
    hides_errors
        Whether a formula's error looks like an empty cell.
    folder
        Where paths in the cells start from.
    index, weights, label
        The columns that the format says name the rows, weight them, and are their label.
    matrix, pairs
        The features, where a format has them apart from its columns, and whether it spells them
        as pairs of index and value.
    sampled
        If the rows are a sample of the file's, how many of how many.
    bounds, extra
        What finds that sample again, and the rows that are here only because they have a label.
    """

    source: str
    columns: list[SheetColumn]
    rows: IntArray
    form: Notice | None = None
    header: Literal["unknown", "named", "absent"] = "unknown"
    separator: str | None = None
    lengths: IntArray | None = None
    hides_errors: bool = False
    folder: Path = Path()
    index: tuple[str, ...] = ()
    weights: str | None = None
    label: str | None = None
    matrix: Any = None
    pairs: bool = False
    sampled: FileSample | None = None
    bounds: SampleBounds | None = None
    extra: BoolArray | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def row_names(self) -> pd.Index:
        """Return the index that was stored with the rows, or else their numbers."""
        named = [column.cells.to_pandas() for column in self.columns if column.name in self.index]
        if len(named) > 1:
            named = [pd.concat(named, axis=1).astype(str).agg(", ".join, axis=1)]
        return pd.Index(named[0] if named else self.rows, name="row")

    def take(self, positions: IntArray) -> Self:
        """Return the rows at these ascending positions; a run of rows is not copied."""
        if len(positions) == len(self.rows):
            return self
        is_run = len(positions) > 0 and positions[-1] - positions[0] == len(positions) - 1
        chosen = None if is_run else pa.array(positions)
        cut = slice(positions[0], positions[-1] + 1) if is_run else None
        columns = [
            SheetColumn(old.cells[cut] if cut else old.cells.take(chosen), old.name, old.declared)
            for old in self.columns
        ]
        lengths = None if self.lengths is None else self.lengths[positions]
        matrix = None if self.matrix is None else self.matrix[positions]
        rows, extra = self.rows[positions], None if self.extra is None else self.extra[positions]
        return replace(
            self, columns=columns, rows=rows, lengths=lengths, matrix=matrix, extra=extra
        )

    def without_extra(self) -> Self:
        return self if self.extra is None else self.take(np.flatnonzero(~self.extra))

    def in_columns(self) -> Self:
        """Return the sheet with its matrix as the columns `x0`, `x1` and so on."""
        if self.matrix is None:
            return self
        X = self.matrix.toarray() if self.pairs else self.matrix
        columns = [*matrix_columns(X, "x{}", self.source), *self.columns]
        return replace(self, columns=columns, matrix=None)

    def to_frame(self, positions: IntArray) -> pd.DataFrame:
        """Return these rows untouched, indexed by row number."""
        chosen = pa.array(np.arange(len(self.rows))[positions])
        table = pa.table([column.cells.take(chosen) for column in self.columns], names=self.names)
        frame = table.to_pandas(integer_object_nulls=True)
        if self.matrix is not None and self.pairs:
            from scipy import sparse  # slow to import

            frame["features"] = list(map(_pairs, sparse.csr_matrix(self.matrix[positions])))
        elif self.matrix is not None:
            frame = pd.concat([pd.DataFrame(self.matrix[positions]).add_prefix("x"), frame], axis=1)
        return frame.set_axis(pd.Index(self.rows[positions], name="row"))


def _pairs(row: Any) -> str:
    return " ".join(f"{n}:{v!r}" for n, v in zip(row.indices, row.data.tolist(), strict=True))


def matrix_columns(X: Any, name: str, source: str) -> list[SheetColumn]:
    limits.check_shape(len(X), X.shape[1], source)
    by_column = np.ascontiguousarray(X.T, np.float32 if X.dtype == np.float16 else X.dtype)
    return [SheetColumn(pa.array(values), name.format(n)) for n, values in enumerate(by_column)]


def joined(cells: Cells) -> Cells:
    """Return cells as one array."""
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def stacked(columns: list[SheetColumn], positions: IntArray) -> Cells:
    """Return the text cells of these rows in one array, column after column."""
    # Taking joins all of a column's chunks first, so each cluster of rows is cut out before.
    clusters = np.split(positions, np.flatnonzero(np.diff(positions) > 5000) + 1)
    cuts = [(slice(rows[0], rows[-1] + 1), pa.array(rows - rows[0])) for rows in clusters]
    return pa.concat_arrays(
        [joined(column.cells[cut].take(rows)) for column in columns for cut, rows in cuts]
    )
