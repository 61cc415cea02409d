"""What a journal remembers of its study, to refuse resuming with other data or settings.

Journals hash the names of classes and parameters, so those are frozen. Format 1 began with a less
thorough description, which is kept for the journals that hold it.
"""

import hashlib
import inspect
import io
import logging
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from sureness._core.checks import is_a
from sureness._core.containers import as_pandas, column_kinds, feature_hashes
from sureness._core.problem import Problem
from sureness._core.tensors import as_array, is_tensor
from sureness._engine.experiment import Experiment
from sureness._engine.own_code import is_own_file, is_own_module
from sureness._engine.own_models.command import CommandModel
from sureness._engine.own_models.function import FunctionModel
from sureness.criteria.base import Criterion

MOST_DEPTH = 12
MOST_THOROUGH_DEPTH = 40
_PLAIN = str | bytes | int | float | None


def study_of(experiments: Sequence[Experiment], target: Any) -> dict[str, Any]:
    """Return what decides the result of any verb that resumes. The verb adds its own settings."""
    first = experiments[0]
    splits, metric = first.splits, first.problem.metric
    given = [(split.pool, split.test) for split in splits.given]
    times, parts = first.problem.times, first.problem.parts
    optional = {"time": times and times.ranks, "by": parts and (parts.codes, parts.test_codes)}
    return {name: value for name, value in optional.items() if value is not None} | {
        "data": first.problem,
        "models": [(experiment.name, experiment.estimator) for experiment in experiments],
        "preprocessing": [experiment.preprocess for experiment in experiments],
        "splits": (splits.count, splits.train_sizes, splits.open_ended, given),
        "scoring": metric.scorer if metric.name == "score" else metric.name,
        "target": target if isinstance(target, Criterion) or callable(target) else str(target),
        "sampling": first.sampling,
        "seed": splits.seed,
    }


def fingerprint(study: Mapping[str, Any], thorough: bool) -> dict[str, str]:
    """Return a digest of each thing that decides the result, by the name a user knows it by."""
    return {
        name: _digest(repr(_described(part, thorough, ())).encode()) for name, part in study.items()
    }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _data(problem: Problem, thorough: bool) -> list[Any]:
    sets = [rows for rows in (problem.rows, problem.test) if rows is not None]
    columns = column_kinds(problem.rows.X)
    if not thorough and as_pandas(problem.rows.X) is not problem.rows.X:  # it had no names then
        sets = [rows.with_features(np.asarray(rows.X)) for rows in sets]
        columns = (), tuple(f"x{i}" for i in range(problem.rows.X.shape[1]))
    hashes = [(rows.hashes(), rows.weight) for rows in sets]
    return [columns, problem.class_counts, problem.groups, hashes]


