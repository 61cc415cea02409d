"""The one strategy: cover the rows, weighted by doubt, and more sharply as the labels grow."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from sureness._core.confidences import class_scores
from sureness._core.containers import length
from sureness._core.rows import Array, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted, Fitter
from sureness._engine.geometry import Geometry, geometry_of
from sureness._suggest.coverage import covering_rows

# Conventions, which bound the work of a round.
MOST_SCORED, MOST_COVERED, MOST_FITTED = 200_000, 12_000, 5_000
# Margins with fewer values than this, such as a tree's, leave too many rows tied, and a committee
# of bootstrap models ranks them instead. Both are conventions.
FEWEST_VALUES, COMMITTEE = 12, 7
# The others were tuned on the sets `TUNING` of `benchmarks/suggest_sets.py`.
# The weight falls by a factor of e over this many batches of the most doubtful rows at least,
SHARPEST = 2.0
# and over all rows with this many labels a class, narrowing by this power of further labels.
EARLY_LABELS, POWER = 5.0, 2.0
# A number has no border between classes to narrow to, so its share of the rows stays.
REGRESSION_SHARE = 0.2


def unlabelled(X: Any, positions: IntArray) -> Rows:
    blank = np.zeros(len(positions))
    return Rows(X, blank, blank, None, positions=positions)


def predictions(fitted: Fitted, rows: Rows) -> Array:
    return np.ravel(fitted.model.predict(fitted.prepared(rows).X))


def chosen_rows(
    X: Any,
    candidates: IntArray,
    asked: IntArray,
    count: int,
    fitter: Fitter,
    trained: tuple[Fitted, Rows] | None,
    rng: np.random.Generator,
) -> IntArray:
    """Return `count` of the candidates. `asked` are the rows that have a label, or soon will."""
    if not 0 < count < len(candidates):
        return candidates[: max(count, 0)]
    candidates = rng.permutation(candidates)[: max(MOST_SCORED, count)]
    weights = np.ones(len(candidates))
    if trained is not None:
        fitted, train = trained
        doubt = _doubts(fitter, fitted, train, unlabelled(X, candidates), rng)
        a_class = None if train.classes is None else len(train) / len(train.classes)
        weights = _weights(doubt, a_class, count)
    model = None if trained is None else trained[0]
    return _covering(X, candidates, weights, asked, count, fitter, model, rng)


def rows_by_doubt(
    X: Any,
    candidates: IntArray,
    doubts: FloatArray,
    labels_a_class: float,
    asked: IntArray,
    count: int,
    fitter: Fitter,
    rng: np.random.Generator,
) -> IntArray:
    """Choose as `chosen_rows` does, by doubts that are given."""
    if not 0 < count < len(candidates):
        return candidates[: max(count, 0)]
    weights = _weights(doubts, max(labels_a_class, 1e-3), count)
    return _covering(X, candidates, weights, asked, count, fitter, None, rng)


def _covering(
    X: Any,
    candidates: IntArray,
    weights: FloatArray,
    asked: IntArray,
    count: int,
    fitter: Fitter,
    fitted: Fitted | None,
    rng: np.random.Generator,
) -> IntArray:
    # A sample by weight stands in for the many: each kept row then counts for those left out.
    chances = _inclusion(weights, max(MOST_COVERED, 2 * count))
    kept = np.flatnonzero(rng.random(len(chances)) < chances)
    geometry = geometry_for(X, fitter, fitted)
    if geometry is None or len(kept) < count:
        return candidates[np.argsort(-weights, kind="stable")[:count]]
    points, known = (geometry.points(unlabelled(X, rows)) for rows in (candidates[kept], asked))
    return candidates[kept][covering_rows(points, weights[kept] / chances[kept], known, count)]


def _doubts(
    fitter: Fitter, fitted: Fitted, train: Rows, rows: Rows, rng: np.random.Generator
) -> FloatArray:
    """Return a number for each row that is higher where the model is less sure."""
    margins = margins_of(fitted, rows)
    if margins is not None and len(np.unique(margins)) >= min(FEWEST_VALUES, len(rows) / 2):
        return -margins
    # Models of resampled labels disagree where the labels leave the answer open.
    members = [
        fitter.fit(train.take(rng.integers(len(train), size=len(train)))) for _ in range(COMMITTEE)
    ]
    answers = [predictions(member, rows) for member in (fitted, *members) if member.error is None]
    if train.classes is None:
        return np.std(answers, axis=0)
    dissent = np.mean(np.array(answers) != answers[0], axis=0)
    return dissent if margins is None else dissent + rankdata(-margins) / len(rows) / 2


def margins_of(fitted: Fitted, rows: Rows) -> FloatArray | None:
    """Return the lead of each row's best class over its second."""
    values = class_scores(fitted.model, fitted.prepared(rows).X)
    if values is None or values.shape[1] < 2:
        return None
    best = np.partition(np.nan_to_num(values.astype(float)), -2, axis=1)
    return best[:, -1] - best[:, -2]


def _weights(doubt: FloatArray, labels_a_class: float | None, count: int) -> FloatArray:
    """Go by the rank of a row's doubt, which means the same for every kind of model."""
    share = REGRESSION_SHARE if labels_a_class is None else (EARLY_LABELS / labels_a_class) ** POWER
    return np.exp(-rankdata(-doubt) / max(share * len(doubt), SHARPEST * count))


def _inclusion(weights: FloatArray, most: int) -> FloatArray:
    """Return chances, in proportion to the weights up to 1, that add up to about `most`."""
    weights = np.where(weights > 0.01 * weights.max(), weights, 0)
    if np.count_nonzero(weights) <= most:
        return np.sign(weights)
    factor = most / weights.sum()
    for _ in range(10):
        factor *= most / np.minimum(factor * weights, 1).sum()
    return np.minimum(factor * weights, 1)


def geometry_for(X: Any, fitter: Fitter, fitted: Fitted | None = None) -> Geometry | None:
    """Return the rows as the model's last step sees them, with its steps fitted without labels."""
    rows = length(X)
    sample = unlabelled(X, np.linspace(0, rows - 1, min(rows, MOST_FITTED)).astype(np.intp))
    with suppress(Exception):  # a step may need the labels
        model, transformer, features = clone(fitter.estimator), None, sample.X
        if fitter.preprocess is not None:
            transformer = clone(fitter.preprocess)
            features = transformer.fit_transform(features)
        if isinstance(model, Pipeline) and len(model) > 1:
            model = Pipeline([*model[:-1].fit(features).steps, model.steps[-1]])
        if (geometry := geometry_of(Fitted(model, transformer), sample, fitter.seed)) is not None:
            return geometry
    return geometry_of(fitted or Fitted(), sample, fitter.seed)
