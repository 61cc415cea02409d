"""Takes a forecast from its settings to its result: the plan's fits first, then whole draws."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np

from sureness._core.errors import InputError
from sureness._core.estimators import is_costly
from sureness._core.methods import library_versions
from sureness._core.price import Spending
from sureness._core.problem import Problem
from sureness._core.sample import DataSummary
from sureness._curves.climbing import draws_for_plan, scores_at_the_top
from sureness._curves.curve import LEAST_SIZES, CurveFit
from sureness._curves.draws import FOLDS, Draws
from sureness._curves.extrapolation import has_signal
from sureness._curves.fitting import CurveWork
from sureness._curves.plan import Plan, open_plan
from sureness._curves.planning import MOST_SETTLING_FITS, fits_for_a_plan, make_plan
from sureness._curves.sampler import Sampler
from sureness._curves.sparse import FEWEST_FITS
from sureness._curves.stored_draws import StoredDraw, migrated
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment, WholePool
from sureness._engine.fingerprint import study_of
from sureness._engine.fit_notices import about_target
from sureness._engine.runs import mean_of
from sureness._engine.splits import TRAIN_SIZE, SplitPlan
from sureness._engine.target_parts import TargetParts
from sureness._forecast.answers import below_the_curve, forecast_of, reliable_rows
from sureness._forecast.measuring import (
    FEWEST_DRAWS,
    Measured,
    check_groups,
    measured_curve,
    sizes_to_fit,
)
from sureness._forecast.ranking import best_chances, error_correlation
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Score
from sureness.criteria.targets import as_argument, is_auto, resolve_target


@dataclass(frozen=True, kw_only=True)
class ForecastSettings:
    """With `own_splits`, the curves are drawn on the experiment's splits and not the plan's."""

    target: Any
    wanted: list[int]
    spending: Spending
    assurance: float | None
    reliability: float
    splits: Any
    own_splits: bool
    runs: int
    min_rows: int | float | None
    fast: bool


@dataclass(frozen=True)
class ForecastEntry:
    """A line of the journal. A fit is `of_plan` if it is one of the plan's draws."""

    fit: CurveFit
    of_plan: bool
    model: int = 0


