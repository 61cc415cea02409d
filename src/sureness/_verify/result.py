"""The result of `verify`. Every position in it is a row's position among the predictions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from sureness._core.result import Result
from sureness._core.summary import Summary
from sureness._curves.drift import TimeDrift
from sureness._verify.label_noise import true_accuracy_interval

Interval = tuple[float, float]
Verdict = Literal["met", "missed", "continue"]
PLANNED_SCORES = ("accuracy", "recall", "precision")
NOT_SAID = "nobody said how they were picked"


@dataclass(frozen=True)
class Confusion:
    """On so many `rows`, a labeller gave one of two `classes`, and somebody else the other."""

    classes: tuple[str, str]
    rows: int


@dataclass(frozen=True, kw_only=True)
class Labeller:
    """How many `rows` someone labelled. For the command, the `name` is a person's or a file's.

    Others answered so many `shared` rows too, and gave the same answer with the share `agreement`.
    From those follow estimates of the `accuracy` or, for numbers, the standard deviation of the
    `error`, and the classes that are most often `confused`.
    """

    name: str | None
    rows: int
    shared: int = 0
    agreement: float | None = None
    accuracy: float | None = None
    error: float | None = None
    confused: tuple[Confusion, ...] = ()


def agreement_of(labellers: Sequence[Labeller]) -> float | None:
    if not (shared := sum(each.shared for each in labellers)):
        return None
    return sum(each.shared * (each.agreement or 0) for each in labellers) / shared


def true_interval_of(result: Any) -> Interval | None:
    """Return the accuracy of a verb's result without its labellers' errors, if they differ."""
    agreement, score = agreement_of(result.labellers), result.score
    if (
        agreement is None
        or agreement == 1
        or result.scoring != "accuracy"
        or result.interval is None
    ):
        return None
    shared = sum(each.shared for each in result.labellers)
    lone = min((sum(each.rows for each in result.labellers) - shared) / result.labelled, 1)
    risk = 1 - result.assurance
    return true_accuracy_interval(score, result.interval, agreement, shared / 2, lone, risk)


def unnamed(labellers: Sequence[Labeller]) -> tuple[Labeller, ...]:
    """Return them for a page that may be passed on."""
    return tuple(
        replace(each, name=each.name and f"labeller {number}")
        for number, each in enumerate(labellers, 1)
    )


@dataclass(frozen=True)
class Look:
    """The score and its interval on the first so many `labels` of a sample."""

    labels: int
    score: float
    interval: Interval


@dataclass(frozen=True)
class NamedScore:
    name: str
    score: float
    interval: Interval | None


@dataclass(frozen=True)
class ScoreReading:
    """A `model`'s scores rise with the `positive` class, and predict it from a `cutoff` on.

    That is 0.5 for probabilities, 50 for percentages, 0 for scores of both signs, and else None.
    They are `backwards` if the labels so far show them to be higher for the other class.
    """

    model: str
    positive: str
    cutoff: float | None
    backwards: bool = False


@dataclass(frozen=True)
class ClassScore:
    """Of the checked rows, so many `rows` are of this class, and so many are `predicted` as it."""

    name: str
    rows: int
    recall: float | None
    recall_interval: Interval | None
    predicted: int
    precision: float | None
    precision_interval: Interval | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Several models on the same checked rows.

    Attributes
    ----------
    best, rival
        The name with the highest score, and the one whose place behind it is least sure.
    lead, interval
        How far `best` is ahead of `rival`. The interval holds however often you look.
    sure
        Whether `best` is ahead of all others with the chance `assurance`.
    chance
        The highest assurance at which it would be: 0 where the rows show nothing.
    scores, intervals
        Each model's own.
    """

    best: str
    rival: str
    lead: float
    interval: Interval
    sure: bool
    chance: float
    scores: dict[str, float]
    intervals: dict[str, Interval | None]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VerifyResult(Result):
    """How good predictions are, and whether to check more of them.

    Attributes
    ----------
    verdict : {"met", "missed", "continue"}
        The target holds on new rows, or it doesn't, each with the chance `assurance`; or neither
        is shown yet. With a `width`, "met" means that the interval is that narrow. With several
        models and neither, it means that one is surely the best.
    withheld, without_slips
        A verdict that rests on the rows that a warning names as slips, in whose place `verdict` is
        "continue"; and the `score` and `interval` without such rows. Else None.
    score, interval
        Of the first model, on the `checked` rows. None while it is too early. With a target, each
        end holds with the chance `assurance` however often you look. Else both do together.
    other_scores : tuple of NamedScore
        What else a target of several parts names: each `name`, `score` and `interval`.
    more_labels : int or None
        With "continue", the median of the further labels that settle it. It may exceed `left`.
    more_groups : int or None
        The new groups that it takes, where more rows of yours can't settle it.
    held_back : int
        The answers that can't count until the first of `rows` are answered or skipped.
    by_class : tuple of ClassScore
        Each class's `name`, `rows`, `recall` and `precision`, with intervals, the weakest first.
    comparison : Comparison or None
        With several models: which is `best`, by what `lead`, and whether that is `sure`.
    rows : array
        From a `Campaign`, the positions that await an answer, in the order to label them.
    labelled, checked, skipped, left
        The rows that have a label; those of them that are a random sample; those that were
        retired; and those without a label. Of a sampled file, only `labelled` counts all its rows.
    among : str or None
        For a precision, the class as which all rows that a campaign draws are predicted.
    readings : tuple of ScoreReading
        For predictions that are scores, the class that they are for, and where they are cut.
    guess_meets_target : bool
        Whether always guessing the commonest class meets the target too.
    missing
        The rows without a prediction that is a class or a number. They count as wrong.
    origin : {"all", "sample", "given", "drawn"}
        Whether all rows have labels, or all of a file's sample; or the sample is yours, or a
        campaign drew it.
    not_random : str or None
        Why the labels that you gave are not taken as a random sample.
    drift : TimeDrift or None
        How the newest rows differ, if the model does worse on them. Only they are then `checked`.
    looks : tuple of Look
        The interval on growing shares of the sample.
    labellers, agreement
        Who answered, and how well; and how often two answers to one row are the same, or None.
    """

    kind: ClassVar[str] = "verify"

    model: str
    others: tuple[str, ...] = ()
    scoring: str
    target: float | str | None
    goal: str | None = None
    threshold: float | None = None
    width: float | None
    assurance: float
    expect: float | None = None
    planned: int | None = None
    verdict: Verdict = "continue"
    withheld: Verdict | None = None
    without_slips: NamedScore | None = None
    score: float | None = None
    interval: Interval | None = None
    other_scores: tuple[NamedScore, ...] = ()
    guess_score: float | None = None
    more_labels: int | None = None
    more_groups: int | None = None
    held_back: int = 0
    by_class: tuple[ClassScore, ...] = ()
    comparison: Comparison | None = None
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    labelled: int = 0
    checked: int = 0
    skipped: int = 0
    left: int = 0
    groups: int | None = None
    among: str | None = None
    readings: tuple[ScoreReading, ...] = ()
    guess_meets_target: bool = False
    strata: int = 1
    missing: int = 0
    flawless: bool = False
    origin: Literal["all", "sample", "given", "drawn"] = "given"
    not_random: str | None = None
    drift: TimeDrift | None = None
    looks: tuple[Look, ...] = ()
    labellers: tuple[Labeller, ...] = ()
    paid: int = 0
    answers_a_row: float = 1
    price: float | None = None
    currency: str = "$"
    seed: int = 0

    @property
    def agreement(self) -> float | None:
        return agreement_of(self.labellers)

    @property
    def true_interval(self) -> Interval | None:
        """Where labellers differ, the accuracy without their errors."""
        return true_interval_of(self)

    @property
    def spent(self) -> float | None:
        return None if self.price is None else self.price * self.paid

    def to_frame(self) -> pd.DataFrame:
        """Return the results by class or, for a number, the interval by the labels."""
        records = self.by_class or self.looks
        columns: dict[str, list[Any]] = {}
        for record in map(asdict, records):
            for name, value in record.items():
                if name.endswith("interval"):
                    for end, number in zip(("low", "high"), value or (None, None), strict=True):
                        columns.setdefault(name.replace("interval", end), []).append(number)
                else:
                    columns.setdefault(name, []).append(value)
        return pd.DataFrame(columns)

    def _files(self) -> dict[str, pd.DataFrame | str]:
        return {"scores.csv": self.to_frame()}

    def _answer(self) -> dict[str, Any]:
        return self._attributes(
            "model scoring target width assurance expect planned verdict score interval "
            "withheld without_slips "
            "other_scores guess_score more_labels more_groups held_back by_class comparison "
            "labelled checked skipped left among readings guess_meets_target groups missing origin "
            "not_random drift rows labellers agreement true_interval price spent seed"
        )

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, labellers=unnamed(self.labellers))
        return result, result.summary("page")
