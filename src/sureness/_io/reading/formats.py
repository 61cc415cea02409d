"""From any format to a sheet of named columns."""

from pathlib import Path

from sureness._core.errors import refusal
from sureness._io.reading.bundled import bundled_name, read_bundled
from sureness._io.reading.decoding import as_utf8
from sureness._io.reading.delimited import read_delimited
from sureness._io.reading.hints import Hints
from sureness._io.reading.layout import find_table
from sureness._io.reading.parquet import read_parquet
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import Content, load
from sureness._io.reading.weka import is_arff, read_arff
from sureness._io.reading.workbook import read_workbook


def open_source(source: str) -> Content | str:
    """Return a file's content, or a bundled set's name. A file of that name comes first."""
    name = bundled_name(source)
    return name if name is not None and not Path(source).is_file() else load(source)


def read_sheet(
    content: Content | str, hints: Hints, remarks: Remarks, like: Sheet | None = None
) -> Sheet:
    """Read the table in a file. For a test file, `like` is the training sheet."""
    is_workbook = isinstance(content, Content) and content.format == "workbook"
    if hints.sheet is not None and like is None and not is_workbook:
        raise refusal("`--sheet` is for Excel and ODS workbooks, and the data is not one.")
    if isinstance(content, str):
        return read_bundled(content)
    if content.format == "npz":
        raise refusal("`--test|The test file` can be NPZ only if the data is NPZ too.")
    if content.format == "parquet":
        return read_parquet(content, remarks)
    if is_workbook:
        grid = read_workbook(content, hints.sheet)
    else:
        data, encoding = as_utf8(content, hints.encoding)
        if is_arff(data):
            return read_arff(data, content.name, remarks)
        grid = read_delimited(data, content.name, encoding, hints.separator, remarks)
    if like is None or like.header == "absent":
        return find_table(grid, hints.header, (), remarks)
    return find_table(grid, None, like.names, remarks)
