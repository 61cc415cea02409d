"""NPZ archives: ``X`` and ``y``, or the four train and test arrays. Never unpickled."""

import io
import math
from dataclasses import dataclass, replace
from tokenize import TokenError

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array, IntArray
from sureness._core.text import counted
from sureness._io.reading import limits
from sureness._io.reading.assemble import Reading, read_groups, read_weights
from sureness._io.reading.dates import find_time, read_time
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import Labels, read_labels, read_test_labels
from sureness._io.reading.names import find_name
from sureness._io.reading.remarks import Remarks, quoted, rows_named, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.source import ARCHIVE_ERRORS, Content, refusing
from sureness._io.reading.values import Values
from sureness._io.table import Table


@dataclass(frozen=True)
class _Archive:
    source: str
    arrays: np.lib.npyio.NpzFile
    hints: Hints
    remarks: Remarks

    def find(self, *choices: str) -> str | None:
        """Return the first of these lower-case names that an array has, in any case."""
        names = {name.lower(): name for name in self.arrays.files}
        return next((names[choice] for choice in choices if choice in names), None)

    def require(self, *choices: str) -> str:
        name = self.find(*choices)
        if name is None:
            raise InputError(
                f"{self.source} must hold X and y, or X_train, y_train, X_test and y_test; "
                f"it has {some(self.arrays.files, 8)}."
            )
        return name

    def named(self, wanted: str, keyword: str) -> str:
        return self.arrays.files[find_name(wanted, self.arrays.files, keyword, "array")]

    def about(self, name: str) -> str:
        return f"The array {quoted(name)} of {self.source}"

    def array(self, name: str, kinds: str, rows: int | None) -> Array:
        about = self.about(name)
        with refusing(about, "plain numbers or text", *ARCHIVE_ERRORS, TokenError):
            array = np.asarray(self.arrays[name])
        if array.dtype.kind not in kinds or array.ndim == 0 or array.size == 0:
            raise InputError(f"{about} must be rows of numbers; got {array.dtype} {array.shape}.")
        limits.ROWS.check(len(array), about)
        if rows is not None and len(array) != rows:
            raise InputError(f"{about} has {len(array):,} rows, but the labels have {rows:,}.")
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def column(self, name: str, rows: int | None = None, kept: IntArray | None = None) -> Values:
        """Return an array of one value a row, to be read like any table's column."""
        array = self.array(name, "biufSU", rows)
        array = array.reshape(len(array), -1)
        if array.shape[1] == 1:
            values = array[:, 0]
        elif np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
            values = array.argmax(axis=1)
            self.remarks.note(
                "one-hot", "{y} is one-hot; its classes count from 0.", y=quoted(name)
            )
        else:
            got = f"{array.shape[1]:,}"
            raise InputError(f"{self.about(name)} must have one value in each row; got {got}.")
        if values.dtype.kind == "S":
            values = np.char.decode(values, errors="replace")
        if values.dtype.kind in "bf":
            values = values.astype(str if values.dtype.kind == "b" else np.float64)
        is_text = values.dtype.kind == "U"
        column = SheetColumn(pa.array(values), name, "categories" if is_text else None)
        sheet = Sheet(self.source, [column], np.arange(len(values)))
        sheet = sheet if kept is None else sheet.take(kept)
        return Reading(sheet, self.hints, self.remarks).column(0)

    def features(self, name: str, rows: int, labels: Labels) -> Array:
        """Return the labelled rows, flattened, with NaN for infinities."""
        array = self.array(name, "biuf", rows)
        limits.ARRAY_COLUMNS.check(math.prod(array.shape[1:]), self.source)
        X = array.reshape(rows, -1)
        X = X.view(np.uint8) if X.dtype.kind == "b" else X
        if X.dtype.kind == "f" and np.isinf(X).any():
            where = rows_named(np.flatnonzero(np.isinf(X).any(axis=1)))
            infinite = "{array} is infinite in {rows}: read as missing."
            self.remarks.warn("infinities", infinite, array=self.about(name), rows=where)
            X = np.where(np.isinf(X), np.nan, X)
        return np.ascontiguousarray(X if len(labels.positions) == rows else X[labels.positions])


