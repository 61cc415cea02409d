"""Which column is the label, which are features, and where the test file has them."""

import re
from dataclasses import dataclass, replace

import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.notices import Notice
from sureness._core.text import suggestion
from sureness._io.reading.cells import MISSING, Distinct, among
from sureness._io.reading.dates import find_time
from sureness._io.reading.hints import Hints, Kind
from sureness._io.reading.layout import is_blank
from sureness._io.reading.names import LABEL_NAMES, find_name, find_names, folded
from sureness._io.reading.remarks import phrase, quoted, some
from sureness._io.reading.sheet import Sheet, SheetColumn

_KEYWORDS: dict[str, Kind] = {
    "categorical": "categories",
    "numeric": "numbers",
    "text": "text",
    "images": "images",
}


@dataclass(frozen=True)
class Roles:
    """The places of the columns with each role. `why` explains a guessed label."""

    label: int
    why: Notice
    features: list[int]
    groups: int | None
    weight: int | None
    time: int | None
    categorical: set[int]
    numeric: set[int]
    # What the user said that columns are.
    kinds: dict[int, Kind]


def assign_roles(sheet: Sheet, hints: Hints) -> Roles:
    """Resolve the user's column names, and guess the label if they gave none."""
    names = sheet.names
    label, groups, weight = (
        None if (wanted := getattr(hints, keyword)) is None else find_name(wanted, names, keyword)
        for keyword in ("label", "groups", "sample_weight")
    )
    time = find_time(hints.time, names)
    dropped = find_names(hints.drop, names, "drop")
    kinds = named_kinds(hints, names)
    categorical, numeric = (
        {p for p in kinds if kinds[p] == kind} for kind in ("categories", "numbers")
    )
    if hints.kinds is not None:
        if absent := [name for name in hints.kinds if name not in names]:
            raise InputError(f"{sheet.source} lacks {some(absent, 8)}.")
        kinds = {
            place: hints.kinds[name] for place, name in enumerate(names) if name in hints.kinds
        }
        dropped = set(range(len(names))) - {*kinds, label}
    if weight is None and sheet.weights in names and names.index(sheet.weights) not in dropped:
        weight = names.index(sheet.weights)
    # An index is no feature, and no label, unless the user names it as one.
    dropped |= {place for place, name in enumerate(names) if name in sheet.index} - {label, *kinds}
    taken = dropped | {groups, weight, time}
    if label is not None and label in taken:
        clash = (
            "The label {label} can't also be in `--drop`, `--groups`, `--time` or "
            "`--sample-weight`."
        )
        raise refusal(clash, label=quoted(names[label]))
    free = [place for place in range(len(names)) if place not in taken]
    label, why = _guess_label(sheet, free) if label is None else (label, phrase(""))
    features = [place for place in free if place != label]
    return Roles(label, why, features, groups, weight, time, categorical, numeric, kinds)


def named_kinds(hints: Hints, names: list[str]) -> dict[int, Kind]:
    """Return what the user said that columns are, by their places."""
    kinds: dict[int, Kind] = {}
    for keyword, kind in _KEYWORDS.items():
        for place in sorted(find_names(getattr(hints, keyword), names, keyword)):
            if place in kinds:
                other = next(key for key, each in _KEYWORDS.items() if each == kinds[place])
                raise refusal(
                    f"`--{other}` and `--{keyword}` both name {{both}}.", both=quoted(names[place])
                )
            kinds[place] = kind
    return kinds


def with_label_column(sheet: Sheet, hints: Hints) -> tuple[Sheet, Hints, Notice]:
    """Find the column that some labels are in, or add an empty one. Say which, for the notes."""
    names = sheet.names
    named = [name for name in names if name.lower() in LABEL_NAMES]
    label, why = hints.label, phrase("")
    if label is None and named:
        label, why = named[-1], phrase(", by its name[ (`--label`)]")
    elif label is None and len(names) > 1 and _is_largely_blank(sheet.columns[-1]):
        label, why = names[-1], phrase(", the last column, which is largely empty[ (`--label`)]")
    label = label or "label"
    # A near miss of a name is more likely a slip than a wish for a new column.
    if folded(label) not in map(folded, names) and not (
        label.lstrip("-").isdigit()
        or (hints.label and hints.kinds is None and suggestion(label, names))
    ):
        sheet = replace(
            sheet, columns=[*sheet.columns, SheetColumn(pa.repeat("", len(sheet.rows)), label)]
        )
        why = phrase(", a new column[; if the file has labels, name theirs with `--label`]")
    return sheet, replace(hints, label=label), why


def _is_largely_blank(column: SheetColumn) -> bool:
    cells = Distinct.of(column.cells)
    return bool(cells.counts[among(cells.values, MISSING)].sum() >= 0.2 * len(cells.codes))


def _guess_label(sheet: Sheet, free: list[int]) -> tuple[int, Notice]:
    if declared := [place for place in free if sheet.columns[place].name == sheet.label]:
        return declared[0], phrase(", as the file says[ (`--label`)]")
    named = [place for place in free if sheet.columns[place].name.lower() in LABEL_NAMES]
    if len(named) > 1:
        among = some(sheet.columns[place].name for place in named)
        return named[-1], phrase(", the last of {among}[ (`--label`)]", among=among)
    if named:
        return named[0], phrase(", by its name[ (`--label`)]")
    for place in reversed(free):
        column = sheet.columns[place]
        is_part = re.search(r"\[\d+\]$", column.name) and sheet.header == "named" and len(free) > 32
        if not is_part and not (column.is_text and is_blank(column)):
            return place, phrase(", the last column[ (`--label`)]")
    raise InputError(f"{sheet.source} has no column left to be the label.")


def aligned(test: Sheet, train: Sheet, needed: list[int]) -> Sheet:
    """Return the test sheet with the `needed` columns of the training sheet, in that order."""
    wanted = [train.columns[place].name for place in needed]
    if "absent" in (train.header, test.header):
        if len(test.columns) != len(train.columns):
            raise InputError(
                f"{test.source} has {len(test.columns):,} columns and {train.source} has "
                f"{len(train.columns):,}. Without a header in both, they must be the same."
            )
        found = [test.columns[place] for place in needed]
    else:
        exact = {column.name: column for column in test.columns}
        alike = {folded(column.name): column for column in test.columns}
        absent = [name for name in wanted if folded(name) not in alike]
        if absent:
            raise InputError(
                f"{test.source} lacks {some(absent, 8)}, which {train.source} has. "
                f"Its columns are {some(test.names, 8)}."
            )
        found = [exact.get(name) or alike[folded(name)] for name in wanted]
    columns = [replace(column, name=name) for column, name in zip(found, wanted, strict=True)]
    return replace(test, columns=columns)
