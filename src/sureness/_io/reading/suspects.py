"""Columns and rows that read well, but would mislead a study."""

import re

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._io.reading.cells import Distinct
from sureness._io.reading.features import FeatureValues
from sureness._io.reading.labels import Labels
from sureness._io.reading.remarks import Remarks, quoted
from sureness._io.reading.roles import aligned
from sureness._io.reading.sheet import Sheet, spread

_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uid|key)$|^id[\W_]|^(index|idx|row|no\.?|nr\.?|#|unnamed: ?\d+)$"
    r"|(code|row|serial|case)[ _]?(number|no)$)|[a-z](Id|ID)$"
)
_SAMPLE = 300
_FEWEST_ROWS = 20
# Recent decades as spreadsheets count days, and as Unix counts seconds and milliseconds.
_DATE_RANGES = ((32874, 51136), (1e9, 2.2e9), (1e12, 2.2e12))


def warn_of_columns(
    sheet: Sheet, features: dict[str, FeatureValues], labels: Labels, label: str, remarks: Remarks
) -> None:
    """Warn of identifiers, dates written as numbers, and copies of the label."""
    if not features:
        return
    rows = spread(len(labels.values), _SAMPLE)
    # One pass over a sample of all columns leaves few to be examined in full.
    sampled = np.array([_as_numbers(feature[rows]) for feature in features.values()])
    whole = (sampled == np.round(sampled)).all(axis=1)
    distinct = 1 + (np.diff(np.sort(sampled, axis=1), axis=1) > 0).sum(axis=1)
    y = _label_numbers(labels, rows)
    if labels.task == "classification":
        may_copy = distinct <= len(labels.classes)
    else:
        may_copy = _correlations(sampled, y) > 0.999
    for place, (name, feature) in enumerate(features.items()):
        problem = None
        if may_copy[place] and _copies(feature, sampled[place], y, labels):
            problem = "copies the label {label}, so any model will look perfect"
        elif whole[place] and distinct[place] >= min(10, len(rows)):
            leads = sheet.header == "absent" and name == sheet.columns[0].name
            problem = _numbering(name, feature, sampled[place], distinct[place], leads)
        if problem:
            about = f"Column {quoted(name)} of {sheet.source}"
            says = "{column} " + problem + ".[ Leave it out with `--drop`.]"
            remarks.warn("suspect-columns", says, column=about, label=quoted(label))


def warn_of_totals(sheet: Sheet, numbers: list[FloatArray], remarks: Remarks) -> None:
    """Warn of a first or last row that is the sum of the others."""
    columns = [numbers[place] for place in spread(len(numbers), 20)]
    for row in (0, -1):
        sums = sum(_is_total(column, row) for column in columns)
        if sums >= min(2, len(columns)) and sums > 0:
            looks = "Row {row} of {file} looks like a totals row: it is the sum of the others."
            advice = " It is read as data[, so delete it if it is not]."
            remarks.warn("totals", looks + advice, row=sheet.rows[row], file=sheet.source)


def share_of_copies(sheet: Sheet, test: Sheet | None, places: list[int]) -> float:
    """Return the share of rows, or of test rows, whose cells in these columns repeat a row's."""

    def keys(part: Sheet) -> pd.Series:
        cells = {n: Distinct.of(column.cells) for n, column in enumerate(part.columns)}
        hashes = {
            n: pd.util.hash_array(each.values.to_numpy(zero_copy_only=False))[each.codes]
            for n, each in cells.items()
        }
        return pd.util.hash_pandas_object(pd.DataFrame(hashes), index=False)

    own = keys(aligned(sheet, sheet, places))
    try:
        copies = own.duplicated() if test is None else keys(aligned(test, sheet, places)).isin(own)
    except InputError:  # the test file lacks a column that is left out
        return 1.0
    return float(copies.mean())


def _is_total(column: FloatArray, row: int) -> bool:
    if not abs(column[row]) > 0 or abs(column[row]) < np.abs(column[1:-1][:100]).max(initial=0):
        return False
    with np.errstate(all="ignore"):
        is_sum = np.isclose(np.nansum(column), 2 * column[row], rtol=1e-4, atol=0)
    return bool(is_sum and np.count_nonzero(np.nan_to_num(column)) > 4)


def _as_numbers(feature: FeatureValues) -> FloatArray:
    if isinstance(feature, pd.Categorical):
        return np.where(feature.codes < 0, np.nan, feature.codes)
    return feature


def _numbering(
    name: str, feature: FeatureValues, sampled: FloatArray, distinct: int, leads: bool
) -> str | None:
    """Say what a column of whole numbers or codes is, if it is not a measurement."""
    if _IDENTIFIER.search(name):
        return "looks like an identifier[ (if rows share it, see `--groups`)]"
    if isinstance(feature, pd.Categorical) or len(feature) < _FEWEST_ROWS:
        return None
    low, high = sampled.min(), sampled.max()
    if distinct >= 0.9 * len(sampled):
        counts_rows = high - low < 1.2 * len(feature) and len(np.unique(feature)) == len(feature)
        if counts_rows or (leads and low >= 10_000):
            return "looks like an identifier"
    compact = low >= 19000101 and high <= 21001231 and (sampled % 10_000 <= 1231).all()
    if compact or any(first <= low and high <= last for first, last in _DATE_RANGES):
        return "may be dates, written as numbers"
    return None


def _label_numbers(labels: Labels, rows: IntArray | slice) -> Array:
    values = labels.values[rows]
    return np.asarray(values) if labels.task == "regression" else pd.Series(values).factorize()[0]


def _copies(feature: FeatureValues, sampled: FloatArray, sampled_y: Array, labels: Labels) -> bool:
    """Tell whether a column is the label again: renamed, renumbered or in other units."""
    if labels.task == "classification" and not _pair_up(sampled, sampled_y, 0.9):
        return False
    values, y = _as_numbers(feature), _label_numbers(labels, slice(None))
    if np.count_nonzero(~np.isnan(values)) < max(10, len(values) / 2):
        return False
    if labels.task == "regression":
        return bool(_correlations(values[None], y)[0] > 0.99999)
    return _pair_up(values, y, 0.99) and len(np.unique(y[~np.isnan(values)])) > 1


def _pair_up(values: FloatArray, y: IntArray, share: float) -> bool:
    """Tell whether each class has a value of its own in this share of its rows."""
    known = ~np.isnan(values)
    codes, levels = pd.factorize(values[known])
    classes = int(y.max()) + 1
    if not 0 < len(levels) <= 2 * classes:
        return False
    table = np.bincount(y[known] * len(levels) + codes, minlength=classes * len(levels))
    table = table.reshape(classes, -1)
    table = table[table.any(axis=1)]
    pure = table.max(axis=1) >= share * table.sum(axis=1)
    return bool(pure.all() and len(set(table.argmax(axis=1))) == len(table))


def _correlations(columns: FloatArray, y: FloatArray) -> FloatArray:
    """Return each column's absolute correlation with `y` where it is known, or NaN."""
    known = ~np.isnan(columns)
    with np.errstate(all="ignore"):
        a, b = (
            np.where(known, v - (v.sum(axis=1, where=known) / known.sum(axis=1))[:, None], 0)
            for v in (columns, np.broadcast_to(y, columns.shape))
        )
        return np.abs((a * b).sum(axis=1)) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
