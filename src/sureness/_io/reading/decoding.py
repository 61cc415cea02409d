"""From a text file's bytes to UTF-8."""

import codecs
from collections import deque

import chardet

from sureness._core.errors import refusal
from sureness._io.reading.source import Content

NOT_TEXT = "{file} is not {encoding} text, nor a workbook, Parquet or NPZ. "
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
# Not cp1250: a table has too few words to tell it from the far commoner cp1252.
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp932", "gb18030", "cp949")
_EXAMINED_BYTES = 8_000_000
_BLOCK = 2**16


def as_utf8(content: Content, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8 without a byte-order mark, and the encoding that it had."""
    data = content.data
    encoding = (
        encoding
        or chardet.detect(
            data, max_bytes=_EXAMINED_BYTES, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
    )
    if encoding is None or encoding == "ascii":
        encoding = "utf-8"
    try:
        "".encode(encoding)  # refuses codecs such as hex, which give no text
        blocks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
        pieces = codecs.iterdecode(blocks, encoding)
        if encoding == "utf-8":
            deque(pieces, maxlen=0)  # checked, but not copied
        else:
            data = b"".join(map(str.encode, pieces))
    except LookupError:
        rule = (
            "`--encoding|encoding` must name a text encoding, such as utf-8 or cp1252; got {got}."
        )
        raise refusal(rule, got=repr(encoding)) from None
    except UnicodeError:
        advice = "If it is text, name its encoding, as in `--encoding cp1252`."
        raise refusal(NOT_TEXT + advice, file=content.name, encoding=encoding) from None
    return data.removeprefix(codecs.BOM_UTF8), encoding
