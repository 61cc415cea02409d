"""The prefix scorer for any estimator: fit a fresh copy at every size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sureness._core.metrics import Metric
from sureness._core.rows import IntArray, Rows
from sureness._engine.fitter import Fitted, Fitter, is_a_lone_tree
from sureness._engine.prefix.dense import plain_numbers
from sureness._engine.prefix.model import PathFitter
from sureness._engine.prefix.paths import fast_path
from sureness._engine.prefix.protocol import PrefixScorer
from sureness._engine.scoring import Fits

REFIT = "refit"


def prefix_scorer(
    estimator: Any,
    pool: Rows,
    test: Rows,
    metric: Metric,
    fast: bool,
    predict: bool = False,
    backwards: bool = False,
    confident: bool = False,
    preprocess: Any = None,
) -> PrefixScorer:
    """Return a fast path where `fast` allows and one applies, else the refitting scorer.

    `predict` and `confident` ask for predictions and confidences even where the metric has no use
    for them. With `backwards`, a prefix is handed over last row first, so that rows taken newest
    first arrive in time order. `preprocess` is fitted on each prefix, so sizes then share no work,
    and a fast path answers them one by one.
    """
    confident, fast = confident or metric.needs_model, fast and not metric.needs_estimator
    if preprocess is not None:
        fitter = partial(PathFitter, estimator, preprocess, fast=fast, confident=confident)
        return RefitScorer(fitter, pool, test, metric, predict, backwards)
    if path := fast and fast_path(estimator, pool, test, confident):
        return path
    finite = all(
        isinstance(rows.source, np.ndarray) and plain_numbers(rows.source) is not None
        for rows in (pool, test)
    )
    if finite and is_a_lone_tree(estimator) and not metric.needs_estimator:
        pool, test = (
            r.with_features(np.ascontiguousarray(r.features(), np.float32)) for r in (pool, test)
        )
    plain = partial(Fitter, estimator, None, finite=finite)
    return RefitScorer(plain, pool, test, metric, predict, backwards)


@dataclass(frozen=True, eq=False)
class RefitScorer:
    """`fitter` makes one for a seed."""

    fitter: Callable[[int], Fitter]
    pool: Rows
    test: Rows
    metric: Metric
    predict: bool
    backwards: bool

    @property
    def name(self) -> str:
        return REFIT

    def follow(self, order: IntArray, seed: int) -> "_Refits":
        return _Refits(self, order, self.fitter(seed))


class _Refits:
    def __init__(self, scorer: RefitScorer, order: IntArray, fitter: Fitter) -> None:
        self._scorer, self._order, self._fitter = scorer, order, fitter
        # Removing stops one size past its answer, whose model the audit then needs.
        self._last_two: dict[int, Fitted] = {}

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        return self._tried(int(sizes[0]), self._scorer.test)

    def on_pool(self, size: int, rows: IntArray) -> Fits:
        return self._tried(size, self._scorer.pool.take(rows))

    def _tried(self, size: int, rows: Rows) -> Fits:
        scorer = self._scorer
        if size not in self._last_two:
            if len(self._last_two) == 2:
                del self._last_two[next(iter(self._last_two))]
            prefix = self._order[:size][:: -1 if scorer.backwards else 1]
            self._last_two[size] = self._fitter.fit(scorer.pool.take(prefix))
        return self._last_two[size].on(rows, scorer.metric, scorer.predict)
