"""Arrow's typed columns, as Parquet and JSON Lines give them, made into a sheet's."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.errors import InputError
from sureness._io.reading import limits
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sheet import Cells, SheetColumn, joined


def typed_columns(
    name: str, kind: pa.DataType, cells: Cells, source: str, remarks: Remarks
) -> list[SheetColumn]:
    """Return one column, or one for each part of a vector or a record, or none with a warning."""
    about = f"Column {quoted(name)} of {source}"
    try:
        if pa.types.is_struct(kind):
            fields = zip(kind, joined(cells).flatten(), strict=True)
            return [
                c
                for f, part in fields
                for c in typed_columns(f"{name}.{f.name}", f.type, part, source, remarks)
            ]
        if (
            _is_list(kind)
            and _is_number(kind.value_type)
            and (parts := list(_parts(name, joined(cells), about)))
        ):
            return parts
        return [_column(name, kind, cells)]
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        holds = "{column} holds {kind}, neither numbers nor text, and is left out."
        remarks.warn("columns-left-out", holds, column=about, kind=quoted(kind))
        return []


def _is_list(kind: pa.DataType) -> bool:
    return (
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _parts(name: str, cells: Cells, about: str) -> Iterator[SheetColumn]:
    """Yield `name[0]`, `name[1]` and so on. Lists of many lengths are no vector."""
    lengths = pc.fill_null(pc.list_value_length(cells), 0).to_numpy()
    present, width = lengths > 0, int(lengths.max(initial=0))
    usual = int(np.median(lengths[present])) if width else 0
    if 0 < (odd := np.count_nonzero(present & (lengths != usual))) < 0.1 * len(lengths):
        place = int(np.argmax(present & (lengths != usual)))
        raise InputError(
            f"{about} has vectors of {usual:,} numbers, but {lengths[place]:,} at position {place}."
        )
    if width and not odd:
        limits.check_shape(len(lengths), width, about)
        values = np.full((width, len(lengths)), np.nan)
        flat = cells.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        values[:, present] = flat.reshape(-1, width).T
        yield from (SheetColumn(pa.array(part), f"{name}[{n}]") for n, part in enumerate(values))


def _column(name: str, kind: pa.DataType, cells: Cells) -> SheetColumn:
    if _is_number(kind):
        # In one piece, floats become features without a second copy.
        return SheetColumn(
            cells.chunk(0) if getattr(cells, "num_chunks", 0) == 1 else joined(cells), name
        )
    text = pc.fill_null(cells.cast(pa.string()), "")
    if pa.types.is_dictionary(kind):
        return SheetColumn(text, name, "categories")
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return SheetColumn(text, name, "text")
    return SheetColumn(text, name, "point" if pa.types.is_decimal(kind) else None)
