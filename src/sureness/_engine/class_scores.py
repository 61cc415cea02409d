"""A fitted classifier's score for each class, whatever form it gives them in."""

from typing import Any

import numpy as np

from sureness._core.estimators import is_from, through_pipelines
from sureness._core.rows import FloatArray


def class_scores(model: Any, X: Any) -> FloatArray | None:
    """Return a probability or decision value for each row and each of `model.classes_`, if any."""
    model, X = through_pipelines(model, X)
    if not hasattr(model, "classes_"):
        return None
    classes = len(model.classes_)
    if hasattr(model, "predict_proba"):
        # Boosting that has seen one class still gives two columns.
        return np.asarray(model.predict_proba(X))[:, :classes]
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X))
    if scores.size == len(scores) and classes == 2:
        return np.column_stack([-scores, scores])
    if classes > 2 and scores.shape[1:] == (classes * (classes - 1) // 2,):
        votes = _votes(scores, classes)
        if classes > 3 or _scores_pairs(model, X, scores, votes):
            return votes
    return scores if scores.shape[1:] == (classes,) else None


def _votes(leads: FloatArray, classes: int) -> FloatArray:
    """Turn one-against-one leads into votes, with ties broken as `SVC` does for "ovr"."""
    first, second = (np.eye(classes)[each] for each in np.triu_indices(classes, 1))
    summed = leads @ (first - second)
    return (leads >= 0) @ first + (leads < 0) @ second + summed / (3 * (np.abs(summed) + 1))


def _scores_pairs(model: Any, X: Any, scores: FloatArray, votes: FloatArray) -> bool:
    """Three classes have three pairs, so a wrapper's own predictions must tell which it gave."""
    if is_from(model, "svm linear_model"):
        return getattr(model, "decision_function_shape", None) == "ovo"
    predicted, names = np.ravel(model.predict(X)), np.asarray(model.classes_)
    by_pair, by_class = (
        (names[each.argmax(axis=1)] == predicted).sum() for each in (votes, scores)
    )
    return bool(by_pair > by_class)
