"""Taking answers into the record, so that an old file never undoes a correction."""

import pandas as pd

from sureness._core.notices import FromRows
from sureness._core.text import counted
from sureness._io.reading.likeness import Likeness, is_padded, likeness
from sureness._io.reading.remarks import Remarks, quoted
from sureness._suggest.campaign import Campaign, Question

MOST_NAMED = 5
_MESSAGES = {
    "corrected": "Corrected {count}: {changes}.",
    "correction-kept": "A file still has {count} from before a correction, which stands: "
    "{changes}. To go back, edit labels.csv.",
    "spelling-kept": "A spreadsheet seems to have dropped the zeros of {count}, kept as first "
    "written: {changes}. To change one, give it another label for a round.",
}


class Merger:
    """Takes the files of one round, and reports what they changed."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._events: dict[str, list[str]] = {code: [] for code in _MESSAGES}

    def take_list(self, questions: list[Question], labels: pd.Series) -> None:
        """Take the lines of `labels.csv` that were edited."""
        keeps_zeros = any(map(is_padded, labels))
        for question, label in zip(questions, labels, strict=True):
            edited, question.listed = label != question.listed, label
            if edited:
                self._take(question, label, keeps_zeros)

    def take_file(
        self, questions: list[Question], labels: pd.Series, name: str, *, read_before: bool
    ) -> None:
        """Take a file's answers, but for those that were corrected since it gave them."""
        keeps_zeros = any(map(is_padded, labels))
        for question, label in zip(questions, labels, strict=True):
            edited = question.said.get(name, label) != label
            is_old = read_before or name in question.said or label in question.replaced
            question.said[name] = label
            if edited or not is_old or question.label is None:
                self._take(question, label, keeps_zeros)
            elif question.label != self._spelled(label):
                self._note("correction-kept", question, f"stays {quoted(question.label)}")

    def _spelled(self, label: str) -> str:
        return self._campaign.skip_word if self._campaign.is_skip(label) else label

    def _take(self, question: Question, label: str, keeps_zeros: bool) -> None:
        old, label = question.label, self._spelled(label)
        if old is not None and old != label:
            if is_padded(old) and not keeps_zeros and likeness(label, old) == Likeness.SAME:
                self._note("spelling-kept", question, f"stays {quoted(old)}")
                return
            self._note("corrected", question, f"from {quoted(old)} to {quoted(label)}")
            question.replaced.append(old)
        question.label, question.given = label, False

    def _note(self, code: str, question: Question, what: str) -> None:
        self._events[code].append(f"row {question.row} {what}")

    def report(self, remarks: Remarks) -> None:
        for code, events in self._events.items():
            if events:
                more = f" and {len(events) - MOST_NAMED:,} more" * (len(events) > MOST_NAMED)
                changes = FromRows("; ".join(events[:MOST_NAMED]) + more)
                count = counted(len(events), "answer")
                remarks.warn(code, _MESSAGES[code], count=count, changes=changes)
