"""What one part learns from the rows of the others.

A part's score is taken to rise with the logarithm of its effective rows: its own, and each other
part's times a transfer weight from 0 to 1. Fits on uneven mixes of the parts show those weights.
"""

import math
from dataclasses import replace

import numpy as np

from sureness._core.parts import BY_CLASS
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import FOLDS
from sureness._curves.plan import Part, Plan
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import FEWEST_IN_A_PART, FEWEST_ROWS

# Each uneven mix is fitted with these shares of the rows.
UNEVEN_DRAWS, SHARES = 12, (0.3, 0.75)
UNEVEN_FITS = UNEVEN_DRAWS * len(SHARES)
PRIOR_DRAWS = 2_000
# These three were chosen with `python -m benchmarks.part_prices --tuning`. The fits share their
# rows, so they count as this many.
INDEPENDENT_FITS = 10
# Another part's rows must cost under this share of a part's own for the same gain, and the largest
# purchase of them must close this share of what the part lacks.
CHEAPER, WORTH_A_PURCHASE = 0.7, 0.2


def may_have_teachers(plan: Plan) -> bool:
    """No row teaches a part more than its own do, so only a lower price can recommend another."""
    prices = {part.plan.price for part in plan.parts}
    return plan.by != BY_CLASS and len(prices) > 1 and None not in prices


def may_teach(part: Part) -> bool:
    """Fewer rows can't show whether their labels are sound."""
    return part.rows >= FEWEST_IN_A_PART and part.hurts is None and part.foreign is None


def with_teachers(sampler: Sampler, plan: Plan) -> Plan:
    """Name, for each part that falls short, a cheaper one whose rows do more for the money."""
    curve, parts = sampler.curve(), list(plan.parts)
    if not (may_have_teachers(plan) and plan.next_rows and plan.reason is None):
        return plan
    least = min((part.plan.price or 0 for part in parts if may_teach(part)), default=math.inf)
    short = [n for n, part in enumerate(parts) if part.is_judged and part.plan.next_rows]
    dear = [n for n in short if least < CHEAPER * (parts[n].plan.price or 0)]
    for number in set(short) - set(dear):
        parts[number] = replace(parts[number], taught_by=parts[number].name)
    sizes = [max(round(share * curve.top.size), FEWEST_ROWS) for share in SHARES]
    uneven = sampler.uneven()
    if not (dear and uneven.add(dict.fromkeys(sizes, UNEVEN_DRAWS))):
        return replace(plan, parts=tuple(parts))
    mixes = uneven.curve()
    counts = np.array([mixes.draws.rows_by_part(fit.number, fit.size) for fit in mixes.fits])
    for number in dear:
        teacher = _teacher(plan, curve.of_part(number), mixes, counts)
        parts[number] = replace(parts[number], taught_by=teacher)
    return replace(plan, parts=tuple(parts))


def _teacher(plan: Plan, own: LearningCurve, mixes: LearningCurve, counts: IntArray) -> str | None:
    """Return the part whose rows raise the lower bound of `own`'s score most for the money."""
    target, number = own.target, own.part
    assert number is not None
    leads = target.leads(own.top.scored.mean(axis=0), 0)
    place = int(np.argmin(np.abs(leads[:-1] - target.least_lead(leads))))  # the deciding score
    # Against the largest fit of the same fold, the luck of the scoring rows cancels.
    top = {fit.number: fit.values[place] for fit in own.top.fits}
    changes = np.array(
        [fit.by_part[number, place] - top.get(fit.number % FOLDS, np.nan) for fit in mixes.fits]
    )
    if (scored := np.isfinite(changes)).sum() < INDEPENDENT_FITS:
        return None
    weights, slopes, chances = _posterior(counts[scored], changes[scored], number)
    at_hand = weights @ own.draws.rows_by_part(0, own.top.size) * plan.rows_at_hand / own.top.size
    largest = plan.after_a_step(math.inf) - plan.rows_at_hand
    gains = chances @ (slopes[:, None] * np.log1p(weights * largest / at_hand[:, None]))
    error = own.standard_error(own.top)[place]
    lacks = max(error - leads[place], chances @ slopes)
    a_row = chances @ (weights * (slopes / at_hand)[:, None])
    if not plan.fixed_test:  # its own rows also shrink the error, as the root of their number
        a_row[number] += error / 2 / plan.parts[number].rows

    def money(n: int) -> float:
        return (plan.parts[n].plan.price or 0) / a_row[n] / (1 if n == number else CHEAPER)

    useful = (
        n
        for n, part in enumerate(plan.parts)
        if may_teach(part) and gains[n] > WORTH_A_PURCHASE * lacks
    )
    best = min([number, *useful], key=money) if a_row[number] > 0 else number
    return plan.parts[best].name


def _posterior(
    counts: IntArray, scores: FloatArray, own: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return plausible transfer weights, the slope of the `scores` under each, and their chances.

    It is importance sampling from the prior, in which a quarter of the weights are 0, and a quarter
    1. In half of the draws, all other parts have one weight.
    """
    rng = np.random.default_rng(0)  # only integrates
    weights = rng.uniform(-0.5, 1.5, (PRIOR_DRAWS, counts.shape[1])).clip(0, 1) ** 2
    weights[::2] = weights[::2, :1]
    weights[:, own] = 1
    sizes = np.log1p(weights @ counts.T)
    sizes, scores = sizes - sizes.mean(axis=1, keepdims=True), scores - scores.mean()
    slopes = (sizes @ scores / np.maximum((sizes**2).sum(axis=1), 1e-9)).clip(min=0)
    squares = ((scores - slopes[:, None] * sizes) ** 2).sum(axis=1) + 1e-300
    chances = (squares.min() / squares) ** (INDEPENDENT_FITS / 2)
    return weights, slopes, chances / chances.sum()
