"""A problem's rows without the leaks that a screening finds in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.checks import is_count
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import is_pairwise
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.screening import Leaks, Screening, find_leaks
from sureness._core.leaks.wording import leak_notices
from sureness._core.notices import Notice
from sureness._core.rows import Array, IntArray, Rows
from sureness._core.text import listed, suggestion

# With less of a test set left than this, it was not meant to hold new cases.
LEAST_TEST_SHARE = 0.1


@dataclass(frozen=True, kw_only=True, eq=False)
class LeftOut:
    """`kept` and `kept_test` are the rows that stay, or None for all. `columns` are by place."""

    kept: IntArray | None = None
    kept_test: IntArray | None = None
    columns: Mapping[int, str] = field(default_factory=dict)
    copies: int = 0
    totals: int = 0
    guessed_groups: bool = False
    # What the guessed groups go by: a column's name, or else whether they are blocks of a series.
    subject_column: str | None = None
    in_blocks: bool = False
    named_by_position: bool = False
    # A running id falls down the file.
    newest_first: bool = False
    notices: tuple[Notice, ...] = ()


class Given(Protocol):
    @property
    def rows(self) -> Rows: ...
    @property
    def test(self) -> Rows | None: ...
    @property
    def groups(self) -> IntArray | None: ...
    @property
    def label(self) -> str: ...


def without_leaks(
    given: Given, options: Mapping[str, Any], estimators: Sequence[Any]
) -> tuple[Rows, Rows | None, IntArray | None, LeftOut]:
    """Return the rows, the test rows and the groups that are left, and an account of the rest."""
    rows, test, groups = given.rows, given.test, given.groups
    parts, count = [rows] if test is None else [rows, test], len(rows)
    cells, pairwise = Cells.of(*(part.X for part in parts)), any(map(is_pairwise, estimators))
    # A test row is in a group of its own, after the others.
    in_groups = None if groups is None else np.append(groups, np.full(len(cells) - count, count))
    asked = _screening_of(cells, options, in_groups, np.arange(len(cells)) >= count)
    asked = replace(asked, curves=bool(estimators))  # without an estimator, a formula is sought
    if pairwise:  # its columns are rows
        asked = replace(asked, keep=frozenset(cells.places))
    truth = np.concatenate([part.truth for part in parts])
    leaks = find_leaks(cells, truth, 0 if rows.classes is None else len(rows.classes), asked)
    kept, kept_test = (np.flatnonzero(~gone) for gone in np.split(leaks.left_out, [count]))
    if test is not None and len(kept_test) < LEAST_TEST_SHARE * len(test):
        raise _no_new_test_rows(leaks, cells)

    def name(position: int) -> str:
        return containers.row_names(rows.X, np.array([position]))[0]

    left_out = LeftOut(
        kept=kept if len(kept) < count else None,
        kept_test=kept_test if test is not None and len(kept_test) < len(test) else None,
        columns={place: cells.name(place) for place in leaks.columns},
        copies=int(leaks.copies[:count].sum()),
        totals=int(leaks.totals[:count].sum()),
        guessed_groups=leaks.grouped,
        subject_column=None if leaks.subject_column is None else cells.name(leaks.subject_column),
        in_blocks=leaks.block_rows is not None,
        named_by_position=not isinstance(rows.X, pd.DataFrame | pd.Series),
        newest_first=any(_falls(cells.column(place)[:count]) for place in leaks.identifiers),
        notices=tuple(leak_notices(leaks, cells, given.label, count, name)),
    )
    classes = None if rows.classes is None else np.unique(rows.truth[kept])
    against = left_out.kept if pairwise else None
    rows = _left(rows, left_out.kept, leaks.columns, classes, against)
    test = test and _left(test, left_out.kept_test, leaks.columns, classes, against)
    groups = leaks.subjects if leaks.grouped else groups
    if groups is not None and (leaks.grouped or left_out.kept is not None):
        groups = pd.factorize(groups[kept])[0]
        if not groups.any():
            raise refusal(
                "Without copies, all rows are of one subject or group, and none is left to test "
                "on. To count every row, give `--keep-rows|keep_rows=True`."
            )
    return rows, test, groups, left_out


def leaks_without_labels(
    X: Any, options: Mapping[str, Any], said: Array | None = None, classes: int = 0
) -> Leaks:
    """Given predictions stand in for the labels: equal rows for which they differ are no copies."""
    cells = Cells.of(X)
    return find_leaks(cells, said, classes, _screening_of(cells, options))


def leaks_with_test(X: Any, X_test: Any, options: Mapping[str, Any]) -> Leaks:
    """Return what shows without labels among the rows of both, those of X first."""
    cells = Cells.of(X, X_test)
    tested = np.arange(len(cells)) >= containers.length(X)
    return find_leaks(cells, None, 0, _screening_of(cells, options, tested=tested))


def left_out_columns(
    X: Any,
    at: IntArray,
    known: Rows | None,
    leaks: Leaks,
    options: Mapping[str, Any],
    label: str,
    by_position: bool,
) -> LeftOut:
    """Add to `leaks_without_labels` the columns that the rows `at`, once `known`, give away."""
    cells = Cells.of(X)
    if known is not None:
        asked = replace(_screening_of(cells, options), keep_rows=True)
        classes = 0 if known.classes is None else len(known.classes)
        shown = find_leaks(cells.take(at), known.truth, classes, asked)
        ids = tuple(sorted({*leaks.identifiers, *shown.identifiers}))
        leaks = replace(leaks, restating=shown.restating, identifiers=ids)

    def name(position: int) -> str:
        return str(position) if by_position else containers.row_names(X, np.array([position]))[0]

    return LeftOut(
        columns={place: cells.name(place) for place in leaks.columns},
        named_by_position=by_position,
        notices=tuple(leak_notices(leaks, cells, label, len(cells), name)),
    )


def _screening_of(
    cells: Cells, options: Mapping[str, Any], groups: IntArray | None = None, tested: Any = None
) -> Screening:
    """Return what a verb's shared options ask of a screening."""
    preprocess = options.get("preprocess")
    each = preprocess.values() if isinstance(preprocess, Mapping) else [preprocess]
    return Screening(
        keep=frozenset(_places(options.get("keep"), cells)),
        keep_rows=bool(options.get("keep_rows")),
        groups=groups,
        tested=tested,
        in_time=options.get("time") is not None,
        # The reader's encoder has the images as vectors, in which a resaved one is a near copy.
        images=next(filter(None, (getattr(one, "vectors", None) for one in each)), {}),
    )


