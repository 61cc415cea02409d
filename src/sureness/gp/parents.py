"""Choose the pairs of parents of the next generation."""

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp.evaluator import Evaluator
from sureness.gp.lanes import entry
from sureness.gp.streams import below

# Lexicase holds an error for every program on every case, so it looks at no more cases than this.
LEXICASE_CASES = 512


@entry
def tournaments(fitness: FloatArray, entrants: int, streams: Array, pairs: IntArray) -> None:
    """Make each parent the program of lowest `fitness` among `entrants` drawn at random."""
    for slot in range(len(pairs)):
        for side in range(2):
            winner = below(streams, slot, len(fitness))
            best = fitness[winner]
            for _ in range(entrants - 1):
                rival = below(streams, slot, len(fitness))
                # Arithmetic, since no processor can predict this as a branch.
                winner += (rival - winner) * (fitness[rival] < best)
                best = min(best, fitness[rival])
            pairs[slot, side] = winner


@entry
def filter_by_cases(
    errors: FloatArray,
    epsilons: FloatArray,
    streams: Array,
    pairs: IntArray,
    order: IntArray,
    alive: IntArray,
) -> None:
    """Choose columns of `errors`: on each case in a random order, keep those near the best."""
    cases, candidates = errors.shape
    for slot in range(len(pairs)):
        for place in range(cases):
            order[place] = place
        for side in range(2):
            for candidate in range(candidates):
                alive[candidate] = candidate
            left = candidates
            for place in range(cases):
                if left == 1:
                    break
                other = place + below(streams, slot, cases - place)
                case = order[other]
                order[other], order[place] = order[place], case
                best = np.inf
                for index in range(left):
                    best = min(best, errors[case, alive[index]])
                kept, bar = 0, best + epsilons[case]
                for index in range(left):
                    alive[kept] = alive[index]
                    kept += errors[case, alive[index]] <= bar
                left = kept
            pairs[slot, side] = alive[below(streams, slot, left)]


def lexicase(
    case_errors: FloatArray,
    sizes: IntArray,
    streams: Array,
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    epsilon: bool,
    shortest: bool,
) -> IntArray:
    """Return pairs of parents by lexicase selection (Helmuth, Spector and Matheson).

    With `epsilon`, a program stays in while it is within the median absolute deviation of the
    population's errors on that case from the best that is left (La Cava and others). Programs
    that err alike on every case compete as one, for which the shortest, or any, stands.
    """
    sound = np.flatnonzero(np.isfinite(case_errors[:, 0]))
    if not len(sound):
        return rng.integers(len(sizes), size=(len(streams), 2))
    epsilons = np.zeros(case_errors.shape[1])
    if epsilon:
        by_case = np.ascontiguousarray(case_errors[sound].T)
        epsilons = _middle(np.abs(by_case - _middle(by_case)[:, np.newaxis]))
    sound = rng.permutation(sound)
    if shortest:
        sound = sound[np.argsort(sizes[sound], kind="stable")]
    by_behaviour = {case_errors[slot].tobytes(): slot for slot in sound[::-1].tolist()}
    distinct = np.array(list(by_behaviour.values()))
    errors = np.ascontiguousarray(case_errors[distinct].T)
    pairs = np.empty((len(streams), 2), dtype=np.intp)

    def choose(slots: slice) -> None:
        order, alive = (np.empty(count, dtype=np.intp) for count in errors.shape)
        filter_by_cases(errors, epsilons, streams[slots], pairs[slots], order, alive)

    evaluator.in_pieces(choose, len(pairs), work=20 * pairs.size * len(distinct))
    return distinct[pairs]


def _middle(lines: FloatArray) -> FloatArray:
    """Return each line's upper median, which is several times quicker than the mean of two."""
    half = lines.shape[1] // 2
    return np.partition(lines, half, axis=1)[:, half]
