"""Columns of paths to images: finding the files, and learning which can be read."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sureness._core.leaks.cells import IMAGE_SUFFIXES
from sureness._core.notices import FromRows
from sureness._core.rows import Array, BoolArray, IntArray, spread
from sureness._core.text import counted
from sureness._io.reading import limits
from sureness._io.reading.cells import matching
from sureness._io.reading.remarks import Remarks, quoted, some
from sureness._io.reading.values import Reading, Values
from sureness._io.vectors.choosing import Embedding
from sureness._io.vectors.lookup import Vectoriser, Vectors
from sureness._io.vectors.pictures import size_of


def holds_images(column: Values) -> bool:
    """Tell whether the cells name image files that are there."""
    if column.column.declared == "images":
        return True
    if not column.column.is_text or (column.column.cells[0].as_py() or "")[-1:].isdigit():
        return False
    cells = column.column.cells.take(spread(min(len(column.sheet.rows), 10_000), 20))
    names = cells.filter(matching(cells, IMAGE_SUFFIXES[:-1] + r"\s*$")).to_pylist()
    found = sum(Path(_located(name.strip(), column.sheet.folder)).is_file() for name in names)
    return found > len(cells) / 4


def paths_of(column: Values) -> Array:
    """Return each row's whole path, or None where it has none."""
    cells, folder = column.distinct.to_pylist(), column.sheet.folder
    paths = [
        _located(cell, folder) if known else None
        for cell, known in zip(cells, column.is_known, strict=True)
    ]
    return np.array(paths, dtype=object)[column.codes]


def _located(cell: str, folder: Path) -> str:
    """A path starts from its table's folder, or else from the current one."""
    choices = [
        str((start / name).absolute())
        for name in (cell, cell.replace("\\", "/"))
        for start in (folder, Path())
    ]
    return next(filter(os.path.isfile, choices), choices[0])


@dataclass
class ImageReader:
    """Decodes each file once, for the training and the test rows alike."""

    embedding: Embedding
    vectoriser: Vectoriser | None = None

    def __post_init__(self) -> None:
        self._vectors: dict[str, Array] = {}
        self._unreadable: dict[str, None] = {}

    def readable_rows(self, file: Reading, names: list[str]) -> IntArray:
        masks = [self._readable(file.column(name)) for name in names]
        return np.flatnonzero(np.all([np.ones(len(file.sheet.rows), bool), *masks], axis=0))

    def _readable(self, column: Values) -> BoolArray:
        """Return which rows have an image that can be read, or none at all."""
        paths = paths_of(column)
        new = sorted({path for path in paths if path} - self._vectors.keys())
        limits.IMAGES.check(len(new), column.about)
        sizes = {
            path: size for path in new if (size := size_of(path) if Path(path).is_file() else None)
        }
        for path, (width, height) in sizes.items():
            limits.PIXELS.check(width * height, quoted(Path(path).name), " Scale it down.")
        if sizes:
            self.vectoriser = self.vectoriser or self.embedding.for_images()
            found = zip(sizes, self.vectoriser(list(sizes)), strict=True)
            self._vectors |= {path: vector for path, vector in found if not np.isnan(vector[0])}
        readable = np.array([not path or path in self._vectors for path in paths])
        cells = column.distinct.take(column.codes[~readable]).to_pylist()
        self._unreadable |= dict.fromkeys(cells)
        if not self._vectors:
            raise column.refusal(
                "{column} names no image that can be read, only {some}.", some=FromRows(some(cells))
            )
        return readable

    def vectors(self) -> Vectors:
        assert self.vectoriser is not None
        return Vectors(self.vectoriser, list(self._vectors), np.array(list(self._vectors.values())))

    def warn(self, remarks: Remarks, outcome: str) -> None:
        if self._unreadable:
            template = "{count} can't be read, and " + outcome + ": {names}."
            count, names = counted(len(self._unreadable), "image"), some(self._unreadable, 8)
            remarks.warn("unreadable-images", template, count=count, names=FromRows(names))
