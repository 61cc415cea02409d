"""Which column is the label, which are features, and where a later file has them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from sureness._core.errors import InputError, refusal
from sureness._core.notices import Notice
from sureness._core.parts import BY_CLASS
from sureness._core.recipe import Kind
from sureness._core.text import suggestion
from sureness._core.times import FILE_ORDER
from sureness._io.reading.features import looks_like
from sureness._io.reading.hints import Hints
from sureness._io.reading.names import LABEL_NAMES, find_name, find_names, folded
from sureness._io.reading.remarks import phrase, quoted, some
from sureness._io.reading.sheet import Sheet, SheetColumn
from sureness._io.reading.values import Reading, Values

_KEYWORDS: dict[Kind, str] = {
    "categories": "categorical",
    "numbers": "numeric",
    "text": "text",
    "images": "images",
}


@dataclass(frozen=True)
class Roles:
    """The columns with each role. `why` explains a guessed label. `kinds` are the user's word."""

    label: str
    why: Notice
    features: list[str]
    groups: str | None
    weight: str | None
    time: str | None
    by: str | None
    kinds: dict[str, Kind]


def assign_roles(file: Reading) -> Roles:
    """Resolve the user's column names, and guess the label if they gave none."""
    sheet, hints, names = file.sheet, file.hints, file.sheet.names

    def named(keyword: str) -> str | None:
        wanted = getattr(hints, keyword)
        return None if wanted is None else names[find_name(wanted, names, keyword)]

    label, groups, weight = map(named, ("label", "groups", "sample_weight"))
    in_order = hints.time in FILE_ORDER and hints.time not in map(folded, names)
    time, kinds = None if in_order else named("time"), named_kinds(hints, names)
    dropped = find_names(hints.drop, names, "drop")
    if hints.recipe is not None:
        require(sheet, hints.recipe.features)
        dropped = set(names) - {*hints.recipe.features, label}
    if weight is None and sheet.weights not in dropped:
        weight = sheet.weights
    # An index is no feature, and no label, unless the user names it as one.
    index = set(sheet.index) - {label, *kinds, *file.earlier.features}
    taken = dropped | index | {groups, weight, time}
    if label is not None and label in taken:
        others = "`--drop`, `--groups`, `--time` or `--sample-weight`"
        raise refusal("The label {label} can't also be in " + others + ".", label=quoted(label))
    free = [name for name in names if name not in taken]
    is_column = folded(hints.by or "") != BY_CLASS or BY_CLASS in map(folded, names)
    by = named("by") if is_column else None
    # A column that says that it is the label stays so, and the parts are then its classes.
    possible = free if _named_label(sheet, free) else [name for name in free if name != by]
    label, why = _guess_label(file, possible) if label is None else (label, phrase(""))
    unused = {label} if by is None or by in find_names(hints.keep, names, "keep") else {label, by}
    features = [name for name in free if name not in unused]
    return Roles(label, why, features, groups, weight, time, None if by == label else by, kinds)


def named_kinds(hints: Hints, names: list[str]) -> dict[str, Kind]:
    """Return what the user said that columns are."""
    kinds: dict[str, Kind] = {}
    for kind, keyword in _KEYWORDS.items():
        for name in sorted(find_names(getattr(hints, keyword), names, keyword)):
            if kinds.setdefault(name, kind) != kind:
                both = f"`--{_KEYWORDS[kinds[name]]}` and `--{keyword}`"
                raise refusal(both + " both name {name}.", name=quoted(name))
    return kinds


def _named_label(sheet: Sheet, free: list[str]) -> tuple[str, Notice] | None:
    if sheet.label in free:
        return str(sheet.label), phrase(", as the file says[ (`--label`)]")
    named = [name for name in free if name.lower() in LABEL_NAMES]
    why = ", the last of {among}" if len(named) > 1 else ", by its name"
    return (named[-1], phrase(why + "[ (`--label`)]", among=some(named))) if named else None


