"""From one state of the labels to a model, its score on the audit rows, and a result."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sureness._core.checks import is_number
from sureness._core.errors import FitError, InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.price import checked_price
from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._core.sample import DataSummary
from sureness._core.streams import AUDIT_STREAM, PREFIX_STREAM, stream
from sureness._curves.drift import RowErrors, TimeDrift, find_drift
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_target, about_warnings
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.named_models import NamedModel
from sureness._engine.prefix.check_on_data import path_holds
from sureness._engine.prefix.model import PathFitter
from sureness._engine.score_bounds import ScoreBounds
from sureness._engine.scoring import error_text
from sureness._engine.target_parts import TargetParts
from sureness._suggest.audit import audited, risk_of_look
from sureness._suggest.log import LabelState
from sureness._suggest.outlook import Outlook, changed_share, curve_so_far
from sureness._suggest.recheck import second_looks
from sureness._suggest.result import SuggestResult
from sureness._suggest.sampling import Sampler
from sureness._suggest.strategy import unlabelled
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Score, UnknownClass
from sureness.criteria.targets import as_argument, is_auto, resolve_target, with_auto_score
from sureness.criteria.wording import plain_goal

# Conventions: two models are compared on this many rows; with this many labels a class, a fit no
# longer fails for lack of them; and this many audit rows show what a guess scores.
COMPARED_ROWS, PLENTY, ROWS_FOR_A_GUESS = 5_000, 30, 50


class Goal(NamedTuple):
    target: Any
    scoring: Any
    assurance: float


@dataclass(frozen=True, eq=False)
class Assessment:
    """`fitted` is the estimator itself, fitted on the `training_rows` in ascending order.

    They and the `sequence` of all labelled rows are in the order of labelling. The `scored_rows`
    are one audit row of each subject; with `drift`, only the newest.
    """

    state: LabelState
    problem: Problem
    model: NamedModel
    goal: Goal
    sequence: IntArray
    training_rows: IntArray
    scored_rows: IntArray
    notices: tuple[Notice, ...]
    fitted: Fitted | None = None
    drift: TimeDrift | None = None
    criterion: Criterion | None = None
    audit: ScoreBounds | None = None

    @property
    def met(self) -> bool:
        return self.criterion is not None and self.audit is not None and self.audit.met

    @property
    def train(self) -> Rows:
        return self.problem.rows.take(self.training_rows)


def check_absolute(target: Any) -> None:
    relative = (
        target.needs_full_score
        if isinstance(target, Criterion)
        else is_auto(target) or str(target).lstrip().startswith("full")
    )
    if relative:
        raise InputError(
            "Without every label there is no full score to measure from, so target must be a score "
            f"such as 0.9; got {str(target)!r}."
        )


def assess(
    state: LabelState,
    problem: Problem,
    model: NamedModel,
    goal: Goal,
    sampler: Sampler,
    engine: Engine,
) -> Assessment:
    """Fit on every label but those of the audit rows' subjects, and score on the audit rows."""
    turn = np.zeros(len(problem.rows), dtype=np.intp)  # labels of unknown order first, at random
    turn[state.order] = np.arange(1, len(state.order) + 1)
    mixed = stream(engine.seed, PREFIX_STREAM).permutation(problem.labelled)
    sequence = mixed[turn[mixed].argsort(kind="stable")]
    cases = sampler.leaks.originals[sequence], problem.rows.truth[sequence]
    drawn = np.intersect1d(problem.labelled, state.audit_rows)
    closed = sampler.subjects_of(drawn) | sampler.leaks.totals
    training = sequence[~pd.MultiIndex.from_arrays(cases).duplicated() & ~closed[sequence]]
    scored, notices = sampler.one_a_subject(drawn), problem.left_out.notices
    found = Assessment(state, problem, model, goal, sequence, training, scored, notices)
    if len(training) and state.labels.nunique() > 1:
        found = _fitted(found, engine)
    with caught_warnings():  # a few rows draw warnings that say nothing about the model
        return found if found.fitted is None else _scored(found, found.fitted, sampler, engine.seed)


