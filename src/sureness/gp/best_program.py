"""Find the best program on all rows: a champion may only have drawn an easy sample."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from sureness._core.rows import Array
from sureness.gp.cases import Cases
from sureness.gp.evaluator import BudgetSpent, Evaluator
from sureness.gp.front import Member
from sureness.gp.interpreter import as_columns, outputs_of
from sureness.gp.population import Population, ranked
from sureness.gp.primitives import CONSTANT, NODE, lone_node, reads_column, rounded
from sureness.gp.samplers import Generation
from sureness.gp.trees import splice_each

_FINALISTS = 32
# Shorter versions of the winner are screened on this many rows, and this many go on to all rows.
_SCREENING_ROWS = 512
_SHORTLIST = 4
_FOLDED_DIGITS = (4, 8)
_NO_COLUMNS = as_columns(np.empty((1, 0)))
# Errors this close, as a ratio, are equal but for rounding.
_SAME_ERROR = 1 + 1e-12


@dataclass
class BestProgram:
    """Keeps the program of least error on all rows; errors below `floor` count as equal."""

    cases: Cases
    evaluator: Evaluator
    floor: float
    program: Array = field(default_factory=lambda: np.empty(0, dtype=NODE))
    error: float = math.inf
    _known: dict[bytes, float] = field(default_factory=dict)

    def enter(self, program: Array, error: float | None = None) -> float:
        """Consider a program, and return its error on all rows, which may be known already."""
        key = program.tobytes()
        if key not in self._known:
            error = self.evaluator.error_of(program, self.cases) if error is None else error
            self._known[key] = error
            if self._beats_best(error, len(program)):
                self.program, self.error = program.copy(), error
        return self._known[key]

    def entered(self) -> list[Member]:
        """Return every program that has a finite error on all rows."""
        sound = ((key, error) for key, error in self._known.items() if math.isfinite(error))
        return [Member(np.frombuffer(bytearray(key), dtype=NODE), error) for key, error in sound]

    def _beats_best(self, error: float, size: int) -> bool:
        new, old = max(error, self.floor), max(self.error, self.floor)
        return new <= old * _SAME_ERROR if size < len(self.program) else new * _SAME_ERROR < old

    def enter_finalists(self, last: Generation) -> None:
        """Consider the last generation's best, one for each distinct error, while budget lasts."""
        ranking = ranked(last.programs, last.errors, self.floor, len(last.errors))
        _, firsts = np.unique(last.errors[ranking], return_index=True)
        with suppress(BudgetSpent):
            for slot in ranking[np.sort(firsts)][:_FINALISTS]:
                self.enter(last.programs.program(slot))

    def prune(self, rng: np.random.Generator) -> None:
        """Shorten the best program wherever it does no worse for it, while budget lasts."""
        screen = self.cases
        if len(screen) > _SCREENING_ROWS:
            screen = screen.take(rng.choice(len(screen), _SCREENING_ROWS, replace=False))
        with suppress(BudgetSpent):
            while len(self.program) > 1 and self._prune_once(screen):
                pass

    def _prune_once(self, screen: Cases) -> bool:
        size = len(self.program)
        trials = _shortenings(self.program)
        errors = np.maximum(self.evaluator.score(trials, screen)[0], self.floor)
        passed = np.flatnonzero(errors[1:] <= errors[0] * _SAME_ERROR) + 1
        for slot in passed[np.argsort(trials.sizes[passed], kind="stable")][:_SHORTLIST]:
            self.enter(trials.program(slot))
            if len(self.program) < size:
                return True
        return False


def _shortenings(program: Array) -> Population:
    """Return the program, then each way in which one of its functions can give way.

    It gives way to one of its arguments or, if they read no column, to a short number.
    """
    lengths, reads = program["length"].tolist(), reads_column(program).tolist()
    hoists, folds = [], []
    numbers: list[Array] = []
    for position, length in enumerate(lengths):
        start, argument = position + 1 - length, position - 1
        while argument >= start:
            hoists.append((position, argument))
            argument -= lengths[argument]
        if length > 1 and not any(reads[start:position]):
            value = outputs_of(program[start : position + 1], _NO_COLUMNS)[0]
            for digits in _FOLDED_DIGITS:
                folds.append((position, len(program) + len(numbers)))
                numbers.append(lone_node(CONSTANT, rounded(value, digits)))
    cuts = np.array([(0, 0), *hoists, *folds], dtype=np.intp)
    donors = np.frombuffer(
        bytearray().join(part.tobytes() for part in (program, *numbers)), dtype=NODE
    )
    trials = Population.empty(len(cuts), len(program))
    splice_each(program, donors, cuts, *trials)
    return trials
