"""A fitted classifier whose classes go by other names."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from sureness._core.rows import Array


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
