"""`time`, on streams whose truth is known, and false alarms of drift on real tables."""

import warnings

import joblib
import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

import sureness
from studies.datasets import argument_parser, table
from sureness._core.problem import Problem
from sureness._curves.drift import find_drift

COLUMNS, FRESH_ROWS = 10, 20_000
ROWS = (1_000, 5_000, 20_000)
REPEATS, SHUFFLES = 6, 50
MODELS = {"LDA": LinearDiscriminantAnalysis(), "tree": DecisionTreeClassifier(min_samples_leaf=10)}
# The angle of the rule, at each moment from 0 to 1.
STREAMS = {
    "no change": lambda t: 0 * t,
    "turns by 30 degrees": lambda t: np.pi / 6 * t,
    "turns by 120 degrees": lambda t: 2 * np.pi / 3 * t,
    "jumps half way": lambda t: np.pi / 2 * (t > 0.5),
    "jumps at 85%": lambda t: np.pi / 2 * (t > 0.85),
}


def drawn(stream, moments, rng):
    X, angle = rng.standard_normal((len(moments), COLUMNS)), STREAMS[stream](moments)
    risk = special.expit(3 * (np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1]) + X[:, 2])
    return X, rng.random(len(moments)) < risk


def one_stream(stream, rows, model, seed):
    rng = np.random.default_rng([seed, rows])
    X, y = drawn(stream, np.arange(rows) / rows, rng)
    target = rng.uniform(0.7, 0.82)
    with warnings.catch_warnings(action="ignore"):
        result = sureness.measure(
            MODELS[model], X, y, target=target, time="file", plan_only=True, random_state=seed
        )
    history, planned = result.history, result.plan.rows
    fresh = drawn(stream, rng.uniform(1, 1 + history.period_rows / rows, FRESH_ROWS), rng)

    def hits(window):
        return clone(MODELS[model]).fit(X[-window:], y[-window:]).predict(fresh[0]) == fresh[1]

    best = max(hits(window).mean() for window in history.sizes[-9:])
    held = np.nan
    if result.plan.verdict == "enough":  # the share of next periods that meet the target
        periods = hits(planned)[: FRESH_ROWS // history.period_rows * history.period_rows]
        held = np.mean(periods.reshape(-1, history.period_rows).mean(axis=1) >= target)
    return {
        "stream": stream,
        "rows": rows,
        "help": history.older_rows == "help",
        "hurt": history.older_rows == "hurt",
        "loss of the window": best - hits(history.best_rows).mean(),
        "loss of all rows": best - hits(rows).mean(),
        "plans": result.plan.verdict == "enough",
        "held": held,
    }


def false_alarms(name, X, y):
    """Shuffle a table and give it a column of dates, so that both orders may err."""
    alarms = []
    for seed in range(SHUFFLES):
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(y))[: rng.choice([300, 1_000, 4_000])]
        days = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(365, size=len(order)), "D")
        frame = pd.DataFrame(X).iloc[order].assign(date=days)
        alarms.append(find_drift(Problem.of(frame, y[order])) is not None)
    as_published = find_drift(Problem.of(X, y)) is not None
    return {"data": name, "shuffled": np.mean(alarms), "as published": as_published}


def main():
    options, parallel = argument_parser(__doc__).parse_args(), joblib.Parallel(-1)
    lines = parallel(
        joblib.delayed(one_stream)(stream, rows, model, seed)
        for stream in STREAMS
        for rows in ROWS
        for model in MODELS
        for seed in range(REPEATS)
    )
    frame = pd.DataFrame(lines)
    print(frame.groupby(["stream", "rows"], sort=False).mean().round(3).to_string())
    print(f"Plans held in {frame['held'].mean():.1%} of next periods.\n")
    sets = {
        load.__name__[5:]: load(return_X_y=True)
        for load in (load_breast_cancer, load_diabetes, load_digits)
    }
    names = ("electricity", "adult", "abalone", "car", "german", "mammography", "phoneme", "wbc")
    sets |= {name: table(name, options.data) for name in names}
    alarms = pd.DataFrame(parallel(joblib.delayed(false_alarms)(n, *sets[n]) for n in sets))
    print(alarms.to_string(index=False), f"\nFalse alarms: {alarms['shuffled'].mean():.1%}")


if __name__ == "__main__":
    main()
