"""A file of new rows, read by the recipe of the file that a saved result was made from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sureness._core.containers import as_texts
from sureness._core.notices import FromRows
from sureness._core.recipe import ColumnRecipe, Recipe
from sureness._core.rows import Array, BoolArray
from sureness._core.sample import DataSummary
from sureness._io.reading.assemble import frame_of
from sureness._io.reading.features import read_feature
from sureness._io.reading.hints import Hints
from sureness._io.reading.images import ImageReader
from sureness._io.reading.labels import later_labels
from sureness._io.reading.names import find_name
from sureness._io.reading.remarks import Remarks, some
from sureness._io.reading.roles import named_alike, require
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.values import Reading
from sureness._io.vectors.choosing import Embedding
from sureness._io.vectors.lookup import Vectoriser


@dataclass(frozen=True, eq=False)
class NewRows:
    """`X` and `labels` are those of the `usable` rows. A missing label is NaN.

    `recipe` is how each feature was read, after what this file's own cells showed.
    """

    source: str
    originals: pd.DataFrame
    X: Any
    usable: BoolArray
    labels: Array | None
    recipe: dict[str, ColumnRecipe]


def read_new_rows(
    sheet: Sheet, data: DataSummary, hints: Hints, vectoriser: Vectoriser | None, remarks: Remarks
) -> NewRows:
    """Read the features of the recipe in `hints`, and images with the first file's `vectoriser`."""
    recipe = hints.recipe or Recipe()
    sheet = sheet if sheet.pairs and not data.categorical else sheet.in_columns()
    originals = sheet.to_frame(np.arange(len(sheet.rows)))
    label = sheet.label if sheet.label and data.label not in sheet.names else None
    label = sheet.names[find_name(hints.label, sheet.names, "label")] if hints.label else label
    place = None if label is None else sheet.names.index(label)
    sheet = named_alike(sheet, [*recipe.names], data.label)
    wanted = recipe.features if sheet.matrix is None else {}
    require(sheet, wanted)
    file, images = Reading(sheet, hints, remarks), ImageReader(Embedding(None), vectoriser)
    file.keep(readable := images.readable_rows(file, recipe.named("images")))
    images.warn(remarks, "get no prediction")
    features, ways = {}, {}
    for name, how in wanted.items():
        features[name], ways[name] = read_feature(column := file.column(name, how)), column.recipe
    place = file.places.get(data.label) if place is None else place
    labels = (
        None if place is None else later_labels(file.column(place, recipe.label), [*data.classes])
    )
    usable = np.isin(np.arange(len(originals)), readable)
    return NewRows(sheet.source, originals, frame_of(file.sheet, features), usable, labels, ways)


def without_foreign_labels(rows: NewRows, data: DataSummary, remarks: Remarks) -> NewRows:
    """Return the rows without their labels, if none of those is a class of the model."""
    given = pd.Series(rows.labels, dtype=object).dropna()
    if not (data.classes and len(given)) or given.isin(data.classes).any():
        return rows
    other = "{file} has the labels {given}, and the model {classes}, so there is no score."
    given, classes = FromRows(some(given.unique())), some(data.classes)
    remarks.warn("new-categories", other, file=rows.source, given=given, classes=classes)
    return replace(rows, labels=None)


def as_categories(column: pd.Series, recipe: ColumnRecipe) -> pd.Categorical:
    """Read a frame's column as a file's, whose padding and other spellings count for nothing."""
    texts = pa.array(as_texts(column.convert_dtypes()).fillna("").tolist(), pa.string())
    cells = SheetColumn(texts, str(column.name))
    sheet = Sheet("X", [cells], np.arange(len(column)), header="named")
    return Reading(sheet, Hints(), Remarks()).column(0, recipe).categories()
