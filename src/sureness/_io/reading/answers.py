"""A file of answers, as a spreadsheet gives it back: row numbers, labels, and whatever else."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError
from sureness._core.labels import Task
from sureness._io.reading.assemble import Reading
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import Labels, read_labels, written_labels
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content

ROW = "row"
# Only these leave a row unanswered: "NA" and "none" may well be classes.
BLANK = ("", "?")


@dataclass(frozen=True, eq=False)
class AnsweredRows:
    """`labels` are by the rows' numbers, and `cells` are those rows' other columns."""

    source: str
    labels: pd.Series
    cells: pd.DataFrame


def read_answers(
    content: Content, label: str, columns: list[str], remarks: Remarks
) -> AnsweredRows:
    """`columns` are the data's own, which the file had when it was written."""
    names, hints = [ROW, *columns, label], Hints(missing=BLANK)
    like = Sheet("", [SheetColumn(pa.nulls(0), name) for name in names], np.empty(0, np.intp))
    sheet = read_sheet(content, hints, Remarks(), like)
    keys, reading = list(map(folded, sheet.names)), Reading(sheet, hints, remarks)
    own = {folded(name) for name in columns}
    places = [n for n, key in enumerate(keys) if key in {folded(label), "label"} - own]
    if ROW not in keys or not places:
        raise InputError(
            f"{content.name} must keep its columns {quoted(ROW)} and {quoted(label)}; it has "
            f"{some(sheet.names, 8)}. Nothing was changed."
        )
    labels = max((written_labels(reading.column(place)) for place in places), key=pd.Series.count)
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
            f"{content.name} gives row {clashes[0]} two labels, "
            f"{some(labels[clashes[0]].unique())}. Keep one."
        )
    once = ~index.duplicated()
    return AnsweredRows(content.name, labels[once], cells[once].rename(columns=folded))


def typed_labels(
    texts: pd.Series, source: str, task: Task | None, remarks: Remarks
) -> Labels | None:
    """Read labels, which are indexed by their rows' numbers, as a file's label column would be."""
    if not len(texts):
        return None
    column = SheetColumn(pa.array(texts.tolist(), pa.string()), str(texts.name), "point")
    sheet = Sheet(source, [column], texts.index.to_numpy(), header="named")
    reading = Reading(sheet, Hints(missing=BLANK), remarks)
    numbers, words = reading.column(0).tally()
    # A first batch may have nearly as many classes as rows.
    task = task or ("classification" if words >= numbers else None)
    return read_labels(reading.column(0), task, categorical=False, numeric=False)


def alike(one: object, other: object) -> bool:
    """Tell whether a cell may be another after a trip through a spreadsheet."""
    a, b = (re.sub(r"[^a-z0-9]", "", str(cell).lower()) for cell in (one, other))
    if re.search("[a-z]", a) and re.search("[a-z]", b):
        return a[:200] == b[:200]
    a, b = (re.sub(r"\D", "", text).strip("0") for text in (a, b))
    return a[:2] == b[:2] or a.startswith(b) or b.startswith(a) or sorted(a) == sorted(b)
