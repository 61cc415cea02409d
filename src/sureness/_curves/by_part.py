"""What one part's rows do: for that part if it is bought alone, and to the other parts.

Both come from draws that put some parts last, so that a prefix has few of their rows, or none.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from sureness._core.bounds import student_interval
from sureness._core.parts import BY_CLASS
from sureness._core.rows import FloatArray
from sureness._curves.allocation import sample_for_plan
from sureness._curves.chances import Simulation
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.extrapolation import negligible_gain
from sureness._curves.plan import Foreign, Plan
from sureness._curves.sampler import Sampler
from sureness._curves.transfer import UNEVEN_FITS, may_have_teachers, with_teachers
from sureness._curves.verdict import (
    FEWEST_DRAWS,
    FEWEST_IN_A_PART,
    FEWEST_ROWS,
    answered_part,
    plan_of,
)
from sureness._engine.target_parts import CLEAR_LEAD

# The other parts are thinned by these factors: the mix of so many times the weak ones' rows.
THINNINGS = (2, 5, 12, 30)
SUSPECTS = 3
LITTLE_SKILL = 1 / 3  # a convention, as a share of the usual lead over a guess
ALONE_FITS = 4 * FOLDS  # the fewest that make a plan
# A convention: so many random subsets show what leaving out any rows does to a fixed test's score.
LUCK_DRAWS = 10
# Conventions: weak parts with more than this share of the rows are as well bought at random, and
# this is the risk of blaming any source wrongly.
MOST_WEAK_SHARE, HURT_RISK = 0.5, 0.05


def fits_for_other_mixes(question: Plan) -> int:
    if not question.parts or question.by == BY_CLASS:
        return bool(question.parts) * FOLDS * len(THINNINGS)
    further = max(ALONE_FITS, UNEVEN_FITS * may_have_teachers(question))
    return FOLDS * (len(THINNINGS) + SUSPECTS) + LUCK_DRAWS * question.fixed_test + further


def with_other_mixes(sampler: Sampler, question: Plan, plan: Plan) -> Plan:
    """The trials come in order of their worth, since the fits may not last for all."""
    curve, rising = sampler.curve(), list[int]()
    hopeless = [n for n, part in enumerate(plan.parts) if part.plan.verdict == "unlikely"]
    if hopeless and _levels_off_on_other_rows(sampler, question, plan, hopeless):
        plan, rising = plan_of(curve, question, hopeless), hopeless
    plan = _with_harm(sampler, plan)
    if plan.made_up or plan.relative or not curve.target.numeric.all():
        return plan
    return _bought_alone(sampler, with_teachers(sampler, plan), rising)


def _levels_off_on_other_rows(
    sampler: Sampler, question: Plan, plan: Plan, hopeless: Sequence[int]
) -> bool:
    """Tell whether the `hopeless` parts only seem so, by a plan for the largest one's rows alone.

    The others' rows may lift a small part to where their help ends. Its curve is then flat until
    its own rows catch up, which only their own curve can forecast.
    """
    number = max(hopeless, key=lambda n: plan.parts[n].rows)
    part, metric = plan.parts[number], sampler.work.target.metric
    if plan.by == BY_CLASS or part.rows > MOST_WEAK_SHARE * plan.rows_at_hand:
        return False
    alone = sampler.alone(number).limited(sampler.fits + ALONE_FITS)
    own = plan_of(sample_for_plan(alone, plan.assurance), question.parts[number].plan)
    lifted = (part.score or 0) - negligible_gain(part.score or 0, metric.highest)
    return own.verdict != "unlikely" and (own.full_score is None or own.full_score < lifted)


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
    return replace(plan, parts=tuple(parts))


def _with_harm(sampler: Sampler, plan: Plan) -> Plan:
    """Leave out each suspect source in turn, and score the others.

    A source whose labels disagree with the others' scores low itself, unless it outweighs them.
    One that a fixed test set lacks has no score to tell by, and the cheapest may be bought for
    others. Two that disagree hurt each other, so the smaller is named.
    """
    curve, parts, draws = sampler.curve(), list(plan.parts), sampler.draws
    judged = [n for n, part in enumerate(parts) if part.is_judged]
    assert draws.problem.parts is not None
    by_size = sorted(range(len(parts)), key=lambda n: -parts[n].rows)
    untested = [n for n in by_size if n not in judged and parts[n].rows >= FEWEST_IN_A_PART]
    if draws.problem.parts.are_classes or not judged:
        return plan
    lowest = sorted(judged, key=lambda n: parts[n].score or 0)
    tested = [lowest[0], max(judged, key=lambda n: parts[n].rows), *lowest[1:]] * (len(judged) > 1)
    cheapest = [min([*judged, *untested], key=lambda n: parts[n].plan.price or 0)]
    first = list(dict.fromkeys(cheapest * may_have_teachers(plan) + untested))[: SUSPECTS - 1]
    suspects = list(dict.fromkeys([*first, *tested]))[:SUSPECTS]
    codes = draws.problem.parts.codes
    negligible = negligible_gain(plan.full_score or 0, curve.target.metric.highest)
    for suspect in sorted(suspects, key=lambda n: (parts[n].rows, n)):
        size = min(np.count_nonzero(codes[draws.pool(n)] != suspect) for n in range(FOLDS))
        without = sampler.with_last([suspect])
        if size < FEWEST_ROWS or not without.add({int(size): FOLDS}):
            continue
        lacking = without.curve()
        others = {n: parts[n].rows for n in judged if n != suspect}
        foreign = _foreign(lacking, curve, suspect, judged)
        parts[suspect] = replace(parts[suspect], foreign=foreign)
        gain = _clear_gain(lacking, curve, others)
        is_mislabelled = foreign == "labels" and suspect in judged
        if gain > negligible and draws.problem.test is not None and not is_mislabelled:
            # The folds then share all rows, and hardly differ. Subsets show the luck: if the budget
            # allows, those without the suspect, whose bad rows would swell it.
            fewer = min(round(size * max(size / draws.largest, 0.5)), int(size) - 1)
            if without.add({fewer: LUCK_DRAWS}):
                luck, count = _luck_of_the_rows(without.curve(), fewer, others)
            else:
                luck, count = _luck_of_the_rows(curve, int(size), others)
            gain *= student_interval(gain, luck, count, HURT_RISK / SUSPECTS)[0] > 0
        if gain > negligible:
            parts[suspect] = replace(parts[suspect], hurts=float(gain))
            break
    return replace(plan, parts=tuple(parts))


def _foreign(
    without: LearningCurve, usual: LearningCurve, part: int, judged: Collection[int]
) -> Foreign | None:
    """Tell whether a model without a part clearly has little of its skill on that part's rows."""
    problem, fit = without.draws.problem, without.fits[0]
    others = [n for n in judged if n != part and np.isfinite(fit.by_part[n, -1])]
    if fit.on_last is None or not others:
        return None
    other = usual.of_part(max(others, key=lambda n: len(usual.of_part(n).scoring)))
    own, score = problem.of_part(part).rows, fit.by_part[other.part, -1]
    guess = without.target.of_a_guess(problem.rows, own)[-1]
    error = other.standard_error(other.top)[-1] * math.sqrt(1 + len(other.scoring) / len(own))
    little = guess + LITTLE_SKILL * (score - guess)
    if not fit.on_last < min(little, score - CLEAR_LEAD * error):
        return None
    test_agrees = part in judged and fit.by_part[part, -1] < (score + fit.on_last) / 2
    return "rows" if problem.test is None or test_agrees else "labels"


