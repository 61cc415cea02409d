"""The result of `suggest`. Every position in it is a row's position in the user's X."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from sureness._core.result import Result
from sureness._core.summary import Summary
from sureness._curves.drift import TimeDrift
from sureness._verify.result import (
    ClassScore,
    Labeller,
    Look,
    agreement_of,
    true_interval_of,
    unnamed,
)

SuggestVerdict = Literal["continue", "met", "levelled-off"]


@dataclass(frozen=True, kw_only=True)
class SecondLook:
    """An answer that a model of the other labels rejects.

    `name` is how it is printed: by its position or, from the command, by its number in the file.
    The `doubt`, from 0 to 1, ranks it, and is no chance.
    """

    position: int
    name: str
    label: str
    predicted: str
    doubt: float = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SuggestResult(Result):
    """Which rows to label next, and whether to go on.

    Attributes
    ----------
    rows : array
        The positions to label: ascending, or for a proof in the order to label them. From a
        `Campaign`, those that were asked for and await an answer.
    audit_rows : array
        Every random row so far, those among `rows` included. Pass them back next time.
    stage : {"training", "proof"} or None
        With a target, a campaign trains, and then freezes its model and proves it. None where the
        audit rows alone decide.
    proof_rows : array
        The rows drawn for the frozen model's proof. After one of the `failed_proofs`, they train.
    strata : int
        If over 1, the proof drew doubtful rows more often, and the score weighs them less.
    reserve, held_back, skipped
        The rows that a proof can draw on; its answers that wait for a row that was left blank; and
        its rows that were skipped.
    score, interval
        Of a model of the `trained` labels. None while it is too early. They are from the `checked`
        rows of its proof if there are any, and each end then holds with the chance `assurance`
        however often you look. Else they are from the `audited` audit rows: for one look where
        there is a `stage`, and for the models of all rounds at once where there is none.
        With a fixed test set they are from its `tested` rows, likewise for all models.
    weak : int
        The rows that the model was also fitted on, with a machine's labels as it corrected them.
    by_class : tuple of ClassScore
        Each class's recall and precision on those rows, the weakest first, for one look.
    training_rows : array
        The ascending positions that this model was fitted on. The score and "met" speak of it
        alone, and not of a model that is fitted on the audit rows too.
    verdict : {"continue", "met", "levelled-off"}
        The interval's lower end meets the target; or more labels should change too little, or no
        rows are left; or neither.
    drift : TimeDrift or None
        How the newest rows differ, if they do. Only the audit rows among them are then `audited`.
    more_labels : int or None
        With "continue", about how many more it takes: a guide, with no stated chance.
    proof_in_doubt : bool
        Whether a proof may as well fail as succeed, however many of these rows are labelled.
    labelled, spent
        The rows that have labels, and what those that were paid for cost at `price`.
    labellers, agreement
        Who answered, and how well; and how often two answers to one row are the same, or None.
    second_look, doubtful : tuple of SecondLook
        A few answers to check; and all that are rejected, the most doubted first. Audit rows are
        never among them: mending only those that the model gets wrong would flatter it.
    refitted : bool
        Whether the frozen model has changed during its proof, which halves the risk that is left.
    outliers : tuple of SecondLook
        For a number, the few unconfirmed labels that hold much of the score's error.
    sizes, scores
        The audit score of a model of the first so many training labels.
    class_counts, first_seen
        The labels of each class so far, and after how many labels it was first seen.
    """

    kind: ClassVar[str] = "suggest"

    model: str
    scoring: str | None = None
    target: float | str | None
    goal: str | None = None
    threshold: float | None = None
    assurance: float
    rows: np.ndarray
    audit_rows: np.ndarray
    training_rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    verdict: SuggestVerdict
    stage: Literal["training", "proof"] | None = None
    proof_rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    checked: int = 0
    strata: int = 1
    failed_proofs: int = 0
    refitted: bool = False
    reserve: int = 0
    held_back: int = 0
    skipped: int = 0
    looks: tuple[Look, ...] = ()
    drift: TimeDrift | None = None
    score: float | None = None
    interval: tuple[float, float] | None = None
    by_class: tuple[ClassScore, ...] = ()
    guess_score: float | None = None
    more_labels: int | None = None
    proof_in_doubt: bool = False
    labelled: int
    paid: int
    answers_a_row: float = 1
    trained: int = 0
    weak: int = 0
    audited: int = 0
    tested: int = 0
    left: int
    price: float | None
    currency: str
    labellers: tuple[Labeller, ...] = ()
    second_look: tuple[SecondLook, ...] = ()
    doubtful: tuple[SecondLook, ...] = ()
    outliers: tuple[SecondLook, ...] = ()
    sizes: tuple[int, ...] = ()
    scores: tuple[float, ...] = ()
    first_seen: dict[str, int]
    seed: int

    @property
    def agreement(self) -> float | None:
        return agreement_of(self.labellers)

    @property
    def true_interval(self) -> tuple[float, float] | None:
        """Where labellers differ, the accuracy without their errors."""
        return None if self.tested else true_interval_of(self)

    @property
    def spent(self) -> float | None:
        return None if self.price is None else self.price * self.paid

    @property
    def class_counts(self) -> dict[str, int]:
        return self.data.classes

    def to_frame(self) -> pd.DataFrame:
        """Return the audit score by the number of training labels."""
        return pd.DataFrame({"labels": self.sizes, "score": self.scores})

    def _files(self) -> dict[str, pd.DataFrame | str]:
        return {"scores.csv": self.to_frame()}

    def _answer(self) -> dict[str, Any]:
        return self._attributes(
            "model scoring target assurance verdict score interval guess_score more_labels "
            "labelled trained weak audited tested left price spent second_look rows audit_rows "
            "training_rows stage proof_rows checked failed_proofs reserve held_back skipped "
            "proof_in_doubt by_class outliers drift labellers agreement true_interval seed"
        )

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, second_look=(), doubtful=(), labellers=unnamed(self.labellers))
        result = replace(result, outliers=())
        return result, result.summary("page")
