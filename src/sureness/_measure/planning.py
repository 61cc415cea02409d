"""The plan of each model in a study, made through the engine."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sureness._core.checks import check_assurance
from sureness._core.errors import refusal
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._curves.plan import Plan
from sureness._curves.plan_fits import PlanFit, PlanTask, PlanWork
from sureness._curves.planning import MOST_FITS, Planner
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_target, about_warnings
from sureness._engine.target_parts import TargetParts
from sureness._measure.tasks import PlanFitTask, StudyWork
from sureness.criteria.base import Criterion
from sureness.criteria.wording import plain_goal


@dataclass(frozen=True)
class PlanSettings:
    """What is asked of the plan. Without an `assurance` there is none."""

    assurance: float | None
    only: bool
    price: float | None
    currency: str

    @classmethod
    def of(cls, assurance: Any, plan_only: Any, price: Any, sampling: str) -> "PlanSettings":
        price, currency = checked_price(price)
        if (plan_only or price is not None) and (assurance is None or sampling == "file"):
            raise refusal(
                "There is no plan with `--assurance none|assurance=None` or `--sampling file`:"
                " a plan is for rows that come at random. So `--plan-only|plan_only` and "
                "`--price|price` don't apply."
            )
        return cls(check_assurance(assurance), bool(plan_only), price, currency)

    def plan(
        self,
        found: dict[str, Any],
        criterion: Criterion,
        problem: Problem,
        fits: int,
        deadline: float,
    ) -> Plan:
        assert self.assurance is not None
        return Plan(
            **found,
            assurance=self.assurance,
            goal=plain_goal(criterion, problem.metric.name, "that all your rows give"),
            relative=criterion.needs_full_score,
            rows_at_hand=len(problem.rows),
            price=self.price,
            currency=self.currency,
            fits=fits,
            cut_short=time.time() > deadline,
        )


def make_plan(
    work: StudyWork,
    model: int,
    criterion: Criterion,
    settings: PlanSettings,
    engine: Engine,
    known: dict[tuple[int, int], PlanFit],
    record: Callable[[PlanFit], None],
    *,
    spent_fits: int,
    deadline: float,
) -> Plan:
    """Work out one model's plan. The fits `known` from a journal are not made again."""
    experiment, problem = work.experiments[model], work.folds.problem
    target = TargetParts(criterion, problem.metric)

    def run(tasks: Sequence[PlanTask]) -> Iterator[PlanFit]:
        yield from (known[task[:2]] for task in tasks if task[:2] in known)
        new = [
            PlanFitTask(model, target, task._replace(deadline=deadline))
            for task in tasks
            if task[:2] not in known
        ]
        later = most - len(planner.fits) - len(new)
        for _, fit in engine.map(None, StudyWork.plan_fit, work, new, later=later):
            if fit is not None:
                record(fit)
                yield fit

    most = int(min(MOST_FITS, engine.budget.most_fits if settings.only else MOST_FITS)) - spent_fits
    assert settings.assurance is not None
    engine.progress.begin("Working out the plan", most)
    planner = Planner(
        PlanWork(work.folds, experiment.estimator, None, target), run, settings.assurance, most
    )
    found, fits = planner.findings(), planner.fits.values()
    if settings.only:  # else the search reports on the estimator
        if found.get("reason") == "failed-fits":
            raise experiment.fit_error(0, next(iter(fits)).error)
        engine.warn(about_warnings([text for fit in fits for text in fit.warned], "fit"))
        engine.warn(about_target(criterion, problem.metric, found.get("full_score"), None))
    return settings.plan(found, criterion, problem, spent_fits + len(fits), deadline)
