"""What a verb asks of anything that fits prefixes of an order of rows.

A scorer is built once per split. It follows any number of orders, one at a time. The sizes asked
of one order may rise (adding), fall (removing) or jump (bisection, a learning curve's grid); the
answers depend on which sizes were asked before only within a solver's tolerance.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Protocol

import numpy as np

from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.scoring import Fits


class Prefixes(Protocol):
    """The models trained on `order[:size]`, for one order."""

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        """Predict the test rows for the first few of `sizes`: as many as pay, and at least one.

        `sizes` rises or falls. With `allowed_misses`, a size with more wrong test rows than
        that can't pass, so it may be abandoned.
        """

    def on_pool(self, size: int, rows: IntArray) -> Fits:
        """Predict some pool rows with the model of one size."""


class PrefixScorer(Protocol):
    """Fits prefixes of one split's pool."""

    @property
    def name(self) -> str: ...

    def follow(self, order: IntArray, seed: int) -> Prefixes:
        """Begin an order of pool positions. `seed` is for an estimator that needs one."""


class PathPrefixes(ABC):
    """The prefixes of a fast path, which can predict any numbers."""

    def __init__(self, split: DenseSplit, order: IntArray) -> None:
        self.split, self._order = split, order

    @cached_property
    def _first_sizes(self) -> IntArray:
        return self.split.first_sizes(self._order)

    def present(self, sizes: IntArray) -> BoolArray:
        """Return, for each size, which classes have a row."""
        return self._first_sizes <= sizes[:, np.newaxis]

    def can_fit(self, size: int) -> bool:
        """Tell, without a fit, that the rows are plenty. Else scikit-learn may raise its error."""
        classes = int(self.present(np.array([size])).sum())
        neighbors: int = getattr(self.split.estimator, "n_neighbors", 1)
        return classes != 1 and size > max(classes, neighbors)

    @abstractmethod
    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits: ...

    @abstractmethod
    def on_features(self, size: int, queries: FloatArray, confident: bool) -> Fits:
        """Predict the queries with the model of one size, with confidences if `confident`."""

    def on_pool(self, size: int, rows: IntArray) -> Fits:
        return self.on_features(size, self.split.features(rows), self.split.confident)


class PathScorer(Protocol):
    name: str
    split: DenseSplit

    def follow(self, order: IntArray, seed: int) -> PathPrefixes: ...
