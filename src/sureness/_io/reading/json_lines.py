"""JSON Lines: one record on each line."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import json

from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks, phrase
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import refusing
from sureness._io.reading.typed import typed_columns

_BLOCK = 2**24


def is_json_lines(data: bytes) -> bool:
    return re.match(rb'\s*\{[ \t]*"[^\n]*\}[ \t\r]*(\n|$)', data) is not None


def read_json_lines(data: bytes, source: str, remarks: Remarks) -> Sheet:
    """Rows count from 1. A record may lack keys, but a key keeps one type."""
    limits.ROWS.check(data.count(b"\n"), source)
    with refusing(source, "JSON Lines", pa.ArrowException):
        table = json.read_json(
            pa.BufferReader(data), json.ReadOptions(use_threads=False, block_size=_BLOCK)
        )
    limits.check_shape(len(table), table.num_columns, source)
    names = unique_names(table.column_names, source, remarks)
    # JSON declares nothing, and many programs write their numbers and gaps as strings.
    columns = [
        replace(column, declared=None)
        for name, cells in zip(names, table.columns, strict=True)
        for column in typed_columns(name, cells.type, cells, source, remarks)
    ]
    return Sheet(source, columns, np.arange(1, len(table) + 1), phrase("JSON Lines"), "named")
