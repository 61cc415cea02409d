"""From any format to a sheet of named columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._io.reading import delimited, records, weka
from sureness._io.reading.hints import Hints
from sureness._io.reading.image_folder import read_image_folder
from sureness._io.reading.layout import find_table
from sureness._io.reading.parquet import parquet_at, parquet_content
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import BUNDLED, Content, as_utf8, load
from sureness._io.reading.workbook import read_workbook

TextFormat = Literal["markup", "arff", "json", "fasttext", "delimited"]


def open_source(source: str) -> Content | Path | str:
    """Return a file's content, a folder, or a bundled set's name, unless a file has that name."""
    name = source.lower().replace("_", "-")
    if name in BUNDLED and not Path(source).is_file():
        return name
    return Path(source) if source and os.path.isdir(source) else load(source)  # noqa: PTH112


def read_sheet(
    content: Content | Path | str, hints: Hints, remarks: Remarks, known: Sequence[str] = ()
) -> Sheet:
    """Read the table in a file. The `known` names of another file's columns help find a header."""
    is_workbook = isinstance(content, Content) and content.format == "workbook"
    if hints.sheet is not None and not known and not is_workbook:
        raise refusal("`--sheet` is for Excel and ODS workbooks, and the data is not one.")
    if isinstance(content, str):
        return _read_bundled(content)
    if isinstance(content, Path):
        table = parquet_at(content)
        return read_image_folder(content, remarks) if table is None else table.read(remarks)
    if content.format == "text":
        sheet = _read_text(content, hints, remarks, known)
    elif content.format == "parquet":
        sheet = parquet_content(content).read(remarks)
    elif is_workbook:
        sheet = find_table(read_workbook(content, hints.sheet), hints.header, known, remarks)
    else:
        raise InputError(f"{content.name} holds NumPy arrays, and a table is needed here.")
    return replace(sheet, folder=content.folder)


def _read_text(content: Content, hints: Hints, remarks: Remarks, known: Sequence[str]) -> Sheet:
    data, encoding = as_utf8(content, hints.encoding)
    if data.startswith(b"```"):  # copied with its code fence
        data = re.sub(rb"\A```\w*|```\s*\Z", b"", data)
    form = text_format(data, hints)
    if form == "markup":
        raise InputError(f"{content.name} is XML or HTML. Save the table as CSV or JSON.")
    if form == "arff":
        return weka.read_arff(data, content.name, remarks)
    if form == "json":
        return records.read_json(data, content.name, remarks)
    if form == "fasttext":
        return records.read_fasttext(data, content.name)
    grid = delimited.read_delimited(data, content.name, encoding, hints.separator)
    return with_tags(find_table(grid, hints.header, known, remarks))


def text_format(data: bytes, hints: Hints) -> TextFormat:
    """Tell what a text holds, from its start."""
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html|table)", data):
        return "markup"
    if weka.OPENING.match(data):
        return "arff"
    if records.JSON_OPENING.match(data):
        return "json"
    if records.FASTTEXT_LINE.search(data, 0, 2**16) and hints.separator is None:
        return "fasttext"
    return "delimited"


def with_tags(sheet: Sheet) -> Sheet:
    """Return a delimited file's table, with a labelling tool's choices as tags."""
    return replace(sheet, columns=list(map(records.with_choices, sheet.columns)))


def _read_bundled(name: str) -> Sheet:
    """Read a set with its classes by name. Rows count from 0, as in scikit-learn."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
    label = bunch.target if name == "diabetes" else bunch.target_names[bunch.target]
    cells, names = map(pa.array, [*bunch.data.T, label]), [*map(str, bunch.feature_names), "target"]
    return Sheet(name, list(map(SheetColumn, cells, names)), np.arange(len(label)), header="named")
