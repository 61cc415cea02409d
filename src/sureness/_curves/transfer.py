"""What one part learns from the rows of the others.

A part's score is taken to rise with the logarithm of its effective rows: its own, and each other
part's times a transfer weight from 0 to 1. Fits on uneven mixes of the parts show those weights,
but roughly, since the score rises little by then. So a teacher must also show its skill alone.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from sureness._core.parts import BY_CLASS
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.curve import FEWEST_DRAWS, CurveFit, LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.plan import Part, Plan
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import FEWEST_IN_A_PART, FEWEST_ROWS
from sureness._engine.target_parts import CLEAR_LEAD

# Each uneven mix is fitted with these shares of the rows.
UNEVEN_DRAWS, SHARES = 10, (0.4, 0.8)
CANDIDATES, PRIOR_DRAWS = 3, 2_000
# The rest were chosen with `python -m benchmarks.part_prices --tuning`. The fits share their rows,
# so they count as this many.
INDEPENDENT_FITS = 10
# Another part's rows must cost under this share of a part's own for the same gain, and the largest
# purchase of them should close this share of what the part lacks.
CHEAPER, WORTH_A_PURCHASE = 0.7, 0.2
# The luck of a few rows hides a teacher about this often, so one that cheap is worth a trial.
MISLED = 0.1
# A model of sound rows of the same kind keeps this share of the usual lead over a guess.
MOST_SKILL = 0.75


def may_have_teachers(plan: Plan) -> bool:
    """No row teaches a part more than its own do, so only a lower price can recommend another."""
    prices = {part.plan.price for part in plan.parts}
    return plan.by != BY_CLASS and len(prices) > 1 and None not in prices


def fits_for_teachers(question: Plan) -> int:
    return may_have_teachers(question) * (UNEVEN_DRAWS * len(SHARES) + CANDIDATES * FOLDS)


def with_teachers(sampler: Sampler, plan: Plan, past_help: Collection[int]) -> Plan:
    """Name, for each part that falls short, the one whose rows do most for the money.

    Parts that are `past_help` have had all that the others can give.
    """
    curve, parts = sampler.curve(), list(plan.parts)
    if not (may_have_teachers(plan) and plan.next_rows and plan.reason is None):
        return plan
    least = min((part.plan.price or 0 for part in parts if _may_teach(part)), default=math.inf)
    short = [n for n, part in enumerate(parts) if part.is_judged and part.plan.next_rows]
    dear = [n for n in short if least < CHEAPER * (parts[n].plan.price or 0) and n not in past_help]
    sizes = [max(round(share * curve.top.size), FEWEST_ROWS) for share in SHARES]
    if dear and not sampler.uneven().add(dict.fromkeys(sizes, UNEVEN_DRAWS)):
        return plan
    fits, counts = _mixes(sampler) if dear else ([], np.empty(0, np.intp))
    for number in sorted(short, key=lambda n: parts[n].score or 0):
        own = curve.of_part(number)
        better = _better_buys(plan, own, fits, counts) if number in dear else []
        teacher = next((n for n in better if _teaches_alone(sampler, n, own)), number)
        parts[number] = replace(parts[number], taught_by=parts[teacher].name)
    return replace(plan, parts=tuple(parts))


def is_diluted(own: LearningCurve, changes: Mapping[int, FloatArray]) -> bool:
    """Tell whether a part gains where the others are fewer, given each fold's change by factor."""
    place, _ = _deciding_score(own)
    return bool(np.mean([each[:, place].mean() for each in changes.values()][:2]) > 0)


def _may_teach(part: Part) -> bool:
    """Fewer rows can't show whether their labels are sound."""
    return part.rows >= FEWEST_IN_A_PART and part.hurts is None and not part.doubtful


def _mixes(sampler: Sampler) -> tuple[list[CurveFit], IntArray]:
    """Return the fits on uneven mixes, on all rows and without one part, and their rows by part."""
    usual, uneven = sampler.curve(), sampler.uneven().curve()
    mixes = [(uneven, uneven.fits), (usual, usual.top.fits[:FOLDS])]
    for part in range(len(sampler.draws.scoring_by_part)):
        if (without := sampler.with_last([part]).curve()).fits:
            size = without.fits[-1].size
            if size >= min(SHARES) * usual.top.size:  # further off, the model is too rough
                mixes.append((without, without.by_size[size].fits))
    counts = [of.draws.rows_by_part(fit.number, fit.size) for of, fits in mixes for fit in fits]
    return [fit for _, fits in mixes for fit in fits], np.array(counts)


def _deciding_score(own: LearningCurve) -> tuple[int, float]:
    """Return the place of the score that decides the target, and its lead."""
    leads = own.target.leads(own.top.scored.mean(axis=0), 0)
    place = int(np.argmin(np.abs(leads[:-1] - own.target.least_lead(leads))))
    return place, float(leads[place])


