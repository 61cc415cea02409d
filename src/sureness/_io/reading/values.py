"""A column's cells turned into numbers, dates or categories, with a warning for each that won't."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core import dates
from sureness._core.errors import InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.recipe import ColumnRecipe, Recipe
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, spread
from sureness._core.text import counted
from sureness._io.reading import numerals
from sureness._io.reading.cells import ERROR, MISSING, MISSING_NUMBER, among, cleaned, matching
from sureness._io.reading.hints import Hints
from sureness._io.reading.numerals import AMBIGUOUS, COMMA, OTHER_MARK, POINT
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.sheet import Cells, Sheet, joined, stacked
from sureness._io.reading.spellings import TRUTHS, merge_spellings

_UNCLEAR_MARK = "{column} has {cell}, where the mark may be for thousands or decimals"
_SETTLE_MARK = ' Settle it with `--decimal point` or `comma|"comma"`.'


class Reading:
    """One file while it is read: its rows, and how it writes decimals and missing values."""

    def __init__(self, sheet: Sheet, hints: Hints, remarks: Remarks) -> None:
        if not len(sheet.rows) or not sheet.columns:
            raise InputError(f"{sheet.source} has no rows of data.")
        self.sheet, self.hints, self.remarks = sheet, hints, remarks
        self.places = {name: place for place, name in enumerate(sheet.names)}
        self.earlier = hints.recipe or Recipe()
        self.missing = _missing_spellings(sheet, hints.missing, self.earlier.missing)
        codes = _as_numbers(self.missing or ())  # a file may write 99 as 99.0
        self.missing_codes = codes[~np.isnan(codes)]
        self.given_mark = {"point": POINT, "comma": COMMA, None: None}[hints.decimal]
        self.mark = self.given_mark or _evident_mark(sheet)

    def column(self, which: int | str, recipe: ColumnRecipe | None = None) -> "Values":
        return Values(self, self.places[which] if isinstance(which, str) else which, recipe)

    def keep(self, positions: IntArray) -> None:
        """Go on with these rows only."""
        self.sheet = self.sheet.take(positions)


def _missing_spellings(
    sheet: Sheet, given: Sequence[str] | None, earlier: tuple[str, ...] | None
) -> tuple[str, ...] | None:
    """Words replace the spellings in force. Whoever names only codes doesn't mean NA as a class."""
    if given is None:
        return earlier
    own = ("", *map(str.strip, given))
    if not given or np.isnan(_as_numbers(own[1:])).any():
        return own
    usual = () if any(column.is_typed for column in sheet.columns) else MISSING
    return tuple(dict.fromkeys(own + (usual if earlier is None else earlier)))


def _as_numbers(spellings: Sequence[str]) -> FloatArray:
    return numerals.values_of(pa.array(spellings), POINT) if spellings else np.empty(0)


def _evident_mark(sheet: Sheet) -> str | None:
    texts = [column for column in sheet.columns if column.is_text and column.declared is None]
    if not texts:
        return None
    columns = [texts[place] for place in spread(len(texts), 100)]
    cells = stacked(columns, spread(min(len(sheet.rows), 10_000), 100))
    return numerals.evident_mark(numerals.respelled(cleaned(cells)))


def _as_resaved(categories: frozenset[str]) -> dict[str, str]:
    """Return categories by what another program makes of them: 7 of 007, and 1 of True."""
    forms = {name: str(int(name)) for name in categories if re.fullmatch(r"\d{1,15}", name)}
    forms |= {name: TRUTHS[name.lower()] for name in categories if name.lower() in TRUTHS}
    counts = Counter(forms.values())
    return {form: name for name, form in forms.items() if counts[form] == 1}


