"""The error of a held-out score, its interval, and whether a target is surely met or missed.

Errors come from half-samples of the units, or for plain counts of hits from the binomial, or in a
stratified sample from influence values. The bound then goes by the kind of value:

    plain hits                         Clopper and Pearson's
    another share, such as an AUC      Korn and Graubard's
    a score with a best value, as R²   Student's, on the logarithm of the loss
    the lead over another model        Student's, paired
    any other number                   Student's
    a criterion's own verdict          a sign test on disjoint blocks
"""

import math
import operator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sureness._core import bounds
from sureness._core.metrics import CALIBRATION_SLOPE, Metric
from sureness._core.rows import FloatArray, IntArray, Rows
from sureness._engine.held_out import HeldOut
from sureness._engine.strata import StratifiedSample, influence_values
from sureness._engine.target_parts import TargetParts, guess
from sureness.criteria.base import Criterion
from sureness.criteria.builtin import Margin, Recall, Score
from sureness.criteria.named import NamedBound

# An error from so many halves is off by 5%, or by 7% where each takes a call of a scorer.
HALVES, SLOW_HALVES = 200, 100
# Conventions: with fewer rows, the error is itself too unsure to act on. A loss has a longer tail.
FEWEST_ROWS, FEWEST_FOR_A_LOSS = 20, 30
FEWEST_UNITS = bounds.sign_test_size(risk=0.05)
# The least values that a `Metric` leaves open, since these scores are no shares.
_FLOORS = {"matthews_corrcoef": -1.0, "positive_likelihood_ratio": 0.0}


@dataclass(frozen=True, eq=False)
class ScoreBounds:
    """Arrays have a place for each part of the target and a last for the score, as `TargetParts`.

    Attributes
    ----------
    rows, guess
        How many rows there are, and what a constant guess scores on them.
    values, errors, lowest, highest
        A relative part's error and bounds are those of its lead, added to the reference's score.
    interval
        The score's bounds, or None where the rows show no error, as a single group doesn't.
    holds, met, missed
        Whether the target holds at the values; even at the lowest; not even at the highest.
    too_early
        The score is a loss of which the rows show too little, and so meets no threshold.
    variances, unseen
        Of a stratified sample: each value's variance within each stratum, and the influence of an
        error that no stratum has shown.
    """

    rows: int
    guess: float | None
    values: FloatArray
    errors: FloatArray
    lowest: FloatArray
    highest: FloatArray
    interval: tuple[float, float] | None
    holds: bool
    met: bool
    missed: bool
    too_early: bool
    variances: FloatArray | None = None
    unseen: FloatArray | None = None

    @property
    def score(self) -> float:
        return float(self.values[-1])


def effective_units(rows: Rows, units: IntArray) -> float:
    """Return how many units of equal weight would tell as much."""
    return bounds.kish_count(np.bincount(units, rows.weight))


def averages_classes(metric: Metric) -> bool:
    return "balanced" in metric.name or "macro" in metric.name


def bound_score(
    held_out: HeldOut,
    target: TargetParts,
    risk: float,
    rng: np.random.Generator,
    reference: HeldOut | None = None,
    sample: StratifiedSample | None = None,
) -> ScoreBounds | None:
    """Bound one model's true score, or return None where these rows give it none.

    Each of `met`, `missed` and the interval's two ends is wrong with at most about `risk`, which is
    under a half. That holds for one look at rows that had no part in choosing the model. A relative
    target is measured from `reference`, another model's outputs on the same rows. Rows that are a
    stratified `sample` have its weights.
    """
    base = None if reference is None else reference.score
    values = target.values(held_out, base)
    if math.isnan(values[-1]):
        return None
    rows, criterion, origin = held_out.rows, target.criterion, math.nan if base is None else base
    units = effective_units(rows, held_out.units)
    if sample is None:
        errors, variances = _standard_errors(held_out, target, values, reference, rng), None
    else:
        influence = influence_values(held_out, target)
        if reference is not None:
            influence[:, target.relative] -= influence_values(reference, target)[:, -1:]
        errors, variances = sample.standard_errors(influence), sample.variances(influence)
    # Either of two parts is two tries at meeting the target, and both are two at missing it.
    low_risk = risk / criterion._fold(lambda _: 1, max, operator.add)
    high_risk = risk / criterion._fold(lambda _: 1, operator.add, max)
    lowest, highest = _sign_test(held_out, target, base, min(low_risk, high_risk), rng)
    unseen = np.zeros(len(values))
    for place in np.flatnonzero(target.numeric[:-1]):
        value = _Value(held_out, target.parts[place], values[place], errors[place], units, sample)
        unseen[place] = value.unseen
        if target.relative[place] and reference is held_out:  # it can't fall behind itself
            lowest[place] = highest[place] = values[place]
        else:
            lowest[place] = -math.inf if value.too_early(low_risk) else value.ends(low_risk)[0]
            highest[place] = value.ends(high_risk)[1]
    score = _Value(held_out, target.parts[-1], values[-1], errors[-1], units, sample)
    lowest[-1], highest[-1] = ends = score.ends(risk)
    unseen[-1] = score.unseen

    def holds(at: FloatArray) -> bool:
        return bool(target.holds(target.leads(at, origin)))

    enough = round(units) >= FEWEST_UNITS
    return ScoreBounds(
        rows=len(rows),
        guess=guess(rows).score(rows, target.metric),
        values=values,
        errors=errors,
        lowest=lowest,
        highest=highest,
        interval=ends if round(units) > 1 and np.isfinite(ends).all() else None,
        holds=holds(values),
        met=enough and len(rows) >= FEWEST_ROWS and holds(lowest),
        missed=enough and (base is not None or not target.relative.any()) and not holds(highest),
        too_early=score.too_early(risk),
        variances=variances,
        unseen=unseen,
    )


