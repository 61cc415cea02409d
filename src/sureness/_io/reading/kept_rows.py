"""The rows that a verb wrote to its folder, read back as the table that they came from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.codec import decode
from sureness._core.errors import InputError
from sureness._core.recipe import Recipe
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary
from sureness._io.reading import arrays
from sureness._io.reading.answers import typed_labels
from sureness._io.reading.assemble import assemble
from sureness._io.reading.cells import cleaned
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.remarks import Remarks
from sureness._io.reading.sheet import Sheet, SheetColumn, joined
from sureness._io.reading.source import Content, load
from sureness._io.table import Table
from sureness._io.vectors.choosing import text_vectors

KEPT, DROPPED = "kept.csv", "dropped.csv"
TRAINING, TEXTS = "training.csv", "texts.json"
_REPEAT = "Repeat the command 'sureness suggest', which writes it."


def read_kept_rows(folder: Path, data: DataSummary, hints: Hints) -> tuple[Table, IntArray]:
    """Return the table of `select`, and the positions in it of the kept rows.

    Where TF-IDF was fitted on all the texts, the dropped rows are read too, so that it is the same.
    """
    if not (folder / KEPT).exists():
        raise InputError(
            f"{str(folder)!r} has no {KEPT}, so there are no rows to fit on. Only the command "
            "'sureness select --out' writes them; in Python, fit on X[result.subset]."
        )
    names = [KEPT, *[DROPPED] * bool(data.text and (folder / DROPPED).exists())]
    return _read(folder, names, data, hints)


def read_labelled_rows(folder: Path, data: DataSummary, hints: Hints) -> Table:
    """Return the labelled rows of `suggest`, with TF-IDF fitted on the unlabelled texts too."""
    if not (folder / TRAINING).exists():
        raise InputError(
            f"{str(folder)!r} has no {TRAINING}, so there are no rows to fit on. The command "
            "'sureness suggest' writes it; in Python, fit on the rows that have labels."
        )
    table = _read(folder, [TRAINING], data, replace(hints, partly_labelled=True))[0]
    # Every row has a label, even where it is "NA".
    written = table.original_rows(np.arange(len(table.y)))[data.label]
    exact = data.label in hints.categorical
    labels = typed_labels(written, TRAINING, hints.task, Remarks(), exact=exact)
    if labels is None or len(labels.positions) < len(written):
        raise InputError(f"{TRAINING} in {str(folder)!r} lacks labels. {_REPEAT}")
    y = pd.Series(labels.values, table.y.index, name=data.label)
    table = replace(table, y=y, task=labels.task)
    if table.embedded or not table.text:
        return table
    try:
        texts = decode((folder / TEXTS).read_bytes(), dict[str, list[str]])
        vectors = {
            name: text_vectors(pd.Series(texts[name]), table.X[name], None) for name in table.text
        }
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{TEXTS} in {str(folder)!r} is missing or damaged. {_REPEAT}") from error
    vectors = (table.vectors if table.images else {}) | vectors
    return replace(table, make_vectors=lambda: vectors)


def _read(
    folder: Path, names: list[str], data: DataSummary, hints: Hints
) -> tuple[Table, IntArray]:
    """The cells are the first file's, so its recipe in `hints` reads them."""
    recipe = hints.recipe or Recipe()
    sheets = [read_sheet(load(str(folder / name)), Hints(header=1), Remarks()) for name in names]
    numbers, first = list(map(_row_numbers, sheets)), sheets[0]
    if first.names[1:] == ["label", "features"] and "features" not in recipe.features:
        labels, pairs = (column.cells.to_pylist() for column in first.columns[1:])
        text = "".join(f"{label} {pair}\n" for label, pair in zip(labels, pairs, strict=True))
        sheet = arrays.read_libsvm(Content(KEPT, text.encode(), "text"), data.attributes)
        sheet = arrays.dense(sheet) if arrays.fits_dense(sheet) else sheet
        return assemble(sheet, None, Hints(task=hints.task), Remarks()), np.arange(len(labels))
    if sheets[-1].names != first.names:
        raise InputError(f"{KEPT} and {DROPPED} in {str(folder)!r} have different columns.")
    # The first column is the row's number, and a column of the data named "row" became "row_2".
    used = {*recipe.features, data.label, recipe.groups, recipe.sample_weight}
    own = {"row_2": "row"} if "row" in used else {}
    rows = np.concatenate(numbers)
    columns = [
        SheetColumn(
            pa.concat_arrays([joined(each.columns[n].cells) for each in sheets]).take(
                rows.argsort()
            ),
            own.get(name, name),
        )
        for n, name in enumerate(first.names[1:], 1)
    ]
    # Our commas say nothing of the cells' dialect, but a spreadsheet's semicolons do.
    separator = recipe.separator if first.separator == "," else first.separator
    sheet = Sheet(names[0], columns, np.sort(rows), header="named", separator=separator)
    sheet = replace(sheet, folder=Path(data.image_folder or "."))
    table = assemble(sheet, None, replace(hints, label=data.label), Remarks())
    return table, np.flatnonzero(table.y.index.isin(numbers[0]))


def _row_numbers(sheet: Sheet) -> IntArray:
    try:
        return cleaned(sheet.columns[0].cells).cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        raise InputError(
            f"The first column of {sheet.source} must hold each row's number."
        ) from None
