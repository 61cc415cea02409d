"""From one state of the labels to a model, and its score on the audit rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sureness._core.bounds import spent_risk
from sureness._core.errors import FitError, InputError
from sureness._core.labels import UnknownClass
from sureness._core.notices import FromRows, Notice
from sureness._core.problem import Problem
from sureness._core.rows import BoolArray, IntArray, Rows
from sureness._core.streams import AUDIT_STREAM, PREFIX_STREAM, permanent_numbers, stream
from sureness._curves.drift import TimeDrift, find_drift
from sureness._curves.row_errors import RowErrors
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fit_notices import about_warnings, guess_meets, guess_notice
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.held_out import HeldOut
from sureness._engine.named_models import NamedModel
from sureness._engine.prefix.model import PathFitter
from sureness._engine.score_bounds import FEWEST_ROWS, ScoreBounds, bound_of_a_look
from sureness._engine.scoring import error_text
from sureness._engine.target_parts import TargetParts
from sureness._suggest.fixed_test import FixedTest, risk_of_model, unlearned
from sureness._suggest.log import LabelState
from sureness._suggest.machine import Machine
from sureness._suggest.sampling import Sampler
from sureness._suggest.weak_labels import Lesson, WeakTeacher
from sureness._verify.newest import SIGN, Timeline, rise, with_errors
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Score
from sureness.criteria.targets import check_absolute, leading_score, resolve_target, with_auto_score

# A convention: with this many labels a class, a fit no longer fails for lack of them.
PLENTY = 30
# A convention: where a model can be frozen, the audit rows get this share of the risk. They prove
# one only if they are very many, as when the user brought them.
AUDIT_RISK = 0.05
# A convention: the newest audit rows clear a drift if they meet the target at this risk.
NEWEST_RISK = 0.05
# Half of the risk is spent by this many labels. Any value is valid; this is a usual campaign.
HALF_SPENT = 1_000


class Testing(NamedTuple):
    """A fixed test set, the `looks` at it so far, and the `risk` for all of them."""

    test: FixedTest
    looks: list[str]
    risk: float


class Goal(NamedTuple):
    target: Any
    scoring: Any
    assurance: float


@dataclass(frozen=True, eq=False)
class Assessment:
    """`fitted` is the estimator itself, fitted on the `training_rows` in ascending order.

    They and the `sequence` of all labelled rows are in the order of labelling. The `scored_rows`
    are one audit row of each subject; with `drift`, only the newest if those are worse. It
    `has_stages` if the model may be frozen and proven, which takes a target of scores. With a
    `teacher`, it is fitted on that one's `lesson`. With a fixed test set no row is scored, and
    `tested` has the training rows beside that.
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
    has_stages: bool = False
    teacher: WeakTeacher | None = None
    lesson: Lesson | None = None
    tested: Problem | None = None
    # The rows' order is known not to be that of time.
    is_sorted: bool = False
    # Rows that were added to a file's sample for their labels. They may all be old, or all new.
    extra: BoolArray | None = None

    @classmethod
    def of(
        cls,
        state: LabelState,
        problem: Problem,
        model: NamedModel,
        goal: Goal,
        sampler: Sampler,
        seed: int,
        test: FixedTest | None,
    ) -> Self:
        """Every label trains but those of the audit rows' subjects. Nothing is fitted yet."""
        turn = np.zeros(len(problem.rows), dtype=np.intp)  # labels of unknown order come first
        turn[state.order] = np.arange(1, len(state.order) + 1)
        mixed = stream(seed, PREFIX_STREAM).permutation(problem.labelled)
        sequence = mixed[turn[mixed].argsort(kind="stable")]
        cases = sampler.leaks.originals[sequence], problem.rows.truth[sequence]
        drawn = np.intersect1d(problem.labelled, state.audit_rows)[: 0 if test else None]
        closed = sampler.subjects_of(drawn) | sampler.leaks.totals
        training = sequence[~pd.MultiIndex.from_arrays(cases).duplicated() & ~closed[sequence]]
        notices = problem.left_out.notices + (test.notices if test else ())
        scored = sampler.one_a_subject(drawn)
        return cls(state, problem, model, goal, sequence, training, scored, notices)

    @property
    def can_be_fitted(self) -> bool:
        return len(self.training_rows) > 0 and self.state.labels.nunique() > 1

    @property
    def met(self) -> bool:
        return self.criterion is not None and self.audit is not None and self.audit.met

    @property
    def timeline(self) -> Timeline:
        rows = np.arange(len(self.problem.rows))
        among = rows if self.extra is None else rows[~self.extra]
        return Timeline(self.problem.rows.X, among, self.is_sorted)

    @cached_property
    def newest(self) -> BoolArray | None:
        """The rows that alone stand for new ones, if there is drift."""
        return None if self.drift is None else self.timeline.newest(self.drift.time)

    @property
    def train(self) -> Rows:
        return self.problem.rows.take(self.training_rows)

    @property
    def against_held_out(self) -> Problem:
        """The training rows, with those that score the model as their test set."""
        own = self.problem.rows.take(self.scored_rows)
        return self.tested or replace(self.problem, rows=self.train, test=own, groups=None)


def risk_of_look(labels: int, risk: float) -> float:
    """Return the share of the risk that the look at this many labels may spend.

    A confidence sequence would be tighter, but holds only for one fixed model, and every new label
    may give another.
    """
    return spent_risk(labels, risk, HALF_SPENT)


