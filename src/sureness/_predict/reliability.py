"""How often a prediction is right at each confidence: a reliability diagram, as a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sureness._core.bounds import clopper_pearson_interval
from sureness._core.rows import BoolArray, FloatArray
from sureness._core.text import counted, in_a_row

# Conventions: a band has this many rows, and there are at most so many. A confidence is called off
# at this risk over all bands, if it is off by this much.
BAND_ROWS, MOST_BANDS, RISK, NOTABLE = 30, 3, 0.05, 0.03


@dataclass(frozen=True)
class Band:
    """So many `rows` of similar confidence, its mean, and the share that is `right`."""

    rows: int
    confidence: float
    right: float


def bands_of(confidence: FloatArray, is_right: BoolArray) -> tuple[Band, ...]:
    """Cut at quantiles, keeping equal confidences together. Too few rows give none."""
    if not (count := min(len(confidence) // BAND_ROWS, MOST_BANDS)):
        return ()
    codes = ((pd.Series(confidence).rank() - 0.5) * count // len(confidence)).to_numpy()
    return tuple(
        Band(int(own.sum()), float(confidence[own].mean()), float(is_right[own].mean()))
        for own in (codes == code for code in np.unique(codes))
    )


def reliability_sentence(bands: Sequence[Band], noun: str) -> str:
    """`noun` says which rows the bands are of."""
    if not bands:
        return f"Its confidence is unchecked: that takes {BAND_ROWS} labelled rows it never saw."
    sides = {_side(band, RISK / 2 / len(bands)) for band in bands} - {""}
    verdict = " and ".join(sorted(sides)) + " in places" * (len(sides) > 1) or "not clearly off"
    sure, right = (
        in_a_row([f"{getattr(band, name):.0%}" for band in bands])
        for name in ("confidence", "right")
    )
    rows = counted(sum(band.rows for band in bands), noun)
    return f"Its confidence is {verdict}: on {rows}, where it is {sure} sure, {right} are right."


def _side(band: Band, risk: float) -> str:
    low, high = clopper_pearson_interval(band.right, band.rows, risk)
    if low <= band.confidence <= high or abs(band.confidence - band.right) < NOTABLE:
        return ""
    return "too low" if band.confidence < low else "too high"
