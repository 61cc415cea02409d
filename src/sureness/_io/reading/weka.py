"""ARFF files, as Weka's own parser reads them: commas and spaces both part the tokens."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError
from sureness._io.reading import limits
from sureness._io.reading.names import unique_names
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import refusing

OPENING = re.compile(rb"(\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_SPARSE_ROW = re.compile(rb"[\r\n][ \t]*+\{")
_NUMBERS = ("numeric", "integer", "real")
# Java's letters for the parts of a date, as `strptime` spells them.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"}
_DATE_PARTS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "D": "%j"}
_DATE_PARTS |= {"EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z", "y": "%Y"}


def read_arff(data: bytes, source: str, remarks: Remarks) -> Sheet:
    """Read dense or sparse ARFF. A row's number is its line."""
    limits.ROWS.check(max(data.count(b"\n"), data.count(b"\r")), source)
    tokens = (
        [t for t in _TOKEN.findall(line.decode()) if t[0] != "%"] for line in data.splitlines()
    )
    lines = ((number, words) for number, words in enumerate(tokens, 1) if words)
    attributes, rows, records = [], list[int](), []
    for _, (keyword, *words) in lines:
        if keyword.lower() == "@data":
            break
        attributes += [words] * (keyword.lower() == "@attribute")
    if not attributes or min(map(len, attributes)) < 2:
        raise InputError(f"{source} can't be read as ARFF: an attribute's name or type is missing.")
    zeros = [kind[1] if kind[0] == "{" and kind[1:] else "0" for _, *kind in attributes]
    # A sparse row is short to write and long to hold, so these are counted first.
    limits.check_shape(len(_SPARSE_ROW.findall(data)), len(zeros), source)
    for number, words in lines:
        limits.check_shape(len(rows) + 1, len(zeros), source)
        with refusing(f"Line {number} of {source}", "ARFF", ValueError, IndexError):
            records.append(_record(words, zeros))
        rows.append(number)
    *cells, weights = zip(*records, strict=True) if records else [()] * (len(zeros) + 1)
    if weighted := any(weight != "1" for weight in weights):
        attributes, cells = [*attributes, ["row-weight", "real"]], [*cells, weights]
        remarks.note("weights", "The file's weights are used[ (`--drop row-weight`)].")
    names = unique_names([_unquoted(name) for name, *_ in attributes], source, remarks)
    with refusing(source, "ARFF", ValueError):
        columns = list(map(_column, names, (kind for _, *kind in attributes), cells))
    numbers = np.array(rows, dtype=np.intp)
    return Sheet(source, columns, numbers, header="named", weights=names[-1] if weighted else None)


def _record(words: list[str], zeros: list[str]) -> list[str]:
    """Return a row's tokens, and then its weight."""
    weight = "1"
    if len(words) > 3 and words[-3:][::2] == ["{", "}"]:
        words, weight = words[:-3], words[-2]
    if words[0] == "{":
        pairs, words = zip(words[1:-1:2], words[2:-1:2], strict=True), zeros.copy()
        for place, word in pairs:
            words[int(place)] = word
    if len(words) != len(zeros):
        raise ValueError(f"it has {len(words):,} values, and not {len(zeros):,}")
    return [*words, weight]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(
        r"\\(.)", lambda m: {"n": "\n", "r": "\r", "t": "\t"}.get(m[1], m[1]), token[1:-1]
    )


def _column(name: str, kind: list[str], tokens: tuple[str, ...]) -> SheetColumn:
    if kind[0].lower() in _NUMBERS:
        numbers = pa.array([None if t == "?" else _unquoted(t) for t in tokens], pa.string())
        return SheetColumn(numbers.cast(pa.float64()), name)
    texts = {token: "" if token == "?" else _unquoted(token) for token in set(tokens)}
    if kind[0].lower() == "date" and kind[1:]:
        texts = _dates(name, texts, " ".join(map(_unquoted, kind[1:])))
    cells = pa.array([texts[token] for token in tokens], pa.string())
    if kind[0].lower() in ("string", "date"):
        return SheetColumn(cells, name, "text")
    if kind[0] != "{":
        raise ValueError(f"{quoted(name)} has the type {quoted(kind[0])}")
    if strays := set(texts.values()) - {"", *map(_unquoted, kind[1:-1])}:
        raise ValueError(f"{quoted(name)} has {quoted(min(strays))}, which it doesn't declare")
    return SheetColumn(cells, name, "categories")


def _dates(name: str, texts: dict[str, str], form: str) -> dict[str, str]:
    """Respell dates of a declared form as ISO 8601, which can be read in one way only."""

    def part(found: re.Match[str]) -> str:
        return found[1] or _DATE_PARTS.get(found[0], _DATE_PARTS.get(found[2], found[0]))

    written, pattern = pd.Series(texts, dtype=str), re.sub(r"'(.+?)'|([a-zA-Z])\2*", part, form)
    dates = pd.to_datetime(written, format=pattern, errors="coerce", utc=True).dt.tz_localize(None)
    if len(strays := written[dates.isna() & (written != "")]):
        raise ValueError(f"{quoted(name)} has {quoted(strays.min())}, which is no {quoted(form)}")
    return dates.astype(str).where(dates.notna(), "").to_dict()
