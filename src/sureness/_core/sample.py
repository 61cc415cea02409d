"""What a result remembers of the data: its description, and a capped sample for drawing."""

from dataclasses import asdict, dataclass, field
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from sureness._core.containers import as_texts, column_kinds, date_columns, named_columns, take
from sureness._core.errors import refusal
from sureness._core.problem import Problem
from sureness._core.recipe import KINDS, Kind
from sureness._core.reprs import short_repr
from sureness._core.rows import FloatArray, IntArray
from sureness._core.text import counted

REST = "(other)"  # the categories that a sample has merged
SAMPLE_ROWS = 2_000
SAMPLE_COLUMNS = 150
SAMPLE_CATEGORIES = 50
_FILE_SAMPLE = "sureness.file_sample"


@dataclass(frozen=True, kw_only=True)
class FileSample:
    """A random `rows` of a file's `file_rows`. The reader's limits allow about `most_rows`.

    Of the file's other rows that have a label, `verify` and `suggest` read so many `extra_rows`,
    and leave so many `unread_labels`.
    """

    rows: int
    file_rows: int
    most_rows: int
    whole_groups: bool = False
    extra_rows: int = 0
    unread_labels: int = 0

    def mark(self, X: pd.DataFrame) -> None:
        """Note this in the sample's frame, which is all that a verb is given."""
        X.attrs[_FILE_SAMPLE] = asdict(self)

    @classmethod
    def marked_in(cls, X: Any) -> "FileSample | None":
        found = X.attrs.get(_FILE_SAMPLE) if isinstance(X, pd.DataFrame) else None
        return None if found is None else cls(**found)

    @classmethod
    def check_options(cls, X: Any, sampling: str | None, time: Any, **money: Any) -> None:
        """Refuse what would take a sample for all the rows that the user has."""
        if (sample := cls.marked_in(X)) is None:
            return
        for name in (name for name, value in money.items() if value is not None):
            template = f"`--{name}|{name}` is for rows past the file's, and only {{s}} were read."
            raise refusal(f"{template} Leave it out.", s=sample)
        if sampling == "file" or time is not None:
            option = "`--sampling file`" if time is None else "`--time|time`"
            raise refusal(
                option + " needs the file's first or newest rows, and these are {s}.", s=sample
            )

    def __str__(self) -> str:
        how = ", in whole groups" * self.whole_groups
        if self.extra_rows:
            how += f", and {counted(self.extra_rows, 'other')} with a label"
        return f"a random {self.rows:,} of the file's {self.file_rows:,} rows{how}"


@dataclass(frozen=True)
class SampleBounds:
    """A sample has the `rows` whose random numbers are below this, and the `labelled` likewise."""

    rows: float = 1
    labelled: float = 1


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    """The data as it was understood. `source` and `notes` come from the file reader."""

    rows: int
    label: str
    task: str
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    classes: dict[str, int] = field(default_factory=dict)
    test_rows: int | None = None
    source: str | None = None
    notes: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    # Where the images' paths start from.
    image_folder: str | None = None
    # What would have leaked: columns, and the numbers of rows of X that `rows` doesn't count.
    left_out: tuple[str, ...] = ()
    copies: int = 0
    totals: int = 0
    # The column by which rows were found to be of one subject, and kept together.
    subjects: str | None = None
    # None unless the rows are only a sample of their file's.
    file_sample: FileSample | None = None

    @classmethod
    def of(cls, problem: Problem) -> "DataSummary":
        left_out = tuple(problem.left_out.columns.values())
        numeric, categorical, dates = feature_names(problem.rows.X, left_out)
        return cls(
            rows=len(problem.rows),
            label=problem.label,
            task=problem.task,
            numeric=numeric,
            categorical=categorical,
            dates=dates,
            classes=problem.class_counts,
            test_rows=None if problem.test is None else len(problem.test),
            left_out=left_out,
            copies=problem.left_out.copies,
            totals=problem.left_out.totals,
            subjects=problem.left_out.subject_column if problem.left_out.guessed_groups else None,
            file_sample=FileSample.marked_in(problem.rows.X),
        )

    @property
    def given_rows(self) -> int:
        """The number of rows in X, which a result's positions count."""
        return self.rows + self.copies + self.totals

    @property
    def rows_at_hand(self) -> int:
        """`rows`, or about how many a sampled file has at least, without its copies and gaps.

        The fewest cases that give the sample its copies are equally often repeated.
        """
        if (sample := self.file_sample) is None:
            return self.rows
        share = sample.rows / sample.file_rows
        usable = (self.rows + self.copies) / share
        if not self.copies:
            return round(usable)

        def surplus(cases: float) -> float:
            return float(cases * (1 - (1 - share) ** (usable / cases))) - self.rows

        return round(brentq(surplus, self.rows, usable))

    @property
    def kinds(self) -> dict[str, Kind]:
        """What each feature column holds."""
        names = self.numeric, self.categorical, self.dates, self.text, self.images
        return {name: kind for kind, each in zip(KINDS, names, strict=True) for name in each}

    @property
    def attributes(self) -> int:
        """The number of feature columns, before any encoding."""
        return sum(map(len, (self.numeric, self.categorical, self.dates, self.text, self.images)))


