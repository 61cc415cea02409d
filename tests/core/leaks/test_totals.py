"""Subtotal rows are left out."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from sureness._core.problem import Problem
from tests.core.leaks.tables import (
    frame,
    is_untouched,
    tosses,
)


def export(name, above=False, grand=True, summed=("units", "sales")):
    rng, parts = np.random.default_rng(0), []
    for region, size in enumerate([12, 30, 1, 17, 25]):
        rows = pd.DataFrame({"region": f"R{region}", "units": rng.integers(1, 60, size)})
        rows = rows.assign(sales=rng.gamma(3, 90, size).round(2), is_total=False)
        sums = {c: rows[c].sum() if c in summed else rows[c].mean() for c in ("units", "sales")}
        total = pd.DataFrame([{"region": name.format(region), **sums, "is_total": True}])
        parts += [total, rows] if above else [rows, total]
    table = pd.concat(parts, ignore_index=True)
    if grand:
        sums = table.loc[~table.is_total, ["units", "sales"]].sum()
        table.loc[len(table)] = {"region": name.format("all"), **sums, "is_total": True}
    return table


@pytest.mark.parametrize(
    "table",
    [
        export("Subtotal"),
        export("R{} Total", above=True),
        export("R{}"),
        export("R{}", above=True, grand=False),
        export("R{}", summed=["sales"]),
        export("R{} Total", grand=False).sort_values("sales"),
        export("Subtotal", summed=[]).sample(frac=1, random_state=0),
    ],
)
def test_subtotals_are_left_out(table):
    problem = Problem.of(table[["region", "units"]], table["sales"])
    assert problem.left_out.kept.tolist() == np.flatnonzero(~table["is_total"]).tolist()
    assert problem.left_out.totals == table["is_total"].sum()


def test_a_class_of_totals_goes_with_them():
    table = export("Total")
    problem = Problem.of(table[["units", "sales"]], table["region"])
    assert list(problem.class_counts) == ["R0", "R1", "R2", "R3", "R4"]


@pytest.mark.parametrize("rows", [100, 250, 600])
def test_a_column_of_mostly_zeros_makes_no_total(rows):
    X, y = datasets.load_digits(return_X_y=True)
    assert Problem.of(X[:rows], y[:rows]).left_out.totals == 0


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("most", [1, 2, 3])
def test_answers_on_a_signed_scale_make_no_total(most, rows, rng):
    for _ in range(15):
        X = (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 12))) * most / 1.5
        assert Problem.of(X.round().clip(-most, most), tosses(rows)[1]).left_out.totals == 0


def test_a_total_loss_is_a_case():
    X, y = tosses()
    claims = frame(abs(X), damage=np.resize(["total loss", "Total", "minor", "none"], 200))
    assert is_untouched(Problem.of(claims, y))
