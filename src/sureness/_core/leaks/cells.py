"""Any container of features as one matrix of numbers and some columns of words."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sureness._core import containers, tensors
from sureness._core.files import content_digest
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, spread

IMAGE_SUFFIXES = r"(?i)\.(jpe?g|jfif|png|webp|gif|bmp|tiff?|p[bgp]m|avif|hei[cf])$"
MANY_VALUES = 20
# A text of this many characters is not written twice by chance, unlike "thanks" or "not working".
LONG_TEXT = 20
# Fewer different texts, or ones that repeat more often, are the names of categories.
FEWEST_TEXTS, MOST_ROWS_A_TEXT = 20, 20


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns go by their place in X. `numbers`, dense or sparse, has those at `numeric`.

    Rows that are `opaque` have one column, of their digests.
    """

    names: list[Any] | None
    numbers: Any
    numeric: IntArray
    words: dict[int, pd.Series]
    opaque: bool = False

    @classmethod
    def of(cls, *parts: Any) -> "Cells":
        """Join containers that have the same columns, one below the other."""
        if any(map(sparse.issparse, parts)):
            matrix = sparse.vstack(list(map(sparse.csr_matrix, parts)), format="csr")
            return cls(None, matrix, np.arange(matrix.shape[1]), {})
        tables, names = list(map(_table, parts)), containers.column_names(parts[0])
        if all(isinstance(table, np.ndarray) for table in tables):
            matrix = tables[0] if len(tables) == 1 else np.vstack(tables)
            return cls(names, matrix, np.arange(matrix.shape[1]), {})
        frames = [pd.DataFrame(t).set_axis(range(t.shape[1]), axis=1) for t in tables]
        frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        is_number = np.array([kind.kind in "biuf" for kind in frame.dtypes], dtype=bool)
        numbers = frame if is_number.all() else frame.loc[:, is_number]
        words = {int(place): _hashable(frame[place]) for place in np.flatnonzero(~is_number)}
        matrix = numbers.to_numpy(np.float64, na_value=np.nan)
        return cls(names, matrix, np.flatnonzero(is_number), words, tensors.is_opaque(parts[0]))

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def places(self) -> list[int]:
        return sorted([*self.numeric.tolist(), *self.words])

    def name(self, place: int) -> str:
        return f"x{place}" if self.names is None else str(self.names[place])

    def column(self, place: int) -> pd.Series:
        if place in self.words:
            return self.words[place]
        return pd.Series(_dense(self.numbers[:, [self.numeric.searchsorted(place)]])[:, 0])

    def take(self, rows: IntArray) -> "Cells":
        if len(rows) == len(self):
            return self
        words = {p: cells.iloc[rows].reset_index(drop=True) for p, cells in self.words.items()}
        return replace(self, numbers=self.numbers[rows], words=words)

    def without(self, places: Any) -> "Cells":
        stay = ~np.isin(self.numeric, list(places))
        numbers = self.numbers if stay.all() else self.numbers[:, stay]
        words = {place: cells for place, cells in self.words.items() if place not in places}
        return replace(self, numbers=numbers, numeric=self.numeric[stay], words=words)

    def with_numbers(self, values: FloatArray) -> "Cells":
        """Return them with further numeric columns, after all others."""
        columns = values.reshape(len(self), -1)
        join = partial(sparse.hstack, format="csr") if sparse.issparse(self.numbers) else np.hstack
        numeric = np.append(self.numeric, max(self.places) + 1 + np.arange(columns.shape[1]))
        return replace(self, names=None, numbers=join([self.numbers, columns]), numeric=numeric)

    def sample(self, rows: IntArray, most_sparse: int) -> tuple[IntArray, FloatArray]:
        """Return the places of the numeric columns, and these rows of them as floats."""
        numbers, places = self.numbers[rows], self.numeric
        if sparse.issparse(numbers):
            busiest = containers.commonest_columns(numbers, most_sparse)
            numbers, places = numbers[:, busiest], places[busiest]
        return places, _dense(numbers)

    @cached_property
    def images(self) -> list[int]:
        """The columns that hold paths of image files."""
        return [place for place, cells in self.words.items() if _are_images(cells)]

    @cached_property
    def texts(self) -> list[int]:
        """The columns of free text."""
        return [p for p, cells in self.words.items() if p not in self.images and _is_text(cells)]

    def is_long_or_image(self, place: int) -> BoolArray:
        """Mark the cells of a column of words that no two cases have by chance."""
        column = self.words[place]
        if self.opaque:
            return column.str.startswith(tensors.VARIED).to_numpy(bool)
        if place in self.texts:
            return column.astype(object).str.len().to_numpy(float, na_value=0) >= LONG_TEXT
        return column.notna().to_numpy() & (place in self.images)

    def contents(self, place: int) -> pd.Series:
        """Return a column of words with what tells its cells apart: for images, their bytes."""
        if place not in self.images:
            return self.words[place]
        codes, paths = pd.factorize(self.words[place])
        return pd.Series(np.append(_image_keys(list(paths)), "")[codes])


def distinct_values(sample: FloatArray) -> IntArray:
    return 1 + np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0) > 0, axis=0)


def _table(X: Any) -> Any:
    X = tensors.row_digests(X) if tensors.is_opaque(X) else containers.as_pandas(X)
    if isinstance(X, list | pd.Series):
        return pd.Series(X).reset_index(drop=True).to_frame()
    if isinstance(X, pd.DataFrame):
        return X.reset_index(drop=True)
    array = np.asarray(X).reshape(containers.length(X), -1)
    return array if array.dtype.kind in "biuf" else pd.DataFrame(array).infer_objects()


def _hashable(cells: pd.Series) -> pd.Series:
    """Cells may hold lists, dicts or arrays, whose printed form may be cut short."""
    if cells.dtype != object or pd.api.types.infer_dtype(cells) == "string":
        return cells
    return cells.map(_spelled, na_action="ignore")


def _spelled(cell: Any) -> str:
    if isinstance(cell, str | Path):
        return str(cell)
    cell = tensors.as_array(cell) if tensors.is_tensor(cell) else cell
    return repr(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def _dense(numbers: Any) -> FloatArray:
    return np.asarray(numbers.toarray() if sparse.issparse(numbers) else numbers, dtype=np.float64)


def some_strings(cells: pd.Series, most: int = 200) -> list[str]:
    """Return different cells from all over a column, if they are strings."""
    found = cells.iloc[spread(len(cells), 10 * most)].dropna().drop_duplicates().tolist()
    found = [found[place] for place in spread(len(found), most)]
    return found if all(isinstance(cell, str) for cell in found) else []


def _is_text(cells: pd.Series) -> bool:
    strings = some_strings(cells)
    # An address or a hash is long too, but is one word of ASCII.
    long = sum(len(t) >= LONG_TEXT and (" " in t or not t.isascii()) for t in strings)
    return len(strings) >= FEWEST_TEXTS and 2 * long > len(strings)


def _are_images(cells: pd.Series) -> bool:
    paths = [cell for cell in some_strings(cells, 5) if re.search(IMAGE_SUFFIXES, cell)]
    return any(_size(path) > 0 for path in paths)


def _size(path: str) -> int:
    with suppress(OSError, ValueError):
        return Path(path).stat().st_size
    return 0


def _image_keys(paths: list[str]) -> Array:
    """Only files of equal size can be equal, so most are never read."""
    sizes, keys = pd.Series(map(_size, paths)), np.array(paths, dtype=object)
    for place in np.flatnonzero(sizes.duplicated(keep=False) & (sizes > 0)):
        with suppress(OSError):
            keys[place] = content_digest(paths[place])
    return keys
