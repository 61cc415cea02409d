"""Parquet files, whose columns come named and typed."""

import json
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sureness._io.reading import limits
from sureness._io.reading.names import LABEL_NAMES, unique_names
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import Content, refusing
from sureness._io.reading.typed import typed_columns


def read_parquet(content: Content, remarks: Remarks) -> Sheet:
    """Read the columns, with what pandas or Hugging Face noted of them. Rows count from 0."""
    source = content.name
    with refusing(source, "Parquet", pa.ArrowException, OSError, ValueError, LookupError):
        file = pq.ParquetFile(pa.BufferReader(content.data))
        _check_limits(file, source)
        # pandas stores an unnamed index under such a name; it was never a column.
        stored = zip(file.schema_arrow.names, file.read(use_threads=False).columns, strict=True)
        kept = [(key, cells) for key, cells in stored if not key.startswith("__index_level_")]
        del stored  # so that a column is freed once it is joined
        frame = file.schema_arrow.pandas_metadata or {"columns": [], "index_columns": []}
        pandas_types = {c.get("field_name"): c["pandas_type"] for c in frame["columns"]}
        classes, columns, index, labels = _class_names(file.schema_arrow), [], [], []
        for name in unique_names([key for key, _ in kept], source, remarks):
            key, cells = kept.pop(0)
            if key in classes and pa.types.is_integer(cells.type):  # -1 is no label
                cells = classes[key].take(pc.if_else(pc.less(cells, 0), None, cells))
                labels.append(name)
            if name in labels or pandas_types.get(key) == "categorical":
                cells = cells.cast(pa.string()).dictionary_encode()
            columns += typed_columns(name, cells, source, remarks)
            index += [name] * (key in frame["index_columns"])
    is_named = any(column.name.lower() in LABEL_NAMES for column in columns)
    label = labels[0] if len(labels) == 1 and not is_named else None
    rows = np.arange(file.metadata.num_rows)
    return Sheet(source, columns, rows, header="named", index=tuple(index), label=label)


def _check_limits(file: pq.ParquetFile, source: str) -> None:
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns, source)
    groups = map(facts.row_group, range(facts.num_row_groups))
    limits.BYTES.check(sum(group.total_byte_size for group in groups), source)
    # Repeated text is stored once, so it is measured in pieces before all of it is spelled out.
    if texts := [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]:
        batches = file.iter_batches(1024, columns=texts, use_threads=False)
        for size in accumulate(batch.get_total_buffer_size() for batch in batches):
            limits.BYTES.check(size, source)


def _class_names(schema: pa.Schema) -> dict[str, pa.Array]:
    """Return the names that the numbers of each `ClassLabel` column stand for."""
    notes = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return {
        key: pa.array(feature["names"], pa.string())
        for key, feature in (notes.get("info", {}).get("features") or {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
