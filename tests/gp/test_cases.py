"""How many fitness cases a run uses, which ones, and who judges the winner."""

import numpy as np
import pytest

from studies.gp_problems import benchmark, curve, multiplexer
from sureness import InputError, estimate
from sureness.entropy import expected_coverage
from sureness.gp import SymbolicClassifier, SymbolicRegressor
from sureness.gp.best_program import BestProgram
from sureness.gp.cases import FloatCases
from sureness.gp.critical import critical_cases, critical_points
from sureness.gp.evaluator import Evaluator
from sureness.gp.interpreter import as_columns
from sureness.gp.losses import MAE
from sureness.gp.samplers import Generation, InformedSampler, farthest_first
from tests.gp import plain

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (2000, 3))
Y = X[:, 0] * np.sin(3 * X[:, 1]) + RNG.normal(0, 0.3, len(X))


def fitted(X=X, y=Y, **options):
    usual = {"search": "plain", "population_size": 100, "generations": 10, "random_state": 0}
    return SymbolicRegressor(**usual | options).fit(X, y)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, 2000),
        ({"cases": "all", "case_sampling": "fixed"}, 2000),
        ({"cases": 30}, 30),
        ({"cases": 1}, 1),
        ({"cases": 1.0}, 2000),
        ({"cases": 0.01}, 20),
        ({"cases": 5000}, 2000),
        ({"cases": "entropy"}, estimate(Y).rows),
        ({"case_sampling": "fixed"}, estimate(Y).rows),
        ({"case_sampling": "informed"}, estimate(Y).rows),
        ({"case_sampling": "adaptive"}, 256),
    ],
)
def test_the_number_of_cases(options, size):
    assert fitted(generations=3, **options).history_["cases"].tolist() == [size] * 3


def test_adaptive_sampling_starts_at_a_smaller_estimate():
    model = fitted(X[:200], Y[:200], case_sampling="adaptive")
    assert model.history_["cases"][0] == estimate(Y[:200]).rows < 200


def test_fresh_cases_cover_the_rows_as_expected():
    seen = fitted(cases=100, generations=30).history_["seen"] / len(X)
    expected = [expected_coverage(100, len(X), draws) for draws in range(1, 31)]
    np.testing.assert_allclose(seen, expected, atol=0.02)


def test_fixed_cases_are_the_only_rows_that_guide_the_search():
    model = fitted(cases=40, case_sampling="fixed")
    assert model.history_["seen"].tolist() == [len(set(model.case_rows_))] * 10 == [40] * 10
    spoilt = np.where(np.isin(np.arange(len(Y)), model.case_rows_), Y, -Y)
    again = fitted(y=spoilt, cases=40, case_sampling="fixed")
    np.testing.assert_array_equal(again.history_["sample_error"], model.history_["sample_error"])


@pytest.mark.parametrize("sampling", ["fresh", "fixed", "informed", "adaptive"])
def test_a_champion_that_drew_an_easy_batch_is_judged_on_all_rows(sampling):
    model = fitted(cases=4, case_sampling=sampling, score_every=1)
    history = model.history_
    assert history["sample_error"].min() < model.error_ / 10
    assert model.error_ == pytest.approx(np.mean((model.predict(X) - Y) ** 2), rel=1e-6)
    assert model.error_ <= min(history["error"].min(), Y.var()) + 1e-12


def test_a_classifier_is_judged_on_all_rows_too():
    X, y = multiplexer(2)
    model = SymbolicClassifier(cases=3, population_size=50, generations=5, random_state=0).fit(X, y)
    assert model.history_["sample_error"].min() == 0
    assert model.error_ == 1 - model.score(X, y) > 0


def test_scoring_on_all_rows_is_thinned_without_changing_the_search():
    every, fourth, auto = (fitted(cases=10, score_every=n) for n in (1, 4, "auto"))
    assert np.flatnonzero(~np.isnan(fourth.history_["error"])).tolist() == [0, 4, 8, 9]
    assert fourth.history_["error"][8] == every.history_["error"][8]
    assert fourth.history_["node_evaluations"][-1] < every.history_["node_evaluations"][-1]
    np.testing.assert_array_equal(auto.history_["sample_error"], every.history_["sample_error"])


