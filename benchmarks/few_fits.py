"""Does a plan from a dozen fits hold, and with how many rows to spare?

Each pilot is a random sample of a large population, with the budget of 12 fits. Its plan is put to
the test as in `benchmarks.plan`.
"""

import warnings

import joblib
import numpy as np
import pandas as pd

import sureness
from benchmarks import plan_truth as truth
from benchmarks.plan_populations import MODELS, REPORTED, TUNING, population
from studies.datasets import argument_parser

PILOTS, FRESH_DRAWS = (3_000, 20_000), 8
# A target is the score that this many rows reach, which is the ideal plan.
IDEAL_ROWS = {"steep": 150, "flat": 1_000}


def one_pilot(case, folder, table, rows, repeat):
    people, (name, model, scoring) = population(case[0], folder), case
    rng = np.random.default_rng([rows, repeat, *name.encode()])
    pilot, lines = people.sample(rows, rng), []
    outside = np.setdiff1d(np.arange(len(people.y)), pilot)
    options = {"scoring": scoring, "budget": "12 fits", "random_state": repeat, "keep_rows": True}
    options["groups"] = None if people.groups is None else people.groups[pilot]
    for part, ideal in IDEAL_ROWS.items():
        target = truth.target_for(case, table, ideal)
        with warnings.catch_warnings(action="ignore"):
            data = MODELS[model], people.X[pilot], people.y[pilot]
            plan = sureness.measure(*data, target=target, progress=False, **options).plan
        line = {"setting": f"{name}, {model}", "target": part, "pilot": rows, "fits": plan.fits}
        if plan.rows is not None:
            scores = truth.fresh_scores(case, folder, plan.rows, FRESH_DRAWS, rng, outside)
            line["held"] = np.mean(scores >= target)
            line["ratio"] = plan.rows / (truth.ideal_rows(table, target, 0.9) or np.nan)
        lines.append(line)
    return lines


def summary(plans):
    figures = {"cases": len(plans), "plans": plans["held"].count(), "held": plans["held"].mean()}
    return pd.Series(figures | {"x ideal": plans["ratio"].median(), "fits": plans["fits"].mean()})


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--repeats", type=int, default=6)
    parser.add_argument("--tables", help="a folder in which to keep the populations' true curves")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    cases, parallel = TUNING if options.tuning else REPORTED, joblib.Parallel(options.jobs)
    table_of = joblib.Memory(options.tables, verbose=0).cache(truth.score_table)
    tables = parallel(joblib.delayed(table_of)(case, options.data) for case in cases)
    pilots = parallel(
        joblib.delayed(one_pilot)(case, options.data, table, rows, repeat)
        for case, table in zip(cases, tables, strict=True)
        for rows in PILOTS
        for repeat in range(options.repeats)
    )
    plans = pd.DataFrame([line for lines in pilots for line in lines])
    for keys in ("setting", ["pilot", "target"]):
        print(plans.groupby(keys).apply(summary).round(3).to_string(), end="\n\n")
    print(summary(plans).round(3).to_dict())


if __name__ == "__main__":
    main()
