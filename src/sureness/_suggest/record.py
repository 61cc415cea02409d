"""`campaign.json`: the one stored form of a campaign, for `Campaign.save` and for the command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sureness._core.codec import decode, strict_json
from sureness._core.containers import as_pandas
from sureness._core.errors import InputError
from sureness._core.files import sole_writer, write_atomically
from sureness._core.labels import Task, TaskGuess
from sureness._core.recipe import ColumnRecipe, Kind, Recipe
from sureness._core.sample import SampleBounds
from sureness._core.text import listed
from sureness._io.reading.answers import BLANK
from sureness._io.reading.new_rows import as_categories
from sureness._suggest.log import Entry, Value

FORMAT = 2
CAMPAIGN = "campaign.json"
SKIP = "skip"


@dataclass(frozen=True)
class Settings:
    """`objects` names the arguments that were code, which is never stored."""

    goal: str = "model"
    task: Task | None = None
    target: float | str | None = None
    width: float | None = None
    scoring: str | None = None
    assurance: float = 0.9
    seed: int = 0
    keep: tuple[str | int, ...] = ()
    keep_rows: bool = False
    objects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Estimate:
    """With so many `labels`, the `total` that the `target` was expected to take."""

    target: str
    labels: int
    total: float


@dataclass
class Attempts:
    """What the proofs of a model have left, and have shown.

    Attributes
    ----------
    share, models
        The share of the risk that is left; and that of each model that the proof under way has
        tried, by a digest.
    was_met, before
        Whether that proof has met a target. If so, or if it failed with outliers, it may be
        restored, with the state from `before`.
    failed, labels, depth
        The proofs that failed, their labels, and how far into the reserve's order they drew.
    luck, lucky_score
        By how much the audit rows' effect was too high, times their number; and their score then.
    next_at
        The fewest labels at which a model is frozen again.
    estimate
        The last round's.
    weak
        The frozen model's labels from a machine, by their rows' hashes. New rows would change them.
    order
        A digest of the audit rows' order when the model was frozen, unless that showed drift.
    looks
        What each model has scored on a fixed test set.
    """

    share: float = 1
    models: dict[str, float] = field(default_factory=dict)
    was_met: bool = False
    before: "Attempts | None" = None
    failed: int = 0
    labels: int = 0
    depth: float = 0
    luck: float = 0
    lucky_score: float | None = None
    next_at: int = 0
    estimate: Estimate | None = None
    weak: dict[str, Value] = field(default_factory=dict)
    order: str | None = None
    looks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GivenData:
    """A `digest` of the rows of a `Campaign`, and the `labels` that its y had, by position."""

    digest: str
    name: str | None
    categorical: bool
    labels: dict[int, Value]


@dataclass(frozen=True)
class Features:
    """The columns that the command took from its file, and how it read them."""

    names: tuple[str, ...]
    numbers: tuple[str, ...]
    categories: dict[str, ColumnRecipe] = field(default_factory=dict)

    def of(self, X: Any) -> Any:
        try:
            frame = as_pandas(X)[list(self.names)].astype(dict.fromkeys(self.numbers, float))
        except (LookupError, TypeError, ValueError):
            raise InputError(f"X must be a frame with the columns {listed(self.names)}.") from None
        return frame.assign(
            **{n: as_categories(frame[n], how) for n, how in self.categories.items()}
        )


@dataclass
class Question:
    """The log's row `id`, known by the `key` of its features, and last written as `number`.

    `rest` is a hash of its other cells, which tells equal rows apart, and `turn` counts the rows
    with its key before it. A `given` row had its label in the data, and was never written out.
    `listed` is its label as `labels.csv` last had it, which shows what a person has edited since.
    Where the data has `ids`, they and the hashes of single `cells` find a row that has `changed`.
    """

    key: str
    number: int
    round: int
    id: int = -1
    given: bool = False
    listed: str | None = None
    rest: str = ""
    turn: int = 0
    earlier_numbers: list[int] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    cells: dict[str, int] = field(default_factory=dict)
    changed: bool = False

    def take_hashes(self, now: "Question") -> None:
        self.key, self.rest, self.ids, self.cells = now.key, now.rest, now.ids, now.cells
        self.turn = now.turn


@dataclass
class Files:
    """What the command adds: how the data is read, where the log's rows are, and what it wrote.

    `flags` are those that later rounds remember, or None where only the last command shows them.
    `written` and `training` are digests of our own files. `held_out` are the numbers of labelled
    rows that the scored model didn't see, and `gone` those of asked rows that left the data.
    If the file is read in pieces, `sample` finds the same rows among its `rows` and any new ones.
    """

    label: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    questions: list[Question] = field(default_factory=list)
    next_id: int = 0
    written: dict[str, str] = field(default_factory=dict)
    flags: dict[str, Any] | None = None
    skip_word: str = SKIP
    training: list[str] = field(default_factory=list)
    held_out: list[int] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)  # digests, as in `training`
    weak: list[int] = field(
        default_factory=list
    )  # numbers of training rows that no person labelled
    sample: SampleBounds | None = None
    rows: int = 0

    @property
    def rounds(self) -> int:
        return max((question.round for question in self.questions), default=0)

    @property
    def is_exact(self) -> bool:
        """Whether each spelling of a label is a class."""
        return self.label in ((self.flags or {}).get("categorical") or ())

    def add(self, questions: list[Question]) -> list[Question]:
        for question in questions:
            question.id, self.next_id = self.next_id, self.next_id + 1
        self.questions += questions
        return questions

    def label_of(self, text: str) -> str | None:
        return None if text.casefold() == self.skip_word.casefold() else text

    def text_of(self, label: Value) -> str:
        return self.skip_word if label is None else str(label)


@dataclass(kw_only=True)
class _AnyRecord:
    format: int = FORMAT


@dataclass(kw_only=True)
class Record(_AnyRecord):
    """It has either `data`, and the log's rows are positions, or `files`, and they are ids.

    `models` names those that were tried in turn. The log's first `proven` entries settled the goal.
    A copy of the command's campaign has the `features` that it takes from the file's frame.
    """

    log: list[Entry]
    settings: Settings = Settings()
    models: list[str] = field(default_factory=list)
    proven: int | None = None
    attempts: Attempts = field(default_factory=Attempts)
    guess: TaskGuess | None = None
    features: Features | None = None
    data: GivenData | None = None
    files: Files | None = None

    def save(self, folder: Path) -> None:
        # It holds no array, and is saved several times in a round.
        write_atomically(folder / CAMPAIGN, msgspec.json.encode(self, enc_hook=strict_json))


@contextmanager
def held(folder: Path) -> Iterator[Record | None]:
    """Keep other writers out, and yield the folder's record if it has one."""
    if folder.is_file():
        raise InputError(f"{str(folder)!r} is a file; labelling needs a folder.")
    with sole_writer(folder, folder / ".lock"):
        record = read_record(folder)
        names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        if record is None and names:
            raise InputError(
                f"{str(folder)!r} already holds {listed(names, most=3)}, but no {CAMPAIGN}. "
                "Nothing is written over other files: choose a new or empty folder."
            )
        yield record


