"""The public names and signatures, and the shape of results and their folders."""

import csv
import inspect
import json
from pathlib import Path

import sureness
from tests.released import command_cases, library_cases
from tests.released.comparing import AT_LEAST, AT_MOST
from tests.released.outputs import quietly
from tests.released.terminal import beside_messy_csv, succeed

MODULES = ("sureness", "criteria", "entropy", "gp", "hyperblocks", "plots", "report")
OPERATORS = ("__and__", "__or__", "__getitem__")
# Of what scikit-learn's base classes bring, the rest comes and goes with its version.
INHERITED = ("get_params", "set_params", "score")
FOLDERS = {
    "measure": "measure-as-found",
    "comparison": "measure-several",
    "select": "select-defaults",
    "forecast": "forecast-options",
    "estimate": "estimate-defaults",
    "evolve": "evolve-options",
    "sweep": "evolve-sweep",
    "blocks": "blocks-grow",
}


def of_module(name):
    module = sureness if name == "sureness" else getattr(sureness, name)
    return {name: _described(getattr(module, name)) for name in module.__all__}


def of_kind(kind):
    """Return the members of a result and its records, and the keys of its `to_dict()`."""
    members, keys = {}, set()
    for name in library_cases.EXAMPLES[kind]:
        result = quietly(library_cases.CASES[name])
        _add_members(result, "result", members)
        keys.update(_keys(result.to_dict()))
    with beside_messy_csv():
        saved = _files(result.save("saved"))
    return {
        "members": members,
        "to_dict": {AT_LEAST: sorted(keys)},
        "to_frame": {AT_LEAST: list(result.to_frame().columns)},
        "save": saved,
    }


def of_folder(kind):
    """Return the files that `--out` writes, and what `report` then says and adds."""
    with beside_messy_csv():
        succeed(f"{command_cases.CASES[FOLDERS[kind]]} --out out")
        files = _files(Path("out"))
        printed = succeed("report out --no-row-values --out shared.html").out
        return {"files": files, "report": [printed, Path("shared.html").is_file()]}


def _described(thing):
    if inspect.isclass(thing):
        return _of_class(thing)
    return _signature(thing) if callable(thing) else {}


def _of_class(cls):
    own = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "sureness"]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    names.update(name for name in INHERITED if hasattr(cls, name))
    bases = [base.__name__ for base in cls.__mro__[1:-1] if _is_public(base)]
    described = {
        "bases": {AT_LEAST: bases},
        "members": {name: _member(getattr(cls, name, None)) for name in _public(names)},
    }
    # A formula is made by a run or by `load`: its constructor takes private parts.
    if cls is not sureness.gp.Formula and (inspect.isfunction(cls.__init__)):
        described["constructor"] = _signature(cls)
    return described


def _is_public(base):
    return base.__module__ == "builtins" or base in (
        sureness.SurenessError,
        sureness.criteria.Criterion,
    )


def _public(names):
    return sorted(name for name in names if not name.startswith("_") or name in OPERATORS)


def _member(value):
    return _signature(value) if inspect.isroutine(value) and callable(value) else {}


def _signature(function):
    """Say how each parameter may be passed, so that allowing another way is an addition."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    described, required = {}, []
    for position, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            forwarded = [name for name in _forwarded(function) if name not in described]
            described |= {name: {"keyword": True} for name in forwarded}
            continue
        ways = described[parameter.name] = {}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            ways["position"] = position
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            ways["keyword"] = True
        if parameter.default is not parameter.empty:
            ways["default"] = repr(parameter.default)
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            required.append(parameter.name)
    return {"parameters": described, "required": {AT_MOST: required}}


def _forwarded(function):
    """Return the names that `**options` stands for, so that spelling them out is no change."""
    if function is sureness.compare:
        return list(inspect.signature(sureness.measure).parameters)[3:]
    if function in (sureness.gp.evolve, sureness.gp.sweep):
        names = inspect.signature(sureness.gp.SymbolicRegressor).parameters
        return list(names)
    return []


def _add_members(record, path, members):
    """File records by the path that reaches them, since their classes have no public names."""
    found = members.setdefault(path, {"attributes": {AT_LEAST: []}, "methods": {}})
    for name in _public(dir(record)):
        value = getattr(record, name)
        if inspect.isroutine(value):
            found["methods"][name] = _signature(value)
            continue
        if name not in found["attributes"][AT_LEAST]:
            found["attributes"][AT_LEAST].append(name)
        many = isinstance(value, tuple | list) and not _is_record(value)
        for item in value[:1] if many else [value]:
            # A result inside another is described under its own kind.
            if _is_record(item) and not hasattr(item, "save"):
                _add_members(item, f"{path}.{name}{'[]' * many}", members)
    if path == "result":
        _add_members(record.summary(), "result.summary()", members)


def _is_record(value):
    return type(value).__module__.partition(".")[0] == "sureness"


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}".lstrip(".")
            yield from _keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")


def _files(folder):
    files = {}
    for path in sorted(folder.iterdir()):
        if path.suffix == ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                files[path.name] = {AT_LEAST: next(csv.reader(file))}
        elif path.suffix == ".json" and path.name != "result.json":
            files[path.name] = {AT_LEAST: sorted(set(_keys(json.loads(path.read_bytes()))))}
        elif path.suffix != ".lock":
            files[path.name] = {}
    return files
