"""What `predict` needs of a labelling folder."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes, take
from sureness._core.errors import InputError
from sureness._core.rows import IntArray
from sureness._io.reading.hints import Hints
from sureness._io.reading.kept_rows import read_labelled_rows
from sureness._io.reading.new_rows import NewRows
from sureness._io.table import Table
from sureness._suggest.folder import check_training, unread_answers
from sureness._suggest.log import Log, Value
from sureness._suggest.record import Files, Record, read_record
from sureness._suggest.result import SuggestResult
from sureness._verify.predictions import class_key


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The model is fitted on the `table`'s rows at `positions`, each of which is called a `noun`.

    `known` gives each new row the label that a person gave it, or NaN. The `unseen` rows had no
    part in the model that was scored.
    """

    table: Table
    positions: IntArray
    noun: str
    known: Callable[[NewRows], pd.Series]
    unseen: IntArray


def remembered_flags(folder: Path) -> dict[str, Any] | None:
    """Return the command's flags, or None where only the result's command line has them."""
    record = read_record(folder)
    return record.files.flags if record and record.files else None


def training_data(folder: Path, result: SuggestResult, hints: Hints) -> TrainingData:
    record = read_record(folder) or Record(log=[])
    files, told = record.files or Files(), Log(record.log).answered
    if files.questions and (unread := unread_answers(folder, files)):
        raise InputError(
            f"{unread[0].name} has answers that were not read yet. Repeat the command 'sureness "
            "suggest' first."
        )
    check_training(folder, files)
    if not result.trained:
        raise InputError(f"{str(folder)!r} has too few labels to fit a model on. Label more first.")
    table = read_labelled_rows(folder, result.data, hints)
    # "met" was shown for the model without the audit rows. One with them is another model.
    # Rows that repeat a fixed test set's never train one.
    as_scored = result.verdict == "met" or bool(result.tested)
    held_out, keys = table.y.index.isin(files.held_out), feature_hashes(table.X)
    positions = np.flatnonzero(~(held_out & as_scored))
    unseen = np.flatnonzero(held_out & ~np.isin(keys, keys[~held_out]))
    answers = {q.number: told[q.id].label for q in files.questions if q.id in told}
    noun = "training row" if as_scored or files.weak else "labelled row"
    known = _KnownLabels(_by_people(table, files.weak, answers), set(answers))
    return TrainingData(table, positions, noun, known, unseen)


def _by_people(table: Table, weak: list[int], answers: dict[int, Value]) -> Table:
    """Return the rows without their `weak` labels, or with the answers that came after those."""
    if not weak:
        return table
    classes = {class_key(label): label for label in table.y.unique().tolist()}
    y = table.y.astype(object).mask(table.y.index.isin(weak))
    for number in answers.keys() & weak:
        if (said := answers[number]) is not None:
            y[number] = classes.get(class_key(said), said)
    return replace(table, X=take(table.X, np.flatnonzero(y.notna())), y=y.dropna())


class _KnownLabels:
    """`answered` are the numbers of the rows that have answers. It is built once for all pieces."""

    def __init__(self, labelled: Table, answered: set[int]) -> None:
        self._equal: dict[int, dict[int, Any]] = defaultdict(dict)
        for key, (number, label) in zip(
            feature_hashes(labelled.X).tolist(), labelled.y.items(), strict=True
        ):
            self._equal[key][number] = label
        self._keys = pd.Index(np.array(list(self._equal), dtype=np.uint64))
        self._classes = {str(label): label for label in labelled.y.unique().tolist()}
        self._agreed = {key: set(labels.values()) for key, labels in self._equal.items()}
        self._asked = {key for key, each in self._equal.items() if not answered.isdisjoint(each)}
        self._answered = answered

    def __call__(self, rows: NewRows) -> pd.Series:
        """Return each row's label, or NaN.

        Equal rows may have different labels, so a row takes an equal row's only if it has none of
        its own, and they all agree.
        """
        keys, numbers = feature_hashes(rows.X), rows.originals.index[rows.usable]
        known = np.full(len(keys), np.nan, dtype=object)
        for at in np.flatnonzero(self._keys.get_indexer(pd.Index(keys)) >= 0):
            key, number = int(keys[at]), numbers[at]
            equal, agreed = self._equal[key], self._agreed[key]
            own = None if rows.labels is None else rows.labels[at]
            own = own if own is None else self._classes.get(str(own), own)
            if number in equal and (number in self._answered or pd.isna(own)):
                known[at] = equal[number]
            elif pd.notna(own) and (own in agreed or key not in self._asked):
                known[at] = own
            elif len(agreed) == 1:
                known[at] = next(iter(agreed))
        return pd.Series(known)
