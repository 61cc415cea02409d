"""A cut-off for two classes, and how the rates move with it on rows left out of training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sureness._core.cutoffs import rates
from sureness._core.reprs import short_repr
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._curves.curve import LearningCurve

CANDIDATES_IN_A_CLASS = 100
# A convention: models that flag this many more or fewer rows at a cut-off still agree on it.
STEADY_SHARE = 0.1
# A convention: fits within this factor of the largest size rank rows about as it does.
RANKING_WITHIN = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class OperatingPoint:
    """A row is called `positive` from `cutoff` on: of its probability, or else its decision value.

    That flags the `share` of all rows. It is `steady` if it does so with every fold's model.
    The arrays give each rate at rising `cutoffs`.
    """

    cutoff: float
    share: float
    steady: bool
    positive: str
    of_probability: bool
    cutoffs: np.ndarray
    recall: np.ndarray
    specificity: np.ndarray
    precision: np.ndarray

    __repr__ = short_repr

    @property
    def divides(self) -> bool:
        """Whether it flags some rows and not others, which tied scores may not allow."""
        return 0 < self.share < 1

    @property
    def quantity(self) -> str:
        return "probability" if self.of_probability else "decision value"


class OutOfFold(NamedTuple):
    """The scoring rows at `positions`, each scored by the largest fit that never saw it.

    `by_fit` has all the scores of each fit.
    """

    positions: IntArray
    rows: Rows
    scores: FloatArray
    positive: int
    of_probability: bool
    by_fit: list[FloatArray]

    @classmethod
    def of(cls, curve: LearningCurve) -> "OutOfFold | None":
        largest_first = sorted(curve.fits, key=lambda fit: -fit.size)
        least = curve.draws.largest / RANKING_WITHIN
        kept = [fit.ranking for fit in largest_first if fit.ranking and fit.size >= least]
        if not kept:
            return None
        positions, first = np.unique(np.concatenate([k.rows for k in kept]), return_index=True)
        rows, scores = curve.draws.rows(positions), np.concatenate([k.scores for k in kept])[first]
        if not rows.class_weights().all():
            return None
        positive = curve.draws.problem.positive
        return cls(
            positions, rows, scores, positive, kept[0].of_probability, [k.scores for k in kept]
        )

    def is_steady(self, cutoff: float) -> bool:
        """Tell whether each model flags about the same share, allowing for the luck of its rows."""
        share, counts = np.mean(self.scores >= cutoff), np.array(list(map(len, self.by_fit)))
        room = STEADY_SHARE * min(share, 1 - share) + 3 * np.sqrt(share * (1 - share) / counts)
        strays = np.abs([np.mean(scores >= cutoff) - share for scores in self.by_fit])
        return len(counts) > 1 and bool(np.all(strays <= room))

    def candidates(self) -> FloatArray:
        """Return rising cut-offs that step evenly through each class, however rare."""
        steps = np.linspace(0, 1, CANDIDATES_IN_A_CLASS)
        classes = (self.scores[self.rows.truth == code] for code in (0, 1))
        return np.unique([np.quantile(each, steps, method="nearest") for each in classes])

    def point(self, cutoff: float) -> OperatingPoint:
        assert self.rows.classes is not None
        cutoffs, is_positive = (
            np.union1d(self.candidates(), cutoff),
            self.rows.truth == self.positive,
        )
        return OperatingPoint(
            cutoff=cutoff,
            share=float(np.mean(self.scores >= cutoff)),
            steady=self.is_steady(cutoff),
            positive=str(self.rows.classes[self.positive]),
            of_probability=self.of_probability,
            cutoffs=cutoffs,
            **rates(self.scores >= cutoffs[:, np.newaxis], is_positive, self.rows.weights),
        )


def operating_point_of(curve: LearningCurve) -> OperatingPoint | None:
    """Return the cut-off of a score that is taken at one."""
    if (score := curve.target.metric.at_cutoff) is None or (seen := OutOfFold.of(curve)) is None:
        return None
    return seen.point(score.cutoff(seen.scores, seen.rows, seen.positive))
