"""What a user might see of a true curve, with what it went on to do."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sureness._curves.prior import REACHES
from sureness._curves.shape import ScoresBySize, at_last_size, shape_of

LEAST_ROWS = 32
# The steps of a third of a doubling, down from the last size, that `forecast` and a plan measure.
FORECAST_STEPS = np.arange(13)
PLAN_STEPS = (np.array([0, 1, 2, 3, 4, 6, 9, 12]), np.array([0, 3, 6, 9, 12]))


class Example(NamedTuple):
    """`outcome` is as the prior's networks give it, and NaN past the end of the true curve."""

    source: str
    features: np.ndarray
    outcome: np.ndarray
    weight: float
    tested: bool


def example(true, curves, last_loss):
    """`last_loss` is the true one, but for noise that the curve's own shape can give away."""
    shape = shape_of(curves)
    least = shape.top - curves.ceiling
    ahead = true.at(true.loss, curves.sizes[-1] * 2**REACHES)
    outcome = np.log((ahead + least) / (max(last_loss, 0) + least)).clip(-5, 2)
    # Errors count in points, so a curve that is nearly perfect matters less.
    scale = 1 if true.floor == 0 else 2 * true.guess[-1]
    weight = np.clip(shape.loss / scale, 0.01, 0.5) ** 0.7
    return Example(true.source, shape.features, outcome, weight, curves.test_error is not None)


def last_size(true, rng):
    low, high = np.log(max(LEAST_ROWS, 2.1 * true.sizes[0])), np.log(true.sizes[-1] / 2)
    return round(np.exp(rng.uniform(low, max(low, high))))


def simulated_pilot(true, rng, walk_step):
    """Add the noise of a small sample, split a few times, as `forecast` or a plan would see it."""
    steps = FORECAST_STEPS if rng.random() < 0.65 else PLAN_STEPS[rng.integers(2)]
    sizes = np.unique(np.rint(last_size(true, rng) / 2 ** (steps / 3)).astype(int))
    sizes = sizes[
        sizes >= min(max(true.sizes[0], sizes[-1] / rng.choice([4, 99, 99, 99])), sizes[-3])
    ]
    draws, rows = rng.choice([1, 3, 5, 5, 5, 10, 20, 20, 20]), sizes[-1] / 0.8
    fixed = draws == 1 or rng.random() < 0.2
    tested = round(rows * 2 ** rng.uniform(-2.3, 2) if fixed else min(rows, 10_000 / rng.random()))
    loss, training, guess, spread, noise = (
        true.at(values, sizes)
        for values in (true.loss, true.training, true.guess, true.spread, true.row_noise)
    )
    error, luck = noise / np.sqrt(tested), rng.standard_normal()
    unrest = restlessness(loss[-1], training[-1])
    lags = np.log2(sizes[-1] / sizes)
    shared = error * luck + walk_step * unrest * noise / np.sqrt(rows) * _walk(lags, 1, rng)[0]
    own_rows = error * (1 if fixed else np.sqrt(5))
    jitter = np.hypot(spread, 0.6 * unrest * own_rows) * _ripple(lags, draws, rng)
    splits = 0 if fixed else own_rows * 0.7 * rng.standard_normal((draws, 1))
    seen = loss + shared + splits + jitter
    alike = min(loss[-1] / max(guess[-1], 1e-9), 1) ** 2 if true.score_family != "squared" else 0
    curves = ScoresBySize(
        sizes=sizes,
        scores=(true.ceiling - seen).clip(true.floor, true.ceiling),
        training_scores=at_last_size(
            true.ceiling - training[-1] * np.clip(1 + shared[-1] / (loss[-1] + 1e-3), 0, 2),
            len(sizes),
        ),
        test_error=error[-1] * np.exp(0.12 * rng.standard_normal()),
        tested_rows=tested,
        guess=true.ceiling - guess[-1] - alike * shared[-1],
        ceiling=true.ceiling,
        floor=true.floor,
        model_family=true.model_family if rng.random() < 0.85 else None,
        score_family=true.score_family if rng.random() < 0.93 else None,
    )
    if rng.random() < 0.12:  # as with time, where no training row may be scored
        curves = replace(curves, training_scores=at_last_size(None, len(sizes)))
    return example(true, curves, loss[-1])