def read_arrays(content: Content, test: Content | None, hints: Hints, remarks: Remarks) -> Table:
    """Read an archive, whose label, groups and weights are arrays. Rows count from 0."""
    if hints.drop or hints.categorical or hints.numeric:
        raise refusal("`--drop`, `--categorical` and `--numeric` name columns; NPZ has none.")
    archive = _open(content, hints, remarks)
    label = archive.named(hints.label, "label") if hints.label else None
    label = label or archive.require("y_train", "y")
    column = archive.column(label)
    rows = len(column.sheet.rows)
    labels = read_labels(column, hints.task, categorical=False, numeric=False)
    shape = counted(len(labels.positions), "row")
    X, tested = np.empty((len(labels.positions), 0)), None
    if hints.features_required or archive.find("x_train", "x"):
        name = archive.require("x_train", "x")
        X = archive.features(name, rows, labels)
        shape += f", {counted(X.shape[1], 'numeric feature')} from the array {quoted(name)}"
        if test is not None:
            tested = _read_test(_open(test, hints, remarks), labels, label, X.shape[1])
        elif archive.find("x_test", "y_test"):
            archive.require("x_test"), archive.require("y_test")
            tested = _read_test(archive, labels, label, X.shape[1])
    if tested is not None and hints.sample_weight:
        remarks.warn(
            "test-weights", "The test rows of an NPZ file have no weights, so count alike."
        )
    opening = Remarks()
    opening.note("shape", "{file}: {size}.", file=content.name, size=shape)
    about = "Label: the array {label}[ (`--label`)]; {summary}."
    opening.note("label", about, label=quoted(label), summary=labels.summary)

    def extra(wanted: str, keyword: str) -> Values:
        return archive.column(archive.named(wanted, keyword), rows, labels.positions)

    y = _series(labels, label)

    def originals(positions: IntArray) -> pd.DataFrame:
        names = [f"x{place}" for place in range(X.shape[1])]
        features = pd.DataFrame(X[positions], index=y.index[positions], columns=names)
        return features.assign(**{label: y.to_numpy()[positions]})

    weight, time = hints.sample_weight, hints.time
    timed = time is not None and find_time(time, archive.arrays.files) is not None
    return Table(
        source=content.name,
        X=X,
        y=y,
        task=labels.task,
        test=tested,
        groups=read_groups(extra(hints.groups, "groups")) if hints.groups else None,
        sample_weight=read_weights(extra(weight, "sample_weight")) if weight else None,
        time=read_time(extra(time, "time"), hints.dates) if time and timed else time,
        reading_notices=(*opening.notes, *remarks.notes),
        warning_notices=remarks.warnings,
        originals=originals,
    )


def unlabelled_sheet(content: Content, label: str, hints: Hints, remarks: Remarks) -> Sheet:
    """Return every row of `X_test`, or else of `X`, with its label if there is one."""
    archive = _open(content, hints, remarks)
    name = archive.require("x_test", "x", "x_train")
    X = (array := archive.array(name, "biuf", None)).reshape(len(array), -1)
    limits.check_shape(*X.shape, content.name)
    columns = [SheetColumn(pa.array(values * 1), f"x{n}") for n, values in enumerate(X.T)]
    if labels := archive.find("y" + name[1:].lower(), label.lower()):
        columns.append(replace(archive.column(labels, len(X)).column, name=label))
    return Sheet(content.name, columns, np.arange(len(X)), header="named")


def _open(content: Content, hints: Hints, remarks: Remarks) -> _Archive:
    with refusing(content.name, "NPZ", *ARCHIVE_ERRORS):
        arrays = np.load(io.BytesIO(content.data), allow_pickle=False)
    return _Archive(content.name, arrays, hints, remarks)


def _read_test(
    archive: _Archive, trained: Labels, label: str, width: int
) -> tuple[Array, pd.Series]:
    name = archive.require("x_test", "x")
    column = archive.column(archive.require("y_test", label.lower(), "y"))
    labels = read_test_labels(column, trained, exact=False)
    X = archive.features(name, len(column.sheet.rows), labels)
    if X.shape[1] != width:
        raise InputError(
            f"{archive.about(name)} has {X.shape[1]:,} numbers in each row, but the training rows "
            f"have {width:,}."
        )
    rows = f"{counted(len(X), 'row')} from {quoted(name)} of {archive.source}"
    archive.remarks.note("test", "Test: {rows}[ (`--test`)].", rows=rows)
    return X, _series(labels, label)


def _series(labels: Labels, name: str) -> pd.Series:
    return pd.Series(labels.values, index=pd.Index(labels.positions, name="row"), name=name)
