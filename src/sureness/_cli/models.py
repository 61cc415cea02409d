"""`--model`, `--param` and `--scale`: from names to estimators and their preprocessing."""

import ast
import inspect
import math
import sys
import warnings
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sureness._cli.flags import Flags, flag
from sureness._core.errors import InputError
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


class ChosenModel(NamedTuple):
    name: str
    estimator: Any
    preprocess: Any


@dataclass(frozen=True, kw_only=True)
class ModelFlags(Flags):
    model: list[str] | None = flag(
        "NAME",
        f"{', '.join(KNOWN_MODELS)}, or module:name for an estimator, its class or a function "
        "that returns one. Default: logistic, or ridge for regression.",
    )
    param: list[str] | None = flag(
        "KEY=VALUE", "A parameter of the model, such as C=10; repeat for more."
    )
    scale: Literal["minmax", "standard", "none"] | None = flag(
        None, "How numeric columns are scaled. Default: minmax."
    )

    def build(self, table: "Table") -> list[ChosenModel]:
        """Return each model. A parameter goes to all that have it, or as MODEL.KEY to one."""
        default = "ridge" if table.task == "regression" else "logistic"
        names = [
            name if ":" in name else name.lower().replace("_", "-")
            for name in self.model or [default]
        ]
        params = [parse_param(text) for text in self.param or ()]
        estimators = {name: _estimator(name, table.task) for name in names}
        for key, value in params:
            owner, _, key = key.rpartition(".")
            named = [e for name, e in estimators.items() if owner in ("", name)]
            takers = [e for e in named if key in e.get_params()] or list(filter(_takes_any, named))
            if not takers:
                known = sorted({key for e in estimators.values() for key in e.get_params()})
                raise InputError(
                    f"--param {key!r} is no parameter of "
                    f"{listed([owner] if owner else estimators)}."
                    f"{suggestion(key, set(known) - {key})} The models have "
                    f"{listed(known, most=40)}."
                )
            for estimator in takers:
                estimator.set_params(**{key: value})
        return [
            ChosenModel(name, e, self.preprocess(name, e, table)) for name, e in estimators.items()
        ]

    def build_one(self, table: "Table") -> ChosenModel:
        if len(self.model or ()) > 1:
            raise InputError("This verb takes one --model; `sureness measure` compares several.")
        return self.build(table)[0]

    def family(self) -> Any:
        """Return what `extrapolate` takes for a model that was trained elsewhere."""
        name = self.model[0].lower() if self.model else None
        known = KNOWN_MODELS.get(name or "")
        if known is None or name in ("forest", "boosting", "tree"):
            return name
        return _estimator(name or "", "classification" if known.classifier else "regression")

    def preprocess(self, name: str, estimator: Any, table: "Table") -> Any:
        from sureness._io.encoding import make_preprocessor
        from sureness._io.handing_over import as_read, for_rules, is_pipeline

        # Rules and formulas stay in the user's units, and hyperblocks read categories themselves.
        if name == "hyperblocks":
            return for_rules(table)
        if is_pipeline(estimator) and self.scale is None and not table.embedded:
            return as_read(estimator, table)
        scale = "none" if name == "gp" else self.scale
        return (
            table.preprocess if scale is None else make_preprocessor(table.X, scale, table.vectors)
        )


def _takes_any(estimator: Any) -> bool:
    """Return whether it has more parameters than it lists, as LightGBM and XGBoost have."""
    parameters = inspect.signature(type(estimator)).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def parse_param(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE, where the value is a Python literal or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise InputError(f"--param must be KEY=VALUE, such as C=10; got {text!r}.")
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

    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # the user's own model is usually a file right here
    try:
        estimator = attrgetter(attribute)(import_module(module.removesuffix(".py")))
        if isinstance(estimator, type) and not hasattr(estimator, "fit"):
            raise TypeError("it is not an estimator class, with fit and get_params")
        if isinstance(estimator, type) or (callable(estimator) and not hasattr(estimator, "fit")):
            estimator = estimator()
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
    return InputError(
        f"The model {name!r} doesn't do {task}, which is how the label was read. Choose another "
        "model, or say what the label is with --task."
    )
