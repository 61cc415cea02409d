"""Where rows drift, the curves that are tested on the newest rows alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from sureness._core.bounds import half_samples
from sureness._core.errors import FitError, InputError
from sureness._core.streams import PLAN_HALF_STREAM, stream
from sureness._curves.draws import CurveWork, MeasuredDraw
from sureness._curves.drift import TimeDrift, find_drift
from sureness._curves.history import TimeHistory, fallen_periods, history_of
from sureness._curves.measuring import gather, measure_draws
from sureness._curves.plan_fits import rows_apart_from
from sureness._engine.engine import Engine
from sureness._engine.splits import Split, SplitPlan

HALVINGS = 3


class Basis(NamedTuple):
    """The draws that a forecast rests on. They are `misleading` if drift left no better ones."""

    work: CurveWork
    draws: Sequence[MeasuredDraw]
    drifts: bool = False
    drift: TimeDrift | None = None
    history: TimeHistory | None = None
    misleading: bool = False


def basis_of(work: CurveWork, draws: Sequence[MeasuredDraw], engine: Engine) -> Basis:
    problem = work.experiment.problem
    if problem.times is not None:
        gather(work, draws)  # raises where there is no curve
        history = history_of(problem, draws, work.grid)
        fallen = int(fallen_periods(history.scores[:, -1:])[0])
        newest = sorted({draw.split for draw in draws})[-fallen:]
        drifts = bool(fallen or history.older_rows == "hurt" or find_drift(problem))
        return Basis(work, [d for d in draws if d.split in newest], drifts, history=history)
    if work.experiment.splits.given or not (
        found := find_drift(problem, [draw.row_errors for draw in draws])
    ):
        return Basis(work, draws)
    engine.warn([found.drift.notice()])
    rng = stream(engine.seed, PLAN_HALF_STREAM)
    halves = half_samples(problem.units(found.newest), HALVINGS, rng) if len(found.newest) else ()
    tests = [part for h in halves for part in (found.newest[h], found.newest[~h])]
    splits = tuple(Split(rows_apart_from(problem, test), test) for test in tests)
    if splits and not engine.interrupted:
        plan = SplitPlan(len(splits), engine.seed, given=splits)
        on_newest = replace(
            work,
            experiment=replace(work.experiment, splits=plan, token=uuid4().hex),
            grid=work.grid[work.grid <= min(len(split.pool) for split in splits)],
        )
        left = engine.budget.most_fits - sum(len(draw.sizes) for draw in draws)
        if left >= on_newest.fits_of(0) and engine.seconds < (engine.budget.seconds or np.inf):
            with suppress(InputError, FitError):  # too few of the newest rows to score on
                more = measure_draws(
                    on_newest, 1, engine, (), lambda _: None, engine.deadline, left
                )
                gather(on_newest, more)
                return Basis(on_newest, more, True, found.drift)
    return Basis(work, draws, True, found.drift, misleading=True)
