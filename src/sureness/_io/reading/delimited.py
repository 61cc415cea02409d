"""CSV, TSV and space-aligned text, as a grid of text cells."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array, IntArray
from sureness._io.reading import limits
from sureness._io.reading.decoding import NOT_TEXT
from sureness._io.reading.remarks import Remarks, phrase
from sureness._io.reading.sheet import Cells, Sheet, SheetColumn
from sureness._io.reading.source import refusing

_WORDS = {"\t": "tab", "|": "bar", ";": "semicolon", ",": "comma", " ": "space"}
_QUOTED = r'"(?<![^\s,;|]")[^"]*+(?:""[^"]*+)*+"'
# Text that holds a comma or a space but is one cell: 1,5 among other cells, or a name of two words.
_ONE_CELL = re.compile(
    r"(?<![^\s;|])(?!^[^\s;|]*+$)[-+(]?(\d[\d.]*+,\d++|\d{1,3}(,\d{3})++(\.\d++)?)[-)%]?(?![^\s;|])"
    r"|^[^\W\d][\w.-]*+ [^\W\d][\w.-]*+$"
)
_MARKUP = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*<(\?xml|!doctype|html|table)', re.IGNORECASE)
_NO_SEPARATOR = "\x1f"
_BLOCK = 2**18


def read_delimited(
    data: bytes, source: str, encoding: str, separator: str | None, remarks: Remarks
) -> Sheet:
    """Split UTF-8 text into cells. Every line is a row, so rows keep their numbers."""
    if _MARKUP.match(data, 0, 200):
        raise InputError(f"{source} is JSON, XML or HTML. Save the table as CSV or JSON Lines.")
    if 3 * data.count(0, 0, 200) > min(len(data), 200):
        advice = 'If it is UTF-16, pass `--encoding utf-16-le` or `utf-16-be|"utf-16-be"`.'
        raise refusal(NOT_TEXT + advice, file=source, encoding=encoding)
    separator = _sniffed(_table_lines(data)) if separator is None else _named(separator)
    data = _without_padding(data, separator)
    counts = [line.count(separator) + 1 for line in _first_lines(data)] or [1]
    typical = Counter(counts[len(counts) // 3 :])
    width = max(typical, key=lambda count: (typical[count], count))
    widest = min(max(counts), 2 * width + 10)
    lines = _count_lines(data)
    limits.check_shape(lines, width, source)
    form = "CSV (is a quote left open, or a row past the limit of 1 MB?)"
    with refusing(source, form, pa.ArrowException, csv.Error):
        columns, uneven = _split(data, separator, width)
    lengths = np.full(len(columns[0]) + len(uneven), width)
    if uneven:
        columns = _merged(columns, uneven, lengths, widest)
    word = _WORDS.get(separator, repr(separator))
    kind = "one column of" if separator == _NO_SEPARATOR else f"{word}-separated"
    told = phrase("{kind} text[ (`--separator`)]", kind=kind)
    if not encoding.startswith("utf-8"):
        told = phrase("{kind} text[ (`--separator`, `--encoding`)]", kind=f"{kind} {encoding}")
    cells, rows = list(map(SheetColumn, columns)), np.arange(1, len(lengths) + 1)
    sheet = Sheet(source, cells, rows, told, separator=separator, lengths=lengths)
    if lines > len(lengths):
        _check_quotes(sheet, separator, width, data.count(b'"') % 2 == 1, remarks)
    return sheet


def _named(separator: str) -> str:
    by_word = {word: mark for mark, word in _WORDS.items()} | {"\\t": "\t"}
    mark = by_word.get(separator.lower(), separator)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        rule = "`--separator|separator` must be one character, tab or space; got {got}."
        raise refusal(rule, got=repr(separator))
    return mark


def _first_lines(data: bytes) -> list[str]:
    """Return the first lines that hold something, with quoted cells masked."""
    for size in (2**16, 2**19, 2**22, 2**24):
        text = re.sub(_QUOTED, "~", data[:size].decode(errors="ignore"))
        lines = [line for line in text.replace("\r", "\n").split("\n") if line.strip(" \t,;|")]
        if size >= len(data):
            break
        lines = lines[:-1] or lines
        if len(lines) >= 20 or (len(lines) >= 5 and size >= 2**22):
            break
    return lines[:1000]


def _table_lines(data: bytes) -> list[str]:
    """Return a few typical rows of the table, without titles, odd rows or the cells' own marks."""
    lines = _first_lines(data)
    lines = lines[len(lines) // 3 :]
    enough = 20 if sum(map(len, lines[:20])) < 100_000 else 3
    lines = [_outline(line) for line in lines[:enough]]
    commonest = max("\t|;,", key="".join(lines).count)
    by_length = defaultdict(list)
    for line in lines:
        by_length[line.count(commonest) or -line.count(" ")].append(line)
    return max(by_length.values(), key=len, default=[])


def _outline(line: str) -> str:
    line = re.sub("['\"]", "", _ONE_CELL.sub("0", line.strip(" ")))
    is_aligned = re.search(r"\d  +[-+.\d]", line)
    return re.sub("[ \t]+" if is_aligned else " +", " ", line)


def _sniffed(lines: list[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_WORDS)
    try:
        return sniffer.sniff("\n".join(lines), "".join(_WORDS)).delimiter
    except csv.Error:  # how the sniffer says that there is one column
        return _NO_SEPARATOR


def _without_padding(data: bytes, separator: str) -> bytes:
    """Remove the spaces that would pass for empty cells, or hide an opening quote."""
    keep_quoted = f"({_QUOTED})|".encode()
    if separator == " ":
        data = b"\n" + data.replace(b"\r\n", b"\n").translate(bytes.maketrans(b"\r\t", b"\n "))
        data = re.sub(keep_quoted + rb"(?<= ) +", rb"\1", data + b"\n")
        for margin in (b"\n ", b" \n", b"\n# "):  # NumPy writes "# " before a header
            data = data.replace(margin, b"\n")
        return data[1:-1]
    mark = separator.encode()
    if b'"' in data and any(
        ((block[1:] == ord('"')) & (block[:-1] == ord(" "))).any() for block in _blocks(data, 1)
    ):
        return re.sub(keep_quoted + rb'(?<=%b) +(?=")' % re.escape(mark), rb"\1", data)
    return data


def _blocks(data: bytes, overlap: int = 0) -> Iterator[Array]:
    """Yield the bytes in arrays, which NumPy scans several times quicker than `bytes` does."""
    codes = np.frombuffer(data, dtype=np.uint8)
    return (codes[start : start + _BLOCK + overlap] for start in range(0, len(codes), _BLOCK))


def _count_lines(data: bytes) -> int:
    end = max(b"\n\r", key=data[:_BLOCK].count)
    ends = sum(int(np.count_nonzero(block == end)) for block in _blocks(data))
    return ends + (not data.endswith((b"\n", b"\r")))


def _split(data: bytes, separator: str, width: int) -> tuple[list[Cells], dict[int, list[str]]]:
    """Return the rows of `width` cells as columns, and all other rows by position."""
    others: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        others[row.number - 1] = row.text
        return "skip"

    names, has_quotes = [str(place) for place in range(width)], b'"' in data
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data or b"\n"),
        pyarrow.csv.ReadOptions(
            use_threads=False, column_names=names, block_size=max(2**20, min(width << 11, 2**28))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if has_quotes else False,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    uneven = {row: next(csv.reader([text], delimiter=separator)) for row, text in others.items()}
    return table.columns, uneven


def _merged(
    columns: list[Cells], uneven: dict[int, list[str]], lengths: IntArray, widest: int
) -> list[Cells]:
    """Put the rows of another length back in their places, and record their `lengths`."""
    width, even = len(columns), len(columns[0])
    for position, cells in uneven.items():
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        lengths[position] = len(cells)
    is_uneven = np.zeros(len(lengths), dtype=bool)
    is_uneven[list(uneven)] = True
    order = pa.array(np.where(is_uneven, even + is_uneven.cumsum(), (~is_uneven).cumsum()) - 1)
    blank = pa.chunked_array([pa.repeat("", even)])
    merged = []
    for place, column in enumerate(columns + [blank] * (min(widest, lengths.max()) - width)):
        more = [cells[place] if place < len(cells) else "" for cells in uneven.values()]
        merged.append(pa.concat_arrays([*column.chunks, pa.array(more)]).take(order))
    return merged


def _check_quotes(
    sheet: Sheet, separator: str, width: int, unpaired: bool, remarks: Remarks
) -> None:
    """Look for a cell that swallowed whole rows, as a stray quote makes it do."""
    cell = rf"[^\r\n\x{ord(separator):02x}]*"
    row = rf"[\r\n]({cell}\x{ord(separator):02x}){{{min(width - 1, 500)}}}"
    for column in sheet.columns:
        found = pc.index(pc.match_substring_regex(column.cells, row), True).as_py()
        if found >= 0:
            text = (
                "A quote in row {row} of {file} opens a cell that runs on over what look like "
                "further rows.[ Close the quote, or remove it.]"
            )
            if unpaired:
                raise refusal(text, row=sheet.rows[found], file=sheet.source)
            remarks.warn("open-quote", text, row=sheet.rows[found], file=sheet.source)
            return
