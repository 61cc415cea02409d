"""The label column: classes or a quantity, and the rows that lack it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from sureness._core.containers import as_texts
from sureness._core.errors import InputError
from sureness._core.labels import MOST_NUMBERED_CLASSES, Task, are_whole, guess_task
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.text import counted
from sureness._io.reading import limits
from sureness._io.reading.cells import MISSING_NUMBER, matching
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.spellings import likely_typos
from sureness._io.reading.values import Values

_LARGEST_EXACT = 2**53
_ADVICE = " Choose another column with `--label`, or pass `--task regression` for a quantity."
_EMPTY = "{column}, the label, is empty. Choose another with `--label`."


@dataclass(frozen=True)
class Labels:
    """The labels of the rows that have one, which are at `positions`."""

    values: Array | ExtensionArray
    positions: IntArray
    task: Task
    classes: tuple[str | int, ...] = ()

    @property
    def summary(self) -> Notice:
        classes = counted(len(self.classes), "class", "classes")
        return phrase("{task}[ (`--task`)]", task=classes if self.classes else self.task)


def read_labels(column: Values, task: Task | None, *, categorical: bool, numeric: bool) -> Labels:
    """Read the training labels. Whole numbers stay numbers as classes; the rest become text."""
    numbers, words = column.tally()
    declared = categorical or (column.column.is_typed and not numeric)
    if declared and task != "regression":  # "NA" is then a word like any other
        words = int(column.distinct.counts[column.is_known].sum()) - numbers
    if not numbers and not words:
        raise column.refusal(_EMPTY)
    exact = categorical or column.column.declared == "categories"
    if task == "regression" or numeric:
        if words > numbers:
            raise InputError(f"{column.about}, the label, must be numbers; got {column.words()}.")
    elif categorical or (words and (declared or not _are_strays(column, numbers, words))):
        return _named_classes(
            column, exact=exact and not numeric, insisted=task is not None or categorical
        )
    values = column.numbers()
    positions = _labelled(column, ~np.isnan(values))
    values = values[positions]
    few = column.distinct_numbers <= MOST_NUMBERED_CLASSES
    long_codes = (
        few and np.abs(values).max() >= _LARGEST_EXACT and _one_number(column, values, positions)
    )
    if task is None and (long_codes or (declared and (exact or few))):
        task = "classification"
    task = task or guess_task(values, folded(column.column.name))
    if task == "regression":
        return Labels(values, positions, task)
    classes = np.unique(values)
    limits.CLASSES.check(len(classes), column.about, _ADVICE)
    if not numeric and (alike := _one_number(column, values, positions)):
        if np.abs(classes).max() < _LARGEST_EXACT:
            has = "{column} has {cells}, which are one number: kept apart as classes."
            advice = "[ To join them, name the column in `--numeric`.]"
            column.warn("spellings", has + advice, cells=FromRows(some(alike)))
        return _named_classes(column, exact=True, insisted=True)
    if (
        np.abs(classes).max() >= _LARGEST_EXACT
        or not are_whole(classes)
        or _has_other_spellings(column)
    ):
        spelled = _spellings(column, values, positions)
        names = as_texts([spelled[value] for value in classes]).array
        return Labels(names[np.searchsorted(classes, values)], positions, task, tuple(names))
    return Labels(values.astype(np.int64), positions, task, tuple(map(int, classes)))


def read_test_labels(column: Values, trained: Labels, *, exact: bool) -> Labels:
    """Read a test file's labels in the spellings of the training file."""
    if trained.classes and isinstance(trained.classes[0], str):
        names = column.categories(exact=exact, settled=frozenset(map(str, trained.classes)))
        positions = _labelled(column, names.codes >= 0)
        values = names.categories.array.take(names.codes[positions])
    else:
        numbers, words = column.tally()
        if words > numbers:
            raise InputError(
                f"{column.about} has {column.words()}, where the training labels are numbers."
            )
        values = column.numbers()
        positions = _labelled(column, ~np.isnan(values))
        values = values[positions]
    if trained.task == "classification":
        unknown = ~pd.Series(values).isin(trained.classes).to_numpy()
        if unknown.any():
            raise InputError(
                f"{column.about} has {some(pd.unique(values[unknown]))} in "
                f"{rows_named(column.sheet.rows[positions[unknown]])}, but the training labels "
                f"are {some(trained.classes, 8)}. Spell them alike, or remove those rows."
            )
    return Labels(values.astype(trained.values.dtype), positions, trained.task, trained.classes)


