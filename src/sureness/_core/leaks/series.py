"""Rows of a slow series, each of which is a near copy of the one before it."""

import numpy as np

from sureness._core.leaks.cells import MANY_VALUES, Cells, distinct_values
from sureness._core.leaks.identifiers import label_gaps
from sureness._core.rows import Array

FEWEST_ROWS, MOST_ROWS, MOST_SPARSE = 100, 20_000, 50
# The usual column's autocorrelation at lag one, from which a neighbour gives a row away.
SLOW = 0.9
# Labels persist while they differ under the first share as much as at random, up to the lag at
# which they reach the second. A block is a few such lags long, so that its ends count for little.
PERSISTING, FORGOTTEN, LAGS_A_BLOCK = 0.5, 0.9, 4
FEWEST_BLOCKS = 10


def block_rows(cells: Cells, truth: Array, classes: int) -> int | None:
    """Return how many consecutive rows must stay on one side of a split, if any must."""
    if len(cells) < FEWEST_ROWS:
        return None
    table = cells.sample(np.arange(min(len(cells), MOST_ROWS)), MOST_SPARSE)[1]
    table = table[
        :, (distinct_values(table[:1_000]) >= MANY_VALUES) & np.isfinite(table).all(axis=0)
    ]
    labels, steps = truth[: len(table)], np.diff(table, axis=0)
    # What a file is sorted by changes slowly too, and so does all that follows from it.
    if table.shape[1] < 2 or (steps >= 0).all(axis=0).any() or (steps <= 0).all(axis=0).any():
        return None
    if np.median(1 - steps.var(axis=0) / (2 * table.var(axis=0))) < SLOW:
        return None
    usual = label_gaps(np.random.default_rng(0).permutation(labels), classes).mean()
    rises = np.diff(labels.reshape(len(labels), -1)[:, 0])
    sorted_by_label = np.count_nonzero(rises) < classes or (rises >= 0).all() or (rises <= 0).all()
    if sorted_by_label or label_gaps(labels, classes).mean() >= PERSISTING * usual:
        return None
    lag, longest = 2, len(cells) // FEWEST_BLOCKS
    while lag < len(labels) / 10 and label_gaps(labels[::lag], classes).mean() < FORGOTTEN * usual:
        lag *= 2
    return min(LAGS_A_BLOCK * lag, longest)
