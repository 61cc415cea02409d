"""A folder of images, with a subfolder for each class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.leaks.cells import IMAGE_SUFFIXES
from sureness._core.notices import FromRows
from sureness._core.text import counted, printable
from sureness._io.reading import limits
from sureness._io.reading.remarks import Remarks, phrase, some
from sureness._io.reading.sheet import Sheet, SheetColumn

_HIDDEN = re.compile(r"(?i)\.|__MACOSX$|@eaDir$|thumbs\.db$|desktop\.ini$")
SPLIT_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation"}


def read_image_folder(folder: Path, remarks: Remarks) -> Sheet:
    """Return the columns `image` and `class`. Rows count from 1, in the order of their paths."""
    name = printable(folder.resolve().name)
    paths: list[str] = []
    others: list[str] = []
    for path in files_in(folder):
        (paths if re.search(IMAGE_SUFFIXES, path) else others).append(path)
        limits.IMAGES.check(len(paths), name)
    if not paths:
        raise InputError(
            f"{name} is a folder with no images. Give a file, or a folder of images with a "
            "subfolder for each class."
        )
    if others:
        template = "Skipped {count} that are no images, such as {some}."
        remarks.note(
            "other-files",
            template,
            count=counted(len(others), "file"),
            some=FromRows(some(others, 2)),
        )
    parts = [path.split("/") for path in sorted(paths)]
    # An unpacked archive often has one folder around all the classes.
    depth = len(Path(os.path.commonpath([Path(path).parent for path in paths])).parts)
    depth -= depth > 0 and all(len(part) == depth + 1 for part in parts)
    classes = [part[depth] if len(part) > depth + 1 else "" for part in parts]
    if {label.lower() for label in classes} <= SPLIT_NAMES and any(
        len(p) > depth + 2 for p in parts
    ):
        raise refusal(
            "{name} is already split into {parts}. Give the training folder, and the other to "
            "`--test|test`.",
            name=name,
            parts=some(sorted(set(classes))),
        )
    columns = [
        SheetColumn(pa.array(["/".join(part) for part in parts]), "image", "images"),
        SheetColumn(pa.array(classes), "class", "categories"),
    ]
    form = phrase("a folder of images, with a subfolder for each class")
    return Sheet(name, columns, np.arange(1, len(parts) + 1), form, "named", folder=folder)


def files_in(folder: Path) -> Iterator[str]:
    """Yield the path from `folder` of each file in it that is not hidden."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        first_visit = (real := os.path.realpath(parent)) not in seen  # links may go in a circle
        seen.add(real)
        folders[:] = sorted(name for name in folders if first_visit and not _HIDDEN.match(name))
        for name in files if first_visit else ():
            if not _HIDDEN.match(name):
                path = Path(parent, name).relative_to(folder).as_posix()
                yield path.encode(errors="replace").decode()
