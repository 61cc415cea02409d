"""From a learning curve to the chance of meeting the target with each number of new rows.

It is a Monte Carlo estimate. An outcome is the mean value at a size, plus the residual of one draw
of training rows, plus the error of having had only these rows to score on. The chance is the share
of outcomes that meet the target. Past the largest fit, the mean is the prior's extrapolation.
"""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sureness._core.bounds import root_mean_square, student_quantiles
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._curves.chance_curve import SUREST, Answers, ChanceCurve, rising_curve
from sureness._curves.curve import FitsOfSize, LearningCurve
from sureness._curves.draws import geometric_sizes
from sureness._curves.extrapolation import plausible_curves
from sureness._curves.shape import at_last_size
from sureness.criteria.named import NamedBound

OUTCOMES = 2_000
HORIZON = 100
FEWEST_FORECAST_SIZES = 3
# A convention: under this chance at every size, a target is unlikely.
LOW_CHANCE = 0.1
# Conventions: a curve shows its slope again from so many rows a column, or so many in all.
PAST_THE_PEAK, MOST_AT_A_PEAK = 2, 1_000
# These four were tuned with `python -m benchmarks.plan --tuning`, but GAIN_WEIGHT on its reported
# populations. Above this share of the largest size, draws overlap too much to show how new rows
# would vary.
SMALL_SHARE = 1 / 3
# Only lucky data gives a plan where the curve is flat (the winner's curse), so errors count for
# more than their size, and a forecast's gains for less.
ERROR_WEIGHT, GAIN_WEIGHT = 1.15, 0.8
# Models' spread falls as this power of their rows: about 1/2 for trees, and 1 for linear models.
SPREAD_POWER = 0.7
# A calibration slope compares a model with rows of the same sample, so most of their error cancels.
# What is left grows with the slope's distance from 1. See `benchmarks.plan_calibration`.
SLOPE_ERROR, LEAST_SLOPE_ERROR = 2.5, 0.25


