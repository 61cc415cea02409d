"""What a function or a command predicted, read as classes, probabilities or numbers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sureness._core.containers import as_pandas
from sureness._core.errors import FitError
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.tensors import as_array, is_tensor
from sureness._core.text import counted, listed

# Probabilities in half precision, or written with two decimals, add up to 1 within this.
SUM_TOLERANCE = 0.05


class BrokenModel(FitError):
    """A fault that no other size would mend. It ends the verb, where a failed fit is a miss."""


class Outputs(NamedTuple):
    """`probabilities` have a column for each of the data's classes."""

    predictions: Array
    probabilities: FloatArray | None = None

    def take(self, rows: IntArray) -> "Outputs":
        chances = self.probabilities
        return Outputs(self.predictions[rows], None if chances is None else chances[rows])


def read_numbers(output: Any, rows: int, row_shape: tuple[int, ...]) -> Outputs:
    """`row_shape` is that of one row's label."""
    values = _with_rows(output, rows)
    if values.size != rows * np.prod(row_shape, dtype=int):
        raise BrokenModel(
            f"It gave the shape {values.shape}, and the labels have {(rows, *row_shape)}. If they "
            "are classes, give them as text or as a categorical column."
        )
    return Outputs(_finite(values).reshape(rows, *row_shape))


def read_classes(output: Any, rows: int, classes: Array, seen: Array) -> Outputs:
    """`classes` are all the data's and `seen` those of the training rows, both sorted."""
    output = as_pandas(output)
    values = _with_rows(output, rows)
    if (width := values.shape[1]) == 1:
        return _of_one_column(values[:, 0], classes)
    chances = _finite(values)
    if chances.min() < 0 or np.abs(chances.sum(axis=1) - 1).max() > SUM_TOLERANCE:
        raise BrokenModel(
            f"It gave {width:,} columns that are no probabilities, which add up to 1 in "
            "each row. Apply softmax to logits, or give the classes."
        )
    named = isinstance(output, pd.DataFrame) and list(output.columns) != list(range(width))
    names = output.columns if named else _column_classes(width, classes, seen)
    places = _places(names, classes)
    known = places >= 0
    if not known.any() or not pd.Index(places[known]).is_unique or (named and not known.all()):
        raise BrokenModel(
            f"Its columns are {listed(names)}, but each must be a different one of the classes "
            f"{listed(classes)}."
        )
    wide = np.zeros((rows, len(classes)))
    wide[:, places[known]] = chances[:, known]
    if not known.all():  # outputs for classes that no row has yet
        wide += np.finfo(float).tiny
        wide /= wide.sum(axis=1, keepdims=True)
    return Outputs(classes[wide.argmax(axis=1)], wide)


def _with_rows(output: Any, rows: int) -> Array:
    """Return the output as a matrix with one line for each row."""
    output = as_pandas(output)
    if isinstance(output, list | tuple):
        output = [as_array(item) if is_tensor(item) else item for item in output]
    try:
        values = np.asarray(output)
    except ValueError:
        raise BrokenModel("It gave predictions of unequal length: join any batches.") from None
    if values.ndim == 0 and values.dtype == object:
        raise BrokenModel(f"It gave {type(output).__name__}, and no prediction for each row.")
    if rows == 1 and values.ndim < 2:  # squeezed
        return values.reshape(1, -1)
    if (count := len(np.atleast_1d(values))) != rows:
        raise BrokenModel(f"It gave {counted(count, 'prediction')} for {counted(rows, 'row')}.")
    if values.ndim > 2 or not values.size:
        raise BrokenModel(f"It gave the shape {values.shape}, and no prediction for each row.")
    return values.reshape(rows, -1)


def _finite(values: Array) -> FloatArray:
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise BrokenModel(f"It gave something other than numbers: {error}.") from None
    if not np.isfinite(numbers).all():  # a training that diverged is a failed fit like any other
        raise ValueError("It gave predictions that are not finite.")
    return numbers


def _of_one_column(values: Array, classes: Array) -> Outputs:
    are_floats = values.dtype.kind == "f"
    places = _places(_finite(values) if are_floats else values, classes)
    # A tree's probabilities may all be 0.0 or 1.0, which are classes only if the labels are floats.
    as_labels = classes.dtype.kind == "f" and (places >= 0).all()
    if are_floats and classes.tolist() == [0, 1] and not as_labels:
        if values.min() < 0 or values.max() > 1:
            raise BrokenModel(
                "It gave one column that is neither classes nor probabilities. Apply the sigmoid "
                "to logits."
            )
        chances = np.column_stack([1 - values.astype(np.float64), values])
        return Outputs(classes[chances.argmax(axis=1)], chances)
    if (places < 0).any():
        hint = " Probabilities need a column for each class." * are_floats
        unknown = listed(dict.fromkeys(map(str, values[places < 0])), 3)
        raise BrokenModel(f"It gave {unknown}, but the classes are {listed(classes)}.{hint}")
    return Outputs(classes[places])


def _places(values: Any, classes: Array) -> IntArray:
    """Return each value's place among the classes, or -1. As in Python, 1.0 and True are 1."""
    places = {name: place for place, name in enumerate(classes.tolist())}
    try:
        return np.array([places.get(value, -1) for value in values.tolist()], dtype=np.intp)
    except TypeError:  # such as a dict for each row
        return np.full(len(values), -1)


def _column_classes(width: int, classes: Array, seen: Array) -> Array:
    """Return the classes of unnamed columns, where only one reading fits their number."""
    readings = [names for names in (seen, classes) if len(names) == width]
    if seen.dtype.kind in "iuf" and np.isin(seen, np.arange(width)).all():
        readings.append(np.arange(width))
    if not readings or any(names.tolist() != readings[0].tolist() for names in readings):
        raise BrokenModel(
            f"It gave {width:,} columns of probabilities after training on {listed(seen)}, of the "
            f"classes {listed(classes)}, so it is unclear which is which. Return a DataFrame whose "
            "columns are the classes."
        )
    return readings[0]
