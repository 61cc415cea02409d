"""The one reader behind every verb.

A file becomes a `Table` in three steps. Its format gives a `Sheet` of cells (`delimited`,
`workbook`, `parquet` and so on). Where that is a bare grid, `layout` finds the table in it. Then
`assemble` decides what each column means. NPZ and LIBSVM have no columns, and take a short cut.
Whatever is guessed on the way goes into the table's notes, with the option for it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from sureness._core.checks import check_choice
from sureness._core.dates import DATE_ORDERS, DateOrder
from sureness._core.errors import InputError, refusal
from sureness._core.labels import TASKS, Task
from sureness._io.reading.arrays import read_arrays, unlabelled_sheet
from sureness._io.reading.assemble import assemble
from sureness._io.reading.formats import open_source, read_sheet
from sureness._io.reading.hints import KINDS, Hints, Kind
from sureness._io.reading.libsvm import is_libsvm, read_libsvm
from sureness._io.reading.npy import read_npy
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.source import Content
from sureness._io.table import Table
from sureness._io.vectors.choosing import Embedding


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
    features_required: bool = True,
    keep_originals: bool = True,
    kinds: Collection[Kind] = KINDS,
) -> Table:
    """Read a file as the command line does. An option left at None is guessed.

    No Python warning is issued: the guesses are in `Table.notes`, the doubts in `Table.warnings`.

    Parameters
    ----------
    source
        A file (CSV or other text, Excel, ODS, Parquet, JSON Lines, ARFF, LIBSVM, NPZ, NPY), a
        folder of images with a subfolder for each class, ``"-"`` for standard input, or a bundled
        set: iris, wine, digits, breast-cancer, diabetes.
    label, groups, sample_weight
        A column, by name in any letter case, or by number from 1 as text: ``"3"``. For an
        ``.npy`` array, `label` is the file of its labels, and `test_label` that of `test`.
    time
        The column that says when each row came, or ``"file"`` for the file's own order.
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
        ``"day-first"`` or ``"month-first"``, where 03/04/2024 leaves that open.
    missing
        The spellings of a missing value, instead of the usual ones.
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
    if task is not None:
        check_choice("task", task, TASKS)
    if decimal is not None:
        check_choice("decimal", decimal, ("point", "comma"))
    if header is not None and header < 0:
        raise refusal("`--header|header` must be a row's number, or 0 for none; got {n}.", n=header)
    if source == test == "-":
        raise refusal("Standard input can be the data or `--test|the test file`, but not both.")
    hints = Hints(
        label=label,
        task=task,
        drop=_several(drop),
        keep=_several(keep),
        groups=groups,
        sample_weight=sample_weight,
        time=time,
        dates=dates and check_choice("dates", dates, DATE_ORDERS),
        categorical=_several(categorical),
        numeric=_several(numeric),
        text=_several(text),
        images=_several(images),
        embed=None if embed is None else str(embed),
        test_label=None if test_label is None else str(test_label),
        sheet=sheet,
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        missing=None if missing is None else _several(missing),
        features_required=features_required,
        usable=[check_choice("kinds", kind, KINDS) for kind in kinds],
    )
    try:
        table = _read(str(source), None if test is None else str(test), hints)
    except MemoryError:
        raise InputError(f"{str(source)!r} doesn't fit in the memory that is free.") from None
    table = table if keep_originals else replace(table, originals=None)
    pa.default_memory_pool().release_unused()
    return table


def read_partly_labelled(source: str, hints: Hints) -> Table:
    """Read every row, with its label as text or NaN. The file may have no label column."""
    content, remarks = open_source(source), Remarks()
    if _form(content) == "LIBSVM":
        raise InputError(
            "A person can't label the rows of a LIBSVM file. Give a table, texts or images."
        )
    label_file = None
    if _form(content) == "NPY":
        label_file, hints = (
            hints.label if hints.label != "label" else None,
            replace(hints, label="label"),
        )
    if isinstance(content, Content) and content.format == "npz":
        sheet = unlabelled_sheet(content, hints.label or "label", hints, remarks)
    else:
        sheet = _sheet(content, hints, remarks, (), label_file)
    return assemble(sheet, None, replace(hints, partly_labelled=True), remarks)


def _read(source: str, test: str | None, hints: Hints) -> Table:
    remarks = Remarks()
    content = open_source(source)
    test_content = None if test is None else open_source(test)
    form, test_form = _form(content), _form(test_content)
    if isinstance(content, Content) and form in ("NPZ", "LIBSVM"):
        if test_content is not None and not (
            isinstance(test_content, Content) and test_form == form
        ):
            raise refusal("With {form} data, `--test|the test file` must be {form} too.", form=form)
        Embedding(hints.embed).check_used(content.name)
        read = read_arrays if form == "NPZ" else read_libsvm
        named = tuple(name.strip() for names in hints.keep for name in names.split(","))
        return replace(read(content, test_content, hints, remarks), keep=named)
    label_file = None
    if form == "NPY":
        if hints.label is None or (test is not None and hints.test_label is None):
            raise refusal(
                "{file} is a NumPy array, without labels. Name their file, as in `--label y.npy|"
                'label="y.npy"`, and that of the test rows in `--test-label|test_label`.',
                file=Path(source).name,
            )
        label_file, hints = hints.label, replace(hints, label="label")
    train, tested = _sheet(content, hints, remarks, (), label_file), None
    if test_content is not None:
        like = hints if train.header == "absent" else replace(hints, header=None)
        tested = _sheet(test_content, like, remarks, train.names, hints.test_label)
    del content, test_content  # the bytes of a large file are worth freeing early
    return assemble(train, tested, hints, remarks)


def _sheet(content: Any, hints: Hints, remarks: Remarks, known: Any, labels: str | None) -> Any:
    if _form(content) == "NPY":
        return read_npy(content, labels, hints, remarks)
    return read_sheet(content, hints, remarks, known)


def _form(content: object) -> str | None:
    if not isinstance(content, Content):
        return None
    return "LIBSVM" if is_libsvm(content) else content.format.upper()


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
