import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

import sureness
from sureness.criteria import Custom

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

QUICK = {"splits": 2, "runs": 1, "min_rows": 0.2, "fast": False, "random_state": 0}


def rising(rows):
    return 0.1 + 4 / math.sqrt(rows)


def test_the_curve_is_scikit_learn_s_learning_curve(diabetes):
    X, y = diabetes[0][:440], diabetes[1][:440]
    options = QUICK | {"splits": KFold(2), "sampling": "file"}
    result = sureness.forecast(Ridge(0.1), X, y, **options)
    sizes, seen, unseen = learning_curve(
        Ridge(0.1), X, y, train_sizes=result.curve.sizes, cv=KFold(2)
    )
    assert sizes.tolist() == [44, 55, 69, 87, 110, 139, 175, 220][-len(sizes) :]
    assert result.curve.scores == pytest.approx(unseen.mean(axis=1))
    assert result.training_score == pytest.approx(seen[-1].mean())
    assert (result.tested_rows, result.fits) == (440, 2 * len(sizes) + 2)  # two are weighted


def test_a_fast_path_changes_no_answer(diabetes):
    slow, fast = (
        sureness.forecast(Ridge(0.1), *diabetes, **QUICK | {"fast": fast}) for fast in (False, True)
    )
    assert slow.path == "refit" != fast.path
    assert fast.training_score == pytest.approx(slow.training_score)
    pd.testing.assert_frame_equal(fast.to_frame(), slow.to_frame(), atol=1e-4)


def test_a_seed_gives_one_answer_whatever_else_is_asked(iris):
    def answer(**options):
        result = sureness.forecast(GaussianNB(), *iris, **QUICK | {"at": 500} | options)
        return result.predictions[0].score

    assert answer(at=[500, 10**6], target=0.9) == pytest.approx(answer(), abs=1e-12)
    assert answer(random_state=1) != answer()


def test_forecasts_hold_the_scripted_truth(scripted):
    result = scripted(rising, at=[400, 2.0, 10_000], target=0.82)
    assert [p.rows for p in result.predictions] == [400, 2_000, 10_000]
    assert result.predictions[0].score == pytest.approx(1 - rising(400), abs=0.002)
    for p in result.predictions[1:]:
        assert p.low < 1 - rising(p.rows) < p.high
    assert result.rows_needed.low < 2_500 < (result.rows_needed.high or math.inf)
    assert (result.outlook, result.reliable_rows) == ("helps", None)


def test_a_target_inside_the_data(scripted):
    result = scripted(rising, target=0.68)  # met from 331 rows on
    assert (result.reliable_rows, result.target_outlook) == (400, "reached")
    assert result.rows_needed.estimate == pytest.approx(331, abs=6)


def test_a_margin_is_forecast_from_the_gain(scripted):
    result = scripted(rising, target="full+0.02")
    assert result.threshold == pytest.approx(result.full_score + 0.02)
    assert result.rows_needed.low < (4 / (rising(800) - 0.12)) ** 2 < result.rows_needed.high


def test_a_flat_curve_rules_out_help_and_a_far_target(scripted):
    result = scripted(lambda rows: 0.1, target=0.99)
    assert (result.outlook, result.target_outlook) == ("unlikely-to-help", "unlikely")
    assert result.rows_needed is None


def test_a_curve_at_the_level_of_a_guess_rules_out_nothing(iris):
    result = sureness.forecast(DummyClassifier(), *iris, target=0.9, **QUICK)
    assert not result.learning
    assert (result.outlook, result.target_outlook) == ("cannot-tell", "cannot-tell")


@pytest.mark.parametrize("more", [{}, {"spend": 100, "price": 1}])
def test_it_is_said_once_that_accuracy_may_hide_skill(iris, more):
    result = sureness.forecast(DummyClassifier(), *iris, target=0.9, **QUICK, **more)
    assert " ".join(str(result).split()).count("accuracy may hide skill") == 1


@pytest.mark.parametrize(("error", "meaning"), [(0.01, 0.95), (0.2, "full-0.01")])
def test_auto_means_what_it_does_for_measure(scripted, error, meaning):
    assert scripted(lambda rows: error, target="auto").target == meaning


def test_other_targets_are_judged_inside_the_data(scripted):
    target = Custom(lambda model, y, predicted: bool(mean_squared_error(y, predicted) < 0.32))
    result = scripted(rising, target=target)
    assert (result.reliable_rows, result.threshold, result.rows_needed) == (400, None, None)


