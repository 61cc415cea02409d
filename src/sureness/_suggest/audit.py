"""The score on the audit rows, with bounds that hold though the model changes between looks."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from sureness._core.bounds import half_samples, lower_bounds, root_mean_square
from sureness._core.metrics import Metric
from sureness._core.rows import BoolArray, FloatArray, IntArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.target_parts import TargetParts, guess
from sureness.criteria.builtin import Recall

# Half of the risk is spent by this many labels. Any value is valid; this is a usual campaign.
HALF_SPENT = 1_000
HALVES, SLOW_HALVES = 200, 40
# With fewer rows, the error of a score is itself too unsure to stop on. A loss has a longer tail.
FEWEST_ROWS, FEWEST_FOR_A_LOSS = 20, 30
# Bounds that a `Metric` leaves open, since these scores are no shares.
_FLOORS = {"matthews_corrcoef": -1.0, "positive_likelihood_ratio": 0.0}


def risk_of_look(labels: int, risk: float) -> float:
    """Return the share of the risk that the look at this many labels may spend.

    The shares of all counts add up to `risk` (a union bound). A confidence sequence would be
    tighter, but holds only for one fixed model, and every new label may give another.
    """
    return risk * HALF_SPENT / ((labels + HALF_SPENT) * (labels + HALF_SPENT + 1))


@dataclass(frozen=True, eq=False)
class Audit:
    """Arrays are as in `TargetParts`. `met` says that the target holds at the `lowest` values.

    `interval` is None while it is too early for one. `guess` is a constant guess's score.
    """

    rows: int
    values: FloatArray
    errors: FloatArray
    lowest: FloatArray
    interval: tuple[float, float] | None
    met: bool
    guess: float | None

    @property
    def score(self) -> float:
        return float(self.values[-1])


def audited(
    fitted: Fitted, rows: Rows, target: TargetParts, risk: float, rng: np.random.Generator
) -> Audit | None:
    """Bound one model's score, with the `risk` of this look alone.

    Return None where these rows give no score, such as a ROC AUC on one class.
    """
    metric, units = target.metric, np.arange(len(rows))
    answers = HeldOut.of(fitted, rows, metric)
    values = target.values(answers)
    by_class = re.search("balanced|macro", metric.name) is not None
    found = len(np.unique(rows.truth))
    if math.isnan(values[-1]) or (by_class and found < 2):
        return None
    # Allowing for many looks is caution enough for a rare class, whose rows so count only once.
    worth = target.resolution(rows, units, rare_worth=1)
    errors = _standard_errors(target, answers, values, worth, units, rng)
    guessed = guess(rows).score(rows, metric)
    # Either of two parts is two tries at passing.
    risk /= target.criterion._fold(lambda _: 1, max, int.__add__)
    unpaired = np.zeros(len(values), dtype=bool)
    lowest = lower_bounds(values, errors, worth, risk, unpaired)
    highest = 1 - lower_bounds(1 - values, errors, worth, risk, unpaired)
    best = _best_score(metric, rows, values[-1])
    too_early = not worth[-1] and len(rows) < FEWEST_FOR_A_LOSS
    if not worth[-1] and math.isfinite(best):
        loss, guess_loss = max(best - values[-1], 0), 0 if guessed is None else best - guessed
        least, most = _loss_bounds(loss, errors[-1], guess_loss, len(rows), risk)
        lowest[target.is_score], highest[-1] = best - most, best - least
        # Such bounds say neither that the model beats a guess, nor how large its loss is.
        too_early |= most > max(guess_loss, 2 * loss)
    if by_class and rows.classes is not None:
        # A class that no audit row has is left out of the mean, and may score anything.
        seen = found / len(rows.classes)
        lowest[target.is_score] *= seen
        highest[-1] = 1 - seen * (1 - highest[-1])
    sure = np.where(target.numeric, lowest, _holds_in_every_block(target, answers, rows, risk, rng))
    sure[target.is_score & too_early] = -np.inf
    met = len(rows) >= FEWEST_ROWS and bool(target.holds(target.leads(sure, 0)))
    floor = _FLOORS.get(metric.name.partition(" of ")[0], metric.lowest)
    ends = max(float(lowest[-1]), floor), min(float(highest[-1]), best)
    interval = None if too_early or not np.isfinite(ends).all() else ends
    return Audit(len(rows), values, errors, lowest, interval, met, guessed)


def _standard_errors(
    target: TargetParts,
    answers: HeldOut,
    values: FloatArray,
    worth: FloatArray,
    units: IntArray,
    rng: np.random.Generator,
) -> FloatArray:
    """Accuracy and recall are binomial. Other scores' errors come from random halves."""
    binomial = np.array([type(part) is Recall for part in target.parts])
    binomial |= target.is_score & (target.metric.name == "accuracy")
    errors = np.sqrt(np.abs(values * (1 - values)) * worth)
    if (target.numeric & ~binomial).any():
        halves = half_samples(units, HALVES if target.metric.is_quick else SLOW_HALVES, rng)
        resampled = root_mean_square(target.resampled(answers, halves) - values)
        errors = np.where(binomial, errors, resampled)
    return errors


def _best_score(metric: Metric, rows: Rows, score: float) -> float:
    """A user's scorer names no best score, so it is asked about perfect predictions."""
    if math.isinf(metric.highest):
        with suppress(Exception):  # it may want probabilities, or the estimator itself
            if (perfect := float(metric.of_predictions(rows.truth[np.newaxis], rows)[0])) >= score:
                return perfect
    return metric.highest


def _loss_bounds(
    loss: float, error: float, guess_loss: float, rows: int, risk: float
) -> tuple[float, float]:
    """Return Student's bounds on a loss, on the log scale, since a few errors make up most of it.

    However small it is, a share of new rows that the sample missed may be no better than guessed.
    """
    spread = math.exp(min(-stdtrit(max(rows - 1, 1), risk) * error / loss, 50)) if loss else 1.0
    return loss / spread, max(loss * spread, (1 - risk ** (1 / rows)) * guess_loss)


def _holds_in_every_block(
    target: TargetParts, answers: HeldOut, rows: Rows, risk: float, rng: np.random.Generator
) -> BoolArray:
    """A sign test, for parts that give only a verdict: a false one passes about half the blocks."""
    blocks = math.ceil(-math.log2(risk))
    if target.numeric.all() or len(rows) < blocks * FEWEST_ROWS:
        return np.zeros(len(target.parts), dtype=bool)
    disjoint = rng.permutation(len(rows)) % blocks == np.arange(blocks)[:, np.newaxis]
    return (target.resampled(answers, disjoint) == 1).all(axis=0)
