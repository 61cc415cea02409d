"""`estimate`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.checks import check_choice, check_count, check_size, is_number, rows_of
from sureness._core.containers import column_kinds
from sureness._core.entropy import (
    DEFAULT_BINS,
    bin_counts,
    bins_of_width,
    normalised_entropy,
    rows_for,
)
from sureness._core.errors import InputError, refusal
from sureness._core.labels import TASKS, Label
from sureness._core.methods import library_versions
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, IntArray
from sureness._core.sample import DataSummary
from sureness._core.text import counted
from sureness._io.table import Table
from sureness.entropy.clinical import for_a_number, for_two_classes
from sureness.entropy.coverage import expected_coverage, generations_for_coverage
from sureness.entropy.result import Binning, ClinicalSize, Coverage, EstimateResult

MOST_BINS = 100_000
_COMPARED_BINS = (5, 10, 20, 30, 50, 100, 200)
_USUAL_GENERATIONS = (10, 20, 100)


def estimate(
    y: Any = None,
    *,
    bins: int = DEFAULT_BINS,
    bin_width: float | None = None,
    task: str | None = None,
    cases: int | float | None = None,
    generations: int | None = None,
    coverage: float = 0.95,
    parameters: int | None = None,
    r2: float | None = None,
    auc: float | None = None,
    prevalence: float | None = None,
) -> EstimateResult:
    """Suggest a number of training rows from the label's entropy: a starting point, no more.

    With `parameters`, also give the size that a clinical prediction model needs by the criteria of
    Riley and others (2019), as `clinical`.

    Parameters
    ----------
    y : array-like of shape (n_rows,), optional
        With `parameters` it may be left out.
    bins : int
        How many equal bins a continuous label is counted in.
    bin_width : float, optional
        The bins' width as a share of the label's range, instead of their number.
    task : {"classification", "regression"}, optional
        Whether to count classes or bins. By default numbers are binned if a binning is given, or
        if they look like a quantity, as for a file.
    cases : int or float, optional
        The rows that each generation draws, for the coverage. By default, the suggestion.
    generations : int, optional
        Give the expected coverage after this many generations, instead of 10, 20 and 100.
    coverage : float
        Give the generations that it takes to see this share of the rows.
    parameters : int, optional
        The candidate parameters of a clinical model: one for each number, and for each category
        but one.
    r2, auc : float, optional
        How well such a model does in earlier work: its adjusted R² for a number, and for two
        classes its Cox-Snell R² or its ROC AUC.
    prevalence : float, optional
        The share of rows with the event. By default, that of the rarer class in `y`.

    Returns
    -------
    EstimateResult

    Examples
    --------
    >>> result = estimate([True] * 80 + [False] * 48)
    >>> round(result.entropy, 4), result.rows
    (0.1363, 18)
    >>> estimate(parameters=24, r2=0.288, prevalence=0.174).clinical.rows
    662
    """
    if parameters is None and (y is None or any(x is not None for x in (r2, auc, prevalence))):
        raise refusal(
            "Give `DATA|y` for the entropy, or `--parameters|parameters` for a clinical size."
            if y is None and r2 is auc is prevalence is None
            else "A clinical size needs the number of candidate `--parameters|parameters`."
        )
    if y is None:
        binary = auc is not None or prevalence is not None or task == "classification"
        data = DataSummary(rows=0, label="y", task="classification" if binary else "regression")
        size = _clinical(data, None, parameters, r2, auc, prevalence)
        counts = np.empty(0, dtype=np.intp)
        return EstimateResult(
            data=data,
            entropy=None,
            rows=None,
            counts=counts,
            coverage=None,
            clinical=size,
            versions=library_versions(),
        )
    label = Label.of(y)
    values, width = label.values, _width(bins, bin_width)
    if values.ndim > 1 or not len(values):
        raise InputError(
            f"y must hold one label for each of its rows; got the shape {values.shape}."
        )
    binned, numbers = bin_width is not None or bins != DEFAULT_BINS, values.dtype.kind in "iuf"
    if task is None:
        task = "regression" if numbers and binned else label.guessed_task()
    data = DataSummary(rows=len(values), label=label.name, task=check_choice("task", task, TASKS))
    binning: dict[str, Any] = {}
    if task == "regression":
        counts, binning = _binned(label.numbers(), width)
    else:
        classes = label.classes()
        counts = np.bincount(label.codes(classes))
        data = replace(data, classes=dict(zip(map(str, classes), counts.tolist(), strict=True)))
    rows = rows_for(counts)
    drawn = rows if cases is None else rows_of(check_size("cases", cases), len(values))
    horizons = (
        _USUAL_GENERATIONS if generations is None else (check_count("generations", generations),)
    )
    return EstimateResult(
        data=data,
        entropy=normalised_entropy(counts),
        rows=rows,
        counts=counts,
        coverage=Coverage(
            cases=drawn,
            seen={count: expected_coverage(drawn, len(values), count) for count in horizons},
            generations=generations_for_coverage(coverage, drawn, len(values)),
            goal=float(coverage),
        ),
        clinical=None
        if parameters is None
        else _clinical(data, label, parameters, r2, auc, prevalence),
        versions=library_versions(),
        **binning,
    )._warned(_notices(data, counts, binned, numbers))


def estimate_of_table(table: Table, keep_rows: bool, **options: Any) -> EstimateResult:
    """Estimate from a file's label, without the rows that its features show to be copies."""
    y, of_rows = table.y, []
    if table.X.shape[1] and y.nunique() > 1:
        asked = {"keep": table.keep, "keep_rows": keep_rows}
        left_out = Problem.of(table.X, y, asked, task=table.task).left_out
        y = y if left_out.kept is None else y.iloc[left_out.kept]
        of_rows = [n for n in left_out.notices if n.code in ("duplicates", "totals")]
    result = estimate(y, task=table.task, **options)
    numeric, categorical = column_kinds(table.X)
    result = replace(result, data=replace(result.data, numeric=numeric, categorical=categorical))
    return result._warned((*of_rows, *result.warning_notices))


