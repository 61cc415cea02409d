"""The scan shared by models that are functions of running sums.

Sums only ever take rows in, one at a time and in order. Going back starts them again, as taking a
row out would leave rounding errors that depend on the sizes asked before.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.confidences import Confidences
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.blocks import (
    ABANDONED,
    ANY_MISSES,
    DOUBTFUL,
    FITTED,
    UNFITTABLE,
    Pace,
    miss_limit,
)
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.protocol import PathPrefixes
from sureness._engine.scoring import Fits

CHUNK_CELLS = 250_000


class RunningScorer(ABC):
    """A prefix scorer whose kernel walks along the order, answering sizes as it reaches them.

    Attributes
    ----------
    scan
        The kernel. It takes the model's state, its `room`, the next rows (features, truth and
        weights), the sizes counted from the first of those rows, the queries with their truth, the
        misses allowed, whether to return at the first size that needs a look, and the predictions,
        verdicts and class scores (or None) to fill in. It returns how many rows it took and how
        many sizes it answered.
    row_cost, size_cost
        See `Pace`.
    decides
        Whether the estimator gives its class scores as decision values.
    """

    name: str
    scan: Callable[..., tuple[int, int]]
    split: DenseSplit
    row_cost: float
    size_cost: float
    decides = False

    @abstractmethod
    def empty_state(self) -> tuple[Any, ...]:
        """Return the sums of no rows, followed by the estimator's parameters."""

    @abstractmethod
    def room(self) -> tuple[FloatArray, ...]:
        """Return the kernel's scratch space: one that allocates takes far longer to compile."""

    def follow(self, order: IntArray, seed: int) -> "RunningPrefixes":
        return RunningPrefixes(self, order)


@dataclass(slots=True)
class _Cursor:
    state: tuple[Any, ...] = ()
    held: int = 0


class RunningPrefixes(PathPrefixes):
    def __init__(self, scorer: RunningScorer, order: IntArray) -> None:
        super().__init__(scorer.split, order)
        self._scorer, self._room = scorer, scorer.room()
        self._pace = Pace(self.split)
        # Training curves trail behind the test rows' blocks, so each has its own sums.
        self._for_test, self._for_pool = _Cursor(), _Cursor()

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        scorer, split = self._scorer, self.split
        block, falling = self._pace.rising_block(
            sizes, self._for_test.held, scorer.row_cost, scorer.size_cost
        )
        queries = split.test, split.test_truth, split.confident
        answer = self._walk(
            self._for_test, block, *queries, miss_limit(allowed_misses), not falling
        )
        return self._settle(sizes, split.test, *answer, -1 if falling else 1)

    def on_features(self, size: int, queries: FloatArray, confident: bool) -> Fits:
        sizes, truth = np.array([size], np.intp), np.zeros(len(queries), self.split.truth.dtype)
        cursor = self._for_test if self._for_test.held == size else self._for_pool
        answer = self._walk(cursor, sizes, queries, truth, confident, ANY_MISSES, False)
        return self._settle(sizes, queries, *answer, 1)

    def _walk(
        self,
        cursor: _Cursor,
        sizes: IntArray,
        queries: FloatArray,
        truth: Array,
        confident: bool,
        allowed: int,
        may_return: bool,
    ) -> tuple[Array, IntArray, FloatArray | None]:
        scorer, split = self._scorer, self.split
        if not cursor.state or sizes[0] < cursor.held:
            cursor.state, cursor.held = scorer.empty_state(), 0
        predictions = np.zeros((len(sizes), len(queries)), dtype=truth.dtype)
        verdicts = np.empty(len(sizes), dtype=np.intp)
        scores = np.zeros((len(sizes), split.classes, len(queries))) if confident else None
        last, chunk, done = int(sizes[-1]), CHUNK_CELLS // split.width + 1, 0
        while True:
            rows = self._order[cursor.held : min(last, cursor.held + chunk)]
            taken, answered = scorer.scan(
                cursor.state,
                self._room,
                (split.features(rows), split.truth[rows], split.weight[rows]),
                sizes[done:] - cursor.held,
                queries,
                truth,
                allowed,
                may_return,
                predictions[done:],
                verdicts[done:],
                None if scores is None else scores[done:],
            )
            cursor.held += taken
            done += answered
            if taken < chunk or done == len(sizes):
                return (
                    predictions[:done],
                    verdicts[:done],
                    None if scores is None else scores[:done],
                )

    def _settle(
        self,
        sizes: IntArray,
        queries: FloatArray,
        predictions: Array,
        verdicts: IntArray,
        scores: FloatArray | None,
        direction: int,
    ) -> Fits:
        """Refit the first doubtful size, and end the block there: the search may need no more."""
        predictions, verdicts = predictions[::direction], verdicts[::direction]
        scores = None if scores is None else scores[::direction]
        first = int(verdicts.argmax())
        if verdicts[first] == DOUBTFUL:
            if first + 1 < len(verdicts):
                self._pace.restart()
            predictions, verdicts = predictions[: first + 1], verdicts[: first + 1]
            answer = self.split.refit_and_predict(
                self._order[: sizes[first]], queries, None if scores is None else scores[first]
            )
            verdicts[first] = UNFITTABLE if answer is None else FITTED
            if answer is not None:
                predictions[first] = answer
        fits = Fits(predictions, verdicts != UNFITTABLE, verdicts == ABANDONED)
        if scores is not None:
            present = self.present(sizes[: len(verdicts)])
            fits.confidences = Confidences(
                self.split.in_its_dtype(scores[: len(verdicts)]),
                present,
                decides=self._scorer.decides,
            )
        return fits
