"""What programs are made of.

A program is an array of nodes in postfix order: a function follows its arguments. Each node knows
the length of its subtree, so the subtree that ends at `i` is `program[i + 1 - length : i + 1]`.
"""

import numpy as np

from sureness._core.rows import Array, BoolArray

NODE = np.dtype(
    [
        ("code", np.uint8),
        ("height", np.uint8),  # 0 for a terminal
        ("length", np.uint16),
        ("column", np.int32),
        ("number", np.float64),
        ("centre", np.float64),
    ],
    align=True,
)

# The most that a run may be asked for. A formula has room for four more nodes, on two more
# levels, which is what linear scaling adds.
MAX_SIZE = 2000
MAX_DEPTH = 60

VARIABLE, CONSTANT, CENTRED, SCALED, SHIFTED, POWER = range(6)
SQUARE, SQRT, LOG, EXP, EXPNEG, SIN, COS, ABS, NOT = range(6, 15)
ADD, SUB, MUL, DIV, PDIV, MIN, MAX, LE, GE, AND, OR, XOR = range(15, 27)
IF = 27
# Tidied formulas also hold `x ** number` and a logarithm that takes no absolute value first.
RAISE, LN = 28, 29

TERMINALS = {
    "variable": VARIABLE,
    "constant": CONSTANT,
    "centred": CENTRED,
    "scaled": SCALED,
    "shifted": SHIFTED,
    "power": POWER,
}
FUNCTIONS = {
    "add": ADD,
    "sub": SUB,
    "mul": MUL,
    "div": DIV,
    "pdiv": PDIV,
    "square": SQUARE,
    "sqrt": SQRT,
    "log": LOG,
    "exp": EXP,
    "expneg": EXPNEG,
    "sin": SIN,
    "cos": COS,
    "abs": ABS,
    "min": MIN,
    "max": MAX,
    "le": LE,
    "ge": GE,
    "and": AND,
    "or": OR,
    "xor": XOR,
    "not": NOT,
    "if": IF,
}
CODES = TERMINALS | FUNCTIONS | {"raise": RAISE, "ln": LN}
NAMES = {code: name for name, code in CODES.items()}
ARITY = np.array([(code >= SQUARE) + (ADD <= code <= IF) + (code == IF) for code in sorted(NAMES)])
LOGIC = frozenset({AND, OR, XOR, NOT, IF})

# The "paper" sets are those of Table 1 in Zoppi, Vanneschi and Giacobini (2022).
FUNCTION_SETS = {
    "arithmetic": ("add", "sub", "mul", "div"),
    "scientific": ("add", "sub", "mul", "div", "square", "sqrt", "log", "exp", "sin", "cos"),
    "piecewise": ("add", "sub", "mul", "min", "max"),
    "logic": ("and", "or", "xor", "not", "if"),
    "paper-boolean": ("and", "or"),
    "paper-car": ("and", "or", "not", "le", "ge", "add", "sub", "mul"),
    "paper-benchmark": ("add", "sub", "mul", "pdiv", "square", "exp", "expneg", "sin", "cos"),
}
TERMINAL_SETS = {"paper-benchmark": ("power", "shifted", "scaled")}


def lone_node(code: int, number: float = 0.0) -> Array:
    return np.array([(code, 0, 1, 0, number, 0.0)], dtype=NODE)


def reads_column(program: Array) -> BoolArray:
    return (program["code"] < SQUARE) & (program["code"] != CONSTANT)


def rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
