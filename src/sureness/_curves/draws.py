"""Measuring one learning curve: a prefix scorer scanned over a geometric grid."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sureness._core.metrics import Metric
from sureness._core.problem import Problem
from sureness._core.rows import BoolArray, FloatArray, IntArray, Rows
from sureness._curves.drift import RowErrors
from sureness._engine.caught import caught_warnings
from sureness._engine.experiment import Experiment
from sureness._engine.prefix.protocol import Prefixes
from sureness._engine.scoring import Fits, TargetCheck, error_text, scores_of
from sureness._engine.splits import Fold
from sureness._engine.target_parts import guess
from sureness.criteria.base import Criterion

# The score on the training rows themselves varies little, so a small sample of it is enough.
TRAINING_SPLITS = 3
TRAINING_ROWS = 2_000
# The test rows of a draw whose errors are kept, for the check for drift.
KEPT_ERRORS = 2_000
LEAST_SIZES = 4


def least_sizes(problem: Problem) -> int:
    """Return the sizes to fit for a forecast. Whole groups may miss the smallest of them."""
    return LEAST_SIZES + (problem.groups is not None)


def thinned(sizes: IntArray, count: int) -> IntArray:
    """Return `count` sizes of a grid from the largest down, each at least half of the next."""
    stride = int(np.clip(len(sizes) // count, 1, 3))
    return sizes[::-stride][:count][::-1]


class DrawTask(NamedTuple):
    """Past the `deadline` a draw is given up or, if it is `needed`, ends with few sizes."""

    split: int
    number: int
    deadline: float
    needed: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasuredDraw:
    """One draw. `passes` has a row for each of the study's criteria.

    `test_errors` are samples of how far the last score lies from its value on endless test rows.
    `training_score` is the last model's score on rows that it has seen; most draws leave it NaN.
    `row_errors` are the last model's, where the test rows are random ones.
    """

    split: int
    number: int
    sizes: IntArray
    scores: FloatArray
    passes: BoolArray
    test_rows: int
    test_errors: FloatArray
    training_score: float
    baseline: float
    path: str
    error: str | None
    notices: tuple[str, ...]
    row_errors: RowErrors | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveWork:
    """All that a worker needs to measure a draw at the sizes of `grid`."""

    experiment: Experiment
    criteria: tuple[Criterion, ...]
    grid: IntArray
    halvings: int

    @property
    def metric(self) -> Metric:
        return self.experiment.problem.metric

    def fits_of(self, split: int) -> int:
        """Return the most fits that a draw of this split makes: the grid's, and its pool's."""
        pool = self.experiment.splits.split(self.experiment.problem, split).pool
        return len(np.union1d(self.grid, [len(pool)]))

    def draw(self, task: DrawTask) -> MeasuredDraw | None:
        """Measure one curve, unless the time for that is over."""
        if time.time() > task.deadline and not task.needed:
            return None
        prepared = self.experiment.prepared(task.split)
        fold, (rng, seed) = prepared.fold, self.experiment.run_stream(task.split, task.number)
        with caught_warnings() as warned:
            order = prepared.orders.draw(rng)
            sizes = order.whole_groups(np.union1d(self.grid, [len(fold.pool)]))
            prefixes = prepared.scorer.follow(order.rows, seed)
            if (scanned := self._scan(prefixes, sizes, fold.test, task)) is None:
                return None
            sizes, fits, scores = scanned
            passes = self._passes(fits, fold.test, scores)
        with caught_warnings():  # these scores are ours, not the user's
            test_errors, training_score = self._test_errors(fits[-1], fold, rng), math.nan
            row_errors = self._row_errors(task.split, fits[-1], fold.test)
            baseline = guess(fold.pool).score(fold.test, self.metric)
            # With time, no row may be scored by a model that saw a later one.
            if (
                task.split < TRAINING_SPLITS
                and task.number == 0
                and self.experiment.problem.times is None
            ):
                seen = order.rows[:TRAINING_ROWS]
                on_seen = prefixes.on_pool(len(fold.pool), seen)
                training_score = float(scores_of(on_seen, fold.pool.take(seen), self.metric)[0])
        return MeasuredDraw(
            split=task.split,
            number=task.number,
            sizes=sizes,
            scores=scores,
            passes=passes,
            test_rows=len(fold.test),
            test_errors=test_errors if math.isfinite(scores[-1]) else np.empty(0),
            training_score=training_score,
            baseline=math.nan if baseline is None else baseline,
            path=prepared.scorer.name,
            error=error_text(next((f.error for f in reversed(fits) if f.error), None)),
            notices=tuple((prepared.warned | warned).values()),
            row_errors=row_errors,
        )

    def _scan(
        self, prefixes: Prefixes, sizes: IntArray, test: Rows, task: DrawTask
    ) -> tuple[IntArray, list[Fits], FloatArray] | None:
        batches: list[Fits] = []
        scores = np.empty(0)
        keep_models = any(criterion.needs_model for criterion in self.criteria)
        essential = thinned(sizes, least_sizes(self.experiment.problem))
        while len(scores) < len(sizes):
            if time.time() > task.deadline:
                if not task.needed:
                    return None
                sizes = np.union1d(sizes[: len(scores)], essential)
            if batches and not keep_models:
                batches[-1].model = None
            batches.append(prefixes.on_test(sizes[len(scores) :]))
            scores = np.append(scores, scores_of(batches[-1], test, self.metric))
        return sizes, batches, scores

    def _row_errors(self, split: int, fits: Fits, test: Rows) -> RowErrors | None:
        problem, splits = self.experiment.problem, self.experiment.splits
        if splits.given:
            return None
        positions = splits.split(problem, split).test
        assert positions is not None
        if (found := RowErrors.of_last_fit(positions, test, fits)) is None:
            return None
        kept = slice(None, None, math.ceil(len(test) / KEPT_ERRORS))
        return RowErrors(found.positions[kept].copy(), found.errors[kept].copy())

    def _passes(self, batches: list[Fits], test: Rows, scores: FloatArray) -> BoolArray:
        # Judged after the scan, since a margin needs the whole pool's score.
        full_score = float(scores[-1]) if math.isfinite(scores[-1]) else None
        passes = np.empty((len(self.criteria), len(scores)), dtype=bool)
        for row, criterion in zip(passes, self.criteria, strict=True):
            check = TargetCheck(self.metric, criterion, full_score)
            row[:] = np.concatenate([check.verdicts(fits, test)[1] for fits in batches])
        return passes

    def _test_errors(self, fits: Fits, fold: Fold, rng: np.random.Generator) -> FloatArray:
        """Halve the test rows: half the difference of the halves errs as the whole set does."""
        test, groups = fold.test, fold.test_groups
        groups = (
            np.arange(len(test)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        count, errors = groups.max() + 1, []
        for _ in range(self.halvings if count > 1 else 0):
            first = (rng.permutation(count) < count // 2)[groups]
            one, other = (self._rescore(fits, test, np.flatnonzero(s)) for s in (first, ~first))
            errors.append((one - other) * math.sqrt(first.mean() * (1 - first.mean())))
        return np.array([error for error in errors if math.isfinite(error)])

    def _rescore(self, fits: Fits, test: Rows, chosen: IntArray) -> float:
        rows = test.take(chosen)
        try:
            if self.metric.needs_model and fits.confidences is not None:
                said = fits.confidences.of_models([-1]).of_rows(chosen)
                return float(self.metric.of_confidences(said, rows)[0])
            if self.metric.needs_model:
                return self.metric.of_model(fits.model, rows.against(fits.columns))
            assert fits.predictions is not None
            return float(self.metric.of_predictions(fits.predictions[-1:, chosen], rows)[0])
        except Exception:  # the fit failed, or a half lacks a class that the score needs
            return math.nan
