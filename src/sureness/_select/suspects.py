"""Noise (the paper's Definition 10): rows whose labels a model that never saw them contradicts.

Whether the score falls when such a row arrives in a small random subset is further evidence. That
costs fits, so only the most doubted pool rows are tried.

Some models, such as a single tree, are equally sure of everything. So the labels of a suspect's
nearest neighbours have a say in its rank.
"""

import operator
import time
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sureness._core.distances import nearest
from sureness._core.estimators import depends_on_row_order
from sureness._core.metrics import Metric
from sureness._core.problem import Problem
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.caught import caught_warnings
from sureness._engine.engine import Engine
from sureness._engine.fitter import Fitter
from sureness._engine.label_doubt import Margins
from sureness._engine.orders import Order, Orders, dealt_into_folds
from sureness._select.division import Division
from sureness._select.pool_view import PoolView
from sureness._select.result import Suspects
from sureness._select.subset_fitter import SubsetFitter

# Conventions.
FOLDS, NEIGHBOURS, ARRIVALS, BASE_ROWS_PER_CLASS = 5, 10, 4, 5
# These bound the time and the result's size.
MOST_TRAINING_ROWS, MOST_NEIGHBOURING_ROWS, SCORING_ROWS = 10_000, 20_000, 2_000
TRIED_QUICK, TRIED_SLOW = 20, 5
MOST_LISTED = 10_000


class _FoldTask(NamedTuple):
    training: IntArray
    held_out: IntArray
    deadline: float


def cross_examine(
    held_out: Margins,
    fitter: SubsetFitter,
    strata: Array,
    order: Order,
    engine: Engine,
    metric: Metric | None,
) -> float | None:
    """Fill in the pool's margins by cross-validation along a stratified order.

    With a `metric`, return the mean score of the folds that have one.
    """
    fitter.require(FOLDS)
    fold = dealt_into_folds(order, strata, FOLDS)
    tasks = []
    for number in np.unique(fold):
        # Each fold starts elsewhere in the order, so a capped model's rows differ from the last's.
        others = order.rows[fold[order.rows] != number]
        start = number * max(len(others) - MOST_TRAINING_ROWS, 0) // FOLDS
        training = np.union1d(others[start : start + MOST_TRAINING_ROWS], others[:100])
        if depends_on_row_order(fitter.estimator):
            training = others[np.isin(others, training)]
        tasks.append(_FoldTask(training, np.flatnonzero(fold == number), fitter.deadline))
    shared, scores = (fitter.base, fitter.pool, metric), []
    for task, (fits, seen, score) in engine.map("Checking the labels", _examine, shared, tasks):
        held_out.put(task.held_out, seen)
        fitter.fits += fits
        scores += [] if score is None else [score]
    fitter.require(0)
    return fmean(scores) if scores else None


def _examine(
    shared: tuple[Fitter, Rows, Metric | None], fold: _FoldTask
) -> tuple[int, Margins | None, float | None]:
    """Return how many fits were made, and what the fold's model makes of its held-out rows."""
    fitter, pool, metric = shared
    if time.time() > fold.deadline:
        return 0, None, None
    with caught_warnings():  # the search's own fits give the same warnings
        fitted, rows = fitter.fit(pool.take(fold.training)), pool.take(fold.held_out)
        return 1, Margins.of(fitted, rows), None if metric is None else fitted.score(rows, metric)


def find_suspects(
    problem: Problem, division: Division, view: PoolView, rng: np.random.Generator, tried: bool
) -> Suspects:
    """Rank all rows of X. Those outside the pool are judged by the model of the whole pool."""
    held_out = Margins.unknown(problem.rows.truth, problem.rows.classes)
    held_out.put(division.pool, view.held_out)
    outside = np.union1d(division.validation, division.test)
    held_out.put(outside, Margins.of(view.full, problem.rows.take(outside)))
    doubt, suspects = held_out.doubt(), held_out.suspects()
    rows = suspects[:MOST_LISTED]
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
        found=len(suspects),
        unjudged=int(np.count_nonzero(~held_out.judged())),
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


def _dissent(problem: Problem, division: Division, view: PoolView, rows: IntArray) -> FloatArray:
    """Return the share of each row's nearest other pool rows that have another class."""
    if view.pool.classes is None or view.geometry is None or not len(rows):
        return np.full(len(rows), np.nan)
    known = view.order.rows[:MOST_NEIGHBOURING_ROWS]
    points = view.geometry.points(problem.rows.take(rows))
    near = division.pool[known[nearest(points, view.points(known), NEIGHBOURS + 1)[0]]]
    others = near != rows[:, np.newaxis]
    others &= others.cumsum(axis=1) <= NEIGHBOURS
    differ = problem.rows.truth[near] != problem.rows.truth[rows, np.newaxis]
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
