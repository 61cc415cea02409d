"""Where a model does worse on the newest rows, only those stand for the rows to come."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.problem import Problem
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows
from sureness._curves.drift import NEWEST_ROWS, NEWEST_SHARE, TimeDrift, find_drift
from sureness._curves.row_errors import RowErrors
from sureness._curves.time_orders import date_ranks, is_sorted, sorted_batches
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._verify.check import Check
from sureness._verify.frame import Frame, Progress

# Conventions: errors that are this many standard errors higher on one of these shares of the newest
# rows are a sign of drift. Rows at random show one about 1 time in 15, and a strong one 1 in 100.
SIGN, STRONG_SIGN, SHARES, FEWEST_NEWEST = 1.8, 2.7, (NEWEST_SHARE, 0.25), 5


class Newest(NamedTuple):
    drift: TimeDrift
    frame: Frame


class Seen(NamedTuple):
    """Labelled `rows` at ascending `positions`, and the `errors` of a model that `said` a class."""

    positions: IntArray
    rows: Rows
    errors: RowErrors | None
    said: Array | None

    @classmethod
    def of(cls, check: Check, X: Any, positions: IntArray) -> "Seen":
        rows = check.rows.take(positions)
        fits = check.fitted.on(rows, replace(check.question.metric, needs_model=False))
        errors = RowErrors.of_last_fit(np.arange(len(rows)), rows, fits)
        said = None if rows.classes is None or fits.predictions is None else fits.predictions[-1]
        return cls(positions, rows.with_features(containers.take(X, positions)), errors, said)

    @property
    def is_sorted(self) -> bool:
        scores = None if self.said is None else pd.get_dummies(self.said).to_numpy(float)
        by_class = scores is not None and sorted_batches(self.rows, scores) is not None
        return by_class or is_sorted(self.rows)


class Timeline(NamedTuple):
    """The rows `among` which some are the newest. `X` has all rows in their order, and any dates.

    That order is known not to be the one of time if it `is_sorted`.
    """

    X: Any
    among: IntArray
    is_sorted: bool = False

    def newest(self, time: str | None) -> BoolArray:
        """Mark the newest of all rows, by this column or by the file. No label decides that."""
        # A column may pass for dates among the labelled rows, and not among all.
        times = (self._dates() if time else {}).get(time, self._in_the_file)
        count = min(max(round(NEWEST_SHARE * len(self.among)), NEWEST_ROWS), len(self.among))
        return np.asarray(times >= np.partition(times[self.among], -count)[-count])

    def places(self, seen: Seen) -> Iterator[tuple[str | None, FloatArray]]:
        """Yield where these rows lie, from 0 to 1: by each date, or else down the file."""
        if not (orders := self._dates()) and not (self.is_sorted or seen.is_sorted):
            orders = {None: self._in_the_file}
        for name, times in orders.items():
            ordered, own = np.sort(times[self.among]), times[seen.positions]
            ranks = ordered.searchsorted(own) + ordered.searchsorted(own, "right")
            yield name, ranks / (2 * len(ordered))

    def _dates(self) -> dict[str | None, IntArray]:
        return {str(name): ranks for name, ranks in date_ranks(self.X)}

    @property
    def _in_the_file(self) -> IntArray:
        return np.arange(containers.length(self.X))


def newest_if_worse(
    check: Check, frame: Frame, progress: Progress, line: Timeline, others: IntArray | None = None
) -> Newest | None:
    """Test every drawn label, so that those drawn after a false alarm can clear it.

    A few hundred labels seldom prove drift. So where the newest rows miss the target, a strong sign
    of it is heeded too, and a slight one while more of them can be checked. Any `others` that score
    the model count for a sign.
    """
    places = np.flatnonzero((progress.drawn & progress.labelled)[frame.rows])
    places = places[frame.rows[places].argsort()]
    seen = Seen.of(check, line.X, frame.rows[places])
    groups = None if frame.groups is None else frame.groups[places]
    found = find_drift(Problem(seen.rows, None, groups, "y", check.question.metric), [seen.errors])
    drift = found.drift if found else None
    if drift and drift.harms and not drift.may_be_luck and (drift.time or not line.is_sorted):
        return Newest(drift, frame.among(line.newest(drift.time)[frame.rows]))
    seen = seen if others is None else Seen.of(check, line.X, np.union1d(seen.positions, others))
    if seen.errors is None or check.question.criterion is None:
        return None
    for name, ranks in line.places(seen):
        newest = frame.among(line.newest(name)[frame.rows])
        can_check = bool(progress.unanswered[newest.rows].any())
        least = SIGN if can_check else STRONG_SIGN
        # By places among all rows, since the checked ones may be mostly the newest by now.
        marks, by_row = (ranks > 1 - share for share in SHARES), seen.errors.errors
        if (is_new := next((m for m in marks if rise(by_row, m) > least), None)) is not None:
            own = Check.of(check.question, check.fitted, check.rows, newest, progress, check.seed)
            # A handful often pass by luck. That clears no sign by dates, which surely show time.
            are_few = name is not None and can_check and len(own.places) < FEWEST_ROWS
            if are_few or not (own.bounds and own.bounds.holds):
                numeric = seen.rows.classes is None
                sign = TimeDrift(time=name, newest_rows=0, numeric=numeric, may_be_luck=True)
                return Newest(with_errors(sign, by_row, is_new), newest)
    return None


def rise(errors: FloatArray, is_new: BoolArray) -> float:
    """Return by how many standard errors the new rows' errors are higher. Too few show none."""
    count = int(is_new.sum())
    if min(count, len(errors) - count) < FEWEST_NEWEST or not errors.std():
        return 0
    error = errors.std() * math.sqrt(1 / count + 1 / (len(errors) - count))
    return float((errors[is_new].mean() - errors[~is_new].mean()) / error)


def with_errors(drift: TimeDrift, errors: FloatArray, is_new: BoolArray) -> TimeDrift:
    newest, earlier = float(errors[is_new].mean()), float(errors[~is_new].mean())
    return replace(drift, newest_rows=int(is_new.sum()), newest_error=newest, earlier_error=earlier)
