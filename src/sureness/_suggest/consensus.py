"""How far to trust each labeller, and so each answer, on rows that several have answered.

Functions of arrays. They see no features and no model, so their labels may score any model.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from sureness._core.rows import Array, FloatArray, IntArray
from sureness._engine.label_doubt import MEDIAN_ERROR_PER_SD, OUTLYING_ERROR

# Tuned with `benchmarks.labellers --tuning`; the optimum is flat. As if by so many answers, a
# labeller's confusions of one class shrink to the team's, at their own accuracy; that accuracy to
# the team's; and, by so many a class, the team's confusions and the classes' shares to even ones.
OWN_PRIOR, ACCURACY_PRIOR, CONFUSION_PRIOR, SHARE_PRIOR = 50, 20, 2, 3
# Tuned likewise: answers are tied if their log odds differ by less than this, plus what a few rows
# leave open. A convention: so are numbers whose weights differ by this share.
TIE, MEDIAN_TIE = 0.02, 0.1
# Conventions: a team's accuracy before any answer, and when the iteration stops.
USUAL_ACCURACY, MOST_STEPS, TOLERANCE = 0.85, 50, 1e-3
# A convention: a row's truth is one of its answers, one of so many commonest classes, or "another".
COMMON_CLASSES = 5


class Votes(NamedTuple):
    """Answers by ascending `rows`, each row's in the order they came. All are numbered from 0."""

    rows: IntArray
    labellers: IntArray
    answers: Array

    def pairs(self) -> tuple[IntArray, IntArray]:
        """Return the places of every two answers to one row, in both orders."""
        first, second = _within_rows(self.rows, self.rows)
        return first[first != second], second[first != second]

    def earliest(self, marked: Array) -> IntArray:
        """Return the place of each row's first marked answer."""
        at = np.flatnonzero(marked)
        return at[np.unique(self.rows[at], return_index=True)[1]]


class Weighed(NamedTuple):
    """The place of each row's `chosen` answer, its `doubt`, and its `lead` over the best rival.

    Each labeller's `skill` is an accuracy or, for numbers, the standard deviation of their errors.
    `chances` are those that each answer is right or, for numbers, its weight.
    """

    chosen: IntArray
    doubt: FloatArray
    lead: FloatArray
    skill: FloatArray
    chances: FloatArray


def dawid_skene(votes: Votes, truths: IntArray, lone: IntArray, labellers: int) -> Weighed:
    """Weigh classes by Dawid and Skene's (1979) confusion matrices, under hierarchical priors.

    `truths` are the rows' known classes, or -1. `lone` counts each class among the rows that have
    one answer. No answer vouches for itself: its own count is left out of its confusion matrix, as
    in collapsed variational Bayes (CVB0; Asuncion and others, 2009). Of tied answers the
    commonest is chosen, and then the first.
    """
    rows, who, said = votes
    size, classes = len(truths), len(lone)
    common = np.argsort(-np.bincount(said, minlength=classes), kind="stable")[:COMMON_CLASSES]
    known = np.flatnonzero(truths >= 0)
    own = rows * classes + said
    usual = (np.arange(size)[:, np.newaxis] * classes + common).ravel()
    keys = np.unique(np.concatenate([own, usual, known * classes + truths[known]]))
    row_of, class_of = np.divmod(keys, classes)
    own = keys.searchsorted(own)
    ruled_out = np.where((truths[row_of] >= 0) & (truths[row_of] != class_of), -np.inf, 0)
    has_others = (np.bincount(row_of) < classes) & (truths < 0)

    # One term for each answer under each candidate class of its row.
    vote, candidate = _within_rows(rows, row_of)
    by, truth, answer = who[vote], class_of[candidate], said[vote]
    is_right, rivals = truth == answer, max(classes - 1, 1)
    line, slip = pd.factorize(by * classes + truth)[0], pd.factorize(truth * classes + answer)[0]
    cell = pd.factorize(line * classes + answer)[0]
    answered, starts = np.bincount(who, minlength=labellers), row_of.searchsorted(np.arange(size))

    chances = np.bincount(own, minlength=len(keys)) / np.bincount(rows)[row_of]
    for _ in range(MOST_STEPS):
        right = np.bincount(who, chances[own], labellers)
        team = (right.sum() + ACCURACY_PRIOR * USUAL_ACCURACY) / (len(who) + ACCURACY_PRIOR)
        accuracy = (right + ACCURACY_PRIOR * team) / (answered + ACCURACY_PRIOR)
        shares = lone + np.bincount(class_of, chances, classes) + SHARE_PRIOR
        shares /= shares.sum()
        weights = chances[candidate]
        wrong = weights * ~is_right
        slips = _others(slip, wrong) + CONFUSION_PRIOR
        slips /= _others(truth, wrong) + CONFUSION_PRIOR * rivals
        expected = np.where(is_right, accuracy[by], (1 - accuracy[by]) * slips)
        terms = _others(cell, weights) + OWN_PRIOR * expected
        terms /= _others(line, weights) + OWN_PRIOR
        odds = np.bincount(candidate, np.log(terms)) + np.log(shares[class_of]) + ruled_out
        rest = np.log((1 - np.bincount(row_of, shares[class_of])).clip(min=1e-12))
        rest += np.bincount(rows, np.log((1 - accuracy[who]) / rivals))
        rest[~has_others] = -np.inf
        total = np.logaddexp(np.logaddexp.reduceat(odds, starts), rest)
        # Damping keeps rows that sway each other from swinging together.
        step = np.exp(odds - total[row_of]) - chances
        chances = chances + 0.7 * step
        if np.abs(step).max() < TOLERANCE:
            break
    chances, best = np.exp(odds - total[row_of]), _row_maxima(rows, odds[own])
    backers = np.bincount(own)[own] * (odds[own] >= best[rows] - TIE - 1 / np.sqrt(size))
    chosen = votes.earliest(backers == _row_maxima(rows, backers)[rows])
    of_answers = chances[own]
    sure, chances[own[chosen]] = chances[own[chosen]], 0
    return Weighed(chosen, 1 - sure, sure - _row_maxima(row_of, chances), accuracy, of_answers)


