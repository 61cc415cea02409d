"""Which source to buy, where their prices differ."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import sureness
from tests.contract.models import Centroids
from tests.measure.helpers import plan_of, planned
from tests.measure.populations import plane, two_clouds

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

PRICES = {"dear": 10, "fair": 2, "cheap": 0.5}
PENALISED = make_pipeline(MinMaxScaler(), LogisticRegression())


def sources(counts, seed, apart=None):
    """One plane. The source that is `apart` has columns of its own, so it teaches no other."""
    by = np.repeat(list(counts), list(counts.values()))
    (X, y), own = plane(len(by), seed, 30), (by == apart)[:, np.newaxis]
    return np.hstack([X * ~own, X * own]), y, by


def answer(pilot, tested, target=0.75):
    (X, y, by), (*test, test_by) = pilot, tested
    options = {"by": (by, test_by), "test": tuple(test), "target": target}
    return planned(Ridge(fit_intercept=False), X, y, price={s: PRICES[s] for s in by}, **options)


@pytest.mark.parametrize(
    ("counts", "apart", "tested", "bought"),
    [
        ({"dear": 40, "cheap": 100}, None, ["dear", "cheap"], {"cheap"}),
        ({"dear": 110, "cheap": 30}, None, ["dear"], {"cheap"}),
        ({"dear": 50, "cheap": 700}, "dear", ["dear", "cheap"], {"dear"}),
        ({"dear": 40, "fair": 60, "cheap": 700}, "cheap", ["dear", "fair", "cheap"], {"fair"}),
    ],
)
def test_the_cheapest_source_that_teaches_is_bought(counts, apart, tested, bought):
    test = sources(dict.fromkeys(tested, 1_500), 99, apart)
    for seed in range(2):
        result = answer(sources(counts, seed, apart), test)
        ((name, more),) = result.plan.parts_to_buy.items()
        dear = next(part for part in result.parts if part.name == "dear")
        assert {name, dear.taught_by} == bought
        assert f"{more:,} more rows of {name!r}" in result.summary().headline
        assert f"for ${PRICES[name] * more:,g}" in result.summary().headline


@pytest.mark.parametrize("tested", [["dear", "fair"], ["dear", "fair", "cheap"]])
def test_a_cheap_source_of_a_few_wrong_labels_is_doubted_and_not_bought(tested):
    X, y, by = sources({"dear": 60, "fair": 70, "cheap": 20}, 0)
    y[by == "cheap"] = np.roll(y[by == "cheap"], 1)
    result = answer((X, y, by), sources(dict.fromkeys(tested, 1_500), 99))
    assert [bool(part.doubtful or part.hurts) for part in result.parts] == [True, False, False]
    assert "cheap" not in result.plan.parts_to_buy
    assert "labels" in result.summary().headline


def test_a_cheap_source_with_a_third_of_its_labels_reversed_is_doubted():
    by, (X, y) = np.repeat(["dear", "cheap"], [500, 200]), two_clouds(700)
    y[500::3] = 1 - y[500::3]  # in both classes, so that the centroids hardly move
    options = {"test": two_clouds(2_000, 1), "price": {"dear": 10, "cheap": 0.5}, "target": 0.88}
    plan = plan_of(Centroids(), X, y, by=(by, np.full(2_000, "dear")), **options)
    assert [(part.doubtful, part.hurts) for part in plan.parts] == [(True, None), (False, None)]
    assert "cheap" not in plan.parts_to_buy


def halves(rows, seed, blind=0):
    """The first rows are `blind` to the last half of the columns, which matters less."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 40))
    y = X @ np.repeat([0.22, 0.1], 20) + 0.15 * rng.standard_normal(rows) > 0
    X[:blind, 20:] = 0
    return X, y


@pytest.mark.parametrize("own", [33, 110])
def test_a_part_is_not_given_up_where_the_help_of_the_others_ends(own):
    test, blind = halves(2_000, 99), 6 * own
    assert RidgeClassifier().fit(*halves(blind + 1_500, 0, blind)).score(*test) > 0.91
    by = np.arange(blind + own) >= blind, np.ones(2_000, bool)
    for seed in range(3):
        X, y = halves(blind + own, seed, blind)
        plan = plan_of(RidgeClassifier(), X, y, by=by, test=test, target=0.91)
        assert list(plan.parts_to_buy) == ["True"]


