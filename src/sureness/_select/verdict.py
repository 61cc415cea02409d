"""The verdict on a settled subset, from rows that had no part in choosing it."""

from dataclasses import dataclass, replace

import numpy as np

from sureness._core.extremes import EXTREME_LABELS
from sureness._core.streams import SIGNAL_STREAM, TEST_STREAM, stream
from sureness._curves.drift import find_drift
from sureness._curves.row_errors import RowErrors
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import FEWEST_UNITS, bound_score, effective_units
from sureness._engine.target_parts import TargetParts
from sureness._select.result import SelectResult, Verdict
from sureness._select.search import SubsetSearch

# For each end of a 95% interval.
RISK = 0.025


@dataclass(frozen=True)
class Tested:
    score: float | None
    interval: tuple[float, float] | None
    verdict: Verdict
    others: dict[str, float]


def put_to_test(
    own: HeldOut, full: HeldOut, target: TargetParts, rng: np.random.Generator
) -> Tested:
    """Judge a subset's model. A relative target is measured from the whole pool's, `full`."""
    if (bounds := bound_score(own, target, RISK, rng, reference=full)) is None:
        return Tested(None, None, "unknown", {})
    criterion = target.criterion
    lacks_reference = criterion.needs_full_score and full.score is None
    one_unit = round(effective_units(own.rows, own.units)) == 1  # nothing shows how units differ
    verdict: Verdict = "missed" if bounds.missed else "probably missed"
    if one_unit or lacks_reference or not criterion.decidable(own.rows):
        verdict = "unknown"
    elif bounds.holds:
        verdict = "met" if bounds.met else "probably met"
    others = {} if verdict == "unknown" else target.named(bounds.values)
    return Tested(bounds.score, bounds.interval, verdict, others)


def lack_of_signal(search: SubsetSearch, full_on_test: HeldOut) -> str | None:
    """Say why meeting the target would mean nothing, going by the validation and the test rows."""
    target, rng = search.target, stream(search.engine.seed, SIGNAL_STREAM)
    sets = search.held_out(search.full, search.division.validation), full_on_test
    bounds = [each for one in sets if (each := bound_score(one, target, RISK, rng, reference=one))]
    # A few groups may be nearly all of one class, and their doubt would hide any skill.
    if len(bounds) < len(sets) or effective_units(sets[0].rows, sets[0].units) < FEWEST_UNITS:
        return None
    values, errors = np.array([b.values for b in bounds]), np.array([b.errors for b in bounds])
    guessed = np.array([target.of_a_guess(search.view.pool, each.rows) for each in sets])
    shares = np.array([b.rows for b in bounds]) / sum(b.rows for b in bounds)
    error = np.sqrt(shares**2 @ errors**2)
    # Where the validation rows show skill, a poor test score is a miss and no lack of signal.
    if not np.isfinite(error[-1]) or not target.lack_of_signal(values[0], errors[0], guessed[0]):
        return None
    return target.lack_of_signal(shares @ values, error, shares @ guessed)


def heeding_slips(
    result: SelectResult, search: SubsetSearch, fitted: Fitted, test: HeldOut
) -> SelectResult:
    """Withhold a verdict, and a promise, that a few extreme labels may have decided.

    They may have spoilt the fit, so any miss or lack of skill is in doubt. A pass must hold
    without them too.
    """
    problem = search.problem
    if (
        not problem.has_extremes
        or result.verdict == "unknown"
        or result.reason == "guess-meets-target"
    ):
        return result
    if "met" in result.verdict:
        is_extreme = np.isin(test.rows.truth, problem.rows.truth[problem.extremes])
        is_extreme[problem.test_extremes] = True
        at = np.flatnonzero(~is_extreme.reshape(len(test.rows), -1)[:, 0])
        rows, units = test.rows.take(at), test.units[at]
        own, full = (HeldOut.of(m, rows, problem.metric, units) for m in (fitted, search.full))
        rest = put_to_test(own, full, search.target, stream(search.engine.seed, TEST_STREAM))
        if "met" in rest.verdict:
            return result if rest.verdict == "met" else replace(result, verdict=rest.verdict)
    reached = result.reached and result.assurance is None
    return replace(result, verdict="unknown", reason=EXTREME_LABELS, reached=reached)


def heeding_drift(result: SelectResult, search: SubsetSearch, fitted: Fitted) -> SelectResult:
    """Where the rows drift, withdraw a verdict or a promise that the newest don't support."""
    problem, division = search.problem, search.division
    if problem.test is not None:
        return result
    unseen = np.union1d(division.validation, division.test)
    full = search.held_out(search.full, unseen)
    change = find_drift(problem, [RowErrors.of_last_fit(unseen, full.rows, full.outputs)])
    # The plan looks for drift too, on all rows.
    planned = None if search.plan is None else search.plan.drift
    if (drift := planned if change is None else change.drift) is None:
        return result
    search.engine.warn([drift.notice(verb="measure")])
    result = replace(result, time_drift=drift)
    promised = result.assurance is not None and result.reached
    if result.verdict not in ("met", "probably met") and not promised:
        return result
    # A promise's test rows are few, and its subset was built without the validation rows as well.
    judges, verdict = division.test if result.assurance is None else unseen, "unknown"
    newest = judges[:0] if change is None else np.intersect1d(judges, change.newest)
    # A target that follows the model's own score would only follow it down.
    if len(newest) > 1 and not (drift.harms and search.check.criterion.needs_full_score):
        own, full = (search.held_out(model, newest) for model in (fitted, search.full))
        rng = stream(search.engine.seed, TEST_STREAM)
        verdict = put_to_test(own, full, search.target, rng).verdict
    if verdict == "met":
        return result
    if verdict == "probably met" and not (promised or drift.harms):
        return replace(result, verdict="probably met")
    return replace(
        result, verdict="unknown", reason="drift", reached=result.reached and not promised
    )