def weighted_median(votes: Votes, labellers: int) -> Weighed:
    """Weigh numbers by each labeller's precision. Unlike a mean, a slipped digit doesn't move it.

    The variance of two labellers' difference is the sum of their own (Grubbs, 1948). A row's doubt
    is the weight of the other answers, in full where they are outliers.
    """
    rows, who, said = votes
    first, second = votes.pairs()
    gaps = np.abs(said[first] - said[second])
    if not (scale := np.median(gaps) / MEDIAN_ERROR_PER_SD or gaps.mean() / 10):
        no_doubt = np.zeros(rows[-1] + 1)
        return Weighed(
            votes.earliest(rows >= 0),
            no_doubt,
            1 - no_doubt,
            np.zeros(labellers),
            1 / np.bincount(rows)[rows],
        )
    squares = np.minimum(gaps / scale, OUTLYING_ERROR) ** 2
    met = np.zeros((labellers, labellers))
    np.add.at(met, (who[first], who[second]), 1)
    normal = met + np.diag(met.sum(axis=1) + ACCURACY_PRIOR)
    sums = np.bincount(who[first], squares, labellers) + ACCURACY_PRIOR * squares.mean() / 2
    variances = nnls(normal, sums)[0].clip(min=squares.mean() / 50)
    weights = 1 / variances[who]
    weights /= np.bincount(rows, weights)[rows]
    # An answer is a median unless clearly more weight lies on one side of it than elsewhere.
    sides = (said[second] < said[first], said[second] > said[first])
    heavier = np.maximum(*(np.bincount(first, weights[second] * side) for side in sides))
    chosen = votes.earliest(heavier <= (1 + MEDIAN_TIE) / 2)
    distances = np.abs(said - said[chosen][rows]) / (OUTLYING_ERROR * scale)
    doubt = np.bincount(rows, weights * distances.clip(max=1) ** 2).astype(float)
    lead = 1 - 2 * np.bincount(rows, weights * (distances > 1)).astype(float)
    return Weighed(chosen, doubt, lead, scale * np.sqrt(variances), weights)


def _within_rows(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
    """Join two ascending arrays of rows: return the places of all pairs of one row."""
    starts, counts = right.searchsorted(left), np.bincount(right)[left]
    places = np.repeat(np.arange(len(left)), counts)
    return places, np.arange(len(places)) - (counts.cumsum() - counts - starts)[places]


def _others(groups: IntArray, weights: FloatArray) -> FloatArray:
    """Return the weight of the others in each one's group."""
    return (np.bincount(groups, weights)[groups] - weights).clip(min=0)


def _row_maxima(rows: IntArray, values: Array) -> FloatArray:
    return np.maximum.reduceat(values, np.flatnonzero(np.diff(rows, prepend=-1)))
