"""The plan with groups, weights, held-out rows of the user's, little data and failing fits."""

import time

import numpy as np
import pytest
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer

import sureness
from tests.contract.models import Centroids, Complaining, Counted
from tests.measure.helpers import blobs, plan_of, planned
from tests.measure.populations import LeastSquares, plane, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def test_a_model_that_can_only_memorise_groups_gets_no_plan():
    rng, groups = np.random.default_rng(0), np.arange(400) // 8
    X = rng.normal(size=(50, 5))[groups] + 0.01 * rng.normal(size=(400, 5))
    y = (np.arange(50) % 2)[groups]
    model = KNeighborsClassifier(1)
    assert plan_of(model, X, y, target=0.9, keep_rows=True).verdict == "enough"
    for given in (groups, None):  # near copies show the groups by themselves
        plan = plan_of(model, X, y, target=0.9, groups=given)
        assert plan.rows is None
        assert plan.full_score < 0.7


def test_copies_in_a_group_count_as_one_row():
    X, y = two_clouds(400)
    groups = np.arange(2000) // 5
    single = plan_of(Centroids(), X, y, target=0.8)
    copied = plan_of(Centroids(), X[groups], y[groups], target=0.8, groups=groups, keep_rows=True)
    assert copied.rows == pytest.approx(5 * single.rows, rel=0.4)


def test_weights_reach_the_fits_and_the_scores():
    X, y = two_clouds(600)
    # Half of the labels are wrong, but those rows weigh next to nothing.
    wrong = np.arange(600) % 2 == 1
    y, weights = y ^ wrong, np.where(wrong, 1e-6, 1)
    assert plan_of(GaussianNB(), X, y, target=0.75).verdict == "no-signal"
    plan = plan_of(GaussianNB(), X, y, target=0.75, sample_weight=weights)
    assert plan.verdict == "enough"
    assert plan.full_score == pytest.approx(0.89, abs=0.05)


def test_a_fixed_test_set_is_what_is_scored():
    (X, y), (X_test, y_test) = two_clouds(300), two_clouds(1000, seed=1)
    X_test = X_test + 0.3  # unlike the training rows, so that the two scores differ
    plan = plan_of(Centroids(), X, y, target=0.7, test=(X_test, y_test))
    assert plan.measured_rows == plan.rows_at_hand == 300
    assert plan.full_score == pytest.approx(Centroids().fit(X, y).score(X_test, y_test), abs=0.005)
    assert plan.full_score < 0.85


def test_more_training_rows_are_not_said_to_settle_what_a_tiny_test_set_leaves_open():
    # However many rows are collected, they would be scored on the same ten.
    result = planned(Centroids(), *blobs(400), target=0.8, test=blobs(10, seed=1))
    assert result.plan.verdict == "cannot-tell"
    assert "test" in result.summary().text()


def test_a_user_s_splits_keep_their_two_sides_apart():
    trained, scored = set(), set()

    class Watching(Centroids):
        def fit(self, X, y):
            trained.update(X[:, 0])
            return super().fit(X, y)

        def predict(self, X):
            if not trained.issuperset(X[:, 0]):  # a training score is no test
                scored.update(X[:, 0])
            return super().predict(X)

    (X, y), splits = two_clouds(400), [(np.arange(200), np.arange(250, 400))]
    plan_of(Watching(), X, y, target=0.8, splits=splits)
    assert (trained, scored) == (set(X[:200, 0]), set(X[250:, 0]))


@pytest.mark.parametrize("splits", [LeaveOneOut(), KFold(50)], ids=["leave-one-out", "50-folds"])
def test_many_small_folds_score_the_model_as_few_large_ones_do(splits):
    X, y = blobs(100)
    truth = Centroids().fit(X, y).score(*blobs(10_000, seed=1))
    for seed in range(4):
        rows = np.random.default_rng(seed).permutation(100)
        plan = plan_of(Centroids(), X[rows], y[rows], target=0.8, splits=splits)
        assert plan.verdict != "no-signal"
        assert plan.full_score is None or plan.full_score == pytest.approx(truth, abs=0.07)


@pytest.mark.parametrize("target", [0.6, 0.999])
def test_folds_of_one_group_neither_hide_skill_nor_give_even_odds(target):
    # Such a fold can't be halved to find its error. The model scores 0.9, and a guess 0.5.
    options = {"splits": LeaveOneGroupOut(), "groups": np.arange(400) % 40}
    plan = plan_of(Centroids(), *two_clouds(400), target=target, **options)
    assert plan.verdict != "no-signal"
    assert plan.chance_at(400) != pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("target", [0.3, 0.999])
