"""Rows of a data set, sliced without changing the container that the user brought."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sureness._core.containers import feature_hashes, take, take_columns

Array = NDArray[Any]
IntArray = NDArray[np.intp]
FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Rows:
    """Labelled rows. Their features are copied out of `source` only when `X` is read.

    Attributes
    ----------
    source, positions
        The features are the rows of `source` at `positions`, or all of it for None.
    y
        The labels as the user gave them, which is how an estimator gets them.
    truth
        What predictions are compared with: indices into `classes`, or floats for regression.
    classes
        The whole data set's sorted classes, or None for regression.
    weight
        One for each row. A score's formula also takes a line of them for each of several resamples.
    groups
        Each row's group as the user named it, for an estimator that asks for them.
    """

    source: Any
    y: Array
    truth: Array
    classes: Array | None
    weight: FloatArray | None = None
    positions: IntArray | None = None
    groups: Array | None = None

    @classmethod
    def of_two_classes(cls) -> "Rows":
        """Return stand-ins, on which a score can be read before there are any rows."""
        two = np.arange(2)
        return cls(two[:, np.newaxis], two, two, two)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def X(self) -> Any:
        return self.features()

    def features(self) -> Any:
        """Return `X` without keeping the copy, for rows that are read only once."""
        return self.source if self.positions is None else take(self.source, self.positions)

    @property
    def weights(self) -> FloatArray:
        """The weights as (resamples, rows)."""
        return np.ones((1, len(self))) if self.weight is None else np.atleast_2d(self.weight)

    def errors(self, predicted: Array) -> FloatArray:
        """Return 0 or 1 for each row, or a number's absolute error. `predicted` is as `truth`."""
        errors = np.abs(predicted - self.truth) if self.classes is None else predicted != self.truth
        return errors.reshape(len(self), -1).mean(axis=1)

    def class_weights(self) -> FloatArray:
        """Return the total weight of each class, as (resamples, classes)."""
        assert self.classes is not None
        return np.array([np.bincount(self.truth, w, len(self.classes)) for w in self.weights])

    def take(self, chosen: IntArray) -> "Rows":
        """Return the rows at these positions among these rows."""
        return Rows(
            self.source,
            self.y[chosen],
            self.truth[chosen],
            self.classes,
            None if self.weight is None else self.weight[..., chosen],
            chosen if self.positions is None else self.positions[chosen],
            None if self.groups is None else self.groups[chosen],
        )

    def with_features(self, X: Any) -> "Rows":
        """Return the same rows described by other features, such as preprocessed ones."""
        return replace(self, source=X, positions=None)

    def against(self, training: IntArray | None) -> "Rows":
        """Return, of a precomputed kernel or distance matrix, the columns of the training rows."""
        return self if training is None else self.with_features(take_columns(self.X, training))

    def hashes(self) -> Array:
        """Return a 64-bit hash of each row's features and label."""
        labels = pd.util.hash_pandas_object(pd.DataFrame(self.truth), index=False)
        return feature_hashes(self.X) * np.uint64(31) + labels.to_numpy()

    def encode(self, predicted: Any) -> Array:
        """Put an estimator's predictions in the form of `truth`; an unknown class becomes -1."""
        predicted = np.asarray(predicted)
        if self.classes is None:
            return predicted.astype(np.float64, copy=False).reshape(self.truth.shape)
        predicted = predicted.reshape(len(self))
        codes = np.searchsorted(self.classes, predicted).clip(max=len(self.classes) - 1)
        return np.where(self.classes[codes] == predicted, codes, -1)


def spread(length: int, most: int) -> IntArray:
    """Return up to `most` ascending positions, spread evenly over `length` rows."""
    return np.linspace(0, length - 1, min(length, most)).astype(np.intp)
