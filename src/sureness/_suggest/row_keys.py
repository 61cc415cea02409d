"""Reading the data again in each round, and finding a folder's rows in it by content or by id."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes, turns_of
from sureness._core.errors import InputError
from sureness._core.files import content_digest
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.identifiers import identifier_columns
from sureness._core.rows import IntArray
from sureness._io.reading import read_partly_labelled
from sureness._io.reading.hints import Hints
from sureness._io.reading.limits import TooLarge
from sureness._io.reading.names import find_names
from sureness._io.reading.roles import named_kinds
from sureness._io.table import Table
from sureness._suggest.record import Files, Question

# Conventions, which bound the record's size, and the work on data that has no id.
MOST_CELLS, FIRST_ROWS = 30, 1_000
# These name columns. What they did lives on in the recipe, so they add up over rounds.
COLUMN_FLAGS = ("drop", "categorical", "numeric", "text", "images")
# These change what cells are read as, and so the rows' keys.
_CELL_FLAGS = ("missing", "decimal", "dates")
ONLY_APPEND = "A sampled file may only grow at its end: it can't be sorted or cut."


class KeyedRows:
    """`keys` hash each row's features as read, so that another dialect is no change."""

    def __init__(self, table: Table) -> None:
        X = table.X
        assert isinstance(X, pd.DataFrame)
        contents = {name: X[name].map(content_digest, na_action="ignore") for name in table.images}
        self.keys = feature_hashes((X.assign(**contents) if contents else X)[sorted(X.columns)])
        self.table, self.numbers, self._X = table, table.y.index, X
        # An image's key is its content, so its path is among the rest.
        self.keyed = set(X.columns) - set(table.images)

    @cached_property
    def _turns(self) -> IntArray:
        return np.asarray(turns_of(self.keys), dtype=np.intp)

    def rests(self, positions: IntArray) -> list[str]:
        """Return a hash of the cells that the keys leave out, such as an id and the label."""
        cells = self.table.original_rows(positions)
        others = cells[sorted(set(cells.columns) - self.keyed)].astype(object).fillna("")
        return list(map(_text, feature_hashes(others.astype(str))))

    @cached_property
    def ids(self) -> dict[str, pd.Index]:
        """The columns that differ in every row, and are no feature or are left out as an id."""
        table, rows = self.table, len(self.keys)
        left_out = set(self.id_features)
        first = table.original_rows(np.arange(min(rows, FIRST_ROWS)))
        names = [
            name
            for name, cells in first.items()
            if name not in (table.y.name, *table.images)
            and (name not in self.keyed or name in left_out)
            and cells.astype(str).is_unique
        ]
        whole = table.original_rows(np.arange(rows)) if names else first
        ids = {str(name): pd.Index(whole[name].dropna().astype(str)) for name in names}
        return {name: each for name, each in ids.items() if each.nunique() == rows}

    @property
    def id_features(self) -> pd.DataFrame:
        return self._X.iloc[:, identifier_columns(Cells.of(self._X), None, 0)]

    @cached_property
    def _telling(self) -> list[str]:
        names = sorted(self.keyed - self.ids.keys()) if self.ids else []
        return [name for name in names if self._X[name].nunique(dropna=False) > 1][:MOST_CELLS]

    def questions(self, positions: IntArray, round_: int) -> list[Question]:
        cells = {n: feature_hashes(self._X[n].iloc[positions]) >> 40 for n in self._telling}
        return [
            Question(
                _text(self.keys[at]),
                int(self.numbers[at]),
                round_,
                rest=rest,
                turn=int(self._turns[at]),
                ids={name: ids[at] for name, ids in self.ids.items()},
                cells={name: int(hashes[n]) for name, hashes in cells.items()},
            )
            for n, (at, rest) in enumerate(zip(positions, self.rests(positions), strict=True))
        ]

    def follow_ids(self, questions: list[Question]) -> None:
        """Give today's keys to the rows that kept their ids and at least half of their features.

        An export may number its rows anew, so a column counts only if no known row has moved in it.
        """
        keys = np.array([int(question.key, 16) for question in questions], dtype=np.uint64)
        is_there, found = pd.Index(keys).isin(self.keys), []
        for name, ids in self.ids.items():
            known = np.array([name in question.ids for question in questions], dtype=bool)
            at = ids.get_indexer(pd.Index([question.ids.get(name) for question in questions]))
            if known.any() and not (known & is_there & (at >= 0) & (self.keys[at] != keys)).any():
                found.append(at)
        if not found:
            return
        places = np.flatnonzero(~is_there & (found[0] >= 0) & (np.ptp(found, axis=0) == 0))
        for place, now in zip(places, self.questions(found[0][places], 0), strict=True):
            question = questions[place]
            same = len(question.cells.items() & now.cells.items())
            if same and 2 * same >= len(question.cells.keys() & now.cells.keys()):
                question.take_hashes(now)
                question.changed = True

    def positions_of(self, questions: list[Question]) -> IntArray:
        """Return each question's own row, or -1 where that is gone.

        Rows that nothing tells apart stay at their numbers, or keep their turns once rows have
        moved. A spreadsheet's sort keeps those, and a row's random number follows from its turn.
        """
        wanted = np.array([int(question.key, 16) for question in questions], dtype=np.uint64)
        found = np.flatnonzero(pd.Index(self.keys).isin(wanted))
        rows = list(zip(found.tolist(), self.keys[found].tolist(), self.rests(found), strict=True))
        positions = np.full(len(questions), -1, dtype=np.intp)
        before = self.numbers.get_indexer([question.number for question in questions])
        in_place = (before >= 0) & (self.keys[before] == wanted)
        have_moved = (pd.Index(wanted).isin(self.keys[found]) & ~in_place).any()
        for with_rest in (True, False):
            taken = set(positions.tolist())
            asking, having = defaultdict(list), defaultdict(list)
            for place in sorted(np.flatnonzero(positions < 0), key=lambda n: questions[n].number):
                asking[int(wanted[place]), questions[place].rest * with_rest].append(place)
            for position, key, rest in rows:
                if position not in taken:
                    having[key, rest * with_rest].append(position)
            for places, equal in ((asking[key], having[key]) for key in asking if key in having):
                free = {self._turns[at] if have_moved else at: at for at in equal}
                for n in places:
                    positions[n] = free.pop(questions[n].turn if have_moved else before[n], -1)
                for n, at in zip(
                    [n for n in places if positions[n] < 0], free.values(), strict=False
                ):
                    positions[n] = at
        return positions

    def rekey(self, questions: list[Question], before: "KeyedRows") -> None:
        """Give questions that were keyed on another reading of the same file this one's keys."""
        old = before.positions_of(questions)
        new = np.where(old >= 0, self.numbers.get_indexer(before.numbers[old]), -1)
        places = np.flatnonzero(new >= 0)
        for place, now in zip(places, self.questions(new[places], 0), strict=True):
            questions[place].take_hashes(now)


