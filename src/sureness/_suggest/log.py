"""A campaign's append-only log of what was asked and answered, and what follows from it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

import numpy as np
import pandas as pd

from sureness._core.labels import Task
from sureness._core.rows import IntArray
from sureness._suggest.team import Answer, Team

# None is a skip, which retires the row.
Value = Answer | None
Event = Literal[
    "asked",
    "dealt",
    "audit",
    "proof",
    "released",
    "restored",
    "label",
    "opinion",
    "consensus",
    "settled",
]
_ANSWERS, _CHANGES = ("label", "opinion"), ("label", "consensus", "settled")


@dataclass(frozen=True, slots=True)
class Entry:
    """A "label" becomes the row's label, and an "opinion" is an answer that leaves it as it is.

    A "consensus" of the answers so far becomes the label too. All that is settled when the entry is
    made, so a stored log means the same to every release. A `labeller` of None is the campaign's
    owner. A row is "dealt" to a labeller who is to answer it.

    With a model's vote, a dispute is "settled" for one labeller's answer, until there is another.

    A row is drawn for a "proof", and "released" to training if that fails, which "restored" undoes.
    Where predictions are given, its `label` is the prediction that was to be checked.

    A row's first label has the number of the `delivery` that brought it, within which nobody saw a
    result. It is 0 for all else.
    """

    event: Event
    row: int
    labeller: str | None = None
    label: Value = None
    delivery: int = 0


@dataclass
class RowLabel:
    """A row's label, all that it `replaced`, and what each labeller last `said`.

    A person, and no consensus, replaced the `corrected` ones. It `is_final` by the owner's word.
    """

    label: Value
    is_final: bool = False
    is_settled: bool = False
    replaced: list[Value] = field(default_factory=list)
    corrected: list[Value] = field(default_factory=list)
    said: dict[str, Value] = field(default_factory=dict)

    @property
    def votes(self) -> dict[str, Answer]:
        return {name: said for name, said in self.said.items() if said is not None}

    @property
    def is_confirmed(self) -> bool:
        """Whether somebody has had a second look: the owner, or a labeller who agrees."""
        if self.is_final:
            return bool(self.said or self.corrected)
        return list(self.said.values()).count(self.label) > 1

    def backers(self, but: str) -> list[str]:
        return [name for name, said in self.said.items() if name != but and said == self.label]

    def has_said(self, labeller: str, label: Value) -> bool:
        return (labeller, label) in self.said.items()

    def yields_to(self, labeller: str | None, label: Value) -> bool:
        """The owner has the last word. Others replace a skip, or correct themselves."""
        if label == self.label or labeller is None:
            return label != self.label
        if label is None or self.has_said(labeller, label):
            return False
        is_own = labeller in self.said and not self.backers(labeller) and not self.is_final
        return self.label is None or is_own


@dataclass(frozen=True, eq=False)
class LabelState:
    """`labels` are indexed by ascending row. `order` is that in which rows were asked or told.

    `look` rises with every change of a label, so each set of labels has its own share of the risk.
    The `newest` rows are those of the last delivery. `confirmed` labels have had a second look.
    """

    labels: pd.Series
    skipped: IntArray
    asked: IntArray
    audit_rows: IntArray
    proof_rows: IntArray
    released: IntArray
    order: IntArray
    newest: IntArray
    confirmed: IntArray
    look: int

    @property
    def proof_has_answers(self) -> bool:
        return bool(np.isin(self.proof_rows, self.labels.index).any())


class Log:
    """Appends to the list of `entries` that it is given. `answered` has each row's standing.

    Without a `task`, whether numbers are weighed as classes is guessed.
    """

    def __init__(self, entries: list[Entry], task: Task | None = None) -> None:
        self.entries, self._task, self._is_weighed = entries, task, True
        self.answered: dict[int, RowLabel] = {}
        for entry in entries:
            self._apply(entry)
        self.open_delivery()

    def open_delivery(self) -> None:
        """The answers that are told from now on come in together."""
        self._delivery = self._last_delivery + 1

    @property
    def _last_delivery(self) -> int:
        return next((entry.delivery for entry in reversed(self.entries) if entry.delivery), 0)

    def mark(self, event: Event, rows: Iterable[int]) -> None:
        self.entries += [Entry(event, int(row)) for row in rows]

    def tell(self, row: int, labeller: str | None, label: Value) -> None:
        """Record an answer, unless it only repeats the labeller's last one."""
        known = self.answered.get(row)
        if known is None or known.yields_to(labeller, label):
            is_first = known is None and label is not None
            self.entries.append(Entry("label", row, labeller, label, self._delivery * is_first))
        elif known.is_final if labeller is None else known.has_said(labeller, label):
            return
        else:
            self.entries.append(Entry("opinion", row, labeller, label))
        self._apply(self.entries[-1])
        self._is_weighed = False

    def settle(self, row: int, labeller: str) -> None:
        self.entries.append(Entry("settled", row, labeller, self.answered[row].said[labeller]))
        self._apply(self.entries[-1])

    def _apply(self, entry: Entry) -> None:
        if entry.event not in (*_ANSWERS, *_CHANGES):
            return
        if (known := self.answered.get(entry.row)) is None:
            if entry.event != "label":
                return
            known = self.answered[entry.row] = RowLabel(entry.label)
        elif entry.event in _CHANGES:
            known.replaced.append(known.label)
            known.corrected += [known.label] * (entry.event == "label")
            known.label = entry.label
        known.is_settled = entry.event == "settled"
        if entry.labeller is not None:
            known.said[entry.labeller] = entry.label
        if entry.event == "label" or (entry.event == "opinion" and entry.labeller is None):
            known.is_final = entry.labeller is None

    def team(self, exact: bool) -> Team | None:
        """Weigh the labellers, if any two share a row. With `exact`, each spelling is a class."""
        if all(len(each.said) < 2 for each in self.answered.values()):
            return None
        labelled = {row: each for row, each in self.answered.items() if each.label is not None}
        truths = {row: k.label for row, k in labelled.items() if k.is_final and k.label is not None}
        said = {row: each.votes for row, each in labelled.items()}
        return Team.of(said, truths, self._task, exact)

    def weigh(self, exact: bool) -> None:
        """After new answers, log each consensus that is not yet its row's label."""
        is_due, self._is_weighed = not self._is_weighed, True
        if not is_due or (team := self.team(exact)) is None:
            return
        closed = self.closed_to_consensus()
        for row, label in team.overruling({row: k.label for row, k in self.answered.items()}):
            if row not in closed and not self.answered[row].is_settled:
                self.entries.append(Entry("consensus", row, None, label))
                self._apply(self.entries[-1])

    def closed_to_consensus(self) -> set[int]:
        """Return the rows that have the owner's word, and those behind a frozen model.

        Other labels would make it another model, so theirs wait until its proof has failed.
        """
        final = {row for row, each in self.answered.items() if each.is_final}
        before = self.before_proof()
        # A proof that names a prediction checks given ones, and no model of these labels.
        if len(before) == len(self.entries) or self.entries[len(before)].label is not None:
            return final
        return final | {e.row for e in before if e.event == "label"}

    def before_proof(self) -> list[Entry]:
        released = set(self.released.tolist())
        return list(takewhile(lambda e: e.event != "proof" or e.row in released, self.entries))

    def rows(self, *events: Event) -> IntArray:
        """Return the rows of such entries, each once, the earliest first."""
        return pd.unique(np.array([e.row for e in self.entries if e.event in events], np.intp))

    @property
    def released(self) -> IntArray:
        last = {e.row: e.event for e in self.entries if e.event in ("released", "restored")}
        return np.array([row for row, event in last.items() if event == "released"], np.intp)

    def just_released(self) -> list[int]:
        """Return the rows of the last proof that failed, if no more rows were labelled since."""
        since = takewhile(
            lambda e: not e.delivery and e.event != "restored", reversed(self.entries)
        )
        return [e.row for e in since if e.event == "released"]

    def has_mended_a_failed_proof(self) -> bool:
        """Tell whether a label of the last proof that failed was corrected after that."""
        since = list(takewhile(lambda e: e.event != "released", reversed(self.entries)))
        earlier = reversed(self.entries[: len(self.entries) - len(since)])
        released = {e.row for e in takewhile(lambda e: e.event == "released", earlier)}
        return any(e.event == "label" and not e.delivery and e.row in released for e in since)

    def fresh_answers(self, waiting: IntArray) -> IntArray:
        """Return the rows that were answered since the proof's last batch that is all in.

        Labellers hand in one by one, so only a later batch shows that there was time to check them.
        """
        awaited, drawn = set(waiting.tolist()), 0
        for place, entry in enumerate(self.entries):
            if entry.event == "proof":
                if entry.row in awaited:
                    break
                drawn = place
        return np.array([e.row for e in self.entries[drawn:] if e.delivery], np.intp)

    def as_frozen(self, given: pd.Index) -> "Log":
        """Return the log up to the proof that is under way, with later corrections to it."""
        before = self.before_proof()
        known = {e.row for e in before if e.event == "label"}
        later = (e for e in self.entries[len(before) :] if e.event in _CHANGES)
        return Log(before + [e for e in later if e.row in known or e.row in given], self._task)

    def paid(self, rows: Iterable[int]) -> int:
        """Return the answers to these rows: one of each labeller, and one at least."""
        return sum(max(len(self.answered[row].votes), 1) for row in rows)

    def rows_by_labeller(self) -> Counter[str | None]:
        answers = (e for e in self.entries if e.label is not None and e.event in _ANSWERS)
        pairs = dict.fromkeys((e.labeller, e.row) for e in answers)
        return Counter(labeller for labeller, _ in pairs)

    def state(self, given: pd.Series) -> LabelState:
        """`given` labels came with the data. An answer replaces one, as does the owner's skip."""
        self.weigh(exact=given.dtype == "category")
        told = {row: each.label for row, each in self.answered.items() if each.label is not None}
        skipped = [
            row
            for row, each in self.answered.items()
            if each.label is None and (each.is_final or row not in given.index)
        ]
        labels = given[~given.index.isin([*told, *skipped])]
        if told:
            labels = pd.concat([labels.astype(object), pd.Series(told, dtype=object)]).sort_index()
        labels = labels.infer_objects().rename(given.name)
        drawn, released, last = self.rows("proof"), self.released, self._last_delivery
        return LabelState(
            labels=labels.astype("category") if given.dtype == "category" else labels,
            skipped=np.array(skipped, dtype=np.intp),
            asked=self.rows("asked"),
            audit_rows=self.rows("audit"),
            proof_rows=drawn[~np.isin(drawn, released)],
            released=released,
            order=self.rows("asked", "label"),
            newest=np.array([e.row for e in self.entries if e.delivery == last > 0], np.intp),
            confirmed=np.array([r for r, k in self.answered.items() if k.is_confirmed], np.intp),
            look=len(given) + sum(entry.event in _CHANGES for entry in self.entries),
        )