def test_the_share_of_passing_draws_is_counted(iris):
    options = QUICK | {"splits": 4, "reliability": 0.75}
    result = sureness.forecast(GaussianNB(), *iris, target=0.95, **options)
    shares = np.mean([draw.scores >= 0.95 for draw in result.draws], axis=0)
    assert 0 < shares.mean() < 1
    assert result.curve.shares == pytest.approx(shares)


def test_the_plan_s_chance_is_asked_for_as_in_measure(iris):
    options = {"target": 0.9, "random_state": 0}
    forecast = partial(sureness.forecast, GaussianNB(), *iris, splits=2, **options)
    measured = sureness.measure(GaussianNB(), *iris, assurance=0.6, plan_only=True, **options)
    assert vars(forecast(assurance=0.6, reliability=1).plan) == vars(measured.plan)
    assert forecast(assurance=None).plan is None


def test_the_test_error_is_binomial_and_knows_about_groups():
    y = np.random.default_rng(0).random(100) < 0.3
    y, groups = np.repeat(y, 9), np.repeat(np.arange(100), 9)
    X = np.arange(900.0)[:, None]
    alone = sureness.forecast(DummyClassifier(), X[:100], y[::9], test=(X, y), **QUICK)
    together = sureness.forecast(
        DummyClassifier(), X, y, groups=groups, **QUICK | {"splits": GroupKFold(2)}
    )
    assert alone.test_error == pytest.approx(y.std() / math.sqrt(900), rel=0.2)
    assert together.test_error == pytest.approx(y.std() / math.sqrt(100), rel=0.2)


