"""Programs run the plain way, to hold the kernels against."""

import numpy as np

from sureness.gp import primitives as op
from sureness.gp.population import Population
from sureness.gp.streams import new_streams
from sureness.gp.trees import Grammar, measure_subtrees, seed_population

FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pdiv": lambda x, y: np.where(y == 0, 1, x / y),
    "square": np.square,
    "sqrt": lambda x: np.sqrt(abs(x)),
    "log": lambda x: np.log(abs(x)),
    "exp": np.exp,
    "expneg": lambda x: np.exp(-x),
    "sin": np.sin,
    "cos": np.cos,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "le": np.less_equal,
    "ge": np.greater_equal,
    "and": lambda x, y: (x > 0) & (y > 0),
    "or": lambda x, y: (x > 0) | (y > 0),
    "xor": lambda x, y: (x > 0) ^ (y > 0),
    "not": lambda x: x <= 0,
    "if": lambda test, x, y: np.where(test > 0, x, y),
}
TERMINALS = {
    "variable": lambda x, number, centre: x,
    "constant": lambda x, number, centre: np.full(len(x), number),
    "centred": lambda x, number, centre: number * (x - centre),
    "scaled": lambda x, number, centre: number * x,
    "shifted": lambda x, number, centre: x + number,
    "power": lambda x, number, centre: np.where(x == 0, 0, abs(x) ** number),
}


def outputs(program, X):
    """Return the program's value on each row, NaN where any of its nodes isn't finite."""
    stack, broken = [], np.zeros(len(X), dtype=bool)
    with np.errstate(all="ignore"):
        for code, _, _, column, number, centre in program.tolist():
            if code in (op.RAISE, op.LN):
                stack[-1] = stack[-1] ** number if code == op.RAISE else np.log(stack[-1])
            elif arity := op.ARITY[code]:
                stack[-arity:] = [FUNCTIONS[op.NAMES[code]](*stack[-arity:]).astype(float)]
            else:
                stack.append(TERMINALS[op.NAMES[code]](X[:, column].astype(float), number, centre))
            broken |= ~np.isfinite(stack[-1])
    return np.where(broken, np.nan, stack[0])


def shape(program):
    """Return the length and height of each node's subtree."""
    stack, shapes = [], []
    for code in program["code"]:
        below = [stack.pop() for _ in range(op.ARITY[code])]
        stack.append((1 + sum(n for n, _ in below), max((h + 1 for _, h in below), default=0)))
        shapes.append(stack[-1])
    assert len(stack) == 1
    return shapes


def parsed(text):
    """Return a program from postfix words: functions, numbers, and x0 to x9."""
    program = np.zeros(len(text.split()), dtype=op.NODE)
    for node, word in zip(program, text.split(), strict=True):
        if word in op.FUNCTIONS:
            node["code"] = op.FUNCTIONS[word]
        elif word[0] == "x":
            node["code"], node["column"] = op.VARIABLE, int(word[1])
        else:
            node["code"], node["number"] = op.CONSTANT, float(word)
    measure_subtrees(program)
    return program


def grammar(functions=FUNCTIONS, terminals=TERMINALS, max_depth=17):
    codes = (np.array([op.CODES[name] for name in names]) for names in (functions, terminals))
    return Grammar(*codes, np.zeros(3), np.ones(3), max_depth)


def random_population(count, rules, depths=(1, 3), max_size=100, seed=0):
    population = Population.empty(count, max_size)
    seed_population(*population, new_streams(count, np.random.default_rng(seed)), rules, *depths)
    return population


def programs_of(population):
    return [population.program(slot) for slot in range(len(population.sizes))]


def population_of(texts, max_size=20):
    population = Population.empty(len(texts), max_size)
    for slot, text in enumerate(texts):
        population.put(slot, parsed(text))
    return population
