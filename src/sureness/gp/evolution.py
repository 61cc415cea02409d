"""One run: draw cases, breed, score, and judge on all rows.

Selection, variation and scoring are kernels over slices of the population. This module calls
them in turn, and keeps the history and the budgets between the calls.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from sureness._core.rows import Array, IntArray
from sureness.gp.best_program import BestProgram
from sureness.gp.evaluator import UNWATCHED, BudgetSpent, Evaluator
from sureness.gp.front import Member, front_around
from sureness.gp.parents import LEXICASE_CASES, lexicase, tournaments
from sureness.gp.population import Population, ranked
from sureness.gp.samplers import (
    AdaptiveSampler,
    FixedSampler,
    FreshSampler,
    Generation,
    InformedSampler,
)
from sureness.gp.settings import EvolutionSettings
from sureness.gp.streams import new_streams
from sureness.gp.training_data import TrainingData
from sureness.gp.trees import Grammar, breed, seed_population

HISTORY = ("generation", "cases", "sample_error", "error", "seen", "size", "node_evaluations")
# The share of a run's work that may go to each of: following the champion on all rows (unless
# score_every says otherwise), judging the finalists, and pruning the winner.
_OVERHEAD = 0.02
# Judging and pruning may always have this many node evaluations, which take milliseconds.
_SMALL_CHANGE = 5_000_000
# Making one child takes about as long as this many node evaluations.
_BREEDING_WORK = 1000


@dataclass(frozen=True, eq=False)
class Evolved:
    """The winner and its error on all rows. `case_rows` are the cases where they never change."""

    program: Array
    error: float
    front: list[Member]
    history: dict[str, Array]
    node_evaluations: int
    case_rows: IntArray | None
    stopped_by: str
    choosing_rows: int = 0


def run_evolution(
    training: TrainingData,
    settings: EvolutionSettings,
    seed: int,
    each_generation: Callable[[], None],
) -> Evolved:
    """Run to the end or, after the first generation, to Ctrl-C: see `stopped_by`."""
    with ThreadPoolExecutor(settings.threads) as pool:
        if math.isfinite(settings.max_seconds):
            # A moment's rehearsal compiles the kernels before the clock starts.
            tiny = replace(settings, population_size=4, generations=2, max_size=1, elitism=1)
            tiny = replace(tiny, max_seconds=math.inf, max_evaluations=math.inf)
            rehearsal = _Evolution(training, tiny, seed, Evaluator(pool, 1))
            if rehearsal.complete(lambda: None).stopped_by == "interrupt":
                raise KeyboardInterrupt
        return _Evolution(training, settings, seed, Evaluator(pool, settings.threads)).complete(
            each_generation
        )


class _Evolution:
    def __init__(
        self, training: TrainingData, settings: EvolutionSettings, seed: int, evaluator: Evaluator
    ):
        self.training, self.settings, self.evaluator = training, settings, evaluator
        self.rng = np.random.default_rng(seed)
        self.streams = new_streams(settings.population_size, self.rng)
        self.grammar = Grammar(
            np.array(settings.functions),
            np.array(settings.terminals),
            training.means,
            training.spreads,
            settings.max_depth,
        )
        self.best = BestProgram(training.cases, evaluator, training.floor)
        self.best.enter(training.constant, training.baseline)
        self.sampler = self._new_sampler()
        self.seen = np.zeros(len(training.cases), dtype=bool)
        self.seen_count = 0
        self.last_followed = -math.inf
        self.records: list[dict[str, float]] = []

    def _new_sampler(self) -> FixedSampler | FreshSampler:
        training, sampling = self.training, self.settings.case_sampling
        size, rows = training.first_sample_size(self.settings), len(training.cases)
        if sampling == "critical":
            return FixedSampler(training.critical_cases(size))
        if size == rows:
            return FixedSampler(None)
        if sampling == "fixed":
            return FixedSampler(np.sort(self.rng.choice(rows, size, replace=False)))
        common = training.cases, size, self.evaluator, self.rng
        if sampling == "adaptive":
            return AdaptiveSampler(*common, baseline=training.baseline or 1.0)
        return InformedSampler(*common) if sampling == "informed" else FreshSampler(*common)

    def complete(self, each_generation: Callable[[], None]) -> Evolved:
        settings, evaluator = self.settings, self.evaluator
        started = time.perf_counter()
        first, spare = (Population.empty(len(self.streams), settings.max_size) for _ in range(2))
        seed_population(*first, self.streams, self.grammar, *settings.init_depth)
        current = self._score(first, self.sampler.draw(None), None)
        self._record(current)
        # The budgets bind from here on, less what it may take to judge the last champion.
        one_judgement = settings.max_size * len(self.seen)
        evaluator.limit = settings.max_evaluations - one_judgement
        evaluator.deadline = started + settings.max_seconds
        stopped_by = "generations"
        try:
            for _ in count() if settings.generations is None else range(settings.generations - 1):
                if self._is_exact():
                    stopped_by = "exact"
                    break
                each_generation()
                rows = self.sampler.draw(current)
                self._breed(current, spare)
                current, spare = self._score(spare, rows, current), current.programs
                self._record(current)
        except BudgetSpent:
            late = time.perf_counter() >= evaluator.deadline
            stopped_by = "max_seconds" if late else "max_evaluations"
        except KeyboardInterrupt:
            stopped_by = "interrupt"
        self._finish(current)
        return Evolved(
            program=self.best.program,
            error=self.best.error,
            front=front_around(Member(self.best.program, self.best.error), self.best.entered()),
            history={key: np.array([record[key] for record in self.records]) for key in HISTORY},
            node_evaluations=evaluator.evaluations,
            case_rows=self.sampler.rows if isinstance(self.sampler, FixedSampler) else None,
            stopped_by=stopped_by,
        )

    def _is_exact(self) -> bool:
        # Many programs make no error in classes, and breeding on finds the shorter ones.
        stops = self.settings.search != "plain" and not self.training.floats.classes
        return stops and self.best.error <= self.training.floor

    def _score(
        self, programs: Population, rows: IntArray | None, last: Generation | None
    ) -> Generation:
        if last is not None and rows is last.rows:
            batch = last.batch
        else:
            batch = self.training.cases if rows is None else self.training.cases.take(rows)
        watched = UNWATCHED
        if self.settings.selection != "tournament":
            watched = self.rng.choice(len(batch), min(len(batch), LEXICASE_CASES), replace=False)
        errors, case_errors = self.evaluator.score(programs, batch, watched)
        leaders = ranked(programs, errors, self.training.floor, max(self.settings.elitism, 1))
        return Generation(programs, errors, case_errors, leaders, rows, batch)

    def _choose_parents(self, parents: Generation, streams: Array) -> IntArray:
        settings, sizes = self.settings, parents.programs.sizes
        if settings.selection != "tournament":
            return lexicase(
                parents.case_errors,
                sizes,
                streams,
                self.evaluator,
                self.rng,
                epsilon=settings.selection == "epsilon-lexicase",
                shortest=settings.parsimony > 0,
            )
        with np.errstate(over="ignore"):
            fitness = np.maximum(parents.errors, self.training.floor)
            fitness *= 1 + settings.parsimony * sizes
        pairs = np.empty((len(streams), 2), dtype=np.intp)
        tournaments(fitness, settings.tournament_size, streams, pairs)
        return pairs

    def _breed(self, parents: Generation, children: Population) -> None:
        settings, elites = self.settings, self.settings.elitism
        for slot in range(elites):
            children.put(slot, parents.programs.program(parents.leaders[slot]))
        streams, bred = self.streams[elites:], children.part(slice(elites, None))
        pairs = self._choose_parents(parents, streams)

        def breed_piece(slots: slice) -> None:
            breed(
                *parents.programs,
                pairs[slots],
                *bred.part(slots),
                streams[slots],
                self.grammar,
                settings.crossover,
                settings.mutation,
            )

        self.evaluator.in_pieces(breed_piece, len(pairs), work=_BREEDING_WORK * len(pairs))

    def _record(self, scored: Generation) -> None:
        generation, champion = len(self.records), scored.champion
        sample_error = float(scored.errors[scored.leaders[0]])
        if scored.rows is None:
            self.seen_count = len(self.seen)
        else:
            self.seen_count += len(scored.rows) - int(np.count_nonzero(self.seen[scored.rows]))
            self.seen[scored.rows] = True
        record = {
            "generation": generation,
            "cases": len(scored.batch),
            "sample_error": sample_error,
            "error": math.nan,
            "seen": self.seen_count,
            "size": len(champion),
            "node_evaluations": self.evaluator.evaluations,
        }
        self.records.append(record)
        if scored.rows is None:
            record["error"] = self.best.enter(champion, sample_error)
        elif generation - self.last_followed >= self._following_interval(len(scored.batch)):
            self.last_followed = generation
            record["error"] = self.best.enter(champion)
            record["node_evaluations"] = self.evaluator.evaluations

    def _following_interval(self, cases: int) -> float:
        if self.settings.score_every is not None:
            return self.settings.score_every
        return len(self.seen) / max(_OVERHEAD * len(self.streams) * cases, 2000)

    def _finish(self, last: Generation) -> None:
        evaluator, record = self.evaluator, self.records[-1]
        evaluator.limit = evaluator.deadline = math.inf
        record["error"] = self.best.enter(last.champion)
        allowance = max(_OVERHEAD * evaluator.evaluations, _SMALL_CHANGE)
        evaluator.limit = min(evaluator.evaluations + allowance, self.settings.max_evaluations)
        if last.rows is not None:
            self.best.enter_finalists(last)
        evaluator.limit = min(evaluator.evaluations + allowance, self.settings.max_evaluations)
        self.best.prune(self.rng)
