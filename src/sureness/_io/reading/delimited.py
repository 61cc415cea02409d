"""Lines of text as a grid of cells. CleverCSV finds the separator, and Arrow splits the rows."""

import csv
import re
from collections.abc import Iterator
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sureness._core.errors import InputError, refusal
from sureness._core.rows import IntArray
from sureness._io.reading import limits
from sureness._io.reading.header import PHRASE
from sureness._io.reading.remarks import phrase
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import refusing

_NONE = "\x1f"  # splits nothing
_MARKS = {"tab": "\t", "bar": "|", "semicolon": ";", "comma": ",", "space": " ", "none": _NONE}
_QUOTED = r'"(?<![^\s,;|]")[^"]*+(?:""[^"]*+)*+"'
# A mark before a label or a column's name. As punctuation, it would have a space after it.
_TIGHT_MARK = re.compile(r"\t|(?:[|;]|(?<!\d),|,(?!\d))(?=(?:[^\s,;|]+ ){0,2}[^\s,;|]*\w$)")
_ALIGNED_NUMBERS = r"^[^,;|]*?\d\.?  +[-+.\d]+  +[-+.\d][^,;|]*$"


def read_delimited(data: bytes, source: str, encoding: str, separator: str | None) -> Sheet:
    """Split UTF-8 text. An empty line is a row too, so rows keep their numbers."""
    line_count = _count_lines(data)
    limits.ROWS.check(line_count, source)
    splitter = _Splitter(data, line_count, source, encoding, separator)
    limits.check_shape(line_count, splitter.width, source)
    return splitter.grid(data, line_count)


def read_delimited_in_pieces(
    blocks: Iterator[bytes], source: str, encoding: str, separator: str | None
) -> Iterator[Sheet]:
    """Split text of any length as its first block shows. No piece is a mere remnant."""
    data, first_row = next(blocks), 1
    splitter = _Splitter(data, _count_lines(data), source, encoding, separator)
    limits.COLUMNS.check(splitter.width, source)
    block = next(blocks, b"")
    for following in blocks:  # the last block may be short, so it goes with the one before
        end = splitter.end_of_rows(data)
        if len(data) - end > 2 * splitter.longest_row:
            raise InputError(f"A row of {source} is past the limit of 1 MB.")
        if end:
            yield (grid := splitter.grid(data[:end], _count_lines(data[:end]), first_row))
            first_row += len(grid.rows)
        data, block = data[end:] + block, following
    yield splitter.grid(data + block, _count_lines(data + block), first_row)


