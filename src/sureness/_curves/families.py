"""The families of models and of scores whose curves the prior tells apart."""

import re
from typing import Any

from sureness._core.estimators import last_step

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
