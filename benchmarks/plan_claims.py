"""The other claims that rest on a chance: a subset's promise, and one model's lead over another."""

import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import sureness
from benchmarks import plan_truth as truth
from benchmarks.plan_populations import MODELS, REPORTED, TUNING, population
from studies.datasets import argument_parser

PILOT_ROWS = 3_000
PILOTS = 16
IDEAL_ROWS = 300
LEAD_PILOTS = 60


def one_promise(case, folder, table, repeat):
    people, (name, model, scoring) = population(case[0], folder), case
    pilot = people.sample(PILOT_ROWS, np.random.default_rng([repeat, *name.encode()]))
    target = truth.target_for(case, table, IDEAL_ROWS)
    data = MODELS[model], people.X[pilot], people.y[pilot]
    options = {"target": target, "scoring": scoring, "random_state": repeat, "assurance": 0.9}
    options["groups"] = None if people.groups is None else people.groups[pilot]
    with warnings.catch_warnings(action="ignore"):
        chosen = sureness.select(*data, suspects=False, **options)
        plan = sureness.measure(*data, plan_only=True, **options).plan
    outside = np.setdiff1d(np.arange(len(people.y)), pilot)
    held = truth.score(case, folder, pilot[chosen.subset], outside) >= target
    return {
        "setting": f"{name}, {model}",
        "promised": chosen.reached,
        "held": held if chosen.reached else None,
        "of the plan": chosen.rows / plan.rows if chosen.reached and plan.rows else None,
    }


def one_lead(handicap, repeat):
    """Compare one model on two sets of columns, which are equally good but for the `handicap`."""
    rng = np.random.default_rng(repeat)
    y = rng.integers(2, size=600)
    X = rng.standard_normal((600, 20)) + np.outer(y, np.repeat([0.8, 0.8 - handicap], 10))
    models = {
        name: make_pipeline(
            make_column_transformer(("passthrough", columns)), LinearDiscriminantAnalysis()
        )
        for name, columns in (("better", slice(10)), ("other", slice(10, 20)))
    }
    result = sureness.compare(models, X, y, target=0.84, plan_only=True, random_state=repeat)
    return result.clear_lead


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished pilots")
    options = parser.parse_args()
    cases, kept = TUNING if options.tuning else REPORTED, joblib.Memory(options.cache, verbose=0)
    parallel = joblib.Parallel(-1)
    tables = parallel(joblib.delayed(kept.cache(truth.score_table))(c, options.data) for c in cases)
    promises = parallel(
        joblib.delayed(kept.cache(one_promise))(case, options.data, table, repeat)
        for case, table in zip(cases, tables, strict=True)
        for repeat in range(PILOTS)
    )
    promises = pd.DataFrame(promises).set_index("setting").astype(float)
    figures = {"promised": "mean", "held": "mean", "of the plan": "median"}
    print(promises.groupby("setting").agg(figures).round(2).to_string())
    print(f"All {len(promises)}:", promises.agg(figures).round(3).to_dict())
    for handicap in (0, 0.1, 0.2):
        leads = parallel(
            joblib.delayed(kept.cache(one_lead))(handicap, n) for n in range(LEAD_PILOTS)
        )
        print(f"With a handicap of {handicap}, a lead is called real in {np.mean(leads):.0%}.")


if __name__ == "__main__":
    main()
