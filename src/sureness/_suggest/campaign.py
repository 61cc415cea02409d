"""The record of a labelling folder: every row that was asked for, and every answer.

It is the one file that counts. The others are written from it, or merged into it, so a kill
between any two writes loses nothing.
"""

from dataclasses import dataclass, field
from pathlib import Path

from sureness._core.codec import decode, encode
from sureness._core.errors import InputError
from sureness._core.files import write_atomically

CAMPAIGN_FORMAT = 1
CAMPAIGN = "campaign.json"
SKIP = "skip"


@dataclass
class Question:
    """One row, known by the `key` of its content, and last written under the number `row`.

    `listed` is its label as `labels.csv` last had it, which shows what a person has edited since.
    A `given` row had its label in the data, and is here only as an audit row.
    """

    key: str
    row: int
    round: int
    audit: bool = False
    given: bool = False
    label: str | None = None
    listed: str | None = None


@dataclass
class _AnyCampaign:
    format: int = CAMPAIGN_FORMAT


@dataclass
class Campaign(_AnyCampaign):
    """`kinds` are the columns that keys are made of. `written` has the digests of our own files."""

    label: str = ""
    kinds: dict[str, str] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)

    @property
    def rounds(self) -> int:
        return max((question.round for question in self.questions), default=0)

    def save(self, folder: Path) -> None:
        write_atomically(folder / CAMPAIGN, encode(self))


def load_campaign(folder: Path) -> Campaign | None:
    """Return the folder's record, or None if it has none."""
    if not (path := folder / CAMPAIGN).exists():
        return None
    try:
        if (version := decode(text := path.read_bytes(), _AnyCampaign).format) <= CAMPAIGN_FORMAT:
            return decode(text, Campaign)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{str(path)!r} is damaged ({error}). Your answers are still in labels.csv, and in the "
            "folder answers: put them in the data's label column, and start a new folder."
        ) from error
    raise InputError(
        f"{str(path)!r} has format {version}, from a newer sureness. Upgrade to open it."
    )
