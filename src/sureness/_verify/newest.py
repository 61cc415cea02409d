"""Where a model does worse on the newest rows, only those stand for the rows to come."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from sureness._core import containers
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray
from sureness._curves.drift import NEWEST_ROWS, NEWEST_SHARE, RowErrors, TimeDrift, find_drift
from sureness._curves.time_orders import date_ranks
from sureness._verify.check import Check
from sureness._verify.frame import Frame, Progress

# Conventions: errors that are this many standard errors higher on one of these shares of the newest
# rows are a sign of drift. Rows at random show one about 1 time in 15.
SIGN, SHARES, FEWEST_NEWEST = 1.8, (NEWEST_SHARE, 0.25), 5


class Newest(NamedTuple):
    drift: TimeDrift
    frame: Frame


def newest_if_worse(
    check: Check, frame: Frame, progress: Progress, X: Any, is_sorted: bool = False
) -> Newest | None:
    """Test every drawn label, so that those drawn after a false alarm can clear it.

    A few hundred labels seldom prove drift. So a mere sign of it by a date is heeded too, where the
    newest rows miss the target and more of them can be checked.
    """
    metric = replace(check.question.metric, needs_model=False)
    places = np.flatnonzero((progress.drawn & progress.labelled)[frame.rows])
    places = places[frame.rows[places].argsort()]
    rows = check.rows.take(frame.rows[places])
    errors = RowErrors.of_last_fit(np.arange(len(rows)), rows, check.fitted.on(rows, metric))
    shown = rows.with_features(containers.take(X, frame.rows[places]))
    groups = None if frame.groups is None else frame.groups[places]
    found = find_drift(Problem(shown, None, groups, "y", metric), [errors])
    drift = found.drift if found else None
    if drift and drift.harms and not drift.may_be_luck and (drift.time or not is_sorted):
        return Newest(drift, newest_of(frame, drift, X))
    if errors is None or check.question.criterion is None:
        return None
    for name, times in date_ranks(X):
        ranks = rankdata(times[frame.rows])[places] / len(frame.rows)
        if (
            drift := _sign_of_drift(str(name), ranks, errors.errors, rows.classes is None)
        ) is not None:
            newest = newest_of(frame, drift, X)
            own = Check.of(check.question, check.fitted, check.rows, newest, progress, check.seed)
            is_open = bool(progress.unanswered[newest.rows].any())
            if is_open and not (own.bounds and own.bounds.holds):
                return Newest(drift, newest)
    return None


def newest_of(frame: Frame, drift: TimeDrift, X: Any) -> Frame:
    """No label decides which rows these are."""
    dates = {str(name): ranks for name, ranks in date_ranks(X)} if drift.time else {}
    times = dates[drift.time][frame.rows] if drift.time in dates else frame.rows
    count = min(max(round(NEWEST_SHARE * len(times)), NEWEST_ROWS), len(times))
    return frame.among(times >= np.partition(times, -count)[-count])


def _sign_of_drift(
    name: str, ranks: FloatArray, errors: FloatArray, numeric: bool
) -> TimeDrift | None:
    """`ranks` are among all rows, since the checked ones may be mostly the newest by now."""
    for is_new in (ranks > 1 - share for share in SHARES):
        if min(count := int(is_new.sum()), len(errors) - count) >= FEWEST_NEWEST:
            newest, earlier = float(errors[is_new].mean()), float(errors[~is_new].mean())
            error = errors.std() * math.sqrt(1 / count + 1 / (len(errors) - count))
            if newest - earlier > SIGN * error:
                drift = TimeDrift(time=name, newest_rows=count, numeric=numeric, may_be_luck=True)
                return replace(drift, newest_error=newest, earlier_error=earlier)
    return None
