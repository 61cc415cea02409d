"""When to freeze a model, when to give its proof up, and how many labels both stages will take.

All go by an effect size: the lead over the target, in standard deviations of one random row. None
bears on whether "met" is true, which the proof's own rows settle.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sureness._core.bounds import mixture_boundary, mixture_evidence, overshoot
from sureness._core.rows import FloatArray
from sureness._suggest.record import Estimate

# Tuned on simulated power laws and with `benchmarks.suggest_stages --tuning`; the optimum is flat.
# A model is frozen once its proof should take at most this share of the labels so far, as in the
# ski-rental problem.
# A proof's prospects are judged at an effect this many errors higher, or at the most that many.
PROOF_SHARE, HOPE, LAST_HOPE = 0.85, 0.25, 2
# Tuned likewise: a proof gets this many labels, and a new one must look this many times cheaper.
FAIR_TRY, PATIENCE = 100, 1.4
# Tuned likewise: an estimate of the total takes this many audit rows, moves by this factor at most,
# and stays this share ahead of the labels. In a proof, each counts for this much at least.
ROWS_FOR_A_TOTAL, MOST_SURPRISE, LEAST_LEFT, PROOF_WEIGHT = 40, 1.5, 0.15, 0.6
# Conventions: a row drawn by the model's confidence has this share of a random row's variance, and
# uses up this many rows of the reserve. After a failed proof, the labels grow by this factor.
STRATIFIED_VARIANCE, ROWS_PICKED_OVER, RETRAINING = 0.65, 2, 1.15
# Tuned on simulated campaigns. A model is frozen when its audit rows are lucky, so a quote shrinks
# the effect to this usual one, which counts for so many rows. Where a proof succeeds at under this
# share of the plausible effects, most campaigns end without one.
USUAL_EFFECT, USUAL_ROWS, DOUBT = 0.05, 60, 0.55
_SIZES, _DEVIATES = np.geomspace(20, 1e6, 500), ndtri((np.arange(15) + 0.5) / 15)


class Growth(NamedTuple):
    """The forecast `gains` in the effect, with so many `more` labels."""

    more: FloatArray
    gains: FloatArray


class Likely(NamedTuple):
    """The `labels` that it takes if a proof succeeds, and whether it as plausibly fails."""

    labels: float
    is_in_doubt: bool


@dataclass(frozen=True)
class Prospect:
    """What a proof would be, on a `frame` of so many rows and with this `risk`.

    The `effect` is as sure as one from so many random `rows`. Each row that the proof draws has the
    share `variance` of a random one's. It may begin once there are `earliest` labels, which come in
    `step` at a time.
    """

    effect: float
    rows: float
    frame: float
    risk: float
    variance: float
    earliest: float
    step: float = 0

    def labels(self, gain: float = 0) -> float:
        """Return the labels that a proof should take, with an effect that much higher."""
        plain = self._labels_to_prove(self.effect + gain)
        if plain > self.frame:
            return math.inf
        return self.variance / (1 / plain - (1 - self.variance) / self.frame)

    def is_possible(self, gain: float = 0) -> bool:
        return math.isfinite(self.labels(gain + LAST_HOPE / math.sqrt(self.rows)))

    def is_ready(self, labels: float, gain: float = 0) -> bool:
        return labels >= self.earliest and self.labels(gain) <= PROOF_SHARE * labels

    def labels_to_train_and_prove(self, labels: int, growth: Growth, hope: float) -> float:
        """Return how many more both stages take, with an effect so many errors higher."""
        gains = growth.gains + hope / math.sqrt(self.rows)
        for more, gain in zip(growth.more.tolist(), gains.tolist(), strict=True):
            if self.is_ready(labels + more, gain):
                return float(more + self.labels(gain))
        return float(growth.more[-1] + self.labels(gains[-1]))

    def labels_left(self, deviations: float, done: float, hope: float) -> float:
        """Return the labels that a proof still takes, after `done` that lead by so many errors."""
        now = self.after(deviations, done, 0)
        effect = (now.effect + hope / math.sqrt(now.rows)) / math.sqrt(self.variance)
        total = self._labels_to_prove(effect, done, deviations * math.sqrt(done))
        return total - done if total <= self.variance * self.frame else math.inf

    def after(self, deviations: float, done: float, labels: int) -> "Prospect":
        """Return the prospect of the next proof, if one is given up at these `labels` in all."""
        worth = done / self.variance
        return replace(
            self,
            effect=(self.effect * self.rows + deviations * math.sqrt(worth)) / (self.rows + worth),
            rows=self.rows + worth,
            frame=max(self.frame - ROWS_PICKED_OVER * done, 1),
            risk=max(self.risk * min(mixture_evidence(deviations, done), 1), 1e-12),
            earliest=RETRAINING * labels,
        )

    def is_hopeless(self, deviations: float, done: float, labels: int, growth: Growth) -> bool:
        """Tell whether training on and a new proof are cheaper than going on with this one."""
        anew = self.after(deviations, done, labels).labels_to_train_and_prove(labels, growth, HOPE)
        if math.isinf(anew):
            return math.isinf(self.labels_left(deviations, done, LAST_HOPE))
        return done >= FAIR_TRY and PATIENCE * anew < self.labels_left(deviations, done, HOPE)

    def likely_more(self, labels: int, growth: Growth) -> Likely:
        sober = self._shrunk()
        return _likely(sober.labels_to_train_and_prove(labels, growth, each) for each in _DEVIATES)

    def likely_left(self, deviations: float = 0, done: float = 0) -> Likely:
        sober = self._shrunk()
        return _likely(sober.labels_left(deviations, done, each) for each in _DEVIATES)

    def _shrunk(self) -> "Prospect":
        rows = self.rows + USUAL_ROWS
        effect = (self.effect * self.rows + USUAL_EFFECT * USUAL_ROWS) / rows
        return replace(self, effect=effect, rows=rows)

    def _labels_to_prove(self, effect: float, done: float = 0, won: float = 0) -> float:
        """Return the size at which a sum that stands at `won` should cross the boundary."""
        crosses = won + effect * (_SIZES - done) >= _boundary(self.risk, self.step)
        crosses &= done < _SIZES
        return float(_SIZES[crosses.argmax()]) if crosses.any() else math.inf


@lru_cache(maxsize=8)
def _boundary(risk: float, step: float) -> FloatArray:
    return np.asarray((mixture_boundary(_SIZES, risk) - overshoot(step, _SIZES)) * np.sqrt(_SIZES))


def _likely(labels: Iterable[float]) -> Likely:
    """Return a middling one of the plausible counts with which a proof succeeds, unless few do.

    It is above their median, since a failure costs more labels too.
    """
    finite = [count for count in labels if math.isfinite(count)]
    share = len(finite) / len(_DEVIATES)
    return Likely(float(np.quantile(finite, 0.6)) if share >= 1 / 4 else math.inf, share < DOUBT)


def steadied(earlier: Estimate | None, now: Estimate, is_proving: bool) -> Estimate:
    """Return a running geometric mean of the totals, with each surprise capped as Huber's is.

    A total counts by the share of the labels that is new, since the others were known before.
    """
    if earlier is None or earlier.target != now.target:
        return now
    new = abs(1 - earlier.labels / now.labels)
    weight = min(max(2 * new, PROOF_WEIGHT * (is_proving and new > 0)), 1)
    surprise = np.clip(now.total / earlier.total, 1 / MOST_SURPRISE, MOST_SURPRISE)
    least = min(now.total, (1 + LEAST_LEFT) * now.labels)  # the mean may have been passed
    return replace(now, total=max(float(earlier.total * surprise**weight), least))
