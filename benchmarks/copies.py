"""Do shuffled copies flatter a model where many rows repeat by chance?

A pilot is a few coarse columns of a real table, one of them the label. A share of its rows stands
twice. Plain scikit-learn cross-validates a full tree, on all rows and on those that are left.
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from studies import datasets
from sureness._core.problem import Problem

TABLES = """
openintro/acs12 survival/rotterdam causaldata/close_college AER/SmokeBan sampleSelection/RandHIE
mstate/ebmt2 Ecdat/Star AER/ResumeNames AER/DoctorVisits AER/CPS1988 survival/nwtco AER/HMDA
stevedata/gss_abortion Ecdat/DoctorContacts Ecdat/Tobacco wooldridge/card openintro/ames
Stat2Data/MathPlacement carData/BEPS AER/GSS7402
"""
PILOTS, MOST_ROWS, SHARES, FLATTERED = 5, 3_000, (0, 0.15, 0.3, 0.6), 0.02


def pilot(table, rng):
    """Columns are added until the natural repeats fall under a share of 10% to 70%."""
    rows = table.sample(min(len(table) // 2, MOST_ROWS), random_state=rng)
    codes = rows.apply(lambda column: pd.factorize(column, sort=True)[0])
    values, commonest = codes.nunique(), codes.apply(lambda c: c.value_counts(True).iloc[0])
    label = rng.choice(codes.columns[values.between(2, 5) & (commonest < 0.9)])
    columns = list(rng.permutation(codes.columns[values.between(2, 80)].drop(label)))
    repeats, count = rng.uniform(0.1, 0.7), 3
    while count < len(columns) and codes.duplicated([*columns[:count], label]).mean() > repeats:
        count += 1
    return codes[columns[:count]].to_numpy(float), codes[label].to_numpy()


def accuracy(X, y, groups=None):
    folds, tree = GroupKFold(shuffle=True, random_state=0), DecisionTreeClassifier(random_state=0)
    groups = np.arange(len(y)) if groups is None else groups
    return cross_val_score(tree, X, y, groups=groups, cv=folds).mean()


def trials(X, y, rng):
    clean, each = accuracy(X, y), np.arange(len(y))
    for share in SHARES:
        rows = rng.permutation(np.append(each, each[rng.random(len(y)) < share]))
        options = {"keep": range(X.shape[1]), "task": "classification"}
        left = Problem.of(X[rows], y[rows], options)
        before = accuracy(X[rows], y[rows]) - clean
        after = accuracy(left.rows.X, left.rows.y, left.groups) - clean
        yield {
            "doubled": share,
            "loses rows": len(left.rows) < len(rows),
            "gain of all rows": before,
            "gain of those left": after,
            "all rows flatter": before > FLATTERED,
            "those left flatter": after > FLATTERED,
        }


def main():
    folder, rng = datasets.argument_parser(__doc__).parse_args().data, np.random.default_rng(0)
    tables = (datasets.r_table(*name.split("/"), folder) for name in TABLES.split())
    found = (t for table in tables for _ in range(PILOTS) for t in trials(*pilot(table, rng), rng))
    print(pd.DataFrame(found).groupby("doubled").mean().round(3).to_string())


if __name__ == "__main__":
    main()
