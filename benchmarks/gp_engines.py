"""sureness, DEAP, gplearn and Operon behind one call, set as alike as they allow.

All get + - * / sin cos exp, variables and constants, tournaments of 10, 90% crossover and 10%
mutation, the mean absolute error, and at most 50 nodes (gplearn has parsimony instead of a limit).
sureness and Operon scale each program's outputs linearly, which the others can't.
Each counts the nodes of the programs that it scored, times the rows, and its own CPU time.
"""

import operator
import random
import time
from collections.abc import Callable
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from sureness.gp import SymbolicRegressor

MAX_SIZE = 50


class Run(NamedTuple):
    seconds: float
    node_evaluations: float
    predict: Callable


def timed(action):
    started = time.process_time()
    action()
    return time.process_time() - started


def run_sureness(X, y, population, generations, seed, seconds=None):
    model = SymbolicRegressor(
        search="plain",
        population_size=population,
        generations=generations,
        functions="add,sub,mul,div,sin,cos,exp",
        terminals="variable,constant",
        crossover=0.9,
        mutation=0.1,
        init_depth=(2, 6),
        max_depth=17,
        max_size=MAX_SIZE,
        parsimony=0.0,
        loss="mae",
        max_seconds=seconds,
        random_state=seed,
    )
    with patch("time.perf_counter", time.process_time):  # the budget is in CPU time here
        return Run(timed(lambda: model.fit(X, y)), model.node_evaluations_, model.predict)


def _bounded_exp(x):
    return np.exp(np.minimum(x, 100.0))


def run_gplearn(X, y, population, generations, seed, seconds=None):
    """With `seconds`, go on for whole generations until that much time is spent."""
    from gplearn.functions import make_function
    from gplearn.genetic import SymbolicRegressor as Regressor

    exp = make_function(function=_bounded_exp, name="exp", arity=1, wrap=False)
    model = Regressor(
        population_size=population,
        generations=generations or 1,
        function_set=("add", "sub", "mul", "div", "sin", "cos", exp),
        const_range=(-5, 5),
        tournament_size=10,
        p_crossover=0.9,
        p_subtree_mutation=0.1,
        p_hoist_mutation=0,
        p_point_mutation=0,
        parsimony_coefficient=1e-4 * y.std(),
        low_memory=True,
        warm_start=True,
        random_state=seed,
    )
    with np.errstate(all="ignore"):
        spent = timed(lambda: model.fit(X, y))
        while seconds is not None and spent < seconds:
            model.generations += 1
            spent += timed(lambda: model.fit(X, y))
    return Run(
        spent, sum(model.run_details_["average_length"]) * population * len(X), model.predict
    )


def _protected_division(x, y):
    return np.where(y == 0, 1.0, np.divide(x, y))


def _constant():
    return random.uniform(-5, 5)


def run_deap(X, y, population, generations, seed):
    """DEAP's usual recipe, with NumPy functions so that a program takes all rows at once."""
    from deap import algorithms, base, creator, gp, tools

    if not hasattr(creator, "Program"):
        creator.create("Error", base.Fitness, weights=(-1.0,))
        creator.create("Program", gp.PrimitiveTree, fitness=creator.Error)
    primitives = gp.PrimitiveSet("main", X.shape[1])
    for function in np.add, np.subtract, np.multiply, _protected_division:
        primitives.addPrimitive(function, 2)
    for function in np.sin, np.cos, np.exp:
        primitives.addPrimitive(function, 1)
    primitives.addEphemeralConstant("constant", _constant)
    columns, nodes = np.ascontiguousarray(X.T), []

    def error(program):
        nodes.append(len(program))
        mean = np.abs(gp.compile(program, primitives)(*columns) - y).mean()
        return (mean if np.isfinite(mean) else np.inf,)

    box = base.Toolbox()
    box.register("evaluate", error)
    box.register("select", tools.selTournament, tournsize=10)
    box.register("mate", gp.cxOnePoint)
    box.register("branch", gp.genGrow, min_=0, max_=3)
    box.register("mutate", gp.mutUniform, expr=box.branch, pset=primitives)
    for name in "mate", "mutate":
        box.decorate(name, gp.staticLimit(operator.methodcaller("__len__"), MAX_SIZE))
    best = tools.HallOfFame(1)

    def evolve():
        random.seed(seed)
        first = [creator.Program(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(population)]
        algorithms.eaSimple(first, box, 0.9, 0.1, generations - 1, halloffame=best, verbose=False)

    with np.errstate(all="ignore"):
        seconds = timed(evolve)
    formula = gp.compile(best[0], primitives)
    return Run(seconds, sum(nodes) * len(X), lambda X: formula(*X.T) + np.zeros(len(X)))


def run_operon(X, y, population, generations, seed):
    """Operon computes in float32. The time taken to count its nodes is left out."""
    import pyoperon
    from pyoperon.sklearn import SymbolicRegressor as Regressor

    nodes, survivors, counting = [], [0], []

    class Counted(pyoperon.GeneticProgrammingAlgorithm):
        def Run(self, rng, _, *rest):
            def count():
                # The list holds the last survivors and their offspring, the new survivors first.
                sizes = [program.Genotype.Length for program in self.Individuals]
                nodes.append(sum(sizes) - survivors[-1])
                survivors.append(sum(sizes[:population]))

            super().Run(rng, lambda: counting.append(timed(count)), *rest)

    model = Regressor(
        allowed_symbols="add,sub,mul,div,sin,cos,exp,constant,variable",
        population_size=population,
        generations=generations - 1,
        max_evaluations=10**9,
        tournament_size=10,
        crossover_probability=0.9,
        mutation_probability=0.1,
        max_length=MAX_SIZE,
        max_depth=17,
        objectives=["mae"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    )
    with patch.object(pyoperon, "GeneticProgrammingAlgorithm", Counted):
        seconds = timed(lambda: model.fit(X, y))
    assert len(nodes) == generations, "Operon stopped early"
    return Run(seconds - sum(counting), sum(nodes) * len(X), model.predict)


ENGINES = {
    "sureness": run_sureness,
    "DEAP": run_deap,
    "gplearn": run_gplearn,
    "pyoperon": run_operon,
}
