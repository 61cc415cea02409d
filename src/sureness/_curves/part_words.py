"""A plan by parts as sentences and a table."""

import math
from collections.abc import Sequence

from sureness._core.text import counted, figure, listed, money, odds
from sureness._curves.plan import Part, Plan
from sureness._curves.purchase_words import chance_now, further_cost, next_purchase

MOST_NAMED = 3


def parts_sentence(plan: Plan, model: str, score: str, of_all: str) -> str:
    """`of_all` is the plan's sentence for random rows, which stands unless parts do better."""
    weakest, small = plan.weakest, [part for part in plan.parts if not part.is_judged]
    if weakest is None:
        least = max(small, key=lambda part: part.rows)
        return (
            f"Every {plan.by} is too small to judge: the largest, {least.name!r}, has "
            f"{counted(least.rows, 'row')}. Join some, or collect until each has about "
            f"{least.plan.settling_rows:,}."
        )
    at_hand = plan.chance_at(plan.rows_at_hand) or 0
    its_score = f"{model}'s {score} is {figure(weakest.score)} on its {weakest.rows:,} rows"
    if plan.made_up or plan.verdict == "enough":
        said = [of_all, f"The weakest {plan.by} is {weakest.name!r}: {its_score}."]
    elif at_hand >= plan.assurance:
        said = [
            f"With your {plan.rows_at_hand:,} rows, {model} {plan.goal}, {odds(plan.assurance)} on "
            "new data."
        ]
    else:
        unproven = (weakest.plan.even_odds_rows or math.inf) <= weakest.rows
        doubt = ", which are too few to be sure" * unproven
        said = [f"The {plan.by} {weakest.name!r} holds the target back: {its_score}{doubt}."]
    said += [
        f"The rows of {part.name!r} hurt the others, which score {figure(part.hurts)} more without "
        "them: check its labels, or give it a model of its own, before you buy more of it."
        for part in plan.parts
        if part.hurts is not None
    ]
    if small:
        names, rows = listed((p.name for p in small), MOST_NAMED), max(p.rows for p in small)
        most = "at most " * bool(small[1:])
        said.append(f"Too small to judge, with {most}{counted(rows, 'row')}: {names}.")
    if plan.made_up or plan.verdict == "enough" or (weakest.hurts and not plan.parts_to_buy):
        return " ".join(said)
    return " ".join([*said, _by_part(plan, model) if plan.parts_to_buy else of_all])


def _by_part(plan: Plan, model: str) -> str:
    parts = sorted(plan.parts_to_buy, key=lambda part: (not part.is_judged, part.score or 0))
    random = ""
    if plan.settling_rows is not None and plan.reason is None:
        more = plan.settling_rows - plan.rows_at_hand
        random = f" Random rows would likely take {more:,} more{further_cost(plan, more)}."
    if len(parts) == 1 and parts[0].is_judged:
        return next_purchase(parts[0].plan, model, f" of {parts[0].name!r}") + random
    steps = [(part.plan.next_rows or 0) - part.rows for part in parts]
    named = [f"{more:,} of {part.name!r}" for part, more in zip(parts, steps, strict=True)]
    if len(parts) > MOST_NAMED:
        named[MOST_NAMED:] = [f"{sum(steps[MOST_NAMED:]):,} of {len(parts) - MOST_NAMED:,} others"]
    each = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
    order = f"Collect more rows now{_cost(parts, steps, ', for {}')}, and ask again: {each}."
    totals = [(part.plan.settling_rows or 0) - part.rows for part in parts]
    if totals == steps:
        return order + random
    cost = _cost(parts, totals, " ({})")
    return f"{order} It likely takes {sum(totals):,} more in all{cost}.{random}"


def _cost(parts: Sequence[Part], rows: Sequence[int], template: str) -> str:
    if any(part.plan.price is None for part in parts):
        return ""
    amount = sum((part.plan.price or 0) * more for part, more in zip(parts, rows, strict=True))
    return template.format(money(amount, parts[0].plan.currency))


def parts_table(plan: Plan) -> tuple[tuple[str, ...], ...]:
    """The weakest come first, and those that are too small last."""
    parts = sorted(
        plan.parts, key=lambda p: (not p.is_judged, p.plan.chance_at(max(p.rows, 1)), p.score or 0)
    )
    to_buy = plan.parts_to_buy
    heads = ("Twice", "Ten times") if plan.made_up else ("Chance", "Collect now", "All at once")
    rows = [(str(plan.by), "Rows", "Score", *heads)]
    rows += [(p.name, f"{p.rows:,}", figure(p.score), *_cells(p, plan, p in to_buy)) for p in parts]
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return tuple(zip(*filled, strict=True))


def _cells(part: Part, whole: Plan, is_bought: bool) -> list[str]:
    plan = part.plan
    if whole.made_up:
        return [figure(each.score) for each in plan.outlook] or [
            "too small" * (not part.is_judged),
            "",
        ]
    chance = chance_now(plan) + ", unlikely ever" * (plan.verdict == "unlikely")
    more = [(rows or 0) - part.rows for rows in (plan.next_rows, plan.rows)]
    orders = [f"{n:,}{further_cost(plan, n)}" if is_bought and n > 0 else "" for n in more]
    return [chance if part.is_judged else "too small", *orders]
