"""Find the table in a grid: below its titles, above its totals, without its empty rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.notices import FromRows
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._io.reading.cells import TOTAL, among, cleaned, trimmed
from sureness._io.reading.header import TAIL, Preview
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.sheet import Sheet, SheetColumn

_SUMMARY = re.compile(rf"{TOTAL}|^(average|avg|mean|median|st(d|andard)?\.? ?dev\w*)[:.]?$")
# These may be a row's name, unless they stand beside such a summary.
_STATISTIC = re.compile(rf"{_SUMMARY.pattern}|^((min|max)(imum)?|count|n|std?|sd|variance)[:.]?$")


def find_table(grid: Sheet, header: int | None, known: Sequence[str], remarks: Remarks) -> Sheet:
    """Return the named columns and the rows of data.

    `header` is the header's row number, 0 for none, or None to find it, helped by `known` names.
    """
    blank = _rows_reading(grid, [""] * len(grid.columns), 0, len(grid.rows))
    filled = np.delete(np.arange(len(grid.rows)), blank)
    if not len(filled):
        raise InputError(f"{grid.source} is empty.")
    if header:
        if header not in grid.rows[filled]:
            absent = "`--header|header`: row {row} of {file} is empty or past the end."
            raise refusal(absent, row=header, file=grid.source)
        filled = filled[grid.rows[filled] >= header]
    rows = Preview(grid, filled)
    named = rows.header(known) if header is None else 0 if header else None
    start = rows.first_data_row() if named is None else named + 1
    titles = grid.rows[rows.positions[: start if named is None else named]]
    start, stop = _between_asides(grid, rows, start, named is not None, remarks)
    if start >= stop:
        raise InputError(f"{grid.source} has a header but no rows of data.")
    first, last = filled.searchsorted(rows.positions[[start, stop - 1]])
    body = filled[first : last + 1]
    cells, length = [""] * len(grid.columns), None
    form = phrase("{grid}, no header[ (`--header`)]", grid=grid.form)
    if named is not None:
        at = int(rows.positions[named])
        cells = [column.cells[at].as_py() for column in grid.columns]
        length = None if grid.lengths is None else int(grid.lengths[at])
        form = phrase("{grid}, header in row {n}[ (`--header`)]", grid=grid.form, n=grid.rows[at])
        body = _without_repeats(grid, body, cells, remarks)
    if len(titles):
        form = phrase("{table}, {rows} skipped", table=form, rows=rows_named(titles))
        if named is None:
            unfit = "Left out {rows} of {file}, which fit neither as a header nor as data."
            advice = "[ If the columns are misread, see `--header` and `--separator`.]"
            remarks.warn("rows-left-out", unfit + advice, rows=rows_named(titles), file=grid.source)
    table = grid.take(body)
    cells = _check_lengths(table, cleaned(pa.array(cells)).to_pylist(), length, remarks)
    columns = _named_columns(table, cells, named is not None, remarks)
    return replace(table, columns=columns, form=form, header="absent" if named is None else "named")


def _is_blank(column: SheetColumn) -> bool:
    return not column.cells[0].as_py().strip() and not len(_filled(column))


def _filled(column: SheetColumn) -> IntArray:
    return np.flatnonzero(~among(trimmed(column.cells), [""]))


def _rows_reading(grid: Sheet, cells: list[str], start: int, stop: int) -> IntArray:
    """Return the rows with just these cells, ruling rows out column by column."""
    found = None
    for column, cell in zip(grid.columns, cells, strict=True):
        part = column.cells[start:stop]
        same = np.flatnonzero(among(part if cell else trimmed(part), [cell])) + start
        found = same if found is None else np.intersect1d(found, same, assume_unique=True)
        if len(found) == 0:
            break
        start, stop = found[0], found[-1] + 1
    return np.asarray(found)


def _between_asides(
    grid: Sheet, rows: Preview, start: int, has_header: bool, remarks: Remarks
) -> tuple[int, int]:
    """Return where the data starts below any units, and stops above any totals and footnotes."""
    asides, stop, several = dict[int, str](), len(rows.positions), rows.used.sum() > 1
    while has_header and len(asides) < 3 and start < stop - 1 and rows.is_units_row(start):
        asides[start], start = "a units row", start + 1
    summed_up = any(map(_SUMMARY.match, rows.text[-6:][rows.novel[-6:]]))
    summary = _STATISTIC if summed_up else _SUMMARY
    for row in range(stop - 1, max(start, stop - TAIL), -1):
        first = int(np.argmax(rows.filled[row]))
        alone = rows.filled[row].sum() == 1 or (rows.for_data[row] == 0 and rows.numeric.any())
        prose = grid.separator == " " and rows.for_header[row] > rows.for_data[row]
        if any(map(summary.match, rows.text[row, rows.novel[row]])) and rows.numeric.any():
            asides[row], stop = "a totals row", row
        elif rows.novel[row, first] and (prose or (several and alone and not rows.bare_text[row])):
            asides[row], stop = "a footnote", row
        else:
            break
    for row, what in asides.items():
        cells, number = FromRows(some(rows.text[row, rows.filled[row]], 3)), rows.positions[row]
        looks = "Row {n} of {file} ({cells}) looks like {what} and is left out."
        remarks.warn(
            "rows-left-out", looks, n=grid.rows[number], file=grid.source, cells=cells, what=what
        )
    return start, stop


def _without_repeats(grid: Sheet, body: IntArray, header: list[str], remarks: Remarks) -> IntArray:
    """Leave out the copies of the header that joining files leaves."""
    repeats = _rows_reading(grid, header, body[0], body[-1] + 1)
    if len(repeats) == 0 or len(repeats) == len(body) or len(grid.columns) == 1:
        return body
    repeat = "Left out {rows} of {file}, a repeat of the header."
    remarks.warn("rows-left-out", repeat, rows=rows_named(grid.rows[repeats]), file=grid.source)
    return np.setdiff1d(body, repeats, assume_unique=True)


def _check_lengths(
    table: Sheet, names: list[str], header_length: int | None, remarks: Remarks
) -> list[str]:
    """Refuse rows with too many cells, warn of those with too few, and return aligned names."""
    if table.lengths is None:
        return names
    # Texts that have no label yet may be the commonest rows.
    counts = np.bincount(table.lengths)
    width = longest = max(range(2, len(counts)), key=counts.item, default=1)
    while width > 1 and not names[width - 1] and _is_blank(table.columns[width - 1]):
        width -= 1  # a separator at the end of each row
    lacks_a_name = header_length == width - 1 and not counts[:width].any()
    if lacks_a_name and len(table.columns[0].cells.unique()) == len(table.rows):
        names = ["", *names[:-1]]
        remarks.warn(
            "row-names",
            "The header of {file} is one cell shorter than the rows. The first column is taken to "
            "be the one without a name, as R and pandas write their row names.",
            file=table.source,
        )
    elif header_length is not None:
        longest = header_length if header_length < width else max(longest, header_length)
        width = max(place + 1 for place, name in enumerate(names) if name or place == 0)
    long, short = np.flatnonzero(table.lengths > longest), np.flatnonzero(table.lengths < width)
    wrong = np.union1d(long, short) if table.separator == " " else long
    if len(wrong):
        advice = {
            " ": "Between spaces, write a missing value as ? and quote text that has spaces.",
            "\t": "If tabs only align the columns, pass `--separator space`.",
        }.get(str(table.separator), "Quote any cell that holds {mark}.")
        others = f" (and so on in {counted(len(wrong) - 1, 'more row')})" if len(wrong) > 1 else ""
        has = f"{counted(table.lengths[wrong[0]], 'cell')}, but the table has"
        fault = f"Row {table.rows[wrong[0]]} of {table.source} has {has} {counted(width, 'column')}"
        raise refusal("{fault}. " + advice, fault=fault + others, mark=repr(table.separator))
    if len(short):
        fewer = "{file} has fewer than {n} cells in {rows}."
        fewer += " The last columns are taken to be the missing ones."
        where = rows_named(table.rows[short])
        remarks.warn("short-rows", fewer, file=table.source, n=width, rows=where)
    return names


def _named_columns(
    table: Sheet, cells: list[str], has_header: bool, remarks: Remarks
) -> list[SheetColumn]:
    """Name the columns. Those without a name that hold nothing, or only remarks, are no part."""
    kept = []
    for place, (column, cell) in enumerate(zip(table.columns, cells, strict=True)):
        if not cell and _is_blank(column):
            continue
        if cell or not has_header or 2 * len(filled := _filled(column)) >= len(table.rows):
            kept.append(place)
        else:
            text, row = FromRows(quoted(column.cells[filled[0]].as_py())), table.rows[filled[0]]
            left = (
                "Left out a mostly empty column of {file} that has no name, with {cell} in row {n}."
            )
            remarks.warn("columns-left-out", left, file=table.source, cell=text, n=row)
    if not kept:
        raise refusal(
            "No table was found in {file}. See `--header` and `--separator`.", file=table.source
        )
    if not has_header:  # a column's number is its name, so the empty ones in between count
        kept = list(range(kept[0], kept[-1] + 1))
    spelled = [cells[place] for place in kept]
    spelled[0] = spelled[0].removeprefix("# ")
    names = unique_names(spelled, table.source, remarks)
    return [replace(table.columns[at], name=name) for at, name in zip(kept, names, strict=True)]
