"""Hyperblocks beside scikit-learn's decision tree: accuracy, size, fit time and memory."""

import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier

from studies.datasets import argument_parser, table
from sureness._core.threads import limit_threads
from sureness.hyperblocks import HyperblockClassifier

# The default algorithm and margin were chosen on the first four sets.
SHUFFLES = {"iris": 5, "wine": 5, "breast_cancer": 5, "wbc": 5}
SHUFFLES |= {"car": 1, "german": 1, "phoneme": 1, "mammography": 1}
SETTINGS = [
    {},
    *({"algorithm": name} for name in ("imhyper", "ihyper", "hypercube")),
    {"purity": 0.95},
    {"min_support": 3},
    {"margin": 0},
    {"simplify": False},
]
PROBLEMS = {
    "2 informative": {},
    "10 informative, 3 classes": {"n_informative": 10, "n_classes": 3},
    "random labels": {"flip_y": 1.0},
}
# Problem, rows, and the classifier's options.
TIMINGS = [
    *((problem, 10_000, {}) for problem in PROBLEMS),
    ("2 informative", 10_000, {"purity": 0.9}),
    *(("2 informative", 10_000, {"algorithm": a}) for a in ("imhyper", "ihyper", "hypercube")),
    ("2 informative", 100_000, {}),
]


def load(name, folder):
    bundled = getattr(datasets, f"load_{name}", None)
    return bundled(return_X_y=True, as_frame=True) if bundled else table(name, folder)


def one_hot(X):
    return pd.get_dummies(X) if (X.dtypes == "category").any() else X


def ten_fold(model, X, y, shuffles):
    """Return each shuffle's accuracy, and all the fitted models."""
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=shuffles, random_state=0)
    found = cross_validate(model, X, y, cv=folds, return_estimator=True, error_score="raise")
    return found["test_score"].reshape(shuffles, -1).mean(axis=1), found["estimator"]


def sizes(models):
    """Return the mean number of blocks in a model, and of conditions in a block."""
    conditions = [len(block.conditions) for model in models for block in model.blocks_]
    return len(conditions) / len(models), np.mean(conditions)


def named(options):
    return ", ".join(f"{key}={value}" for key, value in options.items()) or "defaults"


def accuracy(folder):
    print("| Data | Accuracy | Worst shuffle | Blocks | Conditions a block | Tree | Leaves |")
    print("|---|---|---|---|---|---|---|")
    for name, shuffles in SHUFFLES.items():
        X, y = load(name, folder)
        scores, models = ten_fold(HyperblockClassifier(), X, y, shuffles)
        tree = DecisionTreeClassifier(random_state=0)
        tree_scores, trees = ten_fold(tree, one_hot(X), y, shuffles)
        blocks, conditions = sizes(models)
        print(
            f"| {name} | {scores.mean():.3f} | {f'{scores.min():.3f}' if shuffles > 1 else ''} "
            f"| {blocks:.1f} | {conditions:.1f} | {tree_scores.mean():.3f} "
            f"| {np.mean([tree.get_n_leaves() for tree in trees]):.1f} |",
            flush=True,
        )


def settings(folder):
    sets = [load(name, folder) for name in list(SHUFFLES)[:4]]
    print("| Setting | Accuracy | Blocks | Conditions a block |")
    print("|---|---|---|---|")
    for options in SETTINGS:
        found = [ten_fold(HyperblockClassifier(**options), X, y, 2) for X, y in sets]
        score, blocks, conditions = np.mean([(s.mean(), *sizes(m)) for s, m in found], axis=0)
        print(f"| {named(options)} | {score:.3f} | {blocks:.1f} | {conditions:.1f} |", flush=True)


def seconds(model, X, y):
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def peak_megabytes(model, X, y):
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def timed_problems(folder):
    for problem, rows, options in TIMINGS:
        X, y = datasets.make_classification(rows, 20, random_state=0, **PROBLEMS[problem])
        yield problem, pd.DataFrame(X), y, options
    yield "Adult, 14 mixed columns", *table("adult", folder), {}


def speed(folder):
    print("| Problem | Rows | Setting | Fit | Tree | Ratio | Peak memory | Blocks | Leaves |")
    print("|---|---|---|---|---|---|---|---|---|")
    for problem, X, y, options in timed_problems(folder):
        model, tree = HyperblockClassifier(**options), DecisionTreeClassifier(random_state=0)
        model.fit(X[:300], y[:300])  # compiles the kernels
        ours, theirs = seconds(model, X, y), seconds(tree, one_hot(X), y)
        memory = "" if options else f"{peak_megabytes(model, X, y):.0f} MB"
        print(
            f"| {problem} | {len(y):,} | {named(options)} | {ours:.2f} s | {theirs:.2f} s "
            f"| {ours / theirs:.1f}x | {memory} | {len(model.blocks_):,} "
            f"| {tree.get_n_leaves():,} |",
            flush=True,
        )


def main():
    folder = argument_parser(__doc__).parse_args().data
    with limit_threads():
        for print_table in (accuracy, settings, speed):
            print_table(folder)
            print()


if __name__ == "__main__":
    main()
