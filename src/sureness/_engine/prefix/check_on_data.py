"""Try a fast path against the estimator itself on a study's own rows, once, before the study.

A path can show that it solved the estimator's problem, but not that the estimator does: that may
stop far short, or lose its digits in float32. The user's model is the estimator's, so the study
then refits. The verdict rests on the data alone, and on no seed or worker.
"""

import logging
from typing import Any

import numpy as np

from sureness._core.confidences import confidences_of
from sureness._core.metrics import Metric
from sureness._core.rows import FloatArray, Rows
from sureness._core.threads import limit_threads
from sureness._engine.budget import Budget
from sureness._engine.caught import caught_warnings
from sureness._engine.fitter import Fitted, Fitter, seeded
from sureness._engine.prefix.paths import fast_path, path_of, pays_once
from sureness._engine.scoring import Fits

MOST_QUERIES, FEWEST_ROWS = 2_000, 20
# A solver's error changes with the size, so a tenth of the rows is tried too if it has this many.
SMALLER_FROM = 100
# Tuned on 567 fits of logistic regression to `benchmarks/fast_path_problems.py`, from seed 10,000
# on, so that scores stay within about 0.005. Banking77, embedded, takes half of each allowance.
MOST_CHANGED, MOST_MOVED, MOST_LOSS = 0.015, 0.015, 0.004
MOST_ERROR = 0.002  # of the label's variance


def path_holds(
    estimator: Any,
    preprocess: Any,
    rows: Rows,
    metric: Metric,
    budget: Budget,
    *,
    confident: bool = False,
    once: bool = False,
) -> bool:
    """Tell whether the estimator has a fast path that answers as it does on these rows.

    With `confident`, the study reads probabilities or decision values whatever its metric. With
    `once`, it makes only single fits, as `PathFitter` does.
    """
    path = path_of(estimator)
    if path is None or metric.needs_estimator or (once and not pays_once(estimator, rows)):
        return False
    if budget.fits is not None:  # which has no room for ours
        return False
    if len(rows) < FEWEST_ROWS:  # too few to show a difference
        return True
    order = np.random.default_rng(0).permutation(len(rows))
    held_out = min(len(rows) // 5, MOST_QUERIES)
    pool, test = rows.take(order[held_out:][: path.checked_rows]), rows.take(order[:held_out])
    confident = (confident or metric.needs_model) and rows.classes is not None
    with limit_threads(), caught_warnings():
        try:
            if preprocess is not None:
                transformer = seeded(preprocess, 0)
                pool = pool.with_features(transformer.fit_transform(pool.X))
                test = test.with_features(transformer.transform(test.X))
            return _holds(estimator, pool, test, confident)
        except Exception:  # the study's own fits will report it
            return False


def _holds(estimator: Any, pool: Rows, test: Rows, confident: bool) -> bool:
    gives_probabilities = hasattr(estimator, "predict_proba")
    # Probabilities show a solver's error long before the predictions do.
    confident = confident or (gives_probabilities and hasattr(estimator, "max_iter"))
    if (scorer := fast_path(estimator, pool, test, confident)) is None:
        return False
    prefixes, fitter = scorer.follow(np.arange(len(pool)), 0), Fitter(estimator)
    for size in [len(pool) // 10] * (len(pool) // 10 >= SMALLER_FROM) + [len(pool)]:
        if not prefixes.can_fit(size):
            continue
        with caught_warnings() as warned:
            theirs = fitter.fit(pool.take(np.arange(size)))
        if (
            theirs.error is not None
            or "ConvergenceWarning" in warned
            or not _alike(prefixes.on_test(np.array([size])), theirs, test)
        ):
            logging.getLogger("sureness").info(
                f"On this data {type(estimator).__name__} differs from its fast path, so it is "
                "refitted."
            )
            return False
    return True


def _alike(ours: Fits, theirs: Fitted, test: Rows) -> bool:
    if ours.predictions is None or not ours.fitted[0]:
        return False
    said, expected = ours.predictions[0], theirs.predictions(test)[0]
    if test.classes is None:
        our_error, error = (np.mean((each - test.truth) ** 2) for each in (said, expected))
        apart = max(abs(our_error - error), np.mean((said - expected) ** 2))
        return bool(apart <= MOST_ERROR * test.truth.var() + 1e-6 * error)
    # One row may lie on a boundary.
    if np.count_nonzero(said != expected) > max(1, MOST_CHANGED * len(test)):
        return False
    if ours.confidences is None or not ours.confidences.has_probabilities:
        return True
    wanted = confidences_of(theirs.model, test, decides=False)
    return wanted is not None and _near(
        ours.confidences.probabilities[0], wanted.probabilities[0], test
    )


def _near(ours: FloatArray, theirs: FloatArray, test: Rows) -> bool:
    own = test.truth, np.arange(len(test))
    loss = np.mean(np.log(ours[own].clip(min=1e-7) / theirs[own].clip(min=1e-7)))
    moved = np.abs(ours - theirs).sum(axis=0).mean() / 2
    return bool(moved <= MOST_MOVED and abs(loss) <= MOST_LOSS)
