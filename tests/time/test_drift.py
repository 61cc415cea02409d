import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA

import sureness
from sureness._core.problem import Problem
from sureness._curves.drift import find_drift
from tests.time.streams import stream


def notice(X, y):
    found = find_drift(Problem.of(X, y))
    return found and found.drift.notice().words("terminal")


@pytest.mark.parametrize("change", [0.3, 0.5, 0.8])
def test_drift_down_the_file_points_to_time(change):
    assert "--time file" in notice(*stream(change=change)[:2])


@pytest.mark.parametrize("as_text", [False, True])
def test_drift_with_a_date_is_found_in_a_shuffled_table(as_text):
    X, y, days = stream(change=0.5)
    mixed = np.random.default_rng(0).permutation(len(y))
    X = X.assign(sold=days.astype(str) if as_text else days)
    assert "--time sold" in notice(X.iloc[mixed], y.iloc[mixed])


def test_false_alarms_are_rare():
    alarms = 0
    for seed in range(100):
        X, y, days = stream(400, change=0.5, seed=seed)
        mixed = np.random.default_rng(seed).permutation(400)
        alarms += bool(
            notice(
                X.iloc[mixed].assign(date=days.sample(frac=1, random_state=seed).values),
                y.iloc[mixed],
            )
        )
    assert alarms < 5


def test_a_sorted_or_batched_file_is_no_drift():
    X, y, _ = stream()
    by_class, by_shop = y.argsort(kind="stable"), np.sort(np.arange(len(y)) % 4)
    assert notice(X.iloc[by_class], y.iloc[by_class]) is None
    assert notice(X.assign(shop=by_shop), y ^ (by_shop > 1)) is None
    assert notice(*load_digits(return_X_y=True)) is None  # written by one person after another


def test_both_verbs_warn_and_the_forecast_promises_nothing():
    X, y, _ = stream(600, change=0.5, columns=40)
    with pytest.warns(sureness.SurenessWarning, match='drifts.*time="file"'):
        sureness.measure(LDA(), X, y, plan_only=True, random_state=0)
    with pytest.warns(sureness.SurenessWarning, match="drifts"):
        result = sureness.forecast(LDA(), X, y, splits=5, runs=1, random_state=0)
    assert (result.outlook, result.drifts) == ("cannot-tell", True)
    assert result.summary().headline.startswith("These rows cannot tell")
