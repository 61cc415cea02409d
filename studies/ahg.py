"""The Model Sureness paper's Additive Hyperblock Grower on Iris.

The paper's caption says two classes, but its percentages are of 105 rows, which is all three.
So both readings are run, on a fresh 70:30 split each time, with rows added in random order.
"""

import warnings

import numpy as np
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import sureness
from studies.datasets import argument_parser
from sureness.criteria import Score
from sureness.hyperblocks import HyperblockClassifier, MaxBlocks, find_blocks, record_growth

CLASSES = {
    "all three": (0, 1, 2),
    "versicolor, virginica": (1, 2),
    "setosa, versicolor": (0, 1),
}
# Classes, algorithm, step and target. The paper's grower uses IMHyper; the tree is a yardstick.
STUDIES = [
    ("all three", "imhyper", 10, Score(0.95)),
    ("all three", "imhyper", 5, Score(0.95)),
    ("all three", "imhyper", 10, Score(0.95) & MaxBlocks(3)),
    ("all three", "mhyper", 10, Score(0.95)),
    ("all three", "tree", 10, Score(0.95)),
    ("versicolor, virginica", "imhyper", 10, Score(0.95)),
    ("versicolor, virginica", "imhyper", 5, Score(0.95)),
    ("versicolor, virginica", "mhyper", 10, Score(0.95)),
    ("versicolor, virginica", "tree", 10, Score(0.95)),
    ("setosa, versicolor", "imhyper", 10, Score(0.95)),
]


def grow(classes, algorithm, step, target, splits):
    """Return the study, and its mean block count at the target."""
    X, y = load_iris(return_X_y=True)
    chosen = np.isin(y, CLASSES[classes])
    X, y = X[chosen], y[chosen]
    protocol = {"sampling": "random", "splits": splits, "runs": 1, "random_state": 0}
    protocol |= {"target": target, "step": step, "assurance": None}
    if algorithm == "tree":
        return sureness.measure(DecisionTreeClassifier(), X, y, **protocol), None
    model = HyperblockClassifier(algorithm=algorithm)
    growth = sureness.measure(model, X, y, observe=record_growth, **protocol)
    return growth, find_blocks(X, y, estimator=model, growth=growth).mean_blocks


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--splits", type=int, default=500)
    splits = parser.parse_args().splits
    warnings.simplefilter("ignore", sureness.SurenessWarning)
    print("| Classes | Algorithm | Step | Target | Pool | Rows | Converge | Blocks | Audit |")
    print("|---|---|---|---|---|---|---|---|---|")
    print("| the paper | imhyper | | 0.95 | 105 | 74.4 ± 19.9 | 29.5% | 3.8 | |")
    for study in STUDIES:
        growth, blocks = grow(*study, splits)
        needed = growth.rows_needed
        print(
            f"| {' | '.join(map(str, study))} | {growth.pool_rows} "
            f"| {needed.mean:.1f} ± {needed.sd:.1f} | {growth.convergence_rate:.1%} "
            f"| {'' if blocks is None else f'{blocks:.1f}'} | {growth.audit_score:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
