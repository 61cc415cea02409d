"""`estimate`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sureness._core.checks import check_choice, check_count, check_size, is_number, rows_of
from sureness._core.entropy import (
    DEFAULT_BINS,
    bin_counts,
    bins_of_width,
    normalised_entropy,
    rows_for,
)
from sureness._core.errors import InputError
from sureness._core.labels import TASKS, Label
from sureness._core.notices import Notice
from sureness._core.rows import FloatArray, IntArray
from sureness._core.sample import DataSummary
from sureness.entropy.coverage import expected_coverage, generations_for_coverage
from sureness.entropy.result import Binning, Coverage, EstimateResult

MOST_BINS = 100_000
_COMPARED_BINS = (5, 10, 20, 30, 50, 100, 200)
_USUAL_GENERATIONS = (10, 20, 100)


def estimate(
    y: Any,
    *,
    bins: int = DEFAULT_BINS,
    bin_width: float | None = None,
    task: str | None = None,
    cases: int | float | None = None,
    generations: int | None = None,
    coverage: float = 0.95,
) -> EstimateResult:
    """Suggest a number of training rows from the label's entropy: a starting point, no more.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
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

    Returns
    -------
    EstimateResult

    Examples
    --------
    >>> result = estimate([True] * 80 + [False] * 48)
    >>> round(result.entropy, 4), result.rows
    (0.1363, 18)
    """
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
        **binning,
    )._warned(_notices(data, counts, binned, numbers))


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
