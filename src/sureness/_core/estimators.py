"""What can be known of the user's estimator before it is fitted, by public means."""

import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from sureness._core.checks import is_a
from sureness._core.errors import InputError
from sureness._core.rows import Rows


def check_estimator(estimator: Any, *, weighted: bool = False) -> None:
    """Refuse what can't be cloned and fitted, or would ignore the weights."""
    if isinstance(estimator, type):
        raise InputError(f"estimator must be an instance: write {estimator.__name__}().")
    if not all(hasattr(estimator, method) for method in ("fit", "get_params")):
        raise InputError(
            "estimator must be a scikit-learn estimator, with fit and get_params, or a function "
            f"train(X, y); got {type(estimator).__name__}."
        )
    if weighted and not getattr(estimator, "takes_weights", True):
        raise InputError(
            f"sample_weight was given, but {estimator!r} takes none. A function takes them as "
            "train(X, y, sample_weight), and a command can't."
        )
    if weighted and _fit_keyword(estimator, "sample_weight") is None:
        raise InputError(
            f"sample_weight was given, but {type(last_step(estimator)).__name__} can't be fitted "
            "with weights. Choose another model, or leave the weights out."
        )


def estimator_name(estimator: Any) -> str:
    """Return the estimator as its owner would write it, on one line and without addresses."""
    return re.sub(r" at 0x[0-9a-fA-F]+>", ">", " ".join(repr(estimator).split()))


def estimator_task(estimator: Any) -> str | None:
    """Return "classification" or "regression", where the estimator says which it does."""
    kind = getattr(_tags(estimator), "estimator_type", "")
    return {"classifier": "classification", "regressor": "regression"}.get(kind)


def is_pairwise(estimator: Any) -> bool:
    """Return whether X holds each row's kernel or distance to the training rows."""
    tags = _tags(estimator)
    return tags is not None and bool(tags.input_tags.pairwise)


def is_costly(estimator: Any) -> bool:
    """Return whether each fit is taken to be a long training, as a function's or a command's is."""
    return getattr(last_step(estimator), "is_costly", False) is True


def _tags(estimator: Any) -> Any:
    return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None


def last_step(estimator: Any) -> Any:
    """Return the estimator at the end of any pipelines."""
    return last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def through_pipelines(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the estimator at the end of any fitted pipelines, and `X` as it gets it."""
    while is_a(model, "sklearn.pipeline", "Pipeline"):
        for _, step in model.steps[:-1]:
            if hasattr(step, "transform"):  # samplers and "passthrough" leave new rows alone
                X = step.transform(X)
        model = model.steps[-1][1]
    return model, X


def is_from(estimator: Any, packages: str) -> bool:
    """Return whether one of these scikit-learn packages exports the estimator's very class."""
    kind = type(estimator)
    modules = (sys.modules.get(f"sklearn.{package}") for package in packages.split())
    return any(vars(module).get(kind.__name__) is kind for module in modules if module)


def is_plain(estimator: Any) -> bool:
    """Tell whether it is unfitted, and nothing but its parameters, each a number, word or None."""
    kind: type = type(estimator)
    state = getattr(estimator, "__dict__", {})
    return state.keys() == _parameter_names(kind) and all(
        isinstance(value, str | int | float | None) for value in state.values()
    )


@cache
def _parameter_names(kind: type) -> frozenset[str] | None:
    own = ("get_params", "__sklearn_clone__")
    if any(getattr(kind, name, None) is not getattr(BaseEstimator, name) for name in own):
        return None
    return frozenset(inspect.signature(kind).parameters)


def fresh_copy(estimator: Any) -> Any:
    """Return `clone(estimator)`, which looks up a signature each time and so can outlast a fit."""
    return type(estimator)(**vars(estimator)) if is_plain(estimator) else clone(estimator)


def components(value: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield, with its parameters, each estimator and splitter that a fit may use."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, str | int | float | None):
                yield from components(item)
    elif isinstance(value, type) or is_a(value, "sklearn.frozen", "FrozenEstimator"):
        return
    elif hasattr(value, "get_params"):
        parameters = dict(vars(value)) if is_plain(value) else value.get_params(deep=False)
        yield value, parameters
        yield from components(parameters)
    elif hasattr(value, "get_n_splits"):
        yield value, getattr(value, "__dict__", {})


def depends_on_row_order(estimator: Any) -> bool:
    """Return False where the order of the training rows changes rounding or luck at most.

    Neighbours break ties by it, and inner folds are cut from it. The unknown is taken to depend.
    """
    packages = "linear_model svm tree ensemble naive_bayes discriminant_analysis"
    return not all(
        is_from(part, packages) and "cv" not in parameters and parameters.get("shuffle", True)
        for part, parameters in components(last_step(estimator))
    )


def fits_in_threads(estimator: Any) -> bool:
    """Tell whether its fits release the GIL, and share no random state with one another."""
    packages = "svm neighbors tree ensemble preprocessing pipeline"
    return all(
        is_from(part, packages)
        and not type(part).__name__.startswith("LinearSV")
        and parameters.get("probability") is not True
        for part, parameters in components(estimator)
    )


def fit_arguments(estimator: Any, rows: Rows) -> dict[str, Any]:
    """Return the keywords of `fit` for the rows' weights, and their groups if it wants them."""
    arguments: dict[str, Any] = {}
    if rows.weight is not None:
        arguments[_fit_keyword(estimator, "sample_weight") or "sample_weight"] = rows.weight
    if rows.groups is not None:
        if get_config()["enable_metadata_routing"]:
            asker, method = estimator, "fit"
        else:
            asker, method = getattr(last_step(estimator), "cv", None), "split"
        wanted = get_routing_for_object(asker).consumes(method, ["groups"])
        if wanted and (keyword := _fit_keyword(estimator, "groups")):
            arguments[keyword] = rows.groups
    return arguments


def _fit_keyword(estimator: Any, name: str) -> str | None:
    if hasattr(estimator, "steps"):
        if get_config()["enable_metadata_routing"]:
            return name
        step, last = estimator.steps[-1]
        inner = _fit_keyword(last, name)
        return inner and f"{step}__{inner}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    return name if any(p.name == name or p.kind is p.VAR_KEYWORD for p in parameters) else None


def ranks_rows(estimator: Any) -> bool:
    """Tell whether it gives probabilities or decision values."""
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
