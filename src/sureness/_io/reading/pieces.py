"""A table of any size, a piece at a time. The formats' own code reads each piece."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from sureness._core.text import printable
from sureness._io.reading import arrays
from sureness._io.reading.delimited import read_delimited_in_pieces
from sureness._io.reading.formats import text_format, with_tags
from sureness._io.reading.hints import Hints
from sureness._io.reading.layout import find_table_in_pieces
from sureness._io.reading.parquet import parquet_at
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import Content, stream_text

# Several times the longest row that a text file may have.
PIECE_BYTES = 2**23


@dataclass(frozen=True)
class Pieces:
    """A file's rows in order, under the same column names, and with their cells as stored.

    `typed` makes any rows of those into the sheet that reading the file whole would give. It is
    the costly step, so a sample takes it only for the rows that it keeps. `typed_column` does
    it for the column at one place.
    """

    source: str
    sheets: Iterator[Sheet]
    typed: Callable[[Sheet], Sheet]
    typed_column: Callable[[Sheet, int], Sheet]


def open_in_pieces(source: str, hints: Hints, remarks: Remarks) -> Pieces | None:
    """Open a Parquet file or folder, or a delimited text file. None for anything else."""
    path = Path(source)
    if source in ("", "-") or hints.sheet is not None or not (path.is_file() or path.is_dir()):
        return None
    if (table := parquet_at(path)) is not None:
        sheets = table.pieces(PIECE_BYTES, remarks)
        return Pieces(
            table.source, sheets, lambda sheet: table.typed(sheet, remarks), table.typed_column
        )
    if path.is_dir() or (text := stream_text(path, hints.encoding, PIECE_BYTES)) is None:
        return None
    (blocks, encoding), name = text, printable(path.name)
    head = next(blocks)
    if text_format(head, hints) != "delimited" or arrays.array_format(Content(name, head, "text")):
        return None
    grids = read_delimited_in_pieces(chain([head], blocks), name, encoding, hints.separator)
    known = hints.recipe.names if hints.recipe else ()
    sheets = find_table_in_pieces(grids, hints.header, known, remarks)
    return Pieces(
        name,
        sheets,
        lambda sheet: replace(with_tags(sheet), folder=path.parent),
        lambda sheet, place: with_tags(replace(sheet, columns=[sheet.columns[place]])),
    )


def check_stored_size(source: str) -> None:
    """Refuse a Parquet file that says it is too large, before its bytes are loaded."""
    if (path := Path(source)).is_file() and (table := parquet_at(path)) is not None:
        table.check_stored_size()
