"""From a sheet of named columns to a `Table`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.dates import UnclearDates, may_be_dates, numbers_as_dates
from sureness._core.errors import InputError
from sureness._core.notices import FromRows
from sureness._core.parts import BY_CLASS
from sureness._core.recipe import ColumnRecipe, Kind, Recipe
from sureness._core.rows import Array, FloatArray
from sureness._core.text import counted
from sureness._io.reading.features import guess_kind, read_feature
from sureness._io.reading.hints import Hints
from sureness._io.reading.images import ImageReader, holds_images
from sureness._io.reading.labels import (
    Labels,
    read_labels,
    read_test_labels,
    refuse_several_tags,
    written_labels,
)
from sureness._io.reading.names import find_names
from sureness._io.reading.remarks import Remarks, phrase, quoted, some
from sureness._io.reading.roles import Roles, assign_roles, named_alike, require, with_label_column
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.values import Reading, Values
from sureness._io.table import Table
from sureness._io.vectors.choosing import Embedding, text_vectors
from sureness._io.vectors.lookup import Vectors, distinct_cells


def assemble(sheet: Sheet, test: Sheet | None, hints: Hints, remarks: Remarks) -> Table:
    """Give each column its role and kind, and read the test sheet the same way."""
    why = None
    if hints.partly_labelled:  # a batch of rows to label goes by their numbers
        sheet, hints, why = with_label_column(Reading(sheet, hints, remarks))
    file = Reading(sheet, hints, remarks)
    required = hints.features_required and sheet.matrix is None
    if required and len(sheet.columns) == 1:
        raise _without_features(file, f"only the column {quoted(sheet.names[0])}, so")
    roles, embedding = assign_roles(file), Embedding(hints.embed)
    known, images = _known_kinds(file, roles), ImageReader(embedding)
    pictured = [name for name, recipe in known.items() if recipe.kind == "images"]
    file.keep(images.readable_rows(file, pictured))
    column = file.column(roles.label, file.earlier.label)
    if hints.partly_labelled:
        if roles.kinds.get(roles.label) != "categories":
            refuse_several_tags(column)
        labels = Labels(written_labels(column).array, np.arange(len(column.codes)))
        unread = 0 if sheet.sampled is None else sheet.sampled.unread_labels
        summary: Any = (
            f"{counted(pd.notna(labels.values).sum() + unread, 'row')} of the file had one"
        )
        file.sheet = replace(file.sheet, index=())
    else:
        labels = read_labels(column, hints.task, roles.kinds.get(roles.label))
        summary = labels.summary
    file.keep(labels.positions)
    features, recipe = _read_features(file, roles, known)
    recipe = replace(
        recipe,
        label=replace(column.recipe, categories=()),
        groups=roles.groups,
        sample_weight=roles.weight,
        categorical=tuple(name for name, kind in roles.kinds.items() if kind == "categories"),
        embed=hints.embed,
    )
    if required and not features:
        raise _without_features(file, f"the label {quoted(roles.label)}, but")
    about = "Label: {label}{why}; {summary}."
    _note_shape(file, recipe)
    remarks.note("label", about, label=quoted(roles.label), why=why or roles.why, summary=summary)
    _note_cells(file, recipe, features)
    tested = test_weight = None
    by: Any = hints.by and BY_CLASS
    if roles.by is not None:
        by = _parts(parts := file.column(roles.by, ColumnRecipe("categories")))
    if test is not None:
        tested, test_weight, later = _read_test(test, file, roles, recipe, labels, images)
        if roles.by is not None:
            require(later.sheet, [roles.by])
            by = by, _parts(later.column(roles.by, parts.recipe))
        for name in recipe.named("categories"):
            features[name] = features[name].set_categories(tested[0][name].cat.categories)
    X = frame_of(file.sheet, features)
    if sheet.sampled is not None:
        sheet.sampled.mark(X)
    images.warn(remarks, "are left out")
    texts = {name: embedding.for_texts(distinct_cells(X[name])) for name in recipe.named("text")}
    embedding.check_used(sheet.source)
    _note_encodings(remarks, recipe, embedding)

    def vectors() -> dict[str, Vectors]:
        made = dict.fromkeys(pictured, images.vectors()) if pictured else {}
        for name, model in texts.items():
            made[name] = text_vectors(X[name], tested and tested[0][name], model)
        return made

    # A column that the user calls text is meant as a feature too.
    keep = sheet.matrix is not None or find_names([*hints.keep, *hints.text], sheet.names, "keep")
    named = (name.strip() for names in hints.keep for name in names.split(","))
    return Table(
        source=sheet.source,
        X=X,
        y=pd.Series(labels.values, file.sheet.row_names(), name=roles.label),
        task=labels.task,
        test=tested,
        groups=None if roles.groups is None else _groups(file.column(roles.groups)),
        sample_weight=None if roles.weight is None else _weights(file.column(roles.weight)),
        time=hints.time if roles.time is None else _times(file.column(roles.time)),
        by=by,
        test_weight=test_weight,
        reading_notices=tuple(remarks.notes),
        warning_notices=remarks.warnings,
        originals=file.sheet.to_frame,
        recipe=recipe,
        keep=tuple(named if keep is True else (name for name in features if name in keep)),
        embedded=bool(embedding.used),
        image_folder=str(sheet.folder.resolve()) if pictured else None,
        sample_bounds=sheet.bounds,
        extra=file.sheet.extra,
        make_vectors=vectors if pictured or texts else dict,
    )


def frame_of(sheet: Sheet, features: dict[str, Any]) -> Any:
    if sheet.matrix is not None:
        return sheet.matrix
    index, values = sheet.row_names(), list(features.values())
    # Rows are taken quickest from one block. For a long table, joining it isn't worth a copy.
    is_short = len(index) < 100_000
    if is_short and values and all(each.dtype == np.float64 for each in values):
        return pd.DataFrame(np.array(values).T, index, list(features), copy=False)
    return pd.DataFrame(features, index=index, copy=is_short)


def _known_kinds(file: Reading, roles: Roles) -> dict[str, ColumnRecipe]:
    """Return the features whose kind the recipe or the user gives, and those that name images."""
    known = {}
    for name in roles.features:
        recipe, kind = file.earlier.features.get(name), roles.kinds.get(name)
        if recipe is not None:
            known[name] = replace(recipe, exact=recipe.exact or kind == "categories")
        elif kind or ("images" in file.hints.kinds and holds_images(file.column(name))):
            known[name] = ColumnRecipe(kind or "images", exact=kind == "categories")
    return {name: recipe for name, recipe in known.items() if recipe.kind in file.hints.kinds}


def _read_features(
    file: Reading, roles: Roles, known: dict[str, ColumnRecipe]
) -> tuple[dict[str, Any], Recipe]:
    features, recipes = {}, {}
    for name in roles.features:
        column = file.column(name, known.get(name))
        if name not in known:
            if name in roles.kinds or (kind := guess_kind(column)) not in file.hints.kinds:
                continue
            exact = column.column.declared == "categories"
            column.recipe = replace(column.recipe, kind=kind or "numbers", exact=exact)
        features[name] = read_feature(column)
        recipes[name] = column.recipe
    marks = [file.mark, *(each.decimal for each in recipes.values()), file.earlier.decimal]
    return features, Recipe(
        features=recipes,
        names=tuple(file.sheet.names),
        missing=file.missing,
        decimal=next(filter(None, marks), None),
        separator=file.sheet.separator,
    )


def _read_test(
    sheet: Sheet, train: Reading, roles: Roles, recipe: Recipe, labels: Labels, images: ImageReader
) -> tuple[tuple[Any, pd.Series], FloatArray | None, Reading]:
    remarks, sheet = train.remarks, named_alike(sheet, recipe.names, roles.label)
    require(sheet, [roles.label])
    require(sheet, recipe.features, "which the training file has: add it, or drop it there")
    file = Reading(sheet, replace(train.hints, recipe=recipe), remarks)
    if roles.groups in file.places:
        _keep_new_groups(file.column(roles.groups), _groups(train.column(roles.groups)))
    file.keep(images.readable_rows(file, recipe.named("images")))
    found = read_test_labels(file.column(roles.label, recipe.label), labels)
    file.keep(found.positions)
    features = {name: read_feature(file.column(name, how)) for name, how in recipe.features.items()}
    for name in recipe.named("categories"):
        cells = features[name]
        if (new := ~cells.isin(recipe.features[name].categories) & ~cells.isna()).mean() > 0.5:
            lacks = "{column} mostly has categories that the training file lacks: {cells}."
            unseen = FromRows(some(cells[new].unique()))
            file.column(name).warn("new-categories", lacks, cells=unseen)
    weights = _weights(file.column(roles.weight)) if roles.weight in file.places else None
    if roles.weight is not None and weights is None:
        alike = "{file} has no weights, so its rows count alike."
        remarks.warn("test-weights", alike, file=sheet.source)
    form = ", read as {form}" * (sheet.form not in (None, train.sheet.form))
    rows = counted(len(found.values), "row")
    remarks.note(
        "test", "Test: {n} of {file}" + form + ".", n=rows, file=sheet.source, form=sheet.form
    )
    y = pd.Series(found.values, file.sheet.row_names(), name=roles.label)
    return (frame_of(file.sheet, features), y), weights, file


def _keep_new_groups(column: Values, trained: Array) -> None:
    """A group stays on one side of a split, and the verbs don't see the test rows' groups."""
    known = column.distinct.to_pandas().isin(trained).to_numpy()[column.codes]
    if known.all():
        raise column.refusal(
            "{column} has no group that the training file lacks, so it can't show the score on new "
            "ones. Give other test rows, or no `--groups|groups`."
        )
    if known.any():
        left_out = "{column} has a group of the training file in {rows}: left out."
        column.warn("rows-left-out", left_out, known)
    column.file.keep(np.flatnonzero(~known))


def _groups(column: Values) -> Array:
    if (missing := ~column.is_known[column.codes]).any():
        raise column.refusal("`--groups|groups`: {column} is missing in {rows}.", missing)
    return column.distinct.to_numpy(zero_copy_only=False)[column.codes]


def _parts(column: Values) -> pd.Series:
    return pd.Series(column.categories(), name=column.column.name)


def _weights(column: Values) -> FloatArray:
    weights = np.array(column.numbers())
    if (bad := ~(weights >= 0)).any():
        rule = "{column} must be a number, 0 or more, but is not in {rows}."
        raise column.refusal("`--sample-weight|sample_weight`: " + rule, bad)
    return weights


def _times(column: Values) -> pd.Series:
    values = column.numbers() if np.greater(*column.tally()) else column.dates()
    if (missing := pd.isna(values)).any():
        cell = FromRows(quoted(column.distinct[column.codes[np.argmax(missing)]].as_py()))
        rule = "{column} has no date or number in {rows}, but {cell}. Mend or remove those."
        raise column.refusal("`--time|time`: " + rule, missing, cell=cell)
    try:
        dates = numbers_as_dates(values, column.file.hints.dates)
    except UnclearDates as error:
        raise InputError(column.unclear(error)) from None
    return pd.Series(values if dates is None else dates, name=column.column.name)


def _without_features(file: Reading, what: str) -> InputError:
    sheet = file.sheet
    message = phrase("{file} has {what} no features.", file=sheet.source, what=what)
    read_as = [phrase("It was read as {form}.", form=sheet.form)] * bool(sheet.form)
    for cause in file.remarks.warnings[-2:] or read_as:
        message = phrase("{message} {cause}", message=message, cause=cause)
    return InputError(message)


def _note_shape(file: Reading, recipe: Recipe) -> None:
    sheet, named = file.sheet, recipe.named("categories")
    numeric = len(recipe.named("numbers")) if sheet.matrix is None else sheet.matrix.shape[1]
    shape, options = counted(len(sheet.rows), "row"), ""
    if named:
        shape += ", " + f"{numeric:,} numeric and " * bool(numeric)
        shape += f"{counted(len(named), 'categorical feature')}: {some(named, 8)}"
        options = "[ (`--categorical`, `--numeric`)]"
    elif numeric:
        shape += f", {counted(numeric, 'numeric feature')}"
        options = "[ (`--categorical`)]" * (sheet.matrix is None)
    file.remarks.note("shape", "{file}: {size}" + options + ".", file=sheet.source, size=shape)
    if sheet.sampled is not None:
        file.remarks.note("sample", "Read {sample}[ (`--sample`)].", sample=sheet.sampled)


def _note_cells(file: Reading, recipe: Recipe, features: dict[str, Any]) -> None:
    sheet, remarks = file.sheet, file.remarks
    if sheet.form:
        commas = any(column.decimal == "," for column in recipe.features.values())
        template = "Read as {form}" + ", decimal commas[ (`--decimal`)]" * commas + "."
        remarks.note("form", template, form=sheet.form)
    gaps = {name: int(np.count_nonzero(pd.isna(values))) for name, values in features.items()}
    if gapped := [name for name, count in gaps.items() if count]:
        row = sheet.rows[min(np.argmax(pd.isna(features[name])) for name in gapped)]
        where = f"{counted(sum(gaps.values()), 'cell')} in {some(gapped)}, first in row {row}"
        if sheet.hides_errors:
            remarks.warn("error-cells", "Missing, or an error such as #DIV/0!: {at}.", at=where)
        else:
            remarks.note("missing", "Missing: {at}[ (`--missing`)].", at=where)
    for name in recipe.named("numbers"):
        if may_be_dates(features[name]):
            advice = "[ Name it in `--time`, or leave it out with `--drop`.]"
            says = "{column} may be dates, written as numbers."
            file.column(name).warn("suspect-columns", says + advice)


def _note_encodings(remarks: Remarks, recipe: Recipe, embedding: Embedding) -> None:
    ways: dict[Kind, str] = {
        "dates": "as calendar features[; to test on later rows instead, give `--time`]",
        "text": "as TF-IDF[ (`--embed auto` often does better)]",
        "images": "as pixel features[ (`--embed auto` does far better)]",
    }
    for kind, way in ways.items():
        if names := recipe.named(kind):
            model = embedding.used.get(kind)
            how = phrase("encoded by {model}", model=model) if model else phrase(way)
            remarks.note(kind, kind.title() + ": {names}, {way}.", names=some(names, 8), way=how)
