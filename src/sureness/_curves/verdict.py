"""From a learning curve to its plan: for all rows, or for each part and all of them at once."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sureness._core.bounds import sign_test_size
from sureness._core.extremes import EXTREME_ERRORS, EXTREME_LABELS
from sureness._core.rows import FloatArray
from sureness._core.text import counted, rough
from sureness._curves.chance_curve import SUREST, Answers, ChanceCurve
from sureness._curves.chances import FEWEST_FORECAST_SIZES, HORIZON, Simulation
from sureness._curves.curve import UNKNOWN_ERROR, LearningCurve
from sureness._curves.draws import Draws, geometric_sizes
from sureness._curves.extrapolation import QUANTILES, Prediction, plausible_curves
from sureness._curves.operating_point import operating_point_of
from sureness._curves.plan import (
    SMALL_PART,
    SMALL_TEST,
    UNTRAINED,
    Part,
    Plan,
    with_verdict,
)
from sureness._curves.sparse import simulation_of

FEWEST_ROWS = 12
# Conventions: a part is judged from so many rows or groups, and so many of a class that its score
# is a share of. A fold of a few numbers says too little of their variance.
FEWEST_IN_A_PART, FEWEST_OF_A_CLASS, FEWEST_NUMBERS = 20, 10, 50
# A part that is too small is asked to grow this far past those, so that one purchase will do.
SPARE = 1.5
# Conventions: training rows that add less to the chance are no remedy for a small test set. Only
# so many times its rows are trusted to forecast that.
LEAST_RISE, TIMES_THE_TEST = 0.2, 2
OUTLOOK_TIMES = (2, 10)
# A convention: a lead over a guess is large from this share of the way to the best score.
LARGE_LEAD = 0.2
# Two plans are apart if they still are when each has moved this many errors towards the other.
LEAD_ERRORS = 1.28  # the normal distribution's 90% quantile


def plan_of(curve: LearningCurve, question: Plan, rising: Collection[int] = ()) -> Plan:
    """Return the plan that the curve supports. The curves of the `rising` parts may rise again."""
    plan = _by_the_scores(curve, question, rising)
    # A single slip can make a good model look hopeless, and is cheaper to mend than to outweigh.
    is_bad_news = plan.reason == "no-skill" or not (plan.rows or plan.reason or plan.made_up)
    scored = replace(question, full_score=plan.full_score, guess_score=plan.guess_score)
    if is_bad_news and (len(curve.tail.extremes) or curve.draws.problem.has_extremes):
        return _obstructed(scored, curve, EXTREME_ERRORS)
    if plan.rows and not plan.made_up and _is_flattered(curve):
        return _obstructed(scored, curve, EXTREME_LABELS)
    return plan


def _is_flattered(curve: LearningCurve) -> bool:
    """Tell an R² that comes from a few extreme labels, as where a feature has their code too."""
    problem, is_r2 = curve.draws.problem, curve.target.is_r2[:-1]
    scored, extremes = problem.rows, problem.extremes
    if problem.test is not None:
        scored, extremes = problem.test, problem.test_extremes
    if not (len(extremes) and is_r2.any()):
        return False
    truth, r2 = scored.truth, curve.top.scored.mean(axis=0)[:-1][is_r2].max()
    others = np.delete(truth, extremes, axis=0)
    # The other rows' variance is the most that a model could explain without those.
    return bool(r2 * len(truth) * truth.var() > 2 * len(others) * others.var())


def _by_the_scores(curve: LearningCurve, question: Plan, rising: Collection[int]) -> Plan:
    if reason := obstacle(curve, question.assurance):
        return _obstructed(question, curve, reason)
    whole = simulation_of(curve)
    plan = replace(
        _measured(question, whole),
        guess_score=float(curve.guess[-1]) if math.isfinite(curve.guess[-1]) else None,
        operating_point=operating_point_of(curve),
    )
    reason = lack_of_signal(curve)
    if reason == "no-skill" and _may_hide_skill(curve):
        return _obstructed(plan, curve, "too-few-rows")
    if reason:
        plan = replace(plan, verdict="no-signal", reason=reason)
        unanswered = (
            replace(part, plan=replace(part.plan, verdict="no-signal", reason=reason))
            for part in plan.parts
        )
        return replace(plan, parts=tuple(unanswered))
    if not plan.parts:
        return _with_range(answered(plan, whole, [whole]), [whole])
    curves = judged_parts(curve, plan.assurance)
    judged = {n: simulation_of(each, may_rise_again=n in rising) for n, each in curves.items()}
    parts = tuple(
        answered_part(part, judged[n]) if n in judged else _too_small(part, curve.of_part(n))
        for n, part in enumerate(plan.parts)
    )
    plan = replace(plan, parts=parts)
    if len(judged) < len(parts):
        plan = replace(plan, goal=f"{plan.goal} that can be judged")
    if judged:
        plan = _with_range(answered(plan, whole, judged.values()), judged.values())
        if plan.reason == SMALL_TEST and any(lacks_rows(parts[n]) for n in judged):
            plan = replace(plan, reason=None, settling_rows=plan.after_a_step(math.inf))
        plan = _sure_enough_for_all(plan, judged)
    if len(judged) == len(parts) or (judged and plan.verdict != "enough"):
        return plan
    # The parts that are too small may still fail, so the rows aren't known to be enough.
    most = max((p.plan.settling_rows or 0) / max(p.rows, 1) for p in parts if not p.is_judged)
    settling = (
        None if plan.made_up or plan.fixed_test else rough(math.ceil(most * plan.rows_at_hand))
    )
    plan = replace(plan, verdict="cannot-tell", reason=SMALL_PART, settling_rows=settling)
    return replace(plan, rows=None, most_rows=None, outlook=_outlook(plan, whole))


def lacks_rows(part: Part) -> bool:
    """Tell whether a part falls short by more than a fixed test set's doubt."""
    return bool(part.plan.next_rows) and part._chance < LEAST_RISE


