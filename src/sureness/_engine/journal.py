"""An append-only record of finished work, from which a study resumes.

The first line names the study. Each later line is one piece of finished work, and
stands alone: a torn or damaged line is passed over, and its work done again.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

from sureness._core.codec import decode, encode
from sureness._core.errors import InputError, refusal
from sureness._core.files import sole_writer

JOURNAL_FORMAT = 1
SYNC_SECONDS = 1.0

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class _AnyHeader:
    journal: int


@dataclass(frozen=True)
class JournalHeader(_AnyHeader):
    seed: int
    fingerprint: dict[str, str]
    thorough: bool = False
    screened: bool = False


class Journal:
    """One writer's hold on a journal, for the length of a `with` block.

    The file appears with the first entry, so a study that fails at once leaves nothing behind.
    """

    def __init__(self, path: Path, resume: bool) -> None:
        self._path, self._resume = path, resume
        self._stack = ExitStack()
        self._file: BinaryIO | None = None
        self._pending = b""
        self._synced = 0.0
        self.header: JournalHeader | None = None
        self._lines: list[bytes] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack, self._explained():
            stack.enter_context(sole_writer(self._path, Path(f"{self._path}.lock")))
            if self._path.exists():
                self._read()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._stack:
            if self._file is not None:
                with self._file, suppress(OSError):  # what isn't on disk is only done again
                    os.fsync(self._file.fileno())

    def begin(
        self, seed: int, fingerprint: Callable[[bool], dict[str, str]], kind: type[Entry]
    ) -> list[Entry]:
        """Name the study, refusing to continue another one, and return its finished work."""
        if self.header is None:
            header = JournalHeader(JOURNAL_FORMAT, seed, fingerprint(True), True, screened=True)
            self._pending = _line(header)
            return []
        stored, now = self.header.fingerprint, fingerprint(self.header.thorough)
        if changed := [name for name in stored if now.get(name) != stored[name]]:
            kept = (
                " If that study kept rows or columns that are left out here, give "
                "`--keep-rows|keep_rows=True` and `--keep|keep`."
            )
            raise refusal(
                "Can't resume: {path} is from a study with other {changed}. Repeat that study "
                "exactly, or write to another place." + kept * ("data" in changed),
                path=repr(str(self._path)),
                changed=", ".join(changed),
            )
        entries = []
        for line in self._lines:
            with suppress(ValueError):
                entries.append(decode(_verified(line), kind))
        return entries

    def append(self, entry: Any) -> None:
        self._write(_line(entry))

    def keep(self) -> None:
        """Write the header, if a study ends without work to show, so that it can be resumed."""
        if self.header is None and self._pending:
            self._write(b"")

    def _write(self, line: bytes) -> None:
        with self._explained():
            if self._file is None:
                self._file = self._path.open("ab" if self.header else "wb", buffering=0)
            unwritten, self._pending = self._pending + line, b""
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
            if time.monotonic() > self._synced + SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()

    def _read(self) -> None:
        if not self._resume:
            raise InputError(f"{str(self._path)!r} exists. Resume it, or write to another place.")
        content = self._path.read_bytes()
        first, newline, rest = content.partition(b"\n")
        if not newline and _opens_header(first):
            return  # cut off inside its first line, so it holds no work
        try:
            version = decode(_verified(first), _AnyHeader).journal
            if version <= JOURNAL_FORMAT:
                self.header = decode(_verified(first), JournalHeader)
        except ValueError:
            raise InputError(
                f"{str(self._path)!r} is no journal, or its first line is damaged."
            ) from None
        if self.header is None:
            raise InputError(f"{str(self._path)!r} is from a newer sureness; upgrade to resume it.")
        self._lines = rest.split(b"\n")
        self._pending = b"" if content.endswith(b"\n") else b"\n"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise refusal(
                "Can't write the journal {path}: {cause}. The runs in it are safe; mend that, then "
                "continue with `--resume|resume=True`.",
                path=repr(str(self._path)),
                cause=error.strerror,
            ) from error


def _line(record: Any) -> bytes:
    """Return the JSON array [record, its CRC-32] on a line."""
    text = encode(record)
    return b"[%s,%d]\n" % (text, zlib.crc32(text))


def _verified(line: bytes) -> bytes:
    text, _, checksum = line.strip()[1:-1].rpartition(b",")
    if int(checksum) != zlib.crc32(text):
        raise ValueError("The line doesn't match its checksum.")
    return text


def _opens_header(text: bytes) -> bool:
    opening = b'[{"journal":'
    return text[: len(opening)] == opening[: len(text)]
