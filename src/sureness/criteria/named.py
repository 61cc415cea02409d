"""A bound on a score that the target names itself, such as `calibration_slope>=0.9`."""

from contextlib import suppress

import numpy as np
from sklearn.metrics import get_scorer_names

from sureness._core.errors import InputError
from sureness._core.metrics import CALIBRATION_SLOPE, SHORT_ERRORS, make_metric
from sureness._core.rows import BoolArray, FloatArray, Rows
from sureness.criteria.base import TOLERANCE, Criterion, Evidence

_SHORT_NAMES = SHORT_ERRORS | {"auc": "roc_auc", "brier": "brier_score", "slope": CALIBRATION_SLOPE}


class NamedBound(Criterion):
    """It holds where `_found` is at least `level`. Both are negated for an upper bound."""

    def __init__(self, name: str, at_most: bool, bound: float, rows: Rows) -> None:
        key, bracket, label = name.partition("(")
        self.name = _SHORT_NAMES.get(key.lower(), key.lower()) + bracket + label
        self.at_most, self.bound = at_most, bound
        is_error = f"neg_{self.name}" in get_scorer_names()
        self.metric = make_metric("neg_" * is_error + self.name, rows)
        self.is_slope, self.needs_model = self.name == CALIBRATION_SLOPE, self.metric.needs_model
        self._reads_confidences = self.metric.reads_confidences
        self.level = -bound if at_most else bound
        if at_most != is_error and not self.is_slope:
            better, sign = ("Lower", "<=") if is_error else ("Higher", ">=")
            raise InputError(
                f"{better} is better for {self.name}: write {self.name}{sign}{bound:g}."
            )

    def holds(self, evidence: Evidence) -> BoolArray:
        return self._found(evidence) >= self.level - TOLERANCE

    def decidable(self, rows: Rows) -> bool:
        return bool(np.ptp(rows.truth) > 0)

    def _found(self, evidence: Evidence) -> FloatArray:
        """Return each model's value, or NaN where these rows can't show it."""
        try:
            if not self.needs_model:
                assert evidence.predictions is not None
                return self.metric.of_predictions(evidence.predictions, evidence.rows)
            if evidence.model is not None or evidence.confidences is None:
                rows = evidence.prepared or evidence.rows
                values = np.array([self.metric.of_model(evidence.model, rows)])
            else:
                values = np.full(len(evidence.scores), np.nan)
                for index in np.flatnonzero(np.isfinite(evidence.scores)):
                    with suppress(ValueError):
                        said = evidence.confidences.of_models([index])
                        values[index] = self.metric.of_confidences(said, evidence.rows)[0]
        except AttributeError as error:
            raise InputError(
                f"The target {self} needs a model that gives probabilities."
            ) from error
        except ValueError:  # such as rows of a single class
            return np.full(len(evidence.scores), np.nan)
        return -values if self.is_slope and self.at_most else values

    def describe(self, metric: str) -> str:
        side = "most" if self.at_most else "least"
        return (
            f"{self.name.replace('_', ' ') if self.is_slope else self.name} of at {side} "
            f"{self.bound:.12g}"
        )

    def __str__(self) -> str:
        return f"{self.name}{'<=' if self.at_most else '>='}{self.bound:.12g}"
