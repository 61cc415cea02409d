"""Applying a result's rules to new rows, as the classifier that found them would."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray
from sureness._io.columns import level_codes
from sureness.hyperblocks.columns import Categorical, Columns, Numeric
from sureness.hyperblocks.deciding import Boxes
from sureness.hyperblocks.rules import Block, Condition


class StoredRules:
    """`ranges` are the numeric columns' in training."""

    def __init__(
        self, blocks: Sequence[Block], otherwise: str | None, ranges: Mapping[str, float]
    ) -> None:
        self._blocks = blocks
        conditions = [c for block in blocks for c in (*block.envelope, *block.conditions)]
        needed = conditions if otherwise is None else [c for b in blocks for c in b.conditions]
        self.names = list(dict.fromkeys(condition.column for condition in needed))
        self.levels: dict[str, list[str]] = {}
        for condition in conditions:
            if condition.column in self.names and (condition.categories or condition.negated):
                known = {*self.levels.get(condition.column, ()), *(condition.categories or ())}
                self.levels[condition.column] = sorted(known)
        self._columns = Columns(
            Categorical(name, tuple(self.levels[name]))
            if name in self.levels
            else Numeric(name, True)
            for name in self.names
        )
        self._classes = list(dict.fromkeys(block.label for block in blocks))
        labels = np.array([self._classes.index(block.label) for block in blocks], dtype=np.intp)
        rest = -1 if otherwise is None else self._place_of(otherwise)
        envelopes = self._bounds([block.envelope for block in blocks])
        rules = self._bounds([block.conditions for block in blocks])
        self._boxes = Boxes(labels, rules, envelopes, self._scale(ranges), len(self._classes), rest)

    def explain(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return each row's `prediction`, and the `rule` that decided it, in words."""
        label, block, inside, _ = self._boxes.decide(self._columns.encode(X[self.names]))
        rules = np.array([*(block.rule for block in self._blocks), "otherwise"], dtype=object)[
            block
        ]
        nearest = ~inside & (block >= 0)
        rules[nearest] = "nearest to: " + rules[nearest]
        classes = pd.Series(self._classes).to_numpy()
        return pd.DataFrame({"prediction": classes[label], "rule": rules}, index=X.index)

    def _place_of(self, text: str) -> int:
        """A result holds the class of the remaining rows as text, whatever the label's type."""
        place = int(level_codes(np.array([text], dtype=object), self._classes)[0])
        if place == len(self._classes):
            like: Any = self._classes[0] if self._classes else text
            self._classes.append(text == "True" if isinstance(like, bool) else type(like)(text))
        return place

    def _bounds(self, boxes: list[tuple[Condition, ...]]) -> FloatArray:
        bounds = np.full((len(boxes), len(self._columns.is_indicator)), np.inf)
        for row, conditions in zip(bounds, boxes, strict=True):
            by_name = {condition.column: condition for condition in conditions}
            for column, where in zip(self._columns.columns, self._columns.slices, strict=True):
                if column.name in by_name:
                    row[where] = column.bounds(by_name[column.name])
        return bounds

    def _scale(self, ranges: Mapping[str, float]) -> FloatArray:
        scale = np.ones(len(self._columns.is_indicator))
        for column, where in zip(self._columns.columns, self._columns.slices, strict=True):
            if isinstance(column, Numeric):
                scale[where] = np.array([1, 0, 1]) / (ranges.get(column.name) or np.inf)
        return scale
