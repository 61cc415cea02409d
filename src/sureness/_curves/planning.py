"""Makes a plan: samples its curve, heeds time and drift, and tries the remedies for a miss."""

import math
import time
from dataclasses import replace

from sureness._curves.allocation import largest_fits, sample_for_plan
from sureness._curves.by_part import at_another_cutoff, fits_for_other_mixes, with_other_mixes
from sureness._curves.climbing import USUAL_FITS, Climb
from sureness._curves.curve import LearningCurve
from sureness._curves.draws import Draws
from sureness._curves.drift import FoundDrift, find_drift
from sureness._curves.history import TimeHistory, history_of, plan_in_time, window_sizes
from sureness._curves.operating_point import operating_point_of
from sureness._curves.other_cutoff import BetterCutoff, better_cutoff, improves
from sureness._curves.part_orders import with_order
from sureness._curves.plan import SMALL_TEST, UNSTEADY, Plan
from sureness._curves.sampler import Sampler
from sureness._curves.verdict import plan_of

MOST_FITS = 200
# The full pools that settle an "auto" target are charged to the plan, up to this many.
MOST_SETTLING_FITS = 20
# With fewer fits than this, all go to the plan itself.
FEWEST_TO_SHARE = 100
# A convention: what a costly model gets by default, where its plan can't climb.
FITS_WITHOUT_A_CLIMB = 40
# A convention: a climb's plan for two classes has so many rows of the rarer on average. With fewer,
# models stray further than a few fits show.
FEWEST_OF_A_CLASS = 20


def fits_for_a_plan(draws: Draws, are_costly: bool, left: float, spent: int) -> int:
    """Return how many it gets of those `left` in a budget, once some were `spent` on "auto"."""
    if math.isinf(left) and (draws.climbs or are_costly):
        return USUAL_FITS if draws.climbs else FITS_WITHOUT_A_CLIMB
    return int(min(left, MOST_FITS - spent))


def make_plan(sampler: Sampler, question: Plan) -> tuple[Plan, TimeHistory | None]:
    """Sample the curve and answer the `question`. With time, the history comes from it too.

    The caller warns of the plan's `drift`, since the advice depends on the verb.
    """
    history = None
    if sampler.draws.problem.times is None:
        sampler.engine.progress.begin("Working out the plan", int(sampler.most_fits))
        plan = _heeding_drift(sampler, question)
    else:
        curve = sample_windows(sampler)
        history = history_of(curve)
        plan = plan_in_time(curve, history, question)
        plan = replace(plan, operating_point=operating_point_of(curve))
    late = plan.cut_short or time.time() > sampler.deadline
    plan = replace(plan, fits=question.fits + sampler.fits, trained_rows=sampler.trained)
    return replace(plan, cut_short=late), history


def sample_windows(sampler: Sampler) -> LearningCurve:
    draws = sampler.draws
    curve = sampler.add_draws(window_sizes(draws, sampler.most_fits), len(draws.pool_sizes))
    if sampler.engine.interrupted:
        raise KeyboardInterrupt
    if not any(math.isfinite(fits[-1].score) for fits in curve.by_draw.values()):
        raise sampler.work.experiment.fit_error(0, curve.fits[-1].error)
    return curve


