"""Which estimators, with which parameters, have a fast path.

A path is taken only for the exact class, since a subclass may change anything. A parameter that
is not listed for it must have its default value. Everything else is refitted, invalid values
included, so that scikit-learn raises its own error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from numbers import Integral, Real
from typing import Any

from sureness._core.rows import Rows
from sureness._engine.prefix.dense import dense_split
from sureness._engine.prefix.protocol import PathScorer
from sureness._engine.prefix.self_check import agrees_with_installed

Check = Callable[[Any], bool]


def _one_of(*allowed: Any) -> Check:
    return lambda value: any(type(value) is type(one) and value == one for one in allowed)


def _number(low: float, high: float = 1e100, kind: type = Real) -> Check:
    return lambda value: isinstance(value, kind) and low <= value <= high  # type: ignore[operator]


def _either(*checks: Check) -> Check:
    return lambda value: any(check(value) for check in checks)


_FLAG = _one_of(True, False)
_POSITIVE = _number(1e-100)
_SEED = _either(_one_of(None), _number(0, 2**32 - 1, Integral))
_JOBS = _either(_one_of(None), _number(1, kind=Integral), _number(-1e9, -1, Integral))


@dataclass(frozen=True)
class Path:
    package: str
    scorer: str  # in this package, imported when first needed; it may decline a split with None
    parameters: dict[str, Check]
    takes_weights: bool = True
    follows_dtype: bool = True  # scikit-learn fits float32 data in float32
    widest: float = math.inf
    most_classes: float = math.inf
    most_confident_classes: float = math.inf
    most_classes_once: float = math.inf
    checked_rows: int = 10_000  # the most that `path_holds` fits


_NEIGHBORS = Path(
    "sklearn.neighbors",
    "neighbors.Neighbors",
    {
        "n_neighbors": _number(1, 100, Integral),
        "weights": _one_of("uniform", "distance"),
        "algorithm": _one_of("auto", "brute", "kd_tree", "ball_tree"),
        "leaf_size": _number(1, kind=Integral),
        "metric": _one_of("minkowski", "euclidean", "l2"),
        "p": _number(2, 2),
        "n_jobs": _JOBS,
    },
    takes_weights=False,
    follows_dtype=False,
)

# Past this width, LAPACK's blocked factorisations overtake the kernels' plain ones.
_WIDEST_COVARIANCE = 256

_PATHS = {
    "KNeighborsClassifier": _NEIGHBORS,
    "KNeighborsRegressor": _NEIGHBORS,
    "LinearDiscriminantAnalysis": Path(
        "sklearn.discriminant_analysis",
        "discriminant.Discriminant",
        {"store_covariance": _FLAG},
        takes_weights=False,
        widest=_WIDEST_COVARIANCE,
    ),
    "GaussianNB": Path(
        "sklearn.naive_bayes", "naive_bayes.NaiveBayes", {"var_smoothing": _POSITIVE}
    ),
    "LogisticRegression": Path(
        "sklearn.linear_model",
        "logistic.scorer_for",
        {
            "C": _POSITIVE,
            "tol": _number(0, 1e-4),
            "fit_intercept": _FLAG,
            "class_weight": _either(_one_of(None, "balanced"), lambda value: type(value) is dict),
            "solver": _one_of("lbfgs", "newton-cg", "newton-cholesky"),
            "max_iter": _number(100, kind=Integral),
            "random_state": _SEED,
        },
        widest=1_024,
        most_classes_once=30,  # Banking77's 77 take twice scikit-learn's time
    ),
    "Ridge": Path(
        "sklearn.linear_model",
        "least_squares.LeastSquares",
        {
            "alpha": _POSITIVE,
            "fit_intercept": _FLAG,
            "copy_X": _FLAG,
            "solver": _one_of("auto", "cholesky", "svd"),
            "random_state": _SEED,
        },
        widest=_WIDEST_COVARIANCE,
    ),
    "LinearRegression": Path(
        "sklearn.linear_model",
        "least_squares.LeastSquares",
        {"fit_intercept": _FLAG, "copy_X": _FLAG, "n_jobs": _JOBS},
        widest=_WIDEST_COVARIANCE,
    ),
    "SVC": Path(
        "sklearn.svm",
        "svm.SupportVectors",
        {
            "kernel": _one_of("linear", "rbf"),
            "C": _number(1e-6, 1e6),
            "gamma": _either(_one_of("scale", "auto"), _POSITIVE),
            "tol": _number(1e-6, 1e-3),
            "cache_size": _POSITIVE,
            "decision_function_shape": _one_of("ovr", "ovo"),
            "random_state": _SEED,
        },
        follows_dtype=False,
        most_classes=32,  # multipliers are held by pair of classes
        most_confident_classes=2,
        checked_rows=2_000,  # LIBSVM's time goes with their square
    ),
}


def fast_path(estimator: Any, pool: Rows, test: Rows, confident: bool = False) -> PathScorer | None:
    """Return the fast prefix scorer for this estimator and split, or None to refit instead."""
    path = path_of(estimator)
    if path is None or (pool.weight is not None and not path.takes_weights):
        return None
    split = dense_split(estimator, pool, test, confident)
    if split is None or split.width > path.widest or split.classes > path.most_classes:
        return None
    if confident and not 2 <= split.classes <= path.most_confident_classes:
        return None
    if path.follows_dtype and split.loses_digits_in_float32():
        return None
    module, name = path.scorer.split(".")
    make = getattr(import_module(f"{__package__}.{module}"), name)
    scorer: PathScorer | None = make(split)
    return scorer if scorer is not None and agrees_with_installed(make, split) else None


def pays_once(estimator: Any, rows: Rows) -> bool:
    """Tell whether it has a path whose one fit, with no warm start, is quicker than a refit."""
    path, classes = path_of(estimator), 0 if rows.classes is None else len(rows.classes)
    return path is not None and classes <= path.most_classes_once


def has_path(estimator: Any) -> bool:
    """Tell whether the estimator takes a fast path where its data allows one."""
    return path_of(estimator) is not None


def path_of(estimator: Any) -> Path | None:
    kind = type(estimator)
    path = _PATHS.get(kind.__name__)
    if path is None or kind is not getattr(import_module(path.package), kind.__name__):
        return None
    for name, default in _defaults(kind).items():
        check = path.parameters.get(name) or _one_of(default)
        if not check(getattr(estimator, name)):
            return None
    return path


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return kind().get_params()
