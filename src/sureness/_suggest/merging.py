"""Which of a round's answers go into the log, and what people are told of the changes."""

import pandas as pd

from sureness._core.notices import FromRows
from sureness._core.text import counted
from sureness._io.reading.answers import TIMES_CORRECTED, AnsweredRows
from sureness._io.reading.likeness import Likeness, is_padded, likeness
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted
from sureness._suggest.log import Log
from sureness._suggest.record import Files, Question
from sureness._suggest.team import meanings

LABELS = "labels.csv"
_MOST_NAMED = 5
_MESSAGES = {
    "corrected": "Corrected {count}: {changes}.",
    "correction-kept": "A file still has {count} from before a correction, which stands: "
    "{changes}. To go back, open labels.csv anew and edit it.",
    "disputed": "Labellers dispute {count}: {changes}. That may yet turn; to settle it, "
    "edit labels.csv.",
    "skip-ignored": "A file says to skip what has {count}: {changes}. To retire such a row, "
    "edit labels.csv.",
    "blank-ignored": "labels.csv was blank for {count}, now put back: {changes}. To take one "
    "back, write another label there, or {skip}.",
    "spelling-kept": "A spreadsheet seems to have dropped the zeros of {count}, kept as first "
    "written: {changes}. To change one, give it another label for a round.",
}


class Merger:
    """Tells the log a round's files, each as a labeller, but for what a stale copy would undo."""

    def __init__(self, files: Files, log: Log) -> None:
        self._files, self._log = files, log
        self._events: dict[str, list[str]] = {code: [] for code in _MESSAGES}
        self._disputed: dict[int, Question] = {}

    def take_list(self, questions: list[Question], answers: AnsweredRows) -> None:
        """Take the lines of `labels.csv` that were edited, as the owner's word.

        A line that counts too few corrections is from a spreadsheet that stayed open.
        """
        texts, keeps_zeros = answers.labels, any(map(is_padded, answers.labels))
        counts = answers.cells.get(folded(TIMES_CORRECTED), pd.Series(0, texts.index))
        counts = pd.to_numeric(counts, errors="coerce").fillna(0).clip(0, 1e6).astype(int)
        for question, text, seen in zip(questions, texts, counts, strict=True):
            edited, question.listed = text != question.listed, text
            known, label = self._log.answered.get(question.id), self._files.label_of(text)
            if known is not None and (not edited or label == known.label):
                continue
            if known is not None and label in known.replaced[seen:]:
                self._note_kept("correction-kept", question)
            else:
                self._tell(question, None, label, keeps_zeros)
        for question in self._files.questions:
            if question.id in self._log.answered and question.number in answers.blank:
                self._note_kept("blank-ignored", question)

    def take_file(
        self,
        questions: list[Question],
        texts: pd.Series,
        name: str,
        *,
        read_before: bool,
        is_person: bool,
    ) -> None:
        """Unless `name` is known to be a person's, the file may be a stale copy of anyone's."""
        keeps_zeros = any(map(is_padded, texts))
        for question, label in zip(questions, map(self._files.label_of, texts), strict=True):
            known = self._log.answered.get(question.id)
            if known is not None and (name in known.said or not is_person):
                is_old = read_before or known.has_said(name, label)
                if label not in (None, known.label) and (
                    (is_old and not known.backers(name)) or label in known.corrected
                ):
                    self._note_kept("correction-kept", question)
                    continue
                if read_before and name in known.said:
                    continue
            self._tell(question, name, label, keeps_zeros)

    def take_export(self, questions: list[Question], texts: pd.Series, name: str) -> None:
        """A new export repeats a labeller's earlier answers. One that differs is their change."""
        for question, label in zip(questions, map(self._files.label_of, texts), strict=True):
            known = self._log.answered.get(question.id)
            if known is None or not known.has_said(name, label):
                self._tell(question, name, label, zeros=True)

    def _tell(self, question: Question, name: str | None, label: str | None, zeros: bool) -> None:
        known = self._log.answered.get(question.id)
        if known is not None and known.label != label:
            old, new = self._files.text_of(known.label), self._files.text_of(label)
            if name is None or known.yields_to(name, label):
                if is_padded(old) and not zeros and likeness(new, old) == Likeness.SAME:
                    self._note_kept("spelling-kept", question)
                    return
                if name is None or name in known.said or known.is_final:  # else another skipped it
                    self._note("corrected", question, f"from {quoted(old)} to {quoted(new)}")
            elif label is None:
                self._note_kept("skip-ignored", question)
            elif not known.has_said(name, label):
                self._disputed[question.id] = question
        self._log.tell(question.id, name, label)
        question.given = False

    def _note(self, code: str, question: Question, what: str) -> None:
        self._events[code].append(f"row {question.number} {what}")

    def _note_kept(self, code: str, question: Question) -> None:
        text = self._files.text_of(self._log.answered[question.id].label)
        self._note(code, question, f"stays {quoted(text)}")

    def report(self, remarks: Remarks) -> None:
        """Call it once the log is weighed."""
        team = self._log.team(self._files.is_exact) if self._disputed else None
        for row, question in self._disputed.items():
            known = self._log.answered[row]
            meant = meanings([*known.votes.values(), known.label or ""], self._files.is_exact)
            differing = (
                (n, a)
                for n, a in known.votes.items()
                if meant[a] != meant[known.label or ""]
                and not (team and team.are_near(a, known.label))
            )
            others = (f"{quoted(str(a))} ({n})" for n, a in differing)
            if rivals := " or ".join(others):
                label = quoted(self._files.text_of(known.label))
                self._note("disputed", question, f"counts as {label}, against {rivals}")
        for code, events in self._events.items():
            if events:
                more = f" and {len(events) - _MOST_NAMED:,} more" * (len(events) > _MOST_NAMED)
                changes = FromRows("; ".join(events[:_MOST_NAMED]) + more)
                count, skip = counted(len(events), "answer"), self._files.skip_word
                remarks.warn(code, _MESSAGES[code], count=count, changes=changes, skip=skip)
