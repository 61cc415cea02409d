"""The data of one fit, in the forms that the kernels need."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.checks import rows_of
from sureness._core.entropy import suggested_rows
from sureness._core.errors import InputError
from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.cases import BitCases, Cases, FloatCases
from sureness.gp.critical import critical_cases
from sureness.gp.interpreter import as_columns
from sureness.gp.lanes import pad
from sureness.gp.losses import BALANCED, MAE, MSE
from sureness.gp.primitives import CONSTANT, lone_node
from sureness.gp.samplers import ADAPTIVE_START
from sureness.gp.settings import EvolutionSettings

# A residual below this share of the label's spread is rounding: nothing is gained by beating it.
_EXACT = 1e-10


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows to fit.

    Attributes
    ----------
    floats, cases
        All rows as floats, and in the form that is quickest to score.
    constant, baseline
        The program that ignores its inputs, and its error.
    floor
        The error below which a program counts as exact.
    """

    floats: FloatCases
    cases: Cases
    means: FloatArray
    spreads: FloatArray
    constant: Array
    baseline: float
    floor: float

    @property
    def truth(self) -> FloatArray:
        return self.floats.truth[: len(self.floats)]

    @property
    def weights(self) -> FloatArray | None:
        return None if self.floats.weights is None else self.floats.weights[: len(self.floats)]

    def first_sample_size(self, settings: EvolutionSettings) -> int:
        rows, cases, sampling = len(self.cases), settings.cases, settings.case_sampling
        if cases == "all" or (cases is None and sampling == "fresh"):
            return rows
        if isinstance(cases, int | float):
            return min(rows, rows_of(cases, rows))
        suggested = suggested_rows(self.truth, discrete=self.floats.classes > 0)
        if cases is None and sampling == "adaptive":
            return min(suggested, ADAPTIVE_START)
        return suggested

    def critical_cases(self, count: int) -> IntArray:
        if len(self.means) != 1:
            raise InputError(
                f"case_sampling='critical' follows a curve of one input, but X has "
                f"{len(self.means)} columns. Use 'informed', which takes any number."
            )
        return critical_cases(self.floats.columns[0, : len(self.floats)], self.truth, count)


def is_boolean(X: Array) -> bool:
    return all(((column == 0) | (column == 1)).all() for column in X.T)


def training_data(
    X: Array,
    truth: FloatArray,
    weights: FloatArray | None,
    classes: int,
    settings: EvolutionSettings,
) -> TrainingData:
    """Lay out rows whose `truth` is a number or, with `classes` above 0, a class index."""
    logical = classes == 2 and settings.logical and is_boolean(X)
    floats = FloatCases(
        as_columns(X),
        as_columns(truth[:, np.newaxis])[0],
        len(X),
        settings.loss,
        settings.linear_scaling and not logical,
        classes,
        None if weights is None else pad(weights),
    )
    columns = floats.columns[:, : len(X)]
    with np.errstate(over="ignore", invalid="ignore"):
        means, spreads = np.array([(column.mean(), column.std()) for column in columns]).T
        level, baseline = _best_constant(truth, weights, floats)
    if not math.isfinite(baseline):
        raise InputError("y is too large to square and add up in float64. Divide it by a constant.")
    usable = np.isfinite(means) & (spreads > 1e-150) & (spreads < 1e150)
    on_bits = logical and weights is None
    return TrainingData(
        floats=floats,
        cases=BitCases(np.vstack([columns > 0, truth > 0]), settings.loss) if on_bits else floats,
        means=np.where(np.isfinite(means) & (np.abs(means) < 1e150), means, 0.0),
        spreads=np.where(usable, spreads, 1.0),
        constant=lone_node(CONSTANT, level),
        baseline=baseline,
        floor=baseline * {MSE: _EXACT**2, MAE: _EXACT}.get(settings.loss, 0.0),
    )


def _best_constant(
    truth: FloatArray, weights: FloatArray | None, cases: FloatCases
) -> tuple[float, float]:
    """Return the output of a program that ignores its inputs, and its error."""
    if cases.classes:
        counts = np.bincount(truth.astype(np.intp), weights)
        right = 1 / cases.classes if cases.loss == BALANCED else counts.max() / counts.sum()
        return float(counts.argmax()), float(1 - right)
    if cases.loss == MSE or cases.scaled:
        level = float(np.average(truth, weights=weights))
    else:
        method: Any = "linear" if weights is None else "inverted_cdf"
        level = float(np.quantile(truth, 0.5, weights=weights, method=method))
    misses = np.abs(truth - level) ** (2 if cases.loss == MSE else 1)
    return level, float(np.average(misses, weights=weights))
