"""The rows that may be checked: their strata, which to draw next, and which labels are a sample.

Each row has a permanent random number (Ohlsson, 1995), and a stratum's sample is its rows up to the
first that lacks a label. So it is a random sample whatever happened between rounds: rows were
added, the strata changed, or the hard rows were left blank.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._engine.strata import StratifiedSample

# Conventions, checked on `TUNING` of `benchmarks/verify_sets.py`. Strata end at these ranks of
# confidence, and a stratum's variance is shrunk as if by this many rows of the usual one.
EDGES, PRIOR_ROWS = (0.1, 0.22, 0.37, 0.55, 0.75), 12
# The least rates to choose from, before they are scaled to a mean of 1.
FLOORS = np.geomspace(0.15, 10, 30)[:, np.newaxis]
# Conventions: a stratum has this many rows and this share of them, and needs this many labels.
FEWEST_ROWS, LEAST_SHARE, FEWEST_LABELS = 40, 0.04, 5
# A convention: rows that stand apart are one stratum if they are less than this share.
RARE = 0.2


@dataclass(frozen=True, eq=False)
class Progress:
    """Marks over all rows: `drawn` for the sample, `asked` for, `labelled`, and `skipped`.

    The `newest` labels came in together, after the last look.
    """

    drawn: BoolArray
    asked: BoolArray
    labelled: BoolArray
    skipped: BoolArray
    newest: BoolArray

    @classmethod
    def of(cls, rows: int, *marked: Array) -> Self:
        marks = np.zeros((len(marked), rows), dtype=bool)
        for mark, positions in zip(marks, marked, strict=True):
            mark[positions] = True
        return cls(*marks)

    @property
    def unanswered(self) -> BoolArray:
        return ~(self.labelled | self.skipped)

    def all_answered(self, more: IntArray) -> Self:
        """Return it as it will be once every drawn row, and these too, have a label."""
        drawn = self.drawn.copy()
        drawn[more] = True
        return replace(self, drawn=drawn, asked=drawn, labelled=self.labelled | drawn)

    def drawing(self, queue: IntArray, count: int) -> tuple[IntArray, IntArray]:
        """Return the front of the queue that has `count` rows without a label, and those rows."""
        is_new = ~self.labelled[queue]
        end = np.searchsorted(is_new.cumsum(), count) + 1 if count > 0 else 0
        return queue[:end], queue[:end][is_new[:end]]


@dataclass(frozen=True, eq=False)
class Frame:
    """`rows` are positions in the data, in the random order of their `numbers`, from 0 to 1.

    The other arrays go with them. Errors are expected to differ by `confidence`, and the rows that
    stand `apart` matter most to the score, as those that are said to be of a rare class do.
    """

    rows: IntArray
    numbers: FloatArray
    groups: IntArray | None = None
    confidence: FloatArray | None = None
    apart: BoolArray | None = None

    def among(self, kept: BoolArray) -> Self:
        arrays = self.rows, self.numbers, self.groups, self.confidence, self.apart
        return type(self)(*(None if each is None else each[kept] for each in arrays))  # type: ignore[arg-type]

    def unstratified(self) -> Self:
        return replace(self, confidence=None, apart=None)

    @cached_property
    def strata(self) -> IntArray:
        strata = np.zeros(len(self.rows), dtype=np.intp)
        if self.apart is not None and self.apart.any() and not self.apart.all():
            strata += self.apart
        if self.confidence is not None:
            sides, strata = strata, strata * (len(EDGES) + 1)
            for side in np.flatnonzero(np.bincount(sides) >= RARE * len(sides)):
                strata[sides == side] += _bins(self.confidence[sides == side])
        return (np.cumsum(np.bincount(strata) > 0) - 1)[strata]

    def sample(self, progress: Progress) -> IntArray:
        """Return the places here of the labels that are a random sample of each stratum."""
        drawn, asked = progress.drawn[self.rows], progress.asked[self.rows]
        labelled, skipped = progress.labelled[self.rows], progress.skipped[self.rows]
        ends = np.full(self.strata.max(initial=0) + 1, len(self.rows))
        for stratum in range(len(ends)):
            own = self.strata == stratum
            if not (open_ := own & ~(drawn & labelled) & ~skipped).any():
                continue
            ends[stratum] = end = open_.argmax()
            if drawn[end]:
                # Labels that were there anyway count only up to an answer. Else, were they all of
                # easy rows, the sample would be those.
                answers = np.flatnonzero((own & (asked | (self.numbers == 0)))[:end])
                ends[stratum] = answers.max(initial=-1) + 1
        return np.flatnonzero((np.arange(len(drawn)) < ends[self.strata]) & labelled & ~skipped)

    def answers(self, progress: Progress) -> int:
        """Count the sample's labels that were asked for."""
        return int(progress.asked[self.rows[self.sample(progress)]].sum())

    def rows_to_reach(self, wanted: int, progress: Progress, queue: IntArray, most: int) -> int:
        """Return how many answers, those awaited and then the `queue`'s, give so large a sample."""
        awaited = int((progress.drawn & progress.unanswered)[self.rows].sum())

        def size_after(count: int) -> int:
            drawn = progress.drawing(queue, count - awaited)[0]
            return len(self.sample(progress.all_answered(drawn)))

        return bisect_left(range(most), wanted, key=size_after)

    def stratified(self, places: IntArray) -> StratifiedSample | None:
        """Return the sample at these places, unless a stratum has too few, or it is a census."""
        sample = StratifiedSample(self.strata, places, self.groups)
        enough = (sample.counts >= np.minimum(sample.sizes, FEWEST_LABELS)).all()
        return sample if enough and len(sample.sizes) > 1 and len(places) < len(self.rows) else None

    def queue(self, progress: Progress, spread: "Spread | None") -> IntArray:
        """Return the rows that are not drawn yet, in the order to draw them."""
        shares = np.bincount(self.strata) / len(self.strata)
        rates = np.ones(len(shares))
        if self.apart is not None and 0 < (share := self.apart.mean()) < RARE:
            rates[self.strata[self.apart]] = 1 / (2 * share)
        rates = rates if spread is None else spread.rates(shares, rates**2)
        left = np.flatnonzero(~(progress.drawn | progress.skipped)[self.rows])
        return self.rows[left[(self.numbers / rates[self.strata])[left].argsort(kind="stable")]]


