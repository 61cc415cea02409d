"""From the texts in a labelling folder and in its data to the labels that a campaign takes."""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas, as_texts, feature_hashes
from sureness._core.errors import InputError, warn
from sureness._core.labels import Task, TaskGuess, known_labels
from sureness._core.notices import Notice
from sureness._core.recipe import ColumnRecipe, Recipe
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._io.reading import open_sheet
from sureness._io.reading.answers import BLANK, typed_labels, warn_of_slip
from sureness._io.reading.assemble import assemble
from sureness._io.reading.formats import open_source
from sureness._io.reading.hints import Hints
from sureness._io.reading.likeness import Likeness, likeness
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.roles import named_alike
from sureness._io.reading.spellings import likely_slips
from sureness._suggest.folder import unread_answers
from sureness._suggest.log import Entry, Log
from sureness._suggest.merging import LABELS
from sureness._suggest.record import Features, Files, Record, Settings
from sureness._suggest.team import meanings


@dataclass(frozen=True, eq=False)
class FolderLabels:
    """`given` and `record` are a campaign's y and log: by position, and typed for the `task`.

    `texts` has every label as it is written. `paid` counts the answers.
    """

    given: pd.Series
    record: Record
    task: Task | None
    texts: pd.Series
    paid: int

    @property
    def settled_texts(self) -> pd.Series:
        """The `texts`, with what a round has added to the record."""
        settled = {e.row for e in self.record.log if e.event == "settled"}
        answered = Log([e for e in self.record.log if e.row in settled]).answered
        texts = self.texts.astype(object)
        texts.update(pd.Series({n: answered[n].label for n in settled}, dtype=object))
        return texts


def folder_labels(
    record: Record, positions: IntArray, column: pd.Series, task: Task | None, remarks: Remarks
) -> FolderLabels:
    """`column` is the data's label as text, by row number. `positions` are the questions'."""
    files = record.files or Files()
    at = dict(zip((q.id for q in files.questions), positions.tolist(), strict=True))
    log = Log([replace(entry, row=at[entry.row]) for entry in record.log if entry.row in at])
    own = column.mask(column.isin(BLANK)).reset_index(drop=True).astype(object).dropna()
    state = log.state(own)
    written = texts = state.labels.astype(object)
    answers = texts[[row for row, each in log.answered.items() if each.label is not None]]
    _warn_of_overruled(own, answers, column.index, remarks)
    if len(state.skipped):
        template = "Skipped: {rows}, answered {word}[ (if that is a class, give `--skip-word`)]."
        rows = counted(len(state.skipped), "row")
        remarks.note("skipped", template, rows=rows, word=quoted(files.skip_word))
    exact = files.is_exact
    source = LABELS if record.files else "The data"
    read = typed_labels(
        texts.set_axis(column.index[texts.index]), source, task, remarks, exact=exact
    )
    y, unread = texts.iloc[:0], texts.index
    if read is not None:
        y = pd.Series(list(read.values), texts.index[read.positions], dtype=object)
        if read.classes and isinstance(read.classes[0], str):
            y = _as_the_data_spells(y, texts.drop(answers.index))
        if read.classes:
            rounds = {at[q.id]: q.round for q in files.questions if at[q.id] in answers.index}
            latest = max(rounds.values(), default=0)
            older = set(answers[[row for row, round_ in rounds.items() if round_ < latest]])
            for text, usual in likely_slips(y.astype(str).value_counts().to_dict(), older):
                warn_of_slip(text, usual, remarks)
        if task is None and not exact and y.nunique() > 1:
            guess = TaskGuess(read.task, len(y))
            for change in guess.changes_from(record.guess):
                remarks.warn(change.code, change.template, **change.values)
            record.guess = guess
        unread, texts = unread.difference(y.index), y if read.classes else texts
    task = (read and read.task) or task
    entries = _typed(log.entries, written[y.index], y, exact or task == "regression")
    # A label that can't be read is warned of, and not asked for again.
    entries += [Entry("label", row) for row in unread.tolist()]
    given = y[y.index.isin(own.index)].reindex(range(len(column))).rename(column.name)
    return FolderLabels(
        given=given.astype("category") if exact else given,
        record=Record(
            log=entries,
            settings=Settings(task=task),
            models=list(record.models),
            guess=record.guess,
            attempts=deepcopy(record.attempts),
        ),
        task=task,
        texts=texts[y.index],
        paid=log.paid(answers.index),
    )


def _typed(entries: list[Entry], texts: pd.Series, y: pd.Series, exact: bool) -> list[Entry]:
    """Read each answer as the labels' `texts` were read into `y`, whatever its spelling."""
    labels, by_row = dict(zip(texts, y, strict=True)), y.to_dict()
    said = [e.label for e in entries if e.event != "proof" and e.label is not None]
    meant = meanings([*said, *labels], exact)
    usual = {meant[text]: label for text, label in labels.items()}
    typed = {text: labels.get(text, usual.get(each, each)) for text, each in meant.items()}
    if are_numbers := pd.api.types.infer_dtype(y) != "string":
        others = pd.Series(
            {t: each for t, each in typed.items() if isinstance(each, str)}, dtype=object
        )
        typed |= pd.to_numeric(others, errors="coerce").dropna().to_dict()

    def read(entry: Entry) -> Entry:
        if entry.event == "proof" or entry.label is None:
            return entry
        label = typed[entry.label]
        # An earlier state of the log must not have a word among its numbers.
        is_stray = are_numbers and isinstance(label, str) and entry.event != "opinion"
        return replace(entry, label=by_row.get(entry.row) if is_stray else label)

    return list(map(read, entries))


