"""Which rows may be asked for, and which of them are drawn for the audit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes
from sureness._core.leaks.screening import Leaks
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.streams import AUDIT_STREAM, stream
from sureness._suggest.log import LabelState

# Conventions: the strategy leaves at most this share of the rows to the audit, and the search for
# the anchor, which is quadratic, stops at this many audit rows.
MOST_RESERVED, MOST_ANCHORS = 0.3, 2_000


@dataclass(frozen=True, eq=False)
class Sampler:
    """Goes by the rows' content and by `leaks` that show without labels, so no label sways it."""

    hashes: Array
    leaks: Leaks

    @classmethod
    def of(cls, X: Any, leaks: Leaks) -> "Sampler":
        hashes = pd.Series(feature_hashes(X))
        # Natural repeats are rows of their own, which the audit must meet as often as new data has.
        return cls((hashes + hashes.groupby(hashes).cumcount().astype(np.uint64)).to_numpy(), leaks)

    def subjects_of(self, rows: IntArray) -> BoolArray:
        return np.isin(self.leaks.subjects, self.leaks.subjects[rows])

    def one_a_subject(self, rows: IntArray) -> IntArray:
        """Return a random row of each subject among these, in their order."""
        order = _ranks(self.hashes[rows], np.uint64(0)).argsort(kind="stable")
        chosen = np.zeros(len(rows), dtype=bool)
        chosen[order] = ~pd.Index(self.leaks.subjects[rows[order]]).duplicated()
        return rows[chosen & ~self.leaks.totals[rows]]

    def waiting(self, state: LabelState) -> IntArray:
        """Return the rows that were asked for, and that neither they nor a copy have answered."""
        return state.asked[~self._copies_of(state.labels.index, state.skipped)[state.asked]]

    def unasked(self, state: LabelState) -> IntArray:
        """Return the cases that may still be asked for: none of an audit row's subject."""
        taken = self._copies_of(state.labels.index, state.skipped, state.asked)
        return np.flatnonzero(~(taken | self.subjects_of(state.audit_rows) | self.leaks.left_out))

    def draw(
        self, state: LabelState, count: int, share: float, seed: int
    ) -> tuple[IntArray, IntArray]:
        """Return the audit rows among `count` new rows, and the candidates for the others.

        Audit rows come from the front of a random order, which the strategy leaves alone. Else it
        would take the hard rows, and leave the audit an easier sample than new data is.
        """
        if not len(rows := self.unasked(state)):
            return rows, rows
        ranks = self._audit_ranks(state.audit_rows, stream(seed, AUDIT_STREAM).choice(rows))[rows]
        in_order = rows[ranks.argsort(kind="stable")]
        is_reserved = ranks < min(share, MOST_RESERVED)
        # The rounding is carried over, so that batches of one row have their share too.
        before = len(np.union1d(state.labels.index, state.order))
        wanted = math.floor(share * (before + count) + 0.5) - math.floor(share * before + 0.5)
        drawn = self.one_a_subject(in_order)[:wanted]
        if self.leaks.grouped:  # few subjects would else all go to the audit
            drawn = drawn[np.isin(drawn, rows[is_reserved])]
        # The reserve is opened only when nothing else is left.
        reserved = min(np.count_nonzero(is_reserved), len(rows) - count + len(drawn))
        candidates = in_order[max(len(drawn), reserved) :]
        return drawn, np.sort(candidates[~self.subjects_of(drawn)[candidates]])

    def _copies_of(self, *rows: Any) -> BoolArray:
        return np.isin(self.leaks.originals, self.leaks.originals[np.concatenate(rows)])

    def _audit_ranks(self, audit_rows: IntArray, first: int) -> Array:
        """Return each row's place, from 0 to 1, in a random order of subjects.

        The order must outlast moved rows and a new seed, so it follows from the rows' content and
        from one anchor: `first` at the start, and later the audit row under which the others come
        earliest.
        """
        hashes = pd.Series(self.hashes).groupby(self.leaks.subjects).transform("min").to_numpy()
        known = hashes[audit_rows[:MOST_ANCHORS] if len(audit_rows) else [first]]
        return _ranks(hashes, known[_ranks(known, known[:, None]).sum(axis=1).argmin()])


def _ranks(hashes: Array, anchor: Any) -> Array:
    """Mix as SplitMix64 does, so that the anchor itself comes first."""
    mixed = hashes - anchor
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64
