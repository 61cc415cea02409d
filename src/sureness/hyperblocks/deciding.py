"""Prediction: the first block whose rule holds the row, else the nearest envelope."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sureness._core.jit import kernel
from sureness._core.rows import BoolArray, FloatArray, IntArray


class Decisions(NamedTuple):
    """For each row: its class and block, whether it is inside, else its distance to each class."""

    label: IntArray
    block: IntArray
    inside: BoolArray
    distances: FloatArray


@dataclass(frozen=True, eq=False)
class Boxes:
    """A model's blocks as arrays, in order of precedence.

    Attributes
    ----------
    labels
        Each block's class.
    rules, envelopes
        Each block's bounds on every side, with and without the dropped ones set to infinity.
    scale
        What turns a difference on each side into a share of its range.
    otherwise
        The class of rows that pass no rule, or -1 to give them the nearest block's.
    """

    labels: IntArray
    rules: FloatArray
    envelopes: FloatArray
    scale: FloatArray
    n_classes: int
    otherwise: int = -1

    def take(self, chosen: IntArray) -> "Boxes":
        return replace(
            self,
            labels=self.labels[chosen],
            rules=self.rules[chosen],
            envelopes=self.envelopes[chosen],
        )

    def decide(self, sides: FloatArray) -> Decisions:
        """Find each row's block, which is -1 for the rows that get the class `otherwise`."""
        block = np.full(len(sides), -1, dtype=np.intp)
        inside = np.zeros(len(sides), dtype=bool)
        distances = np.full((len(sides), self.n_classes), np.inf)
        # Copies, since a model that joblib mapped into memory is read-only: another signature.
        model = (self.labels.copy(), self.rules.copy(), self.envelopes.copy(), self.scale.copy())
        _decide(np.ascontiguousarray(sides), *model, block, inside, distances)
        if self.otherwise >= 0:
            block[~inside] = -1
        return Decisions(np.append(self.labels, self.otherwise)[block], block, inside, distances)

    def contain(self, sides: FloatArray) -> BoolArray:
        """Return, for each row and block, whether the row passes the block's rule."""
        held = np.empty((len(sides), len(self.rules)), dtype=bool)
        for block, rule in enumerate(self.rules):
            bounded = rule < np.inf
            held[:, block] = (sides[:, bounded] <= rule[bounded]).all(axis=1)
        return held


# Reordering the sum lets it vectorise, and leaves NaN and infinity as they are.
@kernel(fastmath={"reassoc"})
def _decide(
    sides: FloatArray,
    labels: IntArray,
    rules: FloatArray,
    envelopes: FloatArray,
    scale: FloatArray,
    blocks: IntArray,
    inside: BoolArray,
    distances: FloatArray,
) -> None:
    for row in range(len(sides)):
        for block in range(len(rules)):
            passes = True
            for side in range(len(scale)):
                passes &= (sides[row, side] <= rules[block, side]) | (rules[block, side] == np.inf)
            if passes:
                blocks[row], inside[row] = block, True
                break
        if inside[row]:
            continue
        least = np.inf
        for block in range(len(rules)):
            distance = 0.0
            for side in range(len(scale)):
                gap = (sides[row, side] - envelopes[block, side]) * scale[side]
                # A number is infinitely far from both sides of a block of missing cells.
                distance += 0.5 if gap == np.inf else gap if gap > 0 else 0.0
            # Rounded, so that a tie stays a tie in other units.
            distance = np.rint(min(distance, 1e200) * 1e9)
            distances[row, labels[block]] = min(distances[row, labels[block]], distance / 1e9)
            if distance < least:
                blocks[row], least = block, distance
