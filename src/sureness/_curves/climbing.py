"""Where to spend a plan's fits if each is dear: climb to the target, then fit around the crossing.

A round has two fits however many workers there are, and depends only on the fits before it.
"""

import logging
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle
from typing import cast

import numpy as np

from sureness._core.estimators import is_costly
from sureness._core.text import counted, duration
from sureness._curves.chance_curve import ChanceCurve
from sureness._curves.chances import LOW_CHANCE
from sureness._curves.curve import CurveFit
from sureness._curves.draws import Draws
from sureness._curves.sampler import Sampler
from sureness._curves.sparse import SIMILAR, SparseCurve, simulation_of
from sureness._curves.verdict import judged_parts, lack_of_rows, lack_of_signal
from sureness._engine.experiment import Experiment
from sureness._engine.scoring import known
from sureness._engine.target_parts import TargetParts

# Conventions: from so many rows on, a plan trains on at most so many times them in all.
MANY_ROWS, MOST_TIMES_THE_ROWS = 100_000, 3
# Conventions: a plan climbs in so many fits. It always does under the first budget, and never from
# the second on.
USUAL_FITS, FEW_FITS, PLENTY_OF_FITS = 12, 20, 100
# Tuned with `python -m benchmarks.few_fits --tuning`. The first fit has this share of the largest
# size, and a fit so many times the rows of the one before at most. Near the crossing, a round's
# sizes lie this factor from it.
FIRST_SHARE, STEP, AROUND = 1 / 150, 3.5, 1.25
# Tuned likewise: a plan is settled if so many fits lie within this factor of it, and knowing the
# mean curve would shrink it by less than the last.
FITS_NEAR, NEAR, SETTLED = 5, 2.5, 1.1
# Conventions: a fit is scored on so many rows at least, and on so many that the error of its score
# is what this share more training rows would bring.
FEWEST_SCORED_ROWS, MARGIN = 10_000, 0.05
# A convention: the shares of the largest size in a forecast's further rounds.
FORECAST_SHARES = np.array([[1 / 2, 1 / 6], [1 / 3, 1 / 12], [1, 0.7]])
WORTH_SAYING_SECONDS = 10

logger = logging.getLogger("sureness")


def draws_for_plan(
    experiments: Sequence[Experiment], target: TargetParts, fits: float, stored: Iterable[CurveFit]
) -> Draws:
    """They climb where fits are dear, or each model may have only so few `fits`.

    A window of time is no random sample, and a mere verdict has no trend to follow. A journal's
    `stored` fits keep their design.
    """
    problem, earlier = experiments[0].problem, ["climb" in fit.variant for fit in stored]
    are_dear = len(problem.rows) >= MANY_ROWS or any(is_costly(e.estimator) for e in experiments)
    # The remedies by part take a hundred fits, which a fast path makes cheap.
    are_dear &= problem.parts is None or not all(each.fast for each in experiments)
    is_wanted = fits < FEW_FITS or (are_dear and not PLENTY_OF_FITS <= fits < math.inf)
    climbs = is_wanted and problem.times is None and target.numeric.all() and all(earlier)
    return replace(Draws.for_plan(problem, experiments[0].splits), climbs=bool(climbs))


def scores_at_the_top(samplers: Iterable[Sampler]) -> tuple[float | None, float | None]:
    """Return the weakest model's score and a guess's, which settle "auto". The plan reuses them."""
    curves = [Climb(sampler, 0.5).to_the_top() for sampler in samplers]
    weakest = min((c.top_score for c in curves if c.top_score is not None), default=None)
    return weakest, known(curves[0].guess[-1])


