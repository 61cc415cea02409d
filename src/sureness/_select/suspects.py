"""Noise (the paper's Definition 10): rows whose labels a model that never saw them contradicts.

Whether the score falls when such a row arrives in a small random subset is further evidence. That
costs fits, so only the most doubted pool rows are tried.

Some models, such as a single tree, are equally sure of everything. So the labels of a suspect's
nearest neighbours have a say in its rank.
"""

import operator

import numpy as np
from sklearn.neighbors import NearestNeighbors

from sureness._core.problem import Problem
from sureness._core.rows import Array, BoolArray, FloatArray, IntArray
from sureness._engine.orders import Orders
from sureness._select.confidence import confidence
from sureness._select.division import Division
from sureness._select.held_out import HeldOutMargins
from sureness._select.pool_view import PoolView
from sureness._select.result import Suspects

MOST_LISTED = 10_000
# A model must get this many unseen rows of a class right before its word against one counts.
RECOGNISED_ROWS = 3
ARRIVALS = 4
TRIED_QUICK, TRIED_SLOW = 20, 5
BASE_ROWS_PER_CLASS = 5
SCORING_ROWS = 2_000
NEIGHBOURS = 10
MOST_NEIGHBOURING_ROWS = 20_000


def find_suspects(
    problem: Problem,
    division: Division,
    view: PoolView,
    rng: np.random.Generator,
    tried: bool,
) -> Suspects:
    """Rank all rows of X. Those outside the pool are judged by the model of the whole pool."""
    held_out = HeldOutMargins.unknown(problem.rows)
    held_out.predictions[division.pool] = view.held_out.predictions
    held_out.margins[division.pool] = view.held_out.margins
    outside = np.union1d(division.validation, division.test)
    held_out.learn(outside, confidence(view.full, problem.rows.take(outside)))
    doubt, judged = held_out.doubt(), _judged(held_out)
    found = np.flatnonzero(held_out.contradicted() & judged)
    rows = found[np.argsort(-doubt[found], kind="stable")[:MOST_LISTED]]
    arrivals, drops = np.zeros((2, len(doubt)), dtype=np.intp)
    if tried:
        in_pool = np.searchsorted(division.pool, rows[np.isin(rows, division.pool)])
        arrivals[division.pool], drops[division.pool] = _arrivals(view, in_pool, rng)
    dissent = _dissent(problem, division, view, rows)
    # Both span 2: a lead in probability from -1 to 1, and twice a share.
    suspicion = np.minimum(doubt[rows], 1) + 2 * np.nan_to_num(dissent)
    ranking = np.lexsort((-drops[rows], -doubt[rows], -suspicion))
    rows = rows[ranking]
    labels, predicted = _spelled_apart(
        problem.rows.truth[rows], held_out.predictions[rows], problem.rows.classes
    )
    return Suspects(
        found=len(found),
        unjudged=int(np.count_nonzero(~judged)),
        positions=rows,
        names=problem.row_names(rows),
        labels=labels,
        predicted=predicted,
        doubt=doubt[rows],
        contradicted=np.ones(len(rows), dtype=bool),
        dissent=dissent[ranking],
        arrivals=arrivals[rows],
        drops=drops[rows],
    )


def _judged(held_out: HeldOutMargins) -> BoolArray:
    """Return the rows with a held-out prediction, less those of a class that was not learned."""
    rows, seen = held_out.rows, ~np.isnan(held_out.margins)
    if rows.classes is None:
        return seen
    recognised = np.bincount(rows.truth, seen & ~held_out.contradicted())
    return seen & (recognised >= RECOGNISED_ROWS)[rows.truth]


def _dissent(problem: Problem, division: Division, view: PoolView, rows: IntArray) -> FloatArray:
    """Return the share of each row's nearest other pool rows that have another class."""
    if view.pool.classes is None or view.geometry is None or not len(rows):
        return np.full(len(rows), np.nan)
    known = view.order.rows[:MOST_NEIGHBOURING_ROWS]
    points = view.geometry.points(problem.rows.take(rows))
    index = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, len(known)), algorithm="brute")
    nearest = division.pool[known[index.fit(view.points(known)).kneighbors(points)[1]]]
    others = nearest != rows[:, np.newaxis]
    others &= others.cumsum(axis=1) <= NEIGHBOURS
    differ = problem.rows.truth[nearest] != problem.rows.truth[rows, np.newaxis]
    return (differ & others).sum(axis=1) / others.sum(axis=1)


def _arrivals(view: PoolView, doubted: IntArray, rng: np.random.Generator) -> IntArray:
    """Return how often each pool row arrived, and how often the score on other rows then fell."""
    pool, fitter = view.pool, view.fitter
    counts = np.zeros((2, len(pool)), dtype=np.intp)
    most = min(TRIED_QUICK if view.quick else TRIED_SLOW, len(pool) // 10, len(doubted))
    tried = doubted[:most]
    orders = Orders(view.strata, None, "stratified", rng)
    size = min(BASE_ROWS_PER_CLASS * max(len(view.members), 4), len(pool) // 2)
    with fitter.at_most(1.0):
        for _ in range(ARRIVALS if most else 0):
            order = orders.draw(rng).rows[: size + most + SCORING_ROWS]
            order = order[~np.isin(order, tried)]
            base, others = np.sort(order[:size]), pool.take(order[size:])
            before = fitter.fit(base).score(others, view.metric)
            for row in tried if before is not None else ():
                after = fitter.fit(np.union1d(base, [row])).score(others, view.metric)
                if before is not None and after is not None:
                    counts[:, row] += 1, after < before
    return counts


def _spelled_apart(
    labels: Array, predictions: Array, classes: Array | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Spell both, with as many digits as it takes for each label to differ from its prediction."""
    for digits in (6, 9, 12, 17):
        given, likely = spelled(labels, classes, digits), spelled(predictions, classes, digits)
        if all(map(operator.ne, given, likely)):
            break
    return given, likely


def spelled(values: Array, classes: Array | None, digits: int = 6) -> tuple[str, ...]:
    if classes is not None:
        return tuple(str(classes[code]) if code >= 0 else "(unknown)" for code in values)
    return tuple(" ".join(f"{number:.{digits}g}" for number in np.ravel(value)) for value in values)
