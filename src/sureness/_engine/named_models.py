"""From the names of models to estimators and their preprocessing, and which names to trust.

The command's help lists the names, so this module imports nothing heavy until it builds one.
"""

import ast
import inspect
import math
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sureness._core.errors import InputError, refusal
from sureness._core.recipe import ModelRecipe, Scale
from sureness._core.text import listed, suggestion

if TYPE_CHECKING:
    from sureness._io.table import Table


class _Known(NamedTuple):
    module: str
    classifier: str | None
    regressor: str | None
    params: dict[str, Any]


KNOWN_MODELS = {
    "logistic": _Known("sklearn.linear_model", "LogisticRegression", None, {"max_iter": 1000}),
    "ridge": _Known("sklearn.linear_model", "RidgeClassifier", "Ridge", {}),
    "least-squares": _Known("sklearn.linear_model", None, "LinearRegression", {}),
    "svm": _Known("sklearn.svm", "SVC", "SVR", {}),
    "linear-svm": _Known("sklearn.svm", "SVC", "SVR", {"kernel": "linear"}),
    "lda": _Known("sklearn.discriminant_analysis", "LinearDiscriminantAnalysis", None, {}),
    "knn": _Known(
        "sklearn.neighbors", "KNeighborsClassifier", "KNeighborsRegressor", {"n_neighbors": 3}
    ),
    "naive-bayes": _Known("sklearn.naive_bayes", "GaussianNB", None, {}),
    "tree": _Known("sklearn.tree", "DecisionTreeClassifier", "DecisionTreeRegressor", {}),
    "forest": _Known("sklearn.ensemble", "RandomForestClassifier", "RandomForestRegressor", {}),
    "boosting": _Known(
        "sklearn.ensemble", "HistGradientBoostingClassifier", "HistGradientBoostingRegressor", {}
    ),
    "mlp": _Known(
        "sklearn.neural_network", "MLPClassifier", "MLPRegressor", {"solver": "lbfgs", "alpha": 0.1}
    ),
    "xgboost": _Known("xgboost", "XGBClassifier", "XGBRegressor", {}),
    "lightgbm": _Known("lightgbm", "LGBMClassifier", "LGBMRegressor", {}),
    "hyperblocks": _Known("sureness.hyperblocks", "HyperblockClassifier", None, {}),
    "gp": _Known("sureness.gp", "SymbolicClassifier", "SymbolicRegressor", {}),
}
_WORDS = {
    "true": True,
    "false": False,
    "none": None,
    "null": None,
    "inf": math.inf,
    "-inf": -math.inf,
}


class NamedModel(NamedTuple):
    name: str
    estimator: Any
    preprocess: Any


def build_models(
    names: Sequence[str],
    params: Sequence[str],
    scale: Scale | None,
    table: "Table",
    command: str | None = None,
) -> list[NamedModel]:
    """Return each model. A parameter goes to all that have it, or as MODEL.KEY to one.

    Only what the user typed may be a `command`, and never what a folder stored.
    """
    if not names and command is None:
        names = ["ridge" if table.task == "regression" else "logistic"]
    settings = [parse_param(text) for text in params]
    estimators = {name: _estimator(name, table.task) for name in map(_normal, names)}
    if command is not None:
        own = _command(command, table)
        estimators[repr(own)] = own
    for key, value in settings:
        owner, _, key = key.rpartition(".")
        named = [e for name, e in estimators.items() if owner in ("", name)]
        takers = [e for e in named if key in _settings(e)] or list(filter(_takes_any, named))
        if not takers:
            known = sorted({key for e in estimators.values() for key in _settings(e)})
            raise refusal(
                "`--param|param` {key} is no parameter of {models}.{hint} The models have {known}.",
                key=repr(key),
                models=listed([owner] if owner else estimators),
                hint=suggestion(key, set(known) - {key}),
                known=listed(known, most=40) or "none",
            )
        for estimator in takers:
            (estimator.change if _is_own(estimator) else estimator.set_params)(**{key: value})
    return [NamedModel(n, e, _preprocess(n, e, scale, table)) for n, e in estimators.items()]


def model_family(name: str | None) -> Any:
    """Return what `extrapolate` takes for a model that was trained elsewhere."""
    name = name and name.lower()
    if name not in KNOWN_MODELS or name in ("forest", "boosting", "tree"):
        return name
    return _estimator(name, "classification" if KNOWN_MODELS[name].classifier else "regression")


def trusted_model(stored: ModelRecipe, given: ModelRecipe) -> ModelRecipe:
    """Return what the user gave, and else what a folder stored, unless that could run code.

    A name or a parameter that is given as "" forgets the stored one.
    """
    name = stored.name and _normal(stored.name)
    if given.name is None and name and name not in KNOWN_MODELS:
        raise _to_repeat("model", name)
    is_same = given.name is None or _normal(given.name) == name
    params = given.params or (stored.params if is_same else ())
    # These two take any keyword, some of which name files and hosts.
    if params and not given.params and name in ("xgboost", "lightgbm"):
        raise _to_repeat("param", ", ".join(params))
    name = name if is_same else given.name
    return ModelRecipe(name or None, tuple(filter(None, params)), given.scale or stored.scale)


