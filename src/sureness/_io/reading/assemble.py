"""From a sheet of named columns to a `Table`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.labels import Task
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._core.text import counted
from sureness._io.reading.dates import date_order, read_time
from sureness._io.reading.features import FeatureValues, kind_of, read_as
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.images import ImageReader, holds_images
from sureness._io.reading.labels import Labels, read_labels, read_test_labels, written_labels
from sureness._io.reading.names import find_names
from sureness._io.reading.numbered_dates import warn_of_numbered_dates
from sureness._io.reading.remarks import Remarks, phrase, quoted, some
from sureness._io.reading.roles import Roles, aligned, assign_roles, with_label_column
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.values import Conventions, Values
from sureness._io.table import Table
from sureness._io.vectors.choosing import Embedding, text_vectors
from sureness._io.vectors.lookup import Vectors, distinct_cells


class Reading:
    """One file's columns while they are read."""

    def __init__(self, sheet: Sheet, hints: Hints, remarks: Remarks) -> None:
        if not len(sheet.rows) or not sheet.columns:
            raise InputError(f"{sheet.source} has no rows of data.")
        self.sheet, self.remarks = sheet, remarks
        self.conventions = Conventions(sheet, hints)
        self.features: dict[str, FeatureValues] = {}
        self.kinds: dict[str, Kind] = {}
        self.has_decimal_commas = False

    def column(self, place: int) -> Values:
        return Values(self.sheet, self.sheet.columns[place], self.conventions, self.remarks)

    def keep(self, positions: IntArray) -> None:
        """Go on with these rows only."""
        self.sheet = self.sheet.take(positions)

    def named(self, kind: Kind) -> tuple[str, ...]:
        return tuple(name for name, each in self.kinds.items() if each == kind)

    def frames(self, labels: Labels, name: str) -> tuple[pd.DataFrame, pd.Series]:
        index = self.sheet.row_names()
        y = pd.Series(labels.values, index=index, name=name)
        values = list(self.features.values())
        # Rows are taken quickest from one block. For a long table, joining it isn't worth a copy.
        is_short = len(index) < 100_000
        if is_short and values and len(self.named("numbers")) == len(values):
            return pd.DataFrame(np.array(values).T, index, list(self.features), copy=False), y
        return pd.DataFrame(self.features, index=index, copy=is_short), y


def assemble(sheet: Sheet, test: Sheet | None, hints: Hints, remarks: Remarks) -> Table:
    """Give each column its role and type, and read the test sheet the same way."""
    why = None
    if hints.partly_labelled:
        sheet, hints, why = with_label_column(sheet, hints)
    train = Reading(sheet, hints, remarks)
    if hints.features_required and len(sheet.columns) == 1:
        raise _without_features(sheet, f"only the column {quoted(sheet.names[0])}, so")
    roles = assign_roles(sheet, hints)
    label, embedding = sheet.columns[roles.label].name, Embedding(hints.embed)
    images, pictured = ImageReader(embedding), _image_places(train, roles, hints)
    _keep_readable(train, pictured, images)
    labels = (_as_written if hints.partly_labelled else read_labels)(
        train.column(roles.label),
        hints.task,
        categorical=roles.label in roles.categorical,
        numeric=roles.label in roles.numeric,
    )
    train.keep(labels.positions)
    places = _read_features(train, roles, pictured, hints)
    _note_shape(train)
    summary = (
        labels.summary
        if why is None
        else f"{counted(pd.notna(labels.values).sum(), 'row')} of the file had one"
    )
    about = "Label: {label}{why}; {summary}."
    remarks.note("label", about, label=quoted(label), why=why or roles.why, summary=summary)
    if sheet.form:
        commas = ", decimal commas[ (`--decimal`)]" * train.has_decimal_commas
        remarks.note("form", "Read as {form}" + commas + ".", form=sheet.form)
    _note_missing(train)
    numbers: dict[str, Any] = {name: train.features[name] for name in train.named("numbers")}
    warn_of_numbered_dates(sheet.source, numbers, remarks)
    tested = test_weight = None
    if test is not None:
        tested, test_weight = _read_test(test, train, roles, places, labels, hints, images)
        form = phrase(", read as {x}", x=test.form) if test.form not in (None, sheet.form) else ""
        rows = counted(len(tested[1]), "row")
        remarks.note("test", "Test: {n} of {file}{form}.", n=rows, file=test.source, form=form)
    if hints.partly_labelled:  # a batch of rows to label goes by their numbers
        train.sheet = replace(train.sheet, index=())
    X, y = train.frames(labels, label)
    images.warn(remarks, "are left out")
    vectorisers = {
        name: embedding.for_texts(distinct_cells(X[name])) for name in train.named("text")
    }
    embedding.check_used(sheet.source)
    _note_encodings(train, embedding)

    def vectors() -> dict[str, Vectors]:
        made = dict.fromkeys(train.named("images"), images.vectors()) if pictured else {}
        for name, vectoriser in vectorisers.items():
            made[name] = text_vectors(
                X[name], None if tested is None else tested[0][name], vectoriser
            )
        return made

    return Table(
        source=sheet.source,
        X=X,
        y=y,
        task=labels.task,
        test=tested,
        groups=None if roles.groups is None else read_groups(train.column(roles.groups)),
        sample_weight=None if roles.weight is None else read_weights(train.column(roles.weight)),
        time=hints.time if roles.time is None else read_time(train.column(roles.time), hints.dates),
        test_weight=test_weight,
        reading_notices=tuple(remarks.notes),
        warning_notices=remarks.warnings,
        originals=train.sheet.to_frame,
        kinds=train.kinds,
        keep=_kept_names(train, hints),
        embedded=bool(embedding.used),
        image_folder=str(sheet.folder.resolve()) if pictured else None,
        make_vectors=vectors if pictured or vectorisers else dict,
    )


