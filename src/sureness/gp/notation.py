"""Programs as text and as SymPy expressions."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sureness._core.errors import InputError
from sureness._core.rows import Array
from sureness._core.text import printable
from sureness.gp import primitives as op
from sureness.gp.features import Feature

_LOGICAL, _NEGATION, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(7)
_CALLS = {
    op.SQRT: "sqrt(abs({}))",
    op.LOG: "log(abs({}))",
    op.LN: "log({})",
    op.EXP: "exp({})",
    op.SIN: "sin({})",
    op.COS: "cos({})",
    op.ABS: "abs({})",
    op.PDIV: "pdiv({}, {})",
    op.MIN: "min({}, {})",
    op.MAX: "max({}, {})",
}


def fold(program: Array, terminal: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Combine a program from its leaves up. The exponent of `RAISE` comes as a second argument."""
    stack: list[Any] = []
    for code, _, _, column, number, centre in program.tolist():
        if code == op.RAISE:
            stack[-1] = function(code, stack[-1], terminal(op.CONSTANT, 0, number, 0.0))
        elif arity := op.ARITY[code]:
            stack[-arity:] = [function(code, *stack[-arity:])]
        else:
            stack.append(terminal(code, column, number, centre))
    return stack[0]


class _Text(NamedTuple):
    text: str
    binding: int
    boolean: bool = False

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def as_condition(self, binding: int) -> str:
        return self.within(binding) if self.boolean else f"{self.within(_SUM)} > 0"


def number_text(number: float) -> str:
    """Return the shortest text that reads back as exactly this number."""
    return repr(number + 0.0).removesuffix(".0")


def to_text(program: Array, features: Sequence[Feature]) -> str:
    """Write a program as Python would, with any name that isn't an identifier in backticks."""
    pi_is_free = all(feature.name != "pi" for feature in features)

    def terminal(code: int, column: int, number: float, centre: float) -> _Text:
        constant = _Text(number_text(number), _PRODUCT if number < 0 else _ATOM)
        if code == op.CONSTANT:
            return _Text("pi", _ATOM) if number == math.pi and pi_is_free else constant
        name = printable(features[column].name)
        x = _Text(name if name.isidentifier() else f"`{name}`", _ATOM, features[column].boolean)
        if code == op.VARIABLE:
            return x
        if code == op.POWER:
            return _Text(f"abs({x.text})**{constant.text}", _POWER)
        if code == op.SHIFTED:
            return _function_text(op.ADD, x, constant)
        if centre:
            x = _function_text(op.SUB, x, _Text(number_text(centre), _ATOM))
        return _function_text(op.MUL, constant, x)

    return str(fold(program, terminal, _function_text).text)


def _function_text(code: int, *arguments: _Text) -> _Text:
    x, y = arguments[0], arguments[-1]
    if code in _CALLS:
        return _Text(_CALLS[code].format(*(argument.text for argument in arguments)), _ATOM)
    if code == op.SQUARE:
        return _Text(f"{x.within(_ATOM)}**2", _POWER)
    if code == op.RAISE:
        if y.text == "0.5":
            return _Text(f"sqrt({x.text})", _ATOM)
        return _Text(f"{x.within(_ATOM)}**{y.text}", _POWER)
    if code == op.MUL and x.text == "-1":
        return _Text(_negated(y.within(_PRODUCT)), _PRODUCT)
    if code == op.EXPNEG:
        return _Text(f"exp({_negated(x.within(_PRODUCT))})", _ATOM)
    if code in (op.ADD, op.SUB):
        term = y.within(_SUM) if code == op.ADD else _negated(y.within(_PRODUCT))
        sign = "-" if term.startswith("-") else "+"
        return _Text(f"{x.within(_SUM)} {sign} {term.removeprefix('-')}", _SUM)
    if code in (op.MUL, op.DIV):
        factor = y.within(_PRODUCT if code == op.MUL and y.text[0] != "-" else _POWER)
        return _Text(f"{x.within(_PRODUCT)}{'*' if code == op.MUL else '/'}{factor}", _PRODUCT)
    if code in (op.LE, op.GE):
        sign = "<=" if code == op.LE else ">="
        return _Text(f"{x.within(_SUM)} {sign} {y.within(_SUM)}", _COMPARISON, True)
    if code == op.NOT:
        return _Text(f"not {x.as_condition(_NEGATION)}", _NEGATION, True)
    if code == op.XOR:
        sides = (
            side.within(_ATOM) if side.boolean else f"({side.as_condition(0)})"
            for side in arguments
        )
        return _Text(" != ".join(sides), _COMPARISON, True)
    if code == op.IF:
        then = arguments[1]
        text = f"{then.within(_NEGATION)} if {x.as_condition(_NEGATION)} else {y.within(_NEGATION)}"
        return _Text(text, _LOGICAL, then.boolean and y.boolean)
    text = f"{x.as_condition(_NEGATION)} {op.NAMES[code]} {y.as_condition(_NEGATION)}"
    return _Text(text, _LOGICAL, True)


