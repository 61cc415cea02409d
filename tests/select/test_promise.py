"""`select` with an assurance: the subset meets its target on new rows as often as promised."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import sureness
from sureness._select import random_plan
from sureness._select.promise import Promise
from sureness.criteria import Recall
from tests.contract.models import Centroids
from tests.measure.populations import CENTRE, LeastSquares, plane, true_recalls, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.fixture(autouse=True)
def short_plans(monkeypatch):
    """A whole plan would take most of each test's time."""
    monkeypatch.setattr(random_plan, "MOST_FITS", 20)


@pytest.fixture
def no_plans(monkeypatch):
    monkeypatch.setattr(random_plan, "MOST_FITS", 0)


def select(X, y, model=None, **options):
    usual = {"target": 0.84, "assurance": 0.9, "suspects": False, "random_state": 0}
    return sureness.select(model or Centroids(), X, y, **usual | options)


def true_recalls_of_subsets(pilots, **options):
    """Return them for each pilot whose subset was said to reach the target, with its size."""
    found = []
    for seed in range(pilots):
        X, y = two_clouds(1000, seed)
        result = select(X, y, random_state=seed, **options)
        if result.reached:
            found.append([*true_recalls(X[result.subset], y[result.subset]), result.rows])
    assert len(found) > pilots / 2
    return np.array(found)[:, :2], np.array(found)[:, 2]


@pytest.mark.parametrize("strategy", ["random", "auto"])
def test_a_promise_holds_nine_times_in_ten_with_few_rows(strategy):
    recalls, rows = true_recalls_of_subsets(25, strategy=strategy)
    assert np.mean(recalls.mean(axis=1) >= 0.84) >= 0.85
    assert np.median(rows) < 100


def test_without_a_promise_the_same_search_often_misses():
    recalls, _ = true_recalls_of_subsets(25, strategy="random", assurance=None)
    assert np.mean(recalls.mean(axis=1) >= 0.84) < 0.8


def test_a_promise_of_recalls_holds(no_plans):
    target = Recall(0, 0.78) & Recall(1, 0.78)
    recalls, _ = true_recalls_of_subsets(15, strategy="random", target=target)
    assert np.mean(recalls.min(axis=1) >= 0.78) >= 0.85


def test_a_promise_about_numbers_holds(no_plans):
    held = []
    for seed in range(10):
        X, y = plane(1000, seed)
        result = select(X, y, LeastSquares(), target=0.68, strategy="random", random_state=seed)
        assert result.reached
        coefficients = LeastSquares().fit(X[result.subset], y[result.subset]).coef_
        held.append(1 - (1 + ((coefficients - 2 / np.sqrt(10)) ** 2).sum()) / 5 >= 0.68)
    assert sum(held) >= 8


@pytest.mark.parametrize("strategy", ["auto", "random", "medoids", "swap"])
def test_the_test_rows_have_no_say_in_chosen_rows(strategy, no_plans):
    (X, y), (X_test, y_test) = two_clouds(2000), two_clouds(200, seed=1)
    right, wrong = (
        select(X, y, target=0.8, strategy=strategy, test=(X_test, labels))
        for labels in (y_test, 1 - y_test)
    )
    assert right.reached and wrong.reached
    assert right.rows < right.pool_rows
    assert np.array_equal(right.subset, wrong.subset)
    assert wrong.test_score == pytest.approx(1 - right.test_score)


@pytest.mark.parametrize(
    "options",
    [{"target": "auto"}, {"target": "full-0.15"}, {"target": 0.6, "budget": "60fits"}],
    ids=str,
)
def test_the_validation_rows_have_no_say_in_what_is_tested(options, monkeypatch, no_plans):
    planned, test = [], Promise.test

    def recorded(self):
        planned.append([subset.tolist() for subset in self._subsets])
        test(self)

    monkeypatch.setattr(Promise, "test", recorded)
    X, y = two_clouds(1000)
    first = select(X, y, **options)
    X[first.validation] += np.outer(2 * y[first.validation] - 1, CENTRE) * 3
    easy = select(X, y, **options)
    assert easy.full_validation_score > 0.99 > 0.95 > first.full_validation_score
    assert easy.target == first.target
    assert planned[0] == planned[1] != []


def test_a_promise_that_the_test_rows_refute_is_not_made():
    X_test, y_test = two_clouds(200, seed=1)
    result = select(*two_clouds(1000), target=0.8, strategy="random", test=(X_test, 1 - y_test))
    assert (result.reached, result.verdict) == (True, "missed")
    assert "Don't rely on" in result.summary().headline
    assert "9 times in 10" not in result.summary().headline


def test_a_narrow_miss_on_a_few_test_rows_leaves_the_promise_standing():
    (X, y), y_test = two_clouds(1000), np.arange(20) % 2
    X_test = np.outer(2 * (y_test ^ (np.arange(20) < 5)) - 1, CENTRE)
    X_test += np.random.default_rng(0).normal(scale=0.1, size=X_test.shape)
    result = select(X, y, target=0.8, strategy="random", test=(X_test, y_test))
    assert (result.reached, result.test_score, result.verdict) == (True, 0.75, "probably missed")
    assert result.summary().headline.endswith(
        "short, but neither confirm the promise nor refute it."
    )


@pytest.mark.parametrize("count", [3, 4])
def test_few_groups_promise_nothing(count):
    X, y = plane(600)
    result = select(X, y, LeastSquares(), target=0.3, groups=np.arange(600) % count)
    assert (result.reached, result.rows, result.verdict) == (False, result.pool_rows, "unknown")
    assert f"amount to {result.validation_groups} group" in result.summary().headline
    assert "too close" not in result.summary().headline


