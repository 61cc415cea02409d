"""Write a sum as the program that a person would: one fraction a term, common factors in front."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sureness._core.rows import Array, IntArray
from sureness.gp import primitives as op
from sureness.gp.fitted.algebra import Factor, Product, Sum
from sureness.gp.primitives import rounded
from sureness.gp.trees import measure_subtrees

# A node's code, its column, its number, and whether that number is a fitted one.
_Node = tuple[int, int, float, bool]
_MUL, _DIV, _ADD, _SUB = ((code, 0, 0.0, False) for code in (op.MUL, op.DIV, op.ADD, op.SUB))


class Written(NamedTuple):
    """`free` are the positions of the fitted numbers: those that aren't in `spellings`."""

    program: Array
    free: IntArray


@cache
def spellings() -> dict[float, tuple[float, int, float]]:
    """Return the numbers that may be meant exactly, as a numerator, a divisor and a power of pi."""
    known: dict[float, tuple[float, int, float]] = {}
    pairs = [(p, q) for q in (1, 2, 3, 4, 6, 8) for p in range(1, 11) if math.gcd(p, q) == 1]
    for p, q in pairs:
        if q < 4 or p == 1:  # 2.5 reads better than 5/2
            known[rounded(p / q, 13)] = (p / q, 1, 0) if q == 2 and p > 1 else (p, q, 0)
    for p, q in [*((p, q) for p, q in pairs if p * q <= 24 and p in (1, 2, 3, 4, 8)), (1, 16)]:
        for power in (1, -1, 2, -2) if 1 in (p, q) else (1, -1):
            known[rounded(p / q * math.pi**power, 13)] = p, q, power
    for root in 0.5, -0.5:  # these stand for roots of two pi
        known[rounded(math.tau**root, 13)] = 1, 1, root
    return known


def written(terms: Sum) -> Written:
    nodes = _sum(terms)
    program = np.array([(code, 0, 1, *rest, 0.0) for code, *rest, _ in nodes], dtype=op.NODE)
    measure_subtrees(program)
    return Written(program, np.array([at for at, node in enumerate(nodes) if node[3]], np.intp))


def _number(number: float, free: bool = False) -> list[_Node]:
    return [(op.CONSTANT, 0, number, free)]


def _raised(base: list[_Node], exponent: float) -> list[_Node]:
    return base if exponent == 1 else [*base, (op.RAISE, 0, exponent, bool(2 * exponent % 1))]


def _sum(terms: Sum) -> list[_Node]:
    if len(terms) < 2:
        return _term(*terms[0]) if terms else _number(0.0)
    common, number = _common(terms)
    if common or number != 1:
        inner = tuple((_divided(product, common), value / number) for product, value in terms)
        return _term((*common, ((op.ADD, inner), 1.0)), number)
    ordered = sorted(terms, key=lambda term: (not term[0], len(term[0])))
    first = next((term for term in ordered if term[1] > 0), ordered[0])
    nodes = _term(*first)
    for product, value in ordered:
        if product is not first[0]:
            nodes += [*_term(product, abs(value)), _ADD if value > 0 else _SUB]
    return nodes


def _common(terms: Sum) -> tuple[Product, float]:
    """Return the factors that every term has, and the size of their coefficients if it is one."""
    common = []
    for factor, exponent in terms[0][0]:
        exponents = [dict(product).get(factor, 0.0) for product, _ in terms]
        if all(k * exponent > 0 and (k == exponent or not 2 * k % 1) for k in exponents):
            common.append((factor, min(exponents, key=abs)))
    size = abs(terms[0][1])
    alike = all(math.isclose(abs(value), size, rel_tol=1e-13) for _, value in terms)
    return tuple(common), size if alike and rounded(size, 13) != 1 else 1.0


def _divided(product: Product, common: Product) -> Product:
    taken = dict(common)
    return tuple((f, k - taken.get(f, 0.0)) for f, k in product if k != taken.get(f))


def _factor(factor: Factor) -> list[_Node]:
    code, inner = factor
    if code == op.VARIABLE:
        return [(code, inner, 0.0, False)]
    return _sum(inner) if code == op.ADD else [*_sum(inner), (code, 0, 0.0, False)]


def _term(product: Product, value: float) -> list[_Node]:
    spelling = spellings().get(rounded(abs(value), 13))
    if spelling == (1, 2, 0) and not product:
        spelling = 0.5, 1, 0
    numerator, divisor, pi_power = spelling or (abs(value), 1, 0)
    below = [_number(divisor)] * (divisor != 1)
    above = below[:0]
    if pi_power:
        pi = [*_number(2.0), *_number(math.pi), _MUL] if pi_power % 1 else _number(math.pi)
        (above if pi_power > 0 else below).append(_raised(pi, abs(pi_power)))
    roots = tuple((factor, 2 * k) for factor, k in product if abs(k) == 0.5)
    under_one_root = len(roots) > 1 and all(factor[0] == op.VARIABLE for factor, _ in roots)
    for factor, k in sorted(product, key=lambda pair: (pair[0][0] > 0, pair[0][0] != op.ADD)):
        if not (under_one_root and abs(k) == 0.5):
            (above if k > 0 else below).append(_raised(_factor(factor), abs(k)))
    if under_one_root:
        above.append(_raised(_term(roots, 1.0), 0.5))
    if numerator != 1 or value < 0 or not above:
        above.insert(0, _number(math.copysign(numerator, value), spelling is None))
    return [*_product(above), *_product(below), _DIV] if below else _product(above)


def _product(factors: list[list[_Node]]) -> list[_Node]:
    return [*factors[0], *(node for factor in factors[1:] for node in (*factor, _MUL))]
