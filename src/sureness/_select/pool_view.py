"""All that a strategy may know: the pool, and how models of its subsets fare on it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sureness._core.errors import InputError
from sureness._core.estimators import is_from, last_step
from sureness._core.metrics import Metric
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.geometry import Geometry, geometry_of
from sureness._engine.label_doubt import Margins
from sureness._engine.orders import Order
from sureness._engine.score_bounds import averages_classes
from sureness._select.division import Division
from sureness._select.subset_fitter import SubsetFitter
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Recall

# These bound the time of a step.
SCORING_ROWS, GEOMETRY_ROWS = 10_000, 10_000
# Conventions: the least rows of a class in a sample, and the doubt of a narrowly contradicted row.
ROWS_OF_EACH_CLASS, SLIGHT_DOUBT = 200, 0.3

# How many subsets a step compares. It depends on the model's kind and not on a clock, so that one
# seed gives one result.
QUICK_TRIES, SLOW_TRIES = 8, 2
_QUICK = "linear_model tree svm neighbors naive_bayes discriminant_analysis dummy"


@dataclass(frozen=True, eq=False)
class Trial:
    """A subset, its model, and that model's merit and margins on the view's scoring rows."""

    subset: IntArray
    fitted: Fitted
    merit: float
    seen: Margins | None


class PoolView:
    """The pool as strategies see it. Subsets are ascending positions in the pool."""

    def __init__(
        self,
        fitter: SubsetFitter,
        full: Fitted,
        held_out: Margins,
        division: Division,
        order: Order,
        metric: Metric,
        criterion: Criterion,
        rng: np.random.Generator,
    ) -> None:
        self.fitter, self.pool, self.order, self.rng = fitter, fitter.pool, order, rng
        self.strata, self.groups, self.metric = division.strata, division.groups, metric
        self.full, self.held_out = full, held_out
        self.model = last_step(fitter.estimator)
        self.quick = is_from(self.model, _QUICK)
        self.recalls = {
            part.class_index(self.pool.classes): part.at_least
            for part in criterion.parts()
            if isinstance(part, Recall)
        }
        self.scoring = np.sort(order.rows[:SCORING_ROWS])
        self._scoring_rows = self.pool.take(self.scoring)
        self._kept: Trial | None = None

    def tries(self, size: int) -> int:
        """Return how many subsets of this size are worth comparing in one step."""
        if not self.quick:
            return SLOW_TRIES
        return int(np.clip(QUICK_TRIES * 200 // max(size, 1), SLOW_TRIES, QUICK_TRIES))

    @cached_property
    def geometry(self) -> Geometry | None:
        sample = self.pool.take(self.order.rows[:GEOMETRY_ROWS])
        return geometry_of(self.full, sample, self.fitter.base.seed)

    def points(self, rows: IntArray) -> Array:
        if self.geometry is None:
            raise InputError(
                "This strategy needs distances between rows, but the model's features are not "
                "numbers. Put the encoding in a Pipeline or in preprocess, or choose the strategy "
                "'margin'."
            )
        return self.geometry.points(self.pool.take(rows))

    @cached_property
    def trusted(self) -> BoolArray:
        """The rows that held-out models don't contradict, and the likelier half of every class."""
        trusted = ~self.held_out.contradicted()
        for members in self.members:
            likeliest = members[np.argsort(-self.held_out.margins[members], kind="stable")]
            trusted[likeliest[: (len(members) + 1) // 2]] = True
        return trusted if self.pool.weight is None else trusted & (self.pool.weight > 0)

    @cached_property
    def plausible(self) -> BoolArray:
        """The trusted rows and the narrowly contradicted, which mark a boundary's fine detail."""
        slight = self.held_out.doubt() <= SLIGHT_DOUBT
        return self.trusted | (
            slight if self.pool.weight is None else slight & (self.pool.weight > 0)
        )

    @cached_property
    def members(self) -> list[IntArray]:
        """Each stratum's rows, in random order."""
        rows = self.order.rows[self.strata[self.order.rows].argsort(kind="stable")]
        return np.split(rows, np.cumsum(np.bincount(self.strata))[:-1])

    def sample(self, count: int) -> IntArray:
        """Return a fresh draw of about `count` rows, with rare classes well represented."""
        if count >= len(self.pool):
            return np.arange(len(self.pool))
        least = min(ROWS_OF_EACH_CLASS, count // len(self.members))
        sizes = [min(len(m), max(least, len(m) * count // len(self.pool))) for m in self.members]
        drawn = [self.rng.choice(m, n, False) for m, n in zip(self.members, sizes, strict=True)]
        return np.sort(np.concatenate(drawn))

    def importance(self, rows: IntArray) -> FloatArray:
        """Return how much getting each of these rows right counts towards the target."""
        weight = np.ones(len(rows)) if self.pool.weight is None else self.pool.weight[rows]
        if self.pool.classes is None:
            return weight
        truth = self.pool.truth[rows]
        wanted = np.bincount(self.pool.truth, self.pool.weight) * 1.0
        if averages_classes(self.metric):
            wanted[:] = 1
        for label in self.recalls:  # it then counts as much as the largest class
            wanted[label : label + 1] = wanted.max()
        present = np.bincount(truth, weight, minlength=len(wanted))
        weight = weight * (wanted / np.where(present > 0, present, 1))[truth]
        return weight / (weight.mean() or 1)

    def extended(self, subset: IntArray, ranked: IntArray, size: int) -> IntArray:
        """Add the first of the `ranked` rows, in whole groups, up to at most `size` rows."""
        ranked = ranked[~np.isin(ranked, subset)]
        return np.union1d(subset, self._first(ranked, size - len(subset)))

    def filled(self, subset: IntArray, size: int) -> IntArray:
        """Add random rows, up to at most `size`."""
        if len(subset) >= size:
            return subset
        rows = self.order.rows if self.groups is not None else self.order.rows[: 2 * size]
        return self.extended(subset, rows, size)

    def trimmed(self, ranked: IntArray, size: int) -> IntArray:
        """Keep the first of the `ranked` rows, in whole groups, up to at most `size` rows."""
        return np.sort(self._first(ranked, size))

    def _first(self, ranked: IntArray, room: int) -> IntArray:
        if self.groups is None:
            return ranked[: max(room, 0)]
        groups, member_of, counts = np.unique(
            self.groups[ranked], return_inverse=True, return_counts=True
        )
        mean_rank = np.bincount(member_of, np.arange(len(ranked))) / counts
        groups, chosen = groups[mean_rank.argsort(kind="stable")], []
        for group, rows in zip(groups, np.bincount(self.groups)[groups], strict=True):
            if room <= 0:
                break
            if rows <= room:
                chosen.append(group)
                room -= rows
        return np.flatnonzero(np.isin(self.groups, chosen))

    def trial(self, subset: IntArray) -> Trial:
        return self._trials([subset])[0]

    def _trials(self, subsets: list[IntArray]) -> list[Trial]:
        kept = self._kept
        known = [kept is not None and np.array_equal(kept.subset, subset) for subset in subsets]
        new = [subset for subset, is_known in zip(subsets, known, strict=True) if not is_known]
        tried = iter(self.fitter.judge_each(new, self._tried))
        return [kept if kept and is_known else next(tried) for is_known in known]

    def _tried(self, subset: IntArray, fitted: Fitted) -> Trial:
        seen = Margins.of(fitted, self._scoring_rows)
        return Trial(subset, fitted, self._merit(fitted, seen, self._scoring_rows), seen)

    def best(self, subsets: Iterable[IntArray], *, on_new_rows: bool = False) -> Trial:
        """Return the trial of the highest merit, and of those the first.

        A model that learns its rows by heart gains from any row that it got wrong, noise included.
        `on_new_rows` compares the trials on rows that none of them was fitted on.
        """
        distinct = {subset.tobytes(): subset for subset in subsets}
        trials = self._trials(list(distinct.values()))
        merits = [trial.merit for trial in trials]
        if on_new_rows and len(trials) > 1:
            new = np.flatnonzero(~np.isin(self.scoring, np.concatenate([*distinct.values()])))
            if len(new) > len(self.scoring) // 4:
                rows = self._scoring_rows.take(new)
                merits = [self._merit(t.fitted, t.seen and t.seen.take(new), rows) for t in trials]
        self._kept = trials[int(np.argmax(merits))]
        self.fitter.remember(self._kept.subset, self._kept.fitted)
        return self._kept

    def shortfalls(self, predictions: Array, truth: Array) -> dict[int, float]:
        """Return how far each class with a required recall falls short of it."""
        recalls = {c: predictions[truth == c] == c for c in self.recalls}
        return {c: self.recalls[c] - hits.mean() for c, hits in recalls.items() if len(hits)}

    def _merit(self, fitted: Fitted, seen: Margins | None, rows: Rows) -> float:
        """The score on the rows, less what any required recall lacks."""
        if seen is None:
            return -math.inf
        try:
            if self.metric.needs_model:
                score = self.metric.of_model(fitted.model, fitted.prepared(rows))
            else:
                score = float(self.metric.of_predictions(seen.predictions[np.newaxis], rows)[0])
        except ValueError:
            return -math.inf
        lacking = sum(max(gap, 0) for gap in self.shortfalls(seen.predictions, rows.truth).values())
        return score - 2 * lacking if math.isfinite(score) else -math.inf
