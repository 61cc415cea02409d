"""Interval arithmetic: where a term's values lie while each column stays within its range."""

import math

from sureness._core.rows import Array, FloatArray
from sureness.gp import primitives as op
from sureness.gp.lanes import entry

# A wave of more turns than this over the data fits noise.
_WIDEST_ANGLE = 20 * math.pi
_LARGEST_EXPONENT = 200.0
# Over less than this a function only mimics a line or a square, with absurd constants.
_NARROWEST = 0.05


@entry
def range_of(term: Array, ranges: FloatArray, stack: FloatArray) -> tuple[float, float]:
    """Return bounds on a term, or NaN where it may have a pole or a root of a negative number.

    `ranges` has the lowest and highest value of each column.
    """
    level = -1
    for position in range(len(term)):
        node = term[position]
        code = node.code
        if code == op.VARIABLE:
            level += 1
            low, high = ranges[node.column, 0], ranges[node.column, 1]
        elif code == op.CONSTANT:
            level += 1
            low = high = node.number
        else:
            low, high = stack[level, 0], stack[level, 1]
            if (code == op.DIV or code == op.LOG) and low <= 0.0 <= high:
                return math.nan, math.nan
            if code >= op.ADD:
                level -= 1
                first, last = stack[level, 0], stack[level, 1]
                if code == op.ADD:
                    low, high = first + low, last + high
                elif code == op.SUB:
                    low, high = first - high, last - low
                else:
                    if code == op.DIV:
                        low, high = 1.0 / high, 1.0 / low
                    a, b, c, d = first * low, first * high, last * low, last * high
                    low, high = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
            elif code == op.EXP:
                if high > _LARGEST_EXPONENT or high - low < _NARROWEST:
                    return math.nan, math.nan
                low, high = math.exp(low), math.exp(high)
            elif code == op.SIN or code == op.COS:
                if not 4 * _NARROWEST < high - low < _WIDEST_ANGLE:
                    return math.nan, math.nan
                shift = math.pi / 2 if code == op.SIN else 0.0
                a, b = math.cos(low - shift), math.cos(high - shift)
                first, last = (low - shift) / math.tau, (high - shift) / math.tau
                high = 1.0 if math.floor(last) >= first else max(a, b)
                low = -1.0 if math.floor(last - 0.5) >= first - 0.5 else min(a, b)
            else:
                if code == op.SQRT and low < 0.0 < high:
                    return math.nan, math.nan
                low, high = max(max(low, -high), 0.0), max(-low, high)
                if code == op.SQUARE:
                    low, high = low * low, high * high
                elif code == op.SQRT:
                    low, high = math.sqrt(low), math.sqrt(high)
                elif code == op.LOG:
                    low, high = math.log(low), math.log(high)
                    if high - low < _NARROWEST:
                        return math.nan, math.nan
        if not high - low < 1e150:
            return math.nan, math.nan
        stack[level, 0], stack[level, 1] = low, high
    return stack[0, 0], stack[0, 1]
