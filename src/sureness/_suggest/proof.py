"""The proof of a frozen model: the check that `verify` makes, on rows kept back for it."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sureness._core.problem import Problem
from sureness._core.rows import IntArray, Rows
from sureness._curves.drift import TimeDrift
from sureness._engine.caught import caught_warnings
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._suggest.assessment import AUDIT_RISK, Assessment
from sureness._suggest.outlook import Outlook
from sureness._suggest.recheck import outliers
from sureness._suggest.record import Attempts
from sureness._suggest.result import SecondLook
from sureness._suggest.sampling import MOST_RESERVED, Sampler
from sureness._suggest.stages import RETRAINING, STRATIFIED_VARIANCE, Growth, Prospect
from sureness._suggest.strategy import margins_of, predictions, unlabelled
from sureness._verify.check import Check, Question
from sureness._verify.frame import Frame, Progress
from sureness._verify.newest import newest_if_worse

# Conventions: more rows would tell the strata's shares little better, to a proof and to the audit.
MOST_FRAME_ROWS, MOST_STEERING_FRAME = 50_000, 3_000
# A convention: an audit row that is weighed up to its stratum is worth this many plain ones.
POST_STRATIFIED_WORTH = 1.3


class Steering(NamedTuple):
    """The audit rows' `score`, its lead in their errors, and their `worth` in plain rows."""

    score: float
    deviations: float
    worth: float


