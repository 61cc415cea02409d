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
from sureness._io.reading.answers import BLANK, ROW, AnsweredRows, answer_sheet, read_answers
from sureness._io.reading.exports import (
    CELLS,
    TEXT,
    Line,
    Record,
    answer_of,
    asked_keys,
    export_lines,
)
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


def read_answer_file(
    content: Content, label: str, columns: list[str], skip_word: str, remarks: Remarks
) -> list[AnsweredRows]:
    """Read a tool's export, or else a filled-in batch. `columns` are the data's own."""
    source, names, sheet = content.name, [*columns, label, "annotation_id", CELLS], None
    if (found := _json_records(content)) is None:
        sheet = answer_sheet(content, names)
        rows = zip(*(column.cells.to_pylist() for column in sheet.columns), strict=True)
        found = [dict(zip(sheet.names, cells, strict=True)) for cells in rows]
    if (lines := export_lines(found, source, columns)) is None:
        return [read_answers(sheet or answer_sheet(content, names), label, columns, remarks)]
    if sheet and sheet.lengths is not None and (sheet.lengths[-1:] < len(sheet.names)).any():
        raise InputError(f"{source} ends within a task. Export it again. Nothing was changed.")
    return _by_labeller(lines, source, label, set(map(folded, columns)), skip_word, remarks)


def _by_labeller(
    lines: list[Line], source: str, label: str, own: set[str], skip_word: str, remarks: Remarks
) -> list[AnsweredRows]:
    """Of a labeller's answers to one row the last stands, unless it is a skip.

    All first answers to a row come before the second ones, so a labeller may have several files.
    """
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


def _json_records(content: Content) -> list[Record] | None:
    if not content.data.strip(b"[] \r\n"):  # nothing is labelled yet
        return []
    if content.format == "text" and records.JSON_OPENING.match(data := as_utf8(content, None)[0]):
        with refusing(content.name, "JSON", ValueError, RecursionError):
            return list(records.json_records(data.decode()))
    return None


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
    cells = pd.DataFrame([dict(task.cells) for task in answers], rows)
    known = np.asarray(labels.notna())
    return AnsweredRows(source, labels[known], cells[known], rows[~known], labeller)
