"""Fit a formula's constants, and make them as plain as its error allows.

The normal equations of a fit say what fixing one constant costs once the others have made up for
it (the "optimal brain surgeon" of Hassibi and Stork). Costs are in units of the noise's variance,
so a cost is a squared t statistic. Every change is then checked on the rows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.fitted.algebra import Algebra, Sum
from sureness.gp.fitted.constants import fit_constants, new_room
from sureness.gp.fitted.observations import Observations
from sureness.gp.fitted.writing import spellings, written
from sureness.gp.interpreter import as_columns, outputs_of
from sureness.gp.lanes import pad
from sureness.gp.primitives import rounded
from sureness.gp.trees import measure_subtrees

# A plain value may always cost the first. It may cost the second if that is also under the third,
# as a share of the label's variance.
_CHEAP, _WITHIN_NOISE, _NEGLIGIBLE = 2.0, 11.0, 1e-3
_ROUNDING_COST = 0.25
# Thirds and multiples of pi lie close together, so only a constant this well known can mean one.
_PRECISE = 4e-4
_MOST_ROUNDS = 5
_PROBES = 256


def probe_columns(rows: Observations, rng: np.random.Generator) -> FloatArray:
    """Return corners of the columns' ranges, points inside them, and some of the rows."""
    low, high = rows.ranges.T
    places = rng.random((2 * _PROBES, len(low)))
    places[:_PROBES] = places[:_PROBES].round()
    return as_columns(np.vstack([low * (1 - places) + high * places, rows.X[:_PROBES]]))


def algebra_for(columns: FloatArray) -> Algebra:
    """Return an algebra that takes the signs of sums from these probes."""

    @cache
    def sign_of(terms: Sum) -> int:
        values = outputs_of(written(terms).program, columns)
        return 1 if values.min() >= 0 else -int(values.max() <= 0)

    return Algebra(sign_of)


@dataclass(frozen=True, eq=False)
class Fit:
    """A program at its best constants, its summed squared misses, and their normal matrix."""

    program: Array
    free: IntArray
    squares: float
    normal: FloatArray


class _Surgeon:
    """Fixes constants one by one, and moves the others to make up for it."""

    def __init__(self, fit: Fit, noise: float) -> None:
        self.fit, self.numbers = fit, fit.program["number"][fit.free]
        sizes = np.sqrt(np.maximum(fit.normal.diagonal(), 1e-300))
        scaled = fit.normal / np.outer(sizes, sizes) + 1e-12 * np.eye(len(sizes))
        self.covariance = np.linalg.inv(scaled) / np.outer(sizes, sizes) * noise
        self.open = list(range(len(sizes)))

    def spread(self, place: int) -> float:
        return math.sqrt(max(self.covariance[place, place], 1e-300))

    def cost(self, place: int, value: float) -> float:
        distance = (value - float(self.numbers[place])) / self.spread(place)
        return distance * distance

    def fix(self, place: int, value: float) -> None:
        self.open.remove(place)
        shares = self.covariance[:, place] / self.spread(place) ** 2
        self.numbers[self.open] += shares[self.open] * (value - self.numbers[place])
        self.numbers[place] = value
        self.covariance -= np.outer(shares, self.covariance[place])

    def program(self) -> Array:
        program = self.fit.program.copy()
        program["number"][self.fit.free] = self.numbers
        return program


@cache
def _meant_values() -> FloatArray:
    return np.array(
        [p / q * (math.tau if k % 1 else math.pi) ** k for p, q, k in spellings().values()]
    )