class _Splitter:
    """Splits a file's text into cells, in the way that its first lines show."""

    def __init__(
        self, data: bytes, line_count: int, source: str, encoding: str, separator: str | None
    ) -> None:
        head = data[: 2**16 + 20 * min(len(data) // max(line_count, 1), 2**18)]
        masked, quoted = re.subn(_QUOTED + r"(?!\w)", "0", head.decode(errors="ignore"))
        lines = [line.strip(" ") for line in re.split("[\r\n]", masked) if line.strip(" \t,;|")]
        lines = lines[: -1 if len(head) < len(data) else None] or lines or [""]
        separator = _sniffed(lines[:100]) if separator is None else _named(separator)
        counts = _cell_counts(lines, separator)
        self.source, self.separator, self.width = source, separator, _usual(counts)
        self.widest = min(max(counts), 2 * self.width + 10)
        self.longest_row = _longest_row(self.width)
        self.is_padded = f"{separator} " in masked
        # Tabs and bare lines are mostly written without quoting, so a quote may be part of a text.
        self.may_be_bare = separator in ("\t", _NONE) and quoted < len(lines)
        word = {mark: word for word, mark in _MARKS.items()}.get(separator, repr(separator))
        kind = "one column of" if separator == _NONE else f"{word}-separated"
        self.form = phrase("{kind} text[ (`--separator`)]", kind=kind)
        if not encoding.startswith("utf-8"):
            template = "{kind} text[ (`--separator`, `--encoding`)]"
            self.form = phrase(template, kind=f"{kind} {encoding}")

    def grid(self, data: bytes, line_count: int, first_row: int = 1) -> Sheet:
        source, separator = self.source, self.separator
        if separator == " " or (self.is_padded and b' "' in data):
            data = _without_padding(data, separator)
        quoting = b'"' in data and not (self.may_be_bare and _stray_quote(data, separator))
        form = "CSV (is a row past the limit of 1 MB?)"
        with refusing(source, form, pa.ArrowException, csv.Error):
            table, lengths = _split(data, separator, quoting, self.width, self.widest)
        if quoting and len(table) < line_count and (row := _stray_quote(data, separator)):
            where = f"row {first_row + row - 1} of {source}"
            raise InputError(f"A quote in {where} is left open. Close it, or remove it.")
        columns, rows = list(map(SheetColumn, table.columns)), first_row + np.arange(len(table))
        return Sheet(source, columns, rows, self.form, separator=separator, lengths=lengths)

    def end_of_rows(self, data: bytes) -> int:
        """Return where the last whole row ends, which is not within a quoted cell."""
        end = last = _end_of_lines(data, len(data))
        while (start := _open_quote(data[:end], self.separator, self.is_padded)) is not None:
            if last - start > self.longest_row:  # it opens no cell, so `grid` is to judge it
                return last
            end = _end_of_lines(data, start)
        return end


def _end_of_lines(data: bytes, stop: int) -> int:
    """A carriage return at the very end may be half of a line end."""
    return 1 + max(data.rfind(b"\n", 0, stop), data.rfind(b"\r", 0, min(stop, len(data) - 1)))


def _longest_row(width: int) -> int:
    return max(2**20, width << 11)


def _count_lines(data: bytes) -> int:
    end, codes = max(b"\n\r", key=data[: 2**22].count), np.frombuffer(data, np.uint8)
    ends = (np.count_nonzero(codes[at : at + 2**18] == end) for at in range(0, len(data), 2**18))
    return int(sum(ends)) + (data[-1:] not in b"\r\n")


def _named(separator: str) -> str:
    mark = _MARKS.get(separator.lower(), separator.replace("\\t", "\t"))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        rule = "`--separator|separator` must be one character, tab, space or none; got {got}."
        raise refusal(rule, got=repr(separator))
    return mark


def _sniffed(lines: list[str]) -> str:
    """Return the separator. The spaces and commas of one text a line are none."""
    short = [line if len(line) < 400 else line[:200] + line[-200:] for line in lines]

    def most(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(re.search(pattern, line) is not None for line in short) > len(short)

    marks = [mark for mark in "\t|;, " if any(mark in line for line in short)] or [_NONE]
    found = marks[0]
    if len(marks) > 1:
        import clevercsv  # slow to import

        dialect = clevercsv.Detector().detect("\n".join(short).replace("\0", ""), marks)
        found = (dialect and dialect.delimiter) or _NONE
    counts = _cell_counts(lines, found)
    width = _usual(counts)
    is_ragged = 2 * counts[len(lines) // 3 :].count(width) <= len(lines) and most(PHRASE)
    is_ragged &= found == " " or not most(_TIGHT_MARK)
    are_words = most(r"[^\W\d]{2} ?[.!?]$") or (width == 2 and not most(r"\d"))
    is_text = width == 1 or is_ragged or (found == " " and are_words)
    if most(_ALIGNED_NUMBERS):
        return " "
    # Though texts are full of spaces and may have no label yet, the first line shows the table.
    if (mark := _TIGHT_MARK.search(lines[0])) and (is_text or found == " " or most("\t")):
        return mark[0]
    return _NONE if is_text else found


def _cell_counts(lines: list[str], separator: str) -> list[int]:
    return [len(line.split(None if separator == " " else separator)) for line in lines]


def _usual(counts: list[int]) -> int:
    """Return the commonest number of cells below the titles."""
    return max(mode(sorted(counts[len(counts) // 3 :], reverse=True)), 1)


def _without_padding(data: bytes, separator: str) -> bytes:
    """Remove the spaces that would pass for empty cells, or hide an opening quote."""
    padding = rf' (?<={re.escape(separator)} ) *(?=")'
    if separator == " ":  # NumPy writes "# " before a header
        data = data.replace(b"\t", b" ")
        padding = r"#(?<![^\r\n]#) +| (?:(?<![^ \r\n] ) *| *(?![^\r\n]))"
    return re.sub(f"({_QUOTED})|{padding}".encode(), rb"\1", data)


def _stray_quote(data: bytes, separator: str) -> int | None:
    """Return the row of the first cell that starts with a quote, but is no quoted cell."""
    if (start := _open_quote(data, separator)) is None:
        return None
    return len(re.sub(_QUOTED.encode(), b"x", data[:start] + b"x").splitlines())


def _open_quote(data: bytes, separator: str, is_padded: bool = False) -> int | None:
    """Return where that quote is. If the text `is_padded`, spaces may come before a quoted cell."""
    if b'"' not in data:
        return None
    mark = re.escape(separator) + r"\r\n"
    cell = rf'"(?:[^"]++|"")*+" *+(?![^{mark}])'
    if separator == "\t":  # line ends and tabs in one cell would be whole rows
        cell = r'(?="(?:[^"\t]++|"")*+"|"(?:[^"\r\n]++|"")*+")' + cell
    elif separator != _NONE:  # within one line, a quote takes no other row with it
        cell += r'|"(?:[^"\r\n]++|"")*+"'
    before = mark + " " * is_padded
    sound = re.match(rf'(?:[^"]++|(?<=[^{before}])"|{cell})*+'.encode(), data)
    return None if sound is None or sound.end() == len(data) else sound.end()


def _split(
    data: bytes, separator: str, quoting: bool, width: int, widest: int
) -> tuple[pa.Table, IntArray]:
    """Return the grid, and how many cells each row has. Arrow takes only rows of one `width`."""
    others: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        cells = next(csv.reader([row.text], delimiter=separator)) if quoting else None
        others[row.number - 1] = cells = cells or row.text.split(separator)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        return "skip"

    names = [str(place) for place in range(max(width, widest))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data or b"\n"),
        pyarrow.csv.ReadOptions(
            use_threads=False, column_names=names[:width], block_size=_longest_row(width)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoting else False,
            newlines_in_values=quoting,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    lengths = np.full(len(table) + len(others), width)
    if not others:
        return table, lengths
    lengths[list(others)] = list(map(len, others.values()))
    rest = {
        name: [cells[place] if place < len(cells) else None for cells in others.values()]
        for place, name in enumerate(names[: lengths.max()])
    }
    table = pa.concat_tables([table, pa.table(rest)], promote_options="default")
    order = np.argsort(np.r_[np.delete(np.arange(len(lengths)), list(others)), list(others)])
    return pa.table(
        [cells.take(order).fill_null("") for cells in table.columns], table.column_names
    ), lengths
