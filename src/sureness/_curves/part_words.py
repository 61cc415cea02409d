"""A plan by parts as sentences and a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from sureness._core.notices import Audience, worded
from sureness._core.parts import BY_CLASS, UNNAMED
from sureness._core.sample import DataSummary
from sureness._core.shown_score import ShownScore
from sureness._core.text import continued, counted, figure, in_a_row, money, odds
from sureness._curves.plan import SMALL_TEST, UNTRAINED, Part, Plan
from sureness._curves.purchase_words import chance_now, further_cost, has_real_groups, next_purchase

MOST_NAMED = 3


def parts_sentence(plan: Plan, model: str, scoring: str, of_all: str, try_first: str) -> str:
    """`of_all` is the sentence for more of every part, which stands unless a few do better.

    `try_first` is a remedy that costs nothing, if there is one.
    """
    weakest, small = plan.weakest, [p for p in plan.parts if not p.is_judged and not p.hurts]
    if weakest is None:
        largest = max(small, key=lambda part: part.rows)
        return (
            f"Every {plan.by} is too small to judge: the largest, {largest.name!r}, has "
            f"{largest.has_only}. Join some, or get more of each."
        )
    settled = plan.made_up or plan.verdict == "enough"
    scores = {name: figure(value) for name, value in weakest.plan.other_scores.items()}
    shown = ShownScore("recall" if plan.by == BY_CLASS else scoring)
    scores[shown.name] = shown.figure(weakest.score)
    each = " and its ".join(f"{name} is {value}" for name, value in scores.items())
    scored = "test rows" if plan.fixed_test else f"{weakest.rows:,} rows"
    its_score = f"{model}'s {each} on its {scored}"
    if (source := plan._to_leave_out) is not None:
        remedy = f"Mend its labels or leave its {counted(source.rows, 'row')} out"
        if source.is_judged:
            remedy = f"It may follow another rule, so {_for_a_misfit(plan)}"
        return (
            f"Buy nothing yet: the rows of {source.name!r} hurt the others, which score "
            f"{figure(source.hurts)} better without them. {remedy}, and ask again. The weakest "
            f"{plan.by} is {weakest.name!r}: {its_score}."
        )
    if settled:
        said = [of_all, f"The weakest {plan.by} is {weakest.name!r}: {its_score}."]
    elif (plan.chance_at(plan.rows_at_hand) or 0) >= plan.assurance:
        claim = f"{model} {plan.goal}, {odds(plan.assurance)} on new data"
        said = [f"With {plan._your} {plan.rows_at_hand:,} rows, {claim}."]
    else:
        unproven = (weakest.plan.even_odds_rows or math.inf) <= weakest.rows
        doubt = (
            ", which is too close to be sure"
            if plan.fixed_test
            else ", which are too few to be sure"
        )
        doubt *= unproven
        said = [f"The {plan.by} {weakest.name!r} holds the target back: {its_score}{doubt}."]
    if small:
        is_worse = any(p.score is not None and p.score < (weakest.score or 0) for p in small)
        said.insert(0 if is_worse and not settled else len(said), _too_small(plan, small))
    said += _other_remedies(plan)
    if order := _order(plan, model, of_all):
        said.append(f"{try_first} Otherwise, {continued(order)}" if try_first else order)
    return " ".join(said)


def as_a_feature(plan: Plan, data: DataSummary, audience: Audience) -> str:
    """A weak part may lack nothing but its own name among the model's columns."""
    is_held_back = plan.parts_to_buy or plan.verdict == "unlikely"
    if not is_held_back or plan.by in (BY_CLASS, UNNAMED, *data.numeric, *data.categorical):
        return ""
    template = "If new rows will have {by}, first try it as a feature[, with `--keep`]."
    return worded(template, audience, by=repr(plan.by))


def _order(plan: Plan, model: str, of_all: str) -> str:
    if _taught(plan):
        return _through_teachers(plan)
    if plan.parts_to_buy:
        return _by_part(plan, model)
    return of_all * (_buys_the_mix(plan) or plan.verdict == "unlikely" or plan.reason == SMALL_TEST)


