"""A plan from a dozen fits."""

import logging
import os
import signal
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

import sureness
from sureness._curves import climbing, fitting
from sureness._curves.draws import geometric_sizes
from sureness._curves.smoothing import Observed, smoothed

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

SHIFT = np.full(20, 0.25)


def rows_of(count, seed=0):
    y = (rng := np.random.default_rng(seed)).integers(2, size=count)
    return rng.normal(size=(count, 20)) + np.outer(2 * y - 1, SHIFT), y


def true_accuracy(model):
    low, high = model.centroids_
    normal = (high - low) / np.linalg.norm(high - low)
    cut = normal @ (high + low) / 2
    return norm.cdf([normal @ SHIFT - cut, normal @ SHIFT + cut]).mean()


class Centres(ClassifierMixin, BaseEstimator):
    """It notes the size of each fit."""

    sizes = []  # noqa: RUF012

    def fit(self, X, y):
        Centres.sizes.append(len(y))
        self.model_ = NearestCentroid().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def planned(*data, model=None, budget="12 fits", **options):
    Centres.sizes.clear()
    return sureness.measure(model or Centres(), *data, budget=budget, keep_rows=True, **options)


def test_the_smoothed_curve_covers_a_power_law_and_finds_its_spread():
    sizes, grid = np.array([50, 200, 700, 900, 1100, 1400, 800, 1200]), geometric_sizes(50, 1600)
    misses, spreads = [], []
    for rng in map(np.random.default_rng, range(40)):
        values = 0.9 - (1 + 0.15 * rng.normal(size=8)) / np.sqrt(sizes) + rng.normal(0, 0.002)
        seen = Observed(sizes, values, np.full(8, 0.002), np.ones(8), np.ones(8), 10**6)
        found = smoothed(seen, grid, 1)
        misses.append((found.mean[-3] - 0.9 + grid[-3] ** -0.5) / found.error[-3])
        spreads.append(found.spread[-3] * grid[-3] ** 0.5)
    assert 0.7 < np.sqrt(np.mean(np.square(misses))) < 1.25
    assert np.median(spreads) == pytest.approx(0.15, rel=0.35)


def test_plans_hold_with_few_rows_to_spare():
    def chance(rows, draws):
        models = (NearestCentroid().fit(*rows_of(rows, 99 + n)) for n in range(draws))
        return np.mean([true_accuracy(model) >= 0.84 for model in models])

    plans = [planned(*rows_of(6_000, seed), target=0.84).plan for seed in range(10)]
    assert all(plan.fits <= 12 and plan.measured_rows < 3_000 for plan in plans)
    assert np.mean([chance(plan.rows, 30) for plan in plans]) > 0.87
    assert chance(round(np.median([plan.rows for plan in plans]) / 1.6), 100) < 0.9


@pytest.mark.parametrize(
    ("target", "verdict"),
    [(0.97, "unlikely"), (0.4, "no-signal"), ("full-0.03", "enough"), ("auto", "enough")],
)
def test_each_verdict_keeps_to_its_fits(target, verdict):
    result = planned(*rows_of(3_000), target=target)
    assert (result.plan.verdict, result.runs) == (verdict, ())
    assert result.plan.fits == len(Centres.sizes) <= 12


def test_many_rows_are_trained_on_thrice_at_most_and_get_no_search_unless_asked(monkeypatch):
    monkeypatch.setattr(climbing, "MANY_ROWS", 2_000)
    for target in (0.8, 0.862, "auto"):
        assert not planned(*rows_of(2_000), target=target, budget=None).runs
        assert sum(Centres.sizes) <= 6_000
    assert planned(*rows_of(2_000), target=0.8, budget=None, splits=2, runs=1).runs


def test_nothing_is_bought_or_given_up_before_the_rows_at_hand_were_tried():
    X, y = rows_of(3_000)
    plan = planned(X, y, target=0.97, budget="3 fits").plan
    assert (plan.verdict, plan.reason, plan.next_rows) == ("cannot-tell", "out-of-budget", None)


def test_no_fit_begins_that_would_end_too_late_and_the_time_left_is_said(monkeypatch, caplog):
    a_second_a_row = SimpleNamespace(time=time.time, perf_counter=lambda: sum(Centres.sizes))
    monkeypatch.setattr(fitting, "time", a_second_a_row)
    with caplog.at_level(logging.INFO, "sureness"):
        result = planned(*rows_of(3_000), target=0.97, budget="12 fits, 2000s")
    assert result.plan.cut_short and 1_000 < max(Centres.sizes) < 2_000
    assert "should take about" in caplog.text


