"""The honest test: a subset's score on untouched rows, its interval, and the verdict."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from sureness._core.bounds import half_samples, root_mean_square, student_quantiles
from sureness._core.metrics import Metric
from sureness._core.rows import IntArray, Rows
from sureness._engine.fitter import Fitted
from sureness._engine.held_out import HeldOut
from sureness._engine.scoring import Fits, TargetCheck
from sureness._engine.target_parts import TargetParts
from sureness._select.few_groups import (
    FEWEST_GROUPS,
    effective_groups,
    independent_rows,
)
from sureness._select.result import Verdict
from sureness.criteria.base import TOLERANCE
from sureness.criteria.builtin import Margin, Recall, Score

RESAMPLES = 200
SIGNAL_HALVES = 30
SURE = 0.95
Z = 1.959964
# A kind of row that n test rows lack may still make up 3 / n of all rows.
UNSEEN_ROWS = 3


@dataclass(frozen=True)
class Tested:
    score: float | None
    interval: tuple[float, float] | None
    verdict: Verdict
    full_score: float | None
    error: Exception | None = None


def put_to_test(
    fitted: Fitted,
    full: Fitted,
    rows: Rows,
    groups: IntArray | None,
    check: TargetCheck,
    rng: np.random.Generator,
) -> Tested:
    """Score a subset's model, and resample the test rows (or groups) to see how sure that is.

    A target relative to the full pool is relative to the full pool's score on the same rows.
    """
    metric, criterion = check.metric, check.criterion
    own, pool = HeldOut.of(fitted, rows, metric), HeldOut.of(full, rows, metric)
    full_score = pool.score

    def judged(drawn: IntArray) -> tuple[float, bool]:
        part = own.take(drawn)
        fits, drawn_rows = part.outputs, part.rows
        reference = pool.take(drawn).score if criterion.needs_full_score else None
        scores, passes = replace(check, full_score=reference).verdicts(fits, drawn_rows)
        return float(scores[0]), bool(passes[0])

    score, holds = judged(np.arange(len(rows)))
    if math.isnan(score):
        return Tested(None, None, "unknown", full_score, own.outputs.error)
    count = effective_groups(rows, groups)
    if count == 1:  # nothing shows how groups differ
        return Tested(score, None, "unknown", full_score)
    scores, passes = np.array(
        [judged(_resample(len(rows), groups, rng)) for _ in range(RESAMPLES)]
    ).T
    scored = ~np.isnan(scores)
    interval = _interval(score, scores[scored], rows, groups, metric)
    if not criterion.decidable(rows) or (criterion.needs_full_score and full_score is None):
        return Tested(score, interval, "unknown", full_score)
    sure = interval is not None and (count is None or count >= FEWEST_GROUPS)
    agreeing = SURE if count is None else ndtr(_expanded(SURE, count))
    sure = sure and scored.any() and np.mean(passes[scored] == holds) >= agreeing
    if sure and interval is not None and not criterion.needs_model:
        tested = replace(check, full_score=full_score)
        sure = _survives(own.outputs, rows, groups, tested, score, interval, holds)
    verdicts: dict[tuple[bool, bool], Verdict] = {
        (True, True): "met",
        (True, False): "probably met",
        (False, False): "probably missed",
        (False, True): "missed",
    }
    return Tested(score, interval, verdicts[holds, bool(sure)], full_score)


def lack_of_signal(
    full: Fitted,
    pool: Rows,
    held_out: list[tuple[Rows, IntArray]],
    check: TargetCheck,
    rng: np.random.Generator,
) -> str | None:
    """Say why meeting the target would mean nothing, going by sets of rows with their units."""
    target, found = TargetParts(check.criterion, check.metric), []
    for rows, units in held_out:
        answers = HeldOut.of(full, rows, check.metric)
        values = target.values(answers, check.full_score)
        halves = target.resampled(
            answers, half_samples(units, SIGNAL_HALVES, rng), check.full_score
        )
        found.append([values, root_mean_square(halves - values), target.of_a_guess(pool, rows)])
    sizes = np.array([len(rows) for rows, _ in held_out])
    values, errors, guessed = np.transpose(found, (1, 0, 2))
    shares = sizes / sizes.sum()
    error = np.sqrt(shares**2 @ errors**2)
    # Where the first rows show skill, a poor score on the others is a miss and no lack of signal.
    if not np.isfinite(error[-1]) or not target.lack_of_signal(*found[0]):
        return None
    return target.lack_of_signal(shares @ values, error, shares @ guessed)


def wilson(share: float, count: float) -> tuple[float, float]:
    """Return the 95% Wilson interval for a share of `count` trials."""
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(max(share * (1 - share), 0) / count + (Z / count / 2) ** 2)
    half /= 1 + Z**2 / count
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def _interval(
    score: float, resampled: Any, rows: Rows, groups: IntArray | None, metric: Metric
) -> tuple[float, float] | None:
    if metric.name == "accuracy" and rows.weight is None and groups is None:
        return wilson(score, len(rows))
    count = effective_groups(rows, groups)
    if len(resampled) < RESAMPLES / 2 or len(rows) < 2:
        return None
    low, high = np.quantile(resampled, [0.025, 0.975])
    reach = 0.0 if count is None else _expanded(0.975, count) * np.std(resampled)
    if metric.lowest == 0:
        # Resamples of a few perfect rows are all perfect, and a few groups may agree by luck.
        alike = low == high or (count is not None and count < FEWEST_GROUPS)
        trials = independent_rows(rows, groups if alike else None)
        if reach and 0 < score < 1:  # Korn and Graubard's effective sample size
            trials = min(trials, score * (1 - score) * (Z / reach) ** 2)
        least, most = wilson(score, trials)
    else:
        least, most = score - reach, min(score + reach, metric.highest)
    low, high = min(low, least), max(high, most)
    return float(min(low, score)), float(max(high, score))


def _expanded(level: float, groups: int) -> float:
    """Return the normal quantile that a bootstrap of so few groups needs to reach this level.

    It is too narrow by a factor of sqrt((n - 1) / n), and ignores the doubt about its own spread.
    """
    return student_quantiles(level, groups) * math.sqrt(groups / (groups - 1))


def _survives(
    fits: Fits,
    rows: Rows,
    groups: IntArray | None,
    check: TargetCheck,
    score: float,
    interval: tuple[float, float],
    holds: bool,
) -> bool:
    """Return whether the verdict outlasts the doubt about every threshold in the target.

    Resampling alone can't doubt a perfect result or a perfect tie, however few the rows.
    """
    for part in check.criterion.parts():
        if isinstance(part, Score) and interval[0] + TOLERANCE < part.threshold <= interval[1]:
            return False
        if holds and isinstance(part, Margin) and check.metric.lowest == 0:
            slack = score - part.lowest_score(check.full_score)
            if -TOLERANCE <= slack < UNSEEN_ROWS / independent_rows(rows, groups):
                return False
        if holds and isinstance(part, Recall) and fits.predictions is not None:
            label = part.class_index(rows.classes)
            hits = fits.predictions[0, rows.truth == label] == label
            if len(hits) and wilson(hits.mean(), len(hits))[0] < part.at_least <= hits.mean():
                return False
    return True


def _resample(count: int, groups: IntArray | None, rng: np.random.Generator) -> IntArray:
    if groups is None:
        return rng.integers(count, size=count)
    distinct, codes = np.unique(groups, return_inverse=True)
    times = rng.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)))
    return np.repeat(np.arange(count), times[codes])
