"""Arrow's typed columns, as Parquet and JSON give them, made into a sheet's."""

import hashlib
import io
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sureness._core.errors import InputError
from sureness._io.reading import limits
from sureness._io.reading.names import LABEL_NAMES
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sheet import Cells, SheetColumn, joined

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_MOST_NUMBERED_TAGS = 20


def typed_columns(name: str, cells: Cells, source: str, remarks: Remarks) -> list[SheetColumn]:
    """Return one column, or one for each part of a vector or a record, or none with a warning."""
    kind, about = cells.type, f"Column {quoted(name)} of {source}"
    if isinstance(kind, pa.FixedShapeTensorType):
        return typed_columns(name, joined(cells).storage, source, remarks)
    if pa.types.is_struct(kind):
        parts = dict(zip(kind.names, joined(cells).flatten(), strict=True))
        if parts.keys() == {"bytes", "path"} and parts["bytes"].null_count < len(cells):
            return typed_columns(name, parts["bytes"], source, remarks)  # as Hugging Face has files
        return [c for n in parts for c in typed_columns(f"{name}.{n}", parts[n], source, remarks)]
    if _is_number(kind):  # in one piece, floats become features without a second copy
        is_whole = getattr(cells, "num_chunks", 0) == 1
        return [SheetColumn(cells.chunk(0) if is_whole else joined(cells), name)]
    if kind in (pa.binary(), pa.large_binary()) and _image_suffix(pc.first(cells).as_py()):
        limits.IMAGES.check(len(cells), about)
        return [
            SheetColumn(pa.array([_image_file(cell.as_py()) for cell in cells]), name, "images")
        ]
    try:
        if isinstance(kind, _LISTS):
            return _of_lists(name, joined(cells), about)
        text = pc.fill_null(cells.cast(pa.string()), "")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        holds = "{column} holds {kind}, neither numbers nor text, and is left out."
        remarks.warn("columns-left-out", holds, column=about, kind=quoted(kind))
        return []
    if pa.types.is_dictionary(kind):
        return [SheetColumn(text, name, "categories")]
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return [SheetColumn(text, name, "text")]
    return [SheetColumn(text, name, "point" if pa.types.is_decimal(kind) else None)]


def tag_column(name: str, lists: Cells) -> SheetColumn:
    """Return lists as text. A list of one tag is that tag, and an empty one is missing."""
    several = (pc.max(pc.list_value_length(lists)).as_py() or 0) > 1
    text = pc.binary_join(lists.cast(pa.list_(pa.string())), ";").fill_null("")
    return SheetColumn(text, name, "tags" if several else None)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _of_lists(name: str, cells: Cells, about: str) -> list[SheetColumn]:
    """Return tags, or a vector's parts as `name[0]`, `name[1]` and so on."""
    lengths = pc.fill_null(pc.list_value_length(cells), 0).to_numpy()
    present, kind = lengths > 0, cells.type.value_type
    width = int(np.median(lengths[present])) if present.any() else 0
    odd = present & (lengths != width)
    is_ragged = odd.sum() >= 0.1 * len(lengths)
    are_codes = pa.types.is_integer(kind) and lengths.max(initial=0) <= _MOST_NUMBERED_TAGS
    if (
        are_codes and name.lower() in (*LABEL_NAMES, "labels") and not odd.any()
    ):  # such as [0, 1, 1]
        rows = [row or [] for row in cells.to_pylist()]
        if {flag for row in rows for flag in row} == {0, 1} and width > 1:
            cells = pa.array([np.flatnonzero(row).tolist() for row in rows])
        return [tag_column(name, cells)]
    if not (_is_number(kind) and width) or (are_codes and (width == 1 or is_ragged)):
        return [tag_column(name, cells)]
    if is_ragged:
        raise pa.ArrowInvalid("lists of many lengths are no vector")
    if odd.any():
        found = f"{lengths[odd][0]:,} at position {np.argmax(odd)}"
        raise InputError(f"{about} has vectors of {width:,} numbers, but {found}.")
    limits.check_shape(len(lengths), width, about)
    values = np.full((width, len(lengths)), np.nan)
    flat = cells.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    values[:, present] = flat.reshape(-1, width).T
    return [SheetColumn(pa.array(part), f"{name}[{n}]") for n, part in enumerate(values)]


def _image_suffix(data: bytes | None) -> str:
    from PIL import Image

    try:
        return f".{Image.open(io.BytesIO(data or b'')).format}".lower()
    except (OSError, ValueError, Image.DecompressionBombError):
        return ""


def _image_file(data: bytes | None) -> str:
    """Return a lasting path for an image, since labellers and later rounds open it again."""
    if not data:
        return ""
    cache = Path(os.environ.get("SURENESS_CACHE") or Path.home() / ".cache" / "sureness")
    path = (
        cache.absolute() / "images" / (hashlib.sha256(data).hexdigest()[:32] + _image_suffix(data))
    )
    if not path.is_file() or path.stat().st_size != len(data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return str(path)
