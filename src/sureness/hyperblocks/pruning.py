"""A short rule list, as long as cross-validation finds worth while.

A few hundred rows leave a rule's columns and bounds to chance. So the list also learns from
made-up points near the real ones, which a forest labels (after Bucilă, Caruana and
Niculescu-Mizil, *Model compression*, 2006). Each fold makes its own.
"""

from itertools import islice

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestNeighbors

from sureness._core.rows import BoolArray, FloatArray
from sureness.hyperblocks.bins import Codes
from sureness.hyperblocks.rule_list import Learner, RuleList

FOLDS = 5
USUAL_RULES, MOST_RULES = 6, 20
# Points are made up until there are this many in all, each column from one of these neighbours.
POINTS, NEIGHBOURS = 8000, 30
# A condition must put right this share of the weight.
PRICE = 0.0002
# In cross-validated accuracy: what a rule list must gain to be worth having or to pass the usual
# length, and what its last rules may seem to lose by chance before they are cut.
_WORTH_WHILE, _BY_CHANCE = 0.02, 0.01
# Of all the weight, where points are made up.
REAL_SHARE = 0.1


def pruned_list(codes: Codes, weights: FloatArray, ordered: BoolArray) -> RuleList:
    """Return a list for distinct points, given in an order that doesn't depend on the rows'."""
    weights = weights / weights.sum()
    rng = np.random.default_rng(0)
    order = rng.permutation(len(codes))
    fold = np.empty(len(codes), dtype=np.intp)
    fold[order[np.argsort(weights.argmax(axis=1)[order], kind="stable")]] = (
        np.arange(len(codes)) % FOLDS
    )
    most = max(MOST_RULES, weights.shape[1])
    right = np.zeros(most + 1)
    for held in (fold == number for number in range(FOLDS) if len(codes) >= 2 * FOLDS):
        lists = _lists(codes[~held], weights[~held], ordered, most, rng)
        scores = [
            weights[held][np.arange(held.sum()), one.predict(codes[held])].sum() for one in lists
        ]
        right += np.pad(scores, (0, most + 1 - len(scores)), mode="edge")
    steps = USUAL_RULES
    if right.any():  # else there were too few points to hold any out
        if right[: USUAL_RULES + 1].max() < right.max() - _WORTH_WHILE:
            steps = int((right >= right.max() - _BY_CHANCE / 2).argmax())
        else:
            right = right[: USUAL_RULES + 1]
            # Where a class is rare, a point of accuracy is a large part of all the errors.
            scale = min(1.0, 4 * (1 - right[0]))
            steps = int(np.flatnonzero(right >= right.max() - _BY_CHANCE * scale)[-1])
            steps *= bool(right.max() >= right[0] + _WORTH_WHILE * scale)
    return _lists(codes, weights, ordered, steps, rng)[-1]


def _lists(
    codes: Codes, weights: FloatArray, ordered: BoolArray, steps: int, rng: np.random.Generator
) -> list[RuleList]:
    commonest = int(weights.sum(axis=0).argmax())
    if 2 * FOLDS <= len(codes) < POINTS / 2 and steps:
        made, shares = _made_up(codes, weights, ordered, rng)
        codes = np.vstack([codes, made])
        weights = np.vstack([weights / weights.sum() * REAL_SHARE, shares * (1 - REAL_SHARE)])
    learner = Learner(codes, weights, ordered, PRICE * weights.sum())
    return list(islice(learner.lists(commonest), steps + 1))


def _made_up(
    codes: Codes, weights: FloatArray, ordered: BoolArray, rng: np.random.Generator
) -> tuple[Codes, FloatArray]:
    """Return new points, and their weight in each class, which adds up to 1 over them all."""
    tops = np.maximum(codes.max(axis=0), 1)
    named = [(column, np.unique(codes[:, column])) for column in np.flatnonzero(~ordered)]

    def as_numbers(points: Codes) -> FloatArray:
        flags = [(points[:, [column]] == levels) / 2 for column, levels in named]
        return np.hstack([points[:, ordered] / tops[ordered], *flags])

    real, mass = as_numbers(codes), weights.sum(axis=1)
    count = max(2, min(NEIGHBOURS, len(codes) // 5))
    near = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(real).kneighbors(real)[1]
    centres = rng.choice(len(codes), POINTS - len(codes), p=mass / mass.sum())
    donors = near[centres[:, None], rng.integers(count, size=(len(centres), codes.shape[1]))]
    made = np.take_along_axis(codes, donors, axis=0)
    points, labels = np.nonzero(weights)
    forest = ExtraTreesClassifier(50, random_state=0)
    forest.fit(real[points], labels, weights[points, labels])
    shares = np.zeros((len(made), weights.shape[1]))
    shares[:, forest.classes_] = forest.predict_proba(as_numbers(made))
    return made, shares / len(made)
