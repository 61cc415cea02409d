"""Makes the plan of each model in a study, from the fits that its journal has and from new ones."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._curves.curve import CurveFit
from sureness._curves.draws import Draws
from sureness._curves.fitting import CurveWork
from sureness._curves.history import TimeHistory, history_of, window_sizes
from sureness._curves.plan import Plan, open_plan
from sureness._curves.planning import make_plan, sample_windows
from sureness._curves.sampler import Sampler, fit_notices
from sureness._curves.stored_draws import StoredDraw, migrated
from sureness._engine.engine import Engine
from sureness._engine.experiment import Experiment
from sureness._engine.fit_notices import about_target
from sureness._engine.target_parts import TargetParts
from sureness._measure.entries import StudyEntry
from sureness._measure.settings import SearchSettings


class PlannedModel(NamedTuple):
    plan: Plan | None = None
    history: TimeHistory | None = None
    fits: int = 0


class Planner:
    """`known` and `cuts` are each model's fits so far."""

    def __init__(
        self,
        problem: Problem,
        settings: SearchSettings,
        models: int,
        engine: Engine,
    ) -> None:
        self.settings, self._engine = settings, engine
        self.known: list[list[CurveFit]] = [[] for _ in range(models)]
        self.cuts: list[list[StoredDraw]] = [[] for _ in range(models)]
        self._part_prices: list[float | None] = []
        if problem.parts is None:
            self._price = checked_price(settings.price)
        else:
            self._part_prices, currency = problem.parts.prices(settings.price)
            self._price = None, currency

    def add(self, entry: StudyEntry) -> None:
        if entry.plan_fit is not None:
            self.known[entry.model].append(entry.plan_fit)
        if entry.cut is not None:
            self.cuts[entry.model].append(entry.cut)

    def _record(self, model: int, fit: CurveFit) -> None:
        self.add(entry := StudyEntry(model, plan_fit=fit))
        self._engine.record(entry)

    def samplers(
        self, experiments: Sequence[Experiment], draws: Draws, target: TargetParts, most_fits: int
    ) -> Iterator[Sampler]:
        """Each model has `most_fits`, and an even share of the time that is left at its turn."""
        end = self._engine.part_of_time(1 if self.settings.plan_only else 0.5)
        for model, experiment in enumerate(experiments):
            known, now = self.known[model], time.time()
            if self.cuts[model]:
                known += migrated(self.cuts[model], draws, target, window_sizes(draws, most_fits))
            work, record = CurveWork(experiment, draws, target), partial(self._record, model)
            deadline = now + (end - now) / (len(experiments) - model)
            yield Sampler(work, self._engine, known, record, most_fits, deadline)

    def planned(self, sampler: Sampler, spent: int) -> PlannedModel:
        """So many fits were `spent` on settling the target."""
        target, assurance = sampler.work.target, self.settings.assurance
        if assurance is None:
            return PlannedModel(None, history_of(sample_windows(sampler)), sampler.fits)
        prices = self._part_prices
        question = open_plan(
            target.criterion, sampler.draws, assurance, *self._price, spent, prices
        )
        plan, history = make_plan(sampler, question)
        if plan.drift is not None:
            self._engine.warn([plan.drift.notice(by_part=bool(plan.parts))])
        self._engine.warn(sampler.curve().tail.notices())
        if self.settings.plan_only:  # else the search reports on the estimator
            if plan.reason == "failed-fits":
                raise sampler.work.experiment.fit_error(0, sampler.curve().fits[0].error)
            self._engine.warn(fit_notices(sampler.curve()))
            self._engine.warn(about_target(target.criterion, target.metric, plan.full_score, None))
        return PlannedModel(plan, history, sampler.fits)
