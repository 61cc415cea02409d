"""k-nearest neighbours by a running top-k over the prefix.

Each query keeps its k nearest rows so far, so a new row costs one distance a query. A float32
matrix product gives a lower bound on those distances, and only the few rows that it cannot rule out
are measured, directly and in float64. The answers are therefore those of exact distances, whatever
the batches. Of equally distant rows the earliest in the order is the nearer, and a tied vote goes
to the first class. A long jump through narrow rows, as to a large pool's end, takes a k-d tree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sureness._core.confidences import Confidences
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.prefix.blocks import Pace
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.neighbors_scan import NARROW, offer_rows
from sureness._engine.prefix.neighbors_screen import Screen
from sureness._engine.prefix.protocol import PathPrefixes
from sureness._engine.scoring import Fits

CHUNK_ROWS = 1024
TILE_CELLS = 200_000  # one product's output stays in the processor's cache
# A k-d tree's costs, in screened distances: of a row, and of a query, which each column multiplies.
TREE_ROW, TREE_QUERY, TREE_GROWTH = 500, 2500, 1.75
NO_SIZES = np.empty(0, dtype=np.intp)


@dataclass(slots=True)
class Nearest:
    """Some queries, and the k nearest of `order[:held]` to each, nearest first."""

    queries: FloatArray
    screen: Array
    distances: FloatArray  # squared
    places: IntArray  # in the order
    targets: FloatArray
    held: int = 0

    def copy(self) -> "Nearest":
        found = self.distances.copy(), self.places.copy(), self.targets.copy()
        return Nearest(self.queries, self.screen, *found, self.held)

    def take(self, chosen: IntArray) -> "Nearest":
        found = self.distances[chosen], self.places[chosen], self.targets[chosen]
        return Nearest(self.queries[chosen], self.screen[chosen], *found, self.held)

    def replace(self, chosen: IntArray, other: "Nearest") -> None:
        """Move to the size of `other`, taking the chosen queries' neighbours from it."""
        self.distances[chosen], self.places[chosen] = other.distances, other.places
        self.targets[chosen], self.held = other.targets, other.held


class Neighbors:
    """The prefix scorer of `KNeighborsClassifier` and `KNeighborsRegressor`."""

    name = "k-NN"

    def __init__(self, split: DenseSplit) -> None:
        self.split = split
        self.k = int(split.estimator.n_neighbors)
        self.by_distance = split.estimator.weights == "distance"
        self.targets = split.truth.astype(np.float64)
        self.screen = Screen(split.test)
        self.test_screen = self.screen.of(split.test, are_queries=True)

    def follow(self, order: IntArray, seed: int) -> "NeighborPrefixes":
        return NeighborPrefixes(self, order)

    def begin(self, queries: FloatArray, screen: Array) -> Nearest:
        shape = len(queries), self.k
        found = np.full(shape, np.inf), np.zeros(shape, dtype=np.intp), np.zeros(shape)
        return Nearest(queries, screen, *found)


