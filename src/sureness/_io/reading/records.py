"""Formats with one record for each row: JSON, as lines or as one array, and fastText."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks, phrase, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import refusing
from sureness._io.reading.typed import tag_column, typed_columns

_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]]|(?://|#|```)[^\r\n]*)*+")
_ARRAYS = r"\s*\[\s*\["
JSON_OPENING = re.compile(
    rf'{_BETWEEN_RECORDS.pattern}\{{\s*"[^"]*"\s*:|{_ARRAYS}[-\d\s"]'.encode()
)
_ABOUT_ROWS = re.compile(r"(?i)(fields|columns|links|errors|warnings)$")
_NO_RECORDS = 'it has no record for each row, as pandas writes with orient="records"'
FASTTEXT_LINE = re.compile(rb"(?m)^ *__label__[^\s,;]+[ \t]")
_FASTTEXT_LABEL = re.compile(r"(?:^|\s)__label__(\S+)(?: ,)?")


def read_json(data: bytes, source: str, remarks: Remarks) -> Sheet:
    """Read a column for each key. Records count from 1, and may lack keys."""
    limits.ROWS.check(data.count(b"{"), source)
    values: dict[str, list[Any]] = defaultdict(list)
    early, count = Counter[str](), 0
    with refusing(source, "JSON", ValueError, RecursionError):
        for count, record in enumerate(json_records(data.decode()), 1):
            if count <= 10:
                early.update(record.keys())
            for key, value in record.items():
                if len(column := values[key]) < count - 1:
                    limits.check_shape(count, len(values), source)
                    column += [None] * (count - 1 - len(column))
                column.append(value)
        limits.check_shape(count, len(values), source)
        # The last column may be taken for the label, so a rare or late key must not come after it.
        usual = [key for key in early if early[key] > 1]
        keys = sorted(values, key=lambda key: [key] == usual[-1:])
        columns = []
        for key, name in zip(keys, unique_names(keys, source, remarks), strict=True):
            column = values.pop(key)
            columns += _columns(name, column + [None] * (count - len(column)), source, remarks)
    return Sheet(source, columns, np.arange(1, count + 1), phrase("JSON"), "named")


def json_records(text: str) -> Iterator[dict[str, Any]]:
    decode, at = json.JSONDecoder(parse_constant=lambda _: None).raw_decode, 0
    while (gap := _BETWEEN_RECORDS.match(text, at)) and gap.end() < len(text):
        record, at = decode(text, gap.end())
        if not isinstance(record, dict) and re.match(_ARRAYS, text):
            raise ValueError(_NO_RECORDS)
        if not isinstance(record, dict):
            raise json.JSONDecodeError("Expecting a record in braces", text, gap.end())
        is_all = not gap.group().strip() and not gap.start() and not text[at:].strip()
        yield from _unwrapped(record) if is_all else [record]
    if re.match(r"\s*\[", text) and "]" not in text[at:]:  # cut off between two records
        raise json.JSONDecodeError("Expecting ']'", text, at)


def _unwrapped(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the records of a file that is one object, such as ``{"data": [...]}``."""
    tables = dict(_tables(whole))
    tables = {key: rows for key, rows in tables.items() if not _ABOUT_ROWS.search(key)} or tables
    if len(tables) == 1:
        return tables.popitem()[1]
    if any(len(rows) > 1 for rows in tables.values()):
        raise ValueError(f"it has several arrays of records ({some(tables)}); keep one")
    if all(isinstance(value, list | dict) for value in whole.values()):
        raise ValueError(_NO_RECORDS)
    return [whole]


def _tables(whole: dict[str, Any], path: str = "") -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for key, value in whole.items():
        if isinstance(value, dict):
            yield from _tables(value, f"{path}{key}.")
        elif isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            yield path + key, value


def _columns(name: str, values: list[Any], source: str, remarks: Remarks) -> list[SheetColumn]:
    if set(map(type, values)) - {type(None)} == {dict}:
        keys = list({key: None for value in values if value for key in value})
        if keys == ["choices"]:
            return [tag_column(name, _tags(values))]
        limits.check_shape(len(values), len(keys), source)
        parts = ((f"{name}.{key}", [(value or {}).get(key) for value in values]) for key in keys)
        return [column for part in parts for column in _columns(*part, source, remarks)]
    try:
        cells = pa.array(values)
    except (ValueError, TypeError, OverflowError):  # several types, huge integers, half an emoji
        return [tag_column(name, _tags(values))]
    # JSON declares nothing, and many programs write their numbers and gaps as strings.
    return [
        with_choices(replace(column, declared=None)) if column.is_typed else column
        for column in typed_columns(name, cells, source, remarks)
    ]


def _tags(values: list[Any]) -> pa.Array:
    """Return each value as a list of texts. Label Studio writes ``{"choices": [...]}``."""
    values = [value.get("choices", value) if isinstance(value, dict) else value for value in values]
    lists = (value if isinstance(value, list) else [value] for value in values)
    spelled = [[str(t).encode(errors="replace") for t in tags if t is not None] for tags in lists]
    return pa.array(spelled, pa.list_(pa.string()))


def with_choices(column: SheetColumn) -> SheetColumn:
    """Turn cells of text such as ``{"choices": ["spam"]}`` into their tags."""
    if not pc.any(pc.starts_with(column.cells, '{"choices"')).as_py():
        return column
    values = column.cells.to_pylist()
    for row, cell in enumerate(values):
        with suppress(ValueError):
            values[row] = json.loads(cell) if cell.startswith('{"choices"') else cell
    return tag_column(column.name, _tags(values))


def read_fasttext(data: bytes, source: str) -> Sheet:
    """Read lines such as ``__label__spam Buy now``. A row's number is its line."""
    limits.ROWS.check(data.count(b"\n"), source)
    lines = {n: line.decode() for n, line in enumerate(data.splitlines(), 1) if line.strip()}
    texts = pa.array([_FASTTEXT_LABEL.sub("", line).strip() for line in lines.values()])
    labels = tag_column("label", _tags(list(map(_FASTTEXT_LABEL.findall, lines.values()))))
    columns = [SheetColumn(texts, "text"), labels]
    return Sheet(source, columns, np.array(list(lines)), phrase("fastText lines"), "named")
