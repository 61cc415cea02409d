"""What each feature column is: numbers, categories, or nothing that a model can learn from."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.notices import FromRows
from sureness._core.rows import FloatArray
from sureness._io.reading import limits
from sureness._io.reading.cells import DATE, matching
from sureness._io.reading.remarks import quoted
from sureness._io.reading.sheet import spread
from sureness._io.reading.values import Values

FeatureValues: TypeAlias = FloatArray | pd.Categorical

_FEW_NUMBERS = 20
_STRAY_SHARE = 0.1
_UNIQUE_SHARE = 0.9
_FEWEST_UNIQUE = 10


def read_feature(column: Values, *, categorical: bool, numeric: bool) -> FeatureValues | None:
    """Return the column's values, or None if it is left out. The options are the user's word."""
    if categorical or (column.column.declared == "categories" and not numeric):
        return _categories(column, exact=True)
    if not numeric and _is_surely_text(column):
        return _text_feature(column)
    numbers, words = column.tally()
    if numeric and words and not numbers:
        raise column.refusal(
            "`--numeric|numeric`: {column} has no numbers, only {words}.", words=column.words()
        )
    if not numbers and not words:
        column.warn("columns-left-out", "{column} is empty and is left out.")
        return None
    if numeric or _are_strays(column, numbers, words):
        return column.numbers()
    feature = _text_feature(column)
    # In "2, 3, 4, 5more" the word is as common as any number. A rare one may be a slip.
    if feature is not None and numbers >= words and column.word_counts.min() < 0.1 * numbers:
        advice = "[ To read the words as missing, name the column in `--numeric`.]"
        also = "{column} has numbers, but also {words}: read as categories."
        column.warn("stray-words", also + advice, words=column.words())
    return feature


def read_like(column: Values, trained: FeatureValues, *, exact: bool) -> FeatureValues:
    """Read a test file's column the way that the training file's was read."""
    if isinstance(trained, pd.Categorical):
        return _categories(column, exact=exact, settled=frozenset(trained.categories))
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
    return few or column.distinct_numbers > _FEW_NUMBERS


def _text_feature(column: Values) -> FeatureValues | None:
    what = _unusable(column)
    if what is None:
        return _categories(column, exact=False)
    example = quoted(column.distinct.values[int(np.argmax(column.is_known))].as_py())
    advice = "[ Confirm that with `--drop`, or keep it with `--categorical`.]"
    looks = "{column} looks like {what} ({example}) and is left out."
    column.warn("columns-left-out", looks + advice, what=what, example=FromRows(example))
    return None


def _unusable(column: Values) -> str | None:
    counts = column.distinct.counts[column.is_known]
    rows = int(counts.sum())
    chosen = spread(len(counts), 1000)
    texts = column.distinct.values.take(np.flatnonzero(column.is_known)[chosen])
    if np.average(matching(texts, DATE), weights=counts[chosen]) >= 0.8:
        return "dates"
    if rows < _FEWEST_UNIQUE:
        return None
    if len(counts) > rows / 2 and matching(texts, r"(\S+\s+){3}\S").mean() > 0.5:
        return "free text"
    return "an identifier" if len(counts) >= _UNIQUE_SHARE * rows else None


def _categories(
    column: Values, *, exact: bool, settled: frozenset[str] = frozenset()
) -> pd.Categorical:
    limits.CATEGORIES.check(column.is_known.sum(), column.about, " Leave it out with `--drop`.")
    return column.categories(exact=exact, settled=settled)
