"""Add the rows that the current model is least sure of.

Rows that held-out models contradict come last: near a boundary, a wrong label does the most harm.
Those contradicted only narrowly get every other turn, since a flexible model needs some of them.
Smallest margins alone can stall, on a model that is sure and wrong. So each step also tries rows
that it gets wrong, and keeps whichever batch does best on the pool.
"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._engine.label_doubt import Margins
from sureness._select.pool_view import PoolView, Trial
from sureness._select.strategies.medoids import Medoids

CANDIDATES = 20_000  # bounds the time of a step
# Conventions: the shares of a subset that one step adds, and exchanges.
LARGEST_BATCH, EXCHANGED_SHARE = 0.12, 0.08

# How much each row is needed, which pool rows may come first, and the shortlist in batches.
Preference = tuple[FloatArray, BoolArray, int]


class SmallestMargin:
    def __init__(self, view: PoolView) -> None:
        self._view = view
        self._subset = np.empty(0, dtype=np.intp)
        self._size = 0

    def grow(self, size: int) -> IntArray:
        view = self._view
        if not len(self._subset):
            self._size = min(size, len(view.members))
            typical = view.geometry is not None
            self._subset = Medoids(view).grow(self._size) if typical else self._subset
            self._subset = view.filled(self._subset, self._size)
        while self._size < size:
            self._size = min(size, self._size + max(1, int(self._size * LARGEST_BATCH)))
            self._subset = with_additions(view, self._subset, self._size).subset
        return self._subset

    def resume(self, subset: IntArray) -> None:
        """Go on from another subset."""
        self._subset = subset


def with_additions(view: PoolView, subset: IntArray, size: int) -> Trial:
    """Return the best of several ways to extend the subset to `size` rows."""
    rankings = _rankings(view, view.best([subset]), size - len(subset))
    extensions = (
        view.filled(view.extended(subset, ranked, size), size)
        for ranked in islice(rankings, view.tries(size))
    )
    return view.best(extensions, on_new_rows=True)


def _rankings(view: PoolView, trial: Trial, batch: int) -> Iterator[IntArray]:
    """Yield candidate rows, the most promising first, in ever different ways."""
    rows, seen = view.scoring, trial.seen
    if seen is not None and len(rows) < len(view.pool):
        rows = view.sample(max(CANDIDATES, 4 * batch))
        seen = Margins.of(trial.fitted, view.pool.take(rows))
    if seen is None:  # too few rows or classes to fit
        yield view.order.rows[: len(trial.subset) + batch]
        return
    taken = np.isin(rows, trial.subset)
    needs = _errors if view.pool.classes is None else _uncertainties
    for need, allowed, shortlist in needs(view, rows, seen):
        last = taken | ~allowed[rows]
        ranked = rows[np.lexsort((view.rng.random(len(rows)), -need, last))]
        # The very top rows tend to be alike, so the batch is a draw from a longer list.
        view.rng.shuffle(ranked[: min(shortlist * batch, np.count_nonzero(~last))])
        yield ranked


def _uncertainties(view: PoolView, rows: IntArray, seen: Margins) -> Iterator[Preference]:
    truth, importance = view.pool.truth[rows], view.importance(rows)
    wrong, nearness = seen.predictions != truth, -np.abs(seen.margins)
    if np.ptp(nearness) == 0:  # no scores: all that is known is where it disagrees with the labels
        nearness = wrong - 1.0
    for label, gap in view.shortfalls(seen.predictions, truth).items():
        if gap > 0:
            importance[truth == label] *= 10 / importance[truth == label].sum() * len(rows)
    for turn in count():
        yield nearness, view.trusted if turn % 2 else view.plausible, 2 + 2 * (turn // 2)
        lottery = view.rng.exponential(size=len(rows)) / (importance + 1e-12)
        yield np.where(wrong, 1 / (1 + lottery), nearness), view.trusted, 1


def _errors(view: PoolView, rows: IntArray, seen: Margins) -> Iterator[Preference]:
    """Prefer rows that this model gets wrong and held-out models get right: signal, not noise."""
    noise = -np.nan_to_num(view.held_out.margins[rows])
    for turn in count():
        yield -seen.margins - 2 * noise, view.trusted, 3 + 5 * turn
        yield -seen.margins - noise, view.trusted, 10 + 10 * turn


class Exchange:
    """Swap search and pruning for any model, by refitting it."""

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
        seen = Margins.of(view.best([subset]).fitted, view.pool.take(subset))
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