def feature_names(X: Any, left_out: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the names of the numeric columns, the categorical ones and the dates."""
    (numeric, others), dates = column_kinds(X), date_columns(X)
    kinds = numeric, [name for name in others if name not in dates], dates
    return [tuple(name for name in names if name not in left_out) for names in kinds]


@dataclass(frozen=True, kw_only=True, eq=False)
class Column:
    """One column of a sample. With `categories`, values index them. NaN is missing."""

    name: str
    values: FloatArray
    categories: tuple[str, ...] | None = None

    __repr__ = short_repr


@dataclass(frozen=True, kw_only=True, eq=False)
class RowSample:
    """Some rows in the user's units, so that a report needs no data file.

    `positions` ascend. `drawn` marks the rows of a uniform draw; the others were added because
    the result singles them out, so they are no fair picture of the data. `names` are the rows' in
    every message: a frame's index, or the numbers in a file. Where those are whole numbers that
    mostly count up, `jumps` has each position at which they don't, and its number.
    """

    positions: IntArray
    drawn: np.ndarray
    columns: tuple[Column, ...]
    label: Column
    names: tuple[str, ...]
    jumps: IntArray | None

    __repr__ = short_repr

    def name_of(self, position: int) -> str | None:
        """Return the name of any row of the data, if it is known."""
        if self.jumps is not None:
            start, number = self.jumps[np.searchsorted(self.jumps[:, 0], position, "right") - 1]
            return str(int(number) + int(position - start))
        return dict(zip(self.positions.tolist(), self.names, strict=False)).get(position)

    @classmethod
    def of(cls, problem: Problem, featured: IntArray | None = None) -> "RowSample":
        """Sample the data, filling up to half the sample with the rows of X at `featured`."""
        featured = None if featured is None else problem.own(featured)
        rows, rng = problem.rows, np.random.default_rng(0)
        positions = drawn = np.arange(len(rows))
        if len(rows) > SAMPLE_ROWS:
            extra = rng.permutation(drawn[:0] if featured is None else featured)[: SAMPLE_ROWS // 2]
            drawn = rng.choice(len(rows), SAMPLE_ROWS - len(extra), replace=False)
            positions = np.union1d(drawn, extra)
        truth = rows.truth[positions].reshape(len(positions), -1)[:, 0].astype(np.float64)
        classes = None if rows.classes is None else tuple(problem.class_counts)
        columns = starmap(_column, named_columns(take(rows.X, positions), SAMPLE_COLUMNS))
        return cls(
            positions=problem.given(positions),
            drawn=np.isin(positions, drawn),
            columns=tuple(c for c in columns if c.name not in problem.left_out.columns.values()),
            label=Column(name=problem.label, values=truth, categories=classes),
            names=problem.row_names(positions),
            jumps=_jumps(problem),
        )


def _jumps(problem: Problem) -> IntArray | None:
    X, positions = problem.rows.X, problem.given(np.arange(len(problem.rows)))
    has_index = isinstance(X, pd.DataFrame | pd.Series) and not problem.left_out.named_by_position
    numbers = X.index.to_numpy() if has_index else positions
    if numbers.dtype.kind != "i":
        return None
    starts = np.flatnonzero(np.r_[True, np.diff(numbers) != np.diff(positions)])
    if len(starts) > SAMPLE_ROWS:
        return None
    return np.column_stack([positions[starts], numbers[starts]])


def _column(name: object, values: Any) -> Column:
    if values.dtype.kind == "M":  # as a year with a fraction
        dates = pd.Series(values).dt
        values = dates.year + (dates.day_of_year - 1) / 365.25
    if values.dtype.kind in "biuf":
        if isinstance(values, pd.Series):
            values = values.to_numpy(np.float64, na_value=np.nan)
        return Column(name=str(name), values=values.astype(np.float64))
    texts = as_texts(values)
    common = texts.value_counts().index[:SAMPLE_CATEGORIES].sort_values()
    codes = common.get_indexer(texts).astype(np.float64)
    categories = tuple(common)
    if ((codes < 0) & texts.notna()).any():
        categories += (REST,)
    codes[codes < 0] = len(common)
    codes[texts.isna().to_numpy()] = np.nan
    return Column(name=str(name), values=codes, categories=categories)
