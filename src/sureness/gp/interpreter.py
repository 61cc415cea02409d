"""Run a program on rows of floats.

Rows go through in batches small enough for the stack to stay in the first-level cache. A column is
read where it lies, and a branch that reads no column is computed once, not for each row. Once any
node overflows or divides by zero on a row, that row's output is not finite: functions that could
swallow an infinity (1 / inf, a comparison) add 0 times their arguments, which makes it NaN.
"""

from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.elementary import exp, log_abs, sines
from sureness.gp.lanes import (
    WIDTH,
    absolute,
    address,
    aligned,
    entry,
    fetch,
    fma,
    padded,
    spread,
    square_root,
    step,
    store,
    where,
)

BATCH = 256
# Powers of up to this many halves are multiplied out, which is quicker and more exact.
_MOST_HALVES = 16


class Stack(NamedTuple):
    """Level `i` has row `r` at `sources[i]` in memory, `r & masks[i]` floats on.

    The source is a column or the level's own batch of `values`. A mask of 0 is for a constant.
    """

    values: FloatArray
    sources: IntArray
    masks: IntArray


def new_stack(depth: int) -> Stack:
    """Return the scratch space for programs of at most this depth."""
    levels = 2 * depth + 1  # each function can leave two arguments of an `if` waiting
    return Stack(aligned(levels * BATCH), np.empty(levels, np.intp), np.empty(levels, np.intp))


def as_columns(X: Array) -> FloatArray:
    """Return rows as one array per column, padded to whole vectors with copies of the first."""
    rows, features = X.shape
    columns = aligned(features * padded(rows)).reshape(features, padded(rows))
    columns[:, :rows] = X.T
    columns[:, rows:] = columns[:, :1]
    return columns


def outputs_of(program: Array, columns: FloatArray) -> FloatArray:
    """Return a program's output for each row of `columns`, padding included."""
    outputs = np.empty(columns.shape[1])
    run_program(program, columns, new_stack(int(program[-1]["height"])), outputs)
    return outputs


@step
def _terminal(node: Any, source: int, values: FloatArray, top: int, count: int) -> None:
    code, number = node.code, node.number
    if code == op.POWER:
        for at in range(0, count, WIDTH):
            x = fetch(source, at)
            store(values, top + at, where(x == 0.0, 0.0, exp(log_abs(x) * number)))
    else:
        # The other terminals are all factor * (x - centre).
        factor, centre = (1.0, -number) if code == op.SHIFTED else (number, node.centre)
        for at in range(0, count, WIDTH):
            store(values, top + at, (fetch(source, at) - centre) * factor)


@step
def _raised(x: Any, exponent: float) -> Any:
    """Return `x ** exponent`, which is NaN for a negative x unless the exponent is whole."""
    halves = 2.0 * abs(exponent)
    if halves == np.floor(halves) and halves <= _MOST_HALVES:
        power = square_root(x) if int(halves) & 1 else fma(x, 0.0, 1.0)
        for _ in range(int(halves) >> 1):
            power = power * x
        return fma(x, 0.0, spread(1.0) / power) if exponent < 0 else power
    sign = 1.0 - 2.0 * (exponent % 2.0) if exponent == np.floor(exponent) else np.nan
    power = exp(log_abs(x) * exponent) * where(x < 0.0, sign, 1.0)
    return where(x == 0.0, 0.0 if exponent > 0 else np.nan, power)


@step
def _unary(node: Any, source: int, values: FloatArray, top: int, count: int) -> None:
    code, rows = node.code, range(0, count, WIDTH)
    if code == op.SIN or code == op.COS:
        sines(source, values, top, count, code == op.COS)
    elif code == op.EXP or code == op.EXPNEG:
        sign = 1.0 if code == op.EXP else -1.0
        for at in rows:
            store(values, top + at, exp(fetch(source, at) * sign))
    elif code == op.LOG or code == op.LN:
        lowest = 0.0 if code == op.LN else -np.inf
        for at in rows:
            x = fetch(source, at)
            store(values, top + at, where(x < lowest, np.nan, log_abs(x)))
    elif code == op.RAISE:
        for at in rows:
            store(values, top + at, _raised(fetch(source, at), node.number))
    elif code == op.SQRT:
        for at in rows:
            store(values, top + at, square_root(absolute(fetch(source, at))))
    else:
        for at in rows:
            x = fetch(source, at)
            if code == op.SQUARE:
                store(values, top + at, x * x)
            elif code == op.ABS:
                store(values, top + at, absolute(x))
            else:
                store(values, top + at, fma(x, 0.0, (x <= 0.0) & 1.0))


