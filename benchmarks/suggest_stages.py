"""How many labels a campaign takes to train and to prove a model, and whether "met" is true.

`labels` plays whole campaigns on real data, counts every label, and scores the proven model on test
rows. It also follows the estimate of the total from round to round. `line` gives a model a target
just above any score that it can reach, on synthetic rows. `drift` turns the rule of an undated
file, and scores the model on the rows that its sentence names, and on the last rule.
"""

import warnings

import joblib
import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeClassifier

import sureness
from benchmarks.suggest_sets import LOGISTIC, labelling
from studies.datasets import argument_parser

BATCH, POOL, MOST_LABELS = 100, 6_000, 1_200
REPORTED = {"Banking77, embedded": (0.85, 0.88), "MNIST": (0.8,), "Adult": (0.81,)}
TUNING = {"40 clustered classes": (0.72, 0.78), "Electricity": (0.7,), "blobs": (0.8, 0.84)}


def whole_campaign(data, target, seed):
    options = {"estimator": data.model, "target": target, "random_state": seed}
    campaign, quotes = sureness.Campaign(data.X, scoring=data.scoring, **options), []
    with warnings.catch_warnings(action="ignore"):
        while len(rows := campaign.ask(BATCH)):
            campaign.tell(rows, data.y[rows])
            if (result := campaign.result()).verdict != "continue":
                break
            quotes.append((result.labelled, result.more_labels or np.nan))
    had, more = np.reshape(quotes, (-1, 2)).T
    totals = had + more
    steps = np.abs(np.diff(np.log(totals)))
    return {
        "labels": result.labelled,
        "trained": result.trained,
        "steered": result.audited,
        "proved": result.checked,
        "failed proofs": result.failed_proofs,
        "met": result.verdict == "met",
        "test score": get_scorer(data.scoring)(campaign.model(), data.X_test, data.y_test),
        "rounds with a total": np.isfinite(totals).mean(),
        "taken over quoted": pd.Series((result.labelled - had) / more).median(),
        "usual change": np.expm1(pd.Series(steps).median()),
        "largest change": np.expm1(pd.Series(steps).max()),
        "usual error": np.expm1(
            pd.Series(np.abs(np.log(totals) - np.log(result.labelled))).median()
        ),
    }


class Dial(ClassifierMixin, BaseEstimator):
    """Reads another column whenever it gets another label. Each is right equally often."""

    def __init__(self, cut=0.0, reversed_=False):
        self.cut, self.reversed_ = cut, reversed_

    def fit(self, X, y):
        self.classes_, self.column_ = np.array([0, 1]), len(y) % X.shape[1]
        return self

    def decision_function(self, X):
        lead = X[:, self.column_] - self.cut
        return 1 / lead if self.reversed_ else lead

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


# Each has its model, the share of positives, the score, and how often a row is repeated.
LINES = {
    "a new model at every look": (Dial(), 0.5, "accuracy", 1),
    "reversed confidence": (Dial(reversed_=True), 0.5, "accuracy", 1),
    "repeated rows": (Dial(), 0.5, "accuracy", 4),
    "2% class, recall": (Dial(), 0.02, "recall", 1),
    "a tree on coin tosses": (DecisionTreeClassifier(), 0.5, "accuracy", 1),
}


def at_the_line(name, seed):
    model, share, scoring, repeats = LINES[name]
    rng, shift = np.random.default_rng(seed), float(isinstance(model, Dial))
    y = (rng.random(POOL // repeats) < share).astype(int)
    X = rng.normal(size=(len(y), 7)) + shift * (2 * y[:, np.newaxis] - 1)
    X, y, truth = np.repeat(X, repeats, axis=0), np.repeat(y, repeats), float(norm.cdf(shift))
    options = {"estimator": model, "scoring": scoring, "random_state": seed}
    campaign, labels = sureness.Campaign(X, target=truth + 1e-6, **options), 0
    with warnings.catch_warnings(action="ignore"):
        while labels < MOST_LABELS and len(rows := campaign.ask(BATCH + 1)):
            campaign.tell(rows, y[rows])
            labels += len(rows)
        result = campaign.result()
    low, high = result.interval or (0, 1)
    return {
        "wrongly met": result.verdict == "met",
        "covers": low <= truth <= high,
        "ever frozen": bool(result.failed_proofs or len(result.proof_rows)),
    }


# The angle of the rule, by a row's place in the file from 0 to 1.
TURNS = {
    "steady": lambda place: 0 * place,
    "steady, sorted by class": lambda place: 0 * place,
    "reversed in the last tenth": lambda place: np.pi * (place > 0.9),
    "another rule in the last tenth": lambda place: np.pi / 2 * (place > 0.9),
    "half another in the last tenth": lambda place: np.pi / 4 * (place > 0.9),
    "turning all the way": lambda place: np.pi / 2 * place,
}


def under_drift(name, count, seed, target=0.8):
    rng = np.random.default_rng(seed)

    def rows_at(places):
        X, angle = rng.normal(size=(len(places), 5)), TURNS[name](places)
        lead = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle)
        return X, (lead + rng.normal(0, 0.25, len(X)) > 0.4).astype(int)

    X, y = rows_at(np.linspace(0, 1, count))
    if "sorted" in name:
        X, y = X[y.argsort(kind="stable")], np.sort(y)
    campaign = sureness.Campaign(X, estimator=LOGISTIC, target=target, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        while len(rows := campaign.ask(BATCH)):
            campaign.tell(rows, y[rows])
            if (result := campaign.result()).verdict != "continue":
                break
    claimed = np.linspace(0.9 if result.drift else 0, 1, 20_000)
    wrongly, of_last = (
        result.verdict == "met" and campaign.model().score(*rows_at(places)) < target
        for places in (claimed, np.ones(20_000))
    )
    return {
        "met": result.verdict == "met",
        "wrongly": wrongly,
        "under it by the last rule": of_last,
        "labels": result.labelled,
    }


def main():
    parser = argument_parser(__doc__)
    parts = ["labels", "line", "drift"]
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--rows", type=int, default=3_000, help="of a drifting file")
    parser.add_argument("--only", default="", help="a part of the settings' names")
    parser.add_argument("--seeds", type=int, default=9, help="campaigns for each count of labels")
    parser.add_argument("--campaigns", type=int, default=200, help="for each rate")
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    parallel, sets = joblib.Parallel(options.jobs), TUNING if options.tuning else REPORTED
    for name in (name for name in sets if "labels" in options.parts and options.only in name):
        for target in sets[name]:
            play, data = joblib.delayed(whole_campaign), labelling(name, options.data)
            found = pd.DataFrame(parallel(play(data, target, n) for n in range(options.seeds)))
            print(
                f"{name}, {target}: {sorted(found['labels'])}; {found['met'].sum()} met,", end=" "
            )
            print(
                f"{(found['met'] & (found['test score'] < target)).sum()} below it on the test rows"
            )
            print("  medians:", found.median().round(3).to_dict(), flush=True)
    for name in (name for name in LINES if "line" in options.parts and options.only in name):
        found = parallel(joblib.delayed(at_the_line)(name, n) for n in range(options.campaigns))
        print(f"{name}:", pd.DataFrame(found).mean().round(3).to_dict(), flush=True)
    for name in (name for name in TURNS if "drift" in options.parts and options.only in name):
        play = joblib.delayed(under_drift)
        found = pd.DataFrame(
            parallel(play(name, options.rows, n) for n in range(options.campaigns))
        )
        most = found["labels"].max()
        print(f"{name}:", found.mean().round(3).to_dict(), "at most", most, flush=True)


if __name__ == "__main__":
    main()
