"""Views of the label in which a formula may be a plain sum.

A product is a sum in its logarithm, a quotient in its inverse, a root in its square, and a common
factor can be divided out. Rows are weighted so that a miss in the view counts as the miss in the
label that it causes.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sureness._core.rows import Array, FloatArray
from sureness.gp import primitives as op
from sureness.gp.fitted.lines import forward_selection
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.projection import LEVERAGE, RESIDUAL, new_projection, project
from sureness.gp.lanes import pad

LOGARITHM = 0
# Noise may push a few small labels across zero: up to this share of their squares.
_STRAY_SQUARES = 1e-3
_MOST_FACTORS = 10


@dataclass(frozen=True)
class Frame:
    """The sum stands for `(sign * y / factor) ** power`, or for its logarithm.

    `factor` lists columns and their exponents. The columns of `logs` have an exponent that is
    fitted with the sum. With `relative`, large labels may miss by more, so that they don't drown
    the others.
    """

    power: int = 1
    sign: float = 1.0
    factor: tuple[tuple[int, float], ...] = ()
    logs: tuple[int, ...] = ()
    relative: bool = False

    @property
    def size(self) -> int:
        """About how many nodes lie outside the sum's terms."""
        return 2 + (self.power != 1) + 2 * len(self.factor) + 2 * len(self.logs)


def terms_of(terms: Array) -> list[Array]:
    found, end = [], len(terms)
    while end:
        found.append(terms[end - int(terms[end - 1]["length"]) : end])
        end -= len(found[-1])
    return found


class FramedRows:
    """Rows as the kernels see them in one frame."""

    def __init__(self, frame: Frame, rows: Observations) -> None:
        self.frame, self.rows = frame, rows
        self.factor = np.full(len(rows), frame.sign)
        for column, exponent in frame.factor:
            self.factor *= rows.X[:, column] ** exponent
        typical = math.sqrt(rows.mean(rows.y**2)) or 1.0
        self.target, slope = rows.y / self.factor, np.abs(self.factor)
        if frame.power != 1:
            size = np.where(self.target > 0, np.abs(rows.y), 1e-4 * typical)
            ratio = size / slope
            self.target = np.log(ratio) if frame.power == LOGARITHM else ratio**frame.power
            if frame.power == 2:  # the root is steep at zero, where noise would then rule
                slope = slope**2 / (2 * np.hypot(size, 0.1 * typical))
            else:
                slope = size * ratio**-frame.power
        if frame.relative:
            slope = slope * typical / np.hypot(rows.y, 0.3 * typical)
        self.weights = slope * np.sqrt(rows.weights)
        self.fixed = np.vstack([np.ones(len(rows)), np.log(rows.X[:, frame.logs].T)])
        self.sample = rows.sample._replace(weights=pad(self.weights))
        usable = np.isfinite(self.target * self.weights).all()
        self.projection = new_projection(
            pad(self.fixed * self.weights if usable else self.fixed),
            pad(self.target * self.weights if usable else np.full(len(rows), np.nan)),
        )

    def error(self, terms: Array) -> float:
        """Return the label's mean squared miss, each row being left out of the fit in turn."""
        if project(terms, self.sample, self.projection) < 0:
            return math.inf
        lines, power = self.projection.lines[:, : len(self.rows)], self.frame.power
        fitted = self.target - lines[RESIDUAL] / ((1 + 1e-12 - lines[LEVERAGE]) * self.weights)
        fitted = np.exp(fitted) if power == LOGARITHM else fitted ** (1 / power)
        error = self.rows.mean((fitted * self.factor - self.rows.y) ** 2)
        return math.inf if math.isnan(error) else error

    def coefficients(self, terms: Array) -> FloatArray:
        """Return the constant, the exponents of `logs`, and the coefficients of `terms_of`."""
        outputs = np.vstack([self.fixed, *map(self.rows.outputs, terms_of(terms))]) * self.weights
        sizes = np.linalg.norm(outputs, axis=1)
        sizes[sizes == 0] = 1.0
        return np.linalg.lstsq(outputs.T / sizes, self.target * self.weights)[0] / sizes


class Frames:
    """Draws the frames that the rows and the allowed functions leave open."""

    def __init__(self, rows: Observations, ranges: FloatArray, functions: tuple[int, ...]) -> None:
        self.rows, self.allowed = rows, set(functions)
        below = rows.mean(np.minimum(rows.y, 0) ** 2) / (rows.mean(rows.y**2) or 1.0)
        self.sign = -1.0 if below > 0.5 else 1.0
        needs = {LOGARITHM: {op.LOG, op.EXP}, -1: {op.DIV}, 2: {op.SQRT}}
        one_signed = min(below, 1 - below) < _STRAY_SQUARES and rows.y.all()
        self.powers = [1, *(p for p in needs if one_signed and needs[p] <= self.allowed)]
        self.positive = np.flatnonzero((ranges[:, 0] > 0) & (ranges[:, 0] < ranges[:, 1]))
        self.exponents = self._power_law()

    def _power_law(self) -> dict[int, float]:
        """Return the exponents of the columns that clearly matter to the label's logarithm."""
        rows = self.rows[np.flatnonzero(self.rows.y)]
        if not len(rows) or not len(self.positive):
            return {}
        typical = math.sqrt(rows.mean(rows.y**2))
        weights = rows.weights * (rows.y / np.hypot(rows.y, 0.1 * typical)) ** 2
        logs = replace(
            rows, X=np.log(rows.X[:, self.positive]), y=np.log(np.abs(rows.y)), weights=weights
        )
        columns, coefficients = forward_selection(logs, _MOST_FACTORS, least_evidence=9.0)[-1]
        return dict(zip(self.positive[columns].tolist(), coefficients[1:].tolist(), strict=True))

    def learn(self, framed: FramedRows, terms: Array) -> None:
        """Take the exponents of a good sum in the logarithm, whose terms no longer blur them."""
        logs = framed.frame.logs
        self.exponents = dict(zip(logs, framed.coefficients(terms)[1:].tolist(), strict=False))

    def first(self) -> list[Frame]:
        plain = [self._framed(power, 0.0, False) for power in self.powers[:2]]
        return list(dict.fromkeys([*plain, self._framed(1, 0.15, False)]))

    def draw(self, rng: np.random.Generator) -> Frame:
        power = rng.choice([*self.powers, *self.powers[:2]])
        return self._framed(int(power), rng.choice([0, 0.01, 0.05, 0.3]), rng.random() < 0.7)

    def _framed(self, power: int, tolerance: float, relative: bool) -> Frame:
        """Divide out the columns whose exponent is within `tolerance` of a whole or a half."""
        if power == LOGARITHM:
            return Frame(power, self.sign, (), tuple(sorted(self.exponents)), relative)
        factor = []
        for column, exponent in sorted(self.exponents.items()):
            steps = 2 if op.SQRT in self.allowed and tolerance < 0.1 else 1
            near = round(exponent * steps) / steps
            possible = 0 < near <= 6 or (-6 <= near < 0 and op.DIV in self.allowed)
            if possible and abs(exponent - near) < tolerance:
                factor.append((column, near))
        return Frame(power, self.sign if power != 1 else 1.0, tuple(factor), (), relative)
