"""The subsets of rising size that a promise tests. They are built from the pool alone.

The validation rows get one subset of each size, and no say in it. So "auto" lets several ways of
choosing compete on the pool at every size, where a plain search runs them one after the other.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sureness._core.rows import IntArray
from sureness._engine.label_doubt import Margins
from sureness._select.pool_view import PoolView
from sureness._select.strategies import STRATEGIES
from sureness._select.strategies.margin import SmallestMargin
from sureness._select.strategies.medoids import Medoids
from sureness._select.strategies.prototypes import Prototypes, suits_prototypes
from sureness._select.strategy_runner import smallest_size

# Conventions. Smaller steps add tests that may fail by chance, and each failure ends the sequence.
# A subset of nearly the whole pool saves nothing.
RATIO, LARGEST_SHARE = 1.25, 0.85
# Tuned on warped digits and the six blobs of `benchmarks.plan_populations`: more gain nothing.
SWAP_ROUNDS = 2


def rising_subsets(view: PoolView, strategy: str, relative: bool) -> Iterator[IntArray]:
    """Yield ever larger subsets. A `relative` target is measured from the whole pool's model."""
    grow = _best_way(view) if strategy == "auto" else STRATEGIES[strategy](view).grow
    if strategy == "auto" and relative and view.pool.classes is not None:
        grow = _like_the_pool(view, grow)
    last = 0
    for size in _sizes(view):
        view.fitter.require()
        if len(subset := grow(size)) > last:  # no further group may have had room
            last = len(subset)
            yield subset


def _sizes(view: PoolView) -> list[int]:
    least, most = smallest_size(view), LARGEST_SHARE * len(view.pool)
    steps = np.arange(np.log(most / least) / np.log(RATIO))
    return np.unique(np.rint(most / RATIO**steps).astype(int)).tolist()


def _best_way(view: PoolView) -> Callable[[int], IntArray]:
    if view.geometry is None:
        return SmallestMargin(view).grow
    medoids = Medoids(view)
    if suits_prototypes(view):
        prototypes = Prototypes(view)

        def swapped(size: int) -> IntArray:
            """Fresh medoids are a better start than the last size's prototypes."""
            subset = medoids.grow(size)
            for _ in range(SWAP_ROUNDS):
                subset = prototypes.improve(subset)
            return subset

        return swapped
    margin = SmallestMargin(view)

    def grown(size: int) -> IntArray:
        """Typical rows teach more while there are few, and rows near the boundary later."""
        subset = view.best([margin.grow(size), medoids.grow(size)]).subset
        margin.resume(subset)
        return subset

    return grown


def _like_the_pool(view: PoolView, grow: Callable[[int], IntArray]) -> Callable[[int], IntArray]:
    """Take the rows that the pool's model finds hardest, where their model is more like it.

    The error of a paired comparison comes from the rows on which the two models differ. Those of
    smallest margin, such as an SVM's support vectors, can give nearly the same model.
    """
    if (full := Margins.of(view.full, view.pool)) is None:
        return grow
    hardest, said = np.lexsort((view.held_out.margins, full.margins)), full.predictions

    def disagreement(subset: IntArray) -> float:
        seen = view.trial(subset).seen
        return 1.0 if seen is None else float(np.mean(seen.predictions != said[view.scoring]))

    return lambda size: min(grow(size), view.trimmed(hardest, size), key=disagreement)
