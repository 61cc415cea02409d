"""How many answers label all copies of a row, where each answer may be a slip."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.rows import BoolArray, IntArray

# Conventions: copies are many from this count and this share of the errors allowed on. If answers
# differ, it takes so many to tell one slip from copies whose labels differ.
MANY_COPIES, HEAVY_SHARE, ANSWERS_TO_A_SLIP = 10, 0.25, 8


@dataclass(frozen=True, eq=False)
class Copies:
    """Each row's original, people's `labels` by position, and the errors that are `allowed`."""

    originals: IntArray
    labels: pd.Series
    allowed: float

    @cached_property
    def are_many(self) -> BoolArray:
        return self._count(slice(None)) > max(MANY_COPIES, HEAVY_SHARE * self.allowed)

    @cached_property
    def answers(self) -> IntArray:
        return self._count(self.labels.index)

    @property
    def are_split(self) -> BoolArray:
        """Copies with two answers against the commonest are rows of their own."""
        return self._dissent > 1

    def told(self) -> pd.Series:
        """Return the labels, with those of the rows that take their copies'."""
        is_settled = (self.answers >= self._due) & ~self.are_split
        label = self._commonest["label"].where(is_settled).to_numpy(object, copy=True)
        label[self.labels.index] = self.labels.astype(object)
        return pd.Series(label, dtype=object).dropna()

    def to_ask(self, rows: IntArray, waiting: IntArray) -> IntArray:
        """Keep of each row's copies as many as would label them all, or all if nothing would."""
        rows = rows[~np.isin(rows, waiting)]
        turns = pd.Series(rows).groupby(self.originals[rows]).cumcount().to_numpy()
        lacking = (self._due - self.answers - self._count(waiting))[rows]
        return rows[(turns < lacking) | self.are_split[rows]]

    def _count(self, rows: Any) -> IntArray:
        """Return, for every row, how many of these are it or its copies."""
        return np.bincount(self.originals[rows], minlength=len(self.originals))[self.originals]

    @cached_property
    def _commonest(self) -> pd.DataFrame:
        cases = self.originals[self.labels.index]
        answers = pd.DataFrame({"case": cases, "label": self.labels.to_numpy(object)})
        counts = answers.value_counts().reset_index().astype({"label": object})
        commonest = counts.drop_duplicates("case").set_index("case")
        return commonest.reindex(self.originals).reset_index(drop=True)

    @cached_property
    def _dissent(self) -> IntArray:
        return np.asarray(self.answers - self._commonest["count"].fillna(0).to_numpy(np.intp))

    @cached_property
    def _due(self) -> IntArray:
        return np.where(self._dissent > 0, ANSWERS_TO_A_SLIP, 1 + self.are_many)
