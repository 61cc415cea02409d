import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sureness
from sureness._core.calibration import calibration_slope

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def patients(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 10))
    return X, np.where(rng.random(rows) < expit(X[:, :4].sum(axis=1) * 0.7 - 1), "ill", "well")


def true_slope(model, X, y, weight=None):
    odds = logit(model.predict_proba(X)[:, 1:].clip(1e-9, 1 - 1e-9))
    return LogisticRegression(C=1e12, tol=1e-10).fit(odds, y, weight).coef_[0, 0]


@pytest.mark.parametrize("model", [LogisticRegression(), LogisticRegression(C=0.003), GaussianNB()])
def test_the_slope_is_a_logistic_regression_on_the_log_odds(model):
    model.fit(*patients(60))
    (X, y), weight = patients(500, 1), np.random.default_rng(0).random(500)
    expected = min(true_slope(model, X, y, weight), 10)
    assert calibration_slope(model, X, y, weight) == pytest.approx(expected, rel=1e-4)


def test_for_a_number_it_is_the_least_squares_slope(diabetes):
    X, y = diabetes
    model = LinearRegression().fit(X[:30], y[:30])
    expected = np.polyfit(model.predict(X[30:]), y[30:], 1)[0]
    assert calibration_slope(model, X[30:], y[30:]) == pytest.approx(expected)


def test_a_run_stops_where_every_named_score_holds():
    (X, y), (X_test, y_test) = patients(600), patients(1_000, 1)
    target = "AUC>=0.75 & calibration_slope>=0.9 & slope<=1.3 & brier<=0.18"
    result = sureness.measure(
        LogisticRegression(),
        X,
        y,
        target=target,
        test=(X_test, y_test),
        runs=2,
        step=30,
        assurance=None,
        random_state=0,
    )
    assert result.scoring == "roc_auc"

    def holds(rows):
        model = LogisticRegression().fit(X[rows], y[rows])
        risk = model.predict_proba(X_test)[:, 1]
        return (
            roc_auc_score(y_test, risk) >= 0.75
            and 0.9 <= true_slope(model, X_test, y_test) <= 1.3
            and brier_score_loss(y_test == "well", risk) <= 0.18
        )

    for run in result.runs:
        assert holds(run.subset)
        assert not any(holds(run.subset[:size]) for size in range(30, run.rows, 30))


def test_a_plan_for_calibration_holds_on_new_rows():
    X, y = patients(3_000)
    target = "roc_auc>=0.75 & calibration_slope>=0.9"
    options = {
        "target": target,
        "preprocess": StandardScaler(),
        "plan_only": True,
        "random_state": 0,
    }
    plan = sureness.measure(LogisticRegression(), 50 + 9 * X, y, **options).plan
    assert plan.goal == "reaches ROC AUC 0.75 and has a calibration slope of at least 0.9"
    fresh = patients(10_000, 1)
    slopes = [
        true_slope(LogisticRegression().fit(*patients(plan.rows, seed)), *fresh)
        for seed in range(2, 32)
    ]
    assert np.mean(np.array(slopes) >= 0.9) >= 0.8
    assert plan.rows < 6_000


def test_a_slope_that_nears_1_from_above_loses_no_chance_of_a_lower_bound():
    timid = LogisticRegression(C=0.003)
    plan = sureness.measure(timid, *patients(600), target="slope>=0.9", plan_only=True).plan
    assert plan.verdict == "enough"
    assert plan.chance_at(60_000) > 0.9


def test_select_judges_a_named_score_after_preprocessing():
    X, y = patients(600)
    options = {
        "preprocess": StandardScaler(),
        "strategy": "random",
        "suspects": False,
        "random_state": 0,
    }
    assert sureness.select(
        LogisticRegression(), 50 + 9 * X, y, target="0.6 & log_loss<=0.6", **options
    ).reached


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (GaussianNB(), {"target": "calibration_slop>=0.9"}, "Did you mean 'calibration_slope'"),
        (GaussianNB(), {"target": "brier>=0.2"}, "write brier_score<=0.2"),
        (GaussianNB(), {"target": "0.5 & roc_auc>=75"}, "Did you mean 0.75"),
        (GaussianNB(), {"scoring": "calibration_slope"}, "Name it in the target"),
        (SVC(), {"target": "calibration_slope>=0.9"}, "gives probabilities"),
    ],
)
def test_bad_input_names_its_cause(model, options, message):
    with pytest.raises(sureness.InputError, match=message):
        sureness.measure(model, *patients(100), plan_only=True, **options)
