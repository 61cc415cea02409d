"""The plain criteria."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sureness._core.checks import is_number
from sureness._core.errors import InputError
from sureness._core.labels import class_index
from sureness._core.rows import Array, BoolArray, FloatArray, Rows
from sureness._core.shown_score import ShownScore
from sureness.criteria.base import TOLERANCE, Criterion, Evidence


class Score(Criterion):
    """The score is at least `threshold`.

    Examples
    --------
    >>> Score(0.95).describe("accuracy")
    'accuracy of at least 0.95'
    """

    needs_predictions = False

    def __init__(self, threshold: float) -> None:
        if not is_number(threshold):
            raise InputError(f"A target score must be a finite number; got {threshold!r}.")
        self.threshold = float(threshold)

    def holds(self, evidence: Evidence) -> BoolArray:
        return evidence.scores >= self.threshold - TOLERANCE

    def lowest_score(self, full_score: float | None) -> float:
        return self.threshold

    def describe(self, metric: str) -> str:
        shown = ShownScore(metric)
        side = "most" if shown.is_error else "least"
        return f"{shown.name} of at {side} {shown.number(self.threshold):.12g}"

    def __str__(self) -> str:
        return f"{self.threshold:.12g}"


class Margin(Criterion):
    """The score is at most `margin` below that of training on the whole pool.

    A negative margin asks for a subset that beats the pool.

    Examples
    --------
    >>> print(Margin(0.01))
    full-0.01
    """

    needs_predictions = False
    needs_full_score = True

    def __init__(self, margin: float) -> None:
        if not is_number(margin):
            raise InputError(f"margin must be a finite number; got {margin!r}.")
        self.margin = float(margin)

    def holds(self, evidence: Evidence) -> BoolArray:
        return evidence.scores >= self.lowest_score(evidence.full_score) - TOLERANCE

    def lowest_score(self, full_score: float | None) -> float:
        return math.inf if full_score is None else full_score - self.margin

    def describe(self, metric: str) -> str:
        shown = ShownScore(metric)
        if self.margin < 0:
            side = "below" if shown.is_error else "above"
            return f"{shown.name} at least {-self.margin:.12g} {side} the full pool's"
        if self.margin == 0:
            return f"the full pool's {shown.name}"
        return f"{shown.name} within {self.margin:.12g} of the full pool's"

    def __str__(self) -> str:
        return f"full{-self.margin:+.12g}" if self.margin else "full"


class Recall(Criterion):
    """At least the share `at_least` of one class's rows is predicted correctly.

    That is a failure rate of at most `1 - at_least` for the class. It never holds on rows among
    which the class is absent.

    Examples
    --------
    >>> print(Recall("malignant", 0.99))
    recall(malignant)>=0.99
    """

    def __init__(self, label: Any, at_least: float) -> None:
        if not is_number(at_least) or not 0 <= at_least <= 1:
            raise InputError(f"A recall must be from 0 to 1, such as 0.99; got {at_least!r}.")
        self.label, self.at_least = label, float(at_least)

    def class_index(self, classes: Array | None) -> int:
        """Find the class, by its value or else by its name in any letter case."""
        if classes is None:
            raise InputError(f"The target {self} needs classes, but this is regression.")
        return class_index(self.label, classes)

    def holds(self, evidence: Evidence) -> BoolArray:
        return self._found(evidence) >= self.at_least - TOLERANCE

    def _found(self, evidence: Evidence) -> FloatArray:
        """Return each model's recall, or NaN where the rows lack the class."""
        assert evidence.predictions is not None
        index = self.class_index(evidence.rows.classes)
        weight = self._class_weight(evidence.rows)
        return (evidence.predictions == index) @ weight / (weight.sum() or np.nan)

    def decidable(self, rows: Rows) -> bool:
        return bool(self._class_weight(rows).any())

    def _class_weight(self, rows: Rows) -> FloatArray:
        members = rows.truth == self.class_index(rows.classes)
        return members * (1.0 if rows.weight is None else rows.weight)

    def describe(self, metric: str) -> str:
        return f"recall of {str(self.label)!r} of at least {self.at_least:.12g}"

    def __str__(self) -> str:
        return f"recall({self.label})>={self.at_least:.12g}"


class Custom(Criterion):
    """Any Boolean function of the fitted model and its predictions.

    Parameters
    ----------
    function : callable
        Called as `function(model, y_true, y_pred)` with the held-out rows' labels.
    name : str, optional
        How results print it. The function's own name by default.

    Examples
    --------
    >>> print(Score(0.9) & Custom(lambda tree, y, p: tree.get_depth() <= 3, name="shallow"))
    0.9 & shallow
    """

    needs_model = True

    def __init__(
        self, function: Callable[[Any, Array, Array], Any], name: str | None = None
    ) -> None:
        if not callable(function):
            raise InputError(f"Custom needs a function(model, y_true, y_pred); got {function!r}.")
        self.function = function
        own_name = getattr(function, "__name__", "<lambda>")
        self.name = name or ("your criterion" if own_name == "<lambda>" else own_name)

    def holds(self, evidence: Evidence) -> BoolArray:
        assert evidence.predictions is not None
        rows, predicted = evidence.rows, evidence.predictions[0]
        labels = predicted if rows.classes is None else rows.classes[predicted]
        verdict = self.function(evidence.model, rows.y, labels)
        if not isinstance(verdict, bool | np.bool_):
            raise InputError(
                f"The criterion {self.name!r} must return True or False; got {verdict!r}."
            )
        return np.array([verdict])

    def __str__(self) -> str:
        return self.name
