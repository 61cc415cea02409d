"""The division of the data into pool, validation and test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.checks import check_size, rows_of
from sureness._core.errors import InputError
from sureness._core.problem import Problem
from sureness._core.rows import Array, IntArray
from sureness._core.streams import SPLIT_STREAM, stream
from sureness._core.text import counted
from sureness._engine.splits import random_split

# The shares of the validation and the test rows. A promise rests on the former, and the latter only
# check it. Tuned on 3,000 warped digits and blobs, where a smaller pool lost what it gained.
SHARES, SHARES_FOR_A_PROMISE = (0.2, 0.2), (0.3, 0.1)
MOST_HELD_OUT = 10_000  # a convention


@dataclass(frozen=True, eq=False)
class Division:
    """Ascending positions in the problem, and the strata and groups of the pool's rows."""

    pool: IntArray
    validation: IntArray
    test: IntArray
    strata: Array
    groups: IntArray | None


def divide(
    problem: Problem,
    validation_size: Any,
    test_size: Any,
    seed: int,
    tested: bool,
    shares: tuple[float, float] = SHARES,
) -> Division:
    """Set stratified validation rows aside and, if `tested`, test rows too."""
    total, rng = len(problem.rows), stream(seed, SPLIT_STREAM)
    validation_rows = _held_out("validation_size", validation_size, shares[0], total)
    test_rows = _held_out("test_size", test_size, shares[1], total) if tested else 0
    if total - validation_rows - test_rows < 2:
        raise InputError(
            f"Of {counted(total, 'row')}, {validation_rows:,} for validation and {test_rows:,} for "
            "the test leave fewer than 2 to choose from. Bring more rows, or lower "
            "validation_size or test_size."
        )
    pool, test = np.arange(total), np.empty(0, dtype=np.intp)
    if tested:
        pool, test = _set_aside(problem, pool, test_rows, rng)
    pool, validation = _set_aside(problem, pool, validation_rows, rng)
    groups = None
    if problem.groups is not None:
        groups = np.unique(problem.groups[pool], return_inverse=True)[1]
    return Division(pool, validation, test, problem.strata[pool], groups)


def _held_out(name: str, size: Any, share: float, total: int) -> int:
    if size is None:
        return min(max(rows_of(share, total), 2), MOST_HELD_OUT)
    return rows_of(check_size(name, size), total)


def _set_aside(
    problem: Problem, rows: IntArray, count: int, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    groups = problem.groups_at(rows)
    if groups is not None and groups.min() == groups.max():
        raise InputError(
            "There are too few groups to give the pool, the validation rows and the test rows "
            "each their own. Bring more groups, or a separate test set."
        )
    split = random_split(problem.strata[rows], groups, max(len(rows) - count, 1), rng)
    return rows[split.pool], rows[split.test]
