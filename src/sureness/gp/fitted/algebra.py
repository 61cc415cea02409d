"""Formulas as sums of products of powers, in which like terms fall together.

A sum is a sorted tuple of products and their coefficients. A product is a sorted tuple of factors
and their exponents. A factor is `(VARIABLE, column)`, `(ADD, sum)` for brackets, or a function's
code and its argument.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from sureness._core.rows import Array
from sureness.gp import primitives as op

Factor = tuple[int, Any]
Product = tuple[tuple[Factor, float], ...]
Sum = tuple[tuple[Product, float], ...]


def constant(number: float) -> Sum:
    return (((), number),) if number else ()


def lone(code: int, argument: Any, exponent: float = 1.0) -> Sum:
    return (((((code, argument), exponent),), 1.0),)


def plus(*sums: Sum) -> Sum:
    return _collected(term for terms in sums for term in terms)


def scaled(terms: Sum, number: float) -> Sum:
    return tuple((product, value * number) for product, value in terms) if number else ()


def _collected(pairs: Iterable[tuple[Any, float]]) -> tuple[Any, ...]:
    totals: dict[Any, float] = defaultdict(float)
    for key, number in pairs:
        totals[key] += number
    return tuple(sorted(pair for pair in totals.items() if pair[1]))


def _number_of(terms: Sum) -> float | None:
    """Return the value of a sum that reads no column."""
    return None if terms and terms[-1][0] else sum(value for _, value in terms)


def _without_constant(terms: Sum) -> tuple[Sum, float]:
    return (terms[1:], terms[0][1]) if terms and not terms[0][0] else (terms, 0.0)


class Algebra:
    """`sign_of` says whether a sum is never negative (1), never positive (-1) or neither (0)."""

    def __init__(self, sign_of: Callable[[Sum], int]) -> None:
        self.sign_of = sign_of

    def read(self, program: Array) -> Sum:
        stack: list[Sum] = []
        for code, _, _, column, number, _ in program.tolist():
            if code == op.VARIABLE:
                stack.append(lone(code, column))
            elif code == op.CONSTANT:
                stack.append(constant(number))
            elif op.ADD <= code <= op.DIV:
                last = stack.pop()
                if code <= op.SUB:
                    stack[-1] = plus(stack[-1], last if code == op.ADD else scaled(last, -1.0))
                else:
                    stack[-1] = self.times(stack[-1], self.power(last, 1 if code == op.MUL else -1))
            else:
                stack[-1] = self._applied(code, stack[-1], number)
        return stack[0]

    def _applied(self, code: int, inner: Sum, number: float) -> Sum:
        if code in (op.ABS, op.SQRT, op.LOG):
            sign = self.sign_of(inner)
            inner = scaled(inner, sign) if sign else lone(op.ABS, inner)
        if code in (op.SQUARE, op.SQRT, op.RAISE):
            return self.power(inner, {op.SQUARE: 2.0, op.SQRT: 0.5}.get(code, number))
        if code in (op.LOG, op.LN):
            return self._logarithm(inner)
        if code in (op.SIN, op.COS):
            return self._wave(code, inner)
        return self.exp(inner) if code == op.EXP else inner

    def _as_product(self, terms: Sum) -> tuple[Product, float]:
        """Put a sum in brackets, with a first coefficient of 1 or -1, and positive if it can be."""
        if len(terms) == 1:
            return terms[0]
        first = _without_constant(terms)[0][0][1]
        scale = abs(first) * (self.sign_of(terms) or math.copysign(1.0, first))
        return (((op.ADD, tuple((p, value / scale) for p, value in terms)), 1.0),), scale

    def times(self, left: Sum, right: Sum) -> Sum:
        for one, other in (left, right), (right, left):
            if (number := _number_of(one)) is not None:
                return scaled(other, number)
        (first, a), (second, b) = self._as_product(left), self._as_product(right)
        return self._term(first + second, a * b)

    def _term(self, factors: Iterable[tuple[Factor, float]], number: float) -> Sum:
        product = _collected(factors)
        if exps := [scaled(inner, k) for (code, inner), k in product if code == op.EXP]:
            product = tuple(pair for pair in product if pair[0][0] != op.EXP)
            if joined := plus(*exps):
                product = _collected((*product, ((op.EXP, joined), 1.0)))
        if len(product) == 1 and product[0][0][0] == op.ADD and product[0][1] == 1:
            return scaled(product[0][0][1], number)
        return ((product, number),)

    def _is_positive(self, product: Product) -> bool:
        return all(self.sign_of(lone(*factor)) > 0 for factor, _ in product)

    def power(self, base: Sum, exponent: float) -> Sum:
        if exponent == 1:
            return base
        if (number := _number_of(base)) is not None:
            return constant(math.pow(number, exponent))
        product, number = self._as_product(base)
        if exponent % 1 and not (number > 0 and self._is_positive(product)):
            product, number = (((op.ADD, scaled(base, 1 / abs(number))), 1.0),), abs(number)
        return self._term(((f, k * exponent) for f, k in product), math.pow(number, exponent))

    def exp(self, inner: Sum) -> Sum:
        rest, result = [], constant(1.0)
        for product, value in inner:
            if len(product) == 1 and product[0][0][0] == op.LN and product[0][1] == 1:
                result = self.times(result, self.power(product[0][0][1], value))
            elif not product and (abs(value) < 30 or len(inner) == 1):
                result = scaled(result, math.exp(value))
            else:
                rest.append((product, value))
        return self.times(result, lone(op.EXP, tuple(rest))) if rest else result

    def _logarithm(self, inner: Sum) -> Sum:
        if (number := _number_of(inner)) is not None:
            return constant(math.log(number))
        product, number = self._as_product(inner)
        outside, inside = constant(math.log(abs(number))), math.copysign(1.0, number)
        if inside > 0 and len(product) == 1 and self._is_positive(product):
            (code, argument), exponent = product[0]
            if code != op.EXP:
                argument = lone(op.LN, argument if code == op.ADD else lone(code, argument))
            return plus(outside, scaled(argument, exponent))
        return plus(outside, lone(op.LN, self._term(product, inside)))

    def _wave(self, code: int, inner: Sum) -> Sum:
        """Write a wave with a positive first term, and with the smallest phase."""
        rest, phase = _without_constant(inner)
        phase += math.pi / 2 * (code == op.COS)
        if not rest:
            return constant(math.sin(phase))
        sign = math.copysign(1.0, rest[0][1])
        quarters = round(sign * phase / (math.pi / 2))
        left = round(sign * phase - quarters * math.pi / 2, 14)
        wave = lone(op.COS if quarters % 2 else op.SIN, plus(scaled(rest, sign), constant(left)))
        return scaled(wave, -sign if quarters % 4 > 1 else sign)

    def expanded(self, terms: Sum) -> Sum:
        """Multiply out one pair of brackets in each term, which may let more terms collect."""
        parts: list[Sum] = []
        for product, value in terms:
            brackets = next((f for f, k in product if f[0] == op.ADD and k == 1), None)
            others = ((tuple(pair for pair in product if pair[0] != brackets), value),)
            parts += [self.times(others, (t,)) for t in brackets[1]] if brackets else [others]
        return plus(*parts)

    def cleared(self, terms: Sum) -> Sum:
        """Move the common columns and all dividing ones out of brackets, where they may cancel."""
        parts = []
        for product, value in terms:
            part = constant(value)
            for (code, inner), exponent in product:
                base = lone(code, inner)
                if code == op.ADD:
                    powers = [dict(factors) for factors, _ in inner]
                    columns = {f for found in powers for f in found if f[0] == op.VARIABLE}
                    out = _collected((f, min(p.get(f, 0.0) for p in powers)) for f in columns)
                    back = ((tuple((f, -k) for f, k in out), 1.0),)
                    rest = plus(*(self.times(back, (term,)) for term in inner))
                    base = self.times(((out, 1.0),), rest)
                part = self.times(part, self.power(base, exponent))
            parts.append(part)
        return plus(*parts)

    def has_pole(self, terms: Sum) -> bool:
        """Whether a divisor, or what is under a root or in a logarithm, changes sign."""
        for product, _ in terms:
            for (code, inner), exponent in product:
                if (exponent < 0 or exponent % 1) and not self.sign_of(lone(code, inner)):
                    return True
                if code == op.LN and self.sign_of(inner) < 1:
                    return True
                if code != op.VARIABLE and self.has_pole(inner):
                    return True
        return False