def _clinical(
    data: DataSummary, label: Label | None, parameters: Any, r2: Any, auc: Any, prevalence: Any
) -> ClinicalSize:
    if data.task == "regression":
        if auc is not None or prevalence is not None:
            raise refusal(
                "`--auc|auc` and `--prevalence|prevalence` are for two classes, but {label} was "
                "read as a quantity. See `--task|task`.",
                label=repr(data.label),
            )
        return for_a_number(parameters, r2, None if label is None else label.numbers())
    if label is not None and len(data.classes) != 2:
        raise InputError(
            f"A clinical size is for two classes or a number; {data.label!r} has "
            f"{counted(len(data.classes), 'class', 'classes')}."
        )
    if prevalence is None:
        if label is None:
            raise refusal(
                "For two classes, give the `--prevalence|prevalence` or a pilot's labels."
            )
        prevalence = min(data.classes.values()) / data.rows
    return for_two_classes(parameters, r2, auc, prevalence)


def _notices(data: DataSummary, counts: IntArray, binned: bool, numbers: bool) -> Iterator[Notice]:
    label, classes = repr(data.label), len(data.classes)
    if binned and classes:
        template = "The binning was not used, since {label} was read as classes."
        yield Notice.of("binning-unused", template, label=label)
    # Many numbers may be a quantity. Text can't be, and misleads only where it hardly repeats.
    if classes > max(20, data.rows / (5 if numbers else 2)):
        yield Notice.of(
            "many-classes",
            "{label} has {classes} classes in {rows} rows, which inflates the estimate."
            + "[ If it is a quantity, set the task to regression.]" * numbers,
            label=label,
            classes=f"{classes:,}",
            rows=f"{data.rows:,}",
        )
    if np.count_nonzero(counts) == 1:
        template = "Every row of {label} is in one class or bin, so the entropy is 0."
        yield Notice.of("no-entropy", template, label=label)


def _width(bins: Any, bin_width: Any) -> float:
    if bin_width is None:
        return 1 / check_count("bins", bins, most=MOST_BINS)
    if bins != DEFAULT_BINS:
        raise InputError(f"Give bins or bin_width, not both; got {bins!r} and {bin_width!r}.")
    if not is_number(bin_width) or not 1 / MOST_BINS <= bin_width <= 1:
        raise InputError(
            f"bin_width must be a share of the label's range, from {1 / MOST_BINS:.5f} to 1, such "
            f"as 0.033; got {bin_width!r}."
        )
    return float(bin_width)


def _binned(y: FloatArray, width: float) -> tuple[IntArray, dict[str, Any]]:
    by_width = {w: bin_counts(y, w) for w in {width, *(1 / bins for bins in _COMPARED_BINS)}}
    counts = by_width[width]
    shares = np.arange(len(counts) + 1) * width
    return counts, {
        "edges": y.min() * (1 - shares) + y.max() * shares,
        "bins": bins_of_width(width),
        "bin_width": width,
        "binnings": tuple(
            Binning(bins=bins_of_width(w), width=w, entropy=normalised_entropy(c), rows=rows_for(c))
            for w, c in sorted(by_width.items(), reverse=True)
        ),
    }
