"""Each model's chance of being the best at some size, where all were fitted on the same rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sureness._core.rows import FloatArray
from sureness._curves.curve import LearningCurve
from sureness._curves.extrapolation import TINY, paired_scores
from sureness._curves.prior import shipped_prior
from sureness._curves.shape import ScoresBySize, shape_of
from sureness.criteria.base import TOLERANCE

# The chances are then within about half a point.
SAMPLES = 20_000


class Rivalry(NamedTuple):
    """What models of the same data tell of each other, which the prior for one curve can't know.

    Attributes
    ----------
    gain_correlation
        Of any two models' gains, around the prior's median.
    shared_floor
        All share one Bayes error, so the best of several gains less than independent curves would
        let it. A future is weighted by its least loss over today's, to this power.
    standstill
        A crossing is named where forecasts err in its favour (the winner's curse). So with this
        chance today's order stands, whatever they say.
    """

    gain_correlation: float
    shared_floor: float
    standstill: float


# Tuned for the Brier score on the sources of LCDB that are not held out, by `--fit` of
# `benchmarks.forecast_best`. The optimum is flat.
RIVALRY = Rivalry(gain_correlation=0.45, shared_floor=2, standstill=0.15)


def best_chances(
    models: Sequence[ScoresBySize], rows: int, error_correlation: FloatArray
) -> FloatArray:
    """Return each model's chance of the highest expected score with `rows`."""
    scores = paired_scores(
        models, rows, error_correlation, RIVALRY.gain_correlation, SAMPLES, shipped_prior()
    )
    return winning_shares(log_losses(models, scores), RIVALRY)


def log_losses(models: Sequence[ScoresBySize], scores: FloatArray) -> FloatArray:
    return np.log(np.maximum(max(shape_of(curves).top for curves in models) - scores, TINY))


def winning_shares(losses: FloatArray, rivalry: Rivalry) -> FloatArray:
    """Count the futures that each model wins, given (2, models, futures). Ties are shared."""
    today, then = losses
    weights = np.exp(rivalry.shared_floor * (then.min(axis=0) - today.min(axis=0)).clip(max=0))
    forecast = _wins(then) @ weights / weights.sum()
    shares = (1 - rivalry.standstill) * forecast + rivalry.standstill * _wins(today).mean(axis=1)
    return shares / shares.sum()


def _wins(losses: FloatArray) -> FloatArray:
    wins = losses <= losses.min(axis=0) + TOLERANCE
    return np.asarray(wins / wins.sum(axis=0))


def error_correlation(curves: Sequence[LearningCurve]) -> FloatArray:
    """Return that of the last scores' errors, from the half-samples that the models share."""
    by_draw = [{(f.number, f.share): f.errors[:, -1] for f in c.top.typical} for c in curves]
    shared = sorted(set(by_draw[0]).intersection(*by_draw))
    if not shared:
        return np.eye(len(curves))
    errors = np.nan_to_num([np.concatenate([each[key] for key in shared]) for each in by_draw])
    lengths = np.linalg.norm(errors, axis=1, keepdims=True)
    errors = errors / np.where(lengths > 0, lengths, 1)
    # A time limit may have left one model's draws with only some of the other's test rows.
    tested = np.array([len(curve.tested) for curve in curves])
    overlap = np.sqrt(np.minimum.outer(tested, tested) / np.maximum.outer(tested, tested))
    matrix = errors @ errors.T * overlap
    np.fill_diagonal(matrix, 1)
    return matrix
