"""Which parts to collect now: a cheaper teacher's rows, a part's own, or more of the mix."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sureness._curves.plan import SMALL_TEST, Part, Plan
from sureness._curves.verdict import lacks_rows


def with_order(plan: Plan) -> Plan:
    """Fill in `parts_to_buy`. It is empty where the mix is better, or nothing is to be bought."""
    short = [part for part in plan.parts if part.plan.next_rows and not part.doubtful]
    # Training rows then bring no verdict, so only a part that clearly lacks them gets any.
    if plan.verdict == "cannot-tell" and any(p.plan.reason == SMALL_TEST for p in plan.parts):
        short = list(filter(lacks_rows, short))
        plan = plan if short else replace(plan, reason=SMALL_TEST, settling_rows=None)
    elif plan.reason == SMALL_TEST:
        short = []
    is_futile = any(part.plan.verdict == "unlikely" for part in plan.parts)
    if not short or is_futile or plan.made_up or plan._to_leave_out:
        is_doubted = any(part.doubtful for part in plan.parts)  # the mix has its rows too
        return replace(plan, on_hold=is_doubted or plan._to_leave_out is not None)
    order = {part.name: part.plan._step for part in short if not part._is_taught_by_another}
    for teacher in (part.taught_by for part in short if part._is_taught_by_another):
        assert teacher is not None
        order[teacher] = max(plan._step, order.get(teacher, 0))  # in place of the whole mix's rows
    return replace(plan, parts_to_buy=order if _beats_the_mix(plan, short) else {})


def _beats_the_mix(plan: Plan, short: Sequence[Part]) -> bool:
    """Tell whether an order for the `short` parts is likely to cost less than more of all."""
    judged, spares_some = [part for part in short if part.is_judged], len(short) < len(plan.parts)
    # The rows that were found to do most for the money do more than any mix.
    if any(part._is_taught_by_another or (part.taught_by and spares_some) for part in short):
        return True
    if any(part.doubtful or part.plan.reason == SMALL_TEST for part in plan.parts):
        return True
    if judged == short and not any(part.bought_alone for part in judged):
        return False
    # Where the mix has no plan either, a part's own rows are taken to teach it best.
    if plan.even_odds_rows is None or (plan.rows is None and spares_some):
        return True
    # A part's own rows may settle only that they don't help it, where more of all would.
    if plan.rows is not None and not all(part.plan.even_odds_rows for part in judged):
        return False
    return _outlay(plan, [part.plan for part in short]) < _outlay(plan, [plan])


def _outlay(whole: Plan, plans: Sequence[Plan]) -> tuple[float, float]:
    """Return what these plans cost up to the `whole` one's next mark, and for their next steps.

    The mark is an answer. With a fixed test set no row proves anything, so it is even odds, and
    past those the assurance.
    """
    is_priced = all(part.plan.price is not None for part in whole.parts)
    is_likely = (whole.even_odds_rows or math.inf) <= whole.rows_at_hand
    marks = steps = 0.0
    for plan in plans:
        mark, price = plan.settling_rows, (plan.price or 0) if is_priced else 1
        if whole.fixed_test and plan.chances:
            mark = plan.rows if is_likely else plan.even_odds_rows
        marks += price * max(mark - plan.rows_at_hand, plan._step) if mark else math.inf
        steps += price * plan._step
    return marks, steps
