"""A plan from a learning curve, and where to fit so that it is sharp."""

import math
import time
from dataclasses import replace

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._curves.chances import HORIZON, SMALL_SHARE, SUREST, ChanceCurve, Simulation
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import FOLDS, SIZES_PER_DOUBLING, Draws, geometric_sizes
from sureness._curves.drift import find_drift
from sureness._curves.history import TimeHistory, history_of, plan_in_time, window_sizes
from sureness._curves.plan import LOW_CHANCE, Plan, with_verdict
from sureness._curves.sampler import Sampler

MOST_FITS = 200
# The full pools that settle an "auto" target are charged to the plan, up to this many.
MOST_SETTLING_FITS = 20
FEWEST_ROWS = 12
FEWEST_DRAWS = 3
FITS_AT_A_SIZE = 15
# The large sizes, in steps of the grid down from the largest, that a forecast rests on.
LARGE_STEPS = (0, 1, 2, 3, 4, 6, 9)
# Two plans are apart if they still are when each has moved this many errors towards the other.
LEAD_ERRORS = 1.28  # the normal distribution's 90% quantile


def make_plan(sampler: Sampler, question: Plan) -> tuple[Plan, TimeHistory | None]:
    """Sample the curve and answer the `question`. With time, the history comes from it too."""
    history = None
    if sampler.draws.problem.times is None:
        sampler.engine.progress.begin("Working out the plan", int(sampler.most_fits))
        plan = _heeding_drift(sampler, question)
    else:
        curve = sample_windows(sampler)
        history = history_of(curve)
        plan = plan_in_time(curve, history, question)
    late = time.time() > sampler.deadline
    return replace(plan, fits=question.fits + sampler.fits, cut_short=late), history


def sample_windows(sampler: Sampler) -> LearningCurve:
    draws = sampler.draws
    curve = sampler.add_draws(window_sizes(draws, sampler.most_fits), len(draws.pool_sizes))
    if sampler.engine.interrupted:
        raise KeyboardInterrupt
    if not any(math.isfinite(fits[-1].score) for fits in curve.by_draw.values()):
        raise sampler.work.experiment.fit_error(0, curve.fits[-1].error)
    return curve


def plan_of(curve: LearningCurve, question: Plan) -> Plan:
    """Return the plan that the curve supports."""
    at_hand, reason = question.rows_at_hand, _obstacle(curve, question.assurance)
    if reason or not (simulation := Simulation(curve)).knows_error:
        reason = reason or "too-few-rows"
        settling = _rough(max(4 * at_hand, 100)) if reason == "too-few-rows" else None
        return replace(question, reason=reason, settling_rows=settling)
    plan = replace(
        question,
        measured_rows=curve.top.size,
        full_score=simulation.full_score,
        guess_score=float(curve.guess[-1]) if math.isfinite(curve.guess[-1]) else None,
    )
    if reason := _lack_of_signal(curve, simulation):
        return replace(plan, verdict="no-signal", reason=reason)
    # The answers are read from the curve that is stored, which has whole sizes.
    exact, last = simulation.chances(), at_hand * (HORIZON if simulation.forecasts else 1)
    # Fewer rows than were ever fitted may be too few to fit at all.
    fitted = min(fit.size for fit in curve.fits if fit.error is None)
    sizes = geometric_sizes(max(int(exact.sizes[0]), 1), last, 6)
    sizes = np.union1d(sizes, [fitted - 1, fitted, at_hand])
    chances = ChanceCurve(sizes, np.where(sizes < fitted, SUREST, exact.at(sizes).round(4)))
    plan = with_verdict(plan, chances, chances, simulation.forecasts)
    # The share of about 60 draws that pass is itself known only so well.
    slack = LEAD_ERRORS * math.sqrt(plan.assurance * (1 - plan.assurance) / 60)
    fewest, most = (
        simulation.chances(sign * LEAD_ERRORS).rows_for(
            min(max(plan.assurance - sign * slack, 0.01), 0.99)
        )
        for sign in (1, -1)
    )
    settling = _rough(simulation.settling_rows()) if plan.verdict == "cannot-tell" else None
    return replace(plan, fewest_rows=fewest, most_rows=most, settling_rows=settling)