class Forecasting:
    """One model after another, on the same draws, each with an equal share of the budget."""

    def __init__(
        self, experiments: Sequence[Experiment], settings: ForecastSettings, engine: Engine
    ) -> None:
        self._experiments, self._settings, self._engine = experiments, settings, engine
        own = {name: getattr(settings, name) for name in ("runs", "min_rows", "fast", "own_splits")}
        study = study_of(experiments, settings.target) | own | {"verb": "forecast"}
        self._stored = engine.resumed(study, StoredDraw)
        self._known = engine.resumed(study, ForecastEntry)
        first, problem = experiments[0], experiments[0].problem
        as_measure = [_as_measure(experiment, settings) for experiment in experiments]
        self._least, self._most = _fits_for_each(problem, engine, len(experiments))
        asked = Score(0) if settings.target is None else resolve_target(settings.target, problem)
        target, stored = TargetParts(asked, problem.metric), (e.fit for e in self._known)
        self._draws = self._plan_draws = draws_for_plan(as_measure, target, self._most, stored)
        # On a fast path whole draws cost little and bound the gain better. Few fits may allow one.
        is_cheap = math.isinf(self._most) and all(each.fast for each in experiments)
        if self._draws.climbs and (is_cheap or self._most < FEWEST_FITS):
            self._draws = replace(self._draws, climbs=False)
        # A plan makes five of a user's splits, where the curves take them all.
        joined = self._draws.splits is not None and self._draws.splits is not as_measure[0].splits
        if settings.own_splits or self._stored or joined:
            sampling = first.sampling if settings.own_splits or self._stored else "random"
            splits = None if problem.test else first.splits
            self._draws = Draws(problem, engine.seed, splits, sampling)
        check_groups(self._draws, np.arange(len(problem.rows)))
        self._criterion = None if settings.target is None else asked
        self._settling = [0] * len(experiments)
        if is_auto(settings.target) and self._draws.climbs:
            models = range(len(experiments))
            samplers = (self._sampler(n, self._draws, engine.deadline) for n in models)
            self._criterion = resolve_target(settings.target, problem, *scores_at_the_top(samplers))
        elif is_auto(settings.target):
            most = (self._most - self._least) / 4
            self._criterion, self._settling = _settled(settings.target, as_measure, engine, most)

    def _sampler(
        self, model: int, draws: Draws, deadline: float, earlier: Iterable[CurveFit] = ()
    ) -> Sampler:
        def record(fit: CurveFit) -> None:
            self._known.append(entry := ForecastEntry(fit, of_plan, model))
            self._engine.record(entry)

        of_plan = draws is self._plan_draws
        known = [e.fit for e in self._known if (e.of_plan, e.model) == (of_plan, model)]
        work = CurveWork(self._experiments[model], draws, self._target)
        most = self._most - self._settling[model]
        return Sampler(work, self._engine, [*earlier, *known], record, most, deadline)

    @property
    def _target(self) -> TargetParts:
        criterion = Score(0) if self._criterion is None else self._criterion
        return TargetParts(criterion, self._experiments[0].problem.metric)

    def run(self) -> ForecastComparison:
        engine, measured = self._engine, [self._measure(0)]
        with engine.until_interrupted():
            while len(measured) < len(self._experiments) and not engine.interrupted:
                measured.append(self._measure(len(measured)))
        scores = [each.scores for each in measured]
        signal = has_signal(scores)
        results = tuple(self._result(n, each, signal) for n, each in enumerate(measured))
        comparison = ForecastComparison(
            data=results[0].data,
            models=results,
            chances={},
            error_correlation=error_correlation([each.curve for each in measured]),
            unmeasured=tuple(each.name for each in self._experiments[len(results) :]),
            interrupted=engine.interrupted,
            versions=library_versions(each.estimator for each in self._experiments),
        )
        if comparison.unmeasured or comparison.drifts:
            return comparison
        chances = best_chances(scores, comparison.compared_rows, comparison.error_correlation)
        return replace(
            comparison, chances={r.model: float(c) for r, c in zip(results, chances, strict=True)}
        )

    def _measure(self, model: int) -> Measured:
        experiment, settings, engine = self._experiments[model], self._settings, self._engine
        problem, draws, criterion = experiment.problem, self._draws, self._criterion
        if experiment.preprocess is not None and problem.times is None and not draws.climbs:
            # Fitted on every prefix, as for a plan, it makes whole draws up to 15 times as slow.
            draws = replace(draws, preprocess_once=True)
        spent, models_left = self._settling[model], len(self._experiments) - model
        deadline = engine.part_of_time(1 / models_left)
        grid = sizes_to_fit(draws, settings.min_rows, spent)

        earlier = migrated(self._stored, draws, self._target, grid)
        sampler, plan = self._sampler(model, draws, deadline, earlier), None
        if criterion is not None and settings.assurance and experiment.sampling != "file":
            is_shared = draws is self._plan_draws
            for_plan = sampler if is_shared else self._sampler(model, self._plan_draws, deadline)
            plan = _plan(for_plan, settings.assurance, settings.spending, spent, self._least)
            if for_plan is not sampler:
                spent += for_plan.fits
                sampler.most_fits -= for_plan.fits
        measured = measured_curve(sampler, grid, settings.runs, settings.min_rows)
        fits = spent + sampler.fits
        return replace(measured, plan=plan, fits=fits, interrupted=engine.interrupted)

    def _result(self, model: int, measured: Measured, signal: bool) -> ForecastResult:
        experiment, engine, criterion = self._experiments[model], self._engine, self._criterion
        result = _result(measured, self._settings, criterion, signal)
        notices, problem = list(measured.notices), experiment.problem
        if criterion is not None:
            guess = measured.scores.guess if problem.task == "classification" else None
            notices += about_target(criterion, problem.metric, result.full_score, guess)
        engine.warn(n.about(experiment.name) if len(self._experiments) > 1 else n for n in notices)
        engine.warn(below_the_curve(self._settings.wanted, measured.scores))
        return replace(
            _heeding_drift(result, measured),
            discarded_fits=measured.fits - result.fits,
            model=experiment.name,
            seed=engine.seed,
            versions=library_versions([experiment.estimator]),
        )


def _as_measure(experiment: Experiment, settings: ForecastSettings) -> Experiment:
    """Return the experiment that `measure` would make of the same data and splitter."""
    problem, splits = experiment.problem, experiment.splits
    if problem.times is not None or not splits.given:
        count = MOST_SETTLING_FITS if problem.times is None else settings.splits
        splits = SplitPlan.of(problem, count, TRAIN_SIZE, splits.seed)
    return replace(experiment, splits=splits, token=uuid4().hex)


