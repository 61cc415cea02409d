"""Which row names the columns, told from a sample of the rows.

A word in a column of numbers, or one that a column of repeating words has nowhere else, speaks
for a header. A number among numbers, or a word that its column repeats, speaks for data.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sureness._core.rows import Array, IntArray, spread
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
from sureness._io.reading.names import LABEL_NAMES, folded
from sureness._io.reading.sheet import Sheet, stacked

HEAD, TAIL = 150, 30
# Two words, or a few letters of a script that has no spaces.
PHRASE = "[^\\W\\d]\\S* +[^\\W\\d]|[\u0e00-\u0eff\u3040-\u9fff]{5}"
_EDGE_COLUMNS = 40
_NAME_OF_TEXTS = re.compile(
    r"(?i)[a-z][\w-]*|.{0,20}\b(text|sentence|comment|review|message|title|name|description)s?"
)
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[-\u2013%$€£#]|°.?|.{1,5}/.{1,5}|[kcmnµ]?[gmlsvawj][²³23]?|h|min|[kmg]?(hz|pa)"
    r"|:?[-=]{2,}:?|mmhg|bpm|ppm|usd|eur|gbp|lbs?|in|ft|years?|yrs?|months?|days?|hours?|count|units?"
)


class Preview:
    """The first, last and some middle rows of a grid; of a wide one, the outer columns.

    Attributes
    ----------
    positions
        Where the rows are in the grid.
    text, numbers, filled, novel
        For each cell: its text, its value or NaN, whether it holds anything, and whether that is
        a word that no row of data has in the same column.
    numeric, prose, used
        For each column: whether it mostly has numbers or dates, or free text, or anything at all.
    for_header, for_data, shaped, bare_text
        For each row: how many cells speak for either, whether it has most of the columns, and
        whether it is a text without a label, in a table of little else.
    """

    def __init__(self, grid: Sheet, positions: IntArray) -> None:
        runs = spread(len(positions), 20)[:, None] + np.arange(10)
        middle = positions[runs[runs < len(positions)]]
        self.positions = np.unique(np.r_[positions[:HEAD], middle, positions[-TAIL:]])
        body, columns = slice(len(self.positions) // 2, None), grid.columns
        lengths = np.full(len(self.positions), len(columns))
        lengths = lengths if grid.lengths is None else grid.lengths[self.positions]
        usual = int(np.bincount(lengths[body]).argmax())
        if usual > 2 * _EDGE_COLUMNS:
            columns = columns[:_EDGE_COLUMNS] + columns[usual - _EDGE_COLUMNS : usual]
        cells = cleaned(stacked(columns[: 2 * _EDGE_COLUMNS], self.positions))
        plain = numerals.respelled(cells)
        flat: list[Array] = [
            cells.to_numpy(zero_copy_only=False),
            numerals.values_of(plain, numerals.POINT),
            matching(cells, DATE),
            among(cells, MISSING + MISSING_NUMBER) | matching(cells, ERROR),
        ]
        self.text, self.numbers, date, gap = (f.reshape(-1, len(self.positions)).T for f in flat)
        number = ~np.isnan(self.numbers) | date
        word, self.filled = ~number & ~gap, self.text != ""
        self.used, words = self.filled[body].any(axis=0), word[body].sum(axis=0)
        self.numeric = number[body].sum(axis=0) >= np.maximum(words, 1)
        # A header that is repeated further down must not vouch for itself.
        witness = ~word[:, self.numeric].all(axis=1) | ~self.numeric.any()
        codes = (pd.factorize(column)[0] for column in self.text.T)
        seen = word & np.transpose([np.bincount(c, witness)[c] > witness for c in codes])
        repeating, self.novel = 2 * seen[body].sum(axis=0) > words, word & ~seen
        phrases, names_label = np.zeros((2, *word.shape), dtype=bool)
        phrases[word] = [bool(re.search(PHRASE, cell)) for cell in self.text[word]]
        names_label[self.novel] = list(map(_is_label, self.text[self.novel]))
        self.prose = ~repeating & (2 * phrases[body].sum(axis=0) > words)
        self.bare_text = ~(self.filled & ~self.prose).any(axis=1) & (self.used.sum() <= 4)
        self._names_label = names_label.any(axis=1)
        self.for_header = (self.novel & (self.numeric | repeating)).sum(axis=1)
        self.for_header += len(columns) * self._names_label
        self.for_data = ((number & self.numeric) | seen).sum(axis=1)
        self._even = lengths == usual
        self.shaped = 2 * (self.filled[:, self.used][:, 1:].sum(axis=1) + 1) > self.used.sum()
        if grid.separator == " ":  # any sentence splits into cells; R leaves out the first name
            self.shaped &= self._even | (lengths == usual - 1)

    def header(self, known: Sequence[str]) -> int | None:
        """Return the header's place in the preview, or None. A later file's may be `known`."""
        names = set(map(folded, known))
        for row, cells in enumerate(self.text[: HEAD * bool(known)]):
            if 2 * len(names & set(map(folded, cells))) > min(len(names), self.used.sum()):
                return row
        if self.text.shape[1] == 1 and self.prose[0]:  # one text a line
            return 0 if _NAME_OF_TEXTS.fullmatch(self.text[0, 0]) else None
        silent = (self.for_data == 0) & (self.novel == self.filled).all(axis=1)
        likely = self.shaped & ((self.for_header > self.for_data) | silent)
        # A header is above the first three plain rows of data that follow each other.
        count = self.filled.sum(axis=1)
        plain = (self.for_data > self.for_header) & (
            2 * count > np.median(count[len(count) // 2 :])
        )
        stop = next((row for row in range(HEAD) if plain[row : row + 3].all()), HEAD)
        candidates = np.flatnonzero(likely[:stop]).tolist()
        numbered = self.first_data_row() if self._counts_columns(self.first_data_row()) else None
        return max(candidates, key=self._merit, default=numbered)

    def first_data_row(self) -> int:
        """Return where a table without a header starts, below any titles."""
        is_data = (self.shaped & self._even) | (self.for_data > self.for_header)
        return int(np.argmax(is_data | self.bare_text))

    def is_units_row(self, row: int) -> bool:
        """Tell whether a row below the header says more about the columns, and holds no data."""
        if self.for_data[row] > 0 or self.used.sum() == 1:
            return False
        return bool(self.novel[row, self.numeric].any()) or self._names_units(row)

    def _merit(self, row: int) -> tuple[int, ...]:
        # Among words alone, the rows below a header may be as novel as it is.
        is_marked = self.for_header[row] and self.numeric.any() and self.used.sum() > 1
        gaps = self.positions[row] - row if self.for_header[row] else 0
        distinct = len(set(self.text[row, self.used]) - {""})
        sure = self._names_label[row], not self._names_units(row), self._even[row]
        return *sure, distinct, gaps, row if is_marked else -row

    def _names_units(self, row: int) -> bool:
        cells = self.text[row, self.numeric & self.filled[row]]
        return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)

    def _counts_columns(self, row: int) -> bool:
        """Tell whether a row's numbers are names, such as 0, 1, 2, years or wavelengths."""
        is_number = np.isfinite(self.numbers[row])
        words = self.filled[row] & ~is_number
        if is_number.sum() < 3 or not self.novel[row, words].all():
            return False
        with np.errstate(invalid="ignore"):
            steps = np.diff(self.numbers[row:, is_number], axis=1)
        ordered = np.asarray((steps > 0).all(axis=1) | (steps < 0).all(axis=1))
        regular = (steps == steps[:, :1]).all(axis=1) & ordered
        if is_number.sum() >= 10 and ordered[0] and ordered[1:].sum() <= len(ordered) // 10:
            return True
        # A few evenly spaced numbers may be chance, unless they count from 0 or stand beside names.
        deliberate = words.any() or (self.numbers[row, is_number][0] == 0 and steps[0, 0] == 1)
        return bool(regular[0] and deliberate and not regular[1:].any())


def _is_label(cell: str) -> bool:
    return cell.lower() in LABEL_NAMES
