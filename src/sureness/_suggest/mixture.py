"""A machine's labels, corrected by where their rows lie.

Each class is a ball around its centre, and the machine confuses classes at rates of its own. EM
finds both (Lawrence and Schölkopf, 2001). A model that is fitted on the labels as they are learns a
steady confusion as readily as the truth, but such rows still lie nearer to their own class.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from sureness._core.rows import Array, IntArray
from sureness._suggest.machine import NONE

# Tuned with `python -m benchmarks.machine_labels --tuning`. Classes are no balls, so further steps,
# or distances that count in full, would lead the centres away from the labels.
STEPS, TEMPERING = 5, 0.7
# A person's label counts as so many of the machine's.
PERSON_WEIGHT = 10
# The prior of the rates: this share of a class's rows as right, and so many for each confusion.
RIGHT_PRIOR, WRONG_PRIOR = 0.2, 0.02
# Conventions: the sharpness is fitted on so many rows, as if the machine were right so often.
MOST_SCALED, USUAL_ACCURACY = 2_000, 0.8


class Placed(NamedTuple):
    """Rows as `points`, with their `folds` and the `machine`'s class or `NONE`."""

    points: Array
    folds: IntArray
    machine: IntArray


class Mixture(NamedTuple):
    """Each fold has `centres` from the others' rows. `rates` are of the said by the true class."""

    centres: Array
    sharpness: float
    rates: Array

    @classmethod
    def of(cls, rows: Placed, people: IntArray, classes: int, folds: int) -> Self:
        one_hot = np.eye(classes + 1, classes, dtype=np.float32)  # no class is a line of zeros
        is_told = (people != NONE)[:, np.newaxis]
        told, said = one_hot[people], one_hot[rows.machine]
        shares, weights = np.where(is_told, told, said), np.where(is_told, PERSON_WEIGHT, 1)
        prior = WRONG_PRIOR + RIGHT_PRIOR * len(people) / classes * one_hot[:-1]
        for step in range(STEPS):
            centres = _centres(rows, shares * weights.astype(np.float32), folds)
            nearness = _nearness(rows, centres)
            if not step:
                sharpness = _sharpness(nearness[:MOST_SCALED], rows.machine[:MOST_SCALED])
            by_place = softmax(sharpness * nearness, axis=1)
            # The first shares are the machine's own labels, which would show no confusion.
            rates = (shares if step else np.where(is_told, told, by_place)).T @ said + prior
            rates /= rates.sum(axis=1, keepdims=True)
            shares = np.where(is_told, told, _posterior(by_place, rates, rows.machine))
        return cls(centres, sharpness, rates)

    def chances(self, rows: Placed) -> Array:
        by_place = softmax(self.sharpness * _nearness(rows, self.centres), axis=1)
        return _posterior(by_place, self.rates, rows.machine)


def _centres(rows: Placed, shares: Array, folds: int) -> Array:
    """A class without rows lies at the origin, which is the centre of all."""
    members = [rows.folds == fold for fold in range(folds)]
    sums = np.array([shares[own].T @ rows.points[own] for own in members])
    sizes = np.array([shares[own].sum(axis=0) for own in members])
    return (sums.sum(axis=0) - sums) / (sizes.sum(axis=0) - sizes + 1e-3)[..., np.newaxis]


def _nearness(rows: Placed, centres: Array) -> Array:
    """Return minus half the squared distances, but for a constant of each row."""
    found = np.empty((len(rows.points), centres.shape[1]), np.float32)
    for fold, own in enumerate(centres):
        found[rows.folds == fold] = rows.points[rows.folds == fold] @ own.T - (own**2).sum(1) / 2
    return found


def _sharpness(nearness: Array, machine: IntArray) -> float:
    """Return the factor of nearness that makes the machine's labels likeliest, tempered."""
    classes, scale = nearness.shape[1], float(nearness.std(axis=1).mean()) or 1
    nearness, machine = nearness[machine != NONE] / scale, machine[machine != NONE]

    def surprise(power: float) -> float:
        own = softmax(np.exp(power) * nearness, axis=1)[np.arange(len(machine)), machine]
        return float(-np.log(USUAL_ACCURACY * own + (1 - USUAL_ACCURACY) / classes).sum())

    best = minimize_scalar(surprise, bounds=(-2, 4), options={"xatol": 0.05}).x
    return float(TEMPERING * np.exp(best) / scale)


def _posterior(by_place: Array, rates: Array, machine: IntArray) -> Array:
    joint = by_place * np.where(machine[:, np.newaxis] == NONE, 1, rates.T[machine])
    return joint / joint.sum(axis=1, keepdims=True)
