"""What a cell's text says, short of its value: that it is missing, an error, or a date."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sureness._core import dates
from sureness._core.leaks.totals import TOTAL_WORDS
from sureness._core.rows import BoolArray
from sureness._io.reading.sheet import Cells

MISSING: tuple[str, ...] = ("", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#N/A")
MISSING += ("<NA>", "\\N", "NaN", "nan", "NAN", "NaT", "NULL", "Null", "null", "(null)")
# Among words, these may well be categories: "none" for a treatment, "-" beside "+".
MISSING_NUMBER: tuple[str, ...] = ("-", "--", "---", "\u2013", "\u2014", ".", "nil")
MISSING_NUMBER += ("None", "none", "NONE", "Missing", "missing", "MISSING")

ERROR = r"^(#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|Err:\d{3})$"
TOTAL = rf"(?i)^({TOTAL_WORDS})( \(.*\))?[:.]?$"
DATE = rf"{dates.DATE}|^\d\d?:\d\d:\d\d$"
_PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"


def trimmed(cells: Cells) -> Cells:
    """Remove the spaces around cells."""
    return pc.utf8_trim(cells, _PADDING)


def cleaned(cells: Cells) -> Cells:
    """Trim cells, and remove single quotes around them or a spreadsheet's guard before them."""
    cells = trimmed(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = trimmed(
            pc.replace_substring_regex(cells, r"(?s)^'(.*)'$|^'(\s*[-=+@].*)$", r"\1\2")
        )
    return cells


def matching(cells: Cells, pattern: str) -> BoolArray:
    """Tell which cells hold a match."""
    return _flags(pc.match_substring_regex(cells, pattern))


def among(cells: Cells, texts: Sequence[str]) -> BoolArray:
    """Tell which cells are one of `texts`."""
    return _flags(pc.is_in(cells, pa.array(texts, pa.string())))


def _flags(truths: Cells) -> BoolArray:
    return truths.to_numpy(zero_copy_only=False)
