"""Scores of two classes at a cut-off, such as `recall@specificity=0.95`.

The cut-off is a conformal quantile (Vovk, Gammerman and Shafer, 2005) of one class's scores, so it
keeps its rate on new rows on average. Each row is judged at the cut-off that the other rows give.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from sureness._core.confidences import Confidences
from sureness._core.errors import InputError
from sureness._core.rows import BoolArray, FloatArray, IntArray, Rows

_NAME = re.compile(r"(\w+)@(\w+)>?=([0-9]*\.?[0-9]+)(%?)")
_PAIRS = (("recall", "specificity"), ("specificity", "recall"), ("precision", "recall"))


@dataclass(frozen=True)
class ScoreAtCutoff:
    """The `score` at the cut-off where the rate `fixed` is at its `level`."""

    score: str
    fixed: str
    level: float

    @classmethod
    def named(cls, name: str) -> "ScoreAtCutoff":
        text = "".join(name.lower().split()).replace("sensitivity", "recall")
        if not (found := _NAME.fullmatch(text)) or found.group(1, 2) not in _PAIRS:
            raise InputError(
                "A score at a cut-off is written as recall@specificity=0.95, "
                f"specificity@recall=0.9 or precision(CLASS)@recall=0.8; got {name!r}."
            )
        level = float(f"{float(found[3]) / (100 if found[4] else 1):.12g}")
        if not 0 < level < 1:
            raise InputError(f"The {found[2]} in {name!r} must lie between 0 and 1, as 0.95 does.")
        return cls(found[1], found[2], level)

    def __str__(self) -> str:
        return f"{self.score}@{self.fixed}={self.level:.12g}"

    def __call__(
        self, said: Confidences, rows: Rows, positive: int, among: IntArray | None = None
    ) -> FloatArray:
        """Score several models or resamples. The rows `among` count, and all set the cut-off."""
        is_positive, side = rows.truth == positive, self._side
        scores = side * positive_scores(said, positive)
        with np.errstate(invalid="ignore", divide="ignore"):
            beyond = _beyond(scores, self._setters(is_positive), rows.weights, 1 - self.level)
            flagged = beyond if side > 0 else 1 - beyond
            weights = rows.weights
            if among is not None:
                flagged, weights, is_positive = (
                    flagged[:, among],
                    weights[:, among],
                    is_positive[among],
                )
            rate = rates(flagged, is_positive, weights)[self.score]
        return np.where(rows.class_weights().all(axis=1), rate, np.nan)

    def cutoff(self, scores: FloatArray, rows: Rows, positive: int) -> float:
        """Return the score from which to call a row positive."""
        setters = np.flatnonzero(self._setters(rows.truth == positive))
        setters = setters[np.argsort(-self._side * scores[setters])]
        weights = rows.weights[0, setters]
        room = (1 - self.level) * (weights.sum() + weights.mean())
        edge = scores[setters[max(weights.cumsum().searchsorted(room, side="right") - 1, 0)]]
        return plain_cutoff(scores, np.nextafter(edge, np.inf) if self._side > 0 else edge)

    @property
    def _side(self) -> int:
        """The tail of the fixed rate's class that the cut-off gives up: the upper, or the lower."""
        return 1 if self.fixed == "specificity" else -1

    def _setters(self, is_positive: BoolArray) -> BoolArray:
        return ~is_positive if self._side > 0 else is_positive


def positive_scores(said: Confidences, positive: int) -> FloatArray:
    """Return what a cut-off applies to, as (models, rows): a probability, or a decision value."""
    scores = said.probabilities[:, positive] if said.has_probabilities else said.ranking(positive)
    return scores.astype(np.float64, copy=False)


def rates(flagged: Any, is_positive: BoolArray, weights: FloatArray) -> dict[str, FloatArray]:
    """Return the recall, specificity and precision of each line of `flagged` or of `weights`."""
    hits, alarms = (np.vecdot(flagged, weights * side) for side in (is_positive, ~is_positive))
    return {
        "recall": hits / (weights @ is_positive),
        "specificity": 1 - alarms / (weights @ ~is_positive),
        "precision": hits / np.maximum(hits + alarms, 1e-300),
    }


def plain_cutoff(scores: FloatArray, cutoff: float) -> float:
    """Return a number of few digits from which the same rows are called positive."""
    low = max(scores[scores < cutoff], default=cutoff - 1e-3 * (abs(cutoff) or 1))
    high = min(scores[scores >= cutoff], default=cutoff + 1e-3 * (abs(cutoff) or 1))
    shortened = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 18))
    return next((each for each in shortened if low < each <= high), float(high))


def _beyond(scores: FloatArray, setters: BoolArray, weights: FloatArray, tail: float) -> FloatArray:
    """Return whether each row lies above the cut-off that leaves that `tail` of the other setters.

    A fraction is a cut-off between two of them. A row that ties with one is not above it.
    """
    order = (-scores).argsort(axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    # There are several models or several resamples, never both.
    own = (weights * setters)[:, order].reshape(-1, len(setters))
    ends = np.where(np.diff(ordered, append=np.nan) != 0, np.arange(len(setters)), len(setters))
    last_tied = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    above = np.take_along_axis(own.cumsum(axis=1), last_tied, axis=1) - own
    total = own.sum(axis=1, keepdims=True)
    unit = total / np.count_nonzero(own, axis=1, keepdims=True)
    degrees = ((tail * (total - own + unit) - above) / unit).clip(0, 1)
    return np.take_along_axis(degrees, order.argsort(axis=1), axis=1)
