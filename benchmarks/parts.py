"""Do plans by part hold, and what does buying the weak part save?

Each population has parts, of which one has 5% of the rows. Pilots are spoiled as files are: sorted
by part, and with a fifth of the rows repeated. Plain scikit-learn gives the truth.
"""

import time
import warnings
from functools import cache

import joblib
import numpy as np
import pandas as pd
from sklearn import datasets as synthetic
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import accuracy_score, r2_score

import sureness
from benchmarks import plan_populations
from benchmarks.plan_populations import MODELS
from studies import datasets

WEAK_SHARE, PILOT_ROWS, TEST_ROWS, MOST_ROWS = 0.05, 1_000, 12_000, 25_000
# A target is the score that all parts reach 9 times in 10 with this many random rows.
IDEAL_ROWS = {"near": 700, "far": 4_000}
FRESH_DRAWS = 10


def _sites(rows, weak, others, seed=0):
    """The weak site is number 0."""
    return np.where(weak, 0, np.random.default_rng(seed).integers(1, others + 1, rows))


def _weak(rows):
    return np.random.default_rng(1).random(rows) < WEAK_SHARE


def _scanner(folder):
    """One site's scanner transposes the digits."""
    X, y, X_test, y_test = datasets.mnist121(folder, np.float64)
    X, y = np.vstack([X, X_test]), np.append(y, y_test)
    weak = _weak(len(y))
    X[weak] = X[weak].reshape(-1, 11, 11).swapaxes(1, 2).reshape(-1, 121)
    return PCA(25, random_state=0).fit_transform(X), y, _sites(len(y), weak, 3)


def _rare_digit(folder):
    X, y, _ = plan_populations.population("MNIST", folder)
    kept = (y != 8) | (np.random.default_rng(1).random(len(y)) < 0.485)
    return X[kept], y[kept], "class"


def _own_columns(X, y):
    """One site measures other things than the rest."""
    weak = _weak(len(y))
    return np.hstack([X * ~weak[:, None], X * weak[:, None]]), y, _sites(len(y), weak, 9)


def _alike(folder):
    """Five parts that don't differ at all."""
    X, y, _ = plan_populations.population("MNIST", folder)
    return X, y, _sites(len(y), _weak(len(y)), 4)


# It has no weak part to buy, and proving five parts that are near the target takes 20,000 rows.
ALIKE = "MNIST, alike, LDA"
SETTINGS = {
    "MNIST, transposed site, 5-NN": (_scanner, MODELS["5-NN"]),
    "MNIST, transposed site, QDA": (_scanner, QuadraticDiscriminantAnalysis(reg_param=0.05)),
    "MNIST, rare 8, 5-NN": (_rare_digit, MODELS["5-NN"]),
    "MNIST, own columns, logistic": (
        lambda folder: _own_columns(*plan_populations.population("MNIST", folder)[:2]),
        MODELS["logistic"],
    ),
    "Linear, own columns, ridge": (
        lambda _: _own_columns(*synthetic.make_regression(120_000, 50, noise=90, random_state=1)),
        MODELS["ridge"],
    ),
    ALIKE: (_alike, MODELS["LDA"]),
}


@cache
def population(name, folder):
    X, y, by = SETTINGS[name][0](folder)
    return X, y, (y if isinstance(by, str) else by).astype(str), isinstance(by, str)


