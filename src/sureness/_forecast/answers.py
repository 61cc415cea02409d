"""What a cloud of plausible curves supports. Each claim needs its whole 90% interval."""

import math

import numpy as np

from sureness._core.rows import FloatArray, IntArray
from sureness._forecast.result import Band, Outlook, Prediction, RowsNeeded, TargetOutlook
from sureness.criteria.base import TOLERANCE

QUANTILES = (0.05, 0.5, 0.95)
NEGLIGIBLE_POINTS = 0.01
NEGLIGIBLE_SHARE = 0.02


def band_of(sizes: IntArray, cloud: FloatArray) -> Band:
    low, score, high = np.quantile(cloud, QUANTILES, axis=1)
    return Band(sizes=sizes, score=score, low=low, high=high)


def prediction(band: Band, rows: int) -> Prediction:
    """Read the band at one of its sizes."""
    i = band.sizes.searchsorted(rows)
    return Prediction(
        rows=rows, score=float(band.score[i]), low=float(band.low[i]), high=float(band.high[i])
    )


def negligible_gain(score: float, ceiling: float) -> float:
    """Return one point for scores that end at 1, and 2% of a score in the label's units."""
    return NEGLIGIBLE_POINTS if ceiling == 1 else NEGLIGIBLE_SHARE * abs(score)


def outlook(gain: Prediction, negligible: float, learning: bool) -> Outlook:
    if gain.low > negligible:
        return "helps"
    # A curve that has not left the level of a guess is flat too, but may yet take off.
    return "unlikely-to-help" if learning and gain.high <= negligible else "cannot-tell"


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