class Values:
    """One column, which can be read as any kind. Each `distinct` cleaned cell is examined once.

    Its `recipe` starts as an earlier file's, and takes in what the cells show.
    """

    def __init__(self, file: Reading, place: int, recipe: ColumnRecipe | None) -> None:
        self.file, self.sheet, self.column = file, file.sheet, file.sheet.columns[place]
        self.recipe = recipe or ColumnRecipe("numbers")
        self.about = f"Column {quoted(self.column.name)} of {self.sheet.source}"
        has_usual = file.missing is None or set(MISSING) <= set(file.missing)
        self._missing_number = (file.missing or MISSING) + MISSING_NUMBER * has_usual

    def warn(self, code: str, template: str, at: BoolArray | None = None, **values: object) -> None:
        """Add a warning, in which ``{column}`` is this column and ``{rows}`` the rows `at`."""
        self.file.remarks.warn(code, template, **self._place(at), **values)

    def refusal(self, template: str, at: BoolArray | None = None, **values: object) -> InputError:
        return InputError(phrase(template, **self._place(at), **values))

    def _place(self, at: BoolArray | None) -> dict[str, str]:
        rows = {} if at is None else {"rows": rows_named(self.sheet.rows[at])}
        return {"column": self.about} | rows

    def cite(self, chosen: BoolArray) -> Notice:
        """Quote some distinct cells, and name their rows."""
        texts, rows = self.distinct.filter(chosen), rows_named(self.sheet.rows[chosen[self.codes]])
        more = f" and {counted(len(texts) - 3, 'other')}" if len(texts) > 3 else ""
        cells = FromRows(some(texts[:3].to_pylist()))
        return phrase("{cells}{more} in {rows}", cells=cells, more=more, rows=rows)

    @cached_property
    def _dictionary(self) -> Any:
        cells = self.column.cells
        cells = cells if self.column.is_text else pc.fill_null(cells.cast(pa.string()), "")
        raw = joined(cells.dictionary_encode())
        clean = cleaned(raw.dictionary)
        return raw if clean.equals(raw.dictionary) else clean.dictionary_encode().take(raw.indices)

    @cached_property
    def distinct(self) -> Cells:
        return self._dictionary.dictionary

    @cached_property
    def codes(self) -> IntArray:
        """Which distinct cell each row has."""
        return self._dictionary.indices.to_numpy()

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def is_error(self) -> BoolArray:
        return matching(self.distinct, ERROR)

    @cached_property
    def is_known(self) -> BoolArray:
        """Which distinct cells are not missing, when read as categories."""
        usual = [""] if self.column.is_typed else [*set(MISSING) - set(self.recipe.categories)]
        known = ~among(self.distinct, self.file.missing or usual) & ~self.is_error
        if len(codes := self.file.missing_codes):
            known &= ~np.isin(self.parsed, codes)
        return known

    @cached_property
    def is_word(self) -> BoolArray:
        """Which distinct cells are neither numbers nor missing."""
        return np.isnan(self.parsed) & ~among(self.distinct, self._missing_number)

    def tally(self) -> tuple[int, int]:
        """Return how many cells are numbers, and how many are words."""
        if self.plain is not None:
            return len(self.plain) - int(np.count_nonzero(np.isnan(self.plain))), 0
        words = self.counts[self.is_word & ~self.is_error]
        return int(self.counts[~np.isnan(self.parsed)].sum()), int(words.sum())

    @cached_property
    def _expected_mark(self) -> str | None:
        """The earlier file's, unless this one's cells show another dialect."""
        file, stored = self.file, self.column.declared == "point" or not self.column.is_text
        alike = not file.given_mark and file.mark in (None, file.earlier.decimal)
        earlier = (self.recipe.decimal or file.earlier.decimal) if alike else None
        return POINT if stored else earlier or file.mark

    @cached_property
    def plain(self) -> FloatArray | None:
        """Each row's number, if there are only plain numbers and missing cells."""
        cells, mark = self.column.cells, self._expected_mark
        if not self.column.is_text:
            return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_open = mark is None or (self.file.mark is None and self.file.earlier.separator != ";")
        if is_open and self.sheet.separator == ";":
            return None
        return numerals.plain_values(cells, mark or POINT, self._missing_number)

    @cached_property
    def _numerals(self) -> tuple[Cells, str | None]:
        return numerals.without_unit(numerals.respelled(self.distinct), self.recipe.unit)

    @cached_property
    def _shown_mark(self) -> str | None:
        if self.file.given_mark or self.column.declared == "point":
            return self._expected_mark
        return numerals.evident_mark(self._numerals[0])

    @cached_property
    def parsed(self) -> FloatArray:
        """Each distinct cell's number, or NaN. Where a mark is open, its size may still be off."""
        if not matching(self.distinct, r"\p{Nd}").any():
            return np.full(len(self.distinct), np.nan)
        return numerals.values_of(self._numerals[0], self._shown_mark or POINT)

    def numbers(self) -> FloatArray:
        """Return the column as numbers. Words and infinities become NaN, with a warning."""
        values, mark, grouped = self.plain, self._expected_mark, False
        if values is None:
            cells, unit = self._numerals
            mark = self._decimal_mark(cells)
            values = numerals.values_of(cells, mark or POINT)[self.codes]
            grouped = bool(mark and matching(cells, rf"\d[{OTHER_MARK[mark]}]\d{{3}}").any())
            self.recipe = replace(self.recipe, unit=unit)
            self._check_currency()
            if self.is_word.any():
                has = "{column} holds numbers, but has {words}: read as missing."
                advice = "[ To read the column as categories, name it in `--categorical`.]"
                self.warn("stray-words", has + advice, words=self.cite(self.is_word))
        if grouped or mark != self.recipe.decimal:
            self.recipe = replace(self.recipe, decimal=mark, thousands=grouped)
        if len(codes := self.file.missing_codes):
            values = np.where(np.isin(values, codes), np.nan, values)
        if (infinite := np.isinf(values)).any():
            self.warn("infinities", "{column} is infinite in {rows}: read as missing.", infinite)
            values = np.where(infinite, np.nan, values)
        self._check_percent(values)
        return values

    def _check_currency(self) -> None:
        found = pc.extract_regex(self.distinct, f"(?P<sign>{numerals.CURRENCY})").flatten()[0]
        seen = found.filter(~np.isnan(self.parsed)).unique().to_pylist()
        if len(signs := set(filter(None, [*seen, self.recipe.currency]))) > 1:
            has = "{column} mixes the currencies {signs}, or has another than the first file."
            raise self.refusal(has + " Convert them to one.", signs=some(sorted(signs)))
        self.recipe = replace(self.recipe, currency=next(iter(signs), None))

    def _check_percent(self, values: FloatArray) -> None:
        """47% is 0.47, so a 47 in its place would be a hundred times too large."""
        mixed = "{column} has a percent sign in some {where} and not in others, but 47% is 0.47. "
        marked = matching(self.distinct, "%") & ~np.isnan(self.parsed) if self.plain is None else ()
        if percent := bool(np.any(marked)):
            signed, sizes = np.asarray(marked)[self.codes], np.abs(values)
            bare = ~signed & (sizes > 0)
            # A share without its sign, as 0.4 among 40%, is about as large as the others.
            size = (
                np.median(sizes[bare]) if bare.sum() > signed.sum() else sizes[bare].max(initial=0)
            )
            if size >= 1 or size > 10 * np.nanmean(sizes[signed]) > 0:
                fewer = min(signed, bare, key=np.count_nonzero)
                raise self.refusal(mixed + "Write it one way: see {rows}.", fewer, where="rows")
        sizes = np.abs(values[:: len(values) // 1_000 + 1])
        if not len(sizes := np.sort(sizes[sizes > 0])):
            return
        magnitude, earlier = round(math.log10(sizes[len(sizes) // 2]), 1), self.recipe
        if earlier.magnitude is None:
            self.recipe = replace(earlier, percent=percent, magnitude=magnitude)
        # Past tenfold, the reading that is a hundredfold the other way is nearer to the first file.
        elif (earlier.percent - percent) * (magnitude - earlier.magnitude) > 1:
            raise self.refusal(mixed + "Write it as the first file does.", where="files")

    def _decimal_mark(self, cells: Cells) -> str | None:
        """Go by the column's cells, then the recipe or the other columns, then the separator."""
        file, mark, separator = self.file, self._shown_mark, self.sheet.separator
        either = cells.filter(matching(cells, AMBIGUOUS)).to_pylist()
        if mark or not either:
            odd = [cell for cell in either if mark not in cell and not file.given_mark]
            # As 3.125 among 1,5, unless another cell shows both marks in use.
            if odd and matching(cells, f"[{mark}]").any() > matching(cells, r"\..*,|,.*\.").any():
                self._warn_of_mark(odd[0], str(mark))
            return mark or self._expected_mark
        seen, mark = COMMA if COMMA in either[0] else POINT, self._expected_mark
        same_dialect = (separator == ";") == (file.earlier.separator == ";")
        # Between the semicolons of another locale, the first file's point may be for thousands.
        as_before = mark == seen and (same_dialect or separator != ";" or seen == COMMA)
        if mark and (file.mark or as_before or (self.recipe.thousands and same_dialect)):
            return mark
        if seen == POINT and separator != ";" and not self.recipe.thousands:
            return POINT
        if matching(cells, r"^[-+]?[1-9]\d\d$").any():  # 987 is no neighbour of 1.234
            return OTHER_MARK[seen]
        usual = {",": POINT, ";": COMMA}.get(separator or "")  # as spreadsheets write
        if seen == COMMA and usual and mark in (None, usual):
            self._warn_of_mark(either[0], usual)
            return usual
        raise self.refusal(f"{_UNCLEAR_MARK}.{_SETTLE_MARK}", cell=FromRows(quoted(either[0])))

    def _warn_of_mark(self, cell: str, mark: str) -> None:
        value = FromRows(f"{numerals.values_of(pa.array([cell]), mark)[0]:g}")
        template = f"{_UNCLEAR_MARK}: read as {{value}}.[{_SETTLE_MARK}]"
        self.warn("decimal-marks", template, cell=FromRows(quoted(cell)), value=value)

    def unclear(self, error: dates.UnclearDates, outcome: str = "") -> Notice:
        template = (
            "{column} has {dates}, so the day can't be told from the {other}.{outcome}[ Say which "
            'comes first, with `--dates day-first`, `month-first|"month-first"` or '
            '`year-first|"year-first"`.]'
        )
        cells = FromRows(some(error.examples))
        return phrase(template, column=self.about, dates=cells, other=error.other, outcome=outcome)

    def date_order(self) -> str | None:
        """Return which part of a date comes first. It may raise `UnclearDates`."""
        texts, earlier = self.distinct.to_pandas(), self.recipe
        mark = dates.mark_of(texts)
        # Another decimal mark shows another locale, which may order its dates otherwise.
        same_locale = {self.file.mark, self.file.earlier.decimal} != {POINT, COMMA}
        usual = earlier.date_order if same_locale and earlier.date_mark in (mark, None) else None
        order = dates.evident_order(texts, self.file.hints.dates, usual)
        if order:
            self.recipe = replace(earlier, date_order=order, date_mark=mark or earlier.date_mark)
        return order

    def dates(self) -> Array:
        """Return each row's date, or NaT."""
        try:
            order = self.date_order()
        except dates.UnclearDates as error:
            raise InputError(self.unclear(error)) from None
        if order and self.recipe.date_mark and not self.file.hints.recipe:
            read = "{name} is read " + order.replace("-", " ") + "[ (`--dates`)]."
            self.file.remarks.note("date-order", read, name=quoted(self.column.name))
        texts = self.distinct.to_pandas()
        pivot = dates.pivot_year(texts, order, self.recipe.pivot_year)
        self.recipe = replace(self.recipe, pivot_year=pivot)
        return dates.parsed_dates(texts, order, pivot)[self.codes]

    def categories(self) -> pd.Categorical:
        """Return the recipe's categories and any new ones. Near spellings become one."""
        if self.is_error.any():
            errors = self.cite(self.is_error)
            self.warn("stray-words", "{column} has {errors}: read as missing.", errors=errors)
        known, settled = self.is_known, frozenset(self.recipe.categories)
        texts = [unicodedata.normalize("NFC", t) for t in self.distinct.filter(known).to_pylist()]
        if not settled.issuperset(texts):
            resaved = _as_resaved(settled)
            texts = [text if text in settled else resaved.get(text, text) for text in texts]
        counts: Counter[str] = Counter()
        for text, count in zip(texts, self.counts[known].tolist(), strict=True):
            counts[text] += count
        if merged := {} if self.recipe.exact else merge_spellings(counts, settled):
            is_variant = known.copy()
            is_variant[known] = [text in merged for text in texts]
            usual = FromRows(some(dict.fromkeys(merged[text] for text in texts if text in merged)))
            has = "{column} has {variants}: read as {usual}."
            advice = "[ To keep such spellings apart, name the column in `--categorical`.]"
            self.warn("spellings", has + advice, variants=self.cite(is_variant), usual=usual)
            texts = [merged.get(text, text) for text in texts]
        categories = pd.Index(sorted(settled.union(texts)), dtype="str")
        self.recipe = replace(self.recipe, categories=tuple(categories))
        codes = np.full(len(known), -1, dtype=np.min_scalar_type(-len(categories) - 1))
        codes[known] = categories.get_indexer(texts)
        by_row = pc.take(codes, self.codes).to_numpy(zero_copy_only=False, writable=True)
        return pd.Categorical.from_codes(by_row, categories, validate=False)