class Climb:
    """It is `cut_short` once a fit was left out that would have ended past the deadline."""

    def __init__(self, sampler: Sampler, assurance: float) -> None:
        self._sampler, self._assurance, self._draws = sampler, assurance, sampler.draws
        self._largest, self._smallest = self._draws.largest, self._draws.grid[-1]
        self._seconds_said, self.cut_short = 0.0, False

    @property
    def curve(self) -> SparseCurve:
        return cast(SparseCurve, self._sampler.curve())

    def begin(self) -> SparseCurve:
        """Fit two small sizes."""
        if not self.curve.fits and not lack_of_rows(self._draws, self._assurance):
            first = max(FIRST_SHARE * self._largest, 5 * self._smallest)
            self._fit(min(first, self._largest / STEP**2) * np.array([1, STEP]))
        return self.curve

    def to_the_top(self) -> SparseCurve:
        """Fit the largest size too, and one on the way."""
        if (curve := self.begin()).fits and not curve.is_whole:
            halfway = math.sqrt(curve.fits[-1].size * self._largest)
            other = max(halfway, self._largest / STEP)
            if self._sampler.work.target.metric.at_cutoff is not None:
                other = self._largest  # it takes two models to show that a cut-off is steady
            self._fit([self._largest, other], len(self._draws.scoring))
        return self.curve

    def around(self, size: int) -> None:
        self._fit([size * AROUND, size / AROUND], len(self._draws.scoring))

    def to_the_plan(self, pauses: bool = False) -> SparseCurve:
        """If it `pauses`, that is as soon as it has the largest size, and fits enough to judge."""
        target = self._sampler.work.target
        if target.relative.any() or target.made_up.any() or target.metric.at_cutoff is not None:
            self.to_the_top()
        while (curve := self.begin()).fits:
            is_paused = pauses and curve.is_whole and not curve.lacks_fits
            if is_paused or not self._fit(*self._next_round()):
                break
        return self.curve

    def for_a_forecast(self) -> SparseCurve:
        """Add fits of the large sizes, on which a forecast rests: a few, or all of a budget."""
        for pair in cycle(self._largest * FORECAST_SHARES):
            near = sum(fit.size * NEAR**2 >= self._largest for fit in self.to_the_top().fits)
            has_enough = near >= FITS_NEAR and not self.curve.lacks_fits
            if (has_enough and math.isinf(self._sampler.most_fits)) or not self.curve.fits:
                break
            if not self._fit(pair, len(self._draws.scoring)):
                break
        return self.curve

    def _next_round(self) -> tuple[Sequence[float], int]:
        """Return its sizes, if any would change the answer, and the rows to score them on."""
        curve = self.curve
        most, left = curve.fits[-1].size, self._sampler.most_fits - self._sampler.fits
        if not curve.has_scores:
            return self._without_a_trend(curve), 0
        if lack_of_signal(curve) == "guess-meets-target":
            return [curve.smallest / AROUND, curve.smallest * AROUND] * curve.lacks_fits, 0
        chances, if_known = self._chances(curve)
        even, sure = (chances.rows_for(each) or math.inf for each in (0.5, self._assurance))
        even, sure = sorted([even, sure])
        if sure <= curve.smallest * AROUND and (fewer := self._under(curve)):
            return fewer, 0
        if not curve.is_whole and sure > self._largest and left <= 2:
            return [self._largest, self._largest / NEAR], 0  # only they can show what is lacking
        if not curve.is_whole and even > most * AROUND:
            aim = min(even * AROUND, most * STEP**2, self._largest)
            return [aim, math.sqrt(most * aim)], 0
        near = sum(sure / NEAR <= fit.size <= sure * NEAR for fit in curve.scored)
        fewest = if_known.rows_for(self._assurance) or math.inf
        is_settled = near >= FITS_NEAR and not curve.failing_share and sure <= SETTLED * fewest
        is_missed = curve.is_whole and chances.at(len(self._draws.problem.rows)) < LOW_CHANCE
        if (is_settled or is_missed) and not curve.lacks_fits:
            return [], 0
        aim = min(math.sqrt(even * sure), even * NEAR, most * STEP, self._largest / AROUND)
        return [aim * AROUND, aim / AROUND], self._rows_to_score(curve, aim)

    def _without_a_trend(self, curve: SparseCurve) -> list[float]:
        """Two scores show no trend to trust, but tell on which side the target lies."""
        target, most = curve.target, curve.fits[-1].size
        met = [f.size for f in curve.scored if target.holds(target.leads(f.values, math.inf))]
        if met and met[0] == curve.smallest and (fewer := self._under(curve)):
            return fewer
        if met:
            return [met[0] * AROUND, math.sqrt(curve.smallest * met[0])]
        if curve.is_whole:
            return [most / AROUND, most / NEAR] * (curve.lacks_fits or bool(curve.scored))
        aim = min(most * STEP**2, self._largest)
        return [aim, math.sqrt(most * aim)]

    def _under(self, curve: SparseCurve) -> list[float]:
        """Return sizes under the smallest that scored: if there is room above any that failed."""
        failed = [fit.size for fit in curve.fits if fit.size < curve.smallest]
        least = max(failed, default=max(curve.smallest / STEP**3, self._smallest))
        has_room = curve.smallest > SIMILAR * least
        return np.geomspace(curve.smallest, least, 4)[1:3].tolist() if has_room else []

    def _chances(self, curve: SparseCurve) -> tuple[ChanceCurve, ChanceCurve]:
        """Return them as they are, and if the mean curve were known."""
        has_parts = self._draws.problem.parts is not None
        curves = list(judged_parts(curve, self._assurance).values()) if has_parts else []
        each = [simulation_of(own) for own in curves or [curve]]
        return (
            ChanceCurve.of_all([own.chances for own in each]),
            ChanceCurve.of_all([own.shifted(0) for own in each]),
        )

    def _rows_to_score(self, curve: SparseCurve, size: float) -> int:
        place = int(curve.sizes.searchsorted(size).clip(1, len(curve.sizes) - 1))
        slopes = np.gradient(curve.smoothed.mean, np.log(curve.sizes), axis=0)[place]
        errors = curve.standard_error(curve.top) / (MARGIN * slopes).clip(min=1e-12)
        every = len(self._draws.scoring)
        return every if self._draws.problem.parts else math.ceil(every * min(errors.max(), 1) ** 2)

    def _fit(self, sizes: Iterable[float], scored: int = 0) -> bool:
        """Fit those that the budgets allow, the first ones first. Tell whether there were any."""
        sampler, chosen = self._sampler, list[int]()
        rows, fits = len(self._draws.problem.rows), self.curve.fits
        left = (MOST_TIMES_THE_ROWS * rows if rows >= MANY_ROWS else math.inf) - sampler.trained
        wanted = np.rint(np.clip(list(sizes), self._smallest, self._largest)).astype(int)
        for size in wanted.tolist():
            # A journal's fit takes the place of a new one, so another budget wastes no training.
            size = sampler.known_size(len(fits) + len(chosen)) or size
            is_first_whole = size == self._largest and not self.curve.is_whole
            is_first_whole &= sampler.work.shares is None
            is_too_much = sum(chosen) + size > left and not is_first_whole
            if sampler.fits + len(chosen) < sampler.most_fits and not is_too_much:
                chosen += self._in_time(fits, chosen, size)
        if chosen:
            if sampler.known_size(len(fits) + len(chosen) - 1) is None:
                self._say_time_left(fits, chosen, left)
            sampler.add_each(chosen, max(scored, FEWEST_SCORED_ROWS, 2 * max(chosen)))
        return len(self.curve.fits) > len(fits)

    def _in_time(self, fits: Sequence[CurveFit], chosen: list[int], size: int) -> list[int]:
        """Return this size, or else the largest new one that should end in time, if any."""
        if self._sampler.known_size(len(fits) + len(chosen)) == size:
            return [size]
        while time.time() + self._seconds(fits, [*chosen, size]) > self._sampler.deadline:
            self.cut_short, size = True, int(size / AROUND)
            if not fits or size < fits[-1].size:
                return []
        return [size]

    def _seconds(self, fits: Sequence[CurveFit], sizes: Sequence[int]) -> float:
        """Return how long these should take, by a power of the size from 1 to 2."""
        if not fits:
            return 0
        fitted, seconds = np.transpose([(fit.size, max(fit.seconds, 1e-6)) for fit in fits])
        below = fitted.searchsorted(fitted[-1] / 2, "right").clip(1) - 1
        power = np.log(seconds[-1] / seconds[below]) / max(np.log(fitted[-1] / fitted[below]), 0.5)
        past = (np.array(sizes) / fitted[-1]).clip(min=1) ** np.clip(power, 1, 2)
        each = np.interp(sizes, fitted, seconds) * past
        return float(max(each.max(), each.sum() / min(self._sampler.engine.workers.count, 2)))

    def _say_time_left(self, fits: Sequence[CurveFit], sizes: list[int], rows_left: float) -> None:
        """Say it once it is worth it, and again if it has doubled."""
        sampler = self._sampler
        most = USUAL_FITS if math.isinf(sampler.most_fits) else sampler.most_fits
        count = int(max(min(most - sampler.fits, rows_left / np.mean(sizes)), len(sizes)))
        seconds = self._seconds(fits, sizes) * count / len(sizes)
        if (seconds := min(seconds, sampler.deadline - time.time())) > max(
            WORTH_SAYING_SECONDS, 2 * self._seconds_said
        ):
            self._seconds_said = seconds
            words = counted(count, "more fit"), duration(seconds)
            logger.info("Going by the fits so far, up to %s should take about %s.", *words)
