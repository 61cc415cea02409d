"""What a score on few held-out groups can show about other groups."""

import numpy as np

from sureness._core.bounds import kish_count, sign_test_size
from sureness._core.rows import IntArray, Rows

FEWEST_GROUPS = sign_test_size(risk=0.05)


def independent_rows(rows: Rows, groups: IntArray | None) -> float:
    """Return Kish's effective count of the rows or, with groups, of those."""
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    return kish_count(weight if groups is None else np.bincount(groups, weight))


def effective_groups(rows: Rows, groups: IntArray | None) -> int | None:
    """Return how many equal groups would tell as much, or None for rows without groups."""
    return None if groups is None else round(independent_rows(rows, groups))
