"""Find the table in a grid: below its titles, above its totals, without its empty rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.errors import InputError, refusal
from sureness._core.notices import FromRows
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._io.reading.cells import TOTAL, among, cleaned, trimmed
from sureness._io.reading.header import find_header, first_data_row, is_units_row
from sureness._io.reading.names import unique_names
from sureness._io.reading.preview import TAIL, Preview, preview
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.sheet import Sheet, SheetColumn

_SUMMARY = re.compile(rf"{TOTAL}|^(average|avg|mean|median)[:.]?$")


def find_table(grid: Sheet, header: int | None, known: Sequence[str], remarks: Remarks) -> Sheet:
    """Return the named columns and the rows of data.

    `header` is the header's row number, 0 for none, or None to find it, helped by `known` names.
    """
    blank = _rows_reading(grid, [""] * len(grid.columns), trim=True)
    filled = np.delete(np.arange(len(grid.rows)), blank)
    if not len(filled):
        raise InputError(f"{grid.source} is empty.")
    if header:
        if header not in grid.rows[filled]:
            absent = "`--header|header`: row {row} of {file} is empty or past the end."
            raise refusal(absent, row=header, file=grid.source)
        filled = filled[grid.rows[filled] >= header]
    rows = preview(grid, filled)
    named = find_header(grid, rows, known) if header is None else 0 if header else None
    start = first_data_row(grid, rows) if named is None else named + 1
    titles = grid.rows[rows.positions[: start if named is None else named]]
    if named is not None:
        start = _below_units(grid, rows, start, remarks)
    stop = _above_footers(grid, rows, start, remarks)
    if start >= stop:
        raise InputError(f"{grid.source} has a header but no rows of data.")
    body = filled[(filled >= rows.positions[start]) & (filled <= rows.positions[stop - 1])]
    cells = [""] * len(grid.columns)
    if named is None:
        form = phrase("{grid}, no header[ (`--header`)]", grid=grid.form)
    else:
        cells = _row(grid, rows.positions[named])
        number = grid.rows[rows.positions[named]]
        form = phrase("{grid}, header in row {row}[ (`--header`)]", grid=grid.form, row=number)
        body = _without_repeats(grid, body, cells, remarks)
    if len(titles):
        form = phrase("{table}, {rows} skipped", table=form, rows=rows_named(titles))
        if named is None:
            unfit = "Left out {rows} of {file}, which fit neither as a header nor as data."
            advice = "[ If the columns are misread, see `--header` and `--separator`.]"
            remarks.warn("rows-left-out", unfit + advice, rows=rows_named(titles), file=grid.source)
    table = grid.take(body)
    cells = cleaned(pa.array(cells)).to_pylist()
    if grid.lengths is not None:
        header_length = None if named is None else int(grid.lengths[rows.positions[named]])
        cells = _check_lengths(table, cells, header_length, remarks)
    columns = _named_columns(table, cells, named is not None, remarks)
    return replace(table, columns=columns, form=form, header="absent" if named is None else "named")


def is_blank(column: SheetColumn) -> bool:
    """Tell whether a column of text has nothing in it."""
    return not column.cells[0].as_py().strip() and _count_filled(column) == 0


def _count_filled(column: SheetColumn) -> int:
    return int((~among(trimmed(column.cells), [""])).sum())


def _row(grid: Sheet, position: int) -> list[str]:
    return [column.cells[int(position)].as_py() for column in grid.columns]


def _rows_reading(grid: Sheet, cells: list[str], *, trim: bool, start: int = 0) -> IntArray:
    """Return the rows with just these cells, ruling rows out column by column."""
    found = np.arange(start, len(grid.rows))
    for column, cell in zip(grid.columns, cells, strict=True):
        part = column.cells[found[0] : found[-1] + 1]
        part = part if len(part) == len(found) else part.take(found - found[0])
        found = found[pc.equal(trimmed(part) if trim else part, cell).to_numpy(False)]
        if len(found) == 0:
            break
    return found


def _below_units(grid: Sheet, rows: Preview, start: int, remarks: Remarks) -> int:
    for row in range(start, min(start + 3, len(rows.positions) - 1)):
        if rows.used.sum() == 1 or not is_units_row(rows, row):
            break
        _warn_of_row(grid, rows, row, "a units row", remarks)
        start = row + 1
    return start


def _above_footers(grid: Sheet, rows: Preview, start: int, remarks: Remarks) -> int:
    stop = len(rows.positions)
    for row in range(stop - 1, max(start, stop - TAIL), -1):
        first = int(np.argmax(rows.filled[row]))
        alone = rows.filled[row].sum() == 1 and rows.used.sum() > 1
        wordy = rows.for_data[row] == 0 and rows.numeric.any() and rows.used.sum() > 1
        prose = grid.separator == " " and rows.for_header[row] > rows.for_data[row]
        if any(map(_SUMMARY.match, rows.text[row, rows.novel[row]])) and rows.numeric.any():
            what = "a totals row"
        elif rows.novel[row, first] and (alone or wordy or prose):
            what = "a footnote"
        else:
            break
        _warn_of_row(grid, rows, row, what, remarks)
        stop = row
    return stop


def _warn_of_row(grid: Sheet, rows: Preview, row: int, what: str, remarks: Remarks) -> None:
    cells = FromRows(some(rows.text[row, rows.filled[row]], 3))
    number = grid.rows[rows.positions[row]]
    looks = "Row {row} of {file} ({cells}) looks like {what} and is left out."
    remarks.warn("rows-left-out", looks, row=number, file=grid.source, cells=cells, what=what)


def _without_repeats(grid: Sheet, body: IntArray, header: list[str], remarks: Remarks) -> IntArray:
    """Leave out the copies of the header that joining files leaves."""
    repeats = _rows_reading(grid, header, trim=False, start=body[0])
    repeats = repeats[repeats <= body[-1]]
    if len(repeats) == 0 or len(repeats) == len(body) or len(grid.columns) == 1:
        return body
    repeat = "Left out {rows} of {file}, a repeat of the header."
    remarks.warn("rows-left-out", repeat, rows=rows_named(grid.rows[repeats]), file=grid.source)
    return np.setdiff1d(body, repeats, assume_unique=True)


def _check_lengths(
    table: Sheet, names: list[str], header_length: int | None, remarks: Remarks
) -> list[str]:
    """Refuse rows with too many cells, warn of those with too few, and return aligned names."""
    assert table.lengths is not None
    width = int(np.bincount(table.lengths).argmax())
    while width > 1 and not names[width - 1] and is_blank(table.columns[width - 1]):
        width -= 1  # a separator at the end of each row
    longest = max(width, int(np.bincount(table.lengths).argmax()))
    if header_length == width - 1 and len(table.columns[0].cells.unique()) == len(table.rows):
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
        if not cell and is_blank(column):
            continue
        if has_header and not cell and 2 * _count_filled(column) < len(table.rows):
            first = int(np.argmin(among(trimmed(column.cells), [""])))
            text, row = FromRows(quoted(column.cells[first].as_py())), table.rows[first]
            left = (
                "Left out a mostly empty column of {file} that has no name, with {cell} in row {n}."
            )
            remarks.warn("columns-left-out", left, file=table.source, cell=text, n=row)
        else:
            kept.append(place)
    if not kept:
        raise refusal(
            "No table was found in {file}. See `--header` and `--separator`.", file=table.source
        )
    if not has_header:  # a column's number is its name, so the empty ones in between count
        kept = list(range(kept[0], kept[-1] + 1))
    spelled = [cells[place] for place in kept]
    spelled[0] = spelled[0].removeprefix("# ")
    names = unique_names(spelled, table.source, remarks)
    return [
        SheetColumn(table.columns[place].cells, name, table.columns[place].declared)
        for place, name in zip(kept, names, strict=True)
    ]
