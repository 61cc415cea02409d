"""The scan shared by models that are functions of running sums.

Sums only ever take rows in, one at a time and in order. Going back starts them again, as taking a
row out would leave rounding errors that depend on the sizes asked before.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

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
from sureness._engine.scoring import Fits

CHUNK_CELLS = 250_000


class RunningScorer(ABC):
    """A prefix scorer whose kernel walks along the order, answering sizes as it reaches them.

    Attributes
    ----------
    scan
        The kernel. It takes the model's state, the next rows (features, truth and weights), the
        sizes counted from the first of those rows, the queries with their truth, the misses
        allowed, whether to return at the first size that needs a look, and the predictions and
        verdicts to fill in. It returns how many rows it took and how many sizes it answered.
    row_cost, size_cost
        See `Pace`.
    """

    name: str
    scan: Callable[..., tuple[int, int]]
    split: DenseSplit
    row_cost: float
    size_cost: float

    @abstractmethod
    def empty_state(self) -> tuple[Any, ...]:
        """Return the sums of no rows, followed by the estimator's parameters."""

    def follow(self, order: IntArray, seed: int) -> "RunningPrefixes":
        return RunningPrefixes(self, order)


@dataclass(slots=True)
class _Cursor:
    state: tuple[Any, ...] = ()
    held: int = 0


class RunningPrefixes:
    def __init__(self, scorer: RunningScorer, order: IntArray) -> None:
        self._scorer = scorer
        self._order = order
        self._pace = Pace(len(scorer.split.test))
        # Training curves trail behind the test rows' blocks, so each has its own sums.
        self._for_test, self._for_pool = _Cursor(), _Cursor()

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        scorer, split = self._scorer, self._scorer.split
        block, falling = self._pace.rising_block(
            sizes, self._for_test.held, scorer.row_cost, scorer.size_cost
        )
        allowed = miss_limit(allowed_misses)
        predictions, verdicts = self._walk(
            self._for_test, block, split.test, split.test_truth, allowed, not falling
        )
        if falling:
            predictions, verdicts = predictions[::-1], verdicts[::-1]
        return self._settle(sizes, split.test, predictions, verdicts)

    def on_pool(self, size: int, rows: IntArray) -> Fits:
        split = self._scorer.split
        sizes, queries = np.array([size], dtype=np.intp), split.features(rows)
        cursor = self._for_test if self._for_test.held == size else self._for_pool
        answer = self._walk(cursor, sizes, queries, split.truth[rows], ANY_MISSES, False)
        return self._settle(sizes, queries, *answer)

    def _walk(
        self,
        cursor: _Cursor,
        sizes: IntArray,
        queries: FloatArray,
        truth: Array,
        allowed: int,
        may_return: bool,
    ) -> tuple[Array, IntArray]:
        scorer, split = self._scorer, self._scorer.split
        if not cursor.state or sizes[0] < cursor.held:
            cursor.state, cursor.held = scorer.empty_state(), 0
        predictions = np.zeros((len(sizes), len(queries)), dtype=truth.dtype)
        verdicts = np.empty(len(sizes), dtype=np.intp)
        last, chunk, done = int(sizes[-1]), CHUNK_CELLS // split.width + 1, 0
        while True:
            rows = self._order[cursor.held : min(last, cursor.held + chunk)]
            taken, answered = scorer.scan(
                cursor.state,
                (split.features(rows), split.truth[rows], split.weight[rows]),
                sizes[done:] - cursor.held,
                queries,
                truth,
                allowed,
                may_return,
                predictions[done:],
                verdicts[done:],
            )
            cursor.held += taken
            done += answered
            if taken < chunk or done == len(sizes):
                return predictions[:done], verdicts[:done]

    def _settle(
        self, sizes: IntArray, queries: FloatArray, predictions: Array, verdicts: IntArray
    ) -> Fits:
        """Refit the first doubtful size, and end the block there: the search may need no more."""
        first = int(verdicts.argmax())
        if verdicts[first] == DOUBTFUL:
            if first + 1 < len(verdicts):
                self._pace.restart()
            predictions, verdicts = predictions[: first + 1], verdicts[: first + 1]
            answer = self._scorer.split.refit_and_predict(self._order[: sizes[first]], queries)
            verdicts[first] = UNFITTABLE if answer is None else FITTED
            if answer is not None:
                predictions[first] = answer
        return Fits(predictions, verdicts != UNFITTABLE, verdicts == ABANDONED)