@dataclass(frozen=True, eq=False)
class Candidate:
    """The model of an assessment, as one that may be frozen.

    Its proof would draw from the `reserve`, whose rows have these random `numbers`.
    """

    found: Assessment
    reserve: IntArray
    numbers: np.ndarray
    hashes: np.ndarray
    seed: int

    @classmethod
    def of(cls, found: Assessment, sampler: Sampler, depth: float, seed: int) -> "Candidate | None":
        if not found.has_stages or found.audit is None or found.fitted is None:
            return None
        reserve, numbers = sampler.reserve(found.state, depth)
        return cls(
            found, reserve[:MOST_FRAME_ROWS], numbers[:MOST_FRAME_ROWS], sampler.hashes, seed
        )

    def question(self, attempts: Attempts) -> Question:
        share = (
            attempts.models.get(self.digest, attempts.share) if attempts.models else attempts.share
        )
        risk = (1 - self.found.goal.assurance) * (1 - AUDIT_RISK) * share
        return Question(self.found.problem.metric, self.found.criterion, max(risk, 1e-12))

    @cached_property
    def guide(self) -> Check:
        """One look at the audit rows. It steers the campaign, and so can't prove anything."""
        found, rows = self.found, self.found.scored_rows
        assert found.fitted is not None
        risk = (1 - found.goal.assurance) / 2
        question = Question(found.problem.metric, found.criterion, min(risk, 0.25), one_look=True)
        frame = Frame(rows, np.zeros(len(rows)))
        check = Check(
            question, found.fitted, found.problem.rows, frame, np.arange(len(rows)), self.seed
        )
        with caught_warnings():
            check.bounds  # noqa: B018
        return check

    @cached_property
    def steering(self) -> Steering | None:
        """Weigh the audit rows up to the reserve's strata, which removes part of their luck."""
        guide, parts = self.guide, self.guide.question.parts
        if guide.bounds is None:
            return None
        rows = np.append(guide.frame.rows, self._eligible.rows[:MOST_STEERING_FRAME])
        weighed = replace(guide, frame=self._with_strata(Frame(rows, np.zeros(len(rows)))))
        plain = Steering(guide.bounds.score, guide.deviations, guide.units)
        if weighed.sample is None:
            return plain
        with caught_warnings():
            values = parts.values(weighed.held_out)
        if np.isnan(values).any():
            return plain
        deviations = float(parts.least_lead(parts.leads(values, math.nan) / guide.errors))
        return Steering(float(values[-1]), deviations, guide.units * POST_STRATIFIED_WORTH)

    def luck(self, attempts: Attempts) -> float:
        """It was an earlier model's, whose errors this one shares less and less.

        More labels are taken not to hurt, so a fall of the audit rows' score is luck that has gone.
        """
        luck = attempts.luck * min(attempts.next_at / len(self.found.state.labels), 1)
        if luck <= 0 or attempts.lucky_score is None or self.steering is None:
            return luck
        fall = max(attempts.lucky_score - self.steering.score, 0) / self.guide.errors[-1]
        return float(max(luck - fall * np.sqrt(self.guide.units), 0))

    def prospect(self, attempts: Attempts) -> Prospect | None:
        """The audit rows' luck, as far as failed proofs have shown it, is taken off."""
        guide = self.guide
        if guide.bounds is None or guide.bounds.interval is None or guide.units < FEWEST_ROWS:
            return None
        assert self.steering is not None
        effect = self.steering.deviations / np.sqrt(guide.units) - self.luck(attempts) / guide.units
        is_stratified = self._doubts is not None and guide.question.is_smooth(guide.rows)
        variance = STRATIFIED_VARIANCE if is_stratified else 1
        rows, risk = self.steering.worth + attempts.labels / 2, self.question(attempts).risk
        frame, step = len(self._eligible.rows), len(self.found.state.newest)
        return Prospect(float(effect), rows, frame, risk, variance, attempts.next_at, step)

    @property
    def spread(self) -> float:
        """One random row's standard deviation, which turns a score's gain into an effect."""
        return float(self.guide.errors[-1] * np.sqrt(self.guide.units))

    def growth(self, outlook: Outlook, share: float) -> Growth:
        """The forecast is of the score, and any other value is taken to rise alike.

        `share` of the further labels are audit rows.
        """
        most = max(len(self.found.problem.rows) * (1 - MOST_RESERVED), outlook.labels)
        if outlook.gains is None or not (within := outlook.ahead <= most).any():
            return Growth(np.zeros(1), np.zeros(1))
        gains = np.median(outlook.gains[within], axis=1).clip(min=0) / self.spread
        return Growth((outlook.ahead[within] - outlook.labels) / (1 - share), gains)

    @cached_property
    def _doubts(self) -> np.ndarray | None:
        """None for a model whose margins tell no rows apart, such as a full tree."""
        assert self.found.fitted is not None
        some = self.found.problem.rows.take(self.found.scored_rows)
        margins = None if some.classes is None else margins_of(self.found.fitted, some)
        return margins if margins is not None and np.ptp(margins) > 0 else None

    @cached_property
    def _eligible(self) -> Frame:
        frame, newest = Frame(self.reserve, self.numbers), self.found.newest
        return frame if newest is None else frame.among(newest[frame.rows])

    @property
    def eligible_rows(self) -> int:
        return len(self._eligible.rows)

    @cached_property
    def frame(self) -> Frame:
        return self._with_strata(self._eligible)

    def _with_strata(self, frame: Frame) -> Frame:
        found = self.found
        assert found.fitted is not None
        X, labelled = found.problem.rows.X, self.guide.rows
        if not len(frame.rows) or not self.guide.question.is_smooth(labelled):
            return frame
        rows = unlabelled(X, frame.rows)
        if self._doubts is not None:
            frame = replace(frame, confidence=margins_of(found.fitted, rows))
        if classes := self.guide.question.counted_classes(labelled):
            assert labelled.classes is not None
            said = predictions(found.fitted, rows)
            flagged = (said == labelled.classes[code] for code in classes)
            frame = replace(frame, apart=min(flagged, key=np.count_nonzero))
        return frame

    @cached_property
    def digest(self) -> str:
        """Tell models apart by what they predict, whatever their names, and however rows move."""
        found = self.found
        assert found.fitted is not None
        rows = unlabelled(
            found.problem.rows.X, np.append(found.training_rows, found.state.audit_rows)
        )
        said = predictions(found.fitted, rows).tolist()
        texts = (f"{each:.4g}" if isinstance(each, float) else str(each) for each in said)
        pairs = sorted(zip(self.hashes[rows.positions].tolist(), texts, strict=True))
        return hashlib.sha256(repr(pairs).encode()).hexdigest()[:16]

    def proof(
        self, labelled: Problem, progress: Progress, attempts: Attempts, confirmed: IntArray
    ) -> "Proof":
        """`labelled` has all of today's labels, among which may be a class that the model lacks."""
        found, frame, X = self.found, self.frame, self.found.problem.rows.X
        assert found.fitted is not None
        rows = Rows(X, labelled.rows.y, labelled.rows.truth, labelled.rows.classes)
        asked, drift = (self.question(attempts), found.fitted, rows), found.drift
        with caught_warnings():
            check = Check.of(*asked, frame, progress, self.seed)
            is_due = check.verdict == "met" and drift is None
            others = found.timeline, found.scored_rows
            if is_due and (newest := newest_if_worse(check, frame, progress, *others)):
                drift, frame = newest
                check = Check.of(*asked, frame, progress, self.seed)
        # Answers that are still held back are among them, so that they are named in good time.
        answered = frame.rows[(progress.drawn & progress.labelled)[frame.rows]]
        far = outliers(replace(found.problem, rows=rows), found.fitted, answered, confirmed)
        return Proof(check, frame, progress, drift, far)


