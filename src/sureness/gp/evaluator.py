"""Score populations on threads, counting the work against a budget."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.cases import Cases
from sureness.gp.population import Population

UNWATCHED = np.empty(0, dtype=np.intp)
# Node evaluations in one call of a kernel: few enough to notice Ctrl-C or a deadline soon.
_LARGEST_PIECE = 100_000_000
# Handing less work than this to a thread costs more than it saves.
_SMALLEST_PIECE = 500_000


class BudgetSpent(Exception):
    """The work that was asked for doesn't fit in what is left of the budget."""


@dataclass
class Evaluator:
    """Counts as `evaluations` the nodes of each program that it scores, times the rows."""

    pool: Executor
    threads: int
    evaluations: int = 0
    limit: float = math.inf
    deadline: float = math.inf

    def in_pieces(self, task: Callable[[slice], None], count: int, work: int) -> None:
        """Run `task` on slices that cover `count` slots. `work` is its cost in node evaluations."""
        shared = min(self.threads, work // _SMALLEST_PIECE)
        pieces = min(count, max(shared, 1) * (1 + work // (_LARGEST_PIECE * self.threads)))
        edges = [count * piece // pieces for piece in range(pieces + 1)]
        slices = [slice(*ends) for ends in pairwise(edges)]
        for _ in (self.pool.map if shared > 1 else map)(task, slices):
            pass

    def score(
        self, programs: Population, cases: Cases, watched: IntArray = UNWATCHED
    ) -> tuple[FloatArray, FloatArray]:
        """Return each program's mean error, and its error on each of the `watched` cases."""
        work = int(programs.sizes.sum()) * len(cases)
        if self.evaluations + work > self.limit:
            raise BudgetSpent
        errors = np.full(len(programs.sizes), np.nan)
        case_errors = np.empty((len(errors), len(watched)))

        def score_piece(slots: slice) -> None:
            if time.perf_counter() < self.deadline:
                cases.score(programs.part(slots), watched, errors[slots], case_errors[slots])

        self.in_pieces(score_piece, len(errors), work)
        skipped = np.isnan(errors)
        if skipped.any():
            self.evaluations += int(programs.sizes[~skipped].sum()) * len(cases)
            raise BudgetSpent
        self.evaluations += work
        if len(watched):
            case_errors[np.isinf(errors)] = np.inf
        return errors, case_errors

    def error_of(self, program: Array, cases: Cases) -> float:
        """Return one program's mean error."""
        alone = Population(program[np.newaxis], np.array([len(program)]))
        return float(self.score(alone, cases)[0][0])
