"""A column's cells turned into numbers or categories, with a warning for each that won't turn."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.errors import InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import BoolArray, FloatArray, IntArray, spread
from sureness._core.text import counted
from sureness._io.reading import numerals
from sureness._io.reading.cells import (
    ERROR,
    MISSING,
    MISSING_NUMBER,
    Distinct,
    among,
    cleaned,
    matching,
)
from sureness._io.reading.hints import Hints
from sureness._io.reading.numerals import COMMA, POINT
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.sheet import Cells, Sheet, SheetColumn, stacked
from sureness._io.reading.spellings import merge_spellings

_WITH_UNIT = r"^(?P<number>[-+]?[\d.,]*\d) ?(?P<unit>[^\d\s.,+-][^\s]{0,7})$"
_CODE = r"^\pL.*\d|^\d+[-\pL]+\d|^\d{3,}\p{Lu}+$"
_MANY = 20


class Conventions:
    """How one file writes its decimals and its missing values."""

    def __init__(self, sheet: Sheet, hints: Hints) -> None:
        given = None if hints.missing is None else ("", *map(str.strip, hints.missing))
        self.missing, self.missing_if_typed = given or MISSING, given or ("",)
        self.missing_number = given or MISSING + MISSING_NUMBER
        codes = numerals.values_of(pa.array(self.missing), POINT) if given else np.empty(0)
        self.missing_codes = codes[~np.isnan(codes)]
        self.forced_mark = {"point": POINT, "comma": COMMA, None: None}[hints.decimal]
        self.mark = self.forced_mark or _evident_mark(sheet)
        self.expects_commas = self.mark == COMMA or (self.mark is None and sheet.separator == ";")


def _evident_mark(sheet: Sheet) -> str | None:
    texts = [column for column in sheet.columns if column.is_text and column.declared is None]
    if not texts:
        return None
    columns = [texts[place] for place in spread(len(texts), 100)]
    cells = stacked(columns, spread(min(len(sheet.rows), 10_000), 100))
    return numerals.evident_mark(numerals.respelled(cleaned(cells)))


@dataclass(frozen=True)
class _Parsed:
    """For each distinct cell, its value or NaN, and whether it is a word instead."""

    values: FloatArray
    is_word: BoolArray
    mark: str
    doubtful: str | None = None


class Values:
    """One column, which can be read either way."""

    def __init__(
        self, sheet: Sheet, column: SheetColumn, conventions: Conventions, remarks: Remarks
    ) -> None:
        self.sheet, self.column = sheet, column
        self.conventions, self.remarks = conventions, remarks
        self.has_decimal_commas = False

    @property
    def about(self) -> str:
        return f"Column {quoted(self.column.name)} of {self.sheet.source}"

    def warn(self, code: str, template: str, at: BoolArray | None = None, **values: object) -> None:
        """Add a warning, in which ``{column}`` is this column and ``{rows}`` the rows `at`."""
        self.remarks.warn(code, template, **self._place(at), **values)

    def refusal(self, template: str, at: BoolArray | None = None, **values: object) -> InputError:
        return InputError(phrase(template, **self._place(at), **values))

    def _place(self, at: BoolArray | None) -> dict[str, str]:
        rows = {} if at is None else {"rows": rows_named(self.sheet.rows[at])}
        return {"column": self.about} | rows

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.column.cells)

    @cached_property
    def is_known(self) -> BoolArray:
        """Which distinct cells are not missing, when read as categories."""
        usual = self.conventions
        missing = usual.missing_if_typed if self.column.is_typed else usual.missing
        return ~among(self.distinct.values, missing) & ~self._is_error

    @property
    def is_plain(self) -> bool:
        """Whether there are only plain numbers and missing cells."""
        return self._plain is not None

    def tally(self) -> tuple[int, int]:
        """Return how many cells are numbers, and how many are words."""
        if self._plain is not None:
            return len(self._plain) - int(np.count_nonzero(np.isnan(self._plain))), 0
        counts = self.distinct.counts
        return int(counts[~np.isnan(self._parsed.values)].sum()), int(self.word_counts.sum())

    @property
    def word_counts(self) -> IntArray:
        """How many rows have each word."""
        return self.distinct.counts[self._parsed.is_word & ~self._is_error]

    @property
    def distinct_numbers(self) -> int:
        return int(np.count_nonzero(~np.isnan(self._parsed.values)))

    def has_codes(self) -> bool:
        """Whether whole numbers stand among words such as A17, which are then of one kind."""
        counts, parsed = self.distinct.counts, self._parsed
        codes = counts[parsed.is_word & matching(self.distinct.values, _CODE)].sum()
        return bool(2 * codes > self.word_counts.sum() and not (parsed.values % 1 > 0).any())

    def words(self) -> Notice:
        """Quote the cells that are not numbers, and name their rows."""
        return self._cite(self._parsed.is_word)

    def numbers(self) -> FloatArray:
        """Return the column as numbers. Words and infinities become NaN, with a warning."""
        values = self._plain if self._plain is not None else self._parsed_numbers()
        if len(self.conventions.missing_codes):
            values = np.where(np.isin(values, self.conventions.missing_codes), np.nan, values)
        infinite = np.isinf(values)
        if infinite.any():
            self.warn("infinities", "{column} is infinite in {rows}: read as missing.", infinite)
            values = np.where(infinite, np.nan, values)
        return values

    def categories(self, *, exact: bool, settled: frozenset[str] = frozenset()) -> pd.Categorical:
        """Return the column as categories, which include the `settled` ones.

        Unless `exact`, near-identical spellings become one, with a warning.
        """
        if self._is_error.any():
            errors = self._cite(self._is_error)
            self.warn("stray-words", "{column} has {errors}: read as missing.", errors=errors)
        texts = [
            unicodedata.normalize("NFC", text)
            for text in self.distinct.values.filter(self.is_known).to_pylist()
        ]
        counts: Counter[str] = Counter()
        for text, count in zip(texts, self.distinct.counts[self.is_known].tolist(), strict=True):
            counts[text] += count
        merged = {} if exact else merge_spellings(counts, settled)
        if merged:
            is_variant = np.zeros(len(self.is_known), dtype=bool)
            is_variant[self.is_known] = [text in merged for text in texts]
            usual = FromRows(some(dict.fromkeys(merged[text] for text in texts if text in merged)))
            has = "{column} has {variants}: read as {usual}."
            advice = "[ To keep such spellings apart, name the column in `--categorical`.]"
            self.warn("spellings", has + advice, variants=self._cite(is_variant), usual=usual)
            texts = [merged.get(text, text) for text in texts]
        categories = pd.Index(sorted(settled.union(texts)), dtype="str")
        codes = np.full(len(self.is_known), -1, dtype=np.min_scalar_type(-len(categories) - 1))
        codes[self.is_known] = categories.get_indexer(texts)
        by_row = pc.take(codes, self.distinct.codes).to_numpy(zero_copy_only=False, writable=True)
        return pd.Categorical.from_codes(by_row, categories, validate=False)

    @cached_property
    def _is_error(self) -> BoolArray:
        return matching(self.distinct.values, ERROR)

    @cached_property
    def _plain(self) -> FloatArray | None:
        cells = self.column.cells
        if not self.column.is_text:
            return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        commas = self.conventions.expects_commas and self.column.declared != "point"
        if commas and self.conventions.mark is None:
            return None
        values = numerals.plain_values(
            cells, COMMA if commas else POINT, self.conventions.missing_number
        )
        self.has_decimal_commas = commas and values is not None
        return values

    @cached_property
    def _parsed(self) -> _Parsed:
        cells = self.distinct.values
        missing = among(cells, self.conventions.missing_number)
        if not matching(cells, r"\p{Nd}").any():
            return _Parsed(np.full(len(cells), np.nan), ~missing, POINT)
        cells = _without_unit(numerals.respelled(cells))
        stored = POINT if self.column.declared == "point" else None
        mark = stored or self.conventions.forced_mark or numerals.evident_mark(cells)
        mark, doubtful = mark or self.conventions.mark, None
        if mark is None:
            either = cells.filter(matching(cells, numerals.AMBIGUOUS))
            example = either[0].as_py() if len(either) else ""
            semicolons = self.sheet.separator == ";"
            mark = COMMA if semicolons and COMMA in example else POINT
            doubtful = example if example and (semicolons or COMMA in example) else None
        elif self.conventions.forced_mark is None:
            doubtful = numerals.odd_one(cells, mark)
        values = np.where(missing, np.nan, numerals.values_of(cells, mark))
        return _Parsed(values, np.isnan(values) & ~missing, mark, doubtful)

    def _parsed_numbers(self) -> FloatArray:
        parsed = self._parsed
        self.has_decimal_commas = parsed.mark == COMMA
        if parsed.doubtful:
            value = numerals.values_of(pa.array([parsed.doubtful]), parsed.mark)[0]
            cell, read = FromRows(quoted(parsed.doubtful)), FromRows(f"{value:g}")
            has = "{column} has {cell}, where the mark may be for thousands or decimals: "
            read_as = 'read as {value}.[ Settle it with `--decimal point` or `comma|"comma"`.]'
            self.warn("decimal-marks", has + read_as, cell=cell, value=read)
        if parsed.is_word.any():
            has = "{column} holds numbers, but has {words}: read as missing."
            advice = "[ To read the column as categories, name it in `--categorical`.]"
            self.warn("stray-words", has + advice, words=self.words())
        return parsed.values[self.distinct.codes]

    def _cite(self, chosen: BoolArray) -> Notice:
        texts = self.distinct.values.filter(chosen)
        more = f" and {counted(len(texts) - 3, 'other')}" if len(texts) > 3 else ""
        rows = rows_named(self.sheet.rows[chosen[self.distinct.codes]])
        cells = FromRows(some(texts[:3].to_pylist()))
        return phrase("{cells}{more} in {rows}", cells=cells, more=more, rows=rows)


def _without_unit(cells: Cells) -> Cells:
    """Turn ``5 kg`` into ``5`` where many cells share the unit. Few may be categories."""
    if len(cells) <= _MANY or not matching(cells[:_MANY], _WITH_UNIT).any():
        return cells
    parts = pc.extract_regex(cells, _WITH_UNIT)
    units = pc.struct_field(parts, "unit")
    unit, count = Counter(units.drop_null().to_pylist()).most_common(1)[0]
    if unit == "%" or count < 0.9 * len(cells):
        return cells
    has_unit = pc.fill_null(pc.equal(units, unit), False)
    return pc.if_else(has_unit, pc.struct_field(parts, "number"), cells)