def _settled(
    target: Any, as_measure: Sequence[Experiment], engine: Engine, most: float
) -> tuple[Criterion, list[int]]:
    """Return the target, and each model's fits that it took to learn what "auto" means."""
    problem = as_measure[0].problem
    splits = range(int(min(as_measure[0].splits.count, MOST_SETTLING_FITS, most)))
    by_model: list[list[WholePool]] = [[] for _ in as_measure]
    for each, pools in zip(as_measure, by_model, strict=True):
        deadline = engine.part_of_time(0.25 / len(as_measure))
        for _, pool in engine.map("Scoring the full pools", Experiment.whole_pool, each, splits):
            pools.append(pool)
            if time.time() > deadline:
                break
    # Several models get one target, which goes by the weakest, as in `compare`.
    full_scores = [mean_of([pool.score for pool in pools]) for pools in by_model]
    weakest = min((score for score in full_scores if score is not None), default=None)
    guess = mean_of([pool.majority_score for pool in by_model[0]])
    return resolve_target(target, problem, weakest, guess), list(map(len, by_model))


def _plan(
    sampler: Sampler, assurance: float, spending: Spending, spent: int, least: int
) -> Plan | None:
    """It gets half of the time, and all fits but a few short draws'. Ctrl-C leaves none."""
    engine, criterion = sampler.engine, sampler.work.target.criterion
    price, currency = spending.price, spending.currency
    question = open_plan(criterion, sampler.draws, assurance, price, currency, fits=spent)
    kept = 2 if sampler.draws.climbs else FEWEST_DRAWS * least  # a climb's are for the largest size
    costly = is_costly(sampler.work.experiment.estimator)
    most = fits_for_a_plan(sampler.draws, costly, sampler.most_fits - kept, spent)
    if most < (FEWEST_FITS if sampler.draws.climbs else FOLDS * LEAST_SIZES):
        return replace(question, reason="out-of-budget")
    with engine.until_interrupted():
        halfway = (time.time() + sampler.deadline) / 2
        plan = make_plan(sampler.limited(most, halfway), question)[0]
        engine.warn([] if plan.drift is None else [plan.drift.notice()])
        return plan
    return None


def _fits_for_each(problem: Problem, engine: Engine, models: int) -> tuple[int, float]:
    """Return the least that a model takes, and the most that it may."""
    # Whole groups may miss the smallest size, and with time a draw also fits its whole history.
    least = LEAST_SIZES + (problem.groups is not None or problem.times is not None)
    if (most := engine.budget.most_fits) < least * models:
        raise InputError(
            f"A forecast takes at least {least} fits for each model; the budget has {most} in all."
        )
    return least, most if math.isinf(most) else most // models


def _result(
    measured: Measured, settings: ForecastSettings, criterion: Criterion | None, signal: bool
) -> ForecastResult:
    curve, scores, problem = measured.curve, measured.scores, measured.curve.draws.problem
    data, draws = DataSummary.of(problem), tuple(map(curve.draw, curve.by_draw))
    wanted, spending = settings.wanted, settings.spending
    result = replace(
        forecast_of(scores, data, wanted, criterion, measured.drifts, spending, signal),
        scoring=problem.metric.name,
        reliability=settings.reliability,
        draws=tuple(replace(draw, passes=None) for draw in draws),
        sampling=curve.draws.sampling,
        path=" and ".join(sorted({fit.path for fit in curve.top.fits})),
        groups_at_hand=curve.draws.group_count,
        interrupted=measured.interrupted,
    )
    if criterion is None:
        return result
    passes = [draw.passes_at(scores.sizes) for draw in draws]
    shares = None if curve.draws.climbs else np.mean(passes, axis=0)  # one fit makes no share
    return replace(
        result,
        plan=measured.plan,
        target=as_argument(criterion),
        target_words=criterion.describe(problem.metric.name),
        auto_target=measured.plan.made_up
        if measured.plan
        else bool(curve.target.made_up[:-1].all()),
        draws=draws,
        curve=replace(result.curve, shares=shares),
        reliable_rows=None
        if shares is None
        else reliable_rows(scores.sizes, shares, settings.reliability),
    )


def _heeding_drift(result: ForecastResult, measured: Measured) -> ForecastResult:
    result = replace(result, drift=measured.drift, history=measured.history)
    if measured.history is not None and measured.history.older_rows == "hurt":
        return replace(result, outlook="unlikely-to-help")
    if measured.drift is None or measured.curve.draws.newest is not None:
        return result
    return replace(  # its scores are those of shuffled rows, which would mislead
        result,
        predictions=(),
        target_outlook=result.target_outlook and "cannot-tell",
        rows_needed=None,
        reliable_rows=None,
        curve=replace(result.curve, shares=None),
    )
