"""A campaign's labels: those that came with the data, and its log."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from sureness._core.rows import IntArray
from sureness._io.reading.answers import variants
from sureness._suggest.log import LabelState, Log
from sureness._suggest.record import Record
from sureness._verify.frame import Progress
from sureness._verify.result import Labeller


class _Answer(Protocol):
    @property
    def settled(self) -> bool: ...


Answer = TypeVar("Answer", bound=_Answer)


class Ledger:
    """`given` labels are by position, as the rows of the record's log are."""

    def __init__(self, given: pd.Series, record: Record) -> None:
        self.given, self.record = given, record
        self.log = Log(record.log, record.settings.task)

    def state(self, log: Log | None = None) -> LabelState:
        """The log keeps each spelling as it was told: later answers may show it to be a code."""
        state = (log or self.log).state(self.given)
        merged = variants(state.labels, self.given)
        return replace(state, labels=state.labels.replace(merged)) if merged else state

    def lasting(self, answer_of: Callable[[Log], Answer]) -> Answer:
        """Return the answer that settled the goal while its labels all stand, and else today's."""
        record = self.record
        if record.proven is not None:
            then, now = self.state(log := Log(record.log[: record.proven])), self.state()
            stand = then.labels.astype(object).eq(now.labels.reindex(then.labels.index)).all()
            if stand and (answer := answer_of(log)).settled:
                return answer
        answer = answer_of(self.log)
        record.proven = len(record.log) if answer.settled else None
        return answer

    def labellers(self) -> tuple[Labeller, ...]:
        counts = self.log.rows_by_labeller()
        labellers = (Labeller(name=name, rows=count) for name, count in counts.items())
        team = self.log.team(exact=self.given.dtype == "category")
        return tuple(labellers if team is None else map(team.described, labellers))


def progress_of(state: LabelState, rows: int) -> Progress:
    labelled = state.labels.index.to_numpy(np.intp)
    return Progress.of(rows, state.proof_rows, state.asked, labelled, state.skipped, state.newest)


def with_copies(labels: pd.Series, originals: IntArray) -> pd.Series:
    """Add the rows that lack a label, and whose labelled copies agree on one."""
    told = labels.astype(object)
    by_case = told.groupby(originals[told.index])
    label = by_case.first()[by_case.nunique() == 1].reindex(originals).to_numpy(object, copy=True)
    label[told.index] = told
    return pd.Series(label, dtype=object).dropna()
