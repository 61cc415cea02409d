"""Logistic regression, each size starting from the solution of the one before.

It is scikit-learn's problem, solved more closely than scikit-learn does by default. Where columns
or `C` are so large, or the signal so faint, that its solver stops far short, its model is no
optimum, and is refitted.
"""

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from sureness._core.confidences import Confidences
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.blocks import DOUBTFUL, FITTED, UNFITTABLE, Pace
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.logistic_rows import pack, packed_scores, pick_leaders
from sureness._engine.prefix.logistic_solver import empty_state, solve_sizes
from sureness._engine.prefix.protocol import PathPrefixes
from sureness._engine.scoring import Fits

# The most for the root of C, times the largest root mean square of a column.
LARGEST_SCALE = 10.0
# The least spread of the widest column, in units of `tol`. scikit-learn stops at a gradient under
# `tol`, and no gradient is larger than half that spread.
SMALLEST_SPREAD = 200
FIRST_ROWS = 64
# Packing pays for two classes and a large pool, where rows have at most this share of values.
PACKED_SHARE, PACKED_CELLS = 0.25, 200_000
# The fall of the objective, for each unit of weight, at which the solver stops to look; and the
# `relative_gap` that it must then show.
CLOSE, CLOSE_IN_FLOAT32, ROUGH = (1e-8, 1e-4), (1e-6, 1e-4), (1e-3, 1e-1)
# From this cost on, several classes are first solved roughly, to see whether a size has a chance.
WORTH_A_LOOK = 100_000
# A rough solution's miss is sure if it is by this much in the log odds.
SURE_LEAD = 0.1


class Design(NamedTuple):
    """Rows as the kernels take them."""

    values: Array
    columns: Array | None = None


def scorer_for(split: DenseSplit) -> "Logistic | None":
    estimator, names = split.estimator, split.names
    assert names is not None
    sample = split.test[:1_000]
    scale = np.sqrt(estimator.C * split.weight.mean() * np.mean(sample**2, axis=0).max())
    if scale > LARGEST_SCALE or 0 < sample.std(axis=0).max() < SMALLEST_SPREAD * estimator.tol:
        return None
    if not isinstance(given := estimator.class_weight, dict):
        return Logistic(split, np.ones(split.classes))
    factors = [given.get(name, 1.0) for name in names.tolist()]
    # Whether scikit-learn takes weights for only some classes depends on those that a size has.
    usable = given.keys() == set(names.tolist()) or (
        split.classes == 2 and given.keys() <= set(names.tolist())
    )
    if not (usable and all(isinstance(f, Real) and 0 < float(f) < 1e4 for f in factors)):
        return None
    by_code = clone(estimator).set_params(class_weight=dict(enumerate(factors)))
    return Logistic(replace(split, estimator=by_code), np.array(factors, dtype=float))


class Logistic:
    """The prefix scorer of `LogisticRegression`. `factors` are the classes' own weights."""

    name = "logistic"

    def __init__(self, split: DenseSplit, factors: FloatArray) -> None:
        self.split, self.factors = split, factors * float(split.estimator.C)
        # float32 halves the time of the products, where the user's model has no more digits either.
        self.dtype = np.dtype(np.float32 if split.values.dtype == np.float32 else np.float64)
        self.outputs = 1 if split.classes == 2 else split.classes
        self.pool: Design | None = None
        self.test = self.dense(split.test)
        few = PACKED_SHARE * split.width
        large = min(split.test.size, len(split.truth) * split.width) > PACKED_CELLS
        if self.outputs == 1 and large and np.count_nonzero(split.test[0]) <= few:
            pool, test = self._packed(split.values), self._packed(split.test)
            if max(pool.values.shape[1], test.values.shape[1]) <= few + 1:
                self.pool, self.test = pool, test

    def dense(self, features: Array) -> Design:
        """Add the intercept's column: ones, or zeros for none."""
        rows = np.empty((len(features), features.shape[1] + 1), dtype=self.dtype)
        rows[:, :-1], rows[:, -1] = features, self.split.estimator.fit_intercept
        return Design(rows)

    def _packed(self, features: Array) -> Design:
        shape = len(features), np.count_nonzero(features, axis=1).max() + 1
        values, columns = np.zeros(shape, self.dtype), np.zeros(shape, np.uint16)
        pack(np.require(features, self.dtype, ["C", "W"]), values, columns)
        values[:, -1], columns[:, -1] = self.split.estimator.fit_intercept, self.split.width
        return Design(values, columns)

    def of_pool(self, rows: IntArray) -> Design:
        chosen = self.split.positions[rows]
        if self.pool is None or self.pool.columns is None:
            return self.dense(self.split.values[chosen])
        return Design(self.pool.values.take(chosen, axis=0), self.pool.columns.take(chosen, axis=0))

    def follow(self, order: IntArray, seed: int) -> "LogisticPrefixes":
        return LogisticPrefixes(self, order)


