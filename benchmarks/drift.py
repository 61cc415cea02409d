"""Plans for drifting pilots that are measured without `time`, against rows like the newest."""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

import sureness

COLUMNS, FRESH_ROWS, DRAWS = 8, 10_000, 10
ROWS = (300, 2_000, 10_000)
MODELS = {"classes": LinearDiscriminantAnalysis(), "numbers": Ridge()}
# The angle and the strength of the rule, at each moment from 0 to 1.
STREAMS = {
    "no change": lambda t: (0 * t, 1),
    "flips in the last sixth": lambda t: (np.pi * (t > 5 / 6), 1),
    "jumps by 90 degrees at 95%": lambda t: (np.pi / 2 * (t > 0.95), 1),
    "jumps by 45 degrees at 80%": lambda t: (np.pi / 4 * (t > 0.8), 1),
    "turns by 30 degrees": lambda t: (np.pi / 6 * t, 1),
    "turns by 60 degrees": lambda t: (np.pi / 3 * t, 1),
    "turns by 120 degrees": lambda t: (2 * np.pi / 3 * t, 1),
    "fades to half its strength": lambda t: (0 * t, 1 - t / 2),
}


def drawn(stream, task, moments, rng):
    X, (angle, strength) = rng.standard_normal((len(moments), COLUMNS)), STREAMS[stream](moments)
    signal = strength * (3 * (np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1]) + X[:, 2])
    if task == "numbers":
        return X, signal + 1.5 * rng.standard_normal(len(X))
    return X, rng.random(len(X)) < special.expit(signal)


def one_pilot(stream, task, rows, seed):
    """The target lies up to 0.12 under what shuffled rows score, where a false plan is likely."""
    rng, model = np.random.default_rng([seed, rows]), MODELS[task]

    def mixed(count):
        return drawn(stream, task, rng.random(count), rng)

    target = clone(model).fit(*mixed(5_000)).score(*mixed(FRESH_ROWS)) - rng.uniform(0.01, 0.12)
    X, y = drawn(stream, task, np.arange(rows) / rows, rng)
    with warnings.catch_warnings(action="ignore"):
        plan = sureness.measure(model, X, y, target=target, plan_only=True, random_state=seed).plan
    missed = 0.0
    if plan.rows is not None:
        newest = drawn(stream, task, np.ones(FRESH_ROWS), rng)
        scores = [clone(model).fit(*mixed(plan.rows)).score(*newest) for _ in range(DRAWS)]
        missed = np.mean(np.array(scores) < target)
    return {
        "stream": stream,
        "rows": rows,
        "drift found": plan.drift is not None,
        "plan given": plan.rows is not None,
        "plan false": missed,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 106), metavar=("FROM", "TO"))
    seeds = range(*parser.parse_args().seeds)
    frame = pd.DataFrame(
        one_pilot(stream, task, rows, seed)
        for stream in STREAMS
        for task in MODELS
        for rows in ROWS
        for seed in seeds
    )
    print(frame.groupby(["stream", "rows"], sort=False).mean().unstack().round(2).to_string())
    print(frame.drop(columns="rows").groupby("stream", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