def _text(key: int) -> str:
    return f"{key:016x}"


def first_reading(data: str, hints: Hints, sample: Any) -> tuple[KeyedRows, Files, list[str]]:
    """Return the rows, their new record, and the columns whose spellings are kept apart."""
    table = read_partly_labelled(data, hints, sample)
    files = Files(label=str(table.y.name), recipe=table.recipe, sample=table.sample_bounds)
    return KeyedRows(table), files, _named(hints.categorical, table)


def later_reading(
    data: str, hints: Hints, sample: Any, files: Files, earlier: dict[str, Any]
) -> tuple[KeyedRows, Files, list[str]]:
    """As `first_reading`. If `hints` change the `earlier` flags' reading, the keys follow."""
    nothing: dict[str, Any] = dict.fromkeys(COLUMN_FLAGS, ())
    now = replace(hints, **nothing, label=hints.label or files.label, recipe=files.recipe)
    now = replace(now, categorical=earlier.get("categorical") or ())
    cells: dict[str, Any] = {name: earlier.get(name) for name in _CELL_FLAGS}
    then = replace(now, **cells)
    if earlier.get("embed") != hints.embed:  # it may be for a column that isn't text yet
        then = replace(then, embed=None)
    try:
        table = _read_again(data, then, sample, files)
    except InputError:  # the file itself may have changed its dialect
        if then == now:
            raise
        table = _read_again(data, then := now, sample, files)
    names, kinds = list(table.recipe.names), table.kinds
    named, dropped = named_kinds(hints, names), find_names(hints.drop, names, "drop")
    if table.y.name in dropped:
        raise InputError(f"The label {table.y.name!r} can't also be in --drop.")
    before = [n for n in _named(then.categorical, table) if kinds.get(n) in (None, "categories")]
    exact = sorted(
        {name for name in before if name not in named.keys() | dropped}
        | {name for name, kind in named.items() if kind == "categories" and name not in dropped}
    )
    kinds = {n: kind for n, kind in (kinds | named).items() if n not in {*dropped, table.y.name}}
    is_same = (kinds, exact, now) == (table.kinds, before, then)
    rows = KeyedRows(table)
    rows.follow_ids(files.questions)
    if not is_same:
        now = replace(now, recipe=files.recipe.for_kinds(kinds), categorical=exact)
        rows, old = KeyedRows(_read_again(data, now, sample, files)), rows
        rows.rekey(files.questions, old)
    files.recipe, files.sample = rows.table.recipe, rows.table.sample_bounds
    return rows, files, exact


def _read_again(data: str, hints: Hints, sample: Any, files: Files) -> Table:
    """A folder that was begun on a whole file has asked for rows that no sample would hold."""
    size = None if files.sample is None else sample
    try:
        table = read_partly_labelled(data, hints, size, files.sample)
    except TooLarge as error:
        if sample is None:
            raise
        raise error.because(
            "This folder keeps every row that it has read so far. Every answer is kept: give the "
            "earlier file, or put the labels of labels.csv in this one and start a new folder."
        ) from None
    if (found := table.file_sample) is not None and found.file_rows < files.rows:
        raise InputError(
            f"{table.source} has {found.file_rows:,} rows, and had {files.rows:,}. {ONLY_APPEND} "
            "Every answer is kept. Undo the change, or give the earlier file."
        )
    return table


def _named(wanted: Any, table: Table) -> list[str]:
    return sorted(find_names(wanted, table.recipe.names, "categorical"))