def _falls(ids: pd.Series) -> bool:
    return ids.dtype.kind == "f" and bool((ids.diff() < 0).mean() > 0.9)


def _places(keep: Any, cells: Cells) -> Iterable[int]:
    by_name = {cells.name(place): place for place in cells.places} if keep is not None else {}
    for column in [keep] if isinstance(keep, str) or is_count(keep) else keep or ():
        if str(column) in by_name:
            yield by_name[str(column)]
        elif is_count(column) and 0 <= column < len(by_name):
            yield int(column)
        else:
            raise InputError(
                f"keep names {column!r}, which X lacks.{suggestion(str(column), by_name)} Its "
                f"columns are {listed(by_name)}."
            )


def _left(
    rows: Rows, kept: IntArray | None, columns: Sequence[int], classes: Array | None, against: Any
) -> Rows:
    if kept is not None:
        rows = rows.take(kept)
        rows = rows.with_features(rows.features())
    if classes is not None and rows.classes is not None and len(classes) < len(rows.classes):
        if len(lost := np.setdiff1d(rows.truth, classes)):
            raise InputError(
                f"The test labels {listed(rows.classes[lost])} occur in the training rows only on "
                "copies of other rows. Mend those labels, or drop those test rows."
            )
        rows = replace(rows, truth=classes.searchsorted(rows.truth), classes=rows.classes[classes])
    rows = rows.against(against)
    return rows.with_features(containers.blanked(rows.X, columns)) if columns else rows


def _no_new_test_rows(leaks: Leaks, cells: Cells) -> InputError:
    if leaks.subject_column is not None:
        return refusal(
            "By {column}, nearly all test rows are of subjects that are trained on, so they can't "
            "show the score on new ones. Test on other subjects or, if new rows will be of these "
            "same ones, name the column in `--keep|keep`. If it only numbers each file's rows, "
            "leave it out[ with `--drop`].",
            column=repr(cells.name(leaks.subject_column)),
        )
    return refusal(
        "Nearly all test rows repeat training rows, so they can't show the score on new data. Give "
        "other test rows, or none. To score them anyway, give `--keep-rows|keep_rows=True`."
    )
