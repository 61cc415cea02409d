"""Equal rows: accidents, or natural repeats that new rows will have too.

A repeat is natural if chance explains it, as among a few yes/no columns. Chance is estimated twice.
The columns' own frequencies give it where they are independent. Where they are not, rows that
collide by chance come with many that differ in one column only, and those give it.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import pdtrc

from sureness._core.containers import feature_hashes
from sureness._core.leaks.cells import MANY_VALUES, Cells
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray

MOST_BLOCKS = 32
# Rows are judged in bands of their expected collisions. Above the last, they show no accident.
BANDS = (1e-6, 1e-3, 0.03, 0.3)
# A band's repeats are accidents if they are this many times the expected ones, beyond doubt.
# Chosen so that Iris, WBC and Adult without its sampling weight keep theirs.
EXCESS, RISK = 4, 0.01
# Where this share of a band is copied, so are rows that might also have repeated by chance.
WIDESPREAD = 0.05
# Where natural repeats are this share of all rows, the rows are levels of a category, such as a
# menu's items. The others are then its rare levels, and thinning them would change the mix.
MOSTLY_NATURAL = 0.5
# Among more rows than this, a single pair moves no score, and is left alone.
FEWEST_FOR_A_PAIR = 100


def row_patterns(cells: Cells) -> IntArray:
    """Number the rows from 0 in order of appearance, equal ones alike."""
    keys = [_hashes(cells.contents(place)) for place in cells.words]
    if len(cells.numeric):
        keys.append(feature_hashes(cells.numbers))
    return pd.factorize(_mixed(np.array(keys)).sum(axis=0))[0]


def case_numbers(patterns: IntArray, truth: Array | None) -> IntArray:
    """Number the rows by their pattern and label together."""
    if truth is None:
        return pd.factorize(patterns)[0]
    labels = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(truth), index=False))[0]
    return pd.factorize(patterns * (labels.max() + 1) + labels)[0]


def accidental_patterns(cells: Cells, patterns: IntArray) -> BoolArray:
    """Return, for each pattern, whether it repeats where chance can't explain that."""
    counts = np.bincount(patterns)
    if counts.max() == 1 or len(counts) < MANY_VALUES:  # so few rows are the levels of a category
        return np.zeros(len(counts), dtype=bool)
    distinct = cells.take(first_of_each(patterns))
    independent, dependent = expected_collisions(distinct, counts)
    expected, bands = np.maximum(independent, dependent), np.searchsorted(BANDS, independent)
    repeated = counts > 1
    repeated &= ~(_are_blank(distinct) & (counts > 2))
    least_natural = 0.0
    for band, limit in enumerate(BANDS):
        inside = bands == band
        # A pair is one repeated pattern, and is expected by both of its rows.
        by_chance = EXCESS * -np.expm1(-expected[inside]).sum() / 2
        seen = np.count_nonzero(repeated & inside & (expected < BANDS[-1]))
        if seen > by_chance and pdtrc(seen - 1, by_chance) < RISK:
            least_natural = max(least_natural, 1 if seen >= WIDESPREAD * inside.sum() else limit)
    accidental = repeated & (expected < least_natural)
    lone_pair = counts[accidental].sum() == 2 and len(counts) > FEWEST_FOR_A_PAIR
    are_levels = (counts[repeated & ~accidental] - 1).sum() > MOSTLY_NATURAL * counts.sum()
    return accidental & (not lone_pair and not are_levels)


def first_of_each(codes: IntArray) -> IntArray:
    """Return the ascending positions at which a code first appears."""
    return np.flatnonzero(~pd.Index(codes).duplicated())


def first_rows(codes: IntArray) -> IntArray:
    """Return the position of the first row that has each row's code."""
    return first_of_each(codes)[pd.factorize(codes)[0]]


def expected_collisions(distinct: Cells, counts: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return how many other rows should equal each, by both estimates."""
    keys = _mixed(block_hashes(distinct))
    others, whole = np.maximum(counts.sum() - counts, 1), keys.sum(axis=0)
    independent, dependent = others.astype(float), np.zeros(len(counts))
    unique = [distinct.is_long_or_image(place) for place in distinct.words]
    for block, key in enumerate(keys):
        # A row's own copies must not make its values look common. Among few values, they are.
        own = counts if len(pd.unique(key)) < MANY_VALUES else 0.5
        share = np.minimum((_rows_sharing(key, counts) + own) / others, 0.95)
        if block < len(unique):
            # An equal long text is no chance, unless it is one that many different rows have.
            share = np.where(unique[block] & (share * others < 1), 1e-12, share)
        independent *= share
        dependent = np.maximum(dependent, _rows_sharing(whole - key, counts) * share / (1 - share))
    return independent, dependent


def _rows_sharing(keys: Array, counts: IntArray) -> FloatArray:
    codes = pd.factorize(keys)[0]
    return np.bincount(codes, counts)[codes] - counts


def block_hashes(cells: Cells) -> Array:
    """Hash each column of words, then each of numbers or, of many, blocks of neighbouring ones."""
    edges = np.linspace(0, len(cells.numeric), min(len(cells.numeric), MOST_BLOCKS) + 1).astype(int)
    return np.array(
        [_hashes(column) for column in cells.words.values()]
        + [feature_hashes(cells.numbers[:, a:b]) for a, b in pairwise(edges)]
    )


def _hashes(column: pd.Series) -> Array:
    return pd.util.hash_pandas_object(column, index=False).to_numpy()


def _mixed(keys: Array) -> Array:
    """Make each line's hashes its own, so that a sum over lines depends on their order."""
    lines = np.arange(len(keys), dtype=np.uint64)[:, np.newaxis]
    return pd.util.hash_array((keys + lines).ravel()).reshape(keys.shape)


def _are_blank(cells: Cells) -> BoolArray:
    """Tell the record of "nothing found": each cell is missing, zero or its column's least."""
    blank, numbers = np.ones(len(cells), dtype=bool), cells.numbers
    if sparse.issparse(numbers):
        blank = np.diff(numbers.indptr) == 0
    elif len(cells.numeric):
        blank = ~((numbers > np.fmin.reduce(numbers, axis=0)) & (numbers != 0)).any(axis=1)
    for column in cells.words.values():
        blank &= (column.isna() | (column == "")).to_numpy(bool, na_value=True)
    return blank