def test_automatic_thinning_keeps_the_saving():
    rows = np.tile(X, (50, 1))
    history = fitted(rows, np.tile(Y, 50), cases=100, generations=120).history_
    assert np.isfinite(history["error"]).sum() == 4


def test_adaptive_sampling_grows_only_while_the_champion_overfits():
    options = {"cases": 8, "case_sampling": "adaptive", "generations": 40}
    noisy, exact = (fitted(y=y, **options).history_["cases"] for y in (Y, 2 * X[:, 0]))
    assert (np.diff(noisy) >= 0).all()
    assert noisy[-1] > 4 * 8
    assert exact[-1] == 8


def test_the_benchmarks_critical_points_are_those_of_its_derivatives():
    x, y = benchmark()
    found = critical_points(x[:, 0], y)
    assert {kind: len(rows) for kind, rows in found.items()} == {
        "end": 2,
        "extremum": 6,
        "inflection": 9,
    }
    fine = np.linspace(0.05, 10, 20_000)
    for order, kind in (1, "extremum"), (2, "inflection"):
        zeros = fine[np.flatnonzero(np.diff(np.diff(curve(fine), order) > 0))]
        assert abs(x[found[kind]] - zeros).min(axis=1).max() < 0.06


@pytest.mark.parametrize("count", [2, 10, 17, 20, 60, 100])
def test_critical_cases_are_filled_evenly_in_any_row_order(count):
    x, y = benchmark()
    critical = np.concatenate(list(critical_points(x[:, 0], y).values()))
    order = np.random.default_rng(count).permutation(100)
    model = fitted(x[order], y[order], cases=count, case_sampling="critical", generations=1)
    rows = np.sort(order[model.case_rows_])
    np.testing.assert_array_equal(rows, critical_cases(x[:, 0], y, count))
    assert len(rows) == count
    assert np.isin(critical, rows).sum() == min(count, 17)
    assert count < 60 or np.diff(rows).max() <= 3


def test_rounding_on_a_straight_line_is_not_a_change_of_concavity():
    x = np.linspace(1000, 1001, 500)
    found = critical_points(x, 0.3 * x - 300)
    assert len(found["extremum"]) == len(found["inflection"]) == 0


def test_critical_sampling_points_to_informed_for_several_inputs():
    with pytest.raises(InputError, match="informed"):
        fitted(cases=10, case_sampling="critical")


def test_farthest_first_agrees_with_brute_force():
    patterns = RNG.integers(2**64, size=60, dtype=np.uint64)
    apart = np.bitwise_count(patterns[:, None] ^ patterns)
    expected = [0]
    while len(expected) < 20:
        expected.append(apart[expected].min(axis=0).argmax())
    chosen, distances = np.empty((2, 60), dtype=np.intp)
    assert farthest_first(patterns, 20, chosen, distances) == 20
    assert chosen[:20].tolist() == expected


def test_informed_sampling_finds_the_rare_rows_that_tell_programs_apart():
    rows = np.zeros((40, 3))
    rows[[7, 20, 33], [0, 1, 2]] = 1
    cases = FloatCases(as_columns(rows), np.zeros(40), 40, MAE, False, 0)
    programs = plain.population_of(["x0", "x1", "x2"])
    previous = Generation(programs, np.zeros(3), np.empty((3, 0)), np.arange(3), None, cases)
    drawn = InformedSampler(cases, 10, Evaluator(None, 1), RNG).draw(previous)
    assert len(set(drawn)) == 10
    assert {7, 20, 33} <= set(drawn)


def test_the_judge_drops_idle_branches_and_folds_constants():
    cases = FloatCases(as_columns(X), X[:, 0] * 1.25, len(X), MAE, False, 0)
    judge = BestProgram(cases, Evaluator(None, 1), floor=1e-12)
    judge.enter(plain.parsed("x0 x1 x1 sub add 2 0.75 sub mul"))
    judge.prune(RNG)
    assert judge.program.tolist() == plain.parsed("x0 1.25 mul").tolist()
