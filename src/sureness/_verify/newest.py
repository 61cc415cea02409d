"""Where a model does worse on the newest rows, only those stand for the rows to come."""

from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core import containers
from sureness._core.problem import Problem
from sureness._core.rows import BoolArray
from sureness._curves.drift import NEWEST_ROWS, NEWEST_SHARE, RowErrors, TimeDrift, find_drift
from sureness._curves.time_orders import date_ranks
from sureness._verify.check import Check
from sureness._verify.frame import Progress


def harmful_drift(check: Check, progress: Progress, X: Any) -> TimeDrift | None:
    """Test every drawn label, so that those drawn after a false alarm can clear it."""
    frame, metric = check.frame, replace(check.question.metric, needs_model=False)
    places = np.flatnonzero((progress.drawn & progress.labelled)[frame.rows])
    places = places[frame.rows[places].argsort()]
    rows = check.rows.take(frame.rows[places])
    errors = RowErrors.of_last_fit(np.arange(len(rows)), rows, check.fitted.on(rows, metric))
    shown = rows.with_features(containers.take(X, frame.rows[places]))
    groups = None if frame.groups is None else frame.groups[places]
    found = find_drift(Problem(shown, None, groups, "y", metric), [errors])
    return found.drift if found and found.drift.harms and not found.drift.may_be_luck else None


def newest_rows(drift: TimeDrift, rows: Any, X: Any) -> BoolArray:
    """Mark them among these positions. No label decides which they are."""
    dates = {str(name): ranks for name, ranks in date_ranks(X)} if drift.time else {}
    times = dates[drift.time][rows] if drift.time in dates else rows
    count = min(max(round(NEWEST_SHARE * len(rows)), NEWEST_ROWS), len(rows))
    return np.asarray(times >= np.partition(times, -count)[-count])
