"""The calibration slope: 1 where predictions are as bold as they should be, less if too bold."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from sureness._core.rows import FloatArray

SUREST = 1e-9
# Rows that a model separates perfectly have no finite slope.
STEEPEST = 10.0


def calibration_slope(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """A scorer: the slope of the outcome on the predicted value, or on the predicted log odds."""
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    classifies = hasattr(model, "classes_")
    if classifies:
        said = logit(np.clip(model.predict_proba(X)[:, -1], SUREST, 1 - SUREST))
        y = np.asarray(y) == model.classes_[-1]
    else:
        said = np.ravel(model.predict(X))
    if np.ptp(said) == 0 or np.ptp(y[weight > 0] * 1.0) == 0:
        return np.nan
    said = said - np.average(said, weights=weight)
    if classifies:
        return _logistic_slope(said, y, weight)
    return float((weight * said) @ np.ravel(y) / (weight @ said**2))


def _logistic_slope(said: FloatArray, y: Any, weight: FloatArray) -> float:
    """Newton's method from a slope of 0, where it is stable even for predictions far too bold."""
    columns = np.column_stack([np.ones(len(y)), said])
    line = np.array([logit(np.average(y, weights=weight)), 0.0])
    for _ in range(60):
        risk = expit(columns @ line)
        curvature = (columns.T * (weight * risk * (1 - risk))) @ columns
        step = np.linalg.lstsq(curvature, columns.T @ (weight * (y - risk)))[0]
        line += step
        if np.abs(step).max() < 1e-9 or abs(line[1]) > STEEPEST:
            break
    return float(np.clip(line[1], -STEEPEST, STEEPEST))
