"""The solver of logistic regression: preconditioned L-BFGS.

The preconditioner centres the rows for each class, which parts its intercept from its slopes. The
slopes then share one inverse Hessian, exact for two classes. That is renewed once the steps since
the last have cost as much as it does.

The solver's own estimate of what is left to gain rests on that curvature, which may be far off.
So it only says when to stop and look: a size is solved once `relative_gap` confirms it.
"""

from typing import Any

import numpy as np

from sureness._core.jit import inner, kernel
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.blocks import DOUBTFUL, FITTED, UNFITTABLE
from sureness._engine.prefix.logistic_loss import pull, relative_gap
from sureness._engine.prefix.logistic_rows import add, backward, forward, inner_product, scatter

MEMORY = 8
MOST_STEPS, MOST_TRIES, MOST_LOOKS = 300, 30, 4
# While no log odds move by more than this, the loss is near enough to a parabola.
SHORT_MOVE = 2.0
# With less gain than this for each unit of weight, log odds differ by a few hundredths, and where
# scikit-learn happens to stop decides the predictions.
FAINT = 2e-4

# The lines, the inverse, the last few steps and the changes of gradient that they made, and
# notes: how many classes had rows, the cost since the inverse, and whether there is one.
State = tuple[Array, Array, Array, Array, FloatArray]
CLASSES, SPENT, READY = range(3)


def empty_state(outputs: int, width: int, dtype: Any) -> State:
    steps, changes = np.empty((2, MEMORY, outputs * width), dtype)
    return (
        np.zeros((outputs, width), dtype),
        np.empty((width, width), dtype),
        steps,
        changes,
        np.zeros(3),
    )


@inner(fastmath=True, allocates=True)
def _centres(
    values: Array,
    columns: Array | None,
    width: int,
    pulls: Array,
    weight: FloatArray,
    work: FloatArray,
) -> Array:
    """Return each class's mean row by curvature, with the curvature in the intercept's place.

    `work[0]` gets each row's curvature over all classes.
    """
    outputs, size = pulls.shape
    bends = np.empty_like(pulls)
    for row in range(size):
        work[0, row], work[1, row] = 0.0, 1 / weight[row]
    for label in range(outputs):
        for row in range(size):
            bend = abs(pulls[label, row]) * abs(1 - abs(pulls[label, row]) * work[1, row])
            bends[label, row] = bend
            work[0, row] += bend
    centres, last = backward(bends, values, columns, width), width - 1
    for label in range(outputs):
        factor = 1 / centres[label, last] if centres[label, last] > 1e-9 else 0.0
        for column in range(last):
            centres[label, column] *= factor
    return centres


@inner(fastmath=True)
def _invert(hessian: Array, centres: Array, share: float, penalty: float, inverse: Array) -> None:
    """Fill in the inverse of the penalty, plus a share of a scatter taken about the centres."""
    width = len(hessian)
    for row in range(width):
        for label in range(len(centres)):
            add(hessian[row], -centres[label, width - 1] * centres[label, row], centres[label])
        for column in range(width):
            hessian[row, column] *= share if max(row, column) < width - 1 else 0.0
        hessian[row, row] += penalty
    # Gauss and Jordan's elimination, which a positive definite matrix needs no pivoting for.
    for pivot in range(width):
        factor = 1.0 / hessian[pivot, pivot]
        hessian[pivot, pivot] = 1.0
        for column in range(width):
            inverse[0, column] = hessian[pivot, column] * factor
        for row in range(width):
            share = hessian[row, pivot] if row != pivot else 0.0
            hessian[row, pivot] = 0.0
            add(hessian[row], -share, inverse[0])
        for column in range(width):
            hessian[pivot, column] = inverse[0, column]
    for row in range(width):
        for column in range(width):
            inverse[row, column] = hessian[row, column]


