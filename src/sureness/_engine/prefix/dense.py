"""One split as the fast paths see it: finite numbers in a dense table."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.utils.multiclass import type_of_target

from sureness._core.containers import as_pandas, column_names
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.caught import caught_warnings

# Squared distances must fit in float32, which screens neighbours and holds SVM kernels.
LARGEST_VALUE = 1e15
# scikit-learn's estimators each have their own treatment of weights at or near zero.
SMALLEST_WEIGHT = 1e-7
FAR_OFF = 100  # standard deviations


@dataclass(frozen=True, eq=False)
class DenseSplit:
    """A pool and its test rows. The pool stays in `values`, and is read a few rows at a time.

    Attributes
    ----------
    values, positions
        Pool row `i` is `values[positions[i]]`, in the user's dtype.
    truth, test_truth
        Class codes, or floats for regression.
    classes
        How many classes the data set has; 0 for regression.
    names
        Those classes, as the user named them.
    confident
        Whether answers come with their confidences.
    in_float32
        Whether the pool and the test rows both are.
    """

    estimator: Any
    values: Array
    positions: IntArray
    truth: Array
    weight: FloatArray
    weighted: bool
    test: FloatArray
    test_truth: Array
    classes: int
    names: Array | None
    confident: bool = False
    in_float32: bool = False

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def loses_digits_in_float32(self) -> bool:
        """Tell whether a float32 column lies so far from zero that rounding shapes its moments."""
        if self.values.dtype != np.float32:
            return False
        spread = self.test.std(axis=0)
        return bool(((spread > 0) & (np.abs(self.test.mean(axis=0)) > FAR_OFF * spread)).any())

    def in_its_dtype(self, scores: Array) -> Array:
        """Give class scores the dtype of the estimator's probabilities.

        That decides which of them tie at 1, and where the log loss clips those near 0.
        """
        kind: Any = type(self.estimator)
        narrow = self.in_float32 and _keeps_float32(kind)
        return scores.astype(np.float32 if narrow else np.float64, copy=False)

    def features(self, rows: IntArray) -> FloatArray:
        """Return pool rows as a fresh C-ordered float64 array."""
        values, chosen = self.values, self.positions[rows]
        # `take` is quicker, but would first copy a whole array that is in another order.
        taken = values.take(chosen, axis=0) if values.flags.c_contiguous else values[chosen]
        return np.ascontiguousarray(taken, dtype=np.float64)

    def refit(self, rows: IntArray) -> Any:
        """Return scikit-learn's own model of these pool rows, or None where it raises.

        The model predicts in the form of `truth`.
        """
        weights = {"sample_weight": self.weight[rows]} if self.weighted else {}
        features = self.values[self.positions[rows]]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            try:
                return clone(self.estimator).fit(features, self.truth[rows], **weights)
            except (ValueError, IndexError):  # LDA raises the latter where nothing varies
                return None

    def refit_and_predict(
        self, rows: IntArray, queries: Array, scores: FloatArray | None = None
    ) -> Array | None:
        """Return scikit-learn's own predictions, or None where it can't fit.

        `scores`, as (classes, queries), are filled with its log probabilities up to a constant.
        """
        if self.values.dtype == np.float32:
            queries = queries.astype(np.float32)
        with caught_warnings():
            model = self.refit(rows)
            if model is not None and scores is not None:
                found = (
                    getattr(model, "predict_joint_log_proba", None) or model.decision_function
                )(queries)
                scores[model.classes_] = (
                    found.T if found.ndim == 2 else [0 * found, found][-len(model.classes_) :]
                )
            return None if model is None else model.predict(queries)

    def first_sizes(self, order: IntArray) -> IntArray:
        """Return the size from which each class has a row, looking no further than needed."""
        firsts, end = np.full(self.classes, len(order) + 1), 0
        while end < len(order) and firsts.max(initial=0) > len(order):
            end = min(8 * max(end, self.classes), len(order))
            firsts[self.truth[order[:end]][::-1]] = np.arange(end, 0, -1)
        return firsts


@cache
def _keeps_float32(kind: Any) -> bool:
    """Which estimators do has changed with scikit-learn's versions."""
    X = np.arange(4, dtype=np.float32)[:, np.newaxis]
    return bool(kind().fit(X, [0, 0, 1, 1]).predict_proba(X).dtype == np.float32)


def dense_split(
    estimator: Any, pool: Rows, test: Rows, confident: bool = False
) -> DenseSplit | None:
    """Return the split in dense form, or None if it holds anything but plain finite numbers."""
    if not (len(pool) and len(test) and _targets_suit(estimator, pool)):
        return None
    if pool.weight is not None and not SMALLEST_WEIGHT <= pool.weight.min() < np.inf:
        return None
    values = plain_numbers(pool.source)
    if values is None:
        return None
    test_values: Array | None = values
    if test.source is not pool.source:
        test_values = (
            plain_numbers(test.source)
            if column_names(pool.source) == column_names(test.source)
            else None
        )
    if test_values is None or test_values.shape[1] != values.shape[1]:
        return None
    if test.positions is not None:
        test_values = test_values[test.positions]
    kind = np.float64 if pool.classes is None else np.intp
    # Kernels are compiled for writeable arrays, and a worker's shared ones are read-only: copy.
    return DenseSplit(
        estimator=estimator,
        values=values,
        positions=np.arange(len(pool)) if pool.positions is None else pool.positions,
        truth=np.array(pool.truth, dtype=kind),
        weight=np.ones(len(pool)) if pool.weight is None else np.array(pool.weight, dtype=float),
        weighted=pool.weight is not None,
        test=np.require(np.asarray(test_values), np.float64, ["C", "W"]),
        test_truth=np.array(test.truth, dtype=kind),
        classes=0 if pool.classes is None else len(pool.classes),
        names=pool.classes,
        confident=confident,
        in_float32=values.dtype == test_values.dtype == np.float32,
    )


def _targets_suit(estimator: Any, pool: Rows) -> bool:
    if pool.y.ndim != 1 or is_classifier(estimator) != (pool.classes is not None):
        return False
    if pool.classes is None:
        return bool(np.abs(pool.truth).max() <= LARGEST_VALUE)
    if pool.classes.dtype.kind in "biuU" or isinstance(pool.classes[0], str):
        return True
    try:
        return type_of_target(pool.classes) in ("binary", "multiclass")
    except (TypeError, ValueError):
        return False


def plain_numbers(source: Any) -> Array | None:
    source = as_pandas(source)
    if (names := column_names(source)) is not None:
        if len({type(name) for name in names}) > 1 or len(set(names)) < len(names):
            return None  # scikit-learn has its own opinion of such column names
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in source.dtypes):
            return None
        source = source.to_numpy(dtype=np.result_type(*set(source.dtypes), bool))
    if type(source) not in (np.ndarray, np.memmap) or source.ndim != 2 or not source.size:
        return None
    if source.dtype.kind not in "biu" and source.dtype not in (np.float32, np.float64):
        return None
    # NaN fails both comparisons.
    in_range = float(source.min()) >= -LARGEST_VALUE and float(source.max()) <= LARGEST_VALUE
    return np.asarray(source) if in_range else None