def given_labels(column: pd.Series, task: Task | None, remarks: Remarks) -> pd.Series:
    """Return the labels of a file that has no folder, by position."""
    labels = folder_labels(Record(log=[]), np.empty(0, dtype=np.intp), column, task, remarks)
    return known_labels("y", labels.given, len(column))


def read_test(
    source: str, data: Hints, own: FolderLabels, ids: pd.DataFrame, remarks: Remarks
) -> tuple[Any, pd.Series]:
    """Read a test file by the `data`'s label and recipe, in a dialect of its own.

    It may lack the columns of `ids`, which no model learns from.
    """
    recipe, task = data.recipe or Recipe(), own.task
    classes = () if task == "regression" else tuple(map(str, own.texts.unique()))
    # NA is no gap where people have answered it.
    recipe = replace(
        recipe, label=replace(recipe.label or ColumnRecipe("categories"), categories=classes)
    )
    hints = Hints(label=data.label, recipe=recipe, missing=data.missing)
    hints = replace(hints, categorical=data.categorical, partly_labelled=True)
    sheet, hints = open_sheet(open_source(source), hints, said := Remarks())
    sheet = named_alike(sheet.in_columns(), recipe.names, str(data.label))
    absent = ids.columns.intersection(list(recipe.features)).difference(sheet.names)
    features = {name: how for name, how in recipe.features.items() if name not in absent}
    table = assemble(sheet, None, replace(hints, recipe=replace(recipe, features=features)), said)
    if (labels := given_labels(table.y, task, Remarks())).empty:
        raise InputError(f"{table.source} has no labels in a column {data.label!r}, so no score.")
    remarks.take_warnings(said)  # its notes would repeat the data's
    rows = counted(len(table.y), "row")
    remarks.note("test", "Test: {rows} of {file}.", rows=rows, file=table.source)
    assert isinstance(table.X, pd.DataFrame)
    return table.X.join(ids[absent].iloc[:0]), labels.reindex(range(len(table.y)))


def for_python(
    folder: Path, record: Record, files: Files, X: Any, task: Task | None
) -> tuple[pd.Series, Record]:
    """Return the labels and record of the command's folder, given its data as a frame."""
    recipe = files.recipe
    categories = {name: recipe.features[name] for name in recipe.named("categories")}
    features = Features(tuple(recipe.features), tuple(recipe.named("numbers")), categories)
    frame = as_pandas(X)
    keys = feature_hashes(features.of(frame)[sorted(features.names)])
    wanted = np.array([int(q.key, 16) for q in files.questions], dtype=np.uint64)
    numbers = np.array([q.number for q in files.questions], dtype=np.intp)
    for first in (2, 1, 0):  # the number of a file's first row
        if np.array_equal(pd.Series(keys).astype(object).reindex(numbers - first), wanted):
            break
    else:
        rows = "the rows that" if files.sample is None else "all rows of the file that"
        other = " If they don't fit in memory, go on with the command." * (files.sample is not None)
        raise InputError(
            f"X must be a frame with {rows} 'sureness suggest' last read for "
            f"{str(folder)!r}, cell for cell and in their order.{other}"
        )
    for path in unread_answers(folder, files):
        template = "Answers in {file} count only once 'sureness suggest' has read them."
        warn(Notice.of("unread-files", template, file=path.name))
    cells = frame[files.label].convert_dtypes() if files.label in frame else [None] * len(frame)
    column = as_texts(cells).set_axis(np.arange(len(frame)) + first).rename(files.label)
    labels = folder_labels(record, numbers - first, column, task, Remarks())
    return labels.given, replace(labels.record, features=features)


def _as_the_data_spells(classes: pd.Series, given: pd.Series) -> pd.Series:
    """Name each class as the data does, however many answers spell it another way."""
    given = given[given.index.isin(classes.index)]
    usual = given.groupby(classes[given.index]).agg(lambda texts: texts.mode().iloc[0])
    return classes.map(usual).where(classes.isin(usual.index), classes)


def _warn_of_overruled(
    given: pd.Series, answers: pd.Series, numbers: pd.Index, remarks: Remarks
) -> None:
    both = given[given.index.isin(answers.index)]
    if rows := [at for at, text in both.items() if likeness(text, answers[at]) != Likeness.SAME]:
        template = (
            "Your answer differs from the data's label for {count} of them, such as row {row}. The "
            "answer counts."
        )
        remarks.warn("overruled", template, count=f"{len(rows):,}", row=numbers[rows[0]])
