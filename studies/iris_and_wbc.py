"""The Model Sureness paper's studies on Iris and Wisconsin Breast Cancer (WBC)."""

import warnings

import numpy as np
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import sureness
from studies.datasets import argument_parser, table

MODELS = {"LDA": LinearDiscriminantAnalysis(), "RBF SVM": SVC(), "linear SVM": SVC(kernel="linear")}
# Data, model, step, splits, runs on each, and the paper's figures.
STUDIES = [
    ("Iris", "LDA", 10, 1000, 1, "21.1 ± 14.5, 98.1%"),
    ("Iris", "RBF SVM", 10, 1000, 1, "31.8 ± 18.5, 91.9%"),
    ("Iris", "linear SVM", 10, 1000, 1, ""),
    ("WBC", "RBF SVM", 20, 100, 100, "21 ± 5.2"),
    ("WBC", "LDA", 10, 100, 100, "37 ± 20.3"),
]


def median_split(result):
    """The paper's WBC figures are for one split, so describe the split in the middle too."""
    rows = result.to_frame().groupby("split")["rows"].agg(["mean", "std"]).dropna()
    middle = rows.sort_values("mean").iloc[len(rows) // 2]
    return f"{middle['mean']:.1f} ± {middle['std']:.1f}"


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--no-fast", action="store_true", help="refit with scikit-learn")
    options = parser.parse_args()
    X, y = table("wbc", options.data)
    data = {"Iris": load_iris(return_X_y=True), "WBC": (np.asarray(X), y)}
    warnings.simplefilter("ignore", sureness.SurenessWarning)
    print("| Study | Splits x runs | Paper | Rows | Converge | Median split | Audit holds |")
    print("|---|---|---|---|---|---|---|")
    for name, model, step, splits, runs, paper in STUDIES:
        result = sureness.measure(
            MODELS[model],
            *data[name],
            target=0.95,
            assurance=None,
            step=step,
            sampling="random",
            splits=splits,
            runs=runs,
            preprocess=MinMaxScaler(),
            fast=not options.no_fast,
            random_state=0,
        )
        needed = result.rows_needed
        print(
            f"| {name}, {model}, step {step} | {splits:,} x {runs} | {paper} "
            f"| {needed.mean:.1f} ± {needed.sd:.1f} | {result.convergence_rate:.1%} "
            f"| {median_split(result) if runs > 1 else ''} | {result.audit_pass_rate:.0%} |"
        )


if __name__ == "__main__":
    main()
