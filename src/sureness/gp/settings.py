"""An estimator's parameters, checked and in the kernels' terms."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from sureness._core.checks import check_choice, check_count, check_size, is_count, is_number
from sureness._core.errors import InputError
from sureness._core.text import listed, suggestion
from sureness.gp import primitives as op
from sureness.gp.losses import MSE
from sureness.gp.samplers import SAMPLINGS

SEARCHES = ("auto", "fitted", "plain")
USUAL_MAX_SIZE = 40
# The values that the fitted search takes for the options that steer the plain one.
_FITTED_TAKES: dict[str, tuple[Any, ...]] = {
    "case_sampling": ("fresh", "adaptive"),
    "score_every": (None,),
    "selection": ("tournament",),
    "tournament_size": (10,),
    "crossover": (0.6,),
    "mutation": (0.3,),
    "elitism": (1,),
    "init_depth": ((2, 4),),
    "parsimony": (0.001,),
    "loss": (MSE,),
    "linear_scaling": (True,),
    "terminals": ((op.VARIABLE, op.CONSTANT, op.CENTRED),),
}
_FITTED_FUNCTIONS = {op.FUNCTIONS[name] for name in (*op.FUNCTION_SETS["scientific"], "abs")}
SELECTIONS = ("tournament", "lexicase", "epsilon-lexicase")
# Two generations of this many nodes take 4.8 GB.
MAX_POPULATION_NODES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class EvolutionSettings:
    """`cases` is None where it was left open, and an absent budget is infinite."""

    population_size: int
    generations: int | None
    functions: tuple[int, ...]
    terminals: tuple[int, ...]
    cases: int | float | str | None
    case_sampling: str
    score_every: int | None
    selection: str
    tournament_size: int
    crossover: float
    mutation: float
    elitism: int
    init_depth: tuple[int, int]
    max_depth: int
    max_size: int
    parsimony: float
    loss: int
    linear_scaling: bool
    max_evaluations: float
    max_seconds: float
    threads: int
    search: str

    @property
    def plain_options(self) -> list[str]:
        """The options whose values only the plain search can honour."""
        names = [name for name, taken in _FITTED_TAKES.items() if getattr(self, name) not in taken]
        usable = {op.ADD, op.MUL} <= set(self.functions) <= _FITTED_FUNCTIONS
        return names + ["functions"] * (not usable)

    @property
    def fitted(self) -> bool:
        return self.search != "plain" and not self.plain_options

    @property
    def logical(self) -> bool:
        """Whether programs give only 0 or 1 on columns of 0 and 1."""
        return op.LOGIC.issuperset(self.functions) and set(self.terminals) == {op.VARIABLE}


def check_settings(
    given: Mapping[str, Any], *, losses: Mapping[str, int], usual_functions: str
) -> EvolutionSettings:
    """Check `get_params()` of an estimator. `usual_functions` is what "auto" stands for."""
    size = check_count("population_size", given["population_size"], least=2)
    max_size = check_count("max_size", given["max_size"], most=op.MAX_SIZE)
    if size * max_size > MAX_POPULATION_NODES:
        raise InputError(
            f"population_size times max_size must be at most {MAX_POPULATION_NODES:,}; "
            f"got {size:,} times {max_size:,}."
        )
    crossover, mutation = (_share(name, given[name]) for name in ("crossover", "mutation"))
    if crossover + mutation > 1 + 1e-9:
        raise InputError(
            "crossover and mutation are shares of the children, so they must add up to at most 1; "
            f"got {crossover:g} and {mutation:g}."
        )
    max_evaluations, max_seconds = (
        _budget(n, given[n]) for n in ("max_evaluations", "max_seconds")
    )
    generations = given["generations"]
    if generations is None and min(max_evaluations, max_seconds) == math.inf:
        raise InputError("generations=None needs max_evaluations or max_seconds to end the run.")
    if not isinstance(given["linear_scaling"], bool | np.bool_):
        raise InputError(f"linear_scaling must be True or False; got {given['linear_scaling']!r}.")
    if not is_number(given["parsimony"]) or given["parsimony"] < 0:
        raise InputError(f"parsimony must be a number of at least 0; got {given['parsimony']!r}.")
    functions = _primitives(
        "functions",
        given["functions"],
        op.FUNCTIONS,
        op.FUNCTION_SETS | {"auto": op.FUNCTION_SETS[usual_functions]},
    )
    logical = op.LOGIC.issuperset(functions) and usual_functions == "logic"
    usual_terminals = ("variable",) if logical else ("variable", "constant", "centred")
    terminal_sets = op.TERMINAL_SETS | {"auto": usual_terminals}
    settings = EvolutionSettings(
        population_size=size,
        generations=None if generations is None else check_count("generations", generations),
        functions=functions,
        terminals=_primitives("terminals", given["terminals"], op.TERMINALS, terminal_sets),
        cases=_cases(given["cases"]),
        case_sampling=check_choice("case_sampling", given["case_sampling"], SAMPLINGS),
        score_every=_score_every(given["score_every"]),
        selection=check_choice("selection", given["selection"], SELECTIONS),
        tournament_size=check_count("tournament_size", given["tournament_size"], most=10_000),
        crossover=crossover,
        mutation=mutation,
        elitism=check_count("elitism", given["elitism"], least=0, most=size - 1),
        init_depth=_depths(given["init_depth"]),
        max_depth=check_count("max_depth", given["max_depth"], most=op.MAX_DEPTH),
        max_size=max_size,
        parsimony=float(given["parsimony"]),
        loss=losses[check_choice("loss", given["loss"], losses)],
        linear_scaling=bool(given["linear_scaling"]),
        max_evaluations=max_evaluations,
        max_seconds=max_seconds,
        threads=thread_count(given["n_jobs"]),
        search=check_choice("search", given["search"], SEARCHES),
    )
    if settings.search == "fitted" and not settings.fitted:
        raise InputError(
            "search='fitted' finds a number by least squares, with add, mul and any of the "
            f"scientific functions or abs. Only search='plain' takes this "
            f"{listed(settings.plain_options)}."
        )
    return settings


def thread_count(n_jobs: Any) -> int:
    if n_jobs is None:
        return 1
    if not is_count(n_jobs) or n_jobs == 0:
        raise InputError(f"n_jobs must be None, a count, or -1 for every core; got {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + int(n_jobs))


def _share(name: str, value: Any) -> float:
    if not is_number(value) or not 0 <= value <= 1:
        raise InputError(f"{name} must be a share from 0 to 1; got {value!r}.")
    return float(value)


def _budget(name: str, value: Any) -> float:
    if value is None:
        return math.inf
    if not is_number(value) or value <= 0:
        raise InputError(f"{name} must be None or a number above 0; got {value!r}.")
    return float(value)


def _cases(value: Any) -> int | float | str | None:
    if not isinstance(value, str):
        return None if value is None else check_size("cases", value)
    if value not in ("entropy", "all"):
        raise InputError(f"cases must be a count, a share, 'entropy' or 'all'; got {value!r}.")
    return value


def _score_every(value: Any) -> int | None:
    if isinstance(value, str) and value == "auto":
        return None
    if not is_count(value) or value < 1:
        raise InputError(f"score_every must be 'auto' or a count of generations; got {value!r}.")
    return int(value)


def _depths(value: Any) -> tuple[int, int]:
    pair = isinstance(value, tuple | list) and len(value) == 2 and all(map(is_count, value))
    if not pair or not 0 <= value[0] <= value[1] <= op.MAX_DEPTH:
        raise InputError(
            f"init_depth must be a lowest and a highest depth from 0 to {op.MAX_DEPTH}, such as "
            f"(2, 6); got {value!r}."
        )
    return int(value[0]), int(value[1])


def _primitives(
    name: str, value: Any, codes: Mapping[str, int], sets: Mapping[str, tuple[str, ...]]
) -> tuple[int, ...]:
    """Return the codes for names of primitives or of sets, in a list or separated by commas."""
    words = [word.strip() for word in value.split(",")] if isinstance(value, str) else value
    if not isinstance(words, tuple | list | set | frozenset) or not words:
        raise InputError(
            f"{name} must name a set ({listed(sets)}) or list some of {listed(codes, most=30)}; "
            f"got {value!r}."
        )
    chosen = set()
    for word in words:
        if not isinstance(word, str) or (word not in sets and word not in codes):
            raise InputError(
                f"{name} has no {word!r}.{suggestion(str(word), [*sets, *codes])} The sets are "
                f"{listed(sets)}, and the single {name} {listed(codes, most=30)}."
            )
        chosen |= {codes[member] for member in sets.get(word, (word,))}
    return tuple(sorted(chosen))