def _guess_label(file: Reading, free: list[str]) -> tuple[str, Notice]:
    if named := _named_label(file.sheet, free):
        return named
    if file.sheet.header == "named" and len(free) > 32:  # no part of a vector is a label
        free = [name for name in free if not re.search(r"\[\d+\]$", name)]
    last = next((name for name in reversed(free) if _filled_share(file.column(name))), None)
    if last is None:
        raise InputError(f"{file.sheet.source} has no column left to be the label.")
    column = file.column(last)
    if column.plain is not None or looks_like(column) != "free text":
        return last, phrase(", the last column[ (`--label`)]")
    others = [name for name in free if _may_be_a_label(file.column(name))]
    if len(others) == 1:
        return others[0], phrase(", as the last column is free text[ (`--label`)]")
    ask = "{column}, the last, is free text and so no label. Choose the label with `--label`."
    raise column.refusal(ask + " It may be one of {some}." * bool(others), some=some(others))


def _may_be_a_label(column: Values) -> bool:
    return column.is_known.sum() > 1 and looks_like(column) is None


def _filled_share(column: Values) -> float:
    if column.plain is not None:
        return column.tally()[0] / len(column.plain)
    return float(column.is_known[column.codes].mean())


def possible_label(file: Reading) -> str | None:
    """Return the only column that labels may be in, before it is known how full that is."""
    hints, names = file.hints, file.sheet.names
    if hints.label is not None:
        is_there = _is_column(hints.label, names)
        return names[find_name(hints.label, names, "label")] if is_there else None
    if named := _named_label(file.sheet, names):
        return named[0]
    if len(names) < 2 or hints.label_by_name:
        return None
    beside_text = len(names) == 2 and looks_like(file.column(1)) == "free text"
    return names[0 if beside_text else -1]


def _is_column(label: str, names: list[str]) -> bool:
    return folded(label) in map(folded, names) or label.lstrip("-").isdigit()


def with_label_column(file: Reading) -> tuple[Sheet, Hints, Notice]:
    """Find the column that some labels are in, or add an empty one. Say which, for the notes."""
    sheet, hints, names = file.sheet, file.hints, file.sheet.names
    label, why = hints.label or "label", phrase("")
    if hints.label is None and (named := _named_label(sheet, names)):
        label, why = named
    elif hints.label is None:
        # Rows that were kept for their labels would make the column look fuller than it is.
        fair = Reading(sheet.without_extra(), hints, file.remarks)
        name = possible_label(fair)
        filled = 1 if name is None else _filled_share(column := fair.column(name))
        if 0.5 < filled <= 0.8:
            raise column.refusal(
                "{column} has gaps, so it may hold the labels so far, or be a feature. Name the "
                "label with `--label`; that column need not exist yet."
            )
        if name is not None and filled <= 0.5:
            label, why = name, phrase(", a column that is largely empty[ (`--label`)]")
    if not _is_column(label, names):
        # A near miss of a name is more likely a slip than a wish for a new column.
        if hints.label and hints.recipe is None and (near := suggestion(label, names)):
            raise refusal(
                "`--label|label`: there is no column {name}.{near} If you mean a new one, add it "
                "to the file, empty.",
                name=repr(label),
                near=near,
            )
        blank = SheetColumn(pa.repeat("", len(sheet.rows)), label)
        sheet = replace(sheet, columns=[*sheet.columns, blank])
        why = phrase(", a new column[; if the file has labels, name theirs with `--label`]")
    return sheet, replace(hints, label=label), why


def named_alike(sheet: Sheet, names: Sequence[str], label: str) -> Sheet:
    """Give a later file's columns the first one's `names`: in any letter case, or else by place."""
    found = sheet.names
    if sheet.header == "absent" or all(re.fullmatch(r"column\d+", name) for name in names):
        unlabelled = [name for name in names if name != label]
        found = next((list(n) for n in (names, unlabelled) if len(n) == len(found)), found)
    spelled = {folded(name): name for name in set(names) - set(found)}
    columns = [
        replace(column, name=name if name in names else spelled.pop(folded(name), name))
        for column, name in zip(sheet.columns, found, strict=True)
    ]
    return sheet if sheet.matrix is not None else replace(sheet, columns=columns)


def require(sheet: Sheet, names: Collection[str], why: str = "which the model needs") -> None:
    present = set(sheet.names)
    if absent := [name for name in names if name not in present]:
        has = f"Its columns are {some(sheet.names, 8)}."
        if sheet.header == "absent":
            has = f"It has {len(present):,} columns; without a header, they must be the same."
        raise InputError(f"{sheet.source} lacks {some(absent, 8)}, {why}. {has}")
