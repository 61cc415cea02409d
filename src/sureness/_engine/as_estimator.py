"""The door for a verb's models, at which a function becomes an estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sureness._core.errors import InputError
from sureness._core.labels import Label
from sureness._core.tensors import is_tensor
from sureness._engine.default_model import implied_task
from sureness._engine.own_models.function import (
    FunctionModel,
    is_function,
    refuse_network,
    takes_arguments,
)


def as_estimator(model: Any, y: Any = None, target: Any = None, scoring: Any = None) -> Any:
    """Return a function as an estimator, and anything else as it is.

    A function doesn't say whether numbers are classes, but the target or the score may.
    """
    refuse_network(model)
    if not is_function(model):
        return model
    if not takes_arguments(model, 2):
        raise InputError(
            "A function as a model must take the rows and their labels, as train(X, y), and "
            "return a function from rows to predictions."
        )
    like = y.new_empty((0, *y.shape[1:])) if is_tensor(y) else None
    if (task := implied_task(target, scoring)) is None and y is not None:
        _refuse_codes(Label.of(y))
    return FunctionModel(model, task, like)


def _refuse_codes(label: Label) -> None:
    """Many classes that are numbered without a gap would be guessed to be a quantity."""
    if label.values.dtype.kind in "iu" and label.guessed_task() == "regression":
        codes = np.unique(label.values)
        if codes[0] in (0, 1) and len(codes) == codes[-1] - codes[0] + 1:
            raise InputError(
                f"Are the labels {codes[0]} to {codes[-1]} classes or a quantity? A function "
                'does not say, so give a score: scoring="accuracy" or scoring="r2".'
            )


def as_estimators(models: Mapping[str, Any], y: Any, target: Any, scoring: Any) -> dict[str, Any]:
    return {name: as_estimator(model, y, target, scoring) for name, model in models.items()}
