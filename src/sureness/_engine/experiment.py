"""One model on a problem's splits."""

import threading
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sureness._core.errors import FitError, InputError
from sureness._core.estimators import depends_on_row_order
from sureness._core.problem import Problem
from sureness._core.streams import FULL_POOL_STREAM, RUN_STREAM, SEED_RANGE, TIE_STREAM, stream
from sureness._engine.budget import Budget
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitter
from sureness._engine.orders import Orders
from sureness._engine.own_models.command import CommandModel
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.paths import has_path
from sureness._engine.prefix.protocol import PrefixScorer
from sureness._engine.prefix.refit import prefix_scorer
from sureness._engine.scoring import error_text, known, majority_score, scores_of
from sureness._engine.splits import Fold, SplitPlan, make_fold
from sureness.criteria.base import Criterion, needs_estimator

# A split is prepared for its whole pool's score, and met again for its runs. Small ones are kept.
KEPT_CELLS = 8_000_000
THREADED_CELLS = 1_000_000


@dataclass(frozen=True)
class PreparedSplit:
    """What all orders of one split share. `warned` holds the warnings of its preprocessing."""

    fold: Fold
    scorer: PrefixScorer
    orders: Orders
    warned: dict[str, str]


class WholePool(NamedTuple):
    """The test scores of a split's whole pool, and of guessing its commonest class."""

    score: float | None
    majority_score: float | None
    error: str | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    """All that a worker needs to fit one model on prefixes of any split's pool.

    `fast` allows a fast path. `predict` and `confident` ask for predictions and confidences even
    where the metric needs none.
    """

    name: str
    estimator: object
    preprocess: object
    problem: Problem
    splits: SplitPlan
    sampling: str
    fast: bool
    predict: bool
    confident: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(
        cls,
        name: str,
        estimator: Any,
        preprocess: Any,
        problem: Problem,
        splits: SplitPlan,
        sampling: str,
        *,
        criterion: Criterion,
        budget: Budget,
        fast: bool,
        once: bool,
    ) -> "Experiment":
        """Take a fast path if it holds on these rows. With `once`, only single fits are made."""
        confident = criterion.needs_model
        checked = estimator, preprocess, problem.rows, problem.metric, budget
        fast = fast and not (needs_estimator(criterion) or budget.model_bytes)
        return cls(
            name=name,
            estimator=estimator,
            preprocess=preprocess,
            problem=problem,
            splits=splits,
            sampling=sampling,
            fast=fast and path_holds(*checked, confident=confident, once=once),
            predict=criterion.needs_predictions,
            confident=confident,
        )

    def prepared(self, split: int) -> PreparedSplit:
        slot = _slots.get(key := (self.token, split)) or _slot(key)
        with slot.lock:
            if slot.split is None:
                slot.split = self._prepare(split)
                pool, test = slot.split.fold.pool, slot.split.fold.test
                width = np.prod(getattr(pool.source, "shape", (0, 100))[1:], dtype=int)
                slot.cells = (len(pool) + len(test)) * (int(width) + 8)
            return slot.split

    @property
    def releases_gil(self) -> bool:
        """Whether nearly all its time is in kernels, arrays or a command, so threads will do."""
        if isinstance(self.estimator, CommandModel):
            return True
        source, metric = self.problem.rows.source, self.problem.metric
        large = np.prod(getattr(source, "shape", 0), dtype=float) >= THREADED_CELLS
        return bool(large and self.fast and not metric.needs_estimator and has_path(self.estimator))

    def run_stream(self, split: int, number: int) -> tuple[np.random.Generator, int]:
        """Return the random stream of one order of a split, and the seed for its estimator."""
        rng = stream(self.splits.seed, RUN_STREAM, split, number)
        return rng, int(rng.integers(SEED_RANGE))

    def whole_pool(self, split: int) -> WholePool:
        prepared, rng = self.prepared(split), stream(self.splits.seed, FULL_POOL_STREAM, split)
        seed, order = int(rng.integers(SEED_RANGE)), np.arange(len(prepared.fold.pool))
        if self.problem.times is not None:
            order = prepared.orders.draw(rng).rows
        elif self.sampling != "file" and depends_on_row_order(self.estimator):
            rng.shuffle(order)
        fold, metric = prepared.fold, self.problem.metric
        with caught_warnings():  # other fits collect the same warnings
            fits = prepared.scorer.follow(order, seed).on_test(np.array([len(order)]))
            score = known(scores_of(fits, fold.test, metric)[0])
            majority = majority_score(fold.pool, fold.test, metric)
        return WholePool(score, majority, error_text(fits.error))

    def fit_error(self, split: int, recorded: str | None) -> FitError:
        """Refit a whole pool here, to have the estimator's own error as the cause."""
        fold, metric = self.prepared(split).fold, self.problem.metric
        fits = Fitter(self.estimator).fit(fold.pool).on(fold.test, metric, self.predict)
        scores_of(fits, fold.test, metric)
        cause = error_text(fits.error) or recorded
        error = FitError(f"{self.name} could not be fitted and scored. {cause}")
        error.__cause__ = fits.error
        return error

    def _prepare(self, split: int) -> PreparedSplit:
        problem, ties = self.problem, stream(self.splits.seed, TIE_STREAM, split)
        seed = int(ties.integers(SEED_RANGE))
        with caught_warnings() as warned:
            fold = make_fold(problem, self.splits.split(problem, split), self.preprocess, seed)
        times = None if problem.times is None else problem.times.ranks[problem.own(fold.positions)]
        scorer = prefix_scorer(
            self.estimator,
            fold.pool,
            fold.test,
            problem.metric,
            self.fast,
            self.predict,
            times is not None,
            self.confident,
        )
        orders = Orders(fold.strata, fold.groups, self.sampling, ties, times)
        return PreparedSplit(fold, scorer, orders, warned)


def preprocess_by_model(preprocess: Any, names: Collection[str]) -> Mapping[str, Any]:
    """Return each compared model's, given one for all or a dict by name."""
    if not isinstance(preprocess, Mapping):
        return dict.fromkeys(names, preprocess)
    if not preprocess.keys() <= set(names):
        raise InputError(f"preprocess names models that aren't compared: {list(preprocess)}.")
    return {name: preprocess.get(name) for name in names}


@dataclass
class _Slot:
    cells: int = 0
    lock: Any = field(default_factory=threading.Lock)
    split: PreparedSplit | None = None


_slots: dict[tuple[str, int], _Slot] = {}  # which the threads of a process share
_slots_lock = threading.Lock()


def _slot(key: tuple[str, int]) -> _Slot:
    with _slots_lock:
        if key not in _slots:
            # The newest go first, since the oldest are the next to be met again.
            while sum(slot.cells for slot in _slots.values()) > KEPT_CELLS:
                _slots.popitem()
            _slots[key] = _Slot()
        return _slots[key]


def forget_prepared_splits() -> None:
    with _slots_lock:
        _slots.clear()
