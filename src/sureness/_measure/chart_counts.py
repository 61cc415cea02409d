"""How the rows needed, and the rows kept, are distributed."""

import math
from dataclasses import dataclass

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness._drawing.limits import thinned
from sureness._measure.result import MeasureResult

MOST_BINS = 30
MOST_RANKS = 600


@dataclass(frozen=True)
class Histogram:
    """Bin i counts the values from `first[i]` to `last[i]`, and is `width` wide."""

    first: IntArray
    last: IntArray
    counts: IntArray
    width: int


@dataclass(frozen=True)
class Ranking:
    """Some of `total` rows, ranked from 1 by the share of runs that kept them."""

    total: int
    ranks: IntArray
    positions: IntArray
    kept: IntArray
    in_pool: IntArray
    by_chance: FloatArray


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


def ranking(result: MeasureResult) -> Ranking:
    """Rank the pool's rows, beside one draw of how they would rank if luck alone kept them."""
    frame = result.row_frequency()
    frame = frame[frame["in_pool"] > 0].sort_values(["share", "kept"], ascending=False)
    kept, in_pool = frame["kept"].to_numpy(), frame["in_pool"].to_numpy()
    by_chance = np.random.default_rng(0).binomial(in_pool, kept.sum() / in_pool.sum()) / in_pool
    shown = thinned(len(frame), MOST_RANKS)
    return Ranking(
        total=len(frame),
        ranks=shown + 1,
        positions=frame.index.to_numpy()[shown],
        kept=kept[shown],
        in_pool=in_pool[shown],
        by_chance=np.sort(by_chance)[::-1][shown],
    )
