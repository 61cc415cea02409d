"""A plan as a sentence. Its reader has never heard of a run, a pool or a split."""

import math

from sureness._core.notices import Audience
from sureness._core.price import more_rows
from sureness._core.sample import DataSummary
from sureness._core.text import counted, figure, odds, percent
from sureness._curves.draws import too_few_groups
from sureness._curves.history import TimeHistory
from sureness._curves.plan import Plan
from sureness.criteria.wording import score_name

_OBSTACLES = {
    "too-few-rows": "there are too few rows, or too few of a class or group, to score on",
    "failed-fits": "it could not be fitted on most of your rows",
    "out-of-budget": "the budget ran out first, and a plan takes at least 20 fits",
}


def plan_sentence(
    plan: Plan, model: str, scoring: str, data: DataSummary, audience: Audience
) -> str:
    have, once = f"{plan.rows_at_hand:,}", " without copies" * bool(data.copies)
    if plan.verdict == "no-signal":
        new = "" if (by := data.subjects) is None else f" for new subjects, by {by!r}"
        return f"There is no signal to plan on{new}: {lack_of_signal(plan, model, scoring)}"
    if plan.verdict == "unlikely":
        last = plan.chances[-1]
        return (
            f"More rows are unlikely to do it: even with {last.rows:,}, the chance that {model} "
            f"{plan.goal} on new data, by labels like yours, is {percent(last.chance)}. You have "
            f"{have}{once}."
        )
    question = f"how many it takes until {model} {plan.goal}"
    if plan.reason == "drift" and plan.drift is not None:
        return (
            f"Your {have} rows cannot tell {question}: {plan.drift.finding(model)}. "
            + plan.drift.advice(audience)
        )
    if plan.reason == "too-few-groups" and plan.groups_at_hand is not None:
        why = too_few_groups(plan.groups_at_hand, 1 - plan.assurance)
        return f"Your {have} rows cannot tell {question}: {why}"
    if plan.rows is None:
        why = f": {_OBSTACLES[plan.reason]}" if plan.reason else ""
        settled = ""
        if plan.settling_rows is not None:
            more = plan.settling_rows - plan.rows_at_hand
            settled = (
                f" About {_rows(plan, plan.settling_rows)} should settle it: "
                f"{more_rows(more, plan.price, plan.currency)}."
            )
        return f"Your {have} rows cannot tell {question}{why}.{settled}"
    rest = "which is enough"
    if plan.verdict == "collect":
        rest = (
            "so collect about "
            f"{more_rows(plan.rows - plan.rows_at_hand, plan.price, plan.currency)}"
        )
    like = "" if plan.drift is None else f" like your newest {plan.drift.newest_rows:,} rows"
    if _has_real_groups(plan):
        have += f" in {plan.groups_at_hand:,} groups"
    return (
        f"Plan on {_rows(plan, plan.rows)}: {odds(plan.assurance)}, {model} then {plan.goal} on "
        f"new data{like}. You have {have}{once}, {rest}."
    )


def _has_real_groups(plan: Plan) -> bool:
    """A few pairs of copies among single rows are not worth a word."""
    return (plan.groups_at_hand or math.inf) < 0.9 * plan.rows_at_hand


def _rows(plan: Plan, rows: int) -> str:
    """Return "300 rows", or "300 rows in about 30 groups"."""
    if plan.groups_at_hand is None or not _has_real_groups(plan):
        return counted(rows, "row")
    groups = math.ceil(rows * plan.groups_at_hand / plan.rows_at_hand)
    return f"{counted(rows, 'row')} in about {counted(groups, 'group')}"


def lack_of_signal(plan: Plan, model: str, scoring: str) -> str:
    score, guess = score_name(scoring), figure(plan.guess_score)
    if plan.reason == "guess-meets-target":
        return f"a constant guess already {plan.goal}."
    cause = "a few extreme labels swamp the score, and " * (plan.reason == "extreme-labels")
    return (
        f"{cause}{model} is not clearly better than a constant guess. With your "
        f"{plan.rows_at_hand:,} rows its {score} on new data is {figure(plan.full_score)}, and a "
        f"guess's is {guess}."
    )


def clause_in_time(plan: Plan, model: str, history: TimeHistory) -> str:
    claim = f"{model} {plan.goal} on the next period"
    if plan.rows is not None:
        more = plan.rows - plan.rows_at_hand
        need = f" (that is {more_rows(more, plan.price, plan.currency)})" * (more > 0)
        return f"with the newest {counted(plan.rows, 'row')}{need}, {claim} {odds(plan.assurance)}"
    if plan.reason == "drift" and not plan.chances:
        return "it follows the model's own score, which has fallen in the newest periods"
    if not plan.chances:
        return f"too few periods could be scored to tell whether {claim}"
    best = max(plan.chances, key=lambda point: point.chance)
    if best.chance >= plan.assurance:
        rows = history.best_rows
        chance = percent(plan.chance_at(rows) or 0)
        return f"with the newest {counted(rows, 'row')}, the chance that {claim} is {chance}"
    return f"with any window, the chance that {claim} is at most {percent(best.chance)}"
