"""The paper's bounds on the sureness (Definitions 5 to 9), which are proofs and no statistics.

Any subset that passes bounds the smallest size from above, and so the sureness from below. An upper
bound needs a proof that no smaller subset passes: a count of the classes that the target needs, or
a fit of every smaller subset. Both hold for the validation rows only.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from sureness._core.rows import IntArray, Rows
from sureness._core.text import counted
from sureness._engine.scoring import TargetCheck
from sureness._select.pool_view import PoolView
from sureness._select.result import Bounds
from sureness._select.validator import ScoredSubset, Validator
from sureness.criteria.base import TOLERANCE, Evidence
from sureness.criteria.builtin import Margin, Recall, Score

AUTO_FITS_QUICK, AUTO_FITS_SLOW = 2_000, 100  # these bound the time of an unasked proof


@dataclass
class Proof:
    """No subset of fewer than `rows` rows, or of fewer than `classes` classes, passes."""

    rows: int
    classes: int
    reason: str

    @classmethod
    def by_counting(cls, view: PoolView, validator: Validator) -> "Proof":
        classes = fewest_classes(validator.check, validator.validation)
        group = 1 if view.groups is None else int(np.bincount(view.groups).min())
        if group > classes:
            return cls(group, classes, f"the smallest group has {group:,} rows")
        if classes > 1:
            return cls(classes, classes, f"the target needs rows of {classes:,} classes")
        return cls(1, 1, "a model needs at least one row")

    def bounds(self, scored: ScoredSubset, pool_rows: int, epsilon: float) -> Bounds:
        proof = self
        if scored.passed and scored.rows < self.rows:  # it predicts classes that it never saw
            proof = Proof(1, 1, "a model needs at least one row")
        lower = 1 - scored.rows / pool_rows if scored.passed else None
        upper = max(0.0, 1 - proof.rows / pool_rows)
        return Bounds(
            lower=lower,
            upper=upper,
            epsilon=epsilon,
            tight=lower is not None and upper - lower <= epsilon + TOLERANCE,
            exact=scored.passed and scored.rows == proof.rows,
            fewest_rows=proof.rows,
            proof=proof.reason,
        )


def fewest_classes(check: TargetCheck, rows: Rows) -> int:
    """Return how many classes a passing model must know, given that it predicts no others."""
    if rows.classes is None:
        return 1
    totals = np.bincount(rows.truth, rows.weight, minlength=len(rows.classes))
    required = np.array([_required(check, rows, label) for label in range(len(totals))])
    lowest = check.criterion.lowest_score(check.full_score)
    if check.metric.name not in ("accuracy", "balanced_accuracy") or not math.isfinite(lowest):
        return max(1, int(required.sum()))
    worth = totals if check.metric.name == "accuracy" else (totals > 0) * 1.0
    best_scores = np.cumsum(worth[np.lexsort((-worth, ~required))]) / worth.sum()
    enough = 1 + np.count_nonzero(best_scores[:-1] < lowest - 2 * TOLERANCE)
    return int(max(enough, required.sum()))


def _required(check: TargetCheck, rows: Rows, label: int) -> bool:
    """Return whether a model fails for want of this class, however good it is otherwise."""
    criterion = check.criterion
    plain = all(type(part) in (Score, Margin, Recall) for part in criterion.parts())
    if not (criterion.needs_predictions and plain):
        return False
    predictions = np.where(rows.truth == label, -1, rows.truth)[np.newaxis]
    evidence = Evidence(rows, np.array([math.inf]), predictions, None, check.full_score)
    return not criterion.holds(evidence)[0]


def exhaust(view: PoolView, validator: Validator, proof: Proof, most_fits: int | None) -> None:
    """Fit all subsets, size by size, raising `proof` until one passes or `most_fits` forbids.

    Without `most_fits`, begin only if the exact minimum is sure to be within a small allowance.
    """
    units = _Units(view)
    found = validator.rows_to_beat()
    left = most_fits or (AUTO_FITS_QUICK if view.quick else AUTO_FITS_SLOW)
    if most_fits is None and not units.within(range(proof.rows, found), left):
        return
    while proof.rows < found and units.within(range(proof.rows, proof.rows + 1), left):
        for subset in units.subsets(proof.rows):
            left -= 1
            if proof.classes > 1 and len(set(view.pool.truth[subset])) < proof.classes:
                continue
            if validator.assess(subset, "exhaustive", traced=False).passed:
                return
        proof.rows += 1
        proof.reason = f"no subset of fewer than {counted(proof.rows, 'row')} passes"


class _Units:
    """The rows or whole groups from which subsets are made, sorted by how many rows they hold."""

    def __init__(self, view: PoolView) -> None:
        self._groups = np.arange(len(view.pool)) if view.groups is None else view.groups
        rows = np.bincount(self._groups)
        self._by_rows = {int(n): np.flatnonzero(rows == n) for n in np.unique(rows)}

    def within(self, sizes: range, limit: int) -> bool:
        """Return whether there are at most `limit` subsets of these sizes."""
        for size in sizes:
            for recipe in self._recipes(size, list(self._by_rows)):
                limit -= math.prod(math.comb(len(self._by_rows[n]), k) for n, k in recipe)
                if limit < 0:
                    return False
        return True

    def subsets(self, size: int) -> Iterator[IntArray]:
        for recipe in self._recipes(size, list(self._by_rows)):
            for choice in product(*(combinations(self._by_rows[n], k) for n, k in recipe)):
                yield np.flatnonzero(np.isin(self._groups, np.concatenate(choice)))

    def _recipes(self, size: int, kinds: list[int]) -> Iterator[list[tuple[int, int]]]:
        """Yield the ways to make up `size` rows, as pairs of a unit's rows and how many such."""
        if not size:
            yield []
        for index, rows in enumerate(kinds):
            for count in range(1, min(size // rows, len(self._by_rows[rows])) + 1):
                for rest in self._recipes(size - count * rows, kinds[index + 1 :]):
                    yield [(rows, count), *rest]
