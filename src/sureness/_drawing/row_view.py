"""A result's sample of rows, grouped by class, with the subset and the pool told apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from sureness._core.result import Result
from sureness._core.rows import BoolArray, FloatArray, IntArray
from sureness._core.sample import REST, Column, RowSample
from sureness._drawing.axes import as_numbers
from sureness._drawing.boxes import Box, Side
from sureness._drawing.chart import NothingToDraw, name
from sureness._drawing.colours import DISTINCT, GREY, ORDERED

MOST_CLASSES = 10
MOST_CATEGORIES = 16
VALUE_GROUPS = 4
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
OTHERS = "(all others)"  # the categories that a figure merges
PALE = "pale ones are the rest of the pool."


@dataclass(frozen=True, kw_only=True)
class Focus:
    """The rows that a result singles out, by position. A `pool` of None is all rows."""

    subset: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    pool: IntArray | None = None
    name: str = "Subset"
    about: str = ""
    boxes: Sequence[Box] = ()
    first_box_decides: bool = False


@dataclass(frozen=True, kw_only=True)
class RowView:
    """The rows to draw. `in_pool` marks a uniform draw of the pool, some of it in the subset.

    `groups` indexes `group_names` and their `colours`: classes, or ranges of a numeric label.
    The first `drawn` rows get a mark, and the others only count. Each stands for `weights` rows.
    """

    positions: IntArray
    columns: tuple[Column, ...]
    label: Column
    groups: IntArray
    group_names: tuple[str, ...]
    colours: tuple[str, ...]
    in_subset: BoolArray
    in_pool: BoolArray
    drawn: int
    weights: FloatArray
    note: str

    @property
    def colours_by_name(self) -> dict[str, str]:
        return dict(zip(self.group_names, self.colours, strict=True))


def rows_of(result: Result, focus: Focus, most_strong: int | None = None) -> RowView:
    """Return the pool's and the subset's sampled rows, to draw `most_strong` of the latter."""
    sample = result.sample
    if sample is None:
        raise NothingToDraw("This result keeps no row values, so its rows can't be drawn.")
    if not sample.columns:
        raise NothingToDraw("These rows have no columns to draw.")
    in_subset = np.isin(sample.positions, focus.subset)
    in_pool = sample.drawn.astype(bool)
    if focus.pool is not None:
        in_pool &= np.isin(sample.positions, focus.pool)
    known = in_subset | in_pool
    shown = known.copy()
    if most_strong is not None:
        shown[np.random.default_rng(0).permutation(np.flatnonzero(in_subset))[most_strong:]] = False
    rows = np.r_[np.flatnonzero(shown), np.flatnonzero(known & ~shown)]
    label = _cut(sample.label, rows, MOST_CLASSES)
    groups, names = _groups(label)
    others = (result.data.rows if focus.pool is None else len(focus.pool)) - len(focus.subset)
    parts = [
        f"{drawn:,} of the {total:,}{which}"
        for drawn, total, which in (
            ((shown & in_subset).sum(), len(focus.subset), " in strong colour"),
            ((shown & ~in_subset).sum(), others, " pale ones" if len(focus.subset) else ""),
        )
        if drawn < total
    ]
    note = f"Rows are sampled for drawing: {', and '.join(parts)}." if parts else ""
    weights = np.where(
        in_subset,
        len(focus.subset) / max(in_subset.sum(), 1),
        others / max((known & ~in_subset).sum(), 1),
    )
    colours = ORDERED if label.categories is None else DISTINCT
    return RowView(
        positions=sample.positions[rows],
        columns=tuple(_cut(column, rows, MOST_CATEGORIES) for column in sample.columns),
        label=label,
        groups=groups,
        group_names=names,
        # The merged classes may be most rows, and would drown the others.
        colours=tuple(GREY if n == OTHERS else c for n, c in zip(names, colours, strict=False)),
        in_subset=in_subset[rows],
        in_pool=in_pool[rows],
        drawn=int(shown.sum()),
        weights=weights[rows],
        note=note,
    )


def row_name(result: Result, position: int) -> str:
    """Name a row for a figure, as every message does, or else by its position."""
    known = None if result.sample is None else result.sample.name_of(position)
    return f"at position {position}" if known is None else name(known)


def _in_calendar_order(column: Column) -> Column:
    """Order a column that is mostly months or weekdays, whole or short. Other names go last."""
    names = column.categories or ()
    for calendar in (_MONTHS, _WEEKDAYS):
        starts = [f" {text.lower().rstrip('.')}" for text in names]
        places = np.array([f" {calendar}".find(start) if start[3:] else -1 for start in starts])
        if 2 * np.sum(places >= 0) > len(names):
            order, values = np.lexsort([places, places < 0]), column.values.copy()
            known = ~np.isnan(values)
            values[known] = np.argsort(order)[values[known].astype(np.intp)]
            return replace(column, values=values, categories=tuple(names[i] for i in order))
    return column


def _cut(column: Column, rows: IntArray, most: int) -> Column:
    """Keep these rows, and merge the rarest categories until `most` are left."""
    column = _in_calendar_order(column)
    values = np.where(np.isfinite(column.values[rows]), column.values[rows], np.nan)
    if column.categories is None or len(column.categories) <= most:
        return replace(column, values=values)
    known = ~np.isnan(values)
    codes = values[known].astype(np.intp)
    frequency = np.bincount(codes, minlength=len(column.categories))
    if column.categories[-1] == REST:
        frequency[-1] = -1
    common = np.sort(np.argsort(-frequency, kind="stable")[: most - 1])
    merged = np.full(len(frequency), len(common))
    merged[common] = np.arange(len(common))
    values[known] = merged[codes]
    names = (*(column.categories[i] for i in common), OTHERS)
    return replace(column, values=values, categories=names)


def _groups(label: Column) -> tuple[IntArray, tuple[str, ...]]:
    if label.categories is not None:
        return label.values.astype(np.intp), label.categories
    cuts = np.quantile(label.values, np.arange(1, VALUE_GROUPS) / VALUE_GROUPS, method="lower")
    cuts = np.unique(cuts[cuts < label.values.max()])
    if not len(cuts):
        return np.zeros(len(label.values), dtype=np.intp), (label.name,)
    ends = [f"{cut:,.0f}" if abs(cut) >= 1000 else f"{cut:.4g}" for cut in cuts]
    middle = (f"{low} to {high}" for low, high in pairwise(ends))
    names = (f"{label.name} up to {ends[0]}", *middle, f"over {ends[-1]}")
    return np.searchsorted(cuts, label.values), names


def passing(sample: RowSample, conditions: Iterable[Side]) -> BoolArray:
    """Return which sampled rows pass all the conditions on the columns that the sample has."""
    columns = {column.name: column for column in sample.columns}
    passes = np.ones(len(sample.positions), dtype=bool)
    for condition in (condition for condition in conditions if condition.column in columns):
        values, names = columns[condition.column].values, columns[condition.column].categories
        if condition.categories is None:
            low = -np.inf if condition.low is None else condition.low
            high = np.inf if condition.high is None else condition.high
            inside = (low <= values) & (values <= high)
        elif names is None:
            inside = np.isin(values, as_numbers(condition.categories)) != condition.negated
        else:
            listed = np.flatnonzero(np.isin(names, condition.categories))
            inside = np.isin(values, listed) != condition.negated
        passes &= np.where(np.isnan(values), condition.missing, inside)
    return passes


def encoded(column: Column) -> FloatArray:
    """Return a column as (rows, features). Numbers span 0 to 1, and categories lie 0.5 apart."""
    values = column.values
    if column.categories is not None:
        codes = np.nan_to_num(values, nan=-1)
        return (codes[:, np.newaxis] == np.unique(codes)) / np.sqrt(8)
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return np.zeros((len(values), 1))
    scaled = (values / 2 - known.min() / 2) / (known.max() / 2 - known.min() / 2)
    return np.nan_to_num(scaled, nan=np.nanmedian(scaled))[:, np.newaxis]


def telling_columns(view: RowView, most: int, first: list[str]) -> list[int]:
    """Return the indices of `most` columns: those named `first`, then the best class separators.

    A column counts for less the more it repeats a chosen one, or an image would be shown by a
    dozen neighbouring pixels.
    """
    members = view.groups[:, np.newaxis] == np.unique(view.groups)
    basis = members / np.sqrt(members.sum(axis=0))
    merits, profiles = [], []
    for column in view.columns:
        centred = encoded(column) - encoded(column).mean(axis=0)
        between = (basis.T @ centred) ** 2
        merits.append(between.sum() / max((centred**2).sum(), 1e-12))
        profile = centred[:, between.sum(axis=0).argmax()]
        profiles.append(profile / max(float(np.linalg.norm(profile)), 1e-12))
    overlap = np.abs(np.inner(profiles, profiles))
    index_of = {column.name: i for i, column in enumerate(view.columns)}
    chosen = [index_of[name] for name in first if name in index_of][:most]
    while len(chosen) < most:
        worth = np.multiply(merits, 1 - overlap[chosen].max(axis=0, initial=0))
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return chosen
