"""How many of a frozen model's labels may be kept, so that few enough of them are wrong.

The rows are ranked from the surest on, and each is checked with one chance, the `share`. Labels are
kept up to the first wrong one that the sample may not have; people label the rest. It is PAC
labelling (Candès, Ilyas and Zrnic, 2025), with an exact tolerance bound in place of theirs.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import nbinom

from sureness._core.rows import BoolArray, FloatArray

SHARES = np.geomspace(0.002, 0.9, 60)


def errors_to_pass(allowed: int, share: FloatArray | float, risk: float) -> FloatArray:
    """Return how many wrong labels the sample may show among those that are kept, or -1.

    Too many stay only if one more than `allowed` escaped the sample before it had shown one more
    than this. The number that it shows by then is negative binomial, whatever the ranking.

    Examples
    --------
    >>> int(errors_to_pass(100, 0.2, 0.05))
    15
    """
    return nbinom.ppf(np.nextafter(risk, 1), allowed + 1, 1 - np.asarray(share)) - 1


class Sampling(NamedTuple):
    """The `share` of the rows to check, and how many `labels` that should take in all."""

    share: float
    labels: int


def cheapest_sampling(doubts: FloatArray, allowed: int, risk: float) -> Sampling:
    """`doubts` are the rising chances that each row's label is wrong."""
    wrong = (errors_to_pass(allowed, SHARES, risk) + 1) / SHARES
    labels = len(doubts) - np.cumsum(doubts).searchsorted(wrong) * (1 - SHARES)
    return Sampling(float(SHARES[labels.argmin()]), round(labels.min()))


def kept_count(is_wrong: BoolArray, may_pass: int) -> int:
    """Return how many rows come before the sample's first wrong label that may not pass."""
    places = np.append(np.flatnonzero(is_wrong), len(is_wrong))
    return 0 if may_pass < 0 else int(places[min(may_pass, len(places) - 1)])
