"""Make a variant of one term.

A part of the term is kept, cut down or replaced. It may then be joined to another part, and either
may be scaled, shifted and put into a function. New constants suit the range of what they act on,
so the columns' units don't matter.
"""

import math
from typing import Any, NamedTuple

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.fitted.ranges import range_of
from sureness.gp.lanes import entry, move_items, step
from sureness.gp.primitives import ARITY
from sureness.gp.streams import below, uniform
from sureness.gp.trees import measure_subtrees

# A variant is at most three programs long, plus this many nodes.
MOST_NEW_NODES = 24
_COMMON_FACTORS = (0.5, 2.0, math.pi, math.tau)


class Parts(NamedTuple):
    """What terms are made of. A function that is listed twice is drawn twice as often."""

    unary: IntArray
    binary: IntArray
    ranges: FloatArray
    range_stack: FloatArray
    stream: Array


@step
def _push(program: Array, size: int, code: int, number: float) -> int:
    node = program[size]
    node.code, node.column, node.number, node.centre = code, 0, number, 0.0
    return size + 1


@step
def _push_column(program: Array, size: int, parts: Parts) -> int:
    size = _push(program, size, op.VARIABLE, 0.0)
    program[size - 1].column = below(parts.stream, 0, len(parts.ranges))
    return size


@step
def _push_subtree(program: Array, size: int, source: Array, root: int) -> int:
    branch = source[root + 1 - source[root].length : root + 1]
    move_items(branch, program[size:])
    return size + len(branch)


@step
def _any_of(codes: IntArray, parts: Parts) -> Any:
    return codes[below(parts.stream, 0, len(codes))]


@entry
def _push_part(program: Array, size: int, donor: Array, parts: Parts) -> int:
    """Append a column, two columns joined, or a subtree of the donor."""
    chance = uniform(parts.stream, 0)
    if chance < 0.3 and len(donor):
        return _push_subtree(program, size, donor, below(parts.stream, 0, len(donor)))
    size = _push_column(program, size, parts)
    if chance > 0.78:
        size = _push(program, _push_column(program, size, parts), _any_of(parts.binary, parts), 0.0)
    return size


@entry
def _dress(program: Array, start: int, size: int, parts: Parts, scaled: bool) -> int:
    """Scale, shift or apply a function to `program[start:size]`: one of them at least."""
    stream = parts.stream
    applied = not scaled and len(parts.unary) > 0 and uniform(stream, 0) < 0.7
    code = _any_of(parts.unary, parts) if applied else op.ADD
    wave = code == op.SIN or code == op.COS or code == op.EXP
    shifted = not scaled and (not applied or uniform(stream, 0) < (0.6 if code == op.LOG else 0.15))
    fitted = scaled or uniform(stream, 0) < (0.35 if shifted or wave else 0.0)
    sign = 1.0 if uniform(stream, 0) < 0.5 else -1.0
    number = 1.0
    if fitted:
        low, high = range_of(program[start:size], parts.ranges, parts.range_stack)
        reach = 10.0 ** (uniform(stream, 0) - 0.5)
        if scaled:
            number = 0.1 * reach / max(-low, high)
        elif not shifted:
            number = reach * (1.0 if code == op.EXP else 3.0) / (high - low)
            if uniform(stream, 0) < 0.3:
                number = _COMMON_FACTORS[below(stream, 0, len(_COMMON_FACTORS))]
        elif code == op.SQUARE or code == op.ABS or wave:
            number = -sign * (low + uniform(stream, 0) * (high - low))
        else:  # the zero lies outside the range
            number = reach * (high - low) + (-low if sign > 0 else high)
    if shifted or fitted:
        size = _push(program, size, op.CONSTANT, sign * number)
        size = _push(program, size, op.ADD if shifted else op.MUL, 0.0)
    return _push(program, size, code, 0.0) if applied else size


@entry
def vary(term: Array, donor: Array, child: Array, parts: Parts) -> int:
    """Write a variant of `term`, or a new term if it is empty, and return its size."""
    stream, cut, start = parts.stream, len(term) - 1, 0
    if len(term):
        cut = cut if uniform(stream, 0) < 0.2 else below(stream, 0, len(term))
        start = cut + 1 - term[cut].length
    move_items(term[:start], child)
    chance = uniform(stream, 0) if len(term) else 0.0
    arity = ARITY[term[cut].code] if len(term) else 0
    kept = False
    if chance < 0.17 or (chance < 0.33 and arity == 0):
        size = _push_part(child, start, donor, parts)
    elif chance < 0.27:
        size = _push_subtree(child, start, term, start + below(stream, 0, cut - start))
    else:
        size, kept = _push_subtree(child, start, term, cut), chance >= 0.33
        if not kept:
            child[size - 1].code = _any_of(parts.unary if arity == 1 else parts.binary, parts)
    joined = uniform(stream, 0) < (0.7 if kept else 0.2)
    if joined:
        code, middle = _any_of(parts.binary, parts), size
        size = _push_part(child, size, donor, parts)
        if uniform(stream, 0) < 0.35:
            size = _dress(child, middle, size, parts, code <= op.SUB and uniform(stream, 0) < 0.6)
        if code == op.DIV and uniform(stream, 0) < 0.2:  # the other way up
            move_items(child[start:middle], child[size:])
            move_items(child[middle : size + middle - start], child[start:])
        size = _push(child, size, code, 0.0)
    if (kept and not joined) or uniform(stream, 0) < (0.15 if len(term) else 0.5):
        size = _dress(child, start, size, parts, kept and not joined and uniform(stream, 0) < 0.1)
    move_items(term[cut + 1 :], child[size:])
    size += len(term) - cut - 1
    measure_subtrees(child[:size])
    return size
