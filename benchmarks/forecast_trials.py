"""The trials of the forecast's backtest, and their table.

A trial shows `forecast` a random sample of a data set, and asks for the score with nine tenths of
the whole set. The truth is tenfold cross-validation on the whole set, in plain scikit-learn.
"""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import sureness
from benchmarks.power_law import power_law
from sureness._curves.shape import ScoresBySize, at_last_size, model_family, score_family
from sureness._forecast.answers import forecast_of
from sureness._io.encoding import make_preprocessor

FOLDS = 10
LEAST_TESTED = 10_000
LEAST_SAMPLE = 60
# From this many rows on, five splits are enough and save most of the time.
LARGE_SAMPLE = 2_500
# Smaller sizes lie outside the window that a forecast is fitted to, and would only cost time.
MIN_ROWS = 0.045


def three_models(regression):
    if regression:
        return {"k-NN": KNeighborsRegressor(3), "linear": Ridge(), "tree": DecisionTreeRegressor()}
    return {
        "k-NN": KNeighborsClassifier(3),
        "linear": LinearDiscriminantAnalysis(),
        "tree": DecisionTreeClassifier(),
    }


def scaled(X):
    """Encode and scale as the command line does, but once: no label is involved."""
    return make_preprocessor(X, "minmax").fit_transform(X)


@dataclass(frozen=True)
class Trial:
    """One forecast of the score with `rows`. `true_gain` is the rise from the pool's size."""

    data: str
    model: str
    reach: str
    result: object
    rows: int
    truth: float
    true_gain: float


def trials(name, X, y, models, counts, cache=None):
    """Yield a trial for each model, and as many samples of each reach as `counts` asks for."""
    rows = len(y) * (FOLDS - 1) // FOLDS // 100 * 100
    samples = {"a quarter": len(y) // 4, "10x": rows // 10, "100x": rows // 100}
    for model, estimator in models.items():
        folder = cache and cache / f"{name}-{model}"
        truth = _truth(estimator, X, y, rows, folder)
        for reach, size in samples.items():
            start = None
            for seed in range(counts[reach] if size >= LEAST_SAMPLE else 0):
                seen = np.random.default_rng([size, seed]).permutation(len(y))[:size]
                result = _forecast(
                    folder and folder / f"{size}-{seed}",
                    estimator,
                    X[seen],
                    y[seen],
                    at=rows,
                    min_rows=MIN_ROWS,
                    random_state=seed,
                    splits=5 if size >= LARGE_SAMPLE else 20,
                )
                if start is None:
                    start = _truth(estimator, X, y, result.pool_rows, folder)
                yield Trial(name, model, reach, result, rows, truth, truth - start)


def _forecast(folder, estimator, X, y, **options):
    if folder and folder.exists():
        return _with_todays_prior(sureness.load(folder), estimator)
    with warnings.catch_warnings(action="ignore"):
        result = sureness.forecast(estimator, X, y, progress=False, **options)
    if folder:
        result.save(folder)
    return result


def _with_todays_prior(result, estimator):
    """Continue a stored result's curves anew, so that a changed prior costs no fits."""
    curves, wanted = stored_curves(result, estimator), [p.rows for p in result.predictions]
    return forecast_of(curves, result.data, wanted, None, result.drifts)


def stored_curves(result, estimator):
    sizes = result.curve.sizes
    scores = np.array([draw.at(sizes) for draw in result.draws if np.isfinite(draw.scores[-1])])
    return ScoresBySize(
        sizes=sizes,
        scores=scores,
        training_scores=at_last_size(result.training_score, len(sizes)),
        hidden_gain=result.hidden_gain,
        test_error=result.test_error,
        tail_factor=result.tail_factor,
        tested_rows=result.tested_rows,
        guess=result.baseline_score,
        ceiling=1.0,
        floor=0.0 if result.scoring == "accuracy" else -np.inf,
        model_family=model_family(estimator),
        score_family=score_family(result.scoring),
    )


def _truth(estimator, X, y, rows, folder):
    """Return the mean score with `rows` training rows. Small ones vary more, so get more fits."""
    file = folder and folder / f"truth-{rows}.json"
    if file and file.exists():
        return json.loads(file.read_text())
    rng, scores = np.random.default_rng(0), []
    repeats = int(np.clip(LEAST_TESTED // rows, 1, 6))
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for repeat in range(repeats):
            for pool, test in KFold(FOLDS, shuffle=True, random_state=repeat).split(X):
                model, train = clone(estimator), rng.permutation(pool)[:rows]
                if "random_state" in model.get_params():
                    model.set_params(random_state=len(scores))
                scores.append(model.fit(X[train], y[train]).score(X[test], y[test]))
    if file:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(np.mean(scores)))
    return float(np.mean(scores))


def add_cache(parser):
    parser.add_argument("--cache", type=Path, help="a folder that keeps what has been measured")
    return parser


def row_of(trial, low, score, high):
    curve = trial.result.curve
    return {
        "Data": trial.data,
        "Model": trial.model,
        "From": trial.reach,
        "last_error": abs(trial.result.full_score - trial.truth),
        "error": abs(score - trial.truth),
        "peer_error": abs(power_law(curve.sizes, curve.scores)(trial.rows) - trial.truth),
        "covered": low <= trial.truth <= high,
        "width": high - low,
    }


def print_table(frame, by):
    """Print mean errors and widths in points, for each group of the trials and for all."""
    errors = "Last value's error | Forecast's error | Ratio"
    print(f"| {by} | Forecasts | {errors} | Covered | Width | A power law's ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, part in [*frame.groupby(by, sort=False), ("**All**", frame)]:
        mean = part.mean(numeric_only=True)
        print(
            f"| {name} | {len(part)} | {100 * mean.last_error:.2f} | {100 * mean.error:.2f} "
            f"| {mean.error / mean.last_error:.2f} | {mean.covered:.1%} | {100 * mean.width:.1f} "
            f"| {mean.peer_error / mean.last_error:.2f} |"
        )
    print()
