"""One selection from start to finish, short of the test rows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sureness._core.checks import check_assurance, check_choice, check_count, check_size, rows_of
from sureness._core.errors import FitError, InputError, refusal
from sureness._core.estimators import depends_on_row_order
from sureness._core.notices import FromRows, Notice
from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.streams import ORDER_STREAM, PROMISE_STREAM, STRATEGY_STREAM, stream
from sureness._core.text import counted
from sureness._curves.plan import Plan
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_target, pool_misses
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.label_doubt import Margins
from sureness._engine.orders import Orders
from sureness._engine.scoring import TargetCheck, error_text, majority_score, scores_of
from sureness._engine.target_parts import TargetParts, guess
from sureness._select.division import Division
from sureness._select.pool_view import PoolView
from sureness._select.promise import RANDOM_DRAWS, Promise
from sureness._select.random_plan import random_plan
from sureness._select.strategies import STRATEGIES, Random
from sureness._select.strategy_runner import StrategyRunner, random_rows
from sureness._select.subset_fitter import OutOfBudget, SubsetFitter
from sureness._select.sureness_bounds import Proof, exhaust
from sureness._select.suspects import cross_examine
from sureness._select.validator import ScoredSubset, Validator
from sureness.criteria.base import TOLERANCE
from sureness.criteria.targets import resolve_target

# Conventions: shares of what is left of a budget, so that the strategies always get their turn.
RANDOM_SHARE, LABEL_CHECK_SHARE = 0.4, 0.3
# Likewise, so that a promise's plan does.
SERIES_SHARE = 0.6
# The whole pool, and one subset.
FEWEST_FITS = 2


@dataclass(frozen=True, kw_only=True)
class SelectSettings:
    """What to look for and how, checked."""

    target: Any
    size: int | float | None
    strategy: str
    prune: bool | None
    exhaustive: int | None
    assurance: float | None = None

    def __post_init__(self) -> None:
        check_choice("strategy", self.strategy, ("auto", *STRATEGIES))
        if self.size is not None:
            object.__setattr__(self, "size", check_size("size", self.size))
        if self.prune not in (None, True, False):
            raise InputError(f"prune must be True, False or None; got {self.prune!r}.")
        if self.exhaustive is not None:
            check_count("exhaustive", self.exhaustive, least=0)
        if self.exhaustive and self.size is not None:
            raise InputError("exhaustive looks for the smallest size, so it can't go with size.")
        if check_assurance(self.assurance) and (self.size or self.prune or self.exhaustive):
            raise InputError(
                "assurance tests one fixed series of subsets, so it can't go with size, prune or "
                "exhaustive."
            )


class SubsetSearch:
    """Fits the whole pool when made; `run` then looks for the subset.

    It leaves `later_fits` of a budget to its caller.
    """

    def __init__(
        self,
        problem: Problem,
        division: Division,
        base: Fitter,
        settings: SelectSettings,
        engine: Engine,
        later_fits: int = 0,
    ) -> None:
        self.problem, self.division = problem, division
        self.settings, self.engine = settings, engine
        self.random_rows: int | None = None
        self.promise: Promise | None = None
        self.plan: Plan | None = None
        self._ran_out = self._labels_checked = False
        pool, validation = problem.rows.take(division.pool), problem.rows.take(division.validation)
        metric, everything = problem.metric, np.arange(len(pool))
        resolve_target(settings.target, problem)  # refuse a bad one before any fit
        self.size = _checked_size(settings.size, division)
        if engine.budget.most_fits < FEWEST_FITS + later_fits:
            raise refusal(
                "A budget of {given} is too small for any answer. Allow at least "
                '`--budget {least}fits|budget="{least}fits"`; a search usually takes hundreds.',
                given=counted(int(engine.budget.most_fits), "fit"),
                least=FEWEST_FITS + later_fits,
            )
        self.fitter = SubsetFitter(base, pool, engine, later_fits)
        if self.fitter.in_threads:
            engine.workers.prefer_threads()
        engine.warn(problem.notices())

        engine.progress.begin("Fitting the whole pool")
        rng = stream(engine.seed, ORDER_STREAM)
        self._order = Orders(division.strata, division.groups, "stratified", rng).draw(rng)
        self.full = self.fitter.fit(self.whole_pool(base.estimator), charged=False)
        fits = self.full.on(validation, metric)
        score = float(scores_of(fits, validation, metric)[0])
        if math.isnan(score):
            raise FitError(
                f"The model could not be fitted and scored on the whole pool: "
                f"{error_text(fits.error)}"
            ) from fits.error
        self._majority = majority_score(pool, validation, metric)
        self._margins = Margins.unknown(pool.truth, pool.classes)
        self._pool_score: float | None = None
        if settings.assurance is None:
            criterion = resolve_target(settings.target, problem, score, self._majority)
        else:  # the validation rows may have no say in what they are to test
            with engine.until_interrupted():
                self.check_labels(LABEL_CHECK_SHARE)
            majority = majority_score(pool, pool, metric)
            criterion = resolve_target(settings.target, problem, self._pool_score, majority)
        self.check = TargetCheck(metric, criterion, score)
        self.target = TargetParts(criterion, metric)
        passed = bool(self.check.verdicts(fits, validation)[1][0])
        passed = passed and not engine.budget.too_large(self.full.model)
        self.whole = ScoredSubset(everything, score, passed, "full")
        self.validator = Validator(
            self.fitter, validation, self.check, self.size, engine.progress.advance
        )
        self.validator.enter(self.whole)
        rng = stream(engine.seed, STRATEGY_STREAM)
        self.view = PoolView(
            self.fitter, self.full, self._margins, division, self._order, metric, criterion, rng
        )
        self.proof = Proof.by_counting(self.view, self.validator)
        engine.warn(self._notices())

    @property
    def stopped(self) -> Literal["budget", "interrupt"] | None:
        return "interrupt" if self.engine.interrupted else "budget" if self._ran_out else None

    def whole_pool(self, estimator: Any) -> IntArray:
        """Return the pool's rows for a score to compare with, free of the file's order."""
        rows = self._order.rows
        return rows if depends_on_row_order(estimator) else np.arange(len(rows))

    def held_out(self, fitted: Fitted, positions: IntArray) -> HeldOut:
        problem = self.problem
        rows, groups = problem.rows.take(positions), problem.groups_at(positions)
        return HeldOut.of(fitted, rows, problem.metric, groups)

    def guess_score(self, rows: Rows) -> float | None:
        """Return what a constant guess from the pool's labels scores on these rows."""
        return guess(self.view.pool).score(rows, self.problem.metric)

    def _notices(self) -> Iterator[Notice]:
        """Say what the full pool's score shows about the target."""
        check, validation = self.check, self.validator.validation
        yield from about_target(check.criterion, check.metric, check.full_score, self._majority)
        if not check.criterion.decidable(validation):
            yield Notice.of(
                "undecidable-target",
                "The validation rows lack a class that the target {target} names, so no subset can "
                "meet it.[ Bring more rows of that class, or raise `--validation-size|"
                "validation_size`.]",
                target=check.criterion,
            )
        elif self.settings.assurance is None and (  # a promise's answer says so itself
            self.whole.score < check.criterion.lowest_score(check.full_score) - TOLERANCE
        ):
            yield pool_misses(check.metric, check.full_score, " on the validation rows")

    def warn_of_fits(self) -> None:
        """Pass on what the estimator warned of, in any fit so far."""
        template = "Fitting or scoring some subsets warned. {example}"
        examples = [FromRows(text) for text in self.engine.caught.values()]
        self.engine.warn(Notice.of("estimator-warned", template, example=e) for e in examples)

    def run(self) -> ScoredSubset:
        """Return the best subset, also where the budget or Ctrl-C ends the search early."""
        validator = self.validator
        if self.settings.assurance is not None:
            return self._promised(self.settings.assurance)
        if self.size is not None:
            validator.assess(Random(self.view).grow(self.size), "random", final=True, charged=False)
        with self.engine.until_interrupted(), suppress(OutOfBudget):
            self._search()
        self._ran_out = self.fitter.ran_out
        if validator.best is None:
            raise FitError(
                f"No subset of {counted(self.size or 0, 'row')} could be fitted and scored: "
                f"{error_text(validator.error)}"
            ) from validator.error
        return validator.best

    def check_labels(self, share: float) -> None:
        """Cross-validate on the pool, unless that is done or this share of the budget forbids."""
        if self._labels_checked:
            return
        metric = None if self.settings.assurance is None else self.problem.metric
        with self.fitter.at_most(share):
            self._pool_score = cross_examine(
                self._margins, self.fitter, self.division.strata, self._order, self.engine, metric
            )
            self._labels_checked = True

    def _promised(self, assurance: float) -> ScoredSubset:
        engine, full = self.engine, self.held_out(self.full, self.division.validation)
        fitter, rng = self.fitter, stream(engine.seed, PROMISE_STREAM)
        promise = Promise(self.view, self.validator, self.whole, full, self.target, assurance, rng)
        self.promise = promise
        with engine.until_interrupted(), fitter.at_most(SERIES_SHARE):
            if not engine.interrupted:
                engine.progress.begin("Choosing rows")
                promise.grow(self.settings.strategy)
        with engine.until_interrupted():  # the subsets so far are worth testing
            engine.progress.begin("Testing the subsets")
            promise.test()
        # These come last, since what they take of a budget depends on the validation rows.
        with engine.until_interrupted():
            if not engine.interrupted:
                fitter.reserved += RANDOM_DRAWS
                self.plan = random_plan(self.problem, fitter, self.target, assurance, engine)
                fitter.reserved -= RANDOM_DRAWS
                if self.plan.rows is not None:
                    promise.cap(self.plan.rows)
                self._add_random_rows(1.0)
        self._ran_out = fitter.ran_out
        return promise.best

    def _add_random_rows(self, share: float) -> None:
        """Find the random figure to compare with."""
        self.engine.progress.begin("Adding random rows")
        with self.fitter.at_most(share):
            self.random_rows = random_rows(self.view, self.validator) or (
                self.whole.rows if self.whole.passed else None
            )

    def _search(self) -> None:
        settings, view, validator = self.settings, self.view, self.validator
        auto = settings.strategy == "auto"
        prune = auto if settings.prune is None else settings.prune
        self._add_random_rows(1.0 if settings.strategy == "random" and not prune else RANDOM_SHARE)
        self.check_labels(LABEL_CHECK_SHARE)
        self.engine.progress.begin("Choosing rows")
        runner = StrategyRunner(view, validator)
        if self.size is not None:
            runner.best_of_size(settings.strategy, prune, self.size)
            return
        runner.smallest(settings.strategy, prune)
        if settings.exhaustive or (auto and settings.exhaustive is None):
            exhaust(view, validator, self.proof, settings.exhaustive)


def _checked_size(size: int | float | None, division: Division) -> int | None:
    if size is None:
        return None
    rows = rows_of(size, len(division.pool))
    least = 1 if division.groups is None else int(np.bincount(division.groups).min())
    if not least <= rows <= len(division.pool):
        raise InputError(
            f"size must be from {least:,}{'' if least == 1 else ' (the smallest group)'} to the "
            f"pool's {len(division.pool):,} rows, which the validation and test rows leave; "
            f"got {size!r}."
        )
    return rows
