"""The door for a verb's models, at which a function becomes an estimator."""

from collections.abc import Mapping
from typing import Any

from sureness._core.errors import InputError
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
    return FunctionModel(model, implied_task(target, scoring), like)


def as_estimators(models: Mapping[str, Any], y: Any, target: Any, scoring: Any) -> dict[str, Any]:
    return {name: as_estimator(model, y, target, scoring) for name, model in models.items()}
