"""When to freeze a model, when to give its proof up, and how many labels both stages will take.

All go by an effect size: the lead over the target, in standard deviations of one random row. None
bears on whether "met" is true, which the proof's own rows settle.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from sureness._core.bounds import mixture_boundary
from sureness._core.rows import FloatArray
from sureness._suggest.record import Attempts, Estimate

# Tuned by `python -m benchmarks.suggest_stages --tuning`; the optimum is flat. A model is frozen
# once its proof should take at most this share of the labels so far, as in the ski-rental problem.
# A proof is given up when even an effect this many errors higher would take as many labels again,
# and more than a cheap proof does.
PROOF_SHARE, HOPE, CHEAP_PROOF = 0.85, 0.25, 400
# A convention: a row drawn by the model's confidence has this share of a random row's variance.
STRATIFIED_VARIANCE = 0.65
# A convention: after a failed proof, the labels grow by this factor before the next.
RETRAINING = 1.15
# Tuned likewise: an estimate of the total takes this many audit rows, moves by this factor at most,
# and stays this share ahead of the labels.
ROWS_FOR_A_TOTAL, MOST_SURPRISE, LEAST_LEFT = 40, 2, 0.15
_SIZES, _DEVIATES = np.geomspace(20, 1e6, 500), ndtri((np.arange(15) + 0.5) / 15)


@dataclass(frozen=True)
class Prospect:
    """What a proof would be, on a `frame` of so many rows and with this `risk`.

    The `effect` is as sure as one from so many random `rows`. Each row that the proof draws has the
    share `variance` of a random one's.
    """

    effect: float
    rows: float
    frame: int
    risk: float
    variance: float

    def labels(self, gain: float = 0) -> float:
        """Return the labels that a proof should take, with an effect that much higher."""
        plain = _labels_to_prove(self.effect + gain, self.risk)
        if plain > self.frame:
            return math.inf
        return self.variance / (1 / plain - (1 - self.variance) / self.frame)

    def is_ready(self, labels: int, attempts: Attempts, gain: float = 0) -> bool:
        return labels >= attempts.next_at and self.labels(gain) <= PROOF_SHARE * labels

    def labels_left(self, deviations: float, done: float, hope: float = 0) -> float:
        """Return the labels that a proof should still take, after `done` that show so much."""
        effect, weight = self._with_proof(deviations, done)
        effect += hope / math.sqrt(weight)
        return _labels_to_prove(effect, self.risk, done, deviations * math.sqrt(done)) - done

    def likely_left(self, deviations: float = 0, done: float = 0) -> float:
        """Return the labels that a proof still takes, if it can succeed."""
        counts = (self.labels_left(deviations, done, hope) for hope in _DEVIATES)
        return _likely(count if count <= self.frame - done else math.inf for count in counts)

    @property
    def is_possible(self) -> bool:
        """Whether the frame would do for a proof, if the effect is two standard errors higher."""
        return math.isfinite(self.labels(2 / math.sqrt(self.rows)))

    def is_hopeless(self, deviations: float, done: float, labels: float) -> bool:
        """`labels` are the most that it is worth."""
        most = min(max(labels, CHEAP_PROOF), self.frame - done)
        return self.labels_left(deviations, done, HOPE) > most

    def luck(self, deviations: float, done: float) -> float:
        """Return by how much a proof's rows show the `effect` to have been too high."""
        return self.effect - self._with_proof(deviations, done)[0] * math.sqrt(self.variance)

    def _with_proof(self, deviations: float, done: float) -> tuple[float, float]:
        """Return the effect in the proof's own rows, and how many of them it is worth."""
        weight = self.rows * self.variance
        before = self.effect / math.sqrt(self.variance) * weight
        return (before + deviations * math.sqrt(done)) / (weight + done), weight + done


def _labels_to_prove(effect: float, risk: float, done: float = 0, won: float = 0) -> float:
    """Return the size at which a sum that stands at `won` should cross the boundary."""
    crosses = (won + effect * (_SIZES - done) >= _boundary(risk)) & (done < _SIZES)
    return float(_SIZES[crosses.argmax()]) if crosses.any() else math.inf


@lru_cache(maxsize=8)
def _boundary(risk: float) -> FloatArray:
    return np.asarray(mixture_boundary(_SIZES, risk) * np.sqrt(_SIZES))


def _likely(labels: Iterable[float]) -> float:
    """Return the median of the plausible counts that are finite, unless few are."""
    finite = [count for count in labels if math.isfinite(count)]
    return float(np.median(finite)) if len(finite) >= len(_DEVIATES) / 4 else math.inf


def labels_in_all(
    prospect: Prospect, attempts: Attempts, ahead: FloatArray, gains: FloatArray
) -> float:
    """Return the labels of both stages, if a proof can succeed.

    The effect has such `gains` at the labels `ahead`.
    """

    def total(error: float) -> float:
        for labels, gain in zip(ahead.tolist(), (gains + error).tolist(), strict=True):
            if prospect.is_ready(labels, attempts, gain):
                return float(labels + prospect.labels(gain))
        return float(ahead[-1] + prospect.labels(gains[-1] + error))

    return _likely(map(total, _DEVIATES / math.sqrt(prospect.rows)))


def steadied(earlier: Estimate | None, now: Estimate, is_proving: bool) -> Estimate:
    """Return a running geometric mean of the totals, with each surprise capped as Huber's is.

    A total counts by the share of the labels that is new, since the others were known before.
    """
    if earlier is None or earlier.target != now.target:
        return now
    weight = min(abs(1 - earlier.labels / now.labels) * (1 + is_proving), 1)
    surprise = np.clip(now.total / earlier.total, 1 / MOST_SURPRISE, MOST_SURPRISE)
    least = min(now.total, (1 + LEAST_LEFT) * now.labels)  # the mean may have been passed
    return replace(now, total=max(float(earlier.total * surprise**weight), least))
