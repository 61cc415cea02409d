"""Rows of totals and subtotals, which an exported table has among its cases."""

import numpy as np
import pandas as pd

from sureness._core.leaks.cells import Cells, some_strings
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, spread

TOTAL_WORDS = (
    r"(grand |sub[- ]?)?total(s|e|es)?|(zwischen)?summe|sum(ma)?|gesamt(summe|ergebnis)?"
    r"|(sub)?totaal|sous-total|итого|[合小][计計]"
)
_MENTIONS_A_TOTAL = rf"(?i)(?:^|\W)(?:{TOTAL_WORDS.replace('(', '(?:')})(?:\W|$)"
_IS_A_SUBTOTAL = r"(?i)\s*(?:grand total|sub[- ]?total|zwischensumme|sous-total)s?\b.{0,30}"
MOST_COLUMNS = 12
# A sum may differ this much from that of its rounded parts.
TOLERANCE = 1e-3
# Unnamed totals must account for this share of the rows, so that luck can't have made them.
COVERED, FEWEST_PARTS = 0.8, 5


def total_rows(cells: Cells, number: Array | None) -> BoolArray:
    """Mark rows that sum up the rows above or below them. `number` is a numeric label."""
    numeric = cells.numeric[spread(len(cells.numeric), MOST_COLUMNS)]
    columns = [cells.column(place).to_numpy() for place in numeric]
    if number is not None:
        columns.append(number.reshape(len(number), -1)[:, 0])
    values = np.nan_to_num(np.reshape(columns, (-1, len(cells))).T, posinf=0, neginf=0)
    totals = _saying(cells, _IS_A_SUBTOTAL, whole=True)
    totals |= _named_sums(values, totals | _saying(cells, _MENTIONS_A_TOTAL, whole=False))
    for step in (1, -1, 1):  # below their rows, above them, and the grand total that is then left
        rest = np.flatnonzero(~totals)[::step]
        totals[rest[_closing_sums(values[rest])]] = True
    return totals if totals.mean() < 0.5 else np.zeros(len(cells), dtype=bool)


def _saying(cells: Cells, pattern: str, *, whole: bool) -> BoolArray:
    found = np.zeros(len(cells), dtype=bool)
    for place, column in cells.words.items():
        if place not in cells.texts + cells.images and some_strings(column):
            codes, levels = pd.factorize(column)
            words = pd.Series(np.asarray(levels, dtype=object)).astype(str).str
            says = words.fullmatch(pattern) if whole else words.contains(pattern)
            found |= np.append(says.to_numpy(bool), False)[codes]
    return found


def _named_sums(values: FloatArray, named: BoolArray) -> BoolArray:
    """Of the rows that mention a total, mark those that add up: a "total loss" is a case."""
    rows, sums = np.flatnonzero(named), np.zeros(len(named), dtype=bool)
    if not len(rows):
        return sums
    running = np.cumsum(np.where(named[:, np.newaxis], 0, values), axis=0)
    edges = np.vstack([np.zeros(values.shape[1]), running[rows], running[-1]])
    blocks = np.diff(edges, axis=0)
    for parts in (blocks[:-1], blocks[1:], running[-1]):
        sums[rows] |= _equal(values[rows], parts).any(axis=1)
    if not named.all():  # sorting has moved them, but they still tower over the cases
        sums[rows] |= (values[rows] > 2 * np.abs(values[~named]).max(axis=0)).any(axis=1)
    if sums[rows].mean() < 0.5:
        return np.zeros(len(named), dtype=bool)
    return named  # the others sum up subtotals


def _closing_sums(values: FloatArray) -> IntArray:
    """Return the rows that each sum up those since the last such row, if they tile the table."""
    for needed in (2, 1):
        if needed > values.shape[1]:
            continue
        rows: list[int] = []
        start, shown = 0, 0
        while (found := _next_sum(values[start:], needed, 1 if rows else 2)) is not None:
            shown += (found + 1) * _is_beyond_luck(
                values[start : start + found], values[start + found]
            )
            rows.append(start + found)
            start += found + 1
            if len(rows) > 10 and shown < start / 2:
                break
        if shown >= max(COVERED * len(values), FEWEST_PARTS + len(rows)):
            return np.array(rows, dtype=np.intp)
    return np.empty(0, dtype=np.intp)


def _is_beyond_luck(parts: FloatArray, total: FloatArray) -> bool:
    """Mostly zeros, or codes such as -1, 0 and 1, add up by luck, and to no more than a part."""
    is_filled = np.count_nonzero(parts, axis=0) > max(1, len(parts) / 2)
    towers = np.abs(total) > np.abs(parts).max(axis=0)
    return bool((_equal(total, parts.sum(axis=0)) & is_filled & towers).any())


def _next_sum(values: FloatArray, needed: int, fewest_parts: int) -> int | None:
    """Return the first row that is the sum of those before it in `needed` columns."""
    length = 16
    while True:
        window = values[:length]
        matches = _equal(window[1:], np.cumsum(window[:-1], axis=0))
        # Signed values pass their own running sum by luck, so a sum must also be the largest.
        matches &= np.abs(window[1:]) >= np.maximum.accumulate(np.abs(window[:-1]), axis=0)
        found = np.flatnonzero(matches[fewest_parts - 1 :].sum(axis=1) >= needed)
        if len(found):
            return int(found[0]) + fewest_parts
        if length >= len(values):
            return None
        length *= 8


def _equal(totals: FloatArray, sums: FloatArray) -> BoolArray:
    return (np.abs(totals - sums) <= TOLERANCE * np.abs(totals)) & (totals != 0)
