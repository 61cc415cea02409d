"""Scores from probabilities and decision values, on the fast paths and off them."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness._core.confidences import confidences_of, quick_score
from sureness._engine.prefix.model import path_model

pytestmark = pytest.mark.filterwarnings("ignore")

MODELS = {
    "logistic": LogisticRegression(tol=1e-10, max_iter=10_000),
    "LDA": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "k-NN": KNeighborsClassifier(3),
    "RBF SVM": SVC(tol=1e-6),
    "refit": DecisionTreeClassifier(max_depth=2, random_state=0),
}
OF_TWO = ["roc_auc", "average_precision", "neg_log_loss", "neg_brier_score"]
OF_MORE = ["roc_auc_ovr", "roc_auc_ovo", "neg_log_loss", "top_k_accuracy"]
CASES = [
    (path, classes, scoring)
    for path in MODELS
    for classes, scorings in ((2, OF_TWO), (3, OF_MORE))
    for scoring in scorings
    if path != "RBF SVM" or scoring in OF_TWO[:2]
]


@pytest.mark.parametrize("path, classes, scoring", CASES)
def test_a_run_scores_as_scikit_learns_scorer(blobs, path, classes, scoring):
    X, y = blobs(rows=150, classes=classes, spread=1.5)
    weight = None
    if path in ("logistic", "naive Bayes", "refit"):
        weight = np.random.default_rng(0).uniform(0.5, 2, 100)
    options = {"runs": 3, "step": 20, "assurance": None, "random_state": 0, "scoring": scoring}
    options |= {"test": (X[100:], y[100:]), "target": "full-0.3"}
    result = sureness.measure(MODELS[path], X[:100], y[:100], sample_weight=weight, **options)
    runs = [run for run in result.runs if run.rows]
    assert result.path == path and runs
    for run in runs:
        weights = {} if weight is None else {"sample_weight": weight[run.subset]}
        model = clone(MODELS[path]).fit(X[run.subset], y[run.subset], **weights)
        assert run.score == pytest.approx(get_scorer(scoring)(model, X[100:], y[100:]), abs=2e-4)


@pytest.mark.parametrize("scoring", [*OF_TWO, "roc_auc_ovr"])
def test_weighted_rows_with_ties_score_as_scikit_learns_scorer(trial, blobs, scoring):
    X, y = blobs(rows=200, classes=2 + (scoring == "roc_auc_ovr"))
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y))
    one = trial(KNeighborsClassifier(4), X, y, weight=weight)
    model, score = one.estimator.fit(one.pool.X, one.pool.y), quick_score(scoring, y.max() + 1)
    expected = get_scorer(scoring)(model, one.test.X, one.test.y, sample_weight=one.test.weight)
    assert score(confidences_of(model, one.test, False), one.test, 1) == pytest.approx([expected])


@pytest.mark.parametrize("path", ["logistic", "LDA", "naive Bayes"])
def test_a_calibration_target_stops_where_refitting_does(blobs, path):
    options = {"splits": 2, "runs": 3, "step": 10, "assurance": None, "random_state": 0}
    options["target"] = "roc_auc>=0.7 & calibration_slope>=0.6"
    data = blobs(rows=400, classes=2, spread=1.5)
    fast, plain = (sureness.measure(MODELS[path], *data, fast=f, **options) for f in (True, False))
    assert fast.path == path and any(run.rows for run in fast.runs)
    assert [run.rows for run in fast.runs] == [run.rows for run in plain.runs]


@pytest.mark.parametrize("path", list(MODELS)[:-1])
def test_a_stand_in_answers_as_the_estimator(trial, blobs, path):
    X, y = blobs(classes=2 if "SVM" in path else 3)
    one = trial(MODELS[path], X, np.array(["pear", "fig", "apple"])[y])
    ours, theirs = path_model(MODELS[path], one.pool, True), clone(MODELS[path])
    theirs.fit(one.pool.X, one.pool.y)
    assert list(ours.classes_) == list(theirs.classes_)
    assert list(ours.predict(one.test.X)) == list(theirs.predict(one.test.X))
    for method in ("predict_proba", "decision_function"):
        assert hasattr(ours, method) == hasattr(theirs, method)
    method = "decision_function" if "SVM" in path else "predict_proba"
    np.testing.assert_allclose(*(getattr(m, method)(one.test.X) for m in (ours, theirs)), atol=1e-3)


@pytest.mark.parametrize(
    "estimator, classes, scoring",
    [(GaussianNB(), 2, "roc_auc"), (LinearDiscriminantAnalysis(), 3, None), (Ridge(), 0, None)],
)
def test_the_plan_is_that_of_refitting(blobs, estimator, classes, scoring):
    data = blobs(rows=300, classes=classes)
    options = {"scoring": scoring, "target": "full-0.05", "plan_only": True, "random_state": 0}
    fast, plain = (sureness.measure(estimator, *data, fast=f, **options) for f in (True, False))
    assert fast.plan.rows == plain.plan.rows
    assert fast.plan.chance_at(50) == pytest.approx(plain.plan.chance_at(50))
