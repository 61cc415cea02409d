"""A labelling folder: taking answers in, and writing the next batch, without ever losing one."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from sureness._core.codec import encode
from sureness._core.errors import InputError
from sureness._core.files import csv_bytes, sole_writer, write_atomically
from sureness._core.notices import FromRows
from sureness._core.rows import Array, IntArray
from sureness._core.text import counted, listed
from sureness._io.reading.answers import ROW, AnsweredRows, alike, read_answers
from sureness._io.reading.kept_rows import TEXTS, TRAINING
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted, rows_named
from sureness._io.reading.source import load
from sureness._io.table import Table
from sureness._io.vectors.lookup import distinct_cells
from sureness._io.vectors.tfidf import fitted_sample
from sureness._suggest.campaign import CAMPAIGN, SKIP, Campaign, Question, load_campaign
from sureness._suggest.row_keys import key_text, positions_of, row_keys

TO_LABEL, LABELS, ANSWERS = "to-label.csv", "labels.csv", "answers"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_LOCK = ".lock"


@contextmanager
def held(folder: Path) -> Iterator[Campaign | None]:
    """Keep other commands out, and yield the folder's record if it has one."""
    if folder.is_file():
        raise InputError(f"{str(folder)!r} is a file; labelling needs a folder.")
    with sole_writer(folder, folder / _LOCK):
        campaign = load_campaign(folder)
        names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        if campaign is None and names:
            raise InputError(
                f"{str(folder)!r} already holds {listed(names, most=3)}, but no {CAMPAIGN}. "
                "Nothing is written over other files: choose a new or empty folder."
            )
        yield campaign


def unread_answers(folder: Path, campaign: Campaign) -> list[Path]:
    """Return the files that a person has saved since we wrote them, the oldest first."""
    paths = [path for path in folder.glob("to-label*") if path.suffix.lower() in _SUFFIXES]
    paths += [folder / LABELS] * (folder / LABELS).exists()
    changed = (
        path for path in paths if _digest(path.read_bytes()) != campaign.written.get(path.name)
    )
    return sorted(changed, key=lambda path: (path.stat().st_mtime_ns, path.name))


