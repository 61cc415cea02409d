"""Whether the verdicts of `suggest` are true, for a user who looks after every batch.

Each campaign draws a new pool from a known population, and every round's model is also scored on
20,000 new rows. The batches don't depend on the target, so one campaign serves every target.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sureness

POOL, NEW, SIZE, ROUNDS, AUDIT = 3_000, 20_000, 100, 16, 0.3
# Targets lie this far below the best true score of a campaign; the first is never truly met.
MARGINS = (-0.002, 0.01, 0.03, 0.05, 0.1)


def classes(count, **options):
    options = {"n_informative": 6, "n_clusters_per_class": 1, "random_state": 1} | options
    return datasets.make_classification(10 * NEW, 10, n_classes=count, **options)


def rents():
    X, y = datasets.make_friedman1(10 * NEW, 6, random_state=0)
    return X, y + np.random.default_rng(0).standard_t(5, len(y))


SETTINGS = {
    "2 classes, accuracy": (lambda: classes(2, flip_y=0.2), LogisticRegression(), "accuracy"),
    "5 classes, a tree": (lambda: classes(5), DecisionTreeClassifier(random_state=0), "accuracy"),
    "10% positives, F1": (lambda: classes(2, weights=[0.9]), GaussianNB(), "f1"),
    "10% positives, ROC AUC": (lambda: classes(2, weights=[0.9]), GaussianNB(), "roc_auc"),
    "3% positives, balanced": (
        lambda: classes(2, weights=[0.97], flip_y=0),
        GaussianNB(),
        "balanced_accuracy",
    ),
    "a number, R²": (rents, Ridge(), "r2"),
}


def campaign(X, truth, model, scoring, seed):
    """Return each round's audit labels, lower end, true score, and whether it levelled off."""
    rows = np.random.default_rng(seed).permutation(len(truth))
    (X, new_X), (truth, new_y) = ((a[rows[:POOL]], a[rows[-NEW:]]) for a in (X, truth))
    y, audit_rows, order, lines = np.full(POOL, np.nan), (), [], []
    options = {"size": SIZE, "audit": AUDIT, "scoring": scoring, "random_state": seed}
    for _ in range(ROUNDS):
        with warnings.catch_warnings(action="ignore"):
            result = sureness.suggest(model, X, y, audit_rows=audit_rows, order=order, **options)
        if result.interval is not None:
            train = np.setdiff1d(order, audit_rows)
            true = get_scorer(scoring)(clone(model).fit(X[train], truth[train]), new_X, new_y)
            levelled = result.verdict == "levelled-off"
            lines.append((result.audited, result.interval[0], true, levelled))
        y[result.rows], audit_rows = truth[result.rows], result.audit_rows
        order += list(result.rows)
    return np.array(lines)


def judged(rounds):
    audited, low, true, levelled = rounds.T
    line = {"any target wrongly met": (low > true).any()}
    for margin in MARGINS:
        target = true.max() - margin
        met = np.flatnonzero(low >= target)
        line[f"wrong at {margin}"] = len(met) > 0 and true[met[0]] < target
        if margin >= 0.03:
            line[f"audit labels at {margin}"] = audited[met[0]] if len(met) else np.inf
    first = levelled.argmax()
    line["levelled off"] = levelled.any()
    line["gain after that"] = true[-1] - true[first] if levelled.any() else np.nan
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=60)
    options, table = parser.parse_args(), {}
    for name, (make, model, scoring) in SETTINGS.items():
        X, y = make()
        found = joblib.Parallel(-1)(
            joblib.delayed(campaign)(X, y, model, scoring, seed)
            for seed in range(options.campaigns)
        )
        lines = pd.DataFrame(map(judged, found))
        table[name] = {
            key: np.quantile(values, 0.5, method="lower") if "labels" in key else values.mean()
            for key, values in lines.items()
        } | {"best true score": np.mean([rounds[:, 2].max() for rounds in found])}
    print(pd.DataFrame(table).round(3).to_string())


if __name__ == "__main__":
    main()
