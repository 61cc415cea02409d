"""What a score on few held-out groups can show about other groups."""

import numpy as np
from scipy.special import stdtrit

from sureness._core.rows import IntArray, Rows

# With fewer, all of them fall on the wrong side of the truth more often than 1 time in 20.
FEWEST_GROUPS = 5


def independent_rows(rows: Rows, groups: IntArray | None) -> float:
    """Return Kish's effective count of the rows or, with groups, of those."""
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    units = weight if groups is None else np.bincount(groups, weight)
    return float(units.sum() ** 2 / (units**2).sum())


def effective_groups(rows: Rows, groups: IntArray | None) -> int | None:
    """Return how many equal groups would tell as much, or None for rows without groups."""
    return None if groups is None else round(independent_rows(rows, groups))


def student_quantile(level: float, groups: int) -> float:
    """Return what replaces a normal quantile where the error is estimated from so many groups."""
    return float(stdtrit(groups - 1, level))
