"""A share of the rows that stands twice, in any order, among many natural repeats.

A random sample's counts are a mixture of Poisson ones, so natural pairs come with their share of
triples. Doubled rows add pairs alone. The counts are fitted in bands of their expected collisions,
each with its own extended negative binomial, and all with one doubled share.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtri, comb, xlogy

from sureness._core.leaks.cells import MANY_VALUES, Cells
from sureness._core.leaks.copies import expected_collisions, first_of_each, first_rows
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray

# A wider band mixes rates that no one shape fits, and the misfit passes for doubled rows.
BANDS = (0.03, 0.1, 0.3, 1, 3, 6, 12)
# Larger counts tell too little to be fitted.
COUNTS = np.arange(1, 17)
SHARES = np.linspace(0, 0.96, 49)
# A miss flatters a score, and a false alarm only costs rows. Real tables' counts are overdispersed,
# which keeps theirs under 1%.
RISK = 0.05
# A convention: a smaller share hardly moves a score, and in a large table may be the fit's error.
LEAST_SHARE = 0.05
# A convention: a smaller share of the rows must not decide for the common cases, which a model
# knows with or without their copies.
LEAST_FITTED = 0.25


class Fit(NamedTuple):
    """By doubled share: the `deviance`, and each band's best natural `shapes`."""

    deviance: FloatArray
    shapes: IntArray
    bands: IntArray
    freedom: int

    @classmethod
    def of(cls, cells: Cells, codes: IntArray) -> "Fit":
        counts = np.bincount(codes)
        expected = np.maximum(*expected_collisions(cells.take(first_of_each(codes)), counts))
        bands, seen = np.searchsorted(BANDS, expected), np.zeros((len(BANDS) + 1, len(COUNTS) + 1))
        np.add.at(seen, (bands, np.minimum(counts - 1, len(COUNTS))), 1)
        seen = seen[:, :-1]
        fitted = seen @ _log_chances()
        saturated = xlogy(seen, seen / seen.sum(axis=1, keepdims=True).clip(1)).sum()
        deviance = 2 * (saturated - fitted.max(axis=2).sum(axis=1))
        return cls(deviance, fitted.argmax(axis=2), bands, int(np.count_nonzero(seen)))


def undoubled(
    cells: Cells, patterns: IntArray, cases: IntArray, truth: Array, tested: BoolArray
) -> IntArray:
    """Return the row that stands for each, so that what is left repeats as new rows would.

    Copies that were made within the training rows, or the `tested` ones, cost the others no row.
    """
    originals = np.arange(len(cases))
    sides = [~tested, tested] if _pairs_keep_to_a_side(cases, tested) else []
    for among in (*sides, True):
        at = np.flatnonzero(among & (originals == np.arange(len(cases))))
        step = np.arange(len(cases))
        step[at] = at[_thinned(cells.take(at), patterns[at], cases[at], truth[at])]
        originals = step[originals]
    return originals


def _pairs_keep_to_a_side(cases: IntArray, tested: BoolArray) -> bool:
    """Tell whether fewer of them straddle the split than a random one would leave."""
    in_test = np.bincount(cases, tested)[np.bincount(cases) == 2]
    chance = 2 * tested.mean() * (1 - tested.mean())
    return bool(bdtr(np.count_nonzero(in_test == 1), len(in_test), chance) < RISK)


def _thinned(cells: Cells, patterns: IntArray, cases: IntArray, truth: Array) -> IntArray:
    """Equal rows can't be told apart, so chance picks a case's likely number of copies."""
    patterns, cases = pd.factorize(patterns)[0], pd.factorize(cases)[0]
    rng = np.random.default_rng(0)
    if (copies := _likely_copies(cells, patterns, cases, truth)) is None:
        return np.arange(len(cases))
    turns = pd.Series(rng.random(len(cases))).groupby(cases).rank().to_numpy(np.intp)
    originals = np.bincount(cases) - (copies + rng.random(len(copies))).astype(np.intp)
    return first_rows(cases * len(cases) + turns % originals.clip(1)[cases])


def _likely_copies(
    cells: Cells, patterns: IntArray, cases: IntArray, truth: Array
) -> FloatArray | None:
    """Return the posterior mean of each case's copies, unless chance explains the counts."""
    counts = np.bincount(cases)
    fitted = counts[counts <= len(COUNTS)].sum() / len(cases)
    if fitted < LEAST_FITTED or np.count_nonzero(counts > 1) < MANY_VALUES:
        return None
    fit = Fit.of(cells.with_numbers(truth), cases)
    gain = fit.deviance[0] - fit.deviance[best := int(fit.deviance.argmin())]
    if SHARES[best] < LEAST_SHARE or gain < chdtri(1, 2 * RISK):
        return None
    # A design's replicates are too even for chance as well, but no one share explains them.
    misfit = max(f.deviance[best] - f.freedom for f in (fit, Fit.of(cells, patterns)))
    if misfit > max(gain, 2 * np.sqrt(2 * fit.freedom)):
        return None
    joint = _doubling()[best] * _shapes().T[fit.shapes[best], np.newaxis]
    originals = joint @ COUNTS / joint.sum(axis=2)
    likely = originals[fit.bands, np.minimum(counts, len(COUNTS)) - 1]
    return counts - np.where(counts > len(COUNTS), counts / (1 + SHARES[best]), likely)


@cache
def _shapes() -> FloatArray:
    """Return natural frequencies of the `COUNTS`, a column each, from Poisson's to a power law."""
    rate, spread = map(np.ravel, np.meshgrid(np.geomspace(1e-4, 20, 90), np.linspace(0, 1.2, 25)))
    count = COUNTS[:-1, np.newaxis]
    ratios = (rate + spread * (count - 1)) / (count + 1)
    return np.vstack([np.ones_like(rate), ratios.cumprod(axis=0)])


@cache
def _doubling() -> FloatArray:
    """Return, by share, the chance of each count (a line) from each natural one (a column)."""
    added, share = COUNTS[:, np.newaxis] - COUNTS, SHARES[:, np.newaxis, np.newaxis]
    ways = comb(COUNTS, added)
    return np.asarray(ways * share ** added.clip(0) * (1 - share) ** (COUNTS - added))


@cache
def _log_chances() -> FloatArray:
    frequencies = _doubling() @ _shapes()
    return np.log(frequencies / frequencies.sum(axis=1, keepdims=True))
