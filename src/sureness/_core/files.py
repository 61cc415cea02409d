"""One file: its hash, and writing it whole or not at all, by one writer, safe to open."""

import filecmp
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import filelock
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.text import spreadsheet_text


def write_atomically(path: Path, content: bytes, *, overwrite: bool = True) -> None:
    with atomic_file(path, overwrite=overwrite) as file:
        file.write(content)


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = True) -> Iterator[IO[bytes]]:
    """Yield a file that takes its name once it is whole. Only `overwrite` replaces another."""
    # Under a folder's lock one name will do, so a killed writer's file is gone with the next write.
    partial = path.with_name(f".{path.name}{'' if overwrite else f'.{os.getpid()}'}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not overwrite and path.exists() and not filecmp.cmp(partial, path, shallow=False):
                raise InputError(
                    f"{str(path)!r} exists. Nothing is written over other files: choose another "
                    "name."
                )
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Can't write {str(path)!r}: {error.strerror}.") from error


@contextmanager
def sole_writer(place: Path, lock_file: Path) -> Iterator[None]:
    """Keep other writers out of a file or folder. The lock ends with a killed process."""
    lock = filelock.FileLock(lock_file, blocking=False)
    made = [folder for folder in lock_file.absolute().parents if not os.path.lexists(folder)]
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another study is writing to {str(place)!r}.") from None
    except OSError as error:
        raise InputError(f"Can't write to {str(place)!r}: {error.strerror}.") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows keeps a file that is open
            lock_file.unlink()
        lock.release()
        with suppress(OSError):  # work that failed at once leaves nothing behind
            for folder in made:
                folder.rmdir()


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Return a table for a spreadsheet. The index is written only if it has a name."""
    if frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    safe = frame.rename(columns=lambda name: spreadsheet_text(str(name)))
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = frame.iloc[:, position].astype(object)
            safe.isetitem(
                position, cells.map(lambda c: spreadsheet_text(c) if isinstance(c, str) else c)
            )
    return safe.to_csv(index=False, lineterminator="\n").encode()


def content_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
