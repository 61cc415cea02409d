"""A file of new rows, read so that its columns are those that a saved result was made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.rows import Array, BoolArray
from sureness._core.sample import DataSummary
from sureness._io.columns import level_codes
from sureness._io.reading.arrays import unlabelled_sheet
from sureness._io.reading.assemble import Reading
from sureness._io.reading.features import read_as
from sureness._io.reading.formats import open_source, read_sheet
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.images import ImageReader
from sureness._io.reading.libsvm import as_text, is_libsvm, sparse_rows
from sureness._io.reading.names import folded
from sureness._io.reading.npy import read_npy
from sureness._io.reading.remarks import Remarks, some
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.source import Content
from sureness._io.vectors.choosing import Embedding
from sureness._io.vectors.lookup import Vectoriser


@dataclass(frozen=True)
class Wanted:
    """The columns that a model reads, with their known categories and what encodes their images."""

    kinds: Mapping[str, Kind]
    levels: Mapping[str, Sequence[str]]
    vectoriser: Vectoriser | None = None


@dataclass(frozen=True, eq=False)
class NewRows:
    """`X` and `labels` are those of the `usable` rows. A missing label is NaN or None."""

    source: str
    originals: pd.DataFrame
    X: Any
    usable: BoolArray
    labels: Array | None
    remarks: Remarks


def read_new_rows(source: str, wanted: Wanted, data: DataSummary, hints: Hints) -> NewRows:
    remarks, content = Remarks(), open_source(source)
    if isinstance(content, Content) and is_libsvm(content) and not data.categorical:
        X, sheet = sparse_rows(content, data.attributes)
        originals = sheet.to_frame(np.arange(X.shape[0])).assign(features=as_text(X))
        labels = _labels(Reading(sheet, hints, remarks), data, hints)
        return NewRows(sheet.source, originals, X, np.ones(X.shape[0], bool), labels, remarks)
    if isinstance(content, Content) and content.format == "npz":
        sheet = unlabelled_sheet(content, data.label, hints, remarks)
    else:
        names = [
            *data.numeric,
            *data.categorical,
            *data.dates,
            *data.text,
            *data.images,
            data.label,
        ]
        nameless = all(name.removeprefix("column").isdigit() for name in names)
        hints = replace(hints, header=0) if nameless and hints.header is None else hints
        if isinstance(content, Content) and content.format == "npy":
            sheet = read_npy(content, hints.label, hints, remarks)
        else:
            sheet = read_sheet(content, hints, remarks, names)
    reading, places = Reading(sheet, hints, remarks), _places(sheet, list(wanted.kinds))
    originals, usable = sheet.to_frame(np.arange(len(sheet.rows))), np.ones(len(sheet.rows), bool)
    images = ImageReader(Embedding(None), wanted.vectoriser)
    for name in (name for name, kind in wanted.kinds.items() if kind == "images"):
        usable &= images.readable(reading.column(places[name]))
    images.warn(remarks, "get no prediction")
    reading.keep(np.flatnonzero(usable))
    columns = {
        name: read_as(
            reading.column(places[name]), kind, hints.dates, frozenset(wanted.levels.get(name, ()))
        )
        for name, kind in wanted.kinds.items()
    }
    X = pd.DataFrame(columns, index=pd.Index(reading.sheet.rows, name="row"))
    labels = _labels(
        reading,
        data,
        hints if getattr(content, "format", "") != "npy" else replace(hints, label=None),
    )
    return NewRows(sheet.source, originals, X, usable, labels, remarks)


def _places(sheet: Sheet, wanted: list[str]) -> dict[str, int]:
    known = {folded(name): place for place, name in enumerate(sheet.names)}
    known |= {name: place for place, name in enumerate(sheet.names)}
    if absent := [name for name in wanted if name not in known and folded(name) not in known]:
        raise InputError(
            f"{sheet.source} lacks {some(absent, 8)}, which the model needs. Its columns are "
            f"{some(sheet.names, 8)}."
        )
    return {name: known[name if name in known else folded(name)] for name in wanted}


def _labels(reading: Reading, data: DataSummary, hints: Hints) -> Array | None:
    """Return numbers, or classes as they were spelled in training."""
    name = hints.label or data.label
    if hints.label is None and folded(name) not in map(folded, reading.sheet.names):
        return None
    column = reading.column(_places(reading.sheet, [name])[name])
    if data.task == "regression":
        return column.numbers()
    classes = list(data.classes)
    written = column.categories(exact=False, settled=frozenset(classes))
    codes = level_codes(written, classes)
    if column.is_plain:  # 1.0 is the class 1
        codes = np.where(codes == len(classes), level_codes(column.numbers(), classes), codes)
    return np.where(
        codes == len(classes), written.astype(object), np.array([*classes, None, None])[codes]
    )
