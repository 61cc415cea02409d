"""Is the chance true that a part meets its target, if it alone is bought?

Targets leave a fixed share of the part's true loss, so some are reached soon and some never. Plain
scikit-learn gives the truth: the share of fresh draws, with so many times its rows, that meet it.
"""

from functools import cache

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import get_scorer

import sureness
from benchmarks.plan_populations import MODELS, population
from studies.datasets import argument_parser

OWN_ROWS, OTHER_ROWS, TEST_ROWS, FRESH_DRAWS = 70, 930, 3_000, 30
TIMES, LOSS_LEFT, PILOTS = (2, 5, 10, 25), (0.85, 0.65, 0.45), 6


def _own_columns(X, y, weak):
    return np.hstack([X * ~weak[:, None], X * weak[:, None]]), y


def _swapped_columns(X, y, weak):
    return np.where(weak[:, None], X[:, ::-1], X), y


def _offset(X, y, weak):
    return X, y + weak * y.std()


# A population, how its weak site differs, the model and the score.
SETTINGS = [
    ("Demand", _own_columns, "regression 5-NN", "r2"),
    ("Demand", _offset, "regression tree", "neg_mean_absolute_error"),
    ("Friedman 1", _swapped_columns, "regression tree", "r2"),
    ("Friedman 1", _own_columns, "ridge", "neg_mean_absolute_error"),
    ("Skewed", _own_columns, "ridge", "r2"),
    ("Skewed", _swapped_columns, "ridge", "neg_mean_absolute_error"),
    ("wide", _own_columns, "ridge", "neg_mean_absolute_error"),
    ("MNIST", _own_columns, "logistic", "accuracy"),
    ("MNIST", _swapped_columns, "5-NN", "accuracy"),
    ("Electricity", _swapped_columns, "tree", "accuracy"),
]


@cache
def sites(setting, folder):
    people = population(setting[0], folder)
    weak = np.random.default_rng(0).random(len(people.y)) < 0.2
    return *setting[1](people.X, people.y, weak), weak


def drawn(weak, times, rng):
    own = rng.choice(np.flatnonzero(weak), OWN_ROWS * times, replace=False)
    return rng.permutation(np.append(own, rng.choice(np.flatnonzero(~weak), OTHER_ROWS, False)))


def true_scores(setting, folder, times):
    (X, y, weak), rng = sites(setting, folder), np.random.default_rng(times)
    scores = []
    for rows in (drawn(weak, times, rng) for _ in range(FRESH_DRAWS)):
        test = rng.choice(np.setdiff1d(np.flatnonzero(weak), rows), TEST_ROWS, replace=False)
        model = clone(MODELS[setting[2]]).fit(X[rows], y[rows])
        scores.append(get_scorer(setting[3])(model, X[test], y[test]))
    return np.array(scores)


def one_setting(setting, folder):
    (X, y, weak), (name, change, model, scoring) = sites(setting, folder), setting
    truth = {times: true_scores(setting, folder, times) for times in (1, *TIMES)}
    best, today, lines = 0 if scoring.startswith("neg") else 1, np.median(truth[1]), []
    for seed, left in enumerate(LOSS_LEFT * PILOTS):
        rows, target = drawn(weak, 1, np.random.default_rng(seed)), best - left * (best - today)
        options = {"scoring": scoring, "plan_only": True, "random_state": seed, "progress": False}
        result = sureness.measure(
            MODELS[model], X[rows], y[rows], target=target, by=~weak[rows], **options
        )
        part = result.parts[0]
        lines += [
            {
                "setting": f"{name}, {change.__name__[1:]}, {model}",
                "label": "classes" if scoring == "accuracy" else "a number",
                "said": part.plan.chance_at(OWN_ROWS * times),
                "true": np.mean(truth[times] >= target),
                "wrongly unlikely": part.plan.verdict == "unlikely"
                and np.median(truth[TIMES[-1]]) >= target,
                "score's error": (part.score - today) / (best - today),
            }
            for times in TIMES
            if part.bought_alone
        ]
    return lines


def main():
    folder = argument_parser(__doc__).parse_args().data
    found = joblib.Parallel(-1)(joblib.delayed(one_setting)(each, folder) for each in SETTINGS)
    lines = pd.DataFrame([line for own in found for line in own])
    bins = pd.cut(lines["said"], [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], include_lowest=True)
    for keys in (["setting"], ["label"], ["label", bins]):
        groups = lines.groupby(keys, observed=True)
        print(groups.mean(numeric_only=True).assign(cases=groups.size()).round(3).to_string())


if __name__ == "__main__":
    from benchmarks import part_chances  # workers can't unpickle a cached function of __main__

    part_chances.main()
