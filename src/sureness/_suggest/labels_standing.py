"""Where a data set stands: each row's label, and what the sample has shown of those kept."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._suggest.guarantee import Sampling, errors_to_pass, kept_count
from sureness._suggest.log import LabelState
from sureness._suggest.machine import NONE, Classes
from sureness._verify.predictions import class_key


class Ranking(NamedTuple):
    """Each row's label, or None, and the chance that it is `right`, as one state of labels has it.

    `order` has the rows that lack a person's label, the surest first.
    """

    classes: Classes
    codes: IntArray
    right: FloatArray
    order: IntArray

    @property
    def doubts(self) -> FloatArray:
        return 1 - self.right[self.order]

    def labels(self, rows: IntArray) -> Array:
        return np.array([*self.classes.names.tolist(), None], object)[self.codes[rows]]


@dataclass(frozen=True, eq=False)
class Standing:
    """`told` has each row's label from a person, or a copy's. `needed` rows still lack one.

    Once it is frozen, the sample has `checked` so many of the kept labels, and found some `wrong`.
    """

    state: LabelState
    told: pd.Series
    is_open: BoolArray
    allowed: int
    ranking: Ranking
    sampling: Sampling
    needed: IntArray | None = None
    unchecked: int = 0
    checked: int = 0
    wrong: int = 0

    @property
    def is_met(self) -> bool:
        return not self.is_open.any() or (self.needed is not None and not len(self.needed))

    @property
    def size(self) -> int:
        """The rows that were not skipped."""
        return len(self.told) + int(self.is_open.sum())

    @property
    def hidden_errors(self) -> float:
        """About how many kept labels are wrong. The half is Jeffreys' prior."""
        share = self.sampling.share
        return float(
            min((self.wrong + 0.5) * (1 - share) / share, self.is_open.sum(), self.allowed)
        )

    def labels(self) -> pd.DataFrame:
        ranking, rows = self.ranking, len(self.is_open)
        label = self.told.reindex(range(rows)).to_numpy(object, copy=True)
        source, right = np.full(rows, None), np.full(rows, np.nan)
        source[self.told.index], right[self.told.index] = "person", 1
        rest = np.flatnonzero(self.is_open & (ranking.codes != NONE))
        label[rest], doubts = ranking.labels(rest), 1 - ranking.right[rest]
        if self.is_met:  # the sample is a better guide to their mean than the doubtful rows were
            doubts *= self.hidden_errors / max(doubts.sum(), 1e-9)
        right[rest] = 1 - doubts.clip(max=1)
        source[rest] = np.where(
            (ranking.codes == ranking.classes.machine)[rest], "machine", "model"
        )
        return pd.DataFrame({"label": label, "source": source, "confidence": right})

    def checked_at(self, numbers: FloatArray, risk: float) -> "Standing":
        """Sample the rows whose random `numbers` are under the share.

        One counts as wrong until it is answered, and so does one that is skipped.
        """
        order, share = self.ranking.order, self.sampling.share
        is_sampled, is_wrong = numbers[order] < share, np.zeros(len(order), bool)
        sampled = order[is_sampled]
        pairs = zip(self.told.reindex(sampled).tolist(), self.ranking.labels(sampled), strict=True)
        is_wrong[is_sampled] = [pd.isna(told) or not _is_same(told, said) for told, said in pairs]
        count = kept_count(is_wrong, int(errors_to_pass(self.allowed, share, risk)))
        count = min(count, int(np.count_nonzero(self.ranking.codes[order] != NONE)))
        # The sample goes first, at random. Until it is in, nobody knows which others are needed.
        unchecked = sampled[self.is_open[sampled]]
        rest = order[count:][self.is_open[order[count:]]][::-1]
        is_held_back = len(unchecked) > 0 and len(rest) > 0
        return replace(
            self,
            needed=unchecked[numbers[unchecked].argsort()] if is_held_back else rest,
            unchecked=len(unchecked) * is_held_back,
            checked=int(np.count_nonzero(is_sampled[:count] & ~self.is_open[order[:count]])),
            wrong=int(np.count_nonzero(is_wrong[:count] & ~self.is_open[order[:count]])),
        )


def _is_same(told: Any, said: Any) -> bool:
    """Numbers may have become texts, or the reverse, since the labels were frozen."""
    return bool(
        told == said or (type(told) is not type(said) and class_key(told) == class_key(said))
    )