def read_record(folder: Path) -> Record | None:
    """Return the folder's record in today's format, or None if it has none."""
    if not (path := folder / CAMPAIGN).exists():
        return None
    try:
        if (version := decode(text := path.read_bytes(), _AnyRecord).format) <= FORMAT:
            return decode(text, Record) if version == FORMAT else _migrated(decode(text, _Format1))
    except (OSError, ValueError) as error:
        advice = (
            " Your answers are still in labels.csv, and in the folder answers: put them in the "
            "data's label column, and start a new folder."
        ) * (folder / "labels.csv").exists()
        raise InputError(f"{str(path)!r} is damaged ({error}).{advice}") from error
    raise InputError(
        f"{str(path)!r} has format {version}, from a newer sureness. Upgrade to open it."
    )


@dataclass
class _Format1Question:
    key: str
    row: int
    round: int
    audit: bool
    given: bool
    label: str | None
    listed: str | None


@dataclass
class _Format1:
    label: str
    kinds: dict[str, Kind]
    questions: list[_Format1Question]
    written: dict[str, str]


def _migrated(old: _Format1) -> Record:
    files, log = Files(old.label, Recipe().for_kinds(old.kinds), written=old.written), []
    for row, each in enumerate(old.questions):
        files.add([Question(each.key, each.row, each.round, given=each.given, listed=each.listed)])
        log += [Entry("asked", row)] * (not each.given) + [Entry("audit", row)] * each.audit
        if each.label is not None and each.label not in BLANK:  # it took #N/A for a class
            log.append(Entry("label", row, None, files.label_of(each.label)))
    files.held_out = [each.row for each in old.questions if each.audit]
    return Record(log=log, files=files)
