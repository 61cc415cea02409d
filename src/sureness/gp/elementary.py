"""sin, cos, exp and log of eight values at once, within 3 ulp of the truth for every float64.

Each subtracts a multiple of a period or scale, sums a short series, and undoes the subtraction.
An infinite or NaN argument gives NaN, so an overflow can't be hidden by what follows it.
"""

import math
import sys
from typing import Any

from sureness._core.rows import FloatArray
from sureness.gp.lanes import (
    WIDTH,
    absolute,
    any_lane,
    fetch,
    fma,
    polynomial,
    spread,
    step,
    store,
    where,
)

# Adding this rounds to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
# Each constant as a sum of floats, largest first.
_PI = (math.pi, 1.2246467991473532e-16, -2.9947698097183397e-33)
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)
# Past this, 160 bits of pi are too few, and the C library takes over.
_LARGEST_ANGLE = 2.0**45
_EXP_RANGE = (-745.2, 710.0)
_SMALLEST_NORMAL = sys.float_info.min
_FRACTION_BITS = math.nextafter(_SMALLEST_NORMAL, 0.0)

# Chebyshev fits, which need fewer terms than Taylor's series. For |r| <= 1.58, of
# (sin(r) - r) / r**3 in r**2:
_sine_series = polynomial(
    -0.16666666666666666,
    0.008333333333333314,
    -0.00019841269841253898,
    2.7557319218874464e-06,
    -2.50521075804369e-08,
    1.605897495602995e-10,
    -7.643895502615885e-13,
    2.730517615374652e-15,
)
# For |r| <= 0.3466, of (exp(r) - 1 - r) / r**2 in r:
_exp_series = polynomial(
    0.5000000000000001,
    0.16666666666666669,
    0.041666666666624136,
    0.008333333333330063,
    0.001388888891720967,
    0.00019841269863050506,
    2.4801521302241082e-05,
    2.7557268464831627e-06,
    2.7620085455018414e-07,
    2.510038319586702e-08,
)
# For |r| <= 0.1716, of 2 * (atanh(r) - r) / r**3 in r**2:
_atanh_series = polynomial(
    0.666666666666667,
    0.3999999999989931,
    0.2857142862606338,
    0.22222211120449298,
    0.1818289017031397,
    0.15331686868638428,
    0.14616878919029822,
)


@step
def sines(source: int, values: FloatArray, start: int, count: int, cosine: bool) -> None:
    """Write the sines or cosines of `count` floats at `source` to `values`, from `start` on."""
    phase, any_large = 0.5 if cosine else 0.0, spread(0.0)
    for at in range(0, count, WIDTH):
        x = fetch(source, at)
        rounded = fma(x, 1 / math.pi, phase) + _ROUNDER
        half_turns = rounded - _ROUNDER - phase
        rest = fma(half_turns, -_PI[2], fma(half_turns, -_PI[1], fma(half_turns, -_PI[0], x)))
        square = rest * rest
        sine = fma(_sine_series(square), square * rest, rest) ^ (rounded << 63)
        large = absolute(x) > _LARGEST_ANGLE
        any_large = any_large | large
        store(values, start + at, where(large, x, sine))
    # A call in the loop above would push its constants out of the registers.
    if any_lane(any_large):
        for at in range(start, start + count):
            if abs(values[at]) > _LARGEST_ANGLE:
                values[at] = math.cos(values[at]) if cosine else math.sin(values[at])


@step
def exp(x: Any) -> Any:
    # Lanes that would underflow to zero are kept out of the arithmetic, which they would slow.
    vanishes = x < _EXP_RANGE[0]
    bounded = where(x > _EXP_RANGE[1], _EXP_RANGE[1], where(vanishes, 0.0, x))
    twos = fma(bounded, 1 / _LN2[0], _ROUNDER) - _ROUNDER
    rest = fma(twos, -_LN2[1], fma(twos, -_LN2[0], bounded))
    series = fma(_exp_series(rest), rest * rest, rest) + 1.0
    # 2 ** twos may itself be out of range, so it is applied in two halves.
    half = fma(twos, 0.5, _ROUNDER + 1023)
    other_half = twos - (half - (_ROUNDER + 1023)) + (_ROUNDER + 1023)
    return fma(x, 0.0, where(vanishes, 0.0, series * (half << 52) * (other_half << 52)))


@step
def log_abs(x: Any) -> Any:
    size = absolute(x)
    tiny = size < _SMALLEST_NORMAL
    normal = size * where(tiny, 2.0**54, 1.0)
    fraction = (normal & _FRACTION_BITS) | 1.0
    high = fraction > math.sqrt(2.0)
    fraction = where(high, fraction * 0.5, fraction)
    twos = ((normal >> 52) | 2.0**52) - (2.0**52 + 1023) - (tiny & 54.0) + (high & 1.0)
    ratio = (fraction - 1.0) / (fraction + 1.0)
    square = ratio * ratio
    small = fma(twos, _LN2[1], fma(_atanh_series(square), square * ratio, ratio + ratio))
    return where(size == 0.0, -math.inf, fma(x, 0.0, fma(twos, _LN2[0], small)))