class Simulation:
    """The outcomes that a curve makes plausible. Its largest fits must have a known error.

    Arrays end in the target's parts, as in `TargetParts`. Without `forecast`, it looks no further
    than it must. A curve that `may_rise_again` after levelling off is never hopeless.
    """

    def __init__(
        self, curve: LearningCurve, forecast: bool = True, may_rise_again: bool = False
    ) -> None:
        self._may_rise_again = may_rise_again
        draws, target = curve.draws, curve.target
        self.curve, self._target, self._rows = curve, target, len(draws.problem.rows)
        self._top, self._sizes = curve.top, list(curve.by_size.values())
        self._power = np.where(target.is_slope, 0.5, SPREAD_POWER)
        self._cancels = target.is_slope & (draws.problem.test is None)
        self._least_error = target.resolution(draws.rows(curve.scoring), draws.units(curve.scoring))
        self._normal, self._uniform, shuffle = _deviates(
            len(target.parts), draws.effective_groups(curve.scoring)
        )
        self.top_values, self.top_error = self._top_values_and_error()
        self._residuals, self._spreads = self._residuals_and_spreads()
        ahead = geometric_sizes(self._top.size, (HORIZON if forecast else 1) * self._rows)
        self._ahead = np.union1d(ahead[ahead > self._top.size], [self._rows])
        self._gains = self._forecast_gains() if forecast or target.relative.any() else None
        # What all the rows at hand would score, which a relative target is measured from.
        rise = np.zeros(1) if self._gains is None else self._gains[self._ahead == self._rows, :, -1]
        middle = np.median(rise)
        self.full_score = min(float(self.top_values[-1] + middle), target.metric.highest)
        # How far the model of these very rows may lie from that.
        own = self._residuals[shuffle, -1] * self._spread(self._rows)[-1]
        self._full_error = np.outer(target.relative, own + rise.ravel() - middle).T
        # Rows that are far off when scored also mislead a model that trains on them.
        self._residuals = self._with_tail(self._residuals)
        self._highest = np.where(target.is_score, target.metric.highest, np.inf)
        self._outcomes = self._within_the_fits() + self._extrapolated()

    def _top_values_and_error(self) -> tuple[FloatArray, FloatArray]:
        return self._top.scored.mean(axis=0), self.curve.standard_error(self._top)

    def _within_the_fits(self) -> list["Outcomes"]:
        return list(map(self._measured, self._sizes))

    @property
    def forecasts(self) -> bool:
        return self._gains is not None

    @property
    def is_hopeless(self) -> bool:
        """Whether the chance stays low as far as the forecast goes, even without its discount."""
        may_rise = self._may_rise_again or self._may_be_at_a_peak or self.curve.lacks_rare_rows
        if may_rise or not self.forecasts:
            return False
        last = self._outcomes[-1]
        best = self._chance(last.fits, last.values + self._normal * last.error + self._discount)
        return bool(max(best, self.chances.chances[-1]) < self._low_chance)

    @property
    def _may_be_at_a_peak(self) -> bool:
        """A model that can fit all its rows errs most where they are as many as its columns.

        Its curve is flat there, and rises later (double descent).
        """
        columns = math.prod(getattr(self.curve.draws.problem.rows.X, "shape", ())[1:])
        past = min(PAST_THE_PEAK * columns, MOST_AT_A_PEAK)
        training = [fit.training for fit in self._top.fits if fit.training is not None]
        if self.curve.share_of_rows * self._top.size >= past or not training:
            return False
        leads = self._target.leads(np.array(training), self.full_score)
        return bool(self._target.holds(leads).any())

    @property
    def _discount(self) -> FloatArray:
        """What the last gains were cut by, and all that a penalty may hide.

        Leaving those out guards a promise, but would give up too soon.
        """
        rises = self._target.numeric & ~self._target.is_slope
        hidden = [self.curve.hidden_gain(n, 1) if rises[n] else 0 for n in range(len(rises))]
        return self._gain(self._outcomes[-1]) * (1 / GAIN_WEIGHT - 1) + hidden

    def _gain(self, ahead: "Outcomes") -> FloatArray:
        """Return the rise of the mean in outcomes past the largest fit."""
        return ahead.values - self._residuals * self._spread(ahead.size) - self.top_values

    @property
    def _low_chance(self) -> float:
        """One of many parts looks hopeless by luck, so they share that risk (Bonferroni)."""
        parts = self.curve.draws.problem.parts
        return max(LOW_CHANCE / (1 if parts is None else len(parts.names)), 2 * SUREST)

    @cached_property
    def chances(self) -> ChanceCurve:
        return self.shifted(self._normal)

    def shifted(self, normal: FloatArray | float) -> ChanceCurve:
        """Return the chances with every error that many times its size."""
        errors = self._with_tail(normal)
        chances = [self._chance(at.fits, at.values + errors * at.error) for at in self._outcomes]
        sizes, weights = np.transpose([(at.size, len(at.fits.fits)) for at in self._outcomes])
        return rising_curve(sizes, np.array(chances), weights)

    def _with_tail(self, normal: FloatArray | float) -> FloatArray:
        return np.minimum(normal, normal * self.curve.tail.factors)

    def in_other_mixes(self, changes: Mapping[int, FloatArray]) -> "Simulation":
        """Return a part's outcomes where it alone grows, so that its share of the rows rises.

        `changes` are each fold's change of values where the other parts are fewer by that factor.
        The forecast starts from there, and removes the same share of what is left of the loss.
        """
        factors, none = np.log([1, *changes]), np.zeros(len(self.top_values))
        means = np.array([none, *(each.mean(axis=0) for each in changes.values())])
        errors = [each.std(axis=0, ddof=1) / math.sqrt(len(each)) for each in changes.values()]
        room = np.maximum(self._highest - self.top_values, 1e-9)
        twin = copy.copy(self)
        twin._outcomes = [at for at in self._outcomes if at.size <= self._rows]
        for at in self._outcomes[len(twin._outcomes) :]:
            # Past the last mix that was tried, the part gains nothing more.
            factor = min(math.log(at.size / self._rows), factors[-1])
            change, error = (
                np.array([np.interp(factor, factors, column) for column in values.T])
                for values in (means, np.array([none, *errors]))
            )
            if at.size <= max(changes) * self._rows:
                gain = self._gain(at)
                # As in a forecast, more rows are taken not to hurt.
                values = at.values - gain + (change + gain * (1 - change / room)).clip(min=0)
            twin._outcomes.append(at._replace(values=values, error=np.hypot(at.error, error)))
        twin.chances = self.chances.continued(self._rows, twin.shifted(self._normal))
        return twin

    def own_chance(self) -> float:
        """Return the chance with the rows at hand, if the parts that "auto" made up are waived."""
        at = [each for each in self._outcomes if each.size <= self._rows][-1]
        values = at.values + self._with_tail(self._normal) * at.error
        return self._chance(at.fits, np.where(self._target.made_up, np.inf, values))

    def answers(self, assurance: float) -> Answers:
        """Return the chances that asking again, with more rows, settles the target either way.

        It is a preposterior analysis. Each outcome is taken as the truth, which the later rows
        measure. Their error falls as the root of their number, unless a test set is fixed.
        """
        has_test = self.curve.draws.problem.test is not None
        target, ahead = self._target, [at for at in self._outcomes if at.size > self._rows]
        if not ahead:  # a fourfold sample halves the error
            sizes = np.array([self._rows, 4 * self._rows])
            return Answers(*[ChanceCurve(sizes, np.array([0, 0.25]))] * 2)
        today = target.leads(self.top_values, self.full_score)
        errors, tails = self._with_tail(self._normal), self.curve.tail.factors
        truths = [today + self._gain(at) + errors * at.error for at in ahead]
        proven, refuted, at_best = [0.0], [0.0], truths[-1] + self._discount
        for at, leads in zip(ahead, truths, strict=True):
            error = at.error * (1 if has_test else math.sqrt(self._rows / at.size))
            doubt = ndtri(assurance) * np.hypot(error * tails, self._spread(at.size))
            proven.append(target.holds(leads - doubt).mean())
            refuted.append(1 - target.holds(at_best - ndtri(self._low_chance) * error).mean())
        sizes = np.array([self._rows, *(at.size for at in ahead)])
        return Answers(*(ChanceCurve(sizes, np.maximum.accumulate(c)) for c in (proven, refuted)))

    def _chance(self, fits: FitsOfSize, values: FloatArray) -> float:
        """A failed fit is a miss, and a part that is no number passes as it did in the fits."""
        target = self._target
        if not target.numeric.all():
            values = np.where(target.numeric, values, self._uniform < _in_turn(fits.values))
        leads = target.leads(np.minimum(values - self._full_error, self._highest), self.full_score)
        scored = _in_turn(~np.isnan(fits.values[:, -1]))
        return np.count_nonzero(target.holds(leads) & scored) / OUTCOMES

    def _measured(self, fits: FitsOfSize) -> "Outcomes":
        if not len(fits.scored):
            return Outcomes(fits.size, fits, _in_turn(fits.values) * np.nan, self.top_error)
        if fits.size > SMALL_SHARE * self._top.size:
            values = fits.scored.mean(axis=0) + self._residuals * self._spread(fits.size)
        else:  # these draws are taken as they came, since few rows are far from normal
            centre = np.median(fits.scored, axis=0)
            values = _in_turn(centre + (fits.values - centre) * self._to_new_rows(fits))
        return Outcomes(fits.size, fits, values, self._lead_error(fits))

    def _extrapolated(self) -> list["Outcomes"]:
        if self._gains is None:
            return []
        top, error = self._top, self._lead_error(self._top)
        return [
            Outcomes(
                size, top, self.top_values + gain + self._residuals * self._spread(size), error
            )
            for size, gain in zip(self._ahead.tolist(), self._gains, strict=True)
            if size > top.size
        ]

    def _to_new_rows(self, fits: FitsOfSize) -> FloatArray:
        """Return the factor from the spread of these draws to that of new rows, scored on all rows.

        Each was scored on other rows, which adds to the variance. They are drawn without
        replacement from one sample, which takes from it (a finite-population correction).
        """
        variance = fits.scored.var(axis=0, ddof=len(fits.scored) > 1)
        share = np.mean([fit.share for fit in fits.fits])
        noise = self.curve.standard_error(fits) ** 2 * (1 / share - 1)
        real = np.clip(1 - noise / np.maximum(variance, 1e-300), 0.25, 1)
        shared = min(fits.size / self._rows, 0.9)
        return np.sqrt(np.where(self._cancels, 1 - shared, real * (1 + shared) / (1 - shared)))

    def _lead_error(self, fits: FitsOfSize) -> FloatArray:
        """Return the standard error of the mean value's lead over its level."""
        relative, of_draws = self._target.relative, self._error_of_draws(fits)
        error = self.curve.standard_error(fits) * self._uncancelled(fits)
        if relative.any():
            top = {fit.number: fit.errors for fit in self._top.typical}
            pairs = [
                fit.errors[: len(other)] - other[: len(fit.errors)]
                for fit in fits.typical
                if (other := top.get(fit.number)) is not None
            ]
            paired = root_mean_square(np.concatenate(pairs)) if pairs else error
            error = np.where(relative, np.minimum(paired, 2 * error), error)
            of_both = np.hypot(of_draws, self._error_of_draws(self._top)) * (fits is not self._top)
            of_draws = np.where(relative, of_both, of_draws)
        return np.sqrt((ERROR_WEIGHT * error) ** 2 + of_draws**2 + self._least_error**2)

    def _uncancelled(self, fits: FitsOfSize) -> FloatArray:
        if not self._cancels.any():
            return np.ones(len(self._cancels))
        distance = np.abs(1 - np.abs(np.median(fits.scored, axis=0)))
        return np.where(self._cancels, (SLOPE_ERROR * distance).clip(LEAST_SLOPE_ERROR, 1), 1)

    def _error_of_draws(self, fits: FitsOfSize) -> FloatArray:
        """Return the error of a size's mean that more draws would remove."""
        if fits.size <= SMALL_SHARE * self._top.size:
            return np.zeros(len(self._target.parts))  # their chance is no higher for being noisy
        # Folds score each row once, so most of their spread cancels in their mean.
        in_folds = fits is self._top and self.curve.draws.problem.test is None
        cancelled = 0.5 * self._uncancelled(fits) if in_folds else 1
        return cancelled * fits.scored.std(axis=0) / math.sqrt(max(len(fits.scored) - 1, 1))

    def _residuals_and_spreads(self) -> tuple[FloatArray, list[tuple[int, FloatArray]]]:
        """Return standardised residuals for the large sizes, and limits on their spread by size."""
        small = [f for f in self._sizes if f.size <= SMALL_SHARE * self._top.size]
        usable = [f for f in small if len(f.scored) > 2 and f.size >= small[-1].size / 3]
        if not usable:
            return self._normal[::-1], [(self._top.size, self._top.scored.std(axis=0))]
        residuals, variances = [], []
        for fits in usable:
            spread = fits.scored.std(axis=0)
            residuals.append((fits.scored - fits.scored.mean(axis=0)) / np.where(spread, spread, 1))
            new = fits.scored.std(axis=0, ddof=1) * self._to_new_rows(fits)
            variances += [new**2 * fits.size ** (2 * self._power)] * len(fits.scored)
        spreads = [(1, np.sqrt(np.mean(variances, axis=0)))]
        # The spread may fall faster than usual, as past a peak of the error.
        for fits in self._sizes[len(small) - 1 :]:
            if len(fits.scored) > 2 and fits.size < 0.7 * self._rows:
                shared = fits.size / self._rows
                seen = fits.scored.std(axis=0, ddof=1) * math.sqrt((1 + shared) / (1 - shared))
                spreads.append((fits.size, 1.5 * seen))
        return _in_turn(np.concatenate(residuals)), spreads

    def _spread(self, size: int) -> FloatArray:
        """Return the standard deviation of models of this many new rows."""
        known = [spread * (at / size) ** self._power for at, spread in self._spreads if at <= size]
        return np.min(known or [self._spreads[0][1]], axis=0)

    def _forecast_gains(self) -> FloatArray | None:
        """Return plausible rises from the largest fit, as (sizes ahead, outcomes, parts)."""
        target = self._target
        if not target.numeric.all():
            return None
        gains = np.empty((len(self._ahead), len(target.parts), OUTCOMES)).swapaxes(1, 2)
        for place in (*np.flatnonzero(~target.is_score), -1):
            if (rises := self._gains_of(place)) is None:
                return None
            gains[..., target.is_score if place == -1 else [place]] = rises[..., np.newaxis]
        return gains

    def _gains_of(self, place: int) -> FloatArray | None:
        part, scores, side = self._target.parts[place], self.curve.scores_by_size(place), 1
        if len(scores.sizes) < FEWEST_FORECAST_SIZES:
            return None
        if isinstance(part, NamedBound) and part.is_slope:  # it nears 1 from either side
            aim = -1 if part.at_most else 1
            side = 1 if scores.mean[-1] <= aim else -1
            if side < 0 and part.level <= aim:  # which can't take it past this bound
                return np.zeros((len(self._ahead), OUTCOMES))
            values = 1 + side * (scores.scores - aim)
            scores = replace(
                scores,
                scores=values - (values.mean(axis=0) - 1).clip(min=0),
                training_scores=at_last_size(None, len(scores.sizes)),
                test_error=float((self.top_error * self._uncancelled(self._top))[place]),
                hidden_gain=0,
                guess=None,
                ceiling=1.0,
            )
        # As in the chances, more rows are taken not to hurt.
        gains = plausible_curves(scores, self._ahead, OUTCOMES).gains.clip(min=0)
        return side * GAIN_WEIGHT * gains


class Outcomes(NamedTuple):
    """One size's `values` before their `error` is added, and the fits whose failures they share."""

    size: int
    fits: FitsOfSize
    values: FloatArray
    error: FloatArray


@cache
def _deviates(parts: int, groups: float) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return a Latin hypercube of errors, uniform numbers and a shuffle.

    They only integrate, so their seed is fixed: the same fits give the same answer. It is not the
    extrapolation's seed, whose order of gains would then cancel these errors.
    """
    rng = np.random.default_rng(1)
    steps = student_quantiles((np.arange(OUTCOMES) + 0.5) / OUTCOMES, groups)
    normal = rng.permuted(np.tile(steps, (parts, 1)), axis=1).T
    return normal, rng.random((parts, OUTCOMES)).T, rng.permutation(OUTCOMES)


@cache
def _turns(count: int) -> IntArray:
    return np.arange(OUTCOMES) % count


def _in_turn(values: Array) -> Array:
    """Return a row for each outcome. With so few parts, NumPy is far quicker in column order."""
    return values.T.take(_turns(len(values)), axis=-1).T