@step
def _choose(code: int, x: Any, y: Any) -> Any:
    """Apply a comparison or a logical function. A number is true where it is above zero."""
    if code == op.MIN:
        return where(x < y, x, y)
    if code == op.MAX:
        return where(x > y, x, y)
    if code == op.LE:
        return (x <= y) & 1.0
    if code == op.GE:
        return (x >= y) & 1.0
    if code == op.AND:
        return (x > 0.0) & (y > 0.0) & 1.0
    if code == op.OR:
        return ((x > 0.0) | (y > 0.0)) & 1.0
    return ((x > 0.0) ^ (y > 0.0)) & 1.0


@step
def _combine(code: int, stack: Stack, level: int, count: int) -> None:
    """Apply a function of two or three arguments to those from `level` up."""
    values, top = stack.values, level * BATCH
    first, second = stack.sources[level], stack.sources[level + 1]
    first_mask, second_mask = stack.masks[level], stack.masks[level + 1]
    # Backwards, since the result overwrites the one vector of a constant first argument.
    rows = range(count - WIDTH, -1, -WIDTH)
    if code <= op.SUB:
        sign = 1.0 if code == op.ADD else -1.0
        for at in rows:
            x, y = fetch(first, at & first_mask), fetch(second, at & second_mask)
            store(values, top + at, fma(y, sign, x))
    elif code == op.MUL:
        for at in rows:
            store(values, top + at, fetch(first, at & first_mask) * fetch(second, at & second_mask))
    elif code <= op.PDIV:
        by_zero = 1.0 if code == op.PDIV else np.nan
        for at in rows:
            x, y = fetch(first, at & first_mask), fetch(second, at & second_mask)
            store(values, top + at, where(y == 0.0, fma(x, 0.0, by_zero), fma(y, 0.0, x / y)))
    else:
        for at in rows:
            x, y = fetch(first, at & first_mask), fetch(second, at & second_mask)
            if code == op.IF:
                z = fetch(stack.sources[level + 2], at & stack.masks[level + 2])
                chosen = fma(z, 0.0, where(x > 0.0, y, z))
            else:
                chosen = _choose(code, x, y)
            store(values, top + at, fma(x, 0.0, fma(y, 0.0, chosen)))


@entry
def run_program(program: Array, columns: FloatArray, stack: Stack, outputs: Any) -> None:
    """Write the program's output for each row of `columns` to the start of `outputs`."""
    rows = columns.shape[1]
    values, sources, masks = stack
    for start in range(0, rows, BATCH):
        count, level = min(BATCH, rows - start), -1
        for position in range(len(program)):
            node = program[position]
            code, mask = node.code, -1
            if code < op.SQUARE:
                level += 1
                source = address(columns, node.column * rows + start)
                if code == op.VARIABLE:
                    sources[level], masks[level] = source, mask
                    continue
                if code == op.CONSTANT:
                    mask = 0
                    store(values, level * BATCH, spread(node.number))
                else:
                    _terminal(node, source, values, level * BATCH, count)
            elif code < op.ADD or code > op.IF:
                mask = masks[level]
                _unary(node, sources[level], values, level * BATCH, count if mask else WIDTH)
            else:
                mask = masks[level]
                level -= 2 if code == op.IF else 1
                mask |= masks[level] | masks[level + 1]
                _combine(code, stack, level, count if mask else WIDTH)
            sources[level], masks[level] = address(values, level * BATCH), mask
        source, mask = sources[0], masks[0]
        for at in range(0, count, WIDTH):
            store(outputs, start + at, fetch(source, at & mask))
