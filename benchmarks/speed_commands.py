"""Whole commands beside the release's, in wall time. It needs two idle cores.

python -m benchmarks.speed_commands --data DIR [ROW ...]
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.release import released_environment
from benchmarks.scale import watched, write_table
from studies import datasets

SURENESS = sys.executable, "-m", "sureness"
IMPORTS = sys.executable, "-c", "import sklearn.linear_model, pandas, numba; print(0)"
LIGHTGBM = "--model lightgbm:LGBMClassifier"
MILLION = "measure {million} --model lda --splits 4 --runs 3 --target full-0.01"
# The other side is stopped once it has taken this many times as long.
MOST_RATIO = 11
NO_PLAN = " --assurance none"
SELECT = "select {mnist} --test {mnist_test} --scale none --target 0.95 --jobs 2"


def both(command, today=""):
    return ("release", command), ("today", command + today)


# Name: the ratio wanted, the repeats, and the two commands.
ROWS = {
    "wbc": (1 / 1.6, 9, ("imports", ""), ("today", "measure {data}/wbc.csv")),
    "tree": (2, 3, *both("measure {data}/wbc.csv --model tree --jobs 1 --runs 25", NO_PLAN)),
    "plan-forest": (10, 1, *both("measure {phoneme} --model forest", " --plan-only")),
    "plan-lightgbm": (10, 1, *both("measure {phoneme} " + LIGHTGBM, " --plan-only")),
    "million": (2.5, 3, *both(MILLION + " --jobs 1", NO_PLAN)),
    "million-two-workers": (1.4, 3, *(("today", f"{MILLION}{NO_PLAN} --jobs {n}") for n in (1, 2))),
    "select-knn": (2, 1, *both(SELECT + " --model knn --param n_neighbors=3")),
    "select-svm": (2, 1, *both(SELECT + " --model svm")),
}


def files(data, scratch):
    paths = {"data": data, "phoneme": data / "as-published" / "phoneme.csv"}
    write_table(1_000_000, paths.setdefault("million", scratch / "million.parquet"))
    mnist = datasets.mnist121(data)
    for name, (X, y) in {"mnist": mnist[:2], "mnist_test": mnist[2:]}.items():
        np.savez(paths.setdefault(name, scratch / f"{name}.npz"), X=X, y=y)
    return paths


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("rows", nargs="*", help=f"parts of: {', '.join(ROWS)}")
    arguments = parser.parse_args()
    with released_environment() as release, TemporaryDirectory() as scratch:
        paths = files(arguments.data, Path(scratch))

        def run(side, command, most_seconds=np.inf):
            words = (*SURENESS, *command.format(**paths).split(), "--json")
            environment = release if side == "release" else None
            return watched(IMPORTS if side == "imports" else words, environment, most_seconds)

        def side_by_side(theirs, ours):
            done = run(*ours)
            return run(*theirs, MOST_RATIO * done[1]), done

        for side in ("release", "today"):  # compile the kernels
            for command in ("measure wine", "measure iris --model lda", "select wine --model knn"):
                run(side, command)
        print("| Row | Against | Today | Ratio | Wanted | |\n|---|--:|--:|--:|--:|---|")
        for name, (wanted, repeats, *sides) in ROWS.items():
            if not any(part in name for part in arguments.rows or [""]):
                continue
            runs = [side_by_side(*sides) for _ in range(repeats)]
            theirs, ours = (median(pair[side][1] for pair in runs) for side in (0, 1))
            note = " and ".join(f"{peak / 1e6:,.0f} MB" for _, _, peak in runs[0])
            note += "; stopped unfinished" * (runs[0][0][0] is None)
            if "select" in name:
                note += "; " + " and ".join(f"{out['rows']} rows" for out, _, _ in runs[0])
            print(
                f"| {name} | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.2f}x "
                f"| {wanted:.3g}x{', MISSED' * (theirs / ours < wanted)} | {note} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