def _fitted(found: Assessment, engine: Engine) -> Assessment:
    problem, (name, estimator, preprocess) = found.problem, found.model
    train = problem.rows.take(np.sort(found.training_rows))
    fitted = Fitter(estimator, preprocess, engine.seed).fit(train)
    # Neighbours, for one, fit fewer rows than they need and fail only when they predict.
    error = fitted.on(train.take(np.arange(1)), replace(problem.metric, needs_model=False)).error
    if error is None:
        warned = about_warnings(list(engine.caught.values()), "fit")
        return replace(found, fitted=fitted, notices=(*found.notices, *warned))
    if len(np.unique(train.truth)) < 2:
        return found
    if np.bincount(_among(problem, problem.labelled).strata).min() >= PLENTY:
        raise FitError(f"{name} could not be fitted. {error_text(error)}") from error
    template = (
        "The model can't be fitted on these labels yet, so the rows were chosen to cover the data. "
        "{error}"
    )
    failure = Notice.of("failed-fits", template, error=FromRows(error_text(error)))
    return replace(found, notices=(*found.notices, failure))


def _scored(found: Assessment, fitted: Fitted, sampler: Sampler, seed: int) -> Assessment:
    (target, scoring, assurance), notices = found.goal, list(found.notices)
    known = with_auto_score(_among(found.problem, found.problem.labelled), target, scoring, [])[0]
    criterion, audit = None, None
    try:
        criterion = None if target is None else resolve_target(target, known)
    except UnknownClass as error:
        template = "{why} It can't be met until that class is found."
        notices.append(Notice.of("class-not-found", template, why=error))
    check_absolute(criterion)
    rows, drift = _rows_like_new_ones(found, fitted, sampler)
    if len(rows):
        parts = TargetParts(Score(0) if criterion is None else criterion, known.metric)
        risk, rng = risk_of_look(found.state.look, 1 - assurance), stream(seed, AUDIT_STREAM)
        audit = audited(fitted, found.problem.rows.take(rows), parts, risk, rng)
    if criterion is not None:
        shows_guess = known.class_counts and len(rows) >= ROWS_FOR_A_GUESS
        guess = audit.guess if audit is not None and shows_guess else None
        notices += about_target(criterion, known.metric, None, guess)
    problem = replace(found.problem, metric=known.metric)
    found = replace(found, problem=problem, scored_rows=rows, drift=drift, notices=tuple(notices))
    return replace(found, criterion=criterion, audit=audit)


def _among(problem: Problem, rows: IntArray) -> Problem:
    return replace(problem, rows=problem.rows.take(rows))


def _rows_like_new_ones(
    found: Assessment, fitted: Fitted, sampler: Sampler
) -> tuple[IntArray, TimeDrift | None]:
    """Where the labelled rows drift, only the newest audit rows stand for new rows."""
    problem, scored = found.problem, found.scored_rows
    if not len(scored):
        return scored, None
    rows, once = problem.rows.take(scored), sampler.one_a_subject(problem.labelled)
    fits = fitted.on(rows, replace(problem.metric, needs_model=False))
    tested = np.union1d(np.intersect1d(once, found.training_rows), scored)
    errors = RowErrors.of_last_fit(tested.searchsorted(scored), rows, fits)
    if errors is None or (drifting := find_drift(_among(problem, tested), [errors])) is None:
        return scored, None
    newest = np.isin(errors.positions, drifting.newest)
    if newest.any() and errors.errors[newest].mean() <= errors.errors.mean():
        return scored, None  # this model does no worse on them
    return scored[newest], drifting.drift


