"""Tables whose leaks are known by construction, and what `Problem` makes of them."""

import numpy as np
import pandas as pd

from sureness._core.problem import Problem
from sureness._core.sample import DataSummary


def tosses(rows=200, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)), rng.integers(2, size=rows)


def frame(X, **more):
    return pd.DataFrame(X).add_prefix("c").assign(**more)


def with_copies(rows, share=1 / 3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.permutation(np.r_[np.arange(rows), rng.choice(rows, int(share * rows))])


def sentences(count, seed=0):
    words = np.random.default_rng(seed).integers(500, size=(count, 12))
    return np.array([" ".join(f"word{n}" for n in row) for row in words], dtype=object)


def left_out(X, y, estimators=(), **options):
    return DataSummary.of(Problem.of(X, y, options, estimators)).left_out


def is_untouched(problem):
    return problem.left_out.kept is None and problem.groups is None and not problem.left_out.columns


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
