"""One self-contained HTML page for any result."""

import os
from pathlib import Path
from typing import Any

from sureness._core.errors import InputError
from sureness._core.files import write_atomically
from sureness._core.folder import PAGE, complete_folder, load
from sureness._core.result import Result
from sureness._drawing.page import render

__all__ = ["render", "write"]

_OWN_MARK = b'<meta name="generator" content="sureness'


def write(
    result: Result | str | os.PathLike[str],
    path: str | os.PathLike[str] | None = None,
    *,
    row_values: bool = True,
) -> Path:
    """Write a result as one HTML page that opens offline.

    Parameters
    ----------
    result : Result, str or path
        A result, or the folder in which one was saved. The data's own file isn't needed.
        A folder that a full disk left incomplete also gets its tables.
    path : str or path, optional
        The file to write; for a folder, `report.html` in it by default. A file is written over
        only if it is an earlier report.
    row_values : bool
        False leaves out all that shows the values of single rows, for sharing.

    Returns
    -------
    Path
        The file written.

    Examples
    --------
    >>> import sureness, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(sureness.estimate(["a", "a", "b"]), f"{folder}/entropy.html").name
    'entropy.html'
    """
    folder = Path(result) if isinstance(result, str | os.PathLike) else None
    found: Any = result if folder is None else load(folder)
    page = render(found, row_values=row_values)
    if path is None and folder is not None:
        complete_folder(folder, lambda: found._files() | {PAGE: page})
        path = folder / PAGE
    if path is None:
        raise InputError("path must name the file to write, unless the result is a folder.")
    _check_replaceable(target := Path(path))
    write_atomically(target, page.encode())
    return target


def _check_replaceable(path: Path) -> None:
    try:
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"{str(path)!r} is not a file; name one, such as {PAGE}.")
        with path.open("rb") as file:
            start = file.read(400)
    except OSError as error:
        raise InputError(f"Can't write {str(path)!r}: {error.strerror}.") from error
    if start and _OWN_MARK not in start:
        raise InputError(
            f"{str(path)!r} exists and is not a sureness report. Nothing is written over other "
            "files: choose another name."
        )
