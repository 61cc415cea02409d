"""Standard errors and confidence bounds, as functions of arrays.

A `risk` is the chance that the truth lies beyond one end of an interval. A `level` is the chance
that it lies between the two. `units` count the independent rows or groups.
"""

import math
from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv, log_ndtr, ndtri, stdtr, stdtrit

from sureness._core.rows import Array, BoolArray, FloatArray

# A convention: the mixture's bounds are then tightest from about 150 to 1,500 units.
MIXTURE_UNITS = 50
# Siegmund's constant is 0.583. It is asymptotic, and spends up to 11% for 10% where the batches
# follow the data, so only this much of it is used.
OVERSHOOT = 0.4
# Tuned on the tables of `python -m benchmarks.plan --numbers --tuning`.
TAIL_WEIGHT = 4


def kish_count(weights: Array) -> float:
    """Return the effective sample size: the equal units that would tell as much (Kish, 1965)."""
    return float(weights.sum() ** 2 / np.square(weights, dtype=float).sum())


def half_samples(units: Array, count: int, rng: np.random.Generator) -> BoolArray:
    """Return random halves of the rows, as (halves, rows). The rows of a unit stay together.

    A half's value strays from that of all rows as far as theirs does from the truth: the delete-d
    jackknife with d = n / 2 (Shao and Wu, 1989). One unit has no halves.
    """
    distinct, codes = np.unique(units, return_inverse=True)
    first = np.arange(len(distinct)) < len(distinct) // 2
    return rng.permuted(np.tile(first, (count * (len(distinct) > 1), 1)), axis=1)[:, codes]


def root_mean_square(deviations: FloatArray) -> FloatArray:
    """Return it over all axes but the last, leaving out NaN. Where all are NaN, it is infinite.

    Of the deviations of `half_samples`, it is the standard error.
    """
    flat = deviations.reshape(-1, deviations.shape[-1])
    known = np.isfinite(flat).sum(axis=0)
    return np.where(known, np.sqrt(np.nansum(flat**2, axis=0) / np.maximum(known, 1)), np.inf)


def student_quantiles(levels: FloatArray | float, units: float) -> Any:
    """Return quantiles in standard errors, where so many units gave the error (Student, 1908)."""
    return ndtri(levels) if units > 1_000 else stdtrit(max(units - 1, 1), levels)


def student_prediction_chance(mean: Any, deviation: Any, units: int) -> FloatArray:
    """Return the chance that one more normal value is above 0 (Geisser, 1993, chapter 2)."""
    return stdtr(units - 1, mean / (deviation * math.sqrt(1 + 1 / units) + 1e-24))


def student_interval(value: Any, error: Any, units: float, risk: float) -> tuple[Any, Any]:
    """Return the t interval around a value with this standard error (Student, 1908)."""
    reach = -student_quantiles(risk, units) * error
    return value - reach, value + reach


def tail_factor(losses: FloatArray, weights: FloatArray, units: Array) -> float:
    """Return how many times its standard error a mean loss may be understated.

    Where one unit holds much of the losses' variance, the tail is heavy, and a sample is likely to
    lack a larger loss still. That share is a maximum-to-sum ratio. An exponential tail is light,
    and gives about ln(n)² / n.
    """
    excess = weights * (losses - np.average(losses, weights=weights))
    sums = np.bincount(np.unique(units, return_inverse=True)[1], excess)
    if not 0 < (total := sums @ sums) < math.inf:
        return 1.0
    usual = math.log(len(sums)) ** 2 / len(sums)
    return 1 + TAIL_WEIGHT * max(float(sums.max() ** 2 / total) - usual, 0)


def log_student_interval(
    loss: float, error: float, units: float, risk: float, tail: float = 1
) -> tuple[Any, Any]:
    """Return the t interval of a loss's logarithm, by the delta method (Oehlert, 1992).

    A sample that lacks the few large errors understates both the loss and its error. So the upper
    end has a second-order term: about Johnson's (1978) for a skewness of four coefficients of
    variation, where a gamma distribution has two and a log-normal one over three. It is an
    expansion, so it at most doubles the bound. There the error is `tail` times its size.
    """
    if not loss:
        return 0.0, 0.0
    reach = -student_quantiles(risk, units) * error / loss
    with np.errstate(over="ignore"):
        return loss * np.exp(-reach), loss * np.exp(tail * reach) * (1 + min(reach, 1) ** 2)


def cluster_robust_interval(
    values: FloatArray, clusters: Array, level: float
) -> tuple[float, float] | None:
    """Return the t interval of a mean whose values are alike in a cluster (Liang and Zeger, 1986).

    One cluster gives none.
    """
    distinct, codes = np.unique(clusters, return_inverse=True)
    if (count := len(distinct)) < 2:
        return None
    residuals = np.bincount(codes, values - values.mean())
    error = math.sqrt(count / (count - 1) * (residuals @ residuals)) / len(values)
    low, high = student_interval(values.mean(), error, count, (1 - level) / 2)
    return float(low), float(high)


def clopper_pearson_interval(share: Any, trials: Any, risk: float) -> tuple[Any, Any]:
    """Return the exact binomial interval (Clopper and Pearson, 1934). Counts need not be whole."""
    hits, misses = share * trials, (1 - share) * trials
    return (
        np.where(hits > 0, betaincinv(hits, misses + 1, risk), 0.0),
        np.where(misses > 0, 1 - betaincinv(misses, hits + 1, risk), 1.0),
    )


