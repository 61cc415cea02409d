"""Many programs in one array."""

from typing import NamedTuple

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.primitives import NODE


class Population(NamedTuple):
    """Program `i` is the first `sizes[i]` nodes of line `i` of `nodes`."""

    nodes: Array
    sizes: IntArray

    @classmethod
    def empty(cls, count: int, max_size: int) -> "Population":
        return cls(np.empty((count, max_size), dtype=NODE), np.zeros(count, dtype=np.intp))

    def program(self, slot: int) -> Array:
        """Return a view of one program."""
        return self.nodes[slot, : self.sizes[slot]]

    def put(self, slot: int, program: Array) -> None:
        self.sizes[slot] = len(program)
        # Copying bytes is many times quicker than copying records field by field.
        self.program(slot).view(np.uint8)[:] = program.view(np.uint8)

    def part(self, slots: slice | IntArray) -> "Population":
        return Population(self.nodes[slots], self.sizes[slots])


def ranked(programs: Population, errors: FloatArray, floor: float, count: int) -> IntArray:
    """Return the places of the `count` best. Ties, and errors below `floor`, go to the shorter."""
    errors = np.maximum(errors, floor)
    near = np.flatnonzero(errors <= np.partition(errors, count - 1)[count - 1])
    return near[np.lexsort((programs.sizes[near], errors[near]))[:count]]
