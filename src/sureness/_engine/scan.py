"""The sizes to try, and the scans that take them and return the sufficient size, or None."""

from collections.abc import Callable, Iterator

import numpy as np

from sureness._core.checks import rows_of
from sureness._core.errors import InputError
from sureness._core.rows import IntArray

Verdicts = Callable[[IntArray], Iterator[tuple[int, bool]]]

CONFIRMING_SIZES = 2
DEFAULT_STEP = 0.01
RESOLUTION = 10


def add(verdicts: Verdicts, sizes: IntArray, patience: int) -> int | None:
    """Go up, and stop at the size that completes `patience` passes in a row."""
    streak = 0
    for size, passed in verdicts(sizes):
        streak = streak + 1 if passed else 0
        if streak == patience:
            return size
    return None


def remove(verdicts: Verdicts, sizes: IntArray, patience: int) -> int | None:
    """Go down until `patience` misses in a row, and return the last size that passed.

    Misses before the first pass don't count: a subset may pass where the whole pool doesn't.
    """
    smallest, misses = None, 0
    for size, passed in verdicts(sizes[::-1].copy()):
        if passed:
            smallest, misses = size, 0
        elif smallest is not None:
            misses += 1
            if misses == patience:
                break
    return smallest


class _VerdictsEnded(Exception):
    pass


def bisect(verdicts: Verdicts, sizes: IntArray, patience: int, removing: bool) -> int | None:
    """Bracket the crossing by doubling (or halving) the size, then bisect the bracket.

    Scores don't rise steadily, so the answer is confirmed: it was fitted and passed, and the two
    sizes below it were fitted and missed. If one of them passes, the search goes on from there.
    """
    streak = 1 if removing else patience
    confirming = max(CONFIRMING_SIZES, patience) if removing else CONFIRMING_SIZES
    known: dict[int, bool] = {}
    misses, best = [-1], None

    def passes(index: int) -> bool:
        if index not in known:
            verdict = next(verdicts(sizes[index : index + 1]), None)
            if verdict is None:
                raise _VerdictsEnded
            known[index] = verdict[1]
        return known[index]

    def probe(index: int) -> bool:
        nonlocal best
        holds = index + 1 >= streak and all(passes(index - back) for back in range(streak))
        if holds:
            best = index
        else:
            misses.append(index)
        return holds

    try:
        doublings = _doublings(sizes)
        for index in reversed(doublings) if removing else doublings:
            if probe(index) != removing and best is not None:
                break
        while best is not None:
            below = max(index for index in misses if index < best)
            if below + 1 < best:
                probe((below + best) // 2)
            elif not any(probe(i) for i in range(best - 2, max(best - confirming - 1, -1), -1)):
                break
    except _VerdictsEnded:
        pass
    return None if best is None else int(sizes[best])


def _doublings(sizes: IntArray) -> list[int]:
    indices = [0]
    while indices[-1] < len(sizes) - 1:
        indices.append(min(int(np.searchsorted(sizes, 2 * sizes[indices[-1]])), len(sizes) - 1))
    return indices


def schedule(
    pool: int, step: int | float | None, min_rows: int | float | None, smallest: int, removing: bool
) -> IntArray:
    """Return rising sizes that end with the whole pool.

    A fixed step counts from the end at which the run begins. The default step is 1% of the pool
    but at most a tenth of the size, and starts at `smallest`.
    """
    first = None if min_rows is None else rows_of(min_rows, pool)
    if first is not None and first > pool:
        raise InputError(f"min_rows must be at most the pool's {pool:,} rows; got {min_rows!r}.")
    if step is None:
        sizes, largest_step = [first or min(smallest, pool)], rows_of(DEFAULT_STEP, pool)
        while sizes[-1] < pool:
            sizes.append(sizes[-1] + max(1, min(sizes[-1] // RESOLUTION, largest_step)))
        return np.minimum(sizes, pool)
    stride = min(rows_of(step, pool), pool)
    if not removing:
        return np.append(np.arange(first or stride, pool, stride), pool)
    falling = np.arange(pool, first or 0, -stride)
    return (falling if first is None else np.append(falling, first))[::-1].copy()
