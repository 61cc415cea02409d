"""The usual way to size a sample, as the plan's peer: a power law through a learning curve.

An inverse power law is fitted to the mean scores, with more weight on the larger sizes. The curve
is scikit-learn's `learning_curve`, on the pilots and targets of `benchmarks.plan`.
"""

import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.model_selection import GroupKFold, learning_curve

from benchmarks import plan_truth as truth
from benchmarks.plan import FRESH_DRAWS, IDEAL_ROWS, PILOTS, Pilot
from benchmarks.plan_populations import MODELS, REPORTED
from studies.datasets import argument_parser

SHARES = np.geomspace(1 / 16, 1, 9)


def power_law(sizes, scores):
    """Return the fitted score as a function of the rows. The scores are at most 1."""
    known = np.isfinite(scores) & (sizes >= SHARES[0] * sizes[-1] - 1)
    shares, scores = sizes[known] / sizes[-1], scores[known]

    def law(share, limit, gap, power):
        return limit - gap * share**-power

    found = least_squares(
        lambda terms: np.sqrt(shares) * (law(shares, *terms) - scores),
        [min(scores[-1] + 0.01, 1), 0.01, 0.5],
        bounds=([-np.inf, 0, 0], [1, np.inf, 2]),
    )
    return lambda rows: law(rows / sizes[-1], *found.x)


def one_pilot(case, folder, table, rows, repeat):
    pilot, (_, model, scoring), lines = Pilot(case, folder, rows, repeat), case, []
    folds = {} if pilot.groups is None else {"groups": pilot.groups, "cv": GroupKFold()}
    with warnings.catch_warnings(action="ignore"):
        data = MODELS[model], pilot.X, pilot.y
        sizes, _, scores = learning_curve(*data, train_sizes=SHARES, scoring=scoring, **folds)
        means = np.nanmean(scores, axis=1)
    if np.isfinite(means).sum() < 3:  # as with too few rows of a class
        return [{"held": np.nan, "ratio": np.nan}] * len(IDEAL_ROWS)
    law = power_law(sizes, means)
    tried = np.geomspace(10, 100 * rows, 400).astype(int)
    for ideal in IDEAL_ROWS.values():
        target = truth.target_for(case, table, ideal)
        line = {"held": np.nan, "ratio": np.nan}
        if planned := next(iter(tried[law(tried) >= target]), None):
            line["held"] = np.mean(pilot.fresh_scores(planned, FRESH_DRAWS[0.9]) >= target)
            line["ratio"] = planned / (truth.ideal_rows(table, target, 0.9) or np.nan)
        lines.append(line)
    return lines


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the true scores")
    options, parallel = parser.parse_args(), joblib.Parallel(-1)
    table_of = joblib.Memory(options.cache, verbose=0).cache(truth.score_table)
    tables = parallel(joblib.delayed(table_of)(case, options.data) for case in REPORTED)
    pilots = parallel(
        joblib.delayed(one_pilot)(case, options.data, table, rows, repeat)
        for rows, repeats in PILOTS.items()
        for case, table in zip(REPORTED, tables, strict=True)
        for repeat in range(repeats)
    )
    plans = pd.DataFrame([line for lines in pilots for line in lines])
    print(f"Of {len(plans)} answers, {plans['held'].count()} were plans.")
    print(f"They held in {plans['held'].mean():.1%}, at {plans['ratio'].median():.2f} x ideal.")


if __name__ == "__main__":
    main()
