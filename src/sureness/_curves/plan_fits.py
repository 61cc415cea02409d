"""The fits behind a plan: random rows to train on, and the others to score on.

Draw number k leaves out fold k, and puts the remaining rows in a random order, as a person would
collect them. Its fits are prefixes of that order, with any preprocessing fitted on the prefix.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sureness._core.bounds import half_samples
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._core.streams import (
    PLAN_DRAW_STREAM,
    PLAN_FOLD_STREAM,
    PLAN_HALF_STREAM,
    SEED_RANGE,
    stream,
)
from sureness._curves.drift import RowErrors
from sureness._curves.groups import effective_groups
from sureness._engine.caught import caught_warnings
from sureness._engine.held_out import HeldOut
from sureness._engine.orders import Orders, dealt_into_folds
from sureness._engine.prefix.model import PathFitter
from sureness._engine.scoring import error_text
from sureness._engine.splits import Split, random_split
from sureness._engine.target_parts import TargetParts

FOLDS = 5
# Stratified folds give a scored row's class more training rows than a new row's would have, by
# about one. With many small classes that flatters a model, so their folds are plain random ones.
MANY_CLASSES, FEW_ROWS_A_CLASS = 20, 50
MOST_SCORING_ROWS = 10_000
TRAINING_SCORE_ROWS = 2_000
# Of a large pool, these are drawn first, so that a small fit needn't shuffle it all.
FIRST_ROWS = 20_000
# A scorer that needs the model takes milliseconds a call, where the others take microseconds.
HALVES, SLOW_HALVES = 8, 3


class PlanTask(NamedTuple):
    size: int
    number: int
    full_score: float | None
    newest: IntArray | None = None
    deadline: float = math.inf


@dataclass(frozen=True, kw_only=True, eq=False)
class PlanFit:
    """One fit, which a journal keeps. Arrays are as in `TargetParts`.

    Attributes
    ----------
    values
        On the `share` of the scoring rows that it wasn't trained on.
    errors
        Samples of how far a value on all the scoring rows lies from the truth. Under a relative
        target all fits of a draw take them on the same rows, so that they can be paired.
    training, guess
        At the largest size, the values on its own training rows, and those of a constant guess.
    row_errors
        At the largest size, its error on each row of its fold.
    on_newest : bool
        Whether it was scored on the newest rows alone, since the rows drift.
    """

    size: int
    number: int
    values: FloatArray
    errors: FloatArray
    share: float
    training: FloatArray | None = None
    guess: FloatArray | None = None
    error: str | None = None
    warned: tuple[str, ...] = ()
    row_errors: RowErrors | None = None
    on_newest: bool = False


@dataclass(frozen=True, eq=False)
class Folds:
    """Which rows a plan may train on, and which it scores on.

    `given` are the user's splits. Where the rows drift, only the `newest` are scored on.
    """

    problem: Problem
    given: tuple[Split, ...]
    seed: int
    newest: IntArray | None = None
    _narrowed: dict[bytes, "Folds"] = field(default_factory=dict)
    _dealt: dict[int, IntArray] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, given: Sequence[Split], seed: int) -> "Folds":
        """Make five of the user's splits: by joining folds that divide the rows, else the last."""
        rows = np.arange(len(problem.rows))
        if problem.test is not None:
            given = ()
        elif len(given) > FOLDS:
            tests = [rows[split.test] for split in given]
            whole = all(
                len(s.pool) + len(t) == len(rows) for s, t in zip(given, tests, strict=True)
            )
            if whole and np.array_equal(np.sort(np.concatenate(tests)), rows):
                joined = (np.sort(np.concatenate(tests[n::FOLDS])) for n in range(FOLDS))
                given = [Split(np.delete(rows, test), test) for test in joined]
        return cls(problem, tuple(given[-FOLDS:]), seed)

    def scoring_on(self, newest: IntArray | None) -> "Folds":
        if newest is None:
            return self
        narrowed = Folds(self.problem, self.given, self.seed, newest)
        return self._narrowed.setdefault(newest.tobytes(), narrowed)

    @property
    def are_random(self) -> bool:
        """Whether the rows to score on are drawn at random from all rows."""
        return not self.given and self.problem.test is None and self.newest is None

    @cached_property
    def scoring(self) -> IntArray:
        """Ascending positions in the fixed test set, if there is one, or else in X."""
        problem = self.problem
        if problem.test is not None:
            rng, count = stream(self.seed, PLAN_FOLD_STREAM), len(problem.test)
            return np.sort(rng.permutation(count)[:MOST_SCORING_ROWS])
        if self.newest is not None:
            return self.newest
        if self.given:
            return np.unique(np.concatenate([split.test for split in self.given]))
        if len(problem.rows) <= MOST_SCORING_ROWS:
            return np.arange(len(problem.rows))
        rng = stream(self.seed, PLAN_FOLD_STREAM)
        return random_split(problem.strata, problem.groups, MOST_SCORING_ROWS, rng).pool

    @cached_property
    def largest(self) -> int:
        """The largest size of a fit. Whole groups may leave a draw with a few rows less."""
        return min(len(self.split(number).pool) for number in range(len(self.given) or FOLDS))

    @cached_property
    def groups(self) -> float:
        """How many equal groups the scoring rows are worth; infinite without groups."""
        return effective_groups(self.problem, self.scoring)

    def resolution(self, target: TargetParts) -> FloatArray:
        return target.resolution(self.rows(self.scoring), self.units(self.scoring))

    def rows(self, positions: IntArray) -> Rows:
        problem = self.problem
        return (problem.rows if problem.test is None else problem.test).take(positions)

    def units(self, positions: IntArray) -> IntArray:
        return self.problem.units(positions) if self.problem.test is None else positions

    def split(self, number: int) -> Split:
        """Return a draw's pool, and its fold of the scoring rows."""
        problem = self.problem
        if problem.test is not None:
            return Split(np.arange(len(problem.rows)), self.scoring)
        if self.given:
            return self.given[number % len(self.given)]
        if number // FOLDS not in self._dealt:
            rng, strata = stream(self.seed, PLAN_FOLD_STREAM, number // FOLDS), problem.strata
            if MANY_CLASSES <= len(problem.class_counts) > len(strata) / FEW_ROWS_A_CLASS:
                strata = np.zeros_like(strata)
            groups = problem.groups_at(self.scoring)
            order = Orders(strata[self.scoring], groups, "stratified", rng).draw(rng)
            self._dealt[number // FOLDS] = dealt_into_folds(order, strata[self.scoring], FOLDS)
        folds = self._dealt[number // FOLDS]
        fold = self.scoring[folds == number % FOLDS % (folds.max() + 1)]
        return Split(rows_apart_from(problem, fold), fold)


def rows_apart_from(problem: Problem, test: IntArray) -> IntArray:
    """Return the rows that may be trained on beside these test rows: none of their groups."""
    if problem.groups is None:
        return np.delete(np.arange(len(problem.rows)), test)
    return np.flatnonzero(~np.isin(problem.groups, problem.groups[test]))


@dataclass(frozen=True, eq=False)
class PlanWork:
    """All that a worker needs for one model's plan."""

    folds: Folds
    estimator: Any
    preprocess: Any
    target: TargetParts
    fast: bool = False

    def fit(self, task: PlanTask) -> PlanFit | None:
        """Make one fit, unless the time for that is over."""
        if time.time() > task.deadline:
            return None
        folds, target, problem = self.folds, self.target, self.folds.problem
        split, rng = folds.split(task.number), stream(folds.seed, PLAN_DRAW_STREAM, task.number)
        assert split.test is not None
        fitter = PathFitter(
            self.estimator,
            self.preprocess,
            int(rng.integers(SEED_RANGE)),
            fast=self.fast and not target.metric.needs_estimator,
            confident=target.metric.needs_model or target.criterion.needs_model,
        )
        trained = self._training_rows(split.pool, task.size, rng)
        train, held_out = problem.rows.take(trained), split.test
        if not folds.given and problem.test is None:
            held_out = np.setdiff1d(folds.scoring, trained, assume_unique=True)
        rows, predict = folds.rows(held_out), target.criterion.needs_predictions
        with caught_warnings() as warned:
            fitted = fitter.fit(train)
            answers = HeldOut(
                rows, fitted.on(rows, target.metric, predict), held_out, target.metric
            )
            values = target.values(answers, task.full_score)
        more: dict[str, Any] = {}
        with caught_warnings():  # these scores are ours, not the user's
            values, errors = self._errors(answers, values, held_out, split.test, task)
            if task.size == folds.largest and task.number < FOLDS:
                seen = train.take(np.arange(min(len(train), TRAINING_SCORE_ROWS)))
                on_seen = fitted.on(seen, target.metric, predict)
                more["training"] = target.values(
                    HeldOut(seen, on_seen, held_out, target.metric), task.full_score
                )
                more["guess"] = target.of_a_guess(train, rows)
                if folds.are_random:
                    more["row_errors"] = RowErrors.of_last_fit(held_out, rows, answers.outputs)
        return PlanFit(
            size=task.size,
            number=task.number,
            values=values,
            errors=errors,
            share=len(held_out) / len(folds.scoring),
            error=error_text(answers.outputs.error),
            warned=tuple(warned.values()),
            on_newest=folds.newest is not None,
            **more,
        )

    def _training_rows(self, pool: IntArray, size: int, rng: np.random.Generator) -> IntArray:
        problem = self.folds.problem
        groups = problem.groups_at(pool)
        if groups is None and len(pool) > 5 * FIRST_ROWS:
            first = rng.choice(len(pool), FIRST_ROWS, replace=False)
            rest = rng.permutation(np.delete(pool, first)) if size > FIRST_ROWS else first[:0]
            return np.append(pool[first], rest)[:size]
        order = Orders(problem.strata[pool], groups, "random", rng).draw(rng)
        return pool[order.rows[: order.whole_groups(np.array([min(size, len(pool))]))[0]]]

    def _errors(
        self, answers: HeldOut, values: FloatArray, held: IntArray, fold: IntArray, task: PlanTask
    ) -> tuple[FloatArray, FloatArray]:
        """Return the values, and their errors from halving the rows."""
        folds, target = self.folds, self.target
        among, centre = np.arange(len(held)), values
        if target.relative.any() and len(fold) < len(held):
            among = np.searchsorted(held, fold)
            centre = target.values(answers.take(among), task.full_score)
        rng = stream(folds.seed, PLAN_HALF_STREAM, task.number)
        count = HALVES if target.metric.is_quick else SLOW_HALVES
        halves = half_samples(folds.units(held[among]), count, rng)
        found = target.resampled(answers.take(among), halves, task.full_score)
        errors = (found - centre) * math.sqrt(len(among) / len(folds.scoring))
        # A verdict has no size to doubt, so its value is the share of the halves that pass.
        errors[:, ~target.numeric] = 0
        passing = np.nan_to_num(np.vstack([found, values])).mean(axis=0)
        return np.where(target.numeric | np.isnan(values), values, passing), errors
