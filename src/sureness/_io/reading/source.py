"""From a name on the command line to bytes: unpacked, within the size limit, and as UTF-8."""

import codecs
import io
import os
import sys
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal

import chardet
from xopen import xopen

from sureness._core.errors import InputError, refusal
from sureness._core.text import printable, suggestion
from sureness._io.reading import limits
from sureness._io.reading.remarks import some

Format = Literal["text", "workbook", "parquet", "npz", "npy"]
BUNDLED = ("iris", "wine", "digits", "breast-cancer", "diabetes")
ARCHIVE_ERRORS = (Exception,)  # each decompressor has its own, with no other common base

_MAGIC: dict[bytes, Format] = {
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x93NUMPY": "npy",
    b"PAR1\x15": "parquet",
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
# Not cp1250: a table has too few words to tell it from the far commoner cp1252.
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp932", "gb18030", "cp949")
_ENCODING_BYTES = 8_000_000
_BLOCK = 2**18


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
    path = Path(source)
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input, which - stands for.")
    name = "standard input" if source == "-" else printable(path.name)
    data = b"".join(_blocks(sys.stdin.buffer, name)) if source == "-" else _file(source, name)
    with refusing(name, "an archive", *ARCHIVE_ERRORS):
        if (stream := xopen(file := io.BytesIO(data), "rb", threads=0)) is not file:
            size = sum(map(len, _blocks(stream, name)))  # first, so that refusing takes no memory
            data = xopen(io.BytesIO(data), "rb", threads=0).read(size)
        data, form = _identified(data, name)
    if not data:
        raise InputError(f"{name} is empty.")
    return Content(name, data, form, path.parent)


def load_each(source: str) -> list[Content]:
    """Read a file, or each of the JSON and CSV files that a zip holds, as doccano's does."""
    name = printable(Path(source).name)
    if Path(source).suffix.lower() != ".zip":
        return [load(source)]
    with refusing(name, "an archive", *ARCHIVE_ERRORS):
        archive = _archive(_file(source, name), name)
        files = [f for f in _members(archive) if f.endswith((".json", ".jsonl", ".csv"))]
        each = [Content(printable(Path(f).name), archive.read(f), "text") for f in files]
    # A member who has confirmed nothing gets an empty file.
    return [content for content in each if content.data.strip(b"[] \n")] or [load(source)]


def _archive(data: bytes, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.BYTES.check(sum(member.file_size for member in archive.infolist()), name)
    return archive


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [file for file in archive.namelist() if file[-1] != "/" and Path(file).name[0] != "."]


def _file(source: str, name: str) -> bytes:
    path = Path(source)
    try:
        with path.open("rb") as file:
            limits.BYTES.check(os.fstat(file.fileno()).st_size, name)
            return file.read() if path.is_file() else b"".join(_blocks(file, name))
    except FileNotFoundError:
        nearby = [*BUNDLED, *(sibling.name for sibling in path.parent.glob("*"))]
        hint = suggestion(path.name, nearby) or f" The bundled sets are {some(BUNDLED, 9)}."
        raise InputError(f"There is no file {source!r}.{hint}") from None
    except OSError as error:
        raise InputError(f"{source!r} can't be read: {error.strerror}.") from None


def _blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Read a stream, which doesn't tell its size, up to the limit."""
    size = 0
    while block := stream.read(_BLOCK):
        limits.BYTES.check(size := size + len(block), name)
        yield block


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _identified(data: bytes, name: str, *, nested: bool = False) -> tuple[bytes, Format]:
    """Return the bytes and their format. A zip is a format, or else wraps one file."""
    if _is_tar(data):
        raise InputError(f"{name} is a tar archive. Unpack it first.")
    if not data.startswith(_ZIP):
        return data, next((_MAGIC[start] for start in _MAGIC if data.startswith(start)), "text")
    files = _members(archive := _archive(data, name))
    if "[Content_Types].xml" in files or "content.xml" in files:
        return data, "workbook"
    if any(file.endswith(".npy") for file in files):
        return data, "npz"
    if nested:
        raise InputError(f"{name} is an archive inside an archive. Unpack it first.")
    if len(files) != 1:
        held = f"several files ({some(files)}). Unpack the one to read" if files else "no file"
        raise InputError(f"{name} holds {held}.")
    return _identified(archive.read(files[0]), name, nested=True)


def as_utf8(content: Content, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8 without a byte-order mark, and the encoding that it had."""
    data, encoding = content.data, encoding or _detected_encoding(content.data)
    blocks = utf8_blocks(io.BytesIO(data), content.name, encoding, _BLOCK)
    if encoding != "utf-8":
        return b"".join(blocks), encoding
    deque(blocks, maxlen=0)  # UTF-8 is checked, but not copied
    return data.removeprefix(codecs.BOM_UTF8), encoding


def _detected_encoding(data: bytes) -> str:
    found = chardet.detect(
        data, max_bytes=_ENCODING_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")


def utf8_blocks(stream: IO[bytes], name: str, encoding: str, size: int) -> Iterator[bytes]:
    """Yield a text as UTF-8 without a byte-order mark, `size` characters at a time."""
    try:
        text = io.TextIOWrapper(stream, encoding, newline="")
        first = text.read(size).encode()
        if 3 * first.count(0, 0, 200) > min(len(first), 200):  # UTF-16 also passes for UTF-8
            raise UnicodeError
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from map(str.encode, iter(lambda: text.read(size), ""))
    except LookupError:
        rule = "`--encoding|encoding` must name a text encoding, such as cp1252; got {got}."
        raise refusal(rule, got=repr(encoding)) from None
    except UnicodeError:
        advice = (
            "{file} is not {encoding} text, nor a workbook, Parquet or NPZ. If it is text, name "
            'its encoding, as in `--encoding cp1252` or `utf-16-be|"utf-16-be"`.'
        )
        raise refusal(advice, file=name, encoding=encoding) from None


def stream_text(path: Path, encoding: str | None, size: int) -> tuple[Iterator[bytes], str] | None:
    """Return a file of any size as `utf8_blocks`, with its encoding; None unless it is text."""
    name = printable(path.name)

    @contextmanager
    def unpacked() -> Iterator[IO[bytes]]:
        with refusing(name, "text", *ARCHIVE_ERRORS), path.open("rb") as file:
            yield xopen(file, "rb", threads=0)

    def blocks(encoding: str) -> Iterator[bytes]:
        with unpacked() as stream:
            yield from utf8_blocks(stream, name, encoding, size)

    with unpacked() as stream:
        head = stream.read(_ENCODING_BYTES + _BLOCK)
    if head.startswith((*_MAGIC, *_ZIP)) or _is_tar(head):
        return None
    encoding = encoding or _detected_encoding(head)
    return blocks(encoding), encoding
