"""How often does each end of a score's 95% interval miss the true score?"""

import argparse

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from sureness._core.metrics import make_metric
from sureness._core.rows import Rows
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import bound_score
from sureness._engine.target_parts import TargetParts
from sureness.criteria import Score

# The true score is that of this many samples at once.
POPULATION = 3_000


class Sign(ClassifierMixin, BaseEstimator):
    classes_ = np.arange(2)

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return (X[:, 0] > 0) * 1


class Identity:
    def predict(self, X):
        return X[:, 0]


def classes(scoring, count, leads, share=0.5, groups=0, spread=0.0, weighted=False):
    """`leads` are the two classes' mean distances from the boundary, which groups `spread`."""

    def draw(rng, times=1):
        y, units = (rng.random(count * times) < share) * 1, None
        lead = np.broadcast_to(leads, 2)[y]
        if groups:
            units = np.arange(len(y)) % (groups * times)
            lead = lead + spread * rng.normal(size=groups * times)[units]
        X = ((2 * y - 1) * (lead + rng.normal(size=len(y))))[:, np.newaxis]
        rows = Rows(X, y, y, np.arange(2), rng.lognormal(0, 1.2, len(y)) if weighted else None)
        return HeldOut.of(Fitted(Sign()), rows, make_metric(scoring, rows), units)

    return draw


def numbers(scoring, count, noise):
    def draw(rng, times=1):
        x = rng.normal(size=count * times)
        y = x + noise(rng, len(x))
        rows = Rows(x[:, np.newaxis], y, y, None)
        return HeldOut.of(Fitted(Identity()), rows, make_metric(scoring, rows))

    return draw


CASES = {
    "Accuracy, 100 rows": classes("accuracy", 100, 1.3),
    "Accuracy, 50 rows that are often all right": classes("accuracy", 50, 2.2),
    "Accuracy, 6 groups of 40": classes("accuracy", 240, 1.3, groups=6, spread=0.7),
    "Accuracy, 30 groups of 10": classes("accuracy", 300, 1.8, groups=30, spread=0.9),
    "Accuracy, 200 rows of skewed weights": classes("accuracy", 200, 1.5, weighted=True),
    "Balanced accuracy, 200 rows, a 4% class": classes("balanced_accuracy", 200, (1.5, 0.7), 0.04),
    "ROC AUC, 100 rows": classes("roc_auc", 100, 1.2),
    "ROC AUC, 200 rows, a 5% class": classes("roc_auc", 200, 0.9, 0.05),
    "R², 60 rows, normal errors": numbers("r2", 60, lambda rng, n: 0.5 * rng.normal(size=n)),
    "Squared error, 100 rows, errors from t(5)": numbers(
        "neg_mean_squared_error", 100, lambda rng, n: 0.4 * rng.standard_t(5, n)
    ),
    "The same from t(3)": numbers(
        "neg_mean_squared_error", 100, lambda rng, n: 0.3 * rng.standard_t(3, n)
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=300)
    samples = parser.parse_args().samples
    print("| Held-out rows | True score | Lower end too high | Upper end too low | Median width |")
    for name, draw in CASES.items():
        truth, ends = draw(np.random.default_rng(1), POPULATION).score, []
        for seed in range(samples):
            held_out = draw(np.random.default_rng([5, seed]))
            target = TargetParts(Score(truth), held_out.metric)
            bounds = bound_score(held_out, target, 0.025, np.random.default_rng(seed))
            ends += [bounds.interval] if bounds and bounds.interval else []
        low, high = np.transpose(ends)
        wrong = f"{np.mean(low > truth):.1%} | {np.mean(high < truth):.1%}"
        print(f"| {name} | {truth:.2f} | {wrong} | {np.median(high - low):.2f} |", flush=True)


if __name__ == "__main__":
    main()
