"""Try a fast path against the installed estimator once, since scikit-learn changes its methods."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from sureness._engine.caught import caught_warnings
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.protocol import PathScorer

# So few rows, in such unequal classes, that any change of convention moves many predictions.
_CLASS_ROWS = (7, 3, 2)
_QUERIES = 2_000
# A query may lie on a boundary.
_MOST_DIFFERENT = 2


def agrees_with_installed(
    make: Callable[[DenseSplit], PathScorer | None], split: DenseSplit
) -> bool:
    estimator = split.estimator
    balanced = getattr(estimator, "class_weight", None) == "balanced"
    # Asking as this split will ask runs the same kernels, so nothing more is compiled.
    case = min(split.classes, len(_CLASS_ROWS)), split.weighted, split.confident, balanced
    kind: Any = type(estimator)
    return _agrees(make, kind, *case)


@cache
def _agrees(
    make: Callable[[DenseSplit], PathScorer | None],
    kind: Any,
    classes: int,
    weighted: bool,
    confident: bool,
    balanced: bool,
) -> bool:
    rng, estimator = np.random.default_rng(0), kind()
    if hasattr(estimator, "max_iter"):  # an iterative solver stops short of its own answer
        estimator.set_params(tol=1e-6)
    if balanced:
        estimator.set_params(class_weight="balanced")
    labels = np.repeat(np.arange(classes or 3), _CLASS_ROWS[: classes or 3])
    rows, queries = np.arange(len(labels)), rng.uniform(-2, 4, (_QUERIES, 2))
    values = rng.normal(size=(len(rows), 2)) + labels[:, np.newaxis]
    truth = labels if classes else rng.normal(labels)
    split = DenseSplit(
        estimator=estimator,
        values=values,
        positions=rows,
        truth=truth,
        weight=rng.uniform(0.2, 1, len(rows)) * (1 + labels) if weighted else np.ones(len(rows)),
        weighted=weighted,
        test=queries,
        test_truth=np.zeros(_QUERIES, truth.dtype),
        classes=classes,
        names=np.arange(classes) if classes else None,
        confident=confident,
    )
    with caught_warnings():
        theirs, scorer = split.refit_and_predict(rows, queries), make(split)
        if scorer is None:
            return False
        fits = scorer.follow(rows, 0).on_test(np.array([len(rows)]))
    if fits.predictions is None or theirs is None:
        return False
    agrees = np.count_nonzero(~np.isclose(fits.predictions[0], theirs, 1e-7)) <= _MOST_DIFFERENT
    if not agrees:
        logging.getLogger("sureness").info(
            f"This scikit-learn's {kind.__name__} differs from the fast path, so it is refitted."
        )
    return bool(agrees)