def _clear_gain(without: LearningCurve, usual: LearningCurve, rows: Mapping[int, int]) -> float:
    """Return the mean gain of the parts with these `rows`, or 0 unless it is clear.

    Most of them must gain, and their mean must pass a paired t test over the folds.
    """
    pairs = zip(without.fits, usual.top.fits, strict=False)
    gains = np.array([(fit.by_part - top.by_part)[list(rows), -1] for fit, top in pairs])
    weights, gains = np.isfinite(gains) * list(rows.values()), np.nan_to_num(gains)
    if (scored := weights.any(axis=1)).sum() < FEWEST_DRAWS or np.mean(gains.sum(0) > 0) <= 0.5:
        return 0.0
    folds = np.average(gains[scored], axis=1, weights=weights[scored])
    error = folds.std(ddof=1) / math.sqrt(len(folds))
    least = student_interval(folds.mean(), error, len(folds), HURT_RISK / SUSPECTS)[0]
    return float(folds.mean()) if least > 0 else 0.0


def _luck_of_the_rows(
    curve: LearningCurve, size: int, rows: Mapping[int, int]
) -> tuple[float, int]:
    """Return how far these parts' mean score varies among random subsets of `size` or just under.

    The count is that of one sample with as many degrees of freedom.
    """
    squares, freedom = 0.0, 0
    for at in reversed(curve.by_size.values()):
        scores = np.array([fit.by_part[list(rows), -1] for fit in at.fits]) @ [*rows.values()]
        scores = scores[np.isfinite(scores)] / sum(rows.values())
        if at.size <= size and len(scores) and freedom < LUCK_DRAWS - 1:
            squares, freedom = squares + len(scores) * scores.var(), freedom + len(scores) - 1
    return math.sqrt(squares / freedom) if freedom else math.inf, max(freedom, 1) + 1


def _changes(thinned: LearningCurve, size: int, usual: LearningCurve) -> FloatArray:
    """Return each fold's values at that size, less those of its largest fit."""
    top = {fit.number: fit.values for fit in usual.top.fits}
    fits = (fit for fit in thinned.fits if fit.size == size and fit.number in top)
    changes = np.reshape(
        [fit.values - top[fit.number] for fit in fits], (-1, len(usual.target.parts))
    )
    return changes[np.isfinite(changes).all(axis=1)]
