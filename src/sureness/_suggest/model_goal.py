"""The goal `model`: train on chosen rows, freeze the model, and prove it on fresh ones."""

import hashlib
import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import refusal
from sureness._core.labels import Task
from sureness._core.leaks.removal import leaks_without_labels
from sureness._core.rows import Array, BoolArray, IntArray
from sureness._core.streams import BATCH_STREAM, stream
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.score_bounds import FEWEST_ROWS
from sureness._suggest.assessment import Assessment, Goal, Testing, assessed, taught
from sureness._suggest.fixed_test import FixedTest
from sureness._suggest.framing import Framing
from sureness._suggest.ledger import Ledger, progress_of
from sureness._suggest.log import Entry, LabelState, Log
from sureness._suggest.machine import Machine
from sureness._suggest.model_vote import open_disputes, settle_disputes
from sureness._suggest.outlook import Outlook, outlook_of
from sureness._suggest.proof import Candidate, Proof
from sureness._suggest.result import SuggestResult
from sureness._suggest.rounds import result_of, with_stage
from sureness._suggest.sampling import MOST_RESERVED, Sampler
from sureness._suggest.strategy import chosen_rows, rows_by_doubt, unlabelled
from sureness._suggest.weak_labels import STEERING_LABELS, WEAK_WORTH, with_unseen_classes

# A convention: the share of the rows asked for in training that is drawn at random.
AUDIT_SHARE = 0.2
# Tuned with the constants of `stages.py`: the fewest and the most audit rows to steer by.
STEERING_ROWS = 60, 200
_PICKED_OVER = "the hardest rows were chosen and none kept back, so the rest would flatter a model"


@dataclass(frozen=True, eq=False)
class Standing:
    """The model on a `state` of the labels. It is frozen while there is a `proof`."""

    state: LabelState
    found: Assessment
    candidate: Candidate | None
    proof: Proof | None

    @property
    def settled(self) -> bool:
        return self.found.met or (self.proof is not None and self.proof.check.verdict == "met")


