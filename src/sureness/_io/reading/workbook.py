"""Excel and ODS workbooks, as a grid of text cells."""

import io

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sureness._core.errors import InputError
from sureness._io.reading import limits
from sureness._io.reading.names import find_name
from sureness._io.reading.remarks import phrase, quoted, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content, refusing

_ODS = b"vnd.oasis.opendocument"


def read_workbook(content: Content, wanted: str | None) -> Sheet:
    """Read the `wanted` sheet, or else the visible one with the most cells."""
    with refusing(content.name, "a workbook", CalamineError, OSError, ValueError, OverflowError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        if wanted is not None:
            names = [book.sheet_names[find_name(wanted, book.sheet_names, "sheet", "sheet")]]
        merges = _ODS not in content.data[:200]  # the library can't tell those of ODS
        sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
        if sheet is None or sheet.start is None:
            where = content.name if wanted is None else f"The sheet {quoted(names[0])}"
            raise InputError(f"{where} is empty.")
        limits.check_shape(sheet.height, sheet.width, content.name)
        # One stray cell far below the table leaves up to a million empty rows in between.
        filled = {
            number: row
            for number, row in enumerate(sheet.to_python(), sheet.start[0] + 1)
            if row.count("") < len(row)
        }
        for (top, left), (bottom, right) in (merges and sheet.merged_cell_ranges) or ():
            # A cell that is merged down a column holds for each of its rows.
            if left == right and top + 1 in filled and 0 <= left - sheet.start[1] < sheet.width:
                for number in filled.keys() & range(top + 2, bottom + 2):
                    filled[number][left - sheet.start[1]] = filled[top + 1][left - sheet.start[1]]
    largest = ", the largest of {names}[ (`--sheet`)]" * (len(names) > 1)
    form = phrase("the sheet {name}" + largest, name=quoted(sheet.name), names=some(names))
    columns = [_column(values) for values in zip(*filled.values(), strict=True)]
    return Sheet(content.name, columns, np.array(list(filled), np.intp), form, hides_errors=True)


def _column(values: tuple[object, ...]) -> SheetColumn:
    cells = pa.array([_spelled(value) for value in values], pa.string())
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    return SheetColumn(cells, declared="point" if has_fractions else None)


def _spelled(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).upper() if isinstance(value, bool) else str(value)
