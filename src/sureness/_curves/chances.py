"""From a plan's fits to the chance of meeting the target with each number of new rows.

At each size, many outcomes are simulated. An outcome is the usual value at that size, the luck of
one draw of training rows, and the error of having had only these rows to score on. The chance is
the share of them that meets the target. Past the largest fit, the usual value is a forecast's.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression

from sureness._core.bounds import root_mean_square, student_quantiles
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._curves.continuing import continue_curves
from sureness._curves.families import score_family
from sureness._curves.grid import Curves, at_last_size, geometric_sizes
from sureness._curves.measuring import finite_mean, score_range
from sureness._curves.plan_fits import FOLDS, Folds, PlanFit
from sureness._engine.target_parts import TargetParts
from sureness.criteria.builtin import Recall
from sureness.criteria.named import NamedBound

OUTCOMES = 2_000
HORIZON = 100
# Above this share of the largest size, draws overlap too much to show how new rows would vary.
SMALL_SHARE = 1 / 3
FEWEST_FORECAST_SIZES = 3
FEWEST_HALVED = 20
UNKNOWN_ERROR = 1e100
# No chance is taken as nearer to 0 or 1 than this: 200 fits can't show that.
SUREST = 0.002
# Only lucky data gives a plan where the curve is flat, so errors count for more than their size.
ERROR_WEIGHT = 1.15
# For the same reason, a forecast's gains count for less.
GAIN_WEIGHT = 0.8
# Models' spread falls as this power of their rows: about 1/2 for trees, and 1 for linear models.
SETTLING = 0.7
# A calibration slope compares a model with rows that share its luck, so most of their error
# cancels. What is left grows with the slope's distance from 1, between these shares.
SLOPE_ERROR, LEAST_SLOPE_ERROR = 2.5, 0.25


class ChanceCurve(NamedTuple):
    """Chances that never fall, at rising sizes. Between two, they are straight on a log axis."""

    sizes: Array
    chances: FloatArray

    def at(self, rows: Any) -> FloatArray:
        return np.interp(np.log(rows), np.log(self.sizes), self.chances)

    def rows_for(self, chance: float) -> int | None:
        """Return the fewest rows from which the chance is at least that."""
        if self.chances[-1] < chance:
            return None
        first = int(np.argmax(self.chances >= chance))
        pair = slice(max(first - 1, 0), first + 1)
        rows = np.interp(chance, self.chances[pair], np.log(self.sizes[pair]))
        nearest = round(math.exp(rows))
        return max(nearest + int(self.at(max(nearest, 1)) < chance), 1)


@dataclass(frozen=True)
class _SizeFits:
    """The fits of one size. `values` has a row for each, and `scored` for those that succeeded."""

    size: int
    fits: list[PlanFit]
    values: FloatArray
    scored: FloatArray

    @cached_property
    def by_outcome(self) -> FloatArray:
        """The values of a fit for each outcome, taken in turn."""
        return self.values[np.arange(OUTCOMES) % len(self.values)]

    @cached_property
    def typical(self) -> list[PlanFit]:
        """Without the wild fits, such as an R² of -40, whose errors say nothing of the others'."""
        if not len(self.scored):
            return []
        low, middle, high = np.quantile(self.scored[:, -1], [0.25, 0.5, 0.75], method="nearest")
        wild = middle - 10 * max(high - middle, (high - low) / 2)
        return [fit for fit in self.fits if fit.values[-1] >= wild]


