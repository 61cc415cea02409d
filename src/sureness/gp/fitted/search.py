"""Share the work among islands, give them more cases as they need them, and replace the stalled.

Each generation breeds the island that leads and one of the others, on a thread each.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from functools import lru_cache, partial
from itertools import count

import numpy as np

from sureness._core.rows import FloatArray
from sureness.gp.fitted.frames import LOGARITHM, Frame, FramedRows, Frames
from sureness.gp.fitted.island import Found, Island
from sureness.gp.fitted.observations import Observations
from sureness.gp.settings import EvolutionSettings

FIRST_CASES = 64
# Under this share of the label's variance unexplained, a formula is exact.
EXACT = 1e-20
_ISLANDS = 3
_BREEDING_SHARE = 0.9
# Islands are compared on this many rows, or on four times their cases.
_JUDGED_ROWS = 2048
_MOST_CASES = 16_384
# A generation is the work of scoring `population_size` plain programs: this much each, and this
# much more for each row.
_WORK_PER_PROGRAM, _WORK_PER_ROW = 5000, 55
# Cases double when the leader does worse on other rows by this share of the label's variance.
_TOLERANCE = 0.01


class Search:
    """`best` ends with the best sum of each frame's power and each size."""

    def __init__(
        self,
        rows: Observations,
        ranges: FloatArray,
        first_cases: int | None,
        settings: EvolutionSettings,
        rng: np.random.Generator,
    ) -> None:
        self.rows, self.ranges, self.settings, self.rng = rows, ranges, settings, rng
        self.grows = first_cases is None or settings.case_sampling == "adaptive"
        self.first_cases = min(len(rows), first_cases or FIRST_CASES)
        judged = rows[: max(_JUDGED_ROWS, min(len(rows) // 8, _MOST_CASES))]
        self.judged = lru_cache(16)(partial(FramedRows, rows=judged))
        self.frames = Frames(judged, ranges, settings.functions)
        self.best: dict[tuple[int, int], Found] = {}
        self.champion: Found | None = None
        self.seen = np.zeros(len(rows), dtype=bool)
        self.records: list[dict[str, float]] = []
        self.islands: list[Island] = []
        self._retired_evaluations, self._cut_short = 0, False
        frames = self.frames.first()
        frames += [self.frames.draw(rng) for _ in range(_ISLANDS - len(frames))]
        self.islands += map(self._new_island, frames)

    @property
    def evaluations(self) -> int:
        return self._retired_evaluations + sum(island.evaluations for island in self.islands)

    def complete(self, pool: Executor, each_generation: Callable[[], None]) -> str:
        """Breed to the end or, after the first generation, to Ctrl-C. Return what stopped it."""
        settings, stopped_by = self.settings, "generations"
        deadline = time.perf_counter() + settings.max_seconds
        try:
            for generation in range(settings.generations) if settings.generations else count():
                if generation:
                    if stop := self._reason_to_stop(deadline):
                        stopped_by = stop
                        break
                    each_generation()
                self._generation(generation, pool)
        except KeyboardInterrupt:
            if not self.records:
                raise
            pool.shutdown()
            stopped_by = "interrupt"
        for island in self.islands:
            self._harvest(island)
        return stopped_by

    def _reason_to_stop(self, deadline: float) -> str | None:
        if self._is_exact():
            return "exact"
        if time.perf_counter() >= deadline:
            return "max_seconds"
        return "max_evaluations" if self._cut_short else None

    def _is_exact(self) -> bool:
        return self.champion is not None and self.champion.error <= EXACT * self.rows.variance

    def _evaluations_left(self) -> float:
        """Return what may be bred, which leaves enough to judge the leaders and a few others."""
        return (
            _BREEDING_SHARE * self.settings.max_evaluations - self.evaluations - 6 * self._judging
        )

    @property
    def _judging(self) -> int:
        """The most evaluations that judging one sum takes."""
        island = self.islands[0]
        return int(island.archive.nodes.shape[1]) * len(island.judged.rows)

    def _can_rescore(self, island: Island, cases: int) -> bool:
        return bool(island.archive.lengths.sum() * cases < self._evaluations_left())

    def _generation(self, generation: int, pool: Executor) -> None:
        leading, *others = sorted(self.islands, key=lambda island: self._score(island.leader))
        active = [leading, min(others, key=lambda island: island.work)]
        rows = min(len(self.rows), _MOST_CASES) if self.grows else self.first_cases
        work = self.settings.population_size * (_WORK_PER_PROGRAM + _WORK_PER_ROW * rows) / 2
        if generation and not self.grows and self.first_cases < len(self.rows):
            for island in active:
                if self._can_rescore(island, self.first_cases):
                    self._draw_cases(island, self.first_cases)
        allowed = max(self._evaluations_left(), 0.0) / 2
        spread = pool.map if self.settings.threads > 1 else map
        self._cut_short = not all(list(spread(lambda one: one.advance(work, allowed), active)))
        for island in active:
            island.judge_leader()
            self._enter(island.leader)
        leading = min(active, key=lambda island: self._score(island.leader))
        if self._is_exact():  # a shorter way to say it is usually near
            leading.advance(work, max(self._evaluations_left(), 0.0))
        self._record(generation, leading)
        if not self._is_exact():
            for island in active:
                self._review(island)

    def _record(self, generation: int, leading: Island) -> None:
        assert self.champion is not None
        self.records.append(
            {
                "generation": generation,
                "cases": len(leading.positions),
                "sample_error": leading.sample_error,
                "error": self.champion.error,
                "seen": int(self.rows.counts @ self.seen),
                "size": self.champion.size,
                "node_evaluations": self.evaluations,
            }
        )

    def _score(self, found: Found) -> float:
        floor = EXACT * self.rows.variance + 1e-300
        return math.log(max(found.error, floor)) + found.size / len(found.framed.rows)

    def _enter(self, found: Found) -> None:
        key = found.framed.frame.power, found.size
        if key not in self.best or found.error < self.best[key].error:
            self.best[key] = found
        if self.champion is None or self._score(found) < self._score(self.champion):
            self.champion = found

    def _harvest(self, island: Island) -> None:
        front = island.front()
        while self.evaluations + self._judging <= self.settings.max_evaluations:
            if (found := next(front, None)) is None:
                return
            self._enter(found)

    def _review(self, island: Island) -> None:
        assert self.champion is not None
        cases, leader = len(island.positions), island.leader
        near_best = self._score(leader) < self._score(self.champion) + 0.2
        misled = not leader.error - island.sample_error <= _TOLERANCE * self.rows.variance
        # A large error that is larger still elsewhere says little: the label has heavy tails.
        misled &= self._score(leader) < self._score(self.champion) + 1.5
        stalled = island.idleness() > 1
        room = self.grows and cases < min(len(self.rows), _MOST_CASES)
        if room and (misled or (stalled and near_best)) and self._can_rescore(island, 2 * cases):
            self._draw_cases(island, min(2 * cases, len(self.rows)))
            island.start_afresh()
        elif stalled:
            self._harvest(island)
            self._retired_evaluations += island.evaluations
            if island.frame.power == LOGARITHM and near_best:
                self.frames.learn(island.judged, leader.terms)
            again = self.rng.random() < 0.3
            frame = self.champion.framed.frame if again else self.frames.draw(self.rng)
            self.islands[self.islands.index(island)] = self._new_island(frame)

    def _new_island(self, frame: Frame) -> Island:
        island = Island(self.judged(frame), self.ranges, self.settings, self.rng)
        self._draw_cases(island, self.first_cases)
        return island

    def _draw_cases(self, island: Island, cases: int) -> None:
        island.use_cases(self.rows, self.rng.choice(len(self.rows), cases, replace=False))
        self.seen[island.positions] = True
