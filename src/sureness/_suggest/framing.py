"""From a campaign's labels so far to a problem and a model: the task may show only in them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sureness._core.errors import warn
from sureness._core.estimators import estimator_name
from sureness._core.labels import Label, Task, TaskGuess, are_whole
from sureness._core.leaks.screening import Leaks
from sureness._core.notices import Notice
from sureness._core.problem import Problem
from sureness._engine.default_model import DefaultModel
from sureness._engine.named_models import NamedModel
from sureness._suggest.record import Record


class Framing:
    """`task` is None where it is guessed. Messages name rows `by_position`, or by X's index."""

    def __init__(
        self, X: Any, leaks: Leaks, estimator: Any, task: Task | None, options: Mapping[str, Any]
    ) -> None:
        self._X, self._leaks, self._estimator, self._task = X, leaks, estimator, task
        self._options, self._default = options, DefaultModel(X, options.get("preprocess"))
        self.by_position = True

    def problem(self, labels: pd.Series, task: str) -> Problem:
        return Problem.partly_labelled(
            self._X, labels, self._leaks, self._options, task, self.by_position
        )

    def problem_and_model(self, labels: pd.Series, record: Record) -> tuple[Problem, NamedModel]:
        """A guess of the task is noted in the `record`."""
        task = self._task or self._guessed_task(labels, record)
        if self._estimator is None:
            model = self._default.for_labels(labels, task)
        else:
            name, preprocess = estimator_name(self._estimator), self._options.get("preprocess")
            model = NamedModel(name, self._estimator, preprocess)
        return self.problem(labels, task), model

    def _guessed_task(self, labels: pd.Series, record: Record) -> Task:
        label = Label.of(labels.rename(labels.name or "label"))  # as the command names its column
        guess, earlier = TaskGuess(label.guessed_task(), len(labels)), record.guess
        if labels.nunique() > 1:
            notices, record.guess = guess.changes_from(earlier), guess
            is_first = earlier is None and self._estimator is None
            if is_first and guess.task == "regression" and are_whole(label.values):
                template = "The labels are taken as a quantity.[ If they are classes, give a task.]"
                notices.append(Notice.of("guessed-task", template))
            for notice in notices:
                warn(notice)
        return guess.task
