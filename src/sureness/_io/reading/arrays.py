"""Formats that hold a matrix: NPZ, NPY and LIBSVM. Nothing is unpickled."""

import io
import re
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array
from sureness._io.reading import limits
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import MULTI_LABEL
from sureness._io.reading.names import LABEL_NAMES, find_name, folded
from sureness._io.reading.remarks import Remarks, phrase, quoted, rows_named, some
from sureness._io.reading.sheet import Sheet, SheetColumn, matrix_columns
from sureness._io.reading.source import ARCHIVE_ERRORS, Content, load, refusing

# Up to this many cells LIBSVM's rows are made dense, which every model and fast path takes.
DENSE_CELLS = 2**25
_PAIRS = rb"(?:[ \t]++(?:qid|\d++):[-+\d.eE]++)++[ \t]*+(?:[#\r\n]|$)"
_LIBSVM = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*#[^\n]*+\n)*+\s*[-+\d.,eE]++" + _PAIRS)
_SEVERAL_LABELS = re.compile(rb"(?m)^[ \t]*+\d++(?:,\d++)++" + _PAIRS)


def array_format(content: object) -> str | None:
    if not isinstance(content, Content):
        return None
    is_numpy = content.format in ("npz", "npy")
    return content.format.upper() if is_numpy else _LIBSVM.match(content.data) and "LIBSVM"


def read_npz(content: Content, hints: Hints, remarks: Remarks, parts: list[str]) -> Sheet | None:
    """Return the first of these parts that is there, such as ``_test`` for `X_test` and `y_test`.

    Its label, groups, weights and times are arrays too. Rows count from 0.
    """
    with refusing(content.name, "NPZ", *ARCHIVE_ERRORS):
        archive = np.load(io.BytesIO(content.data), allow_pickle=False)
    files, names = archive.files, {name.lower(): name for name in archive.files}
    if (part := next((p for p in parts if {f"x{p}", f"y{p}"} & names.keys()), None)) is None:
        return None

    def array(name: str) -> tuple[Array, str]:
        about = f"The array {quoted(name)} of {content.name}"
        with refusing(about, "plain numbers or text", *ARCHIVE_ERRORS, TokenError):
            return _rows(archive[name], about), about

    label, others = names.get(f"y{part}"), []
    if part != "_test" and hints.recipe is None:
        if hints.label and not (hints.partly_labelled and hints.label.lower() not in names):
            label = files[find_name(hints.label, files, "label", "array")]
        for keyword in ("groups", "sample_weight", "time", "by"):
            if (wanted := getattr(hints, keyword)) and (
                keyword not in ("time", "by") or wanted.lower() in names
            ):
                others.append(files[find_name(wanted, files, keyword, "array")])
    label = label or names.get((hints.label or "").lower())
    columns = [_column(*array(n), n, remarks) for n in dict.fromkeys([label, *others]) if n]
    if f"x{part}" in names:
        X, about = array(names[f"x{part}"])
        X, form = _matrix(X, about, remarks), f"NPZ, with the array {quoted(names[f'x{part}'])}"
    elif columns and not hints.features_required:
        X, about, form = np.empty((len(columns[0].cells), 0)), content.name, "NPZ"
    else:
        return None
    for column in columns:
        if len(column.cells) != len(X):
            has = f"{quoted(column.name)} has {len(column.cells):,}"
            raise InputError(f"{about} has {len(X):,} rows, but {has}.")
    rows, told = np.arange(len(X)), phrase("{form}", form=form)
    return Sheet(content.name, columns, rows, told, "named", label=label, matrix=X)


def npz_lacks(content: Content) -> InputError:
    files = np.load(io.BytesIO(content.data), allow_pickle=False).files
    return InputError(
        f"{content.name} must hold X and y, or X_train, y_train, X_test and y_test; it has "
        f"{some(files, 8)}."
    )


def read_npy(content: Content, label_file: str | None, hints: Hints, remarks: Remarks) -> Sheet:
    """Return the columns `x[0]`, `x[1]` and so on, and `label`. Rows count from 0."""
    X = _matrix(_npy(content), content.name, remarks)
    columns = matrix_columns(X, "x[{}]", content.name)
    if label_file is not None:
        columns.append(_labels_in(load(label_file), len(X), hints, remarks))
    return Sheet(content.name, columns, np.arange(len(X)), phrase("a NumPy array"), "named")


