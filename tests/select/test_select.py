"""Targets, budgets, noise, drift and the result."""

import json
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs, make_moons, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sureness
from sureness import FitError, InputError, Interrupted, SurenessWarning

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


def select(estimator, X, y, **options):
    return sureness.select(estimator, X, y, **{"suspects": False, "random_state": 0} | options)


@pytest.mark.parametrize(
    ("estimator", "strategy"),
    [(KNeighborsClassifier(1), "swap"), (SVC(max_iter=9999), "margin")],
    ids=str,
)
def test_auto_picks_by_model_and_needs_far_fewer_rows_than_random(estimator, strategy):
    X = np.random.default_rng(0).uniform(-1, 1, size=(1000, 2))
    result = select(estimator, X, np.hypot(*X.T) < 0.8, target=0.96)
    assert result.strategy == strategy
    assert result.rows <= 0.5 * result.random_rows
    assert result.test_score > 0.9
    assert result.test_score > result.same_size_test_score


def test_swaps_never_starve_a_class_of_the_neighbours_that_a_vote_needs():
    X, y = make_blobs(400, 8, centers=8, random_state=0)
    result = select(KNeighborsClassifier(3), X, y, target=1.0, strategy="swap")
    assert (result.strategy, result.reached) == ("swap", True)
    assert result.rows <= 2 * 8


def test_margins_escape_a_model_that_is_sure_and_wrong():
    # A small far island of class 1 lies deep in class 0's side, where no margin is small.
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-1, 1, 940), rng.uniform(-6, -5.9, 60)])
    y = ((x > 0) | (x < -5)) * 1
    result = select(DecisionTreeClassifier(), x[:, np.newaxis], y, target=0.98, strategy="margin")
    assert result.rows < 10
    assert (x[result.subset] < -5).any()


def test_a_model_without_scores_grows_by_its_disagreements(model, blobs):
    class Mute(type(model)):
        predict_proba = property()

        def predict(self, X):
            return self.classes_[super().predict_proba(X).argmax(axis=1)]

    result = select(Mute(), *blobs, size=8, strategy="margin")
    assert result.strategy == "margin"
    assert result.test_score > 0.85


def test_the_random_figure_is_the_first_passing_prefix(model, blobs):
    result = select(model, *blobs, target="full", random_state=1)
    trace = result.trace
    scan = np.array(trace.stages) == "random"
    assert trace.rows[scan][-1] == result.random_rows
    assert trace.passed[scan].tolist() == [False] * (scan.sum() - 1) + [True]


def test_the_first_screen_has_one_count_of_rows_to_keep(model, blobs):
    result = select(model, *blobs, target="full", random_state=1)
    random_figure = f"with {result.random_rows} rows"
    assert result.rows < result.random_rows
    assert random_figure not in result.summary().text(999)
    assert random_figure in result.summary().text(999, details=True)


def test_a_fast_path_gives_the_random_figure_of_refitting():
    class Refitted(GaussianNB):
        pass

    X, y = make_moons(300, noise=0.2, random_state=0)
    fast, plain = (
        select(m, X, y, target=0.85, strategy="random") for m in (GaussianNB(), Refitted())
    )
    assert np.array_equal(fast.subset, plain.subset)
    assert np.array_equal(fast.trace.scores, plain.trace.scores)


def test_a_recall_can_be_required(model, blobs):
    X, y = blobs
    result = select(model, X, y, target="0.8 & recall(1)>=1")
    rows, fresh = result.validation, clone(model).fit(X[result.subset], y[result.subset])
    assert recall_score(y[rows], fresh.predict(X[rows]), average=None)[1] == 1
    assert result.validation_score >= 0.8


def test_a_function_can_be_the_target(model, blobs):
    def near_the_truth(fitted, y_true, y_pred):
        return len(fitted.means_) == 3 and bool(abs(fitted.means_ - 3 * np.eye(3, 6)).max() < 1.5)

    X, y = blobs
    result = select(model, X, y, target=near_the_truth, test_size=120)
    assert near_the_truth(clone(model).fit(X[result.subset], y[result.subset]), None, None)
    assert (result.target, result.threshold, result.verdict) == ("near_the_truth", None, "met")


def test_a_score_may_need_the_model(model, blobs):
    X, y = blobs[0], blobs[1] == 0
    result = select(model, X, y, target=0.9, scoring="roc_auc", strategy="margin")
    chances = clone(model).fit(X[result.subset], y[result.subset]).predict_proba(X[result.test])
    assert result.test_score == roc_auc_score(y[result.test], chances[:, 1])
    assert result.test_interval[0] < result.test_score < result.test_interval[1]


def test_regression_leaves_out_and_names_wild_labels(few_arrivals):
    X, y = make_regression(150, 3, noise=1, random_state=0)
    y[:3] += 500
    result = select(Ridge(1e-6), X, y, size=6, strategy="margin", suspects=True)
    assert result.subset.min() >= 3
    assert sorted(result.suspects.positions[:3]) == [0, 1, 2]
    assert result.noise_reduction == max(0, result.test_score - result.full_test_score)


