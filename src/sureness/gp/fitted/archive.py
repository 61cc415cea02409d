"""Breed sums into an archive that keeps the best of each size and shape.

A parent's other terms are fitted once. Many variants of the remaining term then cost one run and a
few dot products each, and each variant that does better is the start of the next.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.fitted.constants import RETRIES, Room, fit_constants
from sureness.gp.fitted.projection import (
    MOST_TERMS,
    RESIDUAL,
    VALUES,
    Projection,
    Sample,
    dot,
    left_out_squares,
    project,
    remove_span,
    squares_with,
    weighted_outputs,
)
from sureness.gp.fitted.ranges import range_of
from sureness.gp.fitted.variation import MOST_NEW_NODES, Parts, vary
from sureness.gp.lanes import entry, move_items, step
from sureness.gp.streams import below, uniform

SHAPES = 16
MOST_CONSTANTS = 4
# A term's coefficient, its product and its sum are this many nodes.
TERM_NODES = 3
_VARIANTS = 32
_ENTRANTS = 8
_FITTING_STEPS = 4
_MOST_RUNS = 3 + _FITTING_STEPS * (MOST_CONSTANTS + RETRIES)
# Making a variant, and starting a run of it, take as long as this many node evaluations.
_VARYING_WORK, _STARTING_WORK = 600, 30


class Archive(NamedTuple):
    """Cell `size * SHAPES + shape` holds `nodes[cell, :lengths[cell]]`, if its error is finite.

    An error is the mean square of the misses of rows left out, and never below `floor`.
    """

    nodes: Array
    lengths: IntArray
    errors: FloatArray
    floor: float
    max_depth: int
    drafts: Array
    free: IntArray


def new_archive(max_size: int, max_depth: int, floor: float) -> Archive:
    cells = (max_size + 1) * SHAPES
    return Archive(
        np.zeros((cells, max_size), op.NODE),
        np.zeros(cells, np.intp),
        np.full(cells, np.inf),
        floor,
        max_depth,
        np.zeros((3, 4 * max_size + 2 * MOST_NEW_NODES), op.NODE),
        np.zeros(4 * max_size + 2 * MOST_NEW_NODES, np.intp),
    )


@entry
def _choose(archive: Archive, stream: Array) -> int:
    """Hold a tournament at a random price for a node, so that every size has its turn."""
    price, winner, best = 0.3 * 0.01 ** uniform(stream, 0), 0, math.inf
    for _ in range(_ENTRANTS * 2 if uniform(stream, 0) < 0.5 else _ENTRANTS // 2):
        cell = below(stream, 0, len(archive.errors))
        if uniform(stream, 0) < 0.5:  # the best of its size
            first = cell - cell % SHAPES
            for rival in range(first, first + SHAPES):
                cell = rival if archive.errors[rival] < archive.errors[cell] else cell
        score = math.log(archive.errors[cell]) + price * (cell // SHAPES)
        if score < best:
            winner, best = cell, score
    return winner


@step
def _functions_in(program: Array) -> int:
    found = 0
    for position in range(len(program)):
        code = program[position].code
        if op.SQUARE <= code < op.ADD or code == op.DIV:
            found |= 1 << code
        elif code == op.ADD or code == op.SUB:
            found |= 1
    return found


@entry
def surcharge(program: Array) -> int:
    """Return the nodes that a program counts beyond its own: a wave can mimic almost anything."""
    extra = 0
    for position in range(len(program)):
        code = program[position].code
        extra += 3 * (op.SIN <= code <= op.COS) + (op.LOG <= code <= op.EXP or code == op.LN)
    return extra


@step
def _free_constants(term: Array, free: IntArray) -> int:
    count = 0
    for position in range(len(term)):
        if term[position].code == op.CONSTANT and abs(term[position].number) != 1.0:
            free[count] = position
            count += 1
    return count


@step
def _is_new(errors: Any, cell: int, error: float) -> bool:
    """Whether no sum of about this size or less has the same error, as a respelling would."""
    for other in range(max(0, cell // SHAPES - 8) * SHAPES, (cell // SHAPES + 1) * SHAPES):
        if abs(errors[other] - error) <= 1e-5 * error:
            return False
    return True


@step
def _split(parent: Array, others: Array, term: Array, stream: Array) -> tuple[int, int]:
    """Copy out one term to vary, or none to add one, and the others, less one now and then."""
    count, end = 0, len(parent)
    while end > 0:
        count, end = count + 1, end - parent[end - 1].length
    varied = below(stream, 0, count) if uniform(stream, 0) < 0.75 else -1
    dropped = below(stream, 0, count) if uniform(stream, 0) < 0.3 else -1
    kept, length, end = 0, 0, len(parent)
    for index in range(count):
        part = parent[end - parent[end - 1].length : end]
        if index == varied:
            move_items(part, term)
            length = len(part)
        elif index != dropped:
            move_items(part, others[kept:])
            kept += len(part)
        end -= len(part)
    return kept, length


@entry
def breed(
    archive: Archive,
    sample: Sample,
    projection: Projection,
    room: Room,
    parts: Parts,
    work: float,
    most_evaluations: float,
) -> tuple[float, int]:
    """Breed for about this much `work`. Return the work done, and the node evaluations in it."""
    errors, stream, lines = archive.errors, parts.stream, projection.lines
    others, term, child = archive.drafts[0], archive.drafts[1], archive.drafts[2]
    values, rows, max_size = lines[VALUES], len(sample.weights), archive.nodes.shape[1]
    done, evaluations = 0.0, 0
    most_evaluations -= rows * max_size  # what one more run may take
    while done < work and evaluations < most_evaluations:
        parent = _choose(archive, stream)
        mate = parent if uniform(stream, 0) < 0.4 else _choose(archive, stream)
        kept, length = _split(
            archive.nodes[parent, : archive.lengths[parent]], others, term, stream
        )
        count = project(others[:kept], sample, projection)
        terms = count - projection.fixed + 1
        evaluations += rows * kept
        done += 3 * _VARYING_WORK + (rows + _STARTING_WORK) * (kept + terms * count)
        if count < 0 or terms > MOST_TERMS:
            continue
        unexplained = dot(lines[RESIDUAL], lines[RESIDUAL])
        functions, others_size = _functions_in(others[:kept]), kept + surcharge(others[:kept])
        constants = _free_constants(others[:kept], archive.free)
        price, standing = 0.1 * 0.05 ** uniform(stream, 0), math.inf
        for variant in range(_VARIANTS):
            if evaluations >= most_evaluations:
                break
            size = length
            if variant == 0 and length:
                move_items(term[:length], child)
            else:
                donor = archive.nodes[mate, : archive.lengths[mate]]
                size = vary(term[:length], donor, child, parts)
            done += _VARYING_WORK
            made = child[:size]
            nodes = others_size + size + surcharge(made) + TERM_NODES * terms
            free = _free_constants(made, archive.free)
            if nodes > max_size or free > MOST_CONSTANTS or made[-1].height > archive.max_depth:
                continue
            shape = ((functions | _functions_in(made)) * 31 + terms) * 0x9E3779B1 >> 20
            cell = nodes * SHAPES + shape % SHAPES
            # Each fitted number flatters the squares on these rows.
            flattery = math.exp(3.0 * (constants + free) / rows) / rows
            to_climb = standing * math.exp(-price * nodes)
            bar = max(errors[cell], to_climb) / (flattery * (1.0 + 2.0 * (count + 1) / rows))
            affordable = evaluations + _MOST_RUNS * rows * size < most_evaluations
            squares = weighted_outputs(made, sample, values)
            left, runs = unexplained - squares_with(values, squares, projection, count), 1
            if not math.isfinite(left):
                left = math.nan
            elif free and (left < bar or uniform(stream, 0) < 0.3) and affordable:
                left, runs = fit_constants(
                    made,
                    archive.free[:free],
                    sample,
                    projection.basis[:count],
                    lines[RESIDUAL],
                    room,
                    _FITTING_STEPS,
                    0.01,
                    bar,
                )
                squares = weighted_outputs(made, sample, values)
                runs += 2
            evaluations += runs * rows * size
            done += runs * (rows + _STARTING_WORK) * (size + count + 3)
            if not left < bar + 1e-12 * unexplained:
                continue
            done += _VARYING_WORK + (rows + _STARTING_WORK) * (count + 4)
            if math.isnan(range_of(made, parts.ranges, parts.range_stack)[0]):
                continue
            left = remove_span(values, squares, projection.basis, count)
            error = left_out_squares(values, left, lines) * flattery
            if not math.isfinite(error):
                continue
            error = max(error, archive.floor)
            if error < errors[cell] and _is_new(errors, cell, error):
                move_items(others[:kept], archive.nodes[cell])
                move_items(made, archive.nodes[cell, kept:])
                archive.lengths[cell], errors[cell] = kept + size, error
            if error < to_climb:
                move_items(made, term)
                length, standing = size, error * math.exp(price * nodes)
    return done, evaluations


@entry
def rescore(archive: Archive, sample: Sample, projection: Projection) -> int:
    """Score every sum anew, on other rows. Return the node evaluations."""
    evaluations, rows = 0, len(sample.weights)
    for cell in range(len(archive.errors)):
        if math.isfinite(archive.errors[cell]):
            terms = archive.nodes[cell, : archive.lengths[cell]]
            evaluations += rows * len(terms)
            error, lines = math.inf, projection.lines
            if project(terms, sample, projection) >= 0:
                flattery = math.exp(3.0 * _free_constants(terms, archive.free) / rows) / rows
                error = left_out_squares(lines[RESIDUAL], math.inf, lines) * flattery
            archive.errors[cell] = max(error, archive.floor) if error < math.inf else math.inf
    return evaluations