class LogisticPrefixes(PathPrefixes):
    def __init__(self, scorer: Logistic, order: IntArray) -> None:
        super().__init__(scorer.split, order)
        self._scorer, self._pace = scorer, Pace(scorer.split)
        self._state = empty_state(scorer.outputs, scorer.split.width + 1, scorer.dtype)
        self._rows: tuple[Array, IntArray, FloatArray] | None = None
        self._columns: Array | None = None
        self._solved: tuple[list[int], Array, IntArray] | None = None

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        scorer, split = self._scorer, self.split
        width = scorer.test.values.shape[1]
        row_cost = 60 + 3 * width + scorer.outputs * (30 + width / 2)
        cost = 6000 + int(sizes[0]) * row_cost
        # Reading the test rows costs as much for one size as for several.
        count = self._pace.length(
            cost + len(split.test) * (1 + row_cost / 100), 4 * scorer.test.values.size
        )
        # Larger sizes cost more than the first.
        block = sizes[: max(1, np.count_nonzero(sizes[:count] <= 2 * sizes[0] + FIRST_ROWS))]
        if allowed_misses is None or split.confident or scorer.outputs == 1 or cost < WORTH_A_LOOK:
            return self._answer(block, scorer.test, split.confident)
        fits, sure_misses = self._fits(block, *self._solve(block, ROUGH), scorer.test, False)
        hopeless = fits.fitted & (sure_misses > allowed_misses)
        if not hopeless[0]:
            return self._answer(block[:1], scorer.test, False)
        fits = fits.of_sizes(slice(hopeless.argmin() or len(block)))
        return replace(fits, abandoned=fits.fitted)

    def on_features(self, size: int, queries: FloatArray, confident: bool) -> Fits:
        return self._answer(np.array([size]), self._scorer.dense(queries), confident)

    def _answer(self, sizes: IntArray, queries: Design, confident: bool) -> Fits:
        # The audit asks about a size that the test rows just did.
        if self._solved is not None and len(sizes) == 1 and sizes[0] in self._solved[0]:
            place = self._solved[0].index(sizes[0])
            lines, verdicts = (part[place : place + 1] for part in self._solved[1:])
        else:
            tolerance = CLOSE if self._scorer.dtype == np.float64 else CLOSE_IN_FLOAT32
            lines, verdicts = self._solve(sizes, tolerance)
            for index in np.flatnonzero(verdicts == DOUBTFUL):
                verdicts[index] = self._refit(int(sizes[index]), lines[index])
            self._solved = sizes.tolist(), lines, verdicts
        return self._fits(sizes, lines, verdicts, queries, confident)[0]

    def _solve(self, sizes: IntArray, tolerance: tuple[float, float]) -> tuple[Array, IntArray]:
        scorer, split, most = self._scorer, self.split, int(max(sizes[0], sizes[-1]))
        if self._rows is None or most > len(self._rows[1]):
            rows = self._order[: max(most * 3 // 2, FIRST_ROWS)]
            values, self._columns = scorer.of_pool(rows)
            self._rows = values, split.truth[rows], split.weight[rows]
            self._reach = float(np.einsum("ij,ij->i", values, values).max())
        lines = np.zeros((len(sizes), scorer.outputs, split.width + 1), dtype=scorer.dtype)
        verdicts = np.empty(len(sizes), dtype=np.intp)
        balanced = split.estimator.class_weight == "balanced"
        settings = scorer.factors, balanced, self._reach, *tolerance
        solve_sizes(
            self._state,
            self._rows,
            self._columns,
            np.array(sizes, np.intp),
            settings,
            lines,
            verdicts,
        )
        return lines, verdicts

    def _refit(self, size: int, lines: Array) -> int:
        """Take scikit-learn's lines where ours didn't converge, or its own may not have."""
        if (model := self.split.refit(self._order[:size])) is None:
            return UNFITTABLE
        lines[:] = 0
        places = model.classes_[-len(model.coef_) :] if len(lines) > 1 else [0]
        lines[places] = np.column_stack([model.coef_, model.intercept_])
        return FITTED

    def _fits(
        self, sizes: IntArray, lines: Array, verdicts: IntArray, queries: Design, confident: bool
    ) -> tuple[Fits, IntArray]:
        """Return the fits, and how many test rows of several classes each surely misses."""
        count, outputs, width = lines.shape
        (values, columns), flat = queries, lines.reshape(-1, width)
        scores = flat @ values.T if columns is None else packed_scores(flat, values, columns)
        scores = scores.reshape(count, outputs, -1)
        predictions = np.empty((count, len(values)), dtype=np.intp)
        present, misses = self.present(sizes), np.zeros(count, dtype=np.intp)
        truth = self.split.test_truth[
            : len(values) * (queries is self._scorer.test and outputs > 1)
        ]
        pick_leaders(scores, present, truth, SURE_LEAD, predictions, misses)
        fits = Fits(predictions, verdicts == FITTED)
        if confident:
            scores = scores if outputs > 1 else np.concatenate([0 * scores, scores], axis=1)
            fits.confidences = Confidences(self.split.in_its_dtype(scores), present)
        return fits, misses