def test_a_small_part_that_no_rows_can_lift_is_still_given_up():
    def rows(count, seed):
        (X, y), noisy = plane(count, seed), np.arange(count) % 5 == 0
        return X, y + 2 * noisy * np.random.default_rng(seed + 9).normal(size=count), noisy

    (X, y, by), (*test, test_by) = rows(600, 0), rows(5_000, 1)
    plan = plan_of(Ridge(), X, y, by=(by, test_by), test=tuple(test), target=0.7)
    assert (plan.verdict, plan.parts_to_buy) == ("unlikely", {})


def test_about_as_many_rows_as_columns_rule_nothing_out():
    test = halves(2_000, 99)
    assert RidgeClassifier().fit(*halves(1_500, 0)).score(*test) > 0.91
    for seed in range(6):
        options = {"test": test, "target": 0.91, "budget": "40fits"}
        plan = plan_of(RidgeClassifier(), *halves(36, seed), **options)
        assert plan.verdict != "unlikely"


def rivals(big, small, seed):
    """Each site's label shows in another column, so one model must trade them off."""
    rng, is_small = np.random.default_rng(seed), np.arange(big + small) >= big
    y, X = rng.integers(2, size=big + small), rng.normal(size=(big + small, 10))
    X[np.arange(len(y)), is_small.astype(int)] += 1.8 * (2 * y - 1)
    return X, y, np.where(is_small, "small", "big")


def test_a_small_site_that_a_sound_one_outweighs_is_bought():
    (*test, test_by), model = rivals(1_000, 1_000, 99), LinearDiscriminantAnalysis()
    right = model.fit(*rivals(900, 600, 0)[:2]).predict(test[0]) == test[1]
    assert min(right[:1_000].mean(), right[1_000:].mean()) > 0.8
    for seed in range(3):
        X, y, by = rivals(900, 60, seed)
        plan = plan_of(model, X, y, by=(by, test_by), test=tuple(test), target=0.8)
        assert list(plan.parts_to_buy) == ["small"]


def test_a_small_site_whose_labels_are_reversed_is_not_bought():
    (X, y), small = two_clouds(900), np.arange(900) % 15 == 0
    result = planned(Centroids(), X, np.where(small, 1 - y, y), by=small, target=0.75)
    assert [part.doubtful for part in result.parts] == [False, True]
    assert (result.plan.parts_to_buy, result.plan.next_rows) == ({}, None)
    assert "check its labels" in result.summary().headline


def test_without_a_test_set_a_noisy_vendor_is_checked_before_it_is_bought():
    (X, y), by = two_clouds(1_200), np.array(list(PRICES))[np.arange(1_200) % 3]
    y[2::9] = 1 - y[2::9]
    result = planned(Centroids(), X, y, by=by, price=PRICES, target=0.85)
    assert [part.doubtful for part in result.parts] == [True, False, False]
    assert "cheap" not in result.plan.parts_to_buy
    assert "'cheap', so check its labels" in result.summary().headline


def test_rows_without_a_source_teach_but_are_not_bought():
    X, y, by = sources({"dear": 40, "cheap": 100}, 0)
    by, (*test, test_by) = np.where(np.arange(140) % 20, by, None), sources({"dear": 1_500}, 99)
    options = {"by": (by, test_by), "test": tuple(test), "price": {"dear": 10, None: 0.5}}
    plan = plan_of(Ridge(fit_intercept=False), X, y, target=0.75, **options)
    assert list(plan.parts_to_buy) == ["cheap"]


def patients(rows, seed, ill_from=0.5):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 12))
    return X, X.sum(axis=1) / np.sqrt(12) + 0.15 * rng.standard_normal(rows) > ill_from