def _buys_the_mix(plan: Plan) -> bool:
    return plan.next_rows is not None and not plan.parts_to_buy


def _too_small(plan: Plan, small: Sequence[Part]) -> str:
    named = [f"{part.name!r} ({part.has_only})" for part in small[:MOST_NAMED]]
    rest = f" and {len(small) - MOST_NAMED:,} more" * (len(small) > MOST_NAMED)
    said = f"Too small to judge: {', '.join(named)}{rest}."
    if all(part.has_only == UNTRAINED for part in small):
        said = f"The test rows don't show the target for {', '.join(named)}{rest}."
    if any(part.plan.settling_rows is None for part in small):
        said += " Only more test rows can settle that."
    # Numbered parts and classes look alike without being slips.
    others = [p.name for p in plan.parts if p.is_judged and p.name.isalpha()]
    for part in small if plan.by != BY_CLASS else ():
        if alike := get_close_matches(part.name, others, n=1, cutoff=0.7):
            return f"{said} If {part.name!r} is another spelling of {alike[0]!r}, mend that first."
    return said


def _for_a_misfit(plan: Plan) -> str:
    return f"check its labels, and try the {plan.by} as a feature or a model for each"


def _if_sound(plan: Plan, part: Part) -> str:
    """A part that only lags may just be hard, so its checker isn't left without a next step."""
    if plan.fixed_test or not (more := part.plan._step):
        return ""
    cost = further_cost(part.plan, more)
    return f" If they are right, {more:,} more of its rows{cost} buy an answer, not the target."


def _other_remedies(plan: Plan) -> Iterator[str]:
    for part in plan.parts:
        if part.hurts is not None:
            is_sound = part.plan.even_odds_rows is not None and not part.doubtful
            remedy = f"a model for each {plan.by} may do better" if is_sound else None
            yield (
                f"The rows of {part.name!r} hurt the others, which score {figure(part.hurts)} "
                f"better without them: {remedy or 'first ' + _for_a_misfit(plan)}."
            )
        elif part.doubtful:
            doubt = f"The model does badly on {part.name!r}, so check its labels first."
            if plan.fixed_test and not part.is_judged:  # nothing tells wrong labels from hard rows
                doubt = (
                    f"A model of the others does badly on {part.name!r}, so check its labels, or "
                    "add test rows of it."
                )
            elif plan.fixed_test:
                doubt = f"The training labels of {part.name!r} look wrong, so check them first."
            yield doubt + _if_sound(plan, part)
    unsettled = [part for part in plan.parts if part.plan.reason == SMALL_TEST]
    if unsettled and plan.reason != SMALL_TEST:
        yield f"Only more test rows can settle it for {_named(unsettled)}."


def _named(parts: Sequence[Part]) -> str:
    names = [repr(part.name) for part in parts]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED:,} others"]
    return in_a_row(names)


def _taught(plan: Plan) -> list[Part]:
    return [part for part in plan.parts if part._is_taught_by_another and plan.parts_to_buy]


def _through_teachers(plan: Plan) -> str:
    taught = sorted(_taught(plan), key=lambda part: part.score or 0)
    teachers = in_a_row([*dict.fromkeys(repr(part.taught_by) for part in taught)])
    (bought, *others), total = _bought(plan), ""
    if plan.rows is None:
        total = " That buys an answer, not the target."
    elif not others and (more := (plan.settling_rows or 0) - plan.rows_at_hand) > plan._step:
        cost = further_cost(bought.plan, more)
        total = f" If they do as well as your mix, it likely takes {more:,} more in sum{cost}."
    return (
        f"Rows of {teachers} seem to teach {_named(taught)} too, and may do more for the money "
        f"than {'its' if len(taught) == 1 else 'their'} own. {_collect(plan, _bought(plan))}{total}"
    )


def _bought(plan: Plan) -> list[Part]:
    bought = (part for part in plan.parts if part.name in plan.parts_to_buy)
    return sorted(bought, key=lambda part: (not part.is_judged, part.score or 0))


