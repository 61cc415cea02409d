"""The result of a campaign with the goal `labels`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from sureness._core.result import Result
from sureness._core.summary import Summary
from sureness._verify.result import Labeller, agreement_of, unnamed


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LabelsResult(Result):
    """Whether enough of a data set's labels are right, and which rows people should label next.

    Attributes
    ----------
    verdict : {"met", "continue"}
        With "met", at least the share `target` of the labels is what the labellers would give.
        That is wrong with a chance of 1 - `assurance` at most, however often you look.
    stage : {"training", "check", "rest"}
        People label doubtful rows, and the models learn; they check a random sample of the frozen
        labels; they label the rows that the sample could not vouch for.
    rows : array
        The positions to label next.
    score, interval
        With "met": about what share of the labels is right, and the least and most that it is.
    sources : dict
        The labels from a "person" or a labelled copy, from the "machine", and from the "model".
    checked, wrong
        The sampled rows among those whose labels are kept, and how many of them had a wrong one.
    more_labels : int or None
        How many more it takes: exactly in the stage "rest", and else as a guide.
    confidences : tuple of int
        How many labels that no person gave have a confidence in each twentieth from 0 to 1.
    labelled, skipped, spent
        The rows that people labelled, those that they retired, and what was paid at `price`.
    """

    kind: ClassVar[str] = "labels"

    model: str
    machine: str | None
    target: float
    assurance: float
    verdict: Literal["met", "continue"]
    stage: Literal["training", "check", "rest"]
    rows: np.ndarray
    score: float | None = None
    interval: tuple[float, float] | None = None
    sources: dict[str, int]
    labelled: int
    paid: int
    answers_a_row: float = 1
    skipped: int
    checked: int
    wrong: int
    more_labels: int | None
    confidences: tuple[int, ...]
    price: float | None = None
    currency: str = "$"
    labellers: tuple[Labeller, ...] = ()
    seed: int

    @property
    def spent(self) -> float | None:
        return None if self.price is None else self.price * self.paid

    @property
    def agreement(self) -> float | None:
        return agreement_of(self.labellers)

    def to_frame(self) -> pd.DataFrame:
        """Return how many labels come from each source."""
        return pd.DataFrame(self.sources.items(), columns=["source", "labels"])

    def _files(self) -> dict[str, pd.DataFrame | str]:
        return {}

    def _answer(self) -> dict[str, Any]:
        return self._attributes(
            "model machine target assurance verdict stage score interval sources labelled skipped "
            "checked wrong more_labels price spent rows labellers agreement seed"
        )

    def _shareable(self) -> tuple[Self, Summary]:
        result = replace(self, labellers=unnamed(self.labellers))
        return result, result.summary("page")
