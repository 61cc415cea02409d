"""The door: a verb's data, task and score, checked once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.checks import check_choice
from sureness._core.errors import InputError, refusal
from sureness._core.estimators import check_estimator, estimator_task, is_pairwise
from sureness._core.extremes import extreme_cells, extreme_labels, extreme_rows
from sureness._core.labels import TASKS, Label
from sureness._core.leaks.removal import LeftOut, left_out_columns, without_leaks
from sureness._core.leaks.screening import Leaks
from sureness._core.metrics import CALIBRATION_SLOPE, Metric, make_metric, positive_code
from sureness._core.notices import FromRows, Notice
from sureness._core.parts import Parts
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._core.text import listed
from sureness._core.times import Times, split_off_times

NO_CLASS = -1
REGRESSION_STRATA = 10


@dataclass(frozen=True, eq=False)
class Problem:
    """Checked data without its leaks. `test` is a fixed test set; `groups` numbers groups from 0.

    Positions in a problem count its own rows. Those in a result count the user's: see `given`.
    In a `partly_labelled` problem, the `truth` of a row without a label is `NO_CLASS` or NaN.
    """

    rows: Rows
    test: Rows | None
    groups: IntArray | None
    label: str
    metric: Metric
    times: Times | None = None
    left_out: LeftOut = field(default_factory=LeftOut)
    parts: Parts | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        options: Mapping[str, Any] | None = None,
        estimators: Sequence[Any] = (),
        task: str | None = None,
    ) -> "Problem":
        """Check the data and that the estimators suit it, and leave out what leaks.

        `options` are a verb's shared ones. The task is `task`, else the estimators' kind, else
        guessed from `y`.
        """
        options = options or {}
        given = cls.as_given(X, y, options, estimators, task)
        rows, test, groups, left_out = without_leaks(given, options, estimators)
        _check_label(rows, given.label)
        times = given.times
        if times is not None and left_out.kept is not None:
            times = replace(times, values=times.values[left_out.kept])
        if times is not None and times.name is None and left_out.newest_first:
            times = replace(times, values=-times.values)
        metric = given.metric if rows is given.rows else make_metric(options.get("scoring"), rows)
        return cls(rows, test, groups, given.label, metric, times, left_out)

    @classmethod
    def as_given(
        cls,
        X: Any,
        y: Any,
        options: Mapping[str, Any] | None = None,
        estimators: Sequence[Any] = (),
        task: str | None = None,
    ) -> "Problem":
        """Return what `of` does, leaks and all: for rows that a verb has screened before."""
        options = options or {}
        for estimator in estimators:
            check_estimator(estimator, weighted=options.get("sample_weight") is not None)
        tasks = {estimator_task(estimator) for estimator in estimators} - {None}
        if len(tasks) > 1:
            raise InputError("Classifiers and regressors can't be compared on one label.")
        X, times = split_off_times(containers.checked_features(X, "X"), options.get("time"))
        for name in ("test", "groups"):
            if times is not None and options.get(name) is not None:
                raise refusal(
                    "`--time|time` tests on later rows, so it can't be used with "
                    f"`--{name}|{name}`."
                )
        label = Label.of(y)
        _check_length("y", len(label.values), X)
        if len(label.values) < 2:
            raise InputError(f"At least 2 rows are needed; got {len(label.values)}.")
        if any(map(is_pairwise, estimators)):
            _check_pairwise(X, options.get("preprocess"))
        if task is None:
            task = next(iter(tasks), None) or label.guessed_task()
        classes = label.classes() if check_choice("task", task, TASKS) == "classification" else None
        group_names, groups = checked_groups(options.get("groups"), X)
        weight = checked_weights(options.get("sample_weight"), X, "sample_weight")
        rows = _rows(X, label, classes, weight, group_names)
        _check_label(rows, label.name)
        test = options.get("test")
        test_rows = None if test is None else _test_rows(test, X, label, classes)
        metric = make_metric(options.get("scoring"), rows)
        if metric.name == CALIBRATION_SLOPE:
            raise refusal(
                "A slope is best at 1, so it can't be the score. Name it in the target, as in "
                "'roc_auc>=0.75 & calibration_slope>=0.9'."
            )
        return cls(rows, test_rows, groups, label.name, metric, times)

    @classmethod
    def partly_labelled(
        cls,
        X: Any,
        y: pd.Series,
        leaks: Leaks,
        options: Mapping[str, Any],
        task: str,
        by_position: bool,
    ) -> "Problem":
        """Return all rows of X, with the labels that `y` has under ascending positions.

        `leaks` are those that show without labels. No row is left out for them, since any copy may
        be the one that has a label. Messages name rows `by_position`, or else by X's index.
        """
        at, label = y.index.to_numpy(np.intp), Label.of(y)
        if learnable := y.nunique() > 1:
            given = cls.as_given(containers.take(X, at), y, options, task=task)
            known, metric = given.rows, given.metric
        else:  # too few to check the score against
            classes = None if task == "regression" else label.classes()
            known = _rows(X, label, classes, None)
            metric = make_metric(None, known)
        shown = known if learnable else None
        left_out = left_out_columns(X, at, shown, leaks, options, label.name, by_position)
        values = np.zeros(containers.length(X), known.y.dtype)
        truth = np.full(len(values), np.nan if known.classes is None else NO_CLASS)
        values[at], truth[at] = known.y, known.truth
        X = containers.blanked(X, list(left_out.columns)) if left_out.columns else X
        rows = Rows(X, values, truth, known.classes)
        return cls(rows, None, None, label.name, metric, left_out=left_out)

    @cached_property
    def labelled(self) -> IntArray:
        """The ascending positions of the rows that have a label."""
        truth = self.rows.truth.reshape(len(self.rows), -1)[:, 0]
        return np.flatnonzero(~np.isnan(truth) if self.rows.classes is None else truth != NO_CLASS)

    def with_features(self, change: Callable[[Any], Any]) -> "Problem":
        """Return the problem with `change` applied to its features, the test rows' included."""
        test = None if self.test is None else self.test.with_features(change(self.test.X))
        return replace(self, rows=self.rows.with_features(change(self.rows.X)), test=test)

    def of_part(self, part: int) -> "Problem":
        """Return the problem of one part's rows, the test rows' included."""
        assert self.parts is not None
        own, test = np.flatnonzero(self.parts.codes == part), self.test
        if test is not None:
            test = test.take(np.flatnonzero(self.parts.test_codes == part))
        return Problem(self.rows.take(own), test, self.groups_at(own), self.label, self.metric)

    @property
    def task(self) -> str:
        return "regression" if self.rows.classes is None else "classification"

    @cached_property
    def positive(self) -> int:
        """The code of the positive one of two classes."""
        named = self.metric.counted_class(self.rows) if self.metric.at_cutoff else None
        return positive_code(self.rows) if named is None else named

    @cached_property
    def strata(self) -> Array:
        """Each row's class or, for regression, its tenth of the label's distribution."""
        if self.rows.classes is not None:
            return self.rows.truth.astype(np.min_scalar_type(len(self.rows.classes)))
        values = self.rows.truth.reshape(len(self.rows), -1)[:, 0]
        edges = np.quantile(values, np.linspace(0, 1, REGRESSION_STRATA + 1)[1:-1])
        return np.searchsorted(edges, values).astype(np.uint8)

    @property
    def class_counts(self) -> dict[str, int]:
        if self.rows.classes is None:
            return {}
        counts = np.bincount(self.rows.truth[self.labelled], minlength=len(self.rows.classes))
        return {str(name): int(n) for name, n in zip(self.rows.classes, counts, strict=True)}

    @cached_property
    def extremes(self) -> IntArray:
        """The few rows, if any, whose numeric labels lie far from all others."""
        return extreme_rows(self.rows)

    @cached_property
    def test_extremes(self) -> IntArray:
        return np.empty(0, np.intp) if self.test is None else extreme_rows(self.test)

    @property
    def has_extremes(self) -> bool:
        return bool(len(self.extremes) or len(self.test_extremes))

    def groups_at(self, positions: IntArray) -> IntArray | None:
        return None if self.groups is None else self.groups[positions]

    def units(self, positions: IntArray) -> IntArray:
        """Return what is independent among these rows: their groups, or else each row."""
        return positions if self.groups is None else self.groups[positions]

    def row_names(self, positions: Sequence[int] | IntArray) -> tuple[str, ...]:
        """Name rows as their owner knows them: by a pandas index, else by position in X."""
        positions = np.asarray(positions, dtype=np.intp)
        if self.left_out.named_by_position:
            return tuple(map(str, self.given(positions)))
        return containers.row_names(self.rows.X, positions)

    def given(self, positions: IntArray) -> IntArray:
        """Return the positions of these rows in the user's X."""
        return positions if self.left_out.kept is None else self.left_out.kept[positions]

    def own(self, given: IntArray) -> IntArray:
        """Return the positions here of those rows of the user's X that were not left out."""
        kept = self.left_out.kept
        return given if kept is None else kept.searchsorted(given[np.isin(given, kept)])

    @property
    def given_rows(self) -> int:
        return len(self.rows) + self.left_out.copies + self.left_out.totals

    def as_table(self) -> "Problem":
        """Return the problem for a verb that reads the columns itself, and so can drop some."""
        containers.check_dense_table(self.rows.X)
        if not (places := list(self.left_out.columns)):
            return self
        return self.with_features(lambda X: containers.without_columns(X, places))

    def notices(self, sampling: str = "stratified") -> Iterator[Notice]:
        """Say what in the data may mislead any study of it."""
        yield from self.left_out.notices
        yield from self._lone_classes()
        yield from self.parts.notices() if self.parts else ()
        rows = self.rows
        yield from extreme_cells(rows, self.row_names)
        yield from extreme_labels(self.label, rows.truth, self.extremes, self.row_names)
        if self.test is not None:
            far, names = self.test_extremes, partial(containers.row_names, self.test.X)
            yield from extreme_labels(self.label, self.test.truth, far, names, "test ")
        if sampling == "file" and rows.classes is not None:
            changes = np.count_nonzero(np.diff(rows.truth))
            if changes < len(rows.classes) < len(rows) / 4:
                yield Notice.of(
                    "sorted-by-class",
                    "The rows are sorted by class, so in file order a model meets the last class "
                    "late. Stratified sampling shows what it needs otherwise.",
                )

    def _lone_classes(self) -> Iterator[Notice]:
        lone = [(i, name) for i, (name, n) in enumerate(self.class_counts.items()) if n == 1]
        if lone:
            yield Notice.of(
                "lone-class",
                "Only one row has the class {name} (row {row})"
                + (", and likewise {others}" if lone[1:] else "")
                + ". Such a class can't be both learned and tested; it may be a typing error.",
                name=FromRows(repr(lone[0][1])),
                row=FromRows(*self.row_names([int(np.argmax(self.rows.truth == lone[0][0]))])),
                others=FromRows(listed(name for _, name in lone[1:])),
            )


