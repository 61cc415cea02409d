"""The plan of each model in a study, made through the engine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sureness._core.checks import check_assurance
from sureness._core.errors import refusal
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._curves.drift import find_drift
from sureness._curves.groups import count_groups
from sureness._curves.measuring import finite_mean
from sureness._curves.plan import Plan
from sureness._curves.plan_fits import FOLDS, Folds, PlanFit, PlanTask, PlanWork
from sureness._curves.planning import Planner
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
            groups_at_hand=count_groups(problem),
            price=self.price,
            currency=self.currency,
            fits=fits,
            cut_short=time.time() > deadline,
        )


def _cautious_findings(on_all: Planner, on_newest: Planner, fits: int) -> list[dict[str, Any]]:
    """Return the findings that must all hold, the newest rows' first, from the `fits` left.

    The newest rows may be an easy spell that ends, so where they score higher, all rows count too.
    """
    usual, newest = (
        finite_mean([fit.values[-1] for fit in planner.largest_fits()])
        for planner in (on_all, on_newest)
    )
    if usual is None or newest is None or newest <= usual:
        return [on_newest.findings()]
    for planner in (on_all, on_newest):
        planner.fits_left = max(fits - FOLDS, 0) // 2
    return [on_newest.findings(), on_all.findings()]


def make_plan(
    work: StudyWork,
    model: int,
    criterion: Criterion,
    settings: PlanSettings,
    engine: Engine,
    known: Sequence[PlanFit],
    record: Callable[[PlanFit], None],
    *,
    spent_fits: int,
    most_fits: int,
    deadline: float,
) -> Plan:
    """Work out one model's plan. The fits `known` from a journal are not made again.

    Where the largest fits show drift, the plan starts over, and scores on the newest rows alone.
    """
    experiment, problem = work.experiments[model], work.folds.problem
    target, most = TargetParts(criterion, problem.metric), max(most_fits - spent_fits, 0)
    stored = {(fit.size, fit.number, fit.on_newest): fit for fit in known}
    fits: list[PlanFit] = []

    def run(tasks: Sequence[PlanTask]) -> list[PlanFit]:
        before, new = len(fits), []
        for task in tasks:
            if fit := stored.get((task.size, task.number, task.newest is not None)):
                fits.append(fit)
            else:
                new.append(PlanFitTask(model, target, task._replace(deadline=deadline)))
        later = most - len(fits) - len(new)
        for _, fit in engine.map(None, StudyWork.plan_fit, work, new, later=later):
            if fit is not None:
                record(fit)
                fits.append(fit)
        return fits[before:]

    def planner_on(folds: Folds) -> Planner:
        assert settings.assurance is not None
        plan_work = PlanWork(folds, experiment.estimator, None, target)
        return Planner(plan_work, run, settings.assurance, most - len(fits))

    engine.progress.begin("Working out the plan", most)
    planner, drifting = planner_on(work.folds), None
    if work.folds.are_random:
        drifting = find_drift(problem, [fit.row_errors for fit in planner.largest_fits()])
    if drifting is None:
        found = planner.findings()
    else:
        engine.warn([drifting.drift.notice()])
        found = {"verdict": "cannot-tell", "reason": "drift"}
        # A target that follows the model's own score would only follow it down.
        if len(drifting.newest) and not (drifting.drift.harms and criterion.needs_full_score):
            on_newest = planner_on(work.folds.scoring_on(drifting.newest))
            plans = _cautious_findings(planner, on_newest, most - len(fits))
            # Rows that are still to be collected will have drifted further.
            if all(plan["verdict"] == "enough" for plan in plans):
                found = max(plans, key=lambda plan: plan["rows"])
                found |= {name: plans[0][name] for name in ("full_score", "guess_score")}
        found["drift"] = drifting.drift
    if settings.only:  # else the search reports on the estimator
        if found.get("reason") == "failed-fits":
            raise experiment.fit_error(0, fits[0].error)
        engine.warn(about_warnings([text for fit in fits for text in fit.warned], "fit"))
        engine.warn(about_target(criterion, problem.metric, found.get("full_score"), None))
    return settings.plan(found, criterion, problem, spent_fits + len(fits), deadline)