def _sure_enough_for_all(plan: Plan, judged: Mapping[int, Simulation]) -> Plan:
    """Where each part has the assurance but all at once lack it, hold the weakest to a higher one.

    They share the risk that the others leave (Šidák).
    """
    parts = list(plan.parts)
    if plan.next_rows is None or any(parts[n].plan.verdict != "enough" for n in judged):
        return plan
    chances = {n: parts[n]._chance / (1 - SUREST) for n in judged}
    order = sorted(chances, key=lambda n: chances[n])
    for count in range(1, len(order) + 1):
        others = [chances[n] for n in order[count:]]
        needed = (plan.assurance / (1 - SUREST) / math.prod(others)) ** (1 / count)
        if needed <= min(others, default=1):
            break
    needed = min(math.ceil(100 * needed) / 100, 0.99)
    for n in order[:count] if needed > plan.assurance else ():
        surer = replace(parts[n], plan=replace(parts[n].plan, assurance=needed))
        parts[n] = answered_part(surer, judged[n])
    return replace(plan, parts=tuple(parts))


def answered(question: Plan, whole: Simulation, held: Collection[Simulation]) -> Plan:
    """Answer for all that are `held` to the target at once. A part's plan counts its own rows."""
    at_hand, curve = question.rows_at_hand, whole.curve
    share, sees_far = at_hand / len(curve.draws.problem.rows), all(s.forecasts for s in held)
    exact = ChanceCurve.of_all([each.chances for each in held]).scaled(share)
    # Fewer rows than were ever fitted may be too few to fit at all.
    fitted = math.ceil(share * curve.smallest)
    # The answers are read from the curve that is stored, which has whole sizes.
    sizes = geometric_sizes(max(int(exact.sizes[0]), 1), at_hand * (HORIZON if sees_far else 1), 6)
    sizes = np.union1d(sizes, [max(fitted - 1, 1), fitted, at_hand])
    chances = ChanceCurve(sizes, np.where(sizes < fitted, SUREST, exact.at(sizes).round(4)))
    plan = with_verdict(question, chances, chances, any(each.is_hopeless for each in held))
    if plan.verdict != "enough" and curve.target.made_up.any() and not plan.made_up:
        own = math.prod(each.own_chance() for each in held)
        plan = replace(plan, made_up=bool(own >= plan.assurance))
    if plan.made_up or plan.verdict not in ("collect", "cannot-tell"):
        return replace(plan, outlook=_outlook(plan, whole), settling_rows=None)
    median = Answers.of_all([each.answers(plan.assurance) for each in held]).likely_rows
    likely = HORIZON * at_hand if median is None else rough(math.ceil(share * median))
    if median is None and plan.rows is None and plan.fixed_test:
        outgrown = at_hand > TIMES_THE_TEST * len(curve.scoring)
        if outgrown and chances.chances[-1] - chances.at(at_hand) < LEAST_RISE:
            return replace(plan, reason=SMALL_TEST, settling_rows=None)
        likely = at_hand  # rows still raise the score, but no number of them brings an answer
    likely = max(plan.in_whole_groups(likely), plan.after_a_step(plan.even_odds_rows or math.inf))
    # Where a proof is dearer than the plan itself, one buys the plan.
    return replace(plan, settling_rows=min(likely, plan.rows or likely))


