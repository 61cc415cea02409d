"""`SVC` with a linear or RBF kernel, each size starting from the solution of the one before.

LIBSVM stops within `tol` of the optimum, so a row that close to a boundary is decided by the
solver's route and not by the data. For such rows this path retraces that route or, failing that,
asks scikit-learn, unless the size has too many sure misses for them to matter. Sizes past
`MOST_ROWS` are fitted by scikit-learn and only predicted here.
"""

from itertools import combinations
from typing import Any

import numpy as np

from sureness._core.confidences import Confidences
from sureness._core.rows import FloatArray, IntArray
from sureness._engine.prefix.blocks import (
    ABANDONED,
    ANY_MISSES,
    DOUBTFUL,
    UNFITTABLE,
    Pace,
    miss_limit,
)
from sureness._engine.prefix.dense import DenseSplit
from sureness._engine.prefix.protocol import PathPrefixes
from sureness._engine.prefix.svm_scan import LINEAR, SCALE, gamma_of, rounding_error, scan
from sureness._engine.prefix.svm_solver import CERTAIN, Problem, Solution
from sureness._engine.prefix.svm_votes import UNDECIDED, Machine, Queries, vote
from sureness._engine.scoring import Fits

FIRST_ROWS = 128
MOST_ROWS = 5000  # a 100 MB table of float32 products, and as much again for kernel values
# Decision values that differ by less than this many times `tol` are ranked by LIBSVM's route.
CLEAR_SPREAD = 100


class SupportVectors:
    """The prefix scorer of `SVC`."""

    def __init__(self, split: DenseSplit) -> None:
        self.split = split
        linear, gamma = split.estimator.kernel == "linear", split.estimator.gamma
        self.name = "linear SVM" if linear else "RBF SVM"
        named = {"scale": SCALE, "auto": 1 / split.width}
        self.gamma = LINEAR if linear else float(named.get(gamma, gamma))
        self.costs = float(split.estimator.C) * split.weight
        self.test_reach = _reach(split.test)

    def follow(self, order: IntArray, seed: int) -> "SupportVectorPrefixes":
        return SupportVectorPrefixes(self, order)

    def machine(self, model: Any, rows: IntArray, query_reach: float) -> Machine:
        """Return a model that scikit-learn fitted to these rows, in the form that `vote` takes."""
        classes, present = self.split.classes, model.classes_.tolist()
        sign = -1.0 if len(present) == 2 else 1.0  # scikit-learn flips a two-class model
        ends = np.concatenate([[0], np.cumsum(model.n_support_)])
        pairs = list(combinations(range(classes), 2))
        multipliers = np.zeros((len(pairs), ends[-1]))
        biases = np.array([CERTAIN if first in present else -CERTAIN for first, _ in pairs])
        fitted_pairs = combinations(range(len(present)), 2)
        for (first, second), bias in zip(fitted_pairs, model.intercept_, strict=True):
            pair = pairs.index((present[first], present[second]))
            biases[pair] = sign * bias
            for label, line in ((first, second - 1), (second, first)):
                members = slice(ends[label], ends[label + 1])
                multipliers[pair, members] = sign * model.dual_coef_[line, members]
        vectors = np.ascontiguousarray(model.support_vectors_)
        norms = np.einsum("ij,ij->i", vectors, vectors)
        gamma = float(gamma_of(self.split.features(rows), self.gamma))
        reach = max(query_reach, norms.max())
        doubts = [rounding_error(total, reach, gamma) for total in np.abs(multipliers).sum(axis=1)]
        return vectors, norms, multipliers, biases, np.array(doubts), classes, gamma


