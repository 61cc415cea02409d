"""The few labels, cells or errors that stand so far from all others that they may be slips."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sureness._core.containers import named_columns
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._core.summary import Summary
from sureness._core.text import counted, in_a_row

EXTREME_CELLS, EXTREME_LABELS, EXTREME_ERRORS = "extreme-cells", "extreme-labels", "extreme-errors"
# Tuned on real tables, of which those of `benchmarks.slips` guided the rule. A table has many
# columns to raise a false alarm, so cells need a wider gap.
GAP, CELLS_GAP, SHARE_OF_SQUARES = 3, 8, 0.2
# A convention: a class's error is bounded, so cells sway it only if they dwarf their column.
DWARFING_SHARE = 0.95
# A convention: 99 and -999 so often stand for a missing value that a narrow gap will do.
_NINES, NINES_GAP = re.compile(r"-?99+"), 1.5
# Conventions: extremes are at most this share of all, and so many others show what is usual.
MOST_EXTREME, FEWEST_USUAL = 0.1, 10
# A convention: errors that hold less of a score's loss don't sway it.
SHARE_OF_LOSS = 0.05
# These only bound the work and the words.
MOST_ROWS, MOST_COLUMNS, MOST_NAMED = 50_000, 200, 3

# A kind of rows, as "test " is. The reader's flags don't reach a campaign's answers.
ANSWERED = "answered "

RowNames = Callable[[IntArray], Sequence[str]]


def far_values(values: FloatArray, gap: float = GAP, share: float = SHARE_OF_SQUARES) -> IntArray:
    """Return the positions of the extreme ones, the farthest from the median first."""
    if not len(known := np.flatnonzero(np.isfinite(values))):
        return known
    distances = np.abs(values[known] - np.median(values[known]))
    if not _NINES.fullmatch(f"{values[known[distances.argmax()]]:.15g}"):
        return known[_past_a_gap(distances, gap, share)]
    codes = int(np.count_nonzero(distances == distances.max()))  # which may be many
    return known[_past_a_gap(distances, NINES_GAP, share, codes)]


def far_labels(values: FloatArray) -> IntArray:
    """Add a -99 or -999 that is the only negative value, which its sign sets apart."""
    far, negative = far_values(values), np.flatnonzero(values < 0)
    codes = np.unique(values[negative])
    is_code = len(codes) == 1 and _NINES.fullmatch(f"{codes[0]:.15g}")
    return pd.unique(np.append(far, negative)) if is_code else far


def extreme_rows(rows: Rows) -> IntArray:
    if rows.classes is not None:
        return np.empty(0, np.intp)
    return far_labels(rows.truth.reshape(len(rows), -1)[:, 0].astype(np.float64))


def far_errors(errors: FloatArray, losses: FloatArray) -> IntArray:
    """Return the positions of the extreme absolute errors, given what each costs the score."""
    far = _past_a_gap(errors, GAP, SHARE_OF_SQUARES)
    return far if losses[far].sum() > SHARE_OF_LOSS * losses.sum() else far[:0]


def _past_a_gap(distances: FloatArray, gap: float, share: float, most: int = 0) -> IntArray:
    """A long tail thins out by degrees, where slips and codes leave a gap below them (Dixon, 1950).

    Unlike a distance in standard deviations, it isn't masked when there are many of them.
    """
    spare = int(np.count_nonzero(distances)) - FEWEST_USUAL
    if (most := min(max(2, most, int(MOST_EXTREME * len(distances))), spare)) < 1:
        return np.empty(0, np.intp)
    top = np.argpartition(-distances, most)[: most + 1]
    top = top[np.lexsort((top, -distances[top]))]
    with np.errstate(all="ignore"):
        squares = np.square(distances / distances[top[0]], dtype=float)
    weigh = np.cumsum(squares[top[:-1]]) > share * squares.sum()
    gaps = np.flatnonzero(weigh & (distances[top[:-1]] / gap > distances[top[1:]]))
    return top[: gaps.max(initial=-1) + 1]


def extreme_labels(
    label: str, values: Array, far: IntArray, names: RowNames, kind: str = ""
) -> Iterator[Notice]:
    if len(far):
        yield _of_a_column(EXTREME_LABELS, label, np.ravel(values[far[0]])[0], far, names, kind)


def extreme_errors(far: IntArray, row_names: RowNames, kind: str = "") -> Iterator[Notice]:
    if len(far):
        template = "Much of a model's error lies in {kind}{rows}. Look for a slip there."
        yield Notice.of(EXTREME_ERRORS, template, kind=kind, rows=_named_rows(far, row_names))


def extreme_cells(rows: Rows, row_names: RowNames) -> Iterator[Notice]:
    """Two such slips hide each other from the errors, since each teaches a model to ignore both."""
    if len(rows) > MOST_ROWS or math.prod(getattr(rows.X, "shape", ())[1:]) > MOST_COLUMNS:
        return
    found, share = [], SHARE_OF_SQUARES if rows.classes is None else DWARFING_SHARE
    for name, cells in named_columns(rows.X, MOST_COLUMNS):
        if cells.dtype.kind in "iuf":
            values = pd.Series(cells).to_numpy(float, na_value=np.nan)
            if len(far := far_values(values, CELLS_GAP, share)):
                found.append(_of_a_column(EXTREME_CELLS, str(name), values[far[0]], far, row_names))
    yield from found[:MOST_NAMED]


def _of_a_column(
    code: str, name: str, value: float, far: IntArray, names: RowNames, kind: str = ""
) -> Notice:
    flag = "[ (`--missing`)]" * (kind != ANSWERED)
    return Notice.of(
        code,
        "{column} is extreme in {kind}{rows}, where it reaches {value}. Look for a slip there, or "
        f"a code for a missing value{flag}.",
        kind=kind,
        column=repr(name),
        rows=_named_rows(far, names),
        value=FromRows(f"{value:.10g}"),
    )


def _named_rows(far: IntArray, row_names: RowNames) -> FromRows:
    rest = [counted(len(far) - MOST_NAMED, "other")] * (len(far) > MOST_NAMED)
    return FromRows(f"row{'s' * (len(far) > 1)} {in_a_row([*row_names(far[:MOST_NAMED]), *rest])}")


def name_slips(notices: Iterable[Notice]) -> bool:
    return any(each.code in (EXTREME_CELLS, EXTREME_LABELS, EXTREME_ERRORS) for each in notices)


def with_slips_first(summary: Summary) -> Summary:
    """Any figure may rest on one mistyped number, which is cheaper to mend than to outweigh."""
    first = "First check the rows that the warning names, since a slip there changes what follows."
    return replace(
        summary,
        headline=f"{first} {summary.headline}",
        next_step=f"Mend any slip, and ask again. {summary.next_step}".strip(),
    )