def restlessness(loss, training):
    """How much two models of one kind disagree, which shows in how much they overfit."""
    return 0.3 + 0.7 * np.sqrt(np.clip(1 - training / max(loss, 1e-9), 0, 1))


def simulated_runs(true, rng):
    """Pick a few sizes, as someone who trains elsewhere would, with or without a run's noise."""
    last = true.sizes[np.abs(np.log(true.sizes / last_size(true, rng))).argmin()]
    dense = rng.random() < 0.3
    if dense:
        sizes = true.sizes[true.sizes <= last]
    else:
        stride = rng.choice([1 / 3, 0.5, 1, 1, 1, 1.3, 1.7, 2, 3.3])
        lags = np.cumsum(stride * np.exp(0.2 * rng.standard_normal(rng.integers(2, 8))))
        sizes = np.append(
            last / 2**lags if rng.random() < 0.8 else last * np.arange(1, 6) / 5, last
        )
        sizes = np.unique(true.sizes[np.searchsorted(true.sizes, sizes)])
    if len(sizes) < 3:
        return None
    measured = true.as_measured[rng.integers(len(true.as_measured))]
    seen, tested = true.at(measured, sizes)[np.newaxis], round(10 ** rng.uniform(2.5, 4.3))
    error = true.at(true.row_noise, sizes) / np.sqrt(tested)
    if rng.random() < (0.15 if dense else 0.55):
        noise = np.hypot(true.at(true.spread, sizes), 0.5 * error)
        seen = seen + noise * rng.standard_normal((rng.choice([1, 1, 2, 3, 5]), len(sizes)))
    told = rng.random(5) < (0.6, 0.6, 0.2, 0.4, 0.4)
    curves = ScoresBySize(
        sizes=sizes,
        scores=(true.ceiling - seen).clip(true.floor, true.ceiling),
        training_scores=true.ceiling - true.at(true.training, sizes) + (0 if told[0] else np.nan),
        guess=true.ceiling - true.at(true.guess, last) if told[1] else None,
        test_error=error[-1] if told[2] else None,
        tested_rows=tested if told[2] else None,
        score_family=true.score_family if told[3] else None,
        model_family=true.model_family if told[4] else None,
        ceiling=true.ceiling,
        floor=true.floor,
    )
    found = example(true, curves, true.ceiling - curves.mean[-1])
    # Such a user compares the forecast with a further run, on the same test rows.
    ahead = true.at(measured, last * 2**REACHES)
    shape = shape_of(curves)
    return found._replace(
        outcome=np.log((ahead + shape.top - true.ceiling) / shape.loss).clip(-5, 2)
    )


def real_pilot(true, pilot, place):
    """Return one of `own_curves`' pilots as `forecast` would hold it, unless a fit failed."""
    losses, error = pilot["losses"][..., place], pilot["test_error"][place]
    whole = np.isfinite(losses).all(axis=(0, 2))
    if not (whole[-3:].all() and np.isfinite(error)) or pilot["sizes"][-1] < true.sizes[0]:
        return None
    scores = true.ceiling - losses[:, whole]
    return ScoresBySize(
        sizes=pilot["sizes"][whole],
        scores=scores[..., 0],
        training_scores=at_last_size(scores[:3, -1, 1].mean(), whole.sum()),
        test_error=error,
        tested_rows=round(pilot["sizes"][-1] / 0.8),
        guess=scores[:, -1, 2].mean(),
        ceiling=true.ceiling,
        floor=true.floor,
        model_family=true.model_family,
        score_family=true.score_family,
    )


def _walk(lags, count, rng):
    """Random walks back from the last size, one unit to the root of a doubling."""
    strides = np.sqrt(-np.diff(lags))[::-1] * rng.standard_normal((count, len(lags) - 1))
    return np.hstack([strides.cumsum(axis=1)[:, ::-1], np.zeros((count, 1))])


def _ripple(lags, count, rng):
    """Unit noise that nested sizes share, as far as they share their rows."""
    correlation = 0.8 * 0.5 ** np.abs(lags[:, None] - lags) + 0.2 * np.eye(len(lags))
    return rng.standard_normal((count, len(lags))) @ np.linalg.cholesky(correlation).T
