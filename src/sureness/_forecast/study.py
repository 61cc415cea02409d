"""Takes a forecast from its settings to its result: the plan's fits first, then whole draws."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._core.checks import check_size, rows_of
from sureness._core.errors import FitError, InputError
from sureness._core.methods import library_versions
from sureness._core.notices import Notice
from sureness._core.price import Spending
from sureness._core.problem import Problem
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._curves.climbing import USUAL_FITS, Climb, draws_for_plan, scores_at_the_top
from sureness._curves.curve import LEAST_SIZES, UNKNOWN_ERROR, CurveFit, LearningCurve
from sureness._curves.draws import FOLDS, Draws, geometric_sizes, too_few_groups
from sureness._curves.drift import TimeDrift, find_drift
from sureness._curves.extrapolation import has_signal
from sureness._curves.fitting import CurveWork
from sureness._curves.history import TimeHistory, fallen_periods, history_of, window_sizes
from sureness._curves.plan import Plan, open_plan
from sureness._curves.planning import MOST_FITS, MOST_SETTLING_FITS, make_plan
from sureness._curves.sampler import Sampler, fit_notices, thinned
from sureness._curves.shape import ScoresBySize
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
from sureness._forecast.ranking import best_chances, error_correlation
from sureness._forecast.result import ForecastComparison, ForecastResult
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Score
from sureness.criteria.targets import as_argument, is_auto, resolve_target

LEAST_POOL = 16
# A budget of fits thins the sizes before it leaves fewer curves than this.
FEWEST_DRAWS = 3


@dataclass(frozen=True, kw_only=True)
class ForecastSettings:
    """With `own_splits`, the curves are drawn on the experiment's splits and not the plan's."""

    target: Any
    wanted: list[int]
    spending: Spending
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


@dataclass(frozen=True, eq=False)
class Measured:
    """The curve that one model's forecast rests on, and what else its `fits` showed."""

    curve: LearningCurve
    scores: ScoresBySize
    notices: tuple[Notice, ...]
    drifts: bool = False
    drift: TimeDrift | None = None
    history: TimeHistory | None = None
    plan: Plan | None = None
    fits: int = 0
    interrupted: bool = False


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
        # Whole draws cost little on a fast path, and may be all that a few fits allow.
        is_cheap = math.isinf(self._most) and all(each.fast for each in experiments)
        if self._draws.climbs and (is_cheap or self._most < FEWEST_FITS):
            self._draws = replace(self._draws, climbs=False)
        # A plan makes five of a user's splits, where the curves take them all.
        joined = self._draws.splits is not None and self._draws.splits is not as_measure[0].splits
        if settings.own_splits or self._stored or joined:
            sampling = first.sampling if settings.own_splits or self._stored else "random"
            splits = None if problem.test else first.splits
            self._draws = Draws(problem, engine.seed, splits, sampling)
        _check_groups(self._draws, np.arange(len(problem.rows)))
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
        grid = _grid(draws, settings.min_rows, spent)

        earlier = migrated(self._stored, draws, self._target, grid)
        sampler, plan = self._sampler(model, draws, deadline, earlier), None
        if criterion is not None and experiment.sampling != "file":
            is_shared = draws is self._plan_draws
            for_plan = sampler if is_shared else self._sampler(model, self._plan_draws, deadline)
            plan = _plan(for_plan, settings, spent, self._least)
            if for_plan is not sampler:
                spent += for_plan.fits
                sampler.most_fits -= for_plan.fits
        measured = _measured(sampler, grid, settings)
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


def _plan(sampler: Sampler, settings: ForecastSettings, spent: int, least: int) -> Plan | None:
    """It gets half of the time, and all fits but a few short draws'. Ctrl-C leaves none."""
    engine, criterion = sampler.engine, sampler.work.target.criterion
    assurance = min(max(settings.reliability, 0.01), 0.99)
    price, currency = settings.spending.price, settings.spending.currency
    question = open_plan(criterion, sampler.draws, assurance, price, currency, fits=spent)
    most = min(MOST_FITS - spent, sampler.most_fits - FEWEST_DRAWS * least)
    if sampler.draws.climbs:  # one round is left for the largest size
        most = min(sampler.most_fits - 2, USUAL_FITS if math.isinf(sampler.most_fits) else math.inf)
    if most < (FEWEST_FITS if sampler.draws.climbs else FOLDS * LEAST_SIZES):
        return replace(question, reason="out-of-budget")
    with engine.until_interrupted():
        halfway = (time.time() + sampler.deadline) / 2
        plan = make_plan(sampler.limited(int(most), halfway), question)[0]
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


