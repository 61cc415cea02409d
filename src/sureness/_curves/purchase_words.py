"""What money buys, as sentences: the next purchase for a target, and the outlook without one."""

import math

from sureness._core.text import counted, figure, money, odds, percent
from sureness._curves.plan import Plan


def next_purchase(plan: Plan, model: str, of: str = "") -> str:
    """Say what to collect now, the likely total, and whether it raises the score or proves it.

    `of` says which rows the plan counts.
    """
    at_hand, step = plan.rows_at_hand, plan.next_rows
    assert step is not None
    claim, now = f"{model} {plan.goal} on new data", chance_now(plan)
    price = further_cost(plan, step - at_hand, ", for {}")
    order = f"Collect {in_groups(plan, step - at_hand, 'more row')}{of}"
    even = plan.even_odds_rows or math.inf
    # Training rows prove nothing where a fixed test set does the scoring.
    prove = "widen the lead" if plan.fixed_test else "prove the score"
    if step == plan.rows:
        why = prove if even <= at_hand else "raise the score"
        return (
            f"{order}{price}: with {step:,}, {claim} {odds(plan.assurance)}. They mostly {why}: "
            f"with your {at_hand:,} the chance is {now}."
        )
    total = plan.settling_rows or plan.rows or step
    likely = f"{total:,} in all{further_cost(plan, total - at_hand, ' ({} more)')}"
    order += f" now{price}, and ask again"
    if plan.rows is None:
        best = percent(min(plan.chances[-1].chance, plan.assurance - 0.01))
        half = f", 50% with {even:,} rows" if at_hand < even < math.inf else ""
        why = f", since the chance is {now} now{half}, and by today's forecast {best} at best"
        if best == now:
            why = f", and the chance stays at {now}"
        if plan.parts:  # their joint chance is only a lower bound
            why = ""
        then = "" if total == step else f" An answer likely takes {likely}."
        return (
            f"{order}: that buys an answer, not the target. Your {at_hand:,} cannot tell whether "
            f"{claim}{why}.{then}"
        )
    if even <= at_hand:
        return (
            f"{order}. They {prove}{' rather than raise it' * (not plan.fixed_test)}: with your "
            f"{at_hand:,}, the chance that {claim} is already {now}, and {odds(plan.assurance)} "
            f"likely takes {likely}."
        )
    if even >= total:
        return f"{order}. It likely takes {likely} to raise the score until {claim}."
    return (
        f"{order}. It likely takes {likely}: about {even:,} to raise the score until {claim}, and "
        f"the rest to prove that {odds(plan.assurance)}."
    )


def outlook_sentence(plan: Plan, model: str, score: str, have: str) -> str:
    now = f"With your {have}, {model}'s {score} is about {figure(plan.full_score)} on new data."
    if not plan.outlook:
        return now
    twice, tenfold = (
        f"{each.rows:,}{further_cost(plan, each.rows - plan.rows_at_hand, ', for {}')}"
        for each in plan.outlook
    )
    near, far = plan.outlook
    return (
        f"{now} Twice the rows ({twice}) should give about {figure(near.score)}, and ten times "
        f"({tenfold}) about {figure(far.score)}, with a 90% interval from {figure(far.low)} to "
        f"{figure(far.high)}."
    )


def chance_now(plan: Plan) -> str:
    """Return the chance with the rows at hand, never rounded up to an assurance that it misses."""
    chance = plan.chance_at(plan.rows_at_hand) or 0
    return percent(chance if chance >= plan.assurance else min(chance, plan.assurance - 0.01))


def further_cost(plan: Plan, rows: int, template: str = " ({})") -> str:
    return "" if plan.price is None else template.format(money(plan.price * rows, plan.currency))


def has_real_groups(plan: Plan) -> bool:
    """A few pairs of copies among single rows are not worth a word."""
    return (plan.groups_at_hand or math.inf) < 0.9 * plan.rows_at_hand


def in_groups(plan: Plan, rows: int, noun: str = "row") -> str:
    """Return "300 rows", or "300 rows in about 30 groups"."""
    if plan.groups_at_hand is None or not has_real_groups(plan):
        return counted(rows, noun)
    groups = math.ceil(rows * plan.groups_at_hand / plan.rows_at_hand)
    kind = "group" if noun == "row" else "new group"
    return f"{counted(rows, noun)} in about {counted(groups, kind)}"
