"""Where the rows drift in time, a subset must meet its target on the newest test rows too."""

from dataclasses import replace

import numpy as np

from sureness._core.streams import TEST_STREAM, stream
from sureness._curves.drift import RowErrors, find_drift
from sureness._engine.fitter import Fitted
from sureness._select.result import SelectResult
from sureness._select.search import SubsetSearch
from sureness._select.verdict import put_to_test


def heeding_drift(result: SelectResult, search: SubsetSearch, fitted: Fitted) -> SelectResult:
    """Withdraw a verdict or a promise that the newest test rows don't support."""
    problem, division, check = search.problem, search.division, search.check
    if problem.test is not None:
        return result
    unseen = np.union1d(division.validation, division.test)
    rows = problem.rows.take(unseen)
    errors = RowErrors.of_last_fit(unseen, rows, search.full.on(rows, check.metric))
    if (found := find_drift(problem, [errors])) is None:
        return result
    search.engine.warn([found.drift.notice(verb="measure")])
    result = replace(result, time_drift=found.drift)
    promised = result.assurance is not None and result.reached
    if result.verdict not in ("met", "probably met") and not promised:
        return result
    newest, verdict = np.intersect1d(division.test, found.newest), "unknown"
    # A target that follows the model's own score would only follow it down.
    if len(newest) > 1 and not (found.drift.harms and check.criterion.needs_full_score):
        rows, groups = problem.rows.take(newest), problem.groups_at(newest)
        rng = stream(search.engine.seed, TEST_STREAM)
        verdict = put_to_test(fitted, search.full, rows, groups, check, rng).verdict
    if verdict == "met":
        return result
    if verdict == "probably met" and not (promised or found.drift.harms):
        return replace(result, verdict="probably met")
    return replace(
        result, verdict="unknown", reason="drift", reached=result.reached and not promised
    )