@inner(fastmath=True, allocates=True)
def _preconditioned(
    descent: Array, centres: Array, inverse: Array, scale: float, counts: FloatArray
) -> Array:
    """Return the step for a descent, which is overwritten. A `scale` stands in for the inverse."""
    outputs, last = len(descent), descent.shape[1] - 1
    for label in range(outputs):
        add(descent[label, :last], -descent[label, last], centres[label])
    step = np.empty_like(descent) if scale else forward(descent, inverse, None)
    for label in range(outputs):
        for column in range(last if scale else 0):
            step[label, column] = scale * descent[label, column]
        step[label, last] = descent[label, last] / (centres[label, last] + 1e-9)
        step[label, last] -= inner_product(step[label, :last], centres[label])
    if outputs > 1:  # moving all lines alike changes no probability
        mean, present = descent[0], 0
        add(mean, -1.0, mean)
        for label in range(outputs):
            present += counts[label] > 0
            add(mean, 1.0, step[label])
        for label in range(outputs):
            add(step[label], -(counts[label] > 0) / present, mean)
    return step


@inner(fastmath=True)
def _is_short(moves: Array, length: float) -> bool:
    far = 0
    for place in range(len(moves)):
        far += abs(moves[place]) > SHORT_MOVE / length
    return far == 0


@inner(fastmath=True, allocates=True)
def _solve(
    state: State,
    values: Array,
    columns: Array | None,
    truth: IntArray,
    weight: FloatArray,
    counts: FloatArray,
    penalty: float,
    tolerance: float,
) -> bool:
    """Move the lines towards the optimum, and tell whether they seem to be there."""
    lines, inverse, steps, changes, notes = state
    (outputs, width), size = lines.shape, len(values)
    scores = forward(lines, values, columns)
    pulls, work, shares = np.empty_like(scores), np.empty((2, size)), np.empty((2, MEMORY))
    descent = np.empty_like(lines)
    flat_lines, flat_descent = lines.reshape(-1), descent.reshape(-1)
    pull(scores, truth, weight, counts, pulls, work)
    filled = width if columns is None else 3 * values.shape[1]  # in the cost of dense ones
    step_cost = outputs * (2 * size * (filled + 20) + width * width) + 2000
    renewal_cost = (size * filled * values.shape[1] + 3 * width**3) * (
        24 if outputs > 1 else 0.25 if columns is None else 1
    )
    held, centres = 0, descent
    for count in range(MOST_STEPS):
        gradient = backward(pulls, values, columns, width)
        for label in range(outputs):
            add(gradient[label, : width - 1], penalty, lines[label])
        slopes = gradient.reshape(-1)
        if held:
            last = (held - 1) % MEMORY
            add(changes[last], 1.0, slopes)
            shares[1, last] = 1 / (inner_product(steps[last], changes[last]) + 1e-300)
        notes[SPENT] += step_cost
        renews = notes[SPENT] > renewal_cost * (1 if notes[READY] else 0.1)
        if renews or (count & (count + 1) == 0 and count != 1):  # ever more rarely
            centres = _centres(values, columns, width, pulls, weight, work)
        if renews:
            _invert(
                scatter(work[0], values, columns, width),
                centres,
                1 / max(notes[CLASSES] - 1, 1),
                penalty,
                inverse,
            )
            notes[SPENT], notes[READY] = 0, 1
            held = held if outputs > 1 else 0
        for place in range(len(slopes)):
            flat_descent[place] = -slopes[place]
        oldest = max(held - MEMORY, 0)
        for turn in range(held - 1, oldest - 1, -1):
            slot = turn % MEMORY
            shares[0, slot] = shares[1, slot] * inner_product(steps[slot], flat_descent)
            add(flat_descent, -shares[0, slot], changes[slot])
        scale = 0.0 if notes[READY] else 1 / penalty
        step = _preconditioned(descent, centres, inverse, scale, counts)
        if held and (outputs > 1 or scale):  # the last step shows by how much that overshoots
            slot = (held - 1) % MEMORY
            for place in range(len(slopes)):
                flat_descent[place] = changes[slot, place]
            back = _preconditioned(descent, centres, inverse, scale, counts).reshape(-1)
            bent = shares[1, slot] * inner_product(back, changes[slot])
            add(step.reshape(-1), 1 / (bent + 1e-300) - 1, step.reshape(-1))
        flat_step = step.reshape(-1)
        for turn in range(oldest, held):
            slot = turn % MEMORY
            share = shares[1, slot] * inner_product(changes[slot], flat_step)
            add(flat_step, shares[0, slot] - share, steps[slot])
        fall = -inner_product(slopes, flat_step)
        if fall <= tolerance:
            add(flat_lines, 1.0, flat_step)
            return fall >= -tolerance

        # The objective is convex, so its slope along the step brackets a good length.
        moves = forward(step, values, columns).reshape(-1)
        start = bend = 0.0
        for label in range(outputs):
            start += penalty * inner_product(step[label, : width - 1], lines[label])
            bend += penalty * inner_product(step[label, : width - 1], step[label])
        length, moved, low, high, low_slope, high_slope = 1.0, 0.0, 0.0, -1.0, -fall, 0.0
        for _ in range(MOST_TRIES):
            add(scores.reshape(-1), length - moved, moves)
            moved = length
            pull(scores, truth, weight, counts, pulls, work)
            slope = inner_product(pulls.reshape(-1), moves) + start + length * bend
            if -0.9 * fall <= slope <= 0:
                break
            # Far past the minimum the loss is a line, whose gentle slope may hide a long climb.
            if 0 < slope <= 0.5 * fall and _is_short(moves, length):
                break
            if slope > 0:
                high, high_slope = length, slope
            else:
                low, low_slope = length, slope
            share = min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
            length = 3 * length if high < 0 else low + share * (high - low)
        slot, held = held % MEMORY, held + 1
        for place in range(len(slopes)):
            steps[slot, place], changes[slot, place] = moved * flat_step[place], -slopes[place]
        add(flat_lines, 1.0, steps[slot])
    return False


