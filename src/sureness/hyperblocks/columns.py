"""Between the user's columns and *sides*, in which every block is a vector of upper bounds.

A number x becomes the sides (-x, x), and a category one indicator side. Whatever the columns, a
row is then inside a block if no side exceeds its bound, the envelope of two blocks is their
elementwise maximum, and dropping a condition sets its bounds to infinity.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import InputError, warn
from sureness._core.notices import Notice
from sureness._core.rows import Array, BoolArray, FloatArray
from sureness._io.columns import MOST_LEVELS, commonest_levels, level_codes, numbers_of
from sureness.hyperblocks.rules import Condition


@dataclass(frozen=True)
class Numeric:
    """The sides (-x, x), or (-x, is missing, x) where the training rows had gaps."""

    name: str
    has_gaps: bool

    @property
    def width(self) -> int:
        return 2 + self.has_gaps

    def write(self, cells: Any, sides: FloatArray) -> None:
        numbers = numbers_of(self.name, cells)
        sides[:, 0], sides[:, -1] = -numbers, numbers
        # Without a side of its own a missing cell stays NaN, which passes no finite bound.
        if self.has_gaps:
            sides[np.isnan(numbers)] = -inf
            sides[:, 1] = np.isnan(numbers)

    def parts(self) -> list[tuple[int, int]]:
        """Return the ranges of sides that can each be kept as a condition, the plainest first."""
        return [(1, 2), (0, 2), (1, 3)] if self.has_gaps else [(0, 1), (1, 2)]

    def describe(self, bounds: list[float]) -> Condition:
        low, high = -bounds[0], bounds[-1]
        if low == inf or high == -inf:
            return Condition(self.name, categories=(), missing=True)
        return Condition(
            self.name,
            low=None if low == -inf else low + 0.0,
            high=None if high == inf else high + 0.0,
            missing=self.has_gaps and bounds[1] >= 1,
        )

    def bounds(self, condition: Condition) -> list[float]:
        """Undo `describe`, for a column that `has_gaps`."""
        if condition.categories is not None:
            return [-inf, 1, -inf]
        low, high = condition.low, condition.high
        return [inf if low is None else -low, condition.missing, inf if high is None else high]


@dataclass(frozen=True)
class Categorical:
    """A side for each known category, then one for any other, and one for a missing cell."""

    name: str
    categories: tuple[Any, ...]

    @property
    def width(self) -> int:
        return len(self.categories) + 2

    def write(self, cells: Any, sides: FloatArray) -> None:
        sides[:] = 0
        sides[np.arange(len(sides)), level_codes(cells, self.categories)] = 1

    def parts(self) -> list[tuple[int, int]]:
        return [(0, self.width)]

    def describe(self, bounds: list[float]) -> Condition:
        *passes, others, missing = (bound >= 1 for bound in bounds)
        named = compress(self.categories, (passed != others for passed in passes))
        return Condition(
            self.name, categories=tuple(map(str, named)), negated=others, missing=missing
        )

    def bounds(self, condition: Condition) -> list[float]:
        """Undo `describe`."""
        named, negated = condition.categories or (), condition.negated
        return [
            *((name in named) != negated for name in self.categories),
            negated,
            condition.missing,
        ]


class Columns:
    """The columns that a model was fitted on, and where each one's sides lie."""

    @classmethod
    def of(cls, X: pd.DataFrame | FloatArray, names: Iterable[Any], used: BoolArray) -> "Columns":
        every_row = used.all()
        return cls(
            _learn(str(name), cells if every_row else cells[used])
            for name, cells in zip(names, _cells(X), strict=True)
        )

    def __init__(self, columns: Iterable[Numeric | Categorical]) -> None:
        self.columns = list(columns)
        edges = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        self.slices = [slice(*edges[i : i + 2]) for i in range(len(self.columns))]
        self.is_indicator = np.ones(edges[-1], dtype=bool)
        self.categorical: list[slice] = []
        self.parts: list[slice] = []
        # The sides that order the rows differently: -x only mirrors x.
        self.attributes: list[int] = []
        self.gaps: list[int] = []
        for column, where in zip(self.columns, self.slices, strict=True):
            self.parts += [slice(where.start + a, where.start + b) for a, b in column.parts()]
            if isinstance(column, Numeric):
                self.is_indicator[where.start] = self.is_indicator[where.stop - 1] = False
                self.attributes += range(where.start + 1, where.stop)
                self.gaps += range(where.start + 1, where.stop - 1)
            else:
                self.attributes += range(where.start, where.stop)
                self.categorical.append(where)

    def encode(self, X: pd.DataFrame | FloatArray) -> FloatArray:
        """Return the sides of each row."""
        sides = np.empty((len(X), len(self.is_indicator)))
        for column, where, cells in zip(self.columns, self.slices, _cells(X), strict=True):
            column.write(cells, sides[:, where])
        return sides

    def describe(self, box: FloatArray) -> tuple[Condition, ...]:
        """Return a condition for each column that the box bounds."""
        bounds = box.tolist()
        return tuple(
            column.describe(bounds[where])
            for column, where in zip(self.columns, self.slices, strict=True)
            if min(bounds[where]) < inf
        )


def _cells(X: pd.DataFrame | FloatArray) -> Iterator[Any]:
    """Yield each column as floats where that is quick, else as a Series."""
    if not isinstance(X, pd.DataFrame):
        return iter(X.T)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in X.dtypes.tolist()):
        return iter(X.to_numpy(np.float64).T)
    return (cells for _, cells in X.items())


def _learn(name: str, cells: pd.Series | Array) -> Numeric | Categorical:
    held = pd.api.types.infer_dtype(cells)
    if held in ("floating", "integer", "mixed-integer-float", "integer-na", "decimal"):
        return Numeric(name, has_gaps=bool(np.isnan(numbers_of(name, cells)).any()))
    if held not in ("categorical", "string", "boolean", "empty"):
        raise InputError(
            f"Column {name!r} must hold numbers, text, booleans or categories, one kind only; "
            f"got {held} values. Convert it or leave it out."
        )
    codes, found = pd.factorize(cells)
    categories = found.tolist()
    counts = np.bincount(codes[codes >= 0], minlength=len(categories))
    kept = sorted(range(len(categories)), key=lambda code: str(categories[code]))
    if len(kept) > MOST_LEVELS:
        template = (
            "Column {name} has more than {most} categories. Rules name only the {most} most "
            "frequent that occur twice or more, and treat the rest as one."
        )
        warn(Notice.of("many-categories", template, name=repr(name), most=MOST_LEVELS))
        kept = [kept[place] for place in commonest_levels(counts[kept], MOST_LEVELS)]
    return Categorical(name, tuple(categories[code] for code in kept))
