"""XGBoost and LightGBM work like any other estimator."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.preprocessing import LabelEncoder
from xgboost import XGBClassifier

import sureness
from tests.contract.tables import plants
from tests.contract.truth import assert_scores_as_scikit_learn
from tests.contract.verbs import each_verb

LIGHTGBM = "lightgbm:LGBMClassifier"
SMALL = ("--param", "n_estimators=2", "--param", "min_child_samples=2")


def xgboost():
    return XGBClassifier(n_estimators=2, max_depth=2, min_child_weight=0, n_jobs=1)


@each_verb("estimator", without="rival")
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_xgboost_takes_labels_of_text(verb, scoring):
    X, y = plants()
    X, plain = X.to_numpy(), {"y": LabelEncoder().fit_transform(y)}
    options = {"scoring": scoring, "target": "full-0.05", "plain": plain}
    assert_scores_as_scikit_learn(verb, xgboost(), X, y, **options)


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
@pytest.mark.parametrize("skipped", [1, 2])
def test_xgboost_fits_a_subset_that_skips_a_class(iris, scoring, skipped):
    X, y = iris
    # In this order, the first 40 rows lack a class.
    order = np.r_[
        np.c_[0:20, np.arange(20) + 50 * (3 - skipped)].ravel(), np.arange(20) + 50 * skipped
    ]
    test = np.setdiff1d(np.arange(len(y)), order)
    options = {"sampling": "file", "step": 20, "min_rows": 20, "runs": 1, "curves": True}
    options |= {"scoring": scoring, "target": 0.8 if scoring == "accuracy" else -0.7}
    result = sureness.measure(xgboost(), X[order], y[order], test=(X[test], y[test]), **options)
    [run] = result.runs
    assert (run.failed_sizes, run.curve.sizes.tolist()) == ((), [20, 40, 60])
    for size, score in zip(run.curve.sizes, run.curve.test, strict=True):
        classes, codes = np.unique(y[order[:size]], return_inverse=True)
        said = np.zeros((len(test), 3), np.float32)
        said[:, classes] = xgboost().fit(X[order[:size]], codes).predict_proba(X[test])
        expected = (said.argmax(axis=1) == y[test]).mean()
        assert score == pytest.approx(
            expected if scoring == "accuracy" else -log_loss(y[test], said)
        )


@each_verb("estimator")
def test_lightgbm_keeps_to_one_thread_on_one_job(verb):
    threads = set()

    class Watched(LGBMClassifier):
        def fit(self, X, y):
            super().fit(X, y)
            threads.add(self.booster_.params["num_threads"])
            return self

    verb(*plants(), Watched(n_estimators=2, min_child_samples=2, verbose=-1), n_jobs=1)
    assert threads == {1}


@each_verb("estimator")
def test_the_log_of_lightgbm_stays_out_of_the_json(verb, cli, plants_csv):
    # LightGBM remembers its last verbosity, so an earlier test may have silenced it.
    LGBMClassifier(n_estimators=1, verbose=1).fit(*plants())
    cli("--version")  # reads that fit's log away
    outcome = cli("", *verb.arguments(plants_csv, *SMALL, "--json", model=LIGHTGBM))
    assert outcome.json["data"]["rows"] == 60


@each_verb("estimator", without="rival")
def test_a_parameter_that_lightgbm_does_not_list_is_accepted(verb, cli, plants_csv):
    more = (*SMALL, "--param", "verbose=-1", "--json")
    outcome = cli("", *verb.arguments(plants_csv, *more, model=LIGHTGBM))
    assert outcome.json["data"]["rows"] == 60
    assert "[LightGBM]" not in outcome.err


@each_verb("estimator")
def test_a_misspelt_parameter_of_another_model_is_still_refused(verb, cli, plants_csv):
    outcome = cli("", *verb.arguments(plants_csv, "--param", "max_dept=2"))
    assert outcome.code == 2
    assert "max_depth" in outcome.err
