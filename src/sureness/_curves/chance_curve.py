"""Chances by size that never fall, and how those of several parts join."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression

from sureness._core.rows import Array, FloatArray, IntArray

# No chance is taken as nearer to 0 or 1 than this: 200 fits can't show that.
SUREST = 0.002


class ChanceCurve(NamedTuple):
    """Chances that never fall, at rising sizes. Between two, they are straight on a log axis."""

    sizes: Array
    chances: FloatArray

    @classmethod
    def of_all(cls, curves: Sequence["ChanceCurve"]) -> "ChanceCurve":
        """Return the chance of all at once, as if they were independent.

        Parts are scored on different rows. The model that they share can lower their joint
        chance only to Bonferroni's bound, which at 0.9 is half a point less.
        """
        if len(curves) == 1:
            return curves[0]
        sizes = np.geomspace(min(c.sizes[0] for c in curves), max(c.sizes[-1] for c in curves), 200)
        # Where no outcome missed, there is no doubt to add up over many parts.
        product = np.prod([(c.at(sizes) / (1 - SUREST)).clip(max=1) for c in curves], axis=0)
        return cls(sizes, (product * (1 - SUREST)).clip(min=SUREST))

    def scaled(self, share: float) -> "ChanceCurve":
        return ChanceCurve(self.sizes * share, self.chances)

    def continued(self, rows: int, other: "ChanceCurve") -> "ChanceCurve":
        """Return these chances up to `rows`, and the `other`'s from there on."""
        own, later = np.append(self.sizes[self.sizes < rows], rows), other.sizes > rows
        chances = np.maximum.accumulate(np.append(self.at(own), other.chances[later]))
        return ChanceCurve(np.append(own, other.sizes[later]), chances)

    def at(self, rows: Any) -> FloatArray:
        return np.interp(np.log(rows), np.log(self.sizes), self.chances)

    def rows_for(self, chance: float) -> int | None:
        """Return the fewest rows from which the chance is at least that."""
        if self.chances[-1] < chance:
            return None
        first = int(np.argmax(self.chances >= chance))
        pair = slice(max(first - 1, 0), first + 1)
        rows = np.interp(chance, self.chances[pair], np.log(self.sizes[pair]))
        nearest = round(math.exp(rows))
        return max(nearest + int(self.at(max(nearest, 1)) < chance), 1)


class Answers(NamedTuple):
    """The chances that a plan from so many rows would say "enough", and "unlikely"."""

    proven: ChanceCurve
    refuted: ChanceCurve

    @classmethod
    def of_all(cls, each: Sequence["Answers"]) -> "Answers":
        """All must be proven, and one that is refuted will do."""
        sizes = max((answers.proven.sizes for answers in each), key=len)
        proven = np.prod([answers.proven.at(sizes) for answers in each], axis=0)
        refuted = 1 - np.prod([1 - answers.refuted.at(sizes) for answers in each], axis=0)
        return cls(ChanceCurve(sizes, proven), ChanceCurve(sizes, refuted))

    @property
    def likely_rows(self) -> int | None:
        """The median size at which one of them comes, if that is within the horizon."""
        sizes = self.proven.sizes
        either = ChanceCurve(sizes, self.proven.chances + self.refuted.at(sizes))
        return either.rows_for(0.5)


def rising_curve(sizes: IntArray, chances: FloatArray, weights: IntArray) -> ChanceCurve:
    """Pool the sizes at which the chance falls, and put each pool at its middle size.

    That is centred isotonic regression (Oron and Flournoy). A lucky size before a dip is no plan.
    """
    slant = np.linspace(0, 1e-9, len(sizes))  # so that equal chances stay apart
    pooled = isotonic_regression(chances + slant, weights=weights)
    starts = pooled.blocks[:-1]
    middles = np.exp(np.add.reduceat(np.log(sizes) * weights, starts) / pooled.weights)
    # Nothing is known of fewer rows than were fitted.
    knots = dict(zip(middles.round(6), pooled.x[starts], strict=True))
    knots |= {sizes[0] / 2: 0, sizes[0]: pooled.x[0]}
    known_sizes, known_chances = np.array(sorted(knots.items())).T
    smooth = PchipInterpolator(np.log(known_sizes), known_chances)
    dense = np.geomspace(known_sizes[0], known_sizes[-1], 200)
    return ChanceCurve(dense, np.maximum.accumulate(smooth(np.log(dense))).clip(SUREST, 1 - SUREST))