class Tidier:
    def __init__(self, rows: Observations, algebra: Algebra) -> None:
        self.rows, self.algebra = rows, algebra
        self.target = pad(rows.y) * rows.sample.weights
        self.total = rows.variance * float(rows.weights.sum())

    def fit(self, terms: Sum) -> Fit:
        """Fit the constants of the shortest way to write a sum."""
        forms = dict.fromkeys((terms, self.algebra.expanded(terms), self.algebra.cleared(terms)))
        program, free = min(map(written, forms), key=lambda form: len(form.program))
        if program[-1]["height"] > op.MAX_DEPTH:
            raise OverflowError
        room, none = new_room(len(free), len(self.target)), np.empty((0, len(self.target)))
        squares, _ = fit_constants(
            program, free, self.rows.sample, none, self.target, room, 12, 1e-5, math.inf
        )
        if not math.isfinite(squares):
            raise OverflowError
        return Fit(program, free, squares, room.normal[:, :-1])

    def _noise(self, fit: Fit) -> float:
        spare = max(len(self.rows) - len(fit.free), 1)
        rounding = 1e-23 * self.total + 1e-29 * float(self.target @ self.target) + 1e-300
        return max(fit.squares / spare, rounding)

    def meant(self, terms: Sum) -> Fit:
        """Return the fit with 0, 1, halves and multiples of pi wherever the rows allow them."""
        fit, most = self.fit(terms), len(terms) + op.MAX_SIZE
        for _ in range(_MOST_ROUNDS):
            noise = self._noise(fit)
            allowed = min(max(_NEGLIGIBLE * self.total / noise, _CHEAP), _WITHIN_NOISE)
            surgeon, fixed = _Surgeon(fit, noise), 0
            while fixed < most and (choices := list(self._plain_values(surgeon, allowed))):
                surgeon.fix(*min(choices)[2:])
                fixed += 1
            if not fixed:
                break
            trial = self._refit(surgeon.program())
            if trial and trial.squares <= fit.squares + 1.5 * fixed * allowed * noise:
                fit = trial
            elif not (most := fixed // 2):
                break
        return fit

    def _refit(self, program: Array) -> Fit | None:
        try:
            return self.fit(self.algebra.read(program))
        except (ArithmeticError, ValueError):  # a divisor has become zero
            return None

    def _plain_values(
        self, surgeon: _Surgeon, allowed: float
    ) -> Iterator[tuple[int, float, int, float]]:
        """Yield a rank, a cost, a place and a value. Values that remove nodes come first."""
        for place in surgeon.open:
            number, spread = float(surgeon.numbers[place]), surgeon.spread(place)
            if not math.isfinite(number):
                continue
            values = [(0, 0.0), (1, math.copysign(1.0, number))]
            if surgeon.fit.program["code"][surgeon.fit.free[place]] == op.RAISE:
                values += [(1, float(round(number))), (2, round(2 * number) / 2)]
            elif spread < _PRECISE * abs(number):
                meant = _meant_values()
                values.append((3, math.copysign(meant[abs(meant - abs(number)).argmin()], number)))
            elif spread < 0.05 and abs(number) < 10:
                values.append((2, round(2 * number) / 2))
            for rank, value in values:
                if (cost := surgeon.cost(place, value)) <= allowed:
                    yield rank, cost, place, value

    def rounded(self, fit: Fit) -> Array:
        """Return the program with as few digits in each constant as the error allows."""
        noise = self._noise(fit)
        limit = fit.squares + 2 * _ROUNDING_COST * (len(fit.free) + 1) * noise
        for allowed in _ROUNDING_COST, _ROUNDING_COST * 1e-2, _ROUNDING_COST * 1e-6:
            surgeon = _Surgeon(fit, noise)
            while surgeon.open:
                place = min(surgeon.open, key=lambda p: abs(surgeon.numbers[p]) / surgeon.spread(p))
                number = float(surgeon.numbers[place])
                shorter = (rounded(number, digits) for digits in range(1, 17))
                surgeon.fix(
                    place, next((v for v in shorter if surgeon.cost(place, v) <= allowed), number)
                )
            program = _without_ones(surgeon.program())
            if self.rows.squared_misses(program) @ self.rows.weights <= limit:
                return program
        return fit.program


def _without_ones(program: Array) -> Array:
    """Drop each exponent that has been rounded to 1."""
    kept = program[(program["code"] != op.RAISE) | (program["number"] != 1)]
    measure_subtrees(kept)
    return kept
