"""How much sooner two workers finish a plan whose trainings take a second or more.

Run `python -m benchmarks.workers` on two idle cores. Each training is a fixed amount of arithmetic.
Each line is the median of several plans. `--jobs` starts its workers anew for each, and a cluster
is up before the work comes. The first line is what the machine allows: bare arithmetic, in pairs.
"""

import argparse
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import partial

import joblib
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from joblib.externals.loky import get_reusable_executor
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._engine.own_models.command import CommandModel

# The nearest class mean of the first column, which needs no library to be imported.
SCRIPT = """
import csv, statistics, sys
train, test = (list(csv.reader(open(path)))[1:] for path in sys.argv[1:3])
sum(range(int(sys.argv[4])))
means = {c: statistics.fmean(float(r[0]) for r in train if r[-1] == c) for c in "01"}
with open(sys.argv[3], "w") as out:
    out.writelines(min(means, key=lambda c: abs(float(r[0]) - means[c])) + "\\n" for r in test)
"""


def train(X, y, additions):
    sum(range(additions))
    return GaussianNB().fit(X, y).predict


def additions_in(seconds):
    started = time.process_time()
    sum(range(trial := 20_000_000))
    return int(trial * seconds / (time.process_time() - started))


@contextmanager
def two_on_dask():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        yield


def timed_plan(model, n_jobs):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=5_000)
    X = rng.normal(y[:, np.newaxis], size=(len(y), 4))
    started = time.perf_counter()
    plan = sureness.measure(model, X, y, target="full-0.02", budget="12fits", n_jobs=n_jobs).plan
    return time.perf_counter() - started, (plan.rows, plan.full_score, plan.fits)


def bare_speed_up(additions):
    def seconds(at_once):
        started = time.perf_counter()
        words = [sys.executable, "-S", "-c", f"sum(range({additions}))"]
        for process in [subprocess.Popen(words) for _ in range(at_once)]:
            process.wait()
        return time.perf_counter() - started

    return 2 * seconds(1) / seconds(2)


def speed_ups(model):
    alone, plan = timed_plan(model, 1)
    for place, workers in {"--jobs": nullcontext, "Dask": two_on_dask}.items():
        with workers():
            together, again = timed_plan(model, 2)
        get_reusable_executor(reuse=True).shutdown()  # so that the next study starts its own
        yield {"on": place, "one": alone, "speed-up": alone / together, "same": again == plan}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, nargs="+", default=[1, 3], help="of a training")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    timed_plan(partial(train, additions=0), 1)  # for the imports
    for seconds in arguments.seconds:
        additions, lines = additions_in(seconds), []
        words = [sys.executable, "-c", SCRIPT, "{train}", "{test}", "{out}", str(additions)]
        models = {
            "function": partial(train, additions=additions),
            "command": CommandModel(shlex.join(words), "label"),
        }
        for _ in range(arguments.repeats):
            lines.append({"model": "none", "on": "", "speed-up": bare_speed_up(additions)})
            for name, model in models.items():
                lines += [{"model": name, **line} for line in speed_ups(model)]
        found = pd.DataFrame(lines).groupby(["model", "on"], sort=False)
        summary = {"one": "median", "speed-up": ["median", "min", "max"], "same": "all"}
        print(f"{seconds:g} s a training", found.agg(summary).round(2), sep="\n", flush=True)


if __name__ == "__main__":
    main()
