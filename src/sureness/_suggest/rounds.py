"""The result of a round: the model's score, its stage, and the labels that are left."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from sureness._core.checks import is_number
from sureness._core.metrics import make_metric
from sureness._core.price import checked_price
from sureness._core.rows import IntArray, Rows
from sureness._core.sample import DataSummary
from sureness._core.text import rough
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import guess_meets, guess_notice, shows_a_guess
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._engine.target_parts import TargetParts
from sureness._suggest.assessment import Assessment
from sureness._suggest.log import LabelState
from sureness._suggest.outlook import Outlook
from sureness._suggest.proof import Candidate, Proof
from sureness._suggest.recheck import clearest, doubtful_labels, outliers
from sureness._suggest.record import Attempts, Estimate
from sureness._suggest.result import SuggestResult
from sureness._suggest.stages import ROWS_FOR_A_TOTAL, steadied
from sureness._verify.by_class import class_scores
from sureness._verify.result import ClassScore
from sureness.criteria.builtin import Score
from sureness.criteria.targets import as_argument, threshold_of
from sureness.criteria.wording import plain_goal


def result_of(
    found: Assessment,
    outlook: Outlook | None,
    state: LabelState,
    rows: IntArray,
    left: int,
    share: float,
    is_frozen: bool,
    engine: Engine,
) -> SuggestResult:
    """`rows` are to be labelled next, of those `left`. `share` of them will be audit rows."""
    problem, audit, criterion = found.problem, found.audit, found.criterion
    firsts = np.unique(problem.rows.truth[found.sequence], return_index=True)[1] + 1
    result = SuggestResult(
        data=DataSummary.of(problem),
        warning_notices=found.notices,
        model=found.model.name,
        target=found.goal.target if is_number(found.goal.target) else None,
        assurance=found.goal.assurance,
        rows=rows if is_frozen else np.sort(rows),
        audit_rows=state.audit_rows,
        proof_rows=state.proof_rows,
        verdict="met" if found.met else "continue" if left else "levelled-off",
        drift=found.drift,
        labelled=len(state.labels),
        paid=len(state.labels),
        audited=len(found.scored_rows),
        left=left,
        price=None,
        currency=checked_price(None)[1],
        first_seen=dict(zip(problem.class_counts, firsts.tolist(), strict=False)),
        seed=engine.seed,
    )
    if outlook is None:
        return result
    levelled, more = _what_is_left(found, outlook, share)
    result = replace(
        result,
        scoring=problem.metric.name,
        trained=len(found.training_rows),
        weak=0 if found.lesson is None else len(found.lesson.weak),
        training_rows=np.sort(found.training_rows),
    )
    # Once a proof has answers, a correction costs it risk. Older labels reject a new rule's.
    if not state.proof_has_answers and found.drift is None:
        doubtful = doubtful_labels(problem, found.training_rows, outlook.fitter, engine)
        result = replace(result, doubtful=doubtful, second_look=clearest(doubtful, state.confirmed))
    if audit is not None and outlook.curve is not None:
        sizes, scores = zip(*((fit.size, fit.score) for fit in outlook.curve.fits), strict=True)
        result = replace(result, score=audit.score, interval=audit.interval)
        result = replace(result, guess_score=audit.guess, sizes=sizes, scores=scores)
        scored = cast(Rows, found.against_held_out.test)
        result = replace(result, by_class=_by_class(found, scored))
        if found.tested is None:
            far = outliers(problem, cast(Fitted, found.fitted), found.scored_rows, state.confirmed)
            result = replace(result, outliers=far)
        else:
            result = replace(result, tested=len(scored))
    if criterion is not None:
        words = plain_goal(criterion, problem.metric.name, "")
        threshold = threshold_of(criterion, problem.metric)
        result = replace(result, target=as_argument(criterion), goal=words, threshold=threshold)
    if result.verdict != "continue":
        return result
    return replace(result, verdict="levelled-off") if levelled else _with_more(result, more, left)


def _by_class(found: Assessment, rows: Rows) -> tuple[ClassScore, ...]:
    if found.fitted is None or rows.classes is None:
        return ()
    with caught_warnings():
        held_out = HeldOut.of(found.fitted, rows, make_metric("accuracy", rows))
    if (said := held_out.outputs.predictions) is None or held_out.score is None:
        return ()
    return class_scores(held_out, said[0], 1 - found.goal.assurance)


def _with_more(result: SuggestResult, more: float | None, left: int) -> SuggestResult:
    if more is not None:
        more = max(min(rough(more), left), len(result.rows)) or None
    return replace(result, more_labels=None if more is None else int(more))


def _what_is_left(found: Assessment, outlook: Outlook, share: float) -> tuple[bool, int | None]:
    """Return whether the scores have levelled off, and how many more labels it takes."""
    problem, audit, criterion = found.problem, found.audit, found.criterion
    levelled = outlook.has_levelled_off
    if criterion is None:
        return levelled, outlook.labels_to_level_off(share)
    more, parts, risk = None, TargetParts(criterion, problem.metric), 1 - found.goal.assurance
    if type(criterion) is Score and not found.has_stages:
        more = outlook.labels_to_meet(
            criterion.threshold, share, found.state.look, risk, not levelled
        )
    # Labels that came with the data may have levelled off before any row has scored the model.
    levelled &= bool(len(found.scored_rows) or found.drift or not share)
    if audit is not None and parts.holds(parts.leads(audit.values, 0)):
        # A model that no longer improves may still be shown to meet the target.
        can_tell = type(criterion) is Score and share < 1 and audit.interval is not None
        levelled &= can_tell and more is None and not found.has_stages
    return levelled, more


def with_stage(
    result: SuggestResult,
    candidate: Candidate,
    proof: Proof | None,
    is_ready: bool,
    outlook: Outlook,
    attempts: Attempts,
    share: float,
) -> SuggestResult:
    """A model that `is_ready` is frozen with the next batch, if it isn't yet.

    The estimate of the total is noted in `attempts`.
    """
    guide, prospect = candidate.guide.bounds, candidate.prospect(attempts)
    lacks_newest = result.drift is not None and candidate.eligible_rows < FEWEST_ROWS
    is_stuck = lacks_newest and outlook.has_levelled_off
    if prospect is not None and math.isfinite(outlook.most_gain):
        is_stuck |= not prospect.is_possible(outlook.most_gain / candidate.spread)
    result = replace(
        result,
        stage="proof" if is_ready else "training",
        failed_proofs=attempts.failed,
        refitted=proof is not None and len(attempts.models) > 1,
        reserve=candidate.eligible_rows,
        held_back=0 if proof is None else proof.held_back,
        drift=result.drift if proof is None else proof.drift,
        interval=None if guide is None else guide.interval,
        verdict="continue" if is_ready or (result.left and not is_stuck) else "levelled-off",
    )
    if proof is not None:
        classes = replace(candidate.found.problem, rows=proof.check.rows).class_counts
        skipped = int(np.count_nonzero(proof.progress.drawn & proof.progress.skipped))
        result = replace(result, data=replace(result.data, classes=classes), skipped=skipped)
    lead = 0.0, 0.0
    if result.drift is not candidate.found.drift:  # the audit rows then stand for no new ones
        result = replace(result, score=None, interval=None, by_class=(), outliers=())
    if proof is not None and proof.outliers:
        result = replace(result, outliers=proof.outliers)
    if proof is not None and (check := proof.check).bounds and len(check.places) >= FEWEST_ROWS:
        with caught_warnings():
            looks, lead = check.looks(), (check.deviations, check.units)
        result = replace(result, score=check.bounds.score, interval=check.bounds.interval)
        result = replace(result, guess_score=check.bounds.guess)
        result = replace(result, checked=len(check.places), looks=looks)
        result = replace(result, strata=1 if check.sample is None else len(check.sample.sizes))
        by_class = _by_class(candidate.found, rows := check.held_out.rows)
        result = replace(result, by_class=by_class, outliers=proof.outliers)
        if shows_a_guess(rows):
            notices = [n for n in result.warning_notices if n.code != "guess-meets-target"]
            if guess_meets(check.question.parts, rows):
                notices.append(guess_notice(check.question.metric, result.guess_score))
            result = replace(result, warning_notices=tuple(notices))
        result = replace(result, verdict="met" if check.verdict == "met" else "continue")
    if result.verdict != "continue" or prospect is None:
        return result
    if is_ready:
        more, is_in_doubt = prospect.likely_left(*lead)
    elif prospect.rows >= ROWS_FOR_A_TOTAL:
        growth = candidate.growth(outlook, share)
        growth = growth._replace(more=growth.more.clip(min=len(result.rows)))  # the batch trains
        more, is_in_doubt = prospect.likely_more(result.labelled, growth)
    else:
        return result
    result = replace(result, proof_in_doubt=is_in_doubt)
    aim = f"{result.target}{' on the newest rows' * (result.drift is not None)}"
    now, is_in_reach = Estimate(aim, result.labelled, result.labelled + more), math.isfinite(more)
    if math.isfinite((now := steadied(attempts.estimate, now, is_ready)).total):
        attempts.estimate = now
    more, left = now.total - result.labelled, result.left
    if is_ready:  # the running mean knows nothing of the rows that this proof can still draw
        left = candidate.eligible_rows if proof is None else proof.rows_left
    return _with_more(result, more if is_in_reach and (is_ready or more <= left) else None, left)