def _grid(draws: Draws, min_rows: int | float | None, spent: int) -> IntArray:
    pool = draws.largest
    if pool < LEAST_POOL:
        raise InputError(
            f"A learning curve needs at least {LEAST_POOL} training rows; the pool has "
            f"{counted(pool, 'row')}."
        )
    smallest = min(max(len(draws.problem.class_counts) or 2, draws.group_rows // 2), pool // 4)
    if min_rows is not None:
        smallest = rows_of(check_size("min_rows", min_rows), pool)
    elif draws.problem.times is not None:
        return window_sizes(draws, MOST_FITS - spent)
    if smallest > pool // 4:
        raise InputError(
            f"min_rows must be at most {pool // 4:,}, a quarter of the pool, to leave a curve to "
            f"forecast from; got {min_rows!r}."
        )
    return geometric_sizes(smallest, pool)


def _whole_draws(sampler: Sampler, grid: IntArray, count: int) -> LearningCurve:
    """Thin the sizes to suit a budget. After Ctrl-C before a whole draw, the plan's fits do."""
    problem, engine = sampler.draws.problem, sampler.engine
    if sampler.draws.climbs:
        if engine.interrupted:
            raise KeyboardInterrupt
        return Climb(sampler, 0.95).for_a_forecast()
    if not engine.interrupted:
        with engine.until_interrupted():
            sampler.add_weighted(count)
    each = (sampler.most_fits - sampler.fits) / FEWEST_DRAWS - (problem.times is not None)
    if each < len(grid):
        grid = thinned(grid, max(int(each), LEAST_SIZES + (problem.groups is not None)))
    if not engine.interrupted:
        with engine.until_interrupted():
            return sampler.add_draws(grid, count)
    curve = sampler.curve().within(range(FOLDS))
    if curve.top_score is None or len(curve.table()[0]) < LEAST_SIZES:
        raise KeyboardInterrupt
    return curve


def _measured(sampler: Sampler, grid: IntArray, settings: ForecastSettings) -> Measured:
    """Where the rows drift, the curve is tested on the newest of them alone."""
    draws, engine, experiment = sampler.draws, sampler.engine, sampler.work.experiment
    problem, count = draws.problem, (draws.splits or experiment.splits).count * settings.runs
    curve = _whole_draws(sampler, grid, count)
    scores, notices = _checked_scores(curve, experiment), tuple(fit_notices(curve))
    engine.warn(_uneven_pools(draws))
    if problem.times is not None:
        history, cuts = history_of(curve), len(draws.pool_sizes)
        if fallen := int(fallen_periods(history.scores[:, -1:])[0]):
            newest = sorted({number % cuts for number in curve.by_draw})[-fallen:]
            curve = curve.within([number for number in curve.by_draw if number % cuts in newest])
            scores = _checked_scores(curve, experiment)
        drifts = bool(fallen or history.older_rows == "hurt" or find_drift(problem))
        return Measured(curve, scores, notices, drifts, history=history)
    errors = [fit.row_errors for fit in curve.top.fits]
    if not (found := draws.are_random and find_drift(problem, errors)):
        return Measured(curve, scores, notices)
    engine.warn([found.drift.notice()])
    in_budget = time.time() < sampler.deadline and sampler.most_fits - sampler.fits > LEAST_SIZES
    if len(found.newest) and in_budget and not engine.interrupted:
        with suppress(InputError, FitError):  # too few of the newest rows to score on
            again = sampler.on_newest(found.newest)
            on_newest = _whole_draws(again, _grid(again.draws, settings.min_rows, 0), 2 * FOLDS)
            curve, scores = on_newest, _checked_scores(on_newest, experiment)
    return Measured(curve, scores, notices, True, found.drift)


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


def _checked_scores(curve: LearningCurve, experiment: Experiment) -> ScoresBySize:
    error = next((fit.error for fit in curve.fits[::-1] if fit.error), None)
    if curve.fits and not any(math.isfinite(fit.score) for fit in curve.top.fits):
        raise experiment.fit_error(0, error)
    if curve.draws.climbs and not curve.has_scores:
        raise InputError(f"Too few fits gave a score for a forecast. {error or 'Allow more time.'}")
    measured = np.median([np.isfinite(curve.draw(n).scores).sum() for n in curve.by_draw])
    if (sizes := int(min(len(curve.table()[0]), measured))) < LEAST_SIZES:
        raise InputError(
            f"A forecast needs scores at {LEAST_SIZES} sizes or more, and the "
            f"{counted(curve.top.size, 'training row')} gave {sizes}."
            + " Groups are added whole, so more are needed." * (curve.draws.group_count is not None)
            + f" Smaller fits failed with {error}" * bool(error)
        )
    if curve.standard_error(curve.top)[-1] >= UNKNOWN_ERROR:
        raise InputError(
            "The test rows are too few, or all of one group, to say how sure a score is. Give "
            "more of them, or use several splits."
        )
    _check_groups(curve.draws, curve.tested)
    return curve.scores_by_size()


def _check_groups(draws: Draws, tested: IntArray) -> None:
    """A 90% interval has 5% on each side."""
    if draws.effective_groups(tested) < sign_test_size(0.05):
        groups = len(np.unique(draws.units(tested)))
        raise InputError(f"There is no forecast: {too_few_groups(groups, 0.05)}")


def _uneven_pools(draws: Draws) -> list[Notice]:
    least, most = draws.largest, max(draws.pool_sizes)
    template = (
        "The splits' pools hold from {least} to {most} rows, and the mean curve ends at the "
        "smallest. Splits of a more even size would forecast from further on."
    )
    notice = Notice.of("uneven-pools", template, least=f"{least:,}", most=f"{most:,}")
    return [notice] * (most > 1.5 * least and draws.problem.times is None)
