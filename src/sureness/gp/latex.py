"""Programs as LaTeX, for math mode with amsmath."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from sureness._core.rows import Array
from sureness._core.text import printable
from sureness.gp import primitives as op
from sureness.gp.features import Feature
from sureness.gp.notation import fold, number_text

_SUM, _PRODUCT, _ATOM = range(3)
_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|chi|psi|"
    "omega"
)
_ESCAPES = str.maketrans(
    {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
)
# Each with how tightly it binds. Comparisons and logic give 0 or 1, in Iverson's brackets.
_FORMS = {
    op.SQRT: (r"\sqrt{\left|@\right|}", _PRODUCT),
    op.ABS: (r"\left|@\right|", _ATOM),
    op.LOG: (r"\ln\left|@\right|", _PRODUCT),
    op.LN: (r"\ln\left(@\right)", _PRODUCT),
    op.EXP: (r"\exp\left(@\right)", _PRODUCT),
    op.EXPNEG: (r"\exp\left(-\left(@\right)\right)", _PRODUCT),
    op.SIN: (r"\sin\left(@\right)", _PRODUCT),
    op.COS: (r"\cos\left(@\right)", _PRODUCT),
    op.PDIV: (r"\operatorname{pdiv}\left(@, @\right)", _PRODUCT),
    op.MIN: (r"\min\left(@, @\right)", _PRODUCT),
    op.MAX: (r"\max\left(@, @\right)", _PRODUCT),
    op.LE: (r"\left[@ \le @\right]", _ATOM),
    op.GE: (r"\left[@ \ge @\right]", _ATOM),
    op.NOT: (r"\left[@ \le 0\right]", _ATOM),
    op.AND: (r"\left[@ > 0 \land @ > 0\right]", _ATOM),
    op.OR: (r"\left[@ > 0 \lor @ > 0\right]", _ATOM),
    op.XOR: (r"\left[@ > 0 \oplus @ > 0\right]", _ATOM),
    op.IF: (r"\operatorname{if}\left(@ > 0, @, @\right)", _PRODUCT),
}


class _Math(NamedTuple):
    text: str
    binding: int

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else rf"\left({self.text}\right)"


def to_latex(program: Array, features: Sequence[Feature]) -> str:
    def terminal(code: int, column: int, number: float, centre: float) -> _Math:
        if code == op.CONSTANT:
            return _number(number)
        x = _Math(_name(features[column]), _ATOM)
        if code == op.VARIABLE:
            return x
        if code == op.POWER:
            return _function(op.RAISE, _function(op.ABS, x), _number(number))
        if code == op.SHIFTED:
            return _function(op.ADD, x, _number(number))
        return _function(
            op.MUL, _number(number), _function(op.SUB, x, _number(centre)) if centre else x
        )

    return str(fold(program, terminal, _function).text)


def _number(number: float) -> _Math:
    if number == math.pi:
        return _Math(r"\pi", _ATOM)
    digits, _, exponent = number_text(number).partition("e")
    if exponent:
        return _Math(rf"{digits} \times 10^{{{int(exponent)}}}", _PRODUCT)
    return _Math(digits, _PRODUCT if number < 0 else _ATOM)


def _name(feature: Feature) -> str:
    name = printable(feature.name)
    stem = name.rstrip("0123456789")
    letter, index = stem.removesuffix("_"), name[len(stem) :]
    greek = bool(_GREEK.fullmatch(letter))
    if (index or letter == name) and (greek or re.fullmatch("[a-zA-Z]", letter)):
        return "\\" * greek + letter + f"_{{{index}}}" * bool(index)
    text = rf"\text{{{name.translate(_ESCAPES)}}}"
    return text if feature.level is None else rf"\left[{text}\right]"


def _function(code: int, *arguments: _Math) -> _Math:
    x, y = arguments[0], arguments[-1]
    if code in _FORMS:
        form, binding = _FORMS[code]
        texts = [*(argument.text for argument in arguments), ""]
        return _Math("".join(map("".join, zip(form.split("@"), texts, strict=True))), binding)
    if code == op.RAISE and y.text == "0.5":
        return _Math(rf"\sqrt{{{x.text}}}", _PRODUCT)
    if code in (op.RAISE, op.SQUARE):
        return _Math(f"{x.within(_ATOM)}^{{{y.text if code == op.RAISE else 2}}}", _PRODUCT)
    if code == op.DIV:
        negative = x.text.startswith("-") and x.binding > _SUM
        return _Math("-" * negative + rf"\frac{{{x.text[negative:]}}}{{{y.text}}}", _PRODUCT)
    if code == op.MUL:
        factor = y.within(_ATOM if y.text.startswith("-") else _PRODUCT)
        if x.text == "-1":
            return _Math(f"-{factor}", _PRODUCT)
        gap = r" \cdot " if factor[0].isdigit() or factor.startswith(r"\frac") else r" \, "
        return _Math(x.within(_PRODUCT) + gap + factor, _PRODUCT)
    term = y.within(_SUM if code == op.ADD else _PRODUCT)
    sign = "+" if term.startswith("-") == (code == op.SUB) else "-"
    return _Math(f"{x.text} {sign} {term.removeprefix('-')}", _SUM)