def _heeding_drift(sampler: Sampler, question: Plan) -> Plan:
    """Where the first fits show drift, start over and score on the newest rows alone."""
    usual, climbs = _first_fits(sampler, question), sampler.draws.climbs
    if (found := _drift_in(usual)) is None:
        plan = (_climbed if climbs else _with_remedies)(sampler, question)
        # A climb's first fits are small, and no fits are left for drift that shows later.
        found = _drift_in(sampler.curve()) if climbs else None
        return plan if found is None else _hidden_by(found, question)
    unknown = _hidden_by(found, question)
    if not _can_plan_on(found, question):
        return unknown
    newest, plans = sampler.on_newest(found.newest), []
    score = _first_fits(newest, question).top_score
    # The newest rows may be an easy spell that ends, so where they score higher, all rows count.
    if score is not None and usual.top_score is not None and score > usual.top_score:
        plans.append(_planned(sampler.limited((sampler.fits + sampler.most_fits) // 2), question))
    plans.insert(0, _planned(newest, question, tried=plans[0].rows if plans else None))
    # Rows that are still to be collected will have drifted further.
    if any(plan.verdict != "enough" for plan in plans):
        return unknown
    return replace(
        max(plans, key=lambda plan: plan.rows or 0),
        full_score=plans[0].full_score,
        guess_score=plans[0].guess_score,
        other_scores=plans[0].other_scores,
        operating_point=plans[0].operating_point,
        outlook=(),
        drift=found.drift,
    )


def _first_fits(sampler: Sampler, question: Plan) -> LearningCurve:
    if sampler.draws.climbs:
        return Climb(sampler, question.assurance).begin()
    return largest_fits(sampler, question.assurance)


def _planned(sampler: Sampler, question: Plan, tried: int | None = None) -> Plan:
    """The curve reaches the size to be `tried`, where a climb might have ended short of it."""
    if sampler.draws.climbs:
        climb = Climb(sampler, question.assurance)
        if tried is not None:
            climb.around(tried)
        climb.to_the_plan()
        return _plan_of_climb(climb, question)
    return plan_of(sample_for_plan(sampler, question.assurance), question)


def _with_remedies(sampler: Sampler, question: Plan) -> Plan:
    """Keep some fits to try another cut-off, and other mixes of the parts."""
    if sampler.most_fits < FEWEST_TO_SHARE:
        return with_order(_planned(sampler, question))
    most = sampler.most_fits - fits_for_other_mixes(question)
    cut = better_cutoff(sampler)
    own = sampler.limited(most if cut is None else sampler.fits + (most - sampler.fits) // 3)
    plan = _planned(own, question)
    if cut is not None and plan.verdict != "enough":
        moved = _planned(cut.sampler.limited(most), question)
        if improves(moved, plan):
            if plan.parts and plan.chances:
                moved = at_another_cutoff(sampler, plan, cut.sampler, moved)
            return _at_cutoff(plan, cut, moved)
    if plan.parts and plan.chances:
        return with_other_mixes(sampler, question, plan)
    return with_order(plan)


def _climbed(sampler: Sampler, question: Plan) -> Plan:
    """Once the largest size has missed, the other fits go to a cut-off that looks better."""
    climb = Climb(sampler, question.assurance)
    climb.to_the_plan(pauses=True)
    if (cut := better_cutoff(sampler)) is not None:
        plan = _plan_of_climb(climb, question)
        if plan.chances and plan.verdict != "enough":
            moved = _planned(cut.sampler, question)
            if improves(moved, plan):
                return replace(_at_cutoff(plan, cut, moved), cut_short=moved.cut_short)
    climb.to_the_plan()
    return _plan_of_climb(climb, question)


def _at_cutoff(plan: Plan, cut: BetterCutoff, moved: Plan) -> Plan:
    order = moved.parts_to_buy
    return replace(plan, operating_point=cut.point, at_cutoff=moved, parts_to_buy=order)


def _plan_of_climb(climb: Climb, question: Plan) -> Plan:
    """Nothing is bought or given up until the rows at hand have been tried, and fit steadily."""
    plan = plan_of(curve := climb.curve, question)
    is_early = not curve.is_whole and plan.reason in (None, "no-skill", SMALL_TEST)
    fails_often = curve.failing_share >= (1 - question.assurance) / 2
    if fails_often and plan.verdict != "enough" and plan.reason != "guess-meets-target":
        plan = replace(question, reason=UNSTEADY)
    elif is_early and plan.verdict != "enough":
        plan = replace(question, reason="out-of-budget")
    if plan.rows is not None and len(counts := curve.draws.problem.class_counts.values()) == 2:
        fewest = plan.in_whole_groups(math.ceil(FEWEST_OF_A_CLASS * sum(counts) / min(counts)))
        plan = replace(plan, rows=max(plan.rows, min(fewest, plan.rows_at_hand)))
    return replace(with_order(plan), cut_short=climb.cut_short)


def _drift_in(curve: LearningCurve) -> FoundDrift | None:
    errors = [fit.row_errors for fit in curve.top.fits]
    return find_drift(curve.draws.problem, errors) if curve.draws.are_random else None


def _hidden_by(found: FoundDrift, question: Plan) -> Plan:
    """Whoever asks again and again meets a false alarm. More rows tell it from slight drift."""
    unknown = replace(question, reason="drift", drift=found.drift)
    settling = unknown.after_a_step(aim=0) if found.drift.may_be_luck else None
    return replace(unknown, settling_rows=settling)


def _can_plan_on(found: FoundDrift, question: Plan) -> bool:
    """A target that follows the model's own score would only follow it down."""
    return len(found.newest) > 0 and not (found.drift.harms and question.relative)
