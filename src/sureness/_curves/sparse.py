"""A learning curve of a few fits, each of its own size and rows, and the chances that it gives."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from sureness._core.bounds import root_mean_square
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.chances import ERROR_WEIGHT, Outcomes, Simulation
from sureness._curves.curve import CurveFit, FitsOfSize, LearningCurve
from sureness._curves.draws import geometric_sizes
from sureness._curves.shape import ScoresBySize
from sureness._curves.smoothing import Observed, Smoothed, smoothed

# Conventions: a plan takes so many fits, and a trend so many with a score.
FEWEST_FITS, FEWEST_SCORED = 6, 3
# A convention: a loss is counted from this share of the usual one above the best score, so that a
# perfect fit has a logarithm.
HEADROOM = 0.02
# Conventions: a fit that misses is a dud under this share of the best lead over a guess, if that is
# so many errors. It has stalled if a fit of no more than so many times its rows had the last share.
DUD_SHARE, CLEAR_ERRORS, SIMILAR, GOOD_SHARE = 1 / 3, 6, 1.5, 2 / 3
# Conventions: failures up to this many times the first success come from too few rows. Later ones
# come from ill luck, and count for sizes up to so many times their own.
TAKING_OFF, FAILURES_REACH = 2, 10
# Tuned with `python -m benchmarks.few_fits --tuning`. Models stray further down than up, and a
# climb ends sooner where its fits happened to agree, so their spread counts for more than its size.
SPREAD_WEIGHT = 1.3


@dataclass(frozen=True, eq=False)
class SparseCurve(LearningCurve):
    """Its `top` is the largest size that gave a score, which may be far under the rows at hand."""

    @cached_property
    def scored(self) -> list[CurveFit]:
        """The fits that lie on the curve. The others count as misses.

        A network may stay at a guess until it takes off, or stall by ill luck. No smooth curve
        runs through both those fits and the others.
        """
        fits = [fit for fit in self.fits if np.isfinite(fit.values).all()]
        leads = np.array([np.nan if f.guess is None else f.score - f.guess[-1] for f in fits])
        if not len(fits) or np.isnan(leads).any():
            return fits
        best, sizes = fits[leads.argmax()], np.array([fit.size for fit in fits])
        error = root_mean_square(best.errors)[-1] / math.sqrt(best.share)
        meets = self.target.holds(self.target.leads(np.array([f.values for f in fits]), best.score))
        is_dud = (leads < DUD_SHARE * leads.max()) & ~meets & (leads.max() > CLEAR_ERRORS * error)
        if not is_dud.any():
            return fits
        first, first_good = sizes[~is_dud].min(), sizes[leads >= GOOD_SHARE * leads.max()].min()
        is_off = is_dud & ((sizes < first) | (SIMILAR * sizes >= first_good))
        return list(compress(fits, ~is_off))

    @property
    def smallest(self) -> int:
        return self.scored[0].size

    def sharing_failures(self, size: int) -> FitsOfSize:
        """Return the fits that show how often this size fails."""
        least = min(size / SIMILAR, self._unlucky_from(size))
        fits = [fit for fit in self.fits if fit.size >= least]
        values = np.array([fit.values * (1 if fit in self.scored else np.nan) for fit in fits])
        return FitsOfSize(size, fits, values, values[~np.isnan(values[:, -1])])

    @property
    def failing_share(self) -> float:
        """The share of the larger fits that failed or stalled by ill luck."""
        least = self._unlucky_from(self.top.size) if self.scored else math.inf
        failed = [fit not in self.scored for fit in self.fits if fit.size >= least]
        return sum(failed) / max(len(failed), 1)

    def _unlucky_from(self, size: int) -> float:
        return max(TAKING_OFF * self.smallest, size / FAILURES_REACH)

    @cached_property
    def top(self) -> FitsOfSize:
        if not self.scored:
            return super().top
        fits = [fit for fit in self.scored if fit.size == self.scored[-1].size]
        values = np.array([fit.values for fit in fits])
        return FitsOfSize(fits[0].size, fits, values, values)

    @property
    def lacks_fits(self) -> bool:
        return len(self.fits) < FEWEST_FITS

    @property
    def has_scores(self) -> bool:
        sizes = {fit.rows or fit.size for fit in self.scored}
        return len(self.scored) >= FEWEST_SCORED and len(sizes) > 1

    @property
    def has_failed(self) -> bool:
        return self.is_whole and not self.scored

    @cached_property
    def sizes(self) -> IntArray:
        """The sizes at which it is `smoothed`."""
        least = min(self.top.size - 1, *(fit.rows or fit.size for fit in self.scored))
        return np.union1d([least], geometric_sizes(least, self.top.size))

    @cached_property
    def smoothed(self) -> Smoothed:
        """Each array is by `sizes`, and then by the target's parts."""
        fits, rows = self.scored, len(self.draws.problem.rows)
        sizes, shares, offered = np.transpose(
            [(f.rows or f.size, f.share, f.offered) for f in fits]
        )
        values = np.array([fit.values for fit in fits])
        errors = np.array([self.standard_error(self.by_size[fit.size]) for fit in fits])
        parts = [
            smoothed(
                Observed(sizes, own, errors[:, place], shares, offered, rows),
                self.sizes,
                self._above_all(place, own),
            )
            for place, own in enumerate(values.T)
        ]
        return Smoothed(*np.stack(parts, axis=-1))

    def _above_all(self, place: int, values: FloatArray) -> float:
        if self.target.is_slope[place]:
            return math.inf
        ceiling = self.ceiling(place, values)
        one_row = (ceiling == 1) / len(self.scoring)
        return ceiling + max(HEADROOM * float(np.median(ceiling - values)) + one_row, 1e-12)

    @cached_property
    def tested(self) -> IntArray:
        return self.scoring

    @cached_property
    def by_draw(self) -> dict[int, list[CurveFit]]:
        """All fits count as one curve."""
        return {0: list(self.fits)} if self.fits else {}

    def table(self, place: int = -1) -> tuple[IntArray, FloatArray]:
        ceiling = self.ceiling(place, means := self.smoothed.mean[:, place])
        return self.sizes, (means if self.target.is_slope[place] else means.clip(max=ceiling))[None]

    def scores_by_size(self, place: int = -1) -> ScoresBySize:
        tested = round(len(self.scoring) * min(sum(fit.share for fit in self.top.fits), 1))
        error = float(self.smoothed.error[-1, place])
        return replace(super().scores_by_size(place), test_error=error, tested_rows=max(tested, 1))