class NeighborPrefixes(PathPrefixes):
    def __init__(self, scorer: Neighbors, order: IntArray) -> None:
        super().__init__(scorer.split, order)
        self._scorer = scorer
        split = scorer.split
        queries = len(split.test)
        self._nearest = scorer.begin(split.test, scorer.test_screen)
        # A tenth of the true costs: a product over a hundred rows or fewer wastes the processor.
        self._costs = queries * (0.03 + split.width / 700) + 1500, queries
        self._pace = Pace(split)

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        block, falling = self._pace.rising_block(sizes, self._nearest.held, *self._costs)
        self._rewind(int(block[0]))
        nearest = self._nearest
        if falling:
            self._advance(nearest, int(block[0]))
            nearest = nearest.copy()
        fits = self._answer(nearest, block, self.split.confident)
        return fits.of_sizes(slice(None, None, -1)) if falling else fits

    def on_features(self, size: int, queries: FloatArray, confident: bool) -> Fits:
        nearest = self._scorer.begin(queries, self._scorer.screen.of(queries, are_queries=True))
        return self._answer(nearest, np.array([size], dtype=np.intp), confident)

    def _answer(self, nearest: Nearest, sizes: IntArray, confident: bool) -> Fits:
        classes = self.split.classes
        shares = np.zeros((len(sizes), classes, len(nearest.queries))) if confident else None
        self._leap(nearest, int(sizes[0]))
        predictions = self._walk(nearest, int(sizes[-1]), sizes, shares)
        fits = Fits(
            predictions.astype(np.intp) if classes else predictions, sizes >= self._scorer.k
        )
        if shares is not None:
            shares /= shares.sum(axis=1, keepdims=True).clip(min=1e-300)
            fits.confidences = Confidences(shares, self.present(sizes), False, False)
        return fits

    def _rewind(self, size: int) -> None:
        """Forget the rows from `size` on. Only queries that had one as a neighbour start again."""
        nearest = self._nearest
        if size >= nearest.held:
            return
        stale = np.flatnonzero((nearest.places >= size).any(axis=1))
        again = self._scorer.begin(nearest.queries[stale], nearest.screen[stale])
        self._advance(again, size)
        nearest.replace(stale, again)

    def _leap(self, nearest: Nearest, size: int) -> None:
        """Find the nearest of the first `size` rows with a k-d tree, where that costs less."""
        scorer, (count, width) = self._scorer, nearest.queries.shape
        if width > NARROW or size <= scorer.k:
            return
        if (
            count * (size - nearest.held)
            <= size * TREE_ROW + count * TREE_QUERY * TREE_GROWTH**width
        ):
            return
        features = scorer.split.features(self._order[:size])
        lengths, places = KDTree(features, balanced_tree=False).query(nearest.queries, scorer.k + 1)
        # The tree breaks ties its own way, so a query with one for the last place takes the walk.
        tied = np.flatnonzero(lengths[:, -1] <= lengths[:, -2] * (1 + 1e-9))
        walked = nearest.take(tied)
        self._walk(walked, size, NO_SIZES)
        places = np.sort(places[:, :-1], axis=1)
        distances = np.zeros(places.shape)
        for column in range(width):
            distances += (nearest.queries[:, [column]] - features[places, column]) ** 2
        ranks = distances.argsort(axis=1, kind="stable")
        nearest.distances = np.take_along_axis(distances, ranks, axis=1)
        nearest.places = np.take_along_axis(places, ranks, axis=1)
        nearest.targets = scorer.targets[self._order[nearest.places]]
        nearest.replace(tied, walked)

    def _advance(self, nearest: Nearest, stop: int) -> None:
        self._leap(nearest, stop)
        self._walk(nearest, stop, NO_SIZES)

    def _walk(
        self, nearest: Nearest, stop: int, sizes: IntArray, shares: FloatArray | None = None
    ) -> FloatArray:
        """Take in the rows up to `stop`, and return the predictions at `sizes` on the way."""
        scorer = self._scorer
        count = len(nearest.queries)
        predictions = np.empty((len(sizes), count))
        if not count:
            nearest.held = stop
            return predictions
        while True:
            rows = self._order[nearest.held : min(stop, nearest.held + CHUNK_ROWS)]
            features, targets = scorer.split.features(rows), scorer.targets[rows]
            screen = scorer.screen.of(features, are_queries=False).T
            tile = TILE_CELLS // max(1, len(rows))
            for first in range(0, count, tile):
                offer_rows(
                    nearest.screen[first : first + tile, :-1] @ screen[:-1],
                    first,
                    nearest.queries,
                    nearest.screen,
                    features,
                    targets,
                    nearest.held,
                    nearest.distances,
                    nearest.places,
                    nearest.targets,
                    sizes,
                    scorer.split.classes > 0,
                    scorer.by_distance,
                    predictions,
                    shares,
                )
            nearest.held += len(rows)
            if nearest.held >= stop or not len(rows):
                return predictions