def _collect(plan: Plan, parts: Sequence[Part]) -> str:
    steps = [plan.parts_to_buy[part.name] for part in parts]
    named = [f"{more:,} of {part.name!r}" for part, more in zip(parts, steps, strict=True)]
    if len(parts) > MOST_NAMED + 1:
        named[MOST_NAMED:] = [f"{sum(steps[MOST_NAMED:]):,} of {len(parts) - MOST_NAMED:,} others"]
    new, cost = " from new groups" * has_real_groups(plan), _cost(parts, steps, ", for {}")
    if len(parts) == 1:
        more = f"{counted(steps[0], 'more row')} of {parts[0].name!r}"
        return f"Collect {more}{new} now{cost}, and ask again."
    return f"Collect more rows{new} now{cost}, and ask again: {in_a_row(named)}."


def _by_part(plan: Plan, model: str) -> str:
    parts = _bought(plan)
    if len(parts) == 1 and parts[0].bought_alone:
        name, own = repr(parts[0].name), parts[0].plan
        order = next_purchase(replace(own, goal=f"{own.goal} for {name}"), model, f" of {name}")
        again = f" Then ask again, for every {plan.by} at once." * (own.next_rows == own.rows)
        return order + again + _in_the_mix(plan)
    steps, order = [part.plan._step for part in parts], _collect(plan, parts)
    if any(part.is_judged and part.plan.rows is None for part in parts):
        order += " That buys an answer, not the target."
    ends = ((p.plan.settling_rows or 0, p.plan.even_odds_rows or 0, p.rows) for p in parts)
    totals = [max(settling, even) - rows for settling, even, rows in ends]
    if (
        totals == steps
        or len(parts) == 1
        or any(p.is_judged and p.plan.even_odds_rows is None for p in parts)
    ):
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


def parts_table(plan: Plan, scoring: str) -> tuple[tuple[str, ...], ...]:
    """The weakest come first, and those that are too small last."""
    parts = sorted(plan.parts, key=lambda p: (not p.is_judged, p._chance, p.score or 0))
    orders = _orders(plan)
    names = list(plan.weakest.plan.other_scores if plan.weakest else ())
    heads = ("Twice", "Ten times") if plan.made_up else ("Chance", "Collect now", "Or at once")
    shown = ShownScore("recall" if plan.by == BY_CLASS else scoring)
    rows = [(str(plan.by), "Rows", shown.noun.capitalize(), *names, *heads)]
    for part in parts:
        others = (ShownScore().within(part.plan.other_scores.get(name)) for name in names)
        cells = _cells(part, plan, orders.get(part, ()), shown)
        rows.append((part.name, f"{part.rows:,}", shown.within(part.score), *others, *cells))
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return tuple(zip(*filled, strict=True))


def _orders(plan: Plan) -> dict[Part, Sequence[int]]:
    """Return each part's rows to collect now and, if it has a plan of its own, all at once."""
    if plan.sampled:  # the next rows are in the file
        return {}
    if _buys_the_mix(plan):
        return {part: [round(plan._step / plan.rows_at_hand * part.rows)] for part in plan.parts}
    now, has_own_plans = plan.parts_to_buy, not _taught(plan)
    return {
        part: [now[part.name], ((part.plan.rows or 0) - part.rows) * has_own_plans]
        for part in plan.parts
        if part.name in now
    }


def _cells(part: Part, whole: Plan, orders: Sequence[int], shown: ShownScore) -> list[str]:
    plan = part.plan
    if whole.made_up:
        scores = [shown.figure(each.score) for each in plan.outlook] or ["", ""]
        return scores if part.is_judged else ["too small", ""]
    chance = "too small"
    if part.is_judged:
        chance = chance_now(plan) + ", unlikely ever" * (plan.verdict == "unlikely")
    more = [*orders, 0, 0][:2]
    return [chance, *(f"{n:,}{further_cost(plan, n)}" if n > 0 else "" for n in more)]
