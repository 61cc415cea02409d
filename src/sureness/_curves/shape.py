"""A measured curve as the numbers that the prior reads. None of them depends on the score's unit.

A loss is the distance from a score to the best possible one. Losses are compared by the logarithm
of their ratio to the last, and sizes by their lag: how many doublings they lie before the last.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sureness._core.estimators import last_step
from sureness._core.rows import FloatArray, IntArray

# The prior was fitted to features made with these numbers: refit it after changing any.
LAGS = np.array([1 / 3, 2 / 3, 1, 1.5, 2, 3, 4])
TRAINING_LAGS = np.array([1.0, 2.0, 3.0])
# Lines through the recent losses forget by a factor of e over this many doublings.
MEMORIES = np.array([0.4, 0.8, 1.6])
LEAST_LOSS = 0.001
CLEAR_GAIN = 0.05

ROW_WEIGHT = 10

# The first pattern that a class's name matches decides.
_MODELS = {
    "forest": r"RandomForest|ExtraTrees|Bagging",
    "boosting": r"Boost|XGB|LGBM",
    "tree": r"(Decision|Extra)Tree",
    "neighbours": r"Neighbors",
    "network": r"MLP",
    "online": r"SGD|Perceptron|PassiveAggressive",
    "discriminant": r"LinearDiscriminant|LinearRegression",
    "quadratic": r"QuadraticDiscriminant",
    "averages": r"NB$|NearestCentroid",
    "linear": r"Logistic|Ridge(?!$)|^Ridge|Lasso|ElasticNet|LinearSV",
    "kernel": r"SV[CR]$|KernelRidge|GaussianProcess",
}
_SCORES = {
    "accuracy": r"accuracy|top_k|\w+_micro",
    "recall": r"recall$",
    "balanced": r"balanced_accuracy|f1|precision|recall|jaccard|matthews",
    "ranking": r"roc_auc|average_precision",
    "log-loss": r"(neg|d2)_log_loss",
    "brier": r"(neg|d2)_brier",
    "squared": r"r2|explained_variance|neg_mean_squared",
    "absolute": r"neg_(mean|median)_absolute|neg_root|d2_absolute",
}
MODEL_FAMILIES, SCORE_FAMILIES = tuple(_MODELS), tuple(_SCORES)


def model_family(estimator: Any) -> str | None:
    """Return the family of the model inside any pipeline or search, if it has one.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> model_family(SVC()), model_family(SVC(kernel="linear"))
    ('kernel', 'linear')
    """
    model = last_step(estimator)
    name = type(model).__name__
    family = next((key for key, pattern in _MODELS.items() if re.search(pattern, name)), None)
    if family == "kernel" and str(getattr(model, "kernel", "")) == "linear":
        return "linear"
    inner = getattr(model, "estimator", None)
    return family if family or inner is None else model_family(inner)


def score_family(scoring: str) -> str | None:
    return next((key for key, pattern in _SCORES.items() if re.match(pattern, scoring)), None)


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoresBySize:
    """What the prior reads of a learning curve. Whatever is None or NaN is unknown.

    Attributes
    ----------
    scores : array of shape (draws, sizes)
        Every size has one at least. They are `paired` if each row is one draw's curve.
    training_scores : array of shape (sizes,)
        On the models' own training rows.
    test_error : float or None
        The standard error that the limited test rows give the last size's mean score. The true
        score may lie `tail_factor` times as far below.
    guess : float or None
        The score of a constant guess.
    ceiling, floor : float
        The best and the worst possible score, or infinities.
    share : float
        For the curve of one part, its share of each size's rows.
    hidden_gain : float
        What the last size clearly gains where each row counts `ROW_WEIGHT` times. That weakens a
        fixed penalty as so many times the rows would, which no score so far can show.
    """

    sizes: IntArray
    scores: FloatArray
    paired: bool = True
    training_scores: FloatArray
    test_error: float | None
    tail_factor: float = 1
    tested_rows: int | None
    tested_groups: float = math.inf
    guess: float | None
    ceiling: float
    floor: float
    model_family: str | None = None
    score_family: str | None = None
    share: float = 1
    hidden_gain: float = 0

    @cached_property
    def mean(self) -> FloatArray:
        return np.nansum(self.scores, axis=0) / np.isfinite(self.scores).sum(axis=0)

    @cached_property
    def rise_errors(self) -> FloatArray:
        """The standard error, from the draws alone, of the rise from each size to the last."""
        if self.paired:
            return _standard_errors(self.scores - self.scores[:, -1:])
        errors = _standard_errors(self.scores)
        return np.append(np.hypot(errors[:-1], errors[-1]), 0)

    @property
    def level_error(self) -> float:
        """The standard error of the last size's mean score."""
        from_draws = np.nan_to_num(_standard_errors(self.scores[:, -1:])[0])
        return math.hypot(self.test_error or 0, from_draws)


def _standard_errors(values: FloatArray) -> FloatArray:
    counts = np.isfinite(values).sum(axis=0)
    squares = np.nansum((values - np.nansum(values, axis=0) / np.maximum(counts, 1)) ** 2, axis=0)
    return np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan))


