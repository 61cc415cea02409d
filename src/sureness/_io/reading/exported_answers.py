"""A labelling tool's export, as one file of answers for each of its labellers."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError
from sureness._core.text import counted
from sureness._io.reading import records
from sureness._io.reading.answers import BLANK, ROW, AnsweredRows
from sureness._io.reading.exports import (
    CELLS,
    TEXT,
    Line,
    Record,
    answer_of,
    asked_keys,
    export_lines,
)
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import written_labels
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content, as_utf8, refusing
from sureness._io.reading.values import Reading


class _Task(NamedTuple):
    row: int
    cells: tuple[tuple[str, str], ...]


def read_export(
    content: Content, label: str, columns: list[str], skip_word: str, remarks: Remarks
) -> list[AnsweredRows] | None:
    """Return None if it is no export. `columns` are the data's own.

    Of a labeller's answers to one row the last stands, unless it is a skip. All first answers to a
    row come before the second ones, so a labeller may have several files.
    """
    source, own = content.name, {folded(name) for name in columns}
    found, is_whole = _records(content, [ROW, *columns, label])
    if (lines := export_lines(found, source, columns)) is None:
        return None
    if not is_whole:
        raise InputError(f"{source} ends within a task. Export it again. Nothing was changed.")
    if drafts := sum(not line.is_final for line in lines):
        template = "{file} has {count} that may be drafts: not read until they are completed."
        remarks.warn("no-answers", template, file=source, count=counted(drafts, "answer"))
    lines = [line for line in lines if line.is_final]
    keys = asked_keys(lines, label, source)
    by_task = defaultdict[_Task, dict[str, str]](dict)
    for line in lines:
        task = _task_of(line, own, source)
        if line.is_skip:
            by_task[task].setdefault(line.labeller, skip_word)
        elif answer := answer_of(line, keys, f"In {source}, row {task.row}"):
            by_task[task][line.labeller] = answer
    turns = defaultdict[tuple[int, str], dict[_Task, str]](dict)
    for task, answers in by_task.items():
        for turn, (labeller, answer) in enumerate(answers.items()):
            turns[turn, labeller][task] = answer
    return [_answered(turns[key], key[1], source, remarks) for key in sorted(turns)]


def _records(content: Content, names: list[str]) -> tuple[list[Record], bool]:
    """Return them, and whether the last has all its cells."""
    if not content.data.strip(b"[] \r\n"):  # nothing is labelled yet
        return [], True
    if content.format == "text" and records.JSON_OPENING.match(data := as_utf8(content, None)[0]):
        with refusing(content.name, "JSON", ValueError, RecursionError):
            return list(records.json_records(data.decode())), True
    sheet = read_sheet(content, Hints(missing=BLANK), Remarks(), [*names, "annotation_id", CELLS])
    rows = zip(*(column.cells.to_pylist() for column in sheet.columns), strict=True)
    is_whole = sheet.lengths is None or bool((sheet.lengths[-1:] >= len(sheet.names)).all())
    return [dict(zip(sheet.names, cells, strict=True)) for cells in rows], is_whole


def _task_of(line: Line, own: set[str], source: str) -> _Task:
    """Any project has a row 7, so a task must also have some of that row's cells to compare."""
    data = {folded(key): value for key, value in line.data.items()}
    try:
        row = float(data[ROW])
        cells = json.loads(line.data[CELLS]) if CELLS in line.data else data
        cells = {folded(key): value for key, value in cells.items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        row, cells = np.nan, {}
    if TEXT in cells and TEXT not in own and len(lacking := own - cells.keys()) == 1:
        cells[lacking.pop()] = cells[TEXT]  # doccano renames the column that it shows
    shared = sorted(own & cells.keys())
    if not row.is_integer() or not shared or (CELLS in line.data and 2 * len(shared) < len(cells)):
        raise InputError(
            f"{source} seems to be from another project: a task has no {ROW!r}, or other columns "
            "than the data. Nothing was changed."
        )
    return _Task(int(row), tuple((n, "" if cells[n] is None else str(cells[n])) for n in shared))


def _answered(
    answers: Mapping[_Task, str], labeller: str, source: str, remarks: Remarks
) -> AnsweredRows:
    rows = pd.Index([task.row for task in answers])
    texts = [text.encode(errors="replace") for text in answers.values()]
    column = SheetColumn(pa.array(texts, pa.string()), "label")
    sheet = Sheet(source, [column], np.asarray(rows), header="named")
    labels = written_labels(Reading(sheet, Hints(missing=BLANK), remarks).column(0)).set_axis(rows)
    cells, known = (
        pd.DataFrame([dict(task.cells) for task in answers], rows),
        np.asarray(labels.notna()),
    )
    return AnsweredRows(source, labels[known], cells[known], rows[~known], labeller)