def taught(
    found: Assessment, machine: Machine, sampler: Sampler, seed: int, frozen: pd.Series | None
) -> Assessment:
    """Add a machine's weak labels: those that were `frozen`, if any were."""
    if not found.can_be_fitted:
        return found
    side = PathFitter(*found.model[1:], seed, fast=True, confident=True)
    numbers = permanent_numbers(sampler.hashes, np.uint64(seed))
    pool, subjects, rows = sampler.pool(found.state), sampler.leaks.subjects, found.training_rows
    teacher = WeakTeacher(machine, found.problem, pool, numbers, subjects, side)
    lesson = teacher.lesson(rows) if frozen is None else teacher.repeated(rows, frozen)
    return replace(found, teacher=teacher, lesson=lesson)


def assessed(
    found: Assessment, sampler: Sampler, engine: Engine, testing: Testing | None
) -> Assessment:
    """Fit the model, and score it on the audit rows or on the fixed test set."""
    found = _fitted(found, engine) if found.can_be_fitted else found
    with caught_warnings():  # a few rows draw warnings that say nothing about the model
        return found if found.fitted is None else _scored(found, sampler, engine.seed, testing)


def _fitted(found: Assessment, engine: Engine) -> Assessment:
    problem, (name, estimator, preprocess) = found.problem, found.model
    train = problem.rows.take(np.sort(found.training_rows))
    train = train if found.lesson is None else found.lesson.rows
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


def _scored(found: Assessment, sampler: Sampler, seed: int, testing: Testing | None) -> Assessment:
    assert found.fitted is not None
    (target, scoring, assurance), notices, fitted = found.goal, list(found.notices), found.fitted
    known, criterion, audit = _among(found.problem, found.problem.labelled), None, None
    if testing is not None:
        tested = testing.test.against(found.problem, found.training_rows, scoring)
        assert tested.test is not None
        notices += unlearned(tested)
        found, known = replace(found, tested=tested), replace(tested, rows=tested.test)
    try:
        known = with_auto_score(known, target, scoring, [])[0]
        criterion = None if target is None else resolve_target(target, known)
        known = known if criterion is None else leading_score(known, criterion, scoring)
    except UnknownClass as error:
        template = "{why} It can't be met until that class is found."
        notices.append(Notice.of("class-not-found", template, why=error))
    check_absolute(criterion)
    parts = TargetParts(Score(0) if criterion is None else criterion, known.metric)
    rows, drift = _rows_like_new_ones(found, fitted, sampler, parts, seed)
    has_stages = found.has_stages and criterion is not None and bool(parts.numeric.all())
    if len(scored := known.rows if testing else found.problem.rows.take(rows)):
        held_out = HeldOut.of(fitted, scored, parts.metric)
        if testing is None:
            risk = (1 - assurance) * (AUDIT_RISK if has_stages else 1)
            risk = risk_of_look(found.state.look, risk)
        else:
            risk = risk_of_model(held_out, parts, testing.looks, testing.risk)
        audit = bound_of_a_look(held_out, parts, risk, stream(seed, AUDIT_STREAM))
        if audit is None and found.tested is not None and not any(unlearned(found.tested)):
            why = error_text(held_out.outputs.error) or "They may have too few classes for it."
            raise InputError(f"The test rows give no {parts.metric.name}. {why}")
        if criterion is not None and audit is not None and guess_meets(parts, held_out.rows):
            notices.append(guess_notice(parts.metric, audit.guess))
    problem = replace(found.problem, metric=known.metric)
    found = replace(found, tested=found.tested and replace(found.tested, metric=known.metric))
    found = replace(found, problem=problem, scored_rows=rows, drift=drift, notices=tuple(notices))
    return replace(found, criterion=criterion, audit=audit, has_stages=has_stages)


def _among(problem: Problem, rows: IntArray) -> Problem:
    return replace(problem, rows=problem.rows.take(rows))


def _rows_like_new_ones(
    found: Assessment, fitted: Fitted, sampler: Sampler, parts: TargetParts, seed: int
) -> tuple[IntArray, TimeDrift | None]:
    """Where the labelled rows drift, only the newest audit rows stand for new rows.

    That ends once enough of them clearly meet the target, and are no worse: a new topic is learnt.
    """
    problem, scored = found.problem, found.scored_rows
    if not len(scored):
        return scored, None
    rows, once = problem.rows.take(scored), sampler.one_a_subject(problem.labelled)
    fits = fitted.on(rows, replace(problem.metric, needs_model=False))
    tested = np.union1d(np.intersect1d(once, found.training_rows), scored)
    errors = RowErrors.of_last_fit(tested.searchsorted(scored), rows, fits)
    if errors is None or (drifting := find_drift(_among(problem, tested), [errors])) is None:
        return scored, None
    drift = replace(drifting.drift, newest_error=None, earlier_error=None)
    if found.is_sorted and drift.time is None:
        return scored, None
    if not len(drifting.newest):  # they are all of one class, and so show no score
        return scored[:0], drift
    is_new = found.timeline.newest(drift.time)[scored]
    risen = rise(errors.errors, is_new)
    if (drift.may_be_luck or not found.has_stages) and not (drifting.drift.harms or risen > 0):
        return scored, None
    if is_new.sum() >= FEWEST_ROWS and risen <= SIGN:
        held_out = HeldOut.of(fitted, rows.take(np.flatnonzero(is_new)), parts.metric)
        own = bound_of_a_look(held_out, parts, NEWEST_RISK, stream(seed, AUDIT_STREAM))
        if own is not None and own.met:
            return scored, None
    return scored[is_new], with_errors(drift, errors.errors, is_new) if risen > SIGN else drift
