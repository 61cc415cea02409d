"""Columns laid out as parallel axes, and where a hyperblock's conditions fall on them."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.rows import FloatArray
from sureness._core.sample import Column
from sureness._drawing.boxes import Side

# Rows of one category are spread over this much either side, so that their number shows.
SPREAD = 0.15
# Plotly snaps a brush to a quarter of the way to the next tick, and no further than the last one.
# A blank tick this far past each end lets it take in all of the outer categories' spread.
_BEYOND = 0.64
_CATEGORY_REACH = 0.24
_MISSING_GAP = 0.12

Interval = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """A column on an axis from `low` to `high`. `ticks` is None where plain numbers will do."""

    column: Column
    values: FloatArray
    low: float
    high: float
    ticks: dict[float, str] | None = None
    missing_at: float | None = None

    def height(self, value: Any) -> Any:
        """Return how far up the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    def named_stretches(self) -> list[tuple[str, float, float]]:
        """Return the stretches that a reader may choose by name, in place of a drag."""
        if (names := self.column.categories) is not None:
            reach = _CATEGORY_REACH
            stretches = [(name, code - reach, code + reach) for code, name in enumerate(names)]
        else:
            known = self.column.values[~np.isnan(self.column.values)]
            least, most = (known.min(), known.max()) if len(known) else (0, 0)
            inner = _round_numbers(least, most) if least < most else []
            edges = [least, *(edge for edge in inner if least < edge < most), most]
            reach = 0.02 * (self.high - self.low)
            stretches = [(f"{a:,.10g} to {b:,.10g}", a, b) for a, b in pairwise(edges)]
        if self.missing_at is not None:
            stretches.append(("(missing)", self.missing_at - reach, self.missing_at + reach))
        return stretches

    def passing(self, condition: Side) -> list[Interval]:
        """Return the stretches of the axis on which rows pass the condition, ascending."""
        names, stretches = self.column.categories, []
        reach = _CATEGORY_REACH if names is not None else 0.02 * (self.high - self.low)
        floor = self.low
        if self.missing_at is not None:
            floor = self.missing_at + 2 * reach
            if condition.missing:
                stretches.append((self.missing_at - reach, self.missing_at + reach))
        if names is not None:
            stretches += [
                (code - reach, code + reach)
                for code, name in enumerate(names)
                if condition.categories is None
                or (name in condition.categories) != condition.negated
            ]
        elif condition.categories is None or condition.negated:
            low = floor if condition.low is None else max(condition.low, floor)
            high = self.high if condition.high is None else min(condition.high, self.high)
            stretches += [(low, high)] if low <= high else []
        else:
            places = np.sort(as_numbers(condition.categories))
            stretches += [(at - reach, at + reach) for at in places[~np.isnan(places)]]
        return stretches


def as_numbers(categories: tuple[str, ...]) -> FloatArray:
    """Return the categories of a column that the sample keeps as numbers, such as booleans."""
    texts = [{"False": "0", "True": "1"}.get(text, text) for text in categories]
    return np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float)


def axis_of(column: Column, rng: np.random.Generator, reach: tuple[float, ...] = ()) -> Axis:
    """Lay out a column, with room for the values in `reach` and a place for missing cells."""
    missing = np.isnan(column.values)
    if column.categories is not None:
        ticks = {-1.0: "(missing)"} if missing.any() else {}
        ticks |= {float(code): name for code, name in enumerate(column.categories)}
        values = np.where(missing, -1, column.values) + rng.uniform(-SPREAD, SPREAD, len(missing))
        low, high = min(ticks) - _BEYOND, max(ticks) + _BEYOND
        ticks = {low: "", **ticks, high: ""}
        return Axis(column, values.round(3), low, high, ticks, -1.0 if missing.any() else None)
    known = np.append(column.values[~missing], reach)
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    if low == high:
        low, high = low - max(abs(low) / 2, 1), high + max(abs(high) / 2, 1)
    if not missing.any():
        return Axis(column, column.values, low, high)
    place = low - _MISSING_GAP * (high - low)
    # A brush snaps to named ticks, so without these two it could not reach the ends.
    ticks = {place: "(missing)", low: "", high: ""}
    ticks |= {tick: f"{tick:,.10g}" for tick in _round_numbers(low, high)}
    ticks = dict(sorted(ticks.items()))
    values = np.where(missing, place, column.values)
    return Axis(column, values, place - 0.03 * (high - low), high, ticks, place)


def _round_numbers(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / 10))
    step = next(m * power for m in (1, 2, 5, 10, 20) if (high - low) / (m * power) <= 10)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
