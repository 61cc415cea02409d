"""What does buying in steps cost, and does the model that it ends with meet the target?

A buyer starts from a small pilot, collects `plan.next_rows`, and asks again until the answer is
another than "collect" or "cannot-tell". Plain scikit-learn then scores the model of those rows on
the rest of the population.
"""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import sureness
from benchmarks import plan_truth as truth
from benchmarks.plan_populations import MODELS, REPORTED, TUNING, population
from studies.datasets import argument_parser

# A reachable target is the score that this many rows reach, and its pilot has a quarter of them.
IDEAL_ROWS = 400
# An unreachable one lies this far above the score of `truth.MOST_ROWS` rows.
BEYOND = 0.05
BUYERS = {"reachable": 8, "unreachable": 4}


def buy(case, folder, target, pilot, buyer):
    """Return each plan on the way, and the rows in the order of their purchase."""
    people, (name, model, scoring) = population(case[0], folder), case
    order = people.sample(truth.MOST_ROWS, np.random.default_rng([buyer, *name.encode()]))
    plans, rows = [], pilot
    while rows is not None and rows <= len(order):
        bought = order[:rows]
        options = {"scoring": scoring, "plan_only": True, "random_state": buyer, "progress": False}
        options["groups"] = None if people.groups is None else people.groups[bought]
        X, y = people.X[bought], people.y[bought]
        plans.append(plan := sureness.measure(MODELS[model], X, y, target=target, **options).plan)
        # A small pilot may show no skill yet, and a buyer would then try twice the rows.
        unskilled = plan.verdict == "no-signal" and rows < 4 * pilot
        rows = 2 * rows if unskilled else plan.next_rows
    return plans, order


def one_buyer(case, folder, table, kind, buyer):
    target = truth.target_for(case, table, IDEAL_ROWS)
    ideal = truth.ideal_rows(table, target, 0.9)
    if kind == "unreachable":
        target = min(table[-1, 50] + BEYOND, 0.999)
    plans, order = buy(case, folder, target, round(ideal / 4), buyer)
    last, held = plans[-1], None
    if last.verdict == "enough":
        bought = order[: last.rows_at_hand]
        outside = np.setdiff1d(np.arange(len(population(case[0], folder).y)), bought)
        held = truth.score(case, folder, bought, outside) >= target
    foreseen = [last.rows_at_hand / p.settling_rows for p in plans if p.next_rows and not p.reason]
    return {
        "kind": kind,
        "setting": f"{case[0]}, {case[1]}",
        "verdict": "still open" if last.next_rows else last.reason or last.verdict,
        "purchases": len(plans) - 1,
        "ratio": last.rows_at_hand / ideal,
        "times_pilot": last.rows_at_hand / plans[0].rows_at_hand,
        "held": held,
        "foreseen": foreseen,
    }


def summary(buyers):
    verdicts = buyers["verdict"].value_counts(normalize=True)
    foreseen = pd.Series([each for ratios in buyers["foreseen"] for each in ratios], dtype=float)
    figures = {
        "Buyers": len(buyers),
        "x ideal": f"{buyers['ratio'].median():.2f}",
        "x pilot": f"{buyers['times_pilot'].median():.1f}",
        "Purchases": buyers["purchases"].median(),
        "In 6": f"{(buyers['purchases'] <= 6).mean():.0%}",
        "Held": f"{buyers['held'].mean():.1%}",
        "Total over likely": "{:.2f} ({:.2f} to {:.2f})".format(
            *foreseen.quantile([0.5, 0.25, 0.75])
        ),
    }
    return pd.Series(figures | {v: f"{verdicts.get(v, 0):.0%}" for v in ("enough", "unlikely")})


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the sets that set the constants")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the true scores")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    cases, kept = TUNING if options.tuning else REPORTED, joblib.Memory(options.cache, verbose=0)
    parallel = joblib.Parallel(options.jobs)
    tables = parallel(joblib.delayed(kept.cache(truth.score_table))(c, options.data) for c in cases)
    for kind, count in BUYERS.items():
        lines = parallel(
            joblib.delayed(one_buyer)(case, options.data, table, kind, buyer)
            for case, table in zip(cases, tables, strict=True)
            for buyer in range(count)
        )
        buyers = pd.DataFrame(lines).astype({"held": float})
        print(buyers["verdict"].value_counts().to_dict())
        both = pd.concat([buyers, buyers.assign(setting="~ all")])
        print(f"{kind}\n{both.groupby('setting').apply(summary).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
