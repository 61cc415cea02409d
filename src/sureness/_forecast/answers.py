"""The forecast that a curve's scores support."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sureness._core.checks import is_count, is_number, rows_of
from sureness._core.errors import InputError
from sureness._core.methods import library_versions
from sureness._core.notices import Notice
from sureness._core.price import Spending
from sureness._core.rows import FloatArray, IntArray
from sureness._core.sample import DataSummary
from sureness._curves.chances import HORIZON
from sureness._curves.draws import geometric_sizes
from sureness._curves.extrapolation import QUANTILES, negligible_gain, plausible_curves
from sureness._curves.shape import ScoresBySize
from sureness._forecast.result import (
    OWN_RUNS,
    Band,
    ForecastResult,
    MeanCurve,
    Outlook,
    RowsNeeded,
    TargetOutlook,
)
from sureness.criteria.base import TOLERANCE, Criterion
from sureness.criteria.builtin import Margin, Score

# A verdict on the gain is given from this chance on. Most lie well above it.
VERDICT_CHANCE = 0.8
DEFAULT_AT = (2.0, 4.0, 10.0)
GAIN_AT = 10
MOST_ROWS = 10**12
MOST_PREDICTIONS = 1_000
BAND_SIZES_PER_DOUBLING = 12


def sizes_wanted(at: int | float | Iterable[int | float], rows: int) -> list[int]:
    sizes: list[Any] = list(at) if np.iterable(at) and not isinstance(at, str) else [at]
    if len(sizes) > MOST_PREDICTIONS:
        raise InputError(f"at takes up to {MOST_PREDICTIONS:,} sizes; got {len(sizes):,}.")
    for size in sizes:
        if not (
            1 <= size <= MOST_ROWS if is_count(size) else is_number(size) and 0 < size <= HORIZON
        ):
            raise InputError(
                f"at must hold counts of rows (whole numbers from 1 to {MOST_ROWS:,}, such as "
                f"5000) or multiples of the data (floats up to {HORIZON}, such as 2.0); "
                f"got {size!r}."
            )
    return [int(s) if is_count(s) else rows_of(float(s), rows) for s in sizes or DEFAULT_AT]


def below_the_curve(wanted: list[int], curves: ScoresBySize) -> list[Notice]:
    template = "There is no score for at={rows}: the curve starts at {first} rows."
    notice = Notice.of("below-the-curve", template, rows=min(wanted), first=f"{curves.sizes[0]:,}")
    return [notice] if min(wanted) < curves.sizes[0] else []


def forecast_of(
    curves: ScoresBySize,
    data: DataSummary,
    wanted: list[int],
    criterion: Criterion | None,
    drifts: bool = False,
    spending: Spending | None = None,
    signal: bool = False,
) -> ForecastResult:
    """Return a result with all that the scores decide. The caller says where they came from."""
    rows, spending = data.rows, spending or Spending()
    first, last, full_score = int(curves.sizes[0]), int(curves.sizes[-1]), float(curves.mean[-1])
    wanted = [size for size in wanted if size >= first]
    foreseen = min(rows + spending.buys, HORIZON * rows)
    wanted += [foreseen] * (spending.spend is not None and foreseen not in wanted)
    dense = geometric_sizes(first, max([HORIZON * rows, *wanted]), BAND_SIZES_PER_DOUBLING)
    sizes = np.union1d(dense, [*curves.sizes, *wanted, rows, GAIN_AT * rows, HORIZON * rows])
    plausible = plausible_curves(curves, sizes, drifts=drifts, signal=signal)
    # A gain is read as added to the measured score, which may lie above the true one.
    rises = plausible.gains.clip(curves.floor - full_score, curves.ceiling - full_score)
    band, gains = band_of(sizes, plausible.scores), band_of(sizes, rises)
    negligible = negligible_gain(full_score, curves.ceiling)
    chance = float(np.mean(rises[sizes.searchsorted(GAIN_AT * rows)] > negligible))
    foreseeable = plausible.learning and not drifts
    before, after = rises[sizes.searchsorted([rows, foreseen])]
    spend_outlook = outlook(float(np.mean(after - before > negligible)), foreseeable)
    threshold = target_outlook = rows_needed = None
    if isinstance(criterion, Score | Margin):
        threshold = criterion.lowest_score(full_score)
        edges, level = (
            (gains, -criterion.margin) if isinstance(criterion, Margin) else (band, threshold)
        )
        target_outlook, rows_needed = rows_for(
            edges, level, last, HORIZON * rows, plausible.learning
        )
        if drifts and target_outlook != "reached":  # the curve says nothing of rows to come
            target_outlook, rows_needed = "cannot-tell", None
    return ForecastResult(
        outlook=outlook(chance, foreseeable),
        price=spending.price,
        currency=spending.currency,
        spend=spending.spend,
        spend_rows=None if spending.spend is None else rows + spending.buys,
        spend_outlook=None if spending.spend is None else spend_outlook,
        gain=gains.at(GAIN_AT * rows),
        gain_chance=chance,
        negligible_gain=negligible,
        predictions=tuple(band.at(size) for size in wanted),
        threshold=threshold,
        target_outlook=target_outlook,
        rows_needed=rows_needed,
        horizon_rows=HORIZON * rows,
        baseline_score=curves.guess,
        training_score=None if np.isnan(seen := curves.training_scores[-1]) else float(seen),
        hidden_gain=curves.hidden_gain,
        learning=plausible.learning,
        drifts=drifts,
        band=band,
        tested_rows=curves.tested_rows or 0,
        test_error=curves.test_error or 0.0,
        tail_factor=curves.tail_factor,
        curve=MeanCurve(sizes=curves.sizes, scores=curves.mean),
        data=data,
        model="your model",
        scoring=data.label,
        target=None,
        target_words=None,
        reliability=0.9,
        reliable_rows=None,
        draws=(),
        sampling="unknown",
        seed=0,
        path=OWN_RUNS,
        versions=library_versions(),
    )


def band_of(sizes: IntArray, plausible: FloatArray) -> Band:
    low, score, high = np.quantile(plausible, QUANTILES, axis=1)
    return Band(sizes=sizes, score=score, low=low, high=high)


def outlook(gain_chance: float, foreseeable: bool) -> Outlook:
    if not foreseeable or 1 - VERDICT_CHANCE < gain_chance < VERDICT_CHANCE:
        return "cannot-tell"
    return "helps" if gain_chance > 0.5 else "unlikely-to-help"


def reliable_rows(sizes: IntArray, shares: FloatArray, reliability: float) -> int | None:
    """Return the size from which every share is high enough: a lucky size before a dip isn't."""
    first = np.flatnonzero(shares < reliability - TOLERANCE).max(initial=-1) + 1
    return int(sizes[first]) if first < len(sizes) else None


