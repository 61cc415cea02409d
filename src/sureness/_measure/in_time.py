"""A model's history, and the plan that follows from it, made through the engine."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from sureness._core.errors import InputError
from sureness._curves.draws import LEAST_SIZES, CurveWork, MeasuredDraw
from sureness._curves.drift import find_drift
from sureness._curves.grid import SIZES_PER_DOUBLING
from sureness._curves.history import TimeHistory, history_of
from sureness._curves.history_plan import findings_in_time
from sureness._curves.measuring import gather, measure_draws, troubles
from sureness._curves.plan import Plan
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._measure.planning import PlanSettings
from sureness.criteria.base import Criterion

SMALLEST_WINDOW = 10
HALVINGS = 6


def history_and_plan(
    experiment: Experiment,
    criterion: Criterion,
    settings: PlanSettings,
    engine: Engine,
    known: Sequence[MeasuredDraw],
    record: Callable[[MeasuredDraw], None],
    *,
    spent_fits: int,
    most_fits: int,
    deadline: float,
) -> tuple[TimeHistory, Plan | None]:
    """Both come from one set of fits, which keeps within a plan's."""
    problem, cuts = experiment.problem, experiment.splits.given
    largest = min(len(cut.pool) for cut in cuts)
    smallest = min(max(SMALLEST_WINDOW, 2 * len(problem.class_counts)), math.ceil(largest / 4))
    most = most_fits - spent_fits
    affordable = max(most // len(cuts), min(most, LEAST_SIZES)) - 1
    count = min(affordable, 1 + int(SIZES_PER_DOUBLING * math.log2(largest / smallest)))
    grid = np.unique(np.geomspace(largest, smallest, max(count, 1)).round().astype(np.intp))
    work = CurveWork(experiment=experiment, criteria=(criterion,), grid=grid, halvings=HALVINGS)
    draws = measure_draws(work, 1, engine, known, record, deadline, most)
    if engine.interrupted:
        raise KeyboardInterrupt
    if not any(math.isfinite(draw.scores[-1]) for draw in draws):
        raise experiment.fit_error(draws[0].split, draws[0].error)
    if settings.only:  # else the search reports on the estimator
        engine.warn(troubles(draws))
    history, curves = history_of(problem, draws, grid), None
    if settings.assurance is None:
        return history, None
    # Under drift, rows older than these may hurt though these still help.
    if history.older_rows == "help" and find_drift(problem) is None:
        with suppress(InputError):  # too few windows to forecast from
            curves = gather(work, draws)
    found = findings_in_time(history, draws, criterion, settings.assurance, curves)
    if found.get("reason") == "too-few-rows" and len(draws) < len(cuts):
        found["reason"] = "out-of-budget"
    fits = spent_fits + sum(len(draw.sizes) for draw in draws)
    return history, settings.plan(found, criterion, problem, fits, deadline)
