"""The checked rows whose label or error may be a slip, on which no verdict must rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from sureness._core.extremes import RowNames, extreme_errors, extreme_labels, far_errors, far_labels
from sureness._core.notices import Notice
from sureness._core.rows import Array, IntArray
from sureness._verify.check import Check


class Slips(NamedTuple):
    """The positions of extreme `labels`, and of the other rows that have extreme `errors`."""

    labels: IntArray
    errors: IntArray

    @classmethod
    def of(cls, check: Check, said: Sequence[Array]) -> Self | None:
        """`said` has each model's predictions."""
        if check.rows.classes is not None or check.bounds is None:
            return None
        at, truth = check.positions, check.rows.truth
        labels, losses = at[far_labels(truth[at])], check.question.metric.row_losses
        errors = (np.nan_to_num(np.abs(each[at] - truth[at])) for each in said)
        far = at[pd.unique(np.concatenate([far_errors(each, losses(each)) for each in errors]))]
        return cls(labels, far[~np.isin(far, labels)]) if len(labels) or len(far) else None

    def left_out_of(self, check: Check) -> Check:
        return replace(check, places=check.places[~np.isin(check.positions, np.concatenate(self))])

    def notices(self, label: str, truth: Array, names: RowNames, kind: str) -> Iterator[Notice]:
        yield from extreme_labels(label, truth, self.labels, names, kind)
        yield from extreme_errors(self.errors, names)
