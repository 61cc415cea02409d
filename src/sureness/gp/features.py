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
from sureness._io.encoding import TableEncoder, most_levels

# The levels that the table encoder makes up.
_MISSING, _OTHER = "(missing)", "(other)"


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
    most = most_levels(frame)
    parts, features = [], []
    for place, name in enumerate(names):
        column = frame.iloc[:, [place]]
        encoder = TableEncoder(scale="none", most_levels=most)
        encoder.set_output(transform="default").fit(column)
        parts.append(encoder.transform(column))
        if len(encoder.numeric_outputs_):
            if np.isinf(parts[-1]).any():
                raise InputError(
                    f"The column {name!r} holds an infinity. Make it missing, or cap it."
                )
            fill = float(encoder.transform(np.array([[np.nan]]))[0, 0])
            features.append(Feature(name, fill=fill))
        else:
            levels = encoder.get_feature_names_out([""])
            features += [Feature(name, level.removeprefix("=")) for level in levels]
    return np.hstack(parts), tuple(features)


def read_features(X: Any, features: Sequence[Feature], wanted: Sequence[int]) -> FloatArray:
    """Return the `wanted` features of each row: from a frame by name, from an array by place."""
    sources = list(dict.fromkeys(feature.column for feature in features))
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame) and sources == [f"x{i}" for i in range(X.shape[1])]:
        # To scikit-learn, columns whose names are not text have none, and so were called x0, x1.
        X = X if any(isinstance(name, str) for name in X.columns) else X.set_axis(sources, axis=1)
    if isinstance(X, pd.DataFrame):
        frame = X.rename(columns=str)
    elif np.ndim(X) == 2 and np.shape(X)[1] == len(sources):
        frame = pd.DataFrame(X, columns=sources, copy=False)
    else:
        raise InputError(
            f"X must be a frame, or an array with the {len(sources):,} columns that the formula "
            f"was fitted on; got the shape {np.shape(X)}."
        )
    needed = dict.fromkeys(features[place].column for place in wanted)
    unclear = [name for name in needed if (frame.columns == name).sum() != 1]
    if unclear:
        raise InputError(f"X must have exactly one column for each of {listed(unclear)}.")
    values = np.empty((len(frame), len(wanted)), order="F")
    levels: dict[str, pd.Categorical] = {}
    for target, place in enumerate(wanted):
        feature, name = features[place], features[place].column
        if feature.level is None:
            values[:, target] = _numbers(frame[name], feature)
            continue
        if name not in levels:
            known = [f.level for f in features if f.column == name and f.level is not None]
            levels[name] = _levels(frame[name], known)
        values[:, target] = levels[name] == feature.level
    return values


def _numbers(column: pd.Series, feature: Feature) -> FloatArray:
    try:
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {feature.column!r} must hold numbers: {error}.") from None
    if feature.fill is not None:
        numbers = np.where(np.isnan(numbers), feature.fill, numbers)
    if not np.isfinite(numbers).all():
        row = column.index[np.argmin(np.isfinite(numbers))]
        raise InputError(f"The column {feature.column!r} is missing or infinite in row {row}.")
    return numbers


def _levels(column: pd.Series, known: list[str]) -> pd.Categorical:
    """Return each row's level as the formula spells it, or "(other)" for an unknown one."""
    codes, distinct = pd.factorize(column)
    # Categories such as 1, 2, 3 come back from most readers as numbers, and as floats beside a gap.
    by_number = dict(zip(pd.to_numeric(known, errors="coerce").tolist(), known, strict=True))
    texts = pd.Series([*(by_number.get(value, str(value)) for value in distinct), _MISSING])
    return pd.Categorical(texts.where(texts.isin(known), _OTHER)).take(codes % len(texts))