class Outcomes:
    """What the fits so far say. Some fit of the largest size must have succeeded."""

    def __init__(
        self, fits: Sequence[PlanFit], folds: Folds, target: TargetParts, family: str | None
    ) -> None:
        self._folds, self._target, self._rows = folds, target, len(folds.problem.rows)
        self._family, self._settling = family, np.where(target.is_slope, 0.5, SETTLING)
        self._cancels = target.is_slope & (folds.problem.test is None)
        self._sizes = list(_by_size(fits))
        self._top = self._sizes[-1]
        self._least_error = folds.resolution(target)
        rng = np.random.default_rng(0)  # only integrates: the same fits give the same answer
        steps = student_quantiles((np.arange(OUTCOMES) + 0.5) / OUTCOMES, folds.groups)
        self._normal = rng.permuted(np.tile(steps, (len(target.parts), 1)), axis=1).T
        self._uniform = rng.random(self._normal.shape)
        self.top_values = self._top.scored.mean(axis=0)
        self.top_error = self._error(self._top)
        self._luck, self._spreads = self._luck_of_large_draws()
        ahead = geometric_sizes(self._top.size, HORIZON * self._rows)
        self._ahead = np.union1d(ahead[ahead > self._top.size], [self._rows])
        self._gains = self._forecast_gains()
        # What all the rows at hand would score, which a relative target is measured from.
        rise = np.zeros(1) if self._gains is None else self._gains[self._ahead == self._rows, :, -1]
        self.full_score = min(float(self.top_values[-1] + np.median(rise)), target.metric.highest)
        # How far the model of these very rows may lie from that.
        own_luck = rng.permutation(self._luck[:, -1]) * self._spread(self._rows)[-1]
        self._full_luck = np.outer(own_luck + rise.ravel() - np.median(rise), target.relative)

    @property
    def knows_error(self) -> bool:
        return bool(self.top_error.max() < UNKNOWN_ERROR)

    @property
    def forecasts(self) -> bool:
        return self._gains is not None

    @property
    def last_size(self) -> int:
        return HORIZON * self._rows if self.forecasts else self._rows

    def curve(self, shift: float | None = None) -> ChanceCurve:
        """Return the chances or, with `shift`, those with every error that many times its size."""
        normal = self._normal if shift is None else np.full_like(self._normal, shift)
        sizes = [fits.size for fits in self._sizes]
        weights = [len(fits.fits) for fits in self._sizes]
        chances = [self._chance(fits, self._measured(fits, normal)) for fits in self._sizes]
        for size, values in self._forecast(normal):
            sizes.append(size)
            weights.append(weights[-1])
            chances.append(self._chance(self._top, values))
        return rising_curve(np.array(sizes), np.array(chances), np.array(weights))

    def settling_rows(self) -> int:
        """Return about how many rows would show most plausible curves clear of the target."""
        numeric = self._target.numeric
        for size, values in self._forecast(self._normal):
            leads = self._target.leads(values, self.full_score)
            error = np.hypot(self.top_error, self._least_error) * math.sqrt(self._rows / size)
            clear = self._target.holds(leads - 2 * error * numeric)
            clear |= ~self._target.holds(leads + 2 * error * numeric)
            if size >= 2 * self._rows and clear.mean() >= 2 / 3:
                return size
        return (HORIZON if self.forecasts else 4) * self._rows

    def _chance(self, fits: _SizeFits, values: FloatArray) -> float:
        """A failed fit is a miss, and a part that is no number passes as it did in the fits."""
        own = fits.by_outcome
        if not self._target.numeric.all():
            values = np.where(self._target.numeric, values, self._uniform < own)
        highest = np.where(self._target.is_score, self._target.metric.highest, np.inf)
        values = np.minimum(values - self._full_luck, highest)
        holds = self._target.holds(self._target.leads(values, self.full_score))
        return np.count_nonzero(holds & ~np.isnan(own[:, -1])) / OUTCOMES

    def _measured(self, fits: _SizeFits, normal: FloatArray) -> FloatArray:
        if not len(fits.scored):
            return np.full(normal.shape, np.nan)
        error = self._doubt(fits)
        if fits.size > SMALL_SHARE * self._top.size:
            return fits.scored.mean(axis=0) + self._luck * self._spread(fits.size) + normal * error
        # These draws are taken as they came, since few rows are far from normal.
        centre = np.median(fits.scored, axis=0)
        return centre + (fits.by_outcome - centre) * self._as_if_new(fits) + normal * error

    def _forecast(self, normal: FloatArray) -> Iterator[tuple[int, FloatArray]]:
        if self._gains is None:
            return
        level = self.top_values + normal * self._doubt(self._top)
        for size, gains in zip(self._ahead.tolist(), self._gains, strict=True):
            if size > self._top.size:
                yield size, level + gains + self._luck * self._spread(size)

    def _as_if_new(self, fits: _SizeFits) -> FloatArray:
        """Return the factor from the spread of these draws to that of new rows, scored on all rows.

        Each was scored on other rows, which adds to the spread. They share training rows, which
        takes from it, and leaves their mean with some of the luck of the data.
        """
        variance = fits.scored.var(axis=0, ddof=len(fits.scored) > 1)
        noise = self._error(fits) ** 2 * (1 / np.mean([fit.share for fit in fits.fits]) - 1)
        real = np.clip(1 - noise / np.maximum(variance, 1e-300), 0.25, 1)
        shared = min(fits.size / self._rows, 0.9)
        return np.sqrt(np.where(self._cancels, 1 - shared, real * (1 + shared) / (1 - shared)))

    def _error(self, fits: _SizeFits) -> FloatArray:
        """Return the standard error of a value at this size, from the fits of the nearest sizes."""
        near = [
            fit.errors
            for other in self._sizes
            if fits.size <= other.size <= 2 * fits.size
            for fit in other.typical
        ]
        error = root_mean_square(np.concatenate(near))
        # A fold of a few rows, or of one group, can't be halved. But the folds differ among them.
        tiny = fits is self._top and fits.fits[0].share * len(self._folds.scoring) < FEWEST_HALVED
        between_folds = 1.5 * self._top.scored.std(axis=0) / math.sqrt(FOLDS - 1)
        if self._folds.problem.test is not None or len(self._folds.given) == 1:
            between_folds = np.where(np.isfinite(error), error, UNKNOWN_ERROR)
        return np.where(tiny | ~np.isfinite(error), np.minimum(error, between_folds), error)

    def _doubt(self, fits: _SizeFits) -> FloatArray:
        """Return how far the usual value's lead over its level may be from the truth."""
        error, relative = self._error(fits), self._target.relative
        error, few = error * self._uncancelled(fits), self._from_few_fits(fits)
        if relative.any():
            top = {fit.number: fit.errors for fit in self._top.typical}
            pairs = [f.errors - top[f.number] for f in fits.typical if f.number in top]
            paired = (
                np.minimum(root_mean_square(np.concatenate(pairs)), 2 * error) if pairs else error
            )
            error = np.where(relative, paired, error)
            few = np.where(relative, np.hypot(few, self._from_few_fits(self._top)), few)
            few *= ~relative | (fits is not self._top)
        return np.sqrt((ERROR_WEIGHT * error) ** 2 + few**2 + self._least_error**2)

    def _uncancelled(self, fits: _SizeFits) -> FloatArray:
        distance = np.abs(1 - np.abs(np.median(fits.scored, axis=0)))
        return np.where(self._cancels, (SLOPE_ERROR * distance).clip(LEAST_SLOPE_ERROR, 1), 1)

    def _from_few_fits(self, fits: _SizeFits) -> FloatArray:
        """Return the error of a size's usual value that more fits would remove."""
        if fits.size <= SMALL_SHARE * self._top.size:
            return np.zeros(len(self._target.parts))  # their chance is no higher for being noisy
        # Folds score each row once, so most of their spread cancels in their mean.
        in_folds = fits is self._top and self._folds.problem.test is None
        cancelled = 0.5 * self._uncancelled(fits) if in_folds else 1
        return cancelled * fits.scored.std(axis=0) / math.sqrt(max(len(fits.scored) - 1, 1))

    def _luck_of_large_draws(self) -> tuple[FloatArray, list[tuple[int, FloatArray]]]:
        """Return draws' deviations in units of their spread, and limits on it by size."""
        small = [f for f in self._sizes if f.size <= SMALL_SHARE * self._top.size]
        usable = [f for f in small if len(f.scored) > 2 and f.size >= small[-1].size / 3]
        if not usable:
            return self._normal[::-1], [(self._top.size, self._top.scored.std(axis=0))]
        deviations, variances = [], []
        for fits in usable:
            spread = fits.scored.std(axis=0)
            deviations.append(
                (fits.scored - fits.scored.mean(axis=0)) / np.where(spread, spread, 1)
            )
            new = fits.scored.std(axis=0, ddof=1) * self._as_if_new(fits)
            variances += [new**2 * fits.size ** (2 * self._settling)] * len(fits.scored)
        luck = np.concatenate(deviations)
        spreads = [(1, np.sqrt(np.mean(variances, axis=0)))]
        # A curve may settle faster than usual, as past a peak of its error.
        for fits in self._sizes[len(small) - 1 :]:
            if len(fits.scored) > 2 and fits.size < 0.7 * self._rows:
                shared = fits.size / self._rows
                seen = fits.scored.std(axis=0, ddof=1) * math.sqrt((1 + shared) / (1 - shared))
                spreads.append((fits.size, 1.5 * seen))
        return luck[np.arange(OUTCOMES) % len(luck)], spreads

    def _spread(self, size: int) -> FloatArray:
        """Return how far models of this many new rows stray from their usual value."""
        known = [
            spread * (at / size) ** self._settling for at, spread in self._spreads if at <= size
        ]
        return np.min(known or [self._spreads[0][1]], axis=0)

    def _forecast_gains(self) -> FloatArray | None:
        """Return plausible rises from the largest fit, as (sizes ahead, outcomes, parts)."""
        numbers = [fit.number for fit in self._top.fits if np.isfinite(fit.values).all()]
        table = {}
        for fits in self._sizes:
            by_number = {f.number: f.values for f in fits.fits if np.isfinite(f.values).all()}
            if numbers and by_number.keys() >= set(numbers):
                table[fits.size] = [by_number[number] for number in numbers]
        if len(table) < FEWEST_FORECAST_SIZES or not (
            self.knows_error and self._target.numeric.all()
        ):
            return None
        values, target = np.transpose(list(table.values())), self._target
        gains = np.empty((len(self._ahead), OUTCOMES, len(target.parts)))
        for place in (*np.flatnonzero(~target.is_score), -1):
            cloud = self._gains_of(place, np.array(list(table)), values[place])
            gains[..., target.is_score if place == -1 else [place]] = cloud[..., np.newaxis]
        return gains

    def _gains_of(self, place: int, sizes: IntArray, values: FloatArray) -> FloatArray:
        part, top = self._target.parts[place], self._top.fits
        metric = part.metric if isinstance(part, NamedBound) else self._target.metric
        floor, ceiling = (0.0, 1.0) if isinstance(part, Recall) else score_range(metric, values)
        family = score_family("recall" if isinstance(part, Recall) else metric.name)
        training = finite_mean([fit.training[place] for fit in top if fit.training is not None])
        guess = finite_mean([fit.guess[place] for fit in top if fit.guess is not None])
        side = 1
        if isinstance(part, NamedBound) and part.is_slope:  # it nears 1 from either side
            aim = -1 if part.at_most else 1
            side = 1 if values[:, -1].mean() <= aim else -1
            values = 1 + side * (values - aim)
            values -= (values.mean(axis=0) - 1).clip(min=0)
            ceiling, training, guess = 1.0, None, None
        curves = Curves(
            sizes=sizes,
            scores=values,
            training_scores=at_last_size(training, len(sizes)),
            test_error=float((self.top_error * self._uncancelled(self._top))[place]),
            tested_rows=len(self._folds.scoring),
            guess=None if isinstance(part, Recall) else guess,
            ceiling=ceiling,
            floor=floor,
            model_family=self._family,
            score_family=family,
        )
        # As in the chances, more rows are taken not to hurt.
        return side * GAIN_WEIGHT * continue_curves(curves, self._ahead, OUTCOMES).gains.clip(min=0)