def answered_part(part: Part, simulation: Simulation) -> Part:
    question = replace(part.plan, reason=None, rows_at_hand=max(part.rows, 1))
    plan = answered(_measured(question, simulation), simulation, [simulation])
    return replace(part, score=plan.full_score, plan=plan)


def judged_parts(curve: LearningCurve, assurance: float) -> dict[int, LearningCurve]:
    """Return the curves of the parts that have rows enough, by their numbers."""
    parts = curve.draws.problem.parts
    assert parts is not None

    def is_judged(own: LearningCurve, rows: int) -> bool:
        if _shortfall(own, assurance).times > 1:
            return False
        # One that only the test set has can meet the target, but has no rows to count a plan in.
        at_hand = len(curve.draws.problem.rows)
        return bool(rows or simulation_of(own, forecast=False).chances.at(at_hand) >= assurance)

    curves = enumerate(map(curve.of_part, range(len(parts.names))))
    return {n: each for n, each in curves if is_judged(each, parts.counts[n])}


class _Shortfall(NamedTuple):
    """How many `times` its rows a part needs to be judged at all, and what it `has` now."""

    times: float
    has: str


def _shortfall(curve: LearningCurve, assurance: float) -> _Shortfall:
    draws, scored = curve.draws, curve.scoring
    noun = "row" if draws.problem.test is None else "test row"
    fewest = FEWEST_NUMBERS if draws.problem.rows.classes is None else FEWEST_IN_A_PART
    if len(scored) < fewest:
        needed = f", where it takes {fewest}" * (draws.problem.test is not None)
        return _Shortfall(fewest / max(len(scored), 1), counted(len(scored), noun) + needed)
    if (groups := draws.effective_groups(scored)) < (fewest := sign_test_size(1 - assurance)):
        return _Shortfall(fewest / groups, counted(len(np.unique(draws.units(scored))), "group"))
    worth = curve.target.resolution(draws.rows(scored), scored, rare_worth=1).max()
    times = FEWEST_OF_A_CLASS * worth
    if times <= 1 and not _is_scored(curve):  # as an AUC isn't, on rows of one class
        times = FEWEST_OF_A_CLASS
    return _Shortfall(times, f"too few {noun}s of a class")


def _too_small(part: Part, curve: LearningCurve) -> Part:
    """Its score is shown only if that is a share, and of more than a handful of rows."""
    (times, has), settling = _shortfall(curve, part.plan.assurance), None
    if times <= 1:  # only the test set has it
        has, settling = UNTRAINED, math.ceil(FEWEST_IN_A_PART * SPARE)
    elif not part.plan.fixed_test:
        settling = rough(math.ceil(part.rows * times * SPARE))
    shown = curve.target.metric.lowest == 0 and len(curve.scoring) >= FEWEST_OF_A_CLASS
    plan = replace(part.plan, reason=SMALL_PART, settling_rows=settling)
    return replace(part, score=curve.top_score if shown else None, has_only=has, plan=plan)


def _measured(question: Plan, simulation: Simulation) -> Plan:
    share = question.rows_at_hand / len(simulation.curve.draws.problem.rows)
    measured = round(share * simulation.curve.top.size)
    others = simulation.curve.target.named(simulation.top_values)
    return replace(
        question, measured_rows=measured, full_score=simulation.full_score, other_scores=others
    )


def _with_range(plan: Plan, held: Collection[Simulation]) -> Plan:
    """Add the rows that lucky and unlucky data would have asked for."""
    # The share of about 60 draws that pass is itself known only so well.
    slack = LEAD_ERRORS * math.sqrt(plan.assurance * (1 - plan.assurance) / 60)
    fewest, most = (
        ChanceCurve.of_all([each.shifted(sign * LEAD_ERRORS) for each in held]).rows_for(
            min(max(plan.assurance - sign * slack, 0.01), 0.99)
        )
        for sign in (1, -1)
    )
    return replace(plan, fewest_rows=fewest, most_rows=most)