class LabellingFolder:
    """`positions` places each of the campaign's questions in the table."""

    def __init__(self, path: Path, campaign: Campaign, table: Table, remarks: Remarks) -> None:
        self.path, self.campaign, self._table, self._remarks = path, campaign, table, remarks
        self.keys = row_keys(table)
        self.positions: IntArray = np.empty(0, dtype=np.intp)
        self._columns = [name for name in table.original_rows([]).columns if name != table.y.name]
        # The label's own name, unless that is the number's.
        self._label = campaign.label if folded(campaign.label) != ROW else "label"

    def take_answers(self, others: list[Path]) -> None:
        """Merge what people have saved. Each file is copied before anything is written over it."""
        campaign, paths = self.campaign, [*unread_answers(self.path, self.campaign), *others]
        contents = [load(str(path)) for path in paths]
        saved = [path.read_bytes() for path in paths]
        corrections: list[str] = []
        for path, content in zip(paths, contents, strict=True):
            answers = read_answers(content, self._label, self._columns, self._remarks)
            corrections += self._merge(answers, is_list=path == self.path / LABELS)
        for path, content_bytes in zip(paths, saved, strict=True):
            name = f"{campaign.rounds:03}-{_digest(content_bytes)[:8]}-{path.name}"
            write_atomically(self.path / ANSWERS / name, content_bytes)
            if path not in others:
                campaign.written[path.name] = _digest(content_bytes)
        if paths:
            campaign.save(self.path)
        if corrections:
            more = f" and {len(corrections) - 5:,} more" * (len(corrections) > 5)
            changes = FromRows("; ".join(corrections[:5]) + more)
            self._remarks.warn(
                "corrected",
                "Corrected {count}: {changes}.",
                count=counted(len(corrections), "answer"),
                changes=changes,
            )
        self.positions = positions_of(campaign.questions, self.keys, self._table)
        self._retire_moved_rows()
        if campaign.questions:
            self._write_labels()

    def _merge(self, answers: AnsweredRows, is_list: bool) -> Iterator[str]:
        """Yield each correction in words."""
        by_row = {question.row: question for question in self.campaign.questions}
        self._check_rows(answers, by_row)
        for row, label in answers.labels.items():
            label = SKIP if label.casefold() == SKIP else label
            question = by_row.get(row) or self._volunteered(row)
            if is_list:
                edited, question.listed = label != question.listed, label
                if not edited:
                    continue
            if question.label not in (None, label):
                yield f"row {row} from {quoted(question.label)} to {quoted(label)}"
            question.label, question.given = label, False

    def _volunteered(self, row: int) -> Question:
        key = key_text(self.keys[self._table.y.index.get_loc(row)])
        known = next(
            (question for question in self.campaign.questions if question.key == key), None
        )
        if known is None:
            self.campaign.questions.append(known := Question(key, int(row), self.campaign.rounds))
        return known

    def _check_rows(self, answers: AnsweredRows, by_row: dict[int, Question]) -> None:
        """Refuse answers whose numbers have come apart from their rows."""
        rows, index = answers.labels.index, self._table.y.index
        if unknown := [row for row in rows if row not in by_row and row not in index]:
            raise InputError(
                f"{answers.source} answers {rows_named(np.array(unknown))}, which "
                f"{self._table.source} doesn't have. Nothing was changed."
            )
        asked = [
            by_row.get(row) or Question(key_text(self.keys[index.get_loc(row)]), row, 0)
            for row in rows
        ]
        found = positions_of([Question(q.key, q.row, 0) for q in asked], self.keys, self._table)
        ours = self._table.original_rows(found[found >= 0]).rename(columns=folded)
        names = [
            name
            for name in map(folded, self._columns[:30])
            if name != ROW and list(answers.cells).count(name) == 1 == list(ours).count(name)
        ]
        if names and (found >= 0).any():
            same = np.frompyfunc(alike, 2, 1)(
                answers.cells[names][found >= 0].to_numpy(), ours[names].to_numpy()
            )
            # A labeller may mend a typo here and there, but not in every third row.
            if (wrong := same.astype(bool).mean(axis=1) <= 0.5).sum() > max(1, len(wrong) / 3):
                raise InputError(
                    f"In {answers.source}, the cells of "
                    f"{rows_named(rows[found >= 0][wrong].to_numpy())} are not those that "
                    f"{self._table.source} has under these numbers. Was one column sorted alone, "
                    "or is the file from before the rows moved? Nothing was changed."
                )

    def _retire_moved_rows(self) -> None:
        """Forget the rows that are gone without an answer."""
        kept = self.positions >= 0
        self.campaign.questions = [
            q for q, stays in zip(self.campaign.questions, kept, strict=True) if stays
        ]
        self.positions = self.positions[kept]

    def ask(self, rows: IntArray, audit_rows: IntArray, training: pd.Series) -> None:
        """Record and write the next batch. `training` has every label, by position."""
        campaign, number = self.campaign, self.campaign.rounds + 1
        self._check_unchanged()
        numbers, new = self._table.y.index, np.setdiff1d(rows, self.positions)
        for position in np.random.default_rng(number).permutation(new):
            campaign.questions.append(
                Question(
                    key_text(int(self.keys[position])), 0, number, bool(position in audit_rows)
                )
            )
            self.positions = np.append(self.positions, position)
        for question, position in zip(campaign.questions, self.positions, strict=True):
            question.row = int(numbers[position])
        # A stale copy would undo later corrections. What it holds is in the folder of answers.
        for name in campaign.written.keys() - {TO_LABEL, LABELS}:
            (self.path / name).unlink(missing_ok=True)
            del campaign.written[name]
        campaign.save(self.path)
        self._write(TO_LABEL, self._frame(rows, [""] * len(rows)))
        self._write_labels()
        self._write_training(training)

    def _write_training(self, training: pd.Series) -> None:
        """Write what `predict` fits on. No answer is ever read from it."""
        table, frame = self._table, self._frame(training.index.to_numpy(), training.tolist())
        write_atomically(
            self.path / TRAINING, csv_bytes(frame.rename(columns={self._label: table.y.name}))
        )
        if table.text and not table.embedded:
            texts = {name: fitted_sample(distinct_cells(table.X[name])) for name in table.text}
            write_atomically(self.path / TEXTS, encode(texts))

    def note_given(self, positions: IntArray) -> None:
        """Make audit rows of some whose labels came with the data."""
        for position in np.setdiff1d(positions, self.positions):
            row = int(self._table.y.index[position])
            self.campaign.questions.append(
                Question(key_text(self.keys[position]), row, 0, audit=True, given=True)
            )
            self.positions = np.append(self.positions, position)

    def _write_labels(self) -> None:
        questions = self.campaign.questions
        answered = [
            n for n in np.argsort([q.row for q in questions]) if questions[n].label is not None
        ]
        frame = self._frame(self.positions[answered], [questions[n].label for n in answered])
        self._write(
            LABELS, frame.set_axis(pd.Index([questions[n].row for n in answered], name=ROW))
        )
        for question in questions:
            question.listed = question.label
        self.campaign.save(self.path)

    def _frame(self, positions: Array, labels: list[object]) -> pd.DataFrame:
        frame = self._table.original_rows(positions)[self._columns].rename_axis(ROW)
        return frame.assign(**{self._label: labels})

    def _write(self, name: str, frame: pd.DataFrame) -> None:
        self._check_unchanged(name)
        # The mark tells Excel that this is UTF-8.
        content = csv_bytes(frame)
        content = content if content.isascii() else b"\xef\xbb\xbf" + content
        write_atomically(self.path / name, content)
        # After a kill right here the file is read as a person's, which adds nothing.
        self.campaign.written[name] = _digest(content)
        self.campaign.save(self.path)

    def _check_unchanged(self, name: str | None = None) -> None:
        for path in unread_answers(self.path, self.campaign):
            if name in (None, path.name):
                raise InputError(
                    f"{path.name} was saved while this command ran. Repeat the command to read it."
                )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
