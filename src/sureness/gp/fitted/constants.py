"""Fit a program's constants by the method of Levenberg and Marquardt."""

import math
from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.fitted.projection import Sample, combine, dot, remove_span, weighted_outputs
from sureness.gp.lanes import entry, step

_NUDGE = 1e-7
RETRIES = 4


class Room(NamedTuple):
    """Scratch space. After a fit, `normal` holds the J'J of its last step."""

    misses: FloatArray
    normal: FloatArray
    solved: FloatArray
    numbers: FloatArray


def new_room(constants: int, rows: int) -> Room:
    square = constants, constants + 1
    return Room(
        np.empty((constants + 2, rows)), np.empty(square), np.empty(square), np.empty(constants)
    )


@entry
def _misses(
    program: Array, sample: Sample, basis: FloatArray, target: FloatArray, misses: FloatArray
) -> float:
    squares, slope = weighted_outputs(program, sample, misses), 1.0
    if len(basis):
        left = remove_span(misses, squares, basis, len(basis))
        slope = dot(misses, target) / left
    combine(misses, target, -slope, misses)
    return dot(misses, misses)


@step
def _solve(normal: Any, count: int, damping: float, solved: Any) -> float:
    """Put the damped step in the last column of `solved`, and return the gain that it promises."""
    for row in range(count):
        for column in range(count + 1):
            solved[row, column] = normal[row, column]
        solved[row, row] += damping * normal[row, row] + 1e-300
    for pivot in range(count):
        for row in range(count):
            if row != pivot:
                factor = solved[row, pivot] / solved[pivot, pivot]
                for column in range(pivot, count + 1):
                    solved[row, column] -= factor * solved[pivot, column]
    gain = 0.0
    for row in range(count):
        solved[row, count] /= solved[row, row]
        gain += solved[row, count] * normal[row, count]
    return gain


@entry
def fit_constants(
    program: Array,
    free: IntArray,
    sample: Sample,
    basis: FloatArray,
    target: FloatArray,
    room: Room,
    steps: int,
    enough: float,
    bar: float,
) -> tuple[float, int]:
    """Move the numbers at the positions `free`. Return the squared misses, and the runs made.

    With a `basis`, the program's coefficient and those of the basis are solved for at each trial
    (variable projection). It stops once a step gains less than the share `enough`, or doesn't
    promise to get below `bar`.
    """
    misses, normal, solved, numbers = room
    count, damping, runs = len(free), 1e-9, 1
    error = _misses(program, sample, basis, target, misses[0])
    rounding, change = (1e-25 if len(basis) else 1e-21) * dot(target, target), 0.0
    for _ in range(steps):
        for row in range(count):
            node, slopes = program[free[row]], misses[row + 2]
            numbers[row] = node.number
            nudge = _NUDGE * (abs(node.number) or 1.0)
            for _ in range(1 if len(basis) else 4):
                node.number = numbers[row] + nudge
                _misses(program, sample, basis, target, slopes)
                combine(slopes, slopes, -1.0, misses[0])
                change = dot(slopes, slopes)
                if change > rounding:
                    break
                nudge *= 1e5  # a number near 0 gives no hint of its scale
            node.number = numbers[row]
            scale = -1.0 / nudge if change > rounding else 0.0
            for at in range(len(slopes)):
                slopes[at] *= scale
            for column in range(row + 1):
                normal[row, column] = normal[column, row] = dot(slopes, misses[column + 2])
            normal[row, count] = dot(slopes, misses[0])
        runs += count
        gain = _solve(normal, count, damping, solved)
        if not (gain > enough * error and error - gain < bar):
            break
        trial = math.inf
        for _ in range(RETRIES):
            for row in range(count):
                program[free[row]].number = numbers[row] + solved[row, count]
            trial = _misses(program, sample, basis, target, misses[1])
            runs += 1
            if trial < error:
                break
            damping = max(damping * 30.0, 0.03)
            _solve(normal, count, damping, solved)
        if not trial < error:
            for row in range(count):
                program[free[row]].number = numbers[row]
            break
        error, damping = trial, max(damping * 0.01, 1e-13)
        combine(misses[0], misses[1], 0.0, misses[1])
    return error, runs
