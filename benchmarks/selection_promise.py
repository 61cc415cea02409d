"""How small is the subset that `select` promises, how often does it promise, and is that true?

Pilots have 3,000 rows. A fixed target is the score that 9 in 10 random draws of some size reach,
so that size is the ideal one. Each promise is then tested on rows outside the pilot. The method
was tuned on none of these populations.
"""

import time
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.svm import SVC

import sureness
from benchmarks import plan_populations
from benchmarks.plan_populations import population
from studies.datasets import argument_parser
from sureness._select.matrix_svc import with_matrix_svc

PILOT_ROWS, ASSURANCE = 3_000, 0.9
SIZES, DRAWS = (300, 550, 1_000, 1_700, 3_000), 20
DRAW_TEST_ROWS, FRESH_ROWS = 20_000, 60_000
MODELS = plan_populations.MODELS | {"SVM": SVC()}
IMAGES = [
    (name, model, "accuracy")
    for name in ("MNIST", "Fashion-MNIST")
    for model in ("logistic", "5-NN", "SVM")
]
# Each part's cases, and its targets: the ideal rows of a fixed one, or "auto".
PARTS = {
    "images": (IMAGES, (300, 550, 1_000, "auto")),
    "others": (plan_populations.REPORTED, (300,)),
}


def others_than(train, people, rows, rng):
    return people.sample(rows, rng, np.setdiff1d(np.arange(len(people.y)), train))


def true_score(case, folder, train, test):
    """An SVC's subclass gives the same answers, and is several times as fast on so many rows."""
    (X, y, _), model = population(case[0], folder), clone(with_matrix_svc(MODELS[case[1]]))
    with warnings.catch_warnings(action="ignore"):
        return get_scorer(case[2])(model.fit(X[train], y[train]), X[test], y[test])


def safe_score(case, folder, rows):
    """Return the score that 9 in 10 draws of this many rows reach, by a normal fit."""
    people, rng, scores = population(case[0], folder), np.random.default_rng(rows), []
    for _ in range(DRAWS):
        train = people.sample(rows, rng)
        test = others_than(train, people, DRAW_TEST_ROWS, rng)
        scores.append(true_score(case, folder, train, test))
    return float(np.mean(scores) - 1.28 * np.std(scores, ddof=1))


def one_pilot(case, folder, target, number):
    people, rng = population(case[0], folder), np.random.default_rng([number, *case[0].encode()])
    pilot, started = people.sample(PILOT_ROWS, rng), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        result = sureness.select(
            MODELS[case[1]],
            people.X[pilot],
            people.y[pilot],
            groups=None if people.groups is None else people.groups[pilot],
            target=target,
            scoring=case[2],
            assurance=ASSURANCE,
            suspects=False,
            random_state=number,
            n_jobs=1,
        )
    seconds, fresh = time.process_time() - started, others_than(pilot, people, FRESH_ROWS, rng)
    mark = result.target
    if result.plan.relative:
        margin = float(mark.removeprefix("full-"))
        mark = true_score(case, folder, pilot[result.pool], fresh) - margin
    promised = result.reached and result.verdict not in ("missed", "no-signal")
    return {
        "rows": result.rows,
        "planned": result.plan.rows or np.nan,
        "mark": mark,
        "chosen": promised and result.rows < result.pool_rows and not result.by_plan,
        "random": promised and result.by_plan,
        "pool": promised and result.rows == result.pool_rows,
        "held": true_score(case, folder, pilot[result.subset], fresh) >= mark if promised else None,
        "seconds": seconds,
    }


def pilots_of(case, target, options, kept):
    """Every pilot counts towards the sizes: one without a promise keeps the whole pool."""
    scores = [kept(safe_score)(case, options.data, n) for n in SIZES if target in (n, "auto")]
    asked = target if target == "auto" else round(scores[0], 4)
    tasks = (
        joblib.delayed(kept(one_pilot))(case, options.data, asked, number)
        for number in range(options.pilots)
    )
    frame, ideal = pd.DataFrame(joblib.Parallel(options.jobs)(tasks)).astype(float), target
    if target == "auto":
        ideal = np.exp(np.interp(frame["mark"], np.maximum.accumulate(scores), np.log(SIZES)))
    ratios = {
        "of the plan": frame["rows"] / frame["planned"],
        "of the ideal": frame["rows"] / ideal,
    }
    return frame.assign(data=case[0], model=case[1], target=str(target), **ratios)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    parser.add_argument("--pilots", type=int, default=6, help="for each case and target")
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished pilots")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    kept = joblib.Memory(options.cache, verbose=0).cache
    figures = dict.fromkeys(("mark", "rows", "planned", "of the plan", "of the ideal"), "median")
    figures |= dict.fromkeys(("chosen", "random", "pool", "held", "seconds"), "mean")
    for cases, targets in (PARTS[part] for part in options.parts):
        frame = pd.concat(pilots_of(c, t, options, kept) for t in targets for c in cases)
        for keys in (["target", "data", "model"], ["target"], ["data"]):
            print(frame.groupby(keys, sort=False).agg(figures).round(3).to_string(), end="\n\n")
        print(f"All {len(frame)}:", frame.agg(figures).round(3).to_dict())
        for kind in ("chosen", "random", "pool"):
            held = frame.loc[frame[kind] == 1, "held"]
            print(f"Promises for {kind} rows: {held.sum():.0f} of {len(held)} held.")
        print(f"Larger than the plan: {(frame['rows'] > frame['planned']).sum()}.\n")


if __name__ == "__main__":
    main()
