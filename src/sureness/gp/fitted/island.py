"""One archive, bred in one frame on a few of the rows until it stalls."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sureness._core.rows import Array, IntArray
from sureness.gp import primitives as op
from sureness.gp.fitted.archive import MOST_CONSTANTS, SHAPES, breed, new_archive, rescore
from sureness.gp.fitted.constants import new_room
from sureness.gp.fitted.frames import LOGARITHM, FramedRows
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.projection import RESIDUAL
from sureness.gp.fitted.variation import Parts
from sureness.gp.settings import EvolutionSettings
from sureness.gp.streams import new_streams

# How often each function is drawn, where it is allowed.
_SHARES = {op.MUL: 3, op.DIV: 3, op.SQUARE: 2}
# Tidying shortens a sum, and its surcharges are not nodes.
_SLACK = 8
# Below this share of the first error, errors differ by rounding alone.
_FLOOR = 1e-24
# Progress is a fall of this much in the logarithm of the error, after the price of the nodes.
_PROGRESS = 0.03
# The work without progress that is a stall, for each case.
PATIENCE = 5e5


class Found(NamedTuple):
    """A sum, about how many nodes its formula has, and its error on the rows of `framed`."""

    framed: FramedRows
    terms: Array
    size: int
    error: float


class Island:
    """`judged` has the rows on which islands are compared."""

    def __init__(
        self,
        judged: FramedRows,
        ranges: Array,
        settings: EvolutionSettings,
        rng: np.random.Generator,
    ) -> None:
        self.judged, self.frame = judged, judged.frame
        shares = _SHARES | ({op.LOG: 4} if self.frame.power == LOGARITHM else {})
        codes = np.repeat(settings.functions, [shares.get(code, 1) for code in settings.functions])
        self.archive = new_archive(settings.max_size + _SLACK, settings.max_depth, 0.0)
        self.parts = Parts(
            codes[codes < op.ADD],
            codes[codes >= op.ADD],
            ranges,
            np.empty((len(self.archive.free), 2)),
            new_streams(1, rng),
        )
        self.archive.errors[0] = 0.0  # the empty sum, from which all others grow
        self.work = self.progressed_at = 0.0
        self.evaluations = 0
        self.leader = Found(judged, self.archive.nodes[0, :0], self.frame.size, math.inf)
        self.sample_error = self._record = self._leading_error = math.inf

    def use_cases(self, rows: Observations, positions: IntArray) -> None:
        self.positions, self.cases = positions, FramedRows(self.frame, rows[positions])
        self.room = new_room(MOST_CONSTANTS, len(self.cases.sample.weights))
        first = float(np.mean(self.cases.projection.start[RESIDUAL] ** 2))
        scale = float(np.mean((self.cases.target * self.cases.weights) ** 2))
        self.archive = self.archive._replace(floor=max(_FLOOR * first, 1e-29 * scale, 1e-300))
        self.evaluations += rescore(self.archive, self.cases.sample, self.cases.projection)

    def start_afresh(self) -> None:
        """Forget the progress so far, which was measured on other cases."""
        self.work = self.progressed_at = 0.0
        self._record = math.inf

    def advance(self, work: float, most_evaluations: float) -> bool:
        """Breed, and return whether the evaluations allowed were enough for the work."""
        cases, archive = self.cases, self.archive
        done, evaluations = breed(
            archive, cases.sample, cases.projection, self.room, self.parts, work, most_evaluations
        )
        self.work += done
        self.evaluations += evaluations
        return done >= work

    def judge_leader(self) -> None:
        """Find the sum that is best for its size, and score it on all the judged rows."""
        errors = self.archive.errors
        price = 0.002 + 1.5 / len(self.positions)
        scores = np.log(errors) + price * (np.arange(len(errors)) // SHAPES)
        cell = int(scores.argmin())
        if scores[cell] < self._record - _PROGRESS:
            self._record, self.progressed_at = scores[cell], self.work
        if errors[cell] != self._leading_error:
            self._leading_error, self.leader = errors[cell], self._found(cell)
            self.sample_error = self.cases.error(self.leader.terms)
            self.evaluations += len(self.leader.terms) * len(self.positions)

    def idleness(self) -> float:
        """Return the work since the last progress, as a share of what counts as a stall."""
        patience = PATIENCE * len(self.positions) + self.progressed_at / 2
        return (self.work - self.progressed_at) / patience

    def front(self) -> Iterator[Found]:
        """Yield each sum that is better on the cases than all shorter ones."""
        by_size = self.archive.errors.reshape(-1, SHAPES)
        best = np.minimum.accumulate(by_size.min(axis=1))
        sizes = np.flatnonzero(best < 0.999 * np.r_[np.inf, best[:-1]])
        return (self._found(size * SHAPES + by_size[size].argmin()) for size in sizes)

    def _found(self, cell: int) -> Found:
        terms = self.archive.nodes[cell, : self.archive.lengths[cell]].copy()
        self.evaluations += len(terms) * len(self.judged.rows)
        size = int(cell) // SHAPES + self.frame.size
        return Found(self.judged, terms, size, self.judged.error(terms))
