"""What `evolve` and `sweep` share: from a user's table to an estimator and its rows."""

from collections.abc import Mapping
from typing import Any

from scipy import sparse

from sureness._core.errors import InputError
from sureness._core.problem import Problem
from sureness._core.text import listed, suggestion
from sureness.gp.estimators import SymbolicClassifier, SymbolicRegressor


def table_problem(X: Any, y: Any, task: str | None, options: Mapping[str, Any]) -> Problem:
    problem = Problem.of(X, y, options, task=task)
    X = problem.rows.X
    if sparse.issparse(X) or len(getattr(X, "shape", ())) != 2:
        raise InputError(
            "X must be a dense table, with a row for each label and a column for each input."
        )
    if problem.rows.y.ndim != 1:
        raise InputError(f"A formula predicts one label; y has {problem.rows.y.shape[1]} columns.")
    return problem


def new_model(task: str, options: dict[str, Any]) -> SymbolicRegressor | SymbolicClassifier:
    model = SymbolicRegressor() if task == "regression" else SymbolicClassifier()
    known = model.get_params()
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option {listed(unknown)}.{suggestion(unknown[0], known)}")
    return model.set_params(**options)
