"""From a name on the command line to bytes, unpacked and within the size limit."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from sureness._core.errors import InputError
from sureness._core.text import printable, suggestion
from sureness._io.reading import limits
from sureness._io.reading.bundled import BUNDLED
from sureness._io.reading.remarks import some

Format = Literal["text", "workbook", "parquet", "npz", "npy"]

_UNPACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_BLOCK = 2**24
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,  # an encrypted member, or an unknown method of packing
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


@dataclass(frozen=True)
class Content:
    """A file's unpacked bytes. The format is told from them, whatever the file is called."""

    name: str
    data: bytes
    format: Format
    folder: Path = field(default=Path(), compare=False)


@contextmanager
def refusing(name: str, form: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into one clear message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except errors as error:
        reason = printable(str(error)[:200]).rstrip(".")
        raise InputError(f"{name} can't be read as {form}: {reason}.") from error


def load(source: str) -> Content:
    """Read a file, or standard input for ``-``."""
    name = "standard input" if source == "-" else printable(Path(source).name)
    data = _standard_input(name) if source == "-" else _file(source, name)
    with refusing(name, "an archive", *ARCHIVE_ERRORS):
        data = _unpacked(data, name)
        form = _format(data, name)
    if not data:
        raise InputError(f"{name} is empty.")
    return Content(name, data, form, Path(source).parent)


def _standard_input(name: str) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input, which - stands for.")
    return b"".join(_blocks(sys.stdin.buffer, name))


def _file(source: str, name: str) -> bytes:
    path = Path(source)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            limits.BYTES.check(size, name)
            return file.read(size) if path.is_file() else b"".join(_blocks(file, name))
    except FileNotFoundError:
        nearby = [*BUNDLED, *(sibling.name for sibling in path.parent.glob("*"))]
        hint = suggestion(path.name, nearby) or f" The bundled sets are {some(BUNDLED, 9)}."
        raise InputError(f"There is no file {source!r}.{hint}") from None
    except OSError as error:
        raise InputError(f"{source!r} can't be read: {error.strerror}.") from None


def _blocks(stream: Any, name: str) -> Iterator[bytes]:
    size = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        limits.BYTES.check(size, name)
        yield block


def _unpacked(data: bytes, name: str) -> bytes:
    if _is_zip(data):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return data if _zip_format(archive, name) else archive.read(_only_member(archive, name))
    for magic, unpack in _UNPACKERS.items():
        if data.startswith(magic):
            # A stream doesn't tell its size. It is measured first, so refusing takes no memory.
            size = sum(map(len, _blocks(unpack(io.BytesIO(data)), name)))
            return unpack(io.BytesIO(data)).read(size)
    return data


def _format(data: bytes, name: str) -> Format:
    if _is_zip(data):
        form = _zip_format(zipfile.ZipFile(io.BytesIO(data)), name)
        if form is None:
            raise InputError(f"{name} is an archive inside an archive. Unpack it first.")
        return form
    if data[257:262] == b"ustar":
        raise InputError(f"{name} is a tar archive. Unpack it first.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if data.startswith(b"\x93NUMPY"):
        return "npy"
    return "parquet" if data.startswith(b"PAR1\x15") else "text"


def _is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _zip_format(archive: zipfile.ZipFile, name: str) -> Format | None:
    """Return the format that this archive is, or None if it only wraps files."""
    limits.BYTES.check(sum(member.file_size for member in archive.infolist()), name)
    members = archive.namelist()
    if "[Content_Types].xml" in members or "content.xml" in members:
        return "workbook"
    return "npz" if any(member.endswith(".npy") for member in members) else None


def _only_member(archive: zipfile.ZipFile, name: str) -> str:
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not Path(member).name.startswith(".")
    ]
    if len(members) != 1:
        held = f"several files ({some(members)}). Unpack the one to read" if members else "no file"
        raise InputError(f"{name} holds {held}.")
    return members[0]
