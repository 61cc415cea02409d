"""Random numbers for kernels.

Every place in the population has its own stream (SplitMix64, by Steele, Lea and Flood), so it
doesn't matter which thread breeds it.
"""

import numpy as np

from sureness._core.rows import Array
from sureness.gp.lanes import step


def new_streams(count: int, rng: np.random.Generator) -> Array:
    """Return the states of `count` streams."""
    return rng.integers(2**64, size=count, dtype=np.uint64)


@step
def uniform(streams: Array, slot: int) -> float:
    """Draw a number from [0, 1)."""
    streams[slot] += np.uint64(0x9E3779B97F4A7C15)
    bits = streams[slot]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@step
def below(streams: Array, slot: int, count: int) -> int:
    """Draw a whole number from [0, count)."""
    return int(uniform(streams, slot) * count)