class SparseSimulation(Simulation):
    """The mean, its error and the models' spread come from the smoothed curve."""

    curve: SparseCurve

    def _top_values_and_error(self) -> tuple[FloatArray, FloatArray]:
        return self.curve.smoothed.mean[-1], self.curve.smoothed.error[-1]

    def _residuals_and_spreads(self) -> tuple[FloatArray, list[tuple[int, FloatArray]]]:
        return SPREAD_WEIGHT * self._normal[::-1], [
            (self._top.size, self.curve.smoothed.spread[-1])
        ]

    def _within_the_fits(self) -> list[Outcomes]:
        curve = self.curve
        return [
            Outcomes(
                size,
                curve.sharing_failures(size),
                mean + self._residuals * spread,
                self._error_at(place),
            )
            for place, (size, mean, spread) in enumerate(
                zip(curve.sizes.tolist(), *curve.smoothed[:2], strict=True)
            )
        ]

    def _extrapolated(self) -> list[Outcomes]:
        fits = self.curve.sharing_failures(self._top.size)
        return [each._replace(fits=fits) for each in super()._extrapolated()]

    def _lead_error(self, fits: FitsOfSize) -> FloatArray:
        return self._error_at(int(self.curve.sizes.searchsorted(fits.size)))

    def _error_at(self, place: int) -> FloatArray:
        found = self.curve.smoothed
        error = np.where(self._target.relative, found.rise_error[place], found.error[place])
        return np.hypot(ERROR_WEIGHT * error, self._least_error)


def simulation_of(
    curve: LearningCurve, forecast: bool = True, may_rise_again: bool = False
) -> Simulation:
    kind = SparseSimulation if isinstance(curve, SparseCurve) else Simulation
    return kind(curve, forecast, may_rise_again)
