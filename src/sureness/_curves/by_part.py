"""A plan by parts, refined by fits that have the parts in other shares than the data."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

import numpy as np

from sureness._core.parts import BY_CLASS
from sureness._core.rows import FloatArray
from sureness._curves.allocation import sample_for_plan
from sureness._curves.chances import Simulation
from sureness._curves.curve import FEWEST_DRAWS, LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.extrapolation import negligible_gain
from sureness._curves.harm import fits_for_harm, with_harm
from sureness._curves.part_orders import with_order
from sureness._curves.plan import Plan
from sureness._curves.sampler import Sampler
from sureness._curves.transfer import fits_for_teachers, is_diluted, with_teachers
from sureness._curves.verdict import (
    FEWEST_ROWS,
    answered_part,
    plan_of,
)

# The other parts are thinned by these factors: the mix of so many times the weak ones' rows.
THINNINGS = (2, 5, 12, 30)
ALONE_FITS = 4 * FOLDS  # the fewest that make a plan
# A convention: weak parts with more than this share of the rows are as well bought at random.
MOST_WEAK_SHARE = 0.5


def fits_for_other_mixes(question: Plan) -> int:
    if not question.parts or question.by == BY_CLASS:
        return bool(question.parts) * FOLDS * len(THINNINGS)
    further = max(ALONE_FITS, fits_for_teachers(question))
    return FOLDS * len(THINNINGS) + fits_for_harm(question) + further


def with_other_mixes(sampler: Sampler, question: Plan, plan: Plan) -> Plan:
    """The trials come in order of their worth, since the fits may not last for all."""
    lifted, outweighed = _second_look(sampler, question, plan)
    plan = plan_of(sampler.curve(), question, lifted) if lifted else plan
    return _with_purchases(sampler, with_harm(sampler, plan, outweighed), lifted + outweighed)


def at_another_cutoff(sampler: Sampler, plan: Plan, cutting: Sampler, moved: Plan) -> Plan:
    """Return the `moved` plan, refined. What a source's labels do is seen at the usual cut-off."""
    pairs = zip(moved.parts, with_harm(sampler, plan, ()).parts, strict=True)
    parts = (replace(part, hurts=seen.hurts, doubtful=seen.doubtful) for part, seen in pairs)
    return _with_purchases(cutting, replace(moved, parts=tuple(parts)), ())


def _with_purchases(sampler: Sampler, plan: Plan, rising: Collection[int]) -> Plan:
    if not (plan.made_up or plan.relative) and sampler.work.target.numeric.all():
        plan = _bought_alone(sampler, with_teachers(sampler, plan, rising), rising)
    return with_order(plan)


def _second_look(sampler: Sampler, question: Plan, plan: Plan) -> tuple[list[int], list[int]]:
    """Return the hopeless parts as lifted or as outweighed, if the largest one alone has hope.

    The others' rows may lift a small part to where their help ends, or outweigh it. Its curve in
    the mix is then flat. In the first case it rises again, as its own rows catch up.
    """
    hopeless = [n for n, part in enumerate(plan.parts) if part.plan.verdict == "unlikely"]
    if not hopeless or plan.by == BY_CLASS:
        return [], []
    number, curve = max(hopeless, key=lambda n: plan.parts[n].rows), sampler.curve()
    if (part := plan.parts[number]).rows > MOST_WEAK_SHARE * plan.rows_at_hand:
        return [], []
    alone = sampler.alone(number).limited(sampler.fits + ALONE_FITS)
    own = plan_of(sample_for_plan(alone, plan.assurance), question.parts[number].plan)
    level = (part.score or 0) - negligible_gain(part.score or 0, curve.target.metric.highest)
    is_lifted = own.full_score is None or own.full_score < level
    if own.verdict == "unlikely" or (own.reason == "no-skill" and not is_lifted):
        return [], []
    return (hopeless, []) if is_lifted else ([], hopeless)


def _bought_alone(sampler: Sampler, plan: Plan, rising: Collection[int]) -> Plan:
    """Plan the weak parts' own rows, while the other parts stay as they are.

    Many times their rows beside the others is a mix that thinning the others shows today. That
    is measured, and the learning curve then carries it to the larger size.
    """
    curve, parts, weak = sampler.curve(), list(plan.parts), list[int]()
    short = [n for n, part in enumerate(parts) if part.is_judged and part.plan.verdict != "enough"]
    for number in sorted(short, key=lambda n: parts[n].rows):
        if sum(parts[n].rows for n in (*weak, number)) <= MOST_WEAK_SHARE * plan.rows_at_hand:
            weak.append(number)
    own = sum(parts[n].rows for n in weak) * curve.top.size / plan.rows_at_hand
    others = curve.top.size - own
    sizes = {f: round(own + others / f) for f in THINNINGS if others / f >= FEWEST_ROWS}
    thinner = sampler.with_last(n for n in range(len(parts) + 1) if n not in weak)
    if not (weak and sizes and thinner.add(dict.fromkeys(sizes.values(), FOLDS))):
        return plan
    mixes = thinner.curve()
    for number in weak:
        usual, thinned = curve.of_part(number), mixes.of_part(number)
        tried = ((factor, _changes(thinned, size, usual)) for factor, size in sizes.items())
        if changes := dict(takewhile(lambda mix: len(mix[1]) >= FEWEST_DRAWS, tried)):
            simulation = Simulation(usual, may_rise_again=number in rising)
            alone = answered_part(parts[number], simulation.in_other_mixes(changes))
            # No mix was tried far enough to rule the target out, unless random rows do so too.
            if alone.plan.verdict != "unlikely" or parts[number].plan.verdict == "unlikely":
                parts[number] = replace(alone, bought_alone=True)
            # More of the others' rows can't lift a part that does better with fewer of them.
            is_thinned = parts[number].taught_by not in (None, *(parts[n].name for n in weak))
            if is_thinned and is_diluted(usual, changes):
                parts[number] = replace(parts[number], taught_by=parts[number].name)
    return replace(plan, parts=tuple(parts))


def _changes(thinned: LearningCurve, size: int, usual: LearningCurve) -> FloatArray:
    """Return each fold's values at that size, less those of its largest fit."""
    top = {fit.number: fit.values for fit in usual.top.fits}
    fits = (fit for fit in thinned.fits if fit.size == size and fit.number in top)
    changes = np.reshape(
        [fit.values - top[fit.number] for fit in fits], (-1, len(usual.target.parts))
    )
    return changes[np.isfinite(changes).all(axis=1)]
