"""One round over files: from the data and the folder to what `suggest` takes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.labels import Task
from sureness._core.notices import FromRows
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._io.reading.answers import typed_labels
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.spellings import likely_typos
from sureness._io.table import Table
from sureness._suggest.folder import LABELS, LabellingFolder
from sureness._suggest.likeness import Likeness, likeness


@dataclass(frozen=True, eq=False)
class Round:
    """`table` has every label so far, and `texts` has them by position. `paid` are answers."""

    table: Table
    texts: pd.Series
    paid: int
    arguments: dict[str, Any]


def round_of(
    folder: LabellingFolder,
    table: Table,
    task: Task | None,
    given_at_random: bool,
    remarks: Remarks,
    *,
    exact: bool,
) -> Round:
    """With `exact`, each spelling of a label is a class of its own."""
    texts = table.y.reset_index(drop=True).astype(object)
    if given_at_random and not any(question.given for question in folder.campaign.questions):
        given = np.flatnonzero(texts.notna())
        folder.note_given(given[folder.keys[given] % np.uint64(2) == 0])
    questions, positions = folder.campaign.questions, folder.positions
    answers = pd.Series([question.label for question in questions], positions, dtype=object)
    # Only a skip that was written in the list retires a row that has a label in the data.
    is_skip = folder.campaign.is_skip
    passed = [
        is_skip(q.label) and not q.replaced and any(map(is_skip, q.said.values()))
        for q in questions
    ]
    answers = answers[~(np.array(passed, bool) & texts.notna().to_numpy()[positions])].dropna()
    retired = answers.map(is_skip).astype(bool)
    _warn_of_overruled(texts, answers[~retired], table, remarks)
    _note_skipping(folder.campaign.skip_word, int(retired.sum()), remarks)
    texts[answers.index] = answers
    skipped = texts.index.isin(answers.index[retired])
    written = texts[texts.notna() & ~skipped]
    numbered = written.set_axis(table.y.index[written.index])
    labels = typed_labels(numbered, LABELS, task, remarks, exact=exact)
    y, usable = pd.Series(np.nan, texts.index, dtype=object), written.index[:0]
    if labels is not None:
        usable = written.index[labels.positions]
        y[usable] = list(labels.values)
        if labels.classes and isinstance(labels.classes[0], str):
            y[usable] = _as_the_data_spells(y[usable], written.drop(answers.index, errors="ignore"))
        if labels.classes:
            written = y
            _warn_of_near_spellings(
                y[usable].astype(str), [q for q in questions if q.label], remarks
            )
    # A label that can't be read is warned of, and not asked for again.
    closed = np.flatnonzero(skipped | (texts.notna() & y.isna()))
    arguments = {
        "audit_rows": positions[np.array([question.audit for question in questions], dtype=bool)],
        "order": positions[np.array([not question.given for question in questions], dtype=bool)],
        "skip": closed,
    }
    labelled = replace(
        table,
        y=y.set_axis(table.y.index).rename(table.y.name),
        task=(labels and labels.task) or task or "classification",
    )
    return Round(labelled, written[usable], int((~retired).sum()), arguments)


def _as_the_data_spells(classes: pd.Series, given: pd.Series) -> pd.Series:
    """Name each class as the data does, however many answers spell it another way."""
    given = given[given.index.isin(classes.index)]
    usual = given.groupby(classes[given.index]).agg(lambda texts: texts.mode().iloc[0])
    return classes.map(usual).where(classes.isin(usual.index), classes)


def _note_skipping(word: str, rows: int, remarks: Remarks) -> None:
    if rows:
        template = "Skipped: {rows}, answered {word}[ (if that is a class, give `--skip-word`)]."
        remarks.note("skipped", template, rows=counted(rows, "row"), word=quoted(word))


def _warn_of_overruled(
    given: pd.Series, answers: pd.Series, table: Table, remarks: Remarks
) -> None:
    both = given[answers.index].dropna()
    differing: IntArray = both.index[
        [likeness(label, answers[at]) != Likeness.SAME for at, label in both.items()]
    ].to_numpy()
    if len(differing):
        template = (
            "Your answer differs from the label in {file} for {count}, such as row {row}. The "
            "answer counts."
        )
        count = f"{len(differing):,} of them"
        remarks.warn(
            "overruled", template, file=table.source, count=count, row=table.y.index[differing[0]]
        )


def _warn_of_near_spellings(labels: pd.Series, questions: list[Any], remarks: Remarks) -> None:
    """Warn of a new class that is a slip away from another, however few labels that has."""
    latest = max((question.round for question in questions), default=0)
    older = {question.label for question in questions if question.round < latest}
    counts = labels.value_counts().to_dict()
    said = {text for text, _ in likely_typos(counts)}
    for text, usual in likely_typos(counts, commoner=1, likeness=0.88):
        if text not in older | said and counts[text] <= 2:
            said.add(usual)
            template = (
                "The new class {new} is spelled nearly like {usual}. If it is a slip, mend it in "
                "labels.csv."
            )
            remarks.warn(
                "spellings", template, new=FromRows(quoted(text)), usual=FromRows(quoted(usual))
            )
