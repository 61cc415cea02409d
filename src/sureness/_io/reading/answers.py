"""A file of answers, as a spreadsheet gives it back: row numbers, labels, and whatever else."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError
from sureness._core.labels import Task, guess_task
from sureness._core.notices import FromRows, Notice
from sureness._io.reading.cells import ERROR, MISSING, among, cleaned, matching
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import Labels, read_labels, written_labels
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted, rows_named, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content
from sureness._io.reading.spellings import likely_slips, likely_typos, merge_answers
from sureness._io.reading.values import Reading, Values

ROW = "row"
# The columns that `labels.csv` gains once an answer is corrected, or disputed.
TIMES_CORRECTED, OTHER_ANSWERS = "times corrected", "other answers"
# Only these leave a row unanswered: "NA" and "none" may well be classes. The others are
# a spreadsheet's failed look-up, in its several languages.
BLANK = ("", "?", "#N/A", "#NV", "#N/D", "#N/B")


@dataclass(frozen=True, eq=False)
class AnsweredRows:
    """`labels` are by the rows' numbers, and `cells` are those rows' other columns.

    `blank` are the numbers of the lines without an answer. A tool's export names its `labeller`.
    """

    source: str
    labels: pd.Series
    cells: pd.DataFrame
    blank: pd.Index
    labeller: str | None = None


def answer_sheet(content: Content, names: list[str]) -> Sheet:
    """The `names` that it may have beside the rows' numbers help to find its header."""
    return read_sheet(content, Hints(missing=BLANK), Remarks(), [ROW, *names])


def read_answers(sheet: Sheet, label: str, columns: list[str], remarks: Remarks) -> AnsweredRows:
    """`columns` are the data's own, which the file had when it was written."""
    keys, reading = list(map(folded, sheet.names)), Reading(sheet, Hints(missing=BLANK), remarks)
    own = {folded(name) for name in columns}
    places = [n for n, key in enumerate(keys) if key in {folded(label), "label"} - own]
    if ROW not in keys or not places:
        raise InputError(
            f"{sheet.source} must keep its columns {quoted(ROW)} and {quoted(label)}; it has "
            f"{some(sheet.names, 8)}. Nothing was changed."
        )
    place = max(places, key=lambda n: written_labels(reading.column(n)).count())
    labels = written_labels(reading.column(place))
    expected = own | set(map(folded, (ROW, TIMES_CORRECTED, OTHER_ANSWERS)))
    if unread := [
        name
        for n, name in enumerate(sheet.names)
        if n != place and keys[n] not in expected and written_labels(reading.column(n)).count()
    ]:
        if not labels.count():
            raise InputError(
                f"{sheet.source} has nothing in its column {quoted(label)}, but something in "
                f"{some(unread)}. Move the answers to {quoted(label)}, or delete what is no "
                "answer. Nothing was changed."
            )
        template = (
            "Answers in {file} are read from {label} alone, and not from {columns}. The folder "
            "answers keeps a copy of the file."
        )
        remarks.warn(
            "unread-columns", template, file=sheet.source, label=quoted(label), columns=some(unread)
        )
    numbers = reading.column(keys.index(ROW))
    rows, answered = numbers.numbers(), labels.notna().to_numpy()
    if (lost := answered & ~(rows % 1 == 0)).any():
        raise numbers.refusal(
            "{column} has no number in {rows}, so the answer there belongs to no row. Nothing "
            "was changed.",
            lost,
        )
    index = pd.Index(rows[answered].astype(np.intp))
    cells = sheet.to_frame(np.flatnonzero(answered)).set_axis(index)
    labels = labels[answered].set_axis(index)
    if len(clashes := labels.index[labels.groupby(level=0).transform("nunique") > 1].unique()):
        raise InputError(
            f"{sheet.source} gives row {clashes[0]} two labels, "
            f"{some(labels[clashes[0]].unique())}. Keep one."
        )
    once = ~index.duplicated()
    blank = pd.Index(rows[rows % 1 == 0].astype(np.intp)).difference(index)
    return AnsweredRows(sheet.source, labels[once], cells[once].rename(columns=folded), blank)