@pytest.mark.parametrize(
    ("estimator", "least"),
    [(LogisticRegression(max_iter=200), 0.9), (DecisionTreeClassifier(), 0.85)],
    ids=["logistic", "tree"],
)
def test_flipped_digits_top_the_suspects(estimator, least):
    X, y = load_digits(return_X_y=True)
    rng = np.random.default_rng(0)
    flipped = rng.choice(len(y), 180, replace=False)
    y[flipped] = (y[flipped] + rng.integers(1, 10, 180)) % 10
    options = {"target": 0.1, "strategy": "random", "budget": "20 fits", "suspects": True}
    suspects = select(estimator, X / 16, y, **options).suspects
    assert np.isin(suspects.positions[:180], flipped).mean() >= least
    assert suspects.labels == tuple(y[suspects.positions].astype(str))


def test_a_wrong_label_repeatedly_lowers_the_score_as_it_arrives(model, blobs):
    X, y = blobs
    first = select(model, X, y, target=0.5, strategy="random")
    row = first.pool[y[first.pool] == 0][0]
    X[row] = [-20, 40, -20, 20, 20, 20]
    result = select(GaussianNB(), X, y, size=9, target=0.5, strategy="medoids", suspects=True)
    suspect = result.suspects.to_frame().set_index("position").loc[row]
    assert suspect.drops > suspect.arrivals / 2
    assert suspect.contradicted
    assert row not in result.subset


def test_a_class_too_small_to_learn_has_no_suspects(few_arrivals):
    y = np.repeat([0, 1, 2], [100, 100, 3])
    X = np.random.default_rng(0).normal(size=(203, 3)) + 6 * np.eye(3)[y]
    y[0] = 1
    result = select(KNeighborsClassifier(), X, y, target=0.9, strategy="random", suspects=True)
    assert (result.suspects.positions.tolist(), result.suspects.unjudged) == ([0], 3)
    assert "3 rows could not be judged" in " ".join(repr(result).split())


@pytest.mark.parametrize("seed", range(3))
def test_no_suspect_has_its_own_label_as_the_likely_one(seed):
    X, y = make_blobs(120, centers=3 * np.eye(2), random_state=seed)
    options = {"size": 10, "strategy": "random", "suspects": True}
    classes = select(GaussianNB(), X, np.where(np.arange(120) == 7, 1 - y, y), **options).suspects
    numbers = select(Ridge(), X, 1e9 + X[:, 0] + 50 * (np.arange(120) == 7), **options).suspects
    for suspects in (classes, numbers):
        assert 7 in suspects.positions
        assert all(a != b for a, b in zip(suspects.labels, suspects.predicted, strict=True))
    assert (classes.doubt > 0).all()


def test_the_noise_reduction_is_the_gain_over_the_pool(model, blobs):
    X, y = blobs
    noisy = np.where((np.arange(200) % 10 == 0)[:, np.newaxis], [30, 0, 0, 0, 0, 0], X[:200])
    result = select(model, noisy, y[:200], test=(X[200:], y[200:]), size=6)
    pool = clone(model).fit(noisy[result.pool], y[result.pool]).score(X[200:], y[200:])
    assert result.noise_reduction == result.test_score - pool > 0


def test_drift_and_other_models(model, blobs):
    X, y = blobs
    others = {"bayes": GaussianNB(), "too many neighbours": KNeighborsClassifier(50)}
    result = select(model, X, y, size=10, strategy="margin", others=others)
    subset, pool, drift = result.subset, result.pool, result.drift
    assert drift.subset_shares == pytest.approx(np.bincount(y[subset]) / 10)
    assert drift.share_distance == pytest.approx(abs(drift.subset_shares - 1 / 3).sum() / 2)
    gap = np.linalg.norm(X[subset].mean(axis=0) - X[pool].mean(axis=0))
    assert drift.centroid_shift == pytest.approx(gap / X[pool].var(axis=0).sum() ** 0.5, rel=1e-4)
    bayes, failed = result.others
    for rows, score in ((subset, bayes.subset_score), (pool, bayes.full_score)):
        assert score == GaussianNB().fit(X[rows], y[rows]).score(X[result.test], y[result.test])
    assert failed.subset_score is None
    assert "n_neighbors" in failed.error
    assert "bayes" in repr(result)


def test_a_budget_of_fits_or_time_returns_the_best_so_far(model, blobs, monkeypatch):
    class Slow(type(model)):
        def fit(self, X, y):
            fitted.append(len(y))
            return super().fit(X, y)

    fitted = []
    monkeypatch.setattr(time, "time", lambda: float(len(fitted)))  # each fit takes a second
    for budget in ("12 fits", 12):
        fitted.clear()
        result = select(Slow(), *blobs, target="full", budget=budget, random_state=1)
        assert result.stopped == "budget"
        assert result.fits == len(fitted) <= 12 + 4 * (budget == 12)  # a test is never refused
        assert "needs at most" in result.summary().headline
        assert result.rows == result.trace.rows[result.trace.passed].min()
        assert "The budget ran out" in repr(result)