def test_groups_are_added_whole(scripted):
    result = scripted(rising, groups=np.arange(1000) // 20)
    for draw in result.draws:
        assert not (draw.sizes % 20).any()
        assert draw.scores == pytest.approx([1 - rising(size) for size in draw.sizes])
    assert result.curve.scores == pytest.approx([1 - rising(n) for n in result.curve.sizes], 0.02)


def test_weights_reach_the_fit_and_the_score_of_sparse_rows(diabetes):
    X, y = sparse.csr_matrix(diabetes[0]), diabetes[1]
    weight = np.random.default_rng(0).random(len(y))
    options = {"sample_weight": weight[:99], "test": (X[99:], y[99:], weight[99:])}
    model = Ridge(0.1, tol=1e-10)
    result = sureness.forecast(model, X[:99], y[:99], **options, **QUICK)
    expected = model.fit(X[:99], y[:99], weight[:99]).score(X[99:], y[99:], weight[99:])
    assert result.full_score == pytest.approx(expected)


def test_an_error_in_the_label_s_units(scripted):
    result = scripted(lambda rows: 1e-4 * rising(rows), scoring="neg_mean_squared_error")
    assert result.negligible_gain == pytest.approx(0.02 * 1e-4 * rising(800))
    assert result.band.high.max() < 0
    assert result.outlook == "helps"


def test_a_scorer_without_a_known_ceiling(scripted):
    result = scripted(rising, scoring=lambda model, X, y: 50 - 100 * model.miss_**2, at=4_000)
    assert result.predictions[0].low < 50 - 100 * rising(4_000) < result.predictions[0].high


def failing(bad):
    def error(rows):
        if bad(rows):
            raise ValueError("no luck")
        return rising(rows)

    return error


def test_small_sizes_that_fail_are_left_out_quietly(scripted):
    result = scripted(failing(lambda rows: rows < 100), at=[50, 200])
    assert (result.curve.sizes[0], [p.rows for p in result.predictions]) == (100, [200])
    assert result.warnings == ("There is no score for at=50: the curve starts at 100 rows.",)


def test_a_failure_further_on_is_a_miss_and_a_warning(scripted):
    result = scripted(failing(lambda rows: rows == 400), target=0.5)
    assert np.isnan(result.draws[0].scores).sum() == 1
    assert result.reliable_rows == 504
    assert "no luck" in result.warnings[0]


def test_too_many_failures_are_errors_that_name_the_cause(scripted):
    with pytest.raises(sureness.FitError, match="no luck"):
        scripted(failing(lambda rows: True))
    with pytest.raises(sureness.InputError, match=r"gave 2\..*no luck"):
        scripted(failing(lambda rows: rows < 600))


def test_uneven_pools_are_pointed_out(scripted):
    result = scripted(rising, splits=TimeSeriesSplit(3))
    assert result.pool_rows == 250
    assert "from 250 to 750 rows" in result.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": 0}, "at must hold"),
        ({"at": 5000.0}, "at must hold"),
        ({"at": "2x"}, "at must hold"),
        ({"at": [math.nan]}, "at must hold"),
        ({"at": range(1, 2000)}, "up to 1,000 sizes"),
        ({"reliability": 90}, "reliability must be a share"),
        ({"assurance": 1}, "assurance must be a chance"),
        ({"target": 95}, "Did you mean 0.95"),
        ({"splits": "auto"}, "splits must be a count or"),
        ({"splits": 200, "runs": 200}, "at most 10,000 runs"),
        ({"splits": 10**6}, "at most 10,000 runs"),
        ({"runs": 0}, "runs must be"),
        ({"min_rows": 500}, "at most 200"),
        ({"train_size": 10}, "at least 16 training rows"),
        ({"sampling": "sorted"}, "sampling must be"),
        ({"groups": np.arange(1000) // 334}, "3 groups can't show"),
        ({"groups": np.arange(1000) // 125, "train_size": 875, "splits": 1}, "how sure"),
    ],
)
def test_bad_input_names_its_cause(scripted, options, message):
    with pytest.raises(sureness.InputError, match=message):
        scripted(rising, **options)


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_promised_no_skill(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((300, 40)), rng.standard_normal(300)
    result = sureness.forecast(Ridge(), X, y, target=0.1, random_state=seed)
    assert result.outlook == "cannot-tell"
    assert result.target_outlook in ("cannot-tell", "unlikely")
    assert result.tenfold.score < 0.02
    assert "Nothing shows that more data would help" in result.summary().headline


def test_a_curve_at_its_best_is_not_expected_to_fall():
    X = np.random.default_rng(0).normal(size=(60, 2)) + 9 * (y := np.arange(60) % 2)[:, None]
    result = sureness.forecast(GaussianNB(), X, y, random_state=0)
    assert result.gain.score == pytest.approx(0, abs=0.002)


@pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")
def test_no_score_or_gain_passes_a_perfect_score():
    X, y = load_wine(return_X_y=True)
    result = sureness.forecast(
        LinearDiscriminantAnalysis(), X, y, target="full+0.04", splits=8, runs=1, random_state=0
    )
    assert result.full_score > 0.96
    assert max(result.band.high.max(), result.full_score + result.gain.high) <= 1
    assert (result.target_outlook, result.rows_needed) == ("unlikely", None)


def test_the_plan_is_measure_s_and_the_first_screen_has_no_other_size(iris):
    options = {"target": 0.9, "price": 0.5, "random_state": 3}
    result = sureness.forecast(GaussianNB(), *iris, **options)
    measured = sureness.measure(GaussianNB(), *iris, plan_only=True, **options)
    assert result.to_dict()["plan"] == measured.to_dict()["plan"]
    assert measured.summary().headline in result.summary().headline
    assert result.fits < result.plan.fits + sum(len(draw.sizes) for draw in result.draws)
    for summary in (result.summary(), measured.summary()):
        assert not {"In your rows", "On average", "50% chance"} & dict(summary.facts).keys()
        assert {"In your rows", "50% chance"} & dict(summary.details.facts).keys()


@pytest.mark.parametrize(
    ("shared", "own"),
    [
        ({"target": "auto"}, {"splits": 2}),
        ({"groups": np.arange(240) // 4}, {"train_size": 0.5, "splits": 3}),
        ({"splits": KFold(10)}, {}),
        ({"time": "file"}, {}),
        ({"time": "file"}, {"train_size": 0.9}),
    ],
)
def test_no_option_of_the_curves_changes_the_plan(shared, own):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 3)) + 1.5 * (y := rng.integers(2, size=240))[:, None]
    options = {"target": 0.75, "random_state": 1} | shared
    result = sureness.forecast(GaussianNB(), X, y, **options, **own)
    measured = sureness.measure(GaussianNB(), X, y, plan_only=True, **options)
    assert result.plan.chances
    assert result.to_dict()["plan"] == measured.to_dict()["plan"]


def test_the_curves_preprocess_each_pool_and_the_plan_each_prefix(iris):
    seen = []

    class Scaling(StandardScaler):
        def fit(self, X, y=None):
            seen.append(len(X))
            return super().fit(X, y)

    options = {"preprocess": Scaling(), "runs": 1, "fast": False, "random_state": 0}
    alone = sureness.forecast(GaussianNB(), *iris, splits=3, **options)
    assert seen == [alone.pool_rows] * 3
    both = sureness.forecast(GaussianNB(), *iris, splits=3, target=0.9, **options)
    assert min(seen) < 20
    assert both.predictions == alone.predictions
    measured = sureness.measure(GaussianNB(), *iris, target=0.9, plan_only=True, **options)
    assert vars(both.plan) == vars(measured.plan)
