"""Which estimators and data take a fast path."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sureness

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.mark.parametrize(
    "estimator",
    [
        type("GaussianNB", (GaussianNB,), {})(),
        make_pipeline(GaussianNB()),
        GaussianNB(priors=np.array([0.2, 0.3, 0.5])),
        GaussianNB(var_smoothing=0),
        KNeighborsClassifier(p=1),
        KNeighborsClassifier(metric="cosine"),
        KNeighborsClassifier(weights=np.ones_like),
        KNeighborsClassifier(0),
        KNeighborsClassifier(2.0),
        LinearDiscriminantAnalysis(solver="lsqr"),
        LinearDiscriminantAnalysis(tol=0.1),
        Ridge(alpha=np.array([1.0])),
        Ridge(solver="sag"),
        LinearRegression(positive=True),
        SVC(kernel="poly"),
        SVC(class_weight="balanced"),
        SVC(break_ties=True),
        SVC(max_iter=5),
        SVC(shrinking=False),
        SVC(C=float("nan")),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_other_estimators_are_refitted(trial, blobs, estimator):
    assert trial(estimator, *blobs()).scorer is None


def with_cell(X, value):
    X = X.copy()
    X[3, 1] = value
    return X


OTHER_DATA = {
    "missing": lambda X: with_cell(X, np.nan),
    "infinite": lambda X: with_cell(X, np.inf),
    "huge": lambda X: with_cell(X, 1e30),
    "sparse": sparse.csr_array,
    "objects": lambda X: X.astype(object),
    "text column": lambda X: pd.DataFrame(X).astype({0: str}),
    "mixed names": lambda X: pd.DataFrame(X, columns=["a", 1, 2, 3]),
    "float32 far from zero": lambda X: (X + 1000).astype(np.float32),
}


@pytest.mark.parametrize("kind", OTHER_DATA)
def test_other_data_is_refitted(trial, blobs, kind):
    X, y = blobs()
    assert trial(GaussianNB(), X, y).scorer is not None
    assert trial(GaussianNB(), OTHER_DATA[kind](X), y).scorer is None


def test_zero_weights_and_several_targets_are_refitted(trial, blobs):
    X, y = blobs(classes=0)
    assert trial(Ridge(), X, y, weight=np.arange(90.0)).scorer is None
    assert trial(Ridge(), X, np.c_[y, y]).scorer is None


def test_a_frame_of_mixed_numbers_with_text_labels(trial, blobs):
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"a": int, "b": np.float32})
    labels = np.array(["pear", "apple", "fig"], dtype=object)[y]
    trial(GaussianNB(), frame.assign(e=X[:, 0] > 0), labels).assert_agrees([5, 60])


@pytest.mark.parametrize(
    "options, path",
    [
        ({"scoring": "f1_macro"}, "naive Bayes"),
        ({"target": "recall(1)>=0.5"}, "naive Bayes"),
        ({"scoring": "neg_log_loss"}, "naive Bayes"),
        ({"scoring": lambda model, X, y: model.score(X, y)}, "refit"),
        ({"target": lambda model, truth, predicted: True}, "refit"),
        ({"observe": lambda step, previous: {}}, "refit"),
        ({"budget": "1MB"}, "refit"),
    ],
)
def test_whatever_needs_the_model_itself_is_refitted(blobs, options, path):
    small = {"splits": 1, "runs": 1, "step": 30, "assurance": None}
    result = sureness.measure(GaussianNB(), *blobs(), **small, **options)
    assert result.splits[0].path == path


def test_an_invalid_parameter_raises_scikit_learns_own_error(blobs):
    with pytest.raises(sureness.FitError, match="n_neighbors"):
        sureness.measure(KNeighborsClassifier(0), *blobs(), splits=1, runs=1, step=30)
