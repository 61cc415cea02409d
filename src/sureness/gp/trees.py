"""Grow, cross and mutate programs, always within the limits on size and depth."""

import math
from typing import Any, NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.lanes import entry, move_items, step
from sureness.gp.primitives import ARITY
from sureness.gp.streams import below, uniform

_NUMBER_RANGE = 5.0  # the paper draws its terminals' parameter from (-5, 5)
_LEAF_CHANCE = 0.5  # of each node below the root of a tree that need not be full
_INNER_CHANCE = 0.9  # that a cut is made at a function, as Koza does
_MUTANT_DEPTH = 3
_ATTEMPTS = 8  # to find a crossover that fits the limits
# Given a plain False, numba would compile a second copy of the callee for that value.
_NOT_FULL: Any = np.bool_(False)


class Grammar(NamedTuple):
    """What programs may hold. The limit on their size is the width of the population's array."""

    functions: IntArray
    terminals: IntArray
    means: FloatArray  # of each column, which with `spreads` place its centred terminals
    spreads: FloatArray
    max_depth: int


@entry
def _tidy(number: float, scale: float) -> float:
    """Round to the fourth digit of `scale`, so that a short printed formula is exact."""
    if not 1e-18 < abs(scale) < 1e18:
        return number
    places = 3.0 - math.floor(math.log10(abs(scale)))
    unit = 10.0 ** abs(places)
    if places >= 0:
        return math.floor(number * unit + 0.5) / unit
    return math.floor(number / unit + 0.5) * unit


@step
def _set_terminal(node: Any, grammar: Grammar, streams: Array, slot: int) -> None:
    node.code = grammar.terminals[below(streams, slot, len(grammar.terminals))]
    if node.code != op.CONSTANT:
        node.column = below(streams, slot, len(grammar.means))
    signed = 2.0 * uniform(streams, slot) - 1.0
    if node.code == op.CENTRED:
        spread = grammar.spreads[node.column]
        centre = grammar.means[node.column] + spread * (4.0 * uniform(streams, slot) - 2.0)
        node.centre = _tidy(centre, 10.0 * spread)
        node.number = _tidy(signed / spread, 10.0 / spread)
    elif node.code != op.VARIABLE:
        node.number = _tidy(signed * _NUMBER_RANGE, 1.0)


@step
def _measure(program: Array, position: int) -> None:
    length, height = 1, 0
    for _ in range(ARITY[program[position].code]):
        child = program[position - length]
        length += child.length
        height = max(height, child.height + 1)
    program[position].length = length
    program[position].height = height


@entry
def measure_subtrees(program: Array) -> None:
    """Set the length and height of each node."""
    for position in range(len(program)):
        _measure(program, position)


@entry
def _grow(room: Array, depth: int, full: bool, grammar: Grammar, streams: Array, slot: int) -> int:
    """Write a random tree at the start of `room`, and return its size."""
    # Nodes are drawn root first, and so written backwards from the end. The unused start of the
    # room keeps, in `height`, the depth left to each argument that is still to be drawn.
    position, waiting = len(room), 1
    room[0].height = depth
    while waiting > 0:
        waiting -= 1
        left = room[waiting].height
        position -= 1
        node = room[position]
        node.column, node.number, node.centre = 0, 0.0, 0.0
        code = grammar.functions[below(streams, slot, len(grammar.functions))]
        stops = not full and left < depth and uniform(streams, slot) < _LEAF_CHANCE
        if left == 0 or stops or waiting + ARITY[code] > position:
            _set_terminal(node, grammar, streams, slot)
        else:
            node.code = code
            for _ in range(ARITY[code]):
                room[waiting].height = left - 1
                waiting += 1
    size = len(room) - position
    move_items(room[position:], room)
    measure_subtrees(room[:size])
    return size