def result_of(
    found: Assessment,
    state: LabelState,
    rows: IntArray,
    left: IntArray,
    share: float,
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
        rows=np.sort(rows),
        audit_rows=state.audit_rows,
        verdict="met" if found.met else "continue" if len(left) else "levelled-off",
        drift=found.drift,
        labelled=len(state.labels),
        paid=len(state.labels),
        audited=len(found.scored_rows),
        left=len(left),
        price=None,
        currency=checked_price(None)[1],
        first_seen=dict(zip(problem.class_counts, firsts.tolist(), strict=False)),
        seed=engine.seed,
    )
    if found.fitted is None:
        return result
    fast, curve = _fast_path_holds(found, engine), None
    fitter = PathFitter(*found.model[1:], engine.seed, fast=fast, confident=True)
    if audit is not None:
        tested = replace(problem, rows=found.train, test=problem.rows.take(found.scored_rows))
        curve = curve_so_far(replace(tested, groups=None), found.model, fast, audit, engine)
    changed = _changed_by_last_half(found, found.fitted, left, fitter)
    most = len(found.training_rows) + round((1 - share) * len(left))
    outlook = Outlook(curve, audit, changed, len(found.training_rows), most)
    levelled, more = _what_is_left(found, outlook, share)
    result = replace(
        result,
        scoring=problem.metric.name,
        trained=len(found.training_rows),
        training_rows=np.sort(found.training_rows),
        second_look=second_looks(problem, found.training_rows, fitter, engine),
    )
    if audit is not None and curve is not None:
        sizes, scores = zip(*((fit.size, fit.score) for fit in curve.fits), strict=True)
        result = replace(result, score=audit.score, interval=audit.interval)
        result = replace(result, guess_score=audit.guess, sizes=sizes, scores=scores)
    if criterion is not None:
        lowest, words = criterion.lowest_score(None), plain_goal(criterion, problem.metric.name, "")
        threshold = lowest if math.isfinite(lowest) else None
        result = replace(result, target=as_argument(criterion), goal=words, threshold=threshold)
    if result.verdict != "continue":
        return result
    if levelled:
        return replace(result, verdict="levelled-off")
    if more is not None:
        more = max(min(int(float(f"{more:.2g}")), len(left)), len(rows)) or None
    return replace(result, more_labels=more)


def _fast_path_holds(found: Assessment, engine: Engine) -> bool:
    """A fast path only comes close to the estimator, so it never fits the model that is proven."""
    (_, estimator, preprocess), problem = found.model, found.problem
    rows, metric = problem.rows.take(problem.labelled), problem.metric
    # A function may read anything of a model, which a fast path's stand-in doesn't have.
    return not callable(found.goal.scoring) and path_holds(
        estimator, preprocess, rows, metric, engine.budget, confident=True, once=True
    )


def _changed_by_last_half(
    found: Assessment, fitted: Fitted, left: IntArray, fitter: Fitter
) -> float | None:
    train, compared = found.train, stream(fitter.seed, PREFIX_STREAM).permutation(left)
    with caught_warnings(), suppress(ValueError):
        half = fitter.fit(train.take(np.arange(round(len(train) / 2))))
        rows = unlabelled(found.problem.rows.X, compared[:COMPARED_ROWS])
        return changed_share(half, fitted, rows, train)
    return None


def _what_is_left(found: Assessment, outlook: Outlook, share: float) -> tuple[bool, int | None]:
    """Return whether the scores have levelled off, and how many more labels it takes."""
    problem, audit, criterion = found.problem, found.audit, found.criterion
    levelled = outlook.has_levelled_off(len(problem.class_counts))
    if criterion is None:
        return levelled, outlook.labels_to_level_off(share)
    more, parts, risk = None, TargetParts(criterion, problem.metric), 1 - found.goal.assurance
    if type(criterion) is Score:
        more = outlook.labels_to_meet(
            criterion.threshold, share, found.state.look, risk, not levelled
        )
    if audit is not None and parts.holds(parts.leads(audit.values, 0)):
        # A model that no longer improves may still be shown to meet the target.
        can_tell = type(criterion) is Score and share < 1 and audit.interval is not None
        levelled &= can_tell and more is None
    return levelled, more
