"""How the rows needed are distributed."""

import math
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness._measure.result import MeasureResult

MOST_BINS = 30


@dataclass(frozen=True)
class Histogram:
    """Bin i counts the values from `first[i]` to `last[i]`, and is `width` wide."""

    first: IntArray
    last: IntArray
    counts: IntArray
    width: int


def reached_rows(result: MeasureResult) -> IntArray:
    """Return the rows that each run needed, of those that reached the target, ascending."""
    rows = [len(run.subset) for run in result.runs if run.status == "reached"]
    return np.sort(np.array(rows, dtype=np.intp))


def histogram(rows: IntArray) -> Histogram:
    """Bin row counts by whole steps, since any other width would show a comb that isn't there."""
    least = rows.min()
    step = max(int(np.gcd.reduce(rows - least)), 1)
    bins = min(MOST_BINS, max(8, round(2.5 * math.sqrt(len(rows)))))
    width = step * math.ceil((np.ptp(rows) // step + 1) / bins)
    counts = np.bincount((rows - least) // width)
    first = least + width * np.arange(len(counts))
    return Histogram(first, first + width - step, counts, width)


def share_reached(result: MeasureResult) -> tuple[IntArray, FloatArray]:
    """Return each size at which runs stopped, and the share of all runs that had by then."""
    sizes, counts = np.unique(reached_rows(result), return_counts=True)
    return sizes, np.cumsum(counts) / max(len(result.runs), 1)
