"""Probabilities and decision values: reading a model's, and scoring those of many at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import permutations
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from sureness._core.checks import is_a
from sureness._core.estimators import is_from, last_step
from sureness._core.relabelled import NEVER, class_places
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows


@dataclass(frozen=True, eq=False)
class Confidences:
    """`values` are (models, classes, rows), and mean nothing for a class that is not `present`.

    They are probabilities, or up to a constant their logarithms if `logarithmic`. With `decides`
    they are decision values, which are all that a model without `has_probabilities` gives.
    """

    values: FloatArray
    present: BoolArray
    logarithmic: bool = True
    decides: bool = True
    has_probabilities: bool = True

    def of_models(self, chosen: Any) -> "Confidences":
        return replace(self, values=self.values[chosen], present=self.present[chosen])

    def of_rows(self, chosen: IntArray) -> "Confidences":
        return replace(self, values=self.values[:, :, chosen])

    @cached_property
    def probabilities(self) -> FloatArray:
        if not self.has_probabilities:
            raise AttributeError("The model has no predict_proba.")
        if not self.logarithmic:
            return self.values
        logs = np.where(self.present[:, :, np.newaxis], self.values, -np.inf)
        # As naive Bayes has it, since rounding decides which probabilities tie at 1.
        return np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))

    @cached_property
    def decisions(self) -> FloatArray:
        """The decision values. Two classes get opposite ones, and a class not present the least."""
        present = self.present[:, :, np.newaxis]
        middle = np.where(present, self.values, 0).sum(axis=1, keepdims=True) / 2
        are_two = present.sum(axis=1, keepdims=True) == 2
        return np.where(present, self.values - are_two * middle, NEVER)

    def ranking(self, positive: int) -> FloatArray:
        """Return what a scorer would rank the rows of two classes by."""
        if self.decides:
            return self.values[:, positive] - self.values[:, 1 - positive]
        return self.probabilities[:, positive]


class ConfidentModel(ClassifierMixin, BaseEstimator):
    """Answers as a classifier does, from what `ask(X)` says of one model. `like` is any answer."""

    def __init__(self, ask: Callable[[Any], Confidences], like: Confidences, names: Array) -> None:
        self.ask, self.like, self.names = ask, like, names

    @property
    def classes_(self) -> Array:
        return self.names[self.like.present[0]]

    @available_if(lambda self: self.like.has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        return self.ask(X).probabilities[0, self.like.present[0]].T

    @available_if(lambda self: self.like.decides)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> FloatArray:
        values = self.ask(X).values[0, self.like.present[0]]
        return values[1] - values[0] if len(values) == 2 else values.T


def _ranked(ranking: FloatArray, hit: BoolArray, rows: Rows) -> tuple[FloatArray, FloatArray]:
    """Return the running weights of hits and of others from the top, with ties taken together."""
    order, weights = (-ranking).argsort(axis=1), rows.weights
    # There are several models or several resamples, never both.
    weights = weights[:, order].reshape(-1, len(rows))
    hits = weights * hit[order]
    others = weights - hits
    ordered = np.take_along_axis(ranking, order, axis=1)
    sums = np.stack([hits, others]).cumsum(axis=2)
    tied = ordered[:, :-1] == ordered[:, 1:]
    if tied.any():
        np.copyto(sums[:, :, :-1], np.inf, where=tied)
        sums = np.minimum.accumulate(sums[:, :, ::-1], axis=2)[:, :, ::-1]
    return sums[0], sums[1]


def _area(ranking: FloatArray, hit: BoolArray, rows: Rows) -> FloatArray:
    hits, others = _ranked(ranking, hit, rows)
    twice = ((others[:, 1:] - others[:, :-1]) * (hits[:, 1:] + hits[:, :-1])).sum(axis=1)
    return (twice + others[:, 0] * hits[:, 0]) / (2 * hits[:, -1] * others[:, -1])


def _roc_auc(said: Confidences, rows: Rows, positive: int) -> FloatArray:
    return _area(said.ranking(positive), rows.truth == positive, rows)


def _precision(ranking: FloatArray, hit: BoolArray, rows: Rows) -> FloatArray:
    hits, others = _ranked(ranking, hit, rows)
    precision = hits / np.maximum(hits + others, 1e-300)
    return (np.diff(hits, prepend=0) * precision).sum(axis=1) / hits[:, -1]


def _average_precision(said: Confidences, rows: Rows, positive: int) -> FloatArray:
    return _precision(said.ranking(positive), rows.truth == positive, rows)


def _present(rows: Rows) -> tuple[list[int], FloatArray]:
    """Return the classes that have a ranking to score, and each class's weight by resample."""
    totals = rows.class_weights().T
    if len(labels := np.flatnonzero(totals.any(axis=1))) < 2:
        raise ValueError("The rows to score are of one class, so there is no ranking.")
    return labels.tolist(), totals


def _average(areas: list[FloatArray], weights: Array) -> FloatArray:
    return np.where(weights > 0, areas * weights, 0).sum(axis=0) / weights.sum(axis=0)


def _roc_auc_ovr(
    said: Confidences, rows: Rows, positive: int, weighted: bool = False
) -> FloatArray:
    labels, totals = _present(rows)
    areas = [_area(said.probabilities[:, label], rows.truth == label, rows) for label in labels]
    return _average(areas, totals[labels] if weighted else totals[labels] > 0)