@pytest.fixture
def counted_fits(monkeypatch):
    """Count the fits of a model that has a fast path."""
    made, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *arguments: made.append(1) or fit(*arguments))
    return made


@pytest.mark.parametrize("most", [8, 12, 45])
@pytest.mark.parametrize(
    "options",
    [{}, {"size": 9}, {"assurance": 0.9}, {"strategy": "random"}, {"others": {"b": GaussianNB()}}],
    ids=str,
)
def test_a_budget_of_fits_is_a_total(options, most, blobs, counted_fits):
    result = select(
        GaussianNB(), *blobs, target=0.7, budget=f"{most}fits", suspects=True, **options
    )
    assert result.fits == len(counted_fits) <= most
    assert result.test_score is not None


@pytest.mark.parametrize(("most", "size"), [(2, None), (2, 9), (12, None), (12, 9)])
def test_the_sampler_keeps_to_a_budget_of_fits(most, size, blobs, counted_fits):
    sampler = sureness.SubsetSampler(GaussianNB(), size=size, budget=f"{most}fits", random_state=0)
    assert len(sampler.fit(*blobs).sample_indices_)
    assert len(counted_fits) <= most


def test_a_budget_too_small_for_any_answer_is_refused_before_any_fit(blobs, counted_fits):
    with pytest.raises(InputError, match=r"4 fits is too small.*5fits"):
        select(GaussianNB(), *blobs, budget="4fits")
    with pytest.raises(InputError, match=r"1 fit is too small.*2fits"):
        sureness.SubsetSampler(GaussianNB(), budget="1fit").fit(*blobs)
    assert not counted_fits


def test_a_model_above_the_size_budget_never_passes(blobs):
    result = select(GaussianNB(), *blobs, target=0.5, strategy="random", budget="10B")
    assert not result.reached


def test_ctrl_c_hands_back_the_best_so_far(model, blobs):
    class Interrupting(type(model)):
        def fit(self, X, y):
            if len(y) == 144:  # the first held-out model
                raise KeyboardInterrupt
            return super().fit(X, y)

    with pytest.raises(Interrupted) as caught:
        select(Interrupting(), *blobs, target=0.8)
    result = caught.value.result
    assert (result.stopped, result.reached, result.rows) == ("interrupt", True, result.random_rows)


def test_a_target_that_the_pool_misses_is_still_searched(model, blobs):
    with pytest.warns(
        SurenessWarning,
        match="The whole pool misses the target on the validation rows: its accuracy",
    ):
        result = select(model, *blobs, target=1.0, strategy="medoids")
    assert (result.reached, result.random_rows, result.sureness_bounds.lower) == (False, None, None)
    assert result.validation_score == np.nanmax(result.trace.scores)
    assert "No subset found" in repr(result)


def test_a_failed_fit_is_never_a_score(blobs):
    with pytest.raises(FitError, match="whole pool"):
        select(LogisticRegression(C=-1), *blobs)
    with pytest.raises(FitError, match="No subset of 1 row"):
        select(LogisticRegression(), *blobs, size=1, target=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": 95}, "Did you mean 0.95"),
        ({"strategy": "margins"}, "Did you mean 'margin'"),
        ({"size": 181}, "pool's 180 rows"),
        ({"size": 0}, "size must be"),
        ({"size": 5, "exhaustive": 10}, "can't go with size"),
        ({"epsilon": -1}, "epsilon"),
        ({"prune": "yes"}, "prune"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"validation_size": 0.6, "test_size": 0.4}, "fewer than 2 to choose from"),
        ({"others": [SVC()]}, "dict of estimators"),
        ({"others": {"ridge": Ridge()}}, "doesn't do classification"),
        ({"groups": np.arange(300) % 2}, "too few groups"),
    ],
)
def test_bad_options_are_refused_before_any_fit(options, message, blobs):
    with pytest.raises(InputError, match=message):
        select(LogisticRegression(C=-1), *blobs, **options)


def test_the_result_prints_saves_and_loads(model, blobs, tmp_path):
    X = pd.DataFrame(blobs[0], index=[f"case {i}" for i in range(300)])
    result = select(model, X, blobs[1], target=0.8, suspects=True, others={"same": model})
    text = " ".join(repr(result).split())
    assert f"starting with rows 'case {result.suspects.positions[0]}'" in text
    assert "(by the frame's index)" in text
    assert "interval runs from {:.3f} to {:.3f}".format(*result.test_interval) in text
    assert result.subset_names == tuple(X.index[result.subset])
    roles = result.to_frame().role
    assert np.array_equal(np.flatnonzero(roles == "kept"), result.subset)
    assert np.array_equal(np.flatnonzero(roles != "kept"), result.dropped)
    loaded = sureness.load(result.save(tmp_path / "saved"))
    assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(result.to_dict())
    assert repr(loaded) == repr(result)