def part_scores(name, folder, train, rng):
    """Score each part on equally many rows outside `train`, as far as it has them."""
    X, y, parts, _ = population(name, folder)
    model, outside = clone(SETTINGS[name][1]), rng.permutation(np.setdiff1d(range(len(y)), train))
    names, score = np.unique(parts), r2_score if y.dtype.kind == "f" else accuracy_score
    try:
        model.fit(X[train], y[train])
    except np.linalg.LinAlgError:
        return pd.Series(-np.inf, names)
    tests = (
        outside[parts[outside] == part][: max(TEST_ROWS // len(names), 2_500)] for part in names
    )
    return pd.Series([score(y[test], model.predict(X[test])) for test in tests], names)


def fresh(name, folder, rows, rng):
    return rng.choice(len(population(name, folder)[1]), min(rows, MOST_ROWS), replace=False)


def target_of(name, folder, rows):
    rng = np.random.default_rng(0)
    worst = [
        part_scores(name, folder, fresh(name, folder, rows, rng), rng).min() for _ in range(40)
    ]
    return float(np.quantile(worst, 0.1))


def plan_of(name, folder, rows, target, seed, by=True):
    X, y, parts, are_classes = population(name, folder)
    spoiled = np.append(rows, rows[: len(rows) // 5])
    spoiled = spoiled[parts[spoiled].argsort(kind="stable")] if by else spoiled
    options = {"target": target, "plan_only": True, "random_state": seed, "progress": False}
    options["by"] = ("class" if are_classes else parts[spoiled]) if by else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sureness.SurenessWarning)  # of the repeats
        return sureness.measure(SETTINGS[name][1], X[spoiled], y[spoiled], **options).plan


def buy(name, folder, order, plan, target, seed, by_part):
    """Follow the advice, or else buy random rows. Return the rows, and the last verdict."""
    parts, rows = population(name, folder)[2], order[:PILOT_ROWS]
    while (step := plan.next_rows) or (by_part and plan.parts_to_buy):
        left = order[~np.isin(order, rows)]
        if by_part and plan.parts_to_buy:
            orders = plan.parts_to_buy.items()
            more = np.concatenate([left[parts[left] == part][:count] for part, count in orders])
        else:
            more = left[: step - plan.rows_at_hand]
        if not len(more) or len(rows) + len(more) > MOST_ROWS:
            return np.append(rows, more), "gave up"
        plan = plan_of(name, folder, rows := np.append(rows, more), target, seed)
    return rows, plan.reason or plan.verdict


def one_pilot(name, folder, kind, target, seed, buys):
    rng, parts = np.random.default_rng([seed, *name.encode()]), population(name, folder)[2]
    order = rng.permutation(len(parts))
    plan, line = plan_of(name, folder, order[:PILOT_ROWS], target, seed), {}

    def holds(rows, part=slice(None)):
        return bool(np.all(part_scores(name, folder, rows, rng)[part] >= target))

    if plan.rows is not None:
        line["held"] = np.mean(
            [holds(fresh(name, folder, plan.rows, rng)) for _ in range(FRESH_DRAWS)]
        )
        line["ratio"] = plan.rows / IDEAL_ROWS[kind]
    if (weakest := plan.weakest) and weakest.bought_alone and weakest.plan.rows:
        own = order[parts[order] == weakest.name][: weakest.plan.rows]
        line["part held"] = holds(np.union1d(order[:PILOT_ROWS], own), weakest.name)
    for way, by_part in {"by part": True, "random": False}.items() if buys else ():
        rows, verdict = buy(name, folder, order, plan, target, seed, by_part)
        line[way], line[f"{way} enough"] = len(rows) - PILOT_ROWS, verdict == "enough"
        if verdict != "enough":
            print(f"{name}: buying {way} ended with {verdict}, at {len(rows):,} rows", flush=True)
        line[f"{way} held"] = holds(rows) if verdict == "enough" else np.nan
    return {"setting": name, "kind": kind, "hurts": any(p.hurts for p in plan.parts), **line}


def report(pilots):
    def summary(group):
        figures = {"Pilots": len(group), "Plans": group["held"].count()}
        figures |= {"held": group["held"].mean(), "ratio": group["ratio"].median()}
        figures |= {"Part plans": group["part held"].count()}
        figures |= {name: group[name].median() for name in ("by part", "random")}
        shares = ["part held", "hurts", *group.filter(regex="(by part|random) ")]
        return pd.Series(figures | {name: group[name].mean() for name in shares}).round(3)

    both = pd.concat([pilots, pilots.assign(setting="~ all")])
    print(both.groupby("setting").apply(summary).to_string(), end="\n\n")
    print(pilots.groupby("kind").apply(summary).to_string(), end="\n\n")


def time_of_ten_parts(folder):
    for name, target in (("MNIST, rare 8, 5-NN", 0.85), ("MNIST, own columns, logistic", 0.7)):
        seconds = {}
        for by in (False, True) * 3:
            start = time.process_time()
            plan_of(name, folder, np.arange(3_000), target, 0, by)
            seconds[by] = min(seconds.get(by, np.inf), time.process_time() - start)
        print(f"{name}: {seconds[True]:.2f} s by ten parts, {seconds[False]:.2f} s without")


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("--pilots", type=int, default=12)
    parser.add_argument("--buyers", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cache", help="a folder that keeps the targets")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    target = joblib.Memory(options.cache, verbose=0).cache(target_of)
    lines = joblib.Parallel(options.jobs)(
        joblib.delayed(one_pilot)(
            name,
            options.data,
            kind,
            target(name, options.data, rows),
            options.first_seed + number,
            kind == "far" and number < options.buyers and name != ALIKE,
        )
        for name in SETTINGS
        for kind, rows in IDEAL_ROWS.items()
        for number in range(options.pilots)
    )
    columns = dict.fromkeys(("held", "ratio", "part held", "by part", "random"), np.nan)
    pilots = pd.DataFrame([columns | line for line in lines]).set_index(["setting", "kind"])
    report(pilots.astype(float).reset_index())
    time_of_ten_parts(options.data)


if __name__ == "__main__":
    from benchmarks import parts  # workers can't unpickle a cached function of __main__

    parts.main()
