"""A model's answers on some rows, asked for once and then looked up for any part of those rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sureness._core.metrics import Metric
from sureness._core.rows import IntArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.scoring import Fits, known, scores_of


class Answers:
    """`fits` is the model on all the rows. Without `predict`, it predicts only for the metric."""

    def __init__(self, fitted: Fitted, rows: Rows, metric: Metric, predict: bool = True) -> None:
        self._metric, self._rows, self._model = metric, rows, fitted.model
        self._error, self._predictions = fitted.error, None
        self._responses: dict[str, Any] = {}
        if self._error is None:
            try:
                self._rows = fitted.prepared(rows)
                if predict or not metric.needs_model:
                    self._predictions = fitted.predictions(self._rows)
            except Exception as error:
                self._error = error
        self.fits = self.on(np.arange(len(rows)))[0]

    def on(self, chosen: IntArray) -> tuple[Fits, Rows]:
        rows = self._rows.take(chosen)
        if self._error is not None:
            return Fits.failed(self._error), rows
        predictions = None if self._predictions is None else self._predictions[:, chosen]
        fits = Fits(predictions, np.array([True]), model=self._model, prepared=rows)
        if self._metric.needs_model:
            try:
                fits.score = self._metric.of_model(_Recalling(self, rows.X, chosen), rows)
            except Exception as error:  # such as rows of a single class
                return Fits.failed(error), rows
        return fits, rows

    def score(self, chosen: IntArray) -> float | None:
        return known(scores_of(*self.on(chosen), self._metric)[0])

    def attribute(self, name: str, X: Any, chosen: IntArray) -> Any:
        attribute = getattr(self._model, name)
        if not (name.startswith("predict") or name == "decision_function"):
            return attribute

        def respond(asked: Any, **options: Any) -> Any:
            if asked is not X or options:
                return attribute(asked, **options)
            if name not in self._responses:
                self._responses[name] = np.asarray(attribute(self._rows.X))
            return self._responses[name][chosen]

        respond.__name__ = name  # scorers tell the kinds of response apart by this
        return respond


class _Recalling:
    """Stands in for the model while a scorer is shown some of the rows."""

    def __init__(self, answers: Answers, X: Any, chosen: IntArray) -> None:
        self._look_up: Callable[[str], Any] = lambda name: answers.attribute(name, X, chosen)

    def __getattr__(self, name: str) -> Any:
        return self._look_up(name)

    def __getitem__(self, step: Any) -> Any:
        return self._look_up("__getitem__")(step)
