"""Result folders: claimed by one writer, never written over a user's work, checked when read."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from sureness._core.codec import convert, decode, encode, strict_json
from sureness._core.errors import InputError, refusal, warn
from sureness._core.files import csv_bytes, sole_writer, write_atomically
from sureness._core.kinds import KINDS, result_class
from sureness._core.migrations import FORMAT, migrated_manifest, migrated_result
from sureness._core.notices import Notice
from sureness._core.text import listed

MANIFEST = "manifest.json"
RESULT = "result.json"
JOURNAL = "journal.jsonl"
PAGE = "report.html"
_LOCK = ".lock"

Files = Callable[[], Mapping[str, pd.DataFrame | str]]


@dataclass(frozen=True)
class _AnyManifest:
    """The one key that every format's manifest will have."""

    format: int


@dataclass(frozen=True)
class Manifest(_AnyManifest):
    """`digests` show which files were edited since. `complete` is False until all are written."""

    kind: str
    sha256: str
    files: tuple[str, ...]
    digests: dict[str, str]
    complete: bool


@contextmanager
def claimed(folder: Path, resume: bool = False) -> Iterator[None]:
    """Hold a folder for a block. It must be new or empty, or have a journal to `resume`."""
    if os.path.isfile(folder):  # noqa: PTH113 - `Path.is_file` raises where it may not look
        raise InputError(f"{str(folder)!r} is a file; a result needs a new or empty folder.")
    with sole_writer(folder, folder / _LOCK):
        names = sorted({path.name for path in folder.iterdir()} - {_LOCK, JOURNAL + _LOCK})
        if JOURNAL in names and MANIFEST not in names and not resume:
            raise refusal(
                "{folder} holds an unfinished study. Continue it with `--resume|resume=True`, or "
                "choose another folder.",
                folder=repr(str(folder)),
            )
        if names and not (resume and JOURNAL in names):
            raise InputError(
                f"{str(folder)!r} already holds {listed(names, most=3)}. Nothing is written over "
                "other files: choose a new or empty folder."
            )
        yield


def write_folder(folder: Path, kind: str, result: Any, files: Files) -> None:
    """Store the result first, so that it is kept whatever becomes of the `files` for people."""
    earlier, stored = _earlier_manifest(folder), encode(result)
    if _is_users(folder / RESULT, stored, earlier.sha256):
        (folder / RESULT).rename(_beside(folder / RESULT))
    write_atomically(folder / RESULT, stored)
    manifest = Manifest(FORMAT, kind, _digest(stored), (RESULT,), earlier.digests, complete=False)
    try:
        _write_manifest(folder, manifest)
    except InputError:
        if not earlier.files:  # on its own, it would only keep the next try out of the folder
            (folder / RESULT).unlink()
        raise
    complete_folder(folder, files)


def complete_folder(folder: Path, files: Files) -> None:
    """Write the files for people, unless the folder has been completed before."""
    manifest = _manifest(folder)
    if manifest.complete:
        return
    digests, written = dict(manifest.digests), list(manifest.files)
    try:
        for name, content in files().items():
            path = folder / name
            if name in written and path.exists():  # before a failure, perhaps with more to go on
                continue
            data = content.encode() if isinstance(content, str) else csv_bytes(content)
            if _is_users(path, data, digests.get(name)):
                path = _beside(path)
                template = "{name} is not as we wrote it, so it is kept. The new one is {new}."
                warn(Notice.of("file-kept", template, name=name, new=path.name))
            write_atomically(path, data)
            digests[path.name] = _digest(data)
            written.append(path.name)
        listing = (RESULT, *digests)
        _write_manifest(folder, replace(manifest, files=listing, digests=digests, complete=True))
    except InputError as error:
        with suppress(InputError):
            _write_manifest(folder, replace(manifest, files=tuple(written), digests=digests))
        raise refusal(
            "{cause} The result itself is saved. Mend that, and `sureness report {folder}|"
            "sureness.report.write` finishes the folder.",
            cause=error,
            folder=folder,
        ) from error


def _is_users(path: Path, new: bytes, our_digest: str | None) -> bool:
    """Return whether writing here would lose something that we didn't write."""
    return path.is_file() and _digest(path.read_bytes()) not in (our_digest, _digest(new))


def _beside(path: Path) -> Path:
    return next(free for n in count(2) if not (free := path.with_stem(f"{path.stem}-{n}")).exists())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    text = json.dumps(strict_json(manifest), indent=2) + "\n"
    write_atomically(folder / MANIFEST, text.encode())


def _earlier_manifest(folder: Path) -> Manifest:
    with suppress(InputError):
        return _manifest(folder)
    return Manifest(FORMAT, "", "", (), {}, complete=True)


def _manifest(folder: Path) -> Manifest:
    if not folder.is_dir():
        raise InputError(f"There is no folder {str(folder)!r}.")
    if not (folder / MANIFEST).exists():
        raise refusal(
            "{folder} holds an unfinished study. Run it again with `--resume|resume=True`."
            if (folder / JOURNAL).exists()
            else f"{{folder}} is not a finished result folder: it has no {MANIFEST}.",
            folder=repr(str(folder)),
        )
    with _reading(folder, MANIFEST):
        text = (folder / MANIFEST).read_bytes()
        version = decode(text, _AnyManifest).format
        if version <= FORMAT:
            return convert(migrated_manifest(decode(text, dict)), Manifest)
    raise InputError(
        f"{str(folder)!r} has result format {version}, from a newer sureness; this one reads "
        f"formats up to {FORMAT}. Upgrade sureness to open it."
    )


def load(folder: str | os.PathLike[str]) -> Any:
    """Read back a result that `save` or `--out` wrote.

    Parameters
    ----------
    folder : str or path
        A result folder of this or any earlier release. Nothing in it is executed.

    Returns
    -------
    Result
        The same kind of result as was saved.

    Raises
    ------
    InputError
        If the folder is missing, unfinished, damaged or from a newer release.
    """
    path = Path(folder)
    manifest = _manifest(path)
    if manifest.kind not in KINDS:
        raise InputError(
            f"{str(path)!r} holds a result of the kind {manifest.kind!r}, which this sureness "
            "doesn't know. Upgrade sureness to open it."
        )
    with _reading(path, RESULT):
        stored = (path / RESULT).read_bytes()
        if _digest(stored) != manifest.sha256:
            raise ValueError("it was cut short or changed after it was saved")
        current = migrated_result(decode(stored, dict), manifest.kind, manifest.format)
        return convert(current, result_class(manifest.kind))


@contextmanager
def _reading(folder: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"The result folder {str(folder)!r} is damaged ({name}: {cause})."
        ) from error
