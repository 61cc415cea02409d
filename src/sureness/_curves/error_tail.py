"""The tail of a number's errors: the doubt that it adds to a score, and the rows that swamp it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sureness._core.bounds import tail_factor
from sureness._core.containers import row_names
from sureness._core.extremes import EXTREME_ERRORS, few_extremes, named_rows
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray
from sureness._curves.draws import Draws
from sureness._curves.row_errors import RowErrors
from sureness._engine.target_parts import TargetParts

# Conventions: a few rows swamp a score if they hold this share of the squared errors, and so of the
# doubt about an absolute error, and this share of the score's own loss.
SHARE_OF_SQUARES, SHARE_OF_LOSS = 0.5, 0.05


@dataclass(frozen=True, eq=False)
class ErrorTail:
    """`found` are errors on the scoring rows. Those on classes are bounded, so have no tail."""

    draws: Draws
    target: TargetParts
    found: RowErrors

    @property
    def _problem(self) -> Problem:
        return self.draws.problem

    @property
    def _exists(self) -> bool:
        return self._problem.rows.classes is None and len(self.found.errors) > 0

    @cached_property
    def factors(self) -> FloatArray:
        """How many times its error each value may be too high, for lack of rare large errors."""
        target, found, factors = self.target, self.found, np.ones(len(self.target.parts))
        if not self._exists:
            return factors
        weights = (self._problem.test or self._problem.rows).weights[0][found.positions]
        # Such errors lower the full model's score too, so they leave a relative target alone.
        for place in np.flatnonzero(target.numeric & ~target.relative & ~target.is_slope).tolist():
            losses = target.metrics[place].row_losses(found.errors)
            factors[place] = tail_factor(losses, weights, self.draws.units(found.positions))
        return factors

    @cached_property
    def extremes(self) -> IntArray:
        """The few rows, if any, whose errors swamp the score, the worst first."""
        positions, errors = self.found.positions, self.found.errors
        if not self._exists:
            return positions[:0]
        far, losses = few_extremes(errors, SHARE_OF_SQUARES), self.target.metric.row_losses(errors)
        return positions[far if losses[far].sum() > SHARE_OF_LOSS * losses.sum() else []]

    def notices(self) -> Iterator[Notice]:
        """Extreme labels have a notice of their own."""
        problem = self._problem
        if not len(far := self.extremes) or len(problem.extremes):
            return
        names = problem.row_names(far) if problem.test is None else row_names(problem.test.X, far)
        yield Notice.of(
            EXTREME_ERRORS,
            "Much of a model's error lies in {kind}{rows}. Look for a slip there. If there is "
            "none, a forest is swayed less by such rows.",
            kind="test " * (problem.test is not None),
            rows=named_rows(names),
        )
