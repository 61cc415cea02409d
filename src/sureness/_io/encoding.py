"""From a table to the dense numbers that a model takes: impute, one-hot, vectorise, scale."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import MaxAbsScaler

from sureness._core.checks import check_choice
from sureness._core.containers import aligned, as_pandas
from sureness._core.errors import InputError
from sureness._core.rows import Array, IntArray
from sureness._io.columns import MOST_LEVELS, commonest_levels, level_codes, with_calendar
from sureness._io.vectors.lookup import Vectors

SCALES = ("minmax", "standard", "none")
# Columns named like `embedding[0]` are the parts of one vector.
_PART = re.compile(r"(.*)\[\d+\]")
FEWEST_PARTS = 32
VECTOR_LENGTH = 7.0
# The levels that the encoder makes up.
MISSING, OTHER = "(missing)", "(other)"
_MOST_ONE_HOT_CELLS = 2**28  # 2 GB of float64
_BLOCK_CELLS, _CACHED_CELLS = 2**21, 2**17
_MEDIAN_ROWS = 20_000


def make_preprocessor(
    X: Any, scale: str = "minmax", vectors: dict[str, Vectors] | None = None
) -> Any:
    """Return an unfitted transformer for features like `X`, or None if they need none.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, None, 40], "town": pd.Categorical(["a", "b", "a"])})
    >>> make_preprocessor(X, "minmax").fit_transform(X)
    array([[0. , 1. , 0. ],
           [0.5, 0. , 1. ],
           [1. , 1. , 0. ]])
    """
    check_choice("scale", scale, SCALES)
    # Floats always get an encoder: test rows may lack values even where `X` has them all.
    if scale == "none" and isinstance(X, np.ndarray) and X.dtype.kind in "biu":
        return None
    if sparse.issparse(X):  # centring would fill it
        return None if scale == "none" else MaxAbsScaler()
    return TableEncoder(scale=scale, most_levels=most_levels(X), vectors=vectors or None)


def most_levels(X: Any) -> int:
    """Return how many categories of one column get an output column each."""
    X = as_pandas(X)
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else ()
    sizes = [len(kind.categories) for kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    most = MOST_LEVELS
    while most > 10 and sum(len(X) * min(size, most) for size in sizes) > _MOST_ONE_HOT_CELLS:
        most -= 1
    return most


def quickest_for(preprocess: Any, X: Any) -> Any:
    """Return a frame of floats as an array where the result is the same: it slices far quicker."""
    if type(preprocess) is not TableEncoder or not isinstance(X, pd.DataFrame):
        return X
    has_vectors = X.shape[1] >= FEWEST_PARTS and _wholes(X, {}, joined=True)
    is_plain = set(X.dtypes.tolist()) == {np.dtype(np.float64)} and not has_vectors
    return np.ascontiguousarray(X) if is_plain else X


class _Levels:
    """The output columns of one categorical column, as the fitted rows define them."""

    def __init__(self, column: pd.Categorical, most: int) -> None:
        self.categories = column.categories
        missing = len(self.categories)
        counts = np.bincount(np.where(column.codes < 0, missing, column.codes))
        self.kept = kept = commonest_levels(counts, most)
        self.has_other = bool(len(kept) < np.count_nonzero(counts))
        self.width = len(kept) + self.has_other
        # Slots: one for each category, one for an unknown one, and the last for code -1, missing.
        self.slots = np.full(missing + 2, len(kept) if self.has_other else -1)
        self.slots[np.where(kept == missing, -1, kept)] = np.arange(len(kept))

    def outputs(self, column: pd.Categorical) -> IntArray:
        """Return each row's output column, or -1 where it has none."""
        if column.categories.equals(self.categories):
            return self.slots[column.codes]
        return self.slots[level_codes(column, self.categories)]

    def names(self) -> list[str]:
        spelled = [*map(str, self.categories), MISSING]
        return [spelled[code] for code in self.kept] + [OTHER] * self.has_other


class _Whole:
    """Columns that make one vector. Scaling each by itself would blow up those that are noise."""

    def __init__(self, name: str, columns: list[str], vectors: Vectors | None) -> None:
        self.name, self.columns, self._vectors = name, columns, vectors

    def fit(self, X: pd.DataFrame, scale: str) -> None:
        values = self._values(X)
        self.names = [f"{self.name}[{place}]" for place in range(values.shape[1])]
        known = values[~np.isnan(values).any(axis=1)]
        self._centre, self._factor = np.zeros(values.shape[1], np.float32), 1.0
        if len(known) and scale != "none":
            length = VECTOR_LENGTH if self._vectors is None else self._vectors.vectoriser.length
            self._centre = known.mean(axis=0)
            self._factor = length / (float(np.sqrt(known.var(axis=0).sum())) or 1)

    def transform(self, X: pd.DataFrame) -> Array:
        """A missing vector becomes the mean."""
        return np.nan_to_num((self._values(X) - self._centre) * self._factor, copy=False)

    def _values(self, X: pd.DataFrame) -> Array:
        if self._vectors is not None:
            return self._vectors(X[self.name])
        return X[self.columns].to_numpy(np.float32, na_value=np.nan)


