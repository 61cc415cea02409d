"""Sequential minimal optimisation, one problem per pair of classes.

The dual is written in signed multipliers: a row of the pair's first class has one in [0, C], a row
of the second in [-C, 0], and they sum to zero. A row's residual is its sign less its decision
value without the bias. Working pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 6,
2005), as in LIBSVM.

A pair is solved in one of two ways. A warm solution starts from the last size's and goes nearer to
the optimum than LIBSVM does. A retraced one starts from zero and makes LIBSVM's choices (rows
grouped by class, the last of equal candidates, when to shrink, kernel values in float32), so it
stops at the very point where LIBSVM would, without the millisecond that `SVC.fit` spends on checks.
"""

import numpy as np

from sureness._core.jit import inner
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.algebra import decay, dot

# In units of the estimator's `tol`: where a warm solution stops, and how far its decision values
# may lie from LIBSVM's.
TIGHTER, DOUBT = 0.2, 10.0
CERTAIN = 1e30  # the bias of a pair with an absent class, and the doubt of one given up on

# For the first rows of an order: features, classes, each row's C, squared norms, and the table of
# inner products (the linear kernel) or squared distances.
Problem = tuple[FloatArray, IntArray, FloatArray, FloatArray, Array]
# Multipliers and residuals by (opposing class, row); by pair, how many rows its multipliers cover
# and the gamma of its residuals; and room for one pair's kernel rows.
Solution = tuple[FloatArray, FloatArray, IntArray, FloatArray, Array]
# One pair's rows, their kernel values, which of those are filled in, gamma, and whether to retrace.
Pair = tuple[IntArray, Array, IntArray, float, bool]


@inner()
def _fill_row(problem: Problem, pair: Pair, member: int) -> None:
    """Work out a member's kernel values with all members. A gamma of 0 means the linear kernel."""
    features, _, _, norms, table = problem
    members, values, filled, gamma, retrace = pair
    filled[member], row = 1, members[member]
    if retrace:
        for other in range(len(members)):
            value = dot(features, row, features, members[other])
            if gamma > 0.0:
                value = np.exp(-gamma * (norms[row] + norms[members[other]] - 2 * value))
            values[member, other] = value
        return
    for other in range(len(members)):
        values[member, other] = table[row, np.uintp(members[other])]
    if gamma > 0.0:
        for other in range(len(members)):
            values[member, other] = decay(gamma * values[member, other])


@inner()
def _extremes(work: FloatArray, ranking: IntArray, active: int) -> tuple[int, float, float]:
    """Return the member most worth raising, its residual, and the least of those that can fall."""
    up, top, bottom = 0, -np.inf, np.inf
    for place in range(active):
        member = np.uintp(ranking[place])
        multiplier, residual = work[0, member], work[1, member]
        can_rise = residual if multiplier < work[3, member] else -np.inf
        can_fall = residual if multiplier > work[2, member] else np.inf
        if can_rise >= top:
            up, top = ranking[place], can_rise
        if can_fall < bottom:
            bottom = can_fall
    return up, top, bottom


@inner()
def _set_aside(work: FloatArray, ranking: IntArray, active: int, top: float, bottom: float) -> int:
    """Swap members that are firmly at a bound behind the active ones; return how many are left."""
    place = 0
    while place < active:
        member = ranking[place]
        multiplier, residual = work[0, member], work[1, member]
        if (multiplier >= work[3, member] and residual > top) or (
            multiplier <= work[2, member] and residual < bottom
        ):
            active -= 1
            ranking[place], ranking[active] = ranking[active], member
        else:
            place += 1
    return active


@inner(allocates=True)
def _optimise(problem: Problem, pair: Pair, work: FloatArray, tolerance: float, steps: int) -> bool:
    """Improve feasible multipliers, and tell whether they became optimal within `steps`."""
    members, values, filled, _, _ = pair
    multiplier, residual, low, high, diagonal = work[0], work[1], work[2], work[3], work[4]
    count = active = len(members)
    ranking = np.empty(count, dtype=np.intp)
    for member in range(count):
        ranking[member] = member
    period = count if count < 1000 else 1000
    countdown, looked_again = period + 1, False
    for _ in range(steps):
        countdown -= 1
        up, top, bottom = _extremes(work, ranking, active)
        if countdown == 0:
            countdown = period
            if not looked_again and top - bottom <= 10 * tolerance:
                looked_again, active = True, count
            active = _set_aside(work, ranking, active, top, bottom)
            up, top, bottom = _extremes(work, ranking, active)
        if top - bottom < tolerance:
            active, countdown = count, 1
            up, top, bottom = _extremes(work, ranking, active)
            if top - bottom < tolerance:
                return True
        if not filled[up]:
            _fill_row(problem, pair, up)
        down, best, step = up, 0.0, 0.0
        for place in range(active):
            other = np.uintp(ranking[place])
            gap = top - residual[other] if multiplier[other] > low[other] else 0.0
            curve = diagonal[up] + diagonal[other] - 2.0 * values[up, other]
            curve = curve if curve > 0.0 else 1e-12
            gain = gap * gap / curve if gap > 0.0 else -1.0
            if gain >= best:
                down, best, step = ranking[place], gain, gap / curve
        if not filled[down]:
            _fill_row(problem, pair, down)
        total = multiplier[up] + multiplier[down]
        raised, lowered = multiplier[up] + step, multiplier[down] - step
        if total > high[up] + low[down]:
            if raised > high[up]:
                raised, lowered = high[up], total - high[up]
        elif lowered < low[down]:
            raised, lowered = total - low[down], low[down]
        rise, fall = raised - multiplier[up], lowered - multiplier[down]
        multiplier[up], multiplier[down] = raised, lowered
        for member in range(len(members)):
            residual[member] -= values[up, member] * rise + values[down, member] * fall
    return False


