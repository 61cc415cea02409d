"""Whether the verdicts of `suggest` are true, for a user who looks after every batch.

Each campaign draws a new pool from a known population, and every round's model is also scored on
20,000 new rows. The batches don't depend on the target, so one campaign serves every target. They
are random and only the stopping rule runs, unless `--whole` has `suggest` itself run each round, or
`--ask-tell` a `Campaign`, which has its own audit share.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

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
from sureness._core.problem import Problem
from sureness._engine.fitter import Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import bound_of_a_look
from sureness._engine.target_parts import TargetParts
from sureness._suggest.assessment import risk_of_look
from sureness.criteria import Score

POOL, NEW, RISK = 5_000, 20_000, 0.1
# Targets lie this far below the best true score of a campaign.
MARGINS = (0.1, 0.05)
TREE = DecisionTreeClassifier(random_state=0)


class Setting(NamedTuple):
    """Before the first look come `first_audit` audit rows, beside those of the first batch."""

    population: Callable[[], Any]
    model: Any
    scoring: str = "accuracy"
    looks: int = 8
    size: int = 400
    audit: float = 0.3
    first_audit: int = 0


def classes(count, **options):
    options = {"n_informative": 6, "n_clusters_per_class": 1, "random_state": 1} | options
    return datasets.make_classification(10 * NEW, 10, n_classes=count, **options)


def rents():
    X, y = datasets.make_friedman1(10 * NEW, 6, random_state=0)
    return X, y + np.random.default_rng(0).standard_t(5, len(y))


def coin_tosses():
    rng = np.random.default_rng(0)
    return rng.normal(size=(10 * NEW, 5)), rng.integers(2, size=10 * NEW)


def rare_class(share, scoring):
    return Setting(lambda: classes(2, weights=[1 - share], flip_y=0), GaussianNB(), scoring, 4, 800)


SETTINGS = {
    "coin tosses, 100 looks": Setting(coin_tosses, TREE, looks=100, size=10, audit=0.5),
    "coin tosses, fixed audit": Setting(
        coin_tosses, TREE, looks=100, size=2, audit=0, first_audit=200
    ),
    "2 classes, accuracy": Setting(lambda: classes(2, flip_y=0.2), LogisticRegression()),
    "5 classes, a tree": Setting(lambda: classes(5), TREE),
    "10% positives, F1": rare_class(0.1, "f1"),
    "10% positives, ROC AUC": rare_class(0.1, "roc_auc"),
    "3% positives, balanced": rare_class(0.03, "balanced_accuracy"),
    "a number, R²": Setting(rents, Ridge(), "r2"),
}


def rule_alone(X, truth, setting, seed):
    """Yield each look's model, audit labels, interval, and whether it levelled off."""
    problem = Problem.as_given(X, truth, {"scoring": setting.scoring}, [setting.model])
    parts, fitter = TargetParts(Score(0), problem.metric), Fitter(setting.model)
    for look in range(1, setting.looks + 1):
        audit = setting.first_audit + look * round(setting.audit * setting.size)
        labels = setting.first_audit + look * setting.size
        fitted = fitter.fit(problem.rows.take(np.arange(labels - audit)))
        rows = problem.rows.take(np.arange(POOL - audit, POOL))
        held_out, rng = HeldOut.of(fitted, rows, parts.metric), np.random.default_rng(seed)
        found = bound_of_a_look(held_out, parts, risk_of_look(labels, RISK), rng)
        yield fitted.model, audit, found and found.interval, False


def whole_rounds(X, truth, setting, seed):
    y, audit_rows, order = np.full(POOL, np.nan), np.arange(setting.first_audit), []
    y[audit_rows] = truth[audit_rows]
    options = {"size": setting.size, "audit": setting.audit, "scoring": setting.scoring}
    for _ in range(setting.looks + 1):
        result = sureness.suggest(
            setting.model, X, y, audit_rows=audit_rows, order=order, random_state=seed, **options
        )
        if result.interval is not None:
            model = clone(setting.model).fit(X[result.training_rows], truth[result.training_rows])
            yield model, result.audited, result.interval, result.verdict == "levelled-off"
        y[result.rows], audit_rows = truth[result.rows], result.audit_rows
        order += list(result.rows)


def through_campaign(X, truth, setting, seed):
    options = {"estimator": setting.model, "scoring": setting.scoring, "random_state": seed}
    labelling = sureness.Campaign(X, **options)
    for look in range(setting.looks):
        rows = labelling.ask(setting.size if look else setting.size + 5 * setting.first_audit)
        labelling.tell(rows, truth[rows])
        if (result := labelling.result()).interval is not None:
            levelled = result.verdict == "levelled-off"
            yield labelling.model(), result.audited, result.interval, levelled


def campaign(X, truth, setting, looks, seed):
    """Return each round's audit labels, both ends, true score, and whether it levelled off."""
    rows = np.random.default_rng(seed).permutation(len(truth))
    (X, new_X), (truth, new_y) = ((a[rows[:POOL]], a[rows[-NEW:]]) for a in (X, truth))

    def true_score(model):
        if setting.population is coin_tosses:
            return 0.5
        return get_scorer(setting.scoring)(model, new_X, new_y)

    with warnings.catch_warnings(action="ignore"):
        lines = [
            (audit, *interval, true_score(model), levelled)
            for model, audit, interval, levelled in looks(X, truth, setting, seed)
            if interval is not None
        ]
    return np.array(lines)


def judged(rounds):
    audit, low, high, true, levelled = rounds.T
    line = {"wrongly met": (low > true).any(), "upper end too low": (high < true).any()}
    for margin in MARGINS:
        met = np.flatnonzero(low >= true.max() - margin)
        line[f"audit labels at {margin}"] = audit[met[0]] if len(met) else np.inf
    line["levelled off"] = levelled.any()
    line["gain after that"] = true[-1] - true[levelled.argmax()] if levelled.any() else np.nan
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=200)
    for flag, looks in (("--whole", whole_rounds), ("--ask-tell", through_campaign)):
        parser.add_argument(flag, dest="looks", action="store_const", const=looks)
    parser.add_argument("--jobs", type=int, default=-1)
    options, table = parser.parse_args(), {}
    looks = options.looks or rule_alone
    for name, setting in SETTINGS.items():
        X, y = setting.population()
        found = joblib.Parallel(options.jobs)(
            joblib.delayed(campaign)(X, y, setting, looks, seed)
            for seed in range(options.campaigns)
        )
        table[name] = {
            key: np.quantile(values, 0.5, method="lower") if "labels" in key else values.mean()
            for key, values in pd.DataFrame(map(judged, found)).items()
        }
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    main()
