"""Taking answers into the record, so that no file undoes another's answer or a correction."""

import pandas as pd

from sureness._core.notices import FromRows
from sureness._core.text import counted
from sureness._io.reading.answers import TIMES_CORRECTED, AnsweredRows
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted
from sureness._suggest.campaign import Campaign, Question
from sureness._suggest.likeness import Likeness, is_padded, likeness

MOST_NAMED = 5
_MESSAGES = {
    "corrected": "Corrected {count}: {changes}.",
    "correction-kept": "A file still has {count} from before a correction, which stands: "
    "{changes}. To go back, open labels.csv anew and edit it.",
    "disputed": "Files disagree on {count}, and the first stands: {changes}. labels.csv shows "
    "both; change the label there if the other is right.",
    "skip-ignored": "A file says to skip what has {count}: {changes}. To retire such a row, "
    "edit labels.csv.",
    "blank-ignored": "labels.csv was blank for {count}, now put back: {changes}. To take one "
    "back, write another label there, or {skip}.",
    "spelling-kept": "A spreadsheet seems to have dropped the zeros of {count}, kept as first "
    "written: {changes}. To change one, give it another label for a round.",
}


class Merger:
    """Takes the files of one round, and reports what they changed."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._events: dict[str, list[str]] = {code: [] for code in _MESSAGES}

    def take_list(self, questions: list[Question], answers: AnsweredRows) -> None:
        """Take the lines of `labels.csv` that were edited.

        A line that counts too few corrections is from a spreadsheet that stayed open.
        """
        labels, keeps_zeros = answers.labels, any(map(is_padded, answers.labels))
        counts = answers.cells.get(folded(TIMES_CORRECTED), pd.Series(0, labels.index))
        counts = pd.to_numeric(counts, errors="coerce").fillna(0).clip(0, 1e6).astype(int)
        for question, label, seen in zip(questions, labels, counts, strict=True):
            edited, question.listed = label != question.listed, label
            if not edited or self._spelled(label) == question.label:
                continue
            if self._spelled(label) in question.replaced[seen:]:
                self._note_kept("correction-kept", question)
            else:
                self._take(question, label, keeps_zeros)
        for question in self._campaign.questions:
            if question.label is not None and question.row in answers.blank:
                self._note_kept("blank-ignored", question)

    def take_file(
        self, questions: list[Question], labels: pd.Series, name: str, *, read_before: bool
    ) -> None:
        """Take a file's answers where a row has none, and where the file corrects its own."""
        keeps_zeros, is_skip = any(map(is_padded, labels)), self._campaign.is_skip
        for question, label in zip(questions, labels, strict=True):
            before, question.said[name] = question.said.get(name), label
            is_old = read_before or label == before or label in question.replaced
            rivals = [other for other, said in question.said.items() if said == question.label]
            if question.label in (None, self._spelled(label)):
                self._take(question, label, keeps_zeros)
            elif is_skip(label):
                self._note_kept("skip-ignored", question)
            elif not is_old and (is_skip(question.label) or (before is not None and not rivals)):
                self._take(question, label, keeps_zeros)
            elif label in question.replaced or (is_old and not rivals):
                self._note_kept("correction-kept", question)
            else:
                first = f"{quoted(str(question.label))} in {(rivals or ['labels.csv'])[0]}"
                self._note("disputed", question, f"is {first} and {quoted(label)} in {name}")

    def _spelled(self, label: str) -> str:
        return self._campaign.skip_word if self._campaign.is_skip(label) else label

    def _take(self, question: Question, label: str, keeps_zeros: bool) -> None:
        old, label = question.label, self._spelled(label)
        if old is not None and old != label:
            if is_padded(old) and not keeps_zeros and likeness(label, old) == Likeness.SAME:
                self._note_kept("spelling-kept", question)
                return
            self._note("corrected", question, f"from {quoted(old)} to {quoted(label)}")
            question.replaced.append(old)
        question.label, question.given = label, False

    def _note(self, code: str, question: Question, what: str) -> None:
        self._events[code].append(f"row {question.row} {what}")

    def _note_kept(self, code: str, question: Question) -> None:
        self._note(code, question, f"stays {quoted(str(question.label))}")

    def report(self, remarks: Remarks) -> None:
        for code, events in self._events.items():
            if events:
                more = f" and {len(events) - MOST_NAMED:,} more" * (len(events) > MOST_NAMED)
                changes = FromRows("; ".join(events[:MOST_NAMED]) + more)
                count, skip = counted(len(events), "answer"), self._campaign.skip_word
                remarks.warn(code, _MESSAGES[code], count=count, changes=changes, skip=skip)
