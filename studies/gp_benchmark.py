"""Figures 4 to 7 of the entropy paper: a continuous benchmark, on random and on critical cases."""

from typing import NamedTuple

import numpy as np

from studies.gp_figures import draw_runs, panels, rises, save, study_options
from studies.gp_problems import BENCHMARK, benchmark, benchmark_test_grid, markdown
from sureness import estimate
from sureness.gp import SymbolicRegressor
from sureness.gp.critical import critical_points

RUNS = 10
ERROR = "Mean absolute error"


class Runs(NamedTuple):
    """Each champion's error on the 100 rows, and each final formula's on the wider grid."""

    cases: int
    errors: np.ndarray
    grid_errors: list


def evolved(cases, sampling):
    options = BENCHMARK | {
        "search": "plain",
        "cases": cases,
        "case_sampling": sampling,
        "score_every": 1,
    }
    models = [SymbolicRegressor(**options, random_state=s).fit(*benchmark()) for s in range(RUNS)]
    grid, truth = benchmark_test_grid()
    return Runs(
        cases,
        np.array([model.history_["error"] for model in models]),
        [np.abs(model.predict(grid) - truth).mean() for model in models],
    )


def draw_bins(edges):
    x, y = benchmark()
    figure, [panel] = panels(1, "x", "y")
    panel.hlines(edges, 0, 10, color="0.85", linewidth=0.6)
    panel.plot(x, y, ".", color="0.3", markersize=3)
    for (kind, rows), marker in zip(critical_points(x[:, 0], y).items(), "s^o", strict=True):
        panel.plot(x[rows], y[rows], marker, fillstyle="none", label=kind)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def draw_averages(counts):
    figure, axes = panels(2, "Generation", ERROR)
    for panel, average in zip(axes, (np.mean, np.median), strict=True):
        for runs in counts:
            panel.plot(average(runs.errors, axis=0), label=f"{runs.cases} cases")
        panel.set(title=f"{average.__name__.capitalize()} of {RUNS} runs", ylim=(0, 0.3))
    axes[1].legend(frameon=False, ncols=2)
    return figure


def main():
    out = study_options(__doc__).out
    y = benchmark()[1]
    binned = estimate(y, bin_width=0.033)
    raw = estimate(y, bin_width=0.033 / np.ptp(y))
    print(f"Bins of 3.3% of the range: entropy {binned.entropy:.2%}, {binned.rows} rows.")
    print(f"Bins of 0.033 in y's own units: entropy {raw.entropy:.2%}, {raw.rows} rows.\n")
    save(draw_bins(binned.edges), out, 4)
    whole = evolved(100, "fresh")
    fresh, critical = ([evolved(k, way) for k in (20, 40, 60)] for way in ("fresh", "critical"))
    save(draw_runs([*fresh, whole], RUNS, ERROR, yscale="log", ylim=(0.01, 3)), out, 5)
    save(draw_runs(fresh[1:], 5, ERROR, slice(5, 21), ylim=(0, 0.3)), out, 6)
    save(draw_averages([*critical, whole]), out, 7)
    lines = [
        [
            f"{runs.cases} {way}",
            f"{np.median(runs.errors[:, -1]):.3f}",
            rises(runs.errors)[0],
            f"{np.median(runs.grid_errors):.3g}",
            sum(error > 1 for error in runs.grid_errors),
        ]
        for way, counts in (("fresh", fresh), ("critical", critical), ("(all)", [whole]))
        for runs in counts
    ]
    header = (
        "Last champion's error",
        "Error rises in",
        "Error on the wider grid",
        "Runs above 1 there",
    )
    print(markdown(["Cases", *header], lines))


if __name__ == "__main__":
    main()
