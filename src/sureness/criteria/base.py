"""The criterion protocol, what it is shown, and composition."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from sureness._core.confidences import Confidences
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray, Rows

# Absorbs rounding in sums such as 0.96 - 0.01, and is far below one row in any test set.
TOLERANCE = 1e-12

T = TypeVar("T")
Joining = Callable[[T, T], T]


@dataclass(slots=True)
class Evidence:
    """One or more fitted models, seen on one set of held-out rows.

    Attributes
    ----------
    rows : Rows
        The held-out rows.
    scores : array of shape (models,)
    predictions : array of shape (models, rows)
        In the form of `rows.truth`. It may be None unless the criterion `needs_predictions`.
    model : estimator
        The fitted model, where the criterion `needs_model`. There is then exactly one.
    full_score : float or None
        The score of training on the whole pool.
    prepared : Rows or None
        With `model`, the held-out rows as it takes them.
    confidences
        What a fast path gives in place of `model`, which only named scores can read.
    """

    rows: Rows
    scores: FloatArray
    predictions: Array | None
    model: Any = None
    full_score: float | None = None
    prepared: Rows | None = None
    confidences: Confidences | None = None


@dataclass(frozen=True)
class Step:
    """One successful fit of a run, as an observer sees it.

    `rows` are the training rows' positions in the user's X, in the order added; `X` and `y` are
    those rows as the model got them. `score` is on the test rows.
    """

    model: Any
    rows: IntArray
    X: Any
    y: Array
    score: float


class Criterion(ABC):
    """A yes-or-no test of a fitted model. A subclass defines `holds` and `__str__`."""

    needs_model: bool = False
    _reads_confidences = False
    needs_predictions: bool = True
    needs_full_score: bool = False
    # "auto" chose it from the rows at hand, so nobody should pay to meet it.
    _made_up = False

    @abstractmethod
    def holds(self, evidence: Evidence) -> BoolArray:
        """Return one verdict for each model in the evidence."""

    def describe(self, metric: str) -> str:
        """Return the criterion in words, given the name of the score."""
        return str(self)

    def lowest_score(self, full_score: float | None) -> float:
        """Return a score below which the criterion surely fails."""
        return -math.inf

    def decidable(self, rows: Rows) -> bool:
        """Return False if these rows can't show whether the criterion holds."""
        return True

    def parts(self) -> Iterator["Criterion"]:
        """Yield the plain criteria from which this one is composed."""
        yield self

    def _fold(self, plain: Callable[["Criterion"], T], both: Joining[T], either: Joining[T]) -> T:
        """Join what `plain` says of each part, as the parts themselves are joined."""
        return plain(self)

    def __and__(self, other: "Criterion") -> "Criterion":
        return _Both(self, other) if isinstance(other, Criterion) else NotImplemented

    def __or__(self, other: "Criterion") -> "Criterion":
        return _Either(self, other) if isinstance(other, Criterion) else NotImplemented

    def __bool__(self) -> bool:
        # `a and b` would silently drop a.
        raise TypeError("Combine criteria with & and |, not with 'and' and 'or'.")

    def __str__(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return f"<criterion {self}>"


class _Pair(Criterion):
    symbol: str
    word: str

    def __init__(self, left: Criterion, right: Criterion) -> None:
        self.left, self.right = left, right
        self.needs_model = left.needs_model or right.needs_model
        self.needs_predictions = left.needs_predictions or right.needs_predictions
        self.needs_full_score = left.needs_full_score or right.needs_full_score

    def parts(self) -> Iterator[Criterion]:
        yield from self.left.parts()
        yield from self.right.parts()

    def _fold(self, plain: Callable[[Criterion], T], both: Joining[T], either: Joining[T]) -> T:
        sides = (side._fold(plain, both, either) for side in (self.left, self.right))
        return (both if self.symbol == "&" else either)(*sides)

    def describe(self, metric: str) -> str:
        return self._joined(self.word, self.left.describe(metric), self.right.describe(metric))

    def __str__(self) -> str:
        return self._joined(self.symbol, str(self.left), str(self.right))

    def _joined(self, link: str, *texts: str) -> str:
        return f" {link} ".join(
            f"({text})" if isinstance(side, _Pair) and type(side) is not type(self) else text
            for side, text in zip((self.left, self.right), texts, strict=True)
        )


class _Both(_Pair):
    symbol, word = "&", "and"

    def holds(self, evidence: Evidence) -> BoolArray:
        return self.left.holds(evidence) & self.right.holds(evidence)

    def lowest_score(self, full_score: float | None) -> float:
        return max(self.left.lowest_score(full_score), self.right.lowest_score(full_score))

    def decidable(self, rows: Rows) -> bool:
        return self.left.decidable(rows) and self.right.decidable(rows)


class _Either(_Pair):
    symbol, word = "|", "or"

    def holds(self, evidence: Evidence) -> BoolArray:
        return self.left.holds(evidence) | self.right.holds(evidence)

    def lowest_score(self, full_score: float | None) -> float:
        return min(self.left.lowest_score(full_score), self.right.lowest_score(full_score))

    def decidable(self, rows: Rows) -> bool:
        return self.left.decidable(rows) or self.right.decidable(rows)


def needs_estimator(criterion: Criterion) -> bool:
    """Tell whether the criterion needs more of a model than a fast path gives."""
    return any(part.needs_model and not part._reads_confidences for part in criterion.parts())