@kernel()
def solve_sizes(
    state: State,
    rows: tuple[Array, IntArray, FloatArray],
    columns: Array | None,
    sizes: IntArray,
    settings: tuple[FloatArray, bool, float, float, float],
    found: Array,
    verdicts: IntArray,
) -> None:
    """Fill in each size's lines and verdict. The settings are the classes' weights, whether to
    balance them, the rows' largest squared length, the solver's tolerance and the largest gap.
    """
    values, truth, row_weight = rows
    factors, balanced, reach, tolerance, largest_gap = settings
    lines, notes = state[0].reshape(-1), state[4]
    weight, counts = np.empty(len(truth)), np.empty(len(factors))
    for index in range(len(sizes)):
        size, present, mass, total = sizes[index], 0, 0.0, 0.0
        for label in range(len(counts)):
            counts[label] = 0.0
        for row in range(size):
            present += counts[truth[row]] == 0
            counts[truth[row]] += row_weight[row]
            mass += row_weight[row]
        verdicts[index] = UNFITTABLE
        if present < 2:
            continue
        for row in range(size):
            weight[row] = row_weight[row] * factors[truth[row]]
            weight[row] *= mass / (present * counts[truth[row]]) if balanced else 1.0
            total += weight[row]
        if present != notes[CLASSES]:
            for place in range(len(lines)):
                lines[place] = 0.0
            notes[CLASSES], notes[READY] = present, 0
        # scikit-learn gives two classes one line, whose penalty is twice that of two opposite ones.
        penalty = 2.0 if present == 2 < len(counts) else 1.0
        taken, labels, weights = values[:size], truth[:size], weight[:size]
        gap, gain, fall = np.inf, 0.0, tolerance * total
        for _ in range(MOST_LOOKS):
            if not _solve(state, taken, columns, labels, weights, counts, penalty, fall):
                break
            gap, gain = relative_gap(
                state[0], taken, columns, labels, weights, counts, penalty, reach
            )
            if gap <= largest_gap:
                break
            fall *= min(0.1, 0.1 * largest_gap / gap)
        solved = gap <= largest_gap
        verdicts[index] = FITTED if solved and gain >= FAINT * total else DOUBTFUL
        notes[CLASSES] *= solved  # else start afresh
        add(found[index].reshape(-1), 1.0, lines)
