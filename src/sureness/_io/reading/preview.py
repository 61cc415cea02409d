"""A sample of a grid's rows, each weighed as a header or as data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, spread
from sureness._io.reading import numerals
from sureness._io.reading.cells import (
    DATE,
    ERROR,
    MISSING,
    MISSING_NUMBER,
    among,
    cleaned,
    matching,
)
from sureness._io.reading.names import LABEL_NAMES
from sureness._io.reading.sheet import Sheet, stacked

HEAD, _MIDDLE, TAIL = 150, 200, 30
_RUN = 10
_EDGE_COLUMNS = 40


@dataclass(frozen=True)
class Preview:
    """The first, last and some middle rows; of a wide grid, the outer columns.

    A header is known by how it differs from the rows below it. A word in a column of numbers, or
    one that a column of repeating words has nowhere else, speaks for a header. A number among
    numbers, or a word that its column repeats, speaks for data.

    Attributes
    ----------
    positions
        Where the rows are in the grid.
    text, numbers, filled, novel
        For each cell: its text, its value or NaN, whether it holds anything, and whether that is
        a word that no row of data has in the same column.
    numeric, used
        For each column: whether the table's body has mostly numbers or dates there, or anything.
    for_header, for_data
        For each row: how many cells speak for either.
    """

    positions: IntArray
    text: Array
    numbers: FloatArray
    filled: BoolArray
    novel: BoolArray
    numeric: BoolArray
    used: BoolArray
    for_header: IntArray
    for_data: IntArray

    @property
    def names_label(self) -> BoolArray:
        """Which rows have a cell such as ``class``."""
        return _names_label(self.text, self.novel)


def preview(grid: Sheet, positions: IntArray) -> Preview:
    """Weigh a sample of the rows at `positions`."""
    runs = spread(len(positions), _MIDDLE // _RUN)[:, None] + np.arange(_RUN)
    middle = positions[runs[runs < len(positions)]]
    positions = np.unique(np.concatenate([positions[:HEAD], middle, positions[-TAIL:]]))
    columns = grid.columns
    if len(columns) > 2 * _EDGE_COLUMNS:
        last = len(columns) if grid.lengths is None else int(np.median(grid.lengths[positions]))
        edges = {*range(_EDGE_COLUMNS), *range(max(last - _EDGE_COLUMNS, 0), last)}
        columns = [column for place, column in enumerate(columns) if place in edges]
    cells = cleaned(stacked(columns, positions))

    def by_row(flat: Array) -> Array:
        return flat.reshape(len(columns), -1).T

    plain = numerals.respelled(cells)
    values = np.fmin(*(numerals.values_of(plain, mark) for mark in ".,"))
    text = by_row(cells.to_numpy(zero_copy_only=False))
    number = by_row(~np.isnan(values) | matching(cells, DATE))
    word = ~number & ~by_row(among(cells, MISSING + MISSING_NUMBER) | matching(cells, ERROR))
    body = slice(len(positions) // 2, None)
    numeric = number[body].any(axis=0) & (number[body].sum(axis=0) >= word[body].sum(axis=0))
    # A header that is repeated further down must not vouch for itself.
    witnesses = ~word[:, numeric].all(axis=1) if numeric.any() else np.ones(len(text), dtype=bool)
    seen = word & _seen_elsewhere(text, np.asarray(witnesses))
    repeating = 2 * seen[body].sum(axis=0) > word[body].sum(axis=0)
    novel = word & ~seen
    for_header = (novel & (numeric | repeating)).sum(axis=1)
    return Preview(
        positions=positions,
        text=text,
        numbers=by_row(values),
        filled=text != "",
        novel=novel,
        numeric=numeric,
        used=(text[body] != "").any(axis=0),
        for_header=for_header + len(columns) * _names_label(text, novel),
        for_data=((number & numeric) | seen).sum(axis=1),
    )


def _seen_elsewhere(text: Array, witnesses: BoolArray) -> BoolArray:
    seen = np.empty(text.shape, dtype=bool)
    for place, column in enumerate(text.T):
        codes, _ = pd.factorize(column)
        seen[:, place] = np.bincount(codes, weights=witnesses)[codes] > witnesses
    return seen


def _names_label(text: Array, novel: BoolArray) -> BoolArray:
    named = np.zeros(text.shape, dtype=bool)
    named[novel] = [word.lower() in LABEL_NAMES for word in text[novel]]
    return np.asarray(named.any(axis=1))
