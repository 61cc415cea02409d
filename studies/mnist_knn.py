"""The Model Sureness paper's MNIST-121 study: rows that 3-NN needs for 95%, in steps of 100.

Times are CPU seconds on one thread, with the kernels compiled. The plain scikit-learn loop repeats
a shuffled run of middling length.
"""

import resource
import sys

from sklearn.neighbors import KNeighborsClassifier

import sureness
from benchmarks.plain_loop import replay, timed
from studies.datasets import argument_parser, mnist121

MODEL = KNeighborsClassifier(3)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--sample", type=int, default=1, help="runs for the plain loop")
    arguments = parser.parse_args()
    X, y, *test = mnist121(arguments.data)
    options = {"test": tuple(test), "target": 0.95, "step": 100, "random_state": 0}
    in_file_order, _ = timed(sureness.measure, MODEL, X, y, sampling="file", runs=1, **options)
    options |= {"sampling": "random", "runs": 20}
    shuffled, seconds = timed(sureness.measure, MODEL, X, y, assurance=None, **options)
    memory = peak_megabytes()
    plain = replay(shuffled, MODEL, X, y, options, arguments.sample)

    needed, runs = shuffled.rows_needed, len(shuffled.runs)
    figures = {
        "Rows in file order (the paper: 9,600)": f"{in_file_order.runs[0].rows:,}",
        f"Rows in {runs} shuffled runs": (
            f"{needed.mean:,.0f} ± {needed.sd:,.0f}, from {needed.min:,} to {needed.max:,}"
        ),
        "Sureness": f"{shuffled.sureness:.3f}",
        "Accuracy of the whole pool": f"{shuffled.full_score:.4f}",
        "Accuracy on rows that a run never used": f"{shuffled.audit_score:.4f}",
        "Time per run, end to end": f"{seconds / runs:.2f} s",
        "Time per run of the plain loop": f"{plain.seconds / runs:.1f} s",
        "Speed-up": f"{plain.seconds / seconds:.0f}x",
        "Same size as the plain loop": f"{plain.agreeing} of {plain.runs}",
        "Peak memory, loading the data included": f"{memory:,.0f} MB",
    }
    print("| MNIST-121, 3-NN | |\n|---|--:|")
    for name, figure in figures.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
