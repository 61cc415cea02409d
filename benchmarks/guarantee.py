"""What share of a data set must people label for a guarantee, and how often does it break?

Each set's own labels stand in for people. The machines of stance and ImageNet are real.
"""

import time
import warnings

import joblib
import numpy as np
import pandas as pd

import sureness
from benchmarks import suggest_sets
from studies import datasets

ASSURANCE = 0.95


def _machine_labelled(name, texts=False):
    def load(folder):
        frame = pd.read_csv(folder / "machine-labelled" / f"{name}.csv.gz")
        X = frame[["text"]] if texts else None
        return X, frame["label"].to_numpy(), frame["machine"].to_numpy(), frame["confidence"]

    return load


def _own_model(name, machine=False):
    def load(folder):
        rows = suggest_sets.labelling(name, folder)
        if not machine:
            return rows.X, rows.y, None, None
        rng = np.random.default_rng(0)
        confidence = rng.beta(4, 1, len(rows.y))
        is_right = rng.random(len(rows.y)) < confidence
        return rows.X, rows.y, np.where(is_right, rows.y, rng.permutation(rows.y)), confidence

    return load


def _spoiled(folder):
    """Stance, sorted by its label, with its confidence reversed and a tenth of it missing."""
    _, y, said, confidence = _machine_labelled("stance")(folder)
    order, is_missing = y.argsort(kind="stable"), np.arange(len(y)) % 10 == 0
    return None, y[order], said[order], (1 - confidence.mask(is_missing)).to_numpy()[order]


def _without_features(load):
    return lambda folder: (None, *load(folder)[1:])


# The data, the target, a batch's rows, and the runs.
REPORTED = {
    "Stance": (_machine_labelled("stance"), 0.95, 100, 400),
    "Stance, spoiled": (_spoiled, 0.95, 500, 400),
    "Stance, with its texts": (_machine_labelled("stance", texts=True), 0.95, 100, 100),
    "ImageNet": (_machine_labelled("imagenet"), 0.95, 20_000, 40),
    "Banking77, no machine": (_own_model("Banking77, embedded"), 0.97, 200, 12),
}
TUNING = {
    "Digits, no machine": (_own_model("digits"), 0.98, 50, 6),
    "Clusters, no machine": (_own_model("40 clustered classes"), 0.95, 200, 2),
    "Digits": (_own_model("digits", machine=True), 0.99, 50, 6),
    "Digits, no features": (_without_features(_own_model("digits", machine=True)), 0.9, 100, 200),
}


def one_run(name, data, target, batch, seed):
    X, y, said, confidence = data
    start, options = time.process_time(), {"assurance": ASSURANCE, "random_state": seed}
    options["keep_rows"] = True  # each row has a label of its own, and none comes free
    if X is not None and not isinstance(X, pd.DataFrame):
        options["estimator"] = suggest_sets.LOGISTIC
    warnings.simplefilter("ignore", sureness.SurenessWarning)
    campaign = sureness.Campaign(
        X, goal="labels", predictions=said, confidence=confidence, target=target, **options
    )
    while len(rows := campaign.ask(batch)):
        campaign.tell(rows, y[rows])
    right, result = np.mean(campaign.labels()["label"].to_numpy() == y), campaign.result()
    return {
        "data": name,
        "people": result.labelled / len(y),
        "broken": right < target - 1e-12,
        "right": right,
        "said": result.score,
        "seconds": time.process_time() - start,
    }


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--only", help="the sets whose names hold this")
    parser.add_argument("--runs", type=int, help="at most so many of each")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    lines = joblib.Parallel(options.jobs)(
        joblib.delayed(one_run)(name, data, target, batch, seed)
        for name, (load, target, batch, runs) in (TUNING if options.tuning else REPORTED).items()
        if (options.only or "") in name
        for data in [load(options.data)]
        for seed in range(min(runs, options.runs or runs))
    )
    groups = pd.DataFrame(lines).groupby("data", sort=False)
    table = groups.mean().assign(runs=groups.size(), most=groups["people"].max())
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
