"""Rows that are nearly equal, as several records of one subject are.

Among independent rows, the number of neighbours within a distance (the correlation integral) grows
as a power of that distance. Near copies make it all but stand still between their own distances
and those to other rows. Everything closer than that plateau is one subject.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sureness._core.distances import nearest, squared_distances
from sureness._core.leaks.cells import MANY_VALUES, Cells, distinct_values
from sureness._core.rows import Array, FloatArray, IntArray, spread

FEWEST_ROWS = 60
WIDTH = 64
PROBES, MOST_NEIGHBOURS = 300, 200
# Slopes are taken from a distance to this multiple of it. A plateau's is under the second, and
# under that share of the steepest further out. Chosen on Gaussian subjects with random labels.
REACH, FLAT_SLOPE, FLAT_SHARE = 1.25, 2.0, 0.4
# Fewer rows with a near copy than this share, or this number, may be chance.
LEAST_SHARE, FEWEST_CLOSE = 0.04, 16
# Fewer clusters than this, or than this many a class, are the shape of the data.
FEWEST_SUBJECTS, SUBJECTS_A_CLASS = 15, 3
# Without labels, a larger cluster may well be a class, and a few close pairs may be luck.
MOST_UNLABELLED, LEAST_UNLABELLED_SHARE = 15, 0.1
# With fewer columns that tell of it, close rows are neighbours on a lattice.
FEWEST_COLUMNS = 3
# Near copies matter if their labels differ clearly less than this share as much as other rows'.
LABEL_GAPS = 0.75
TREES, LEAF_ROWS = 8, 512
CHUNK_CELLS = 2**22

ImageVectors = Mapping[Any, Callable[[pd.Series], Array]]


def near_copies(cells: Cells, truth: Array | None, classes: int, images: ImageVectors) -> IntArray:
    """Return pairs of rows that are near copies, as two arrays. No two of the rows may be equal."""
    none = np.empty((2, 0), dtype=np.intp)
    pictured = [place for place in cells.images if cells.name(place) in images]
    rich = bool(cells.texts or pictured)
    cells = _informative(cells, pictured)
    if len(cells) < FEWEST_ROWS or not (rich or len(cells.numeric) >= FEWEST_COLUMNS):
        return none
    points = _points(cells, {place: images[cells.name(place)] for place in pictured})
    probes = np.random.default_rng(0).permutation(len(points))[:PROBES]
    distances, neighbours = _nearest(points, probes, min(MOST_NEIGHBOURS, len(points) // 3))
    largest = len(points) / max(FEWEST_SUBJECTS, SUBJECTS_A_CLASS * classes)
    if truth is None:
        radius = _plateau(distances, min(largest, MOST_UNLABELLED), LEAST_UNLABELLED_SHARE)
    else:
        radius = _plateau(distances, largest, LEAST_SHARE)
    if radius is None:
        return none
    close = distances <= radius
    if not rich and _on_a_lattice(cells, probes[close[:, 0]], neighbours[close[:, 0], 0]):
        return none
    if truth is not None and not _share_labels(truth[probes], truth[neighbours], close, classes):
        return none
    return np.hstack([none, *_pairs_within(points, radius)])


def components(count: int, pairs: IntArray) -> IntArray:
    """Number the rows from 0, alike where pairs connect them."""
    graph = sparse.coo_matrix((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _informative(cells: Cells, pictured: list[int]) -> Cells:
    """Leave out categories: a few of them part the rows into cells, which make a plateau too."""
    places, sample = cells.sample(spread(len(cells), 1_000), most_sparse=MANY_VALUES)
    few = places[distinct_values(sample) < MANY_VALUES].tolist()
    words = [place for place in cells.words if place not in cells.texts + pictured]
    # Many few-valued numbers, such as pixels or counts of words, do tell rows apart.
    return cells.without(words + few * (len(few) < MANY_VALUES))


def _points(cells: Cells, images: ImageVectors) -> Array:
    """Return a random projection in which each column, text or image has about the same spread."""
    rng = np.random.default_rng(0)
    points = _projected(cells.numbers, rng, by_column=True)
    # A text or an image says more of a subject than all the columns beside it.
    weight = np.float32(np.sqrt(len(cells.places)))
    for place, column in cells.words.items():
        vectors = images[place](column) if place in images else _word_counts(column)
        points += weight * _projected(vectors, rng, by_column=False)
    return points


def _directions(count: int, rng: np.random.Generator) -> Array:
    if count <= WIDTH:  # a rotation, which distorts nothing
        return np.linalg.qr(rng.standard_normal((WIDTH, count)))[0].T.astype(np.float32)
    return rng.standard_normal((count, WIDTH), dtype=np.float32) / np.float32(np.sqrt(WIDTH))


def _projected(numbers: Any, rng: np.random.Generator, *, by_column: bool) -> Array:
    count, width = numbers.shape
    points = np.zeros((count, WIDTH), dtype=np.float32)
    if sparse.issparse(numbers):
        used = np.unique(numbers.indices)
        points += np.nan_to_num(numbers[:, used] @ _directions(len(used), rng), posinf=0, neginf=0)
    elif width:
        directions = _directions(width, rng)
        sample = np.ma.masked_invalid(numbers[spread(count, 2_000)].astype(np.float64))
        centre, deviation = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
        deviation = np.where(deviation > 0, deviation if by_column else deviation.max(), np.inf)
        for start in range(0, count, step := CHUNK_CELLS // width + 1):
            with np.errstate(invalid="ignore"):
                scaled = ((numbers[start : start + step] - centre) / deviation).clip(-5, 5)
            points[start : start + step] = np.nan_to_num(scaled.astype(np.float32)) @ directions
    if not by_column:
        points /= np.sqrt(points[spread(count, 2_000)].var(axis=0).sum()) or 1
    return points


def _word_counts(column: pd.Series) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    starts = column.astype(object).fillna("").str[:1_000]
    words = HashingVectorizer(n_features=2**15, token_pattern=r"\w{1,8}", alternate_sign=False)
    # A greeting or a signature that many texts have then counts for little.
    return TfidfTransformer().fit_transform(words.transform(starts))


def _nearest(points: Array, probes: IntArray, count: int) -> tuple[FloatArray, IntArray]:
    """Return each probe's ascending distances to its nearest other rows, and those rows."""
    near = nearest(points[probes], points, count + 1)[0]
    itself_last = (near == probes[:, np.newaxis]).argsort(axis=1, kind="stable")
    neighbours = np.take_along_axis(near, itself_last[:, :count], 1)
    # Differences keep the digits of a small distance, which squares lose.
    distances = np.linalg.norm(points[neighbours] - points[probes, np.newaxis], axis=2)
    order = distances.argsort(axis=1)
    return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbours, order, 1)


