"""Columns that are the label again: under other names, in other units, or by being empty."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import entr
from scipy.stats import rankdata

from sureness._core.leaks.cells import Cells
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, spread

SAMPLE, MOST_SPARSE = 400, 2_000
FEWEST_ROWS = 20
# Each class has a value of its own in this share of its rows. Iris's petals, binned, reach 0.96.
AGREEMENT = 0.98
FILLED = 0.8
# A class of fewer rows may share the value of an honest feature, as the sick share a symptom.
FEWEST_ALIKE = 100
# The share of a column's variance that the label explains. For a number, that is a rounded copy.
SAME_NUMBER = 0.9999
# For classes, a code with noise on it: less of it will do where the codes are the classes' numbers.
# It must also stand alone: no other column is as strong as the last share, as one petal's measure
# is beside the other's, and as in well-parted clusters.
NOISY_CODE, NOISY_NUMBER, STRONG = 0.997, 0.95, 0.8


def restating_columns(cells: Cells, truth: Array, classes: int, *, curves: bool) -> list[int]:
    """Return their places. With `curves`, a rising or falling function of a number is one too."""
    if len(cells) < FEWEST_ROWS:
        return []
    if classes:
        return sorted({*_restating_classes(cells, truth), *_one_hot_label(cells, truth, classes)})
    outputs = truth.reshape(len(truth), -1).T
    return sorted({place for y in outputs for place in _restating_number(cells, y, curves)})


def _restating_number(cells: Cells, y: FloatArray, curves: bool) -> Iterator[int]:
    rows = spread(len(cells), SAMPLE)
    places, sample = cells.sample(rows, MOST_SPARSE)
    # One pass over a sample leaves few columns to be examined in full.
    for place in places[_same_number(sample, y[rows], curves, 0.99)].tolist():
        column = cells.column(place).to_numpy()[:, np.newaxis]
        if _same_number(column, y, curves, SAME_NUMBER)[0]:
            yield place


def _same_number(columns: FloatArray, y: FloatArray, curves: bool, level: float) -> BoolArray:
    known = np.isfinite(columns)
    labels = np.where(known, y[:, np.newaxis], np.nan)
    same = _squared_correlations(columns, labels, known) >= level
    if curves:
        whole = known.all()
        ranks = (
            rankdata(v, axis=0, nan_policy="propagate" if whole else "omit")
            for v in (np.where(known, columns, np.nan), labels[:, :1] if whole else labels)
        )
        same |= _squared_correlations(next(ranks), next(ranks), known) >= level
    return same & (known.sum(axis=0) >= max(FEWEST_ROWS, len(y) / 2))


def _squared_correlations(a: FloatArray, b: FloatArray, known: BoolArray) -> FloatArray:
    with np.errstate(all="ignore"):
        a, b = (np.where(known, v, 0) for v in (a, b))
        a, b = (np.where(known, v - v.sum(axis=0) / known.sum(axis=0), 0) for v in (a, b))
        return (a * b).sum(axis=0) ** 2 / ((a * a).sum(axis=0) * (b * b).sum(axis=0))


def _restating_classes(cells: Cells, y: IntArray) -> Iterator[int]:
    counts = np.bincount(y)
    # With few rows of a rare class, one of many columns matches it by chance.
    if len(y) * entr(counts / len(y)).sum() < np.log(len(cells.places)) + 10:
        return
    rows = _of_each_class(y)
    places, sample = cells.sample(rows, MOST_SPARSE)
    explained = explained_by_classes(sample, y[rows])
    marks = _may_mark_a_class(sample, y[rows]) if len(counts) == 2 else False
    for place in [*places[marks | (explained > STRONG)], *cells.words]:
        column = cells.column(place)
        if _pair_up(column.iloc[rows], y[rows], 0.9) and _pair_up(column, y, AGREEMENT):
            yield int(place)
            explained[places == place] = 0
        elif (len(counts) == 2 and _marks_a_class(column, y)) or (
            place in cells.words and _divides_the_classes(column, y)
        ):
            yield int(place)
    if np.count_nonzero(explained > STRONG) == 1:
        place = int(places[explained.argmax()])
        if _is_noisy_code(cells.column(place), y):
            yield place


def _may_mark_a_class(sample: FloatArray, y: IntArray) -> BoolArray:
    """Mark the columns in which one value of a balanced sample goes with one of its two classes."""
    sample = np.nan_to_num(sample)
    usual = (sample == np.median(sample[y == k], axis=0) for k in (0, 1))
    return np.any([np.abs((u == y[:, np.newaxis]).mean(axis=0) - 0.5) > 0.3 for u in usual], axis=0)


def _marks_a_class(column: pd.Series, y: IntArray) -> bool:
    """Tell a column that is filled in for one class alone, such as a refund or why one left.

    The other class has it empty, or has a filler such as ``Active`` or ``9999-12-31``.
    """
    empty = (column.isna() | (column == "")).to_numpy(bool, na_value=True)
    codes, counts = pd.factorize(column, use_na_sentinel=False)[0], np.bincount(y)
    fillers = [np.bincount(codes[y == k]).argmax() for k in np.flatnonzero(counts >= FEWEST_ALIKE)]
    for filled in (~empty, *(codes != filler for filler in fillers)):
        fewer, more = np.sort(np.bincount(y, filled) / counts)
        if more >= FILLED and fewer <= 0.005:
            return True
    return _pair_up(empty | (column == 0), y, AGREEMENT)


def _divides_the_classes(column: pd.Series, y: IntArray) -> bool:
    """Tell words, such as a status or a code, of which each belongs to one class."""
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    if len(levels) > len(y) / FEWEST_ROWS:
        return False
    table = np.zeros((y.max() + 1, len(levels)))
    np.add.at(table, (y, codes), 1)
    agreeing = table * (table == table.max(axis=0))
    return bool(
        (agreeing.sum(axis=1) >= 0.995 * table.sum(axis=1)).all() and agreeing.sum() <= len(y)
    )


def _is_noisy_code(column: pd.Series, y: IntArray) -> bool:
    means = column.groupby(y).mean().to_numpy()
    if column.nunique() <= max(len(means), len(y) / 20):  # it marks some classes only
        return False
    numbers = np.abs(means - np.round(means[0]) - np.arange(len(means))).max() < 0.05
    explained = explained_by_classes(column.to_numpy()[:, np.newaxis], y)[0]
    return bool(explained >= (NOISY_NUMBER if numbers else NOISY_CODE))


def _one_hot_label(cells: Cells, y: IntArray, classes: int) -> list[int]:
    """One column may mark a class by right, as milk does mammals. One for each is the label."""
    rows, marks = _of_each_class(y), {}
    places, sample = cells.sample(rows, MOST_SPARSE)
    binary = ((sample == 0) | (sample == 1)).all(axis=0)
    if classes < 3 or np.count_nonzero(binary) < classes - 1:
        return []
    marked = y[rows][sample.argmax(axis=0)]
    for at in np.flatnonzero(binary & (sample == (y[rows, np.newaxis] == marked)).all(axis=0)):
        if (cells.column(places[at]) == (y == marked[at])).all():
            marks[int(places[at])] = marked[at]
    return list(marks) if len(set(marks.values())) >= classes - 1 else []


def _of_each_class(y: IntArray) -> IntArray:
    """Return a sample in which rare classes count as much as common ones."""
    order, counts = y.argsort(kind="stable"), np.bincount(y)
    each = max(SAMPLE // len(counts), 4)
    starts = np.cumsum(counts) - counts
    return np.concatenate([order[a + spread(n, each)] for a, n in zip(starts, counts, strict=True)])


def explained_by_classes(columns: FloatArray, y: IntArray) -> FloatArray:
    """Return each column's correlation ratio, squared and adjusted for the number of classes."""
    frame = pd.DataFrame(np.where(np.isfinite(columns), columns, np.nan))
    means = frame.groupby(y).mean()
    within = np.nansum((frame - means.loc[y].to_numpy()).to_numpy() ** 2, axis=0)
    freedom = (frame.count() - means.count()).to_numpy()
    with np.errstate(all="ignore"):
        explained = 1 - within / freedom / frame.var().to_numpy()
    return np.where(np.isfinite(explained), explained, 0)


def _pair_up(column: pd.Series, y: IntArray, share: float) -> bool:
    """Tell whether each class has a value of its own in this share of the rows that have one."""
    codes, levels = pd.factorize(column)
    known = codes >= 0
    if not 1 < len(levels) <= 2 * (y.max() + 1) or known.mean() < 0.5:
        return False
    table = np.bincount(
        y[known] * len(levels) + codes[known], minlength=(y.max() + 1) * len(levels)
    )
    table = table.reshape(-1, len(levels))
    table = table[table.any(axis=1)]
    pure = table.max(axis=1) >= share * table.sum(axis=1)
    return bool(pure.all() and 1 < len(set(table.argmax(axis=1))) == len(table))
