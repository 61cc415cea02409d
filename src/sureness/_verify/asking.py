"""From a target and a score as the user wrote them to a question about given predictions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.checks import check_assurance, is_number
from sureness._core.errors import InputError, refusal
from sureness._core.labels import Task
from sureness._core.metrics import make_metric
from sureness._core.problem import Problem
from sureness._core.rows import FloatArray, Rows
from sureness._verify.alignment import TELLING_LABELS, Aligned, as_spelled
from sureness._verify.check import Question
from sureness._verify.predictions import Predictions, guessed_task
from sureness.criteria.targets import leading_score, resolve_target, with_auto_score

_NAMED_CLASS = re.compile(r"(?<=\()[^()]+?(?=\)\s*(?:[>=≥]|$))")


@dataclass(frozen=True, eq=False)
class Asking:
    """The classes, and so the question, may change as labels come in."""

    target: Any
    width: float | None
    scoring: Any
    assurance: float
    task: Task | None
    one_look: bool = False

    def about(
        self, columns: Sequence[Predictions], labels: pd.Series, confidence: FloatArray | None
    ) -> tuple[Aligned, Question] | None:
        """Return None while the labels show too little of the task."""
        if (self.task or guessed_task(columns[0], labels)) == "regression":
            if self.task is None and not len(labels):
                return None
            return self._checked(Aligned.of_numbers(columns, labels))
        scored = [column for column in columns if self._are_scores(column, labels)]
        if scored and labels.nunique() < 2:
            return None
        named = [
            name.strip()
            for text in (self.target, self.scoring)
            for name in _NAMED_CLASS.findall(str(text))
        ]
        given, own = (columns, scored, labels, confidence, named), callable(self.scoring)
        aligned = Aligned.of_classes(*given, own_scorer=own)
        assert aligned.rows.classes is not None
        if len(aligned.rows.classes) < 2:
            return None
        try:
            return self._checked(aligned)
        except InputError:
            # It may be a score of two classes, beside stray predictions.
            with suppress(InputError):
                if labels.nunique() <= 2 < len(aligned.rows.classes):
                    two = Aligned.of_classes(*given, most=2, own_scorer=own)
                    return self._checked(two)
            raise

    def _are_scores(self, column: Predictions, labels: pd.Series) -> bool:
        """Whole numbers are too, if a score ranks them, or if many of them meet two classes."""
        if column.numbers is None or len(column.values) <= 2:
            return False
        if column.are_scores:
            return labels.nunique() <= 2 or not labels.isin(column.values).all()
        are_many = min(len(column.values), len(labels)) > TELLING_LABELS
        return labels.nunique() <= 2 and (self._reads_scores or are_many)

    @cached_property
    def _reads_scores(self) -> bool:
        with suppress(InputError):
            return _reads_scores(self._question(Rows.of_two_classes()))
        return False

    def _question(self, rows: Rows) -> Question:
        target, scoring = (_respelled(each, rows) for each in (self.target, self.scoring))
        problem, criterion = Problem(rows, None, None, "y", make_metric(scoring, rows)), None
        if target is not None:
            problem = with_auto_score(problem, target, scoring, [])[0]
            criterion = resolve_target(target, problem)
            problem = leading_score(problem, criterion, scoring)
        return Question(problem.metric, criterion, 1 - self.assurance, self.width, self.one_look)

    def _checked(self, aligned: Aligned) -> tuple[Aligned, Question]:
        rows = aligned.rows
        if rows.classes is not None:  # which class is the rarer must not depend on the sample
            truth = np.where(rows.truth < 0, aligned.said[0], rows.truth).clip(min=0)
            rows = replace(rows, truth=truth)
        question = self._question(rows)
        if self.width is not None and self.width >= 0.5 and question.metric.lowest == 0:
            raise InputError(
                f"Any {question.metric.name} is known within ± {self.width:g}. Did you mean "
                f"{self.width / 100:g}?"
            )
        if not question.parts.numeric.all():
            raise InputError("Your own function or criterion can't be verified: name scores.")
        have_scores = all(hasattr(each.model, "decision_function") for each in aligned.models)
        if _reads_scores(question) and rows.classes is not None and len(rows.classes) > 2:
            raise InputError(
                f"That score is verified for two classes, and there are {len(rows.classes)}. Try "
                "balanced_accuracy, or recall(CLASS)."
            )
        if _reads_scores(question) and not have_scores:
            raise refusal(
                "That score needs two classes, and for each row a probability or a score of one of "
                "them. Give that as the prediction, or give a `--confidence|confidence`."
            )
        uncut = [each.model for each in aligned.readings if each.cutoff is None]
        if uncut and not question.parts.reads_model.all():
            raise refusal(
                "{name} holds scores, and nothing shows from which one on it predicts a class. "
                "Give the classes that you cut them into, or ask for a score that needs no "
                "cut-off, such as `--scoring roc_auc|scoring='roc_auc'`.",
                name=repr(uncut[0]),
            )
        return aligned, question


def _respelled(text: Any, rows: Rows) -> Any:
    """A class's spelling is the predictions' at first, and later the labels'."""
    if not isinstance(text, str) or (classes := rows.classes) is None:
        return text
    return _NAMED_CLASS.sub(lambda name: as_spelled(name[0], classes), text)


def _reads_scores(question: Question) -> bool:
    parts = question.parts.parts
    return question.metric.reads_confidences or any(part._reads_confidences for part in parts)


def checked_width(width: Any) -> float | None:
    if width is not None and not (is_number(width) and width > 0):
        raise InputError(f"width must be above 0, such as 0.02 for ± 2 points; got {width!r}.")
    return None if width is None else float(width)


def checked_assurance(assurance: Any) -> float:
    if (chance := check_assurance(assurance) or 0.9) <= 0.5:
        raise InputError(f"A proof takes an assurance above 0.5, such as 0.9; got {assurance!r}.")
    return chance
