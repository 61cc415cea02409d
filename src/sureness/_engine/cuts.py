"""Splits in time: all rows before a cut are trained on, and the period after it is tested on."""

from itertools import pairwise

import numpy as np

from sureness._core.errors import InputError
from sureness._core.rows import IntArray
from sureness._core.text import counted

MOST_CUTS = 10
FEWEST_CUTS = 3
PERIOD_ROWS = 20


def cuts_in_time(ranks: IntArray, wanted: int, first_pool: int) -> list[tuple[IntArray, IntArray]]:
    """Return the rows before each cut, and those up to the next. Equal times stay together."""
    ends = np.cumsum(np.bincount(ranks))
    if len(ends) <= FEWEST_CUTS:
        raise InputError(
            f"The rows have {counted(len(ends), 'different time')}, and testing on later periods "
            f"takes at least {FEWEST_CUTS + 1}."
        )
    count = int(
        np.clip(min(wanted, (len(ranks) - first_pool) // PERIOD_ROWS), FEWEST_CUTS, MOST_CUTS)
    )
    even = np.linspace(first_pool, len(ranks), count + 1)[:-1]
    last_trained = np.unique([np.abs(ends[:-1] - size).argmin() for size in even])
    if len(last_trained) < FEWEST_CUTS:  # few times, such as years
        last_trained = np.union1d(last_trained, np.arange(len(ends) - 1)[-FEWEST_CUTS:])
    return [
        (np.flatnonzero(ranks <= cut), np.flatnonzero((cut < ranks) & (ranks <= end)))
        for cut, end in pairwise([*last_trained, len(ends)])
    ]
