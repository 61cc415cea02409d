"""The short rule list beside the full cover, a pruned tree, FIGS and RIPPER.

    python -m benchmarks.rule_lists --data DIR

Each cell has the cross-validated accuracy and the mean number of conditions that a reader must
take in: a tree's splits, or the bounds and sets in all the rules.
"""

import warnings

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

from benchmarks.hyperblocks import load, one_hot
from studies.datasets import argument_parser
from sureness._core.threads import limit_threads
from sureness.hyperblocks import HyperblockClassifier

# Folds and shuffles. The list's settings were chosen on the first four sets, on other shuffles.
SETS = dict.fromkeys(("iris", "wine", "breast_cancer", "wbc"), (10, 2))
SETS |= {"german": (5, 1), "car": (5, 1), "adult": (2, 1)}


def blocks(**options):
    def fit(X, y, X_test):
        model = HyperblockClassifier(**options).fit(X, y)
        bounds = [
            sum(1 + (c.low is not None and c.high not in (None, c.low)) for c in block.conditions)
            for block in model.blocks_
        ]
        return model.predict(X_test), sum(bounds), len(bounds)

    return fit


def tree(X, y, X_test):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    alphas = {"ccp_alpha": np.geomspace(2e-4, 0.05, 8)}
    model = GridSearchCV(DecisionTreeClassifier(random_state=0), alphas, cv=folds).fit(
        one_hot(X), y
    )
    leaves = model.best_estimator_.get_n_leaves()
    return model.predict(one_hot(X_test)), leaves - 1, leaves


def figs(X, y, X_test):
    model = FIGSClassifier(max_rules=12).fit(one_hot(X).to_numpy(float), y)
    return model.predict(one_hot(X_test).to_numpy(float)), model.complexity_, np.nan


def ripper(X, y, X_test):
    if y.max() > 1:
        return np.nan, np.nan, np.nan
    plain = dict.fromkeys(X.select_dtypes("category"), str)
    model = RIPPER(random_state=0)
    model.fit(X.astype(plain), y, pos_class=int(np.bincount(y).argmin()))
    passes = np.array(model.predict(X_test.astype(plain)))
    predicted = np.where(passes, model.pos_class, 1 - model.pos_class)
    return predicted, model.ruleset_.count_conds(), len(model.ruleset_.rules)


METHODS = {
    "Short list": blocks(prune=True),
    "Full cover": blocks(),
    "Pruned tree": tree,
    "FIGS": figs,
    "RIPPER": ripper,
}


def main():
    folder = argument_parser(__doc__).parse_args().data
    warnings.simplefilter("ignore")
    print(f"| Data | {' | '.join(METHODS)} | The list's rules |\n|---" + "|---" * 6 + "|")
    for name, (folds, shuffles) in SETS.items():
        X, y = load(name, folder)
        y = pd.factorize(y)[0]
        splits = RepeatedStratifiedKFold(n_splits=folds, n_repeats=shuffles, random_state=1)
        found = {method: [] for method in METHODS}
        for train, test in splits.split(X, y):
            for method, fit in METHODS.items():
                if (method, name) != ("RIPPER", "adult"):  # it would take many minutes
                    predicted, *sizes = fit(X.iloc[train], y[train], X.iloc[test])
                    found[method].append((np.mean(predicted == y[test]), *sizes))
        means = [np.mean(runs or [[np.nan] * 3], axis=0) for runs in found.values()]
        cells = ["" if np.isnan(size) else f"{score:.3f}, {size:.0f}" for score, size, _ in means]
        most = max(rules for *_, rules in found["Short list"])
        print(f"| {name} | {' | '.join(cells)} | {means[0][2]:.1f}, at most {most} |", flush=True)


if __name__ == "__main__":
    with limit_threads():
        main()