def test_few_rows_of_a_clear_line_neither_hide_skill_nor_give_even_odds(target):
    # Half of a fold is two rows here, on which R² is wild.
    X, y = plane(25, columns=1)
    plan = plan_of(LeastSquares(), X, y + 2 * X[:, 0], target=target)  # R² is 16 / 17
    assert plan.verdict != "no-signal"
    assert plan.chance_at(25) != pytest.approx(0.5, abs=0.05)


def test_a_class_too_rare_for_every_fold_leaves_no_gap_in_the_words():
    y = np.arange(400) < 4
    result = planned(GaussianNB(), blobs(400)[0] + 2 * y[:, None], y, budget="45 fits")
    assert (result.scoring, result.plan.guess_score) == ("roc_auc", 0.5)
    assert "scores none" not in " ".join(str(result).split())


def test_preprocessing_learns_only_from_the_rows_of_each_fit():
    prepared, fitted = [], []

    class Preparing(FunctionTransformer):
        def fit(self, X, y=None):
            prepared.append(len(X))
            return super().fit(X, y)

    class Fitting(Centroids):
        def before_fit(self, X):
            fitted.append(len(X))

    plan_of(Fitting(), *two_clouds(200), target=0.8, preprocess=Preparing())
    assert set(prepared) == set(fitted)
    assert min(prepared) < 30


@pytest.mark.parametrize("rows", [4, 10])
def test_too_little_data_cannot_tell_and_says_how_much_would(rows):
    result = planned(Centroids(), *blobs(rows), target=0.8)
    plan = result.plan
    assert (plan.verdict, plan.reason, plan.rows) == ("cannot-tell", "too-few-rows", None)
    assert plan.chance_at(50) is None
    assert plan.settling_rows > rows
    assert f"{plan.settling_rows:,}" in result.summary().headline
    assert "cannot tell" in sureness.report.render(result)


def test_a_few_perfect_rows_promise_no_perfection():
    assert plan_of(Centroids(), *blobs(30, gap=20), target=0.99).rows is None


class Picky(Centroids):
    def __init__(self, fewest=0):
        self.fewest = fewest

    def before_fit(self, X):
        if len(X) < self.fewest:
            raise ValueError("too few for me")


def test_a_fit_that_fails_is_a_miss():
    plan = plan_of(Picky(50), *blobs(400, gap=20), target=0.9)
    assert plan.chance_at(35) < 0.1 < 0.9 < plan.chance_at(80)


def test_a_plan_is_never_for_fewer_rows_than_the_model_can_be_fitted_on():
    assert plan_of(Picky(50), *blobs(400, gap=20), target=0.9).rows >= 50


@pytest.mark.parametrize("target", [0.8, "auto"])
@pytest.mark.parametrize("plan_only", [True, False])
def test_if_every_fit_fails_the_estimator_s_error_is_raised(target, plan_only):
    with pytest.raises(sureness.FitError, match="too few for me"):
        planned(Picky(1000), *blobs(100), target=target, plan_only=plan_only, splits=2, runs=1)


def test_the_estimator_s_warnings_become_one():
    result = planned(Complaining(), *blobs(60), target=0.3)
    assert sum(Complaining.words in warning for warning in result.warnings) == 1


def test_a_spent_time_budget_is_given_as_the_reason():
    result = planned(Centroids(), *blobs(400), target=0.8, budget=1e-9)
    assert (result.plan.verdict, result.plan.reason) == ("cannot-tell", "out-of-budget")
    assert "budget" in result.summary().headline


def test_a_time_budget_that_ends_midway_gives_a_plan_and_says_it_is_rough(monkeypatch):
    start = time.time()
    Counted.reset()
    monkeypatch.setattr(time, "time", lambda: start + Counted.fits)  # each fit takes a second
    result = planned(Counted(), *two_clouds(600), target=0.84, budget=80)
    assert (result.plan.verdict, result.plan.cut_short) == ("enough", True)
    assert result.plan.fits == Counted.fits <= 81
    assert "budget" in " ".join(result.summary().notes)


@pytest.mark.parametrize(("target", "most"), [(0.8, 10), (0.8, 60), ("auto", 60)])
def test_a_budget_of_fits_caps_a_plan_alone(target, most):
    Counted.reset()
    plan = plan_of(Counted(), *blobs(400), target=target, budget=f"{most} fits")
    assert plan.fits == Counted.fits <= most
