"""Takes a forecast from its settings to its result: the plan's fits first, then whole draws."""

import math
import time
from collections.abc import Iterable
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
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._curves.curve import UNKNOWN_ERROR, CurveFit, LearningCurve
from sureness._curves.draws import FOLDS, Draws, geometric_sizes, too_few_groups
from sureness._curves.drift import find_drift
from sureness._curves.history import fallen_periods, history_of, window_sizes
from sureness._curves.plan import Plan, open_plan
from sureness._curves.planning import MOST_FITS, MOST_SETTLING_FITS, make_plan
from sureness._curves.sampler import LEAST_SIZES, CurveWork, Sampler, fit_notices, thinned
from sureness._curves.shape import ScoresBySize
from sureness._curves.stored_draws import StoredDraw, migrated
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fingerprint import study_of
from sureness._engine.fit_notices import about_target
from sureness._engine.runs import mean_of
from sureness._engine.splits import TRAIN_SIZE, SplitPlan
from sureness._engine.target_parts import TargetParts
from sureness._forecast.answers import below_the_curve, forecast_of, reliable_rows
from sureness._forecast.result import ForecastResult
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
    price: tuple[float | None, str]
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


def run_forecast(
    experiment: Experiment, settings: ForecastSettings, engine: Engine
) -> ForecastResult:
    problem, splits = experiment.problem, experiment.splits
    own = {name: getattr(settings, name) for name in ("runs", "min_rows", "fast", "own_splits")}
    study = study_of([experiment], settings.target) | own | {"verb": "forecast"}
    stored, known = engine.resumed(study, StoredDraw), engine.resumed(study, ForecastEntry)
    as_measure = _as_measure(experiment, settings)
    draws = plan_draws = Draws.for_plan(problem, as_measure.splits)
    # A plan makes five of a user's splits, where the curves take them all.
    joined = plan_draws.splits is not None and plan_draws.splits is not as_measure.splits
    if settings.own_splits or stored or joined:
        sampling = experiment.sampling if settings.own_splits or stored else "random"
        draws = Draws(problem, engine.seed, None if problem.test else splits, sampling)
    if experiment.preprocess is not None and problem.times is None:
        # Fitted on every prefix, as for a plan, it would make whole draws up to 15 times as slow.
        draws = replace(draws, preprocess_once=True)
    _check_groups(draws, np.arange(len(problem.rows)))
    least = _least_fits(draws, engine)
    criterion, spent = _settled(settings.target, as_measure, engine, least)
    target = TargetParts(Score(0) if criterion is None else criterion, problem.metric)
    grid = _grid(draws, settings.min_rows, spent)

    def sampler_of(these: Draws, earlier: Iterable[CurveFit] = ()) -> Sampler:
        def record(fit: CurveFit) -> None:
            engine.record(ForecastEntry(fit, these is plan_draws))

        fits = [*earlier, *(each.fit for each in known if each.of_plan == (these is plan_draws))]
        work, most = CurveWork(experiment, these, target), engine.budget.most_fits - spent
        return Sampler(work, engine, fits, record, most, engine.deadline)

    sampler, plan = sampler_of(draws, migrated(stored, draws, target, grid)), None
    if criterion is not None and experiment.sampling != "file":
        for_plan = sampler if draws is plan_draws else sampler_of(plan_draws)
        plan = _plan(for_plan, settings, spent, least)
        if for_plan is not sampler:
            spent += for_plan.fits
            sampler.most_fits -= for_plan.fits
    result = _forecast(sampler, grid, settings, criterion)
    return replace(
        result,
        plan=plan,
        discarded_fits=spent + sampler.fits - result.fits,
        price=settings.price[0],
        currency=settings.price[1],
        model=experiment.name,
        seed=engine.seed,
        interrupted=engine.interrupted,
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
    target: Any, as_measure: Experiment, engine: Engine, least: int
) -> tuple[Criterion | None, int]:
    """Return the target, and the fits that it took to learn what "auto" means."""
    problem, pools = as_measure.problem, []
    if not is_auto(target):
        return None if target is None else resolve_target(target, problem), 0
    count = min(as_measure.splits.count, MOST_SETTLING_FITS, (engine.budget.most_fits - least) / 4)
    deadline, splits = engine.part_of_time(0.25), range(int(count))
    for _, pool in engine.map("Scoring the full pools", Experiment.whole_pool, as_measure, splits):
        pools.append(pool)
        if time.time() > deadline:
            break
    full, guess = mean_of([p.score for p in pools]), mean_of([p.majority_score for p in pools])
    return resolve_target(target, problem, full, guess), len(pools)


