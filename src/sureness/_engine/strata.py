"""The weights and standard errors of a sample that was drawn by strata.

The rows that could be drawn are themselves a sample of new rows, so the strata's shares have an
error too: this is two-phase sampling (Cochran, *Sampling Techniques*, chapter 12).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray, IntArray
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts

# The jackknife is quadratic, so it works on interleaved chunks of this many rows.
CHUNK_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class StratifiedSample:
    """`strata` and `groups` number all rows from 0, and those at `sampled` have labels.

    Each stratum has some of them, and they are a simple random sample of it.
    """

    strata: IntArray
    sampled: IntArray
    groups: IntArray | None = None

    @cached_property
    def sizes(self) -> IntArray:
        return np.bincount(self.strata)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self._own, minlength=len(self.sizes))

    @cached_property
    def weights(self) -> FloatArray:
        """How many rows each sampled one stands for."""
        return (self.sizes / self.counts)[self._own]

    @cached_property
    def _own(self) -> IntArray:
        return self.strata[self.sampled]

    def variances(self, influence: FloatArray) -> FloatArray:
        """Return the variance within each stratum, as (strata, values)."""
        return self._means(self._residuals(influence) ** 2)

    def standard_errors(self, influence: FloatArray) -> FloatArray:
        """Return each value's error by linearisation: the spread of what the units add to it.

        Every row adds its stratum's mean, and a sampled one its weighted residual too.
        """
        means, rows = self._means(influence), len(self.strata)
        means -= self.sizes @ means / rows
        residuals = self._residuals(influence) * self.weights[:, np.newaxis]
        if self.groups is None:
            squares = self.sizes @ means**2 + (residuals**2).sum(axis=0)
        else:
            added = means[self.strata]
            added[self.sampled] += residuals
            totals = np.array([np.bincount(self.groups, column) for column in added.T])
            seen = len(np.unique(self.groups[self.sampled]))
            squares = (totals**2).sum(axis=1) * seen / max(seen - 1, 1)
        return np.nan_to_num(np.sqrt(squares) / rows, nan=np.inf, posinf=np.inf)

    def _means(self, values: FloatArray) -> FloatArray:
        return np.array([np.bincount(self._own, column) / self.counts for column in values.T]).T

    def _residuals(self, influence: FloatArray) -> FloatArray:
        bessel = np.sqrt(self.counts / np.maximum(self.counts - 1, 1))
        return (influence - self._means(influence)[self._own]) * bessel[self._own, np.newaxis]


def influence_values(held_out: HeldOut, target: TargetParts) -> FloatArray:
    """Return each row's influence on each value, by the jackknife. It is NaN where one row is all.

    A smooth value is off by about the weighted mean of these, as a mean is by its deviations.
    """
    rows = len(held_out.rows)
    influence, chunks = np.empty((rows, len(target.parts))), -(-rows // CHUNK_ROWS)
    for start in range(chunks):
        chunk = held_out.take(at := np.arange(start, rows, chunks))
        cases, weights = _case_numbers(chunk, target), chunk.rows.weights[0]
        first = np.unique(cases, return_index=True)[1]
        counts = (np.arange(len(at)) != first[:, np.newaxis]).view(np.uint8)
        changes = target.values(chunk) - target.resampled(chunk, counts)
        influence[at] = (changes * (weights.sum() / weights[first, np.newaxis] - 1))[cases]
    return influence


def _case_numbers(held_out: HeldOut, target: TargetParts) -> IntArray:
    """Number alike the rows that no score of predictions tells apart."""
    rows, predictions = held_out.rows, held_out.outputs.predictions
    if predictions is None or target.reads_model.any():
        return np.arange(len(rows))
    outcome = [rows.truth, predictions[0]]
    if target.is_score.all() and target.metric.name == "accuracy":
        outcome = [rows.truth == predictions[0]]
    keys = pd.DataFrame(dict(enumerate([*outcome, rows.weights[0]])))
    return pd.factorize(pd.util.hash_pandas_object(keys, index=False))[0]
