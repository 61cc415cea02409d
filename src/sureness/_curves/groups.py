"""What few groups can show. A score's error comes from how groups differ, not from their rows."""

import math

import numpy as np

from sureness._core.bounds import kish_count, sign_test_size
from sureness._core.problem import Problem
from sureness._core.rows import IntArray
from sureness._core.text import counted


def count_groups(problem: Problem) -> int | None:
    return None if problem.groups is None else int(np.count_nonzero(np.bincount(problem.groups)))


def effective_groups(problem: Problem, scored: IntArray) -> float:
    """Return Kish's effective number of groups among these rows, rounded up.

    It is infinite without groups, and for a fixed test set, whose rows have none.
    """
    if problem.groups is None or problem.test is not None:
        return math.inf
    return math.ceil(kish_count(np.bincount(problem.groups[scored])) - 1e-9)


def too_few_groups(groups: int, risk: float) -> str:
    """Return the reason as a clause, and what to do as a sentence."""
    fewest = sign_test_size(risk)
    which = counted(groups, "group") + ", of which few hold most of the scored rows," * (
        groups >= fewest
    )
    return (
        f"{which} can't show how a new group will differ. That takes at least {fewest} of "
        "similar size, so add groups rather than rows."
    )
