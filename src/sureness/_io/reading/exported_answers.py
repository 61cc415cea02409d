"""A labelling tool's export, as one file of answers for each of its labellers."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError
from sureness._core.text import counted
from sureness._io.reading import records
from sureness._io.reading.answers import BLANK, ROW, AnsweredRows
from sureness._io.reading.exports import CELLS, TEXT, Line, answer_of, asked_keys, export_lines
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

    Of a labeller's answers to one row the last stands, unless it is a skip.
    """
    source, own = content.name, {folded(name) for name in columns}
    if (lines := export_lines(_records(content, [ROW, *columns, label]), source, columns)) is None:
        return None
    if drafts := sum(not line.is_final for line in lines):
        template = "{file} has {count} that may be drafts: not read until they are completed."
        remarks.warn("no-answers", template, file=source, count=counted(drafts, "answer"))
    lines = [line for line in lines if line.is_final]
    keys = asked_keys(lines, label, source)
    said = defaultdict[str, dict[_Task, str]](dict)
    for line in lines:
        task = _task_of(line, own, source)
        if line.is_skip:
            said[line.labeller].setdefault(task, skip_word)
        elif answer := answer_of(line, keys, f"In {source}, row {task.row}"):
            said[line.labeller][task] = answer
    return list(_by_labeller(said, source, remarks))


def _records(content: Content, names: list[str]) -> list[dict[str, object]]:
    if not content.data.strip(b"[] \r\n"):  # nothing is labelled yet
        return []
    if content.format == "text" and records.JSON_OPENING.match(data := as_utf8(content, None)[0]):
        with refusing(content.name, "JSON", ValueError, RecursionError):
            return list(records.json_records(data.decode()))
    sheet = read_sheet(content, Hints(missing=BLANK), Remarks(), [*names, "annotation_id", CELLS])
    columns = [column.cells.to_pylist() for column in sheet.columns]
    return [dict(zip(sheet.names, cells, strict=True)) for cells in zip(*columns, strict=True)]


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
            f"{source} seems to be from another project: it has a task without a {ROW!r}, or "
            "without the data's columns. Import the batch with all that it has. Nothing was "
            "changed."
        )
    return _Task(int(row), tuple((n, "" if cells[n] is None else str(cells[n])) for n in shared))


def _by_labeller(
    said: Mapping[str, Mapping[_Task, str]], source: str, remarks: Remarks
) -> Iterator[AnsweredRows]:
    for labeller, answers in said.items():
        rows = pd.Index([task.row for task in answers])
        texts = [text.encode(errors="replace") for text in answers.values()]
        column = SheetColumn(pa.array(texts, pa.string()), "label")
        sheet = Sheet(source, [column], np.asarray(rows), header="named")
        labels = written_labels(Reading(sheet, Hints(missing=BLANK), remarks).column(0))
        cells, known = pd.DataFrame([dict(task.cells) for task in answers], rows), labels.notna()
        labels, known = labels.set_axis(rows), known.to_numpy()
        yield AnsweredRows(source, labels[known], cells[known], rows[~known], labeller)
