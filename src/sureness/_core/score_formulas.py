"""The common scores of predictions, for many models or many resamples at once.

A new score takes a function in `FORMULAS`, whose weights may be (resamples, rows), and a pattern in
`metrics._KINDS` for what it reads and its range. A score of probabilities has its formula in
`confidences.py` or `cutoffs.py` instead. A range from 0 to 1 is bounded as a share, and another
finite top as a loss. List a share of the positive class in `metrics._ONE_CLASS`, so that its bound
counts only that class's rows. `shape._SCORES` tells the prior a score's family, and `ShownScore`
what to call it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sureness._core.rows import Array, FloatArray, Rows


def _mean(values: Array, rows: Rows) -> FloatArray:
    """Average (models, rows, ...) over its rows, by their weights."""
    if rows.weight is None:
        return values.sum(axis=1) / values.shape[1]
    weights = rows.weights.reshape(-1, len(rows), *[1] * (values.ndim - 2))
    return (values * weights).sum(axis=1) / weights.sum(axis=1)


def _over_outputs(values: FloatArray) -> FloatArray:
    return values if values.ndim == 1 else values.mean(axis=1)


def _accuracy(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    return _mean(predictions == rows.truth, rows)


def _balanced_accuracy(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    totals = rows.class_weights()
    shares = rows.weights / np.where(totals > 0, totals, 1)[:, rows.truth]
    return np.vecdot(predictions == rows.truth, shares) / np.count_nonzero(totals, axis=1)


def _one_class_share(
    predictions: Array, rows: Rows, positive: int, of_true: float, of_predicted: float
) -> FloatArray:
    """Return the hits over a mix of the true and the predicted positives, or 0 without any."""
    true, predicted = rows.truth[np.newaxis] == positive, predictions == positive
    base = of_true * _mean(true, rows) + of_predicted * _mean(predicted, rows)
    return _mean(true & predicted, rows) / np.where(base > 0, base, 1)


def _mean_class_share(
    predictions: Array, rows: Rows, positive: int, of_true: float, of_predicted: float
) -> FloatArray:
    """Return the mean of `_one_class_share` over the classes that are true or predicted."""
    assert rows.classes is not None
    said, weights = np.broadcast_arrays(predictions, rows.weights)
    width = len(rows.classes) + 1  # the first place is for an unknown class
    starts = 1 + width * np.arange(len(said))[:, np.newaxis]

    def totals(codes: Array, of: Array) -> FloatArray:
        flat = np.bincount((starts + codes).ravel(), of.ravel(), width * len(said))
        return flat.reshape(-1, width)[:, 1:].astype(np.float64)

    true, predicted = totals(rows.truth, weights), totals(said, weights)
    base = of_true * true + of_predicted * predicted
    shares = totals(rows.truth, weights * (said == rows.truth)) / np.where(base > 0, base, 1)
    return shares.sum(axis=1) / np.count_nonzero(true + predicted, axis=1)


def _r2(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    truth = rows.truth[np.newaxis]
    variance = _mean((truth - _mean(truth, rows)[:, np.newaxis]) ** 2, rows)
    variance[variance < 1e-30 * _mean(truth**2, rows)] = 0  # rounding, in a weighted mean
    error = _mean((predictions - truth) ** 2, rows)
    if variance.all():
        return _over_outputs(1 - error / variance)
    # As in scikit-learn, a constant label scores 1 if it is hit exactly and 0 otherwise.
    explained = 1 - error / np.where(variance > 0, variance, 1)
    scores = _over_outputs(np.where((variance > 0) | ~np.isfinite(error), explained, error == 0))
    return np.where(np.count_nonzero(rows.weights, axis=1) > 1, scores, np.nan)


def r2_of_a_sample(predictions: Array, rows: Rows, counts: Array, whole: Rows) -> FloatArray:
    """Estimate one model's R² on the `whole` from some of its `rows`, for each resample of them.

    A few rows' own variance is too often small, which biases their R² down. So the divisor is the
    whole's, and resamples vary about the first as the ratio does to first order (delta method).
    """
    centre = _mean(whole.truth[np.newaxis], whole)[:, np.newaxis]
    variance = _mean((whole.truth - centre) ** 2, whole)
    rows = replace(rows, weight=counts * rows.weights)
    with np.errstate(all="ignore"):
        if not (variance > 1e-30 * _mean(whole.truth[np.newaxis] ** 2, whole)).all():
            return _r2(predictions, rows, 0)
        error, spread = (_mean((each - rows.truth) ** 2, rows) for each in (predictions, centre))
        ratio = error[0] / np.where(spread[0] > 0, spread[0], np.inf)
        return _over_outputs(1 - (error - ratio * (spread - spread[0])) / variance)


def _negated_mse(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    return -_over_outputs(_mean((predictions - rows.truth) ** 2, rows))


def _negated_rmse(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    return -_over_outputs(np.sqrt(_mean((predictions - rows.truth) ** 2, rows)))


def _negated_mae(predictions: Array, rows: Rows, positive: int) -> FloatArray:
    return -_over_outputs(_mean(np.abs(predictions - rows.truth), rows))


# The third argument is the positive class's code. scikit-learn's scorer serves any other name.
FORMULAS: dict[str, Callable[[Array, Rows, int], FloatArray]] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "recall": partial(_one_class_share, of_true=1, of_predicted=0),
    "precision": partial(_one_class_share, of_true=0, of_predicted=1),
    "f1": partial(_one_class_share, of_true=0.5, of_predicted=0.5),
    "recall_macro": partial(_mean_class_share, of_true=1, of_predicted=0),
    "precision_macro": partial(_mean_class_share, of_true=0, of_predicted=1),
    "f1_macro": partial(_mean_class_share, of_true=0.5, of_predicted=0.5),
    "r2": _r2,
    "neg_mean_squared_error": _negated_mse,
    "neg_root_mean_squared_error": _negated_rmse,
    "neg_mean_absolute_error": _negated_mae,
}
