"""A formula's inputs, and how each is read from a table."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas
from sureness._core.errors import InputError
from sureness._core.rows import FloatArray
from sureness._core.text import listed
from sureness._io.columns import level_codes, needed_columns, numbers_of
from sureness._io.encoding import MISSING, OTHER, TableEncoder, most_levels


class Feature(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column or, with `level`, 1 where the column has that category and 0 elsewhere.

    `fill` replaces a missing number. `boolean` says that the training rows held only 0 and 1.
    """

    column: str
    level: str | None = None
    fill: float | None = None
    boolean: bool = False

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column}={self.level}"


def encode(X: Any) -> tuple[FloatArray, tuple[Feature, ...]]:
    """Impute and one-hot encode a table without scaling it, and describe the columns made."""
    frame = X = as_pandas(X)
    if not isinstance(X, pd.DataFrame):
        frame = pd.DataFrame(X, copy=False).add_prefix("x").infer_objects()
    names = frame.columns.map(str)
    if names.has_duplicates:
        raise InputError(f"X has more than one column named {listed(names[names.duplicated()])}.")
    encoder = TableEncoder(scale="none", most_levels=most_levels(frame))
    encoded = encoder.set_output(transform="default").fit_transform(frame)
    features = tuple(Feature(*output) for output in encoder.outputs())
    if np.isinf(encoded).any():
        name = features[np.isinf(encoded).any(axis=0).argmax()].column
        raise InputError(f"The column {name!r} holds an infinity. Make it missing, or cap it.")
    return encoded, features


def read_features(X: Any, features: Sequence[Feature], wanted: Sequence[int]) -> FloatArray:
    """Return the `wanted` features of each row: from a frame by name, from an array by place."""
    sources = list(dict.fromkeys(feature.column for feature in features))
    frame = needed_columns(X, list(dict.fromkeys(features[n].column for n in wanted)), sources)
    values = np.empty((len(frame), len(wanted)), order="F")
    levels, codes = levels_of(features), {}
    had_gaps = {feature.column for feature in features if feature.level == MISSING}
    for target, place in enumerate(wanted):
        feature, name = features[place], features[place].column
        if feature.level is None:
            values[:, target] = _filled(frame[name], feature)
            continue
        if name not in codes:
            codes[name] = level_codes(frame[name], levels[name])
        named = [*levels[name], OTHER, MISSING if name in had_gaps else OTHER]
        values[:, target] = (np.array(named) == feature.level)[codes[name]]
    return values


def levels_of(features: Sequence[Feature]) -> dict[str, list[str]]:
    """Return the categories of each categorical column that have a feature."""
    levels: dict[str, list[str]] = {f.column: [] for f in features if f.level is not None}
    for feature in features:
        if feature.level is not None and feature.level not in (MISSING, OTHER):
            levels[feature.column].append(feature.level)
    return levels


def _filled(column: pd.Series, feature: Feature) -> FloatArray:
    numbers = numbers_of(feature.column, column)
    if feature.fill is not None:
        return np.where(np.isnan(numbers), feature.fill, numbers)
    if np.isnan(numbers).any():
        row = column.index[np.argmax(np.isnan(numbers))]
        raise InputError(f"The column {feature.column!r} is missing in row {row}.")
    return numbers
