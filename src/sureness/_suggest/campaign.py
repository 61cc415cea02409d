"""The record of a labelling folder: every row that was asked for, and every answer.

It is the one file that counts. The others are written from it, or merged into it, so a kill
between any two writes loses nothing.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sureness._core.codec import decode, encode
from sureness._core.errors import InputError
from sureness._core.files import write_atomically
from sureness._core.recipe import Kind, Recipe
from sureness._io.reading.answers import BLANK

CAMPAIGN_FORMAT = 2
CAMPAIGN = "campaign.json"
SKIP = "skip"


@dataclass
class Question:
    """One row, known by the `key` of its features, and last written under the number `row`.

    `rest` is a hash of its other cells, which tells equal rows apart, and `earlier_rows` are the
    numbers that it had before. A `given` row had its label in the data, and is here only as an
    audit row. `listed` is its label as `labels.csv` last had it and `said` as each other file did,
    which shows what a person has edited since. `replaced` are the answers that were corrected.
    Where the data has `ids`, they and the hashes of single `cells` find a row that has `changed`.
    """

    key: str
    row: int
    round: int
    audit: bool = False
    given: bool = False
    label: str | None = None
    listed: str | None = None
    rest: str = ""
    earlier_rows: list[int] = field(default_factory=list)
    said: dict[str, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    cells: dict[str, int] = field(default_factory=dict)
    changed: bool = False

    def take_hashes(self, now: "Question") -> None:
        self.key, self.rest, self.ids, self.cells = now.key, now.rest, now.ids, now.cells


@dataclass
class _AnyCampaign:
    format: int = CAMPAIGN_FORMAT


@dataclass
class _WithoutRecipe:
    kinds: dict[str, Kind] = field(default_factory=dict)


@dataclass
class Campaign(_AnyCampaign):
    """Keys are made of the `recipe`'s features. `written` has the digests of our own files.

    `flags` are those that later rounds remember, or None where only the last command shows them.
    `training` has the digests that `training.csv` may have, and `held_out` the numbers of its rows
    that the scored model didn't see. `gone_rows` were asked for, and then left the data.
    """

    label: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    questions: list[Question] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    flags: dict[str, Any] | None = None
    skip_word: str = SKIP
    training: list[str] = field(default_factory=list)
    held_out: list[int] = field(default_factory=list)
    gone_rows: list[int] = field(default_factory=list)

    @property
    def rounds(self) -> int:
        return max((question.round for question in self.questions), default=0)

    def is_skip(self, label: str | None) -> bool:
        return label is not None and label.casefold() == self.skip_word.casefold()

    def other_answers(self, question: Question) -> str:
        """Return what files answered otherwise, but for skips and what was corrected."""
        return "; ".join(
            f"{label} ({name})"
            for name, label in question.said.items()
            if label not in (question.label, *question.replaced) and not self.is_skip(label)
        )

    def save(self, folder: Path) -> None:
        write_atomically(folder / CAMPAIGN, encode(self))


def load_campaign(folder: Path) -> Campaign | None:
    """Return the folder's record, or None if it has none."""
    if not (path := folder / CAMPAIGN).exists():
        return None
    try:
        if (version := decode(text := path.read_bytes(), _AnyCampaign).format) <= CAMPAIGN_FORMAT:
            return _migrated(decode(text, Campaign), decode(text, _WithoutRecipe).kinds)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{str(path)!r} is damaged ({error}). Your answers are still in labels.csv, and in the "
            "folder answers: put them in the data's label column, and start a new folder."
        ) from error
    raise InputError(
        f"{str(path)!r} has format {version}, from a newer sureness. Upgrade to open it."
    )


def _migrated(campaign: Campaign, kinds: dict[str, Kind]) -> Campaign:
    if kinds:
        campaign.recipe = Recipe().for_kinds(kinds)
    if campaign.format == 1:
        campaign.held_out = [question.row for question in campaign.questions if question.audit]
        for question in campaign.questions:
            if question.label in BLANK:  # format 1 took #N/A for a class
                question.label = None
    campaign.format = CAMPAIGN_FORMAT
    return campaign
