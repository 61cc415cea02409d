"""What money buys, as sentences: the next purchase for a target, and the outlook without one."""

import math

from sureness._core.shown_score import ShownScore
from sureness._core.text import LIKELY, counted, money, odds, percent
from sureness._curves.chances import LOW_CHANCE
from sureness._curves.plan import Plan


def next_purchase(plan: Plan, model: str, of: str = "") -> str:
    """Say what to collect now, the likely total, and whether it raises the score or proves it.

    `of` says which rows the plan counts.
    """
    at_hand, step = plan.rows_at_hand, plan.next_rows
    assert step is not None
    claim, now, sure = f"{model} {plan.goal} on new data", chance_now(plan), odds(plan.assurance)
    price = further_cost(plan, step - at_hand, ", for {}")
    order = f"Collect {in_groups(plan, step - at_hand, 'more row')}{of}"
    if step == plan.rows:
        return (
            f"{order}{price}: with {step:,} in all, {claim} {sure}. With your {at_hand:,} the "
            f"chance is {now}. {_purpose(plan, step)}"
        )
    total = plan.settling_rows or plan.rows or step
    likely = f"{total:,} rows in all{beyond_yours(plan, total)}"
    order += f" now{price}, and ask again"
    if plan.rows is not None:
        return f"{order}. It likely takes {likely} until {claim} {sure}. {_purpose(plan, total)}"
    best = percent(min(plan.chances[-1].chance, plan.assurance - 0.01))
    why = f", since the chance is {now} now, and by today's forecast {best} at best"
    if plan.chances[-1].chance < LOW_CHANCE:  # only a forecast that isn't trusted gets here
        why = f": the chance is {now} now, and it is too early to rule the target out"
    elif best == now:
        why = f", and the chance stays at {now}"
    said = (
        f"{order}: that {'works towards' if total > step else 'buys'} an answer, not the target.",
        # The chance of all parts at once is only a lower bound, as is that of one bought alone.
        f"Your {at_hand:,} cannot tell whether {claim}{'' if plan.parts or of else why}.",
        f"An answer likely takes {likely}." * (total > step),
        _purpose(plan, total) * ((plan.even_odds_rows or total) < total),
    )
    return " ".join(filter(None, said))


def _purpose(plan: Plan, total: int) -> str:
    """Rows up to even odds raise the score. Later ones prove it, unless a test set is fixed."""
    even, prove = (
        plan.even_odds_rows or math.inf,
        "widen its lead" if plan.fixed_test else "prove it",
    )
    if even <= plan.rows_at_hand:
        instead = " More test rows may prove it for less." * plan.fixed_test
        if (plan.chance_at(plan.rows_at_hand) or 0) < LIKELY:
            return f"The score may be there already, so the new rows mostly {prove}.{instead}"
        return f"The score is probably there already, so the new rows only {prove}.{instead}"
    if even >= total:
        return "The new rows are needed to raise the score."
    return f"Rows up to about {even:,} raise the score, and the rest only {prove}."


def outlook_sentence(plan: Plan, model: str, scoring: str, have: str) -> str:
    shown = ShownScore(scoring)
    now = f"{model}'s {shown.name} is about {shown.figure(plan.full_score)}"
    now = f"With {plan._your} {have}, {now} on new data."
    if plan.reason == "too-few-rows":
        guess = f"a constant guess's {shown.figure(plan.guess_score)}"
        few = "groups" if plan.groups_at_hand else "rows, or those of a class,"
        return f"{now} That is not clearly better than {guess}: the {few} are too few."
    if not plan.outlook:
        return now
    twice, tenfold = (
        f"{each.rows:,} in all{further_cost(plan, each.rows - plan.rows_at_hand, ', for {}')}"
        for each in plan.outlook
    )
    near, far = plan.outlook
    return (
        f"{now} Twice the rows ({twice}) should give about {shown.figure(near.score)}, and ten "
        f"times ({tenfold}) about {shown.figure(far.score)}, with a 90% interval from "
        f"{shown.span(far.low, far.high)}."
    )


def chance_now(plan: Plan) -> str:
    """Return the chance with the rows at hand, never rounded up to an assurance that it misses."""
    chance = plan.chance_at(plan.rows_at_hand) or 0
    return percent(chance if chance >= plan.assurance else min(chance, plan.assurance - 0.01))


def further_cost(plan: Plan, rows: int, template: str = " ({})") -> str:
    return "" if plan.price is None else template.format(money(plan.price * rows, plan.currency))


def beyond_yours(plan: Plan, total: int) -> str:
    """Return " (300 more than you have, for $120)", lest it be added to the next purchase."""
    more = total - plan.rows_at_hand
    return f" ({more:,} more than you have{further_cost(plan, more, ', for {}')})"


def are_real_groups(groups: int | None, rows: int) -> bool:
    """A few pairs of copies among single rows are not worth a word."""
    return (groups or math.inf) < 0.9 * rows


def has_real_groups(plan: Plan) -> bool:
    return are_real_groups(plan.groups_at_hand, plan.rows_at_hand)


def in_groups(plan: Plan, rows: int, noun: str = "row") -> str:
    """Return "300 rows", or "300 rows in about 30 groups"."""
    if plan.groups_at_hand is None or not has_real_groups(plan):
        return counted(rows, noun)
    groups = math.ceil(rows * plan.groups_at_hand / plan.rows_at_hand)
    kind = "group" if noun == "row" else "new group"
    return f"{counted(rows, noun)} in about {counted(groups, kind)}"
