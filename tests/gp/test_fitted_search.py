import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import LinearRegression

from sureness import InputError, load
from sureness.gp import Formula, SymbolicClassifier, SymbolicRegressor, evolve
from tests.gp.test_formula import read_by_python

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 3, (400, 3)), columns=["m", "v", "r"])
m, v, r = X.to_numpy().T
NOISE = RNG.normal(size=400)


def fitted(X, y, weights=None, **options):
    return SymbolicRegressor(**{"random_state": 0} | options).fit(X, y, weights)


@pytest.mark.parametrize(
    ("y", "written", "latex"),
    [
        (m * v**2 / 2, "m*v**2/2", r"\frac{m \, v^{2}}{2}"),
        (m / (4 * np.pi * r**2), "m/(4*pi*r**2)", r"\frac{m}{4 \, \pi \, r^{2}}"),
        (np.sqrt(m * v / r), "sqrt(m*v/r)", r"\sqrt{\frac{m \, v}{r}}"),
        (-m * np.cos(v), "-m*cos(v)", r"-m \, \cos\left(v\right)"),
        (2.37 * m - v - 41, "2.37*m - v - 41", r"2.37 \, m - v - 41"),
        (m * np.exp(-0.83 * r), "m*exp(-0.83*r)", r"m \, \exp\left(-0.83 \, r\right)"),
        (3.1 * r**1.27, "3.1*r**1.27", r"3.1 \, r^{1.27}"),
        (m / (v + 0.6), "m/(v + 0.6)", r"\frac{m}{v + 0.6}"),
    ],
)
def test_a_law_is_written_as_a_person_would_and_ends_the_run(y, written, latex):
    model = fitted(X, y)
    assert (model.expression_, model.formula_.to_latex()) == (written, latex)
    assert model.stopped_by_ == "exact"
    assert len(model.history_["generation"]) < 25


@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1e9])
def test_units_do_not_hide_a_law(scale):
    y = scale * m * np.sin(v) / r
    model = fitted(X * [1e5, 1, 1e-7], y)
    assert model.error_ < 1e-18 * y.var()


def test_noise_leaves_the_shape_and_the_meant_constants():
    y = m * v**2 / 2
    assert fitted(X, y + 0.01 * y.std() * NOISE).expression_ == "m*v**2/2"


def test_pure_noise_gets_a_constant():
    assert [fitted(X, NOISE, random_state=seed).formula_.columns for seed in range(3)] == [()] * 3


@pytest.mark.parametrize("search", ["auto", "plain"])
def test_the_front_is_ordered_and_every_formula_predicts_what_it_prints(search, tmp_path):
    frame, y = X.set_axis(list("abc"), axis=1), m * np.sin(v * r) + r + NOISE / 5
    model = fitted(frame, y, search=search, generations=15)
    front = model.front_
    assert model.formula_ in front
    assert len(front) > 2
    assert (np.diff([formula.size for formula in front]) > 0).all()
    errors = [np.mean((formula.predict(frame) - y) ** 2) for formula in front]
    np.testing.assert_allclose(errors, model.front_errors_, rtol=1e-5)
    assert (np.diff(model.front_errors_) < 0).all()
    saved = [Formula.from_json(formula.to_json()).predict(frame) for formula in front]
    np.testing.assert_allclose(read_by_python(front, frame.to_numpy(), tmp_path), saved, rtol=1e-10)


def test_a_weak_search_is_no_worse_than_a_line_in_many_columns():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 20))
    y = X @ rng.uniform(1, 2, 20) + rng.normal(size=600)
    model = fitted(X[:400], y[:400], generations=2)
    line = LinearRegression().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > line.score(X[400:], y[400:]) - 0.005
    assert fitted(X, y, generations=2, max_size=15).formula_.size <= 19


def test_real_data_gets_a_short_formula_as_good_as_a_line():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = fitted(X, y)
    assert model.formula_.size < 30
    assert model.score(X, y) > LinearRegression().fit(X, y).score(X, y) - 0.02