@entry
def seed_population(
    programs: Array, sizes: IntArray, streams: Array, grammar: Grammar, low: int, high: int
) -> None:
    """Fill a population by ramped half-and-half, with depths from `low` to `high`."""
    for slot in range(len(sizes)):
        depth = min(low + slot // 2 % (high - low + 1), grammar.max_depth)
        sizes[slot] = _grow(programs[slot], depth, slot % 2 == 0, grammar, streams, slot)


@step
def _pick_cut(program: Array, streams: Array, slot: int) -> int:
    inner = len(program) > 1 and uniform(streams, slot) < _INNER_CHANCE
    while True:
        cut = below(streams, slot, len(program))
        if (program[cut].length > 1) == inner:
            return cut


@step
def _depth_at(program: Array, cut: int) -> int:
    depth, rest = 0, program[cut + 1 :]
    for place in range(len(rest)):
        depth += rest[place].length > place + 1
    return depth


@step
def _graft(parent: Array, cut: int, child: Array, branch_size: int) -> int:
    """Put the rest of `parent` around the branch that `child` has in place of subtree `cut`."""
    start = cut + 1 - parent[cut].length
    move_items(parent[:start], child)
    end, rest = start + branch_size, parent[cut + 1 :]
    move_items(rest, child[end:])
    for place in range(len(rest)):
        if rest[place].length > place + 1:  # its subtree holds the branch
            _measure(child, end + place)
    return end + len(rest)


@step
def _splice(parent: Array, cut: int, donor: Array, root: int, child: Array) -> int:
    """Write `parent` with the donor's subtree `root` in place of its subtree `cut`."""
    branch = donor[root + 1 - donor[root].length : root + 1]
    move_items(branch, child[cut + 1 - parent[cut].length :])
    return _graft(parent, cut, child, len(branch))


@entry
def splice_each(parent: Array, donor: Array, cuts: IntArray, children: Array, sizes: Any) -> None:
    """Make a child for each line of `cuts`: a subtree of `parent`, and the donor's for it."""
    for slot in range(len(cuts)):
        sizes[slot] = _splice(parent, cuts[slot, 0], donor, cuts[slot, 1], children[slot])


@step
def _cross(parent: Any, donor: Any, child: Any, max_depth: int, streams: Array, slot: int) -> int:
    """Return the child's size, or 0 where no pair of cuts fitted the limits."""
    for _ in range(_ATTEMPTS):
        cut, root = _pick_cut(parent, streams, slot), _pick_cut(donor, streams, slot)
        if len(parent) - parent[cut].length + donor[root].length > len(child):
            continue
        spare = max_depth - donor[root].height
        if parent[-1].height <= spare or _depth_at(parent, cut) <= spare:
            return _splice(parent, cut, donor, root, child)
    return 0


@step
def _mutate(parent: Array, child: Array, grammar: Grammar, streams: Array, slot: int) -> int:
    cut = below(streams, slot, len(parent))
    depth = min(below(streams, slot, _MUTANT_DEPTH + 1), grammar.max_depth - _depth_at(parent, cut))
    room = child[cut + 1 - parent[cut].length : len(child) - (len(parent) - cut - 1)]
    return _graft(parent, cut, child, _grow(room, depth, _NOT_FULL, grammar, streams, slot))


@step
def _nudge(program: Array, grammar: Grammar, streams: Array, slot: int) -> None:
    """Move one of the program's numbers, by a step that may be of any order of magnitude."""
    numbered = 0
    for position in range(len(program)):
        numbered += op.VARIABLE < program[position].code < op.SQUARE
    skip = below(streams, slot, numbered)
    for position in range(len(program)):
        node = program[position]
        if op.VARIABLE < node.code < op.SQUARE:
            if skip == 0:
                change = (2.0 * uniform(streams, slot) - 1.0) * 0.02 ** uniform(streams, slot)
                if node.code == op.CENTRED and uniform(streams, slot) < 0.5:
                    spread = grammar.spreads[node.column]
                    node.centre = _tidy(node.centre + 2.0 * change * spread, spread)
                elif abs(node.number) < 1e300:
                    moved = node.number * (1.0 + change)
                    node.number = _tidy(moved, moved)
                return
            skip -= 1


@entry
def breed(
    programs: Array,
    sizes: IntArray,
    pairs: IntArray,
    children: Array,
    child_sizes: IntArray,
    streams: Array,
    grammar: Grammar,
    crossover: float,
    mutation: float,
) -> None:
    """Make a child of each pair: by crossover, by mutation, or as a copy with a number nudged."""
    for slot in range(len(pairs)):
        parent = programs[pairs[slot, 0], : sizes[pairs[slot, 0]]]
        donor = programs[pairs[slot, 1], : sizes[pairs[slot, 1]]]
        child, size = children[slot], 0
        chance = uniform(streams, slot)
        if chance < crossover:
            size = _cross(parent, donor, child, grammar.max_depth, streams, slot)
        elif chance < crossover + mutation:
            size = _mutate(parent, child, grammar, streams, slot)
        if size == 0:
            move_items(parent, child)
            size = len(parent)
            if chance >= crossover:
                _nudge(child[:size], grammar, streams, slot)
        child_sizes[slot] = size