def _kept_names(train: Reading, hints: Hints) -> tuple[str, ...]:
    """A column that the user calls text is meant as a feature too."""
    names = train.sheet.names
    places = find_names([*hints.keep, *hints.text], names, "keep")
    return tuple(names[place] for place in sorted(places) if names[place] in train.kinds)


def _as_written(column: Values, task: Task | None, **_: bool) -> Labels:
    """Keep every row, with its label as text or NaN. What the labels are is settled later."""
    return Labels(written_labels(column).array, np.arange(len(column.sheet.rows)), "classification")


def read_groups(column: Values) -> Array:
    """Return each row's group, as text."""
    known = column.is_known[column.distinct.codes]
    if not known.all():
        raise column.refusal("`--groups|groups`: {column} is missing in {rows}.", ~known)
    return column.distinct.values.to_numpy(zero_copy_only=False)[column.distinct.codes]


def read_weights(column: Values) -> FloatArray:
    """Return each row's weight."""
    weights = np.array(column.numbers())
    if (bad := ~(weights >= 0)).any():
        rule = "{column} must be a number, 0 or more, but is not in {rows}."
        raise column.refusal("`--sample-weight|sample_weight`: " + rule, bad)
    return weights


def _image_places(train: Reading, roles: Roles, hints: Hints) -> list[int]:
    if "images" not in hints.usable:
        return []
    given = roles.kinds
    return [
        p
        for p in roles.features
        if (given[p] == "images" if p in given else holds_images(train.column(p)))
    ]


def _keep_readable(reading: Reading, places: list[int], images: ImageReader) -> None:
    for place in places:
        reading.keep(np.flatnonzero(images.readable(reading.column(place))))


def _read_features(train: Reading, roles: Roles, pictured: list[int], hints: Hints) -> list[int]:
    """Read the features into `train`, and return the places of those that are usable."""
    places: list[int] = []
    for place in roles.features:
        column = train.column(place)
        kind = "images" if place in pictured else kind_of(column, roles.kinds.get(place), hints)
        if kind is not None and kind in hints.usable:
            exact = place in roles.categorical or column.column.declared == "categories"
            train.features[column.column.name] = read_as(column, kind, hints.dates, exact=exact)
            train.kinds[column.column.name] = kind
            places.append(place)
            train.has_decimal_commas |= column.has_decimal_commas
    if hints.features_required and not places:
        label = quoted(train.sheet.columns[roles.label].name)
        raise _without_features(
            train.sheet, f"the label {label}, but", *train.remarks.warnings[-2:]
        )
    return places


def _without_features(sheet: Sheet, what: str, *causes: Notice) -> InputError:
    message = phrase("{file} has {what} no features.", file=sheet.source, what=what)
    for cause in causes or [phrase("It was read as {form}.", form=sheet.form)] * bool(sheet.form):
        message = phrase("{message} {cause}", message=message, cause=cause)
    return InputError(message)


def _note_shape(train: Reading) -> None:
    shape, named = counted(len(train.sheet.rows), "row"), train.named("categories")
    count = len(named) + len(train.named("numbers"))
    options = "[ (`--categorical`, `--numeric`)]" if named else "[ (`--categorical`)]" * bool(count)
    if named:
        numeric = f"{count - len(named):,} numeric and " * (len(named) < count)
        shape += f", {numeric}{counted(len(named), 'categorical feature')}: {some(named, 8)}"
    elif count:
        shape += f", {counted(count, 'numeric feature')}"
    train.remarks.note(
        "shape", "{file}: {size}" + options + ".", file=train.sheet.source, size=shape
    )


