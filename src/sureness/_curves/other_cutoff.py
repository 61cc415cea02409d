"""For a two-class target that fails at the model's own cut-off: would another meet it?

The scale of a model's scores changes with its rows, so a cut-off is carried from one model to the
next as the share of rows that it flags. That share is cross-fitted: the scoring rows are dealt into
blocks, and each block is scored at the share that is best on the others.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from sureness._core.cutoffs import plain_cutoff
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.streams import PLAN_CUTOFF_STREAM, stream
from sureness._curves.draws import FOLDS
from sureness._curves.operating_point import OperatingPoint, OutOfFold
from sureness._curves.plan import Plan
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import FEWEST_IN_A_PART

# Conventions: a cut-off is worth a plan if it lifts the weakest lead by this many standard errors,
# and worth telling if that plan saves this share of the rows.
CLEAR_GAIN, LEAST_SAVING = 1.0, 1 / 3
# So many standard errors give about 9 times in 10, as a plan weighs them.
CLEAR_LEAD = 1.5
# A convention, and a strict one: cross-validated scores vary more than a rank test allows for.
CHANCE_RANKING = 0.005


class BetterCutoff(NamedTuple):
    """The cut-off that all rows choose, and a sampler that scores each row without its say."""

    point: OperatingPoint
    sampler: Sampler


def better_cutoff(sampler: Sampler) -> BetterCutoff | None:
    """Ask if the largest fits miss the target. That takes five fits, except in a climb."""
    draws, target, curve = sampler.draws, sampler.work.target, sampler.curve()
    parts = draws.problem.parts
    if not (sampler.work.may_move_cutoff and len(curve.top.scored)):
        return None
    # One site's miss is no matter of a cut-off that all share, but one class's is.
    curves = map(curve.of_part, (0, 1)) if parts is not None and parts.are_classes else [curve]
    means = [each.top.scored.mean(axis=0) for each in curves if len(each.top.scored)]
    leads = np.where(target.reads_model, np.inf, target.leads(np.array(means), 0))
    if target.holds(leads).all():
        return None
    ranked = sampler if draws.climbs else sampler.ranking()
    is_ranked = curve.is_whole if draws.climbs else ranked.add({draws.largest: FOLDS})
    if not is_ranked or (seen := OutOfFold.of(ranked.curve())) is None:
        return None
    is_positive = seen.rows.truth == seen.positive
    ranking = mannwhitneyu(
        seen.scores[is_positive],
        seen.scores[~is_positive],
        alternative="greater",
        method="asymptotic",
    )
    if not ranking.pvalue < CHANCE_RANKING:  # flagging rows at random reaches any recall too
        return None
    cutoffs, everyone = seen.candidates(), np.arange(len(seen.rows))
    flagged = seen.scores >= cutoffs[:, np.newaxis]
    shares = flagged.mean(axis=1)

    def best(rows: IntArray) -> int:
        """Return the middle of the candidates that clearly meet the target, or else the nearest."""
        leads = _weakest_leads(sampler, seen, flagged, rows)
        clear = np.flatnonzero(leads >= min(leads.max(), CLEAR_LEAD))
        return int(clear[np.abs(shares[clear] - shares[clear[[0, -1]]].mean()).argmin()])

    units = np.unique(draws.units(seen.positions), return_inverse=True)[1]
    blocks = stream(draws.seed, PLAN_CUTOFF_STREAM).permutation(units.max() + 1)[units] % FOLDS
    crossed = np.array([best(everyone[blocks != block]) for block in range(FOLDS)])[blocks]
    both = np.array([flagged[crossed, everyone], seen.scores > seen.of_probability / 2])
    other, own = _weakest_leads(sampler, seen, both, everyone)
    if other < max(own + CLEAR_GAIN, -CLEAR_GAIN):
        return None
    by_row = np.full(draws.scoring[-1] + 1, shares[chosen := best(everyone)])
    by_row[seen.positions] = shares[crossed]
    point = seen.point(plain_cutoff(seen.scores, cutoffs[chosen]))
    return BetterCutoff(point, sampler.flagging(by_row))


def _weakest_leads(
    sampler: Sampler, seen: OutOfFold, flagged: Array, among: IntArray
) -> FloatArray:
    """Return, for each line of `flagged`, the target's least lead, in binomial errors."""
    draws, target, weakest = sampler.draws, sampler.work.target, np.full(len(flagged), np.inf)
    for members in _by_part(sampler, seen, among):
        rows, units = seen.rows.take(members), draws.units(seen.positions[members])
        predictions = np.where(flagged[:, members], seen.positive, 1 - seen.positive)
        least = np.maximum(target.resolution(rows, units, rare_worth=1), 1 / len(rows))
        levels = target.levels.clip(0.01, 0.99)
        errors = np.sqrt(levels * (1 - levels) * least)
        leads = target.leads(target.of_predictions(predictions, rows), 0) / errors
        weakest = np.fmin(weakest, target.least_lead(np.where(target.reads_model, np.inf, leads)))
    return weakest


def _by_part(sampler: Sampler, seen: OutOfFold, among: IntArray) -> list[IntArray]:
    if (parts := sampler.draws.problem.parts) is None:
        return [among]
    codes = sampler.draws.part_codes(seen.positions)
    large = np.flatnonzero(np.bincount(codes)[: len(parts.names)] >= FEWEST_IN_A_PART)
    return [members for part in large if len(members := among[codes[among] == part])]


def improves(other: Plan, own: Plan) -> bool:
    """Tell whether the plan at another cut-off is clearly the better one."""
    if other.rows is not None:
        return other.verdict == "enough" or other.rows < (1 - LEAST_SAVING) * (own.rows or math.inf)
    return other.even_odds_rows is not None and own.even_odds_rows is None
