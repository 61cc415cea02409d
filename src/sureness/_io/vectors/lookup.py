"""A column's vectors, worked out once and then looked up by every fit."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from sureness._core.rows import Array


class Vectoriser(Protocol):
    """`length` is the size of vector at which a model's default regularisation suits them."""

    length: float

    def __call__(self, cells: Sequence[str]) -> Array:
        """Return a float32 row for each cell, with NaN for an image that can't be read."""


class Vectors:
    """It never changes once made, so copies of an encoder share it."""

    def __init__(
        self, vectoriser: Vectoriser, cells: Sequence[str], vectors: Array | None = None
    ) -> None:
        """Remember the vectors of these distinct cells."""
        self.vectoriser = vectoriser
        keys = _keys(cells)
        self._keys = np.sort(keys)
        self._vectors = (vectoriser(cells) if vectors is None else vectors)[keys.argsort()]

    def __call__(self, column: pd.Series) -> Array:
        """Return each cell's vector, or NaN where it is missing."""
        cells = column.to_numpy(object, na_value="")
        places = self._keys.searchsorted(keys := _keys(cells)).clip(max=len(self._keys) - 1)
        vectors, missing = self._vectors[places], cells == ""
        if (new := (self._keys[places] != keys) & ~missing).any():
            codes, distinct = pd.factorize(cells[new])
            vectors[new] = self.vectoriser(list(map(str, distinct)))[codes]
        vectors[missing] = np.nan
        return vectors

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return f"Vectors({type(self.vectoriser).__name__}, width={self._vectors.shape[1]})"


def distinct_cells(*columns: pd.Series) -> list[str]:
    """Return them sorted, so that the order of the rows changes nothing."""
    return sorted({cell for column in columns for cell in column.dropna().tolist() if cell})


def _keys(cells: Any) -> Array:
    return pd.util.hash_array(np.asarray(cells, dtype=object), categorize=False)
