"""Sources whose rows hurt the others, or whose labels are doubtful, found by leaving each out."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sureness._core.bounds import student_interval
from sureness._curves.curve import FEWEST_DRAWS, CurveFit, LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.extrapolation import negligible_gain
from sureness._curves.fitting import TRAINING_SCORE_ROWS
from sureness._curves.plan import Plan
from sureness._curves.sampler import Sampler
from sureness._curves.transfer import MOST_SKILL, may_have_teachers
from sureness._curves.verdict import FEWEST_IN_A_PART, FEWEST_ROWS
from sureness._engine.target_parts import CLEAR_LEAD

SUSPECTS = 3
# Conventions: so many random subsets show what leaving out any rows does to a fixed test's score,
# and this is the risk of blaming any source wrongly.
LUCK_DRAWS, HURT_RISK = 10, 0.05
# A doubt stays with the rows however often one asks, so it must be rarely wrong.
CLEAR_ERRORS = 3
# Conventions: the least loss of skill that matters, and the rows from which a part's own must help.
LEAST_LOSS, SHOWS_A_GAIN = 0.1, 150


def fits_for_harm(question: Plan) -> int:
    return FOLDS * SUSPECTS + LUCK_DRAWS * question.fixed_test


def with_harm(sampler: Sampler, plan: Plan, outweighed: Collection[int]) -> Plan:
    """Leave out each suspect source in turn, and score the others.

    A source whose labels disagree with the others' scores low itself, unless it outweighs them.
    One that a fixed test set lacks has no score to tell by, and the cheapest may be bought for
    others. An `outweighed` one does better on its own rows. Two that disagree hurt each other,
    so the smaller is named.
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
        is_doubtful = _is_doubtful(lacking, curve, suspect, judged)
        gain = _clear_gain(lacking, curve, others)
        is_mislabelled = is_doubtful and suspect in judged
        if gain > negligible and draws.problem.test is not None and not is_mislabelled:
            # The folds then share all rows, and hardly differ. Subsets show the luck: if the budget
            # allows, those without the suspect, whose bad rows would swell it.
            fewer = min(round(size * max(size / draws.largest, 0.5)), int(size) - 1)
            if without.add({fewer: LUCK_DRAWS}):
                luck, count = _luck_of_the_rows(without.curve(), fewer, others)
            else:
                luck, count = _luck_of_the_rows(curve, int(size), others)
            gain *= student_interval(gain, luck, count, HURT_RISK / SUSPECTS)[0] > 0
        may_lag = draws.problem.test is None and suspect in judged and suspect not in outweighed
        if may_lag and not parts[suspect].plan.even_odds_rows:
            is_doubtful |= _lags(lacking, curve, suspect, others)
        if gain > negligible or is_doubtful:
            hurts = float(gain) if gain > negligible else None
            parts[suspect] = replace(parts[suspect], hurts=hurts, doubtful=is_doubtful)
            break
    return replace(plan, parts=tuple(parts))


def _is_doubtful(
    without: LearningCurve, usual: LearningCurve, part: int, judged: Collection[int]
) -> bool:
    """Tell whether a part's labels contradict the others', or its training labels its test's.

    A model without it then scores worse on its training rows than on shuffled labels. Or it has
    clearly less skill there than on its test rows, or on another part's if it has none.
    """
    problem, fit = without.draws.problem, without.fits[0]
    scores = {n: fit.by_part[n, -1] for n in judged if np.isfinite(fit.by_part[n, -1])}
    if fit.on_last is None or not (others := sorted(scores.keys() - {part})):
        return False
    other = max(others, key=lambda n: len(usual.of_part(n).scoring))
    (found, shuffled, error), tested = fit.on_last, usual.of_part(part if part in scores else other)
    assert problem.parts is not None
    # A few rows may show no spread by luck.
    ratio = min(problem.parts.counts[part], TRAINING_SCORE_ROWS) / len(tested.scoring)
    error = max(error, tested.standard_error(tested.top)[-1] / math.sqrt(ratio))
    skill, due = scores[other] - shuffled, scores.get(part, scores[other])
    is_no_loss = scores[other] >= (usual.of_part(other).top_score or 0) - error
    is_reversed = shuffled - found > max((1 - MOST_SKILL) * skill, CLEAR_ERRORS * error)
    # A model may get rows of another kind backwards by luck. It then does so on their test rows
    # too, and one that has seen them learns them.
    if problem.test is not None:
        is_reversed &= due - found > CLEAR_ERRORS * error
    elif part in scores:
        is_reversed &= (tested.top_score or 0) - shuffled < MOST_SKILL * skill
    if is_no_loss and is_reversed:
        return True
    share = LEAST_LOSS if part in scores else 1 - MOST_SKILL  # another part may just be easier
    loss = max(share * (due - shuffled), CLEAR_ERRORS * error * math.sqrt(1 + ratio))
    has_skill = due - shuffled > max(skill / 2, 0)
    return bool(problem.test is not None and has_skill and due - found > loss)


def _lags(
    without: LearningCurve, usual: LearningCurve, part: int, others: Mapping[int, int]
) -> bool:
    """Tell whether a part scores far under the others, and its own rows clearly don't mend that.

    Without a test set, that is all that wrong labels show.
    """
    own, on_last = usual.of_part(part), without.fits[0].on_last
    if on_last is None or not others:
        return False

    def gap_of(fits: Sequence[CurveFit]) -> float:
        scores = np.ma.masked_invalid([fit.by_part[:, -1] for fit in fits[:FOLDS]]).mean(axis=0)
        return float(np.ma.average(scores[list(others)], weights=[*others.values()]) - scores[part])

    gap, error = gap_of(usual.top.fits), own.standard_error(own.top)[-1]
    found, shuffled, _ = on_last
    # A few rows of another kind show no skill, and no gain yet.
    can_tell = found - shuffled > CLEAR_LEAD * error or len(own.scoring) >= SHOWS_A_GAIN
    is_far = gap > max(LEAST_LOSS * ((own.top_score or 0) + gap - shuffled), CLEAR_ERRORS * error)
    return bool(can_tell and is_far and gap_of(without.fits) - gap + error < gap / 2)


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
