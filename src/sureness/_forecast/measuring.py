"""The curve that one model's forecast rests on: its sizes, its draws, and what makes it void."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._core.checks import check_size, rows_of
from sureness._core.errors import FitError, InputError
from sureness._core.notices import Notice
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._curves.climbing import Climb
from sureness._curves.curve import LEAST_SIZES, UNKNOWN_ERROR, LearningCurve
from sureness._curves.draws import FOLDS, Draws, geometric_sizes, too_few_groups
from sureness._curves.drift import TimeDrift, find_drift
from sureness._curves.history import TimeHistory, fallen_periods, history_of, window_sizes
from sureness._curves.plan import Plan
from sureness._curves.planning import MOST_FITS
from sureness._curves.sampler import Sampler, fit_notices, thinned
from sureness._curves.shape import ScoresBySize
from sureness._engine.experiment import Experiment

LEAST_POOL = 16
# A budget of fits thins the sizes before it leaves fewer curves than this.
FEWEST_DRAWS = 3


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


def sizes_to_fit(draws: Draws, min_rows: int | float | None, spent: int) -> IntArray:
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


def measured_curve(
    sampler: Sampler, grid: IntArray, runs: int, min_rows: int | float | None
) -> Measured:
    """Where the rows drift, the curve is tested on the newest of them alone."""
    draws, engine, experiment = sampler.draws, sampler.engine, sampler.work.experiment
    problem, count = draws.problem, (draws.splits or experiment.splits).count * runs
    curve = _whole_draws(sampler, grid, count)
    scores = _checked_scores(curve, experiment)
    notices = (*fit_notices(curve), *curve.tail.notices())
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
            on_newest = _whole_draws(again, sizes_to_fit(again.draws, min_rows, 0), 2 * FOLDS)
            curve, scores = on_newest, _checked_scores(on_newest, experiment)
    return Measured(curve, scores, notices, True, found.drift)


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
    check_groups(curve.draws, curve.tested)
    return curve.scores_by_size()


def check_groups(draws: Draws, tested: IntArray) -> None:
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
