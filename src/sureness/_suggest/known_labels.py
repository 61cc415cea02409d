"""The labels that people gave, for the rows of a file that `predict` is to fill in."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes
from sureness._io.reading.new_rows import NewRows
from sureness._io.table import Table


def known_labels(labelled: Table, answered: set[int], rows: NewRows) -> pd.Series:
    """Return each row's label, or NaN. `answered` are the numbers of the rows that have answers.

    Equal rows may have different labels, so a row takes an equal row's only if it has none of its
    own, and they all agree.
    """
    equal: dict[int, dict[int, Any]] = defaultdict(dict)
    for key, (number, label) in zip(
        feature_hashes(labelled.X).tolist(), labelled.y.items(), strict=True
    ):
        equal[key][number] = label
    classes = {str(label): label for label in labelled.y.unique().tolist()}
    keys, numbers = feature_hashes(rows.X), rows.originals.index[rows.usable]
    known = np.full(len(keys), np.nan, dtype=object)
    agreed = {key: set(labels.values()) for key, labels in equal.items()}
    asked = {key for key, labels in equal.items() if not answered.isdisjoint(labels)}
    for at in np.flatnonzero(pd.Index(keys).isin(np.array(list(equal), dtype=np.uint64))):
        key, number = int(keys[at]), numbers[at]
        own = None if rows.labels is None else classes.get(str(rows.labels[at]), rows.labels[at])
        if number in equal[key] and (number in answered or pd.isna(own)):
            known[at] = equal[key][number]
        elif pd.notna(own) and (own in agreed[key] or key not in asked):
            known[at] = own
        elif len(agreed[key]) == 1:
            known[at] = next(iter(agreed[key]))
    return pd.Series(known)
