"""Numbers as people write them: ``1.234,5``, ``(12)``, ``$3``, ``40%``."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.rows import BoolArray, FloatArray
from sureness._io.reading.cells import matching, trimmed
from sureness._io.reading.sheet import Cells

POINT, COMMA = ".", ","
# Either a whole number with a thousands mark, or one with three decimals.
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}%?$"

_PLAIN = r"^[-+]?[\d.,]*$"
_FLOAT = pa.float64()
_SHORT, _PIECE = 2**12, 2**16
_RESPELLINGS = (
    ("[\u2212\u2013]", "-"),
    ("^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$", r"\1"),
    (r"^\((.+)\)$|^(.*\d)-$", r"-\1\2"),
    (" %$", "%"),
    ("∞", "inf"),
)


def _pattern(mark: str) -> str:
    other = COMMA if mark == POINT else POINT
    thousands = rf"[1-9]\d{{0,2}}([{other} '\x{{2019}}]\d{{3}})+"
    grouped = rf"{thousands}|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"  # or in lakhs
    return rf"(?i)^[-+]?(((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?%?|inf(inity)?)$"


def respelled(cells: Cells) -> Cells:
    """Give cells plain digits and signs, and no currency. Their marks stay as they are."""
    if matching(cells, _PLAIN).all():
        return cells
    # Normalising would turn a raised digit into one more digit.
    cells = pc.replace_substring_regex(cells, "[²³¹\u2070-\u2089]", "^")
    cells = pc.utf8_normalize(cells, "NFKD")
    for pattern, replacement in _RESPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def are_numbers(cells: Cells, mark: str) -> BoolArray:
    """Tell which respelled cells are numbers with this decimal mark."""
    return matching(cells, _pattern(mark))


def evident_mark(cells: Cells) -> str | None:
    """Return the decimal mark under which more of these respelled cells are numbers, if any."""
    points, commas = (int(are_numbers(cells, mark).sum()) for mark in (POINT, COMMA))
    return None if points == commas else POINT if points > commas else COMMA


def odd_one(cells: Cells, mark: str) -> str | None:
    """Return a cell such as ``3.125`` among ``1,5``, unless another shows both marks in use."""
    has_mark = matching(cells, f"[{mark}]")
    odd = matching(cells, AMBIGUOUS) & ~has_mark
    if odd.any() and has_mark.any() and not matching(cells, r"\..*,|,.*\.").any():
        return cells[int(np.argmax(odd))].as_py()
    return None


def values_of(cells: Cells, mark: str) -> FloatArray:
    """Return the values of respelled cells, with NaN for those that are not numbers."""
    valid = are_numbers(cells, mark)
    numerals = cells.filter(pa.array(valid))
    marks = f"[{COMMA if mark == POINT else POINT} '\u2019%+]"
    digits = pc.replace_substring(pc.replace_substring_regex(numerals, marks, ""), COMMA, POINT)
    values = np.full(len(cells), np.nan)
    values[valid] = digits.cast(pa.float64()).to_numpy() / np.where(matching(numerals, "%"), 100, 1)
    return values


def plain_values(cells: Cells, mark: str, missing: tuple[str, ...]) -> FloatArray | None:
    """Return a column of nothing but plain numbers and missing cells quickly, or else None."""
    if mark == COMMA:
        if pc.any(pc.match_substring(cells, POINT)).as_py():
            return None
        cells = pc.replace_substring(cells, COMMA, POINT)

    def blanked(piece: Cells) -> Cells:
        return pc.if_else(pc.is_in(piece, pa.array(missing)), pa.scalar(None, pa.string()), piece)

    for tidy in (lambda piece: piece, blanked, lambda piece: blanked(trimmed(piece))):
        with suppress(pa.ArrowInvalid):
            return _cast(cells, tidy)
    return None


def _cast(cells: Cells, tidy: Callable[[Cells], Cells]) -> FloatArray:
    """Cast in pieces that stay in the cache."""

    def cast(piece: Cells) -> FloatArray:
        return tidy(piece).cast(_FLOAT).to_numpy(zero_copy_only=False)

    if len(cells) <= _SHORT:
        return cast(cells)
    cast(cells[:32])  # a cast goes on after it fails, so a few cells go first
    values = np.empty(len(cells))
    for start in range(0, len(cells), _PIECE):
        values[start : start + _PIECE] = cast(cells[start : start + _PIECE])
    return values
