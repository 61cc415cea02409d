"""Finding the rows of a labelling folder in today's data, by their content."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from sureness._core.containers import feature_hashes
from sureness._core.errors import InputError
from sureness._core.rows import Array, IntArray
from sureness._io.reading.remarks import rows_named
from sureness._io.table import Table
from sureness._suggest.campaign import SKIP, Question


def row_keys(table: Table) -> Array:
    """Return a hash of each row's features as read, so that another dialect is no change."""
    X = table.X
    assert isinstance(X, pd.DataFrame)
    contents = {name: X[name].map(_digest, na_action="ignore") for name in table.images}
    return feature_hashes((X.assign(**contents) if contents else X)[sorted(X.columns)])


def key_text(key: int) -> str:
    return f"{key:016x}"


def positions_of(questions: list[Question], keys: Array, table: Table) -> IntArray:
    """Return each row's position, or -1 for one that is gone and has no answer to lose."""
    wanted = np.array([int(question.key, 16) for question in questions], dtype=np.uint64)
    firsts = np.flatnonzero(~pd.Index(keys).duplicated())
    by_content = np.append(firsts, -1)[pd.Index(keys[firsts]).get_indexer(wanted)]
    by_number = table.y.index.get_indexer([question.row for question in questions])
    positions = np.where((by_number >= 0) & (keys[by_number] == wanted), by_number, by_content)
    lost = [
        q.row
        for q, at in zip(questions, positions, strict=True)
        if at < 0 and q.label not in (None, SKIP)
    ]
    if lost:
        raise InputError(
            f"{table.source} no longer has what was {rows_named(np.array(lost))}, which you "
            "labelled. Every answer is kept. Undo the change, or give the first file; to let "
            f"those rows go, change their label in labels.csv to {SKIP}."
        )
    return positions


def _digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