class Spread(NamedTuple):
    """The `variances` within strata that so many labels show, and an `unseen` error's square."""

    counts: IntArray
    variances: FloatArray
    unseen: float

    def rates(self, shares: FloatArray, usual: FloatArray) -> FloatArray:
        """Return how densely to sample each stratum: Neyman's allocation, above a floor.

        The variances are shrunk to the `usual` pattern, so a confidence that tells nothing gives a
        random sample. The floor weighs them against an error in the thinnest stratum.
        """
        scale = PRIOR_ROWS * max(float(shares @ self.variances), 1e-12 * self.unseen, 1e-300)
        variances = self.counts * self.variances + scale * usual / (shares @ usual)
        variances /= self.counts + PRIOR_ROWS
        rates = np.maximum(np.sqrt(variances) / (shares @ np.sqrt(variances)), FLOORS)
        rates /= (rates @ shares)[:, np.newaxis]
        labels = 2 * self.counts.sum()
        doubt = (variances / rates) @ shares + self.unseen / rates.min(axis=1) ** 2 / labels
        return np.asarray(rates[doubt.argmin()])


def _bins(values: FloatArray) -> IntArray:
    """Cut by rank. Equal values stay together, and a small bin joins its smaller neighbour."""
    ordered = np.sort(values := np.nan_to_num(values, nan=-np.inf, neginf=-np.inf))
    at_edges = ordered[(np.array(EDGES) * len(ordered)).astype(int)]
    starts, ends = (ordered.searchsorted(at_edges, side) for side in ("left", "right"))
    # Ties go to the side that has their middle.
    edges = np.where(starts + ends < 2 * np.array(EDGES) * len(ordered), ends, starts).tolist()
    sizes = np.diff([0, *edges, len(ordered)]).tolist()
    fewest = max(FEWEST_ROWS, LEAST_SHARE * len(values))
    while edges and min(sizes) < fewest:
        at = int(np.argmin(sizes))
        at -= at == len(edges) or (at > 0 and sizes[at - 1] < sizes[at + 1])
        sizes[at : at + 2] = [sizes[at] + sizes[at + 1]]
        del edges[at]
    return np.searchsorted(ordered[edges], values, side="right")
