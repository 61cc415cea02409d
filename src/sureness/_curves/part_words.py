"""A plan by parts as sentences and a table."""

import math
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from sureness._core.parts import BY_CLASS
from sureness._core.text import counted, figure, money, odds
from sureness._curves.plan import SMALL_TEST, Part, Plan
from sureness._curves.purchase_words import chance_now, further_cost, has_real_groups, next_purchase

MOST_NAMED = 3


def parts_sentence(plan: Plan, model: str, score: str, of_all: str) -> str:
    """`of_all` is the sentence for more of every part, which stands unless a few do better."""
    weakest, small = plan.weakest, [part for part in plan.parts if not part.is_judged]
    if weakest is None:
        largest = max(small, key=lambda part: part.rows)
        return (
            f"Every {plan.by} is too small to judge: the largest, {largest.name!r}, has "
            f"{largest.has_only}. Join some, or get more of each."
        )
    settled = plan.made_up or plan.verdict == "enough"
    scores = weakest.other_scores | {score: weakest.score}
    each = " and its ".join(f"{name} is {figure(value)}" for name, value in scores.items())
    its_score = f"{model}'s {each} on its {weakest.rows:,} rows"
    if settled:
        said = [of_all, f"The weakest {plan.by} is {weakest.name!r}: {its_score}."]
    elif (plan.chance_at(plan.rows_at_hand) or 0) >= plan.assurance:
        claim = f"{model} {plan.goal}, {odds(plan.assurance)} on new data"
        said = [f"With your {plan.rows_at_hand:,} rows, {claim}."]
    else:
        unproven = (weakest.plan.even_odds_rows or math.inf) <= weakest.rows
        doubt = ", which are too few to be sure" * unproven
        said = [f"The {plan.by} {weakest.name!r} holds the target back: {its_score}{doubt}."]
    if small:
        is_worse = any(p.score is not None and p.score < (weakest.score or 0) for p in small)
        said.insert(0 if is_worse and not settled else len(said), _too_small(plan, small))
    said += _other_remedies(plan, weakest)
    if plan.parts_to_buy:
        said.append(_by_part(plan, model))
    elif _buys_the_mix(plan) or plan.verdict == "unlikely" or plan.reason == SMALL_TEST:
        said.append(of_all)
    return " ".join(said)


def _buys_the_mix(plan: Plan) -> bool:
    return plan.next_rows is not None and not (
        plan.parts_to_buy or any(p.hurts for p in plan.parts)
    )


def _too_small(plan: Plan, small: Sequence[Part]) -> str:
    named = [f"{part.name!r} ({part.has_only})" for part in small[:MOST_NAMED]]
    rest = f" and {len(small) - MOST_NAMED:,} more" * (len(small) > MOST_NAMED)
    said = f"Too small to judge: {', '.join(named)}{rest}."
    if any(part.plan.settling_rows is None for part in small):
        said += " Only more test rows can settle that."
    # Numbered parts and classes look alike without being slips.
    others = [p.name for p in plan.parts if p.is_judged and p.name.isalpha()]
    for part in small if plan.by != BY_CLASS else ():
        if alike := get_close_matches(part.name, others, n=1, cutoff=0.7):
            return f"{said} If {part.name!r} is another spelling of {alike[0]!r}, mend that first."
    return said


def _other_remedies(plan: Plan, weakest: Part) -> Iterator[str]:
    for part in plan.parts:
        if part.hurts is not None:
            yield (
                f"The rows of {part.name!r} hurt the others, which score {figure(part.hurts)} more "
                "without them: check its labels, or give it a model of its own, before you buy "
                "more of it."
            )
    stuck = weakest.bought_alone and weakest.plan.even_odds_rows is None and not plan.fixed_test
    if stuck and weakest.hurts is None and plan.by != BY_CLASS:
        name = repr(weakest.name)
        yield f"Nothing shows yet that more rows get {name} there, so check its labels first."
    if weakest.plan.reason == SMALL_TEST and plan.reason != SMALL_TEST:
        yield f"Only more test rows of {weakest.name!r} can settle it."


def _by_part(plan: Plan, model: str) -> str:
    parts = sorted(plan.parts_to_buy, key=lambda part: (not part.is_judged, part.score or 0))
    if len(parts) == 1 and parts[0].is_judged:
        return next_purchase(parts[0].plan, model, f" of {parts[0].name!r}") + _in_the_mix(plan)
    steps = [(part.plan.next_rows or 0) - part.rows for part in parts]
    named = [f"{more:,} of {part.name!r}" for part, more in zip(parts, steps, strict=True)]
    if len(parts) > MOST_NAMED:
        rest = counted(len(parts) - MOST_NAMED, "other")
        named[MOST_NAMED:] = [f"{sum(steps[MOST_NAMED:]):,} of {rest}"]
    each = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
    new = " from new groups" * has_real_groups(plan)
    order = f"Collect more rows{new} now{_cost(parts, steps, ', for {}')}, and ask again: {each}."
    if any(part.is_judged and part.plan.rows is None for part in parts):
        order += " That buys an answer, not the target."
    totals = [(part.plan.settling_rows or 0) - part.rows for part in parts]
    if totals == steps:
        return order
    total = f"{sum(totals):,} more in sum{_cost(parts, totals, ' ({})')}"
    return (
        f"{order} Taken one by one they likely need {total}, and a promise for all at once may "
        "need several times that."
    )


def _in_the_mix(plan: Plan) -> str:
    if plan.settling_rows is None or plan.even_odds_rows is None or plan.reason or plan.fixed_test:
        return ""
    more = plan.settling_rows - plan.rows_at_hand
    return f" In your mix of all, it would likely take {more:,} more{further_cost(plan, more)}."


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
    to_buy, in_mix = plan.parts_to_buy, _buys_the_mix(plan)
    names = list(plan.weakest.other_scores if plan.weakest else ())
    heads = ("Twice", "Ten times") if plan.made_up else ("Chance", "Collect now", "Or at once")
    rows = [(str(plan.by), "Rows", "Score", *names, *heads)]
    for part in parts:
        scores = part.score, *map(part.other_scores.get, names)
        shown = ("" if score is None else figure(score) for score in scores)
        rows.append(
            (part.name, f"{part.rows:,}", *shown, *_cells(part, plan, part in to_buy, in_mix))
        )
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return tuple(zip(*filled, strict=True))


def _cells(part: Part, whole: Plan, is_bought: bool, in_mix: bool) -> list[str]:
    plan = part.plan
    if whole.made_up:
        scores = [figure(each.score) for each in plan.outlook] or ["", ""]
        return scores if part.is_judged else ["too small", ""]
    chance = "too small"
    if part.is_judged:
        chance = chance_now(plan) + ", unlikely ever" * (plan.verdict == "unlikely")
    more = [(rows or 0) - part.rows if is_bought else 0 for rows in (plan.next_rows, plan.rows)]
    if in_mix:
        more[0] = round(((whole.next_rows or 0) / whole.rows_at_hand - 1) * part.rows)
    return [chance, *(f"{n:,}{further_cost(plan, n)}" if n > 0 else "" for n in more)]