def rows_for(
    band: Band, threshold: float, pool_rows: int, horizon: int, learning: bool
) -> tuple[TargetOutlook, RowsNeeded | None]:
    """Return whether and where the band's middle and edges reach the threshold."""
    within = band.sizes <= horizon
    low, estimate, high = (
        _crossing(band.sizes[within], edge[within], threshold, pool_rows)
        for edge in (band.high, band.score, band.low)
    )
    if low is None:
        return "unlikely" if learning else "cannot-tell", None
    needed = None if estimate is None else RowsNeeded(estimate=estimate, low=low, high=high)
    if high is None:
        return "cannot-tell", needed
    return "reached" if high <= pool_rows else "reachable", needed


def _crossing(sizes: IntArray, scores: FloatArray, threshold: float, pool_rows: int) -> int | None:
    """Return where the scores rise to the threshold: for good inside the data, else first."""
    meets, last = scores >= threshold - TOLERANCE, int(sizes.searchsorted(pool_rows))
    if not meets[last:].any():
        return None
    first = np.flatnonzero(~meets[: last + meets[last:].argmax()]).max(initial=-1) + 1
    if first == 0:
        return int(sizes[0])
    pair = slice(first - 1, first + 1)
    rows = math.exp(np.interp(threshold, scores[pair], np.log(sizes[pair])))
    return int(np.clip(math.ceil(rows), sizes[first - 1] + 1, sizes[first]))