def test_a_recall_that_a_penalty_holds_down_is_not_given_up_while_it_climbs():
    model, (new, ill) = PENALISED, patients(5_000, 99)
    assert model.fit(*patients(20_000, 0)).predict(new[ill]).mean() > 0.87
    for seed in range(3):
        plan = plan_of(model, *patients(600, seed), target="recall(True)>=0.87", budget="60fits")
        assert plan.verdict != "unlikely"


def test_the_forecast_of_such_a_recall_covers_what_the_penalty_hides():
    new, ill = patients(5_000, 99)
    truth = PENALISED.fit(*patients(4_000, 0)).predict(new[ill]).mean()
    options = {"scoring": "recall", "at": 4_000, "splits": 5, "random_state": 0}
    options["min_rows"] = 40
    for seed in range(2):
        result = sureness.forecast(PENALISED, *patients(400, seed), **options)
        (said,) = result.predictions
        assert result.full_score + 0.2 < truth < said.high
        assert said.score == pytest.approx(truth, abs=0.08)
    unpenalised = sureness.forecast(LogisticRegression(C=1e6), *patients(400, 0), **options)
    assert unpenalised.hidden_gain < 0.01 < 0.1 < result.hidden_gain


def rarely_ill_in_one_site(seed):
    rng, by = np.random.default_rng(seed), np.repeat(list(PRICES), [200, 500, 200])
    X = rng.standard_normal((len(by), 8))
    risk = np.where(by == "dear", 0.4, 1.5) * X.sum(axis=1) - 2
    return X, risk + rng.logistic(size=len(by)) > 0, by


def test_a_cheap_source_is_no_teacher_of_a_site_that_does_better_with_fewer_of_the_others():
    X, y, by = rarely_ill_in_one_site(6)
    assert "dear" in plan_of(PENALISED, X, y, by=by, price=PRICES, target=0.82).parts_to_buy


def test_prices_and_doubts_count_at_another_cut_off_too():
    (X, y), by = patients(450, 0, 1), np.array(list(PRICES))[np.arange(450) % 3]
    y[1::9] ^= True
    options = {"test": patients(3_000, 99, 1), "by": (by, by[np.arange(3_000) % 3])}
    options["target"] = "recall(True)>=0.85 & recall(False)>=0.85"
    result = planned(PENALISED, X, y, price=PRICES, **options)
    assert [part.doubtful for part in result.plan.at_cutoff.parts] == [False, False, True]
    assert "labels" in result.summary().headline
    assert set(result.plan.parts_to_buy) <= {"cheap"}


@pytest.mark.parametrize("fixed_test", [False, True])
def test_a_site_that_the_others_get_backwards_by_luck_has_sound_labels(fixed_test):
    def sample(rows, seed):
        rng = np.random.default_rng(seed)
        north, X = np.arange(rows) % 8 == 0, rng.standard_normal((rows, 2))
        y = np.where(north, X[:, 1], X[:, 0]) > 0
        X[north, 0] = 0
        X[~north, 1] = -0.15 * X[~north, 0] + 0.02 * X[~north, 1]  # a faint, reversed trace
        return X, y, np.where(north, "north", "south")

    (X, y, by), (*test, tested) = sample(480, 0), sample(800, 1)
    options = {"test": tuple(test), "by": (by, tested)} if fixed_test else {"by": by}
    plan = plan_of(LogisticRegression(), X, y, target=0.9, **options)
    assert not any(part.doubtful for part in plan.parts)
    assert not plan.on_hold


def test_a_source_that_only_the_test_set_has_needs_no_rows_if_it_meets_the_target():
    pilot = {"dear": 150, "fair": 150}
    (X, y, by), (*test, tested) = sources(pilot, 0), sources(dict.fromkeys(PRICES, 500), 99)
    options = {"by": (by, tested), "test": tuple(test), "budget": "40fits"}
    met, missed = (plan_of(Ridge(), X, y, target=target, **options) for target in (0.6, 0.79))
    assert (met.verdict, met.parts_to_buy) == ("enough", {})
    assert (missed.parts[0].has_only, missed.parts[0].plan.next_rows) == ("no training rows", 30)
