"""What the user said about a file, which overrides the reader's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

from sureness._core.labels import Task


@dataclass(frozen=True, kw_only=True)
class Hints:
    """The options of `read_table`, which describes them."""

    label: str | None
    task: Task | None
    drop: Sequence[str]
    groups: str | None
    sample_weight: str | None
    categorical: Sequence[str]
    numeric: Sequence[str]
    sheet: str | None
    header: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    missing: Sequence[str] | None
    features_required: bool
