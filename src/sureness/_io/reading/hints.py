"""What the user said about a file, which overrides the reader's guesses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from sureness._core.labels import Task

Kind = Literal["numbers", "categories", "dates", "text", "images"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, kw_only=True)
class Hints:
    """The options of `read_table`, which describes them."""

    label: str | None = None
    task: Task | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    groups: str | None = None
    sample_weight: str | None = None
    time: str | None = None
    dates: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Sequence[str] | None = None
    features_required: bool = True
    text: Sequence[str] = ()
    images: Sequence[str] = ()
    embed: str | None = None
    test_label: str | None = None
    usable: Collection[str] = KINDS
    # No option: each column's kind, for rows that were read before.
    kinds: Mapping[str, Kind] | None = None
    # Nor this: rows without a label stay, and there may be no label column at all.
    partly_labelled: bool = False
