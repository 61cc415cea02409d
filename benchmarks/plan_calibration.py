"""Do plans for a calibration slope hold? The truth is a logistic fit of y on the log odds."""

import warnings

import joblib
import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import sureness

SLOPE, FRESH_ROWS, MOST_ROWS, DRAWS, REPEATS = 0.9, 20_000, 30_000, 8, 4
PILOTS = (500, 2_000, 8_000)
# A model, its columns, the strength of the signal, and the intercept.
SETTINGS = {
    "logistic, 10 columns, AUC 0.76": (LogisticRegression(), 10, 1.1, -1.5),
    "logistic, 25 columns, AUC 0.85": (LogisticRegression(), 25, 1.9, -0.5),
    "naive Bayes, 8 columns": (GaussianNB(), 8, 1.4, -1),
    "forest, 6 columns": (RandomForestClassifier(15, min_samples_leaf=15), 6, 1.4, -1),
}


def drawn(setting, rows, rng):
    _, columns, strength, intercept = SETTINGS[setting]
    X, weights = rng.standard_normal((rows, columns)), np.arange(1, columns + 1) ** -0.5
    risk = special.expit(intercept + strength * X @ weights / np.linalg.norm(weights))
    return X, rng.random(rows) < risk


def one_pilot(setting, rows, seed):
    rng, model = np.random.default_rng([seed, rows]), SETTINGS[setting][0]
    options = {"target": f"calibration_slope>={SLOPE}", "plan_only": True, "random_state": seed}
    with warnings.catch_warnings(action="ignore"):
        plan = sureness.measure(model, *drawn(setting, rows, rng), **options).plan
    (X, y), slopes = drawn(setting, FRESH_ROWS, rng), []
    for _ in range(DRAWS if plan.rows else 0):
        fitted = clone(model).fit(*drawn(setting, min(plan.rows, MOST_ROWS), rng))
        odds = special.logit(fitted.predict_proba(X)[:, 1:].clip(1e-9, 1 - 1e-9))
        slopes.append(LogisticRegression(C=1e9).fit(odds, y).coef_[0, 0])
    held = np.mean(np.array(slopes) >= SLOPE) if slopes else np.nan
    return {"setting": setting, "pilot": rows, "rows": plan.rows or np.nan, "held": held}


def main():
    plans = pd.DataFrame(
        joblib.Parallel(-1)(
            joblib.delayed(one_pilot)(setting, rows, seed)
            for setting in SETTINGS
            for rows in PILOTS
            for seed in range(REPEATS)
        )
    )
    figures = {"plans": ("rows", "count"), "rows": ("rows", "median"), "held": ("held", "mean")}
    print(plans.groupby(["setting", "pilot"]).agg(**figures).round(2).to_string())
    print(f"{plans['rows'].count()} plans of {len(plans)} held in {plans['held'].mean():.1%}.")


if __name__ == "__main__":
    main()