@dataclass(frozen=True, eq=False)
class Proof:
    check: Check
    frame: Frame
    progress: Progress
    drift: TimeDrift | None
    outliers: tuple[SecondLook, ...]

    @property
    def rows_left(self) -> int:
        return int(np.count_nonzero(self.progress.unanswered[self.frame.rows]))

    @property
    def held_back(self) -> int:
        return self.check.held_back(self.frame, self.progress)

    def queue(self) -> IntArray:
        return self.check.queue(self.frame, self.progress)

    def has_failed(
        self, prospect: Prospect | None, labels: int, growth: Growth, fresh: IntArray
    ) -> bool:
        """The risk that a proof has spent is gone, so slips among `fresh` answers may be mended."""
        check = self.check
        if check.verdict != "met" and not self.rows_left:
            return True
        if not self._is_lost(check, prospect, labels, growth):
            return False
        spared = np.intersect1d([each.position for each in self.outliers], fresh)
        others = check.places[~np.isin(check.positions, spared)]
        if len(others) == len(check.places):
            return True
        with caught_warnings():
            return self._is_lost(replace(check, places=others), prospect, labels, growth)

    def _is_lost(
        self, check: Check, prospect: Prospect | None, labels: int, growth: Growth
    ) -> bool:
        if check.verdict != "continue":
            return check.verdict == "missed"
        if prospect is None or check.bounds is None or check.units < FEWEST_ROWS:
            return False
        if self.held_back or (self.drift and self.drift.may_be_luck):
            return False
        prospect = replace(prospect, frame=len(self.frame.rows))
        return prospect.is_hopeless(check.deviations, check.units, labels, growth)

    def given_up(self, attempts: Attempts, candidate: Candidate, labels: int) -> Attempts:
        """What its bet has lost is the risk that it has spent (Müller and Schäfer, 2001)."""
        check, prospect, luck = self.check, candidate.prospect(attempts), candidate.luck(attempts)
        if prospect is not None and check.bounds is not None:
            after = prospect.after(check.deviations, check.units, labels)
            luck += (prospect.effect - after.effect) * candidate.guide.units
        drawn = self.frame.numbers[self.progress.drawn[self.frame.rows]]
        return Attempts(
            share=attempts.share * min(check.evidence, 1),
            failed=attempts.failed + 1,
            labels=attempts.labels + len(check.places),
            depth=float(drawn.max(initial=attempts.depth)),
            luck=luck,
            lucky_score=None if candidate.steering is None else candidate.steering.score,
            next_at=math.ceil(RETRAINING * labels),
            estimate=attempts.estimate,
            before=replace(attempts, before=None) if attempts.was_met or self.outliers else None,
        )
