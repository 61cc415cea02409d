"""The label column: classes or a quantity, and the rows that lack it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from sureness._core.containers import as_texts
from sureness._core.labels import MOST_NUMBERED_CLASSES, Task, are_whole, guess_task
from sureness._core.notices import FromRows, Notice
from sureness._core.recipe import Kind
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.text import counted
from sureness._io.columns import level_codes
from sureness._io.reading import limits
from sureness._io.reading.cells import MISSING_NUMBER, matching
from sureness._io.reading.names import folded
from sureness._io.reading.numerals import COMMA
from sureness._io.reading.remarks import Remarks, phrase, quoted, some
from sureness._io.reading.spellings import likely_typos
from sureness._io.reading.values import Reading, Values

MULTI_LABEL = "sureness takes no multi-label data: ask about one tag at a time, as yes or no."
_TAG = re.compile(r"""[^;,|\[\]{}'"]+""")
_LARGEST_EXACT = 2**53
_ADVICE = " Choose another column with `--label`, or pass `--task regression` for a quantity."
_EMPTY = "{column}, the label, is empty. Choose another with `--label`."


@dataclass(frozen=True)
class Labels:
    """The labels of the rows that have one, which are at `positions`."""

    values: Array | ExtensionArray
    positions: IntArray
    task: Task = "classification"
    classes: tuple[str | int, ...] = ()

    @property
    def summary(self) -> Notice:
        classes = counted(len(self.classes), "class", "classes")
        return phrase("{task}[ (`--task`)]", task=classes if self.classes else self.task)


def read_labels(column: Values, task: Task | None, given: Kind | None) -> Labels:
    """Read the training labels, which the user may have `given` a kind.

    Whole numbers stay numbers as classes; the rest become text.
    """
    categorical, numeric = given == "categories", given == "numbers"
    exact = categorical or (column.column.declared == "categories" and not numeric)
    column.recipe = replace(column.recipe, exact=exact)
    numbers, words = column.tally()
    if not categorical and (words or not (numeric or task == "regression")):
        refuse_several_tags(column)
    declared = categorical or (column.column.is_typed and not numeric)
    if declared and task != "regression":  # "NA" is then a word like any other
        words = int(column.counts[column.is_known].sum()) - numbers
    if not numbers and not words:
        raise column.refusal(_EMPTY)
    few = np.count_nonzero(~np.isnan(column.parsed)) <= MOST_NUMBERED_CLASSES if words else False
    # Slips among numbers are no class, as `other` beside 1, 2 and 3 is.
    rare = few and numbers >= 4 * words and column.counts[column.is_word].max(initial=0) <= 2
    if task == "regression" or numeric:
        if words > numbers:
            rule = "{column}, the label, must be numbers; got {words}."
            raise column.refusal(rule, words=column.cite(column.is_word))
    elif categorical or (words and (declared or not (rare if few else numbers > words))):
        return _named_classes(column, insisted=task is not None or categorical)
    positions = _labelled(column, ~np.isnan(values := column.numbers()))
    return _of_numbers(column, values[positions], positions, task, declared, numeric)


def _of_numbers(
    column: Values, values: FloatArray, at: IntArray, task: Task | None, typed: bool, joined: bool
) -> Labels:
    """Numbers that are `typed` as text are classes if they are few. 1.10 may be `joined` to 1.1."""
    is_long = np.abs(values).max() >= _LARGEST_EXACT
    if task is None and (is_long or typed):
        count = np.count_nonzero(column.is_known)
        are_codes = is_long and 2 * count <= len(values) and _one_number(column, values, at)
        if are_codes or (typed and (column.recipe.exact or count <= MOST_NUMBERED_CLASSES)):
            task = "classification"
    task = task or guess_task(values, folded(column.column.name))
    if task == "regression":
        return Labels(values, at, task)
    classes, first, codes = np.unique(values, return_index=True, return_inverse=True)
    limits.CLASSES.check(len(classes), column.about, _ADVICE)
    if not joined and (alike := _one_number(column, values, at)):
        if not is_long:
            has = "{column} has {cells}, which are one number: kept apart as classes."
            advice = "[ To join them, name the column in `--numeric`.]"
            column.warn("spellings", has + advice, cells=FromRows(some(alike)))
        column.recipe = replace(column.recipe, exact=True)
        return _named_classes(column, insisted=True)
    # An integer would lose something of a name such as 007.
    spelled = column.column.is_text and matching(column.distinct, r"^0\d|[%$€£]").any()
    if is_long or spelled or not are_whole(classes):
        names = as_texts(column.distinct.take(column.codes[at[first]]).to_pylist()).array
        return Labels(names[codes], at, task, tuple(names))
    return Labels(values.astype(np.int64), at, task, tuple(map(int, classes)))


def refuse_several_tags(column: Values) -> None:
    """A cell such as ``a;b`` has several tags if those also stand alone, or in other company."""
    are_plain = column.plain is not None and column.file.mark != COMMA
    if are_plain or not column.is_known.any() or len(column.distinct) > 50 * limits.CLASSES.most:
        return
    cells = zip(column.distinct.to_pylist(), column.is_word | _numbered_tags(column), strict=True)
    tags = [
        {t.strip() for t in _TAG.findall(cell)} - {""} if word else {cell} for cell, word in cells
    ]
    sizes = np.array(list(map(len, tags)))
    seen = Counter(tag for each in tags for tag in each)
    alone = {tag for each in tags if len(each) == 1 for tag in each}
    several = np.array([len(each) > 1 and each <= alone for each in tags])
    recurring = np.array([all(seen[tag] > 1 for tag in each) for each in tags])[sizes > 1]
    # Crossed classes, such as "large|red", all have the same number of parts.
    varied = np.ptp(sizes[column.is_known]) and 2 * recurring.sum() > len(recurring) > 2
    if varied or column.column.declared == "tags":
        several = sizes > 1
    if several.any():
        advice = " To make each mix a class of its own, name the column in `--categorical`."
        has = "{column}, the label, has several tags: {cells}. "
        raise column.refusal(has + MULTI_LABEL + advice, cells=column.cite(several))


def _numbered_tags(column: Values) -> Array:
    """Tell 6,8 among class numbers from decimals, of which few are whole unless they are halves."""
    pairs, whole = (matching(column.distinct, cell) for cell in (r"^\d+,\d+$", r"^\d+$"))
    seconds = {cell.partition(",")[2] for cell in column.distinct.filter(pairs).to_pylist()}
    return pairs & (len(seconds) > 3 and column.counts[whole].sum() > column.counts[pairs].sum())


def later_labels(column: Values, classes: Sequence[str | int]) -> Array:
    """Return a later file's numbers, or its classes as training spelled them. A gap is NaN."""
    numbers, words = column.tally()
    if not classes or isinstance(classes[0], int):
        if words > numbers:
            has = "{column} has {words}, where the training labels are numbers."
            raise column.refusal(has, words=column.cite(column.is_word))
        return column.numbers()
    column.recipe = replace(column.recipe, categories=tuple(map(str, classes)))
    written = column.categories()
    codes = level_codes(written, classes)
    if not words:  # 1.0 is the class 1
        codes = np.where(codes == len(classes), level_codes(column.numbers(), classes), codes)
    named = np.array([*classes, np.nan, np.nan], dtype=object)[codes]
    return np.where(codes == len(classes), written.astype(object), named)


def read_test_labels(column: Values, trained: Labels) -> Labels:
    values = later_labels(column, trained.classes)
    positions = _labelled(column, known := pd.notna(values))
    if (
        trained.classes
        and (unknown := known & ~pd.Series(values).isin(trained.classes).to_numpy()).any()
    ):
        has = "{column} has {cells} in {rows}, but the training labels are {classes}."
        names = {"cells": some(pd.unique(values[unknown])), "classes": some(trained.classes, 8)}
        raise column.refusal(has + " Spell them alike, or remove those rows.", unknown, **names)
    typed = pd.Series(values[positions]).astype(trained.values.dtype)
    return replace(trained, values=typed.array, positions=positions)


def _one_number(column: Values, values: FloatArray, positions: IntArray) -> list[str]:
    """Return cells that differ, as 1.1 and 1.10 or 7 and 007 do, but read as one float."""
    codes, first = np.unique(column.codes[positions], return_index=True)
    texts = pd.Series(column.distinct.take(codes).to_pylist())
    # A decimal mark, or the zeros after a whole number, are a matter of dialect.
    plain = texts.str.replace(r"^\+|[.,]0*$", "", regex=True).str.replace(",", ".")
    kinds = plain.groupby(values[first]).transform("nunique")
    return texts[(kinds > 1) & plain.str.fullmatch(r"-?[\d.]+")].tolist()


def _named_classes(column: Values, *, insisted: bool) -> Labels:
    distinct, rows = int(column.is_known.sum()), int(column.counts[column.is_known].sum())
    limits.CLASSES.check(distinct, column.about, _ADVICE)
    if not insisted and rows >= 10 and distinct >= 0.9 * rows:
        has = "{column} has {values} different values in {n} rows, so it can't be the classes."
        advice = " Choose the label with `--label`."
        raise column.refusal(has + advice, values=f"{distinct:,}", n=f"{rows:,}")
    names = column.categories()
    positions = _labelled(column, names.codes >= 0)
    counts = dict(zip(names.categories, np.bincount(names.codes[positions]).tolist(), strict=True))
    doubts = {
        text: phrase("a slip for {usual}", usual=FromRows(quoted(usual)))
        for text, usual in likely_typos(counts)
    }
    if not column.file.missing and not column.column.is_typed:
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
        cells = column.distinct.take(np.unique(column.codes[~has_label])).to_pylist()
        words = [cell for cell in cells if cell.isalpha()]
        template = "{column}, the label, is missing in {rows}: left out."
        template += '[ If {word} is a class, give `--missing ""|missing=()`.]' * bool(words)
        column.warn("missing-labels", template, ~has_label, word=FromRows(some(words)))
    return np.flatnonzero(has_label)


def written_labels(column: Values) -> pd.Series:
    """Return each row's label as written, or NaN. Only a number's marks become the usual ones."""
    texts = pd.Series(column.distinct.to_pylist(), dtype="str").where(column.is_known)
    texts = texts.take(column.codes).reset_index(drop=True)
    marked = texts.str.fullmatch(r"[-+]?[\d.,]*[.,]\d+", na=False).to_numpy()
    if marked.any() and np.greater(*column.tally()):
        quiet = Reading(column.sheet, column.file.hints, Remarks())
        twin = quiet.column(column.column.name, column.recipe)
        numbers, column.recipe = twin.numbers(), twin.recipe
        pointed = texts.str.replace(",", ".")
        as_read = np.isclose(pd.to_numeric(pointed, errors="coerce"), numbers, rtol=1e-14, atol=0)
        texts = texts.mask(marked & as_read, pointed)
        grouped = marked & ~as_read & ~np.isnan(numbers)
        texts[grouped] = [f"{number:.15g}" for number in numbers[grouped]]
    return texts