def _negated(product: str) -> str:
    return product[1:] if product.startswith("-") else f"-{product}"


def to_sympy(program: Array, features: Sequence[Feature]) -> Any:
    """Build the expression from SymPy's own classes, so that no name is ever parsed."""
    try:
        import sympy
    except ImportError:
        raise InputError(
            "Export to SymPy needs it installed: pip install 'sureness[sympy]'."
        ) from None

    def symbol(column: int) -> Any:
        return sympy.Symbol(features[column].name)

    def size(x: Any) -> Any:
        return sympy.Abs(x, evaluate=x.is_number)

    def truth(x: Any) -> Any:
        return sympy.Heaviside(x, 0)

    def terminal(code: int, column: int, number: float, centre: float) -> Any:
        constant = sympy.Integer(int(number)) if number.is_integer() else sympy.Float(number)
        if code == op.CONSTANT:
            return {math.pi: sympy.pi, 0.5: sympy.S.Half}.get(number, constant)
        x = symbol(column) - centre if centre else symbol(column)
        if code == op.POWER:
            return size(x) ** constant
        return {op.VARIABLE: x, op.SHIFTED: x + constant}.get(code, constant * x)

    logic = {
        op.AND: sympy.And,
        op.OR: sympy.Or,
        op.XOR: sympy.Xor,
        op.NOT: sympy.Not,
        op.IF: sympy.ITE,
    }
    if all(
        code in logic or (code == op.VARIABLE and features[column].boolean)
        for code, column in program[["code", "column"]].tolist()
    ):
        return fold(program, lambda _, column, *__: symbol(column), lambda c, *xs: logic[c](*xs))
    arithmetic: dict[int, Callable[..., Any]] = {
        op.SQUARE: lambda x: x**2,
        op.SQRT: lambda x: sympy.sqrt(size(x)),
        op.LOG: lambda x: sympy.log(size(x)),
        op.LN: sympy.log,
        op.RAISE: lambda x, y: x**y,
        op.EXP: sympy.exp,
        op.EXPNEG: lambda x: sympy.exp(-x),
        op.SIN: sympy.sin,
        op.COS: sympy.cos,
        op.ABS: size,
        op.NOT: lambda x: 1 - truth(x),
        op.ADD: lambda x, y: x + y,
        op.SUB: lambda x, y: x - y,
        op.MUL: lambda x, y: x * y,
        op.DIV: lambda x, y: x / y,
        op.PDIV: lambda x, y: sympy.Integer(1) if y.is_zero else x / y,
        op.MIN: lambda x, y: sympy.Min(x, y, evaluate=False),
        op.MAX: lambda x, y: sympy.Max(x, y, evaluate=False),
        op.LE: lambda x, y: 1 - truth(x - y),
        op.GE: lambda x, y: 1 - truth(y - x),
        op.AND: lambda x, y: truth(x) * truth(y),
        op.OR: lambda x, y: truth(truth(x) + truth(y)),
        op.XOR: lambda x, y: (truth(x) - truth(y)) ** 2,
        op.IF: lambda test, x, y: truth(test) * x + (1 - truth(test)) * y,
    }
    return fold(program, terminal, lambda code, *arguments: arithmetic[code](*arguments))
