"""What does a machine's first pass save, and does a bad one ever cost?

The machines are simulated. They err at random, by class, or by wording: in whole neighbourhoods of
the rows, which a model can learn as well as the truth. Scores are on the set's own test rows.
"""

import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans

import sureness
from benchmarks import suggest_sets
from studies import datasets

MACHINES = [("none", 0)] + [
    (kind, right) for right in (0.78, 0.3) for kind in ("random", "class", "wording")
]
# A set, and the numbers of people's labels at which its model is scored.
REPORTED = {"Banking77, embedded": (100, 200, 400, 600), "CIFAR-10, embedded": (25, 50, 100, 200)}
TUNING = {
    "40 clustered classes": (60, 120, 240),
    "digits": (25, 50, 100),
    "MNIST": (30, 60, 120),
    "blobs": (25, 50, 100),
    "Electricity": (25, 50, 100, 200),
}


def machine(kind, right, X, y, rng):
    """Return its labels. One that errs by class or by wording takes a similar class."""
    classes, codes = np.unique(y, return_inverse=True)
    if kind == "random":
        wrong = (codes + rng.integers(1, len(classes), len(y))) % len(classes)
        return classes[np.where(rng.random(len(y)) < right, codes, wrong)]
    centres = pd.DataFrame(X).groupby(codes).mean().to_numpy()
    distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    units = codes
    if kind == "wording":
        units = MiniBatchKMeans(5 * len(classes), random_state=0).fit_predict(X)
    # Most classes or neighbourhoods are mostly right, or mostly wrong.
    spread = 2 if kind == "class" else 0.3
    chances = rng.beta(spread * right, spread * (1 - right), units.max() + 1)[units]
    luck = rng.random(len(y)) - chances
    return classes[np.where(luck < np.quantile(luck, right), codes, distances.argmin(1)[codes])]


def one_campaign(name, rows, counts, kind, right, seed):
    warnings.simplefilter("ignore", sureness.SurenessWarning)
    said = None
    if kind != "none":
        said = machine(kind, right, rows.X, rows.y, np.random.default_rng(seed))
    options = {"estimator": suggest_sets.LOGISTIC, "task": "classification", "random_state": seed}
    campaign, scores = sureness.Campaign(rows.X, predictions=said, **options), {}
    for before, count in zip((0, *counts), counts, strict=False):
        asked = campaign.ask(count - before)
        campaign.tell(asked, rows.y[asked])
        scores[count] = campaign.model().score(rows.X_test, rows.y_test)
    return {"data": name, "machine": f"{kind} {right or ''}", **scores}


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for name, counts in (TUNING if options.tuning else REPORTED).items():
        rows = suggest_sets.labelling(name, options.data)
        lines = joblib.Parallel(options.jobs)(
            joblib.delayed(one_campaign)(name, rows, counts, *each, seed)
            for each in MACHINES
            for seed in range(options.seeds)
        )
        print(pd.DataFrame(lines).groupby(["data", "machine"], sort=False).mean().round(3))


if __name__ == "__main__":
    main()