def _by_size(fits: Sequence[PlanFit]) -> Iterator[_SizeFits]:
    ordered = sorted(fits, key=lambda fit: (fit.size, fit.number))
    for size, group in groupby(ordered, key=lambda fit: fit.size):
        members = list(group)
        values = np.array([fit.values for fit in members])
        yield _SizeFits(size, members, values, values[np.isfinite(values).all(axis=1)])


def rising_curve(sizes: IntArray, chances: FloatArray, weights: IntArray) -> ChanceCurve:
    """Pool the sizes at which the chance falls, and put each pool at its middle size.

    That is centred isotonic regression (Oron and Flournoy). A lucky size before a dip is no plan.
    """
    slant = np.linspace(0, 1e-9, len(sizes))  # so that equal chances stay apart
    pooled = isotonic_regression(chances + slant, weights=weights)
    starts = pooled.blocks[:-1]
    middles = np.exp(np.add.reduceat(np.log(sizes) * weights, starts) / pooled.weights)
    # Nothing is known of fewer rows than were fitted.
    knots = dict(zip(middles.round(6), pooled.x[starts], strict=True))
    knots |= {sizes[0] / 2: 0, sizes[0]: pooled.x[0]}
    known_sizes, known_chances = np.array(sorted(knots.items())).T
    smooth = PchipInterpolator(np.log(known_sizes), known_chances)
    dense = np.geomspace(known_sizes[0], known_sizes[-1], 200)
    return ChanceCurve(dense, np.maximum.accumulate(smooth(np.log(dense))).clip(SUREST, 1 - SUREST))