class SupportVectorPrefixes(PathPrefixes):
    def __init__(self, scorer: SupportVectors, order: IntArray) -> None:
        super().__init__(scorer.split, order)
        self._scorer = scorer
        self._margins = np.zeros(len(scorer.split.test))
        self._pace = Pace(scorer.split)
        self._refitted: tuple[int, Any] = (0, None)
        self._loaded = self._tabulated = 0
        # Pages that no size reaches are never touched, and so take no memory.
        rows, classes = min(len(order), MOST_ROWS), scorer.split.classes
        self._norms, self._table = np.empty(rows), np.empty((rows, rows), dtype=np.float32)
        self._solution: Solution = (
            np.zeros((classes, rows)),
            np.empty((classes, rows)),
            np.zeros((classes, classes), dtype=np.intp),
            np.zeros((classes, classes)),
            np.empty(rows * rows, dtype=np.float32),
        )

    def on_test(self, sizes: IntArray, allowed_misses: int | None = None) -> Fits:
        split, size = self._scorer.split, int(sizes[0])
        cost = 2000 + size * (size + len(split.test) * (4 + split.width / 8)) / 16
        # The rows that came closest to a miss before are the likeliest to spend the allowance.
        queries = split.test, split.test_truth, self._margins.argsort(), self._margins
        # Only the last size's margins are kept.
        block = sizes[: 1 if split.confident else self._pace.length(cost)]
        allowed = miss_limit(allowed_misses)
        return self._answer(block, queries, self._scorer.test_reach, allowed, split.confident)

    def on_features(self, size: int, queries: FloatArray, confident: bool) -> Fits:
        count = len(queries)
        asked = queries, np.zeros(count, dtype=np.intp), np.arange(count), np.zeros(count)
        return self._answer(np.array([size]), asked, _reach(queries), ANY_MISSES, confident)

    def _answer(
        self, sizes: IntArray, queries: Queries, reach: float, allowed: int, confident: bool
    ) -> Fits:
        answer = self._from_refit if sizes[0] > MOST_ROWS else self._from_scan
        predictions, verdicts = answer(sizes, queries, reach, allowed)
        if verdicts[-1] == DOUBTFUL:
            undecided = predictions[-1] == UNDECIDED
            model = self._refit(int(sizes[len(verdicts) - 1]))
            if model is None:
                verdicts[-1] = UNFITTABLE
            else:
                predictions[-1, undecided] = model.predict(queries[0][undecided])
        fits = Fits(predictions, verdicts != UNFITTABLE, verdicts == ABANDONED)
        if confident:  # of two classes, so a row's margin is its own class's decision value
            features, truth, _, margins = queries
            blurred = np.std(margins * (2 * truth - 1)) < CLEAR_SPREAD * self.split.estimator.tol
            if fits.fitted[0] and (verdicts[0] == DOUBTFUL or blurred):
                decisions = self._refit(int(sizes[0])).decision_function(features)
                margins = decisions * (2 * truth - 1)
            values = np.where(truth == np.arange(2)[:, np.newaxis], margins, 0)[np.newaxis]
            fits.confidences = Confidences(values, self.present(sizes), has_probabilities=False)
        return fits

    def _from_scan(
        self, sizes: IntArray, queries: Queries, reach: float, allowed: int
    ) -> tuple[IntArray, IntArray]:
        scorer = self._scorer
        if sizes[0] > self._loaded:
            self._load(min(max(int(sizes[0]), 2 * self._loaded, FIRST_ROWS), MOST_ROWS))
        sizes = sizes[sizes <= self._loaded]
        predictions = np.empty((len(sizes), len(queries[0])), dtype=np.intp)
        verdicts = np.empty(len(sizes), dtype=np.intp)
        answered = scan(
            self._problem,
            self._solution,
            self._tabulated,
            (scorer.gamma, float(scorer.split.estimator.tol), reach),
            sizes,
            queries,
            allowed,
            predictions,
            verdicts,
        )
        self._tabulated = max(self._tabulated, int(sizes[0]), int(sizes[answered - 1]))
        return predictions[:answered], verdicts[:answered]

    def _from_refit(
        self, sizes: IntArray, queries: Queries, reach: float, allowed: int
    ) -> tuple[IntArray, IntArray]:
        predictions = np.full((1, len(queries[0])), UNDECIDED, dtype=np.intp)
        model = self._refit(int(sizes[0]))
        if model is None:
            return predictions, np.array([UNFITTABLE])
        machine = self._scorer.machine(model, self._order[: sizes[0]], reach)
        doubted = np.zeros(len(machine[3]), dtype=np.intp)
        return predictions, np.array([vote(machine, queries, allowed, predictions[0], doubted)])

    def _refit(self, size: int) -> Any:
        # The audit often asks about the size that the test rows just did.
        if self._refitted[0] != size:
            split, rows = self._scorer.split, self._order[:size]
            if size > MOST_ROWS:
                # LIBSVM takes the rows class by class anyway, and twice as fast if they lie so.
                rows = rows[split.truth[rows].argsort(kind="stable")]
            self._refitted = size, split.refit(rows)
        return self._refitted[1]

    def _load(self, count: int) -> None:
        split, rows = self._scorer.split, self._order[:count]
        loaded = split.features(rows), split.truth[rows], self._scorer.costs[rows]
        self._problem: Problem = (*loaded, self._norms, self._table)
        self._loaded = len(rows)


def _reach(features: FloatArray) -> float:
    return float(np.einsum("ij,ij->i", features, features).max())
