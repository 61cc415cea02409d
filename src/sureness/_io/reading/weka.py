"""ARFF files, as Weka and OpenML write them."""

import re

import arff
import numpy as np
import pyarrow as pa

from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import refusing

_OPENING = re.compile(rb"(\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""")


def is_arff(data: bytes) -> bool:
    """Tell whether this text opens as ARFF does."""
    return _OPENING.match(data) is not None


def read_arff(data: bytes, source: str, remarks: Remarks) -> Sheet:
    """Read dense or sparse ARFF. A row's number is its line."""
    limits.ROWS.check(max(data.count(b"\n"), data.count(b"\r")), source)
    lines = [_plain(line.decode().strip()) for line in data.splitlines()]
    rows = [number for number, line in enumerate(lines, 1) if line and line[0] != "%"]
    limits.check_shape(len(rows), sum(line.startswith("@") for line in lines) - 2, source)
    with refusing(source, "ARFF", arff.ArffException, ValueError, TypeError):
        content = arff.load(iter(lines))
    attributes, records = content["attributes"], content["data"]
    names = unique_names([name for name, _ in attributes], source, remarks)
    columns = [
        _column(name, kind, [record[place] for record in records])
        for place, (name, (_, kind)) in enumerate(zip(names, attributes, strict=True))
    ]
    numbers = np.array(rows[len(rows) - len(records) :], dtype=np.intp)
    return Sheet(source, columns, numbers, header="named")


def _plain(line: str) -> str:
    """Respell a declaration for the parser, which truncates integers and knows no dates."""
    found = _ATTRIBUTE.match(line)
    if found is None:
        return line.replace("\t", " ") if line.startswith("@") else line
    kind = re.sub(r"(?i)^date.*", "string", re.sub(r"(?i)^(integer|real).*", "numeric", found[2]))
    return f"@attribute {found[1]} {kind}"


def _column(name: str, kind: str | list[str], values: list[object]) -> SheetColumn:
    if kind == "NUMERIC":
        return SheetColumn(pa.array(values, pa.float64()), name)
    text = pa.array(["?" if value is None else value for value in values], pa.string())
    return SheetColumn(text, name, "categories" if isinstance(kind, list) else None)
