"""An `.npy` array with its labels in a file of their own. Never unpickled."""

import io
from dataclasses import replace
from tokenize import TokenError

import numpy as np
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array
from sureness._io.reading import limits
from sureness._io.reading.decoding import as_utf8
from sureness._io.reading.delimited import read_delimited
from sureness._io.reading.hints import Hints
from sureness._io.reading.layout import find_table
from sureness._io.reading.names import LABEL_NAMES, folded
from sureness._io.reading.remarks import Remarks, phrase
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content, load, refusing


def read_npy(content: Content, label_file: str | None, hints: Hints, remarks: Remarks) -> Sheet:
    """Return the columns `x[0]`, `x[1]` and so on, and `label`. Rows count from 0."""
    X = _array(content)
    if X.dtype.kind not in "biuf":
        raise InputError(f"{content.name} must be rows of numbers; got {X.dtype}.")
    X = X.reshape(len(X), -1)
    limits.check_shape(*X.shape, content.name)
    by_column = np.ascontiguousarray(X.T, np.result_type(X.dtype.newbyteorder("="), np.float32))
    columns = [SheetColumn(pa.array(values), f"x[{n}]") for n, values in enumerate(by_column)]
    if label_file is not None:
        columns.append(_labels(load(label_file), len(X), hints, remarks))
    return Sheet(content.name, columns, np.arange(len(X)), phrase("a NumPy array"), "named")


def _array(content: Content) -> Array:
    with refusing(content.name, "plain numbers or text", ValueError, EOFError, TokenError):
        array = np.load(io.BytesIO(content.data), allow_pickle=False)
    if not array.ndim or not array.size:
        raise InputError(f"{content.name} has no rows; its shape is {array.shape}.")
    return array


def _labels(content: Content, rows: int, hints: Hints, remarks: Remarks) -> SheetColumn:
    if content.format == "npy":
        values = (array := _array(content)).reshape(len(array), -1)
        one_hot = (
            values.shape[1] > 1 and np.isin(values, (0, 1)).all() and (values.sum(1) == 1).all()
        )
        if values.shape[1] > 1 and not one_hot:
            raise InputError(
                f"{content.name} must have one label in each row; got {values.shape[1]:,}."
            )
        values = values.argmax(axis=1) if one_hot else values[:, 0]
        values = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
        column = SheetColumn(
            pa.array(values.astype(np.float64 if values.dtype.kind == "f" else str))
        )
    else:
        data, encoding = as_utf8(content, hints.encoding)
        grid = read_delimited(data, content.name, encoding, hints.separator, remarks)
        # The count of the rows tells whether there is a header, which one column of words can't.
        sheet = find_table(grid, 0, (), Remarks())
        sheet = sheet if len(sheet.rows) == rows else find_table(grid, 1, (), remarks)
        named = (each for each in sheet.columns if folded(each.name) in LABEL_NAMES)
        column = next(named, sheet.columns[-1])
    if len(column.cells) != rows:
        raise refusal(
            "{file} doesn't have one label for each of the {rows} rows, but {found}. It may have "
            "a header, and nothing else above or below the labels.",
            found=f"{len(column.cells):,}",
            file=content.name,
            rows=f"{rows:,}",
        )
    return replace(column, name="label")
