"""`measure` against a plain scikit-learn loop, with each of its options."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import sureness
from sureness.criteria import Custom, Recall, Score
from tests.measure.helpers import blobs, held_out, measure

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("patience", [1, 3])
def test_both_directions_match_a_plain_loop(fast, patience):
    (X, y), test = blobs(120, gap=1.0), blobs(80, seed=1, gap=1.0)
    model, sizes = KNeighborsClassifier(3), range(6, 121, 6)
    scores = [clone(model).fit(X[:n], y[:n]).score(*test) for n in sizes]
    target = np.median(scores)
    marks = "".join("+" if score >= target else "-" for score in scores)
    options = {"test": test, "sampling": "file", "step": 6, "runs": 1, "fast": fast}
    options |= {"target": target, "patience": patience}

    added = measure(model, X, y, **options).runs[0]
    assert added.rows == sizes[marks.index("+" * patience) + patience - 1]
    assert list(added.subset) == list(range(added.rows))

    removed = measure(model, X, y, direction="remove", **options).runs[0]
    gap = marks.rstrip("-").rfind("-" * patience)
    assert removed.rows == sizes[marks.index("+", max(gap, 0))]
    assert removed.score == scores[sizes.index(removed.rows)]


def test_every_reported_score_can_be_reproduced(iris):
    X, y = iris
    result = measure(ExtraTreeClassifier(), X, y, target=0.85, step=5, curves=True)
    for index, run in enumerate(result.runs):
        model = ExtraTreeClassifier(random_state=run.seed).fit(X[run.subset], y[run.subset])
        test, unused = held_out(result, run), result.unnecessary_rows(index)
        assert run.score == run.curve.test[-1] == model.score(X[test], y[test])
        assert run.curve.train[-1] == model.score(X[run.subset], y[run.subset])
        assert run.audit_score == model.score(X[unused], y[unused])
        assert run.audit_holds == (run.audit_score >= 0.85)
        assert sorted([*run.subset, *unused, *test]) == list(range(150))


def test_the_audit_is_unbiased_where_the_stopping_score_flatters():
    (X, y), fresh = blobs(1500, gap=1.2), blobs(5000, seed=1, gap=1.2)
    options = {"target": 0.85, "train_size": 1460, "splits": 150, "runs": 1, "step": 4}
    result = measure(KNeighborsClassifier(1), X, y, budget="10 iterations", fast=True, **options)
    subsets = [run.subset for run in result.runs if run.status == "reached"]
    nearest = [s[((fresh[0][:, None] - X[s]) ** 2).sum(axis=2).argmin(axis=1)] for s in subsets]
    truth = np.mean([y[rows] == fresh[1] for rows in nearest])
    assert result.audit_score == pytest.approx(truth, abs=0.02)
    assert result.stopping_score > truth + 0.04


def test_the_audit_is_capped_and_needs_enough_rows():
    X, y = blobs(4000)
    assert measure(GaussianNB(), X, y, target=0.8, step=50).runs[0].audit_rows == 2000
    result = measure(GaussianNB(), X, y, target=0.8, min_rows=2795)
    assert result.audit_score is None
    assert "too few pool rows" in str(result)


def test_auto_takes_095_only_where_the_full_pool_reaches_it():
    easy, hard = (measure(GaussianNB(), *blobs(200, gap=gap), step=20) for gap in (4, 1))
    assert (easy.target, hard.target) == (0.95, "full-0.01")
    assert hard.thresholds == tuple(split.full_score - 0.01 for split in hard.splits)


@pytest.mark.parametrize("direction", ["add", "remove"])
def test_a_split_whose_pool_misses_is_still_searched(direction):
    X, y = blobs(100, gap=4)
    y[30:] = 1 - y[30:]
    options = {"test": blobs(50, seed=1, gap=4), "sampling": "file", "step": 10, "runs": 1}
    with pytest.warns(sureness.SurenessWarning, match=r"whole pool misses.*accuracy is 0\.0"):
        result = measure(GaussianNB(), X, y, target=0.9, direction=direction, **options)
    assert result.runs[0].rows == 10
    assert result.noise_reduction == result.runs[0].score - result.full_score > 0.8


@pytest.mark.parametrize("fast", [False, True])
def test_an_unreached_target_is_no_figure(fast):
    X, y = blobs(100, gap=0.3)
    result = measure(KNeighborsClassifier(3), X, y, target=1.0, step=20, fast=fast)
    assert [run.status for run in result.runs] == ["unreached"] * 4
    assert result.rows_needed is result.sureness is None
    assert [run.score for run in result.runs[::2]] == [s.full_score for s in result.splits]
    assert "sureness.forecast" in str(result)


def test_subsets_too_small_to_fit_are_recorded_quietly(iris):
    result = measure(KNeighborsClassifier(7), *iris, target=0.8, step=3)
    assert all(run.failed_sizes == (3, 6) and run.status == "reached" for run in result.runs)
    assert result.warnings == ()


@pytest.mark.parametrize("target", ["auto", 0.9])
@pytest.mark.parametrize("fast", [False, True])
def test_if_every_fit_fails_the_estimator_s_error_is_raised(iris, target, fast):
    with pytest.raises(sureness.FitError, match="n_neighbors <= n_samples_fit") as caught:
        measure(KNeighborsClassifier(500), *iris, target=target, step=50, fast=fast)
    assert isinstance(caught.value.__cause__, ValueError)


class Fragile(GaussianNB):
    def fit(self, X, y):
        if len(y) in (10, 105):
            raise MemoryError("no room")
        return super().fit(X, y)


def test_other_failures_become_one_warning_and_never_a_score(iris):
    result = measure(Fragile(), *iris, target=0.1, step=5, patience=2, curves=True)
    assert result.full_score is None
    assert all(run.rows == 20 and np.isnan(run.curve.test[1]) for run in result.runs)
    assert sum("MemoryError: no room" in warning for warning in result.warnings) == 2


def test_the_estimator_s_warnings_become_one(iris):
    result = measure(LogisticRegression(max_iter=1), *iris, target=0.1, step=30)
    assert ["ConvergenceWarning" in warning for warning in result.warnings].count(True) == 1


def test_composed_criteria_see_the_model_and_the_user_s_labels(iris):
    X, y = iris[0], np.array(["a", "b", "c"])[iris[1]]
    deep = Custom(lambda tree, truth, guess: tree.get_depth() >= 3 and set(guess) == set(truth))
    target = Score(0.85) & Recall("b", 0.9) & deep
    result = measure(DecisionTreeClassifier(), X, y, target=target, step=7)
    run = result.typical_run
    model = DecisionTreeClassifier(random_state=run.seed).fit(X[run.subset], y[run.subset])
    test = held_out(result, run)
    assert model.get_depth() >= 3
    assert recall_score(y[test], model.predict(X[test]), labels=["b"], average="macro") >= 0.9


def test_a_splitter_s_own_splits_are_used_and_seeded(iris):
    result = measure(GaussianNB(), *iris, splits=KFold(3, shuffle=True, random_state=1), step=50)
    expected = KFold(3, shuffle=True, random_state=1).split(iris[0])
    assert [list(split.pool) for split in result.splits] == [list(pool) for pool, _ in expected]
    first, second = (measure(GaussianNB(), *iris, splits=ShuffleSplit(1), step=50) for _ in "ab")
    assert first.splits[0].pool_bits == second.splits[0].pool_bits


def test_several_train_sizes(iris):
    result = measure(GaussianNB(), *iris, train_size=[0.5, 120], target=0.8, step=15)
    assert [(g["train_size"], g["pool_rows"]) for g in result.by_train_size] == [
        (0.5, 75),
        (120, 120),
    ]
    shares = [1 - run.rows / result.splits[run.split].pool_rows for run in result.runs]
    assert result.sureness == pytest.approx(np.mean(shares))


def test_auto_splits_stop_when_the_sureness_has_settled(iris):
    options = {"target": 0.87, "fast": True, "runs": 5}
    result = measure(KNeighborsClassifier(3), *iris, splits="auto", **options)
    earlier = measure(KNeighborsClassifier(3), *iris, splits=len(result.splits) - 10, **options)
    assert np.ptp(result.sureness_interval) <= 0.02 < np.ptp(earlier.sureness_interval)


@pytest.mark.parametrize("fast", [False, True])
def test_an_iteration_budget(fast):
    X, y = blobs(200, gap=0.3)
    options = {"budget": sureness.Budget(iterations=3), "step": 10, "fast": fast}
    added = measure(GaussianNB(), X, y, target=1.0, **options)
    assert {(run.status, run.fits, run.rows) for run in added.runs} == {("out-of-budget", 3, None)}
    removed = measure(GaussianNB(), X, y, target=0.1, direction="remove", **options)
    assert {(run.status, run.rows) for run in removed.runs} == {("out-of-budget", 120)}
    assert removed.rows_needed is None
    assert "budget ran out in 4 runs" in str(removed)


def test_a_spent_time_budget_returns_what_is_known(iris):
    result = measure(GaussianNB(), *iris, budget=1e-9)
    assert result.full_score > 0.8
    assert {run.status for run in result.runs} == {"out-of-budget"}
    assert "left out 1 of 2 splits" in result.warnings[0]


def test_a_model_size_budget():
    X, y = blobs(2000)
    options = {"budget": {"model_bytes": 12_000}, "step": 100, "splits": 1, "runs": 1}
    model = KNeighborsClassifier(algorithm="brute")  # stores 32 bytes a row
    run = measure(model, X, y, target=1.0, **options).runs[0]
    assert (run.status, run.fits) == ("out-of-budget", 4)
    run = measure(model, X, y, target=0.5, direction="remove", min_rows=300, **options).runs[0]
    assert (run.status, run.rows) == ("reached", 300)


def test_bisection_is_labelled_and_audits_only_rows_that_no_fit_saw():
    X, y = blobs(1000, gap=1)
    options = {"target": "full-0.03", "step": 2, "schedule": "bisect", "curves": True}
    result = measure(GaussianNB(), X, y, **options)
    assert result.to_dict()["approximate"]
    assert "Approximate" in str(result)
    assert all(run.audit_rows == 700 - run.curve.sizes.max() for run in result.runs)


def test_observe_sees_each_fit_and_the_one_before(iris):
    def observe(step, previous):
        assert (iris[0][step.rows] == step.X).all()
        return {"new": len(step.rows) - (len(previous.rows) if previous else 0), "s": step.score}

    run = measure(GaussianNB(), *iris, target=0.1, step=9, patience=2, observe=observe).runs[0]
    assert [(o["rows"], o["new"]) for o in run.observations] == [(9, 9), (18, 9)]
    assert run.observations[-1]["s"] == run.score


def test_compared_models_get_the_same_splits_orders_and_target(iris):
    models = {"bayes": GaussianNB(), "stump": DecisionTreeClassifier(max_depth=1)}
    options = {"splits": 3, "runs": 2, "step": 6, "random_state": 0, "assurance": None}
    result = sureness.compare(models, *iris, **options)
    assert result["bayes"].target == result["stump"].target == "full-0.01"
    gaps = []
    for first, second in zip(result["bayes"].runs, result["stump"].runs, strict=True):
        shared = min(first.rows, second.rows)
        assert list(first.subset[:shared]) == list(second.subset[:shared])
        gaps.append(first.rows - second.rows)
    assert result.difference("bayes", "stump")["mean"] == pytest.approx(np.mean(gaps))


def test_the_recorded_seed_repeats_an_unseeded_study(iris):
    first = measure(ExtraTreeClassifier(), *iris, step=20, random_state=None)
    second = measure(ExtraTreeClassifier(), *iris, step=20, random_state=first.seed)
    assert first.to_dict()["runs"] == second.to_dict()["runs"]


def test_a_target_that_the_majority_meets_is_pointed_out():
    X, y = blobs(500)[0], np.arange(500) < 10
    warning = measure(GaussianNB(), X, y, target=0.95, step=100).warnings[0]
    assert all(word in warning for word in ("constant guess", "0.980", "recall", "balanced"))
    guarded = measure(GaussianNB(), X, y, target="0.95 & recall(True)>=0.5", step=100)
    assert not any("majority" in warning for warning in guarded.warnings)


class Plain(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "direction must be one of 'add', 'remove'; got 'up'"),
        ({"sampling": "stratify"}, "Did you mean 'stratified'"),
        ({"step": 0}, "step must be a count"),
        ({"step": 2.5}, "step must be a count"),
        ({"runs": 0}, "runs must be a whole number"),
        ({"patience": True}, "patience must be a whole number"),
        ({"splits": "many"}, "splits must be a count"),
        ({"splits": 10**7}, "at most 1,000,000 runs"),
        ({"splits": KFold(200)}, "could not split"),
        ({"splits": [([0, 1], [1, 2])]}, "a row on both sides"),
        ({"splits": [([0, 1], [7, 9])], "groups": np.arange(150) % 7}, "a group on both sides"),
        ({"train_size": 1.0}, "leave rows on both sides"),
        ({"min_rows": 106}, "at most the pool's 105 rows"),
        ({"budget": "3 apples"}, "budget must be"),
        ({"budget": -1}, "seconds must be above 0"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"resume": True}, "resume needs"),
        ({"sample_weight": np.ones(150)}, "Plain can't be fitted with weights"),
        ({"target": 95}, r"Did you mean 0\.95"),
    ],
)
def test_bad_options_are_named(iris, options, message):
    with pytest.raises(sureness.InputError, match=message):
        measure(Plain(), *iris, **options)


def test_a_tiny_need_is_not_rounded_to_nothing():
    result = measure(GaussianNB(), *blobs(20_000, gap=20), target=0.9, step=7, runs=1)
    assert "0.99950: 99.950% of the pool" in str(result)