def bound_of_a_look(
    held_out: HeldOut,
    target: TargetParts,
    risk: float,
    rng: np.random.Generator,
    reference: HeldOut | None = None,
    sample: StratifiedSample | None = None,
) -> ScoreBounds | None:
    """Bound a score on a sample that is still growing. It has no interval while too early.

    Return None where its rows give no score yet, such as a mean over classes on one class.
    """
    if averages_classes(target.metric) and len(np.unique(held_out.rows.truth)) < 2:
        return None
    found = bound_score(held_out, target, risk, rng, reference, sample)
    return replace(found, interval=None) if found and found.too_early else found


def _plain_hits(held_out: HeldOut, part: Criterion) -> int:
    """Return the count of trials where the part is a share of independent, equal rows, else 0."""
    rows = held_out.rows
    if rows.weight is not None or len(pd.unique(held_out.units)) < len(rows):
        return 0
    if type(part) is Recall:
        return int(np.count_nonzero(rows.truth == part.class_index(rows.classes)))
    if type(part) not in (Score, NamedBound):
        return 0
    metric = _metric(held_out, part)
    if metric.key == "recall":
        return int(np.count_nonzero(rows.truth == metric.counted_class(rows)))
    return len(rows) if metric.key == "accuracy" else len(_flagged(held_out, metric))


def _flagged(held_out: HeldOut, metric: Metric) -> IntArray:
    """Return the units of the rows that a precision is a share of. Other scores have none."""
    if metric.key != "precision" or (predictions := held_out.outputs.predictions) is None:
        return held_out.units[:0]
    return held_out.units[predictions[0] == metric.counted_class(held_out.rows)]


def _heaviest_unseen_error(held_out: HeldOut, part: Criterion) -> float:
    """Return the most that a row may weigh, in rows of those that the share is of.

    The misses of a rare class hide in the stratum that is sampled most thinly, so a sample without
    any shows little (Fay and Feuer, 1997).
    """
    rows, metric, weights = held_out.rows, _metric(held_out, part), held_out.rows.weights[0]
    if rows.classes is None or (type(part) is not Recall and metric.key == "accuracy"):
        return float(weights.max() / weights.mean())
    if type(part) is Recall:
        counted = part.class_index(rows.classes)
    elif len(flagged := _flagged(held_out, metric)):
        weights = weights[np.isin(held_out.units, flagged)]
        return float(weights.max() / weights.mean())
    elif (own := metric.counted_class(rows)) is not None:
        counted = own
    else:
        totals = rows.class_weights()[0]
        counted = int(np.where(totals > 0, totals, np.inf).argmin())
    members = weights[rows.truth == counted]
    return float(weights.max() / (members if len(members) else weights).mean())


def _metric(held_out: HeldOut, part: Criterion) -> Metric:
    return part.metric if type(part) is NamedBound else held_out.metric


def _standard_errors(
    held_out: HeldOut,
    target: TargetParts,
    values: FloatArray,
    reference: HeldOut | None,
    rng: np.random.Generator,
) -> FloatArray:
    trials = np.array([_plain_hits(held_out, part) for part in target.parts])
    errors = np.sqrt(np.abs(values * (1 - values)) / np.maximum(trials, 1))
    resampled = target.numeric & (trials == 0)
    if not resampled.any():
        return errors
    halves = bounds.half_samples(
        held_out.units, HALVES if target.metric.is_quick else SLOW_HALVES, rng
    )
    base = None if reference is None else reference.score
    if target.is_score[resampled].all():
        deviations = held_out.scores(halves)[:, np.newaxis] - values
    else:
        deviations = target.resampled(held_out, halves, base) - values
    if target.relative.any() and reference is not None and base is not None:
        deviations[:, target.relative] -= (reference.scores(halves) - base)[:, np.newaxis]
    return np.where(resampled, bounds.root_mean_square(deviations), errors)


