"""One model on a problem's splits. `measure` and `forecast` share its orders, seed for seed."""

import threading
import uuid
from dataclasses import dataclass, field

import numpy as np

from sureness._core.errors import FitError
from sureness._core.estimators import depends_on_row_order
from sureness._core.problem import Problem
from sureness._core.streams import FULL_POOL_STREAM, RUN_STREAM, SEED_RANGE, TIE_STREAM, stream
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitter
from sureness._engine.orders import Orders
from sureness._engine.prefix.protocol import PrefixScorer
from sureness._engine.prefix.refit import prefix_scorer
from sureness._engine.scoring import Fits, error_text, scores_of
from sureness._engine.splits import Fold, SplitPlan, make_fold

_latest = threading.local()


@dataclass(frozen=True)
class PreparedSplit:
    """What all orders of one split share. `warned` holds the warnings of its preprocessing."""

    fold: Fold
    scorer: PrefixScorer
    orders: Orders
    warned: dict[str, str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    """All that a worker needs to fit one model on prefixes of any split's pool.

    `fast` allows a fast path. `predict` asks for predictions even where the metric needs none.
    """

    name: str
    estimator: object
    preprocess: object
    problem: Problem
    splits: SplitPlan
    sampling: str
    fast: bool
    predict: bool
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def prepared(self, split: int) -> PreparedSplit:
        # A worker meets a split's runs one after another, so the last split is the one to keep.
        if getattr(_latest, "key", None) != (self.token, split):
            forget_prepared_split()
            _latest.split, _latest.key = self._prepare(split), (self.token, split)
        return _latest.split

    def run_stream(self, split: int, number: int) -> tuple[np.random.Generator, int]:
        """Return the random stream of one order of a split, and the seed for its estimator."""
        rng = stream(self.splits.seed, RUN_STREAM, split, number)
        return rng, int(rng.integers(SEED_RANGE))

    def whole_pool(self, split: int) -> Fits:
        """Fit a split's whole pool, and try it on the test rows."""
        prepared, rng = self.prepared(split), stream(self.splits.seed, FULL_POOL_STREAM, split)
        seed, order = int(rng.integers(SEED_RANGE)), np.arange(len(prepared.fold.pool))
        if self.problem.times is not None:
            order = prepared.orders.draw(rng).rows
        elif self.sampling != "file" and depends_on_row_order(self.estimator):
            rng.shuffle(order)
        return prepared.scorer.follow(order, seed).on_test(np.array([len(order)]))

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
        times = None if problem.times is None else problem.times.ranks[fold.positions]
        scorer = prefix_scorer(
            self.estimator,
            fold.pool,
            fold.test,
            problem.metric,
            self.fast,
            self.predict,
            times is not None,
        )
        orders = Orders(fold.strata, fold.groups, self.sampling, ties, times)
        return PreparedSplit(fold, scorer, orders, warned)


def forget_prepared_split() -> None:
    """Free this thread's copy of the last split."""
    _latest.__dict__.clear()
