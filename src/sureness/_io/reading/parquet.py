"""Parquet files, whose columns come named and typed."""

from collections import deque
from itertools import accumulate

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
    with refusing(content.name, "Parquet", pa.ArrowException, OSError, ValueError, KeyError):
        file = pq.ParquetFile(pa.BufferReader(content.data))
        stored = _read_within_limits(file, content)
        names = unique_names([field.name for field, _ in stored], content.name, remarks)
        # Parquet itself knows neither an index, nor categories that are numbers.
        frame = file.schema_arrow.pandas_metadata or {"columns": [], "index_columns": []}
        pandas_types = {c.get("field_name"): c["pandas_type"] for c in frame["columns"]}
        columns, index = [], []
        for name in names:
            field, cells = stored.popleft()  # so that a column is freed once it is joined
            categorical = pandas_types.get(field.name) == "categorical"
            kind = pa.dictionary(pa.int32(), pa.string()) if categorical else field.type
            columns += typed_columns(name, kind, cells, content.name, remarks)
            index += [name] * (field.name in frame["index_columns"])
    rows = np.arange(file.metadata.num_rows)
    return Sheet(content.name, columns, rows, header="named", index=tuple(index))


def _read_within_limits(file: pq.ParquetFile, content: Content) -> deque[tuple[pa.Field, Cells]]:
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns, content.name)
    groups = [facts.row_group(group) for group in range(facts.num_row_groups)]
    limits.BYTES.check(sum(group.total_byte_size for group in groups), content.name)
    # Repeated text is stored once. It is read like that, to be measured before it is spelled out.
    # Arrow can't do so for text that is stored as differences, which is measured as it comes.
    flat = [n for n in range(facts.num_columns) if not facts.schema.column(n).max_repetition_level]
    whole = [n for n in flat if not any("_BYTE_" in str(g.column(n).encodings) for g in groups)]
    reader = pq.ParquetFile(pa.BufferReader(content.data), metadata=facts, read_dictionary=whole)
    if whole != flat:
        paths = [facts.schema.column(n).path for n in {*flat} - {*whole}]
        batches = reader.iter_batches(256, columns=paths)
        for size in accumulate(batch.nbytes for batch in batches):
            limits.BYTES.check(size, content.name)
    table = reader.read(use_threads=False)
    limits.BYTES.check(sum(map(_text_bytes, table.columns)), content.name)
    # pandas stores an unnamed index under such a name; it was never a column.
    return deque(
        (field, cells)
        for field, cells in zip(file.schema_arrow, table.columns, strict=True)
        if not field.name.startswith("__index_level_")
    )


def _text_bytes(cells: Cells) -> int:
    if not pa.types.is_dictionary(cells.type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(chunk, min_count=0).as_py() for chunk in lengths)
