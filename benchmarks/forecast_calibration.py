"""Calibrate the forecast's constants, on none of the data sets of the backtest."""

import argparse
import math
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from benchmarks.forecast_problems import problems
from benchmarks.forecast_trials import (
    Trial,
    add_cache,
    print_table,
    row_of,
    scaled,
    three_models,
    trials,
)
from sureness._curves.grid import Curves, on_grid
from sureness._curves.power_law import CALIBRATION, Calibration, continue_curves
from sureness._forecast.answers import QUANTILES

# The intervals must also hold with few draws, and with the one split of a fixed test set.
DESIGNS = [{}, {"splits": 5, "runs": 1}, {"splits": 1, "runs": 5}, {"splits": 1, "runs": 1}]
MOST_SLOW_ROWS = 2_500
CLOUD = 500
FACTORS = (1.6, 1.25)
LEAST_PROGRESS = 0.001
START = Calibration(
    focus=4.0,
    evidence=8.0,
    exponent=0.1,
    exponent_spread=0.4,
    extra_room=0.1,
    rise=0.15,
    rise_spread=0.3,
    fall=0.1,
    level_doubt=1.2,
    wander=1.5,
    draw_wander=1.0,
    slope_doubt=0.5,
    flat_doubt=0.015,
    exponent_doubt=0.4,
)


def models_for(number, y, regression):
    """The backtest's three kinds of model, and others in turn where they are affordable."""
    models = three_models(regression)
    if regression:
        return models
    if len(y) <= MOST_SLOW_ROWS:
        models |= {"SVM": SVC()} if number % 6 else {"forest": RandomForestClassifier(10)}
    if number % 2 or len(set(y)) > 7:
        return models | {"naive Bayes": GaussianNB()}
    return models | {"logistic": LogisticRegression()}


def all_trials(cache):
    designs = dict.fromkeys(("a quarter", "10x", "100x"), DESIGNS)
    for number, (name, X, y, regression) in enumerate(problems()):
        models = models_for(number, y, regression)
        yield from trials(name, scaled(X), y, models, designs, cache)


@dataclass(frozen=True)
class Case:
    trial: Trial
    curves: Curves
    scale: float


def case_of(trial):
    """Rebuild what the forecast rested on, so that other constants can be tried without a fit."""
    result = trial.result
    scores = on_grid(result.draws, result.curve.sizes)
    curves = Curves(
        sizes=result.curve.sizes,
        scores=scores[np.isfinite(scores[:, -1])],
        test_error=result.test_error,
        tested_rows=result.tested_rows,
        training_score=result.training_score,
        ceiling=1.0,
        floor=0.0 if result.scoring == "accuracy" else -math.inf,
    )
    # Each loss is relative to how hard the case looks, or the wildest curves would decide alone.
    recent_rise = abs(result.full_score - result.curve.scores[-7])
    scale = result.test_error + recent_rise / 4 + (1 - result.full_score) / 20 + 0.002
    return Case(trial, curves, scale)


def quantiles(cases, calibration):
    """Return an array of (cases, score or gain, quantiles)."""
    clouds = (
        continue_curves(case.curves, np.array([case.trial.rows]), calibration, CLOUD)
        for case in cases
    )
    samples = np.array([(cloud.scores[0], cloud.gains[0]) for cloud in clouds])
    return np.moveaxis(np.quantile(samples, QUANTILES, axis=2), 0, 2)


def truths_of(cases):
    return np.array([(case.trial.truth, case.trial.true_gain) for case in cases])


def coverage(cases, found):
    """Return the share of scores, and of gains, that lie inside their intervals, by design."""
    truths = truths_of(cases)
    inside = pd.DataFrame((found[..., 0] <= truths) & (truths <= found[..., -1]))
    return inside.groupby([case.trial.design for case in cases]).mean()


def loss(cases, calibration):
    """The pinball loss, which true quantiles minimise, plus the distance from 90% coverage."""
    found, levels = quantiles(cases, calibration), np.array(QUANTILES)
    scales = np.array([case.scale for case in cases])
    misses = (truths_of(cases)[..., None] - found) / scales[:, None, None]
    # Divided so that the tails count as much as the middle.
    pinball = np.maximum(levels * misses, (levels - 1) * misses) / norm.pdf(norm.ppf(levels))
    return pinball.mean() + np.abs(coverage(cases, found).to_numpy() - 0.9).mean()


def calibrate(cases):
    """Scale one constant at a time for as long as that helps, by ever smaller factors."""
    best, least = START, loss(cases, START)
    for factor in FACTORS:
        for name in asdict(START):
            for change in (factor, 1 / factor):
                before = best
                while True:
                    tried = replace(best, **{name: float(f"{getattr(best, name) * change:.2g}")})
                    if (value := loss(cases, tried)) > least * (1 - LEAST_PROGRESS):
                        break
                    best, least = tried, value
                if best is not before:
                    break
    return best


def main():
    arguments = add_cache(argparse.ArgumentParser(description=__doc__)).parse_args()
    cases = [case_of(trial) for trial in all_trials(arguments.cache)]
    best = calibrate(cases)
    print(best, "is" if best == CALIBRATION else "is NOT", "what the package uses.\n")
    found = quantiles(cases, best)
    print(f"The gain's interval covers {coverage(cases, found)[1].mean():.1%}.\n")
    frame = pd.DataFrame(
        row_of(case.trial, *scores) for case, scores in zip(cases, found[:, 0], strict=True)
    )
    for by in ("From", "Design", "Model"):
        print_table(frame, by)


if __name__ == "__main__":
    main()
