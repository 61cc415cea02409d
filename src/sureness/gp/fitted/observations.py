"""The rows of a fit, and the few that are kept from the breeding to choose the formula."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.fitted.projection import Sample
from sureness.gp.interpreter import as_columns, new_stack, outputs_of
from sureness.gp.lanes import pad
from sureness.gp.primitives import MAX_DEPTH

CHOOSING_SHARE = 0.2
# With fewer rows, all are needed to find the formula, and its length is priced instead.
FEWEST_TO_HOLD_OUT = 40


@dataclass(frozen=True, eq=False)
class Observations:
    """Distinct rows in a random order. `counts` says how many of the given rows each stands for."""

    X: FloatArray
    y: FloatArray
    weights: FloatArray
    counts: IntArray

    @classmethod
    def of(
        cls, X: Array, y: FloatArray, weights: FloatArray | None, rng: np.random.Generator
    ) -> "Observations":
        """Merge copies of a row into its weight, so that none is on both sides of the choice."""
        X = np.asarray(X, dtype=np.float64)
        hashes = pd.util.hash_array(y)
        for column in X.T:
            hashes = hashes * np.uint64(1_000_003) ^ pd.util.hash_array(column)
        _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
        summed, order = np.bincount(copy_of, weights), rng.permutation(len(firsts))
        rows = firsts[order]
        return cls(X[rows], y[rows], summed[order] / summed.mean(), np.bincount(copy_of)[order])

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | IntArray) -> "Observations":
        return Observations(self.X[rows], self.y[rows], self.weights[rows], self.counts[rows])

    def split(self) -> tuple["Observations", "Observations"]:
        """Return the rows to breed on, and those to choose on."""
        held = int(CHOOSING_SHARE * len(self)) if len(self) >= FEWEST_TO_HOLD_OUT else 0
        return self[held:], self[:held]

    def mean(self, values: FloatArray) -> float:
        return float(values @ self.weights / self.weights.sum())

    @cached_property
    def variance(self) -> float:
        return self.mean((self.y - self.mean(self.y)) ** 2)

    @cached_property
    def ranges(self) -> FloatArray:
        """Each column's range, widened as its outermost values suggest, but never across 0."""
        inner = min(len(self) // 20, 4)
        places = [0, inner, len(self) - 1 - inner, len(self) - 1]
        low, near_low, near_high, high = np.partition(self.X, places, axis=0)[places]
        lowest, highest = 2 * low - near_low, 2 * high - near_high
        return np.column_stack(
            [
                np.where(low >= 0, np.maximum(lowest, low / 2), lowest),
                np.where(high <= 0, np.minimum(highest, high / 2), highest),
            ]
        )

    @cached_property
    def sample(self) -> Sample:
        return Sample(as_columns(self.X), pad(np.sqrt(self.weights)), new_stack(MAX_DEPTH + 2))

    def outputs(self, program: Array) -> FloatArray:
        return outputs_of(program, self.sample.columns)[: len(self)]

    def squared_misses(self, program: Array) -> FloatArray:
        """Return each row's squared miss, which is infinite where the program has no value."""
        squares = (self.outputs(program) - self.y) ** 2
        squares[np.isnan(squares)] = np.inf
        return squares
