"""What few groups can show. A score's error comes from how groups differ, not from their rows."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from sureness._core.problem import Problem
from sureness._core.rows import Array, FloatArray, IntArray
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


def kish_count(weights: Array) -> float:
    """Return how many units of equal weight would tell as much."""
    return float(weights.sum() ** 2 / np.square(weights, dtype=float).sum())


def fewest_groups(risk: float) -> int:
    """Return the fewest that can show anything at this risk, as in a sign test.

    With fewer, all of them are better than the usual group more often than the risk allows.
    """
    return max(math.ceil(-math.log2(risk) - 1e-9), 3)


def error_quantiles(levels: FloatArray | float, groups: float) -> Any:
    """Return quantiles in standard errors: Student's, where groups gave the error."""
    return ndtri(levels) if groups > 1_000 else stdtrit(max(groups - 1, 1), levels)


def too_few_groups(groups: int, risk: float) -> str:
    """Return the reason as a clause, and what to do as a sentence."""
    fewest = fewest_groups(risk)
    which = counted(groups, "group") + ", of which few hold most of the scored rows," * (
        groups >= fewest
    )
    return (
        f"{which} can't show how a new group will differ. That takes at least {fewest} of "
        "similar size, so add groups rather than rows."
    )
