"""What the file reader does to texts, categories and dates, in plain steps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.impute import SimpleImputer

from sureness._core.recipe import ColumnRecipe
from sureness._io.reading import numerals
from sureness._io.reading.cells import _PADDING, ERROR, MISSING
from sureness._io.reading.spellings import _JOINER, TRUTHS, spelling_key
from sureness._io.reading.values import _as_resaved
from sureness._predict.plain_steps import (
    Step,
    as_column,
    beside,
    call,
    cast,
    chain,
    each,
    replacing,
)

_YEARS = np.arange(1, 10_001)
_NO_DATE = float(np.iinfo(np.int64).min)  # NaT, as a number


def texts(how: ColumnRecipe, missing: tuple[str, ...] | None) -> Step:
    """From cells of any type to a list of cleaned texts, with "" for each that is missing."""
    usual = sorted(set(MISSING) - set(how.categories))
    markers = "|".join(map(re.escape, usual if missing is None else map(str.strip, missing)))
    trim = replacing(rf"\A[{_PADDING}]+|(?<![{_PADDING}])[{_PADDING}]+\Z")
    return chain(
        call(pd.array, dtype="string"),  # None, NaN and NaT all become <NA>
        each(
            str,
            trim,
            replacing(r"(?as)\A'(.*)'\Z|\A'(\s*[-=+@].*)\Z", r"\1\2"),
            trim,
            replacing(rf"(?a)\A(?:<NA>|{markers})\Z|{ERROR}"),
            partial(unicodedata.normalize, "NFC"),
        ),
    )


def exact_spellings(how: ColumnRecipe) -> dict[str, str]:
    """Return the category of each text that needs no key. pandas may make 7.0 of 007."""
    numbers = pd.to_numeric(pd.Series(how.categories, how.categories, object), errors="coerce")
    floats = {name: str(float(number)) for name, number in numbers.dropna().items()}
    counts = Counter(floats.values())
    spellings = {form: str(name) for name, form in floats.items() if counts[form] == 1}
    return spellings | _as_resaved(frozenset(how.categories)) | {c: c for c in how.categories}


def keyed_spellings(how: ColumnRecipe) -> dict[str, str]:
    """Return the category that any other text is taken for, by its `spelling_key`."""
    names = () if how.exact else sorted(how.categories, reverse=True)
    return {key_of(name): name for name in names}


def key_of(text: str) -> str:
    """Return the key that `spelling_keys` finds. Of a text such as "...", nothing is left."""
    is_empty = re.fullmatch(r"[\s.,;]*", unicodedata.normalize("NFKC", text))
    return "" if is_empty else spelling_key(text)


def spelling_keys(known: Iterable[str]) -> Step:
    """From cleaned texts to their `spelling_key`, wherever that is among the `known` ones."""
    letters = set("".join([*known, *TRUTHS]))
    # `str.casefold` has no name that skops can store.
    folds = {code: folded for code, folded in _folds().items() if letters.issuperset(folded)}
    return chain(
        each(partial(unicodedata.normalize, "NFKC")),
        cast("T"),
        call(np.strings.translate, table=folds),
        each(
            replacing(_JOINER.pattern, " "),
            *(replacing(rf"\A{word}\Z", digit) for word, digit in TRUTHS.items()),
            replacing(r"\s+", " "),
            replacing(r"\A |(?<![.,; ])[.,; ]+\Z"),
        ),
    )


@cache
def _folds() -> dict[int, str]:
    letters = map(chr, range(0x20000))  # later planes have no letter case
    return {ord(letter): letter.casefold() for letter in letters if letter.casefold() != letter}


def number_markers(missing: tuple[str, ...] | None) -> list[float]:
    """Return the numbers, such as -999, that the user named as missing."""
    if not missing:
        return []
    markers = numerals.values_of(pa.array(list(map(str.strip, missing))), numerals.POINT)
    return markers[np.isfinite(markers)].tolist()


def instants() -> Step:
    """From dates to times in UTC. Text must be ISO 8601, since one cell can't show its order."""
    return chain(call(pd.to_datetime, format="ISO8601", utc=True), cast("M8[us]"))


def elapsed(unit: str, period: str) -> Step:
    """From instants to the whole units since their period began. NumPy's weeks do on Thursday."""
    return chain(beside(_count(period, unit), _count(unit)), call(np.diff))


def fractional_year() -> Step:
    first_days = (_YEARS - 1970).astype("M8[Y]").astype("M8[D]").astype(float)
    return chain(_count("D"), call(np.interp, xp=first_days, fp=_YEARS), call(np.round, decimals=4))


def _count(*units: str) -> Step:
    """Round down to each unit in turn, and count the last since 1970. No date gives NaN."""
    blank = SimpleImputer(
        missing_values=_NO_DATE, strategy="constant", fill_value=np.nan, keep_empty_features=True
    )
    casts = (cast(f"M8[{unit}]") for unit in units)
    return chain(*casts, cast("int64"), as_column("float64"), blank.fit([[0.0]]))