def typed_labels(
    texts: pd.Series, source: str, task: Task | None, remarks: Remarks, *, exact: bool = False
) -> Labels | None:
    """Read labels, which are indexed by their rows' numbers, as a file's label column would be.

    With `exact`, they are classes, and each spelling is one.
    """
    if not len(texts):
        return None
    texts = texts.astype(str)
    codes, distinct = pd.factorize(texts)
    whole = distinct.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    if not exact:  # 1.0 is the class 1
        distinct = whole.where(whole.isin(distinct), distinct)
        texts = pd.Series(distinct.take(codes), texts.index, name=texts.name)

    def column(declared: Literal["point", "text"]) -> Values:
        cells = SheetColumn(pa.array(texts.tolist(), pa.string()), str(texts.name), declared)
        sheet = Sheet(source, [cells], texts.index.to_numpy(), header="named")
        return Reading(sheet, Hints(missing=BLANK), remarks).column(0)

    numbers, words = column("point").tally()
    # A first batch may have nearly as many classes as rows, and no quantity is written 007.
    if task is None and (exact or words >= numbers or distinct.str.fullmatch(r"0\d+").any()):
        task = "classification"
    if task is None and words:
        values = pd.to_numeric(texts, errors="coerce").dropna().to_numpy()
        task = guess_task(values, folded(str(texts.name)))
    # Beside numbered classes, a word is one more class, however rare.
    declared: Literal["point", "text"] = "text" if words and task == "classification" else "point"
    exact &= task == "classification"
    if task == "classification" and not exact and len(odd := texts[texts.isin(MISSING)]):
        template = "{file} has {cells} in {rows}: kept as a class. For no answer, write ?."
        cells, rows = FromRows(some(odd.unique())), rows_named(odd.index.to_numpy())
        remarks.warn("spellings", template, file=source, cells=cells, rows=rows)
    return read_labels(column(declared), task, "categories" if exact else None)


def are_blank(labels: pd.Series) -> np.ndarray:
    """Mark the labels from Python that would leave their line of a file unanswered."""
    cells = cleaned(pa.array([each if isinstance(each, str) else "0" for each in labels], "string"))
    return among(cells, BLANK) | matching(cells, ERROR)


def variants(labels: pd.Series, given: pd.Series) -> dict[str, str]:
    """Map stray spellings among labels from Python to their class. The `given` ones are exact."""
    if not _may_stray(labels):
        return {}
    return merge_answers(Counter(labels.tolist()), frozenset(given))


def spelling_notices(before: pd.Series, after: pd.Series, given: pd.Series) -> list[Notice]:
    """Say which spellings new answers have merged, and which new classes look like slips."""
    if not _may_stray(after):
        return []
    remarks, merged, earlier = Remarks(), variants(after, given), variants(before, given)
    if new := {text: usual for text, usual in merged.items() if earlier.get(text) != usual}:
        template = "Read {texts} as {usual}.[ To keep such spellings apart, give a categorical y.]"
        usual = FromRows(some(dict.fromkeys(new.values())))
        remarks.warn("spellings", template, texts=FromRows(some(new)), usual=usual)
    counts, older = Counter(after.replace(merged).tolist()), set(before)
    if counts.keys() - older:  # comparing every pair of classes is slow
        for text, other in (*likely_typos(counts), *likely_slips(counts, older)):
            if text not in older:
                warn_of_slip(text, other, remarks)
    return list(remarks.warnings)


def warn_of_slip(text: str, usual: str, remarks: Remarks) -> None:
    template = (
        "The new class {new} is spelled nearly like {usual}. If it is a slip, "
        "`mend it in labels.csv|tell its rows again`."
    )
    remarks.warn("spellings", template, new=FromRows(quoted(text)), usual=FromRows(quoted(usual)))


def _may_stray(labels: pd.Series) -> bool:
    return pd.api.types.infer_dtype(labels) == "string"  # a categorical's texts are exact