def _outlook(plan: Plan, simulation: Simulation) -> tuple[Prediction, ...]:
    """Forecast the score where there is no target to buy for. Drift leaves nothing to forecast."""
    curve = simulation.curve
    if not plan.made_up or curve.draws.newest is not None:
        return ()
    if len((scores := curve.scores_by_size()).sizes) < FEWEST_FORECAST_SIZES:
        return ()
    sizes = np.multiply(OUTLOOK_TIMES, len(curve.draws.problem.rows))
    ends = np.quantile(plausible_curves(scores, sizes).scores, QUANTILES, axis=1).T.tolist()
    return tuple(
        Prediction(rows=times * plan.rows_at_hand, score=score, low=low, high=high)
        for times, (low, score, high) in zip(OUTLOOK_TIMES, ends, strict=True)
    )


def lack_of_rows(draws: Draws, assurance: float) -> str | None:
    if draws.effective_groups(draws.scoring) < sign_test_size(1 - assurance):
        return "too-few-groups"
    return "too-few-rows" if draws.largest < FEWEST_ROWS or len(draws.halvings) < 3 else None


def obstacle(curve: LearningCurve, assurance: float) -> str | None:
    if reason := lack_of_rows(curve.draws, assurance):
        return reason
    if curve.has_failed:
        return "failed-fits" if curve.top_score is None else "too-few-rows"
    if curve.lacks_fits or not (curve.is_whole or curve.has_scores):
        return "out-of-budget"
    return None if _is_scored(curve) else "too-few-rows"


def _is_scored(curve: LearningCurve) -> bool:
    return curve.has_scores and bool(curve.standard_error(curve.top).max() < UNKNOWN_ERROR)


def _may_hide_skill(curve: LearningCurve) -> bool:
    """Tell whether few rows of a rare class could hide it, or the doubt about a lead that matters.

    That is a large one, or one that may be all that a fixed target asks for.
    """
    target, values = curve.target, curve.top.scored.mean(axis=0)
    worth = target.resolution(curve.draws.rows(curve.scoring), curve.scoring, rare_worth=1)
    is_large = values[-1] - curve.guess[-1] > LARGE_LEAD * (target.metric.highest - curve.guess[-1])
    at_best = values + LEAD_ERRORS * curve.standard_error(curve.top)
    is_fixed = not (target.relative.any() or target.made_up.any())
    may_do = is_fixed and target.holds(target.leads(at_best, values[-1]))
    return curve.lacks_rare_rows or bool(worth[-1] > 1 / FEWEST_IN_A_PART or is_large or may_do)


def _obstructed(question: Plan, curve: LearningCurve, reason: str) -> Plan:
    """Say how many rows would get past the obstacle, if rows would."""
    at_hand, settling = question.rows_at_hand, None
    if reason == "too-few-rows":
        settling = rough(max(4 * at_hand, 100))
    elif reason == EXTREME_ERRORS:
        settling = question.after_a_step(math.inf)
    elif reason == "too-few-groups":
        groups = curve.draws.effective_groups(curve.draws.scoring)
        settling = rough(math.ceil(at_hand * 2 * sign_test_size(1 - question.assurance) / groups))
    parts = tuple(replace(part, plan=replace(part.plan, reason=reason)) for part in question.parts)
    return replace(question, reason=reason, settling_rows=settling, parts=parts)


def lack_of_signal(curve: LearningCurve) -> str | None:
    target, draws, parts = curve.target, curve.draws, curve.draws.problem.parts

    def lack(own: LearningCurve, guess: FloatArray) -> str | None:
        error = own.standard_error(own.top)
        # A guess's error in the label's units is as unsure as a model's, where its R² is just 0.
        is_unsure = target.numeric & ~(target.is_r2 | target.relative | target.is_slope)
        is_unsure[-1] = False
        is_unsure &= draws.problem.rows.classes is None
        least = guess - np.where(is_unsure, LEAD_ERRORS * own.tail.factors * error, 0)
        return target.lack_of_signal(own.top.scored.mean(axis=0), error, least)

    reason = lack(curve, curve.guess)
    if reason and parts is not None and parts.are_classes:  # a guess finds one class alone
        return reason if reason == "no-skill" else None
    if reason and parts is not None:  # one bad source may hide the others' signal
        for own in filter(_is_scored, map(curve.of_part, range(len(parts.names)))):
            if not lack(own, target.of_a_guess(draws.problem.rows, draws.rows(own.scoring))):
                return None
    return reason