def _wholes(X: pd.DataFrame, vectors: dict[str, Vectors], joined: bool) -> list[_Whole]:
    parts = defaultdict(list)
    for name, kind in zip(X.columns.tolist(), X.dtypes.tolist(), strict=True) if joined else ():
        if str(name).endswith("]") and kind.kind == "f" and (part := _PART.fullmatch(name)):
            parts[part[1]].append(name)
    made = [_Whole(name, [name], each) for name, each in vectors.items() if name in X]
    return made + [
        _Whole(name, each, None) for name, each in parts.items() if len(each) >= FEWEST_PARTS
    ]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Impute, one-hot encode and scale in one quick step that never looks at labels.

    A missing number becomes the median, and a missing category is a category. A category that the
    fitted rows lack is all zeros. One-hot columns stay 0 or 1, and outputs keep the input's order.
    Dates become calendar features. Vectors come last, each centred and scaled as a whole.

    Parameters
    ----------
    scale
        ``"minmax"``, ``"standard"`` or ``"none"``, for the numeric columns.
    most_levels
        A column with more categories keeps the commonest that occur twice or more; the rest, and
        unseen ones, share one ``(other)`` column.
    vectors
        For each column of texts or images, what turns it into vectors.

    Attributes
    ----------
    numeric_outputs_
        Which output columns are numeric.
    offset_, scale_
        A numeric output is ``(value - offset_) / scale_``.
    """

    def __init__(
        self,
        *,
        scale: str = "minmax",
        most_levels: int = MOST_LEVELS,
        vectors: dict[str, Vectors] | None = None,
    ) -> None:
        self.scale = scale
        self.vectors = vectors
        self.most_levels = most_levels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn medians, categories and scales from `X`; `y` is ignored."""
        X = as_pandas(X)
        is_frame = isinstance(X, pd.DataFrame)
        self.n_features_in_ = np.shape(X)[1]
        self._names = X.columns if is_frame else None
        # Unscaled, the parts of a vector are numbers like any other.
        self._wholes = _wholes(X, self.vectors or {}, self.scale != "none") if is_frame else []
        for whole in self._wholes:
            whole.fit(X, self.scale)
        X = self._plain(X)
        self._plain_names = X.columns if is_frame else None
        kinds = X.dtypes.tolist() if is_frame else []
        places = [place for place, kind in enumerate(kinds) if kind.kind not in "biuf"]
        self._levels = {
            place: _Levels(column, self.most_levels) for place, column in _categoricals(X, places)
        }
        widths = np.ones(np.shape(X)[1], dtype=np.intp)
        is_numeric = np.ones(len(widths), dtype=bool)
        for place, levels in self._levels.items():
            widths[place], is_numeric[place] = levels.width, False
        self._numeric = np.flatnonzero(is_numeric)
        self._starts = np.concatenate([[0], np.cumsum(widths)])
        self.numeric_outputs_ = self._starts[self._numeric]
        X = X if is_frame else np.asarray(X)
        self._dtype = np.dtype(np.float64) if is_frame else np.result_type(X.dtype, np.float32)
        if self._wholes and not len(self._numeric):  # half the memory, and quicker fits
            self._dtype = np.dtype(np.float32)
        learned = np.empty((3, len(self._numeric)), dtype=self._dtype)
        for columns in _blocks(len(self._numeric), len(X)):
            learned[:, columns] = _learn(_numbers(X, self._numeric[columns]), self.scale)
        self._fill, self.offset_, self.scale_ = learned
        return self

    def transform(self, X: Any) -> Array:
        """Return a new dense, C-contiguous float array. Between frames, columns go by name."""
        self._check_fitted()
        X = as_pandas(X)
        if not isinstance(X, pd.DataFrame):
            X = np.asarray(X)
        elif self._names is not None and not X.columns.equals(self._names):
            X = aligned(X, pd.DataFrame(columns=self._names), "X")
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"X must have {self.n_features_in_} columns; got {X.shape[1]}.")
        vectors = [whole.transform(X) for whole in self._wholes]
        X = self._plain(X)
        encoded = np.zeros((len(X), self._starts[-1]), dtype=self._dtype)
        # Blocks that fit the processor's cache are quicker, unless pandas must cut many columns.
        cells = _CACHED_CELLS if self.n_features_in_ < 100 else _BLOCK_CELLS
        for block in _blocks(len(X), len(self._numeric), cells):
            is_all = block.stop - block.start >= len(X)
            given = _numbers(X if is_all else getattr(X, "iloc", X)[block], self._numeric)
            numbers = np.empty(given.shape, self._dtype) if self._levels else encoded[block]
            numbers[:] = given
            if given.dtype.kind not in "biu":
                np.copyto(numbers, self._fill, where=np.isnan(numbers))
            if self.scale != "none":
                numbers -= self.offset_
                numbers /= self.scale_
            if self._levels:
                encoded[block, self.numeric_outputs_] = numbers
        for place, column in _categoricals(X, self._levels):
            outputs = self._levels[place].outputs(column)
            rows = np.flatnonzero(outputs >= 0)
            encoded[rows, self._starts[place] + outputs[rows]] = 1
        return np.ascontiguousarray(np.hstack([encoded, *vectors])) if vectors else encoded

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names such as ``age`` and ``town=Leeds``; an array's columns are ``x0``, ..."""
        self._check_fitted()
        names = [
            name if level is None else f"{name}={level}"
            for name, level, _ in self.outputs(input_features)
        ]
        return np.array(
            names + [name for whole in self._wholes for name in whole.names], dtype=object
        )

    def outputs(self, input_features: Any = None) -> Iterator[tuple[str, str | None, float | None]]:
        """Yield each output's column, with its level or its filling. Vectors are left out."""
        given = self._plain_names
        if given is None or (input_features is not None and given.equals(self._names)):
            given = (
                [f"x{place}" for place in range(self.n_features_in_)]
                if input_features is None
                else input_features
            )
        fills = iter(self._fill.tolist())
        for place, name in enumerate(map(str, given)):
            if place in self._levels:
                yield from ((name, level, None) for level in self._levels[place].names())
            else:
                yield name, None, next(fills)

    def _plain(self, X: Any) -> Any:
        """Return the numbers and categories."""
        if self._wholes:
            X = X.drop(columns=[name for whole in self._wholes for name in whole.columns])
        return with_calendar(X)

    def _check_fitted(self) -> None:
        if not hasattr(self, "scale_"):
            raise NotFittedError("This TableEncoder is not fitted yet.")


