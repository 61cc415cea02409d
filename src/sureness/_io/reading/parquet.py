"""Parquet files and folders, whose columns come named and typed."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sureness._core.errors import InputError, refusal
from sureness._core.leaks.cells import IMAGE_SUFFIXES
from sureness._core.text import printable
from sureness._io.reading import limits
from sureness._io.reading.image_folder import SPLIT_NAMES, files_in
from sureness._io.reading.names import LABEL_NAMES, unique_names
from sureness._io.reading.remarks import Remarks, quoted, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content, refusing
from sureness._io.reading.typed import typed_columns

# Repeated text is stored once, so the stored size alone doesn't bound a piece.
_MOST_PIECE_ROWS = 2**16


@dataclass(frozen=True)
class ParquetTable:
    """One or more files with the same columns. Rows count from 0, on through the files.

    `files` are paths or buffers, each with the values of its folders such as ``year=2024``.
    """

    source: str
    schema: pa.Schema
    files: list[tuple[Any, dict[str, Any]]]
    folder: Path = Path()

    def read(self, remarks: Remarks) -> Sheet:
        """Return all rows."""
        self.check_stored_size()
        self._check_text_size()
        with _refusing(self.source):
            tables = (self._aligned(f.read(use_threads=False), keys) for f, keys in self._opened())
            return self.typed(self._sheet(pa.concat_tables(tables), 0, remarks), remarks)

    def pieces(self, size: int, remarks: Remarks) -> Iterator[Sheet]:
        """Yield all rows, about `size` bytes at a time, with their cells not yet `typed`."""
        first_row = 0
        with _refusing(self.source):
            for file, keys in self._opened():
                count = size * file.metadata.num_rows // max(_stored_bytes(file), 1)
                count = int(np.clip(count, 1, _MOST_PIECE_ROWS))
                for batch in file.iter_batches(count, use_threads=False):
                    table = self._aligned(pa.table(batch), keys)
                    yield self._sheet(table, first_row, remarks)
                    first_row += len(batch)

    def typed(self, sheet: Sheet, remarks: Remarks) -> Sheet:
        """Read the columns, with what pandas or Hugging Face noted of them. It empties `sheet`."""
        with _refusing(self.source):
            frame = self.schema.pandas_metadata or {"columns": [], "index_columns": []}
            pandas_types = {c.get("field_name"): c["pandas_type"] for c in frame["columns"]}
            classes, columns, index, labels = _class_names(self.schema), [], [], []
            for key in filter(_is_column, self.schema.names):
                name, cells = sheet.columns[0].name, sheet.columns.pop(0).cells  # freed once joined
                if key in classes and pa.types.is_integer(cells.type):  # -1 is no label
                    cells = classes[key].take(pc.if_else(pc.less(cells, 0), None, cells))
                    labels.append(name)
                if name in labels or pandas_types.get(key) == "categorical":
                    cells = cells.cast(pa.string()).dictionary_encode()
                columns += typed_columns(name, cells, self.source, remarks)
                index += [name] * (key in frame["index_columns"])
        is_named = any(column.name.lower() in LABEL_NAMES for column in columns)
        label = labels[0] if len(labels) == 1 and not is_named else None
        return replace(sheet, columns=columns, index=tuple(index), label=label)

    def typed_column(self, sheet: Sheet, place: int) -> Sheet:
        field = [each for each in self.schema if _is_column(each.name)][place]
        alone = replace(self, schema=pa.schema([field], self.schema.metadata))
        return alone.typed(replace(sheet, columns=[sheet.columns[place]]), Remarks())

    def check_stored_size(self) -> None:
        """Refuse a table that its files' own account shows to be too large."""
        rows = size = 0
        with _refusing(self.source):
            for file, _ in self._opened():
                rows, size = rows + file.metadata.num_rows, size + _stored_bytes(file)
                limits.check_shape(rows, file.metadata.num_columns, self.source)
                limits.BYTES.check(size, self.source)

    def _check_text_size(self) -> None:
        """Repeated text is stored once, so it is measured in pieces before it is spelled out."""
        with _refusing(self.source):
            batches = (
                batch
                for file, _ in self._opened()
                if (texts := [c.path for c in file.schema if c.physical_type == "BYTE_ARRAY"])
                for batch in file.iter_batches(1024, columns=texts, use_threads=False)
            )
            for size in accumulate(batch.get_total_buffer_size() for batch in batches):
                limits.BYTES.check(size, self.source)

    def _opened(self) -> Iterator[tuple[pq.ParquetFile, dict[str, Any]]]:
        for where, keys in self.files:
            # Without a buffer of its own, Arrow reads a row group whole, however large it is.
            with pq.ParquetFile(where, buffer_size=2**16, pre_buffer=False) as file:
                yield file, keys

    def _aligned(self, table: pa.Table, keys: dict[str, Any]) -> pa.Table:
        if table.schema.equals(self.schema):
            return table
        stored = dict(zip(table.column_names, table.columns, strict=True))
        columns = [
            stored[each.name].cast(each.type)
            if each.name in stored
            else pa.repeat(pa.scalar(keys.get(each.name), each.type), len(table))
            for each in self.schema
        ]
        return pa.table(columns, schema=self.schema)

    def _sheet(self, table: pa.Table, first_row: int, remarks: Remarks) -> Sheet:
        kept = [place for place, key in enumerate(table.column_names) if _is_column(key)]
        names = unique_names([table.field(place).name for place in kept], self.source, remarks)
        columns = list(map(SheetColumn, map(table.column, kept), names))
        rows = np.arange(first_row, first_row + len(table))
        return Sheet(self.source, columns, rows, header="named", folder=self.folder)


