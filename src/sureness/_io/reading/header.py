"""Which row names the columns, and where the data starts."""

import re
from collections.abc import Sequence

import numpy as np

from sureness._core.rows import BoolArray
from sureness._io.reading.names import folded
from sureness._io.reading.preview import HEAD, Preview
from sureness._io.reading.sheet import Sheet

_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[-\u2013%$€£#]|°.?|.{1,5}/.{1,5}|[kcmnµ]?[gmlsvawj][²³23]?|h|min|[kmg]?(hz|pa)"
    r"|:?[-=]{2,}:?|mmhg|bpm|ppm|usd|eur|gbp|lbs?|in|ft|years?|yrs?|months?|days?|hours?|count|units?"
)


def find_header(grid: Sheet, rows: Preview, known: Sequence[str]) -> int | None:
    """Return the header's place in the preview, or None. A test file's may be `known`."""
    if known:
        names = set(map(folded, known))
        for row, cells in enumerate(rows.text[:HEAD]):
            if 2 * len(names & set(map(folded, cells))) > min(len(names), rows.used.sum()):
                return row
    full, even = _full(rows), _of_usual_length(grid, rows)
    silent = (rows.for_data == 0) & (rows.novel == rows.filled).all(axis=1)
    likely = full & ((rows.for_header > rows.for_data) | silent)
    if grid.separator == " " and grid.lengths is not None:  # any sentence splits into cells
        lengths = grid.lengths[rows.positions]
        likely &= even | (lengths == np.median(lengths) - 1)
    # Among words alone, the rows below a header may be as novel as it is.
    prefers_last = rows.numeric.any() and rows.used.sum() > 1
    gaps = np.cumsum(np.diff(grid.rows[rows.positions], prepend=0) > 1)
    names_label = rows.names_label

    def merit(row: int) -> tuple[int, ...]:
        distinct = len(set(rows.text[row, rows.used]) - {""})
        place = (gaps[row], row if prefers_last else -row) if rows.for_header[row] else (0, -row)
        return names_label[row], not _names_units(rows, row), even[row], distinct, *place

    candidates = np.flatnonzero(likely[: _first_run_of_data(rows)]).tolist()
    if candidates:
        return max(candidates, key=merit)
    first = first_data_row(grid, rows)
    return first if _counts_columns(rows, first) else None


def first_data_row(grid: Sheet, rows: Preview) -> int:
    """Return where a table without a header starts, below any titles."""
    shaped = _full(rows) & _of_usual_length(grid, rows)
    return int(np.argmax(shaped | (rows.for_data > rows.for_header)))


def is_units_row(rows: Preview, row: int) -> bool:
    """Tell whether a row below the header says more about the columns, and holds no data."""
    if rows.for_data[row] > 0 or not rows.filled[row, rows.numeric].any():
        return False
    return bool(rows.novel[row, rows.numeric].any()) or _names_units(rows, row)


def _names_units(rows: Preview, row: int) -> bool:
    cells = rows.text[row, rows.numeric & rows.filled[row]]
    return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)


def _full(rows: Preview) -> BoolArray:
    """Tell which rows fill most columns. An index column's name may be blank."""
    filled = rows.filled[:, rows.used]
    return 2 * (filled[:, 1:].sum(axis=1) + 1) > filled.shape[1]


def _of_usual_length(grid: Sheet, rows: Preview) -> BoolArray:
    if grid.lengths is None:
        return np.ones(len(rows.positions), dtype=bool)
    lengths = grid.lengths[rows.positions]
    return lengths == np.bincount(lengths[len(lengths) // 2 :]).argmax()


def _first_run_of_data(rows: Preview) -> int:
    """Return where three plain rows of data first follow each other; a header is above them."""
    filled = rows.filled.sum(axis=1)
    plain = (rows.for_data > rows.for_header) & (2 * filled > np.median(filled[len(filled) // 2 :]))
    runs = (row for row in range(min(len(plain), HEAD)) if plain[row : row + 3].all())
    return next(runs, HEAD)


def _counts_columns(rows: Preview, row: int) -> bool:
    """Tell whether a row's numbers are names, such as 0, 1, 2, years or wavelengths."""
    is_number = ~np.isnan(rows.numbers[row])
    words = rows.filled[row] & ~is_number
    if is_number.sum() < 3 or not rows.novel[row, words].all():
        return False
    with np.errstate(invalid="ignore"):
        steps = np.diff(rows.numbers[row:, is_number], axis=1)
    ordered = np.asarray((steps > 0).all(axis=1) | (steps < 0).all(axis=1))
    regular = (steps == steps[:, :1]).all(axis=1) & ordered
    if is_number.sum() >= 10 and ordered[0] and ordered[1:].sum() <= len(ordered) // 10:
        return True
    # A few evenly spaced numbers may be chance, unless they count from 0 or stand beside names.
    deliberate = words.any() or (rows.numbers[row, is_number][0] == 0 and steps[0, 0] == 1)
    return bool(regular[0] and deliberate and not regular[1:].any())
