"""A whole default `measure`, plan included, against `fast=False`, in CPU time."""

import time
import warnings
from statistics import median

from sklearn.linear_model import LogisticRegression

import sureness
from studies.datasets import argument_parser


def seconds(table, encoded, repeats=1, **options):
    """With `encoded` the columns are scaled once. Else each fit scales its own rows."""
    X = table.preprocess.fit_transform(table.X) if encoded else table.X
    options |= {"preprocess": None if encoded else table.preprocess, "n_jobs": 1}
    times = []
    for _ in range(repeats):
        start = time.process_time()
        sureness.measure(LogisticRegression(max_iter=1_000), X, table.y, **options)
        times.append(time.process_time() - start)
    return median(times)


def main():
    data = argument_parser(__doc__).parse_args().data
    warnings.simplefilter("ignore")
    wbc, wine = sureness.read_table(data / "wbc.csv"), sureness.read_table("wine")
    ecoli = sureness.read_table(data / "as-published" / "ecoli.data")
    cases = {
        "WBC": (wbc, None),
        "Wine": (wine, None),
        "WBC by ROC AUC": (wbc, "roc_auc"),
        "Wine by ROC AUC": (wine, "roc_auc_ovr"),
        "E. coli, eight classes": (ecoli, None),
    }
    print("| Data | Scaled once: time; times as fast | Scaled in each fit |\n|---|--:|--:|")
    for name, (table, scoring) in cases.items():
        cells = []
        for encoded in (True, False):
            fast = seconds(table, encoded, 3, scoring=scoring)
            slow = seconds(table, encoded, scoring=scoring, fast=False)
            cells.append(f"{fast:.2f} s; {slow / fast:.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    digits = seconds(sureness.read_table("digits"), False, 3, plan_only=True)
    print(f"The plan for digits: {digits:.2f} s")


if __name__ == "__main__":
    main()
