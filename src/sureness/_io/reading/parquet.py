"""Parquet files, whose columns come named and typed."""

from collections import deque

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Cells, Sheet
from sureness._io.reading.source import Content, refusing
from sureness._io.reading.typed import typed_columns


def read_parquet(content: Content, remarks: Remarks) -> Sheet:
    """Read the columns. Rows count from 0, as in pandas."""
    with refusing(content.name, "Parquet", pa.ArrowException, OSError, ValueError):
        rows, stored = _read_within_limits(content)
        names = unique_names([field.name for field, _ in stored], content.name, remarks)
        columns = []
        for name in names:
            field, cells = stored.popleft()  # so that a column is freed once it is joined
            columns += typed_columns(name, field.type, cells, content.name, remarks)
    return Sheet(content.name, columns, np.arange(rows), header="named")


def _read_within_limits(content: Content) -> tuple[int, deque[tuple[pa.Field, Cells]]]:
    file = pq.ParquetFile(pa.BufferReader(content.data))
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns, content.name)
    packed = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    limits.BYTES.check(packed, content.name)
    # Repeated text is stored once. It is read like that, to be measured before it is spelled out.
    flat = [n for n in range(facts.num_columns) if not facts.schema.column(n).max_repetition_level]
    table = pq.ParquetFile(
        pa.BufferReader(content.data), metadata=facts, read_dictionary=flat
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
