"""Adaptive sampling against all rows: held-out R² and work, in the same number of generations."""

import argparse

import numpy as np

from benchmarks.gp_problems import PROBLEMS, draw
from studies.gp_problems import markdown
from sureness.gp import SymbolicRegressor


def outcome(name, rows, seed, **options):
    X, y, X_test, y_test = draw(name, rows, seed)
    model = SymbolicRegressor(search="plain", random_state=seed, **options).fit(X, y)
    return model.score(X_test, y_test), model.node_evaluations_, model.history_["cases"][-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    lines = []
    for name in PROBLEMS:
        (full_score, full_work, _), (score, work, cases) = (
            np.median(
                [outcome(name, options.rows, seed, **way) for seed in range(options.seeds)], 0
            )
            for way in ({}, {"case_sampling": "adaptive"})
        )
        scores = f"{full_score:.3f}", f"{score:.3f}", f"{score - full_score:+.3f}"
        lines.append([name, *scores, f"{work / full_work:.1%}", f"{cases:,.0f}"])
    header = (
        "Problem",
        "R², all rows",
        "R², adaptive",
        "Difference",
        "Node evaluations",
        "Last size",
    )
    print(markdown(header, lines))


if __name__ == "__main__":
    main()