def trusted_embed(stored: str | None, given: str | None) -> str | None:
    """As `trusted_model`, for the pretrained model that encodes texts and images."""
    if given is None and stored not in (None, "auto"):
        raise _to_repeat("embed", str(stored))
    return stored if given is None else given or None


def _to_repeat(option: str, value: str) -> InputError:
    flag = f"`--{option}|{option}`"
    return refusal(
        f"This result was made with {flag} {{value}}. A folder is not trusted to name what is run: "
        f"if that is yours, repeat {flag} here.",
        value=value,
    )


def _normal(name: str) -> str:
    return name if ":" in name else name.lower().replace("_", "-")


def _preprocess(name: str, estimator: Any, scale: Scale | None, table: "Table") -> Any:
    from sureness._io.encoding import make_preprocessor
    from sureness._io.handing_over import as_read, for_rules, is_pipeline

    # Rules and formulas stay in the user's units, and hyperblocks read categories themselves.
    if name == "hyperblocks":
        return for_rules(table)
    if _is_own(estimator) and scale is None and not table.embedded:
        return None
    if is_pipeline(estimator) and scale is None and not table.embedded:
        return as_read(estimator, table)
    scale = "none" if name == "gp" else scale
    return table.preprocess if scale is None else make_preprocessor(table.X, scale, table.vectors)


def _is_own(estimator: Any) -> bool:
    from sureness._engine.own_models.base import OwnModel

    return isinstance(estimator, OwnModel)


def _settings(estimator: Any) -> dict[str, Any]:
    return estimator.settings() if _is_own(estimator) else estimator.get_params()


def _command(command: str, table: "Table") -> Any:
    from scipy import sparse

    from sureness._engine.own_models.command import CommandModel, check_command

    check_command(command)
    if sparse.issparse(table.X):
        raise InputError("A command gets its rows as CSV, and these are too sparse for that.")
    return CommandModel(command, str(table.y.name), table.task)


def _takes_any(estimator: Any) -> bool:
    """Return whether it has more parameters than it lists, as LightGBM and XGBoost have."""
    parameters = inspect.signature(type(estimator)).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def parse_param(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE, where the value is a Python literal or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise refusal("`--param|param` must be KEY=VALUE, such as C=10; got {got}.", got=repr(text))
    if value.lower() in _WORDS:
        return key, _WORDS[value.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):  # of text that is nearly Python
            return key, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return key, value


def _estimator(name: str, task: str) -> Any:
    if ":" in name:
        return _imported(name, task)
    if name not in KNOWN_MODELS:
        raise InputError(
            f"There is no model {name!r}.{suggestion(name, KNOWN_MODELS)} Choose one of "
            f"{', '.join(KNOWN_MODELS)}, or give module:name."
        )
    known = KNOWN_MODELS[name]
    class_name = known.regressor if task == "regression" else known.classifier
    if class_name is None:
        raise _wrong_task(name, task)
    if find_spec(known.module) is None:
        raise InputError(f"The model {name!r} is not installed: pip install {known.module}.")
    return getattr(import_module(known.module), class_name)(**known.params)


def _imported(name: str, task: str) -> Any:
    from sklearn.base import clone

    from sureness._core.estimators import estimator_task
    from sureness._engine.own_models.function import (
        FunctionModel,
        is_function,
        refuse_network,
        takes_arguments,
    )

    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # the user's own model is usually a file right here
    try:
        estimator = attrgetter(attribute)(import_module(module.removesuffix(".py")))
        refuse_network(estimator)
        if isinstance(estimator, type) and not hasattr(estimator, "fit"):
            raise TypeError("it is not an estimator class, with fit and get_params")
        if isinstance(estimator, type) or (
            is_function(estimator) and takes_arguments(estimator, 0)
        ):
            refuse_network(estimator := estimator())
        if is_function(estimator):
            if not takes_arguments(estimator, 2):
                raise TypeError("a function must be train(X, y), or make a model from no arguments")
            return FunctionModel(estimator, task)
        if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
            raise TypeError(
                f"it gives {type(estimator).__name__}, and no estimator with fit and get_params"
            )
        estimator = clone(estimator)  # --param must not change the module's own
    except Exception as error:
        raise InputError(f"Can't make the model {name!r}: {error}.") from error
    if estimator_task(estimator) not in (None, task):
        raise _wrong_task(name, task)
    return estimator


def _wrong_task(name: str, task: str) -> InputError:
    return refusal(
        "The model {name} doesn't do {task}, which is how the label was read. Choose another "
        "model, say what the label is with `--task`, or name another with `--label`.",
        name=repr(name),
        task=task,
    )