def _better_buys(
    plan: Plan, own: LearningCurve, fits: list[CurveFit], counts: IntArray
) -> list[int]:
    """Return the parts whose rows raise `own`'s lower bound more for the money, the best first."""
    (place, lead), number = _deciding_score(own), own.part
    assert number is not None
    # Against the largest fit of the same fold, the luck of the scoring rows cancels.
    top = {fit.number: fit.values[place] for fit in own.top.fits}
    changes = np.array([f.by_part[number, place] - top.get(f.number % FOLDS, np.nan) for f in fits])
    if (scored := np.isfinite(changes)).sum() < INDEPENDENT_FITS:
        return []
    weights, slopes, chances = _posterior(counts[scored], changes[scored], number)
    error, part = own.standard_error(own.top)[place], plan.parts[number]
    slopes = slopes.clip(min=error / 10)  # more rows are taken to help, however little shows
    at_hand = weights @ own.draws.rows_by_part(0, own.top.size) * plan.rows_at_hand / own.top.size
    rates = weights[:, : len(plan.parts)] / at_hand[:, None]  # rows without a part aren't for sale
    prices, a_row = np.array([p.plan.price for p in plan.parts]), (chances * slopes) @ rates
    steps = np.full(len(a_row), plan.after_a_step(math.inf) - plan.rows_at_hand)
    steps[number] = part.plan.after_a_step(math.inf) - part.rows
    gains, costs = (chances * slopes) @ np.log1p(rates * steps), prices * steps
    if not plan.fixed_test:  # its own rows also shrink the error, as the root of their number
        a_row[number] += error / 2 / part.rows

    def is_better(n: int) -> bool:
        if costs[n] < MISLED * costs[number] and plan.parts[n].rows < 2 * part.rows:
            return True
        if prices[n] / a_row[n] >= CHEAPER * prices[number] / a_row[number]:
            return False
        if gains[n] > WORTH_A_PURCHASE * max(error - lead, chances @ slopes):
            return True
        # Where the curve is flat no purchase closes much, so it is set beside one of its own.
        is_a_trial = costs[n] < CHEAPER * costs[number]
        return bool(is_a_trial and gains[n] > WORTH_A_PURCHASE * gains[number])

    better = (n for n, other in enumerate(plan.parts) if _may_teach(other) and is_better(n))
    return sorted(better, key=lambda n: prices[n] / a_row[n])


def _teaches_alone(sampler: Sampler, teacher: int, own: LearningCurve) -> bool:
    """Tell whether a teacher's rows alone give a part most of the skill that as many of all do."""
    draws, (place, _) = sampler.draws, _deciding_score(own)
    assert draws.problem.parts is not None and own.part is not None
    codes, others = draws.problem.parts.codes, range(len(draws.scoring_by_part) + 1)
    size = min(int(np.count_nonzero(codes[draws.pool(n)] == teacher)) for n in range(FOLDS))
    size = max([each for each in draws.halvings[1:] if each <= size] or [size])
    alone = sampler.with_last(n for n in others if n != teacher)
    if not (alone.add({size: FOLDS}) and sampler.add({size: FOLDS})):
        return False
    found, usual = (
        np.array([fit.by_part[own.part, place] for fit in each.curve().by_size[size].fits])
        for each in (alone, sampler)
    )
    found, usual = found[np.isfinite(found)], usual[np.isfinite(usual)]
    if min(len(found), len(usual)) < FEWEST_DRAWS:
        return len(usual) < FEWEST_DRAWS
    guess = own.target.of_a_guess(draws.problem.rows, draws.scoring_by_part[own.part])[place]
    error = math.sqrt(found.var(ddof=1) / len(found) + usual.var(ddof=1) / len(usual))
    due = min(guess + MOST_SKILL * (usual.mean() - guess), usual.mean() - CLEAR_LEAD * error)
    # So few rows may show no skill, whoever's they are.
    is_small = size < draws.largest / 4
    if usual.mean() <= guess and is_small:
        return True
    return bool(found.mean() >= due and (is_small or found.mean() > guess + error / 2))


def _posterior(
    counts: IntArray, scores: FloatArray, own: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return plausible transfer weights, the slope of the `scores` under each, and their chances.

    It is importance sampling from the prior, in which a fifth of the weights are 0, and two fifths
    1. In half of the draws, all other parts have one weight.
    """
    rng = np.random.default_rng(0)  # only integrates
    weights = rng.uniform(-0.5, 2, (PRIOR_DRAWS, counts.shape[1])).clip(0, 1) ** 2
    weights[::2] = weights[::2, :1]
    weights[:, own] = 1
    sizes = np.log1p(weights @ counts.T)
    sizes, scores = sizes - sizes.mean(axis=1, keepdims=True), scores - scores.mean()
    slopes = (sizes @ scores / np.maximum((sizes**2).sum(axis=1), 1e-9)).clip(min=0)
    squares = ((scores - slopes[:, None] * sizes) ** 2).sum(axis=1) + 1e-300
    chances = (squares.min() / squares) ** (INDEPENDENT_FITS / 2)
    return weights, slopes, chances / chances.sum()
