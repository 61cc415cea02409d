"""Fits of subsets of the pool, preprocessing included, counted against the budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from sureness._core.estimators import fits_in_threads
from sureness._core.rows import IntArray, Rows
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitted, Fitter
from sureness._select.matrix_svc import with_matrix_svc

REMEMBERED_FITS = 4
# On fewer rows, a fit is mostly Python.
THREADED_ROWS = 2_000

Judged = TypeVar("Judged")


class OutOfBudget(Exception):
    """Ends a search from wherever it is; the validator holds the best subset so far."""


class SubsetFitter:
    """Fits subsets of the pool, given as positions in it.

    `estimator` is the user's, and `base` fits one that answers alike. `reserved` fits of the budget
    are kept for later work that can't be refused.
    """

    def __init__(self, base: Fitter, pool: Rows, engine: Engine, reserved: int) -> None:
        self.estimator, self.pool, self.budget = base.estimator, pool, engine.budget
        self.base = Fitter(with_matrix_svc(base.estimator), base.preprocess, base.seed)
        self.fits, self.workers, self._caught = 0, engine.workers, engine.caught
        self.in_threads = len(pool) >= THREADED_ROWS and fits_in_threads(base.estimator)
        self.ran_out = False
        self.deadline = engine.deadline
        self.most_fits, self.reserved = self.budget.most_fits, reserved
        self._latest: dict[bytes, Fitted] = {}

    def fit(self, subset: IntArray, *, charged: bool = True) -> Fitted:
        """Fit the subset, unless that was just done. Only a `charged` fit can be refused."""
        key = subset.tobytes()
        if key not in self._latest:
            if charged:
                self.require()
            self.fits += 1
            self.remember(subset, self.base.fit(self.pool.take(subset)))
        return self._latest[key]

    def judge_each(
        self, subsets: Sequence[IntArray], judge: Callable[[IntArray, Fitted], Judged]
    ) -> list[Judged]:
        """Fit and judge some different subsets, side by side where that pays."""
        known = {key: self._latest.get(key) for key in map(np.ndarray.tobytes, subsets)}

        def charged(subset: IntArray) -> IntArray:
            if known[subset.tobytes()] is None:
                self.require()
                self.fits += 1
            return subset

        def work(subset: IntArray) -> tuple[IntArray, Fitted, Judged, dict[str, str]]:
            with caught_warnings() as warned:
                fitted = known[subset.tobytes()] or self.base.fit(self.pool.take(subset))
                return subset, fitted, judge(subset, fitted), warned

        verdicts = []
        spread = self.workers.ahead if self.in_threads and len(subsets) > 1 else map
        for subset, fitted, verdict, warned in spread(work, map(charged, subsets)):
            if known[subset.tobytes()] is None:
                self.remember(subset, fitted)
            self._caught.update(warned)
            verdicts.append(verdict)
        return verdicts

    def remember(self, subset: IntArray, fitted: Fitted) -> None:
        self._latest.pop(subset.tobytes(), None)
        if len(self._latest) == REMEMBERED_FITS:
            del self._latest[next(iter(self._latest))]
        self._latest[subset.tobytes()] = fitted

    def require(self, fits: int = 1) -> None:
        """Raise `OutOfBudget` if the time is over, or that many more fits are too many."""
        if self.fits + self.reserved + fits > self.most_fits or time.time() > self.deadline:
            self.ran_out = True
            raise OutOfBudget

    @contextmanager
    def at_most(self, share: float) -> Iterator[None]:
        """Let a block spend a share of the budget that is left, and leave it quietly after that."""
        deadline, most_fits, now = self.deadline, self.most_fits, time.time()
        self.deadline = now + (deadline - now) * share
        taken = self.fits + self.reserved
        self.most_fits = taken + (most_fits - taken) * share
        try:
            yield
        except OutOfBudget:
            pass
        finally:
            self.deadline, self.most_fits = deadline, most_fits
