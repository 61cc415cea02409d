"""The kernel that offers rows to each query's k nearest, and takes their vote."""

import numpy as np

from sureness._core.jit import inner, kernel, pasted
from sureness._core.rows import Array, FloatArray, IntArray

LANES = 32
NARROW = 15  # columns


@pasted
def _narrow_distance(queries: FloatArray, query: int, features: FloatArray, row: int) -> float:
    """Sum a squared distance column by column, to the very bit that NumPy gets that way."""
    total = 0.0
    for column in range(queries.shape[1]):
        difference = queries[query, column] - features[row, column]
        total += difference * difference
    return total


@inner(fastmath={"reassoc"})
def _wide_distance(queries: FloatArray, query: int, features: FloatArray, row: int) -> float:
    total = 0.0
    for column in range(queries.shape[1]):
        difference = queries[query, column] - features[row, column]
        total += difference * difference
    return total


@pasted
def _vote(
    distances: FloatArray, targets: FloatArray, query: int, classify: bool, by_distance: bool
) -> float:
    """Return the neighbours' heaviest class, or their weighted mean."""
    k = distances.shape[1]
    if by_distance and distances[query, 0] == 0.0:
        # Rows at distance zero share all the weight.
        while distances[query, k - 1] > 0.0:
            k -= 1
        by_distance = False
    if not classify:
        total = mass = 0.0
        for one in range(k):
            weight = 1.0 / np.sqrt(distances[query, one]) if by_distance else 1.0
            total += weight * targets[query, one]
            mass += weight
        return total / mass
    winner, most = 0.0, -1.0
    for one in range(k):
        label = targets[query, one]
        if label == winner and one > 0:
            continue
        votes = 0.0
        for other in range(one, k):
            if targets[query, other] == label:
                votes += 1.0 / np.sqrt(distances[query, other]) if by_distance else 1.0
        if votes > most or (votes == most and label < winner):
            winner, most = label, votes
    return winner


@pasted
def _share(
    distances: FloatArray, targets: FloatArray, query: int, by_distance: bool, shares: FloatArray
) -> None:
    """Give each class the weight of its neighbours."""
    for label in range(len(shares)):
        shares[label, query] = 0.0
    for one in range(distances.shape[1]):
        weight = 1.0
        if by_distance and distances[query, 0] == 0.0:
            weight = 1.0 if distances[query, one] == 0.0 else 0.0
        elif by_distance:
            weight = 1.0 / np.sqrt(distances[query, one])
        shares[int(targets[query, one]), query] += weight


@kernel(_nrt=False)
def offer_rows(
    bounds: Array,
    first_query: int,
    queries: FloatArray,
    query_screen: Array,
    features: FloatArray,
    row_targets: FloatArray,
    held: int,
    distances: FloatArray,
    places: IntArray,
    targets: FloatArray,
    sizes: IntArray,
    classify: bool,
    by_distance: bool,
    predictions: FloatArray,
    shares: FloatArray | None,
) -> None:
    """Offer the order's next rows to a tile of queries, predicting at each size that they pass.

    `bounds[i, j]`, plus the query's own norm, is at most the squared distance from query
    `first_query + i` to row `j`.
    """
    count, last = features.shape[0], distances.shape[1] - 1
    first_size = 0
    while first_size < len(sizes) and sizes[first_size] < held:
        first_size += 1
    for line in range(bounds.shape[0]):
        query = first_query + line
        norm = query_screen[query, query_screen.shape[1] - 1]
        limit = np.float32(distances[query, last] * (1 + 2.0**-22) - norm)
        pending, row = first_size, 0
        while True:
            while row + LANES <= count:
                below = 0
                for lane in range(LANES):
                    below |= bounds[line, np.uintp(row + lane)] <= limit
                if below:
                    break
                row += LANES
            while row < count and bounds[line, np.uintp(row)] > limit:
                row += 1
            if pending < len(sizes) and sizes[pending] <= held + row:
                answer = _vote(distances, targets, query, classify, by_distance)
                while pending < len(sizes) and sizes[pending] <= held + row:
                    predictions[pending, query] = answer
                    if shares is not None:
                        _share(distances, targets, query, by_distance, shares[pending])
                    pending += 1
            if row == count:
                break
            if features.shape[1] <= NARROW:
                distance = _narrow_distance(queries, query, features, row)
            else:
                distance = _wide_distance(queries, query, features, row)
            if distance < distances[query, last]:
                slot = last
                while slot > 0 and distance < distances[query, slot - 1]:
                    distances[query, slot] = distances[query, slot - 1]
                    places[query, slot] = places[query, slot - 1]
                    targets[query, slot] = targets[query, slot - 1]
                    slot -= 1
                distances[query, slot] = distance
                places[query, slot] = held + row
                targets[query, slot] = row_targets[row]
                limit = np.float32(distances[query, last] * (1 + 2.0**-22) - norm)
            row += 1