class ModelGoal:
    """With a fixed `audit` share it never freezes, and the audit rows alone can prove a model.

    So can a fixed `test` set, which then takes their place.
    """

    name, source = "model", "model"

    def __init__(
        self,
        X: Any,
        ledger: Ledger,
        estimator: Any,
        task: Task | None,
        goal: Goal,
        options: Mapping[str, Any],
        name: str,
        machine: Machine | None = None,
        test: FixedTest | None = None,
    ) -> None:
        self._machine, self.test = machine, test
        self._goal, self._options, self._seed = goal, options, options["random_state"]
        leaks = leaks_without_labels(X, options)
        # A score on a test set may name a class that no label has yet.
        framed = options if test is None else {**options, "scoring": None}
        self.framing = Framing(X, leaks, estimator, task, framed)
        if test is not None:  # like totals, its rows are never asked for or trained on
            leaks = replace(leaks, totals=leaks.totals | test.closed)
        self.sampler = Sampler.of(X, leaks)
        self.hashes, self.originals = self.sampler.hashes, self.sampler.leaks.originals
        self._subjects = len(pd.unique(self.sampler.leaks.subjects))
        self.audit: float | None = None
        self.extra: BoolArray | None = None
        self._model_name = name
        self.resume(ledger)

    def resume(self, ledger: Ledger) -> None:
        if self.test is None and ledger.record.attempts.looks:
            raise refusal(
                f"With a test set, {_PICKED_OVER}. Only such a set can score it: give "
                "`--test|test` again."
            )
        self.ledger, self._voted_at = ledger, 0
        self._latest: tuple[Assessment, Candidate | None] | None = None
        self._outlook: tuple[Assessment, Outlook] | None = None
        self._proof: tuple[tuple[int, float], Proof] | None = None
        if (record := ledger.record).models[-1:] != [self._model_name]:
            record.models.append(self._model_name)
            record.proven = None

    def predicted(self, rows: IntArray) -> tuple[Array, Array] | None:
        """Return the model's labels for these rows, and its probabilities or NaN."""
        if (fitted := (found := self.standing().found).fitted) is None:
            return None
        X, model = fitted.prepared(unlabelled(found.problem.rows.X, rows)).X, fitted.model
        sure = np.max(model.predict_proba(X), axis=1) if hasattr(model, "predict_proba") else np.nan
        return np.ravel(model.predict(X)), np.broadcast_to(sure, len(rows))

    def weak_labels(self) -> pd.Series:
        """Return, by position, the labels from no person that the model was fitted on."""
        return _weak_labels(self.standing().found)

    def _keys(self, rows: Any) -> list[str]:
        return [f"{each:x}" for each in self.hashes[rows].tolist()]

    def _order_of(self, state: LabelState) -> str:
        return hashlib.sha256(" ".join(self._keys(np.sort(state.audit_rows))).encode()).hexdigest()

    def _has_moved(self, state: LabelState) -> bool:
        """Rows that were sorted since the model was frozen are not in the order of time."""
        return self.ledger.record.attempts.order not in (None, self._order_of(state))

    def _frozen_weak_labels(self) -> pd.Series:
        stored = self.ledger.record.attempts.weak
        return pd.Series(
            [stored.get(key) for key in self._keys(slice(None))], dtype=object
        ).dropna()

    @property
    def _share(self) -> float:
        """Audit rows that only steer are no longer drawn once they would crowd out the proof's."""
        if self.test is not None or self.audit is not None:
            return self.audit or 0
        found, candidate = self._latest or (None, None)
        reserve, drawn = MOST_RESERVED * self._subjects, self.ledger.log.rows("audit")
        if found and (newest := found.newest) is not None:
            reserve, drawn = reserve * newest.mean(), drawn[newest[drawn]]
        fewest, most = STEERING_ROWS
        enough = len(drawn) >= np.clip(
            reserve / 5, max(min(fewest, reserve / 4), FEWEST_ROWS), most
        )
        guide = candidate and candidate.guide.bounds
        return 0 if enough and guide and guide.interval else AUDIT_SHARE

    def take_given_as_random(self) -> None:
        """Make audit rows of half the labels in y, which the user says are a random sample."""
        log = self.ledger.log
        if np.isin(log.rows("audit"), log.rows("asked")).all():  # only once
            rows = np.setdiff1d(self.ledger.given.index, log.rows("asked", "label"))
            cases = self.sampler.leaks.random_cases(rows, self.hashes)
            half = cases[self.hashes[cases] % np.uint64(2) == 0]
            log.mark("audit", rows[np.isin(self.originals[rows], half)])

    def standing(self, asking: bool = False) -> Standing:
        """A failed proof ends here, unless answers that may save it are still to come."""
        self._restore_a_met_proof()
        self._let_the_model_vote()
        now, record = self.ledger.lasting(self._standing_on), self.ledger.record
        if not now.found.problem.class_counts and self.ledger.log.has_mended_a_failed_proof():
            record.attempts.luck = 0  # slips failed it, and so it showed nothing of the audit rows
        if now.proof is None or now.candidate is None or now.settled:
            return now
        if len(waiting := self.sampler.waiting(now.state)) and not asking:
            return now
        growth = now.candidate.growth(self._outlook_of(now.found), self._share)
        labels, prospect = len(now.state.labels), now.candidate.prospect(record.attempts)
        if not now.proof.has_failed(
            prospect, labels, growth, self.ledger.log.fresh_answers(waiting)
        ):
            return now
        record.attempts = now.proof.given_up(record.attempts, now.candidate, labels)
        self.ledger.log.mark("released", now.state.proof_rows)
        return self.ledger.lasting(self._standing_on)

    def _let_the_model_vote(self) -> None:
        """Only while it trains: other labels would undo a proof, or one that may be restored."""
        log, exact = self.ledger.log, self.ledger.given.dtype == "category"
        if self._voted_at == len(log.entries) or self.ledger.record.proven is not None:
            return
        state = self.ledger.state()
        team = None if len(state.proof_rows) or log.just_released() else log.team(exact)
        if team is not None and open_disputes(log, team):
            problem, model = self.framing.problem_and_model(state.labels, self.ledger.record)
            closed = self.sampler.subjects_of(state.audit_rows) | self.sampler.leaks.totals
            at = problem.labelled[~closed[problem.labelled]]
            rows = problem.rows.take(at[self.hashes[at].argsort()])
            if (rows.classes is None) == (team.classes is None):
                fitter = Fitter(model.estimator, model.preprocess, self._seed)
                settle_disputes(log, team, rows, fitter, exact)
        self._voted_at = len(log.entries)

    def _restore_a_met_proof(self) -> None:
        """A slip, a higher target or another model loses no proof, until more rows are labelled."""
        record, log = self.ledger.record, self.ledger.log
        if record.attempts.before is None or not (rows := log.just_released()):
            return
        later, record.attempts = record.attempts, deepcopy(record.attempts.before)
        restored = [Entry("restored", row) for row in rows]
        if self._standing_on(Log(log.entries + restored)).settled:
            log.entries += restored
        else:
            record.attempts = later

    def batch(self, size: int, *, anyway: bool = False) -> IntArray:
        """Ask for new rows until `size` await an answer.

        A model that the audit rows have proven is not frozen, so it can be trained on `anyway`.
        """
        now, log = self.standing(asking=True), self.ledger.log
        if now.settled and (now.proof is not None or self.test is not None or not anyway):
            return np.empty(0, dtype=np.intp)
        waiting = self.sampler.waiting(state := self.ledger.state())
        if (count := size - len(waiting)) <= 0:
            return waiting[:size]
        if now.proof is None and not now.settled and self._is_ready(now):
            assert now.candidate is not None
            attempts = self.ledger.record.attempts
            attempts.models = {now.candidate.digest: attempts.share}
            attempts.order = None if now.found.drift else self._order_of(state)
            weak = _weak_labels(now.found)
            attempts.weak = dict(zip(self._keys(weak.index), weak.tolist(), strict=True))
            now = replace(now, proof=self._proof_of(now.candidate, state, len(log.entries)))
        if now.proof is None:
            return np.append(waiting, self._training_rows(now.found, waiting, count))
        count = min(count, max(self._worth_asking(now, size) - len(waiting), 0))
        drawn, new = now.proof.progress.drawing(now.proof.queue(), count)
        log.mark("proof", drawn)
        log.mark("asked", new)
        return np.append(waiting, new) if len(new) or len(waiting) else self.batch(size)

    def result(self, rows: IntArray | None = None) -> SuggestResult:
        """`rows` are to be labelled next: by default those that await an answer."""
        now, state = self.standing(), self.ledger.state()
        waiting, found = self.sampler.waiting(state), now.found
        rows = waiting[: 0 if now.settled else None] if rows is None else rows
        left = np.append(waiting, self.sampler.unasked(state))
        outlook = None if found.fitted is None else self._outlook_of(found)
        is_frozen, share = now.proof is not None, self._share
        with Engine(self._options) as engine:
            result = result_of(found, outlook, state, rows, len(left), share, is_frozen, engine)
            if now.candidate is not None and outlook is not None and not found.met:
                # The rows that await an answer were chosen to train it, and may yet change it.
                is_ready = is_frozen or (not len(waiting) and self._is_ready(now))
                stage = now.candidate, now.proof, is_ready
                result = with_stage(result, *stage, outlook, self.ledger.record.attempts, share)
            elif found.has_stages and not found.met:
                result = replace(result, stage="training")
            return engine.finish(replace(result, labellers=self.ledger.labellers()))

    @property
    def _may_freeze(self) -> bool:
        has_frozen = bool(self.ledger.record.attempts.models)
        has_stages = self.test is None and (self.audit is None or has_frozen)
        return self._goal.target is not None and has_stages

    def _standing_on(self, log: Log) -> Standing:
        state, attempts = self.ledger.state(log), self.ledger.record.attempts
        if not len(state.proof_rows):
            return Standing(state, *self._assess(state), None)
        then = self.ledger.state(log.as_frozen(self.ledger.given.index))
        found, candidate = self._assess(then, is_frozen=True)
        if candidate is None:  # there is no target to prove any more
            log.mark("released", state.proof_rows)
            before = replace(attempts, before=None) if attempts.was_met else None
            self.ledger.record.attempts = replace(
                attempts, share=attempts.share / 2, models={}, was_met=False, before=before
            )
            return self._standing_on(log)
        if candidate.digest not in attempts.models:  # another model on the same rows is another try
            if state.proof_has_answers:
                attempts.share /= 2
            else:
                attempts.models = {}
            attempts.models[candidate.digest] = attempts.share
        proof = self._proof_of(candidate, state, len(log.entries))
        attempts.was_met |= proof.check.verdict == "met"
        return Standing(state, found, candidate, proof)

    def _proof_of(self, candidate: Candidate, state: LabelState, entries: int) -> Proof:
        attempts = self.ledger.record.attempts
        if self._proof is None or self._proof[0] != (entries, attempts.share):
            labelled = self.framing.problem(state.labels, candidate.found.problem.task)
            progress = progress_of(state, len(labelled.rows))
            # A row whose copy was answered is not asked for again, so it must hold nothing back.
            unasked = np.setdiff1d(state.proof_rows, self.sampler.waiting(state))
            progress.skipped[unasked] |= ~progress.labelled[unasked]
            proof = candidate.proof(labelled, progress, attempts, state.confirmed)
            self._proof = (entries, attempts.share), proof
        return self._proof[1]

    def _is_ready(self, now: Standing) -> bool:
        """A proof must be cheap beside the training, or else training must have little to add."""
        attempts, labels = self.ledger.record.attempts, len(now.state.labels)
        if now.candidate is None or (prospect := now.candidate.prospect(attempts)) is None:
            return False
        if prospect.is_ready(labels):
            return True
        if not self.sampler.can_choose(now.state):
            return prospect.is_possible()
        # More audit rows would tell better whether a proof is worth a try.
        is_worth = math.isfinite(prospect.labels()) or (prospect.is_possible() and not self._share)
        is_due = is_worth and labels >= prospect.earliest
        return is_due and self._outlook_of(now.found).has_levelled_off

    def _worth_asking(self, now: Standing, size: int) -> int:
        """A large first batch is cut to the proof's likely size, and a later one by its rows."""
        assert now.proof is not None and now.candidate is not None
        prospect = now.candidate.prospect(self.ledger.record.attempts)
        if now.proof.check.more_labels is None and prospect is not None:
            size = int(min(size, prospect.labels() + 10))
        return now.proof.check.worth_asking(size, now.proof.frame, now.proof.progress)

    def _outlook_of(self, found: Assessment) -> Outlook:
        if self._outlook is None or self._outlook[0] is not found:
            left = np.append(self.sampler.waiting(found.state), self.sampler.unasked(found.state))
            with Engine(self._options) as engine:
                self._outlook = found, outlook_of(found, left, self._share, engine)
        return self._outlook[1]

    def _assess(
        self, state: LabelState, is_frozen: bool = False
    ) -> tuple[Assessment, Candidate | None]:
        # Each further model is one more look at the audit rows.
        state = replace(state, look=state.look + len(self.ledger.record.models) - 1)
        last = self._latest and self._latest[0].state
        if not last or (last.look, len(last.labels)) != (state.look, len(state.labels)):
            framed = self.framing.problem_and_model(state.labels, self.ledger.record)
            found = Assessment.of(state, *framed, self._goal, self.sampler, self._seed, self.test)
            is_sorted = is_frozen and self._has_moved(state)
            found = replace(
                found, has_stages=self._may_freeze, is_sorted=is_sorted, extra=self.extra
            )
            with Engine(self._options) as engine:
                if self._machine is not None:
                    frozen = self._frozen_weak_labels() if is_frozen else None
                    found = taught(found, self._machine, self.sampler, self._seed, frozen)
                found = assessed(found, self.sampler, engine, self._testing)
                engine.warn(found.notices)
            depth = self.ledger.record.attempts.depth
            self._latest = found, Candidate.of(found, self.sampler, depth, self._seed)
        assert self._latest is not None
        return self._latest

    @property
    def _testing(self) -> Testing | None:
        attempts, risk = self.ledger.record.attempts, 1 - self._goal.assurance
        return Testing(self.test, attempts.looks, risk * attempts.share) if self.test else None

    def _training_rows(self, found: Assessment, waiting: IntArray, count: int) -> IntArray:
        state, log, seed = self.ledger.state(), self.ledger.log, self._seed
        if not len(state.audit_rows) and self._share * len(state.asked) >= FEWEST_ROWS / 2:
            raise refusal(
                f"Without audit rows, {_PICKED_OVER}. Go on with `--audit 0|audit=0`, or score it "
                "on a test set."
            )
        reserved = MOST_RESERVED if self._may_freeze else min(self._share, MOST_RESERVED)
        zone = self.ledger.record.attempts.depth, reserved
        drawn, candidates = self.sampler.draw(state, count, self._share, zone, seed, found.newest)
        covered = np.setdiff1d(np.union1d(state.labels.index, waiting), state.audit_rows)
        X, rng = found.problem.rows.X, stream(seed, BATCH_STREAM, len(state.order))
        fitter = Fitter(found.model.estimator, found.model.preprocess, seed)
        trained = None if found.fitted is None else (found.fitted, found.train)
        with Engine(self._options) as engine:
            engine.progress.begin("Choosing rows")
            rest = covered, count - len(drawn), fitter
            a_class = len(found.training_rows) / max(len(found.problem.class_counts), 1)
            lesson = found.lesson if trained and a_class < STEERING_LABELS else None
            if lesson is None or not lesson.doubts.any():
                chosen = chosen_rows(X, candidates, *rest, trained, rng)
            else:
                doubts = lesson.doubts[candidates]
                chosen = rows_by_doubt(X, candidates, doubts, WEAK_WORTH + a_class, *rest, rng)
        # Until the machine has shown its use, covering rows are worth more than its classes.
        if self._machine is not None and found.lesson is not None:
            others = rng.permutation(np.setdiff1d(candidates, chosen))
            chosen = with_unseen_classes(self._machine, state.labels, chosen, others, waiting)
        log.mark("audit", drawn)
        log.mark("asked", new := rng.permutation(np.append(drawn, chosen)))
        return new


def _weak_labels(found: Assessment) -> pd.Series:
    if (lesson := found.lesson) is None:
        return pd.Series([], pd.Index([], dtype=np.intp), object)
    return pd.Series(lesson.rows.y.tolist(), lesson.rows.positions, object).loc[lesson.weak]