def _heeding_drift(sampler: Sampler, question: Plan) -> Plan:
    """Where the largest fits show drift, start over and score on the newest rows alone."""
    usual, found = _largest_fits(sampler, question.assurance), None
    if sampler.draws.are_random:
        found = find_drift(sampler.draws.problem, [fit.row_errors for fit in usual.fits])
    if found is None:
        return plan_of(sample_for_plan(sampler, question.assurance), question)
    sampler.engine.warn([found.drift.notice()])
    unknown = replace(question, reason="drift", drift=found.drift)
    # A target that follows the model's own score would only follow it down.
    if not len(found.newest) or (found.drift.harms and question.relative):
        return unknown
    samplers = [sampler.on_newest(found.newest)]
    newest = _largest_fits(samplers[0], question.assurance).top_score
    # The newest rows may be an easy spell that ends, so where they score higher, all rows count.
    if newest is not None and usual.top_score is not None and newest > usual.top_score:
        samplers = [samplers[0].limited((sampler.fits + sampler.most_fits) // 2), sampler]
    plans = [plan_of(sample_for_plan(each, question.assurance), question) for each in samplers]
    # Rows that are still to be collected will have drifted further.
    if any(plan.verdict != "enough" for plan in plans):
        return unknown
    return replace(
        max(plans, key=lambda plan: plan.rows or 0),
        full_score=plans[0].full_score,
        guess_score=plans[0].guess_score,
        drift=found.drift,
    )


def sample_for_plan(sampler: Sampler, assurance: float) -> LearningCurve:
    """Bracket the size by halving it, and spend the other fits near where the chance is crossed.

    Each round depends only on the fits before it.
    """
    grid, halvings = _grid(sampler.draws)
    if len(_largest_fits(sampler, assurance).top.scored) >= FEWEST_DRAWS:
        sampler.add(dict.fromkeys(halvings[1:4], FOLDS))
    if _obstacle(curve := sampler.curve(), assurance):
        return curve
    if not (simulation := Simulation(curve)).knows_error or _lack_of_signal(curve, simulation):
        return curve
    chances = simulation.chances()
    for size in halvings[4:]:
        hopeless = chances.at(curve.fits[0].size) < min(LOW_CHANCE, assurance)
        if hopeless or not sampler.add({size: FOLDS}):
            break
        chances = Simulation(curve := sampler.curve()).chances()
    aims = iter([assurance, 0.5])
    while _add_near(sampler, curve, grid, chances.rows_for(next(aims, assurance))):
        chances = Simulation(curve := sampler.curve()).chances()
    return sampler.curve()


def _add_near(sampler: Sampler, curve: LearningCurve, grid: list[int], rows: int | None) -> bool:
    """Add fits around `rows`, or for a forecast. Return whether there may be more."""

    def count(size: int) -> int:
        return len(curve.by_size[size].fits) if size in curve.by_size else 0

    if rows is None or rows > SMALL_SHARE * grid[0]:
        sizes = [grid[step] for step in LARGE_STEPS if step < len(grid)]
        return sampler.add(dict.fromkeys(sizes, count(sizes[1]) + FOLDS))
    sizes = grid[grid.index(min(size for size in grid if size >= rows)) :][:2]
    more = min(FITS_AT_A_SIZE, int(sampler.most_fits - sampler.fits) // len(sizes))
    return more > 0 and sampler.add({size: count(size) + more for size in sizes})


def _grid(draws: Draws) -> tuple[list[int], list[int]]:
    """Return falling sizes, and those among them that halve."""
    smallest = max(len(draws.problem.class_counts), 4, draws.group_rows)
    grid = geometric_sizes(min(smallest, draws.largest), draws.largest)[::-1]
    steps = np.rint(SIZES_PER_DOUBLING * np.log2(grid[0] / grid))
    return grid.tolist(), grid[steps % SIZES_PER_DOUBLING == 0].tolist()


def _largest_fits(sampler: Sampler, assurance: float) -> LearningCurve:
    """Every plan starts with a fit of the largest size for each fold."""
    if not _lack_of_rows(sampler.draws, assurance):
        sampler.add({sampler.draws.largest: FOLDS})
    return sampler.curve()


def _lack_of_rows(draws: Draws, assurance: float) -> str | None:
    if draws.effective_groups(draws.scoring) < sign_test_size(1 - assurance):
        return "too-few-groups"
    return "too-few-rows" if draws.largest < FEWEST_ROWS or len(_grid(draws)[1]) < 3 else None


def _obstacle(curve: LearningCurve, assurance: float) -> str | None:
    if reason := _lack_of_rows(curve.draws, assurance):
        return reason
    if len(curve.top.scored) < FEWEST_DRAWS and len(curve.top.fits) >= FOLDS:
        return "failed-fits" if curve.top_score is None else "too-few-rows"
    needed = {(size, number) for size in _grid(curve.draws)[1][:4] for number in range(FOLDS)}
    return None if needed <= {(fit.size, fit.number) for fit in curve.fits} else "out-of-budget"


def _lack_of_signal(curve: LearningCurve, simulation: Simulation) -> str | None:
    reason = curve.target.lack_of_signal(simulation.top_values, simulation.top_error, curve.guess)
    return "extreme-labels" if reason and len(curve.draws.problem.extremes) else reason


def _rough(rows: int) -> int:
    """Keep two digits, which is all that a guide is good for."""
    return round(rows, 2 - len(str(rows)))
