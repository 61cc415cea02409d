"""Parquet files, whose columns come named and typed."""

from collections import deque

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sheet import Cells, Sheet, SheetColumn, joined
from sureness._io.reading.source import Content, refusing


def read_parquet(content: Content, remarks: Remarks) -> Sheet:
    """Read the columns of single values. Rows count from 0, as in pandas."""
    with refusing(content.name, "Parquet", pa.ArrowException, OSError, ValueError):
        rows, stored = _read_within_limits(content)
        names = unique_names([field.name for field, _ in stored], content.name, remarks)
        columns = []
        for name in names:
            field, cells = stored.popleft()  # so that a column is freed once it is joined
            try:
                columns.append(_column(name, field.type, cells))
            except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
                column, kind = f"Column {quoted(name)} of {content.name}", quoted(field.type)
                holds = "{column} holds {kind}, neither numbers nor text, and is left out."
                remarks.warn("columns-left-out", holds, column=column, kind=kind)
    return Sheet(content.name, columns, np.arange(rows), header="named")


def _read_within_limits(content: Content) -> tuple[int, deque[tuple[pa.Field, Cells]]]:
    file = pq.ParquetFile(pa.BufferReader(content.data))
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns, content.name)
    packed = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    limits.BYTES.check(packed, content.name)
    # Repeated text is stored once. It is read like that, to be measured before it is spelled out.
    table = pq.ParquetFile(
        pa.BufferReader(content.data), metadata=facts, read_dictionary=range(facts.num_columns)
    ).read(use_threads=False)
    limits.BYTES.check(sum(map(_text_bytes, table.columns)), content.name)
    # pandas stores an unnamed index under such a name; it was never a column.
    return len(table), deque(
        (field, cells)
        for field, cells in zip(file.schema_arrow, table.columns, strict=True)
        if not field.name.startswith("__index_level_")
    )


def _text_bytes(cells: Cells) -> int:
    if not pa.types.is_dictionary(cells.type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(chunk, min_count=0).as_py() for chunk in lengths)


def _column(name: str, kind: pa.DataType, cells: Cells) -> SheetColumn:
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        # In one piece, floats become features without a second copy.
        return SheetColumn(cells.chunk(0) if cells.num_chunks == 1 else joined(cells), name)
    text = pc.fill_null(cells.cast(pa.string()), "")
    if pa.types.is_dictionary(kind):
        return SheetColumn(text, name, "categories")
    return SheetColumn(text, name, "point" if pa.types.is_decimal(kind) else None)