def korn_graubard_interval(
    share: float, error: float, resolution: float, units: float, risk: float
) -> tuple[Any, Any]:
    """Return Clopper and Pearson's for as many trials as the error shows (Korn and Graubard, 1998).

    A nearly perfect sample shows almost no error. So `resolution`, what one unit is worth to the
    share, is added to it, and a perfect sample counts as 1 / `resolution` trials.
    """
    error *= student_quantiles(risk, units) / ndtri(risk)
    trials = max(share * (1 - share), resolution) / (error**2 + resolution**2)
    return clopper_pearson_interval(share, trials, risk)


def jeffreys_interval(successes: Any, trials: int, level: float) -> tuple[Any, Any]:
    """Return Jeffreys's interval for a share (Brown, Cai and DasGupta, 2001)."""
    low, high = (
        betaincinv(successes + 0.5, trials - successes + 0.5, (1 + side * level) / 2)
        for side in (-1, 1)
    )
    return np.where(successes, low, 0), np.where(successes < trials, high, 1)


def unseen_share(units: float, risk: float) -> float:
    """Return how common a kind of unit may be that the sample lacks.

    At a risk of 5% it is about 3 / n: the rule of three (Hanley and Lippman-Hand, 1983).
    """
    return float(1 - risk ** (1 / units))


def paired_interval(
    difference: float, error: float, resolution: float, units: float, risk: float
) -> tuple[Any, Any]:
    """Return the t interval for the difference of two shares on the same units.

    `resolution`, what one unit is worth, is its continuity correction (Fleiss, 1981). Two models
    that agree on every unit may still differ on an `unseen_share` of all.
    """
    reach = student_interval(resolution, error, units, risk)[1]
    reach = max(reach, unseen_share(1 / resolution, risk) if resolution else 0)
    return difference - reach, difference + reach


def sign_test_size(risk: float) -> int:
    """Return the fewest units, and at least 3, with which a one-sided sign test can reject.

    It rejects where all of them have one sign (Dixon and Mood, 1946).
    """
    return max(math.ceil(-math.log2(risk) - 1e-9), 3)


def spent_risk(look: Any, risk: float, half_spent: float) -> Any:
    """Return the risk of one of the looks 0, 1, 2 and so on, which add up to `risk`.

    This is alpha spending (Lan and DeMets, 1983) by a union bound, so it holds however the looks
    depend on each other. Those before `half_spent` take half.
    """
    return risk * half_spent / ((look + half_spent) * (look + half_spent + 1))


def mixture_evidence(deviations: float, units: float) -> float:
    """Return what a bet against a level has won, where a mean lies so many errors above it.

    This is the one-sided normal mixture (Robbins, 1970; Howard and others, 2021). At or below the
    level it is a supermartingale that starts at 1, so it ever reaches 1 / risk with at most `risk`.
    """
    kept = MIXTURE_UNITS / (units + MIXTURE_UNITS)
    shrunk = max(deviations, -30) * math.sqrt(1 - kept)
    return math.exp(min(math.log(4 * kept) / 2 + shrunk**2 / 2 + log_ndtr(shrunk), 700))


def mixture_boundary(units: Any, risk: float) -> Any:
    """Return the standard errors at which `mixture_evidence` reaches 1 / `risk`.

    Bounds that far out form an asymptotic confidence sequence (Waudby-Smith and others, 2024). It
    is for one fixed model, and needs no record of earlier looks or of the rows' order.
    """
    kept, shrunk = MIXTURE_UNITS / (units + MIXTURE_UNITS), np.inf
    for _ in range(12):  # a contraction
        shrunk = np.sqrt(-2 * (np.log(2 * risk * np.sqrt(kept)) + log_ndtr(shrunk)).clip(max=0))
    return shrunk / np.sqrt(1 - kept)


def overshoot(step: float, units: Any) -> Any:
    """Return how many standard errors lower a boundary may be, where `step` units came in at once.

    A sum that is seen only between batches misses the crossings within them (Siegmund, 1985).
    """
    return OVERSHOOT * np.sqrt(step / np.maximum(units, max(step, 1)))


def binomial_test_size(expected: float, target: float, risk: float, most: int) -> int | None:
    """Return the fewest trials with which the exact binomial test of the target has this power.

    A share at the `target` passes with at most `risk`, and the `expected` one fails with no more.
    """
    from scipy.stats import binom

    spread = math.sqrt(expected * (1 - expected)) + math.sqrt(target * (1 - target))
    about = (ndtri(risk) * spread / (expected - target)) ** 2
    if about > most:
        return None
    # The power is a sawtooth in the trials, so it can't be bisected.
    around = 2 / (expected - target) + 10 * math.sqrt(about) - math.log(risk) / (1 - target) + 10
    trials = np.arange(max(int(about - around), 1), int(about + around))
    fewest_hits = binom.isf(risk, trials, target) + 1
    power = betainc(fewest_hits, trials - fewest_hits + 1, expected)
    return int(trials[(fewest_hits <= trials) & (power >= 1 - risk)][0])
