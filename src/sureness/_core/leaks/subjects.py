"""Which rows are of one subject. Subjects are numbers, one for each row."""

import numpy as np
import pandas as pd

from sureness._core.errors import refusal
from sureness._core.leaks.cells import MOST_ROWS_A_TEXT, Cells
from sureness._core.leaks.copies import first_of_each, first_rows
from sureness._core.leaks.identifiers import MOST_VISITS, UNIQUE, batch_columns, subject_columns
from sureness._core.leaks.near_copies import ImageVectors, components, near_copies
from sureness._core.rows import Array, IntArray
from sureness._core.text import listed


def with_near_copies(
    cells: Cells,
    patterns: IntArray,
    subjects: IntArray,
    truth: Array | None,
    classes: int,
    images: ImageVectors,
) -> IntArray:
    """Join the subjects whose rows are near copies, or have the same long text or image."""
    distinct = first_of_each(patterns)
    pairs = near_copies(
        cells.take(distinct), None if truth is None else truth[distinct], classes, images
    )
    if pairs.size:
        near = components(len(distinct), pairs)
        alone = np.bincount(near)[near] == 1
        subjects = _joined(subjects, np.where(alone, -1, near)[patterns])
    for place in cells.texts + cells.images if len(cells.places) > 1 else ():
        subjects = _joined(subjects, _shared_contents(cells, place))
    return subjects


def with_shared_values(subjects: IntArray, column: pd.Series, is_id: bool) -> IntArray:
    """Join the subjects that share a value. Unless it is an id, a very common one is nobody's."""
    codes = pd.factorize(column)[0]
    common = np.bincount(codes + 1)[codes + 1] > max(5 * MOST_VISITS, len(codes) / 10)
    return _joined(subjects, np.where(common & (not is_id), -1, codes))


def find_subject_column(
    cells: Cells,
    ids: list[int],
    restating: list[int],
    truth: Array | None,
    classes: int,
    keep: frozenset[int],
) -> int | None:
    """Return the id that different rows share: of nested ones, the widest."""
    found = [place for place in ids if cells.column(place).dropna().duplicated().any()]
    if not found and truth is not None and len(cells.places) > 1:
        unnamed = batch_columns(cells, truth, classes)
        unnamed += subject_columns(cells.without(restating), truth, classes)
        return next((place for place in unnamed if place not in keep), None)
    found.sort(key=lambda place: cells.column(place).nunique())
    if not found:
        return None
    widest = pd.factorize(cells.column(found[0]))[0]
    if not all(nests(cells.column(place), widest) for place in found[1:]):
        raise refusal(
            "Rows share their ids in {columns}, and a model may score well by knowing them. Will "
            "new rows have new ids? Name the column for which they will in `--groups|groups`. If "
            "there is none, name all in `--keep|keep`.",
            columns=listed(map(cells.name, found)),
        )
    return found[0]


def nests(column: pd.Series, groups: IntArray) -> bool:
    """Tell whether nearly every value lies within one group."""
    spans = pd.Series(groups).groupby(pd.factorize(column)[0]).nunique().drop(-1, errors="ignore")
    return bool((spans == 1).mean() >= UNIQUE)


def _shared_contents(cells: Cells, place: int) -> IntArray:
    """Number the rows that have one long text or image, whatever else they have; others get -1."""
    codes = pd.factorize(cells.contents(place))[0]
    if codes.max() < len(codes) / MOST_ROWS_A_TEXT:
        return np.full(len(codes), -1)
    return np.where(cells.is_long_or_image(place), codes, -1)


def _joined(subjects: IntArray, shared: IntArray) -> IntArray:
    """Join the subjects whose rows have the same number in `shared`, where -1 is none."""
    rows = np.flatnonzero(shared >= 0)
    pairs = np.array([subjects[rows], subjects[rows[first_rows(shared[rows])]]])
    return components(len(subjects), pairs)[subjects]