def parquet_content(content: Content) -> ParquetTable:
    """Return the table of a file that is in memory."""
    return _of_one_file(content.name, pa.py_buffer(content.data), content.folder)


def parquet_at(path: Path) -> ParquetTable | None:
    """Return the table of a file or a folder on disk, or None if it is no Parquet."""
    if path.is_dir():
        return _of_folder(path)
    with _refusing(name := printable(path.name)), path.open("rb") as file:
        return _of_one_file(name, path, path.parent) if file.read(5) == b"PAR1\x15" else None


def _of_one_file(source: str, where: Any, folder: Path) -> ParquetTable:
    with _refusing(source), pq.ParquetFile(where) as file:
        return ParquetTable(source, file.schema_arrow, [(where, {})], folder)


def _of_folder(folder: Path) -> ParquetTable | None:
    source, names = printable(folder.resolve().name), []
    for name in files_in(folder):
        if re.search(IMAGE_SUFFIXES, name):  # a table beside images only describes them
            return None
        # Spark keeps its own notes, and unfinished files, under names such as _temporary.
        if re.search(r"(?i)\.(parquet|parq|pq)$", name) and not re.search("(^|/)_", name):
            names.append(name)
    if not names:
        return None
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    words = {word for name in names for word in re.split(r"[\W_]", name.lower())}
    if len(splits := words & SPLIT_NAMES) > 1:
        raise refusal(
            "{name} is already split into {parts}. Give the training rows, and the others to "
            "`--test|test`.",
            name=source,
            parts=some(sorted(splits)),
        )
    import pyarrow.dataset as ds  # slow to import

    with _refusing(source):
        paths = [(folder.resolve() / name).as_posix() for name in names]
        schemas = list(map(pq.read_schema, paths))
        for name, schema in zip(names, schemas, strict=True):
            if odd := set(schema.names) ^ set(schemas[0].names):
                raise InputError(
                    f"The files of {source} have different columns: only one of "
                    f"{quoted(names[0])} and {quoted(name)} has {some(sorted(odd))}."
                )
        stored = pa.unify_schemas(schemas, promote_options="permissive")
        base = folder.resolve().as_posix()
        found = ds.dataset(paths, partitioning="hive", partition_base_dir=base)
        keys = {
            f.path: ds.get_partition_keys(f.partition_expression) for f in found.get_fragments()
        }
    # The folders' columns come first, since the last column may be taken for the label.
    fields = [*(each for each in found.schema if each.name not in stored.names), *stored]
    files = [(path, keys[path]) for path in paths]
    return ParquetTable(source, pa.schema(fields, stored.metadata), files, folder)


def _refusing(source: str) -> AbstractContextManager[None]:
    return refusing(source, "Parquet", pa.ArrowException, OSError, ValueError, LookupError)


def _is_column(key: str) -> bool:
    """pandas stores an unnamed index under such a name; it was never a column."""
    return not key.startswith("__index_level_")


def _stored_bytes(file: pq.ParquetFile) -> int:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    return sum(group.total_byte_size for group in groups)


def _class_names(schema: pa.Schema) -> dict[str, pa.Array]:
    """Return the names that the numbers of each `ClassLabel` column stand for."""
    notes = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return {
        key: pa.array(feature["names"], pa.string())
        for key, feature in (notes.get("info", {}).get("features") or {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
