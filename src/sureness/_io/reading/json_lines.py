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
# A comment or a code fence, which is no record.
_ASIDE = rb"^(?://|#|```).*"
# Python writes these, though JSON lacks them. Strings are matched in order to pass over them.
_NOT_FINITE = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN|-?Infinity')


def is_json_lines(data: bytes) -> bool:
    record = rb'\s*\{[ \t]*"[^\n]*\}[ \t\r]*$'
    return re.match(rb"(?:%b\n)*%b" % (_ASIDE, record), data, re.MULTILINE) is not None


def read_json_lines(data: bytes, source: str, remarks: Remarks) -> Sheet:
    """Rows count from 1. A record may lack keys, but a key keeps one type."""
    limits.ROWS.check(data.count(b"\n"), source)
    data = re.sub(_ASIDE, b"", data, flags=re.MULTILINE)
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_FINITE.sub(lambda found: found[1] or b"null", data)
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
