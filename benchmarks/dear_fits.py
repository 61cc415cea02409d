"""A default plan for LightGBM on 500,000 rows and for a network on MNIST, beside `learning_curve`.

The target is the score that 9 in 10 fresh trainings on the ideal rows reach. An answer is tested by
fresh trainings of its size, on rows that neither method saw. The network needs PyTorch.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import learning_curve

import sureness
from studies.datasets import argument_parser

FRESH_DRAWS = 10


def interactions(rows, seed):
    """Two classes by a smooth rule of twelve columns in twenty, with noise."""
    X = (rng := np.random.default_rng(seed)).standard_normal((rows, 20), np.float32)
    lead = (X[:, :4] * X[:, 4:8]).sum(axis=1) + np.sin(2 * X[:, 8:12]).sum(axis=1)
    return X, (lead + rng.logistic(0, 0.5, rows) > 0).astype(int)


def train_network(X, y):
    """Two convolutions and three epochs."""
    import torch
    from torch import nn

    layers = nn.Conv2d(1, 8, 5, 2), nn.ReLU(), nn.Conv2d(8, 16, 3, 2), nn.ReLU(), nn.Flatten()
    network = nn.Sequential(*layers, nn.Linear(400, 10))
    optimiser = torch.optim.Adam(network.parameters(), 0.005)
    X, y = torch.as_tensor(X), torch.as_tensor(y)
    for _ in range(3):
        for batch in torch.randperm(len(y)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(X[batch]), y[batch]).backward()
            optimiser.step()
    return torch.no_grad()(lambda rows: network(torch.as_tensor(rows)).argmax(dim=1).numpy())


class Network(ClassifierMixin, BaseEstimator):
    """The same, as `learning_curve` needs it."""

    def fit(self, X, y):
        self.classes_, self.predict_ = np.unique(y), train_network(X, y)
        return self

    def predict(self, X):
        return self.predict_(X)


def _boosting(_):
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(n_estimators=200, n_jobs=1, verbose=-1)
    return model, model, interactions(500_000, 0), interactions(300_000, 1), 100_000


def _network(folder):
    import torch

    torch.manual_seed(0)  # for the trainings that set the target and test the plans
    with np.load(Path(folder) / "mnist.npz") as file:
        X, y = (np.concatenate([file[f"{n}_train"], file[f"{n}_test"]]) for n in "Xy")
    order = np.random.default_rng(0).permutation(len(y))
    X, y = (X.reshape(-1, 1, 28, 28) / np.float32(255))[order], y.astype(np.int64)[order]
    return train_network, Network(), (X[:50_000], y[:50_000]), (X[50_000:], y[50_000:]), 8_000


SETTINGS = {"LightGBM": _boosting, "network": _network}


def compared(name, folder, seeds):
    given, estimator, (X, y), test, ideal = SETTINGS[name](folder)
    rng = np.random.default_rng(0)

    def fresh(rows, draws=FRESH_DRAWS):
        samples = (rng.choice(len(y), rows, replace=False) for _ in range(draws))
        return np.array([clone(estimator).fit(X[at], y[at]).score(*test) for at in samples])

    def line(method, rows, began, **more):
        seconds = time.process_time() - began
        held = np.nan if rows is None else np.mean(fresh(rows, FRESH_DRAWS // 2) >= target)
        found = {"method": method, "rows": rows, "x ideal": (rows or np.nan) / ideal, "held": held}
        print(found := found | {"CPU-seconds": round(seconds), **more}, flush=True)
        return found

    scores = fresh(ideal)
    target, lines = float(scores.mean() - 1.28 * scores.std(ddof=1)), []
    for seed in range(seeds):
        began = time.process_time()
        plan = sureness.measure(given, X, y, target=target, random_state=seed, progress=False).plan
        lines.append(
            line("measure", plan.rows, began, fits=plan.fits, trainings=plan.trained_rows / len(y))
        )
    began = time.process_time()
    sizes, _, scores = learning_curve(estimator, X, y, shuffle=True, random_state=0)
    enough = next((int(n) for n in sizes[scores.mean(axis=1) >= target]), None)
    lines.append(
        line("learning_curve", enough, began, fits=scores.size, trainings=5 * sizes.sum() / len(y))
    )
    return f"{name}, target {target:.4f}\n{pd.DataFrame(lines).round(2).to_string()}"


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=SETTINGS)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in [options.only] if options.only else SETTINGS:
        print(compared(name, options.data, options.seeds))


if __name__ == "__main__":
    main()