@inner()
def _bias(work: FloatArray, count: int, retrace: bool) -> tuple[float, float]:
    """Return the bias, and how far from it another may lie that is just as optimal.

    With every multiplier at a bound, a range of biases is optimal. LIBSVM takes its middle, or an
    end if rounding has left a multiplier just short of its bound.
    """
    top, bottom, total, free = -np.inf, np.inf, 0.0, 0
    for member in range(count):
        multiplier, residual = work[0, member], work[1, member]
        low, high = work[2, member], work[3, member]
        near = 0.0 if retrace else 1e-9 * abs(multiplier) + 1e-13 * (high - low)
        can_rise, can_fall = multiplier < high - near, multiplier > low + near
        top = residual if can_rise and residual > top else top
        bottom = residual if can_fall and residual < bottom else bottom
        if can_rise and can_fall:
            total, free = total + residual, free + 1
    return (total / free, 0.0) if free else ((top + bottom) / 2, abs(bottom - top) / 2)


@inner(allocates=True)
def solve_pair(
    problem: Problem,
    solution: Solution,
    first: int,
    second: int,
    size: int,
    gamma: float,
    tolerance: float,
    retrace: bool,
) -> tuple[float, float]:
    """Solve one pair for the first `size` rows; return its bias and its decision values' doubt."""
    _, labels, costs, norms, _ = problem
    multipliers, residuals, covered, gammas, room = solution

    known = covered[first, second] if gammas[first, second] == gamma and not retrace else 0
    excess = 0.0
    for row in range(size, covered[first, second]):
        if labels[row] == first or labels[row] == second:
            against = first + second - labels[row]
            known = known if multipliers[against, row] == 0.0 else 0
            excess -= multipliers[against, row]
            multipliers[against, row] = 0.0

    members, filled = np.empty(size, dtype=np.intp), np.empty(size, dtype=np.intp)
    work = np.empty((5, size))
    multiplier, residual, low, high, diagonal = work[0], work[1], work[2], work[3], work[4]
    count = fresh = 0
    for label, against, sign in ((first, second, 1.0), (second, first, -1.0)):
        for row in range(size):
            if labels[row] != label:
                continue
            value = 0.0 if retrace else multipliers[against, row]
            if value * excess > 0.0:
                # Removed rows left the sum off zero: take the excess from the side that has it.
                taken = value if abs(value) < abs(excess) else excess
                value, excess = value - taken, excess - taken
            multiplier[count] = multipliers[against, row] = value
            members[count], filled[count] = row, 0
            low[count] = 0.0 if sign > 0.0 else -costs[row]
            high[count] = costs[row] if sign > 0.0 else 0.0
            diagonal[count] = 1.0 if gamma > 0.0 else norms[row]
            residual[count] = residuals[against, row] if row < known else sign
            fresh += row >= known
            count += 1
    covered[first, second], gammas[first, second] = size, np.nan
    if count == 0 or labels[members[0]] == labels[members[count - 1]]:
        return (CERTAIN if count and labels[members[0]] == first else -CERTAIN), 0.0

    # The kernel is symmetric, so read whichever rows are fewer: the new ones, or the supports'.
    values = room[: count * count].reshape((count, count))
    pair = members[:count], values, filled, gamma, retrace
    few_are_new = 5 * fresh < count
    if not few_are_new:
        for member in range(count):
            residual[member] = 1.0 if high[member] > 0.0 else -1.0
    for member in range(count):
        if not (members[member] >= known if few_are_new else multiplier[member] != 0.0):
            continue
        _fill_row(problem, pair, member)
        if few_are_new:
            for other in range(count):
                residual[member] -= multiplier[other] * values[member, other]
        else:
            value = multiplier[member]
            for other in range(count):
                residual[other] -= value * values[member, other]

    steps = (10 if retrace else 1) * (1000 + 20 * count)
    optimal = _optimise(problem, pair, work, tolerance * (1.0 if retrace else TIGHTER), steps)
    squares = 0.0
    for member in range(count):
        row = members[member]
        multipliers[first + second - labels[row], row] = multiplier[member]
        residuals[first + second - labels[row], row] = residual[member]
        squares += (multiplier[member] * diagonal[member]) ** 2
    if not retrace:
        gammas[first, second] = gamma
    if not optimal:
        return 0.0, CERTAIN
    bias, leeway = _bias(work, count, retrace)
    # Rounding kernel values to float32 moves the optimum itself.
    return bias, 0.0 if retrace else leeway + DOUBT * (tolerance + 1e-7 * np.sqrt(squares))