def test_no_formula_has_a_pole_between_the_rows():
    x = np.r_[np.linspace(-3, -0.5, 60), np.linspace(0.5, 3, 60)]
    near_zero = np.array([[-1e-12], [0], [1e-12]])
    for formula in fitted(x[:, None], 1 / x + 0.02 * NOISE[:120]).front_:
        assert np.ptp(formula.evaluate(near_zero)) < 0.01


@pytest.mark.parametrize("search", ["fitted", "plain"])
def test_weights_decide_which_rows_are_fitted(search):
    first = np.arange(400) < 200
    y = np.where(first, m * v, m + 9 * r)
    for weights, law in (np.where(first, 1, 1e-9), m * v), (~first * 3.0, m + 9 * r):
        predicted = fitted(X, y, weights, search=search, generations=20).predict(X)
        np.testing.assert_allclose(predicted, law, rtol=0.05)
    with pytest.raises(InputError, match="none negative"):
        fitted(X, y, -np.ones(400), search=search)


def test_weights_move_a_classifier_s_cut():
    x, y = m[:, None], m + NOISE / 2 > 2
    even, heavy = (
        SymbolicClassifier(generations=3, random_state=0).fit(x, y, weights).predict(x).mean()
        for weights in (None, np.where(y, 10, 1))
    )
    assert heavy > even + 0.15


def test_threads_and_the_rows_order_change_nothing():
    y, order = np.sin(m * v) + 0.1 * NOISE, RNG.permutation(400)
    one = fitted(X, y, generations=8)
    for other in (
        fitted(X, y, generations=8, n_jobs=2),
        fitted(X.iloc[order], y[order], generations=8),
    ):
        assert list(map(str, other.front_)) == list(map(str, one.front_))
        np.testing.assert_equal(other.history_, one.history_)


def test_cases_double_only_while_they_mislead():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    cases = fitted(X, y, generations=12).history_["cases"]
    assert cases[0] == 64 < cases[-1] < 2400
    assert set(fitted(X, y, generations=4, cases=100).history_["cases"]) == {100}


@pytest.mark.parametrize("cases", [None, 30])
@pytest.mark.parametrize("budget", [5e5, 2e7])
def test_a_budget_of_evaluations_is_used_and_kept(budget, cases):
    model = fitted(X, NOISE, generations=None, max_evaluations=budget, cases=cases)
    assert model.stopped_by_ == "max_evaluations"
    assert budget / 2 < model.node_evaluations_ <= budget


def test_only_the_functions_asked_for_are_used():
    text = " ".join(map(str, fitted(X, np.exp(m) / v, functions="add,sub,mul").front_))
    assert not any(word in text for word in ("exp", "log", "sqrt", "sin", "cos", "/v", "/("))


def test_options_of_the_plain_search_choose_it_or_are_refused():
    assert fitted(X, m, loss="mae", generations=2).search_ == "plain"
    with pytest.raises(InputError, match="Only search='plain' takes this 'selection'"):
        fitted(X, m, search="fitted", selection="lexicase")


@pytest.mark.parametrize("rows", [1, 2, 3, 9])
@pytest.mark.parametrize("y", [np.zeros(400), np.full(400, 7.0), 1e12 + m, np.arange(400) % 2.0])
def test_awkward_rows_still_give_a_formula(rows, y):
    awkward = np.column_stack([m, np.zeros(400), 1e200 * v, np.ones(400)])[:rows]
    model = fitted(awkward, y[:rows], generations=2, population_size=50)
    assert model.error_ <= y[:rows].var() * 1.3 + 1e-6


def test_the_result_keeps_its_front(tmp_path):
    result = evolve(X, m * v + NOISE / 9, sample_weight=r, generations=5, random_state=0)
    result.save(tmp_path / "saved")
    (chosen,) = (one for one in load(tmp_path / "saved").front if one.chosen)
    assert chosen.expression == result.expression == "m*v"
    assert (result.choosing_rows, result.train_rows) == (56, 280)


def test_latex_keeps_names_as_text():
    frame = pd.DataFrame({r"\input{a}_$%": m, "theta2": v})
    assert fitted(frame, m * v).formula_.to_latex() == (
        r"\text{\textbackslash{}input\{a\}\_\$\%} \, \theta_{2}"
    )