def _are_strays(column: Values, numbers: int, words: int) -> bool:
    """Tell slips among numbers from a class such as ``other`` beside 1, 2 and 3."""
    if column.distinct_numbers > MOST_NUMBERED_CLASSES:
        return numbers > words
    return numbers >= 4 * words and column.word_counts.max() <= 2


def _one_number(column: Values, values: FloatArray, positions: IntArray) -> list[str]:
    """Return cells that differ, as 1.1 and 1.10 or 7 and 007 do, but read as one float."""
    codes, first = np.unique(column.distinct.codes[positions], return_index=True)
    texts = pd.Series(column.distinct.values.take(codes).to_pylist())
    # A decimal mark, or the zeros after a whole number, are a matter of dialect.
    plain = texts.str.replace(r"^\+|[.,]0*$", "", regex=True).str.replace(",", ".")
    kinds = plain.groupby(values[first]).transform("nunique")
    return texts[(kinds > 1) & plain.str.fullmatch(r"-?[\d.]+")].tolist()


def _has_other_spellings(column: Values) -> bool:
    """Tell whether an integer would lose something of a class's name, as of ``007``."""
    return column.column.is_text and bool(matching(column.distinct.values, r"^0\d|[%$€£]").any())


def _spellings(column: Values, values: FloatArray, positions: IntArray) -> dict[float, str]:
    distinct, first = np.unique(values, return_index=True)
    texts = column.distinct.values.take(column.distinct.codes[positions[first]]).to_pylist()
    return dict(zip(distinct, texts, strict=True))


def _named_classes(column: Values, *, exact: bool, insisted: bool) -> Labels:
    distinct, rows = int(column.is_known.sum()), int(column.distinct.counts[column.is_known].sum())
    limits.CLASSES.check(distinct, column.about, _ADVICE)
    if not insisted and rows >= 10 and distinct >= 0.9 * rows:
        has = "{column} has {values} different values in {n} rows, so it can't be the classes."
        advice = " Choose the label with `--label`."
        raise column.refusal(has + advice, values=f"{distinct:,}", n=f"{rows:,}")
    names = column.categories(exact=exact)
    positions = _labelled(column, names.codes >= 0)
    counts = dict(zip(names.categories, np.bincount(names.codes[positions]).tolist(), strict=True))
    doubts = {
        text: phrase("a slip for {usual}", usual=FromRows(quoted(usual)))
        for text, usual in likely_typos(counts)
    }
    usual = column.conventions
    if usual.missing_number != usual.missing and not column.column.is_typed:
        rare = (text for text in MISSING_NUMBER if 0 < counts.get(text, 0) < 0.1 * rows)
        doubts |= dict.fromkeys(rare, phrase("a missing label[ (`--missing`)]"))
    for text, doubt in doubts.items():
        has = "{column} has {cell} in {rows}: kept as a class, though it may be {doubt}."
        column.warn("spellings", has, names == text, cell=FromRows(quoted(text)), doubt=doubt)
    values = names.categories.array.take(names.codes[positions])
    return Labels(values, positions, "classification", tuple(counts))


def _labelled(column: Values, has_label: Array) -> IntArray:
    if not has_label.any():
        raise column.refusal(_EMPTY)
    if not has_label.all():
        column.warn(
            "missing-labels", "{column}, the label, is missing in {rows}: left out.", ~has_label
        )
    return np.flatnonzero(has_label)


def written_labels(column: Values) -> pd.Series:
    """Return each row's label as written, or NaN. Only a number's marks become the usual ones."""
    texts = pd.Series(column.distinct.values.to_pylist(), dtype="str").where(column.is_known)
    texts = texts.take(column.distinct.codes).reset_index(drop=True)
    marked = texts.str.fullmatch(r"[-+]?[\d.,]*[.,]\d+", na=False).to_numpy()
    if marked.any() and np.greater(*column.tally()):
        numbers = Values(column.sheet, column.column, column.conventions, Remarks()).numbers()
        pointed = texts.str.replace(",", ".")
        as_read = np.isclose(pd.to_numeric(pointed, errors="coerce"), numbers, rtol=1e-14, atol=0)
        texts = texts.mask(marked & as_read, pointed)
        grouped = marked & ~as_read & ~np.isnan(numbers)
        texts[grouped] = [f"{number:.15g}" for number in numbers[grouped]]
    return texts
