"""Results as JSON and back, driven by their dataclasses' type annotations."""

import base64
import math
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import msgspec
import numpy as np

Record = TypeVar("Record")


def encode(record: Any) -> bytes:
    """Return one line of strict JSON from which `decode` rebuilds the record exactly."""
    return msgspec.json.encode(_plain(record, lossless=True))


def decode(text: bytes, kind: type[Record]) -> Record:
    """Rebuild a record, or raise a ValueError that says what is wrong with the text."""
    try:
        return msgspec.json.decode(text, type=kind, strict=False, dec_hook=_array)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error


def convert(data: Any, kind: type[Record]) -> Record:
    """As `decode`, from JSON that is already parsed."""
    try:
        return msgspec.convert(data, kind, strict=False, dec_hook=_array)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from error


def strict_json(value: Any) -> Any:
    """Return `value` as dicts, lists and scalars, with None for NaN and the infinities."""
    return _plain(value, lossless=False)


def _plain(value: Any, lossless: bool) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value) if lossless else None
    if isinstance(value, np.ndarray):
        values = (value.ravel() if lossless else value).tolist()
        if value.dtype.kind not in "biu" and not (
            value.dtype.kind == "f" and np.isfinite(value).all()
        ):
            values = _plain(values, lossless)
        if not lossless:
            return values
        dtype = value.dtype.name if value.dtype.kind in "biuf" else "object"
        return {"dtype": dtype, "shape": value.shape, "values": values}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name), lossless) for field in fields(value)}
    if isinstance(value, dict):
        return {str(key): _plain(item, lossless) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, lossless) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value


def _array(_: Any, stored: Any) -> np.ndarray:
    if not isinstance(stored, dict) or stored.keys() != {"dtype", "shape", "values"}:
        raise TypeError("Expected an array")
    dtype = np.dtype(stored["dtype"])
    if dtype.kind not in "biufO":
        raise TypeError(f"Unexpected array type {dtype}")
    try:
        array = np.array(stored["values"], dtype=dtype).reshape(stored["shape"])
    except OverflowError as error:
        raise ValueError(str(error)) from error
    array.flags.writeable = False
    return array
