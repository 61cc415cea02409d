"""What every fast path promises the search."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import sureness

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

PATHS = [
    ("k-NN", KNeighborsClassifier(3)),
    ("k-NN", KNeighborsRegressor(3)),
    ("LDA", LinearDiscriminantAnalysis()),
    ("naive Bayes", GaussianNB()),
    ("ridge", Ridge()),
    ("least squares", LinearRegression()),
    ("linear SVM", SVC(kernel="linear")),
    ("RBF SVM", SVC()),
]
every_path = pytest.mark.parametrize("name, model", PATHS, ids=[str(path[1]) for path in PATHS])


@pytest.fixture
def data(model, blobs):
    return blobs(classes=3 if is_classifier(model) else 0)


@every_path
def test_answers_do_not_depend_on_earlier_questions(trial, name, model, data):
    case, sizes = trial(model, *data), np.arange(8, 61)
    in_turn, prefixes = case.scan(sizes), case.follow()
    for index in np.random.default_rng(0).integers(len(sizes), size=40):
        prefixes.on_pool(60 - index, np.arange(5))
        (answer,) = case.scan(sizes[[index]], prefixes=prefixes)
        np.testing.assert_array_equal(answer, in_turn[index])


@every_path
def test_pool_rows_are_predicted_like_test_rows(trial, name, model, data):
    case = trial(model, *data)
    prefixes, rows = case.follow(), case.order[10:50]
    case.scan([20], prefixes=prefixes)
    for size in (30, 20, 12):
        expected = case.refit(size, case.pool.take(rows))
        np.testing.assert_allclose(prefixes.on_pool(size, rows).predictions[0], expected, 0, 1e-9)


@pytest.mark.parametrize("model", [PATHS[index][1] for index in (2, 3, 6, 7)], ids=str)
@pytest.mark.parametrize("direction", [1, -1])
def test_only_a_size_that_cannot_pass_is_abandoned(trial, model, data, direction):
    case, sizes = trial(model, *data), np.arange(6, 61)[::direction]
    complete = case.scan(sizes)
    misses = [np.count_nonzero(answer != case.test.truth) for answer in complete]
    allowed = min(misses) + 1
    answers = case.scan(sizes, allowed)
    abandoned = [isinstance(answer, str) for answer in answers]
    assert any(abandoned)
    for index, answer in enumerate(answers):
        assert misses[index] > allowed if abandoned[index] else (answer == complete[index]).all()


@every_path
@pytest.mark.parametrize(
    "options",
    [
        {"step": 2, "patience": 2},
        {"step": 6, "direction": "remove"},
        {"step": 1, "schedule": "bisect"},
        {"step": 10, "curves": True},
    ],
    ids=["add", "remove", "bisect", "curves"],
)
def test_a_study_is_that_of_refitting(name, model, data, options):
    options = options | {"target": "full-0.03", "splits": 1, "runs": 2, "random_state": 0}
    options["assurance"] = None
    fast, refitted = (sureness.measure(model, *data, fast=f, **options) for f in (True, False))
    assert (fast.splits[0].path, refitted.splits[0].path) == (name, "refit")
    for ours, theirs in zip(fast.runs, refitted.runs, strict=True):
        for field in ("status", "rows", "fits", "failed_sizes", "score", "audit_score"):
            assert getattr(ours, field) == pytest.approx(getattr(theirs, field)), field
        if ours.curve is not None:
            np.testing.assert_allclose(ours.curve.test, theirs.curve.test)
            np.testing.assert_allclose(ours.curve.train, theirs.curve.train)


@every_path
def test_read_only_data_as_workers_share_it(trial, name, model, data):
    for array in data:
        array.flags.writeable = False
    trial(model, *data).assert_agrees([20])