def _plateau(distances: FloatArray, largest_cluster: float, least_share: float) -> float | None:
    """Return the middle of the flattest stretch of the correlation integral, if it is flat."""
    pairs, outermost = np.sort(distances, axis=None), np.median(distances[:, -1])
    radii = outermost / REACH * np.geomspace(0.02, 1, 80)
    within, beyond = pairs.searchsorted(radii, "right"), pairs.searchsorted(REACH * radii, "right")
    # Each slope is taken at its least favourable, by two errors of a count. A pair may count twice.
    gained, base = beyond - within, np.maximum(within, 1)
    high, low = (
        np.log1p((gained + sign * 2 * np.sqrt(2 * (gained + 1))).clip(min=0) / base) / np.log(REACH)
        for sign in (1, -1)
    )
    steepest = np.maximum.accumulate(low[::-1])[::-1]
    share = np.sort(distances[:, 0]).searchsorted(radii, "right") / len(distances)
    flat = (high < FLAT_SLOPE) & (high < FLAT_SHARE * steepest) & (share >= least_share)
    flat &= share * len(distances) >= FEWEST_CLOSE
    flat &= within / len(distances) < largest_cluster
    if not flat.any():
        return None
    return float(radii[np.where(flat, high, np.inf).argmin()] * np.sqrt(REACH))


def _on_a_lattice(cells: Cells, rows: IntArray, closest: IntArray) -> bool:
    table = cells.sample(np.r_[rows, closest, spread(len(cells), PROBES)], most_sparse=2_000)[1]
    own, other, usual = np.split(table, [len(rows), 2 * len(rows)])
    many_valued = (usual[1:] == usual[:-1]).mean(axis=0) < 1 / MANY_VALUES
    differing, shared = (np.abs(own - other) > 0).sum(axis=1), (own == other)[:, many_valued]
    telling = shared.sum(axis=1) + differing * (differing > 1)
    return bool(np.median(telling) < FEWEST_COLUMNS)


def _share_labels(own: Array, neighbours: Array, close: Array, classes: int) -> bool:
    """Tell whether near copies agree in their labels more than the next rows out do."""
    gaps = neighbours != own[:, None] if classes else np.abs(neighbours - own[:, None])
    count = close.sum(axis=1)
    rows = np.flatnonzero((count > 0) & (count < close.shape[1]))
    ranks = np.arange(close.shape[1]) - count[rows, None]
    inside = gaps[rows].mean(axis=1, where=ranks < 0)
    outside = gaps[rows].mean(axis=1, where=(ranks >= 0) & (ranks < 10))
    lead = LABEL_GAPS * outside - inside
    return len(rows) > 1 and bool(lead.mean() > 2 * lead.std() / np.sqrt(len(rows)))


def _pairs_within(points: Array, radius: float) -> Iterator[IntArray]:
    """Search the leaves of random projection trees (Dasgupta and Freund, 2008)."""
    rng = np.random.default_rng(0)
    for _ in range(TREES if len(points) > TREES * LEAF_ROWS else 1):
        nodes = [np.arange(len(points))]
        while nodes:
            rows = nodes.pop()
            own = points[rows]
            if len(rows) > LEAF_ROWS and len(points) > TREES * LEAF_ROWS:
                a, b = own[rng.choice(len(rows), 2, replace=False)]
                nodes += np.array_split(rows[(own @ (a - b)).argpartition(len(rows) // 2)], 2)
            else:
                own -= own.mean(axis=0)
                close = squared_distances(own, own) <= radius**2
                # Each row's first close one is link enough, and keeps the pairs linear in number.
                first = close.argmax(axis=1)
                linked = np.flatnonzero(close.any(axis=1) & (first != np.arange(len(rows))))
                yield np.array([rows[linked], rows[first[linked]]])
