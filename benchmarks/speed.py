"""`measure` beside a plain scikit-learn loop over the same orders: one thread, warm, end to end.

    python -m benchmarks.speed [--data DIR] [--sample RUNS] [ROW ...]

A ROW is any part of a row's name, such as `iris`, `knn-mnist` or `workers`. Times are CPU
seconds but for the workers' row, which needs two idle cores. The whole table takes nine minutes.
"""

import time
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

import sureness
from benchmarks.plain_loop import replay, timed
from studies import datasets
from sureness._io.encoding import TableEncoder

MODELS = {
    "logistic": LogisticRegression(max_iter=1000),
    "knn": KNeighborsClassifier(3),
    "lda": LinearDiscriminantAnalysis(),
    "naive-bayes": GaussianNB(),
    "linear-svm": SVC(kernel="linear"),
    "svm": SVC(),
    "ridge": Ridge(),
    "forest": RandomForestClassifier(50),
}
# These times are of the paper's search alone.
search = partial(sureness.measure, assurance=None)
FOREST_STUDY = {"splits": 2, "runs": 4, "step": 10}
SMALL_STUDY = {"splits": 20, "runs": 25, "step": 1, "random_state": 0}


@cache
def load(name, folder):
    """Return X, y and the options that go with them. Features lie in [0, 1], as in the CLI."""
    if name == "mnist":
        X, y, *test = datasets.mnist121(folder)
        return X, y, {"test": tuple(test), "target": 0.95, "step": 100, "random_state": 0}
    if name in ("adult", "banking77"):
        if name == "adult":
            (X, y), encoder = datasets.table(name, folder), TableEncoder()
        else:
            table = sureness.read_table(folder / "banking77-train.csv")
            X, y, encoder = table.X, table.y, table.preprocess
        return (
            encoder.fit_transform(X),
            pd.factorize(y)[0],
            {"target": "full-0.01", "random_state": 0},
        )
    if name == "wbc":
        X, y = datasets.table("wbc", folder)
        y = np.unique(y, return_inverse=True)[1]  # text labels would slow the plain loop
    else:
        loader = {"iris": load_iris, "diabetes": load_diabetes, "digits": load_digits}[name]
        X, y = loader(return_X_y=True)
    target = "full-0.01" if name == "diabetes" else 0.95
    return np.ascontiguousarray(minmax_scale(X)), y, SMALL_STUDY | {"target": target}


@cache
def study(model, data, folder, **changes):
    """Return a warm study's result and seconds, and what is needed to repeat it."""
    X, y, options = load(data, folder)
    options = options | changes
    warm_up = {"splits": 1, "runs": 1, "step": 50, "target": options["target"], "random_state": 0}
    warm_up["scoring"] = options.get("scoring")
    timed(search, MODELS[model], X[:200], y[:200], **warm_up)
    result, seconds = timed(search, MODELS[model], X, y, **options)
    if seconds < 2:  # one garbage collection would show
        repeats = [timed(search, MODELS[model], X, y, **options)[1] for _ in range(2)]
        seconds = float(np.median([seconds, *repeats]))
    return result, seconds, (MODELS[model], X, y, options)


def against_plain(model, data, arguments, sample=50, **changes):
    result, seconds, setup = study(model, data, arguments.data, **changes)
    plain = replay(result, *setup, arguments.sample or sample)
    note = f"{result.fits:,} fits; same size in {plain.agreeing} of {plain.runs}"
    return f"{plain.seconds:,.1f} s", f"{seconds:.2f} s", plain.seconds / seconds, note


