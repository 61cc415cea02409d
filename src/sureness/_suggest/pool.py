"""Rows of which only some have labels: which may be asked for, and which are kept for the audit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core import containers
from sureness._core.errors import InputError
from sureness._core.leaks.cells import Cells
from sureness._core.leaks.removal import screening_of
from sureness._core.leaks.screening import Leaks, find_leaks
from sureness._core.leaks.wording import leak_notices
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._core.rows import Array, BoolArray, IntArray

MOST_ANCHORS = 2_000


@dataclass(frozen=True, eq=False)
class Pool:
    """`y` holds the labels of the `labelled` rows. `X` is blank in the columns `left_out`.

    `leaks` are those that show without labels, and so stay the same from round to round. `hashes`
    follow from the rows' content.
    """

    X: Any
    y: pd.Series
    labelled: IntArray
    hashes: Array
    leaks: Leaks
    left_out: tuple[str, ...]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, X: Any, y: Any, estimator: Any, options: Mapping[str, Any]) -> "Pool":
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
        y, labelled = labels[known].infer_objects(), np.flatnonzero(known)
        cells = Cells.of(X)
        asked = screening_of(cells, options)
        leaks = find_leaks(cells, None, 0, asked)
        if y.nunique() > 1:
            given = Problem.as_given(containers.take(X, labelled), y, options, [estimator])
            asked = replace(asked, keep_rows=True)
            shown = find_leaks(
                cells.take(labelled), given.rows.truth, len(given.class_counts), asked
            )
            ids = tuple(sorted({*leaks.identifiers, *shown.identifiers}))
            leaks = replace(leaks, restating=shown.restating, identifiers=ids)

        def name(position: int) -> str:
            return containers.row_names(X, np.array([position]))[0]

        hashes = pd.Series(containers.feature_hashes(X))
        # Natural repeats are rows of their own, which the audit must meet as often as new data has.
        hashes += hashes.groupby(hashes).cumcount().astype(np.uint64)
        return cls(
            containers.blanked(X, leaks.columns) if leaks.columns else X,
            y,
            labelled,
            hashes.to_numpy(),
            leaks,
            tuple(map(cells.name, leaks.columns)),
            tuple(leak_notices(leaks, cells, "y" if y.name is None else str(y.name), rows, name)),
        )

    @cached_property
    def subject_hashes(self) -> Array:
        return pd.Series(self.hashes).groupby(self.leaks.subjects).transform("min").to_numpy()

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
        return np.isin(self.leaks.originals, self.leaks.originals[positions])

    def subjects_of(self, positions: IntArray) -> BoolArray:
        return np.isin(self.leaks.subjects, self.leaks.subjects[positions])

    def open_rows(self, closed: IntArray, audit_rows: IntArray) -> IntArray:
        """Return the cases that are not labelled, `closed`, or of an audit row's subject."""
        taken = self.copies_of(np.append(self.labelled, closed)) | self.subjects_of(audit_rows)
        return np.flatnonzero(~taken & ~self.leaks.left_out)

    def one_a_subject(self, positions: IntArray) -> BoolArray:
        """Mark a random row of each subject among these."""
        order = _ranks(self.hashes[positions], np.uint64(0)).argsort(kind="stable")
        chosen = np.zeros(len(positions), dtype=bool)
        chosen[order] = ~pd.Index(self.leaks.subjects[positions[order]]).duplicated()
        return chosen & ~self.leaks.totals[positions]

    def audit_ranks(self, audit_rows: IntArray, first: int) -> Array:
        """Return each row's place, from 0 to 1, in a random order of subjects that takes no state.

        Audit rows come from the front of this order, which the strategy leaves alone. Else it would
        take the hard rows, and leave the audit an easier sample than new data is. The order follows
        from the rows' content and from one row, which is `first` at the start. Later it is the
        audit row under which the others come earliest.
        """
        hashes = self.subject_hashes
        known = hashes[audit_rows[:MOST_ANCHORS]]
        anchor = (
            known[_ranks(known, known[:, None]).sum(axis=1).argmin()]
            if len(known)
            else hashes[first]
        )
        return _ranks(hashes, anchor)


def _ranks(hashes: Array, anchor: Any) -> Array:
    """Mix as SplitMix64 does, so that the anchor itself comes first."""
    mixed = hashes - anchor
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed / 2.0**64
