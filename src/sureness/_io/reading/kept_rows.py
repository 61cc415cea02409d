"""The rows that a verb wrote to its folder, read back as the table that they came from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.codec import decode
from sureness._core.errors import InputError
from sureness._core.rows import IntArray
from sureness._core.sample import DataSummary
from sureness._io.reading.answers import typed_labels
from sureness._io.reading.assemble import assemble
from sureness._io.reading.cells import cleaned
from sureness._io.reading.formats import read_sheet
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.libsvm import read_libsvm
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
    sheets = [read_sheet(load(str(folder / name)), Hints(header=1), Remarks()) for name in names]
    numbers = [_row_numbers(sheet) for sheet in sheets]
    rows = np.concatenate(numbers)
    features = {*data.numeric, *data.categorical, *data.dates, *data.text, *data.images}
    if sheets[0].names[1:] == ["label", "features"] and "features" not in features:
        labels, pairs = (column.cells.to_pylist() for column in sheets[0].columns[1:])
        text = "".join(f"{label} {pair}\n" for label, pair in zip(labels, pairs, strict=True))
        table = read_libsvm(
            Content(KEPT, text.encode(), "text"),
            None,
            Hints(task=hints.task),
            Remarks(),
            data.attributes,
        )
        return table, np.arange(len(rows))
    if any(sheet.names != sheets[0].names for sheet in sheets):
        raise InputError(
            f"{KEPT} and {DROPPED} in {str(folder)!r} no longer have the same columns."
        )
    columns = [
        SheetColumn(
            pa.concat_arrays([joined(sheet.columns[place].cells) for sheet in sheets]).take(
                rows.argsort()
            ),
            name,
        )
        for place, name in enumerate(sheets[0].names)
        if place
    ]
    # The first column is the row's number, and a column of the data named "row" became "row_2".
    columns = [
        replace(c, name="row") if c.name == "row_2" and "row" in {*features, data.label} else c
        for c in columns
    ]
    sheet = Sheet(
        names[0], columns, np.sort(rows), header="named", folder=Path(data.image_folder or ".")
    )
    table = assemble(sheet, None, replace(hints, label=data.label, kinds=kinds_of(data)), Remarks())
    return table, np.flatnonzero(table.y.index.isin(numbers[0]))


def kinds_of(data: DataSummary) -> dict[str, Kind]:
    names: dict[Kind, tuple[str, ...]] = {
        "numbers": data.numeric,
        "categories": data.categorical,
        "dates": data.dates,
        "text": data.text,
        "images": data.images,
    }
    return {name: kind for kind, each in names.items() for name in each}


def _row_numbers(sheet: Sheet) -> IntArray:
    try:
        return cleaned(sheet.columns[0].cells).cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        raise InputError(
            f"The first column of {sheet.source} must hold each row's number."
        ) from None
