"""Find the table in a grid: below its titles, above its totals, without its empty rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class _Heading:
    """The header's cells and their number, if there is one, and the columns' names by place."""

    cells: list[str] | None
    length: int | None
    names: dict[int, str]


def find_table(grid: Sheet, header: int | None, known: Sequence[str], remarks: Remarks) -> Sheet:
    """Return the named columns and the rows of data.

    `header` is the header's row number, 0 for none, or None to find it, helped by `known` names.
    """
    return _first_piece(grid, header, known, remarks, is_last=True)[0]


def find_table_in_pieces(
    grids: Iterator[Sheet], header: int | None, known: Sequence[str], remarks: Remarks
) -> Iterator[Sheet]:
    """Yield a long table's pieces. The first shows the header, and the last any totals."""
    grid, following = next(grids), next(grids, None)
    first, heading = _first_piece(grid, header, known, remarks, is_last=following is None)
    yield first
    while following is not None:
        grid, following = following, next(grids, None)
        if (table := _later_piece(grid, heading, remarks, is_last=following is None)) is not None:
            yield replace(table, form=first.form, header=first.header)


def _first_piece(
    grid: Sheet, header: int | None, known: Sequence[str], remarks: Remarks, *, is_last: bool
) -> tuple[Sheet, _Heading]:
    filled = _filled_rows(grid)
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
    start = start if named is None else _below_units(grid, rows, start, remarks)
    stop = _above_totals(grid, rows, start, remarks) if is_last else len(rows.positions)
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
    names = _check_lengths(table, cleaned(pa.array(cells)).to_pylist(), length, remarks)
    places = _used_places(table, names, named is not None, remarks)
    spelled = [names[place] for place in places]
    spelled[0] = spelled[0].removeprefix("# ")
    unique = dict(zip(places, unique_names(spelled, table.source, remarks), strict=True))
    table = replace(table, form=form, header="absent" if named is None else "named")
    return _with_names(table, unique), _Heading(None if named is None else cells, length, unique)


def _later_piece(
    grid: Sheet, heading: _Heading, remarks: Remarks, *, is_last: bool
) -> Sheet | None:
    if not len(body := _filled_rows(grid)):
        return None
    if is_last:
        rows = Preview(grid, body)
        body = body[body <= rows.positions[_above_totals(grid, rows, 0, remarks) - 1]]
    cells = heading.cells or []
    width = max(len(cells), len(grid.columns), max(heading.names) + 1)
    blank = SheetColumn(pa.repeat("", len(grid.rows)))
    grid = replace(grid, columns=[*grid.columns, *[blank] * (width - len(grid.columns))])
    cells = [*cells, *[""] * (width - len(cells))]
    if heading.cells is not None:
        body = _without_repeats(grid, body, cells, remarks)
    table = grid.take(body)
    names = _check_lengths(table, cleaned(pa.array(cells)).to_pylist(), heading.length, remarks)
    if set(_used_places(table, names, heading.cells is not None, remarks)) - set(heading.names):
        raise InputError(
            f"From about row {table.rows[0]} on, {table.source} fills a column that has no name, "
            "and is empty before. Name every column in a header."
        )
    return _with_names(table, heading.names)


def _with_names(table: Sheet, names: dict[int, str]) -> Sheet:
    columns = [replace(table.columns[place], name=name) for place, name in names.items()]
    return replace(table, columns=columns)


def _filled_rows(grid: Sheet) -> IntArray:
    blank = _rows_reading(grid, [""] * len(grid.columns), 0, len(grid.rows))
    return np.delete(np.arange(len(grid.rows)), blank)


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


def _below_units(grid: Sheet, rows: Preview, start: int, remarks: Remarks) -> int:
    """Return where the data starts, below any units that follow the header."""
    last = min(start + 3, len(rows.positions) - 1)
    while start < last and rows.is_units_row(start):
        _leave_out(grid, rows, start, "a units row", remarks)
        start += 1
    return start


def _above_totals(grid: Sheet, rows: Preview, start: int, remarks: Remarks) -> int:
    """Return where the data stops, above any totals and footnotes."""
    stop, several = len(rows.positions), rows.used.sum() > 1
    summed_up = any(map(_SUMMARY.match, rows.text[-6:][rows.novel[-6:]]))
    summary = _STATISTIC if summed_up else _SUMMARY
    for row in range(stop - 1, max(start, stop - TAIL), -1):
        first = int(np.argmax(rows.filled[row]))
        alone = rows.filled[row].sum() == 1 or (rows.for_data[row] == 0 and rows.numeric.any())
        prose = grid.separator == " " and rows.for_header[row] > rows.for_data[row]
        if any(map(summary.match, rows.text[row, rows.novel[row]])) and rows.numeric.any():
            _leave_out(grid, rows, row, "a totals row", remarks)
        elif rows.novel[row, first] and (prose or (several and alone and not rows.bare_text[row])):
            _leave_out(grid, rows, row, "a footnote", remarks)
        else:
            break
        stop = row
    return stop


def _leave_out(grid: Sheet, rows: Preview, row: int, what: str, remarks: Remarks) -> None:
    cells = FromRows(some(rows.text[row, rows.filled[row]], 3))
    looks = "Row {n} of {file} ({cells}) looks like {what} and is left out."
    number = grid.rows[rows.positions[row]]
    remarks.warn("rows-left-out", looks, n=number, file=grid.source, cells=cells, what=what)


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


def _used_places(table: Sheet, cells: list[str], has_header: bool, remarks: Remarks) -> list[int]:
    """Return the table's columns. One without a name that holds nothing, or remarks, is none."""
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
    # Without a header a column's number is its name, so the empty ones in between count.
    return kept if has_header else list(range(kept[0], kept[-1] + 1))
