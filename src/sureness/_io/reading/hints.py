"""What the user said about a file, which overrides the reader's guesses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sureness._core.checks import check_choice
from sureness._core.dates import DATE_ORDERS
from sureness._core.errors import refusal
from sureness._core.labels import TASKS, Task
from sureness._core.recipe import KINDS, Recipe


@dataclass(frozen=True, kw_only=True)
class Hints:
    """The options of `read_table`, which describes them, and two that only the verbs give."""

    label: str | None = None
    task: Task | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    groups: str | None = None
    sample_weight: str | None = None
    time: str | None = None
    by: str | None = None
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
    kinds: Collection[str] = KINDS
    # How an earlier file was read. Its features are this one's.
    recipe: Recipe | None = None
    # Rows without a label stay, and there may be no label column at all.
    partly_labelled: bool = False
    # Among predictions, a column with gaps is as likely a model's as the truth.
    label_by_name: bool = False

    def __post_init__(self) -> None:
        allowed = {"task": TASKS, "decimal": ("point", "comma"), "dates": DATE_ORDERS}
        for name, choices in allowed.items():
            if (given := getattr(self, name)) is not None:
                check_choice(name, given, choices)
        for kind in self.kinds:
            check_choice("kinds", kind, KINDS)
        if self.header is not None and self.header < 0:
            rule = "`--header|header` must be a row's number, or 0 for none; got {n}."
            raise refusal(rule, n=self.header)
