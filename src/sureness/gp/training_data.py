"""The data of one fit, in the forms that the kernels need."""

import math
from dataclasses import dataclass

import numpy as np

from sureness._core.checks import rows_of
from sureness._core.entropy import suggested_rows
from sureness._core.errors import InputError
from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.cases import BitCases, Cases, FloatCases
from sureness.gp.critical import critical_cases
from sureness.gp.interpreter import as_columns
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
    X: Array, truth: FloatArray, classes: int, settings: EvolutionSettings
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
    )
    columns = floats.columns[:, : len(X)]
    with np.errstate(over="ignore", invalid="ignore"):
        means, spreads = np.array([(column.mean(), column.std()) for column in columns]).T
        level, baseline = _best_constant(truth, floats)
    if not math.isfinite(baseline):
        raise InputError("y is too large to square and add up in float64. Divide it by a constant.")
    usable = np.isfinite(means) & (spreads > 1e-150) & (spreads < 1e150)
    return TrainingData(
        floats=floats,
        cases=BitCases(np.vstack([columns > 0, truth > 0]), settings.loss) if logical else floats,
        means=np.where(np.isfinite(means) & (np.abs(means) < 1e150), means, 0.0),
        spreads=np.where(usable, spreads, 1.0),
        constant=lone_node(CONSTANT, level),
        baseline=baseline,
        floor=baseline * {MSE: _EXACT**2, MAE: _EXACT}.get(settings.loss, 0.0),
    )


def _best_constant(truth: FloatArray, cases: FloatCases) -> tuple[float, float]:
    """Return the output of a program that ignores its inputs, and its error."""
    if cases.classes:
        counts = np.bincount(truth.astype(np.intp))
        right = 1 / cases.classes if cases.loss == BALANCED else counts.max() / len(truth)
        return float(counts.argmax()), float(1 - right)
    if cases.loss == MSE:
        return float(truth.mean()), float(truth.var())
    level = float(truth.mean() if cases.scaled else np.median(truth))
    return level, float(np.abs(truth - level).mean())
