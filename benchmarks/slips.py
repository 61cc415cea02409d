"""Is a slip that sways the answer named, and how often is a clean pilot warned of?

Pilots of real tables get a mistyped number, or a code for a missing value. A slip counts if it
costs ridge 0.05 of its cross-validated R², by plain scikit-learn.
"""

import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

import sureness
from benchmarks.plan import Pilot
from benchmarks.plan_populations import MODELS, REPORTED_TABLES, numeric_cases
from studies.datasets import argument_parser

MODEL, PILOT_ROWS, PILOTS, LEAST_COST, CODED_SHARE = "scaled ridge", 800, 15, 0.05, 0.03


def _tenfold(values):
    values[0] *= 10


def _coded(values):
    """The code is all nines, and at least three times the largest value."""
    values[: int(CODED_SHARE * len(values))] = 10 ** np.ceil(np.log10(3 * abs(values).max())) - 1


def spoiled(X, y):
    """Yield each kind of slip, in the label and in the many-valued column that tells most of it."""
    numeric = [place for place, cells in enumerate(X.T) if len(np.unique(cells)) > 10]
    telling = max(numeric, key=lambda place: abs(np.corrcoef(X[:, place], y)[0, 1]))
    for kind, spoil in {"tenfold": _tenfold, "coded": _coded}.items():
        cells, labels = X.copy(), y.copy()
        spoil(cells[:, telling])
        spoil(labels)
        yield f"{kind} cell", cells, y
        yield f"{kind} label", X, labels


def _score(X, y):
    return r2_score(y, cross_val_predict(MODELS[MODEL], X, y))


def _is_warned_of(X, y, target):
    with warnings.catch_warnings(action="ignore"):
        options = {"target": target, "plan_only": True, "progress": False}
        result = sureness.measure(MODELS[MODEL], X, y, **options)
    return result.summary().headline.startswith("First check")


def one_pilot(case, folder, repeat):
    pilot = Pilot(case, folder, PILOT_ROWS, repeat)
    clean = _score(pilot.X, pilot.y)
    costly = (each for each in spoiled(pilot.X, pilot.y) if _score(*each[1:]) < clean - LEAST_COST)
    return [
        {"table": case[0], "slip": kind, "warned": _is_warned_of(X, y, max(clean - 0.02, 0.01))}
        for kind, X, y in (("none", pilot.X, pilot.y), *costly)
    ]


def main():
    folder = argument_parser(__doc__).parse_args().data
    pilots = joblib.Parallel(-1)(
        joblib.delayed(one_pilot)(case, folder, repeat)
        for case in numeric_cases(REPORTED_TABLES)
        if case[1] == MODEL
        for repeat in range(PILOTS)
    )
    lines = pd.DataFrame([line for lines in pilots for line in lines])
    print(lines.groupby("slip")["warned"].agg(["count", "mean"]).round(2), end="\n\n")
    print(lines.pivot_table("warned", "table", "slip").round(2).to_string())


if __name__ == "__main__":
    main()
