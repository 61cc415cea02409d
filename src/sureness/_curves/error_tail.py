"""The tail of a number's errors: the doubt that it adds to a score, and the rows that swamp it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sureness._core.bounds import tail_factor
from sureness._core.containers import row_names
from sureness._core.extremes import extreme_errors, far_errors
from sureness._core.notices import Notice
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.draws import Draws
from sureness._curves.row_errors import RowErrors
from sureness._engine.target_parts import TargetParts


@dataclass(frozen=True, eq=False)
class ErrorTail:
    """`found` are a number's errors on the scoring rows, if there are any."""

    draws: Draws
    target: TargetParts
    found: RowErrors

    @cached_property
    def factors(self) -> FloatArray:
        """How many times its error each value may be too high, for lack of rare large errors."""
        target, found, factors = self.target, self.found, np.ones(len(self.target.parts))
        if not len(found.errors):
            return factors
        problem = self.draws.problem
        weights = (problem.test or problem.rows).weights[0][found.positions]
        # Such errors lower the full model's score too, so they leave a relative target alone.
        for place in np.flatnonzero(target.numeric & ~target.relative & ~target.is_slope).tolist():
            losses = target.metrics[place].row_losses(found.errors)
            factors[place] = tail_factor(losses, weights, self.draws.units(found.positions))
        return factors

    @cached_property
    def extremes(self) -> IntArray:
        """The few rows, if any, whose errors swamp the score, the worst first."""
        positions, errors = self.found.positions, self.found.errors
        return positions[far_errors(errors, self.target.metric.row_losses(errors))]

    def notices(self) -> Iterator[Notice]:
        problem = self.draws.problem
        labels = problem.extremes if problem.test is None else problem.test_extremes
        others = self.extremes[~np.isin(self.extremes, labels)]  # those have a notice of their own
        if problem.test is not None:
            yield from extreme_errors(others, partial(row_names, problem.test.X), "test ")
        else:
            yield from extreme_errors(others, problem.row_names)
