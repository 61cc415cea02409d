"""What the guards against leaks and drift cost, in CPU time: beside `measure`, and by size."""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import sureness
from studies import datasets
from sureness._core.problem import Problem
from sureness._curves.drift import find_drift
from sureness._io.encoding import make_preprocessor


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def guards(X, y):
    return find_drift(Problem.of(X, y))


def tables(rows):
    """Twenty numbers, a category and an id: clean, with a third repeated, and in near copies."""
    rng = np.random.default_rng(0)
    each = np.arange(rows)
    for name, subject, noise in (
        ("clean", each, 0),
        ("a third repeated", each % (rows * 3 // 4), 0),
        ("near copies", each // 4, 0.05),
    ):
        numbers = rng.normal(size=(rows, 20))[subject] + noise * rng.normal(size=(rows, 20))
        town = pd.Categorical.from_codes(subject % 30, [f"town {n}" for n in range(30)])
        X = pd.DataFrame(numbers).add_prefix("x").assign(town=town, id=each)
        yield name, X, numbers[:, 0] + rng.normal(size=rows)[subject] > 0


def main():
    folder = datasets.argument_parser(__doc__).parse_args().data
    sets = {"Iris": load_iris(return_X_y=True), "digits": load_digits(return_X_y=True)}
    sets |= {name: datasets.table(name, folder) for name in ("wbc", "german", "adult")}
    for name, (X, y) in sets.items():
        model, options = LogisticRegression(max_iter=1000), {"preprocess": make_preprocessor(X)}

        def measure(X=X, y=y, model=model, options=options):
            sureness.measure(model, X, y, random_state=0, **options)

        whole, own = seconds(measure, 2), seconds(lambda X=X, y=y: guards(X, y), 2)
        print(f"{name:8} guards {own:.3f} s of {whole:.1f} s: {own / whole:.1%}", flush=True)
    for rows in (10_000, 100_000, 1_000_000):
        times = (f"{n} {seconds(lambda X=X, y=y: guards(X, y)):.2f} s" for n, X, y in tables(rows))
        print(f"{rows:>9,} rows:", ", ".join(times), flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        main()