def _check_label(rows: Rows, name: str) -> None:
    if rows.classes is not None and len(rows.classes) < 2:
        raise InputError(
            f"The label {name!r} has a single class, {listed(rows.classes)}; at least two are "
            "needed."
        )
    if rows.classes is None and np.ptp(rows.truth, axis=0).max() == 0:
        raise InputError(f"The label {name!r} has the same value in every row: nothing to learn.")


def _check_length(name: str, length: int, X: Any) -> None:
    if length != containers.length(X):
        raise InputError(f"{name} has {length:,} rows, but its X has {containers.length(X):,}.")


def _check_pairwise(X: Any, preprocess: Any) -> None:
    shape: Any = getattr(X, "shape", ())
    if len(shape) != 2 or shape[0] != shape[1] or preprocess is not None:
        raise InputError(
            "With a precomputed kernel or distance, X must be a square matrix of each row against "
            f"each row, without preprocess; got the shape {shape}."
        )


def _test_rows(test: Any, X: Any, trained: Label, classes: Array | None) -> Rows:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise InputError(
            "test must be (X_test, y_test) or (X_test, y_test, weights); "
            f"got {type(test).__name__}."
        )
    X_test, label = containers.checked_features(test[0], "X_test"), Label.of(test[1], "y_test")
    _check_length("y_test", len(label.values), X_test)
    if not len(label.values):
        raise InputError("The test set has no rows.")
    if (shape := label.values.shape)[1:] != trained.values.shape[1:]:
        raise InputError(
            f"y_test has the shape {shape}, which doesn't match y's {trained.values.shape}."
        )
    weight = checked_weights(test[2] if len(test) == 3 else None, X_test, "The test weights")
    return _rows(containers.aligned(X_test, X), label._replace(name=trained.name), classes, weight)


