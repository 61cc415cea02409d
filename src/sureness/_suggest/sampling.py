"""Which rows may be asked for, which are drawn for the audit, and which are kept for a proof."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import distinct_hashes, feature_hashes
from sureness._core.leaks.screening import Leaks
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.streams import AUDIT_STREAM, permanent_numbers, stream
from sureness._suggest.log import LabelState

# Conventions: the strategy leaves at most this share of the rows to the audit and the proofs, and
# by default no less than the second. The search for the anchor, which is quadratic, stops at this
# many audit rows.
MOST_RESERVED, LEAST_RESERVED, MOST_ANCHORS = 0.3, 0.2, 2_000


@dataclass(frozen=True, eq=False)
class Sampler:
    """Goes by the rows' content and by `leaks` that show without labels, so no label sways it."""

    hashes: Array
    leaks: Leaks

    @classmethod
    def of(cls, X: Any, leaks: Leaks) -> "Sampler":
        return cls(distinct_hashes(feature_hashes(X)), leaks)

    def subjects_of(self, rows: IntArray) -> BoolArray:
        return np.isin(self.leaks.subjects, self.leaks.subjects[rows])

    def one_a_subject(self, rows: IntArray) -> IntArray:
        """Return a random row of each subject among these, in their order."""
        order = permanent_numbers(self.hashes[rows], np.uint64(0)).argsort(kind="stable")
        chosen = np.zeros(len(rows), dtype=bool)
        chosen[order] = ~pd.Index(self.leaks.subjects[rows[order]]).duplicated()
        return rows[chosen & ~self.leaks.totals[rows]]

    def waiting(self, state: LabelState) -> IntArray:
        """Return the rows that were asked for, and that neither they nor a copy have answered."""
        is_done = self._copies_of(state.labels.index, state.skipped) | self.leaks.totals
        return state.asked[~is_done[state.asked]]

    def unasked(self, state: LabelState) -> IntArray:
        """Return the cases that may still be asked for: none of an audit row's subject."""
        taken = self._copies_of(state.labels.index, state.skipped, state.asked)
        return np.flatnonzero(~(taken | self.subjects_of(state.audit_rows) | self.leaks.left_out))

    def draw(
        self,
        state: LabelState,
        count: int,
        share: float,
        zone: tuple[float, float],
        seed: int,
        newest: BoolArray | None = None,
    ) -> tuple[IntArray, IntArray]:
        """Return the audit rows among `count` new rows, and the candidates for the others.

        Audit rows come from a `zone` of a random order, which the strategy leaves alone. Else it
        would take the hard rows, and leave the audit an easier sample than new data is. Before the
        zone lies what failed proofs have picked over, which only the strategy may have. Where only
        the `newest` rows can score a model, only those are drawn.
        """
        if not len(rows := self.unasked(state)):
            return rows, rows
        ranks = self._audit_ranks(state.audit_rows, stream(seed, AUDIT_STREAM).choice(rows))[rows]
        ranks = np.where(ranks < zone[0], 1 + ranks, ranks)
        in_order, is_reserved = rows[ranks.argsort(kind="stable")], ranks < zone[1]
        # The rounding is carried over, so that batches of one row have their share too.
        before = len(np.union1d(state.labels.index, state.order))
        wanted = math.floor(share * (before + count) + 0.5) - math.floor(share * before + 0.5)
        drawn = self.one_a_subject(in_order)
        drawn = (drawn if newest is None else drawn[newest[drawn]])[:wanted]
        # Few subjects would else all go to the audit, and rows past the zone are no random sample.
        if self.leaks.grouped or zone[0] or newest is not None:
            drawn = drawn[np.isin(drawn, rows[is_reserved])]
        # The reserve is opened only when nothing else is left.
        reserved = min(np.count_nonzero(is_reserved), len(rows) - count + len(drawn))
        candidates = in_order[max(len(drawn), reserved) :]
        return drawn, np.sort(candidates[~self.subjects_of(drawn)[candidates]])

    def reserve(self, state: LabelState, depth: float) -> tuple[IntArray, Array]:
        """Return one row of each new subject that a proof may draw, by their random numbers.

        They lie past `depth`, and before the first row that the strategy took.
        """
        ranks = self._audit_ranks(state.audit_rows, 0)
        chosen = ranks[np.setdiff1d(state.asked, np.append(state.audit_rows, state.released))]
        end = np.clip(chosen[chosen > depth].min(initial=1), LEAST_RESERVED, MOST_RESERVED)
        known = self.subjects_of(np.union1d(state.labels.index, state.asked).astype(np.intp))
        is_free = (ranks > depth) & (ranks < end) & ~known & ~self.leaks.left_out
        rows = self.one_a_subject(np.flatnonzero(is_free))
        rows = rows[ranks[rows].argsort(kind="stable")]
        return rows, ranks[rows]

    def pool(self, state: LabelState) -> IntArray:
        """Return the cases without a label that no score can rest on, in a random order."""
        ranks = self._audit_ranks(state.audit_rows, 0)
        known = self._copies_of(state.labels.index, state.skipped)
        closed = known | self.subjects_of(state.audit_rows) | self.leaks.left_out
        rows = np.flatnonzero(~closed & (ranks >= MOST_RESERVED))
        return rows[ranks[rows].argsort(kind="stable")]

    def can_choose(self, state: LabelState) -> bool:
        """Tell whether any row is left outside the reserve."""
        ranks = self._audit_ranks(state.audit_rows, 0)
        return bool((ranks[self.unasked(state)] >= MOST_RESERVED).any())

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
        return permanent_numbers(
            hashes, known[permanent_numbers(known, known[:, None]).sum(axis=1).argmin()]
        )
