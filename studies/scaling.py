"""The Model Sureness paper's scaling experiments: time and rows against the step.

Iris and WBC get 100 splits of 100 runs, and MNIST-121 gets 10 runs on its standard split. The model
is the RBF SVM, which is what the paper's "linear SVM" figures agree with. Times are CPU seconds on
one thread, with the kernels compiled.
"""

from sklearn.datasets import load_iris
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import sureness
from benchmarks.plain_loop import timed
from studies import datasets

STEPS = {"iris": range(1, 16), "wbc": range(1, 16), "mnist": (25, 50, 100, 200)}


def load(name, folder):
    if name == "mnist":
        X, y, *test = datasets.mnist121(folder)
        return X, y, {"test": tuple(test), "runs": 10}
    X, y = load_iris(return_X_y=True) if name == "iris" else datasets.table(name, folder)
    return X, y, {"splits": 100, "runs": 100, "preprocess": MinMaxScaler()}


def main():
    parser = datasets.argument_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(STEPS), default=list(STEPS))
    parser.add_argument("--steps", nargs="+", type=int, help="in place of each set's own")
    arguments = parser.parse_args()
    timed(sureness.measure, SVC(), *load_iris(return_X_y=True), splits=1, runs=1)
    print("| Data | Step | Time | Of it, whole pools | Fits | Rows | Range | Converge |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in arguments.sets:
        X, y, options = load(name, arguments.data)
        options |= {"target": 0.95, "sampling": "random", "random_state": 0}
        for step in arguments.steps or STEPS[name]:
            result, seconds = timed(
                sureness.measure, SVC(), X, y, step=step, assurance=None, **options
            )
            needed = result.rows_needed
            pools = sum(split.seconds for split in result.splits) / result.seconds
            print(
                f"| {name} | {step} | {seconds:.1f} s | {pools:.0%} | {result.fits:,} "
                f"| {needed.mean:,.1f} ± {needed.sd:,.1f} | {needed.min:,} to {needed.max:,} "
                f"| {result.convergence_rate:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
