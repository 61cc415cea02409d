"""The loop that one would write with scikit-learn alone, run over a study's own orders."""

import time
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from threadpoolctl import threadpool_limits

import sureness
from sureness._engine.scan import schedule


def timed(function, *arguments, clock=time.process_time, **options):
    """Return a call's result and its seconds, on one thread and without its warnings."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = clock()
        result = function(*arguments, **options)
        return result, clock() - started


def plain_search(model, X, y, order, X_test, y_test, sizes, threshold, scorer):
    """Return the first size that reaches the threshold, or None, and the number of fits."""
    for fits, size in enumerate(sizes, start=1):
        rows = order[:size]
        try:
            score = scorer(model.fit(X[rows], y[rows]), X_test, y_test)
        except (ValueError, IndexError):  # too few rows or classes
            continue
        if score >= threshold - 1e-12:
            return size, fits
    return None, len(sizes)


@dataclass(frozen=True)
class PlainSample:
    """The plain loop on some of a study's runs.

    `seconds` is its time for the whole study: the sample's time per fit, times the fits of all
    runs. It leaves out the full-pool scores and the audits, which `measure` also does.
    """

    runs: int
    agreeing: int
    seconds: float


def replay(result, estimator, X, y, options, runs):
    """Repeat some runs of `measure(estimator, X, y, **options)`, evenly spread over length."""
    # A study that starts at the whole pool and always passes returns each run's whole order.
    dummy = DummyClassifier() if is_classifier(estimator) else DummyRegressor()
    whole = options | {"target": lambda model, truth, predicted: True, "min_rows": 1.0}
    orders, _ = timed(sureness.measure, dummy, X, y, assurance=None, **whole)

    by_length = np.argsort([run.fits for run in result.runs], kind="stable")
    chosen = np.unique(by_length[((np.arange(runs) + 0.5) * len(by_length) / runs).astype(int)])
    agreeing = fits = seconds = 0
    for index in chosen:
        run, order = result.runs[index], orders.runs[index].subset
        test = options.get("test") or (np.delete(X, order, axis=0), np.delete(y, order))
        model = clone(estimator)
        if "random_state" in model.get_params():
            model.set_params(random_state=run.seed)
        sizes = schedule(
            len(order), options.get("step"), None, len(result.data.classes) or 2, False
        )
        scorer = check_scoring(model, options.get("scoring"))
        (size, count), spent = timed(
            plain_search, model, X, y, order, *test, sizes, result.thresholds[run.split], scorer
        )
        agreeing, fits, seconds = agreeing + (size == run.rows), fits + count, seconds + spent
    return PlainSample(len(chosen), agreeing, seconds / fits * sum(run.fits for run in result.runs))
