"""Noise (the paper's Definition 10): rows whose labels look wrong, on two kinds of evidence.

A model that never saw the row contradicts it; or the score falls each time that the row arrives in
a small random subset. The second costs fits, so only the most doubted pool rows are tried.

Some models, such as a single tree, are equally sure of everything. So the labels of a suspect's
nearest neighbours have a say in its rank.
"""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from sureness._core.problem import Problem
from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.orders import Orders
from sureness._select.confidence import confidence
from sureness._select.division import Division
from sureness._select.held_out import HeldOutMargins
from sureness._select.pool_view import PoolView
from sureness._select.result import Suspects

MOST_LISTED = 10_000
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
    doubt, contradicted = held_out.doubt(), held_out.contradicted()
    arrivals, drops = np.zeros((2, len(doubt)), dtype=np.intp)
    if tried:
        arrivals[division.pool], drops[division.pool] = _arrivals(view, doubt[division.pool], rng)
    found = np.flatnonzero((contradicted | (drops == ARRIVALS)) & ~np.isnan(doubt))
    rows = found[np.argsort(-doubt[found], kind="stable")[:MOST_LISTED]]
    dissent = _dissent(problem, division, view, rows)
    # Both span 2: a lead in probability from -1 to 1, and twice a share.
    suspicion = np.minimum(doubt[rows], 1) + 2 * np.nan_to_num(dissent)
    ranking = np.lexsort((-drops[rows], -doubt[rows], -suspicion, ~contradicted[rows]))
    rows = rows[ranking]
    return Suspects(
        found=len(found),
        positions=rows,
        names=problem.row_names(rows),
        labels=spelled(problem.rows.truth[rows], problem.rows.classes),
        predicted=spelled(held_out.predictions[rows], problem.rows.classes),
        doubt=doubt[rows],
        contradicted=contradicted[rows],
        dissent=dissent[ranking],
        arrivals=arrivals[rows],
        drops=drops[rows],
    )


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


def _arrivals(view: PoolView, doubt: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return how often each pool row arrived, and how often the score on other rows then fell."""
    pool, fitter = view.pool, view.fitter
    counts = np.zeros((2, len(pool)), dtype=np.intp)
    most = min(TRIED_QUICK if view.quick else TRIED_SLOW, len(pool) // 10)
    tried = np.argsort(-doubt, kind="stable")[:most]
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


def spelled(values: Array, classes: Array | None) -> tuple[str, ...]:
    if classes is not None:
        return tuple(str(classes[code]) if code >= 0 else "(unknown)" for code in values)
    return tuple(" ".join(f"{number:.6g}" for number in np.ravel(value)) for value in values)
