"""What the user said about a file, which overrides the reader's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

from sureness._core.labels import Task


@dataclass(frozen=True, kw_only=True)
class Hints:
    """The options of `read_table`, which describes them."""

    label: str | None = None
    task: Task | None = None
    drop: Sequence[str] = ()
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
