"""Numbers as people write them: ``1.234,5``, ``(12)``, ``$3``, ``40%``. Arrow parses the digits."""

from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.rows import FloatArray
from sureness._io.reading.cells import DATE, matching
from sureness._io.reading.sheet import Cells

POINT, COMMA = ".", ","
OTHER_MARK = {POINT: COMMA, COMMA: POINT}
# Either a whole number with a thousands mark, or one with three decimals.
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}%?$"
# Up to this many different values may be categories, such as sizes or codes.
FEW_VALUES = 20

_WITH_UNIT = r"^(?P<number>[-+]?[\d.,]*\d) ?(?P<unit>[^\d\s.,+%-][^\s]{0,7})$"
CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹]"
_RESPELLINGS = (
    ("[\u2212\u2013]", "-"),
    (f"^([-+(]?) ?(?:{CURRENCY}) ?| ?(?:{CURRENCY})$", r"\1"),
    (r"(\d)[.,]--?$", r"\1"),  # a price without cents
    (r"^\((.+)\)$|^(.*\d)-$", r"-\1\2"),
    ("^% ?(.+)$|^(.+) %$", r"\1\2%"),
    ("∞", "inf"),
)
_PIECE = 2**16


def _pattern(mark: str) -> str:
    other = OTHER_MARK[mark]
    thousands = rf"[1-9]\d{{0,2}}([{other} '\x{{2019}}]\d{{3}})+"
    grouped = rf"{thousands}|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"  # or in lakhs
    return rf"(?i)^[-+]?(((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?%?|inf(inity)?)$"


def respelled(cells: Cells) -> Cells:
    """Give cells plain digits and signs, and no currency. Their marks stay as they are."""
    if matching(cells, r"^[-+]?[\d.,]*$").all():
        return cells
    # Normalising would turn a raised digit into one more digit.
    cells = pc.utf8_normalize(pc.replace_substring_regex(cells, "[²³¹\u2070-\u2089]", "^"), "NFKD")
    for pattern, replacement in _RESPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def without_unit(cells: Cells, unit: str | None) -> tuple[Cells, str | None]:
    """Turn ``5 kg`` into ``5``, if that is the `unit` or many cells share it. Return the unit."""
    if not unit and not (len(cells) > FEW_VALUES and matching(cells[:20], _WITH_UNIT).any()):
        return cells, None
    if matching(cells[:20], DATE).any():  # the days of one month all end in /03/2024
        return cells, None
    numbers, units = pc.extract_regex(cells, _WITH_UNIT).flatten()
    if not unit:
        unit, count = Counter(units.drop_null().to_pylist()).most_common(1)[0]
        if count < 0.9 * len(cells):
            return cells, None
    return pc.if_else(pc.fill_null(pc.equal(units, unit), False), numbers, cells), unit


def evident_mark(cells: Cells) -> str | None:
    """Return the decimal mark under which more of these respelled cells are numbers, if any."""
    points, commas = (matching(cells, _pattern(mark)).sum() for mark in (POINT, COMMA))
    return None if points == commas else POINT if points > commas else COMMA


def values_of(cells: Cells, mark: str) -> FloatArray:
    """Return the values of respelled cells, or NaN. The `mark` decides where either would do."""
    values, left = np.full(len(cells), np.nan), np.arange(len(cells))
    for each in (mark, OTHER_MARK[mark]):
        valid = matching(rest := cells.take(left), _pattern(each))
        digits = pc.replace_substring_regex(
            rest.filter(valid), f"[{OTHER_MARK[each]} '\u2019%+]", ""
        )
        values[left[valid]] = pc.replace_substring(digits, COMMA, POINT).cast(pa.float64())
        left = left[~valid]
    return values / np.where(matching(cells, "%"), 100, 1)


def plain_values(cells: Cells, mark: str, missing: tuple[str, ...]) -> FloatArray | None:
    """Return a column of nothing but plain numbers and missing cells quickly, or else None."""
    if mark == COMMA:
        if matching(cells, r"\.").any():
            return None
        cells = pc.replace_substring(cells, COMMA, POINT)

    def blanked(piece: Cells) -> Cells:
        piece = pc.ascii_trim_whitespace(piece)
        return pc.if_else(pc.is_in(piece, pa.array(missing)), pa.scalar(None, pa.string()), piece)

    # A cast goes on after it fails, so a few cells go first. The other pieces stay in the cache.
    edges = [0, *range(32, len(cells), _PIECE), len(cells)] if len(cells) > 2**12 else [0, 2**12]
    values = np.empty(len(cells))
    for tidy in (lambda piece: piece, blanked):
        with suppress(pa.ArrowInvalid):
            for part in map(slice, edges, edges[1:]):
                values[part] = tidy(cells[part]).cast(pa.float64()).to_numpy(zero_copy_only=False)
            return values
    return None