def _note_encodings(train: Reading, embedding: Embedding) -> None:
    used = {kind: phrase("encoded by {model}", model=name) for kind, name in embedding.used.items()}
    ways: dict[Kind, Notice] = {
        "dates": phrase("as calendar features[; to test on later rows instead, give `--time`]"),
        "text": used.get("text", phrase("as TF-IDF[ (`--embed auto` often does better)]")),
        "images": used.get(
            "images", phrase("as pixel features[ (`--embed auto` does far better)]")
        ),
    }
    for kind, way in ways.items():
        if names := train.named(kind):
            train.remarks.note(
                kind, kind.title() + ": {names}, {way}.", names=some(names, 8), way=way
            )


def _note_missing(train: Reading) -> None:
    features, remarks = train.features, train.remarks
    gaps = {name: int(np.count_nonzero(pd.isna(values))) for name, values in features.items()}
    gapped = [name for name, count in gaps.items() if count]
    if gapped:
        row = train.sheet.rows[min(np.argmax(pd.isna(features[name])) for name in gapped)]
        where = f"{counted(sum(gaps.values()), 'cell')} in {some(gapped)}, first in row {row}"
        if train.sheet.hides_errors:
            remarks.warn("error-cells", "Missing, or an error such as #DIV/0!: {at}.", at=where)
        else:
            remarks.note("missing", "Missing: {at}[ (`--missing`)].", at=where)


def _read_test(
    sheet: Sheet,
    train: Reading,
    roles: Roles,
    places: list[int],
    labels: Labels,
    hints: Hints,
    images: ImageReader,
) -> tuple[tuple[pd.DataFrame, pd.Series], FloatArray | None]:
    if roles.groups is not None and _has_column(sheet, train.sheet, roles.groups):
        sheet = _of_new_groups(sheet, train, roles.groups, hints)
    needed = [*places, roles.label]
    if roles.weight is not None and _has_column(sheet, train.sheet, roles.weight):
        needed.append(roles.weight)
    elif roles.weight is not None:
        alike = "{file} has no weights, so its rows count alike."
        train.remarks.warn("test-weights", alike, file=sheet.source)
    test = Reading(aligned(sheet, train.sheet, needed), hints, train.remarks)
    kinds = list(train.kinds.values())
    _keep_readable(test, [n for n, kind in enumerate(kinds) if kind == "images"], images)
    found = read_test_labels(
        test.column(len(places)), labels, exact=roles.label in roles.categorical
    )
    test.keep(found.positions)
    for index, (name, trained) in enumerate(train.features.items()):
        column = test.column(index)
        order = (
            date_order(train.column(places[index]), hints.dates)
            if kinds[index] == "dates"
            else None
        )
        settled, exact = (
            frozenset(getattr(trained, "categories", ())),
            places[index] in roles.categorical,
        )
        feature = read_as(column, kinds[index], order, settled, exact=exact)
        test.features[name], test.kinds[name] = feature, kinds[index]
        if isinstance(feature, pd.Categorical) and isinstance(trained, pd.Categorical):
            if (new := ~feature.isin(trained.categories) & ~feature.isna()).mean() > 0.5:
                lacks = "{column} mostly has categories that the training file lacks: {cells}."
                column.warn("new-categories", lacks, cells=FromRows(some(feature[new].unique())))
            train.features[name] = trained.set_categories(feature.categories)
    weights = read_weights(test.column(-1)) if needed[-1] == roles.weight else None
    return test.frames(found, train.sheet.columns[roles.label].name), weights


def _of_new_groups(sheet: Sheet, train: Reading, place: int, hints: Hints) -> Sheet:
    """A group stays on one side of a split, and the verbs don't see the test rows' groups."""
    column = Reading(aligned(sheet, train.sheet, [place]), hints, train.remarks).column(0)
    groups = column.distinct.values.to_numpy(zero_copy_only=False)[column.distinct.codes]
    known = pd.Series(groups).isin(read_groups(train.column(place))).to_numpy()
    if known.all():
        raise column.refusal(
            "{column} has no group that the training file lacks, so it can't show the score on new "
            "ones. Give other test rows, or no `--groups|groups`."
        )
    if known.any():
        left_out = "{column} has a group of the training file in {rows}: left out."
        column.warn("rows-left-out", left_out, known)
    return sheet.take(np.flatnonzero(~known))


def _has_column(test: Sheet, train: Sheet, place: int) -> bool:
    try:
        aligned(test, train, [place])
    except InputError:
        return False
    return True