def against_products(arguments):
    """Set the whole k-NN study beside the float32 products of its test rows and subsets alone."""
    result, seconds, (_, X, _, options) = study("knn", "mnist", arguments.data, runs=100)
    sample, tile = result.runs[:5], 500
    queries, out = options["test"][0], np.empty((tile, tile), dtype=np.float32)

    def products():
        for run in sample:
            for start in range(0, run.rows, tile):
                rows = X[run.subset[start : start + tile]]
                for some in np.split(queries, len(queries) // tile):
                    np.matmul(rows, some.T, out=out[: len(rows)])

    bare = timed(products)[1] * sum(r.rows for r in result.runs) / sum(r.rows for r in sample)
    return f"{bare:.1f} s", f"{seconds:.2f} s", bare / seconds, "against bare matrix products"


def bisection(arguments):
    linear = study("forest", "digits", arguments.data, **FOREST_STUDY)[0]
    bisected = study("forest", "digits", arguments.data, schedule="bisect", **FOREST_STUDY)[0]
    pairs = zip(linear.runs, bisected.runs, strict=True)
    over = np.array([b.rows / a.rows - 1 for a, b in pairs if a.rows and b.rows])
    note = (
        f"another size in {np.count_nonzero(over)} of {len(over)}; "
        f"overshoots by {over.mean():.0%} on average, {over.max():.0%} at most"
    )
    return f"{linear.fits} fits", f"{bisected.fits} fits", linear.fits / bisected.fits, note


def two_workers(arguments):
    X, y, options = load("digits", arguments.data)
    options = options | {"splits": 4, "runs": 9, "step": 50}
    measure = partial(timed, search, MODELS["forest"], X, y, clock=time.perf_counter)
    _, start = measure(n_jobs=2, splits=1, runs=4, step=10, target=0.2)
    (shared, two), (alone, one) = measure(n_jobs=2, **options), measure(**options)
    same = [run.rows for run in alone.runs] == [run.rows for run in shared.runs]
    note = f"wall time, after a warm-up of {start:.1f} s; {'same' if same else 'OTHER'} sizes"
    return f"{one:.1f} s", f"{two:.1f} s", one / two, note


# Name: the ratio wanted, and what measures it.
ROWS = {
    "logistic-wbc": (100, partial(against_plain, "logistic", "wbc")),
    "logistic-adult": (15, partial(against_plain, "logistic", "adult", sample=10)),
    "logistic-digits": (
        15,
        partial(against_plain, "logistic", "digits", sample=10, runs=5, step=None),
    ),
    "logistic-banking77": (4, partial(against_plain, "logistic", "banking77", sample=1, splits=1)),
    **{
        f"auc-{model}-wbc": (
            50,
            partial(against_plain, model, "wbc", sample=10, scoring="roc_auc", target=0.99),
        )
        for model in ("logistic", "lda", "naive-bayes", "knn")
    },
    **{
        f"{model}-{data}": (50, partial(against_plain, model, data))
        for model in ("knn", "lda", "naive-bayes", "linear-svm")
        for data in ("iris", "wbc")
    },
    "ridge-diabetes": (50, partial(against_plain, "ridge", "diabetes")),
    "rbf-svm-iris": (25, partial(against_plain, "svm", "iris")),
    "rbf-svm-wbc": (6, partial(against_plain, "svm", "wbc")),
    "rbf-svm-mnist": (5, partial(against_plain, "svm", "mnist", sample=1, runs=10)),
    "knn-mnist": (60, partial(against_plain, "knn", "mnist", sample=1, runs=100)),
    "products-mnist": (0.5, against_products),
    "forest-digits": (0.95, partial(against_plain, "forest", "digits", **FOREST_STUDY)),
    "bisection-digits": (2, bisection),
    "workers-digits": (1.7, two_workers),
}


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("rows", nargs="*", help=f"parts of: {', '.join(ROWS)}")
    parser.add_argument("--sample", type=int, help="runs for the plain loop; 50, or 1 on MNIST")
    arguments = parser.parse_args()
    names = [name for name in ROWS if any(part in name for part in arguments.rows or [""])]
    if not names:
        parser.error(f"no such row; choose from {', '.join(ROWS)}")
    print("| Row | Baseline | sureness | Ratio | Wanted | |\n|---|--:|--:|--:|--:|---|")
    for name in names:
        wanted, row = ROWS[name]
        baseline, ours, ratio, note = row(arguments)
        figure = f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2f}x"
        verdict = f"{wanted}x" if ratio >= wanted else f"{wanted}x, MISSED"
        print(f"| {name} | {baseline} | {ours} | {figure} | {verdict} | {note} |", flush=True)


if __name__ == "__main__":
    main()
