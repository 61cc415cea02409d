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
from sureness._core.rows import Array, IntArray
from sureness._core.text import counted, listed
from sureness._io.reading.answers import BLANK, OTHER_ANSWERS, ROW, TIMES_CORRECTED, read_answers
from sureness._io.reading.kept_rows import TEXTS, TRAINING
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted, rows_named
from sureness._io.reading.source import load
from sureness._io.vectors.lookup import distinct_cells
from sureness._io.vectors.tfidf import fitted_sample
from sureness._suggest.campaign import CAMPAIGN, SKIP, Campaign, Question, load_campaign
from sureness._suggest.matching import questions_of
from sureness._suggest.merging import Merger
from sureness._suggest.result import SuggestResult
from sureness._suggest.row_keys import KeyedRows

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


def check_training(folder: Path, campaign: Campaign) -> None:
    """Refuse an edited `training.csv`: no answer is read from it, and each round writes it anew."""
    path = folder / TRAINING
    if campaign.training and path.exists() and _digest(path.read_bytes()) not in campaign.training:
        raise InputError(
            f"{str(path)!r} was edited, but it is only written from the data and {LABELS}. Make "
            "the change in one of those, move this file away, and repeat the command 'sureness "
            "suggest'. Nothing was changed."
        )


class LabellingFolder:
    """`positions` places each of the campaign's questions in the table."""

    def __init__(self, path: Path, campaign: Campaign, rows: KeyedRows, remarks: Remarks) -> None:
        self.path, self.campaign, self._remarks = path, campaign, remarks
        self._rows, self._table, self.keys = rows, rows.table, rows.keys
        self.positions: IntArray = np.empty(0, dtype=np.intp)
        columns = self._table.original_rows([]).columns
        self._columns = [name for name in columns if name != self._table.y.name]
        # The label's own name, unless that is the number's.
        self._label = campaign.label if folded(campaign.label) != ROW else "label"

    def settle_skip_word(self, chosen: str | None) -> None:
        """Keep the word that retires a row apart from the data's classes.

        A `chosen` word frees "skip", whose answers so become a class.
        """
        campaign = self.campaign
        classes = {label.casefold() for label in self._table.y.dropna().unique()}
        is_freed = chosen is not None and campaign.skip_word == SKIP
        retired = [q for q in campaign.questions if campaign.is_skip(q.label) and not is_freed]
        if chosen is not None:
            if chosen.casefold() in classes or chosen in BLANK:
                raise InputError(f"--skip-word {quoted(chosen)} is a class, or a blank answer.")
            campaign.skip_word = chosen
        while campaign.skip_word.casefold() in classes:
            campaign.skip_word = f"({campaign.skip_word})"
        for question in retired:
            question.label = campaign.skip_word

    def take_answers(self, others: list[Path]) -> None:
        """Merge what people have saved. Each file is copied before anything is written over it."""
        campaign, unread = self.campaign, unread_answers(self.path, self.campaign)
        check_training(self.path, campaign)
        # An edit of the list has the last word.
        paths = sorted([*unread, *others], key=lambda path: path == self.path / LABELS)
        contents = [load(str(path)) for path in paths]
        saved = [path.read_bytes() for path in paths]
        merger = Merger(campaign)
        for path, content, content_bytes in zip(paths, contents, saved, strict=True):
            answers = read_answers(content, self._label, self._columns, self._remarks)
            questions = questions_of(answers, campaign, self._rows)
            if path == self.path / LABELS:
                merger.take_list(questions, answers)
            else:
                # Two people's files may have one name, in two folders.
                name = path.name if path.parent.samefile(self.path) else path.as_posix()
                read_before = self._has_copy(content_bytes)
                merger.take_file(questions, answers.labels, name, read_before=read_before)
                if not questions:
                    template = "{file} has no answer in its column {label}."
                    self._remarks.warn("no-answers", template, file=name, label=quoted(self._label))
        if paths:
            campaign.save(self.path)  # first, so that a copy shows that a file was merged
            for path, content_bytes in zip(paths, saved, strict=True):
                self._keep_copy(path.name, content_bytes)
                if path in unread:
                    campaign.written[path.name] = _digest(content_bytes)
            campaign.save(self.path)
        merger.report(self._remarks)
        self._warn_of_other_files()
        self._place_questions()
        if campaign.questions:
            self._write_labels()

    def _warn_of_other_files(self) -> None:
        ours = {TO_LABEL, LABELS, TRAINING, "scores.csv", Path(self._table.source).name}
        if names := sorted(
            path.name
            for path in self.path.iterdir()
            if path.suffix.lower() in _SUFFIXES
            and path.is_file()
            and path.name not in ours
            and not path.name.startswith((".", "~$"))
            and not self._has_copy(path.read_bytes())
        ):
            template = "Not read: {files} in {folder}. Give a file of answers to `--answers`."
            self._remarks.warn("unread-files", template, files=listed(names), folder=self.path.name)

    def _has_copy(self, content: bytes) -> bool:
        return any((self.path / ANSWERS).glob(f"*-{_digest(content)[:8]}-*"))

    def _keep_copy(self, name: str, content: bytes) -> None:
        name = f"{self.campaign.rounds:03}-{_digest(content)[:8]}-{name}"
        write_atomically(self.path / ANSWERS / name, content)

    def _place_questions(self) -> None:
        """Find each question's row, and forget those that are gone with no answer to lose."""
        campaign = self.campaign
        positions = self._rows.positions_of(campaign.questions)
        kept = [campaign.questions[n] for n in np.flatnonzero(positions >= 0)]
        gone = [campaign.questions[n] for n in np.flatnonzero(positions < 0)]
        held = {(question.key, question.label) for question in kept}
        if lost := [
            q.row
            for q in gone
            if q.label is not None
            and not campaign.is_skip(q.label)
            and (q.key, q.label) not in held
        ]:
            raise InputError(
                f"{self._table.source} no longer has what was {rows_named(np.array(lost))}, which "
                "you labelled. Every answer is kept. Undo the change, or give the first file; to "
                f"let those rows go, change their label in labels.csv to {campaign.skip_word}."
            )
        campaign.gone_rows += [row for q in gone if not q.given for row in (q.row, *q.earlier_rows)]
        campaign.questions, self.positions = kept, positions[positions >= 0]
        if changed := sum(question.changed for question in kept):
            template = "Found by id, with other cells than when asked for: {rows}."
            self._remarks.note("changed-rows", template, rows=counted(changed, "row"))

    def ask(self, result: SuggestResult, training: pd.Series) -> None:
        """Record and write the next batch. `training` has every label, by position."""
        campaign, number, rows = self.campaign, self.campaign.rounds + 1, result.rows
        self._check_unchanged()
        new = np.random.default_rng(number).permutation(np.setdiff1d(rows, self.positions))
        for question, position in zip(self._add(new, number), new, strict=True):
            question.audit = bool(position in result.audit_rows)
        today = self._rows.questions(self.positions, number)
        for question, now in zip(campaign.questions, today, strict=True):
            if question.row != now.row:
                question.earlier_rows = sorted({*question.earlier_rows, question.row})
            question.row = now.row
            question.take_hashes(now)
        # A stale copy would undo later corrections. What it holds is in the folder of answers.
        for name in campaign.written.keys() - {TO_LABEL, LABELS}:
            if (path := self.path / name).parent == self.path:
                path.unlink(missing_ok=True)
            del campaign.written[name]
        campaign.save(self.path)
        self._write(TO_LABEL, self._frame(rows, [""] * len(rows)))
        self._write_labels()
        self._write_training(training, result.training_rows)

    def _add(self, positions: IntArray, round_: int) -> list[Question]:
        self.campaign.questions += (added := self._rows.questions(positions, round_))
        self.positions = np.append(self.positions, positions)
        return added

    def _write_training(self, training: pd.Series, trained: IntArray) -> None:
        """Write what `predict` fits on. No answer is ever read from it."""
        campaign, path = self.campaign, self.path / TRAINING
        table, frame = self._table, self._frame(training.index.to_numpy(), training.tolist())
        content = csv_bytes(frame.rename(columns={self._label: table.y.name}))
        check_training(self.path, campaign)
        before = [path.read_bytes()] if path.exists() else []
        if before and not campaign.training:  # with no digest, it may hold a person's edits
            self._keep_copy(TRAINING, before[0])
        campaign.training = list(map(_digest, [*before, content]))
        campaign.held_out = table.y.index[np.setdiff1d(training.index, trained)].tolist()
        campaign.save(self.path)
        write_atomically(path, content)
        if table.text and not table.embedded:
            texts = {name: fitted_sample(distinct_cells(table.X[name])) for name in table.text}
            write_atomically(self.path / TEXTS, encode(texts))

    def note_given(self, positions: IntArray) -> None:
        """Make audit rows of some whose labels came with the data."""
        for question in self._add(np.setdiff1d(positions, self.positions), 0):
            question.audit = question.given = True

    def _write_labels(self) -> None:
        questions = self.campaign.questions
        answered = [
            n for n in np.argsort([q.row for q in questions]) if questions[n].label is not None
        ]
        frame = self._frame(self.positions[answered], [questions[n].label for n in answered])
        for name, cells in (
            (TIMES_CORRECTED, [len(questions[n].replaced) for n in answered]),
            (OTHER_ANSWERS, [self.campaign.other_answers(questions[n]) for n in answered]),
        ):
            if any(cells) and name not in frame:
                frame.insert(frame.shape[1] - 1, name, np.array(cells))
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
