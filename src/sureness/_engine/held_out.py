"""A model's outputs on rows that it wasn't trained on, to be scored on any resample of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sureness._core.metrics import Metric
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.scoring import Fits, known, scores_of

# Resamples are scored in blocks of this many cells, which bounds the memory.
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`rows` have the truth and the weights, and `outputs` are one model's.

    `units` number the rows' groups. A row without a group is a unit of its own.
    """

    rows: Rows
    outputs: Fits
    units: IntArray
    metric: Metric
    _responses: dict[str, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, fitted: Fitted, rows: Rows, metric: Metric, units: IntArray | None = None
    ) -> "HeldOut":
        units = np.arange(len(rows)) if units is None else units
        return cls(rows, fitted.on(rows, metric), units, metric)

    @property
    def score(self) -> float | None:
        return known(scores_of(self.outputs, self.rows, self.metric)[0])

    def scores(self, counts: Array, among: IntArray | None = None) -> FloatArray:
        """Score resamples, given as how often each has each row. NaN is one without a score.

        Only the rows `among` count. A cut-off is still that of all rows, as a model has but one.
        """
        metric, outputs = self.metric, self.outputs
        if not outputs.fitted[0] or not len(counts):
            return np.full(len(counts), np.nan)
        if not metric.is_quick or outputs.score is not None:
            own, counts = (self, counts) if among is None else (self.take(among), counts[:, among])
            return np.array([own.resample(each).score for each in counts], dtype=float)
        scores, step = np.full(len(counts), np.nan), max(BLOCK_CELLS // counts.shape[1], 1)
        for start in range(0, len(counts), step):
            with np.errstate(all="ignore"), suppress(ValueError):  # all are of one class
                scores[start : start + step] = self._by_formula(counts[start : start + step], among)
        scores[np.isinf(scores)] = np.nan
        return scores

    def _by_formula(self, counts: Array, among: IntArray | None) -> FloatArray:
        metric, rows = self.metric, self.rows
        predictions, said = self.outputs.predictions, self.outputs.confidences
        if among is not None and metric.at_cutoff is None:
            rows, counts, said = rows.take(among), counts[:, among], said and said.of_rows(among)
            predictions = None if predictions is None else predictions[:, among]
        rows = replace(rows, weight=counts * rows.weights)
        if metric.needs_model:
            assert said is not None
            return metric.by_formula(said, rows, among)
        assert predictions is not None
        return metric.of_predictions(predictions, rows)

    def resample(self, counts: Array) -> "HeldOut":
        return self.take(np.repeat(np.arange(len(counts)), counts))

    def take(self, chosen: IntArray) -> "HeldOut":
        whole = self.outputs
        outputs = replace(
            whole,
            predictions=None if whole.predictions is None else whole.predictions[:, chosen],
            confidences=whole.confidences and whole.confidences.of_rows(chosen),
            prepared=None if whole.prepared is None else whole.prepared.take(chosen),
        )
        if whole.score is not None and outputs.prepared is not None:
            shown = outputs.prepared
            try:
                model = _Proxy(lambda name: self._memoised(name, shown.X, chosen))
                outputs.score = self.metric.of_model(model, shown)
            except Exception as error:  # such as rows of a single class
                outputs = Fits.failed(error)
        return HeldOut(self.rows.take(chosen), outputs, self.units[chosen], self.metric)

    def _memoised(self, name: str, X: Any, chosen: IntArray) -> Any:
        """Return the model's attribute. Its answers for `X` come from one call on all rows."""
        attribute, whole = getattr(self.outputs.model, name), self.outputs.prepared
        if whole is None or not (name.startswith("predict") or name == "decision_function"):
            return attribute

        def respond(asked: Any, **options: Any) -> Any:
            if asked is not X or options:
                return attribute(asked, **options)
            if name not in self._responses:
                self._responses[name] = np.asarray(attribute(whole.X))
            return self._responses[name][chosen]

        respond.__name__ = name  # scorers tell the kinds of response apart by this
        return respond


class _Proxy:
    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up

    def __getattr__(self, name: str) -> Any:
        return self._look_up(name)

    def __getitem__(self, step: Any) -> Any:
        return self._look_up("__getitem__")(step)
