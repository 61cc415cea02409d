"""Fitness cases, laid out for the kernel that scores programs on them."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.bits import WORD, pack, score_logic
from sureness.gp.interpreter import new_stack
from sureness.gp.lanes import aligned, pad, padded
from sureness.gp.losses import BALANCED, MISSES, score_programs
from sureness.gp.population import Population
from sureness.gp.primitives import MAX_DEPTH


class Cases(Protocol):
    """Rows on which programs can be scored."""

    def __len__(self) -> int: ...

    def take(self, rows: IntArray) -> "Cases":
        """Return the cases at these positions."""

    def score(
        self, programs: Population, watched: IntArray, errors: FloatArray, case_errors: FloatArray
    ) -> None:
        """Fill in each program's mean error, and its error on each of the `watched` cases."""


@dataclass(frozen=True, eq=False)
class FloatCases:
    """Padded columns and labels (see `as_columns`). `classes` is 0 for regression."""

    columns: FloatArray
    truth: FloatArray
    rows: int
    loss: int
    scaled: bool
    classes: int
    weights: FloatArray | None = None

    def __len__(self) -> int:
        return self.rows

    def take(self, rows: IntArray) -> "FloatCases":
        places = np.full(padded(len(rows)), rows[0])
        places[: len(rows)] = rows
        columns = aligned(len(self.columns) * len(places)).reshape(-1, len(places))
        self.columns.take(places, axis=1, out=columns, mode="clip")
        weights = None if self.weights is None else pad(self.weights[rows])
        truth = self.truth[places]
        return replace(self, columns=columns, truth=truth, weights=weights, rows=len(rows))

    def class_table(self) -> FloatArray:
        return np.empty((self.classes, MISSES + 1))

    def score(
        self, programs: Population, watched: IntArray, errors: FloatArray, case_errors: FloatArray
    ) -> None:
        score_programs(
            programs.nodes,
            programs.sizes,
            self.columns,
            self.truth,
            self.weights,
            self.rows,
            self.loss,
            self.scaled,
            watched,
            new_stack(MAX_DEPTH),
            aligned(len(self.truth)),
            self.class_table(),
            errors,
            case_errors,
        )


class BitCases:
    """Boolean columns and labels, one line of `flags` each, the labels last."""

    def __init__(self, flags: Array, loss: int) -> None:
        self._flags = flags
        self._loss = loss
        words = pack(np.concatenate([flags[:-1], ~flags[-1:], flags[-1:]]))
        self._columns, self._members = words[:-2], words[-2:]

    def __len__(self) -> int:
        return int(self._flags.shape[1])

    def take(self, rows: IntArray) -> "BitCases":
        return BitCases(self._flags.take(rows, axis=1), self._loss)

    def score(
        self, programs: Population, watched: IntArray, errors: FloatArray, case_errors: FloatArray
    ) -> None:
        score_logic(
            programs.nodes,
            programs.sizes,
            self._columns,
            self._members,
            self._loss == BALANCED,
            watched,
            np.empty(2 * MAX_DEPTH + 1, dtype=np.uint64),
            np.empty(-(-len(self) // WORD), dtype=np.uint64),
            errors,
            case_errors,
        )