def read_libsvm(content: Content, width: int | None = None) -> Sheet:
    """Index n is column n. A later file is cut or filled to the first one's `width`."""
    from sklearn.datasets import load_svmlight_file

    data = content.data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"," in data and (several := _SEVERAL_LABELS.search(data)):
        line = data.count(b"\n", 0, several.start()) + 1
        raise InputError(f"Line {line} of {content.name} has several labels. {MULTI_LABEL}")
    with refusing(content.name, "LIBSVM", ValueError, OverflowError):
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True)
    limits.ARRAY_COLUMNS.check(X.shape[1], content.name)
    X.resize(X.shape[0], width or X.shape[1])
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # as trees need
    labels = [SheetColumn(pa.array(y).cast(pa.string()), "label", "point")]
    rows, form = np.arange(1, len(y) + 1), phrase("LIBSVM")
    return Sheet(content.name, labels, rows, form, "named", label="label", matrix=X, pairs=True)


def fits_dense(sheet: Sheet) -> bool:
    return sheet.pairs and len(sheet.rows) * sheet.matrix.shape[1] <= DENSE_CELLS


def dense(sheet: Sheet) -> Sheet:
    return replace(sheet, matrix=sheet.matrix.toarray())


def matching_test(train: Sheet, test: Sheet) -> Sheet:
    """Check that test rows are a matrix like the training rows, and give their label its name."""
    if train.matrix is None or test.matrix is None or train.pairs != test.pairs:
        form = "LIBSVM" if train.pairs or (train.matrix is None and test.pairs) else "NPZ"
        raise refusal(f"If either is {form}, the data and `--test|the test file` must both be.")
    if (found := test.matrix.shape[1]) != (width := train.matrix.shape[1]):
        has = f"{found:,} numbers in each test row, but the training rows have {width:,}"
        raise InputError(f"{test.source} has {has}.")
    return replace(test, columns=[replace(each, name=str(train.label)) for each in test.columns])


def _npy(content: Content) -> Array:
    with refusing(content.name, "plain numbers or text", ValueError, EOFError, TokenError):
        return _rows(np.load(io.BytesIO(content.data), allow_pickle=False), content.name)


def _rows(array: Any, about: str) -> Array:
    """Return an array as rows, each flattened, in a type that Arrow and the models take."""
    array = np.asarray(array)
    if array.dtype.kind not in "biufSU" or array.ndim == 0 or array.size == 0:
        raise InputError(f"{about} must be rows of numbers; got {array.dtype} {array.shape}.")
    limits.ROWS.check(len(array), about)
    is_long = array.dtype.kind == "f" and array.itemsize > 8
    kind = np.dtype(np.float64) if is_long else array.dtype.newbyteorder("=")
    return array.astype(kind, copy=False).reshape(len(array), -1)


def _matrix(X: Array, about: str, remarks: Remarks) -> Array:
    if X.dtype.kind in "SU":
        raise InputError(f"{about} must be rows of numbers; got {X.dtype}.")
    limits.ARRAY_COLUMNS.check(X.shape[1], about)
    if X.dtype.kind == "f" and (infinite := np.isinf(X)).any():
        where = rows_named(np.flatnonzero(infinite.any(axis=1)))
        template = "{array} is infinite in {rows}: read as missing."
        remarks.warn("infinities", template, array=about, rows=where)
        X = np.where(infinite, np.nan, X)
    return np.ascontiguousarray(X.view(np.uint8) if X.dtype.kind == "b" else X)


def _column(array: Array, about: str, name: str, remarks: Remarks) -> SheetColumn:
    """Return an array of one value a row, or of one-hot rows, as any table's column."""
    values = array[:, 0]
    if array.shape[1] > 1:
        ones = array.sum(axis=1) if np.isin(array, (0, 1)).all() else np.zeros(1)
        if (ones != 1).any():
            tags = f" {MULTI_LABEL}" * bool(ones.max() > 1)
            raise InputError(
                f"{about} must have one value in each row; got {array.shape[1]:,}.{tags}"
            )
        values = array.argmax(axis=1)
        remarks.note("one-hot", "{y} is one-hot; its classes count from 0.", y=quoted(name))
    values = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
    values = values.astype({"b": str, "f": np.float64}.get(values.dtype.kind, values.dtype))
    return SheetColumn(pa.array(values), name, "categories" if values.dtype.kind == "U" else None)


def _labels_in(content: Content, rows: int, hints: Hints, remarks: Remarks) -> SheetColumn:
    if content.format == "npy":
        column = _column(_npy(content), content.name, "label", remarks)
    else:
        # The count of the rows tells whether there is a header, which one column of words can't.
        sheet = read_sheet(content, replace(hints, header=0), Remarks())
        if len(sheet.rows) != rows:
            sheet = read_sheet(content, replace(hints, header=1), remarks)
        named = (each for each in sheet.columns if folded(each.name) in LABEL_NAMES)
        column = next(named, sheet.columns[-1])
    if len(column.cells) != rows:
        raise refusal(
            "{file} doesn't have one label for each of the {rows} rows, but {found}. It may have "
            "a header, and nothing else above or below the labels.",
            found=f"{len(column.cells):,}",
            file=content.name,
            rows=f"{rows:,}",
        )
    return SheetColumn(column.cells, "label")
