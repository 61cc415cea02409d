"""What a trip through a spreadsheet, or a person's pen, may make of a cell."""

import difflib
import re
import unicodedata
from decimal import Decimal
from enum import IntEnum

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?")
# A spreadsheet keeps 15 digits.
_PRECISION = Decimal("1e-14")
# Conventions: the share of letters that a mended text keeps, and how many are compared.
_SIMILAR, _COMPARED_LETTERS = 0.7, 300


class Likeness(IntEnum):
    """`SIMILAR` is a mended typo or another date format. `OTHER` is surely another value."""

    SAME = 0
    ROUNDED = 1
    SIMILAR = 2
    UNLIKE = 3
    OTHER = 4


def plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).lstrip("'")


def likeness(returned: str, written: str) -> Likeness:
    returned, written = plain(returned), plain(written)
    if returned == written:
        return Likeness.SAME
    one, other = _number(returned), _number(written)
    if one is not None and other is not None:
        last_digit = Decimal(10) ** int(one.as_tuple().exponent)
        if abs(one - other) <= max(last_digit / 2, _PRECISION * abs(other)):
            return Likeness.SAME if one == other else Likeness.ROUNDED
    # Another locale takes a decimal point for a thousands mark.
    digits = [re.sub(r"\D", "", cell).strip("0") for cell in (returned, written)]
    if one is not None and other is not None:
        is_shifted = digits[0] == digits[1] and one * other > 0
        return Likeness.SIMILAR if is_shifted else Likeness.OTHER
    if digits[0] != digits[1] and _date_parts(returned) != _date_parts(written):
        return Likeness.UNLIKE
    # An encoding that lacks a letter leaves a question mark.
    others = r"[^a-z]" if re.search("[?\ufffd]", returned) else r"[\W\d_]"
    letters = [re.sub(others, "", cell)[:_COMPARED_LETTERS] for cell in (returned, written)]
    ratio = difflib.SequenceMatcher(None, letters[0], letters[1], autojunk=False).ratio()
    return Likeness.SIMILAR if ratio >= _SIMILAR else Likeness.UNLIKE


def is_padded(cell: str) -> bool:
    """Tell whether a spreadsheet would drop zeros from it, as from ``007`` and ``1.10``."""
    return re.fullmatch(r"0\d+(\.\d+)?|-?\d+\.\d*0", cell) is not None


def _number(cell: str) -> Decimal | None:
    return Decimal(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _date_parts(cell: str) -> list[str]:
    """Return its numbers in any order, without a century, leading zeros or midnight."""
    parts = (re.sub(r"^(19|20)(?=\d\d$)", "", part) for part in re.findall(r"\d+", cell))
    return sorted(filter(None, (part.lstrip("0") for part in parts)))
