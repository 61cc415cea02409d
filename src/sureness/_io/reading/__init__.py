"""The one reader behind every verb.

A format gives a `Sheet` of cells, and `assemble` decides what each column means. What it guesses
goes into the table's notes, with the option for it, and into its `Recipe`, for later files.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

import pandas as pd
import pyarrow as pa

from sureness._core.checks import check_count
from sureness._core.dates import DateOrder
from sureness._core.errors import InputError, refusal
from sureness._core.labels import Task
from sureness._core.recipe import KINDS, Kind, Recipe
from sureness._core.sample import SampleBounds
from sureness._io.reading import arrays
from sureness._io.reading.assemble import assemble
from sureness._io.reading.formats import open_source, read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.labelled_sample import read_labelled_sample
from sureness._io.reading.limits import TooLarge
from sureness._io.reading.pieces import Pieces, check_stored_size, open_in_pieces
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sampling import read_sample
from sureness._io.reading.sheet import Sheet
from sureness._io.table import Table

# In a sample's `attrs`: the arguments with which another process reads the same rows.
READ_WITH = "sureness.read_with"
_LISTS = ("drop", "keep", "categorical", "numeric", "text", "images", "missing")


def read_table(
    source: str | Path,
    *,
    label: str | None = None,
    test: str | Path | None = None,
    task: Task | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    groups: str | None = None,
    sample_weight: str | None = None,
    time: str | None = None,
    by: str | None = None,
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    images: Sequence[str] = (),
    embed: str | Path | None = None,
    test_label: str | Path | None = None,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    missing: Sequence[str] | None = None,
    sample: int | Literal["auto"] | None = None,
    features_required: bool = True,
    keep_originals: bool = True,
    kinds: Collection[Kind] = KINDS,
) -> Table:
    """Read a file as the command line does. An option left at None is guessed.

    No Python warning is issued: the guesses are in `Table.notes`, the doubts in `Table.warnings`.

    Parameters
    ----------
    source
        A file (CSV or other text, Excel, ODS, Parquet, JSON, fastText, ARFF, LIBSVM, NPZ, NPY), a
        folder of Parquet files, or of images with a subfolder for each class, ``"-"`` for standard
        input, or a bundled set: iris, wine, digits, breast-cancer, diabetes.
    label, groups, sample_weight
        A column, by name in any letter case, or by number from 1 as text: ``"3"``. For an
        ``.npy`` array, `label` is the file of its labels, and `test_label` that of `test`.
    time
        The column that says when each row came, or ``"file"`` for the file's own order.
    by
        The column of each row's site or source, or ``"class"``. It is no feature unless in `keep`.
    test
        A file of test rows with the same columns, in any order.
    task
        ``"classification"`` or ``"regression"``.
    drop, categorical, numeric, text, images
        Columns to leave out, or to read as that type.
    keep
        Columns that stay features, though they look like the label or an identifier. Their names
        are in `Table.keep`, to pass on to a verb.
    embed
        A pretrained model for texts or images: ``"auto"``, its name on Hugging Face, or its
        folder. It needs the extra ``embed``. Without it they become TF-IDF and pixel features.
    sheet
        A workbook's sheet, by name or number.
    header
        The number of the row that names the columns, or 0 for none.
    separator, decimal, encoding
        How a text file is written.
    dates
        ``"day-first"``, ``"month-first"`` or ``"year-first"``, where 12/04/24 leaves that open.
    missing
        The spellings of a missing value. Codes alone add to the usual ones; words replace them.
    sample
        Read only this many random rows of a CSV or Parquet file of any size, in whole `groups`.
        ``"auto"`` samples only a file that is too large to load. A verb that is given `X` then says
        that it rests on a sample.
    features_required
        If False, a file may hold the label alone, and `X` then has no columns.
    keep_originals
        If False, the file's own cells are freed, and `Table.original_rows` can't be used.
    kinds
        The kinds of column to keep as features: "numbers", "categories", "dates", "text" and
        "images". The others are left out, with a warning.

    Raises
    ------
    InputError
        If the file can't be used. The message names the cause.

    Examples
    --------
    >>> table = read_table("iris", drop=["1", "2"])
    >>> table.X.shape, table.y.iloc[0], table.task
    ((150, 2), 'setosa', 'classification')
    """
    options: dict[str, Any] = {k: str(v) if isinstance(v, Path) else v for k, v in locals().items()}
    options |= {name: [options[name]] for name in _LISTS if isinstance(options[name], str)}
    source, test, sample, _ = map(options.pop, ("source", "test", "sample", "keep_originals"))
    if source == test == "-":
        raise refusal("Standard input can be the data or `--test|the test file`, but not both.")
    try:
        remarks = Remarks()
        table = assemble(*_sheets(str(source), test, sample, Hints(**options), remarks), remarks)
    except MemoryError:
        raise InputError(f"{source!r} doesn't fit in the memory that is free.") from None
    if table.file_sample is not None:
        again = {"source": str(Path(source).absolute()), "sample": sample, "embed": None}
        cast(pd.DataFrame, table.X).attrs[READ_WITH] = options | again
    table = table if keep_originals else replace(table, originals=None)
    pa.default_memory_pool().release_unused()
    return table


def read_partly_labelled(
    source: str,
    hints: Hints,
    sample: int | Literal["auto"] | None = None,
    earlier: SampleBounds | None = None,
) -> Table:
    """Read rows with their labels as text or NaN. The file may have no label column.

    `sample` is as for `read_table`, but can only widen an `earlier` one.
    """
    remarks, hints = Remarks(), replace(hints, partly_labelled=True)
    sheet, hints = _open_partly_labelled(source, sample, earlier, hints, remarks)
    if sheet.pairs:
        raise InputError("A person can't label LIBSVM's rows. Give a table, texts or images.")
    return assemble(sheet.in_columns(), None, hints, remarks)


def open_sheet(
    content: Any, hints: Hints, remarks: Remarks, width: int | None = None
) -> tuple[Sheet, Hints]:
    """Return a file of any format, and hints that name its label as a column, where it has one."""
    form, later = arrays.array_format(content), hints.recipe is not None
    if form is None:
        return read_sheet(
            content, hints, remarks, hints.recipe.names if hints.recipe else ()
        ), hints
    if form == "NPY":  # a campaign remembers the label's column, and not its file
        labels = None if hints.label == "label" else hints.label
        sheet = arrays.read_npy(content, labels, hints, remarks)
        return sheet, replace(hints, label="label" if labels or hints.partly_labelled else None)
    if not (later or hints.partly_labelled) and (hints.drop or hints.categorical or hints.numeric):
        raise refusal(f"`--drop`, `--categorical` and `--numeric` name columns; {form} has none.")
    if form == "LIBSVM":
        return arrays.read_libsvm(content, width), hints
    parts = ["_test", "", "_train"] if later or hints.partly_labelled else ["_train", ""]
    found = arrays.read_npz(content, hints, remarks, parts)
    if found is None or not (found.label or later or hints.partly_labelled):
        raise arrays.npz_lacks(content)
    if hints.partly_labelled:
        columns = [replace(column, name=hints.label or "label") for column in found.columns]
        return replace(found, columns=columns, label=None), hints
    return found, replace(hints, label=found.label)


def _open_whole(source: str, test: Any, hints: Hints, remarks: Remarks) -> tuple[Sheet, Hints, Any]:
    """Return a file's rows, and its content if that may hold test rows too."""
    check_stored_size(source)
    content: Any = open_source(source)
    form = arrays.array_format(content)
    if form == "NPY" and (hints.label is None or (test is not None and hints.test_label is None)):
        raise refusal(
            "{file} is a NumPy array, without labels. Name their file, as in `--label y.npy|"
            'label="y.npy"`, and that of the test rows in `--test-label|test_label`.',
            file=content.name,
        )
    return *open_sheet(content, hints, remarks), content if form else None