def test_a_journal_spares_every_fit_and_a_forecast_has_the_same_plan(tmp_path):
    data, options = rows_of(3_000), {"target": 0.83, "journal": tmp_path / "journal"}
    first, again = planned(*data, **options), planned(*data, **options, resume=True)
    assert (again.plan.rows, Centres.sizes) == (first.plan.rows, [])
    ahead = sureness.forecast(Centres(), *data, target=0.83, budget="14 fits", keep_rows=True)
    assert ahead.plan.rows == first.plan.rows
    assert ahead.predictions[-1].low < norm.cdf(np.linalg.norm(SHIFT)) < ahead.predictions[-1].high


def test_a_larger_budget_goes_on_from_every_finished_training(tmp_path):
    data, options = rows_of(3_000), {"target": 0.86, "journal": tmp_path / "journal"}
    assert planned(*data, **options, budget="6 fits").plan.fits == 6
    plan = planned(*data, **options, resume=True).plan
    assert 6 < plan.fits == 6 + len(Centres.sizes)


@pytest.mark.skipif(os.name != "posix", reason="It takes a signal.")
def test_a_function_is_stopped_when_the_time_is_up():
    def train(X, y):
        with suppress(Exception):
            time.sleep(600 * (len(y) > 100))
        return NearestCentroid().fit(X, y).predict

    plan = planned(*rows_of(3_000), model=train, target=0.86, budget="0.5s").plan
    assert (plan.reason, plan.cut_short) == ("out-of-budget", True)
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL


def test_a_late_rule_is_no_reason_for_enough_and_each_part_is_held_to_the_target():
    X, y = rows_of(4_000)
    plan = planned(X, np.where(np.arange(4_000) < 3_500, y, 1 - y), target=0.7).plan
    assert (plan.verdict, plan.reason) == ("cannot-tell", "drift")
    site = np.arange(4_000) % 5 == 0
    X[site] += np.random.default_rng(1).normal(0, 2, X[site].shape)
    assert planned(X, y, target=0.78).plan.verdict == "enough"
    plan = planned(X, y, target=0.78, by=site).plan
    assert (plan.verdict != "enough", plan.weakest.name) == (True, "True")


def test_a_take_off_is_bracketed_and_stalls_by_ill_luck_leave_no_promise():
    def stalling(stalls):
        def train(X, y):
            return NearestCentroid().fit(X, np.arange(len(y)) % 2 if stalls(y) else y).predict

        return planned(*rows_of(6_000), model=train, target=0.84).plan

    assert 1_000 <= stalling(lambda y: len(y) < 1_000).rows < 1_800
    assert stalling(lambda y: len(y) > 40 and y.sum() % 3 == 0).reason == "unsteady-fits"


def test_perfect_and_failing_small_fits_give_a_plan():
    X, y = rows_of(2_000)
    plan = planned(X + 9 * y[:, np.newaxis], y, model=GaussianNB(), target=0.99).plan
    assert plan.verdict == "enough" and plan.rows < 100

    class Picky(Centres):
        def fit(self, X, y):
            assert len(y) >= 300
            return super().fit(X, y)

    assert 300 <= planned(X, y, model=Picky(), target=0.7).plan.rows < 1_000


def test_many_numbered_classes_are_not_guessed_to_be_a_quantity():
    X, y = rows_of(3_000)[0], np.random.default_rng(0).integers(100, size=3_000)
    with pytest.raises(sureness.InputError, match="0 to 99 classes or a quantity"):
        sureness.measure(lambda X, y: GaussianNB().fit(X, y).predict, X, y, target=0.5)


@pytest.mark.parametrize(("later", "verdict"), [(0.7, "cannot-tell"), (1.0, "enough")])
def test_newest_rows_that_only_small_fits_find_easy_get_no_plan(later, verdict):
    X, y = rows_of(2_000)
    is_new, luck = np.arange(2_000) >= 1_800, np.random.default_rng(1).random(2_000)
    X[is_new] *= -1
    place = {cell: row for row, cell in enumerate(X[:, 0])}

    def train(_, labels):
        rows = len(labels)
        right = np.where(is_new, 1 if rows < 200 else later, 0.95 - 2.5 / np.sqrt(rows))
        said = np.where(luck < right, y, 1 - y)
        return lambda rows: said[[place[cell] for cell in rows[:, 0]]]

    plan = sureness.measure(train, X, y, target=0.8).plan
    assert (plan.verdict, plan.drift is not None, plan.fits <= 12) == (verdict, True, True)
