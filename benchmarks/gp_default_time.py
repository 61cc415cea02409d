"""The CPU time of a default `SymbolicRegressor` fit, beside the release's."""

import os
import subprocess
import sys
import time
from statistics import median

from sklearn import datasets

from benchmarks.release import released_environment
from sureness.gp import SymbolicRegressor

SETS = {
    "Diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "Friedman 1, 1,000 rows": lambda: datasets.make_friedman1(1_000, noise=1, random_state=0),
    "Friedman 1, 10,000 rows": lambda: datasets.make_friedman1(10_000, noise=1, random_state=0),
}


def print_seconds():
    for make in SETS.values():
        (X, y), seconds = make(), []
        for seed in range(6):
            start = time.process_time()
            SymbolicRegressor(random_state=seed).fit(X, y)
            seconds.append(time.process_time() - start)
        print(median(seconds[1:]))  # the first one compiles


def main():
    command = sys.executable, "-c", "import benchmarks.gp_default_time as b; b.print_seconds()"
    with released_environment() as release:
        sides = [subprocess.check_output(command, env=e).split() for e in (release, os.environ)]
    print("| Data | The release | Today | Ratio |\n|---|--:|--:|--:|")
    for name, theirs, ours in zip(SETS, *(map(float, side) for side in sides), strict=True):
        print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.1f}x |")


if __name__ == "__main__":
    main()