def _plan(sampler: Sampler, settings: ForecastSettings, spent: int, least: int) -> Plan | None:
    """It gets half of the time, and all fits but a few short draws'. Ctrl-C leaves none."""
    engine, criterion = sampler.engine, sampler.work.target.criterion
    assurance = min(max(settings.reliability, 0.01), 0.99)
    question = open_plan(criterion, sampler.draws, assurance, *settings.price, fits=spent)
    most = min(MOST_FITS - spent, sampler.most_fits - FEWEST_DRAWS * least)
    if most < FOLDS * LEAST_SIZES:
        return replace(question, reason="out-of-budget")
    with engine.until_interrupted():
        return make_plan(sampler.limited(int(most), engine.part_of_time(0.5)), question)[0]
    return None


def _least_fits(draws: Draws, engine: Engine) -> int:
    """Whole groups may miss the smallest size, and with time a draw also fits its whole history."""
    least = LEAST_SIZES + (draws.problem.groups is not None or draws.problem.times is not None)
    if (most := engine.budget.most_fits) < least:
        raise InputError(f"A forecast takes at least {least} fits; the budget has {most}.")
    return least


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


def _forecast(
    sampler: Sampler, grid: IntArray, settings: ForecastSettings, criterion: Criterion | None
) -> ForecastResult:
    """Where the rows drift, it rests on the newest of them alone."""
    draws, engine, experiment = sampler.draws, sampler.engine, sampler.work.experiment
    problem, count = draws.problem, (draws.splits or experiment.splits).count * settings.runs
    curve = _whole_draws(sampler, grid, count)
    scores = _checked_scores(curve, experiment)
    engine.warn([*fit_notices(curve), *_uneven_pools(draws)])
    if problem.times is not None:
        history, cuts = history_of(curve), len(draws.pool_sizes)
        if fallen := int(fallen_periods(history.scores[:, -1:])[0]):
            newest = sorted({number % cuts for number in curve.by_draw})[-fallen:]
            curve = curve.within([number for number in curve.by_draw if number % cuts in newest])
            scores = _checked_scores(curve, experiment)
        hurt = history.older_rows == "hurt"
        drifts = bool(fallen or hurt or find_drift(problem))
        result = _result(curve, scores, settings, criterion, drifts, engine)
        outlook = "unlikely-to-help" if hurt else result.outlook
        return replace(result, history=history, outlook=outlook)
    errors = [fit.row_errors for fit in curve.top.fits]
    if not (found := draws.are_random and find_drift(problem, errors)):
        return _result(curve, scores, settings, criterion, False, engine)
    engine.warn([found.drift.notice()])
    in_budget = time.time() < engine.deadline and sampler.most_fits - sampler.fits > LEAST_SIZES
    if len(found.newest) and in_budget and not engine.interrupted:
        with suppress(InputError, FitError):  # too few of the newest rows to score on
            again = sampler.on_newest(found.newest)
            on_newest = _whole_draws(again, _grid(again.draws, settings.min_rows, 0), 2 * FOLDS)
            newest_scores = _checked_scores(on_newest, experiment)
            result = _result(on_newest, newest_scores, settings, criterion, True, engine)
            return replace(result, drift=found.drift)
    result = _result(curve, scores, settings, criterion, True, engine)
    return replace(  # its scores are those of shuffled rows, which would mislead
        result,
        drift=found.drift,
        predictions=(),
        target_outlook=result.target_outlook and "cannot-tell",
        rows_needed=None,
        reliable_rows=None,
        curve=replace(result.curve, shares=None),
    )


def _result(
    curve: LearningCurve,
    scores: ScoresBySize,
    settings: ForecastSettings,
    criterion: Criterion | None,
    drifts: bool,
    engine: Engine,
) -> ForecastResult:
    problem, draws = curve.draws.problem, tuple(map(curve.draw, curve.by_draw))
    engine.warn(below_the_curve(settings.wanted, scores))
    result = replace(
        forecast_of(scores, DataSummary.of(problem), settings.wanted, criterion, drifts),
        scoring=problem.metric.name,
        reliability=settings.reliability,
        draws=tuple(replace(draw, passes=None) for draw in draws),
        sampling=curve.draws.sampling,
        path=" and ".join(sorted({fit.path for fit in curve.top.fits})),
    )
    if criterion is None:
        return result
    guess = scores.guess if problem.task == "classification" else None
    engine.warn(about_target(criterion, problem.metric, result.full_score, guess))
    shares = np.mean([draw.passes_at(scores.sizes) for draw in draws], axis=0)
    return replace(
        result,
        target=as_argument(criterion),
        target_words=criterion.describe(problem.metric.name),
        draws=draws,
        curve=replace(result.curve, shares=shares),
        reliable_rows=reliable_rows(scores.sizes, shares, settings.reliability),
    )


def _checked_scores(curve: LearningCurve, experiment: Experiment) -> ScoresBySize:
    error = next((fit.error for fit in curve.fits[::-1] if fit.error), None)
    if not any(math.isfinite(fit.score) for fit in curve.top.fits):
        raise experiment.fit_error(0, error)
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
