"""A learning curve of a few fits, each of its own size and rows, and the chances that it gives."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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
# Tuned with `python -m benchmarks.few_fits --tuning`. Models stray further down than up, and a
# climb ends sooner where its fits happened to agree, so their spread counts for more than its size.
SPREAD_WEIGHT = 1.3


@dataclass(frozen=True, eq=False)
class SparseCurve(LearningCurve):
    """Its `top` is the largest size that gave a score, which may be far under the rows at hand."""

    @cached_property
    def scored(self) -> list[CurveFit]:
        return [fit for fit in self.fits if np.isfinite(fit.values).all()]

    @cached_property
    def top(self) -> FitsOfSize:
        return self.by_size[self.scored[-1].size] if self.scored else super().top

    @property
    def lacks_fits(self) -> bool:
        return len(self.fits) < FEWEST_FITS

    @property
    def has_scores(self) -> bool:
        sizes = {fit.rows or fit.size for fit in self.scored}
        return len(self.scored) >= FEWEST_SCORED and len(sizes) > 1

    @property
    def has_failed(self) -> bool:
        return self.is_whole and not self.has_scores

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
        return {0: list(self.fits)}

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
            Outcomes(size, self._near(size), mean + self._residuals * spread, self._error_at(place))
            for place, (size, mean, spread) in enumerate(
                zip(curve.sizes.tolist(), *curve.smoothed[:2], strict=True)
            )
        ]

    def _near(self, size: int) -> FitsOfSize:
        """Return the fits whose failures this size shares: all from the next smaller size on."""
        least = max((each for each in self.curve.by_size if each <= size), default=0)
        fits = [fit for fit in self.curve.fits if fit.size >= least]
        values = np.array([fit.values for fit in fits])
        return FitsOfSize(size, fits, values, values)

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