def at_last_size(score: float | None, sizes: int) -> FloatArray:
    """Return training scores of which only the last is known."""
    return np.append(np.full(sizes - 1, np.nan), np.nan if score is None else score)


class Shape(NamedTuple):
    """The `features` of a curve. A score is `top - loss`, and `loss` is the last one."""

    features: FloatArray
    top: float
    loss: float


def shape_of(curves: ScoresBySize) -> Shape:
    mean, lags = curves.mean, np.log2(curves.sizes[-1] / curves.sizes)
    top = _top(curves)
    loss = top - mean[-1]

    def relative(scores: FloatArray | float) -> FloatArray:
        return np.log(np.maximum(top - scores, 1e-6 * loss) / loss)

    rises, training = relative(mean), relative(curves.training_scores)
    trained = np.isfinite(training) & ~_is_misleading(curves, lags, loss)
    training_lags = lags[trained][::-1] if trained.any() else np.array([math.inf])
    at_training = np.exp(training[trained][::-1] if trained.any() else [math.nan]).clip(max=3)
    trend = np.interp(TRAINING_LAGS, training_lags, at_training, math.nan, math.nan)
    # A guess finds all of one class or none, which says nothing of the model.
    is_guessed = curves.score_family != "recall"
    guess = float(relative(curves.guess)) if is_guessed and curves.guess is not None else math.nan
    test_error = math.nan if curves.test_error is None else curves.test_error
    numbers = np.concatenate(
        [
            _squashed(np.interp(LAGS, lags[::-1], rises[::-1], right=math.nan) / np.sqrt(LAGS)),
            _squashed(_lines(lags, rises)),
            _squashed(np.array([guess, _roughness(lags, rises)])),
            2 * at_training[:1] - 1 if training_lags[0] < 1 else [math.nan],
            3 * (trend - at_training[0]),
            _logged(
                np.array([test_error, np.interp(1, lags[::-1], curves.rise_errors[::-1])]) / loss
            ),
            _logged(np.array([loss if curves.ceiling == 1 else math.nan])),
        ]
    )
    known = np.isfinite(numbers)
    features = np.concatenate(
        [
            np.where(known, numbers, 0),
            known,
            [np.clip(math.log2(curves.share * curves.sizes[-1]), 4, 18) / 3 - 3, min(lags[-2], 2)],
            [curves.model_family == family for family in MODEL_FAMILIES],
            [curves.score_family == family for family in SCORE_FAMILIES],
        ]
    )
    return Shape(features, top, loss)


def _top(curves: ScoresBySize) -> float:
    """Return a little more than the best score, since no loss seen doesn't mean none to come."""
    mean = curves.mean
    if curves.ceiling == 1:
        return 1 + LEAST_LOSS + 1 / (curves.tested_rows or math.inf)
    if math.isinf(curves.ceiling):
        return float(mean.max() + (max(abs(mean[-1]), np.ptp(mean[-4:])) or 1))
    return curves.ceiling + LEAST_LOSS * float(curves.ceiling - np.median(mean) or 1e-300)


def _is_misleading(curves: ScoresBySize, lags: FloatArray, loss: float) -> np.bool_:
    """Whether the training score leaves far less room than the last doubling clearly gained.

    Augmentation and dropout hold it down like that, as does a fixed penalty, which more rows
    outweigh. It then says nothing of what is left.
    """
    before, error = (np.interp(1, lags[::-1], v[::-1]) for v in (curves.mean, curves.rise_errors))
    gain = (
        curves.mean[-1] - before - 2 * np.hypot(np.nan_to_num(error), (curves.test_error or 0) / 2)
    )
    return np.bool_(
        gain > CLEAR_GAIN * loss and curves.training_scores[-1] - curves.mean[-1] < gain / 4
    )


def _lines(lags: FloatArray, rises: FloatArray) -> FloatArray:
    """Return each line's value at the last size, and its slope."""
    weights = np.exp(-np.minimum(lags / MEMORIES[:, None], 30))
    weights /= weights.sum(axis=1, keepdims=True)
    lag, rise = weights @ lags, weights @ rises
    centred = lags - lag[:, None]
    slopes = (weights * centred) @ rises / (weights * centred**2).sum(axis=1)
    return np.concatenate([2 * (rise - slopes * lag), slopes])


def _roughness(lags: FloatArray, rises: FloatArray) -> float:
    """Return how far the recent points lie from the lines between their neighbours."""
    share = (lags[1:-1] - lags[:-2]) / (lags[2:] - lags[:-2])
    misses = rises[1:-1] - (1 - share) * rises[:-2] - share * rises[2:]
    weights = np.exp(-np.minimum(lags[1:-1], 30))
    return float(np.abs(misses) @ weights / weights.sum()) if len(misses) else math.nan


def _squashed(ratios: FloatArray) -> FloatArray:
    return np.arcsinh(15 * ratios.clip(-4, 4)) / 2


def _logged(shares: FloatArray) -> FloatArray:
    return np.log(shares.clip(1e-3, 3)) / 2 + 1.5
