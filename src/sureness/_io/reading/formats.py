"""From any format to a sheet of named columns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sureness._core.errors import InputError, refusal
from sureness._io.reading.bundled import bundled_name, read_bundled
from sureness._io.reading.decoding import as_utf8
from sureness._io.reading.delimited import read_delimited
from sureness._io.reading.hints import Hints
from sureness._io.reading.image_folder import read_image_folder
from sureness._io.reading.json_lines import is_json_lines, read_json_lines
from sureness._io.reading.layout import find_table
from sureness._io.reading.parquet import read_parquet
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import Content, load
from sureness._io.reading.weka import is_arff, read_arff
from sureness._io.reading.workbook import read_workbook


def open_source(source: str) -> Content | Path | str:
    """Return a file's content, a folder, or a bundled set's name, unless a file has that name."""
    name = bundled_name(source)
    if name is not None and not Path(source).is_file():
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
        return read_bundled(content)
    if isinstance(content, Path):
        return read_image_folder(content, remarks)
    return replace(_of_file(content, hints, remarks, known), folder=content.folder)


def _of_file(content: Content, hints: Hints, remarks: Remarks, known: Sequence[str]) -> Sheet:
    if content.format in ("npz", "npy"):
        raise InputError(f"{content.name} holds NumPy arrays, and a table is needed here.")
    if content.format == "parquet":
        return read_parquet(content, remarks)
    if content.format == "workbook":
        grid = read_workbook(content, hints.sheet)
    else:
        data, encoding = as_utf8(content, hints.encoding)
        if is_arff(data):
            return read_arff(data, content.name, remarks)
        if is_json_lines(data):
            return read_json_lines(data, content.name, remarks)
        grid = read_delimited(data, content.name, encoding, hints.separator, remarks)
    return find_table(grid, hints.header, known, remarks)
