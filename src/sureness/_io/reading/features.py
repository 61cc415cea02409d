"""What each feature column is: numbers, categories, dates, text, or nothing to learn from."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core import dates
from sureness._core.containers import as_texts
from sureness._core.leaks.cells import MOST_ROWS_A_TEXT
from sureness._core.notices import FromRows
from sureness._core.recipe import Kind
from sureness._core.rows import spread
from sureness._io.reading import limits
from sureness._io.reading.cells import DATE, matching
from sureness._io.reading.images import paths_of
from sureness._io.reading.names import find_names
from sureness._io.reading.numerals import FEW_VALUES
from sureness._io.reading.remarks import quoted
from sureness._io.reading.values import Values

STRAY_SHARE, UNIQUE_SHARE, FEWEST_UNIQUE = 0.1, 0.9, 10
FEWEST_REPEATED_TEXTS, MOST_PHRASES = 50, 200
# Three words with letters, or a few characters of a script that is written without spaces.
_SENTENCE = (
    r"(\pL\S*\s+(\S+\s+)*){2}\S*\pL|"
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{5}"
)
_CODE = r"^\pL.*\d|^\d+[-\pL]+\d|^\d{3,}\p{Lu}+$"
# What a column may look like: its kind, and the option that keeps it where that is not used.
_KINDS: dict[str, tuple[Kind | None, str]] = {
    "dates": ("dates", "`--categorical`"),
    "times of day": (None, "`--keep`"),
    "free text": ("text", "`--categorical`"),
    "an identifier": (None, "`--keep` or `--text`"),
}


def guess_kind(column: Values) -> Kind | None:
    """Return what the column is, or None if it is left out."""
    declared = column.column.declared
    if declared == "categories":
        return "categories"
    if _is_surely_text(column):
        return _kind_of_words(column)
    numbers, words = column.tally()
    if declared == "text" and column.is_known.any():
        if numbers > 9 * words:
            stored = "{column} is stored as text, so its digits are not read as numbers."
            column.warn("numbers-as-text", stored + "[ If they are, name it in `--numeric`.]")
        return _kind_of_words(column)
    if not numbers and not words:
        column.warn("columns-left-out", "{column} is empty and is left out.")
        return None
    if not words or (numbers >= words and _are_strays(column, numbers, words)):
        return "numbers"
    kind = _kind_of_words(column)
    # In "2, 3, 4, 5more" the word is as common as any number. A rare one may be a slip.
    if kind == "categories" and words <= numbers > 10 * column.counts[column.is_word].min():
        advice = "[ To read the words as missing, name the column in `--numeric`.]"
        also = "{column} has numbers, but also {words}: read as categories."
        column.warn("stray-words", also + advice, words=column.cite(column.is_word))
    return kind


def read_feature(column: Values) -> Any:
    """Read a column as the kind that its recipe says."""
    kind = column.recipe.kind
    if kind == "categories":
        advice = " Leave it out with `--drop`."
        limits.CATEGORIES.check(column.is_known.sum(), column.about, advice)
        return column.categories()
    if kind == "dates":
        if (strays := np.isnat(found := column.dates()) & column.is_known[column.codes]).any():
            if column.column.name in column.file.earlier.features and np.isnat(found).all():
                has = "{column} has {cells}, where the training file has dates. Write them as such."
                raise column.refusal(has, cells=column.cite(column.is_known))
            lacks = "{column} holds dates, but not in {rows}: read as missing."
            column.warn("stray-words", lacks, strays)
        return found
    if kind == "images":
        return as_texts(paths_of(column)).array
    if kind == "text":
        # Arrow 18 takes accents apart when it is asked to join them.
        texts = pa.array(column.distinct.to_pandas().str.normalize("NFC"), column.distinct.type)
        advice = " Cut it short, or leave the column out with `--drop`."
        limits.TEXT.check(pc.max(pc.utf8_length(texts)).as_py(), column.about, advice)
        return as_texts(pc.if_else(column.is_known, texts, "").take(column.codes).to_pandas()).array
    numbers, words = column.tally()
    if column.file.hints.recipe is None and words and not numbers:
        only = "`--numeric|numeric`: {column} has no numbers, only {words}."
        raise column.refusal(only, words=column.cite(column.is_word))
    if column.column.name in column.file.earlier.features and words > max(numbers, 1):
        has = "{column} has {words}, where the training file has numbers."
        raise column.refusal(has, words=column.cite(column.is_word))
    return column.numbers()


def looks_like(column: Values) -> str | None:
    """Return what a column of words is, unless it is categories."""
    counts = column.counts[column.is_known]
    rows, chosen = int(counts.sum()), spread(len(counts), 1000)
    texts = column.distinct.take(np.flatnonzero(column.is_known)[chosen])
    if rows and np.average(matching(texts, DATE), weights=counts[chosen]) >= 0.8:
        return "dates" if matching(texts, dates.DATE).mean() > 0.5 else "times of day"
    if rows < FEWEST_UNIQUE:
        return None
    # Copies of rows make texts repeat, but not as often as the names of categories do.
    fewest = min(rows / 2, max(rows / MOST_ROWS_A_TEXT, FEWEST_REPEATED_TEXTS), MOST_PHRASES)
    if len(counts) > fewest and matching(texts, _SENTENCE).mean() > 0.5:
        return "free text"
    return "an identifier" if len(counts) >= UNIQUE_SHARE * rows else None


def _is_surely_text(column: Values) -> bool:
    """Spare a long column of names, ids or sentences the search for numbers."""
    if len(column.sheet.rows) < 1000 or column.plain is not None or len(column.distinct) < 1000:
        return False
    cells = column.distinct.take(spread(len(column.distinct), 1000))
    return bool(matching(cells, r"^\pL[\pL\d_-]|^\d+-\d+-\d").mean() > 0.99)


def _are_strays(column: Values, numbers: int, words: int) -> bool:
    """Tell whether the words are slips among numbers, and no categories or codes such as A17."""
    if words == 1 or words <= STRAY_SHARE * (numbers + words):
        return True
    codes = column.counts[column.is_word & matching(column.distinct, _CODE)].sum()
    are_codes = 2 * codes > words and not (column.parsed % 1 > 0).any()
    return bool(np.count_nonzero(~np.isnan(column.parsed)) > FEW_VALUES and not are_codes)


def _kind_of_words(column: Values) -> Kind | None:
    if (what := looks_like(column)) is None:
        return "categories"
    (kind, option), hints = _KINDS[what], column.file.hints
    if kind == "dates":
        try:
            column.date_order()
        except dates.UnclearDates as error:
            column.warn("columns-left-out", "{why}", why=column.unclear(error, " It is left out."))
            return None
    if kind in hints.kinds:
        return kind
    if column.column.name in find_names(hints.keep, column.sheet.names, "keep"):
        return "categories"
    example = FromRows(quoted(column.distinct.filter(column.is_known)[0].as_py()))
    advice = f"[ Confirm that with `--drop`, or keep it with {option}.]"
    looks = "{column} looks like {what} ({example}) and is left out."
    column.warn("columns-left-out", looks + advice, what=what, example=example)
    return None
