"""LIBSVM's sparse text: a label, then index:value for each number that isn't zero."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import refusal
from sureness._core.rows import IntArray
from sureness._core.text import counted
from sureness._io.reading import limits
from sureness._io.reading.assemble import Reading
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import read_labels, read_test_labels
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import Content, refusing
from sureness._io.table import Table

# Up to this many cells the rows are made dense, which every model and fast path takes.
DENSE_CELLS = 2**25
_LINE = re.compile(
    rb"(?:\s*#[^\n]*+\n)*+\s*[-+]?[\d.]++(?:[eE][-+]?\d+)?"
    rb"(?:[ \t]++(?:qid|\d++):[-+\d.eE]++)++[ \t]*+(?:[#\r\n]|$)"
)


def is_libsvm(content: object) -> bool:
    return (
        isinstance(content, Content)
        and _LINE.match(content.data.removeprefix(b"\xef\xbb\xbf")) is not None
    )


def sparse_rows(content: Content, width: int | None = None) -> tuple[Any, Sheet]:
    """Return the features, in which index n is column n, and a sheet of the labels."""
    from sklearn.datasets import load_svmlight_file

    data = content.data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    with refusing(content.name, "LIBSVM", ValueError, OverflowError):
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True)
    limits.ARRAY_COLUMNS.check(X.shape[1], content.name)
    X.resize(X.shape[0], width or X.shape[1])
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # as trees need
    return X, Sheet(
        content.name, [SheetColumn(pa.array(y), "label")], np.arange(1, len(y) + 1), header="named"
    )


def as_text(X: Any) -> list[str]:
    return [
        " ".join(f"{n}:{v!r}" for n, v in zip(row.indices, row.data.tolist(), strict=True))
        for row in X
    ]


def read_libsvm(
    content: Content, test: Content | None, hints: Hints, remarks: Remarks, width: int | None = None
) -> Table:
    if any(
        (
            hints.label,
            hints.drop,
            hints.categorical,
            hints.numeric,
            hints.groups,
            hints.sample_weight,
        )
    ) or hints.time not in (None, "file"):
        raise refusal(
            "{file} is LIBSVM, which has no named columns for an option to pick.", file=content.name
        )
    X, sheet = sparse_rows(content, width)
    labels = read_labels(
        Reading(sheet, hints, remarks).column(0), hints.task, categorical=False, numeric=False
    )
    X, dense, tested = X[labels.positions], X.shape[0] * X.shape[1] <= DENSE_CELLS, None
    y = pd.Series(labels.values, pd.Index(sheet.rows[labels.positions], name="row"), name="label")
    if test is not None:
        X_test, sheet = sparse_rows(test, X.shape[1])
        found = read_test_labels(Reading(sheet, hints, remarks).column(0), labels, exact=False)
        X_test = X_test[found.positions]
        tested = X_test.toarray() if dense else X_test, pd.Series(found.values, name="label")
    size = f"{counted(len(y), 'row')} of LIBSVM, with indices up to {X.shape[1] - 1:,}"
    remarks.note(
        "shape", "{file}: {size}; {summary}.", file=content.name, size=size, summary=labels.summary
    )

    def originals(positions: IntArray) -> pd.DataFrame:
        return y.iloc[positions].to_frame().assign(features=as_text(X[positions]))

    return Table(
        source=content.name,
        X=X.toarray() if dense else X,
        y=y,
        task=labels.task,
        test=tested,
        time=hints.time,
        reading_notices=tuple(remarks.notes),
        warning_notices=remarks.warnings,
        originals=originals,
    )
