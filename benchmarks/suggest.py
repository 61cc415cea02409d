"""How many labels `suggest` saves, beside random rows, margin sampling and scikit-activeml.

Each method labels batch after batch, without audit rows, and every model is scored on test rows.
The goal on each set is the score that random rows reach at the end.
"""

import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer

from benchmarks.suggest_sets import REPORTED, TUNING, labelling
from studies.datasets import argument_parser
from sureness._core.problem import Problem
from sureness._engine.fitter import Fitter
from sureness._suggest.strategy import chosen_rows

PEERS = {
    True: ("Badge", "Clue", "Falcun", "MaxHerding"),
    False: ("GreedySamplingX", "GreedySamplingTarget"),
}
# The peers hold matrices of all candidates, so they get a sample.
PEER_ROWS = 3_000
# With 77 classes, BADGE's gradients have 30,000 columns, and one campaign takes many minutes.
TOO_SLOW = {("Banking77, embedded", "Badge")}
BANKING_GOALS = (0.85, 0.9)


def ours(task, asked, rest, rng):
    """What `suggest` calls, without its scoring and checking."""
    fitter, trained = Fitter(task.model, seed=0), None
    if len(set(task.y[asked])) > 1:
        train = Problem.as_given(task.X[asked], task.y[asked], {}, [task.model]).rows
        trained = fitter.fit(train), train
    return chosen_rows(task.X, rest, asked, task.batch, fitter, trained, rng)


def at_random(task, asked, rest, rng):
    return rng.permutation(rest)[: task.batch]


def margin(task, asked, rest, rng):
    if len(set(task.y[asked])) < 2:
        return at_random(task, asked, rest, rng)
    model = clone(task.model).fit(task.X[asked], task.y[asked])
    values = getattr(model, "predict_proba", None) or model.decision_function
    values = values(task.X[rest])
    gaps = np.abs(values) if values.ndim == 1 else np.diff(np.sort(values)[:, -2:])[:, 0]
    return rest[np.lexsort((rng.random(len(rest)), gaps))[: task.batch]]


def peer(name, task, asked, rest, rng):
    from skactiveml import classifier, pool, regressor

    rows = np.append(asked, rng.permutation(rest)[:PEER_ROWS])
    y = np.where(np.arange(len(rows)) < len(asked), task.y[rows], np.nan)
    model = clone(task.model)
    if not is_classifier(model):
        given = {"reg": regressor.SklearnRegressor(model)} if name.endswith("Target") else {}
    else:
        model = model if hasattr(model, "predict_proba") else model.set_params(probability=True)
        given = {"clf": classifier.SklearnClassifier(model, classes=np.unique(task.y))}
    strategy = getattr(pool, name)(random_state=int(rng.integers(2**31)))
    given = {"MaxHerding": {}, "Clue": {"estimator": given.get("clf")}}.get(name, given)
    return rows[strategy.query(task.X[rows], y, batch_size=task.batch, **given)]


def campaign(name, method, seed, folder):
    task, rng = labelling(name, folder), np.random.default_rng(seed)
    own = {"suggest": ours, "random": at_random, "margin": margin}
    asked, scores = np.empty(0, dtype=np.intp), []
    # Random rows go on for longer, so that their count is known for every goal.
    for _ in range(task.batches * (3 if method == "random" and "Banking" in name else 1)):
        arguments = task, asked, np.setdiff1d(np.arange(len(task.y)), asked), rng
        with warnings.catch_warnings(action="ignore"):
            asked = np.append(
                asked, own[method](*arguments) if method in own else peer(method, *arguments)
            )
            if len(set(task.y[asked])) < 2:
                scores.append(np.mean(task.y_test))  # a constant's average precision
                continue
            model = clone(task.model).fit(task.X[asked], task.y[asked])
            scores.append(get_scorer(task.scoring)(model, task.X_test, task.y_test))
    return scores


def labels_for(goal, curve, batch):
    """Return where the mean curve, made to rise, reaches the goal; infinity if it never does."""
    rising = isotonic_regression(curve).x + np.linspace(0, 1e-9, len(curve))
    return np.interp(goal, rising, batch * np.arange(1, len(curve) + 1), right=np.inf)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the other methods' scores")
    options = parser.parse_args()
    kept, shares, means = joblib.Memory(options.cache, verbose=0).cache(campaign), {}, {}
    for name, (_, model, _, batch, batches) in (TUNING if options.tuning else REPORTED).items():
        classes = is_classifier(model)
        methods = [
            "random",
            "suggest",
            *["margin"] * classes,
            *PEERS[classes] * (not options.no_peers),
        ]
        methods = [method for method in methods if (name, method) not in TOO_SLOW]
        found = joblib.Parallel(-1)(
            joblib.delayed(campaign if method == "suggest" else kept)(
                name, method, seed, options.data
            )
            for method in methods
            for seed in range(options.seeds)
        )
        curves = {
            m: np.mean(found[n * options.seeds :][: options.seeds], axis=0)
            for n, m in enumerate(methods)
        }
        goal = isotonic_regression(curves["random"]).x[batches - 1]
        needed = {method: labels_for(goal, curve, batch) for method, curve in curves.items()}
        shares[name] = {method: labels / needed["random"] for method, labels in needed.items()}
        means[name] = {method: curve[1:batches].mean() for method, curve in curves.items()}
        for goal in BANKING_GOALS if "Banking" in name else ():
            print(goal, {m: f"{labels_for(goal, curve, batch):.0f}" for m, curve in curves.items()})
        print(name, {method: round(score, 3) for method, score in means[name].items()}, flush=True)
    shares = pd.DataFrame(shares).T
    print(f"Labels as a share of random's:\n{shares.round(2).to_string()}")
    print(f"Median:\n{shares.median().round(2).to_string()}")
    print(f"Mean score over the campaign:\n{pd.DataFrame(means).T.round(3).to_string()}")


if __name__ == "__main__":
    main()
