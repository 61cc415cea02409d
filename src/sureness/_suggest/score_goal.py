"""The goal `score`: choose which of some given predictions to check, until their score is known."""

from dataclasses import replace

import numpy as np

from sureness._core.errors import InputError, warn
from sureness._core.rows import Array, IntArray
from sureness._suggest.ledger import Ledger, progress_of
from sureness._suggest.log import Entry, Log
from sureness._verify.reporting import result_of
from sureness._verify.result import VerifyResult
from sureness._verify.verification import Standing, Verification
from sureness.criteria.wording import names_a_precision

# A convention: for a precision, few rows are drawn until labels show which are predicted as it.
FIRST_ROWS = 25


class ScoreGoal:
    """The log's audit rows are given labels that are a random sample, by the user's word."""

    name, source = "score", "machine"

    def __init__(self, verification: Verification, ledger: Ledger) -> None:
        self.verification, self.originals = verification, verification.originals
        verification.chooses_rows = True
        self.resume(ledger)

    @property
    def hashes(self) -> Array:
        """Groups are part of what was asked, so a campaign can't be loaded without them."""
        hashes, groups = self.verification.hashes, self.verification.groups
        return hashes if groups is None else hashes + groups.astype(np.uint64)

    def predicted(self, rows: IntArray) -> tuple[Array, Array]:
        first, sure = self.verification.columns[0], self.verification.confidence
        said = np.append(first.values.to_numpy(object), np.nan)[first.codes[rows]]
        return said, np.full(len(rows), np.nan) if sure is None else sure[rows]

    def resume(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._latest: tuple[int, Standing] | None = None
        checked = [entry for entry in ledger.record.log if entry.event == "proof"]
        if any(entry.label != self._prediction(entry.row) for entry in checked):
            raise InputError(
                "Some predictions have changed since their rows were drawn. A verdict holds only "
                "for predictions that never saw the checked rows, so verify new ones in a new "
                "folder. Every answer is kept."
            )

    def take_given_as_random(self) -> None:
        log = self.ledger.log
        log.mark(
            "audit", np.setdiff1d(self.ledger.given.index, log.rows("audit", "proof", "label"))
        )

    def batch(self, size: int) -> IntArray:
        """Draw rows until `size` await an answer, or as many as are likely to settle it."""
        while not (now := self._standing()).settled:
            waiting, log = self._waiting(now), self.ledger.log
            if now.deciding is not None:
                count = now.deciding.worth_asking(size, now.frame, now.progress)
            else:
                asking = self.verification.asking
                is_precision = names_a_precision(asking.target, asking.scoring)
                count = min(size, FIRST_ROWS) if is_precision else size
            if count <= len(waiting) or not len(queue := now.queue()):
                return waiting[:size]
            drawn, new = now.progress.drawing(queue, count - len(waiting))
            log.entries += [
                Entry("proof", row, None, self._prediction(row)) for row in drawn.tolist()
            ]
            log.mark("asked", new)
            if len(waiting := np.append(waiting, new)):
                return waiting
        return np.empty(0, dtype=np.intp)

    def result(self, *, warns: bool = True) -> VerifyResult:
        now = self._standing()
        result = result_of(self.verification, now)
        for notice in result.warning_notices if warns else ():
            warn(notice)
        waiting, is_drawn = self._waiting(now), len(self.ledger.log.rows("proof")) > 0
        return replace(
            result,
            rows=waiting[:0] if now.settled else waiting,
            origin="drawn" if is_drawn or not result.checked else result.origin,
            labellers=self.ledger.labellers(),
            paid=self.ledger.log.paid(self.ledger.log.answered),
        )

    def _standing(self) -> Standing:
        return self.ledger.lasting(self._standing_on)

    def _standing_on(self, log: Log) -> Standing:
        if self._latest is None or self._latest[0] != len(log.entries):
            state, verification = self.ledger.state(log), self.verification
            at_random, given = state.audit_rows, self.ledger.given.index.to_numpy(np.intp)
            if len(given) and verification.has_every_label(given):
                at_random = given
            progress = progress_of(state, verification.size)
            self._latest = (
                len(log.entries),
                verification.standing(state.labels, progress, at_random),
            )
        return self._latest[1]

    def _waiting(self, now: Standing) -> IntArray:
        asked = self.ledger.log.rows("asked")
        open_ = now.progress.unanswered
        return asked[open_[self.verification.originals[asked]]]

    def _prediction(self, row: int) -> str:
        first = self.verification.columns[0]
        return "" if (code := first.codes[row]) < 0 else first.text_of(code)
