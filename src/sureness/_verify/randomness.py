"""Whether labels that are said to be a random sample plainly aren't."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import hypergeom

from sureness._core.rows import Array, BoolArray, FloatArray, IntArray

# A convention: the chance that a sample which is random is refused.
RISK = 0.001


def how_picked(
    labelled: BoolArray,
    groups: IntArray | None,
    confidence: FloatArray | None,
    said: Array,
    classes: Array | None,
    all_said: Array,
) -> str | None:
    """Return what sets the labelled rows apart, as a clause. `said` are the predictions.

    Whole groups may have been drawn, so one row stands for the labelled rows of each, and one for
    its others. `all_said` has the predictions in the shares that the file has.
    """
    if groups is not None:
        once = ~pd.Index(2 * groups + labelled).duplicated()
        labelled, said = labelled[once], said[once]
        confidence = None if confidence is None else confidence[once]
    if labelled.all() or not labelled.any():
        return None
    if confidence is not None and (side := _side(confidence, labelled)):
        return f"they cluster at {side} confidence"
    if classes is None:
        return (side := _side(said, labelled)) and f"they cluster at {side} predictions"
    rows, own = (
        np.bincount(each + 1, minlength=len(classes) + 1) for each in (said, said[labelled])
    )
    excess = hypergeom.sf(own - 1, len(said), rows, labelled.sum())
    lack = hypergeom.cdf(own, len(said), rows, labelled.sum())
    if (tails := np.minimum(excess, lack)).min() > RISK / 4 / np.count_nonzero(rows):
        return None
    code = int(np.where(excess <= tails.min() * 1e3, excess, 1 + lack).argmin())
    usual = np.mean(all_said == code - 1)
    what = f"are predicted as {str(classes[code - 1])!r}" if code else "have no prediction"
    return f"{own[code] / labelled.sum():.0%} of them {what}, and {usual:.0%} of all"


def _side(values: FloatArray, labelled: BoolArray) -> str | None:
    """Wilcoxon's rank-sum test, of the ranks and of their distance from the middle."""
    ranks, count = pd.Series(values).rank(na_option="top").to_numpy(), labelled.sum()
    spread = np.abs(ranks - ranks.mean())
    for scores, sides in ((ranks, ("low", "high")), (spread, ("middling", "extreme"))):
        error = scores.std() * math.sqrt((1 - labelled.mean()) / count)
        shift = scores[labelled].mean() - scores.mean()
        if error > 1e-9 and ndtr(-abs(shift) / error) < RISK / 8:
            return sides[int(shift > 0)]
    return None
