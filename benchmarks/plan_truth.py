"""What fresh rows of a population really score, by plain scikit-learn."""

import warnings
from functools import cache

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer

from benchmarks.plan_populations import MODELS, population

TEST_ROWS = 40_000
MOST_ROWS = 25_000
SIZES = np.unique(np.geomspace(8, MOST_ROWS, 24).astype(int))


def trained(case, folder, train):
    """Return a function that scores the model of these rows, as minus infinity if it fails."""
    (X, y, _), (_, model, scoring) = population(case[0], folder), case

    @cache
    def fitted():
        estimator = clone(MODELS[model])
        if "random_state" in estimator.get_params():  # a tree breaks its ties at random
            estimator.set_params(random_state=0)
        return estimator.fit(X[train], y[train])

    def score_on(test):
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.nan_to_num(get_scorer(scoring)(fitted(), X[test], y[test]), nan=-np.inf)
        except (ValueError, IndexError):
            return -np.inf

    return score_on


def score(case, folder, train, test):
    return trained(case, folder, train)(test)


def fresh_scores(case, folder, rows, draws, rng, among=None, reference=None):
    """Train on fresh draws, and score each on other rows. All are `among` those given.

    With `reference`, a score is the lead over the model of those rows. A draw has `MOST_ROWS` at
    most, and leaves a quarter, so a larger plan is judged by fewer rows than it asks for.
    """
    people = population(case[0], folder)
    among = np.arange(len(people.y)) if among is None else among
    rival = None if reference is None else trained(case, folder, reference)
    scores = []
    for _ in range(draws):
        train = people.sample(min(rows, MOST_ROWS, len(among) * 3 // 4), rng, among)
        test = people.sample(TEST_ROWS, rng, np.setdiff1d(among, train, assume_unique=True))
        scores.append(score(case, folder, train, test) - (rival(test) if rival else 0))
    return np.array(scores)


def score_table(case, folder):
    """Return each size's quantiles of the score, from 0.5% to 99.5%."""
    rng, shares = np.random.default_rng(0), np.arange(0.005, 1, 0.01)
    table = []
    for rows in SIZES:
        scores = fresh_scores(case, folder, rows, 100 if rows < 3_000 else 25, rng)
        table.append(np.quantile(scores.clip(min=-1e6), shares))
    return np.array(table)


def target_for(case, table, rows):
    """Return the score that 9 in 10 draws of that many rows reach; more if few of them count."""
    rows *= {"2% positives": 8, "rare blobs": 4, "Patients": 2, "sites": 2}.get(case[0], 1)
    return float(quantiles_at(table, rows)[10])


def quantiles_at(table, rows):
    return np.array([np.interp(np.log(rows), np.log(SIZES), column) for column in table.T])


def ideal_rows(table, threshold, assurance):
    """Return the fewest rows from which that share of fresh draws reaches the threshold."""
    sizes = np.geomspace(SIZES[0], SIZES[-1], 400)
    low = np.interp(np.log(sizes), np.log(SIZES), table[:, round((1 - assurance) * 100)])
    missing = np.flatnonzero(low < threshold)
    if not len(missing):
        return sizes[0]
    return None if missing[-1] == len(sizes) - 1 else sizes[missing[-1] + 1]
