"""What one part's rows do: for that part if it is bought alone, and to the other parts.

Both come from draws that put some parts last, so that a prefix has few of their rows, or none.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np

from sureness._core.bounds import student_interval
from sureness._core.rows import FloatArray
from sureness._curves.chances import Simulation
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.extrapolation import negligible_gain
from sureness._curves.plan import Plan
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import FEWEST_DRAWS, FEWEST_NUMBERS, FEWEST_ROWS, answered_part

# The other parts are thinned by these factors: the mix of so many times the weak ones' rows.
THINNINGS = (2, 5, 12, 30)
SUSPECTS = 3
# A convention: so many random subsets show what leaving out any rows does to a fixed test's score.
LUCK_DRAWS = 10
# Conventions: weak parts with more than this share of the rows are as well bought at random, and
# this is the risk of blaming any source wrongly.
MOST_WEAK_SHARE, HURT_RISK = 0.5, 0.05


def fits_for_other_mixes(plan: Plan) -> int:
    return bool(plan.parts) * (FOLDS * (len(THINNINGS) + SUSPECTS) + LUCK_DRAWS * plan.fixed_test)


def with_other_mixes(sampler: Sampler, plan: Plan) -> Plan:
    return _with_harm(sampler, _bought_alone(sampler, plan))


def _bought_alone(sampler: Sampler, plan: Plan) -> Plan:
    """Plan the weak parts' own rows, while the other parts stay as they are.

    Many times their rows beside the others is a mix that thinning the others shows today. That
    is measured, and the learning curve then carries it to the larger size.
    """
    curve, parts, weak = sampler.curve(), list(plan.parts), list[int]()
    if plan.made_up or plan.relative or not curve.target.numeric.all():
        return plan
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
            alone = answered_part(parts[number], Simulation(usual).in_other_mixes(changes))
            # No mix was tried far enough to rule the target out, unless random rows do so too.
            if alone.plan.verdict != "unlikely" or parts[number].plan.verdict == "unlikely":
                parts[number] = replace(alone, bought_alone=True)
    return replace(plan, parts=tuple(parts))


def _with_harm(sampler: Sampler, plan: Plan) -> Plan:
    """Leave out each suspect source in turn, and score the others and itself.

    A source whose labels disagree with the others' scores low itself, unless it outweighs them.
    One that a fixed test set lacks has no score to tell by. Two that disagree hurt each other, so
    the smaller is named.
    """
    curve, parts, draws = sampler.curve(), list(plan.parts), sampler.draws
    judged = [n for n, part in enumerate(parts) if part.is_judged]
    assert draws.problem.parts is not None
    by_size = sorted(range(len(parts)), key=lambda n: -parts[n].rows)
    untested = [n for n in by_size if n not in judged and parts[n].rows >= FEWEST_NUMBERS]
    if draws.problem.parts.are_classes or not judged:
        return plan
    lowest = sorted(judged, key=lambda n: parts[n].score or 0)
    tested = [lowest[0], max(judged, key=lambda n: parts[n].rows), *lowest[1:]] * (len(judged) > 1)
    suspects = list(dict.fromkeys([*untested[: SUSPECTS - 1], *tested]))[:SUSPECTS]
    codes = draws.problem.parts.codes
    negligible = negligible_gain(plan.full_score or 0, curve.target.metric.highest)
    for suspect in sorted(suspects, key=lambda n: (parts[n].rows, n)):
        size = min(np.count_nonzero(codes[draws.pool(n)] != suspect) for n in range(FOLDS))
        without = sampler.with_last([suspect])
        if size < FEWEST_ROWS or not without.add({int(size): FOLDS}):
            continue
        lacking = without.curve()
        if suspect in judged and _is_taught(lacking, curve, suspect, negligible):
            parts[suspect] = replace(parts[suspect], taught_by_others=True)
        others = {n: parts[n].rows for n in judged if n != suspect}
        gain = _clear_gain(lacking, curve, others)
        if gain > negligible and draws.problem.test is not None:
            # The folds then share all rows, and hardly differ. Subsets show the luck: if the budget
            # allows, those without the suspect, whose bad rows would swell it.
            fewer = min(round(size * max(size / draws.largest, 0.5)), int(size) - 1)
            if without.add({fewer: LUCK_DRAWS}):
                luck, count = _luck_of_the_rows(without.curve(), fewer, others)
            else:
                luck, count = _luck_of_the_rows(curve, int(size), others)
            gain *= student_interval(gain, luck, count, HURT_RISK / SUSPECTS)[0] > 0
        if gain > negligible:
            parts[suspect] = replace(parts[suspect], hurts=float(gain), taught_by_others=False)
            break
    return replace(plan, parts=tuple(parts))


def _is_taught(without: LearningCurve, usual: LearningCurve, part: int, negligible: float) -> bool:
    """Tell whether the others' rows give a part skill, and as much as the usual mix does."""
    (own,), draws = without.of_part(part).by_size.values() or [None], usual.draws
    if own is None or len(own.scored) < FEWEST_DRAWS or not usual.target.is_score.all():
        return False
    sizes, scores = usual.of_part(part).table()
    mixed = np.interp(math.log(own.size), np.log(sizes), scores.mean(axis=0))
    guess = usual.target.of_a_guess(draws.problem.rows, draws.scoring_by_part[part])[-1]
    return bool(own.scored[:, -1].mean() > max(mixed - negligible, guess + negligible))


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
