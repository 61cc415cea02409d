"""What each feature column is: numbers, categories, dates, text, or nothing to learn from."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from sureness._core import dates
from sureness._core.containers import as_texts
from sureness._core.dates import UnclearDates
from sureness._core.errors import InputError
from sureness._core.leaks.cells import MOST_ROWS_A_TEXT
from sureness._core.notices import FromRows
from sureness._core.rows import Array, spread
from sureness._io.reading import limits
from sureness._io.reading.cells import DATE, matching
from sureness._io.reading.dates import SETTLE, UNCLEAR, date_order, read_dates
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.images import paths_of
from sureness._io.reading.names import find_names
from sureness._io.reading.remarks import quoted, some
from sureness._io.reading.values import Values

FeatureValues: TypeAlias = Array | pd.Categorical | ExtensionArray

_FEW_NUMBERS = 20
_STRAY_SHARE = 0.1
_UNIQUE_SHARE = 0.9
_FEWEST_UNIQUE = 10
_FEWEST_REPEATED_TEXTS, _MOST_PHRASES = 50, 200
# Three words with letters, or a few characters of a script that is written without spaces.
_SENTENCE = (
    r"(\pL\S*\s+(\S+\s+)*){2}\S*\pL|"
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{5}"
)
# What a column may look like: its kind, and the option that keeps it where that is not used.
_KINDS: dict[str, tuple[Kind | None, str]] = {
    "dates": ("dates", "`--categorical`"),
    "times of day": (None, "`--keep`"),
    "free text": ("text", "`--categorical`"),
    "an identifier": (None, "`--keep` or `--text`"),
}


def kind_of(column: Values, given: Kind | None, hints: Hints) -> Kind | None:
    """Return what the column is, or None if it is left out. `given` is the user's word."""
    if given == "numbers":
        numbers, words = column.tally()
        if words and not numbers:
            raise column.refusal(
                "`--numeric|numeric`: {column} has no numbers, only {words}.", words=column.words()
            )
    elif given is not None or column.column.declared == "categories":
        return given or "categories"
    elif column.column.declared == "text" and column.is_known.any():
        if not _is_surely_text(column) and column.tally()[0] > 9 * column.tally()[1]:
            stored = "{column} is stored as text, so its digits are not read as numbers."
            column.warn("numbers-as-text", stored + "[ If they are, name it in `--numeric`.]")
        return _kind_of_words(column, hints)
    elif _is_surely_text(column):
        return _kind_of_words(column, hints)
    numbers, words = column.tally()
    if not numbers and not words and hints.kinds is None:
        column.warn("columns-left-out", "{column} is empty and is left out.")
        return None
    if given or _are_strays(column, numbers, words):
        return "numbers"
    kind = _kind_of_words(column, hints)
    # In "2, 3, 4, 5more" the word is as common as any number. A rare one may be a slip.
    if kind == "categories" and numbers >= words and column.word_counts.min() < 0.1 * numbers:
        advice = "[ To read the words as missing, name the column in `--numeric`.]"
        also = "{column} has numbers, but also {words}: read as categories."
        column.warn("stray-words", also + advice, words=column.words())
    return kind


def read_as(
    column: Values,
    kind: Kind,
    order: str | None,
    settled: frozenset[str] | None = None,
    *,
    exact: bool = False,
) -> FeatureValues:
    """Read a column as its kind. In another file than the first, some categories are `settled`."""
    if kind == "categories":
        return _categories(column, exact=exact, settled=settled or frozenset())
    if kind == "dates":
        return read_dates(column, order)
    if kind == "images":
        return as_texts(paths_of(column)).array
    if kind == "text":
        texts = pc.utf8_normalize(column.distinct.values, "NFC")
        advice = " Cut it short, or leave the column out with `--drop`."
        limits.TEXT.check(pc.max(pc.utf8_length(texts)).as_py(), column.about, advice)
        cells = pc.if_else(column.is_known, texts, "").take(column.distinct.codes)
        return as_texts(cells.to_pandas()).array
    if settled is not None:
        numbers, words = column.tally()
        if words > max(numbers, 1):
            raise InputError(
                f"{column.about} has {column.words()}, where the training file has numbers."
            )
    return column.numbers()


def _is_surely_text(column: Values) -> bool:
    """Spare a long column of names or sentences the search for numbers."""
    if len(column.sheet.rows) < 1000 or column.is_plain:
        return False
    cells = column.distinct.values
    some_cells = cells.take(spread(len(cells), 1000))
    return len(cells) >= 1000 and matching(some_cells, r"^\pL{2}|^\d+-\d+-\d").mean() > 0.99


def _are_strays(column: Values, numbers: int, words: int) -> bool:
    """Tell whether the words are slips in a column of numbers, and not categories."""
    if words == 0:
        return True
    if numbers < words:
        return False
    few = words == 1 or words <= _STRAY_SHARE * (numbers + words)
    return few or (column.distinct_numbers > _FEW_NUMBERS and not column.has_codes())


def _kind_of_words(column: Values, hints: Hints) -> Kind | None:
    what = _looks_like(column)
    if what is None:
        return "categories"
    (kind, option), names = _KINDS[what], column.sheet.names
    if kind == "dates":
        try:
            date_order(column, hints.dates)
        except UnclearDates as unclear:
            unsure = UNCLEAR + ". It is left out.[ " + SETTLE + "]"
            column.warn("columns-left-out", unsure, dates=FromRows(some(unclear.args)))
            return None
    if kind in hints.usable:
        return kind
    if column.column.name in (names[p] for p in find_names(hints.keep, names, "keep")):
        return "categories"
    example = quoted(column.distinct.values[int(np.argmax(column.is_known))].as_py())
    advice = f"[ Confirm that with `--drop`, or keep it with {option}.]"
    looks = "{column} looks like {what} ({example}) and is left out."
    column.warn("columns-left-out", looks + advice, what=what, example=FromRows(example))
    return None


def _looks_like(column: Values) -> str | None:
    counts = column.distinct.counts[column.is_known]
    rows = int(counts.sum())
    chosen = spread(len(counts), 1000)
    texts = column.distinct.values.take(np.flatnonzero(column.is_known)[chosen])
    if np.average(matching(texts, DATE), weights=counts[chosen]) >= 0.8:
        return "dates" if matching(texts, dates.DATE).mean() > 0.5 else "times of day"
    if rows < _FEWEST_UNIQUE:
        return None
    # Copies of rows make texts repeat, but not as often as the names of categories do.
    fewest = min(rows / 2, max(rows / MOST_ROWS_A_TEXT, _FEWEST_REPEATED_TEXTS), _MOST_PHRASES)
    if len(counts) > fewest and matching(texts, _SENTENCE).mean() > 0.5:
        return "free text"
    return "an identifier" if len(counts) >= _UNIQUE_SHARE * rows else None


def _categories(
    column: Values, *, exact: bool, settled: frozenset[str] = frozenset()
) -> pd.Categorical:
    limits.CATEGORIES.check(column.is_known.sum(), column.about, " Leave it out with `--drop`.")
    return column.categories(exact=exact, settled=settled)
