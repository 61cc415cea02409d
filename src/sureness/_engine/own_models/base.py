"""What the estimators around a function and a command share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from sureness._core.containers import length
from sureness._core.labels import Label
from sureness._core.rows import Array, FloatArray
from sureness._engine.own_models.outputs import BrokenModel, Outputs, read_classes, read_numbers


class OwnModel(BaseEstimator):
    """A subclass's `fit` calls `_note_labels`, and its `_outputs` calls `_read`.

    `task` is None where the labels are to decide it.
    """

    is_costly = True
    task: str | None
    # What the outputs have been so far. None before the first.
    _has_probabilities: bool | None = None

    def _note_labels(self, y: Any, classes: Any) -> None:
        """`classes` are all the data's, or none for regression. Without them, `y` decides."""
        label = Label.of(y)
        if classes is None:
            is_number = (self.task or label.guessed_task()) == "regression"
            classes = () if is_number else label.classes()
        self._row_shape = label.values.shape[1:]
        if len(classes):
            self.classes_, self._seen = np.asarray(classes), label.classes()
            if len(self._seen) < 2:  # few learners cope, and their columns would be unclear
                raise ValueError("The training rows are all of one class.")

    def _outputs(self, X: Any) -> Outputs:
        raise NotImplementedError

    def _read(self, output: Any, X: Any) -> Outputs:
        if hasattr(self, "classes_"):
            outputs = read_classes(output, length(X), self.classes_, self._seen)
        else:
            outputs = read_numbers(output, length(X), self._row_shape)
        self._has_probabilities = outputs.probabilities is not None
        return outputs

    def predict(self, X: Any) -> Array:
        return self._outputs(X).predictions

    @available_if(lambda self: self._has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        if (probabilities := self._outputs(X).probabilities) is None:
            raise BrokenModel(f"{self!r} gave probabilities for some rows, and classes for others.")
        return probabilities

    def __sklearn_clone__(self) -> Self:
        """Share the parameters: a deep copy would copy whatever data a `partial` holds."""
        return type(self)(**self.get_params(deep=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_row_shape")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self, "classes_") or self.task == "classification":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif self.__sklearn_is_fitted__() or self.task == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
