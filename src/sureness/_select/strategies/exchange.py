"""Swap search and pruning for any model, by refitting it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sureness._core.rows import IntArray
from sureness._select.confidence import confidence
from sureness._select.pool_view import PoolView
from sureness._select.strategies.margin import SmallestMargin, with_additions

EXCHANGED_SHARE = 0.08


class Exchange:
    def __init__(self, view: PoolView) -> None:
        self._view, self._margin = view, SmallestMargin(view)

    def grow(self, size: int) -> IntArray:
        subset = self.improve(self._margin.grow(size))
        self._margin.resume(subset)
        return subset

    def shrink(self, subset: IntArray, size: int) -> IntArray:
        view = self._view
        rankings = islice(self._rankings(subset, len(subset) - size), view.tries(size))
        return view.best(view.trimmed(ranked, size) for ranked in rankings).subset

    def improve(self, subset: IntArray) -> IntArray:
        """Add a few promising rows, drop as many, and keep the change if it helps on the pool."""
        view, size = self._view, len(subset)
        before = view.best([subset])
        extra = max(1, int(size * EXCHANGED_SHARE))
        if view.groups is not None:
            extra = max(extra, int(np.bincount(view.groups[subset]).max(initial=1)))
        larger = with_additions(view, subset, min(size + extra, len(view.pool))).subset
        after = view.trial(self.shrink(larger, size))
        return after.subset if after.merit >= before.merit else subset

    def _rankings(self, subset: IntArray, excess: int) -> Iterator[IntArray]:
        """Yield the subset's rows, the most needed first, in ever different ways."""
        view = self._view
        seen = confidence(view.best([subset]).fitted, view.pool.take(subset))
        ease = np.zeros(len(subset)) if seen is None else seen.margins
        if view.pool.classes is None:
            ease = -np.nan_to_num(view.held_out.margins[subset])
        shortlist = max(excess, 1)
        while True:
            ranked = subset[
                np.lexsort((view.rng.random(len(subset)), ease, ~view.plausible[subset]))
            ]
            view.rng.shuffle(ranked[-shortlist:])
            yield ranked
            shortlist = min(3 * shortlist, len(subset))