def _roc_auc_ovo(
    said: Confidences, rows: Rows, positive: int, weighted: bool = False
) -> FloatArray:
    (labels, totals), areas, weights = _present(rows), [], []
    for label, other in permutations(labels, 2):
        chosen = np.flatnonzero((rows.truth == label) | (rows.truth == other))
        pair, both = rows.take(chosen), totals[[label, other]]
        areas.append(_area(said.probabilities[:, label, chosen], pair.truth == label, pair))
        weights.append(both.all(axis=0) * (both.sum(axis=0) if weighted else 1.0))
    return _average(areas, np.array(weights))


def _mean_average_precision(said: Confidences, rows: Rows, positive: int) -> FloatArray:
    values, (labels, totals) = (
        said.decisions if said.decides else said.probabilities,
        _present(rows),
    )
    each = [_precision(values[:, label], rows.truth == label, rows) for label in labels]
    return _average(each, totals[labels] > 0)


def _negated_log_loss(said: Confidences, rows: Rows, positive: int) -> FloatArray:
    own, weights = said.probabilities[:, rows.truth, np.arange(len(rows))], rows.weights
    least = np.finfo(own.dtype).eps
    return np.vecdot(np.log(own.clip(least, 1 - least)), weights) / weights.sum(axis=1)


def _negated_brier(said: Confidences, rows: Rows, positive: int) -> FloatArray:
    errors, weights = said.probabilities[:, positive] - (rows.truth == positive), rows.weights
    return -np.vecdot(errors**2, weights) / weights.sum(axis=1)


QuickScore = Callable[[Confidences, Rows, int], FloatArray]
_OF_TWO: dict[str, QuickScore] = {
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
    "neg_log_loss": _negated_log_loss,
    "neg_brier_score": _negated_brier,
}
_OF_MORE: dict[str, QuickScore] = {
    "roc_auc_ovr": _roc_auc_ovr,
    "roc_auc_ovr_weighted": partial(_roc_auc_ovr, weighted=True),
    "roc_auc_ovo": _roc_auc_ovo,
    "roc_auc_ovo_weighted": partial(_roc_auc_ovo, weighted=True),
    "average_precision": _mean_average_precision,
    "neg_log_loss": _negated_log_loss,
}
# These read decision values where a model has them.
RANKINGS = ("roc_auc", "average_precision")


def quick_score(name: str, classes: int) -> QuickScore | None:
    """Return a scorer's own formula, which also takes a model or rows that lack a class."""
    return (_OF_TWO if classes == 2 else _OF_MORE if classes > 2 else {}).get(name)


def class_scores(model: Any, X: Any, decides: bool = False) -> FloatArray | None:
    """Return a probability or decision value for each row and each of `model.classes_`, if any.

    Probabilities come first, unless it `decides`. Two classes get opposite decision values.
    """
    if not hasattr(model, "classes_"):
        return None
    classes = len(model.classes_)
    if hasattr(model, "predict_proba") and not decides:
        # Boosting that has seen one class still gives two columns.
        return np.asarray(model.predict_proba(X))[:, :classes]
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X))
    if scores.size == len(scores) and classes == 2:
        return np.column_stack([-scores, scores])
    if classes > 2 and scores.shape[1:] == (classes * (classes - 1) // 2,):
        votes = pair_votes(scores, classes)
        if classes > 3 or _scores_pairs(model, X, scores, votes):
            return votes
    return scores if scores.shape[1:] == (classes,) else None


def pair_votes(leads: FloatArray, classes: int) -> FloatArray:
    """Turn one-against-one leads into votes, with ties broken as `SVC` does for "ovr"."""
    first, second = (np.eye(classes)[each] for each in np.triu_indices(classes, 1))
    summed = leads @ (first - second)
    return (leads >= 0) @ first + (leads < 0) @ second + summed / (3 * (np.abs(summed) + 1))


def _scores_pairs(model: Any, X: Any, scores: FloatArray, votes: FloatArray) -> bool:
    """Three classes have three pairs, so a wrapper's own predictions must tell which it gave."""
    if is_a(last := last_step(model), "sklearn.svm", "SVC") or is_from(last, "svm linear_model"):
        return getattr(last, "decision_function_shape", None) == "ovo"
    predicted, names = np.ravel(model.predict(X)), np.asarray(model.classes_)
    by_pair, by_class = (
        (names[each.argmax(axis=1)] == predicted).sum() for each in (votes, scores)
    )
    return bool(by_pair > by_class)


def confidences_of(model: Any, rows: Rows, decides: bool) -> Confidences | None:
    """Return a model's probabilities among all classes of the rows, if they are finite.

    With `decides`, its decision values come first.
    """
    assert rows.classes is not None
    decides = decides and hasattr(model, "decision_function")
    known = np.asarray(getattr(model, "classes_", ()))
    if not (decides or hasattr(model, "predict_proba")) or known.ndim != 1 or not known.size:
        return None
    places = class_places(known, rows.classes)
    if places is None or (scores := class_scores(model, rows.X, decides)) is None:
        return None
    if scores.shape != (len(rows), len(known)) or not np.isfinite(scores).all():
        return None
    values = np.zeros((1, len(rows.classes), len(rows)), np.result_type(scores, np.float32))
    present = np.zeros((1, len(rows.classes)), dtype=bool)
    # Of two opposite values, a ranking reads the difference.
    values[0, places], present[0, places] = scores.T / (1 + (decides and len(known) == 2)), True
    return Confidences(values, present, decides, decides, has_probabilities=not decides)