def test_many_groups_allow_a_promise():
    X, y = plane(600)
    groups = np.arange(600) % 60
    result = select(X, y, LeastSquares(), target=0.3, strategy="random", groups=groups)
    assert (result.reached, result.verdict, result.test_groups) == (True, "met", 6)
    assert result.rows < result.pool_rows


def test_a_promise_is_worded_and_saved(tmp_path):
    result = select(*two_clouds(1000), target=0.8)
    assert f"{result.rows} of 600 rows" in result.summary().headline
    assert "9 times in 10" in result.summary().headline
    assert "about even" not in str(result)
    loaded = sureness.load(result.save(tmp_path))
    assert (loaded.to_dict()["assurance"], loaded.summary()) == (0.9, result.summary())


def test_too_few_rows_promise_nothing_even_if_all_are_right():
    X, y = two_clouds(40)
    result = select(X + 10 * y[:, None], y, target=0.99, validation_size=10)
    assert (result.validation_score, result.reached) == (1, False)
    assert sorted(result.subset) == sorted(result.pool)
    assert result.summary().headline.startswith("Nothing can be promised: the 10 validation rows")


def test_the_plan_is_that_of_measure_and_its_rows_stand_in_where_no_fewer_can_be_promised(
    monkeypatch, tmp_path
):
    monkeypatch.undo()
    X, y = two_clouds(1000)
    result = select(X, y, validation_size=15)
    plan = sureness.measure(Centroids(), X, y, target=0.84, plan_only=True, random_state=0).plan
    assert (result.reached, result.by_plan, result.strategy) == (True, True, "random")
    assert result.rows == result.plan.rows == plan.rows < result.pool_rows
    assert np.isin(result.subset, result.pool).all()
    assert true_recalls(X[result.subset], y[result.subset]).mean() >= 0.84
    headline = result.summary().headline
    assert "drawn at random" in headline and "The plan from all your rows vouches" in headline
    assert "untouched" not in headline
    loaded = sureness.load(result.save(tmp_path))
    assert (loaded.to_dict()["plan"]["rows"], loaded.summary()) == (plan.rows, result.summary())


def test_the_plans_rows_are_whole_groups():
    (X, y), groups = plane(600), np.arange(600) % 12
    result = select(X, y, LeastSquares(), target=0.3, groups=groups)
    assert result.by_plan and result.rows <= result.plan.rows
    assert set(np.unique(groups[result.subset], return_counts=True)[1]) == {50}


def test_random_rows_that_the_validation_rows_refute_are_not_promised():
    X, y = two_clouds(1000)
    X_test, y_test = two_clouds(400, seed=1)
    X_test += np.outer(2 * y_test - 1, CENTRE) * 3  # easy rows, and the plan scores on no others
    result = select(X, y, target=0.97, test=(X_test, y_test))
    assert result.plan.rows < result.pool_rows and not result.reached
    assert "random rows failed the validation" in result.summary().headline


@pytest.mark.parametrize("model", [Centroids(), KNeighborsClassifier()], ids=str)
def test_a_chosen_subset_is_shown_beside_the_larger_random_one(model):
    result = select(*two_clouds(1000), model)
    assert result.reached and not result.by_plan and result.rows < result.plan.rows / 2
    headline = result.summary().headline
    assert "chosen for this model" in headline and "The 300 validation rows vouch" in headline
    assert f"A safe random subset takes {result.plan.rows:,}" in headline
    drawn = {trace.name.partition(":")[0]: trace for trace in result.plot().data}
    assert list(drawn["Kept"].x) == [result.rows]
    assert list(drawn["Safe at random"].x) == [result.plan.rows]


def test_a_narrow_margin_is_promised_for_rows_that_give_nearly_the_pools_model():
    (X, y), (X_new, y_new) = two_clouds(2000), two_clouds(20_000, seed=1)
    result = select(X, y, LogisticRegression(), target="full-0.01", budget="2000fits")
    assert result.reached and result.rows < 0.7 * result.pool_rows
    own, full = (
        LogisticRegression().fit(X[rows], y[rows]).score(X_new, y_new)
        for rows in (result.subset, result.pool)
    )
    assert own >= full - 0.01


def test_a_target_out_of_reach_is_not_blamed_on_the_validation_rows():
    result = select(*two_clouds(1000), target=0.99)
    assert (result.reached, result.rows) == (False, result.pool_rows)
    assert "misses" in result.summary().headline
    assert "too few" not in result.summary().headline


def test_without_an_assurance_the_chance_is_said_to_be_half():
    result = select(*two_clouds(300), target=0.8, assurance=None, strategy="random")
    for audience, advice in (("python", "assurance="), ("terminal", "--assurance"), ("page", "")):
        summary = result.summary(audience)
        assert "about half" in summary.notes[-1]
        assert summary.verdict == result.verdict
        assert advice in summary.next_step
        assert ("assurance" in summary.next_step) == bool(advice)


@pytest.mark.parametrize(
    "options",
    [{"assurance": 1}, {"assurance": 90}, {"size": 10}, {"prune": True}, {"exhaustive": 100}],
    ids=str,
)
def test_bad_options_are_named(options):
    [name] = options
    with pytest.raises(sureness.InputError, match=name):
        select(*two_clouds(100), **options)
