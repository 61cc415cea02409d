"""Each column as up to 256 codes, among which the bounds of a short rule list are chosen."""

import math
from itertools import count

import numpy as np
from numpy.typing import NDArray

from sureness._core.rows import BoolArray, FloatArray
from sureness.hyperblocks.columns import Columns, Numeric

Codes = NDArray[np.uint8]
CODES = 256
MISSING = CODES - 1


class Bins:
    """`codes` has a row for each point. A category's code is its side; numbers go in order."""

    def __init__(self, sides: FloatArray, columns: Columns) -> None:
        self.columns = columns
        self.codes: Codes = np.empty((len(sides), len(columns.columns)), dtype=np.uint8)
        self.ordered = np.array([isinstance(column, Numeric) for column in columns.columns])
        # For a number, the values on either side of each cut between two codes.
        self._gaps: dict[int, FloatArray] = {}
        for place, where in enumerate(columns.slices):
            if self.ordered[place]:
                numbers = sides[:, where.stop - 1]
                values, known = np.unique(numbers[numbers > -np.inf]), numbers > -np.inf
                lasts = np.arange(max(len(values) - 1, 0))
                if len(values) > MISSING:
                    shares = np.linspace(0, 1, MISSING + 1)[1:-1]
                    tops = np.quantile(numbers[known], shares, method="lower")
                    lasts = np.unique(values.searchsorted(tops).clip(max=len(values) - 2))
                self._gaps[place] = np.column_stack([values[lasts], values[lasts + 1]])
                self.codes[:, place] = np.where(known, values[lasts].searchsorted(numbers), MISSING)
            else:
                codes = sides[:, where].argmax(axis=1)
                self.codes[:, place] = np.where(
                    codes == where.stop - where.start - 1, MISSING, codes
                )

    def bounds(self, passing: dict[int, BoolArray]) -> FloatArray:
        """Return the bounds on the sides that let these codes of these columns pass."""
        bounds = np.full(len(self.columns.is_indicator), np.inf)
        for place, passes in passing.items():
            own = bounds[self.columns.slices[place]]
            if not self.ordered[place]:
                own[:-1], own[-1] = passes[: len(own) - 1], passes[MISSING]
                continue
            gaps = self._gaps[place]
            codes = np.flatnonzero(passes[: len(gaps) + 1])
            if len(own) == 3:
                own[1] = passes[MISSING]
            if not len(codes):
                own[0] = own[-1] = -np.inf
                continue
            if codes[0] > 0:
                own[0] = _roundest(*-gaps[codes[0] - 1, ::-1])
            if codes[-1] < len(gaps):
                own[-1] = _roundest(*gaps[codes[-1]])
        return bounds


def _roundest(inside: float, outside: float) -> float:
    """Return a bound of few digits from `inside` up to before `outside`, and near their middle."""
    inside, outside = float(inside), float(outside)
    middle, size = inside / 2 + outside / 2, max(abs(inside), abs(outside))
    for digits in count(-math.floor(math.log10(size))):
        below = round(middle - 0.5 * 10.0**-digits, digits)
        for bound in round(middle, digits), below:
            if inside <= bound < outside:
                return bound
        if round(inside, digits) == inside:
            break
    return inside