def _sign_test(
    held_out: HeldOut,
    target: TargetParts,
    base: float | None,
    risk: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Bound the parts that give only a verdict. A false one passes at most half of all blocks."""
    blocks = bounds.sign_test_size(risk)
    distinct, codes = np.unique(held_out.units, return_inverse=True)
    if target.numeric.all() or len(codes) < blocks * FEWEST_ROWS or len(distinct) < blocks:
        return np.zeros(len(target.parts)), np.ones(len(target.parts))
    disjoint = rng.permutation(len(distinct))[codes] % blocks == np.arange(blocks)[:, np.newaxis]
    verdicts = target.resampled(held_out, disjoint, base)
    return (verdicts == 1).all(axis=0) * 1.0, (verdicts != 0).any(axis=0) * 1.0


class _Value:
    """One number that a target asks about, with all that its bounds need."""

    def __init__(
        self,
        held_out: HeldOut,
        part: Criterion,
        value: float,
        error: float,
        units: float,
        sample: StratifiedSample | None,
    ) -> None:
        rows, metric = held_out.rows, _metric(held_out, part)
        self._value, self._error, self._units, self._rows = value, error, units, len(rows)
        self._trials, self._is_paired = _plain_hits(held_out, part), type(part) is Margin
        own = TargetParts(Score(0) if type(part) is NamedBound else part, metric)
        resolution = own.resolution(rows, held_out.units, rare_worth=1)[0]
        if type(part) is not Recall and len(flagged := pd.unique(_flagged(held_out, metric))):
            resolution = max(resolution, 1 / len(flagged))
        # Units of unequal weight are fewer in effect, and each is worth more.
        if sample is not None:
            resolution *= _heaviest_unseen_error(held_out, part)
            units = bounds.kish_count(np.bincount(held_out.units))
        self._resolution = resolution * len(pd.unique(held_out.units)) / units
        is_anywhere = type(part) is Recall or metric.key != "precision"
        self.unseen = self._resolution * rows.weights.sum() / rows.weights.max() * is_anywhere
        self._floor = _FLOORS.get(metric.key, metric.lowest)
        self._best, self._guess_loss, self._share_of_classes = math.inf, 0.0, 1.0
        if not (resolution or self._is_paired or metric.name == CALIBRATION_SLOPE):
            self._best = _best_score(metric, rows, value)
            if (guessed := guess(rows).score(rows, metric)) is not None:
                self._guess_loss = self._best - guessed
        self._tail = _tail_factor(held_out, metric)
        if type(part) is not Recall and averages_classes(metric) and rows.classes is not None:
            self._share_of_classes = len(np.unique(rows.truth)) / len(rows.classes)

    def ends(self, risk: float) -> tuple[float, float]:
        value, error, units = self._value, self._error, self._units
        if not math.isfinite(value + error):
            return -math.inf, math.inf
        if self._is_paired:
            return bounds.paired_interval(value, error, self._resolution, units, risk)
        if self._trials:
            low, high = bounds.clopper_pearson_interval(value, self._trials, risk)
        elif self._resolution:
            share = min(value, 1)
            low, high = bounds.korn_graubard_interval(share, error, self._resolution, units, risk)
        elif math.isfinite(self._best):
            high, low = self._best - np.array(self._losses(risk))
        else:
            low, high = bounds.student_interval(value, error, units, risk)
        if (seen := self._share_of_classes) < 1:  # a class that the rows lack may score anything
            low, high = seen * low, 1 - seen * (1 - high)
        return float(min(max(low, self._floor), value)), float(max(high, value))

    def too_early(self, risk: float) -> bool:
        """Tell whether the bounds show neither that it beats a guess, nor its loss's size."""
        if self._resolution or self._is_paired:
            return False
        if self._rows < FEWEST_FOR_A_LOSS or not math.isfinite(self._best):
            return self._rows < FEWEST_FOR_A_LOSS
        return self._losses(risk)[1] > max(self._guess_loss, 2 * (self._best - self._value))

    def _losses(self, risk: float) -> tuple[float, float]:
        """However small the loss, rows of a kind that the sample lacks may be merely guessed."""
        loss = max(self._best - self._value, 0)
        least, most = bounds.log_student_interval(loss, self._error, self._units, risk, self._tail)
        return least, max(most, bounds.unseen_share(self._units, risk) * self._guess_loss)


def _tail_factor(held_out: HeldOut, metric: Metric) -> float:
    rows, predictions = held_out.rows, held_out.outputs.predictions
    if rows.classes is not None or predictions is None:
        return 1.0
    losses = metric.row_losses(rows.errors(predictions[0]))
    return bounds.tail_factor(losses, rows.weights[0], held_out.units)


def _best_score(metric: Metric, rows: Rows, score: float) -> float:
    """A user's scorer names no best score, so it is asked about perfect predictions."""
    if math.isinf(metric.highest):
        with suppress(Exception):  # it may want probabilities, or the estimator itself
            if (perfect := float(metric.of_predictions(rows.truth[np.newaxis], rows)[0])) >= score:
                return perfect
    return metric.highest
