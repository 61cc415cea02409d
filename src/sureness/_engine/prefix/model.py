"""One fit by a fast path, in the shape of a fitted estimator."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from sureness._core.confidences import Confidences, ConfidentModel
from sureness._core.errors import FitError
from sureness._core.rows import Array, Rows
from sureness._engine.fitter import Fitter
from sureness._engine.prefix.dense import plain_numbers
from sureness._engine.prefix.paths import fast_path, pays_once
from sureness._engine.prefix.protocol import PathPrefixes
from sureness._engine.scoring import Fits

# A path suits its arithmetic to the rows that it expects to be asked about.
TYPICAL_ROWS = 200


def path_model(estimator: Any, rows: Rows, confident: bool) -> Any:
    """Return a stand-in for the estimator fitted on the rows, or None where it takes the real one.

    It predicts, and if `confident` gives what the estimator does of probabilities and decision
    values. It has no other attribute of the estimator.
    """
    if not pays_once(estimator, rows):
        return None
    rows = rows.with_features(rows.X)  # so that the rest of a large table isn't checked
    confident = confident and rows.classes is not None
    typical = rows.take(np.arange(min(len(rows), TYPICAL_ROWS)))
    if (path := fast_path(estimator, rows, typical, confident)) is None:
        return None
    prefixes = path.follow(np.arange(len(rows)), 0)
    if not prefixes.can_fit(len(rows)):
        return None
    return (_Regressor if rows.classes is None else _Classifier)(prefixes, len(rows), path.name)


def path_name(model: Any) -> str | None:
    return model.path if isinstance(model, _PathModel) else None


class PathFitter(Fitter):
    """Fits a `path_model` wherever it can, if `fast`."""

    def __init__(
        self, estimator: Any, preprocess: Any, seed: int, *, fast: bool, confident: bool
    ) -> None:
        super().__init__(estimator, preprocess, seed)
        self._fast, self._confident = fast, confident

    def _stand_in(self, rows: Rows) -> Any:
        return path_model(self.estimator, rows, self._confident) if self._fast else None


class _PathModel(BaseEstimator):
    def __init__(self, prefixes: PathPrefixes, size: int, path: str) -> None:
        self.prefixes, self.size, self.path = prefixes, size, path

    def _on(self, X: Any, confident: bool) -> Fits:
        if (queries := plain_numbers(X)) is None:
            raise FitError("The rows to predict hold values that are not finite, or over 1e15.")
        queries = np.require(queries, np.float64, ["C", "W"])
        fits = self.prefixes.on_features(self.size, queries, confident)
        if not fits.fitted[0]:
            raise FitError("The model can't be fitted on these rows.")
        return fits

    def predict(self, X: Any) -> Array:
        predictions, names = self._on(X, False).predictions, self.prefixes.split.names
        assert predictions is not None
        return predictions[0] if names is None else names[predictions[0]]


class _Regressor(RegressorMixin, _PathModel):
    pass


class _Classifier(ClassifierMixin, _PathModel):
    @cached_property
    def classes_(self) -> Array:
        assert self.prefixes.split.names is not None
        return self.prefixes.split.names[self.prefixes.present(np.array([self.size]))[0]]

    def _confidences(self, X: Any) -> Confidences:
        said = self._on(X, True).confidences
        assert said is not None
        return said

    @cached_property
    def _confident(self) -> ConfidentModel | None:
        split = self.prefixes.split
        if not split.confident or split.names is None:
            return None
        return ConfidentModel(self._confidences, self._confidences(split.test[:1]), split.names)

    @property
    def predict_proba(self) -> Any:
        return self._confident.predict_proba  # type: ignore[union-attr]

    @property
    def decision_function(self) -> Any:
        return self._confident.decision_function  # type: ignore[union-attr]