def _blocks(length: int, across: int, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    """Cut rows or columns into blocks, so that a large table is never copied whole."""
    step = max(1, cells // max(1, across))
    return (slice(start, start + step) for start in range(0, length, step))


def _numbers(X: Any, columns: IntArray) -> Array:
    """Return these ascending columns, without a copy where that is possible."""
    is_run = len(columns) > 0 and columns[-1] - columns[0] == len(columns) - 1
    chosen = slice(columns[0], columns[-1] + 1) if is_run else columns
    if not isinstance(X, pd.DataFrame):
        return X[:, chosen]
    part = X if len(columns) == X.shape[1] else X.iloc[:, chosen]
    return part.to_numpy(dtype=np.float64, na_value=np.nan)


def _learn(numbers: Array, scale: str) -> tuple[Array, Array, Array]:
    """Return each column's filling, offset and scale."""
    fill, offset, spread = np.zeros((3, numbers.shape[1]))
    if numbers.dtype.kind == "f":
        missing = np.isnan(numbers)
        if missing.any():
            numbers = np.where(missing, fill := _medians(numbers), numbers)
        else:  # only later rows can need it, and sorting all would take most of the time
            fill = _medians(numbers[:: len(numbers) // _MEDIAN_ROWS + 1])
    if scale != "none":
        offset = numbers.min(axis=0).astype(np.float64)
        spread = numbers.max(axis=0) - offset
    if scale == "standard":  # a constant's mean and deviation would hold rounding errors
        offset = np.where(spread == 0, offset, numbers.mean(axis=0, dtype=np.float64))
        spread = np.where(spread == 0, 0, numbers.std(axis=0, dtype=np.float64))
    return fill, offset, np.where(spread == 0, 1, spread)


def _categoricals(X: pd.DataFrame, places: Collection[int]) -> Iterator[tuple[int, pd.Categorical]]:
    """A plan encodes hundreds of times, and `items` is several times as quick as `iloc`."""
    for place, (_, column) in enumerate(X.items() if places else ()):
        if place in places:
            values = column.array
            yield place, values if isinstance(values, pd.Categorical) else pd.Categorical(values)


def _medians(numbers: Array) -> Array:
    """Return each column's median, or 0 for an empty one; `np.nanmedian` is far slower."""
    ordered = np.array(numbers.T, order="C")
    ordered.sort(axis=1)  # NaN goes last
    known = np.count_nonzero(~np.isnan(ordered), axis=1)
    columns = np.arange(len(ordered))
    middle = ordered[columns, (known - 1) // 2] / 2 + ordered[columns, known // 2] / 2
    return np.where(known > 0, middle, 0)
