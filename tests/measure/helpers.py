import numpy as np

import sureness


def measure(estimator, X, y, **options):
    """The paper's search alone, kept small."""
    small = {"splits": 2, "runs": 2, "random_state": 0, "fast": False, "assurance": None}
    return sureness.measure(estimator, X, y, **small | options)


def planned(estimator, X, y, **options):
    """The plan alone."""
    return sureness.measure(estimator, X, y, **{"plan_only": True, "random_state": 0} | options)


def plan_of(estimator, X, y, **options):
    return planned(estimator, X, y, **options).plan


def blobs(rows, seed=0, gap=1.6):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 3)) + gap * y[:, None], y


def held_out(result, run):
    return np.setdiff1d(np.arange(result.data.rows), result.splits[run.split].pool)
