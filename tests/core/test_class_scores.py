"""Class scores, against those that scikit-learn gives for each class."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sureness
from sureness._core.confidences import class_scores

WRAPPERS = {
    "plain": lambda svc: svc,
    "pipeline": make_pipeline,
    "search": lambda svc: GridSearchCV(svc, {"C": [1]}, cv=2),
    "one against the rest": OneVsRestClassifier,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_scores_of_pairs_become_scores_of_classes(wrapper, classes):
    X, y = make_blobs(60, centers=classes, cluster_std=3, random_state=0)
    ovo, ovr = (WRAPPERS[wrapper](SVC(decision_function_shape=s)).fit(X, y) for s in ("ovo", "ovr"))
    expected = ovr.decision_function(X)
    expected = np.column_stack([-expected, expected]) if classes == 2 else expected
    assert class_scores(ovo, X) == pytest.approx(expected)
    assert class_scores(ovr, X) == pytest.approx(expected)


def test_suggest_doubts_only_the_wrong_answer():
    X, truth = make_blobs(150, 4, centers=3, random_state=1)
    y = np.where(np.arange(150) < 100, truth, np.nan)
    y[7] = (y[7] + 1) % 3
    result = sureness.suggest(SVC(decision_function_shape="ovo"), X, y, random_state=0)
    assert [(look.position, float(look.predicted)) for look in result.second_look] == [
        (7, truth[7])
    ]
