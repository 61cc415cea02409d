"""A labelling folder: taking answers in, and writing the next batch, without ever losing one."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sureness._core.codec import encode
from sureness._core.errors import InputError
from sureness._core.files import csv_bytes, write_atomically
from sureness._core.labels import Task
from sureness._core.rows import Array, IntArray
from sureness._core.text import counted, listed
from sureness._io.reading.answers import (
    BLANK,
    OTHER_ANSWERS,
    ROW,
    TIMES_CORRECTED,
    AnsweredRows,
    answer_sheet,
    read_answers,
)
from sureness._io.reading.exported_answers import read_answer_file
from sureness._io.reading.kept_rows import TEXTS, TRAINING
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import Remarks, quoted, rows_named
from sureness._io.reading.source import Content, load_each
from sureness._io.vectors.lookup import distinct_cells
from sureness._io.vectors.tfidf import fitted_sample
from sureness._suggest.dealing import Dealer, people_of, person_in, sheet_name
from sureness._suggest.log import Entry, Log, RowLabel
from sureness._suggest.matching import questions_of
from sureness._suggest.merging import LABELS, Merger
from sureness._suggest.record import SKIP, Files, Record
from sureness._suggest.result import SecondLook
from sureness._suggest.row_keys import ONLY_APPEND, KeyedRows
from sureness._suggest.tool_batches import TOOL_FILES, tool_files

TO_LABEL, DOUBTFUL, ANSWERS = "to-label.csv", "doubtful.csv", "answers"
_WRITTEN = (
    TO_LABEL,
    LABELS,
    DOUBTFUL,
    TRAINING,
    "scores.csv",
    "dataset.csv",
)
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
# It holds no answer, whoever saved it.
_EMPTY_BATCH = re.compile(rb"(\xef\xbb\xbf)?row[,;\t][^\r\n]*\s*")


def unread_answers(folder: Path, files: Files) -> list[Path]:
    """Return the files that a person has saved since we wrote them, the oldest first."""
    paths = [path for path in folder.glob("to-label*") if path.suffix.lower() in _SUFFIXES]
    paths += [folder / LABELS] * (folder / LABELS).exists()
    changed = (
        path
        for path in paths
        if digest(content := path.read_bytes()) != files.written.get(path.name)
        and not _EMPTY_BATCH.fullmatch(content)
    )
    return sorted(changed, key=lambda path: (path.stat().st_mtime_ns, path.name))


def check_training(folder: Path, files: Files) -> None:
    """Refuse an edited `training.csv`: no answer is read from it, and each round writes it anew."""
    path = folder / TRAINING
    if files.training and path.exists() and digest(path.read_bytes()) not in files.training:
        raise InputError(
            f"{str(path)!r} was edited, but it is only written from the data and {LABELS}. Make "
            "the change in one of those, move this file away, and repeat the command 'sureness "
            "suggest'. Nothing was changed."
        )


class LabellingFolder:
    """`positions` places each question in the table. Labellers never see the `hidden` columns.

    With a `dealer`, each of its people has a sheet of their own in place of the one batch.

    The record is the one file that counts. The others are written from it, or merged into it, so a
    kill between any two writes loses nothing.
    """

    def __init__(
        self,
        path: Path,
        record: Record,
        files: Files,
        rows: KeyedRows,
        remarks: Remarks,
        hidden: Collection[str] = (),
        task: Task | None = None,
        dealer: Dealer | None = None,
    ) -> None:
        self.path, self.record, self.files, self.table = path, record, files, rows.table
        self._log = Log(record.log, task or (record.guess.task if record.guess else None))
        self._rows, self._remarks, self.dealer = rows, remarks, dealer
        self.keys, self.hidden = rows.keys, hidden
        self.positions: IntArray = np.empty(0, dtype=np.intp)
        self.originals: IntArray = np.arange(len(self.keys))  # until a goal has found the copies
        columns = self.table.original_rows([]).columns
        self._columns = [name for name in columns if name != self.table.y.name]
        self._shown = [name for name in self._columns if name not in hidden]
        # The label's own name, unless that is the number's.
        self._label = files.label if folded(files.label) != ROW else "label"

    def settle_skip_word(self, chosen: str | None) -> None:
        """Keep the word that retires a row apart from the data's classes.

        A `chosen` word frees "skip", whose answers so become a class.
        """
        files, classes = self.files, {label.casefold() for label in self.table.y.dropna().unique()}
        if chosen is not None:
            if chosen.casefold() in classes or chosen in BLANK:
                raise InputError(f"--skip-word {quoted(chosen)} is a class, or a blank answer.")
            was, files.skip_word = files.skip_word, chosen
            for row, known in self._log.answered.items():
                text = SKIP if known.label is None and was == SKIP else known.label
                if text is not None and (label := files.label_of(str(text))) != known.label:
                    self._log.tell(row, None, label)
        while files.skip_word.casefold() in classes:
            files.skip_word = f"({files.skip_word})"

    def take_answers(self, others: list[Path]) -> None:
        """Merge what people have saved. Each file is copied before anything is written over it."""
        files, unread = self.files, unread_answers(self.path, self.files)
        check_training(self.path, files)
        # An edit of the list has the last word.
        paths = sorted([*unread, *others], key=lambda path: path == self.path / LABELS)
        contents = [load_each(str(path)) for path in paths]
        saved = [path.read_bytes() for path in paths]
        merger, people = Merger(files, self._log), people_of(self.record.log, self.dealer)
        for path, parts, content_bytes in zip(paths, contents, saved, strict=True):
            # Two people's files may have one name, in two folders.
            name = path.name if path.parent.samefile(self.path) else path.as_posix()
            read_before, each = self._has_copy(content_bytes), self._read(parts, path)
            for answers in each:
                questions = questions_of(answers, files, self._rows)
                who = answers.labeller or name + f"/{answers.source}" * (len(parts) > 1)
                person = person_in(who, people)
                about = questions, answers.labels, person or who
                if path == self.path / LABELS:
                    merger.take_list(questions, answers)
                elif answers.labeller is not None and not read_before:
                    merger.take_export(*about)
                else:
                    merger.take_file(*about, read_before=read_before, is_person=bool(person))
            if path != self.path / LABELS and not any(len(answers.labels) for answers in each):
                template = "{file} has no answer in its column {label}."
                self._remarks.warn("no-answers", template, file=name, label=quoted(self._label))
        self._log.weigh(files.is_exact)
        if paths:
            self.record.save(self.path)  # first, so that a copy shows that a file was merged
            for path, content_bytes in zip(paths, saved, strict=True):
                self._keep_copy(path.name, content_bytes)
                if path in unread:
                    files.written[path.name] = digest(content_bytes)
            self.record.save(self.path)
        merger.report(self._remarks)
        self._warn_of_other_files()
        self._place_questions()
        self._note_added_rows()
        if self.record.log:
            self._write_labels()

    def _read(self, contents: list[Content], path: Path) -> list[AnsweredRows]:
        label, columns, remarks = self._label, self._columns, self._remarks
        if path == self.path / LABELS:
            sheet = answer_sheet(contents[0], [*columns, label])
            return [read_answers(sheet, label, columns, remarks)]
        about = label, columns, self.files.skip_word, remarks
        return [answers for content in contents for answers in read_answer_file(content, *about)]

    def _warn_of_other_files(self) -> None:
        ours = {*_WRITTEN, *self.files.written, Path(self.table.source).name}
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
        return any((self.path / ANSWERS).glob(f"*-{digest(content)[:8]}-*"))

    def _keep_copy(self, name: str, content: bytes) -> None:
        name = f"{self.files.rounds:03}-{digest(content)[:8]}-{name}"
        write_atomically(self.path / ANSWERS / name, content)

    def _place_questions(self) -> None:
        """Find each question's row, and forget those that are gone with no answer to lose."""
        files = self.files
        positions = self._rows.positions_of(files.questions)
        kept = [files.questions[n] for n in np.flatnonzero(positions >= 0)]
        gone = [files.questions[n] for n in np.flatnonzero(positions < 0)]
        labels = {row: known.label for row, known in self._log.answered.items()}
        held = {(q.key, labels.get(q.id)) for q in kept}
        # A row that has moved has left the sample, and its answer may be on its way.
        skipped = {row for row, label in labels.items() if label is None}
        awaited = [q.number for q in gone if not q.given and q.id not in skipped]
        if self.table.file_sample is not None and awaited:
            raise InputError(
                f"{self.table.source} no longer has what was {rows_named(np.array(awaited))} in "
                f"its sample. {ONLY_APPEND} Every answer is kept. Undo the change, or give the "
                f"earlier file, or start a new folder with {LABELS} joined to the data."
            )
        if lost := [
            q.number for q in gone if labels.get(q.id) and (q.key, labels[q.id]) not in held
        ]:
            raise InputError(
                f"{self.table.source} no longer has what was {rows_named(np.array(lost))}, which "
                "you labelled. Every answer is kept. Undo the change, or give the first file; to "
                f"let those rows go, change their label in labels.csv to {files.skip_word}."
            )
        files.gone += [n for q in gone if not q.given for n in (q.number, *q.earlier_numbers)]
        files.questions, self.positions = kept, positions[positions >= 0]
        if changed := sum(question.changed for question in kept):
            template = "Found by id, with other cells than when asked for: {rows}."
            self._remarks.note("changed-rows", template, rows=counted(changed, "row"))

    @property
    def _file_rows(self) -> int:
        sample = self.table.file_sample
        return len(self.keys) if sample is None else sample.file_rows

    def _note_added_rows(self) -> None:
        if self._file_rows > self.files.rows > 0 and len(self._log.rows("proof")):
            template = (
                "New in the data: {rows}. Earlier answers wait until the random check has its "
                "share of new rows, so add no more before the verdict."
            )
            rows = counted(self._file_rows - self.files.rows, "row")
            self._remarks.note("added-rows", template, rows=rows)

    def record_asked(self, entries: list[Entry]) -> None:
        """Append a round's entries, whose rows are positions in the table, to the log."""
        files, asked = self.files, {entry.row for entry in entries if entry.event == "asked"}
        new = np.setdiff1d([entry.row for entry in entries], self.positions).astype(np.intp)
        added = files.add(self._rows.questions(new, files.rounds + 1))
        for question, position in zip(added, new.tolist(), strict=True):
            question.given = position not in asked
        self.positions = np.append(self.positions, new)
        ids = dict(zip(self.positions.tolist(), (q.id for q in files.questions), strict=True))
        for entry in entries:
            if entry.event == "settled" and entry.labeller is not None:  # as that person wrote it
                self._log.settle(ids[entry.row], entry.labeller)
            else:
                self.record.log.append(replace(entry, row=ids[entry.row]))

    def write(self, rows: IntArray) -> dict[str, int]:
        """Write the next batch, and the list of answers. Return how many rows each sheet has."""
        files = self.files
        self._check_unchanged()
        files.rows = self._file_rows
        for question, now in zip(
            files.questions, self._rows.questions(self.positions, 0), strict=True
        ):
            if question.number != now.number:
                question.earlier_numbers = sorted({*question.earlier_numbers, question.number})
            question.number = now.number
            question.take_hashes(now)
        sheets = self._sheets(rows)
        # A stale copy would undo later corrections. What it holds is in the folder of answers.
        for name in files.written.keys() - {*sheets, LABELS}:
            if (path := self.path / name).parent == self.path:
                path.unlink(missing_ok=True)
            del files.written[name]
        self.record.save(self.path)
        for name, own in sheets.items():
            self._write(name, self._frame(own, [""] * len(own)))
        self._write_labels()
        return {name: len(own) for name, own in sheets.items()}

    def _sheets(self, rows: IntArray) -> dict[str, IntArray]:
        if self.dealer is None:
            return {TO_LABEL: rows}
        questions = self.files.questions
        at = dict(zip((q.id for q in questions), self.positions.tolist(), strict=True))
        ids = {position: row for row, position in at.items()}
        keys = {question.id: int(question.key, 16) for question in questions}
        originals = dict(zip(at, self.originals[self.positions].tolist(), strict=True))
        batch, team = [ids[n] for n in rows.tolist()], self._log.team(self.files.is_exact)
        return {
            sheet_name(name): np.array([at[row] for row in own], dtype=np.intp)
            for name, own in self.dealer.deal(self._log, team, batch, keys, originals).items()
        }

    def doubtful(self, rejected: Sequence[SecondLook]) -> pd.DataFrame:
        """Return the labels that labellers differ on or a model `rejected`, most doubted first."""
        answered, team = self._log.answered, self._log.team(self.files.is_exact)
        disputed = {} if team is None else team.doubts()
        lines = {each.position: (each.label, "", each.predicted, each.doubt) for each in rejected}
        for question, position in zip(self.files.questions, self.positions.tolist(), strict=True):
            if question.id in disputed and not (known := answered[question.id]).is_final:
                *_, predicted, doubt = lines.get(position, ("", 0))
                doubt = max(doubt, disputed[question.id])
                lines[position] = str(known.label), _other_answers(known), predicted, doubt
        order = sorted(lines, key=lambda position: -lines[position][-1])
        cells = self.table.original_rows(np.array(order, dtype=np.intp))[self._shown]
        names = ["labelled", OTHER_ANSWERS, "the model suggests", "doubt"]
        found = pd.DataFrame([lines[position] for position in order], cells.index, names)
        return pd.concat([cells, found.round(3)], axis=1).rename_axis(ROW)

    def write_for_tool(self, rows: IntArray, tool: str | None, classes: Sequence[str]) -> None:
        """Write the batch for a labelling tool too. No answer is read from these files."""
        written = {}
        if tool is not None:
            table = self.table
            images = {
                n: pd.DataFrame(table.X)[n].iloc[rows].tolist()
                for n in table.images
                if n in self._shown
            }
            batch = table.original_rows(rows)[self._shown]
            written = tool_files(tool, batch, images, [*classes, self.files.skip_word])
        for name in (name for names in TOOL_FILES.values() for name in names):
            if name in written:
                write_atomically(self.path / name, written[name])
            else:  # it would hold an earlier batch
                (self.path / name).unlink(missing_ok=True)

    def write_training(self, training: pd.Series, trained: IntArray) -> None:
        """Write what `predict` fits on: every label, by position. No answer is read from it."""
        files, path = self.files, self.path / TRAINING
        table, frame = self.table, self._frame(training.index.to_numpy(), training.tolist())
        content = csv_bytes(frame.rename(columns={self._label: table.y.name}))
        check_training(self.path, files)
        before = [path.read_bytes()] if path.exists() else []
        if before and not files.training:  # with no digest, it may hold a person's edits
            self._keep_copy(TRAINING, before[0])
        files.training = list(map(digest, [*before, content]))
        files.held_out = table.y.index[np.setdiff1d(training.index, trained)].tolist()
        self.record.save(self.path)
        write_atomically(path, content)
        if table.text and not table.embedded:
            texts = {name: fitted_sample(distinct_cells(table.X[name])) for name in table.text}
            write_atomically(self.path / TEXTS, encode(texts))

    def _write_labels(self) -> None:
        files, answered = self.files, self._log.answered
        places = sorted((q.number, n) for n, q in enumerate(files.questions) if q.id in answered)
        questions = [files.questions[n] for _, n in places]
        known = [answered[question.id] for question in questions]
        texts = [files.text_of(each.label) for each in known]
        frame = self._frame(self.positions[[n for _, n in places]], texts)
        for name, cells in (
            (TIMES_CORRECTED, [len(each.replaced) for each in known]),
            (OTHER_ANSWERS, list(map(_other_answers, known))),
        ):
            if any(cells) and name not in frame:
                frame.insert(frame.shape[1] - 1, name, np.array(cells))
        self._write(LABELS, frame.set_axis(pd.Index([q.number for q in questions], name=ROW)))
        for question, text in zip(questions, texts, strict=True):
            question.listed = text
        self.record.save(self.path)

    def _frame(self, positions: Array, labels: list[str]) -> pd.DataFrame:
        frame = self.table.original_rows(positions)[self._shown].rename_axis(ROW)
        return frame.assign(**{self._label: labels})

    def _write(self, name: str, frame: pd.DataFrame) -> None:
        self._check_unchanged(name)
        # The mark tells Excel that this is UTF-8.
        content = csv_bytes(frame)
        content = content if content.isascii() else b"\xef\xbb\xbf" + content
        write_atomically(self.path / name, content)
        # After a kill right here the file is read as a person's, which adds nothing.
        self.files.written[name] = digest(content)
        self.record.save(self.path)

    def _check_unchanged(self, name: str | None = None) -> None:
        for path in unread_answers(self.path, self.files):
            if name in (None, path.name):
                raise InputError(
                    f"{path.name} was saved while this command ran. Repeat the command to read it."
                )


def _other_answers(known: RowLabel) -> str:
    """Return what files answered otherwise, but for skips and what was corrected."""
    settled = (None, known.label, *known.corrected)
    return "; ".join(f"{said} ({name})" for name, said in known.said.items() if said not in settled)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
