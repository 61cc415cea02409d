"""Which row each line of an answers file means: its own, or the file is refused.

A number is not enough, since the data's rows may have moved since the file was written.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._io.reading.answers import ROW, AnsweredRows
from sureness._io.reading.likeness import Likeness, likeness, plain
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import rows_named
from sureness._suggest.record import Files, Question
from sureness._suggest.row_keys import KeyedRows


class _Candidate(NamedTuple):
    """A row that has or had a line's number. Without a `question`, it was never asked for."""

    position: int
    question: Question | None


def questions_of(answers: AnsweredRows, files: Files, rows: KeyedRows) -> list[Question]:
    """Return each line's question. One is added for a row that was answered unasked."""
    numbers, source = answers.labels.index.tolist(), rows.table.source
    positions = rows.positions_of(files.questions).tolist()
    known = dict(zip(positions, files.questions, strict=True))
    now, earlier = _by_number(files, positions)
    candidates = [
        [*now[number], *earlier[number], *[_Candidate(at, known.get(at))] * (at >= 0)]
        for number, at in zip(numbers, rows.numbers.get_indexer(numbers).tolist(), strict=True)
    ]
    if unknown := [n for n, each in zip(numbers, candidates, strict=True) if not each]:
        read = source if rows.table.file_sample is None else f"the sample of {source}"
        raise InputError(
            f"{answers.source} answers {rows_named(np.array(unknown))}, which {read} doesn't "
            "have. Nothing was changed."
        )
    # Where cells can't tell, all of a file's numbers together may show which numbering it has.
    fitting = [each for each in (now, earlier) if all(each[number] for number in numbers)]
    chosen, wrong, unclear = [], [], []
    for number, each, misfits in zip(
        numbers, candidates, _misfits(answers, candidates, rows), strict=True
    ):
        best = [one for one, misfit in zip(each, misfits, strict=True) if misfit == misfits.min()]
        asked = [one for by in fitting or [now] for one in by[number] if one in best]
        best = asked if asked and (fitting or not earlier[number]) else best
        if np.isinf(misfits.min()) or best[0] == (-1, None):
            wrong.append(number)
        elif any(one != best[0] for one in best):
            unclear.append(number)
        chosen.append(best[0])
    if wrong:
        raise InputError(
            f"In {answers.source}, the cells of {rows_named(np.array(wrong))} are not those that "
            f"{source} has under these numbers. Was one column sorted alone, a cell edited, or is "
            "the file from before the rows moved? Nothing was changed."
        )
    if unclear := unclear or _named_twice(numbers, chosen):
        raise InputError(
            f"The rows of {source} have moved, and {answers.source} doesn't show which is meant by "
            f"{rows_named(np.array(unclear))}. Keep the rows' own columns in it, or answer in the "
            "latest to-label.csv. Nothing was changed."
        )
    unasked = np.array([one.position for one in chosen if one.question is None], dtype=np.intp)
    new = iter(files.add(rows.questions(unasked, files.rounds)))
    return [one.question or next(new) for one in chosen]


def _by_number(files: Files, positions: list[int]) -> list[dict[int, list[_Candidate]]]:
    """Return the rows that were last written under each number, and those that were before."""
    now, earlier = defaultdict(list), defaultdict(list)
    for position, question in zip(positions, files.questions, strict=True):
        if not question.given:
            now[question.number].append(_Candidate(position, question))
            for number in question.earlier_numbers:
                earlier[number].append(_Candidate(position, question))
    for number in files.gone:
        earlier[number].append(_Candidate(-1, None))
    return [now, earlier]


def _named_twice(numbers: list[int], chosen: list[_Candidate]) -> list[int]:
    positions = pd.Series([one.position for one in chosen], numbers, dtype=np.intp)
    return positions.index[positions.duplicated(keep=False) & (positions >= 0)].tolist()


def _misfits(
    answers: AnsweredRows, candidates: list[list[_Candidate]], rows: KeyedRows
) -> list[FloatArray]:
    """Return how far each line's cells are from each candidate's: infinite for another row's."""
    flat = [one for each in candidates for one in each]
    counts = [len(each) for each in candidates]
    lines = np.repeat(np.arange(len(counts)), counts)
    positions = np.array([one.position for one in flat], dtype=np.intp)
    # A row's other cells are compared only while they are those that were written out.
    unedited = np.array(
        [
            one.question is None or one.question.rest in ("", rest)
            for one, rest in zip(flat, rows.rests(positions), strict=True)
        ],
        dtype=bool,
    )
    changed = np.array([bool(one.question and one.question.changed) for one in flat], dtype=bool)
    cells, by_hand = answers.cells.iloc[lines], answers.labeller is None
    misfits = _cell_misfits(cells, positions, unedited, changed, rows, by_hand)
    # The cells of a row that is gone are unknown. Where a file has cells, such a row
    # yields to one that fits exactly, and a forgotten one to any that fits.
    has_cells = answers.cells.columns.isin([folded(name) for name in rows.table.kinds]).any()
    gone = np.array([1e9 if one.question is None else 0.5 for one in flat]) * has_cells
    misfits = np.where(positions < 0, gone, misfits)
    return np.split(misfits, np.cumsum(counts))[:-1]


def _cell_misfits(
    cells: pd.DataFrame,
    positions: IntArray,
    unedited: BoolArray,
    changed: BoolArray,
    rows: KeyedRows,
    by_hand: bool,
) -> FloatArray:
    """Only in a file that is filled in `by_hand` may some cells have been rewritten."""
    table = rows.table
    ours = table.original_rows(positions)
    keys = list(map(folded, ours.columns))
    names = [
        name
        for name, key in zip(ours.columns, keys, strict=True)
        if name != table.y.name and key != ROW and list(cells).count(key) == 1 == keys.count(key)
    ]
    whole = cache(lambda: table.original_rows(np.arange(len(table.y))))
    values = cache(lambda name: set(map(plain, _texts(whole()[name].drop_duplicates()))))
    grades = np.zeros((len(positions), len(names)), dtype=np.intp)
    for place, name in enumerate(names):
        theirs, own = _texts(cells[folded(name)]), _texts(ours[name])
        compared = (positions >= 0) & (unedited | (name in rows.keyed))
        compared = np.where(changed, (positions >= 0) & (name in rows.ids), compared)
        compared &= by_hand | (theirs != "")  # a tool imports NA and its like as empty
        for at in np.flatnonzero((theirs != own) & compared):
            grade = likeness(theirs[at], own[at])
            # A mended typo, or a spreadsheet's damage, gives no value that another row has.
            if Likeness.ROUNDED < grade < Likeness.OTHER and plain(theirs[at]) in values(name):
                grade = Likeness.OTHER
            grades[at, place] = grade
    wrong = (grades == Likeness.OTHER).any(axis=1)
    if (unlike := grades == Likeness.UNLIKE).any():
        varying = np.array([len(values(name)) > 1 for name in names])
        wrong |= 2 * unlike[:, varying].sum(axis=1) > varying.sum() * by_hand
    return np.where(wrong, np.inf, grades.sum(axis=1))


def _texts(cells: pd.Series) -> np.ndarray:
    return cells.astype(str).where(cells.notna(), "").to_numpy(dtype=object)
