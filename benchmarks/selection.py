"""`select` beside random rows, condensed nearest neighbour and apricot.

A cell is rows (test accuracy), and * marks a subset that misses the target on the validation rows.
Everything runs on one thread. The peers run on the first seed only.
"""

import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from studies.datasets import argument_parser, mnist121, table
from sureness._core.containers import take
from sureness._core.threads import limit_threads
from sureness._io.encoding import make_preprocessor

MODELS = {
    "1-nn": KNeighborsClassifier(1),
    "3-nn": KNeighborsClassifier(3),
    "svm": SVC(),
    "logistic": LogisticRegression(max_iter=1000),
    "forest": RandomForestClassifier(),
    "tree": DecisionTreeClassifier(),
}
TABLES = ("digits", "phoneme", "adult", "car")
FLIPPED = 0.1
# Condensing refits and predicts after each row that it keeps, which on noisy tables is every other.
CONDENSED_MNIST_ROWS, CONDENSED_TABLE_ROWS = 10_000, 2_000


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*names):
    print()
    line(*names)
    line(*["---"] * len(names))


def cell(rows, score, reached=True):
    return "never" if rows is None else f"{rows:,}{'' if reached else '*'} ({score:.3f})"


def cells(result):
    """Return the cells of the subset, the random order and the whole pool."""
    return (
        cell(result.rows, result.test_score, result.reached),
        cell(result.random_rows, result.random_test_score),
        cell(result.pool_rows, result.full_test_score),
    )


def timed(model, X, y, **options):
    """Return the result, and its CPU and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        result = sureness.select(model, X, y, n_jobs=1, progress=False, **options)
    return result, f"{time.process_time() - cpu:.0f} s", f"{time.perf_counter() - wall:.0f} s"


def apart(function, *arguments):
    """Run in a new process, and add that process's peak memory to the outcome."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    outcome = function(*arguments)
    return *outcome, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:,.0f} MB"


def peers_of(X, y, result, scale, condensed_rows):
    from benchmarks.selection_peers import Peers  # its imports would count in a run's memory

    return Peers(X, y, result.pool, scale, condensed_rows)


def scorer(model, X, y, result, X_test, y_test):
    def scores(rows, test):
        fitted = clone(model).fit(take(X, np.sort(rows)), y[np.sort(rows)])
        if test:
            return fitted.score(X_test, y_test)
        return fitted.score(take(X, result.validation), y[result.validation])

    return scores


def flipped(y, seed):
    """Give a tenth of the rows another class; return the labels and those rows."""
    rng, (classes, codes) = np.random.default_rng(seed), np.unique(y, return_inverse=True)
    rows = rng.choice(len(y), round(FLIPPED * len(y)), replace=False)
    codes[rows] = (codes[rows] + rng.integers(1, len(classes), len(rows))) % len(classes)
    return classes[codes], rows


def _mnist_run(folder, name, seed):
    X, y, *test = mnist121(folder)
    return timed(MODELS[name], X, y, target=0.95, test=test, random_state=seed)


def mnist(options):
    header("Model", "Seed", "`select`", "Random", "Pool", "CPU", "Wall", "Peak memory")
    firsts = {}
    for name in options.models or ("1-nn", "3-nn", "svm"):
        for seed in options.seeds or range(3):
            result, *cost = apart(_mnist_run, options.data, name, seed)
            line(name, seed, *cells(result), *cost)
            firsts.setdefault(name, result)
    if options.peers:
        X, y, *test = mnist121(options.data)
        peers = peers_of(X, y, next(iter(firsts.values())), "none", CONDENSED_MNIST_ROWS)
        header("Model", "Condensed", "apricot")
        for name, result in firsts.items():
            line(name, *peers.cells(scorer(MODELS[name], X, y, result, *test), result.threshold))
        line("CPU to choose", f"{peers.condensed_seconds:.0f} s", f"{peers.ranking_seconds:.0f} s")


def tables(options):
    names = ("Data", "Labels", "Model", "Seed", "`select`", "Random", "Pool", "Of random's")
    header(*names, "CPU", "Wall", *(("Condensed", "apricot") if options.peers else ()))
    seeds, shares = options.seeds or [0], []
    for name in options.tables:
        data = load_digits(return_X_y=True) if name == "digits" else table(name, options.data)
        for labels in ("clean", "flipped"):
            for seed in seeds:
                compared = options.peers and seed == seeds[0]
                shares += _table_runs(options, (name, labels), data, seed, compared)
    print(f"\nMedian share of random's rows: {np.median(shares):.0%}")


def _table_runs(options, setting, data, seed, compared):
    test_size = min(round(0.2 * len(data[1])), 10_000)
    X, X_test, y, y_test = train_test_split(
        *data, test_size=test_size, stratify=data[1], random_state=seed
    )
    y = flipped(y, seed)[0] if setting[1] == "flipped" else y
    preprocess, peers = make_preprocessor(X), None
    for name in options.models or ("logistic", "forest"):
        model = clone(MODELS[name])
        model.set_params(**{key: seed for key in model.get_params() if key == "random_state"})
        given = {"test": (X_test, y_test), "preprocess": preprocess, "random_state": seed}
        result, *cost = timed(model, X, y, target="full-0.01", suspects=False, **given)
        if compared:
            peers = peers or peers_of(X, y, result, "minmax", CONDENSED_TABLE_ROWS)
            scores = scorer(make_pipeline(preprocess, model), X, y, result, X_test, y_test)
            cost += peers.cells(scores, result.threshold)
        share = result.rows / result.random_rows
        line(*setting, name, seed, *cells(result), f"{share:.0%}", *cost)
        yield share


def suspects(options):
    seeds = options.seeds or range(3)
    header("Flipped rows among the top suspects", *(f"Seed {seed}" for seed in seeds))
    X, clean = load_digits(return_X_y=True)
    for name in options.models or ("logistic", "3-nn", "tree"):
        shares = []
        for seed in seeds:
            y, rows = flipped(clean, seed)
            # The suspects don't depend on the strategy, so the quickest one will do.
            result = timed(MODELS[name], X / 16, y, strategy="random", random_state=seed)[0]
            shares.append(np.isin(rows, result.suspects.positions[: len(rows)]).mean())
        line(name, *(f"{share:.1%}" for share in shares))


def _million_run(name):
    X, y = make_classification(1_000_000, 20, n_informative=10, class_sep=1.5, random_state=0)
    return timed(MODELS[name], X, y, random_state=0)


def million(options):
    header("Model", "Target", "`select`", "Random", "Pool", "CPU", "Wall", "Peak memory")
    for name in options.models or ("logistic", "3-nn"):
        result, *cost = apart(_million_run, name)
        line(name, result.target, *cells(result), *cost)


def main():
    parts = {part.__name__: part for part in (suspects, million, tables, mnist)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--models", nargs="+", choices=MODELS)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--seeds", nargs="+", type=int)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    with limit_threads():
        for part in options.parts:
            parts[part](options)


if __name__ == "__main__":
    main()