def _described(
    value: Any,
    thorough: bool,
    within: tuple[int, ...],
    fitted: bool = False,
    followed: set[Any] | None = None,
) -> Any:
    """Return a description whose repr is the same in every process: no addresses, no set order.

    What an estimator has learned counts only where it is used as `fitted`, and not cloned.
    Inside a function that is a model, the user's own classes and modules count by their code too,
    and `followed` holds the code that was described already.
    """
    inner = partial(
        _described, thorough=thorough, within=(*within, id(value)), fitted=fitted, followed=followed
    )
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, _PLAIN):
        return value
    if len(within) > (MOST_THOROUGH_DEPTH if thorough else MOST_DEPTH) or (
        thorough and id(value) in within
    ):
        return type(value).__name__
    if isinstance(value, Problem):
        return inner(_data(value, thorough))
    if isinstance(value, CommandModel):
        return value.identity()
    if isinstance(value, FunctionModel):
        train = partial(value.train).func  # it counts by its code even in an installed package
        code = [train.__code__, _captured(train)] if inspect.isfunction(train) else []
        return inner([value.train, code, value.labels_like is None], fitted=True, followed=set())
    if followed is not None:
        if is_tensor(value):
            return inner(as_array(value))
        if inspect.isfunction(value) or inspect.isclass(value):
            if value in followed or not _is_own(value):
                # A library's decorator, such as torch.no_grad, may hold the user's function.
                return [value.__qualname__, inner(vars(value).get("__wrapped__"))]
            followed.add(value)
            if inspect.isclass(value):
                return inner([value.__bases__, _members(value)])
        elif "__wrapped__" in getattr(value, "__dict__", ()):  # as by functools.cache
            return inner(value.__wrapped__)
        elif _is_own(type(value)):
            return inner([type(value), _state(value, fitted)])
    if isinstance(value, np.ndarray):
        # The bytes of an array of records hold padding, which may be anything.
        by_item = value.dtype == object or (thorough and value.dtype.names)
        return inner(value.tolist()) if by_item else _digest(value.tobytes())
    if isinstance(value, dict):
        return sorted((repr(key), inner(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, CodeType):
        return [_digest(value.co_code), inner(value.co_consts), value.co_names]
    if isinstance(value, partial):
        return inner([value.func, value.args, value.keywords])
    if isinstance(value, np.random.RandomState):
        return inner(value.get_state())
    if inspect.isfunction(value) and not _is_library_code(value):
        read = (
            [value.__kwdefaults__, _globals_read(value, followed is not None)] if thorough else []
        )
        return inner([value.__code__, value.__defaults__, _captured(value), *read], fitted=True)
    if thorough and inspect.ismethod(value):
        return inner([value.__func__, value.__self__])
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if thorough:
        fitted = fitted or is_a(value, "sklearn.frozen", "FrozenEstimator")
        return [type(value).__name__, inner(_state(value, fitted), fitted=fitted)]
    state = (
        _changed_params(value) if hasattr(value, "get_params") else getattr(value, "__dict__", {})
    )
    return [type(value).__name__, inner(state)]


def _captured(function: FunctionType) -> list[Any]:
    unassigned = CellType()
    return [cell.cell_contents for cell in function.__closure__ or () if cell != unassigned]


def _is_library_code(function: FunctionType) -> bool:
    """Return whether a function goes by its name, so that an upgrade doesn't orphan a journal."""
    package = function.__globals__.get("__name__", "").partition(".")[0]
    return package in ("sklearn", "sureness")


def _is_own(code: FunctionType | type) -> bool:
    if isinstance(code, FunctionType):
        return is_own_file(code.__code__.co_filename)
    module = sys.modules.get(code.__module__)
    return module is None or code.__module__ == "__main__" or is_own_module(module)


def _members(kind: type) -> dict[str, Any]:
    """Return a class's methods and constants, without what Python or a library notes in it."""
    members = {name: getattr(member, "fget", member) for name, member in vars(kind).items()}
    members = {name: getattr(member, "__func__", member) for name, member in members.items()}
    return {
        name: member
        for name, member in members.items()
        if inspect.isfunction(member) or not name.startswith("_")
    }


def _globals_read(function: FunctionType, into_own_modules: bool) -> dict[str, Any]:
    """Return the globals that a function names, and what it names of a module's plain values."""
    names: set[str] = set()
    codes = [function.__code__]
    for code in codes:
        names.update(code.co_names)
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    read = {}
    for name in sorted(names & function.__globals__.keys()):  # the first mention is described
        value = function.__globals__[name]
        if into_own_modules:  # a library's state may differ from one process to the next
            value = _named_in(value, names) if is_own_module(value) else value
        elif isinstance(value, ModuleType):
            members = {key: vars(value)[key] for key in names & vars(value).keys()}
            value = {
                k: v for k, v in members.items() if isinstance(v, _PLAIN | list | tuple | dict)
            }
        elif inspect.isfunction(value) and "site-packages" in value.__code__.co_filename:
            value = value.__qualname__  # its own globals would lead through its whole library
        read[name] = value
    return read


def _named_in(module: ModuleType, names: set[str]) -> dict[str, Any]:
    """Return what is named of a module and of its submodules."""
    members = {name: vars(module)[name] for name in sorted(names & vars(module).keys())}
    return {
        name: _named_in(member, names - {name}) if is_own_module(member) else member
        for name, member in members.items()
    }


def _state(value: Any, fitted: bool) -> Any:
    """Return what sets an object apart from others of its class."""
    if is_a(value, "sklearn.frozen", "FrozenEstimator"):
        return value.estimator
    if hasattr(value, "get_params") and not fitted:
        return _changed_params(value)
    if hasattr(value, "rvs"):  # a distribution holds NumPy's global stream, which moves on
        return value.rvs(size=8, random_state=0)
    if isinstance(frame := as_pandas(value), pd.DataFrame | pd.Series):
        return feature_hashes(frame)
    # These change with every use, and decide nothing.
    trees = (is_a(value, "sklearn.neighbors", name) for name in ("KDTree", "BallTree"))
    if isinstance(value, ModuleType | logging.Logger | io.IOBase) or any(trees):
        return None
    method = "holds" if isinstance(value, Criterion) else "__call__"
    code = getattr(type(value), method) if callable(getattr(value, method, None)) else None
    try:
        return value.__getstate__(), code
    except TypeError:  # it can't be pickled
        return getattr(value, "__dict__", {}), code


def _changed_params(estimator: Any) -> dict[str, Any]:
    """Leave out defaults, so that a library's new parameters don't orphan old journals."""
    signature = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in signature or repr(value) != repr(signature[name].default)
    }
