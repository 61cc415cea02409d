"""Rows of which only some have labels: which may be asked for, and which are kept for the audit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.errors import InputError
from sureness._core.rows import Array, BoolArray, IntArray

MOST_ANCHORS = 2_000


@dataclass(frozen=True, eq=False)
class Pool:
    """`y` holds the labels of the `labelled` rows. Equal rows have equal `hashes`."""

    X: Any
    y: pd.Series
    labelled: IntArray
    hashes: Array

    @classmethod
    def of(cls, X: Any, y: Any) -> "Pool":
        X = containers.checked_features(X, "X")
        if not (rows := containers.length(X)):
            raise InputError("X has no rows.")
        y = containers.as_pandas(y)
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y
        if y is not None and np.shape(y) != (rows,):
            raise InputError(
                f"y must be None, or hold a label or NaN for each of the {rows:,} rows; got the "
                f"shape {np.shape(y)}."
            )
        labels = pd.Series([None] * rows if y is None else y).reset_index(drop=True)
        # NumPy turns the NaN in a list of text into the text "nan".
        known = labels.notna() & ~labels.isin(["", "nan"])
        return cls(
            X, labels[known].infer_objects(), np.flatnonzero(known), containers.feature_hashes(X)
        )

    def __len__(self) -> int:
        return len(self.hashes)

    def positions(self, name: str, given: Any) -> IntArray:
        """Return checked positions, each once, in the order given."""
        values = np.array(list(given) if np.iterable(given) else [given])
        if values.size and (
            values.ndim != 1
            or values.dtype.kind not in "iu"
            or values.min() < 0
            or values.max() >= len(self)
        ):
            raise InputError(
                f"{name} must hold positions of rows, from 0 to {len(self) - 1:,}; got "
                f"{given!r:.80}."
            )
        return pd.unique(values.astype(np.intp))

    def copies_of(self, positions: IntArray) -> BoolArray:
        return pd.Series(self.hashes).isin(self.hashes[positions]).to_numpy()

    def open_rows(self, closed: IntArray) -> IntArray:
        """Return one of each different row that is neither labelled nor among the `closed`."""
        taken = self.copies_of(np.append(self.labelled, closed))
        return np.flatnonzero(~taken & ~pd.Index(self.hashes).duplicated())

    def audit_ranks(self, audit_rows: IntArray, first: int) -> Array:
        """Return each row's place, from 0 to 1, in a random order that no call has to remember.

        Audit rows come from the front of this order, which the strategy leaves alone. Else it would
        take the hard rows, and leave the audit an easier sample than new data is. The order follows
        from the rows' content and from one row, which is `first` at the start. Later it is the
        audit row under which the others come earliest.
        """
        known = self.hashes[audit_rows[:MOST_ANCHORS]]
        anchor = (
            known[_ranks(known, known[:, None]).sum(axis=1).argmin()]
            if len(known)
            else self.hashes[first]
        )
        return _ranks(self.hashes, anchor)


def _ranks(hashes: Array, anchor: Any) -> Array:
    """Mix as SplitMix64 does, so that the anchor itself comes first."""
    mixed = hashes - anchor
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64