def _open_training(
    source: str, test: Any, sample: Any, hints: Hints, remarks: Remarks
) -> tuple[Sheet, Hints, Any]:
    if sample not in (None, "auto"):
        sample = check_count("sample", sample)
        return read_sample(_to_sample(source, hints, remarks), sample, hints), hints, None
    try:
        return _open_whole(source, test, hints, remarks)
    except TooLarge as error:
        too_large = error.with_traceback(None)  # which frees what was read
    if sample is None:
        raise too_large.because(
            'Of CSV or Parquet, `measure and forecast read|sample="auto" reads` a random sample.'
        )
    return read_sample(_to_sample(source, hints, remarks, too_large), None, hints), hints, None


def _open_partly_labelled(
    source: str, sample: Any, earlier: SampleBounds | None, hints: Hints, remarks: Remarks
) -> tuple[Sheet, Hints]:
    size = None if sample in (None, "auto") else check_count("sample", sample)
    too_large = None
    if size is None and earlier is None:
        try:
            check_stored_size(source)
            return open_sheet(open_source(source), hints, remarks)
        except TooLarge as error:
            if sample is None:
                raise
            too_large = error.with_traceback(None)  # which frees what was read
    pieces = _to_sample(source, hints, remarks, too_large)
    sheet = read_labelled_sample(pieces, size, hints, earlier)
    pa.default_memory_pool().release_unused()
    return sheet, hints


def _to_sample(
    source: str, hints: Hints, remarks: Remarks, too_large: TooLarge | None = None
) -> Pieces:
    if (pieces := open_in_pieces(source, hints, remarks)) is not None:
        return pieces
    if too_large is not None:
        raise too_large.because("Only CSV and Parquet files on disk can be sampled.")
    open_source(source)  # which says so if there is no such file
    raise refusal("`--sample|sample` takes a CSV or Parquet file, or a folder of Parquet.")


def _sheets(
    source: str, test: Any, sample: Any, hints: Hints, remarks: Remarks
) -> tuple[Sheet, Sheet | None, Hints]:
    train, hints, content = _open_training(source, test, sample, hints, remarks)
    form = content and arrays.array_format(content)
    width = None if train.matrix is None else train.matrix.shape[1]
    tested, like = None, replace(hints, recipe=Recipe(names=tuple(train.names)))
    if test is not None:
        like = replace(like, header=hints.header if train.header == "absent" else None)
        like = replace(like, label=hints.test_label) if form == "NPY" else like
        tested = open_sheet(open_source(test), like, remarks, width)[0]
    elif form == "NPZ" and width:
        tested = arrays.read_npz(content, like, remarks, ["_test"])
    if tested is not None and (width is not None or tested.matrix is not None):
        tested = arrays.matching_test(train, tested)
    if arrays.fits_dense(train):
        train, tested = arrays.dense(train), tested and arrays.dense(tested)
    return train, tested, hints
