"""Which fitness cases each generation is scored on."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.bits import WORD, count_ones, pack
from sureness.gp.cases import Cases
from sureness.gp.evaluator import Evaluator
from sureness.gp.lanes import entry
from sureness.gp.population import Population

SAMPLINGS = ("fresh", "fixed", "critical", "informed", "adaptive")
ADAPTIVE_START = 256

# Informed sampling runs one program in this many, on this many candidates for each case.
_PROBE_SHARE = 25
_CANDIDATES = 4
_MOST_CANDIDATES = 4096
# Adaptive sampling checks on this many other rows for each case, and grows by this factor when,
# in the median of this many checks, the champion does worse by this share of a constant's error.
_CHECKED = 8
_GROWTH = 1.5
_CHECKS = 5
_TOLERANCE = 0.02


@dataclass
class Generation:
    """A generation with its errors on `batch`, the cases at `rows` (None for all rows).

    `leaders` are the places of its first few programs, best first.
    """

    programs: Population
    errors: FloatArray
    case_errors: FloatArray
    leaders: IntArray
    rows: IntArray | None
    batch: Cases

    @property
    def champion(self) -> Array:
        return self.programs.program(self.leaders[0])


@dataclass
class FixedSampler:
    """The same rows every generation, or all of them for None."""

    rows: IntArray | None

    def draw(self, previous: Generation | None) -> IntArray | None:
        return self.rows


@dataclass
class FreshSampler:
    """A new uniform sample every generation."""

    cases: Cases
    size: int
    evaluator: Evaluator
    rng: np.random.Generator

    def draw(self, previous: Generation | None) -> IntArray | None:
        return self._uniform(self.size) if self.size < len(self.cases) else None

    def _uniform(self, size: int) -> IntArray:
        return self.rng.choice(len(self.cases), size, replace=False)


@entry
def farthest_first(patterns: Array, count: int, chosen: IntArray, distances: IntArray) -> int:
    """Choose up to `count` distinct bit patterns, each as far as can be from those before it."""
    for candidate in range(len(patterns)):
        distances[candidate] = WORD + 1
    latest = 0
    for taken in range(count):
        chosen[taken] = latest
        pattern, widest = patterns[latest], 0
        for candidate in range(len(patterns)):
            distance = min(distances[candidate], count_ones(patterns[candidate] ^ pattern))
            distances[candidate] = distance
            if distance > widest:
                latest, widest = candidate, distance
        if widest == 0:
            return taken + 1
    return count


class InformedSampler(FreshSampler):
    """Cases that the population tells apart, after Boldi and others (2024).

    A few programs are run on candidate rows. Two rows that the same programs do well on test
    the same thing, so rows are taken farthest first by that pattern, and the rest at random.
    """

    def draw(self, previous: Generation | None) -> IntArray | None:
        if previous is None or len(sound := np.flatnonzero(np.isfinite(previous.errors))) < 2:
            return super().draw(previous)
        count = min(WORD, len(sound), max(8, len(previous.errors) // _PROBE_SHARE))
        probes = previous.programs.part(self.rng.choice(sound, count, replace=False))
        weighed = min(len(self.cases), _CANDIDATES * self.size, _MOST_CANDIDATES)
        rows = self._uniform(max(weighed, self.size))
        watched = np.arange(weighed)
        _, errors = self.evaluator.score(probes, self.cases.take(rows[:weighed]), watched)
        typical = np.partition(errors, count // 2, axis=0)[count // 2]
        patterns = pack(((errors < typical) | (errors == 0)).T).ravel()
        chosen, distances = np.empty_like(watched), np.empty_like(watched)
        found = farthest_first(patterns, min(self.size, weighed), chosen, distances)
        others = np.delete(rows, chosen[:found])
        return np.concatenate([rows[chosen[:found]], others[: self.size - found]])


@dataclass
class AdaptiveSampler(FreshSampler):
    """Fresh samples, which grow while the champion does worse on rows outside its sample."""

    baseline: float
    gaps: deque[float] = field(default_factory=lambda: deque(maxlen=_CHECKS))

    def draw(self, previous: Generation | None) -> IntArray | None:
        if previous is not None and previous.rows is not None:
            self.gaps.append(self._gap(previous, previous.rows))
            if len(self.gaps) == _CHECKS and sorted(self.gaps)[_CHECKS // 2] > _TOLERANCE:
                self.size = math.ceil(self.size * _GROWTH)
                self.gaps.clear()
        return super().draw(previous)

    def _gap(self, previous: Generation, own: IntArray) -> float:
        count = min(len(self.cases) - len(own), _CHECKED * max(len(own), ADAPTIVE_START))
        drawn = self._uniform(count + len(own))
        others = self.cases.take(drawn[~np.isin(drawn, own, kind="table")][:count])
        error = self.evaluator.error_of(previous.champion, others)
        own_error = float(previous.errors[previous.leaders[0]])
        return (error - own_error) / self.baseline if math.isfinite(error) else math.inf