def _rows(
    X: Any,
    label: Label,
    classes: Array | None,
    weight: FloatArray | None,
    groups: Array | None = None,
) -> Rows:
    truth: Array = label.numbers() if classes is None else label.codes(classes)
    return Rows(
        X, truth if classes is None else classes[truth], truth, classes, weight, None, groups
    )


def checked_weights(weight: Any, X: Any, name: str) -> FloatArray | None:
    if weight is None:
        return None
    rule = f"{name} must be one finite number per row, none negative and not all zero."
    try:
        values = np.asarray(weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(rule) from None
    if values.ndim != 1 or not np.isfinite(values).all() or (values < 0).any() or not values.any():
        raise InputError(rule)
    _check_length(name, len(values), X)
    return values


def checked_groups(groups: Any, X: Any) -> tuple[Array, IntArray] | tuple[None, None]:
    """Return each row's group as it was given, and numbered from 0."""
    if groups is None:
        return None, None
    names = np.asarray(groups)
    if names.ndim != 1:
        raise InputError(f"groups must hold one group per row; got the shape {names.shape}.")
    _check_length("groups", len(names), X)
    codes, distinct = pd.factorize(names)
    if (codes < 0).any():
        raise InputError(f"groups is missing at position {int(np.argmax(codes < 0))}.")
    if len(distinct) < 2:
        raise InputError("groups has a single group; at least two are needed.")
    return names, codes
