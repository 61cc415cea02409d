"""A fitted classifier whose classes go by other names, or among more than it was shown."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from sureness._core.rows import Array, IntArray

NEVER = -1e30  # the decision value of a class that a model doesn't know


class Relabelled(ClassifierMixin, BaseEstimator):
    """`names[i]` stands for `model.classes_[i]`. Any other attribute is the model's own."""

    def __init__(self, model: Any, names: Array) -> None:
        self.model, self.names = model, names

    @property
    def classes_(self) -> Array:
        return np.sort(self.names)

    def predict(self, X: Any) -> Array:
        return self.names[np.searchsorted(self.model.classes_, self.model.predict(X))]

    @available_if(lambda self: hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.model.predict_proba(X))[:, np.argsort(self.names)]

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        values, order = np.asarray(self.model.decision_function(X)), np.argsort(self.names)
        return values[:, order] if values.ndim == 2 else -values if order[0] else values

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":
            raise AttributeError(name)
        return getattr(self.model, name)


def class_places(known: Array, classes: Array) -> IntArray | None:
    """Return where a model's classes stand among the data's, or None if it has others."""
    places = {name: place for place, name in enumerate(classes.tolist())}
    found = [places.get(name, -1) for name in known.tolist()]
    return None if -1 in found else np.array(found, dtype=np.intp)


class Widened(ClassifierMixin, BaseEstimator):
    """Has a column for each of `classes_`. The model's own stand at `places`; others never win."""

    def __init__(self, model: Any, classes_: Array, places: IntArray) -> None:
        self.model, self.classes_, self.places = model, classes_, places

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return self._widened(np.asarray(self.model.predict_proba(X)), 0)

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        values = np.asarray(self.model.decision_function(X))
        if values.ndim == 1 and len(self.places) == 2:
            values = np.column_stack([-values, values]) / 2
        values = self._widened(values.reshape(len(values), -1), NEVER)
        return values[:, 1] - values[:, 0] if len(self.classes_) == 2 else values

    def _widened(self, values: Array, other: float) -> Array:
        wide = np.full((len(values), len(self.classes_)), other, np.result_type(values, np.float32))
        # Shown one class, XGBoost and LightGBM still give two columns.
        wide[:, self.places] = values[:, : len(self.places)]
        return wide
