"""From a sheet of named columns to a `Table`."""

import numpy as np
import pandas as pd

from sureness._core.errors import InputError
from sureness._core.notices import FromRows, Notice
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._core.text import counted
from sureness._io.reading.dates import read_time
from sureness._io.reading.features import FeatureValues, read_feature, read_like
from sureness._io.reading.hints import Hints
from sureness._io.reading.labels import Labels, read_labels, read_test_labels
from sureness._io.reading.remarks import Remarks, phrase, quoted, some
from sureness._io.reading.roles import Roles, aligned, assign_roles
from sureness._io.reading.sheet import Sheet
from sureness._io.reading.suspects import warn_of_columns, warn_of_totals
from sureness._io.reading.values import Conventions, Values
from sureness._io.table import Table


class Reading:
    """One file's columns while they are read."""

    def __init__(self, sheet: Sheet, hints: Hints, remarks: Remarks) -> None:
        if not len(sheet.rows) or not sheet.columns:
            raise InputError(f"{sheet.source} has no rows of data.")
        self.sheet, self.remarks = sheet, remarks
        self.conventions = Conventions(sheet, hints)
        self.features: dict[str, FeatureValues] = {}
        self.has_decimal_commas = False

    def column(self, place: int) -> Values:
        return Values(self.sheet, self.sheet.columns[place], self.conventions, self.remarks)

    def keep(self, positions: IntArray) -> None:
        """Go on with these rows only."""
        self.sheet = self.sheet.take(positions)

    def frames(self, labels: Labels, name: str) -> tuple[pd.DataFrame, pd.Series]:
        index = pd.Index(self.sheet.rows, name="row")
        y = pd.Series(labels.values, index=index, name=name)
        values = list(self.features.values())
        # Rows are taken quickest from one block. For a long table, joining it isn't worth a copy.
        is_short = len(index) < 100_000
        if is_short and values and all(isinstance(column, np.ndarray) for column in values):
            return pd.DataFrame(np.array(values).T, index, list(self.features), copy=False), y
        return pd.DataFrame(self.features, index=index, copy=is_short), y


def assemble(sheet: Sheet, test: Sheet | None, hints: Hints, remarks: Remarks) -> Table:
    """Give each column its role and type, and read the test sheet the same way."""
    train = Reading(sheet, hints, remarks)
    if hints.features_required and len(sheet.columns) == 1:
        raise _without_features(sheet, f"only the column {quoted(sheet.names[0])}, so")
    roles = assign_roles(sheet, hints)
    label = sheet.columns[roles.label].name
    labels = read_labels(
        train.column(roles.label),
        hints.task,
        categorical=roles.label in roles.categorical,
        numeric=roles.label in roles.numeric,
    )
    train.keep(labels.positions)
    places = _read_features(train, roles, hints.features_required)
    _note_shape(train)
    about = "Label: {label}{why}; {summary}."
    remarks.note("label", about, label=quoted(label), why=roles.why, summary=labels.summary)
    if sheet.form:
        commas = ", decimal commas[ (`--decimal`)]" * train.has_decimal_commas
        remarks.note("form", "Read as {form}" + commas + ".", form=sheet.form)
    _note_missing(train)
    numbers = [values for values in train.features.values() if isinstance(values, np.ndarray)]
    warn_of_totals(train.sheet, numbers + [labels.values] * (not labels.classes), remarks)
    warn_of_columns(train.sheet, train.features, labels, label, remarks)
    tested = test_weight = None
    if test is not None:
        tested, test_weight = _read_test(test, train, roles, places, labels, hints)
        form = phrase(", read as {x}", x=test.form) if test.form not in (None, sheet.form) else ""
        rows = counted(len(tested[1]), "row")
        remarks.note("test", "Test: {n} of {file}{form}.", n=rows, file=test.source, form=form)
    X, y = train.frames(labels, label)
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
    )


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


def _read_features(train: Reading, roles: Roles, required: bool) -> list[int]:
    """Read the features into `train`, and return the places of those that are usable."""
    places: list[int] = []
    for place in roles.features:
        column = train.column(place)
        feature = read_feature(
            column, categorical=place in roles.categorical, numeric=place in roles.numeric
        )
        if feature is not None:
            train.features[column.column.name] = feature
            places.append(place)
            train.has_decimal_commas |= column.has_decimal_commas
    if required and not places:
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
    shape, count = counted(len(train.sheet.rows), "row"), len(train.features)
    named = [name for name, values in train.features.items() if isinstance(values, pd.Categorical)]
    options = "[ (`--categorical`, `--numeric`)]" if named else "[ (`--categorical`)]" * bool(count)
    if named:
        numeric = f"{count - len(named):,} numeric and " * (len(named) < count)
        shape += f", {numeric}{counted(len(named), 'categorical feature')}: {some(named, 8)}"
    elif count:
        shape += f", {counted(count, 'numeric feature')}"
    train.remarks.note(
        "shape", "{file}: {size}" + options + ".", file=train.sheet.source, size=shape
    )


def _note_missing(train: Reading) -> None:
    features, remarks = train.features, train.remarks
    gaps = {name: int(np.count_nonzero(_gaps(values))) for name, values in features.items()}
    gapped = [name for name, count in gaps.items() if count]
    if gapped:
        row = train.sheet.rows[np.argmax(_gaps(features[gapped[0]]))]
        where = f"{counted(sum(gaps.values()), 'cell')} in {some(gapped)}, first in row {row}"
        if train.sheet.hides_errors:
            remarks.warn("error-cells", "Missing, or an error such as #DIV/0!: {at}.", at=where)
        else:
            remarks.note("missing", "Missing: {at}[ (`--missing`)].", at=where)


def _gaps(feature: FeatureValues) -> BoolArray:
    return np.isnan(feature) if isinstance(feature, np.ndarray) else feature.isna()


def _read_test(
    sheet: Sheet, train: Reading, roles: Roles, places: list[int], labels: Labels, hints: Hints
) -> tuple[tuple[pd.DataFrame, pd.Series], FloatArray | None]:
    needed = [*places, roles.label]
    if roles.weight is not None and _has_column(sheet, train.sheet, roles.weight):
        needed.append(roles.weight)
    elif roles.weight is not None:
        alike = "{file} has no weights, so its rows count alike."
        train.remarks.warn("test-weights", alike, file=sheet.source)
    test = Reading(aligned(sheet, train.sheet, needed), hints, train.remarks)
    found = read_test_labels(
        test.column(len(places)), labels, exact=roles.label in roles.categorical
    )
    test.keep(found.positions)
    for index, (name, trained) in enumerate(train.features.items()):
        column = test.column(index)
        feature = read_like(column, trained, exact=places[index] in roles.categorical)
        test.features[name] = feature
        if isinstance(feature, pd.Categorical) and isinstance(trained, pd.Categorical):
            if (new := ~feature.isin(trained.categories) & ~feature.isna()).mean() > 0.5:
                lacks = "{column} mostly has categories that the training file lacks: {cells}."
                column.warn("new-categories", lacks, cells=FromRows(some(feature[new].unique())))
            train.features[name] = trained.set_categories(feature.categories)
    weights = read_weights(test.column(-1)) if needed[-1] == roles.weight else None
    return test.frames(found, train.sheet.columns[roles.label].name), weights


def _has_column(test: Sheet, train: Sheet, place: int) -> bool:
    try:
        aligned(test, train, [place])
    except InputError:
        return False
    return True
