"""The plan of each model in a study, made through the engine."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sureness._core.checks import check_assurance, is_number
from sureness._core.errors import InputError, refusal
from sureness._curves.plan import Plan
from sureness._curves.plan_fits import PlanFit, PlanTask
from sureness._curves.planning import MOST_FITS, Planner
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_target, about_warnings
from sureness._engine.target_parts import TargetParts
from sureness._measure.tasks import PlanFitTask, StudyWork
from sureness.criteria.base import Criterion
from sureness.criteria.wording import plain_goal

_PRICE = re.compile(r"\s*([$€£¥₹]?)\s*([0-9]*\.?[0-9]+)\s*([$€£¥₹]?)\s*")


@dataclass(frozen=True)
class PlanSettings:
    """What is asked of the plan. Without an `assurance` there is none."""

    assurance: float | None
    only: bool
    price: float | None
    currency: str

    @classmethod
    def of(cls, assurance: Any, plan_only: Any, price: Any, sampling: str) -> "PlanSettings":
        currency = "$"
        if isinstance(price, str) and (written := _PRICE.fullmatch(price)):
            price, currency = float(written[2]), written[1] or written[3] or currency
        if price is not None and not (is_number(price) and price >= 0):
            raise InputError(
                f"price must be what one row costs, such as 0.4 or '€0.40'; got {price!r}."
            )
        if (plan_only or price is not None) and (assurance is None or sampling == "file"):
            raise refusal(
                "There is no plan with `--assurance none|assurance=None` or `--sampling file`:"
                " a plan is for rows that come at random. So `--plan-only|plan_only` and "
                "`--price|price` don't apply."
            )
        price = None if price is None else float(price)
        return cls(check_assurance(assurance), bool(plan_only), price, currency)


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

    most = min(MOST_FITS, (settings.only and engine.budget.iterations) or MOST_FITS) - spent_fits
    assert settings.assurance is not None
    engine.progress.begin("Working out the plan", most)
    planner = Planner(work.folds, target, run, settings.assurance, most)
    found, fits = planner.findings(), planner.fits.values()
    if settings.only:  # else the search reports on the estimator
        if found.get("reason") == "failed-fits":
            raise experiment.fit_error(0, next(iter(fits)).error)
        engine.warn(about_warnings([text for fit in fits for text in fit.warned], "fit"))
        engine.warn(about_target(criterion, problem.metric, found.get("full_score"), None))
    return Plan(
        **found,
        assurance=settings.assurance,
        goal=plain_goal(criterion, problem.metric.name, "that all your rows give"),
        relative=criterion.needs_full_score,
        rows_at_hand=len(problem.rows),
        price=settings.price,
        currency=settings.currency,
        fits=spent_fits + len(fits),
        cut_short=time.time() > deadline,
    )
