"""Turn programs' outputs into errors.

A program whose output is not finite on some row has an infinite error, so it can never win.
`weights` are 0 on the padding, or None, for which numba compiles the weighting away.
"""

import math
from typing import Any

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.interpreter import Stack, run_program
from sureness.gp.lanes import WIDTH, absolute, entry, first_lanes, fma, load, spread, step, total

MSE, MAE, ERRORS, BALANCED = range(4)
REGRESSION_LOSSES = {"mse": MSE, "mae": MAE}
CLASSIFICATION_LOSSES = {"errors": ERRORS, "balanced": BALANCED}

# Outputs whose variance is below this share of their square differ by rounding alone.
_FLAT = 1e-20
# The columns of a class table, which has a row for each class.
COUNT, MEAN, PRIOR, LOW, HIGH, MISSES = range(6)


@step
def _weighted(values: Any, weights: Any, at: int) -> Any:
    if weights is None:
        return values
    return values * load(weights, at)


@step
def _weight(weights: Any, row: int) -> Any:
    if weights is None:
        return 1.0
    return weights[row]


@step
def _total_weight(weights: Any, rows: int) -> float:
    if weights is None:
        return float(rows)
    summed = spread(0.0)
    for at in range(0, rows, WIDTH):
        summed = summed + load(weights, at)
    return total(summed)


@entry
def fit_line(
    outputs: FloatArray, truth: FloatArray, weights: FloatArray | None, rows: int
) -> tuple[float, float]:
    """Return the slope and intercept that bring `outputs` closest to `truth` in squares."""
    # Measuring from the first row keeps the sums accurate, and cancels the padding.
    x0, y0 = outputs[0], truth[0]
    sx = sy = sxx = sxy = spread(0.0)
    for at in range(0, rows, WIDTH):
        x, y = load(outputs, at) - x0, load(truth, at) - y0
        wx, wy = _weighted(x, weights, at), _weighted(y, weights, at)
        sx, sy, sxx, sxy = sx + wx, sy + wy, fma(wx, x, sxx), fma(wx, y, sxy)
    mass = _total_weight(weights, rows)
    mean_x, mean_y = total(sx) / mass, total(sy) / mass
    variance = total(sxx) / mass - mean_x * mean_x
    if not math.isfinite(variance):
        return math.nan, math.nan
    flat = variance <= _FLAT * x0 * x0
    slope = 0.0 if flat else (total(sxy) / mass - mean_x * mean_y) / variance
    return slope, y0 + mean_y - slope * (x0 + mean_x)


@step
def _mean_residual(
    outputs: Any, truth: Any, weights: Any, rows: int, slope: float, intercept: float, squared: bool
) -> float:
    summed = spread(0.0)
    for at in range(0, rows, WIDTH):
        miss = absolute(fma(load(outputs, at), slope, intercept) - load(truth, at))
        if rows - at < WIDTH:
            miss = miss & first_lanes(rows - at)
        weighted = _weighted(miss, weights, at)
        summed = fma(weighted, miss, summed) if squared else summed + weighted
    return total(summed) / _total_weight(weights, rows)


@entry
def fit_classes(
    outputs: FloatArray,
    truth: FloatArray,
    weights: FloatArray | None,
    rows: int,
    loss: int,
    scaled: bool,
    table: FloatArray,
) -> bool:
    """Give each class the interval (LOW, HIGH] of outputs. Return whether all were finite.

    Unscaled, an output belongs to the nearest class index. Scaled, the intervals are those of
    linear discriminant analysis on the outputs.
    """
    classes = len(table)
    for label in range(classes):
        table[label, COUNT] = table[label, MEAN] = table[label, MISSES] = 0.0
    origin, squares = outputs[0], 0.0
    for row in range(rows):
        label, x, weight = int(truth[row]), outputs[row] - origin, _weight(weights, row)
        table[label, COUNT] += weight
        table[label, MEAN] += weight * x
        squares += weight * x * x
    if not math.isfinite(squares):
        return False
    mass = _total_weight(weights, rows)
    flat = squares / mass <= _FLAT * origin * origin
    for label in range(classes):
        count = table[label, COUNT]
        if scaled and count > 0:
            table[label, MEAN] = 0.0 if flat else table[label, MEAN] / count
            table[label, PRIOR] = math.log(count) if loss == ERRORS else 0.0
            squares -= count * table[label, MEAN] * table[label, MEAN]
    variance = max(squares, 0.0) / mass
    for label in range(classes):
        low, high = -math.inf, math.inf
        if not scaled:
            low = label - 0.5 if label > 0 else low
            high = label + 0.5 if label < classes - 1 else high
        elif table[label, COUNT] == 0:
            low = math.inf
        else:
            for rival in range(classes):
                if rival == label or table[rival, COUNT] == 0:
                    continue
                gap = table[rival, MEAN] - table[label, MEAN]
                lead = table[label, PRIOR] - table[rival, PRIOR]
                cut = origin + (table[label, MEAN] + table[rival, MEAN]) / 2 + variance * lead / gap
                if gap > 0:
                    high = min(high, cut)
                elif gap < 0:
                    low = max(low, cut)
                elif lead < 0 or (lead == 0 and rival < label):
                    low = math.inf
        table[label, LOW], table[label, HIGH] = low, high
    return True


@step
def _is_wrong(output: float, label: int, table: FloatArray) -> float:
    return 1.0 if (output <= table[label, LOW]) | (output > table[label, HIGH]) else 0.0


@step
def _share_wrong(
    outputs: Any, truth: Any, weights: Any, rows: int, loss: int, table: FloatArray
) -> float:
    if loss == ERRORS:
        wrong = 0.0
        for row in range(rows):
            wrong += _weight(weights, row) * _is_wrong(outputs[row], int(truth[row]), table)
        return wrong / _total_weight(weights, rows)
    for row in range(rows):
        label = int(truth[row])
        table[label, MISSES] += _weight(weights, row) * _is_wrong(outputs[row], label, table)
    shares, present = 0.0, 0
    for label in range(len(table)):
        if table[label, COUNT] > 0:
            shares += table[label, MISSES] / table[label, COUNT]
            present += 1
    return shares / present


@entry
def score_programs(
    programs: Array,
    sizes: IntArray,
    columns: FloatArray,
    truth: FloatArray,
    weights: FloatArray | None,
    rows: int,
    loss: int,
    scaled: bool,
    watched: IntArray,
    stack: Stack,
    outputs: FloatArray,
    table: FloatArray,
    errors: FloatArray,
    case_errors: FloatArray,
) -> None:
    """Fill in each program's mean error, and its error on each of the `watched` cases."""
    for slot in range(len(sizes)):
        run_program(programs[slot, : sizes[slot]], columns, stack, outputs)
        error = math.inf
        if loss <= MAE:
            slope, intercept = fit_line(outputs, truth, weights, rows) if scaled else (1.0, 0.0)
            error = _mean_residual(outputs, truth, weights, rows, slope, intercept, loss == MSE)
            for place in range(len(watched)):
                row = watched[place]
                case_errors[slot, place] = abs(outputs[row] * slope + intercept - truth[row])
        elif fit_classes(outputs, truth, weights, rows, loss, scaled, table):
            error = _share_wrong(outputs, truth, weights, rows, loss, table)
            for place in range(len(watched)):
                row = watched[place]
                case_errors[slot, place] = _is_wrong(outputs[row], int(truth[row]), table)
        errors[slot] = error if math.isfinite(error) else math.inf
